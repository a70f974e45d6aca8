use std::fs;

use super::site::Tree;

fn run(tree: &Tree, args: &[&str]) -> (Option<i32>, String) {
    let output = tree.inbounds(args).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn exit_codes_are_those_of_grep() {
    let tree = Tree::new();
    let cases: [(&[&str], i32); 6] = [
        (&["total"], 0),
        (&["absent"], 1),
        (&["("], 2),
        (&["total", ".", "missing"], 2),
        (&["-q", "total", "missing", "."], 0),
        (&["--unknown", "total"], 2),
    ];
    for (args, code) in cases {
        assert_eq!(run(&tree, &[&["search"], args].concat()).0, Some(code), "{args:?}");
    }
}

#[test]
fn a_damaged_index_is_rebuilt() {
    let tree = Tree::new();
    let scanned = run(&tree, &["search", "total", "loops"]);
    assert!(run(&tree, &["index", "."]).1.contains("Files: 1, of which new or changed: 1"));
    let file = fs::read_dir(tree.path("../cache/inbounds")).unwrap().next().unwrap().unwrap().path();
    fs::write(&file, "inbounds 0.0.1 index 0").unwrap();
    let (code, text) = run(&tree, &["search", "total", "loops"]);
    assert!(code == Some(0) && text.starts_with(&scanned.1) && text.contains("note: rebuilding the index"), "{text}");
    assert_eq!(run(&tree, &["search", "total", "loops"]), scanned);
    assert!(run(&tree, &["index", "."]).1.contains("new or changed: 0"));
    assert!(run(&tree, &["index", "--remove", "."]).0 == Some(0) && !file.exists());
    assert!(run(&tree, &["index", "loops/sum.ll"]).1.contains("error: cannot index 'loops/sum.ll'"));
}
