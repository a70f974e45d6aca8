//! One term of a query: a word, a phrase, wildcards or a regex.
//!
//! A regex over the whole text finds the lines worth a look, and only those are split into words.

use std::cell::OnceCell;
use std::ops::Range;

use regex_automata::Input;
use regex_automata::meta::Regex;
use regex_syntax::hir::{Hir, Look};

use crate::matches::line_around;
use crate::symbols::{Kind, Role, Symbol, symbols};
use crate::words::{fold, identifiers, is_name_byte, is_word_char, words};

/// The most that a regex may take once it is compiled.
const MAX_REGEX_BYTES: usize = 1 << 20;
const MAX_REGEX_NESTING: u32 = 32;
const MAX_PHRASE_WORDS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Field {
    Full,
    Refs,
    Defs,
    Uses,
    Path,
}

impl Field {
    pub fn from_name(name: &str) -> Option<Field> {
        let all = [
            ("full", Field::Full),
            ("refs", Field::Refs),
            ("defs", Field::Defs),
            ("uses", Field::Uses),
            ("path", Field::Path),
        ];
        all.into_iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    fn ignores_case(self) -> bool {
        matches!(self, Field::Full | Field::Path)
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Letter {
    Char(char),
    AnyOne,
    AnyRun,
}

/// A test of one whole word, which is in lower case if the field ignores case.
#[derive(Debug)]
pub enum Word {
    Exact(Vec<u8>),
    /// Each word that passes starts with `prefix`.
    Like {
        regex: Regex,
        prefix: Vec<u8>,
    },
}

impl Word {
    pub fn accepts(&self, word: &[u8]) -> bool {
        match self {
            Word::Exact(wanted) => wanted == word,
            Word::Like { regex, prefix } => word.starts_with(prefix) && regex.is_match(word),
        }
    }
}

#[derive(Debug)]
pub struct Term {
    pub field: Field,
    /// Whether it stands under an odd number of `NOT`s, and so marks no lines.
    pub is_negated: bool,
    /// They follow each other on one line.
    pub words: Vec<Word>,
    /// The punctuation before each word, and after the last. In each, a space stands for any punctuation or none.
    marks: Vec<String>,
    /// Matches within each line that the term does.
    filter: Option<Regex>,
}

fn parse_regex(pattern: &str, ignores_case: bool) -> Result<Hir, String> {
    let mut builder = regex_syntax::ParserBuilder::new();
    builder.case_insensitive(ignores_case).nest_limit(MAX_REGEX_NESTING).utf8(false);
    builder.build().parse(pattern).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => format!("bad regex: {}", error.kind()),
        regex_syntax::Error::Translate(error) => format!("bad regex: {}", error.kind()),
        error => format!("bad regex: {error}"),
    })
}

fn compile(hir: &Hir) -> Result<Regex, String> {
    let config = Regex::config().nfa_size_limit(Some(MAX_REGEX_BYTES)).utf8_empty(false);
    let regex = Regex::builder().configure(config).build_from_hir(hir);
    regex.map_err(|_| format!("the regex is larger than the limit of {} MiB once compiled", MAX_REGEX_BYTES >> 20))
}

fn compile_whole(hir: Hir) -> Result<Regex, String> {
    compile(&Hir::concat(vec![Hir::look(Look::Start), hir, Hir::look(Look::End)]))
}

/// The runs of characters between wildcards.
fn literals(letters: &[Letter]) -> impl Iterator<Item = String> {
    let as_char = |letter: &Letter| if let Letter::Char(c) = letter { Some(*c) } else { None };
    letters.split(move |letter| as_char(letter).is_none()).map(move |run| run.iter().filter_map(as_char).collect())
}

fn word(field: Field, letters: &[Letter]) -> Result<Word, String> {
    let spelled = |literal: &str| {
        let mut bytes = literal.as_bytes().to_vec();
        if field.ignores_case() {
            fold(literal.as_bytes(), &mut bytes);
        }
        bytes
    };
    let mut runs = literals(letters).map(|run| spelled(&run));
    let prefix = runs.next().unwrap_or_default();
    let mut parts = vec![Hir::literal(&prefix[..])];
    for (wildcard, run) in letters.iter().filter(|letter| !matches!(letter, Letter::Char(_))).zip(runs) {
        parts.extend([
            parse_regex(if *wildcard == Letter::AnyOne { "." } else { "(?-u:.)*" }, false)?,
            Hir::literal(run),
        ]);
    }
    Ok(if parts.len() == 1 {
        Word::Exact(prefix)
    } else {
        Word::Like { regex: compile_whole(Hir::concat(parts))?, prefix }
    })
}

impl Term {
    pub fn of_regex(field: Field, pattern: &str) -> Result<Term, String> {
        let hir = parse_regex(pattern, field.ignores_case())?;
        // An anchor means the edge of a word here, and would mean that of the file there.
        let filter = hir.properties().look_set().is_empty().then(|| compile(&hir)).transpose()?;
        let marks = vec![String::new(); 2];
        if field == Field::Path {
            return Ok(Term {
                field,
                is_negated: false,
                words: Vec::new(),
                marks: Vec::new(),
                filter: Some(compile(&hir)?),
            });
        }
        let words = vec![Word::Like { regex: compile_whole(hir)?, prefix: Vec::new() }];
        Ok(Term { field, is_negated: false, words, marks, filter })
    }

    pub fn of_letters(field: Field, mut letters: &[Letter]) -> Result<Term, String> {
        let (mut words, mut marks) = (Vec::new(), vec![String::new()]);
        if matches!(field, Field::Defs | Field::Uses) {
            if let [Letter::Char(sigil @ ('@' | '%')), name @ ..] = letters {
                (marks[0], letters) = (sigil.to_string(), name);
            }
            words.extend((!letters.is_empty()).then(|| word(field, letters)).transpose()?);
        } else {
            let is_in_word = |letter: &Letter| match *letter {
                Letter::Char(c) if field == Field::Refs => u8::try_from(c).is_ok_and(is_name_byte),
                Letter::Char(c) => is_word_char(c),
                _ => true,
            };
            for run in letters.chunk_by(|a, b| is_in_word(a) == is_in_word(b)) {
                if is_in_word(&run[0]) {
                    words.push(word(field, run)?);
                    marks.push(String::new());
                } else {
                    marks[words.len()] = literals(run).collect::<String>().replace(char::is_whitespace, " ");
                }
            }
            marks[0] = marks[0].trim_start().to_owned();
            marks[words.len()] = marks[words.len()].trim_end().to_owned();
        }
        if words.is_empty() {
            return Err("a term needs a letter, a digit or a wildcard".into());
        }
        if words.len() > MAX_PHRASE_WORDS {
            return Err(format!("a phrase has more than {MAX_PHRASE_WORDS} words"));
        }
        for word in words.iter().filter(|_| field == Field::Refs) {
            if let Word::Exact(name) = word
                && identifiers(name).next() != Some(0..name.len())
            {
                let name = String::from_utf8_lossy(name);
                return Err(format!("`{name}` is not an identifier of two or more characters; `full:` finds it"));
            }
        }
        let runs: Vec<String> = literals(letters).collect();
        let longest = runs.iter().flat_map(|run| run.split_whitespace()).max_by_key(|run| run.len());
        let filter = longest.map(|literal| {
            let bytewise = if literal.is_ascii() { "(?-u)" } else { "" };
            compile(&parse_regex(&format!("{bytewise}{}", regex_syntax::escape(literal)), field.ignores_case())?)
        });
        Ok(Term { field, is_negated: false, words, marks, filter: filter.transpose()? })
    }

    /// For `uses:`, the words that a file with a match is sure to have for `full:`.
    pub fn words_of_name(&self) -> Vec<Word> {
        let [Word::Exact(name)] = &self.words[..] else { return Vec::new() };
        let folded = |range: Range<usize>| {
            let mut word = Vec::new();
            fold(&name[range], &mut word);
            Word::Exact(word)
        };
        words(name).map(folded).collect()
    }

    pub fn negated_if(self, is_negated: bool) -> Term {
        Term { is_negated, ..self }
    }

    /// An offset within the first line from `start` on that may match.
    fn next_candidate(&self, text: &[u8], start: usize) -> Option<usize> {
        let Some(filter) = &self.filter else { return Some(start) };
        filter.search_half(&Input::new(text).range(start..).earliest(true)).map(|end| end.offset())
    }

    /// Where the term matches. `all_symbols` are those of `text`, once a term has needed them.
    pub fn find<'a>(&self, text: &'a [u8], all_symbols: &OnceCell<Vec<Symbol<'a>>>) -> Vec<Range<usize>> {
        let (mut found, mut tokens, mut start) = (Vec::new(), Vec::new(), 0);
        while let Some(candidate) = (start < text.len()).then(|| self.next_candidate(text, start)).flatten() {
            if matches!(self.field, Field::Defs | Field::Uses) {
                let symbols = all_symbols.get_or_init(|| symbols(text)).iter();
                return symbols
                    .filter(|symbol| self.accepts_symbol(symbol, text))
                    .map(|symbol| symbol.range.clone())
                    .collect();
            }
            // A regex for paths has no words: it may match anywhere.
            if self.words.is_empty() {
                return std::iter::once(0..candidate).collect();
            }
            let range = line_around(text, candidate);
            let line = &text[range.clone()];
            tokens.clear();
            match self.field {
                Field::Refs => tokens.extend(identifiers(line)),
                _ => tokens.extend(words(line)),
            }
            self.find_in_line(line, &tokens, |hit| found.push(range.start + hit.start..range.start + hit.end));
            start = range.end + 1;
        }
        found
    }

    fn find_in_line(&self, line: &[u8], tokens: &[Range<usize>], mut report: impl FnMut(Range<usize>)) {
        let mut folded = Vec::new();
        let mut accepts = |word: &Word, token: &[u8]| match word {
            _ if !self.field.ignores_case() => word.accepts(token),
            Word::Exact(wanted) if wanted.is_ascii() => wanted.eq_ignore_ascii_case(token),
            _ => {
                fold(token, &mut folded);
                word.accepts(&folded)
            }
        };
        for (first, run) in tokens.windows(self.words.len()).enumerate() {
            if !self.words.iter().zip(run).all(|(word, token)| accepts(word, &line[token.clone()])) {
                continue;
            }
            let gap = |index: usize| {
                let start = (first + index).checked_sub(1).map_or(0, |before| tokens[before].end);
                &line[start..tokens.get(first + index).map_or(line.len(), |token| token.start)]
            };
            let (head, tail) = (self.marks[0].as_str(), self.marks[run.len()].as_str());
            if (1..run.len()).all(|index| fills(&self.marks[index], gap(index)))
                && let Some(before) = length_of_end(head, gap(0))
                && let Some(after) = length_of_start(tail, gap(run.len()))
            {
                report(run[0].start - before..run[run.len() - 1].end + after);
            }
        }
    }

    fn accepts_symbol(&self, symbol: &Symbol, text: &[u8]) -> bool {
        let has_sigil = match self.marks[0].as_str() {
            "@" => matches!(symbol.kind, Kind::Function | Kind::Global),
            "%" => matches!(symbol.kind, Kind::Type | Kind::Value | Kind::Label),
            _ => true,
        };
        if self.field == Field::Uses {
            // The index knows a name as words, of which the last would go on with a letter of another script.
            let is_whole = text.get(symbol.range.end).is_none_or(u8::is_ascii);
            return has_sigil && is_whole && symbol.role == Role::Use && self.words[0].accepts(symbol.name);
        }
        has_sigil && defined_names(symbol).any(|name| self.words[0].accepts(name))
    }
}

/// The names by which `defs:` finds a symbol. A type of C or C++ also has the name that its source gave it.
pub fn defined_names<'a>(symbol: &Symbol<'a>) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    let is_found = symbol.role == Role::Definition
        && !symbol.name.is_empty()
        && !matches!(symbol.kind, Kind::Metadata | Kind::AttributeGroup);
    let tags = ["struct.", "class.", "union."].iter().filter(|_| symbol.kind == Kind::Type);
    let untagged = tags.filter_map(|tag| symbol.name.strip_prefix(tag.as_bytes())).next();
    [Some(symbol.name), untagged].into_iter().flatten().filter(move |_| is_found)
}

/// How much of the start of `gap` the marks cover, at least.
fn length_of_start(marks: &str, gap: &[u8]) -> Option<usize> {
    let mut runs = marks.split(' ');
    let first = runs.next().filter(|first| gap.starts_with(first.as_bytes()))?;
    runs.try_fold(first.len(), |at, run| Some(at + memchr::memmem::find(&gap[at..], run.as_bytes())? + run.len()))
}

fn length_of_end(marks: &str, gap: &[u8]) -> Option<usize> {
    let mut runs = marks.rsplit(' ');
    let last = runs.next().filter(|last| gap.ends_with(last.as_bytes()))?;
    let start = runs.try_fold(gap.len() - last.len(), |at, run| memchr::memmem::rfind(&gap[..at], run.as_bytes()));
    Some(gap.len() - start?)
}

fn fills(marks: &str, gap: &[u8]) -> bool {
    match marks.rsplit_once(' ') {
        Some((start, end)) => gap.strip_suffix(end.as_bytes()).and_then(|gap| length_of_start(start, gap)).is_some(),
        None => marks.as_bytes() == gap,
    }
}
