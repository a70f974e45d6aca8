//! Finds the directives of a check file.

use memchr::{memchr_iter, memmem};

use crate::Options;
use crate::pattern::Pattern;
use crate::source::{Error, error};
use crate::text::{self, eat, is_word, show};
use crate::variables::Variables;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    Count(u32),
    Next,
    Same,
    Not,
    Dag,
    Label,
    Empty,
    /// Stands after the last `-NOT` or `-DAG`, and matches the end of the input.
    EndOfInput,
}

pub const SUFFIXES: [(&str, Kind); 6] = [
    ("NEXT", Kind::Next),
    ("SAME", Kind::Same),
    ("NOT", Kind::Not),
    ("DAG", Kind::Dag),
    ("LABEL", Kind::Label),
    ("EMPTY", Kind::Empty),
];

impl Kind {
    pub fn suffix(self) -> Option<&'static str> {
        let listed = SUFFIXES.iter().find(|(_, kind)| *kind == self).map(|(suffix, _)| *suffix);
        listed.or(matches!(self, Kind::Count(_)).then_some("COUNT"))
    }
}

pub struct Directive<'a> {
    pub kind: Kind,
    pub prefix: &'a str,
    pub is_literal: bool,
    /// The empty slice at the start of the pattern.
    pub at: &'a [u8],
    pub origin: Origin,
    pub pattern: Pattern<'a>,
}

#[derive(Clone, Copy)]
pub enum Origin {
    Line(usize),
    /// The n-th `--implicit-check-not`, from 1.
    Implicit(usize),
}

impl Directive<'_> {
    /// The directive as diagnostics name it.
    pub fn name(&self) -> String {
        let modifier = if self.is_literal { "{LITERAL}" } else { "" };
        match self.kind.suffix() {
            _ if self.kind == Kind::EndOfInput => "implicit EOF".to_owned(),
            Some(suffix) => format!("{}-{suffix}{modifier}", self.prefix),
            None => format!("{}{modifier}", self.prefix),
        }
    }
}

/// Takes what follows a check prefix up to the colon, if it makes a directive: the kind, and whether it is literal.
pub fn take_suffix<'a>(rest: &mut &'a [u8], prefix: &str) -> Result<Option<(Kind, bool)>, Error<'a>> {
    let mut kind = Kind::Plain;
    if eat(rest, "-") || eat(rest, "_") {
        if eat(rest, "COUNT-") {
            let digits = text::take_while(rest, |byte| byte.is_ascii_digit());
            kind = match text::number::<i32>(digits).filter(|_| matches!(rest.first(), Some(b':' | b'{'))) {
                Some(1) => Kind::Plain,
                Some(count @ 2..) => Kind::Count(count.unsigned_abs()),
                _ => {
                    return error(rest, format!("invalid count in -COUNT specification on prefix '{prefix}'"));
                }
            };
        } else {
            let start = *rest;
            let Some(&(_, first)) = SUFFIXES.iter().find(|(suffix, _)| eat(rest, suffix)) else { return Ok(None) };
            kind = first;
            let second = SUFFIXES.iter().find(|(suffix, _)| {
                let mut after = *rest;
                eat(&mut after, "-") && eat(&mut after, suffix) && eat(&mut after, ":")
            });
            if let Some(&(_, second)) = second
                && (first == Kind::Not) != (second == Kind::Not)
                && ![first, second].contains(&Kind::Label)
            {
                return error(start, format!("unsupported -NOT combo on prefix '{prefix}'"));
            }
        }
    }
    if !eat(rest, "{") {
        return Ok(eat(rest, ":").then_some((kind, false)));
    }
    loop {
        text::skip_blanks(rest);
        if !eat(rest, "LITERAL") {
            return Ok(None);
        }
        text::skip_blanks(rest);
        if !eat(rest, ",") {
            return Ok(eat(rest, "}:").then_some((kind, true)));
        }
    }
}

/// Finds prefixes that start a word, remembering each one's next occurrence.
struct PrefixScanner<'a> {
    text: &'a [u8],
    prefixes: Vec<(&'a str, memmem::Finder<'a>, Option<usize>)>,
}

impl<'a> PrefixScanner<'a> {
    fn new(text: &'a [u8], prefixes: impl Iterator<Item = &'a str>) -> Self {
        let first = |prefix: &'a str| (prefix, memmem::Finder::new(prefix), memmem::find(text, prefix.as_bytes()));
        Self { text, prefixes: prefixes.map(first).collect() }
    }

    /// The earliest prefix from an offset on, and of several the longest.
    fn next(&mut self, mut from: usize) -> Option<(usize, &'a str)> {
        loop {
            for (_, finder, next) in self.prefixes.iter_mut().filter(|(.., next)| next.is_some_and(|at| at < from)) {
                *next = finder.find(&self.text[from..]).map(|distance| from + distance);
            }
            let found = self.prefixes.iter().filter_map(|(prefix, _, next)| Some(((*next)?, *prefix)));
            let (at, prefix) = found.min_by_key(|(at, prefix)| (*at, std::cmp::Reverse(prefix.len())))?;
            if !self.text[..at].last().is_some_and(|&before| is_word(before)) {
                return Some((at, prefix));
            }
            from = at + text::take_while(&mut &self.text[at..], is_word).len();
        }
    }
}

pub fn parse_file<'a>(
    file: &'a [u8],
    options: &'a Options,
    variables: &mut Variables<'a>,
) -> Result<Vec<Directive<'a>>, Error<'a>> {
    let comment_prefixes = options.comment_prefixes();
    let mut scanner = PrefixScanner::new(file, options.check_prefixes().into_iter().chain(comment_prefixes.clone()));
    let mut directives: Vec<Directive> = Vec::new();
    let (mut rest, mut line, mut counted, mut has_anchor) = (file, 1, 0, false);
    while let Some((offset, prefix)) = scanner.next(file.len() - rest.len()) {
        let start = &file[offset..];
        let after_prefix = &start[prefix.len()..];
        rest = after_prefix;
        let is_comment = comment_prefixes.contains(&prefix);
        if is_comment && rest.starts_with(b":") {
            text::take_line(&mut rest);
            continue;
        }
        let Some((kind, is_literal)) = (if is_comment { None } else { take_suffix(&mut rest, prefix)? }) else {
            rest = after_prefix;
            text::take_while(&mut rest, is_word);
            continue;
        };
        if after_prefix.starts_with(b"_") {
            let spelling = show(&start[..start.len() - rest.len()]);
            return error(start, format!("misspelled directive '{spelling}'"));
        }
        line += memchr_iter(b'\n', &file[counted..offset]).count();
        counted = offset;
        let text = text::take_line(&mut rest);
        let directive = parse(kind, prefix, is_literal, text, Origin::Line(line), options, variables)?;
        if kind == Kind::Label && directive.pattern.has_variables() {
            return error(start, format!("found '{prefix}-LABEL:' with variable definition or use"));
        }
        if let (Kind::Next | Kind::Same | Kind::Empty, Some(suffix), false) = (kind, kind.suffix(), has_anchor) {
            return error(start, format!("found '{prefix}-{suffix}' without previous '{prefix}: line"));
        }
        has_anchor |= !matches!(kind, Kind::Not | Kind::Dag);
        directives.push(directive);
    }
    Ok(directives)
}

pub fn parse<'a>(
    kind: Kind,
    prefix: &'a str,
    is_literal: bool,
    text: &'a [u8],
    origin: Origin,
    options: &Options,
    variables: &mut Variables<'a>,
) -> Result<Directive<'a>, Error<'a>> {
    let line = if let Origin::Line(line) = origin { Some(line) } else { None };
    let text = match line {
        _ if options.strict_whitespace && options.match_full_lines => text,
        Some(_) => text::trim(text),
        None => text.trim_ascii_end(),
    };
    let pattern = match (kind, text) {
        (Kind::Empty, []) => Pattern::empty_line(),
        (Kind::Empty, _) => {
            return error(text, format!("found non-empty check string for empty check with prefix '{prefix}:'"));
        }
        (_, []) => return error(text, format!("found empty check string with prefix '{prefix}:'")),
        _ if is_literal => Pattern::literal(text, options),
        _ => Pattern::parse(text, options.match_full_lines && kind != Kind::Not, line, options, variables)?,
    };
    Ok(Directive { kind, prefix, is_literal, at: &text[..0], origin, pattern })
}
