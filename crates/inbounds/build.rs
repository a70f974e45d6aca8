//! Says where there is a JIT, and links the program so that it starts quickly, which is much of a run on a small module.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name| std::env::var(name).unwrap_or_default();
    println!("cargo::rustc-check-cfg=cfg(has_jit)");
    println!("cargo::rustc-env=INBOUNDS_HOST={}", setting("TARGET"));
    if setting("TARGET") == "x86_64-unknown-linux-gnu" {
        println!("cargo::rustc-cfg=has_jit");
    }
    if setting("TARGET").ends_with("-linux-gnu") && !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        // At a fixed address, it need not patch its own tables.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the code of each module together, a run takes fewer page faults.
        println!("cargo::rustc-link-arg-bins=-Wl,--sort-section=name");
    }
}
