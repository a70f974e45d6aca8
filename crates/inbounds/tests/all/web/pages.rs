use super::site::Tree;

#[test]
fn folders_sources_and_symbols() {
    let tree = Tree::new();
    let server = tree.serve(&[]);
    server.get("/").has(200, &[r#"<a href="/source/loops">loops/</a>"#]);
    server.get("/source/loops").has(200, &[r#"href="/source/loops/sum.ll""#]);
    let links = [
        r##"<div id="L11"><a class="number" href="#L11">11</a>  <a href="?symbol=11:3">%next</a> = add i32 <a href="#L10">%i</a>"##,
        r##"ret [[<a class="check" href="#L1">N</a>]]"##,
        r##"<a class="global" href="#L3">@total</a>"##,
        r##"label <a href="#L16">%done</a>"##,
        r##"ret i32 <a href="#L20">%next</a>"##,
        r#"href="?function=sum""#,
    ];
    server.get("/source/loops/sum.ll").has(200, &links);
    server.get("/source/loops/sum.ll?symbol=11:3").has(200, &["in @sum", "4 uses", "ret i32 <mark>%next</mark>"]);
    server.get("/source/loops/sum.ll?symbol=20:21").has(200, &["1 use ", "/search?q=defs%3A%22%40sum%22"]);
    for place in ["0:1", "99:1", "6:1", "1:18446744073709551615", "x"] {
        server.get(&format!("/source/loops/sum.ll?symbol={place}")).has(404, &["no symbol"]);
    }
}

#[test]
fn long_files_come_in_parts() {
    let tree = Tree::new();
    tree.write("long.ll", format!("@g = global i8 0\n{}@h = global ptr @g", "\n".repeat(6000)));
    tree.write("empty.ll", "");
    let server = tree.serve(&[]);
    server.get("/source/long.ll").has(200, &["Lines 1 to 5000 of 6002", "?line=5001#L5001"]);
    server.get("/source/long.ll?line=99999").has(200, &["Lines 5001 to 6002", r#"href="?line=1#L1">@g"#]);
    server.get("/source/empty.ll").has(200, &["<pre></pre>"]);
}

#[test]
fn searches() {
    let tree = Tree::new();
    assert!(tree.inbounds(&["as", "loops/sum.ll", "-o", "sum.bc"]).status().unwrap().success());
    let server = tree.serve(&[]);
    server
        .get("/search?q=refs%3Atotal+store")
        .has(200, &["8 lines in 2 files", "sum.ll?line=13#L13", "sum.bc?line=", "@<mark>total</mark>"]);
    server.get("/search?pattern=add+(load+p),+1").has(200, &["2 lines in 2 files", "sum.bc?function=sum"]);
    server.get("/search?pattern=add+(load+p),+1&q=path:loops").has(200, &["1 line in 1 file"]);
    server.get("/search?q=absent").has(200, &["Nothing matches"]);
    server.get("/search?q=(a").has(400, &["column 1: this `(` is not closed", r#"value="(a""#]);
    server.get("/source/sum.bc").has(200, &["define i32 <a", "?function=sum"]);
}

#[test]
fn functions() {
    let tree = Tree::new();
    tree.write("bad.ll", "define void @f() {\n  ret i8 0\n}");
    let server = tree.serve(&[]);
    let get = |rest: &str| server.get(&format!("/source/loops/sum.ll?function={rest}"));
    get("sum").has(200, &["default&lt;O2&gt;", "<b>sroa</b>", r#"<path class="back""#]);
    get("sum&passes=dce,dot-cfg,print%3Cloops%3E").has(200, &["No change: dce, dot-cfg", "Loop at depth 1"]);
    assert!(!tree.path(".sum.dot").exists());
    get("%3Cb%3E%5CFF&passes=inline").has(200, &["<b>inline</b>"]);
    get("sum&passes=srao").has(400, &["sroa"]);
    tree.write("gaps.ll", "define i8 @1() {\n ret i8 11\n}\ndefine i8 @2() {\n ret i8 22\n}");
    server.get("/source/gaps.ll?function=1").has(200, &["ret i8 11", r#"name="function" value="1""#]);
    get("other").has(404, &["defines no function @other"]);
    server.get("/source/bad.ll?function=f").has(422, &["bad.ll:2:"]);
}
