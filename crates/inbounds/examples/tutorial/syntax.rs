//! Tally's syntax. Nothing here has to do with inbounds but the type of errors.

use inbounds::{Error, Result};

#[derive(Clone, Copy)]
pub struct Place {
    pub line: u32,
    pub column: u32,
}

impl Place {
    pub fn error(self, cause: impl std::fmt::Display) -> Error {
        Error::new(format_args!("{}:{}: {cause}", self.line, self.column))
    }
}

pub struct Expr<'a> {
    pub place: Place,
    pub kind: Kind<'a>,
}

/// Everything is an expression, and every value is a `double`.
pub enum Kind<'a> {
    Number(f64),
    Variable(&'a str),
    Binary(&'a str, Box<[Expr<'a>; 2]>),
    Call(&'a str, Vec<Expr<'a>>),
    Let(&'a str, Box<Expr<'a>>),
    Assign(&'a str, Box<Expr<'a>>),
    If(Box<[Expr<'a>; 3]>),
    While(Box<[Expr<'a>; 2]>),
    Return(Box<Expr<'a>>),
    /// Its value is that of its last expression, or 0.
    Block(Vec<Expr<'a>>),
}

pub struct Definition<'a> {
    pub place: Place,
    pub name: &'a str,
    pub parameters: Vec<&'a str>,
    /// `None` for an `extern`.
    pub body: Option<Expr<'a>>,
}

pub enum Item<'a> {
    Definition(Definition<'a>),
    Expression(Expr<'a>),
}

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 3] = [&["<", ">", "=="], &["+", "-"], &["*", "/"]];
/// The parser and the compiler recurse over expressions.
const MAX_DEPTH: usize = 100;

pub fn parse(source: &str) -> Result<Vec<Item<'_>>> {
    let mut parser = Parser { tokens: tokens(source), next: 0, depth: 0 };
    let mut items = Vec::new();
    while !parser.peek().is_empty() {
        items.push(parser.item()?);
        parser.eat(";");
    }
    Ok(items)
}

/// The last is empty.
fn tokens(source: &str) -> Vec<(&str, Place)> {
    let mut tokens = Vec::new();
    let mut end = Place { line: 1, column: 1 };
    for (line, text) in (1..).zip(source.lines()) {
        let text = text.split('#').next().unwrap_or_default();
        let mut rest = text.trim_start();
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|c: char| !c.is_alphanumeric() && !"_.".contains(c)).unwrap_or(rest.len());
            let length = if rest.starts_with("==") { 2 } else { word.max(first.len_utf8()) };
            tokens.push((&rest[..length], Place { line, column: (text.len() - rest.len() + 1) as u32 }));
            rest = rest[length..].trim_start();
        }
        end = Place { line, column: text.len() as u32 + 1 };
    }
    tokens.push(("", end));
    tokens
}

struct Parser<'a> {
    tokens: Vec<(&'a str, Place)>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.tokens[self.next].0
    }

    fn place(&self) -> Place {
        self.tokens[self.next].1
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.place().error(format_args!("expected '{token}'"))) }
    }

    fn name(&mut self) -> Result<&'a str> {
        let name = self.peek();
        if !name.starts_with(char::is_alphabetic) || name.contains('.') {
            return Err(self.place().error("expected a name"));
        }
        self.next += 1;
        Ok(name)
    }

    fn list<T>(&mut self, [open, between, close]: [&str; 3], member: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect(open)?;
        let mut members = Vec::new();
        while !self.eat(close) {
            members.push(member(self)?);
            if self.peek() != close {
                self.expect(between)?;
            }
        }
        Ok(members)
    }

    fn item(&mut self) -> Result<Item<'a>> {
        let place = self.place();
        let has_body = self.eat("fn");
        if !has_body && !self.eat("extern") {
            return self.expression().map(Item::Expression);
        }
        let name = self.name()?;
        let parameters = self.list(["(", ",", ")"], Self::name)?;
        let body = if has_body { Some(self.block()?) } else { None };
        Ok(Item::Definition(Definition { place, name, parameters, body }))
    }

    fn block(&mut self) -> Result<Expr<'a>> {
        Ok(Expr { place: self.place(), kind: Kind::Block(self.list(["{", ";", "}"], Self::expression)?) })
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(self.place().error("the expression is nested too deeply")) } else { Ok(()) }
    }

    fn expression(&mut self) -> Result<Expr<'a>> {
        self.operation(0)
    }

    fn operation(&mut self, level: usize) -> Result<Expr<'a>> {
        let depth = self.depth;
        self.descend()?;
        let mut left = if level == OPERATORS.len() { self.operand()? } else { self.operation(level + 1)? };
        while OPERATORS.get(level).is_some_and(|operators| operators.contains(&self.peek())) {
            let (operator, place) = self.tokens[self.next];
            self.next += 1;
            self.descend()?;
            left = Expr { place, kind: Kind::Binary(operator, Box::new([left, self.operation(level + 1)?])) };
        }
        self.depth = depth;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expr<'a>> {
        let place = self.place();
        let zero = || Expr { place, kind: Kind::Number(0.0) };
        let kind = if self.peek() == "{" {
            return self.block();
        } else if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        } else if self.eat("-") {
            Kind::Binary("-", Box::new([zero(), self.operation(OPERATORS.len())?]))
        } else if self.eat("let") {
            let name = self.name()?;
            self.expect("=")?;
            Kind::Let(name, Box::new(self.expression()?))
        } else if self.eat("if") {
            Kind::If(Box::new([
                self.expression()?,
                self.block()?,
                if self.eat("else") { self.expression()? } else { zero() },
            ]))
        } else if self.eat("while") {
            Kind::While(Box::new([self.expression()?, self.block()?]))
        } else if self.eat("return") {
            Kind::Return(Box::new(self.expression()?))
        } else if self.peek().starts_with(|c: char| c.is_ascii_digit()) {
            let number = self.peek().parse().map_err(|_| place.error("this is not a number"))?;
            self.next += 1;
            Kind::Number(number)
        } else {
            let name = self.name().map_err(|_| place.error("expected an expression"))?;
            match self.peek() {
                "(" => Kind::Call(name, self.list(["(", ",", ")"], Self::expression)?),
                _ if self.eat("=") => Kind::Assign(name, Box::new(self.expression()?)),
                _ => Kind::Variable(name),
            }
        };
        Ok(Expr { place, kind })
    }
}
