//! Chromium, driven over WebDriver.

use std::path::Path;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Daemon, free_port, wait_until};

pub const ENTER: &str = "\u{e007}";
pub const ESCAPE: &str = "\u{e00c}";
pub const UP: &str = "\u{e013}";
pub const DOWN: &str = "\u{e015}";

pub struct Browser {
    runtime: tokio::runtime::Runtime,
    client: reqwest::Client,
    session: String,
    _driver: Daemon,
}

impl Browser {
    pub fn start() -> Self {
        let port = free_port();
        let mut command = Command::new("chromedriver");
        let mut browser = Self {
            runtime: tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap(),
            client: reqwest::Client::builder().no_proxy().build().unwrap(),
            session: format!("http://127.0.0.1:{port}/session"),
            _driver: Daemon::start(command.arg(format!("--port={port}")).stdout(Stdio::null()), port),
        };
        let mut flags =
            vec!["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"];
        flags.extend(["--disable-background-networking", "--disable-component-update"]);
        flags.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let wishes = json!({"goog:chromeOptions": {"args": flags}, "timeouts": {"script": 180_000}});
        let opened = browser.post("", json!({"capabilities": {"alwaysMatch": wishes}}));
        browser.session += &format!("/{}", opened["sessionId"].as_str().unwrap());
        browser
    }

    fn send(&self, method: Method, path: &str, body: Value) -> reqwest::Result<String> {
        let request = self.client.request(method, format!("{}{path}", self.session)).body(body.to_string());
        self.runtime.block_on(async { request.send().await?.text().await })
    }

    fn post(&self, path: &str, body: Value) -> Value {
        let mut reply: Value = serde_json::from_str(&self.send(Method::POST, path, body).unwrap()).unwrap();
        assert!(reply["value"].get("error").is_none(), "{path}: {}", reply["value"]["message"]);
        reply["value"].take()
    }

    pub fn open(&self, url: &str) {
        self.post("/url", json!({"url": url}));
    }

    /// The expression's value, awaited if it is a promise.
    pub fn evaluate(&self, expression: &str) -> Value {
        self.run(&format!("return {expression}"))
    }

    pub fn run(&self, script: &str) -> Value {
        self.post("/execute/sync", json!({"script": script, "args": []}))
    }

    pub fn wait_for(&self, condition: &str) {
        wait_until(condition, || self.evaluate(&format!("Boolean({condition})")) == true);
    }

    /// A selector is CSS, or XPath if it starts with a slash.
    fn act(&self, selector: &str, action: &str, body: Value) {
        let language = if selector.starts_with('/') { "xpath" } else { "css selector" };
        let found = self.post("/element", json!({"using": language, "value": selector}));
        let id = found.as_object().and_then(|found| found.values().next()?.as_str()).unwrap();
        self.post(&format!("/element/{id}/{action}"), body);
    }

    pub fn type_query(&self, keys: &str) {
        self.type_in("[name=q]", keys);
    }

    pub fn type_in(&self, selector: &str, keys: &str) {
        self.act(selector, "value", json!({"text": keys}));
    }

    /// Clicks the link or button with this text, and waits for the page that it leads to.
    pub fn follow(&self, label: &str) {
        self.run("window.isOld = true");
        self.click(&format!("//*[self::a or self::button][normalize-space() = '{label}' or b = '{label}']"));
        self.wait_for("!window.isOld && document.readyState == 'complete'");
    }

    /// Saves the whole page as a PNG file.
    pub fn screenshot(&self, path: &Path) {
        let page =
            self.evaluate("({x: 0, y: 0, scale: 1, width: innerWidth, height: document.body.scrollHeight})");
        let wishes = json!({"captureBeyondViewport": true, "clip": page});
        let shot = self.post("/goog/cdp/execute", json!({"cmd": "Page.captureScreenshot", "params": wishes}));
        std::fs::write(path, BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap()).unwrap();
    }

    pub fn click(&self, selector: &str) {
        self.act(selector, "click", json!({}));
    }

    pub fn emulate(&self, width: u32, color_scheme: &str) {
        let command = |name, params| self.post("/goog/cdp/execute", json!({"cmd": name, "params": params}));
        let screen = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        command("Emulation.setDeviceMetricsOverride", screen);
        let features = json!([{"name": "prefers-color-scheme", "value": color_scheme}]);
        command("Emulation.setEmulatedMedia", json!({"features": features}));
    }

    /// axe-core finds no fault, and nothing sticks out sideways.
    pub fn assert_accessible(&self, state: &str) {
        if self.evaluate("typeof axe") == "undefined" {
            let path = concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/node_modules/axe-core/axe.min.js");
            self.run(&std::fs::read_to_string(path).expect("axe-core is missing: run .ci/install"));
        }
        let faults = "axe.run({iframes: false}).then(run => run.violations.map(v => [v.id, v.nodes.map(node => node.html)]))";
        assert_eq!(self.evaluate(faults), json!([]), "{state}");
        let overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth";
        assert_eq!(self.evaluate(overflow), 0, "{state}");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Ends Chromium, which would outlive its driver.
        let _ = self.send(Method::DELETE, "", json!({}));
    }
}
