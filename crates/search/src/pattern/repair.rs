//! Guesses what a pattern that does not parse was meant to be. Most are IR as it is written, or have a typing error.

use inbounds_ir::{Flags, FloatPredicate, IntPredicate, Opcode};

use super::Pattern;

const SHORT_NAMES: &str = "xyzabcdefghijkmnstuvw";

fn is_type(word: &str) -> bool {
    let is_integer =
        word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok_and(|bits| bits == 1 || bits >= 8));
    is_integer || matches!(word, "ptr" | "void" | "half" | "float" | "double" | "label")
}

fn nearest_keyword(word: &str) -> Option<&'static str> {
    let word = word.to_ascii_lowercase();
    let opcodes = Opcode::ALL.iter().map(|opcode| opcode.name());
    let predicates = IntPredicate::ALL.iter().map(|it| it.name()).chain(FloatPredicate::ALL.iter().map(|it| it.name()));
    let shared_start = |name: &str| name.bytes().zip(word.bytes()).take_while(|pair| pair.0 == pair.1).count();
    let ranked = |name: &'static str| (strsim::damerau_levenshtein(&word, name), usize::MAX - shared_start(name), name);
    let (distance, _, name) = opcodes.chain(predicates).map(ranked).min()?;
    (distance <= word.len().div_ceil(4)).then_some(name)
}

/// A pattern that parses, and that is `text` without what only IR has, and with its keywords mended.
pub fn repair(text: &str) -> Option<String> {
    let assignment = text.split_once(" = ").filter(|(result, _)| result.trim_start().starts_with('%'));
    let mut rest = assignment.map_or(text, |parts| parts.1);
    rest = [", align ", ", !", " ;"].iter().fold(rest, |rest, end| rest.split(end).next().unwrap_or(rest));
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "_.".contains(c);
    let mut names: Vec<&str> = Vec::new();
    let mut repaired = String::new();
    while let Some(first) = rest.chars().next() {
        let sigil = if "%@".contains(first) { 1 } else { 0 };
        let length = rest[sigil..].find(|c| !is_in_word(c)).map_or(rest.len(), |length| sigil + length);
        let (word, after) = rest.split_at(length.max(first.len_utf8()));
        rest = after;
        if first == '%' && word.len() > 1 {
            if !names.contains(&word) {
                names.push(word);
            }
            let index = names.iter().position(|&name| name == word)?;
            repaired.push(SHORT_NAMES.chars().nth(index)?);
        } else if is_type(word) {
            // A cast ends with its type, and that of a load is an operand of its own.
            repaired.truncate(repaired.strip_suffix(" to ").unwrap_or(&repaired).len());
            rest = rest.trim_start_matches(['*', ',']).trim_start();
        } else if word.len() > 2
            && first.is_ascii_alphabetic()
            && !rest.starts_with('(')
            && Flags::from_keyword(word).is_none()
        {
            repaired += nearest_keyword(word).unwrap_or(word);
        } else {
            repaired += word;
        }
    }
    let repaired = repaired.trim();
    Pattern::parse(repaired).is_ok().then(|| repaired.to_owned())
}
