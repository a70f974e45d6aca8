//! Linking archives, and linking from Rust.

#![cfg(feature = "cli")]

use std::process::Command;

use inbounds::Module;

const MAIN: &str = "declare i32 @first()\ndefine i32 @main() {\n%result = call i32 @first()\nret i32 %result\n}";
const FIRST: &str = "declare i32 @second()\ndefine i32 @first() {\n%result = call i32 @second()\nret i32 %result\n}";
const SECOND: &str = "define i32 @second() {\nret i32 0\n}";
const UNUSED: &str = "@unused = global i32 0";

fn archive(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut bytes = b"!<arch>\n".to_vec();
    for (name, contents) in members {
        bytes.extend(
            format!("{:16}{:12}{:6}{:6}{:8}{:<10}`\n", format!("{name}/"), 0, 0, 0, 644, contents.len()).bytes(),
        );
        bytes.extend(contents);
        bytes.resize(bytes.len().next_multiple_of(2), b'\n');
    }
    bytes
}

fn bitcode(text: &str) -> Vec<u8> {
    Module::read("member", text).unwrap().to_bitcode().unwrap()
}

/// What linking `MAIN` with an archive prints, to both streams.
fn link_with(members: &[(&str, Vec<u8>)], flags: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.ll"), MAIN).unwrap();
    std::fs::write(folder.path().join("lib.a"), archive(members)).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_inbounds"));
    let output = command.current_dir(&folder).args(["link", "-S", "main.ll", "lib.a"]).args(flags).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn members_of_an_archive_find_each_other_in_any_order() {
    let members = [("b.bc", bitcode(SECOND)), ("c.bc", bitcode(UNUSED)), ("a.bc", bitcode(FIRST))];
    let needed = link_with(&members, &["--only-needed"]);
    assert!(needed.contains("define i32 @second") && !needed.contains("@unused"), "{needed}");
    assert!(link_with(&members, &[]).contains("@unused"));
}

#[test]
fn errors_name_the_member() {
    let clash = link_with(&[("a.bc", bitcode(FIRST)), ("b.bc", bitcode(MAIN))], &[]);
    assert!(clash.contains("@main is defined both in main.ll and lib.a(b.bc)"), "{clash}");
    let members = [("a.bc", bitcode(FIRST)), ("notes.txt", b"hello".to_vec())];
    assert!(link_with(&members, &[]).contains("'lib.a(notes.txt)' is not bitcode"));
    assert!(link_with(&members, &["--ignore-non-bitcode"]).contains("define i32 @first"));
}

#[test]
fn the_library_links() {
    let linked = Module::link(&[("main.ll", MAIN), ("first.ll", FIRST), ("second.ll", SECOND)]).unwrap();
    assert!(!linked.to_text().unwrap().contains("declare"));
    let error = Module::link(&[("one.ll", SECOND), ("two.ll", SECOND)]).unwrap_err();
    assert_eq!(error.to_string(), "@second is defined both in one.ll and two.ll");
}
