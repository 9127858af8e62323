//! Setting the password, logging in and logging out.

use std::time::Instant;

use askama::Template;
use axum::http::StatusCode;
use axum::response::IntoResponse;

use super::password::{self, State};
use super::{Csrf, Failure, Reply, Route, Tab, Visit, locked};

pub const ROUTES: &[Route] = &[
    Route::get("login", |visit| login_page(visit, None)).public(),
    Route::post("login", log_in).public(),
    Route::get("welcome", |visit| welcome_page(visit, None)).public(),
    Route::post("welcome", set_password).public(),
    Route::post("logout", log_out),
];

#[derive(Template)]
#[template(path = "panel/login.html")]
struct LoginPage<'a> {
    csrf: Csrf,
    has_password: bool,
    next: &'a str,
    problem: Option<&'a str>,
}

#[derive(Template)]
#[template(path = "panel/welcome.html")]
struct WelcomePage<'a> {
    csrf: Csrf,
    key: &'a str,
    problem: Option<&'a str>,
}

fn login_page(visit: &Visit, problem: Option<&str>) -> Reply {
    let has_password = matches!(visit.panel.password.state()?, State::Set(_));
    let page = LoginPage { csrf: visit.csrf(), has_password, next: visit.value("next"), problem };
    visit.page(Tab::None, "Log in", &page)
}

fn log_in(visit: &Visit) -> Reply {
    let refuse = |status, problem: &str| Ok((status, login_page(visit, Some(problem))?).into_response());
    let mut throttle = locked(&visit.panel.throttle);
    if let Some(wait) = throttle.wait(visit.peer, Instant::now()) {
        let problem = format!("Too many wrong passwords. Try again in {} seconds.", wait.as_secs() + 1);
        return refuse(StatusCode::TOO_MANY_REQUESTS, &problem);
    }
    let Some(hash) = visit.panel.password.verify(visit.value("password"))? else {
        throttle.fail(visit.peer, Instant::now());
        tracing::warn!("a wrong password for the panel, from {}", visit.peer);
        return refuse(StatusCode::FORBIDDEN, "That is not the password.");
    };
    throttle.forgive(visit.peer);
    visit.log_in(hash);
    // The dot keeps it within the panel, whatever follows.
    visit.redirect(&format!("./{}", visit.value("next")), "")
}

fn check_key(visit: &Visit) -> Result<(), Failure> {
    if visit.panel.password.is_invited(visit.value("key"))? {
        return Ok(());
    }
    let text = "This link has been used, or is too old. For a new one, run: poisk panel --reset-password";
    Err(Failure::new(StatusCode::FORBIDDEN, text))
}

fn welcome_page(visit: &Visit, problem: Option<&str>) -> Reply {
    check_key(visit)?;
    visit.page(Tab::None, "Welcome", &WelcomePage { csrf: visit.csrf(), key: visit.value("key"), problem })
}

fn set_password(visit: &Visit) -> Reply {
    let _one_at_a_time = locked(&visit.panel.throttle);
    check_key(visit)?;
    let chosen = visit.value("password");
    let problem = if chosen.chars().count() < password::SHORTEST {
        format!("Choose at least {} characters.", password::SHORTEST)
    } else if chosen != visit.value("again") {
        "The two passwords differ.".into()
    } else {
        visit.log_in(visit.panel.password.set(chosen)?);
        return visit.redirect("./", "Your password is set.");
    };
    Ok((StatusCode::BAD_REQUEST, welcome_page(visit, Some(&problem))?).into_response())
}

fn log_out(visit: &Visit) -> Reply {
    visit.log_out();
    visit.redirect("login", "")
}
