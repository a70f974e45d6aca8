//! Proves the integer peephole rules with Z3.

mod encode;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use inbounds_rules::{Located, TypeClass, compile_file};
use rayon::prelude::*;

#[derive(clap::Args)]
pub struct Options {
    /// Only the rules whose `FILE:LINE: TEXT` contains this
    #[arg(long, default_value = "")]
    only: String,
    /// The time that Z3 gets for one rule at one choice of widths, in milliseconds
    #[arg(long, default_value_t = 1000)]
    timeout: u32,
}

/// The choices of widths that Z3 refuted, and those that it gave up on.
#[derive(Default)]
struct Outcome {
    refuted: Vec<String>,
    timed_out: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let mut rules = load()?;
    rules.retain(|(name, found)| name.contains(&options.only) && !found.rule.types.contains(&TypeClass::Float));
    let outcomes = rules
        .par_iter()
        .map(|(name, found)| prove(found, options.timeout).with_context(|| name.clone()))
        .collect::<Result<Vec<_>>>()?;
    let (mut refuted, mut timed_out) = (0, 0);
    for ((name, _), outcome) in rules.iter().zip(outcomes) {
        for (what, widths, count) in
            [("WRONG", outcome.refuted, &mut refuted), ("timed out", outcome.timed_out, &mut timed_out)]
        {
            if !widths.is_empty() {
                println!("{what} at {}: {name}", widths.join(", "));
                *count += 1;
            }
        }
    }
    println!("{} rules: {refuted} wrong, {timed_out} timed out at some width", rules.len());
    if refuted > 0 {
        bail!("some rules are wrong");
    }
    Ok(())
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

fn prove(found: &Located, timeout: u32) -> Result<Outcome> {
    let (mut script, mut labels) = (String::new(), Vec::new());
    for widths in encode::typings(&found.rule) {
        if let Some(query) = encode::counterexample_query(&found.rule, widths) {
            script += &format!("(push){query}(check-sat-using (try-for qfbv {timeout}))(pop)\n");
            let used = widths.iter().zip(found.rule.types).skip(1).filter(|(_, class)| *class != TypeClass::Unused);
            labels.push(used.map(|(width, _)| format!("i{width}")).collect::<Vec<_>>().join("/"));
        }
    }
    let mut z3 =
        Command::new("z3").arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("cannot run z3")?;
    z3.stdin.take().context("z3 has no input")?.write_all(script.as_bytes())?;
    let answers = String::from_utf8(z3.wait_with_output()?.stdout)?;
    if labels.is_empty() || answers.lines().count() != labels.len() {
        bail!("z3 did not answer once for each of {} queries: {answers}", labels.len());
    }
    let mut outcome = Outcome::default();
    for (answer, label) in answers.lines().zip(labels) {
        match answer {
            "unsat" => {}
            "sat" => outcome.refuted.push(label),
            "unknown" => outcome.timed_out.push(label),
            _ => bail!("z3: {answer}"),
        }
    }
    Ok(outcome)
}

#[test]
#[ignore = "needs z3"]
fn tells_right_from_wrong() {
    let refuted = |text| prove(&compile_file(text).unwrap()[0], 5000).unwrap().refuted.len();
    assert_eq!(refuted("add nuw (add nuw x, C), D => add nuw x, C + D"), 0);
    assert_eq!(refuted("add nsw (add nsw x, C), D => add nsw x, C + D"), 4);
    assert_eq!(refuted("land p, q => and p, q"), 1);
    assert_eq!(refuted("icmp P (zext x), (zext y) => icmp P x, y"), 6);
}
