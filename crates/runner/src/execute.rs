//! Runs one test in a scratch folder of its own.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};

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
        let source = fs::read(&test.path)?;
        let script = Script::parse(&source)?;
        let host = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };
        let features = [&test.suite.config.features[..], &self.settings.features, &[format!("system-{host}")]].concat();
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
        let should_fail = !conditions("XFAIL:", true)?.is_empty();
        let retries = script.items("ALLOW_RETRIES:").last().map(str::parse::<u16>).transpose();
        let retries = retries.context("'ALLOW_RETRIES:' takes a number")?.unwrap_or(0);
        let mut commands = substitute::commands(&script, test, scratch, &features)?;

        if !should_fail && let Some(Update { scope, replace }) = self.settings.update {
            match self.in_shell(test, scratch, |shell| update::updated(&source, &test.path, scope, &commands, shell))? {
                (Ok(Rewritten::HandWritten { line }), _) => *outcome = UpdateOutcome::HandWritten { line },
                (Ok(Rewritten::Text(new)), _) if new == source => {}
                (Ok(Rewritten::Text(new)), _) => {
                    replace(&test.path, &new)?;
                    *outcome = UpdateOutcome::Updated;
                    commands = substitute::commands(&Script::parse(&new)?, test, scratch, &features)?;
                }
                (Err(error), log) => return Ok((Verdict::Fail, format!("{log}not updated: {error:#}\n"))),
            }
        }
        let mut attempt = 0;
        loop {
            let (verdict, log) = self.in_shell(test, scratch, |shell| run_commands(&commands, shell))?;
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
        let mut environment = self.environment.clone();
        environment.extend(test.suite.config.environment.iter().map(|(name, value)| (name.into(), value.into())));
        let time = self.settings.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let result = work(&mut Shell {
            tools: &self.tools,
            folder: scratch.to_owned(),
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

fn run_commands(commands: &[Command], shell: &mut Shell) -> Verdict {
    for command in commands {
        shell.say(command);
        let status = shell::parse(&command.text).and_then(|pipelines| shell.run(&pipelines));
        if shell.deadline.has_passed() {
            shell.say("error: the time ran out");
            return Verdict::Timeout;
        }
        match status {
            Ok(Status::SUCCESS) => continue,
            Ok(Status::Exited(code)) => shell.say(format_args!("error: the command exited with {code}")),
            Ok(Status::Crashed) => shell.say("error: the command crashed"),
            Ok(Status::NotStarted) => {}
            Err(error) => shell.say(format_args!("error: {error:#}")),
        }
        return Verdict::Fail;
    }
    Verdict::Pass
}
