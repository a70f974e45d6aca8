//! Finds checks that never run, and so can never fail.

use std::collections::BTreeSet;

use rapidfuzz::distance::osa;

use crate::Options;
use crate::directive::{SUFFIXES, take_suffix};
use crate::source::Error;
use crate::text::{self, is_word, show};

/// Words before a colon that mean something to a test runner or a reader.
const NOT_PREFIXES: &[&str] = &[
    "RUN",
    "COM",
    "REQUIRES",
    "UNSUPPORTED",
    "XFAIL",
    "DEFINE",
    "REDEFINE",
    "ALLOW_RETRIES",
    "NOTE",
    "TODO",
    "FIXME",
    "XXX",
    "BUG",
    "HACK",
    "NB",
    "WARNING",
    "UTC_ARGS",
];

pub fn findings<'a>(file: &'a [u8], options: &Options) -> Vec<Error<'a>> {
    let commands = run_lines(file);
    let mut used = prefixes_of_commands(&commands);
    used.extend(options.check_prefixes.iter().map(String::as_str));
    if used.is_empty() {
        used.insert("CHECK");
    }
    // A prefix that comes from a substitution could be any.
    let knows_all = !used.iter().any(|prefix| prefix.contains('%'));
    let comments = options.comment_prefixes();
    let lines = file.split(|&byte| byte == b'\n');
    let candidates: Vec<(&[u8], &[u8])> = lines
        .filter_map(|mut line| {
            let leader = text::take_while(&mut line, |byte| b" \t;#/*!@".contains(&byte));
            let word = text::take_while(&mut line, is_word);
            let is_exempt = NOT_PREFIXES.iter().chain(&comments).any(|exempt| exempt.as_bytes() == word);
            let is_code = text::trim(leader).is_empty() && word.iter().any(u8::is_ascii_lowercase);
            (!word.is_empty() && !is_exempt && !is_code).then_some((word, line))
        })
        .collect();
    let with_suffixes: BTreeSet<&[u8]> =
        candidates.iter().filter_map(|(word, _)| without_suffix(word).filter(|prefix| prefix != word)).collect();
    let finding = |&(word, rest): &(&'a [u8], &'a [u8])| {
        let message = examine(word, rest, &used, knows_all, &with_suffixes)?;
        Some(Error { at: word, message })
    };
    candidates.iter().filter_map(finding).collect()
}

fn examine(
    word: &[u8],
    rest: &[u8],
    used: &BTreeSet<&str>,
    knows_all: bool,
    families: &BTreeSet<&[u8]>,
) -> Option<String> {
    let spelling = show(word);
    let prefix = show(without_suffix(word).unwrap_or(word));
    if used.contains(&*prefix) || used.contains(&*spelling) {
        return match take_suffix(&mut &*rest, &prefix) {
            Ok(Some(_)) => None,
            _ if rest.starts_with(b"{") => Some(format!("'{spelling}' has a misspelled modifier or no colon")),
            // "CHECK lines are below" is prose, but so might a pattern be: only punctuation tells them apart.
            _ if prefix == spelling && is_prose(rest) => None,
            _ => Some(format!("'{spelling}' is not followed by a colon")),
        };
    }
    if !rest.starts_with(b":") && !rest.starts_with(b"{LITERAL}:") {
        return None;
    }
    let spellings = used.iter().flat_map(|prefix| {
        SUFFIXES.iter().map(move |(suffix, _)| format!("{prefix}-{suffix}")).chain([prefix.to_string()])
    });
    let distance = |right: &str| osa::distance(spelling.to_uppercase().bytes(), right.to_uppercase().bytes());
    let closest = spellings.map(|right| (distance(&right), right)).min();
    let is_upper = !word.iter().any(u8::is_ascii_lowercase);
    // Prose has none.
    let has_inner_capital = word[1..].iter().any(u8::is_ascii_uppercase) || is_upper;
    let is_family = families.contains(prefix.as_bytes());
    if let Some((distance, right)) = closest
        && distance <= usize::from(word.len() > 4) + usize::from(word.len() > 9 && !is_family)
        && (has_inner_capital || word.contains(&b'-') || (distance == 0 && !is_prose(&rest[1..])))
        && !word.iter().any(u8::is_ascii_digit)
    {
        return Some(format!("misspelled directive '{spelling}': did you mean '{right}'?"));
    }
    let extends_used = used.iter().chain(&["CHECK"]).any(|used| spelling.starts_with(used)) && is_upper;
    (knows_all && (is_family || extends_used)).then(|| format!("no RUN line uses the prefix '{prefix}'"))
}

fn is_prose(rest: &[u8]) -> bool {
    let words = rest.split(|&byte| byte == b' ').filter(|word| !word.is_empty()).count();
    words > 3 && rest.iter().all(|byte| byte.is_ascii_alphabetic() || b" ,.'".contains(byte))
}

/// The prefix of a word that ends in a directive's suffix.
fn without_suffix(word: &[u8]) -> Option<&[u8]> {
    let digits = word.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let counted = word[..word.len() - digits].strip_suffix(b"-COUNT-");
    counted.or_else(|| SUFFIXES.iter().find_map(|(suffix, _)| word.strip_suffix(suffix.as_bytes())?.strip_suffix(b"-")))
}

/// The commands of the RUN and DEFINE lines, one a line, with continuations joined.
fn run_lines(file: &[u8]) -> String {
    let mut commands = String::new();
    for line in show(file).lines() {
        if let Some((_, command)) = line.split_once("RUN:").or(line.split_once("DEFINE:")) {
            commands += &command.trim_end().strip_suffix('\\').map_or(format!("{command}\n"), str::to_owned);
        }
    }
    commands
}

fn prefixes_of_commands(commands: &str) -> BTreeSet<&str> {
    let mut used = BTreeSet::new();
    for command in commands.split(['\n', '|', ';', '&']) {
        let prefixes = crate::prefixes_in(command.split_whitespace());
        if prefixes.is_empty() && command.to_lowercase().contains("filecheck") {
            used.insert("CHECK");
        }
        used.extend(prefixes);
    }
    used
}
