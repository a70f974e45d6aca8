use std::path::{Path, PathBuf};
use std::process::Command;

use crate::program::{Mode, build, compile};
use crate::prompt::Session;

fn primes(folder: &Path, mode: Mode) -> PathBuf {
    std::fs::write(folder.join("primes.tally"), include_str!("primes.tally")).unwrap();
    build(&folder.join("primes.tally"), &folder.join("primes"), mode).unwrap();
    folder.join("primes")
}

fn output(command: &mut Command) -> String {
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

#[test]
fn the_prompt_runs_each_line() {
    let mut session = Session::new().unwrap();
    let mut run = |line: &str| session.run(line).map_err(|error| error.to_string());
    assert_eq!(run("1 + 2 * 3; -(4 - 6)"), Ok(vec![7.0, 2.0]));
    assert_eq!(run("fn fib(n) { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } } fib(20)"), Ok(vec![6765.0]));
    assert_eq!(run("{ let sum = 0; let i = 0; while i < 5 { i = i + 1; sum = sum + i }; sum }"), Ok(vec![15.0]));
    assert_eq!(run("extern pow(x, y); print(pow(fib(3), 10))"), Ok(vec![1024.0]));

    assert_eq!(run("fn fib(n) { m }"), Err("1:13: there is no variable 'm'".to_owned()));
    assert_eq!(run("fn old() { fib(10) } fn fib(a, b) { a + b } old(); fib(1, 2)"), Ok(vec![55.0, 3.0]));
    assert_eq!(run("extern absent(); absent()"), Err("line: the symbol 'absent' is not defined".to_owned()));
    assert!(run("fn broken() { absent() }").is_err() && run("broken()").unwrap_err().contains("no function"));
    assert!(run(&"(".repeat(1000)).unwrap_err().contains("too deeply"));
    assert_eq!(run("old()"), Ok(vec![55.0]));
}

#[test]
fn a_file_becomes_an_executable() {
    for mode in [Mode::Optimized, Mode::Debug] {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(output(&mut Command::new(primes(folder.path(), mode))), "2\n3\n5\n7\n11\n13\n17\n19\n77\n");
    }
}

#[test]
fn every_function_that_fails_is_reported() {
    let text = "fn main() { if f(1) { x } }\nfn f(a) { main(a) }";
    let errors = compile("bad".as_ref(), text, Mode::Debug).unwrap_err().to_string();
    assert_eq!(errors, "bad:1:23: there is no variable 'x'\nbad:2:11: 'main' takes 0, not 1 arguments");
}

#[test]
#[ignore = "needs gdb"]
fn a_debugger_shows_lines_and_variables() {
    let folder = tempfile::tempdir().unwrap();
    let commands = ["break primes.tally:8 if n == 9", "run", "backtrace", "print divisor", "up", "print sum"];
    let mut gdb = Command::new("gdb");
    gdb.args(["-batch", "-nx"]).args(commands.iter().flat_map(|command| ["-ex", command]));
    let shown = output(gdb.arg(primes(folder.path(), Mode::Debug)));
    for part in ["is_prime (n=9) at ", "divisor = divisor + 1", "primes.tally:17", "$1 = 2", "$2 = 17"] {
        assert!(shown.contains(part), "no {part} in {shown}");
    }
}
