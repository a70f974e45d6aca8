//! The ways to tell that a stage of the compiler goes wrong on a module.
//!
//! A miscompile counts only on a run whose behaviour was defined before, so reducing brings in no undefined behaviour.

use std::process::Output;
use std::time::{Duration, Instant};

use anyhow::Result;
use inbounds_interp::{FailureKind, Limits, Stream};
use inbounds_ir::{Module, Type};
use inbounds_prove::Solver;
use inbounds_reduce::Candidate;

use super::compiler::{Linked, Stage, Tool, link_and_run};
use super::{Scratch, parse};
use crate::faults;

#[derive(Clone, PartialEq)]
pub enum Oracle {
    /// With what tells this crash from others. Any will do while that is empty.
    Crash(String),
    /// The validator, without and with the solver.
    Samples,
    Proof,
    /// The program's output and exit status in the interpreter, against those there or on the machine afterwards.
    Interpreter,
    /// For a program that the interpreter cannot follow to its end: on the machine both times.
    Machine,
}

pub struct Judge<'a> {
    pub scratch: &'a Scratch,
    pub solver: Option<&'a dyn Solver>,
    /// For one run of another program.
    pub limit: Duration,
    /// For one run in the interpreter.
    pub steps: u64,
}

/// What a program does, in words.
#[derive(PartialEq)]
struct Behavior {
    output: Vec<u8>,
    end: String,
}

impl Behavior {
    fn of_process(output: Option<Output>) -> Behavior {
        let Some(Output { status, stdout, .. }) = output else {
            return Behavior { output: Vec::new(), end: "does not end".into() };
        };
        Behavior {
            output: stdout,
            end: status.code().map_or(format!("ends with {status}"), |code| format!("exits with {code}")),
        }
    }

    fn difference(&self, new: &Behavior) -> Option<String> {
        let start = self.output.iter().zip(&new.output).take_while(|(a, b)| a == b).count().saturating_sub(20);
        let show = |it: &Behavior| match &it.output[start..it.output.len().min(start + 80)] {
            text if self.output != new.output => format!("prints \"{}\" and {}", text.escape_ascii(), it.end),
            _ => it.end.clone(),
        };
        (self != new).then(|| {
            format!(
                "@main: counterexample: the program behaves differently\n  before: {}\n  after:  {}",
                show(self),
                show(new)
            )
        })
    }
}

/// On the machine, the exit status of any other `@main` is an accident.
pub fn is_program(m: &Module) -> bool {
    let main = m.lookup(m.sym("main")).filter(|&id| m.body(id).is_some());
    main.is_some_and(|id| m.signature(m.global(id).value_type).result == Type::I32)
}

/// What is the same in each report of one crash.
fn crash_signature(output: &Output) -> Option<String> {
    let text = String::from_utf8_lossy(&output.stderr);
    let line_with = |mark: &str| text.lines().find_map(|line| Some(line.split_once(mark)?.1));
    if let Some(place) = line_with(faults::PREFIX).and(line_with(" panicked at ")) {
        return Some(format!("a panic at {}", place.split(": ").next()?));
    } else if line_with("left invalid IR").or(line_with("Broken module")).or(line_with("Broken function")).is_some() {
        return Some("invalid IR".into());
    } else if let Some(cause) = line_with("Assertion `").or(line_with("UNREACHABLE executed")) {
        return Some(format!("a failed assertion: {cause}"));
    }
    // Numbers and names in the message change as the module shrinks.
    let cause = line_with("LLVM ERROR: ")
        .map(|cause| cause.split(|c: char| !c.is_ascii_alphabetic() && c != ' ').next().unwrap_or(cause));
    let has_crashed = output.status.code().is_none_or(|code| code > 128);
    has_crashed.then(|| {
        cause.map_or(output.status.to_string().replace(" (core dumped)", ""), |cause| {
            format!("the fatal error \"{cause}\"")
        })
    })
}

impl Judge<'_> {
    /// What goes wrong, if anything does.
    pub fn verdict(&self, oracle: &Oracle, stage: &Stage, candidate: &Candidate) -> Result<Option<String>> {
        let clock = Instant::now();
        let before = match oracle {
            _ if !is_program(&candidate.module) => None,
            Oracle::Interpreter => self.interpret(&candidate.module, self.steps).ok(),
            Oracle::Machine => self.run_unoptimized(candidate)?,
            _ => None,
        };
        if before.is_none() && matches!(oracle, Oracle::Interpreter | Oracle::Machine) {
            return Ok(None);
        }
        // The fault may be that the program never ends, and then each interesting candidate takes this long.
        let patience = (clock.elapsed() * 5).max(Duration::from_secs(1));
        let Some(output) = stage.run(self.scratch, &candidate.text, self.limit)? else { return Ok(None) };
        if let Oracle::Crash(wanted) = oracle {
            return Ok(crash_signature(&output).filter(|found| wanted.is_empty() || found == wanted));
        } else if !output.status.success() {
            return Ok(None);
        } else if !stage.is_optimizer() {
            return Ok(before
                .zip(self.execute(&output.stdout, patience)?)
                .and_then(|(before, after)| before.difference(&after)));
        }
        let Some(optimized) = parse(&output.stdout, &candidate.module) else { return Ok(None) };
        let Some(before) = before else {
            let solver = self.solver.filter(|_| *oracle == Oracle::Proof);
            let options = inbounds_prove::Options { solver, budget: 2_000_000, ..Default::default() };
            let reports = inbounds_prove::validate(&candidate.module, &optimized, &options);
            return Ok(reports.iter().find(|report| report.is_wrong()).map(ToString::to_string));
        };
        let after = match oracle {
            Oracle::Machine => self.compile_and_execute(&output.stdout, patience)?,
            _ => match self.interpret(&optimized, self.steps.saturating_mul(4)) {
                Ok(behavior) => Some(behavior),
                Err(failure) if matches!(failure.kind, FailureKind::UndefinedBehavior | FailureKind::Aborted) => {
                    Some(Behavior { output: before.output.clone(), end: failure.to_string().replace('\n', "\n  ") })
                }
                Err(_) => None,
            },
        };
        Ok(after.and_then(|after| before.difference(&after)))
    }

    fn interpret(&self, module: &Module, steps: u64) -> Result<Behavior, inbounds_interp::Failure> {
        let mut output = Vec::new();
        let mut keep = |stream, text: &[u8]| output.extend(text.iter().filter(|_| stream == Stream::Output));
        let status = inbounds_interp::run(module, &[b"program"], Limits { steps, ..Limits::default() }, &mut keep)?;
        Ok(Behavior { output, end: format!("exits with {}", status as u8) })
    }

    /// Lowers `steps` to a few times what the program needs, since many candidates loop for ever. Says why it cannot run.
    pub fn calibrate(&mut self, module: &Module) -> Option<inbounds_interp::Failure> {
        let mut steps = 100_000;
        loop {
            self.steps = 4 * steps;
            match self.interpret(module, steps) {
                Err(failure) if failure.kind == FailureKind::LimitReached && steps < 100_000_000 => steps *= 4,
                outcome => return outcome.err(),
            }
        }
    }

    fn execute(&self, object: &[u8], patience: Duration) -> Result<Option<Behavior>> {
        Ok(match link_and_run(self.scratch, object, self.limit, patience)? {
            Linked::Failed => None,
            Linked::Ran(output) => Some(Behavior::of_process(output)),
        })
    }

    fn compile_and_execute(&self, module: &[u8], patience: Duration) -> Result<Option<Behavior>> {
        let llc = Stage { tool: Tool { name: "llc", path: None }, flags: vec!["-O0".into()] };
        let output = llc.run(self.scratch, module, self.limit)?.filter(|output| output.status.success());
        output.map_or(Ok(None), |output| self.execute(&output.stdout, patience))
    }

    /// Only if it is defined as far as the interpreter gets, and exits in the same way twice.
    fn run_unoptimized(&self, candidate: &Candidate) -> Result<Option<Behavior>> {
        if self
            .interpret(&candidate.module, self.steps.min(1_000_000))
            .is_err_and(|it| it.kind == FailureKind::UndefinedBehavior)
        {
            return Ok(None);
        }
        let Some(first) =
            self.compile_and_execute(&candidate.text, self.limit / 5)?.filter(|it| it.end.starts_with("exits"))
        else {
            return Ok(None);
        };
        Ok(self.compile_and_execute(&candidate.text, self.limit / 5)?.filter(|second| *second == first))
    }
}
