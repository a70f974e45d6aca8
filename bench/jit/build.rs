//! Links LLVM 22's shared library.

fn main() {
    let output = std::process::Command::new("llvm-config-22").arg("--libdir").output().expect("llvm-config-22");
    let folder = String::from_utf8(output.stdout).expect("a path");
    println!("cargo::rustc-link-search={}", folder.trim());
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", folder.trim());
    println!("cargo::rustc-link-lib=LLVM-22");
}
