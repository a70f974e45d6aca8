//! Queries in OpenGrok's language, and what they find in one file.

mod parse;
pub(crate) mod term;

use std::cell::OnceCell;
use std::fmt;

use crate::matches::{Line, lines_of};
use term::{Field, Term};

const MAX_QUERY_BYTES: usize = 4096;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct QueryError {
    /// In characters, from 1.
    pub column: usize,
    pub message: String,
}

impl fmt::Display for QueryError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "column {}: {}", self.column, self.message)
    }
}

impl std::error::Error for QueryError {}

#[derive(Debug)]
pub struct Query {
    pub(crate) root: Node,
    pub(crate) terms: Vec<Term>,
}

#[derive(Debug)]
pub(crate) enum Node {
    /// A place in `Query::terms`.
    Term(usize),
    Not(Box<Node>),
    All(Vec<Node>),
    Any(Vec<Node>),
}

impl Node {
    /// Three-valued logic: `None` where the result depends on a term that is not known.
    pub fn holds(&self, term_holds: &mut impl FnMut(usize) -> Option<bool>) -> Option<bool> {
        let (children, decisive) = match self {
            Node::Term(term) => return term_holds(*term),
            Node::Not(node) => return node.holds(term_holds).map(|holds| !holds),
            Node::All(children) => (children, false),
            Node::Any(children) => (children, true),
        };
        let mut result = Some(!decisive);
        for child in children {
            match child.holds(term_holds) {
                Some(holds) if holds == decisive => return Some(decisive),
                Some(_) => {}
                None => result = None,
            }
        }
        result
    }
}

impl Query {
    pub fn parse(text: &str) -> Result<Query, QueryError> {
        parse::parse(text)
    }

    /// Whether the path leaves it open that a file matches.
    pub(crate) fn admits_path(&self, path: &[u8]) -> bool {
        let on_path = |term: &Term| (term.field == Field::Path).then(|| !term.find(path, &OnceCell::new()).is_empty());
        self.terms.iter().all(|term| term.field != Field::Path)
            || self.root.holds(&mut |term| on_path(&self.terms[term])) != Some(false)
    }

    /// The first `most` matching lines of a text, or `None` if it does not match.
    pub(crate) fn lines(&self, path: &[u8], text: &[u8], most: usize) -> Option<Vec<Line>> {
        let symbols = OnceCell::new();
        let find = |term: &Term| term.find(if term.field == Field::Path { path } else { text }, &symbols);
        let mut found = vec![None; self.terms.len()];
        let mut holds = |term: usize| Some(!found[term].get_or_insert_with(|| find(&self.terms[term])).is_empty());
        if self.root.holds(&mut holds) != Some(true) {
            return None;
        }
        let shown = self.terms.iter().zip(found).filter(|(term, _)| !term.is_negated && term.field != Field::Path);
        Some(lines_of(text, shown.flat_map(|(term, found)| found.unwrap_or_else(|| find(term))).collect(), most))
    }
}
