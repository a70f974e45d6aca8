//! The commands that run inside the runner.

use std::fs;
use std::io::{self, BufRead, BufReader, ErrorKind};

use anyhow::{Context, Result, bail, ensure};

use super::invocation::{Builtin, Invocation};
use super::{diff, split_file};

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
