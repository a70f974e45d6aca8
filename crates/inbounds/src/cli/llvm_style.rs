//! Rewrites options from LLVM's style into the GNU style that clap parses.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, Command};

/// How many response files one command may read, which also ends a file that names itself.
const RESPONSE_FILE_LIMIT: usize = 1000;

/// Replaces each `@FILE` by the words in that file, which are quoted as for a shell. As in LLVM, an argument stays as it
/// is if there is no such file.
pub fn expand_response_files(mut pending: Vec<OsString>) -> Result<Vec<OsString>> {
    pending.reverse();
    let mut expanded = Vec::new();
    let mut files_read = 0;
    while let Some(arg) = pending.pop() {
        let path = arg.to_str().and_then(|arg| arg.strip_prefix('@')).map(Path::new);
        let Some(path) = path.filter(|path| path.exists()) else {
            expanded.push(arg);
            continue;
        };
        files_read += 1;
        ensure!(
            files_read <= RESPONSE_FILE_LIMIT,
            "more than {RESPONSE_FILE_LIMIT} response files: does '{}' name itself?",
            path.display()
        );
        let words = shlex::split(&super::files::read_text(path)?.replace("\r\n", "\n"));
        let words = words.with_context(|| format!("a quote in '{}' is never closed", path.display()))?;
        pending.extend(words.into_iter().rev().map(OsString::from));
    }
    Ok(expanded)
}

/// Any option may have one dash or two, a switch may be given `=true` or `=false`, and a value may start with a dash.
/// Only a capital letter takes its value attached (`-O2`, `-DX=1`), and `-j` a number, so that `-opaque` is never `-o paque`.
/// One that is declared with `require_equals` takes it in no other way.
pub fn normalize(command: &Command, args: Vec<OsString>) -> Vec<OsString> {
    let mut normalized = Vec::with_capacity(args.len());
    let mut args = args.into_iter();
    while let Some(arg) = args.next() {
        if arg == "--" {
            normalized.push(arg);
            normalized.extend(args);
            break;
        }
        let text = arg.to_string_lossy();
        let Some(body) = text.strip_prefix("--").or(text.strip_prefix('-')).filter(|body| !body.is_empty()) else {
            normalized.push(arg);
            continue;
        };
        let (name, value) = body.split_once('=').map_or((body, None), |(name, value)| (name, Some(value)));
        let option = find(command, name);
        let attached = name.get(..1).filter(|letter| *letter != letter.to_lowercase()).and_then(|it| find(command, it));
        if attached.is_some_and(Arg::is_require_equals_set) && body.len() > 1 {
            normalized.push(format!("-{}={}", &body[..1], body[1..].trim_start_matches('=')).into());
            continue;
        }
        let counts = name.len() > 1 && name.starts_with('j') && name[1..].bytes().all(|byte| byte.is_ascii_digit());
        let is_short = name.len() == 1 || counts || (option.is_none() && attached.is_some_and(takes_value));
        let dashes = if is_short { "-" } else { "--" };
        let mut rewritten = match arg.to_str() {
            Some(_) => OsString::from(format!("{dashes}{body}")),
            None if is_short || text.starts_with("--") => arg.clone(),
            None => OsString::from_iter(["-".as_ref(), arg.as_os_str()]),
        };
        match (option, value) {
            (Some(option), None) if takes_value(option) && !option.is_require_equals_set() => {
                if let Some(value) = args.next() {
                    rewritten.push("=");
                    rewritten.push(value);
                }
            }
            (Some(option), Some(value)) if !takes_value(option) => match value {
                "true" | "TRUE" | "True" | "1" => rewritten = format!("{dashes}{name}").into(),
                "false" | "FALSE" | "False" | "0" => {
                    normalized.retain(|earlier| *earlier != *format!("{dashes}{name}"));
                    continue;
                }
                _ => {}
            },
            _ => {}
        }
        normalized.push(rewritten);
    }
    normalized
}

/// LLVM's words for a missing or unknown value, which tests written for its tools look for.
pub fn value_error(error: &clap::Error) -> Option<String> {
    let option = error.get(ContextKind::InvalidArg)?.to_string();
    let option = option.split([' ', '=', '[']).next()?;
    let cause = match (error.kind(), error.get(ContextKind::InvalidValue).map(ToString::to_string)) {
        (ErrorKind::InvalidValue, Some(value)) if !value.is_empty() => {
            format!("Cannot find option named '{value}'!\nIts values are: {}", error.get(ContextKind::ValidValue)?)
        }
        (ErrorKind::InvalidValue | ErrorKind::NoEquals, _) => "requires a value!".to_owned(),
        _ => return None,
    };
    Some(format!("for the {option} option: {cause}"))
}

fn takes_value(option: &Arg) -> bool {
    option.get_action().takes_values()
}

pub fn find<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|option| {
        option.get_long() == Some(name)
            || option.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
            || option.get_short().is_some_and(|short| name.chars().eq([short]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::ArgAction;

    fn normalized(line: &str) -> String {
        let command = Command::new("tool")
            .arg(Arg::new("passes").long("passes"))
            .arg(Arg::new("output").short('o'))
            .arg(Arg::new("define").short('D'))
            .arg(Arg::new("text").short('S').action(ArgAction::SetTrue))
            .arg(Arg::new("strict").long("strict").action(ArgAction::SetTrue));
        let args = normalize(&command, line.split(' ').map(OsString::from).collect());
        args.join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn options_take_one_dash_or_two() {
        assert_eq!(normalized("-passes=a --passes b --S -strict -"), "--passes=a --passes=b -S --strict -");
    }

    #[test]
    fn only_capitals_take_attached_values() {
        assert_eq!(normalized("-DX=1 -o f -opaque"), "-DX=1 -o=f --opaque");
    }

    #[test]
    fn values_and_operands_are_left_alone() {
        assert_eq!(normalized("-passes -strict -- -strict"), "--passes=-strict -- -strict");
    }

    #[test]
    fn switches_take_truth_values() {
        assert_eq!(normalized("-S=1 -strict -strict=false"), "-S");
    }
}
