//! The default page and the search box, in a real browser.

mod driver;
mod panel;

use std::io::Write;

use driver::{Browser, DOWN, ENTER, ESCAPE, UP};
use flate2::write::GzEncoder;

use crate::servers::{PUBLIC_URL, edit, fen, serve};
use crate::support::{Daemon, Scratch, Site, reply};

const IS_OPEN: &str = "document.querySelector('[aria-expanded=true]')";
const SUGGESTIONS: &str = "document.querySelector('[role=listbox]').textContent";

/// The test site's search page, whose results lead to `pages`.
struct Stage {
    browser: Browser,
    scratch: Scratch,
    url: String,
    /// Another origin, whose every page has only the script's tag.
    pages: Site,
    _server: Daemon,
}

impl Stage {
    fn new() -> Self {
        let scratch = fen();
        let (server, port) = serve(&scratch, "--http");
        let url = format!("http://127.0.0.1:{port}/");
        let policy = format!("Content-Security-Policy: default-src {url}");
        let html =
            format!("<!DOCTYPE html><body><script src='{url}search.cgi?asset=search-box.js'></script>");
        let pages = Site::start(move |_, _| reply(200, &["Content-Type: text/html", &policy], &html));
        let commands =
            format!("Alias {PUBLIC_URL} {0}/\nAllowOrigin {0}\nBestBet heron {0}/ Visit Hours\n#", pages.url);
        edit(&scratch, "search.htm", "#BestBet", &commands);
        Self { browser: Browser::start(), scratch, url, pages, _server: server }
    }

    fn open(&self, query: &str) -> &Browser {
        self.browser.open(&format!("{}?{query}", self.url));
        &self.browser
    }
}

#[test]
#[ignore = "needs Chromium and axe-core"]
fn the_default_page_is_accessible_in_every_state_and_look() {
    let stage = Stage::new();
    let check = |state: &str| {
        for (width, scheme) in [(1280, "light"), (320, "dark")] {
            stage.browser.emulate(width, scheme);
            stage.browser.assert_accessible(&format!("{state}, {width} px, {scheme}"));
        }
    };
    for query in ["", "q=heron", "q=marsh&np=1&m=any", "q=stiks", "q=zzzzzz"] {
        stage.open(query);
        check(query);
    }
    edit(&stage.scratch, "search.htm", r#"lang="en" dir="ltr""#, r#"lang="ar" dir="rtl""#);
    let browser = stage.open("q=heron");
    check("right to left");
    browser.type_query(DOWN);
    browser.wait_for(IS_OPEN);
    browser.type_query(DOWN);
    check("open list");
}

#[test]
#[ignore = "needs Chromium"]
fn the_box_follows_the_keyboard() {
    let stage = Stage::new();
    let browser = stage.open("");
    browser.type_query("stic");
    browser.wait_for(&format!("{SUGGESTIONS}.includes('Grey heron')"));
    browser.type_query(ESCAPE);
    assert_eq!(browser.evaluate(&format!("!{IS_OPEN} && document.activeElement.value")), "stic");

    browser.type_query(DOWN);
    browser.wait_for(IS_OPEN);
    browser.type_query(DOWN);
    let active = "document.getElementById(document.activeElement.getAttribute('aria-activedescendant'))";
    assert_eq!(browser.evaluate(&format!("{active}.textContent")), "sticks");
    browser.type_query(&[UP, UP, ENTER].concat());
    browser.wait_for(&format!("location.href == '{}/birds/heron.html#nest'", stage.pages.url));

    stage.open("").type_query(&["bittern", ENTER].concat());
    browser.wait_for("document.querySelector('.results')?.textContent.includes('Bittern')");
}

#[test]
#[ignore = "needs Chromium"]
fn one_tag_adds_a_box_to_another_site_and_text_stays_text() {
    let stage = Stage::new();
    let browser = &stage.browser;
    browser.open(&stage.pages.url);
    browser.type_query("otter");
    browser.wait_for(&format!("{SUGGESTIONS}.includes('Otter <img src=x>')"));
    assert_eq!(browser.evaluate("document.querySelectorAll('img, b').length"), 0);
    assert_eq!(
        browser.evaluate("getComputedStyle(document.querySelector('[role=listbox]')).position"),
        "absolute"
    );
    browser.click("[role=option]:last-child");
    browser.wait_for("location.pathname == '/trap.html'");
}

#[test]
#[ignore = "needs Chromium"]
fn a_late_reply_never_overwrites_a_newer_one() {
    let stage = Stage::new();
    let browser = stage.open("");
    // The reply for "heron" has arrived, so aborting can't stop it, but the page gets it only later.
    browser.run(
        "const real = fetch;
        window.fetch = async (address) => {
            const answer = await (await real(address)).json();
            if (answer.query == 'heron') await new Promise((release) => (window.release = release));
            return { json: async () => answer };
        }",
    );
    browser.type_query("heron");
    browser.wait_for("window.release");
    browser.type_query(" shy");
    browser.wait_for(&format!("{SUGGESTIONS}.includes('Bittern')"));
    let newer = browser.evaluate(SUGGESTIONS);
    browser.evaluate("new Promise((done) => { release(); setTimeout(done) })");
    assert_eq!(browser.evaluate(SUGGESTIONS), newer);
}

#[test]
fn the_script_is_under_ten_kilobytes_gzipped() {
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::default());
    packed.write_all(include_bytes!("../../../htdocs/search-box.js")).unwrap();
    assert!(packed.finish().unwrap().len() < 10_000);
}
