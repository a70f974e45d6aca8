//! Links the program at a fixed address, so that a run on a small module does not start by patching its own tables.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name| std::env::var(name).unwrap_or_default();
    if setting("TARGET").ends_with("-linux-gnu") && !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
