//! The commands that run inside the runner.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::process::{Deadline, Limited, Status};
use super::{diff, split_file};

/// Returns whether it succeeded.
pub type Builtin = fn(&Invocation) -> Result<bool>;

pub fn find(name: &str) -> Option<Builtin> {
    Some(match name {
        ":" | "true" => |_| Ok(true),
        "false" => |_| Ok(false),
        "cat" => cat,
        "count" => count,
        "diff" => diff::run,
        "echo" => echo,
        "mkdir" => mkdir,
        "rm" => rm,
        "split-file" => split_file::run,
        _ => return None,
    })
}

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

    fn open(&self, name: &str) -> Result<Limited<'_>> {
        let file = if name == "-" { self.input.try_clone() } else { File::open(self.folder.join(name)) };
        Ok(Limited(file.with_context(|| format!("cannot open '{name}'"))?, self.deadline))
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(name)?.read_to_end(&mut bytes).with_context(|| format!("cannot read '{name}'"))?;
        Ok(bytes)
    }

    /// Divides the arguments into the letters of flags, which must be among `known`, and operands.
    fn flags(&self, known: &str) -> Result<(String, Vec<&str>)> {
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

fn cat(call: &Invocation) -> Result<bool> {
    let (flags, names) = call.flags("v")?;
    for name in if names.is_empty() { vec!["-"] } else { names } {
        if flags.is_empty() {
            io::copy(&mut call.open(name)?, &mut &call.output)?;
            continue;
        }
        let mut shown = Vec::new();
        for byte in call.read(name)? {
            shown.extend(if byte.is_ascii() { "" } else { "M-" }.bytes());
            match byte & 0x7f {
                low if low.is_ascii_control() && !matches!(byte, b'\t' | b'\n') => shown.extend([b'^', low ^ 0x40]),
                low => shown.push(low),
            }
        }
        call.print(shown)?;
    }
    Ok(true)
}

fn count(call: &Invocation) -> Result<bool> {
    let [expected] = &call.args[..] else { bail!("expected a number of lines") };
    let expected: usize = expected.parse().context("expected a number of lines")?;
    let (mut input, mut actual) = (BufReader::new(call.open("-")?), 0);
    while let chunk @ [_, ..] = input.fill_buf()? {
        actual += chunk.iter().filter(|&&byte| byte == b'\n').count();
        let length = chunk.len();
        input.consume(length);
    }
    ensure!(actual == expected, "Expected {expected} lines, got {actual}.");
    Ok(true)
}

fn echo(call: &Invocation) -> Result<bool> {
    let is_flag = |arg: &&String| arg.strip_prefix('-').is_some_and(|it| matches!(it, "n" | "e" | "ne" | "en"));
    let (flags, words) = call.args.split_at(call.args.iter().take_while(is_flag).count());
    let (flags, text) = (flags.concat(), words.join(" "));
    let mut bytes = if flags.contains('e') { unescape(&text) } else { text.into_bytes() };
    bytes.extend((!flags.contains('n')).then_some(b'\n'));
    call.print(bytes).map(|()| true)
}

fn unescape(mut text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        bytes.extend(plain.bytes());
        let number = |skipped: usize, most: usize, radix: u32| {
            let length = escape[skipped..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
            Some((u8::from_str_radix(&escape[skipped..skipped + length], radix).ok()?, skipped + length))
        };
        let (byte, length) = match escape.chars().next() {
            Some('x') => number(1, 2, 16),
            Some('0'..='7') => number(0, 3, 8),
            letter => letter.and_then(|it| "abefnrtv\\".find(it)).map(|at| (b"\x07\x08\x1b\x0c\n\r\t\x0b\\"[at], 1)),
        }
        .unwrap_or((b'\\', 0));
        bytes.push(byte);
        text = &escape[length..];
    }
    bytes.extend(text.bytes());
    bytes
}

fn mkdir(call: &Invocation) -> Result<bool> {
    let (flags, names) = call.flags("p")?;
    ensure!(!names.is_empty(), "expected a folder");
    for name in names {
        let created = fs::DirBuilder::new().recursive(!flags.is_empty()).create(call.folder.join(name));
        created.with_context(|| format!("cannot create '{name}'"))?;
    }
    Ok(true)
}

fn rm(call: &Invocation) -> Result<bool> {
    let (flags, names) = call.flags("rRf")?;
    ensure!(!names.is_empty() || flags.contains('f'), "expected a file");
    for name in names {
        ensure!(!name.is_empty(), "a name is empty");
        let path = call.folder.join(name);
        let is_tree = flags.contains(['r', 'R']) && path.symlink_metadata().is_ok_and(|it| it.is_dir());
        match if is_tree { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
            Err(error) if error.kind() == ErrorKind::NotFound && flags.contains('f') => {}
            removed => removed.with_context(|| format!("cannot remove '{name}'"))?,
        }
    }
    Ok(true)
}
