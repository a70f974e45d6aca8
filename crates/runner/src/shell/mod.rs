//! Runs commands without a system shell, so that a test means the same everywhere.

mod builtins;
mod diff;
mod invocation;
mod process;
#[cfg(unix)]
pub mod resident;
mod split_file;
mod syntax;
mod tools;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::thread::{self, Scope, ScopedJoinHandle};

use anyhow::{Context, Result, anyhow, bail, ensure};

use invocation::Invocation;
use process::NULL_DEVICE;
pub use process::{Deadline, Status};
pub use syntax::{Pipeline, Stage, parse, protect, unprotect};
use syntax::{Redirection, When, Word};
use tools::Program;
pub use tools::Tools;

pub type Environment = BTreeMap<OsString, OsString>;

pub struct Shell<'a> {
    pub tools: &'a Tools,
    pub folder: PathBuf,
    pub pushed_folders: Vec<PathBuf>,
    pub environment: Environment,
    /// Whether a tool on `PATH` comes before this program's own of that name.
    pub prefers_path: bool,
    /// Whether a pipeline fails if any of its stages does, and not only if the last does.
    pub has_pipefail: bool,
    /// Receives whatever is not redirected.
    pub log: &'a File,
    pub deadline: Deadline<'a>,
}

enum Job<'scope> {
    Process(Child),
    #[cfg(unix)]
    Resident(resident::Resident),
    Builtin(ScopedJoinHandle<'scope, Status>),
    Finished(Status),
}

#[derive(Clone, Copy)]
enum Negation {
    Not,
    NotCrash,
}

impl Negation {
    /// Neither a crash nor a missing program is the failure that `not` expects.
    fn apply(self, status: Status) -> Status {
        match (self, status) {
            (Self::Not, Status::Exited(code)) => Status::Exited((code == 0).into()),
            (Self::NotCrash, Status::Crashed) => Status::SUCCESS,
            (Self::NotCrash, Status::Exited(_)) => Status::Exited(1),
            _ => status,
        }
    }
}

impl<'a> Shell<'a> {
    pub fn say(&self, message: impl std::fmt::Display) {
        let _ = { self.log }.write_all(format!("{message}\n").as_bytes());
    }

    pub fn run(&mut self, pipelines: &[Pipeline]) -> Result<Status> {
        let mut status = Status::SUCCESS;
        for pipeline in pipelines {
            let skipped_when = if status == Status::SUCCESS { When::AfterFailure } else { When::AfterSuccess };
            if pipeline.when != skipped_when && status != Status::NotStarted && !self.deadline.has_passed() {
                status = self.run_pipeline(&pipeline.stages, self.log)?;
            }
        }
        Ok(status)
    }

    /// For the suites that ask for the system's shell.
    pub fn run_script(&self, script: &str) -> Result<Status> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(script.as_bytes())?;
        let mut bash = Command::new(which::which("bash").context("the suite needs bash")?);
        bash.arg(file.path()).current_dir(&self.folder).env_clear().envs(&self.environment);
        bash.stdin(File::open(NULL_DEVICE)?).stdout(self.log.try_clone()?).stderr(self.log.try_clone()?);
        Ok(self.deadline.wait(self.deadline.spawn(&mut bash)?)?)
    }

    pub fn run_pipeline(&mut self, stages: &[Stage], output: &File) -> Result<Status> {
        thread::scope(|scope| {
            let mut jobs = Vec::new();
            let mut next_input = Some(File::open(NULL_DEVICE)?);
            for (index, stage) in stages.iter().enumerate() {
                let mut negations = Vec::new();
                let mut start = || {
                    let input = next_input.take().context("the previous command has no output")?;
                    let output = if index + 1 == stages.len() {
                        output.try_clone()?
                    } else {
                        let (reader, writer) = process::pipe()?;
                        next_input = Some(reader);
                        writer
                    };
                    let streams = self.redirect([input, output, self.log.try_clone()?], &stage.redirections)?;
                    self.start(stage, streams, stages.len() == 1, &mut negations, scope)
                };
                let job = start().unwrap_or_else(|error| {
                    self.say(format_args!("error: {error:#}"));
                    Job::Finished(Status::NotStarted)
                });
                jobs.push((index, job, negations));
            }
            // Processes go first: the pipes of built-in commands close only when those have ended or been killed.
            jobs.sort_by_key(|(_, job, _)| matches!(job, Job::Builtin(_)));
            let mut failures = Vec::new();
            for (index, job, negations) in jobs {
                let status = match job {
                    Job::Process(child) => self.deadline.wait(child)?,
                    #[cfg(unix)]
                    Job::Resident(resident) => self.tools.residents.wait(resident, self.deadline),
                    Job::Builtin(thread) => thread.join().unwrap_or(Status::Crashed),
                    Job::Finished(status) => status,
                };
                let status = negations.iter().rev().fold(status, |status, negation| negation.apply(status));
                let counts = self.has_pipefail || index + 1 == stages.len() || status == Status::NotStarted;
                failures.extend((counts && status != Status::SUCCESS).then_some((index, status)));
            }
            let decisive = failures.into_iter().max_by_key(|&(index, status)| (status == Status::NotStarted, index));
            Ok(decisive.map_or(Status::SUCCESS, |(_, status)| status))
        })
    }

    fn redirect(&self, mut streams: [File; 3], redirections: &[Redirection]) -> Result<[File; 3]> {
        let open = |word: &Word, options: &std::fs::OpenOptions| {
            let [name] = &self.expand(word)[..] else { bail!("'{}' names several files", word.text) };
            let path = if name == "/dev/null" { NULL_DEVICE.into() } else { self.folder.join(name) };
            options.open(path).with_context(|| format!("cannot open '{name}'"))
        };
        for redirection in redirections {
            match redirection {
                Redirection::Read(file) => streams[0] = open(file, File::options().read(true))?,
                Redirection::Write { stream, file, append } => {
                    let mut options = File::options();
                    streams[*stream] = open(file, options.create(true).write(true).append(*append).truncate(!append))?;
                }
                Redirection::Duplicate { stream, from } => streams[*stream] = streams[*from].try_clone()?,
            }
        }
        Ok(streams)
    }

    /// A pattern that matches nothing stands for itself.
    fn expand(&self, word: &Word) -> Vec<String> {
        let mut matches = Vec::new();
        if word.is_glob {
            let pattern = PathBuf::from(glob::Pattern::escape(&self.folder.to_string_lossy())).join(&word.pattern);
            let paths = glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten();
            matches.extend(paths.map(|path| path.display().to_string()));
        }
        if matches.is_empty() { vec![word.text.clone()] } else { matches }
    }

    fn start<'scope>(
        &mut self,
        stage: &Stage,
        [input, mut output, errors]: [File; 3],
        is_alone: bool,
        negations: &mut Vec<Negation>,
        scope: &'scope Scope<'scope, '_>,
    ) -> Result<Job<'scope>>
    where
        'a: 'scope,
    {
        let words: Vec<String> = stage.words.iter().flat_map(|word| self.expand(word)).collect();
        let mut environment = self.environment.clone();
        let mut words = &words[..];
        let (name, args) = loop {
            words = match words {
                [not, flag, rest @ ..] if not == "not" && flag == "--crash" => {
                    negations.push(Negation::NotCrash);
                    rest
                }
                [not, rest @ ..] if not == "not" || not == "!" => {
                    negations.push(Negation::Not);
                    rest
                }
                [env, rest @ ..] if env == "env" => match assign(&mut environment, rest) {
                    [] => {
                        let line =
                            |(name, value): (&OsString, &OsString)| format!("{}={}\n", name.display(), value.display());
                        let listing: String = environment.iter().map(line).collect();
                        let print = move || Status::Exited(output.write_all(listing.as_bytes()).is_err().into());
                        return Ok(Job::Builtin(scope.spawn(print)));
                    }
                    command => command,
                },
                [name, args @ ..] => break (name, args),
                [] => bail!("'not' needs a command"),
            }
        };
        if matches!(&**name, "cd" | "pushd" | "popd" | "export" | "unset") {
            ensure!(is_alone, "'{name}' cannot be part of a pipeline");
            return self.change_state(name, args).map(|()| Job::Finished(Status::SUCCESS));
        }
        match self.tools.find(name, environment.get(std::ffi::OsStr::new("PATH")), &self.folder, self.prefers_path) {
            Some(Program::Builtin(builtin)) => {
                let (name, args, folder) = (name.clone(), args.to_vec(), self.folder.clone());
                let invocation = Invocation { name, args, folder, input, output, errors, deadline: self.deadline };
                let run = move || invocation.run(builtin);
                Ok(if is_alone { Job::Finished(run()) } else { Job::Builtin(scope.spawn(run)) })
            }
            #[cfg(unix)]
            Some(Program::External { path, subcommand: Some(subcommand) }) => {
                let start = |mut resident: resident::Resident| {
                    resident.start(&self.folder, subcommand, args, [input, output, errors]).map(|()| resident)
                };
                let resident = self.tools.residents.take(&path, environment).and_then(start);
                Ok(Job::Resident(resident.with_context(|| format!("cannot run '{name}'"))?))
            }
            Some(Program::External { path, subcommand }) => {
                let mut command = Command::new(path);
                command.args(subcommand).args(args).current_dir(&self.folder).env_clear().envs(&environment);
                let child = self.deadline.spawn(command.stdin(input).stdout(output).stderr(errors));
                Ok(Job::Process(child.with_context(|| format!("cannot run '{name}'"))?))
            }
            None => Err(anyhow!("'{name}': command not found")),
        }
    }

    fn change_state(&mut self, name: &str, args: &[String]) -> Result<()> {
        match (name, args) {
            ("cd" | "pushd", [folder]) => {
                let target = self.folder.join(folder);
                ensure!(target.is_dir(), "'{folder}' is not a folder");
                let previous = std::mem::replace(&mut self.folder, target);
                self.pushed_folders.extend((name == "pushd").then_some(previous));
            }
            ("popd", []) => self.folder = self.pushed_folders.pop().context("'popd' has no 'pushd'")?,
            ("export", _) => ensure!(assign(&mut self.environment, args).is_empty(), "'export' takes NAME=VALUE"),
            ("unset", _) => self.environment.retain(|variable, _| !args.iter().any(|arg| variable == &**arg)),
            _ => bail!("wrong number of arguments for '{name}'"),
        }
        Ok(())
    }
}

/// Applies the leading `NAME=VALUE`, `-u NAME` and `-i` of `env`, and returns the rest.
fn assign<'w>(environment: &mut Environment, mut words: &'w [String]) -> &'w [String] {
    loop {
        words = match words {
            [flag, name, rest @ ..] if flag == "-u" => {
                environment.remove(std::ffi::OsStr::new(name));
                rest
            }
            [flag, rest @ ..] if flag == "-i" => {
                environment.clear();
                rest
            }
            [word, rest @ ..] => {
                let Some((name, value)) = word.split_once('=') else { return words };
                environment.insert(name.into(), value.into());
                rest
            }
            [] => return words,
        }
    }
}
