//! `--miscompile` and `--crash`: finds the stage and the pass that go wrong, reduces, and writes a test.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use inbounds_interp::FailureKind;
use inbounds_reduce::Candidate;

use super::compiler::{Stage, Tool};
use super::oracle::{Judge, Oracle, is_program};
use super::{FIRST_LIMIT, Job, Scratch, limit_after, parse, say};
use crate::z3::Z3;

#[derive(Clone, Copy, PartialEq)]
pub enum Symptom {
    Miscompile,
    Crash,
}

pub struct Suspects<'a> {
    pub opt: Option<&'a Path>,
    /// Without one, only the code generator runs.
    pub pipeline: Option<String>,
    pub opt_flags: &'a [String],
    pub llc: Option<&'a Path>,
    pub llc_flags: Vec<String>,
}

/// A module on which one stage goes wrong.
struct Case<'a> {
    stage: Stage<'a>,
    oracle: Oracle,
    input: Candidate,
}

pub fn reduce(job: &Job, symptom: Symptom, suspects: &Suspects) -> Result<()> {
    let (scratch, lookup) = (Scratch::new()?, Z3::find()?);
    let mut judge =
        Judge { scratch: &scratch, solver: lookup.solver(), limit: job.timeout.unwrap_or(FIRST_LIMIT), steps: 0 };
    let mut case = find(&mut judge, job.read()?.0, symptom, suspects)?;
    let clock = Instant::now();
    judge.verdict(&case.oracle, &case.stage, &case.input)?.context("the fault does not show again")?;
    judge.limit = job.timeout.unwrap_or(limit_after(clock.elapsed()));
    if case.stage.is_optimizer() {
        case = isolate(&judge, case)?;
    } else {
        say("the code generator goes wrong");
    }
    if case.oracle == Oracle::Machine {
        say("warning: the interpreter cannot run this program to its end, so undefined behavior may creep in");
    }
    let Case { stage, oracle, input } = case;
    let test = |candidate: &Candidate| Ok(judge.verdict(&oracle, &stage, candidate)?.is_some());
    let as_test = |candidate: &Candidate, verdict: &str| {
        let comments: String = run_lines(&stage, &oracle).iter().map(|line| format!("; RUN: {line}\n")).collect();
        let verdict: String = verdict.lines().map(|line| format!("; {line}\n")).collect();
        let text =
            candidate.text.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"; ModuleID"));
        format!("{comments}\n{verdict}").bytes().chain(text.flatten().copied()).collect::<Vec<u8>>()
    };
    let best = job.shrink(input, &scratch, &test, &|candidate| Ok(as_test(candidate, "")))?;
    let mut verdict = judge.verdict(&oracle, &stage, &best)?.context("the fault comes and goes")?;
    if symptom == Symptom::Crash {
        verdict = format!("{} ends with {verdict}", stage.tool.name);
    }
    crate::files::write(job.output, &as_test(&best, &verdict))?;
    say(&verdict);
    Ok(())
}

/// The oracles that can tell, the one that lets most be removed first.
fn oracles(judge: &mut Judge, input: &Candidate, symptom: Symptom, stage: &Stage) -> Vec<Oracle> {
    if symptom == Symptom::Crash {
        return vec![Oracle::Crash(String::new())];
    }
    let m = &input.module;
    let mut oracles: Vec<Oracle> = stage.is_optimizer().then_some(Oracle::Samples).into_iter().collect();
    if is_program(m) {
        match judge.calibrate(m) {
            None => oracles.push(Oracle::Interpreter),
            Some(failure) if failure.kind == FailureKind::UndefinedBehavior => {
                say(&format!("warning: the program is not run, since it has {failure}"))
            }
            Some(_) => oracles.push(Oracle::Machine),
        }
    }
    oracles.extend((stage.is_optimizer() && judge.solver.is_some()).then_some(Oracle::Proof));
    oracles
}

fn find<'a>(judge: &mut Judge, mut input: Candidate, symptom: Symptom, suspects: &Suspects<'a>) -> Result<Case<'a>> {
    let opt = suspects.pipeline.as_ref().map(|pipeline| Stage {
        tool: Tool { name: "opt", path: suspects.opt },
        flags: [suspects.opt_flags, &[format!("-passes={pipeline}")]].concat(),
    });
    let llc = Stage { tool: Tool { name: "llc", path: suspects.llc }, flags: suspects.llc_flags.clone() };
    let has_llc = suspects.opt.is_none() || suspects.llc.is_some();
    for stage in opt.into_iter().chain(has_llc.then_some(llc)) {
        for mut oracle in oracles(judge, &input, symptom, &stage) {
            if let Some(verdict) = judge.verdict(&oracle, &stage, &input)? {
                if let Oracle::Crash(signature) = &mut oracle {
                    *signature = verdict;
                }
                return Ok(Case { stage, oracle, input });
            }
        }
        let output = stage.run(judge.scratch, &input.text, judge.limit)?;
        let output = output.with_context(|| format!("{} does not end within {:?}", stage.tool.name, judge.limit))?;
        let message = String::from_utf8_lossy(&output.stderr);
        match (output.status.success(), stage.is_optimizer()) {
            (true, true) => {
                input = parse(&output.stdout, &input.module)
                    .and_then(Candidate::new)
                    .context("the optimizer's output cannot be read")?
            }
            (true, false) => {}
            (false, true) => bail!("opt ends with {}\n{}", output.status, message.trim_end()),
            (false, false) => {
                say(&format!("warning: the code generator is not checked, since it says: {}", message.trim_end()))
            }
        }
    }
    bail!(if symptom == Symptom::Crash {
        "nothing crashes on this module"
    } else {
        "no miscompile shows in this module"
    })
}

/// Finds the first run of a pass after which the fault shows, and tries that pass alone on what it got.
fn isolate<'a>(judge: &Judge, case: Case<'a>) -> Result<Case<'a>> {
    let Case { stage, oracle, input } = &case;
    let runs = stage.pass_runs(judge.scratch, &input.text, judge.limit)?;
    let (mut right, mut wrong) = (0, runs.len());
    if runs.is_empty() || judge.verdict(oracle, &stage.limited_to(0), input)?.is_some() {
        say("the fault is in no optional pass, so the whole pipeline stays");
        return Ok(case);
    }
    while wrong - right > 1 {
        let middle = right.midpoint(wrong);
        *if judge.verdict(oracle, &stage.limited_to(middle), input)?.is_some() { &mut wrong } else { &mut right } =
            middle;
    }
    let run = &runs[wrong - 1];
    let unit = if run.unit.starts_with(['[', '(']) { run.unit.clone() } else { format!("@{}", run.unit) };
    say(&format!("the first pass to go wrong is {} on {unit}, run {wrong} of {}", run.pass, runs.len()));
    let earlier = stage.limited_to(right).run(judge.scratch, &input.text, judge.limit)?;
    if let Some(input) = earlier.and_then(|output| parse(&output.stdout, &input.module)).and_then(Candidate::new) {
        // Alone, the pass may be wrong in a way that the validator sees, and then no program is needed around it.
        let runs_program = matches!(oracle, Oracle::Interpreter | Oracle::Machine);
        for oracle in runs_program.then_some(Oracle::Samples).into_iter().chain([oracle.clone()]) {
            for stage in stage.alone(judge.scratch, &run.pass, judge.limit)? {
                if judge.verdict(&oracle, &stage, &input)?.is_some() {
                    return Ok(Case { stage, oracle, input });
                }
            }
        }
    }
    say("that pass does no harm alone, so the whole pipeline stays");
    Ok(case)
}

/// They fail for as long as the fault is there.
fn run_lines(stage: &Stage, oracle: &Oracle) -> Vec<String> {
    let compile = format!("{} %s {} %t", stage.spelling(), if stage.is_optimizer() { ">" } else { "-o" });
    let record = |command: &str, file: &str| format!("sh -c '\"$@\"; echo \"exit $?\"' - {command} > %t.{file}");
    let link = |object: &str, file| format!("cc {object} -o %t.exe -lm -lstdc++ && {}", record("%t.exe", file));
    let build = |module: &str, file| {
        format!("llc -O0 -filetype=obj -relocation-model=pic {module} -o %t.o && {}", link("%t.o", file))
    };
    let (before, after) = match oracle {
        Oracle::Crash(_) => return vec![compile],
        Oracle::Samples => return vec![compile, "inbounds validate --solver-budget=0 %s %t".into()],
        Oracle::Proof => return vec![compile, format!("env {}=z3 inbounds validate %s %t", crate::z3::VARIABLE)],
        Oracle::Interpreter => (record("inbounds run %s", "before"), record("inbounds run %t", "after")),
        Oracle::Machine => (build("%s", "before"), build("%t", "after")),
    };
    let after = if stage.is_optimizer() { after } else { link("%t", "after") };
    vec![compile, before, after, "diff %t.before %t.after".into()]
}
