//! From the text of a query to its tree. `NOT` binds tightest, then `AND`, which a space also means, then `OR`.

use super::term::{Field, Letter, Term};
use super::{MAX_QUERY_BYTES, Node, Query, QueryError};

const MAX_TERMS: usize = 64;
const MAX_DEPTH: usize = 32;

type Parsed<T> = Result<T, QueryError>;

pub fn parse(text: &str) -> Parsed<Query> {
    let mut parser = Parser { text, rest: text, terms: Vec::new() };
    if text.len() > MAX_QUERY_BYTES {
        return parser.fail(format!("the query is longer than the limit of {MAX_QUERY_BYTES} bytes"));
    }
    let root = parser.any(Context { field: Field::Full, is_negated: false, depth: 0 })?;
    if !parser.rest.is_empty() {
        return parser.fail("this `)` closes nothing");
    }
    Ok(Query { root, terms: parser.terms })
}

#[derive(Clone, Copy)]
struct Context {
    field: Field,
    is_negated: bool,
    depth: usize,
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    terms: Vec<Term>,
}

fn ends_term(c: char) -> bool {
    c.is_whitespace() || "()\"".contains(c)
}

impl<'a> Parser<'a> {
    fn fail<T>(&self, message: impl Into<String>) -> Parsed<T> {
        self.fail_at(self.rest, message)
    }

    fn fail_at<T>(&self, rest: &str, message: impl Into<String>) -> Parsed<T> {
        let column = self.text[..self.text.len() - rest.len()].chars().count() + 1;
        Err(QueryError { column, message: message.into() })
    }

    /// What stands before the next space, parenthesis or quote.
    fn peek(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        &self.rest[..self.rest.find(ends_term).unwrap_or(self.rest.len())]
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn eat_word(&mut self, words: &[&str]) -> bool {
        let word = self.peek();
        words.contains(&word) && self.eat(word)
    }

    fn any(&mut self, context: Context) -> Parsed<Node> {
        let mut choices = vec![self.all(context)?];
        while self.eat_word(&["OR", "||"]) {
            choices.push(self.all(context)?);
        }
        Ok(if choices.len() == 1 { choices.remove(0) } else { Node::Any(choices) })
    }

    fn all(&mut self, context: Context) -> Parsed<Node> {
        let mut needs = vec![self.operand(context)?];
        while !(matches!(self.peek(), "OR" | "||") || self.rest.is_empty() || self.rest.starts_with(')')) {
            self.eat_word(&["AND", "&&"]);
            needs.push(self.operand(context)?);
        }
        Ok(if needs.len() == 1 { needs.remove(0) } else { Node::All(needs) })
    }

    fn operand(&mut self, context: Context) -> Parsed<Node> {
        let context = Context { depth: context.depth + 1, ..context };
        if context.depth > MAX_DEPTH {
            return self.fail(format!("the query is nested more than {MAX_DEPTH} deep"));
        }
        if self.eat_word(&["NOT", "!"]) || self.eat("-") {
            return Ok(Node::Not(self.operand(Context { is_negated: !context.is_negated, ..context })?.into()));
        }
        if self.eat("+") {
            return self.operand(context);
        }
        let mut field = context.field;
        if let Some((name, after)) = self.peek().split_once(':') {
            if let Some(named) = Field::from_name(name) {
                field = named;
                self.rest = &self.rest[name.len() + 1..];
            } else if !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_lowercase())
                && (after.starts_with(|c| c != ':') || self.rest[name.len() + 1..].starts_with(['(', '"']))
            {
                let known = "the fields are full, refs, defs, uses and path, and `\\:` is a colon";
                return self.fail(format!("`{name}` is not a field; {known}"));
            }
        }
        let word = self.peek();
        let start = self.rest;
        if self.eat("(") {
            let group = self.any(Context { field, ..context })?;
            return if self.eat(")") { Ok(group) } else { self.fail_at(start, "this `(` is not closed") };
        }
        let term = match word {
            "AND" | "OR" | "&&" | "||" => return self.fail(format!("expected a term, found `{word}`")),
            _ if start.is_empty() => return self.fail("expected a term, found the end"),
            _ if start.starts_with(')') => return self.fail("expected a term, found `)`"),
            _ if self.eat("\"") => Term::of_letters(field, &self.phrase(start)?),
            _ => match self.regex(field)? {
                Some(regex) => Term::of_regex(field, regex),
                None => Term::of_letters(field, &self.letters(ends_term, true)?),
            },
        };
        if self.terms.len() == MAX_TERMS {
            return self.fail_at(start, format!("the query has more than {MAX_TERMS} terms"));
        }
        self.terms.push(term.or_else(|message| self.fail_at(start, message))?.negated_if(context.is_negated));
        Ok(Node::Term(self.terms.len() - 1))
    }

    fn phrase(&mut self, start: &str) -> Parsed<Vec<Letter>> {
        let letters = self.letters(|c| c == '"', false)?;
        if !self.eat("\"") {
            return self.fail_at(start, "this `\"` is not closed");
        }
        if self.rest.starts_with(['~', '^']) { self.unsupported() } else { Ok(letters) }
    }

    fn unsupported<T>(&self) -> Parsed<T> {
        self.fail("fuzzy, proximity and boosted searches are not supported; `\\~` and `\\^` are the characters")
    }

    /// The text between two slashes. A path such as `/Transforms/GVN` is none.
    fn regex(&mut self, field: Field) -> Parsed<Option<&'a str>> {
        let Some(body) = self.rest.strip_prefix('/') else { return Ok(None) };
        let mut is_escaped = false;
        let end = body.find(|c| {
            !std::mem::replace(&mut is_escaped, false) && {
                is_escaped = c == '\\';
                c == '/'
            }
        });
        match end.filter(|&end| body[end + 1..].chars().next().is_none_or(ends_term)) {
            Some(end) => {
                self.rest = &body[end + 1..];
                Ok(Some(&body[..end]))
            }
            None if field == Field::Path => Ok(None),
            None => self.fail("a regex must end with `/` and a space; `\\/` is a slash"),
        }
    }

    fn letters(&mut self, is_end: fn(char) -> bool, is_bare: bool) -> Parsed<Vec<Letter>> {
        let mut letters = Vec::new();
        loop {
            let mut chars = self.rest.chars();
            letters.push(match chars.next() {
                None => return Ok(letters),
                Some(c) if is_end(c) => return Ok(letters),
                Some('\\') => Letter::Char(chars.next().map_or_else(|| self.fail("nothing follows this `\\`"), Ok)?),
                Some('*') if is_bare => Letter::AnyRun,
                Some('?') if is_bare => Letter::AnyOne,
                Some('~' | '^') if is_bare && !letters.is_empty() => return self.unsupported(),
                Some(c) => Letter::Char(c),
            });
            self.rest = chars.as_str();
        }
    }
}
