//! Runs one test in a scratch folder of its own.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::script::Script;
use crate::shell::{self, Deadline, Environment, Shell, Status, Tools};
use crate::substitute::{self, Command};
use crate::update::{self, Rewritten};
use crate::{Outcome, Settings, Test, Update, UpdateOutcome, Verdict, condition};

/// Only the end of a longer log is kept.
const MAX_LOG: u64 = 1 << 18;

pub struct Executor<'a> {
    pub settings: &'a Settings,
    pub tools: Tools,
    pub environment: Environment,
}

impl Executor<'_> {
    pub fn run(&self, test: &Test, scratch: &Path) -> Outcome {
        let start = Instant::now();
        let mut update = UpdateOutcome::Unchanged;
        let (verdict, log) = self
            .judge(test, scratch, &mut update)
            .unwrap_or_else(|error| (Verdict::Unresolved, format!("{}: {error:#}\n", test.path.display())));
        Outcome { verdict, log, update, duration: start.elapsed() }
    }

    fn judge(&self, test: &Test, scratch: &Path, outcome: &mut UpdateOutcome) -> Result<(Verdict, String)> {
        let lit = test.suite.lit.as_ref();
        if lit.is_some_and(|lit| lit.is_unsupported) {
            return Ok((Verdict::Unsupported, "config.unsupported is set\n".to_owned()));
        } else if let Some(format) = lit.and_then(|lit| lit.foreign_format.as_ref()) {
            bail!("the test format is {format}, and only ShTest is supported");
        }
        let source = fs::read(&test.path)?;
        let script = Script::parse(&source)?;
        let host = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };
        let features = match lit {
            Some(lit) => [&lit.features[..], &self.settings.features].concat(),
            None => [&test.suite.config.features[..], &self.settings.features, &[format!("system-{host}")]].concat(),
        };
        let conditions = |keyword: &str, wanted: bool| -> Result<Vec<&str>> {
            let holds = |item| Ok(keyword == "XFAIL:" && item == "*" || condition::holds(item, &features)?);
            let selected = |item| holds(item).map(|value| (value == wanted).then_some(item)).transpose();
            script.items(keyword).filter_map(selected).collect()
        };
        for (keyword, wanted) in [("REQUIRES:", false), ("UNSUPPORTED:", true)] {
            if let obstacles @ [_, ..] = &conditions(keyword, wanted)?[..] {
                return Ok((Verdict::Unsupported, format!("{keyword} {}\n", obstacles.join(", "))));
            }
        }
        if let Some(limit @ [_, ..]) = lit.map(|lit| &lit.limit_to_features[..]) {
            let others: Vec<_> = features.iter().filter(|feature| !limit.contains(feature)).cloned().collect();
            if script.items("REQUIRES:").all(|item| condition::holds(item, &others).unwrap_or(true)) {
                return Ok((Verdict::Unsupported, "it requires none of config.limit_to_features\n".to_owned()));
            }
        }
        let should_fail = !conditions("XFAIL:", true)?.is_empty();
        let retries = script.items("ALLOW_RETRIES:").last().map(str::parse::<u16>).transpose();
        let retries = retries.context("'ALLOW_RETRIES:' takes a number")?.unwrap_or(lit.map_or(0, |lit| lit.retries));
        let temporary = &lit.map_or_else(|| scratch.to_owned(), |lit| lit.working_folder(test).join("Output"));
        if lit.is_some() {
            fs::create_dir_all(temporary).with_context(|| format!("cannot make '{}'", temporary.display()))?;
        }
        let mut commands = substitute::commands(&script, test, temporary, &features)?;

        if !should_fail && let Some(Update { scope, replace }) = self.settings.update {
            match self.in_shell(test, scratch, |shell| update::updated(&source, &test.path, scope, &commands, shell))? {
                (Ok(Rewritten::HandWritten { line }), _) => *outcome = UpdateOutcome::HandWritten { line },
                (Ok(Rewritten::Text(new)), _) if new == source => {}
                (Ok(Rewritten::Text(new)), _) => {
                    replace(&test.path, &new)?;
                    *outcome = UpdateOutcome::Updated;
                    commands = substitute::commands(&Script::parse(&new)?, test, temporary, &features)?;
                }
                (Err(error), log) => return Ok((Verdict::Fail, format!("{log}not updated: {error:#}\n"))),
            }
        }
        let mut attempt = 0;
        loop {
            let run = if lit.is_some_and(|lit| lit.uses_bash) { run_in_bash } else { run_commands };
            let (verdict, log) = self.in_shell(test, scratch, |shell| run(&commands, shell))?;
            let verdict = match verdict {
                Verdict::Fail if attempt < retries => {
                    attempt += 1;
                    continue;
                }
                Verdict::Fail if should_fail => Verdict::ExpectedFail,
                Verdict::Pass if should_fail => Verdict::UnexpectedPass,
                Verdict::Pass if attempt > 0 => Verdict::FlakyPass,
                other => other,
            };
            return Ok((verdict, log));
        }
    }

    /// Returns the result of the work, and the log.
    fn in_shell<T>(&self, test: &Test, scratch: &Path, work: impl FnOnce(&mut Shell) -> T) -> Result<(T, String)> {
        fs::create_dir(scratch)?;
        let mut log =
            tempfile::Builder::new().append(true).tempfile_in(scratch.parent().unwrap_or(scratch))?.into_file();
        let lit = test.suite.lit.as_ref();
        let mut environment = if lit.is_some() { Environment::new() } else { self.environment.clone() };
        let configured = lit.map_or(&test.suite.config.environment, |lit| &lit.environment);
        environment.extend(configured.iter().map(|(name, value)| (name.into(), value.into())));
        if lit.is_some() {
            let path = environment.entry("PATH".into()).or_default();
            *path = self.tools.around(path)?;
        }
        let configured_timeout = lit.filter(|lit| lit.timeout > 0).map(|lit| Duration::from_secs(lit.timeout));
        let time = self.settings.timeout.or(configured_timeout).and_then(|timeout| Instant::now().checked_add(timeout));
        let result = work(&mut Shell {
            tools: &self.tools,
            folder: lit.map_or_else(|| scratch.to_owned(), |lit| lit.working_folder(test)),
            prefers_path: lit.is_some(),
            has_pipefail: lit.is_none_or(|lit| lit.has_pipefail),
            pushed_folders: Vec::new(),
            environment,
            log: &log,
            deadline: Deadline { time, interrupted: &self.settings.interrupted },
        });
        // What cannot be removed now is tried again with the folder around it.
        let _ = fs::remove_dir_all(scratch);
        Ok((result, read_end(&mut log)?))
    }
}

fn read_end(log: &mut File) -> Result<String> {
    let skipped = log.metadata()?.len().saturating_sub(MAX_LOG);
    let mut bytes = if skipped > 0 { format!("[{skipped} bytes left out]\n").into_bytes() } else { Vec::new() };
    log.seek(SeekFrom::Start(skipped))?;
    log.take(MAX_LOG).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// All commands are one script, so that variables and the folder carry over from line to line.
fn run_in_bash(commands: &[Command], shell: &mut Shell) -> Verdict {
    let mut script = String::from(if shell.has_pipefail { "set -o pipefail\n" } else { "" });
    for command in commands.iter().filter(|command| !command.text.trim().is_empty()) {
        let text: String = command.text.chars().map(shell::unprotect).collect();
        let shown = command.to_string().replace('\'', r"'\''");
        script += &format!("printf '%s\\n' '{shown}' >&2\n{{ {text}\n}} || exit\n");
    }
    let status = shell.run_script(&script);
    failure(status, shell).unwrap_or(Verdict::Pass)
}

fn run_commands(commands: &[Command], shell: &mut Shell) -> Verdict {
    for command in commands {
        shell.say(command);
        let status = shell::parse(&command.text).and_then(|pipelines| shell.run(&pipelines));
        if let Some(verdict) = failure(status, shell) {
            return verdict;
        }
    }
    Verdict::Pass
}

/// Also says why in the log.
fn failure(status: Result<Status>, shell: &Shell) -> Option<Verdict> {
    if shell.deadline.has_passed() {
        shell.say("error: the time ran out");
        return Some(Verdict::Timeout);
    }
    match status {
        Ok(Status::SUCCESS) => return None,
        Ok(Status::Exited(code)) => shell.say(format_args!("error: the command exited with {code}")),
        Ok(Status::Crashed) => shell.say("error: the command crashed"),
        Ok(Status::NotStarted) => {}
        Err(error) => shell.say(format_args!("error: {error:#}")),
    }
    Some(Verdict::Fail)
}
