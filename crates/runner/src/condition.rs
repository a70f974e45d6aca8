//! The Boolean expressions over features in `REQUIRES`, `UNSUPPORTED`, `XFAIL` and `%if`.

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

const MAX_NESTING: usize = 200;

pub fn holds(expression: &str, features: &[String]) -> Result<bool> {
    let mut parser = Parser { rest: expression, features };
    let value = parser.any(0).and_then(|value| {
        ensure!(parser.rest.trim().is_empty(), "unexpected '{}'", parser.rest.trim());
        Ok(value)
    });
    value.with_context(|| format!("bad condition '{expression}'"))
}

struct Parser<'a> {
    rest: &'a str,
    features: &'a [String],
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn any(&mut self, depth: usize) -> Result<bool> {
        let mut value = self.all(depth)?;
        while self.eat("||") {
            value |= self.all(depth)?;
        }
        Ok(value)
    }

    fn all(&mut self, depth: usize) -> Result<bool> {
        let mut value = self.operand(depth)?;
        while self.eat("&&") {
            value &= self.operand(depth)?;
        }
        Ok(value)
    }

    fn operand(&mut self, depth: usize) -> Result<bool> {
        ensure!(depth <= MAX_NESTING, "nested more than {MAX_NESTING} deep");
        if self.eat("!") {
            return Ok(!self.operand(depth + 1)?);
        }
        if self.eat("(") {
            let value = self.any(depth + 1)?;
            ensure!(self.eat(")"), "expected ')'");
            return Ok(value);
        }
        self.feature()
    }

    /// A name, any part of which may be a `{{regular expression}}`.
    fn feature(&mut self) -> Result<bool> {
        let start = self.rest.trim_start();
        let mut pattern = String::new();
        self.rest = start;
        loop {
            let after = self.rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
            pattern += &regex_lite::escape(&self.rest[..self.rest.len() - after.len()]);
            self.rest = after;
            let Some((regex, rest)) = after.strip_prefix("{{").and_then(|it| it.split_once("}}")) else { break };
            pattern += &format!("(?:{regex})");
            self.rest = rest;
        }
        let name = &start[..start.len() - self.rest.len()];
        ensure!(!name.is_empty(), "expected a feature");
        if !name.contains("{{") {
            return Ok(name == "true" || self.features.iter().any(|feature| feature == name));
        }
        let regex = Regex::new(&format!("^{pattern}$"))?;
        Ok(self.features.iter().any(|feature| regex.is_match(feature)))
    }
}
