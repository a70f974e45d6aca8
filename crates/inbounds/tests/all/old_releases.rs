//! What is written for LLVM 14 computes, through its `llc`, what the original does through that of LLVM 22.

#![cfg(all(feature = "cli", target_os = "linux", target_arch = "x86_64"))]

use std::fmt::Write;
use std::process::Command;

/// Each line is a result type and an expression. `$T$` is an operand of the type `T` that goes through many values.
const EXPRESSIONS: &str = "\
i1 = call i1 @llvm.is.fpclass($x86_fp80$, i32 504)
i1 = call i1 @llvm.is.fpclass($x86_fp80$, i32 3)
i1 = call i1 @llvm.is.fpclass($x86_fp80$, i32 148)
i1 = call i1 @llvm.is.fpclass($x86_fp80$, i32 290)
<4 x i1> = call <4 x i1> @llvm.is.fpclass($<4 x float>$, i32 616)
float = call float @llvm.minimumnum($float$, $float$)
<2 x double> = call <2 x double> @llvm.maximumnum($<2 x double>$, $<2 x double>$)
<4 x float> = call <4 x float> @llvm.tan($<4 x float>$)
x86_fp80 = call x86_fp80 @llvm.ldexp($x86_fp80$, $i32$)
{ double, i32 } = call { double, i32 } @llvm.frexp($double$)
{ <2 x float>, <2 x float> } = call { <2 x float>, <2 x float> } @llvm.modf($<2 x float>$)
<4 x i16> = call <4 x i16> @llvm.vector.interleave2($<2 x i16>$, $<2 x i16>$)
{ <2 x i8>, <2 x i8> } = call { <2 x i8>, <2 x i8> } @llvm.vector.deinterleave2($<4 x i8>$)
<4 x i8> = call <4 x i8> @llvm.vector.splice.right($<4 x i8>$, $<4 x i8>$, i32 1)
<4 x i32> = call <4 x i32> @llvm.experimental.vector.compress($<4 x i32>$, $<4 x i1>$, $<4 x i32>$)
i32 = call i32 @llvm.experimental.cttz.elts($<8 x i1>$, i1 false)
i16 = call i16 @llvm.clmul($i16$, $i16$)
i8 = atomicrmw uinc_wrap ptr @cell, $i8$ seq_cst
i8 = atomicrmw udec_wrap ptr @cell, $i8$ acquire
i8 = atomicrmw usub_cond ptr @cell, $i8$ monotonic
i8 = atomicrmw usub_sat ptr @cell, $i8$ release
float = atomicrmw fmax ptr @cell, $float$ seq_cst";

const NUMBERS: [&str; 9] = ["0.0", "-0.0", "1.5", "-77.25", "1e-310", "1e300", "INFINITY", "-INFINITY", "NAN"];
const ROUNDS: usize = 81;

/// A program that prints what each expression gives. The functions `input_*` and `show_*` are in C.
fn program() -> String {
    let mut text = String::from("@cell = global i32 200\n");
    for scalar in ["float", "double", "x86_fp80", "i32"] {
        writeln!(text, "declare {scalar} @input_{scalar}(i32)\ndeclare void @show_{scalar}({scalar})").unwrap();
    }
    text += "define void @one_round() {\n";
    let mut values = 0..;
    let mut add = |text: &mut String, instruction: String| {
        let name = format!("%v{}", values.next().unwrap());
        writeln!(text, "  {name} = {instruction}").unwrap();
        name
    };
    let shape = |ty: &'static str| match ty.trim_matches(['<', '>']).split_once(" x ") {
        Some((count, lane)) => (count.parse().ok(), lane),
        None => (None, ty),
    };
    for line in EXPRESSIONS.lines() {
        let (result_type, expression) = line.split_once(" = ").unwrap();
        let mut instruction = String::new();
        for (place, part) in expression.split('$').enumerate() {
            if place % 2 == 0 {
                instruction += part;
                continue;
            }
            let (count, lane) = shape(part);
            let mut operand = "poison".to_owned();
            for index in 0..count.unwrap_or(1) {
                let source = if lane.starts_with('i') { "i32" } else { lane };
                let mut value = add(&mut text, format!("call {source} @input_{source}(i32 {})", place / 2 + index));
                if source != lane {
                    value = add(&mut text, format!("trunc i32 {value} to {lane}"));
                }
                operand = match count {
                    Some(_) => add(&mut text, format!("insertelement {part} {operand}, {lane} {value}, i32 {index}")),
                    None => value,
                };
            }
            write!(instruction, "{part} {operand}").unwrap();
        }
        let result = add(&mut text, instruction);
        for (field, ty) in result_type.trim_matches(['{', ' ', '}']).split(", ").enumerate() {
            let mut member = result.clone();
            if result_type.starts_with('{') {
                member = add(&mut text, format!("extractvalue {result_type} {result}, {field}"));
            }
            let (count, lane) = shape(ty);
            for index in 0..count.unwrap_or(1) {
                let mut value = member.clone();
                if count.is_some() {
                    value = add(&mut text, format!("extractelement {ty} {member}, i32 {index}"));
                }
                let shown = if lane.starts_with('i') { "i32" } else { lane };
                if shown != lane {
                    value = add(&mut text, format!("zext {lane} {value} to i32"));
                }
                writeln!(text, "  call void @show_{shown}({shown} {value})").unwrap();
            }
        }
    }
    text + "  ret void\n}\n"
}

fn driver() -> String {
    let mut text = format!(
        "#include <math.h>\n#include <stdio.h>\n
        static int turn; static unsigned seed = 1; static const double numbers[] = {{{}}};
        int input_i32(int place) {{ seed = seed * 1103515245 + 12345; return (int)seed >> (8 + turn % 24); }}
        void show_i32(int value) {{ printf(\"%d\\n\", value); }}
        void one_round(void);
        int main(void) {{ for (; turn < {ROUNDS}; turn++) one_round(); }}\n",
        NUMBERS.join(", ")
    );
    for (name, ty) in [("float", "float"), ("double", "double"), ("x86_fp80", "long double")] {
        let input = "numbers[(place % 2 ? turn / 9 : turn + place) % 9]";
        let show = "isnan(value) ? puts(\"nan\") : printf(\"%La\\n\", (long double)value)";
        writeln!(text, "{ty} input_{name}(int place) {{ return {input}; }} void show_{name}({ty} value) {{ {show}; }}")
            .unwrap();
    }
    text
}

/// What a script prints, in a folder with these files.
fn run(files: &[(&str, &str)], script: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(&folder).env("INBOUNDS", env!("CARGO_BIN_EXE_inbounds"));
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs LLVM 14 and 22, and clang 22"]
fn expansions_compute_what_their_intrinsics_do() {
    let files = [("a.ll", &*program()), ("driver.c", &*driver())];
    let link = "-relocation-model=pic -filetype=obj -o a.o; clang-22 driver.c a.o -lm; ./a.out";
    let expected = run(&files, &format!("llc-22 a.ll {link}"));
    let found = run(&files, &format!("\"$INBOUNDS\" opt --dialect=14 a.ll | llc-14 {link}"));
    assert!(expected.lines().count() > ROUNDS * EXPRESSIONS.lines().count());
    for (number, (found, expected)) in found.lines().zip(expected.lines()).enumerate() {
        assert_eq!(found, expected, "line {number}");
    }
    assert_eq!(found.len(), expected.len());
}

#[test]
#[ignore = "needs LLVM 14 and clang 22"]
fn wide_integers_keep_their_places() {
    let source = r#"
        int printf(const char *, ...);
        struct S { long a; __int128 b; } g = {1, 7}, list[2] = {{2, 3}, {4, 5}};
        __attribute__((noinline)) long sum(struct S s, struct S *more) { return s.a + s.b + more[1].a + more[1].b; }
        int main(void) { printf("%d %ld %d\n", (int)g.b, sum(g, list), (int)((char *)&list[1].b - (char *)list)); }"#;
    for level in ["-O0", "-O2"] {
        let script = format!(
            "clang-22 -O2 -Xclang -disable-llvm-passes -c -emit-llvm a.c
            \"$INBOUNDS\" opt {level} --dialect=14 a.bc | llc-14 -relocation-model=pic -filetype=obj -o a.o
            clang-22 a.o; ./a.out"
        );
        assert_eq!(run(&[("a.c", source)], &script), "7 17 48\n");
    }
}
