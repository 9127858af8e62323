//! What every request passes: the checks of its host, login and token, and the headers of its answer.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use tokio::task::JoinError;

use super::fields::{self, Fields};
use super::visit::TOKEN_FIELD;
use super::{Failure, Panel, Reply, Route, Visit, layout, link};
use crate::web::transport::http;

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
    connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// A page may set any of these itself.
const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// A request's form is read before its page gets a thread, so a slow sender holds none.
pub async fn answer(panel: Arc<Panel>, peer: IpAddr, request: Request) -> Result<Response, JoinError> {
    let mut response = if panel.is_named_by(request.headers()) {
        let mut visit = Visit::new(panel, peer, request.headers());
        let admitted = admit(&mut visit, request).await;
        tokio::task::spawn_blocking(move || {
            let reply = admitted.and_then(|page| page(&visit));
            let mut response = reply.unwrap_or_else(|failure| layout::failure(&visit, failure));
            visit.set_cookie(&mut response);
            response
        })
        .await?
    } else {
        let text =
            "Open the panel as localhost or by its IP address, or start it with --url and this address.\n";
        (StatusCode::MISDIRECTED_REQUEST, text).into_response()
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    Ok(response)
}

/// Gives the visit its fields, and returns the page that may answer it.
async fn admit(visit: &mut Visit, request: Request) -> Result<fn(&Visit) -> Reply, Failure> {
    let is_post = request.method() == Method::POST;
    let route = Route::find(request.method(), request.uri().path())?;
    if !visit.is_logged_in() && !route.is_public {
        let wanted = request.uri().path_and_query().filter(|_| !is_post).map_or("/", |it| it.as_str());
        visit.fields.pairs.push(("next".into(), wanted[1..].into()));
        return Ok(|visit| visit.redirect(&link("login", &[("next", visit.value("next"))]), ""));
    }
    // Another port of this host is the same site to a cookie, but not to this header.
    let is_foreign = request.headers().get("sec-fetch-site").is_some_and(|site| site != "same-origin");
    let limit = if route.is_public { fields::SMALL_FORM } else { usize::MAX };
    visit.fields = Fields::read(request, limit).await?;
    if is_post && (is_foreign || !visit.csrf().is(visit.value(TOKEN_FIELD))) {
        let text = "This form is out of date, or came from another site. Go back, reload it, and try again.";
        return Err(Failure::new(StatusCode::FORBIDDEN, text));
    }
    Ok(route.page)
}

impl Panel {
    fn is_named_by(&self, headers: &HeaderMap) -> bool {
        http::names_this_host(headers, self.public_url.as_ref().and_then(|url| url.host_str()))
    }
}
