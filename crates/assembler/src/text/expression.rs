//! Expressions. In Intel's syntax they also hold the registers of an address.

use smallvec::SmallVec;

use super::cursor::{Cursor, lower_case};
use super::macros::DEPTH_LIMIT;
use super::{Parsed, Reader, Syntax};
use crate::listing::{Label, Modifier, Reference, Target};
use crate::names::MODIFIERS;
use crate::object::Sum;
use crate::unit::Statement;
use crate::x86::instruction::Register;

/// Each operator with its precedence in GNU's syntax and in Intel's. A longer one comes before its prefix.
const OPERATORS: [(&str, u8, u8); 19] = [
    ("||", 1, 1),
    ("&&", 2, 2),
    ("==", 3, 6),
    ("!=", 3, 6),
    ("<>", 3, 6),
    ("<=", 3, 6),
    (">=", 3, 6),
    ("<<", 6, 7),
    (">>", 6, 7),
    ("<", 3, 6),
    (">", 3, 6),
    ("+", 4, 8),
    ("-", 4, 8),
    ("|", 5, 3),
    ("^", 5, 4),
    ("&", 5, 5),
    ("*", 6, 9),
    ("/", 6, 9),
    ("%", 6, 9),
];

pub(super) struct Expression {
    pub sum: Sum<Target>,
    pub modifier: Modifier,
    /// Each with its factor.
    pub registers: SmallVec<[(Register, i64); 2]>,
    pub has_brackets: bool,
}

impl From<Sum<Target>> for Expression {
    fn from(sum: Sum<Target>) -> Expression {
        Expression { sum, modifier: Modifier::None, registers: SmallVec::new(), has_brackets: false }
    }
}

impl Expression {
    fn number(&self) -> Parsed<i64> {
        let number = self.sum.as_number().filter(|_| self.registers.is_empty());
        number.ok_or_else(|| "a value that is not known where a number is needed".to_owned())
    }

    fn scaled(mut self, factor: i64) -> Parsed<Expression> {
        self.sum = match (factor, self.sum.as_number()) {
            (_, Some(number)) => Sum::number(number.wrapping_mul(factor)),
            (1, _) => self.sum,
            (-1, _) => self.sum.negated(),
            _ => return Err("a multiple of a symbol".to_owned()),
        };
        self.registers.iter_mut().for_each(|(_, scale)| *scale = scale.wrapping_mul(factor));
        Ok(self)
    }
}

fn compute(operator: &str, left: i64, right: i64) -> Parsed<i64> {
    let truth = |holds: bool| -i64::from(holds);
    Ok(match operator {
        "||" => i64::from(left != 0 || right != 0),
        "&&" => i64::from(left != 0 && right != 0),
        "==" => truth(left == right),
        "!=" | "<>" => truth(left != right),
        "<=" => truth(left <= right),
        ">=" => truth(left >= right),
        "<" => truth(left < right),
        ">" => truth(left > right),
        "<<" | ">>" if !(0..64).contains(&right) => return Err("a shift by 64 or more".to_owned()),
        "<<" => left << right,
        ">>" => (left as u64 >> right) as i64,
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        _ if right == 0 => return Err("a division by zero".to_owned()),
        "/" => left.wrapping_div(right),
        _ => left.wrapping_rem(right),
    })
}

fn parse_number(word: &str) -> Option<i64> {
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x', ..] => (&word[2..], 16),
        [.., b'h'] => (&word[..word.len() - 1], 16),
        [b'0', b'b', ..] => (&word[2..], 2),
        [b'0', ..] => (word, 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits.trim_end_matches(['u', 'l']), radix).ok().map(|number| number as i64)
}

impl Reader<'_, '_> {
    pub(super) fn expression(&mut self, cursor: &mut Cursor) -> Parsed<Expression> {
        self.binary(cursor, 0)
    }

    pub(super) fn number(&mut self, cursor: &mut Cursor) -> Parsed<i64> {
        self.expression(cursor)?.number()
    }

    /// An expression without registers or modifiers.
    pub(super) fn sum(&mut self, cursor: &mut Cursor) -> Parsed<Sum<Target>> {
        let expression = self.expression(cursor)?;
        let is_plain = expression.registers.is_empty() && expression.modifier == Modifier::None;
        if is_plain { Ok(expression.sum) } else { Err("this expression".to_owned()) }
    }

    /// The same value as at most one symbol plus a number. A difference gets a symbol of its own.
    pub(super) fn reference(&mut self, expression: &Expression) -> (Option<Reference>, i64) {
        let Expression { sum, modifier, .. } = *expression;
        if sum.minus.is_none() {
            return (sum.plus.map(|target| Reference { target, modifier }), sum.addend);
        }
        self.state.sum_count += 1;
        let name =
            self.m.sym(format!(".L sum {:?} {}", self.state.function.map(|id| id.index()), self.state.sum_count));
        self.unit.statements.push((name, Statement::Equal(sum)));
        (Some(Reference { target: Target::Named(name), modifier }), 0)
    }

    fn binary(&mut self, cursor: &mut Cursor, least: u8) -> Parsed<Expression> {
        let mut left = self.unary(cursor)?;
        loop {
            if self.syntax == Syntax::Intel && cursor.peek() == Some(b'[') {
                let right = self.unary(cursor)?;
                left = self.add(left, right)?;
                continue;
            }
            let mut ahead = *cursor;
            let Some(&(operator, gnu, intel)) = OPERATORS.iter().find(|entry| ahead.eat(entry.0)) else {
                return Ok(left);
            };
            let precedence = if self.syntax == Syntax::Intel { intel } else { gnu };
            if precedence <= least {
                return Ok(left);
            }
            *cursor = ahead;
            let right = self.binary(cursor, precedence)?;
            left = match (operator, left.number()) {
                ("+", _) => self.add(left, right)?,
                ("-", _) => self.add(left, right.scaled(-1)?)?,
                ("*", Ok(factor)) => right.scaled(factor)?,
                ("*", _) => left.scaled(right.number()?)?,
                (_, number) => Sum::number(compute(operator, number?, right.number()?)?).into(),
            };
        }
    }

    fn add(&self, mut left: Expression, right: Expression) -> Parsed<Expression> {
        let mut sum = left.sum.add(right.sum).ok_or("a sum of symbols")?;
        let label = |term: Option<Target>| match term? {
            Target::Label(label) => Some(label),
            Target::Named(name) => self.state.named_labels.get(&name).copied(),
            _ => None,
        };
        if let Some(distance) =
            label(sum.minus).zip(label(sum.plus)).and_then(|(from, to)| self.unit.distance(from, to))
        {
            sum = Sum::number(sum.addend).offset(distance);
        }
        left.registers.extend(right.registers);
        let modifier = if left.modifier == Modifier::None { right.modifier } else { left.modifier };
        Ok(Expression {
            sum,
            modifier,
            registers: left.registers,
            has_brackets: left.has_brackets || right.has_brackets,
        })
    }

    fn unary(&mut self, cursor: &mut Cursor) -> Parsed<Expression> {
        if self.depth >= DEPTH_LIMIT {
            return Err(format!("nesting more than {DEPTH_LIMIT} deep"));
        }
        self.depth += 1;
        let mut result = if cursor.eat("-") {
            self.unary(cursor)?.scaled(-1)?
        } else if cursor.eat("+") {
            self.unary(cursor)?
        } else if cursor.eat("~") {
            Sum::number(!self.unary(cursor)?.number()?).into()
        } else if cursor.eat("!") {
            Sum::number((self.unary(cursor)?.number()? == 0).into()).into()
        } else if cursor.eat("(") {
            self.enclosed(cursor, ")")?
        } else if self.syntax == Syntax::Intel && cursor.eat("[") {
            Expression { has_brackets: true, ..self.enclosed(cursor, "]")? }
        } else if cursor.eat("'") {
            let character = cursor.character()?;
            cursor.eat("'");
            Sum::number(character.into()).into()
        } else {
            self.term(cursor)?
        };
        if cursor.eat("@") {
            let name = cursor.word().unwrap_or_default();
            let known = MODIFIERS.iter().find(|entry| entry.0.as_bytes().eq_ignore_ascii_case(name));
            result.modifier = known.ok_or_else(|| format!("the relocation @{}", name.escape_ascii()))?.1;
        }
        self.depth -= 1;
        Ok(result)
    }

    fn enclosed(&mut self, cursor: &mut Cursor, end: &str) -> Parsed<Expression> {
        let inner = self.expression(cursor)?;
        cursor.expect(end)?;
        Ok(inner)
    }

    fn term(&mut self, cursor: &mut Cursor) -> Parsed<Expression> {
        let is_quoted = cursor.peek() == Some(b'"');
        let name = cursor.name()?;
        let word = if is_quoted { String::new() } else { lower_case(&name) };
        let target = if word == "." {
            Target::Label(self.unit.here())
        } else if word.starts_with(|c: char| c.is_ascii_digit()) {
            let label = |suffix| word.strip_suffix(suffix).and_then(|digits: &str| digits.parse::<u64>().ok());
            Target::Label(match (label('b'), label('f')) {
                (Some(number), _) => {
                    *self.state.behind.get(&number).ok_or_else(|| format!("the undefined label '{word}'"))?
                }
                (_, Some(number)) => *self.state.ahead.entry(number).or_insert_with(|| self.unit.new_label()),
                _ => return Ok(Sum::number(parse_number(&word).ok_or_else(|| format!("the number '{word}'"))?).into()),
            })
        } else if self.syntax == Syntax::Intel
            && let Some(register) = Register::from_name(&word)
        {
            return Ok(Expression { registers: smallvec::smallvec![(register, 1)], ..Sum::number(0).into() });
        } else if self.syntax == Syntax::Intel && is_other_register(&word) {
            return Err(format!("the register {word}"));
        } else if let Some(&number) = self.state.definitions.constants.get(&self.m.sym(&name)) {
            return Ok(Sum::number(number).into());
        } else {
            self.block_label(&name).map_or_else(|| Target::Named(self.m.sym(&name)), Target::Label)
        };
        Ok(Sum::of(target).into())
    }

    /// The label of the function's own that `asm goto` has put into the text.
    fn block_label(&self, name: &[u8]) -> Option<Label> {
        let (function, label) = str::from_utf8(name.strip_prefix(b".LBB")?).ok()?.split_once('_')?;
        let label: u32 = label.parse().ok()?;
        (function.parse() == Ok(self.state.function?.index()) && (label as usize) < self.unit.labels.len())
            .then_some(Label(label))
    }
}

/// A register that no instruction here takes, and that must not pass for a symbol.
fn is_other_register(word: &str) -> bool {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.len() < word.len() && matches!(stem, "xmm" | "ymm" | "zmm" | "mm" | "tmm" | "k" | "cr" | "dr" | "r" | "bnd")
}
