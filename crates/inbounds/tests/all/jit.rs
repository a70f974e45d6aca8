//! The JIT, through the library.

#![expect(unsafe_code, reason = "the tests call the code that they compile")]

use std::ffi::c_void;
use std::process::Command;
use std::sync::Mutex;

use inbounds::{Code, Jit, Module};

fn add(jit: &Jit, text: &str) -> Code {
    jit.add(&Module::read("test.ll", text).unwrap()).unwrap()
}

fn function(jit: &Jit, name: &str) -> extern "C-unwind" fn(i64) -> i64 {
    unsafe { jit.function(name) }.unwrap()
}

fn failure(jit: &Jit, name: &str) -> String {
    unsafe { jit.address(name) }.unwrap_err().to_string()
}

fn constant(name: &str, value: i64) -> String {
    format!("define i64 @{name}(i64 %x) {{\n %y = add i64 %x, {value}\n ret i64 %y\n}}\n")
}

fn forwarding(name: &str, callee: &str) -> String {
    format!(
        "declare i64 @{callee}(i64)\ndefine i64 @{name}(i64 %x) {{\n %y = call i64 @{callee}(i64 %x)\n ret i64 %y\n}}\n"
    )
}

/// Gives the code a function `@note`, and returns what takes the numbers that it was called with.
macro_rules! notes {
    ($jit:expr) => {{
        static NOTES: Mutex<Vec<i64>> = Mutex::new(Vec::new());
        extern "C" fn note(number: i64) {
            NOTES.lock().unwrap().push(number);
        }
        $jit.define("note", note as *const c_void).unwrap();
        || std::mem::take(&mut *NOTES.lock().unwrap())
    }};
}

fn noting(name: &str, number: i64) -> String {
    format!("define internal void @{name}() {{\n call void @note(i64 {number})\n ret void\n}}\n")
}

fn list(name: &str, entries: &[(u16, &str)]) -> String {
    let entry = |(priority, function): &(u16, &str)| {
        format!("{{ i32, ptr, ptr }} {{ i32 {priority}, ptr @{function}, ptr null }}")
    };
    let members = entries.iter().map(entry).collect::<Vec<_>>().join(", ");
    format!("@llvm.global_{name} = appending global [{} x {{ i32, ptr, ptr }}] [{members}]\n", entries.len())
}

#[test]
fn modules_are_linked_when_they_are_needed() {
    let jit = Jit::new();
    add(&jit, &forwarding("outer", "inner"));
    assert_eq!(failure(&jit, "outer"), "test.ll: the symbol 'inner' is not defined");
    add(&jit, &forwarding("inner", "labs"));
    assert_eq!(function(&jit, "outer")(-5), 5);
    assert_eq!(failure(&jit, "labs"), "the symbol 'labs' is not defined");
    let again = jit.add(&Module::read("again.ll", constant("inner", 1)).unwrap());
    assert_eq!(again.unwrap_err().to_string(), "again.ll: the symbol 'inner' is defined already, by test.ll");
    assert!(jit.add_object("text", *b"no object").unwrap_err().to_string().contains("not a relocatable ELF"));

    let closed = Jit::new();
    closed.use_process_symbols(false);
    let code = add(&closed, &forwarding("f", "labs"));
    assert!(failure(&closed, "f").contains("'labs'") && jit.remove(code).is_err());
}

#[test]
fn host_data_is_reached_at_any_distance() {
    static NEAR_THE_PROGRAM: i64 = 40;
    let jit = Jit::new();
    jit.define("host", (&raw const NEAR_THE_PROGRAM).cast()).unwrap();
    let text = "@host = external hidden global i64\n@absent = extern_weak global i64
        @own = global i64 2, align 65536
        define i64 @f(i64) {
          %a = load i64, ptr @host
          %b = load i64, ptr @own
          %sum = add i64 %a, %b
          %all = add i64 %sum, ptrtoint (ptr @absent to i64)
          ret i64 %all
        }";
    add(&jit, text);
    assert_eq!(function(&jit, "f")(0), 42);
    assert!(unsafe { jit.address("own") }.unwrap().addr().is_multiple_of(65536));
}

#[test]
fn wide_vectors_are_passed_on_any_processor() {
    let text = "define <8 x i64> @twice(<8 x i64> %v) {\n %w = add <8 x i64> %v, %v\n ret <8 x i64> %w\n}
        define i64 @f(i64 %x) {
          %v = insertelement <8 x i64> zeroinitializer, i64 %x, i32 7
          %w = call <8 x i64> @twice(<8 x i64> %v)
          %y = extractelement <8 x i64> %w, i32 7
          ret i64 %y
        }";
    let jit = Jit::new();
    add(&jit, text);
    assert_eq!(function(&jit, "f")(21), 42);
}

#[test]
fn removed_code_stays_while_other_code_is_linked_to_it() {
    let jit = Jit::new();
    let notes = notes!(jit);
    let ending =
        |number| "declare void @note(i64)\n".to_owned() + &noting("end", number) + &list("dtors", &[(65535, "end")]);
    let first = add(&jit, &(constant("a", 1) + "declare i64 @b(i64)\n@cycle = global ptr @b\n" + &ending(1)));
    let second = add(&jit, &(forwarding("b", "a") + &ending(2)));
    let user = add(&jit, &(forwarding("c", "b") + &ending(3)));
    let c = function(&jit, "c");
    jit.remove(first).unwrap();
    jit.remove(second).unwrap();
    add(&jit, &(constant("a", 100) + &ending(4)));
    assert_eq!((c(1), function(&jit, "a")(1), notes()), (2, 101, vec![]));
    jit.remove(user).unwrap();
    assert_eq!(notes(), [3, 2, 1]);
    drop(jit);
    assert_eq!(notes(), [4]);
}

#[test]
fn weak_definitions_are_one() {
    let counter = |name: &str| {
        format!(
            "@count = linkonce_odr dso_local global i64 0
            define i64 @{name}(i64) {{\n %old = atomicrmw add ptr @count, i64 1 monotonic\n ret i64 %old\n}}"
        )
    };
    let jit = Jit::new();
    let first = add(&jit, &counter("a"));
    add(&jit, &counter("b"));
    assert_eq!([function(&jit, "a")(0), function(&jit, "b")(0)], [0, 1]);
    jit.remove(first).unwrap();
    add(&jit, &counter("c"));
    assert_eq!([function(&jit, "c")(0), function(&jit, "b")(0)], [2, 3]);
}

#[test]
fn constructors_and_destructors_run_in_order() {
    let jit = Jit::new();
    let notes = notes!(jit);
    let mut text = "declare void @note(i64)\ndeclare i32 @atexit(ptr)
        define internal void @register() {\n call i32 @atexit(ptr @n3)\n ret void\n}\n"
        .to_owned();
    text.extend((1..=5).map(|number| noting(&format!("n{number}"), number)));
    text += &(list("ctors", &[(65535, "n2"), (200, "n1"), (65535, "register")])
        + &list("dtors", &[(200, "n5"), (65535, "n4")]));
    let unused = add(&jit, &text);
    jit.remove(unused).unwrap();
    let code = add(&jit, &text);
    assert!(notes().is_empty());
    unsafe { jit.initialize(code).and_then(|()| jit.initialize(code)) }.unwrap();
    assert_eq!(notes(), [1, 2]);
    jit.remove(code).unwrap();
    assert_eq!(notes(), [3, 4, 5]);
}

#[test]
fn each_thread_has_its_own_variables() {
    let jit = Jit::new();
    let notes = notes!(jit);
    let owner = "@shared = thread_local(localexec) global i64 10, align 256
        @own = internal thread_local global i64 0
        @__dso_handle = external hidden global i8
        declare void @note(i64)
        declare i32 @__cxa_thread_atexit(ptr, ptr, ptr)
        define internal void @end(ptr %p) {\n %v = load i64, ptr %p\n call void @note(i64 %v)\n ret void\n}
        define i64 @keep(i64 %x) {
          store i64 %x, ptr @own
          call i32 @__cxa_thread_atexit(ptr @end, ptr @own, ptr @__dso_handle)
          ret i64 0
        }";
    let user = "@shared = external thread_local(initialexec) global i64
        define i64 @bump(i64 %x) {
          %p = call ptr @llvm.threadlocal.address(ptr @shared)
          %old = atomicrmw add ptr %p, i64 %x monotonic
          ret i64 %old
        }";
    for round in 0..2 {
        let codes = [add(&jit, owner), add(&jit, user)];
        let (bump, keep) = (function(&jit, "bump"), function(&jit, "keep"));
        assert_eq!([bump(1), bump(1), keep(7)], [10, 11, 0], "round {round}");
        assert_eq!(std::thread::spawn(move || [bump(5), bump(0), keep(8)]).join().unwrap(), [10, 15, 0]);
        let own = unsafe { jit.address("shared") }.unwrap();
        assert_eq!((unsafe { *own.cast::<i64>() }, own.addr() % 256, notes()), (12, 0, vec![8]));

        // This thread outlives the code, and with that its destructor.
        let barrier = std::sync::Barrier::new(2);
        std::thread::scope(|scope| {
            let late = scope.spawn(|| (keep(9), barrier.wait(), barrier.wait()));
            barrier.wait();
            codes.into_iter().for_each(|code| jit.remove(code).unwrap());
            barrier.wait();
            late.join().unwrap();
        });
        assert_eq!(notes(), [7]);
    }
}

#[test]
fn a_panic_unwinds_through_the_code() {
    extern "C-unwind" fn fail() {
        std::panic::resume_unwind(Box::new(42_u8));
    }
    let jit = Jit::new();
    let notes = notes!(jit);
    jit.define("fail", fail as *const c_void).unwrap();
    let text = "declare void @fail()\ndeclare void @note(i64)\ndeclare i32 @__gcc_personality_v0(...)
        define i64 @f(i64 %x) personality ptr @__gcc_personality_v0 {
          invoke void @fail() to label %done unwind label %pad
        done:
          ret i64 0
        pad:
          %exception = landingpad { ptr, i32 } cleanup
          call void @note(i64 %x)
          resume { ptr, i32 } %exception
        }";
    for number in 0..3 {
        let code = add(&jit, text);
        let f = function(&jit, "f");
        assert_eq!(std::panic::catch_unwind(|| f(number)).unwrap_err().downcast_ref(), Some(&42_u8));
        jit.remove(code).unwrap();
    }
    assert_eq!(notes(), [0, 1, 2]);
}

#[test]
fn threads_add_call_and_remove_at_once() {
    let jit = Jit::new();
    add(&jit, &constant("shared", 1));
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let jit = &jit;
            scope.spawn(move || {
                for number in 0..25 {
                    let name = format!("f{thread}");
                    let code = add(jit, &forwarding(&name, "shared"));
                    assert_eq!(function(jit, &name)(number), number + 1);
                    jit.remove(code).unwrap();
                }
            });
        }
    });
}

#[test]
fn no_page_is_writable_and_executable() {
    let jit = Jit::new();
    add(&jit, &(constant("f", 1) + "@variable = global i8 1\n@table = constant ptr @f"));
    let access = |name: &str| {
        let address = unsafe { jit.address(name) }.unwrap().addr();
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        assert!(!maps.contains(" rwx"), "{maps}");
        let holds = |line: &&str| {
            let mut bounds = line.split([' ', '-']).map(|bound| usize::from_str_radix(bound, 16).unwrap());
            (bounds.next().unwrap()..bounds.next().unwrap()).contains(&address)
        };
        maps.lines().find(holds).unwrap().split(' ').nth(1).unwrap().to_owned()
    };
    assert_eq!(["f", "variable", "table"].map(access), ["r-xp", "rw-p", "r--p"]);
}

/// It measures its process, so it starts one of its own. Compiling is left to the benchmark, to keep it short.
#[test]
fn freeing_holds_memory_flat() {
    const IS_ALONE: &str = "INBOUNDS_TEST_IS_ALONE";
    if std::env::var_os(IS_ALONE).is_none() {
        let mut alone = Command::new(std::env::current_exe().unwrap());
        let output = alone.args(["--exact", "jit::freeing_holds_memory_flat"]).env(IS_ALONE, "1").output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        return assert!(text.contains("1 passed"), "{text}");
    }
    let text = "@own = thread_local global i64 1\ndefine i64 @f(i64) {\n %v = load i64, ptr @own\n ret i64 %v\n}";
    let object = Module::read("f.ll", text).unwrap().to_object().unwrap();
    let jit = Jit::new();
    let pages_after = |rounds: usize| {
        for _ in 0..rounds {
            let code = jit.add_object("f.o", object.clone()).unwrap();
            assert_eq!(function(&jit, "f")(0), 1);
            jit.remove(code).unwrap();
        }
        std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(1).unwrap().parse::<usize>().unwrap()
    };
    let (early, late) = (pages_after(100), pages_after(10_000));
    assert!(late < early + 32, "{early} pages have become {late}");
}

#[test]
fn a_damaged_object_is_refused_or_loaded() {
    let text = forwarding("f", "labs") + "@v = thread_local global i8 1\n@p = constant ptr @f";
    let object = Module::read("f.ll", text).unwrap().to_object().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let refused = (0..2000).filter(|_| {
        let mut damaged = object.clone();
        damaged[random.usize(..object.len())] = random.u8(..);
        Jit::new().add_object("f.o", damaged).is_err()
    });
    assert!((1..2000).contains(&refused.count()));
}

fn lli(folder: &std::path::Path, source: &str, flags: &[&str]) -> Command {
    std::fs::write(folder.join("main.cpp"), source).unwrap();
    let mut clang = Command::new("clang++-22");
    assert!(clang.args(["-c", "-emit-llvm", "main.cpp"]).args(flags).current_dir(folder).status().unwrap().success());
    let mut lli = Command::new(env!("CARGO_BIN_EXE_inbounds"));
    lli.arg("lli").current_dir(folder);
    lli
}

#[test]
#[ignore = "needs clang 22"]
fn lli_runs_cpp_with_objects_and_archives() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let parts = [
        (
            "thrower",
            "#include <stdexcept>\nint member(); void thrower() { throw std::length_error(member() ? \"long\" : \"\"); }",
        ),
        ("member", "thread_local int n = 1; int member() { return n; }"),
        ("unused", "int absent(); int unused = absent();"),
    ];
    for (name, source) in parts {
        std::fs::write(folder.join(format!("{name}.cpp")), source).unwrap();
    }
    let run = |words: &str| {
        let words: Vec<_> = words.split(' ').collect();
        assert!(Command::new(words[0]).args(&words[1..]).current_dir(folder).status().unwrap().success());
    };
    run("clang++-22 -c -fPIC thrower.cpp member.cpp unused.cpp");
    run("ar rc parts.a member.o unused.o");
    let source = r#"#include <iostream>
        #include <mutex>
        #include <thread>
        struct Loud { const char *name; ~Loud() { std::cout << name; } } global{" global"};
        thread_local Loud local{" local"};
        void thrower();
        int main() {
          try { thrower(); } catch (const std::logic_error &error) { std::cout << error.what(); }
          static std::once_flag once;
          std::thread([] { std::call_once(once, [] { local.name = " thread"; }); }).join();
          return *local.name;
        }"#;
    let mut lli = lli(folder, source, &["-O1"]);
    let output = lli.args(["-extra-object", "thrower.o", "-extra-archive=parts.a", "main.bc"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), "long thread local global");
    assert_eq!(output.status.code(), Some(32));
}

#[test]
#[ignore = "needs clang 22 and gdb"]
fn gdb_and_perf_see_the_code() {
    let folder = tempfile::tempdir().unwrap();
    let source = "int total = 5;\nint inner(int x) {\n return x + total;\n}\nint main() {\n return inner(3) - 8;\n}";
    let mut lli = lli(folder.path(), source, &["-g"]);
    let mut child = lli.arg("main.bc").env("INBOUNDS_PERF_MAP", "1").spawn().unwrap();
    assert!(child.wait().unwrap().success());
    let path = format!("/tmp/perf-{}.map", child.id());
    let map = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    assert_eq!(map.lines().filter_map(|line| line.split(' ').nth(2)).collect::<Vec<_>>(), ["_Z5inneri", "main"]);

    let commands = ["set breakpoint pending on", "break main.cpp:3", "run", "backtrace 2", "print total"];
    let mut gdb = Command::new("gdb");
    gdb.args(["-batch", "-nx", "-iex", "set auto-load off"]).args(commands.iter().flat_map(|command| ["-ex", command]));
    let output =
        gdb.arg("--args").arg(lli.get_program()).args(lli.get_args()).current_dir(folder.path()).output().unwrap();
    let shown = String::from_utf8_lossy(&output.stdout);
    for part in ["inner (x=3) at main.cpp:3", "main () at main.cpp:6", "$1 = 5"] {
        assert!(shown.contains(part), "no {part} in {shown}");
    }
}
