//! `--update`: rewrites the CHECK lines of a test's functions from what its RUN lines print.

mod authorship;
mod checks;
mod functions;
mod rewrite;

use std::collections::{BTreeSet, HashMap};
use std::io::{Read, Seek};
use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::Scope;
use crate::shell::{self, Shell, Stage, Status};
use crate::substitute::Command;
use checks::Generalizer;
use functions::Output;
pub use rewrite::Rewritten;

/// A pipeline that prints IR into FileCheck.
struct Run {
    prefixes: Vec<String>,
    full_lines: bool,
    output: Output,
}

pub fn updated(source: &[u8], path: &Path, scope: Scope, commands: &[Command], shell: &mut Shell) -> Result<Rewritten> {
    if let Some(encoding) = inbounds_encoding::foreign_encoding(source) {
        bail!("the file is in {encoding}; save it as UTF-8");
    }
    let (mut runs, mut foreign_prefixes) = (Vec::new(), BTreeSet::new());
    for command in commands {
        shell.say(command);
        let pipelines = shell::parse(&command.text)?;
        let checked = match &pipelines[..] {
            [only] => only.stages.split_last().filter(|(last, producers)| is_updatable(last, producers, path)),
            _ => None,
        };
        if let Some((filecheck, producers)) = checked {
            let (mut file, mut printed) = (tempfile::tempfile()?, Vec::new());
            ensure!(shell.run_pipeline(producers, &file)? == Status::SUCCESS, "line {} failed", command.line);
            file.rewind()?;
            file.read_to_end(&mut printed)?;
            if let Some(output) = Output::parse(&String::from_utf8_lossy(&printed)) {
                let full_lines = filecheck.words.iter().any(|word| word.text.ends_with("-match-full-lines"));
                runs.push(Run { prefixes: prefixes(filecheck), full_lines, output });
                continue;
            }
        } else {
            // It may prepare files for later lines. Its verdict comes when the updated test runs.
            shell.run(&pipelines)?;
        }
        let stages = pipelines.iter().flat_map(|pipeline| &pipeline.stages);
        foreign_prefixes.extend(stages.filter(|stage| checks_with(stage, path)).flat_map(prefixes));
    }
    // A prefix that also describes something else, such as a diagnostic, is the author's to maintain.
    runs.iter_mut().for_each(|run| run.prefixes.retain(|prefix| !foreign_prefixes.contains(prefix)));
    runs.retain(|run| !run.prefixes.is_empty());
    let owned: BTreeSet<&str> = runs.iter().flat_map(|run| &run.prefixes).map(String::as_str).collect();
    let mut generalizers = HashMap::new();
    rewrite::rewrite(source, &owned, scope, |function| blocks(function, &runs, &mut generalizers))
}

fn checks_with(stage: &Stage, test: &Path) -> bool {
    let is_filecheck =
        |text: &str| text.rsplit(['/', '\\']).next().is_some_and(|it| it.to_lowercase().starts_with("filecheck"));
    stage.words.iter().any(|word| is_filecheck(&word.text))
        && stage.words.iter().any(|word| Path::new(&word.text) == test)
}

fn is_updatable(last: &Stage, producers: &[Stage], test: &Path) -> bool {
    let is_negated = producers.iter().chain([last]).any(|stage| stage.words[0].text == "not");
    checks_with(last, test) && !producers.is_empty() && !is_negated
}

fn prefixes(filecheck: &Stage) -> Vec<String> {
    let named = inbounds_filecheck::prefixes_in(filecheck.words.iter().map(|word| &*word.text));
    if named.is_empty() { vec!["CHECK".to_owned()] } else { named.into_iter().map(str::to_owned).collect() }
}

/// The check lines for one function: each run gets one block, under the first prefix whose runs all agree.
fn blocks<'r>(
    function: &str,
    runs: &'r [Run],
    generalizers: &mut HashMap<&'r str, Generalizer>,
) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    let mut covered = vec![false; runs.len()];
    for (index, run) in runs.iter().enumerate() {
        let Some(body) = run.output.functions.get(function).filter(|_| !covered[index]) else { continue };
        let sharing = |prefix: &'r String| (0..runs.len()).filter(move |&other| runs[other].prefixes.contains(prefix));
        let agrees = |other: usize| !covered[other] && runs[other].output.functions.get(function) == Some(body);
        let Some(prefix) = run.prefixes.iter().find(|prefix| sharing(prefix).all(agrees)) else {
            bail!(
                "the RUN lines that share {} disagree on @{function}: give each a prefix of its own",
                run.prefixes.join(", ")
            );
        };
        sharing(prefix).for_each(|other| covered[other] = true);
        let full_lines = sharing(prefix).any(|other| runs[other].full_lines);
        lines.extend(generalizers.entry(prefix).or_default().checks(prefix, body, &run.output.types, full_lines));
        lines.push(";".to_owned());
    }
    Ok(lines)
}
