//! Proves the integer peephole rules with Z3.

mod encode;
mod solver;

use std::path::Path;

use anyhow::{Context, Result, bail};
use inbounds_rules::{Located, Rule, TypeClass, compile_file};
use rayon::prelude::*;

use self::encode::{Query, Widths};
use self::solver::{Answer, Solver};

const COMMON_WIDTHS: [u32; 4] = [8, 16, 32, 64];
/// For rules that are too hard at some common width.
const NARROW_WIDTHS: [u32; 4] = [3, 4, 5, 6];

#[derive(clap::Args)]
pub struct Options {
    /// Only the rules whose `FILE:LINE: TEXT` contains this
    #[arg(long, default_value = "")]
    only: String,
    /// The work that Z3 may spend on one query, in its own units (`rlimit`)
    #[arg(long, default_value_t = 1_000_000)]
    budget: u32,
}

/// What became of each choice of widths.
#[derive(Default)]
struct Outcome {
    refuted: Vec<Widths>,
    proved: Vec<Widths>,
    /// Z3 gave up on these. Nothing wider was tried.
    open: Vec<Widths>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Proved,
    ProvedNarrow,
    Unproved,
    Wrong,
}

pub fn run(options: &Options) -> Result<()> {
    let mut rules = load()?;
    rules.retain(|(name, found)| name.contains(&options.only) && !found.rule.types.contains(&TypeClass::Float));
    let judge = |(name, found): &(String, Located)| {
        let outcome = prove(&found.rule, options.budget).with_context(|| name.clone())?;
        Ok(report(name, &found.rule, &outcome))
    };
    let verdicts = rules.par_iter().map(judge).collect::<Result<Vec<_>>>()?;
    let count = |wanted| verdicts.iter().filter(|&&verdict| verdict == wanted).count();
    println!(
        "{} rules: {} proved at all widths, {} only at narrower ones, {} unproved, {} wrong",
        rules.len(),
        count(Verdict::Proved),
        count(Verdict::ProvedNarrow),
        count(Verdict::Unproved),
        count(Verdict::Wrong),
    );
    if count(Verdict::Wrong) > 0 {
        bail!("some rules are wrong");
    }
    Ok(())
}

/// Prints a line for a rule that is not proved at all widths.
fn report(name: &str, rule: &Rule, outcome: &Outcome) -> Verdict {
    let label = |widths: &Widths| {
        let used = widths.iter().zip(rule.types).skip(1).filter(|(_, class)| *class != TypeClass::Unused);
        used.map(|(width, _)| format!("i{width}")).collect::<Vec<_>>().join("/")
    };
    if let Some(widths) = outcome.refuted.first() {
        println!("WRONG at {}: {name}", label(widths));
        return Verdict::Wrong;
    }
    match outcome.proved.iter().max_by_key(|widths| widths.iter().sum::<u32>()) {
        Some(_) if outcome.open.is_empty() => Verdict::Proved,
        Some(widest) => {
            println!("proved up to {}: {name}", label(widest));
            Verdict::ProvedNarrow
        }
        None => {
            println!("UNPROVED: {name}");
            Verdict::Unproved
        }
    }
}

fn load() -> Result<Vec<(String, Located)>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../passes/rules");
    let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    let mut rules = Vec::new();
    for path in paths {
        let file = path.file_name().unwrap_or_default().display();
        match compile_file(&std::fs::read_to_string(&path)?) {
            Ok(found) => {
                rules.extend(found.into_iter().map(|rule| (format!("{file}:{}: {}", rule.line, rule.text), rule)))
            }
            Err(errors) => bail!("{file}:{}: {}", errors[0].line, errors[0].message),
        }
    }
    Ok(rules)
}

fn prove(rule: &Rule, budget: u32) -> Result<Outcome> {
    let mut solver = Solver::start(budget)?;
    let mut outcome = Outcome::default();
    try_widths(&mut solver, rule, COMMON_WIDTHS, &mut outcome)?;
    if !outcome.open.is_empty() {
        try_widths(&mut solver, rule, NARROW_WIDTHS, &mut outcome)?;
    }
    Ok(outcome)
}

fn try_widths(solver: &mut Solver, rule: &Rule, sizes: [u32; 4], outcome: &mut Outcome) -> Result<()> {
    let mut needs_cases = false;
    for widths in encode::typings(rule, sizes) {
        let is_narrower = |open: &Widths| open.iter().zip(widths).all(|(&open, width)| open <= width);
        if outcome.open.iter().any(is_narrower) {
            continue;
        }
        let Some(query) = encode::counterexample_query(rule, widths) else { continue };
        let mut answer = if needs_cases { Answer::Unknown } else { solver.check(&[&query.premises, &query.breach])? };
        if answer == Answer::Unknown {
            let cases = encode::cases(rule, widths);
            needs_cases = !cases.is_empty();
            answer = check_cases(solver, &query, &cases)?;
        }
        match answer {
            Answer::Satisfiable => outcome.refuted.push(widths),
            Answer::Unknown => outcome.open.push(widths),
            // Widths at which the rule never applies are no evidence for it.
            Answer::Unsatisfiable if solver.check(&[&query.premises])? == Answer::Unsatisfiable => {}
            Answer::Unsatisfiable => outcome.proved.push(widths),
        }
    }
    Ok(())
}

fn check_cases(solver: &mut Solver, query: &Query, cases: &[String]) -> Result<Answer> {
    for case in cases {
        let answer = solver.check(&[&query.premises, &query.breach, case])?;
        if answer != Answer::Unsatisfiable {
            return Ok(answer);
        }
    }
    Ok(if cases.is_empty() { Answer::Unknown } else { Answer::Unsatisfiable })
}

#[test]
#[ignore = "needs z3"]
fn tells_right_from_wrong() {
    let refuted = |text| prove(&compile_file(text).unwrap()[0].rule, 5_000_000).unwrap().refuted.len();
    assert_eq!(refuted("add nuw (add nuw x, C), D => add nuw x, C + D"), 0);
    assert_eq!(refuted("add nsw (add nsw x, C), D => add nsw x, C + D"), 4);
    assert_eq!(refuted("land p, q => and p, q"), 1);
    assert_eq!(refuted("icmp P (zext x), (zext y) => icmp P x, y"), 6);
}

#[test]
#[ignore = "needs z3"]
fn proves_a_hard_rule_at_narrower_widths() {
    let outcome = prove(&compile_file("x - (x /u y) * y => x %u y").unwrap()[0].rule, 300_000).unwrap();
    assert!(outcome.refuted.is_empty() && !outcome.open.is_empty() && !outcome.proved.is_empty());
}
