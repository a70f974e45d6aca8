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
    browser.click("a.hit mark");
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

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_new_user_is_helped_along() {
    let tree = Tree::new();
    tree.write("bad.ll", "define i8 @f(i8 %x) {\n  %y = add i8 %x, 1\n  ret i16 %y\n}");
    tree.write("long.ll", format!("{}define i8 @f(i8) {{\n  add i8 %0, 1\n  ret i8 %2\n}}{0}", "\n".repeat(300)));
    let (server, browser) = (tree.serve(&[]), Browser::start());
    let open =
        |target: &str| browser.post("/url", json!({ "url": format!("http://localhost:{}{target}", server.port) }));
    open(&format!("/?{}", server.token));
    browser.click("header a[href='/help']");
    browser.find("h2#passes");
    browser.click("#patterns ~ dl a");
    assert_eq!(browser.text(".faults a"), "bad.ll");

    for (field, typed, marked) in
        [("pattern", "add %x, 1", "%x"), ("pattern", "addd x, 1", "addd"), ("q", "add (load p), 1", ",")]
    {
        open("/");
        browser.submit(&format!("[name={field}]"), typed);
        assert_eq!(browser.text(".place mark"), marked);
        assert_eq!(browser.evaluate("document.querySelector('main').textContent.includes('`')"), false);
        browser.click(".hint a");
        browser.find("a.hit");
    }

    open("/source/long.ll#L303");
    browser.click("#L303 a:not(.number)");
    assert_eq!(browser.text("#L302:target"), "302  add i8 %0, 1");
    for selector in ["h1", "[name=q]"] {
        let corner = format!(
            "(box => [box.x + 5, box.y + box.height / 2])(document.querySelector('{selector}').getBoundingClientRect())"
        );
        assert_eq!(
            browser.evaluate(&format!(
                "scrollY > 1000 && !!document.elementFromPoint(...{corner})?.closest('{selector}')"
            )),
            true
        );
    }

    open("/source/loops/sum.ll?function=sum");
    browser.submit("input#passes", "SROA licm");
    assert_eq!(browser.text(".hint code"), "sroa,licm");
    browser.find("svg");
    browser.click(".hint a");
    browser.find("#passes[value='sroa,licm']");
    browser.click(".result div[id] a");
    browser.click(".run:target a");
    assert_eq!(browser.text(".result :target"), browser.text(".result div[id]"));

    let window = json!({ "width": 340, "height": 600, "deviceScaleFactor": 1, "mobile": false });
    browser.post("/goog/cdp/execute", json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": window }));
    let long = "n".repeat(120);
    tree.write(&format!("{long}/{long}.ll"), format!("define i8 @{long}(i8 %{long}) {{\n  ret i8 %{long}\n}}"));
    let file = format!("/source/{long}/{long}.ll");
    let pages = [
        "/",
        "/help",
        "/search?q=ret",
        "/search?pattern=add",
        &format!("/search?pattern={long}"),
        "/absent",
        "/source/bad.ll?function=f",
        "/source/loops/sum.ll?function=sum",
        &file,
        &format!("{file}?symbol=1:12"),
        &format!("{file}?function={long}&passes={long}"),
    ];
    for page in pages {
        open(page);
        let fits = "document.documentElement.scrollWidth <= document.documentElement.clientWidth";
        assert_eq!(
            browser.evaluate(&format!("{fits} && document.querySelector('[name=q]').offsetWidth > 50")),
            true,
            "{page}"
        );
    }
}
