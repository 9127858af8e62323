//! The control panel, from an empty folder on. Its screenshots are left in `target/tmp/panel/`.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::driver::{Browser, ENTER};
use crate::panel::client::{PASSWORD, Panel};
use crate::support::{Scratch, Site, reply};

/// A site whose opening hours can change.
fn reserve() -> (Site, Arc<Mutex<&'static str>>) {
    let hours = Arc::new(Mutex::new("nine"));
    let current = hours.clone();
    let site = Site::start(move |path, _| {
        let text = match path {
            "/" => {
                "<title>Wicken Fen</title><a href=visit>Visit</a> <a href=heron>Heron</a> <a href=map>Map</a>"
                    .into()
            }
            "/visit" => {
                format!("<title>Plan your visit</title>The gate opens at {}.", current.lock().unwrap())
            }
            "/heron" => "<title>Grey heron &lt;img src=x></title>It wades near the gate.".into(),
            _ => return reply(404, &[], ""),
        };
        reply(200, &["Content-Type: text/html"], text)
    });
    (site, hours)
}

fn shows(browser: &Browser, selector: &str, text: &str) {
    browser.wait_for(&format!(
        "[...document.querySelectorAll('{selector}')].some(it => it.textContent.includes('{text}'))"
    ));
}

/// axe-core finds no violation in either look.
fn inspect(browser: &Browser, name: &str) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("panel");
    std::fs::create_dir_all(&folder).unwrap();
    for (width, scheme) in [(320, "dark"), (1200, "light")] {
        browser.emulate(width, scheme);
        browser.screenshot(&folder.join(format!("{name}-{scheme}.png")));
        browser.assert_accessible(&format!("{name}, {width} px, {scheme}"));
    }
}

#[test]
#[ignore = "needs Chromium and axe-core"]
fn from_a_fresh_install_to_a_best_bet_on_the_public_page() {
    let (panel, browser, (site, hours)) = (Panel::launch(Scratch::new(), &[]), &Browser::start(), reserve());
    browser.open(panel.greeting.split_whitespace().last().unwrap());
    inspect(browser, "welcome");
    browser.type_in("#password", PASSWORD);
    browser.type_in("#again", PASSWORD);
    browser.follow("Set the password");
    inspect(browser, "empty");

    browser.follow("Add a source");
    browser.follow("Web site");
    browser.follow("Save and gather");
    shows(browser, "#addresses-problem", "Fill this in");
    browser.type_in("#addresses", &site.url);
    browser.type_in("#name", "fen");
    browser.click("details:has(#versions) summary");
    browser.click("#originals");
    browser.click("#versions");
    browser.type_in("#test_url", &format!("{}/visit{ENTER}", site.url));
    browser.wait_for("document.querySelector('#tested .good')");
    inspect(browser, "tested");

    // The page follows each run by itself.
    browser.follow("Save and gather");
    shows(browser, "h2 .badge", "Finished");
    *hours.lock().unwrap() = "ten";
    browser.follow("Gather now");
    browser.wait_for(
        "document.querySelectorAll('tbody tr').length == 2 && !document.querySelector('[data-busy]')",
    );
    browser.follow("Log");
    shows(browser, ".log .badge", "changed");

    browser.follow("Documents");
    browser.type_in("#q", "opens");
    browser.follow("Search");
    browser.follow("Plan your visit");
    browser.follow("Versions");
    browser.follow("Version 1");
    shows(browser, "main", "opens at nine");

    browser.follow("Reports");
    browser.follow("Best bets");
    browser.type_in("#query", "tickets");
    browser.type_in("#url", &format!("{}/visit", site.url));
    browser.follow("Pin");
    browser.follow("Search page");
    browser.type_query(&["tickets", ENTER].concat());
    shows(browser, ".bet", "Plan your visit");

    browser.open(&format!("{}source?name=fen", panel.url));
    browser.follow("Reset…");
    inspect(browser, "confirm");
    browser.follow("Log out");
    inspect(browser, "login");
}

#[test]
#[ignore = "needs Chromium and axe-core"]
fn every_page_that_a_link_leads_to_is_accessible() {
    let (panel, browser, (site, hours)) = (Panel::start(Scratch::new()), &Browser::start(), reserve());
    panel.post(
        "save-source",
        &[
            ("kind", "web"),
            ("name", "fen"),
            ("addresses", &site.url),
            ("versions", "yes"),
            ("originals", "yes"),
        ],
    );
    for opening in ["nine", "ten"] {
        *hours.lock().unwrap() = opening;
        panel.scratch.indexer(&[]);
    }
    ["gate", "tickets"].iter().for_each(|query| drop(panel.search(&format!("q={query}"))));
    browser.open(&panel.url);
    browser.type_in("#password", PASSWORD);
    browser.follow("Log in");

    let visit = format!("document?url={}/visit", site.url);
    let (mut paths, mut seen) =
        (Vec::from(["missing", "browse?q=gate", "./", &visit].map(String::from)), HashSet::new());
    while let Some(path) = paths.pop() {
        let name = kind_of_page(&path);
        let page = seen.insert(name.clone()).then(|| panel.get(&path));
        let Some(page) = page.filter(|page| page.text.contains("panel.css")) else { continue };
        assert_eq!(page.status, if path == "missing" { 404 } else { 200 }, "{path}");
        paths.extend(page.attributes("a:not([href^=http], [href^='#'])", "href"));
        browser.open(&format!("{}{path}", panel.url));
        browser.run("document.querySelectorAll('details').forEach(part => part.open = true)");
        inspect(browser, &name);
    }
    assert!(seen.len() > 25, "{seen:?}");
}

/// One name for the addresses that give the same page with other data.
fn kind_of_page(path: &str) -> String {
    let (page, query) = path.split_once('?').unwrap_or((path, ""));
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    let parts = pairs.filter_map(|(name, value)| match name {
        "kind" | "report" | "view" => Some(value),
        "archive" | "days" | "name" => None,
        _ => Some(name),
    });
    Vec::from_iter([if page == "./" { "overview" } else { page }].into_iter().chain(parts)).join("_")
}
