//! `inbounds cc` in the place of clang: single commands beside clang's, and whole builds.

#![cfg(all(feature = "cli", target_os = "linux"))]

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output};
use std::time::Duration;

const PROJECTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/projects");
const NOTE: &str = "note: clang does the whole job: ";

/// A scratch folder, with the links on its `PATH`.
pub struct Site(tempfile::TempDir);

impl Site {
    fn new() -> Site {
        let site = Site(tempfile::tempdir().unwrap());
        site.run("mkdir bin tmp");
        for link in ["inbounds", "inbounds-cc", "inbounds-c++"] {
            symlink(env!("CARGO_BIN_EXE_inbounds"), site.0.path().join("bin").join(link)).unwrap();
        }
        site
    }

    pub fn with_project(name: &str) -> Site {
        let site = Site::new();
        site.run(&format!("cp -R '{PROJECTS}/{name}/.' ."));
        site
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn shell(&self, script: &str) -> Command {
        let (mut command, folder) = (Command::new("sh"), self.0.path());
        command.args(["-ec", script]).current_dir(folder).env("INBOUNDS_CLANG", "clang-22");
        command.env("PATH", format!("{}/bin:{}", folder.display(), std::env::var("PATH").unwrap()));
        command.env("TMPDIR", folder.join("tmp")).env("INBOUNDS_FALLBACK", "0");
        command
    }

    pub fn attempt(&self, script: &str) -> Output {
        self.shell(script).output().unwrap()
    }

    /// Returns all that the script printed.
    pub fn run(&self, script: &str) -> String {
        let output = self.attempt(script);
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{script}: {printed}");
        printed
    }

    /// Whether each of these files went through our optimizer.
    pub fn is_ours(&self, files: &str) -> bool {
        let mark = concat!("inbounds ", env!("CARGO_PKG_VERSION"));
        self.attempt(&format!("for file in {files}; do grep -q '{mark}' \"$file\"; done")).status.success()
    }
}

#[test]
fn a_missing_clang_is_named() {
    let output = Site::new().attempt("INBOUNDS_CLANG=./absent inbounds-cc -c a.c");
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).starts_with("inbounds cc: error: cannot run './absent'"));
}

#[test]
fn a_clang_that_is_inbounds_is_refused() {
    let output = Site::new().attempt("INBOUNDS_CLANG=inbounds-cc inbounds-cc -c a.c");
    assert!(String::from_utf8_lossy(&output.stderr).contains("leads back to inbounds"));
}

/// Such a clang aligns `i128` to 8 bytes, and its code generator would not follow an upgrade of the layout.
#[test]
fn the_layout_of_clang_17_is_kept() {
    let site = Site::new();
    site.write(
        "front.ll",
        r#"target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
        target triple = "x86_64-unknown-linux-gnu"
        define ptr @f(ptr %p) {
          %field = getelementptr { i64, i128 }, ptr %p, i64 0, i32 1
          ret ptr %field
        }"#,
    );
    site.write(
        "mock",
        r#"#!/bin/sh
        case "$*" in
          -\#*) echo 'clang version 17.0.6' >&2; echo ' "./mock" "-cc1" "-S" "-O2" "-o" "-" "-x" "c" "front.ll"' >&2;;
          *-emit-llvm-bc*) inbounds as --dialect=17 front.ll -o -;;
          *) cat;;
        esac"#,
    );
    let printed = site.run("chmod +x mock; INBOUNDS_CLANG=./mock inbounds-cc -O2 -S front.ll");
    assert!(printed.contains("ptr %p, i64 8") && !printed.contains("i128:128"), "{printed}");
}

#[test]
fn our_faults_are_called_ours() {
    let site = Site::new();
    site.write("a.c", "");
    site.write(
        "mock",
        r#"#!/bin/sh
        case "$*" in
          -\#*) echo 'clang version 22.1.0' >&2; echo ' "./mock" "-cc1" "-S" "-O2" "-o" "-" "-x" "c" "a.c"' >&2;;
          *-emit-llvm-bc*) echo "$FRONT";;
          *'-x ir'*) eval "$BACK";;
          *) echo 'code of clang';;
        esac"#,
    );
    for (stages, cause) in [
        ("FRONT=unreadable", "the front end's IR:1:1: error"),
        ("FRONT='; input' BACK='echo broken >&2; exit 1'", "LLVM's code generator refuses the optimized IR: broken"),
        ("FRONT='; input' BACK='kill -KILL $$'", "LLVM's code generator refuses the optimized IR: signal: 9"),
        ("FRONT='; input' BACK='echo ignoring invalid debug info >&2'", "LLVM finds the optimized debug info invalid"),
    ] {
        let compile = format!("chmod +x mock; {stages} INBOUNDS_CLANG=./mock inbounds-cc -O2 -S a.c");
        let printed = site.run(&format!("unset INBOUNDS_FALLBACK; {compile} 2>&1"));
        assert!(printed.starts_with(&format!("inbounds cc: internal error: {cause}")), "{printed}");
        assert!(printed.contains("a fault of inbounds, not of 'a.c'") && printed.ends_with("code of clang\n"));
        let kept = printed.split_once("inbounds opt -O2 --dialect=22 -S ").unwrap().1.lines().next().unwrap();
        assert!(stages.contains(fs::read_to_string(kept).unwrap().trim_end()));
        let strict = site.attempt(&compile);
        assert!(!strict.status.success() && strict.stdout.is_empty(), "{stages}");
    }
}

#[test]
#[ignore = "needs clang 14 and 22"]
fn templates_with_debug_info_and_mmx() {
    let site = Site::new();
    site.write(
        "a.cpp",
        "#include <map>
        #include <string>
        #include <vector>
        #include <mmintrin.h>
        int main(int count, char **) {
          std::map<std::string, std::vector<int>> lists;
          lists[std::to_string(count)].push_back(100);
          __m64 bytes = _mm_set1_pi8(lists.at(\"1\").front());
          return (_mm_cvtsi64_si32(_mm_adds_pi8(bytes, bytes)) & 255) != 127;
        }",
    );
    for clang in ["clang-22", "clang-14"] {
        assert_eq!(site.run(&format!("INBOUNDS_CLANG={clang} inbounds-c++ -O2 -g a.cpp; ./a.out")), "");
        assert!(site.is_ours("a.out"), "{clang}");
    }
}

#[test]
#[ignore = "needs clang 22"]
fn commands_behave_as_with_clang() {
    let site = Site::new();
    site.write("a.h", "#define ANSWER 42\n");
    site.write("a.c", "#include \"a.h\"\nint answer(void) { int unused; return ANSWER; }\n");
    site.write("b $\".c", "int answer(void);\nint main(void) { return answer() - 42; }\n");
    site.write("wrong.c", "int f(void) { return missing; }\n");
    site.write("c.S", "#define NAME c\n.globl NAME\nNAME:\n.section .note.GNU-stack\n");
    site.write("flags", "-O2 -Wall\n-c 'a.c'\n");
    for script in [
        "$CC --version; $CC -dumpmachine; $CC --help; $CC -O2 -E a.c; $CC -O2 -MM a.c; $CC -O2 -fsyntax-only a.c",
        "$CC -O2 -Wall -Wnonsense -lm -c a.c -MMD -MP -MT 'the target'; cat a.d; nm a.o",
        "$CC @flags; nm a.o",
        "$CC -O2 -Wall -Werror -c a.c",
        "touch wrong.o; $CC -O2 -c wrong.c a.c || echo $?; ls *.o",
        "$CC -O2 wrong.c a.c || echo $?; ls a.*",
        "$CC -O2 -c absent.c",
        "$CC -O2 -c a.c -o absent/a.o",
        "$CC -O2 --nonsense a.c",
        "$CC -Os -g a.c b*.c c.S -o program; ./program",
        "$CC -O3 -fno-integrated-as -save-temps a.c b*.c; ./a.out; ls a.*",
        "$CC -O2 -g -gsplit-dwarf -c a.c; ls a.*",
        "$CC -O2 -xc - -S -o - <a.c | grep 42,",
        "$CC -O2 -xc /dev/fd/0 -S -o - <a.c | grep 42,",
        "echo '#define answer renamed' | $CC -O2 -include /dev/stdin -c a.c; nm a.o",
        "$CC --target=riscv64-linux-gnu -O2 -c a.c",
    ] {
        let with = |compiler| site.attempt(&format!("rm -f *.o a.[!ch]*; CC={compiler}; {script}"));
        assert_eq!(with("inbounds-cc"), with("clang-22"), "{script}");
    }
    site.run("inbounds cc @flags; inbounds cc -O1 b*.c a.c c.S; rmdir tmp; mkdir tmp");
    assert!(site.is_ours("a.o a.out"));
    let unlinked = site.attempt("inbounds-cc -O2 b*.c");
    assert_eq!(unlinked.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&unlinked.stderr).contains("undefined reference to `answer'"));
}

#[test]
#[ignore = "needs clang 22"]
fn clang_does_what_needs_other_passes() {
    let site = Site::new();
    site.write("a.c", "int get(int *p) { return *p; }\n");
    site.write("asm.c", "void f(void) { __asm__(\".warning \\\"look\\\"\"); }\n");
    for (arguments, reason) in [
        ("-fsanitize=address a.c", "sanitizers"),
        ("-fprofile-instr-generate a.c", "profiling"),
        ("--coverage a.c", "profiling"),
        ("-flto=thin a.c", "LTO"),
        ("-MJ entry.json a.c", "-MJ"),
        ("-working-directory . a.c", "-working-directory"),
        ("-fsjlj-exceptions a.c", "-fsjlj-exceptions"),
        ("asm.c", "diagnostic"),
        ("-MD -MF - a.c 2>&1", "pipe"),
    ] {
        let printed = site.run(&format!("inbounds-cc -O2 -c {arguments} -o a.o; mv a.o first.o"));
        let (note, rest) = printed.split_once('\n').expect(arguments);
        assert!(note.contains(NOTE) && note.contains(reason), "{printed}");
        assert_eq!(rest, site.run(&format!("clang-22 -O2 -c {arguments} -o a.o; cmp a.o first.o")));
    }
}

#[test]
#[ignore = "needs clang 22"]
fn an_ordinary_compile_starts_clang_once() {
    let site = Site::with_project("make");
    site.write("logged", "#!/bin/sh\necho started >>log\nexec clang-22 \"$@\"\n");
    for flags in ["-O0 -g", "-O2 -Wall -MMD"] {
        let script =
            format!("chmod +x logged; INBOUNDS_CLANG=./logged inbounds-cc {flags} -c count.c; cat log; rm log");
        assert_eq!(site.run(&script), "started\n");
        assert!(site.is_ours("count.o"));
    }
    assert_eq!(site.run("cat count.d"), site.run("clang-22 -MM count.c"));
    site.run("INBOUNDS_LLVM='c*.c' inbounds-cc -O2 -c count.c");
    assert!(!site.is_ours("count.o"));
    site.run("INBOUNDS_LLVM='opt:count.c,llc:main.c' inbounds-cc -O2 count.c main.c");
}

#[test]
#[ignore = "needs clang 22 and its plug-in for the linker"]
fn link_time_optimization_inlines_across_files() {
    let site = Site::new();
    site.write("a.c", "int answer(void) { return 42; }\n");
    site.write("b.c", "int answer(void);\nint main(void) { return answer() - 42; }\n");
    assert_eq!(site.run("inbounds-cc -O2 -flto -c a.c; inbounds-cc -O2 -flto a.o b.c; ./a.out"), "");
    assert!(site.is_ours("a.out") && !site.run("objdump --disassemble=main a.out").contains("answer"));
}

#[test]
#[ignore = "needs clang 22, its plug-in for the linker, and lld"]
fn link_time_optimization_takes_the_definitions_that_the_linker_would() {
    let site = Site::new();
    site.write(
        "main.c",
        "int status(void);\nint __wrap_status(void) { return 0; }\nint main(void) { return status(); }\n",
    );
    site.write("real.c", "int status(void) { return 1; }\n");
    site.run("inbounds-cc -O2 -flto -fuse-ld=lld -Wl,--wrap=status main.c real.c && ./a.out");
    site.write("first.c", "__attribute__((weak)) int status(void) { return 0; }\n");
    site.write("second.c", "__attribute__((weak)) int status(void) { return 1; }\n");
    site.run("inbounds-cc -c first.c; inbounds-cc -O2 -flto main.c first.o second.c && ./a.out");
}

#[test]
#[ignore = "needs clang 22"]
fn coroutines_run_at_every_level() {
    let site = Site::new();
    site.write("co.cpp", include_str!("coroutines.cpp"));
    for flags in ["-O1", "-O2 -g", "-O3", "-Oz"] {
        assert_eq!(site.run(&format!("inbounds-c++ -std=c++20 -pthread {flags} co.cpp && ./a.out")), "ok\n");
    }
    let unoptimized = format!(
        "clang++-22 -std=c++20 -g -Xclang -disable-llvm-passes -c -emit-llvm co.cpp && {} opt -O0 co.bc -o split.bc \
         && clang++-22 -pthread -Xclang -disable-llvm-passes split.bc && ./a.out",
        env!("CARGO_BIN_EXE_inbounds")
    );
    assert_eq!(site.run(&unoptimized), "ok\n");
}

#[test]
#[ignore = "needs clang 14 and 22, and make"]
fn a_make_project() {
    for clang in ["clang-22", "clang-14"] {
        let site = Site::with_project("make");
        assert!(!site.run(&format!("INBOUNDS_CLANG={clang} make CC=inbounds-cc check")).contains(NOTE));
        assert!(site.is_ours("main.o count.o"), "{clang}");
        assert!(site.run("make --dry-run --what-if=count.h").contains("main.c"));
    }
}

#[test]
#[ignore = "needs clang 22 and CMake"]
fn a_cmake_project() {
    let site = Site::with_project("cmake");
    let printed = site.run(
        "CC=inbounds-cc CXX=inbounds-c++ CFLAGS=-O1 cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo
        cmake --build build; cd build; ctest",
    );
    assert!(printed.contains("0 tests failed out of 1") && !printed.contains(NOTE), "{printed}");
    assert!(printed.contains("Detecting C compiler ABI info - done"), "{printed}");
    assert!(site.is_ours("build/libdigits.so build/check"));
}

#[test]
#[ignore = "needs clang 22, and downloads the cc crate"]
fn a_crate_with_bundled_c() {
    let site = Site::with_project("cargo");
    assert!(site.run("CC=inbounds-cc cargo test --release --target-dir target").contains("1 passed"));
    assert!(site.is_ours("target/release/build/checksum-*/out/libadler.a"));
}

struct Server(Child);

impl Drop for Server {
    /// Not `Child::kill`, which would leave the workers running.
    fn drop(&mut self) {
        let _ = Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).status();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs clang 22, make and distcc"]
fn a_build_through_distcc() {
    let site = Site::with_project("make");
    // Under root the server becomes another user, who may be unable to reach the original of the links.
    site.run("cp bin/inbounds bin/copy; ln -sf copy bin/inbounds-cc; echo \"$PWD/bin/inbounds-cc\" >commands");
    for (folder, mode) in [("", 0o755), ("tmp", 0o1777)] {
        fs::set_permissions(site.0.path().join(folder), fs::Permissions::from_mode(mode)).unwrap();
    }
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let start = format!(
        "DISTCC_CMDLIST=\"$PWD/commands\" exec distccd --daemon --no-detach --log-stderr --log-level info --jobs 2 \
         --listen 127.0.0.1 --allow 127.0.0.1 --port {} 2>log",
        address.port()
    );
    let mut server = Server(site.shell(&start).process_group(0).spawn().unwrap());
    while TcpStream::connect(address).is_err() {
        assert!(server.0.try_wait().unwrap().is_none(), "{}", site.run("cat log"));
        std::thread::sleep(Duration::from_millis(20));
    }
    site.run(&format!(
        "DISTCC_DIR=\"$PWD\" DISTCC_HOSTS={address} DISTCC_FALLBACK=0 make -j2 CC='distcc inbounds-cc' check"
    ));
    drop(server);
    assert!(site.is_ours("main.o count.o"));
    assert!(site.run("cat log").contains("COMPILE_OK"));
}
