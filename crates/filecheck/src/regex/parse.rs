//! The syntax of regular expressions.

use super::{Anchor, ByteSet, Node};

const MAX_NESTING: usize = 200;
const MAX_REPETITIONS: u32 = 255;
const UNBALANCED_PARENTHESES: &str = "parentheses not balanced";
const UNBALANCED_BRACKETS: &str = "brackets ([ ]) not balanced";
const BAD_OPERAND: &str = "repetition-operator operand invalid";
const BAD_COUNT: &str = "invalid repetition count(s)";
const BAD_RANGE: &str = "invalid character range";
const BAD_REFERENCE: &str = "invalid backreference number";

type Result<T> = std::result::Result<T, &'static str>;

/// Parses one fragment of a pattern. `groups` counts the groups of the whole pattern so far.
pub fn parse(text: &[u8], groups: &mut usize, ignore_case: bool) -> Result<Vec<Node>> {
    let mut parser = Parser { rest: text, earlier_groups: *groups, groups, ignore_case };
    let nodes = parser.alternatives(0)?;
    if parser.rest.is_empty() { Ok(nodes) } else { Err(UNBALANCED_PARENTHESES) }
}

struct Parser<'a> {
    rest: &'a [u8],
    earlier_groups: usize,
    groups: &'a mut usize,
    ignore_case: bool,
}

impl Parser<'_> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn alternatives(&mut self, depth: usize) -> Result<Vec<Node>> {
        if depth > MAX_NESTING {
            return Err("groups nested more than 200 deep");
        }
        let mut branches = Vec::new();
        loop {
            let mut branch = Vec::new();
            while self.rest.first().is_some_and(|&byte| byte != b'|' && (byte != b')' || depth == 0)) {
                let atom = self.atom(depth)?;
                branch.push(self.repeated(atom)?);
            }
            if branch.is_empty() {
                return Err("empty (sub)expression");
            }
            let more = self.eat("|");
            if !more && branches.is_empty() {
                return Ok(branch);
            }
            branches.push(branch);
            if !more {
                return Ok(vec![Node::Alternatives(branches)]);
            }
        }
    }

    fn at_repetition(&self) -> bool {
        matches!(self.rest, [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    fn atom(&mut self, depth: usize) -> Result<Node> {
        if self.at_repetition() {
            return Err(BAD_OPERAND);
        }
        Ok(match self.next() {
            Some(b'(') if !self.rest.is_empty() => {
                *self.groups += 1;
                let number = *self.groups;
                let body = if self.rest.starts_with(b")") { Vec::new() } else { self.alternatives(depth + 1)? };
                self.eat(")").then_some(Node::Group(number, body)).ok_or(UNBALANCED_PARENTHESES)?
            }
            Some(b'(' | b')') | None => return Err(UNBALANCED_PARENTHESES),
            Some(b'^') if self.at_repetition() => return Err(BAD_OPERAND),
            Some(b'^') => Node::Anchor(Anchor::LineStart),
            Some(b'$') => Node::Anchor(Anchor::LineEnd),
            Some(b'.') => Node::Set(ByteSet::ALL_BUT_NEWLINE),
            Some(b'[') if self.eat("[:<:]]") => Node::Anchor(Anchor::WordStart),
            Some(b'[') if self.eat("[:>:]]") => Node::Anchor(Anchor::WordEnd),
            Some(b'[') => Node::Set(self.bracket()?),
            Some(b'\\') => self.escape()?,
            Some(byte) => Node::Byte(byte),
        })
    }

    fn escape(&mut self) -> Result<Node> {
        let group = match self.next().ok_or("trailing backslash (\\)")? {
            digit @ b'1'..=b'9' => u32::from(digit - b'0'),
            b'g' if self.eat("{") => self.count().ok().filter(|_| self.eat("}")).ok_or(BAD_REFERENCE)?,
            byte => return Ok(Node::Byte(byte)),
        } as usize;
        // As in FileCheck, the number must make sense in this fragment alone, but counts from the pattern's start.
        (1..=*self.groups - self.earlier_groups)
            .contains(&group)
            .then_some(Node::BackReference(group))
            .ok_or(BAD_REFERENCE)
    }

    fn repeated(&mut self, atom: Node) -> Result<Node> {
        if !self.at_repetition() {
            return Ok(atom);
        }
        let (min, max) = match self.next() {
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            _ => self.bounds()?,
        };
        if self.at_repetition() { Err(BAD_OPERAND) } else { Ok(Node::Repeat { body: Box::new(atom), min, max }) }
    }

    fn bounds(&mut self) -> Result<(u32, Option<u32>)> {
        let min = self.count()?;
        let max = match self.eat(",") {
            false => Some(min),
            true if self.rest.first().is_some_and(u8::is_ascii_digit) => Some(self.count()?),
            true => None,
        };
        if !self.eat("}") {
            return Err(if self.rest.contains(&b'}') { BAD_COUNT } else { "braces not balanced" });
        }
        if max.is_some_and(|max| max < min) { Err(BAD_COUNT) } else { Ok((min, max)) }
    }

    fn count(&mut self) -> Result<u32> {
        let digits = crate::text::take_while(&mut self.rest, |byte| byte.is_ascii_digit());
        crate::text::number(digits).filter(|&count| count <= MAX_REPETITIONS).ok_or(BAD_COUNT)
    }

    fn bracket(&mut self) -> Result<ByteSet> {
        let negated = self.eat("^");
        let mut set = ByteSet::default();
        if let [first @ (b']' | b'-'), rest @ ..] = self.rest {
            set.insert(*first);
            self.rest = rest;
        }
        while !self.eat("]") {
            if self.eat("-]") {
                set.insert(b'-');
                break;
            } else if self.eat("-") {
                return Err(BAD_RANGE);
            } else if self.eat("[:") {
                let is_member = self.class()?;
                (0..128).filter(is_member).for_each(|byte| set.insert(byte));
            } else {
                let low = self.symbol()?;
                let is_range = matches!(self.rest, [b'-', next, ..] if *next != b']') && self.eat("-");
                let high = if is_range { self.symbol()? } else { low };
                if low > high {
                    return Err(BAD_RANGE);
                }
                (low..=high).for_each(|byte| set.insert(byte));
            }
        }
        if self.ignore_case {
            for letter in (b'A'..=b'Z').chain(b'a'..=b'z') {
                if set.contains(letter) {
                    set.insert(letter ^ 0x20);
                }
            }
        }
        Ok(if negated { ByteSet(std::array::from_fn(|i| !set.0[i] & ByteSet::ALL_BUT_NEWLINE.0[i])) } else { set })
    }

    fn symbol(&mut self) -> Result<u8> {
        match self.rest {
            [b'[', open @ (b'.' | b'='), byte, close, b']', rest @ ..] if open == close => {
                self.rest = rest;
                Ok(*byte)
            }
            [b'[', b'.' | b'=', ..] => Err("invalid collating element"),
            _ => self.next().ok_or(UNBALANCED_BRACKETS),
        }
    }

    fn class(&mut self) -> Result<fn(&u8) -> bool> {
        let is_member: fn(&u8) -> bool = match crate::text::take_while(&mut self.rest, |b| b.is_ascii_alphabetic()) {
            b"alnum" => u8::is_ascii_alphanumeric,
            b"alpha" => u8::is_ascii_alphabetic,
            b"blank" => |byte| matches!(byte, b' ' | b'\t'),
            b"cntrl" => u8::is_ascii_control,
            b"digit" => u8::is_ascii_digit,
            b"graph" => u8::is_ascii_graphic,
            b"lower" => u8::is_ascii_lowercase,
            b"print" => |byte| matches!(byte, b' '..=b'~'),
            b"punct" => u8::is_ascii_punctuation,
            b"space" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
            b"upper" => u8::is_ascii_uppercase,
            b"xdigit" => u8::is_ascii_hexdigit,
            _ => return Err("invalid character class"),
        };
        self.eat(":]").then_some(is_member).ok_or("invalid character class")
    }
}
