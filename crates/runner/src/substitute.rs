//! Turns RUN lines into commands: `%if`, `DEFINE`d and configured substitutions, and paths.

use std::path::{MAIN_SEPARATOR_STR, Path};

use anyhow::{Context, Result, bail, ensure};
use fancy_regex::Regex;

use crate::script::{Line, Script};
use crate::shell::protect;
use crate::{Test, condition};

const MAX_COMMAND_LENGTH: usize = 1 << 22;
const MAX_NESTING: usize = 200;

pub struct Command {
    pub line: usize,
    pub text: String,
}

/// A name is plain text, unless lit's configuration has made it a pattern.
struct Substitution<'a> {
    name: String,
    pattern: Option<&'a Regex>,
    value: String,
}

impl Substitution<'_> {
    fn apply(&self, text: &str) -> Result<String> {
        let value = self.value.replace("%%", &protect("%"));
        let count =
            self.pattern.map_or_else(|| text.matches(&self.name).count(), |it| it.find_iter(text).flatten().count());
        let length = text.len() + count * value.len();
        ensure!(length <= MAX_COMMAND_LENGTH, "the command grows beyond {MAX_COMMAND_LENGTH} bytes");
        Ok(match self.pattern {
            Some(pattern) if count > 0 => pattern.try_replacen(text, 0, value.as_str())?.into_owned(),
            Some(_) => text.to_owned(),
            None => text.replace(&self.name, &value),
        })
    }
}

/// They are applied in this order.
fn configured(test: &Test) -> Vec<Substitution<'_>> {
    if let Some(lit) = &test.suite.lit {
        let all = lit.substitutions.iter();
        return all
            .map(|it| Substitution { name: it.name.clone(), pattern: Some(&it.pattern), value: it.replacement.clone() })
            .collect();
    }
    let plain =
        |(name, value): (&String, &String)| Substitution { name: name.clone(), pattern: None, value: value.clone() };
    let mut substitutions: Vec<_> = test.suite.config.substitutions.iter().map(plain).collect();
    // Longer names go first, so that `%opt` does not break `%opt-fast`.
    substitutions.sort_by_key(|substitution| std::cmp::Reverse(substitution.name.len()));
    substitutions
}

/// `temporary` is the folder that holds `%t`.
pub fn commands(script: &Script, test: &Test, temporary: &Path, features: &[String]) -> Result<Vec<Command>> {
    let mut substitutions = configured(test);
    let lit = test.suite.lit.as_ref();
    let preamble = lit.iter().flat_map(|lit| &lit.preamble);
    let preamble: Vec<_> = preamble.map(|text| Line { keyword: "RUN:", number: 0, text: text.clone() }).collect();
    let mut commands = Vec::new();
    for line in preamble.iter().chain(&script.lines) {
        let mut read = || {
            match line.keyword {
                "DEFINE:" | "REDEFINE:" => define(line, &mut substitutions)?,
                "RUN:" => {
                    let text = expand(&line.text, &substitutions, features, lit.and_then(|lit| lit.expansion_limit))?;
                    commands.push(Command { line: line.number, text: paths(&text, test, temporary) });
                }
                _ => {}
            }
            anyhow::Ok(())
        };
        read().with_context(|| format!("line {}", line.number))?;
    }
    Ok(commands)
}

/// Applies each substitution once, or with a limit all of them until nothing changes.
fn expand(text: &str, substitutions: &[Substitution], features: &[String], limit: Option<usize>) -> Result<String> {
    let mut text = conditionals(&mut &*text.replace("%%", &protect("%")), features, 0)?;
    for _ in 0..=limit.unwrap_or(0).min(MAX_NESTING) {
        let replaced = substitutions.iter().try_fold(text.clone(), |text, substitution| substitution.apply(&text))?;
        let replaced = conditionals(&mut &*replaced, features, 0)?;
        if limit.is_none() || replaced == text {
            return Ok(replaced);
        }
        text = replaced;
    }
    bail!("the substitutions do not end within the suite's recursiveExpansionLimit")
}

fn define(line: &Line, substitutions: &mut Vec<Substitution>) -> Result<()> {
    let (name, value) = line.text.split_once('=').context("expected '%{name} = value'")?;
    let (name, value) = (name.trim().to_owned(), value.trim().to_owned());
    let is_valid = name.strip_prefix("%{").and_then(|it| it.strip_suffix('}')).is_some_and(|inner| {
        inner.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && inner.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    });
    ensure!(is_valid, "'{name}' is not a name such as '%{{flags}}'");
    match (line.keyword, substitutions.iter_mut().find(|known| known.name == name)) {
        ("DEFINE:", None) => substitutions.insert(0, Substitution { name, pattern: None, value }),
        ("DEFINE:", Some(_)) => bail!("'{name}' is already defined: use REDEFINE"),
        (_, Some(old)) => *old = Substitution { name, pattern: None, value },
        (_, None) => bail!("'{name}' is not defined: use DEFINE"),
    }
    Ok(())
}

/// Resolves `%if CONDITION %{ ... %} %else %{ ... %}`, up to the end of the text or of the enclosing branch.
fn conditionals(rest: &mut &str, features: &[String], depth: usize) -> Result<String> {
    ensure!(depth <= MAX_NESTING, "'%if' nested more than {MAX_NESTING} deep");
    let mut resolved = String::new();
    while let Some(at) = rest.find('%') {
        resolved += &rest[..at];
        *rest = &rest[at..];
        if let Some(after) = rest.strip_prefix("%}").filter(|_| depth > 0) {
            *rest = after;
            return Ok(resolved);
        }
        let Some(after) = rest.strip_prefix("%if ") else {
            resolved.push('%');
            *rest = &rest[1..];
            continue;
        };
        let (test, branch) = after.split_once("%{").context("'%if' has no '%{'")?;
        *rest = branch;
        let (then, mut otherwise) = (conditionals(rest, features, depth + 1)?, String::new());
        if let Some(after) = rest.trim_start().strip_prefix("%else") {
            *rest = after.trim_start().strip_prefix("%{").context("'%else' has no '%{'")?;
            otherwise = conditionals(rest, features, depth + 1)?;
        }
        resolved += if condition::holds(test, features)? { &then } else { &otherwise };
    }
    ensure!(depth == 0, "'%{{' has no '%}}'");
    Ok(resolved + *rest)
}

fn paths(text: &str, test: &Test, temporary: &Path) -> String {
    let mut parts = text.split('%');
    let mut replaced = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let length = match part.as_bytes() {
            [b'{', ..] => part.find('}').map_or(0, |end| end + 1),
            [b'/' | b':', ..] => 2,
            _ if part.starts_with("basename_t") => "basename_t".len(),
            _ => 1,
        };
        match part.get(..length).and_then(|name| path(name, test, temporary)) {
            Some(value) => replaced.extend([&protect(&value), &part[length..]]),
            None => replaced.extend(["%", part]),
        }
    }
    replaced
}

fn path(name: &str, test: &Test, temporary: &Path) -> Option<String> {
    let file_name = test.path.file_name()?.to_string_lossy();
    let shown = |path: &Path| path.display().to_string();
    let by_letter = |letter: &str| match letter {
        "s" => Some(shown(&test.path)),
        "S" | "p" => test.path.parent().map(shown),
        "t" => Some(shown(&temporary.join(format!("{file_name}.tmp")))),
        "T" => Some(shown(temporary)),
        _ => None,
    };
    let by_spelling = |spelling: &str| match spelling.split_at_checked(1)? {
        ("/", letter) => Some(by_letter(letter)?.replace(MAIN_SEPARATOR_STR, "/")),
        (":", letter) => Some(by_letter(letter)?.replace(':', "").trim_start_matches('/').to_owned()),
        _ => by_letter(spelling),
    };
    match name {
        "basename_t" | "{s:basename}" | "{t:stem}" => Some(file_name.to_string()),
        "{pathsep}" => Some(if cfg!(windows) { ";" } else { ":" }.to_owned()),
        "{fs-sep}" => Some(MAIN_SEPARATOR_STR.to_owned()),
        "{fs-src-root}" => test.path.ancestors().last().map(shown),
        "{fs-tmp-root}" => temporary.ancestors().last().map(shown),
        _ => match name.strip_prefix('{').and_then(|inner| inner.split_once(':')) {
            Some((spelling, "real}")) => by_spelling(spelling),
            Some((spelling, "regex_replacement}")) => {
                Some(by_spelling(spelling)?.replace('@', "\\@").replace('&', "\\&"))
            }
            Some(_) => None,
            None => by_spelling(name),
        },
    }
}

impl std::fmt::Display for Command {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "RUN at line {}: {}", self.line, self.text.chars().map(crate::shell::unprotect).collect::<String>())
    }
}
