//! Z3 as a process, one for each thread that asks.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use inbounds_prove::Solver;

/// Names the program. If it is empty, none is used.
pub const VARIABLE: &str = "INBOUNDS_Z3";

/// Budgets are in steps, but Z3 does not count all of its work.
const LIMITS: [&str; 2] = ["-t:30000", "-memory:2048"];

const END: &str = "end of answer";

pub struct Z3 {
    program: OsString,
    idle: Mutex<Vec<Process>>,
}

pub enum Lookup {
    Found(Z3),
    NotInstalled,
    TurnedOff,
}

impl Z3 {
    pub fn find() -> Result<Lookup> {
        let named = std::env::var_os(VARIABLE);
        let program = named.clone().unwrap_or("z3".into());
        if program.is_empty() {
            return Ok(Lookup::TurnedOff);
        }
        match Process::start(&program) {
            Ok(process) => Ok(Lookup::Found(Z3 { program, idle: Mutex::new(vec![process]) })),
            Err(error) if error.kind() == io::ErrorKind::NotFound && named.is_none() => Ok(Lookup::NotInstalled),
            Err(error) => Err(error).with_context(|| format!("cannot run the solver '{}'", program.display())),
        }
    }
}

impl Lookup {
    pub fn solver(&self) -> Option<&dyn Solver> {
        if let Lookup::Found(z3) = self { Some(z3) } else { None }
    }
}

impl Solver for Z3 {
    fn run(&self, script: &str) -> Result<String, String> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let failed = |error| format!("the solver has failed: {error}");
        let waiting = idle().pop();
        let mut process = waiting.map_or_else(|| Process::start(&self.program), Ok).map_err(failed)?;
        let answer = process.ask(script).map_err(failed)?;
        idle().push(process);
        Ok(answer)
    }
}

struct Process {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Process {
    fn start(program: &OsString) -> io::Result<Process> {
        let mut command = Command::new(program);
        let mut child = command
            .arg("-in")
            .args(LIMITS)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let output = BufReader::new(child.stdout.take().expect("a pipe"));
        Ok(Process { child, output })
    }

    fn ask(&mut self, script: &str) -> io::Result<String> {
        let mut input = self.child.stdin.as_ref().expect("a pipe");
        std::thread::scope(|scope| {
            // A solver that stops reading ends without an answer, which tells of it.
            scope.spawn(move || writeln!(input, "{script}(echo \"{END}\")(reset)"));
            let mut answer = String::new();
            for line in self.output.by_ref().lines() {
                let line = line?;
                if line.contains(END) {
                    return Ok(answer);
                }
                answer += &(line + "\n");
            }
            Err(io::Error::other("it ended without an answer"))
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
