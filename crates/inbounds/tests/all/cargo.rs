//! `inbounds cargo` on a workspace with a build script, a macro, a program and libraries of each kind.

#![cfg(all(feature = "cli", target_os = "linux", target_arch = "x86_64"))]

use crate::cc::Site;

const BUILD: &str = "inbounds cargo build --release --offline --target-dir target";

#[test]
fn a_workspace_is_built_once_and_apart_from_cargos_files() {
    let site = Site::with_project("workspace");
    let printed = site.run(&format!("{BUILD} -v"));
    let handed_over: Vec<&str> = printed.lines().filter(|line| line.starts_with("inbounds cargo: note")).collect();
    assert!(
        matches!(handed_over[..], [only] if only.contains("in shapes for @") && only.contains("conflicts")),
        "{printed}"
    );
    assert!(site.is_ours("target/release/app target/release/libplugin.so target/release/libplugin.a"));
    assert_eq!(site.run("target/release/app 2 3"), "area 26\n");
    let caught = site.run("RUST_BACKTRACE=1 target/release/app");
    assert!(caught.starts_with("caught\n") && caught.contains("shapes::areas\n"), "{caught}");
    site.write("user.c", "unsigned long area(unsigned long);\nint main(void) { return area(7) != 49; }\n");
    site.run("cc user.c target/release/libplugin.a && ./a.out; cc user.c target/release/libplugin.so && ./a.out");
    assert!(
        site.run("inbounds cargo test --release --offline --target-dir target --doc -p shapes").contains("1 passed")
    );

    assert!(!site.run(BUILD).contains("Compiling"));
    site.run("cargo build --release --offline --target-dir target -p app");
    assert!(!site.is_ours("target/release/app"));
    assert!(!site.run(BUILD).contains("Compiling") && site.is_ours("target/release/app"));
    assert_eq!(site.run(&format!("echo >>app/src/main.rs; {BUILD}")).matches("Compiling").count(), 1);

    let by_a_copy = site.run(&format!("cp target/release/app first; cp bin/inbounds .; ./{BUILD}"));
    assert!(by_a_copy.contains("Compiling shapes"), "{by_a_copy}");
    site.run("cmp first target/release/app");
}

#[test]
fn crates_can_be_given_back_to_llvm() {
    let site = Site::with_project("workspace");
    let printed = site.run(&format!("INBOUNDS_LLVM='tw*,llc:shapes,opt:app' {BUILD} -v -p app; target/release/app 4"));
    assert!(
        printed.contains("LLVM compiles twice: INBOUNDS_LLVM names it") && printed.contains("area 32"),
        "{printed}"
    );
    assert!(!site.is_ours("target/release/deps/libtwice-*.so"));
    assert!(site.run(&format!("{BUILD} -p app")).contains("Compiling twice"));
    assert!(!site.attempt(&format!("INBOUNDS_LLVM='[' {BUILD}")).status.success());
}

#[test]
fn module_assembly_finds_local_symbols_beside_a_refused_function() {
    let site = Site::with_project("workspace");
    site.write(
        "assembly.rs",
        "extern \"C\" fn inner() {}\nstd::arch::global_asm!(\".globl outer\", \"outer: jmp {}\", sym inner);\n",
    );
    site.write("user.c", "void outer(void);\nint main(void) { outer(); }\n");
    site.run(&format!("cat assembly.rs >>shapes/src/lib.rs; {BUILD} -p plugin"));
    site.run("cc user.c target/release/libplugin.a && ./a.out");
}

#[test]
fn the_users_settings_keep_their_meaning() {
    let site = Site::with_project("workspace");
    site.write("wrapper", "#!/bin/sh\necho wrapper >>\"$LOG\"\nexec \"$@\"\n");
    site.write("my-gcc", "#!/bin/sh\necho linker >>\"$LOG\"\nexec cc \"$@\"\n");
    site.run("chmod +x wrapper my-gcc; mkdir .cargo");
    site.write(
        ".cargo/config.toml",
        "build.rustc-wrapper = './wrapper'\ntarget.'cfg(unix)'.linker = './my-gcc'\nprofile.release = { panic = 'abort', opt-level = 's', debug = 1 }\n",
    );
    let printed = site.run(&format!("LOG=\"$PWD/log\" {BUILD} -p app; target/release/app 5; sort -u log"));
    assert!(printed.starts_with("area 50\nlinker\nwrapper\n") && site.is_ours("target/release/app"), "{printed}");
    let aborted = site.attempt("RUST_BACKTRACE=1 target/release/app");
    assert!(!aborted.status.success() && String::from_utf8_lossy(&aborted.stderr).contains("src/main.rs:6"));
    assert_eq!(
        site.attempt(&format!("echo nonsense >>app/src/main.rs; LOG=/dev/null {BUILD} -p app")).status.code(),
        Some(101)
    );
}

#[test]
#[ignore = "compiles the standard library's bitcode"]
fn link_time_optimization() {
    let site = Site::with_project("workspace");
    let printed = site.run(&format!("CARGO_PROFILE_RELEASE_LTO=thin {BUILD} -p app; target/release/app 5"));
    assert!(printed.starts_with("area 50\n") && site.is_ours("target/release/app"), "{printed}");
}
