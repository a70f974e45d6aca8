//! `inbounds llc`: its object files, linked and run beside clang's.

#![cfg(all(feature = "cli", target_os = "linux", target_arch = "x86_64"))]

mod builtins;
mod differential;
mod random;

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

const INBOUNDS: &str = env!("CARGO_BIN_EXE_inbounds");

/// Runs a command line in a folder, and returns what it prints.
fn run(folder: &Path, line: &str) -> String {
    let mut words = line.split_whitespace().map(|word| if word == "inbounds" { INBOUNDS } else { word });
    let output = Command::new(words.next().unwrap()).args(words).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn folder_with(name: &str, contents: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(name), contents).unwrap();
    folder
}

#[test]
fn the_object_is_the_same_however_it_is_asked_for() {
    let function = |index| {
        format!(
            "define double @f{index}(double %x) {{
               %y = fadd double %x, {index}.5
               call void asm sideeffect \"1: jmp 1b; .long 1b - named{index}; named{index}:\", \"\"()
               %z = call double @f0(double %y)
               ret double %z
             }}\n"
        )
    };
    let text = format!("target triple = \"x86_64-unknown-linux-gnu\"\n{}", (0..200).map(function).collect::<String>());
    let folder = folder_with("in.ll", &text);
    std::os::unix::fs::symlink(INBOUNDS, folder.path().join("llc-22")).unwrap();
    let expected = inbounds::Module::read("in.ll", &text).unwrap().to_object().unwrap();
    assert!(expected.starts_with(b"\x7fELF"));
    for program in ["inbounds llc --threads=1", "inbounds llc --threads=4", "./llc-22"] {
        run(folder.path(), &format!("{program} -relocation-model=pic -filetype=obj in.ll"));
        assert!(fs::read(folder.path().join("in.o")).unwrap() == expected, "{program}");
    }
}

#[test]
fn rare_intrinsics() {
    let folder = folder_with("in.ll", include_str!("rare.ll"));
    for level in ["-O0", "-O2"] {
        run(folder.path(), &format!("inbounds llc {level} -verify-each -relocation-model=pic -filetype=obj in.ll"));
        run(folder.path(), "cc in.o -o program");
        assert_eq!(run(folder.path(), "./program"), "7 1 4 40 20304011 40111111 11101120 20403040 ", "{level}");
    }
}

#[test]
fn products_of_signed_words() {
    let text = "@words = global [2 x <4 x i16>] [<4 x i16> <i16 -32768, i16 -3, i16 32767, i16 5>, <4 x i16> <i16 -32768, i16 -7, i16 -1, i16 9>]
        define i32 @main() {
          %a = load <4 x i16>, ptr @words
          %b = load <4 x i16>, ptr getelementptr (i8, ptr @words, i64 8)
          %x = sext <4 x i16> %a to <4 x i32>
          %y = sext <4 x i16> %b to <4 x i32>
          %products = mul <4 x i32> %x, %y
          %differ = icmp ne <4 x i32> %products, <i32 1073741824, i32 21, i32 -32767, i32 45>
          %lanes = bitcast <4 x i1> %differ to i4
          %code = zext i4 %lanes to i32
          ret i32 %code
        }";
    let folder = folder_with("in.ll", text);
    run(folder.path(), "inbounds lli in.ll");
    assert!(run(folder.path(), "inbounds llc in.ll -o -").contains("pmaddwd"));
}

/// Each division by a constant beside the same by a register, around the ends of the range and the multiples there.
#[test]
fn divisions_by_constants() {
    let mut checks = String::new();
    let cases = ["i32", "i64", "<4 x i32>", "<8 x i16>"].map(|ty| ["urem", "srem", "sdiv"].map(|opcode| (ty, opcode)));
    let divisors = [2, 3, 6, 7, 8, 100, 641, 24_576, -2, -3, -16, -100];
    let all = cases.as_flattened().iter().flat_map(|case| divisors.map(|divisor| (case, divisor)));
    let mut count = 0;
    for (n, (&(ty, opcode), divisor)) in all.enumerate() {
        let (divisor, flags) = match ty.split_once(" x ") {
            Some((lanes, lane)) => (format!("splat ({} {divisor})", &lane[..3]), format!("{lanes} x i1>")),
            None => (divisor.to_string(), "i1".to_owned()),
        };
        let bits = if ty.starts_with('<') { &ty[1..2] } else { "1" };
        let expected = if ty.starts_with('<') { format!("%slow{n}") } else { "0".to_owned() };
        checks += &format!(
            "store volatile {ty} {divisor}, ptr %hidden
             %d{n} = load volatile {ty}, ptr %hidden
             %x{n} = load {ty}, ptr %input
             %fast{n} = {opcode} {ty} %x{n}, {divisor}
             %slow{n} = {opcode} {ty} %x{n}, %d{n}
             %a{n} = icmp eq {ty} %fast{n}, {expected}
             %b{n} = icmp eq {ty} %slow{n}, {expected}
             %c{n} = xor {flags} %a{n}, %b{n}
             %e{n} = bitcast {flags} %c{n} to i{bits}
             %f{n} = zext i{bits} %e{n} to i32
             %wrong{} = or i32 %wrong{n}, %f{n}\n",
            n + 1
        );
        count = n + 1;
    }
    let text = format!(
        "define i32 @main() {{
           %hidden = alloca i128
           %input = alloca i128
           br label %loop
         loop:
           %i = phi i64 [ 0, %0 ], [ %next, %loop ]
           %wrong0 = phi i32 [ 0, %0 ], [ %wrong{count}, %loop ]
           %end = and i64 %i, 3
           %center = extractelement <4 x i64> <i64 0, i64 u0x8000, i64 u0x80000000, i64 u0x8000000000000000>, i64 %end
           %step = lshr i64 %i, 2
           %offset = sub i64 %step, 25000
           %x = add i64 %center, %offset
           %wide = zext i64 %x to i128
           store i128 %wide, ptr %input
           {checks}
           %next = add i64 %i, 1
           %is_done = icmp eq i64 %next, 200000
           br i1 %is_done, label %done, label %loop
         done:
           %has_failed = icmp ne i32 %wrong{count}, 0
           %code = zext i1 %has_failed to i32
           ret i32 %code
         }}"
    );
    run(folder_with("in.ll", &text).path(), "inbounds lli in.ll");
}

/// Compiles a program in several ways, each of which must print what clang's does.
fn compare_with_clang(name: &str, source: &str, clang: &str) {
    let folder = folder_with(name, source);
    let folder = folder.path();
    run(folder, &format!("{clang} {name} -o expected"));
    let expected = run(folder, "./expected");
    let ways = [
        ("-O0 -fPIE", "-O0 -relocation-model=pic", "-pie"),
        ("-O2 -fno-pic -g", "-O2", "-no-pie"),
        (
            "-O2 -fPIE -fcf-protection",
            "-O2 -relocation-model=pic -function-sections -data-sections",
            "-pie -Wl,--gc-sections",
        ),
    ];
    for (front, back, link) in ways {
        run(folder, &format!("{clang} {front} -c -emit-llvm {name} -o in.bc"));
        for (kind, result) in [("obj", "in.o"), ("asm", "in.s")] {
            run(folder, &format!("inbounds llc -verify-each {back} -filetype={kind} in.bc"));
            run(folder, &format!("g++ {link} -Wa,--fatal-warnings -Wl,--fatal-warnings {result} -o program"));
            assert_eq!(run(folder, "./program"), expected, "{back} {kind}");
        }
    }
}

#[test]
#[ignore = "needs clang and GCC"]
fn inline_assembly() {
    compare_with_clang("in.c", include_str!("assembly.c"), "clang-22");
}

#[test]
#[ignore = "needs clang and GCC"]
fn exceptions_and_linkage() {
    compare_with_clang("in.cpp", include_str!("linkage.cpp"), "clang++-22 -std=c++14 -w");
}

#[test]
#[ignore = "needs clang and GCC"]
fn a_shared_library() {
    let folder = folder_with("in.cpp", include_str!("linkage.cpp"));
    let folder = folder.path();
    fs::write(folder.join("main.c"), "int run(void); int main(void) { return run(); }").unwrap();
    run(folder, "clang++-22 -std=c++14 -w in.cpp -o expected");
    run(folder, "clang++-22 -std=c++14 -w -O2 -fPIC -fno-semantic-interposition -DLIBRARY -c -emit-llvm in.cpp");
    for (kind, result) in [("obj", "in.o"), ("asm", "in.s")] {
        run(folder, &format!("inbounds llc -relocation-model=pic -filetype={kind} in.bc"));
        run(folder, &format!("g++ -shared -Wl,-z,text {result} -o library.so"));
        run(folder, "gcc main.c ./library.so -o program");
        assert_eq!(run(folder, "./program"), run(folder, "./expected"), "{kind}");
    }
}

/// The lines in which gdb shows a frame's place or a variable, at each call of `probe`.
fn debugged(folder: &Path, program: &str) -> Vec<String> {
    let script = "set print address off\nbreak probe\ncommands\nsilent\nup-silently\nbt -frame-arguments none -frame-info short-location\n\
        info args\ninfo locals\nprint table\ncontinue\nend\nrun\n";
    fs::write(folder.join("script"), script).unwrap();
    let output = run(folder, &format!("gdb -q -nx -batch -x script {program}"));
    let is_shown = |line: &&str| line.starts_with('#') || line.contains(" = ");
    output.lines().filter(is_shown).map(str::to_owned).collect()
}

#[test]
#[ignore = "needs clang, GCC and gdb"]
fn a_debugger_sees_the_right_values_or_none() {
    let folder = folder_with("in.c", include_str!("variables.c"));
    let folder = folder.path();
    run(folder, "clang-22 -g in.c -o expected");
    let expected = debugged(folder, "expected");
    assert!(expected.len() > 300);
    for (level, version, kind, result) in
        [(0, 5, "obj", "in.o"), (2, 4, "obj", "in.o"), (2, 5, "obj", "in.o"), (2, 5, "asm", "in.s")]
    {
        run(folder, &format!("clang-22 -O{level} -fno-unroll-loops -g -gdwarf-{version} -c -emit-llvm in.c"));
        run(folder, &format!("inbounds llc -O{level} -relocation-model=pic -filetype={kind} in.bc"));
        run(folder, &format!("gcc {result} -o program"));
        run(folder, "llvm-dwarfdump-22 --verify program");
        let shown = debugged(folder, "program");
        assert_eq!(shown.len(), expected.len());
        let mut missing = 0;
        for (own, other) in shown.iter().zip(&expected).filter(|(own, other)| own != other) {
            assert!(level > 0 && own.contains("<optimized out>"), "{own}, and not {other}");
            missing += 1;
        }
        assert!(missing < expected.len() / 4, "{missing} of {} are missing", expected.len());
    }
}

#[test]
#[ignore = "needs clang and binutils"]
fn debug_information_does_not_change_the_code() {
    for (name, source, clang) in [
        ("in.c", include_str!("variables.c"), "clang-22"),
        ("in.cpp", include_str!("linkage.cpp"), "clang++-22 -std=c++14 -w"),
    ] {
        let folder = folder_with(name, source);
        let folder = folder.path();
        for level in [0, 2] {
            run(folder, &format!("{clang} -O{level} -g -c -emit-llvm {name} -o with.bc"));
            run(folder, "inbounds opt -strip-debug with.bc -o without.bc");
            let [with, without] = ["with.bc", "without.bc"].map(|input| {
                run(folder, &format!("inbounds llc -O{level} -relocation-model=pic -filetype=obj {input} -o out.o"));
                run(folder, "objdump -d out.o")
            });
            assert!(with == without, "{name} at -O{level}");
        }
    }
}
