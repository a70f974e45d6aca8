//! Random C programs print the same checksum as under LLVM's `lli`.

use std::path::Path;
use std::process::Command;

use inbounds_interp::Limits;

/// Seeds whose programs end quickly.
const SEEDS: std::ops::RangeInclusive<u32> = 1..=12;

fn output(folder: &Path, program: &str, args: &[&str]) -> Vec<u8> {
    let output = Command::new(program).args(args).current_dir(folder).output().expect(program);
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[test]
#[ignore = "needs csmith, clang-22 and lli-22"]
fn checksums_are_those_of_lli() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    for seed in SEEDS {
        output(folder, "csmith", &["--seed", &seed.to_string(), "-o", "random.c"]);
        for level in ["-O0", "-O2"] {
            output(folder, "clang-22", &["-w", level, "-I/usr/include/csmith", "-S", "-emit-llvm", "random.c"]);
            let source = std::fs::read(folder.join("random.ll")).unwrap();
            let module = inbounds_text::parse(&source, &Default::default()).unwrap();
            let mut printed = Vec::new();
            let status = inbounds_interp::run(&module, &[b"random"], Limits::default(), &mut |_, text| {
                printed.extend_from_slice(text)
            });
            assert_eq!(status, Ok(0), "seed {seed} at {level}");
            assert_eq!(printed, output(folder, "lli-22", &["random.ll"]), "seed {seed} at {level}");
        }
    }
}
