//! Numeric blocks such as `[[#%x,END:START+8]]`: formats, expressions and their values.

use num_bigint::BigInt;

use crate::format::Format;
use crate::source::{Error, error};
use crate::text::{self, eat, show, skip_blanks};
use crate::variables::{NumericVariable, Variables, take_name};

const MAX_NESTING: usize = 200;
const MAX_BITS: u64 = 1 << 16;

#[derive(Clone, Copy)]
enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
}

enum Term<'a> {
    Constant(BigInt),
    Variable(&'a [u8]),
    Apply(Operator),
}

/// Terms in postfix order, so that a long sum needs no recursion.
pub struct Expression<'a> {
    terms: Vec<Term<'a>>,
}

pub enum NoValue<'a> {
    Undefined(Vec<&'a [u8]>),
    Overflow,
}

impl<'a> Expression<'a> {
    pub fn evaluate(&self, variables: &Variables<'a>) -> Result<BigInt, NoValue<'a>> {
        let mut stack: Vec<Option<BigInt>> = Vec::new();
        let mut undefined = Vec::new();
        for term in &self.terms {
            let value = match term {
                Term::Constant(value) => Some(value.clone()),
                Term::Variable(name) => {
                    let value = variables.numbers.get(name).and_then(|variable| variable.value.clone());
                    undefined.extend(value.is_none().then_some(*name));
                    value
                }
                Term::Apply(operator) => {
                    let operands = stack.pop().flatten().zip(stack.pop().flatten());
                    let value = operands.and_then(|(right, left)| match operator {
                        Operator::Add => Some(left + right),
                        Operator::Sub => Some(left - right),
                        Operator::Mul => Some(left * right),
                        Operator::Div => left.checked_div(&right),
                        Operator::Min => Some(left.min(right)),
                        Operator::Max => Some(left.max(right)),
                    });
                    value.filter(|value| value.bits() <= MAX_BITS)
                }
            };
            stack.push(value);
        }
        stack.pop().flatten().ok_or(if undefined.is_empty() {
            NoValue::Overflow
        } else {
            NoValue::Undefined(undefined)
        })
    }
}

pub struct Block<'a> {
    pub format: Format,
    pub defines: Option<&'a [u8]>,
    pub expression: Option<Expression<'a>>,
}

/// Parses what follows `[[#`, or with `legacy` the older `@LINE+n`. `line` is that of the directive, if in a file.
pub fn parse_block<'a>(
    mut text: &'a [u8],
    legacy: bool,
    line: Option<usize>,
    variables: &mut Variables<'a>,
) -> Result<Block<'a>, Error<'a>> {
    let (mut conversion, mut precision, mut with_0x) = (None, 0, false);
    if let Some((specifier, rest)) = text::split_once(text, b',').filter(|(before, _)| !before.contains(&b'(')) {
        (conversion, precision, with_0x) = Format::parse(text::trim(specifier))?;
        text = rest;
    }
    let definition = text::split_once(text, b':').map(|(name, rest)| {
        text = rest;
        name
    });
    skip_blanks(&mut text);
    let constrained = eat(&mut text, "==");
    let rest = text::trim(text);
    let constraint_place = (!constrained).then_some(rest.len());
    let mut parser = Parser { rest, terms: Vec::new(), legacy, constraint_place, line, variables };
    let mut implied = Ok(None);
    if !parser.rest.is_empty() {
        implied = parser.sum(0, b"")?.format;
    } else if constrained {
        return error(parser.rest, "empty numeric expression should not have a constraint");
    }
    let expression = Some(Expression { terms: parser.terms }).filter(|it| !it.terms.is_empty());
    let format = match conversion {
        Some(conversion) => Format { conversion, precision, with_0x },
        None => implied?.unwrap_or(Format { precision, ..Format::UNSIGNED }),
    };
    let defines = definition.map(|name| declare(name, format, line, variables)).transpose()?;
    Ok(Block { format, defines, expression })
}

fn declare<'a>(
    mut text: &'a [u8],
    format: Format,
    line: Option<usize>,
    variables: &mut Variables<'a>,
) -> Result<&'a [u8], Error<'a>> {
    skip_blanks(&mut text);
    let name = take_name(&mut text)?;
    skip_blanks(&mut text);
    if name.starts_with(b"@") {
        error(name, "definition of pseudo numeric variable unsupported")
    } else if variables.string_names.contains(name) {
        error(name, format!("string variable with name '{}' already exists", show(name)))
    } else if !text.is_empty() {
        error(text, "unexpected characters after numeric variable name")
    } else if variables.numbers.entry(name).or_insert(NumericVariable { format, line, value: None }).format != format {
        error(text, "format different from previous variable definition")
    } else {
        Ok(name)
    }
}

/// What is known of a parsed subexpression. A conflict of formats only matters if the block states none.
struct Operand<'a> {
    text: &'a [u8],
    format: Result<Option<Format>, Error<'a>>,
}

struct Parser<'a, 'v> {
    rest: &'a [u8],
    terms: Vec<Term<'a>>,
    legacy: bool,
    /// The length of the whole expression if it has no `==`, since a bad start could be a misspelled one.
    constraint_place: Option<usize>,
    line: Option<usize>,
    variables: &'v mut Variables<'a>,
}

impl<'a> Parser<'a, '_> {
    fn since(&self, start: &'a [u8]) -> &'a [u8] {
        &start[..start.len() - self.rest.len()]
    }

    fn sum(&mut self, depth: usize, closers: &[u8]) -> Result<Operand<'a>, Error<'a>> {
        if depth > MAX_NESTING {
            return error(self.rest, format!("expression nested more than {MAX_NESTING} deep"));
        }
        let start = self.rest;
        let mut left = self.operand(depth)?;
        loop {
            if self.legacy && self.terms.len() > 1 && !self.rest.is_empty() {
                return error(self.rest, format!("unexpected characters at end of expression '{}'", show(self.rest)));
            }
            skip_blanks(&mut self.rest);
            let operator = match self.rest.first() {
                None => return Ok(left),
                Some(closer) if closers.contains(closer) => return Ok(left),
                Some(b'+') => Operator::Add,
                Some(b'-') => Operator::Sub,
                Some(&other) => return error(self.rest, format!("unsupported operation '{}'", other as char)),
            };
            self.rest = &self.rest[1..];
            let right = self.required_operand(|parser| parser.operand(depth))?;
            left = self.apply(operator, start, left, right);
        }
    }

    fn required_operand(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<Operand<'a>, Error<'a>>,
    ) -> Result<Operand<'a>, Error<'a>> {
        skip_blanks(&mut self.rest);
        if self.rest.is_empty() { error(self.rest, "missing operand in expression") } else { parse(self) }
    }

    fn apply(&mut self, operator: Operator, start: &'a [u8], left: Operand<'a>, right: Operand<'a>) -> Operand<'a> {
        self.terms.push(Term::Apply(operator));
        let text = self.since(start);
        let format = match (left.format, right.format) {
            (Ok(Some(first)), Ok(Some(second))) if first != second => {
                let (left, right) = (show(left.text), show(right.text));
                let between = format!("between '{left}' ({first}) and '{right}' ({second})");
                error(text, format!("implicit format conflict {between}, need an explicit format specifier"))
            }
            (Ok(first), Ok(second)) => Ok(first.or(second)),
            (Err(conflict), _) | (_, Err(conflict)) => Err(conflict),
        };
        Operand { text, format }
    }

    fn operand(&mut self, depth: usize) -> Result<Operand<'a>, Error<'a>> {
        let start = self.rest;
        if self.legacy && !self.terms.is_empty() {
            return self.constant();
        }
        if eat(&mut self.rest, "(") {
            let inner = self.required_operand(|parser| parser.sum(depth + 1, b")"))?;
            let closed = eat(&mut self.rest, ")");
            return if closed { Ok(inner) } else { error(self.rest, "missing ')' at end of nested expression") };
        }
        let Ok(name) = take_name(&mut self.rest) else { return self.constant() };
        if text::trim(self.rest).starts_with(b"(") {
            return self.call(name, start, depth);
        }
        if name.starts_with(b"@") {
            if name != b"@LINE" {
                return error(name, format!("invalid pseudo numeric variable '{}'", show(name)));
            }
            self.terms.push(self.line.map_or(Term::Variable(name), |line| Term::Constant(line.into())));
            return Ok(Operand { text: name, format: Ok(Some(Format::UNSIGNED)) });
        }
        let unknown = NumericVariable { format: Format::UNSIGNED, line: None, value: None };
        let variable = self.variables.numbers.entry(name).or_insert(unknown);
        if self.line.is_some() && variable.line == self.line {
            let message = format!("numeric variable '{}' defined earlier in the same CHECK directive", show(name));
            return error(name, message);
        }
        self.terms.push(Term::Variable(name));
        Ok(Operand { text: name, format: Ok(Some(variable.format)) })
    }

    fn constant(&mut self) -> Result<Operand<'a>, Error<'a>> {
        let start = self.rest;
        let negative = eat(&mut self.rest, "-");
        let (skipped, radix) = match self.rest {
            _ if self.legacy => (0, 10),
            [b'0', b'x' | b'X', ..] => (2, 16),
            [b'0', b'b' | b'B', ..] => (2, 2),
            [b'0', b'o', ..] => (2, 8),
            [b'0', b'0'..=b'9', ..] => (1, 8),
            _ => (0, 10),
        };
        self.rest = &self.rest[skipped..];
        let digits = text::take_while(&mut self.rest, |byte| char::from(byte).is_digit(radix));
        let Some(value) = BigInt::parse_bytes(digits, radix) else {
            let constraint = if self.constraint_place == Some(start.len()) { "matching constraint or " } else { "" };
            return error(start, format!("invalid {constraint}operand format"));
        };
        self.terms.push(Term::Constant(if negative { -value } else { value }));
        Ok(Operand { text: self.since(start), format: Ok(None) })
    }

    fn call(&mut self, name: &'a [u8], start: &'a [u8], depth: usize) -> Result<Operand<'a>, Error<'a>> {
        let operator = match name {
            b"add" => Operator::Add,
            b"sub" => Operator::Sub,
            b"mul" => Operator::Mul,
            b"div" => Operator::Div,
            b"min" => Operator::Min,
            b"max" => Operator::Max,
            _ => return error(name, format!("call to undefined function '{}'", show(name))),
        };
        self.rest = text::trim(&text::trim(self.rest)[1..]);
        let mut arguments = Vec::new();
        while !matches!(self.rest, [] | [b')', ..]) {
            if !arguments.is_empty() && eat(&mut self.rest, ",") {
                skip_blanks(&mut self.rest);
            }
            match self.rest {
                [b',' | b')', ..] => return error(self.rest, "missing argument"),
                [] => break,
                _ => arguments.push(self.sum(depth + 1, b",)")?),
            }
        }
        if !eat(&mut self.rest, ")") {
            return error(self.rest, "missing ')' at end of call expression");
        }
        match <[Operand; 2]>::try_from(arguments) {
            Ok([left, right]) => Ok(self.apply(operator, start, left, right)),
            Err(given) => error(name, format!("function '{}' takes 2 arguments but {} given", show(name), given.len())),
        }
    }
}
