//! The pages in headless Chromium, driven through ChromeDriver.

use std::process::Command;

use serde_json::{Value, json};

use super::site::{Server, Tree};

const ENTER: char = '\u{e007}';

struct Browser {
    driver: Server,
    session: String,
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.driver.send(&format!("DELETE {} HTTP/1.1\r\nHost: localhost", self.session), "");
    }
}

impl Browser {
    fn start() -> Browser {
        let driver = Server::start(Command::new("chromedriver").arg("--port=0"), "successfully on port ");
        let quiet =
            ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
        // Chromium refuses to run as root with its sandbox.
        let unconfined = rustix::process::geteuid().is_root().then_some("--no-sandbox");
        let args: Vec<_> =
            ["--headless", "--disable-gpu", "--no-first-run"].into_iter().chain(quiet).chain(unconfined).collect();
        let wishes = json!({ "goog:chromeOptions": { "args": args }, "goog:loggingPrefs": { "browser": "ALL" }, "timeouts": { "implicit": 30_000 } });
        let mut browser = Browser { driver, session: "/session".into() };
        let started = browser.post("", json!({ "capabilities": { "alwaysMatch": wishes } }));
        browser.session += &format!("/{}", started["sessionId"].as_str().unwrap());
        browser
    }

    fn post(&self, command: &str, body: Value) -> Value {
        let reply =
            self.driver.send(&format!("POST {}{command} HTTP/1.1\r\nHost: localhost", self.session), &body.to_string());
        assert_eq!(reply.status, 200, "{command} {body}: {}", reply.body);
        serde_json::from_str::<Value>(&reply.body).unwrap()["value"].take()
    }

    /// Waits for an element, and returns the start of its commands.
    fn find(&self, selector: &str) -> String {
        let element = self.post("/element", json!({ "using": "css selector", "value": selector }));
        format!("/element/{}", element.as_object().unwrap().values().next().unwrap().as_str().unwrap())
    }

    fn click(&self, selector: &str) {
        self.post(&format!("{}/click", self.find(selector)), json!({}));
    }

    fn submit(&self, selector: &str, text: &str) {
        let field = self.find(selector);
        self.post(&format!("{field}/clear"), json!({}));
        self.post(&format!("{field}/value"), json!({ "text": format!("{text}{ENTER}") }));
    }

    fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    fn text(&self, selector: &str) -> Value {
        self.find(selector);
        self.evaluate(&format!("document.querySelector({}).textContent", json!(selector)))
    }

    /// No error, no refusal by the page's policy, and nothing loaded besides the page.
    fn check_clean(&self) {
        assert_eq!(self.post("/se/log", json!({ "type": "browser" })), json!([]));
        assert_eq!(self.evaluate("performance.getEntriesByType('resource').length + document.scripts.length"), 0);
    }
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn from_a_search_to_the_passes() {
    let tree = Tree::new();
    let (server, browser) = (tree.serve(&[]), Browser::start());
    browser.post("/url", json!({ "url": format!("http://localhost:{}/?{}", server.port, server.token) }));
    browser.submit("[name=q]", "refs:volatile");
    assert_eq!(browser.text("mark"), "volatile");
    browser.click("a.number");
    browser.click("#L13:target a.global");
    assert_eq!(browser.text("#L3:target"), "3@total = global i32 0");
    assert_eq!(browser.text("#L1"), "1; CHECK: [[N:%.*]] = add <script>alert(1)</script>");
    browser.check_clean();

    browser.click("#L4 a.global");
    assert_eq!(browser.text("h2 code"), "@sum");
    browser.click("p a");
    browser.submit("#passes", "mem2reg");
    browser.find("#passes[value=mem2reg]");
    assert_eq!(browser.text(".step b"), "mem2reg");
    let fits = "text => text.getBBox().x + text.getBBox().width <= text.parentNode.firstChild.getBBox().width";
    assert_eq!(browser.evaluate(&format!("[...document.querySelectorAll('g text')].every({fits})")), true);
    browser.check_clean();

    for (scheme, background) in [("light", "rgb(255, 255, 255)"), ("dark", "rgb(21, 24, 29)")] {
        let params = json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] });
        browser.post("/goog/cdp/execute", json!({ "cmd": "Emulation.setEmulatedMedia", "params": params }));
        assert_eq!(browser.evaluate("getComputedStyle(document.body).backgroundColor"), background);
    }

    assert!(
        tree.inbounds(&["opt", "-O2", "-disable-output", "loops/sum.ll", "--report=report.html"])
            .status()
            .unwrap()
            .success()
    );
    browser.post("/url", json!({ "url": format!("file://{}", tree.path("report.html").display()) }));
    let is_graph_shown = || browser.evaluate("document.querySelector('section > .graph').checkVisibility()");
    assert_eq!(is_graph_shown(), false);
    browser.click(".function > summary");
    assert_eq!(is_graph_shown(), true);
    browser.check_clean();
}
