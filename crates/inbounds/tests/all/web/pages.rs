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
    server.get("/search?q=(a").has(400, &["column 1: this <code>(</code> is not closed", r#"value="(a""#]);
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
    server.get("/source/bad.ll?function=f").has(422, &["is not valid IR", "bad.ll:2:", "bad.ll?line=2#L2"]);
    for (typed, meant) in
        [("O2", "default&lt;O2&gt;"), ("-o3", "default&lt;O3&gt;"), ("SROA", "sroa"), ("sroa+lcim", "sroa,licm")]
    {
        get(&format!("sum&passes={typed}")).has(400, &[&format!("<code>{meant}</code>"), "<svg"]);
    }
}

#[test]
fn the_last_steps_are_the_whole_ir_and_its_machine_code() {
    let tree = Tree::new();
    let name = "n".repeat(80);
    let body: String = (0..40).map(|n| format!("  store volatile i32 {n}, ptr %{name}\n")).collect();
    let switch =
        "  switch i32 %x, label %a [\n i32 1, label %b\n ]\na:\n  %y = mul i32 %x, %x\n  ret i32 %y\nb:\n  ret i32 7\n";
    tree.write("f.ll", format!("define i32 @f(ptr %{name}, i32 %x) {{\n{body}{switch}}}"));
    tree.write("arm.ll", "target triple = \"aarch64-linux-gnu\"\ndefine void @f() {\n  ret void\n}");
    let server = tree.serve(&[]);
    let parts = [
        &format!(r##"<div id="ir0-20"><a href="#code0-20">  store volatile i32 20, ptr %{name}, align 4</a>"##),
        "<div class=\"run\" id=\"code0-20\"><pre>  movl $20, (%rdi)\n</pre><a href=\"#ir0-20\">store volatile i32 20",
        "\n</pre><a href=\"#ir0-41\">%y = mul i32 %x, %x</a>",
    ];
    server.get("/source/f.ll?function=f&passes=").has(200, &parts);
    server.get("/source/arm.ll?function=f").has(200, &["The resulting IR", "does not support the target"]);
}

#[test]
fn uses_in_all_files_are_those_of_the_symbol() {
    let tree = Tree::new();
    tree.write("x.ll", "@X = global i8 0\n@p = global ptr @X\n@x = global ptr @X.1\n; [[X:%.*]] X\ndefine i8 @f(i8 %X) {\n ret i8 %X\n}");
    let server = tree.serve(&[]);
    server.get("/source/x.ll?symbol=1:1").has(200, &["/search?q=uses%3A%22%40X%22"]);
    for _ in 0..2 {
        server.get("/search?q=uses%3A%22%40X%22").has(200, &["1 line in 1 file", "ptr <mark>@X</mark>"]);
        server.get("/search?q=uses:@X.1").has(200, &["1 line in 1 file"]);
        assert!(tree.inbounds(&["index", "."]).output().unwrap().status.success());
    }
    server.get("/search?q=path:ll").has(200, &["<h1>2 files</h1>"]);
}

#[test]
fn what_is_only_numbered_has_a_definition() {
    let tree = Tree::new();
    let lines = [
        "@table = global [2 x ptr] [ptr blockaddress(@0, %end), ptr blockaddress(@0, %4)]",
        "define i8 @\"\"(i8, ptr byval({ i8, i8 }) %named, i8) {",
        "  call void @g(ptr @1)",
        "  add i8 %0, %1",
        "  br label %4",
        "  tail call i8 @0(i8 %3, ptr null, i8 0)",
        "  br label %end",
        "end:",
        "  %last = phi i8 [ %5, %4 ]",
        "  ret i8 %last",
        "}",
        "@\"\" = global i8 0",
        "declare void @g(ptr)",
    ];
    tree.write("n.ll", lines.join("\n"));
    let server = tree.serve(&[]);
    let targets = [("@0", 2), ("@1", 12), ("%0", 2), ("%1", 2), ("%3", 4), ("%4", 6), ("%5", 6), ("%end", 8)];
    let page = server.get("/source/n.ll");
    for (name, line) in targets {
        let (uses, links) = (format!(">{name}</a>"), format!("href=\"#L{line}\">{name}</a>"));
        assert_eq!(page.body.matches(&links).count(), page.body.matches(&uses).count().max(1), "{name}: {}", page.body);
    }
    server.get("/source/n.ll?symbol=4:3").has(200, &["<code>%3</code>", "1 use "]);
    server.get("/source/n.ll?function=0&passes=").has(200, &["%last = phi"]);
}
