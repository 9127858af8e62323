//! The login, and what keeps other sites out.

use std::os::unix::fs::PermissionsExt;

use super::client::{PASSWORD, Panel, visitor};
use crate::support::{POISK, Scratch, succeeded};

#[test]
fn nothing_is_shown_or_done_without_a_login() {
    let mut panel = Panel::start(Scratch::new());
    panel.client = visitor();
    for path in ["", "new-source", "log.txt?name=default", "why?url=x"] {
        assert!(panel.get(path).path.starts_with("login"), "{path}");
    }
    assert_eq!(panel.post("save-source", &[("kind", "web"), ("addresses", &panel.search_url)]).path, "login");
    assert!(!panel.scratch.dir().join("panel/sources").exists());

    let next = panel.get("why?url=x").attributes("[name=next]", "value").remove(0);
    assert_eq!(panel.post("login", &[("password", PASSWORD), ("next", &next)]).path, "why?url=x");
    assert_eq!(
        panel.post("login", &[("password", PASSWORD), ("next", &panel.search_url)]).texts("h1"),
        ["Not found"]
    );
    panel.post("logout", &[]);
    assert_eq!(panel.get("").path, "login");
}

#[test]
fn the_link_sets_a_password_once_and_a_reset_ends_every_session() {
    let panel = Panel::launch(Scratch::new(), &[]);
    let key = panel.greeting.split_once("key=").unwrap().1.trim();
    assert_eq!(panel.post("login", &[("password", "")]).status, 403);
    assert_eq!(panel.set_password("welcome?key=guess").status, 403);
    assert_eq!(panel.post("welcome", &[("key", key), ("password", "short"), ("again", "short")]).status, 400);
    assert_eq!(panel.set_password(&panel.greeting).texts("h1"), ["Overview"]);
    assert_eq!(panel.set_password(&panel.greeting).status, 403);
    let file = panel.scratch.dir().join("panel/password");
    assert!(std::fs::read_to_string(&file).unwrap().starts_with("$argon2id$"));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);

    let printed =
        succeeded(panel.scratch.command(POISK).args(["panel", "--reset-password"]).output().unwrap());
    assert_eq!(panel.get("").path, "login");
    assert_eq!(panel.set_password(&printed).texts("h1"), ["Overview"]);
}

#[test]
fn after_five_wrong_passwords_even_the_right_one_must_wait() {
    let mut panel = Panel::start(Scratch::new());
    panel.client = visitor();
    let statuses =
        ["a", "b", "c", "d", "e", PASSWORD].map(|it| panel.post("login", &[("password", it)]).status);
    assert_eq!(statuses, [403, 403, 403, 403, 403, 429]);
}

#[test]
fn a_form_needs_its_own_visitors_token() {
    let mut panel = Panel::start(Scratch::new());
    let own = std::mem::replace(&mut panel.client, visitor());
    let strangers = panel.token();
    panel.client = own;
    assert_eq!(panel.send(panel.form("logout", &[])).status, 403);
    assert_eq!(panel.send(panel.form("logout", &[("csrf", &strangers)])).status, 403);
    let from_another_port =
        panel.form("logout", &[("csrf", &panel.token())]).header("Sec-Fetch-Site", "same-site");
    assert_eq!(panel.send(from_another_port).status, 403);
    assert_eq!(panel.get("logout").status, 404);
    assert_eq!(panel.post("login", &[("password", &"x".repeat(9000))]).status, 413);
    assert_eq!(panel.get("").texts("h1"), ["Overview"]);
}

#[test]
fn it_answers_only_under_its_own_names_and_is_secure_behind_a_proxy() {
    let panel = Panel::launch(Scratch::new(), &["--url", "https://admin.example.org/poisk"]);
    assert!(panel.greeting.contains("https://admin.example.org/poisk/welcome?key="));
    let under = |host| panel.send(visitor().get(format!("{}login", panel.url)).header("Host", host));
    assert_eq!(under("rebound.example").status, 421);
    assert_eq!(under("localhost:1").status, 200);
    let page = under("admin.example.org");
    let header = |name| page.headers[name].to_str().unwrap();
    assert!(header("set-cookie").ends_with("; HttpOnly; SameSite=Lax; Secure"));
    let policy = header("content-security-policy");
    assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
    assert_eq!(page.texts("[href^='/'], [src^='/'], [action^='/']"), [""; 0]);
}
