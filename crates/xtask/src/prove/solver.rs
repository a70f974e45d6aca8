//! A dialogue with a Z3 process.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail};

#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    Satisfiable,
    Unsatisfiable,
    Unknown,
}

pub struct Solver {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    budget: u32,
}

impl Solver {
    /// `budget` is in Z3's units of work, so that answers do not depend on the load of the machine.
    pub fn start(budget: u32) -> Result<Solver> {
        let mut process = Command::new("z3")
            .arg("-in")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run z3")?;
        let input = process.stdin.take().context("z3 has no input")?;
        let output = BufReader::new(process.stdout.take().context("z3 has no output")?);
        Ok(Solver { process, input, output, budget })
    }

    pub fn check(&mut self, commands: &[&str]) -> Result<Answer> {
        let budget = self.budget;
        let commands = commands.concat();
        let script =
            format!("(push){commands}(set-option :rlimit {budget})(check-sat-using qfbv)(set-option :rlimit 0)(pop)\n");
        self.input.write_all(script.as_bytes())?;
        let mut answer = String::new();
        self.output.read_line(&mut answer)?;
        Ok(match answer.trim() {
            "sat" => Answer::Satisfiable,
            "unsat" => Answer::Unsatisfiable,
            "unknown" => Answer::Unknown,
            other => bail!("z3: {other}"),
        })
    }
}

impl Drop for Solver {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
