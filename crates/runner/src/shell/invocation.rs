//! What a built-in command is given: its arguments, its folder and its streams.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::process::{Deadline, Limited, Status};

/// Returns whether it succeeded.
pub type Builtin = fn(&Invocation) -> Result<bool>;

pub struct Invocation<'a> {
    pub name: String,
    pub args: Vec<String>,
    pub folder: PathBuf,
    pub input: File,
    pub output: File,
    pub errors: File,
    pub deadline: Deadline<'a>,
}

impl Invocation<'_> {
    pub fn run(self, builtin: Builtin) -> Status {
        match builtin(&self) {
            Ok(succeeded) => Status::Exited((!succeeded).into()),
            // The next command has read all it wants. Whether a write comes too late for it is a matter of chance.
            Err(error) if error.downcast_ref().is_some_and(|it: &io::Error| it.kind() == ErrorKind::BrokenPipe) => {
                Status::SUCCESS
            }
            Err(error) => {
                let _ = writeln!(&self.errors, "{}: error: {error:#}", self.name);
                Status::Exited(1)
            }
        }
    }

    pub fn print(&self, text: impl AsRef<[u8]>) -> Result<()> {
        Ok((&self.output).write_all(text.as_ref())?)
    }

    pub fn open(&self, name: &str) -> Result<Limited<'_>> {
        let file = if name == "-" { self.input.try_clone() } else { File::open(self.folder.join(name)) };
        Ok(Limited(file.with_context(|| format!("cannot open '{name}'"))?, self.deadline))
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(name)?.read_to_end(&mut bytes).with_context(|| format!("cannot read '{name}'"))?;
        Ok(bytes)
    }

    /// Divides the arguments into the letters of flags, which must be among `known`, and operands.
    pub fn flags(&self, known: &str) -> Result<(String, Vec<&str>)> {
        let mut parts = self.args.splitn(2, |arg| arg == "--").map(|part| part.iter().map(String::as_str));
        let (flags, mut operands): (Vec<&str>, _) =
            parts.next().into_iter().flatten().partition(|arg| arg.len() > 1 && arg.starts_with('-'));
        operands.extend(parts.flatten());
        let letters: String =
            flags.iter().map(|&flag| if flag == "--show-nonprinting" { "v" } else { &flag[1..] }).collect();
        ensure!(letters.chars().all(|letter| known.contains(letter)), "unknown flag in '{}'", flags.join(" "));
        Ok((letters, operands))
    }
}
