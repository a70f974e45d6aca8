//! The intrinsics `llvm.x86.*` must give what they do in LLVM's code.

use std::arch::is_x86_feature_detected;
use std::fmt::Write;

use fastrand::Rng;

use super::{folder_with, run};

const DRIVER: &str = r#"
#include <stdio.h>
#include <string.h>
struct Case { const char *name; void (*run)(void *, void *, void *); };
extern struct Case cases[];
int main(void) {
  static const unsigned edges[] = {0, 0, 1, 3, 17, 64, -1u, 0x80000000, 0x7fffffff, 0x3f800000, 0x40200000, 0x7ff80000, 0x61620063};
  unsigned long state = 1;
  for (struct Case *c = cases; c->name; c++)
    for (int round = 0; round < 200; round++) {
      _Alignas(64) unsigned in[64], out[16] = {0}, memory[256];
      for (int i = 0; i < 64; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        in[i] = (state >> 20) % 4 < round % 5 ? edges[(state >> 32) % 13] : state >> 32;
        if (round % 7 == 0 && i >= 8) in[i] = round % 2 ? in[i - 8] : i % 2 ? 0 : in[i] % 40;
      }
      for (int i = 0; i < 256; i++) memory[i] = in[i % 64] + i;
      c->run(in, out, memory);
      unsigned long sum = 0;
      for (int i = 0; i < 256; i++) sum = sum * 1099511628211 + memory[i] + out[i % 16];
      printf("%s %lx\n", c->name, sum);
    }
}"#;

/// They are only compiled, since they give something else each time or the machine may not let them run.
const UNSTEADY: [&str; 7] = ["rd", "xgetbv", "sse.ldmxcsr", "sse.stmxcsr", "fx", "clwb", "clflushopt"];
/// Without AVX, many have another form.
const NEED_AVX: [&str; 4] = ["avx", "fma", "vcvt", "bmi"];

fn immediate(rng: &mut Rng, name: &str, has_avx: bool) -> u32 {
    match name {
        _ if name.contains("gather") => 1 << rng.u32(..4),
        _ if name.contains(".cmp.") => rng.u32(..if has_avx { 32 } else { 8 }),
        _ if name.contains("round") || name.contains("ps2ph") => rng.u32(..12),
        _ => rng.u32(..128),
    }
}

/// A function that takes its arguments from `%in`, and stores its result to `%out`.
fn case(rng: &mut Rng, number: usize, name: &str, result: &str, params: &[&str], has_avx: bool) -> String {
    let mut text = format!("define void @case{number}(ptr %in, ptr %out, ptr %memory) {{\n");
    let mut args = Vec::new();
    for (index, &ty) in params.iter().enumerate() {
        if let Some(ty) = ty.strip_suffix(" immarg") {
            args.push(format!("{ty} {}", immediate(rng, name, has_avx)));
        } else if ty == "ptr" {
            args.push("ptr %memory".to_owned());
        } else if ty.starts_with('i') && rng.u8(..3) == 0 {
            args.push(format!("{ty} {}", [0, rng.u32(..70)][rng.usize(..2)]));
        } else {
            writeln!(text, "  %p{index} = getelementptr i8, ptr %in, i64 {}", 32 * index).unwrap();
            writeln!(text, "  %a{index} = load {ty}, ptr %p{index}").unwrap();
            if name.contains("gather") && index == 2 {
                let lane = &ty[ty.len() - 4..ty.len() - 1];
                writeln!(text, "  %near = and {ty} %a2, splat ({lane} 63)").unwrap();
                args.push(format!("{ty} %near"));
            } else {
                args.push(format!("{ty} %a{index}"));
            }
        }
    }
    let call = format!("call {result} @llvm.x86.{name}({})", args.join(", "));
    match result {
        "void" => writeln!(text, "  {call}").unwrap(),
        _ => writeln!(text, "  %r = {call}\n  store {result} %r, ptr %out").unwrap(),
    }
    text + "  ret void\n}\n"
}

fn module(has_avx: bool) -> String {
    let mut rng = Rng::with_seed(1);
    let mut text = "target triple = \"x86_64-unknown-linux-gnu\"\n".to_owned();
    let mut entries = Vec::new();
    let mut number = 0;
    for line in include_str!("builtins.txt").lines().skip(1) {
        let (result, rest) = line.split_once(" (").unwrap();
        let (params, names) = rest.split_once("): ").unwrap();
        let params: Vec<_> = params.split(", ").filter(|param| !param.is_empty()).collect();
        for name in names.split(' ').filter(|name| has_avx || !NEED_AVX.iter().any(|start| name.starts_with(start))) {
            let lacks_sha = name.starts_with("sha") && !is_x86_feature_detected!("sha");
            let runs = !lacks_sha && !UNSTEADY.iter().any(|start| name.starts_with(start));
            for _ in 0..3 {
                number += 1;
                text += &case(&mut rng, number, name, result, &params, has_avx);
                writeln!(text, "@name{number} = constant [{} x i8] c\"{name}\\00\"", name.len() + 1).unwrap();
                entries.extend(runs.then(|| format!("ptr @name{number}, ptr @case{number}")));
            }
        }
    }
    text + &format!("@cases = global [{} x ptr] [{}, ptr null]\n", 2 * entries.len() + 1, entries.join(", "))
}

#[test]
#[ignore = "needs LLVM 22 and a processor of x86-64-v3"]
fn intrinsics_agree_with_llvm() {
    let extras = "-mattr=+aes,+pclmul,+sha,+rdrnd,+rdseed,+clwb,+clflushopt -relocation-model=pic -filetype=obj in.ll";
    for cpu in ["x86-64-v2", "x86-64-v3"] {
        let folder = folder_with("in.ll", &module(cpu == "x86-64-v3"));
        let folder = folder.path();
        std::fs::write(folder.join("driver.c"), DRIVER).unwrap();
        let output = |compiler: &str| {
            run(folder, &format!("{compiler} -mcpu={cpu} {extras}"));
            run(folder, "cc -O1 driver.c in.o -o program");
            run(folder, "./program")
        };
        let expected = output("llc-22");
        for level in ["-O0", "-O2"] {
            let found = output(&format!("inbounds llc -verify-each {level}"));
            let pairs = found.lines().zip(expected.lines());
            let mut wrong: Vec<_> =
                pairs.filter(|(own, other)| own != other).flat_map(|pair| pair.0.split(' ').next()).collect();
            wrong.dedup();
            assert!(wrong.is_empty() && found.len() == expected.len(), "{cpu} {level}: {wrong:?}");
        }
    }
}
