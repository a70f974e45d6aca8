use std::os::unix::fs::symlink;

use super::site::Tree;

#[test]
fn nothing_outside_the_folder_is_served() {
    let tree = Tree::new();
    tree.write("../outside/secret.ll", "; classified");
    tree.write(".git/config", "; classified");
    symlink("../outside/secret.ll", tree.path("link.ll")).unwrap();
    symlink(tree.path("../outside"), tree.path("door")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(tree.path("pipe")).status().unwrap().success());
    let (server, absolute) = (tree.serve(&[]), tree.path("../outside/secret.ll").canonicalize().unwrap());
    let climbing =
        ["../outside/secret.ll", "%2e%2e/outside/secret.ll", "loops/..%2f..%2foutside/secret.ll", "loops/sum.ll%00"];
    for path in climbing.into_iter().chain([
        "link.ll",
        "door",
        "door/secret.ll",
        ".git/config",
        "pipe",
        absolute.to_str().unwrap(),
    ]) {
        server.get(&format!("/source/{path}")).has(404, &[]);
    }
    server.get("/search?q=classified").has(200, &["Nothing matches"]);
    assert!(!server.get("/").body.contains("door"));
}

#[test]
fn only_known_hosts_and_own_pages_are_answered() {
    let tree = Tree::new();
    let server = tree.serve(&["--allow-host=box.test"]);
    let status = |head: &str| server.send(&format!("GET /?{} HTTP/1.1{head}", server.token), "").status;
    for host in ["localhost", "LOCALHOST:1", "127.0.0.1:80", "[::1]:80", "box.test:80"] {
        assert_eq!(status(&format!("\r\nHost: {host}")), 200, "{host}");
    }
    for host in
        ["other.test", "localhost.other.test", "other.test@localhost", "192.0.2.1", "", "localhost\r\nHost: other.test"]
    {
        assert_eq!(status(&format!("\r\nHost: {host}")), 403, "{host}");
    }
    assert_eq!(status(""), 403);
    assert_eq!(status("\r\nHost: localhost\r\nSec-Fetch-Site: cross-site\r\nSec-Fetch-Dest: image"), 403);
    assert_eq!(status("\r\nHost: localhost\r\nSec-Fetch-Site: cross-site\r\nSec-Fetch-Dest: document"), 200);
    server.send(&format!("POST /?{} HTTP/1.1\r\nHost: localhost", server.token), "").has(405, &[]);
}

#[test]
fn only_the_holder_of_the_token_is_answered() {
    let tree = Tree::new();
    let server = tree.serve(&[]);
    let other = tree.serve(&[]);
    let get = |target: &str, more: &str| server.send(&format!("GET {target} HTTP/1.1\r\nHost: localhost{more}"), "");
    for query in ["", "token=", &other.token, &server.token[..20], &format!("{}0", server.token)] {
        for page in ["/?", "/source/loops/sum.ll?", "/search?q=total&"] {
            let reply = get(&format!("{page}{query}"), &format!("\r\nCookie: inbounds-{}=", server.port));
            reply.has(403, &["token"]);
            assert!(!reply.head.contains("set-cookie") && !reply.body.contains("sum.ll"));
        }
    }
    let first = get(&format!("/search?q=total&{}", server.token), "");
    first.has(200, &["sum.ll"]);
    let cookie = first.head.split("set-cookie: ").nth(1).unwrap().split_once("; path=/; httponly").unwrap().0;
    get("/", &format!("\r\nCookie: {cookie}")).has(200, &["loops"]);
}

#[test]
fn text_stays_text() {
    let tree = Tree::new();
    tree.write("<script>\"?#.ll", "<script>");
    let server = tree.serve(&[]);
    let file = "/source/%3Cscript%3E%22%3F%23.ll";
    server.get("/").has(200, &[file]);
    for target in [
        "/",
        file,
        "/source/loops/sum.ll",
        "/search?q=script",
        "/search?q=%22%3E%3Cscript%3E",
        "/search?pattern=%3Cscript%3E",
        "/source/loops/sum.ll?function=%3Cscript%3E",
        "/source/loops/sum.ll?function=sum&passes=%22%3E%3Cscript%3E",
    ] {
        let reply = server.get(target);
        assert!(reply.body.contains("script") && !reply.body.contains("<script"), "{target}");
        assert!(reply.head.contains("content-security-policy: default-src 'none'"));
    }
}

#[test]
fn the_work_of_a_request_is_bounded() {
    let tree = Tree::new();
    tree.write("many.ll", "word\n".repeat(5000));
    // Verifying this 2,000 times takes far longer than the limit.
    tree.write(
        "slow.ll",
        format!("define void @f(ptr %p) {{\n{}ret void\n}}", "store volatile i8 0, ptr %p\n".repeat(200_000)),
    );
    tree.serve(&[]).get("/search?q=word").has(200, &["2000 lines", "stopped at its limit"]);
    let server = tree.serve(&["--time-limit=1"]);
    server
        .get(&format!("/source/slow.ll?function=f&passes={}verify", "verify,".repeat(2000)))
        .has(503, &["longer than 1s"]);
    server.get(&format!("/search?q={}", "a".repeat(20_000))).has(414, &[]);
}
