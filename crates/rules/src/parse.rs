//! From the text of one rule to its nodes.

use inbounds_ir::{Flags, FloatPredicate, IntPredicate, Opcode};

use crate::typing::Types;
use crate::{BOOL, Kind, Leaf, Literal, MAX_NODES, MAX_OPERANDS, Node, Op, Predicate, Test, vocabulary};

type Parsed<T> = Result<T, String>;

const MAX_DEPTH: u32 = 32;
const SYMBOLS: [&str; 20] = [
    "<=u", ">=u", "<=s", ">=s", ">>u", ">>s", "=>", "==", "!=", "&&", "||", "<<", "<u", ">u", "<s", ">s", "/u", "/s",
    "%u", "%s",
];

pub struct Parser<'a> {
    rest: &'a str,
    /// The text from the token on that was last taken or expected, where a fault is taken to be.
    pub latest: &'a str,
    pub nodes: Vec<Node>,
    pub types: Types,
    names: Vec<(&'a str, u8)>,
    /// Only the source introduces names.
    pub in_source: bool,
    /// The first node of the target, once that is reached.
    pub target_start: usize,
    /// `Some` in a pattern, which may name what no rule can.
    pub leaves: Option<Vec<(u8, Leaf)>>,
    /// The kind of comparison that each predicate variable is from.
    bound_predicates: [Option<Opcode>; 2],
    depth: u32,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Parser<'a> {
        let nodes = Vec::new();
        let names = Vec::new();
        let types = Types::new();
        Parser {
            rest: text,
            latest: text,
            nodes,
            types,
            names,
            in_source: true,
            target_start: MAX_NODES,
            leaves: None,
            bound_predicates: [None; 2],
            depth: 0,
        }
    }

    /// Empty at the end.
    pub fn peek(&self) -> &'a str {
        let rest = self.rest.trim_start();
        let word = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c)).unwrap_or(rest.len());
        let symbol = || SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)).map(|symbol| symbol.len());
        &rest[..if word > 0 { word } else { symbol().unwrap_or(rest.chars().next().map_or(0, char::len_utf8)) }]
    }

    fn next(&mut self) -> &'a str {
        let token = self.peek();
        self.latest = self.rest.trim_start();
        self.rest = &self.latest[token.len()..];
        token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.next() == token
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        let describe = |token: &str| if token.is_empty() { "the end".into() } else { format!("`{token}`") };
        if self.eat(token) {
            Ok(())
        } else {
            self.latest = self.rest.trim_start();
            Err(format!("expected {}, found {}", describe(token), describe(self.peek())))
        }
    }

    pub fn add(&mut self, kind: Kind, operands: &[u8]) -> Parsed<u8> {
        if self.nodes.len() == MAX_NODES {
            return Err(format!("more than {MAX_NODES} nodes"));
        }
        let types: Vec<u8> = operands.iter().map(|&operand| self.nodes[usize::from(operand)].ty).collect();
        let mut args = [0; MAX_OPERANDS];
        args[..operands.len()].copy_from_slice(operands);
        self.nodes.push(Node {
            kind,
            ty: self.types.result(kind, &types)?,
            arity: operands.len() as u8,
            args,
            flags: Flags::empty(),
            optional: Flags::empty(),
            predicate: Predicate::Absent,
            one_use: false,
            is_constant: kind != Kind::Variable && operands.iter().all(|&at| self.nodes[usize::from(at)].is_constant),
        });
        Ok(self.nodes.len() as u8 - 1)
    }

    pub fn node(&mut self, index: u8) -> &mut Node {
        &mut self.nodes[usize::from(index)]
    }

    pub fn unify(&mut self, a: u8, b: u8) -> Parsed<()> {
        let a = self.node(a).ty;
        let b = self.node(b).ty;
        self.types.unify(a, b)
    }

    pub fn binary(&mut self, opcode: Opcode, predicate: &str, a: u8, b: u8) -> Parsed<u8> {
        // A target computes equal subexpressions once.
        let is_same = |node: &Node| {
            node.kind == Kind::Apply(Op::Inst(opcode))
                && node.operands() == [a, b]
                && node.flags.is_empty()
                && node.optional.is_empty()
        };
        if predicate.is_empty()
            && let Some(found) = self.nodes.iter().skip(self.target_start).position(is_same)
        {
            return Ok((self.target_start + found) as u8);
        }
        let node = self.add(Kind::Apply(Op::Inst(opcode)), &[a, b])?;
        if let Some(predicate) = IntPredicate::from_name(predicate.as_bytes()) {
            self.node(node).predicate = Predicate::Fixed(predicate as u8);
        }
        Ok(node)
    }

    fn integer(&mut self, value: i32) -> Parsed<u8> {
        self.add(Kind::Literal(Literal::Integer(value)), &[])
    }

    pub fn expression(&mut self) -> Parsed<u8> {
        if let logic @ ("land" | "lor") = self.peek() {
            self.next();
            let operands = self.operands(2)?;
            let settled = self.integer(-i32::from(logic == "lor"))?;
            self.unify(settled, operands[0])?;
            let arms = if logic == "lor" { [settled, operands[1]] } else { [operands[1], settled] };
            return self.add(Kind::Apply(Op::Inst(Opcode::Select)), &[operands[0], arms[0], arms[1]]);
        }
        let open = if self.is_in_pattern() { Opcode::from_name(self.peek().as_bytes()) } else { None };
        let Some(op) = vocabulary::operation(self.peek()).or(open.map(Op::Inst)) else { return self.infix(0) };
        let name = self.next();
        if !self.in_source && self.rest.starts_with('(') {
            return Err(format!("write `({name} x)`, not `{name}(x)`"));
        }
        let mut flags = Flags::empty();
        let mut optional = Flags::empty();
        while let Some(flag) = vocabulary::flag(self.peek()) {
            let word = self.next();
            if !vocabulary::allowed_flags(op).contains(flag) {
                return Err(format!("`{name}` cannot be `{word}`"));
            }
            *if self.eat("?") { &mut optional } else { &mut flags } |= flag;
        }
        let predicate = match op {
            _ if self.is_in_pattern() && self.is_at_end() => Predicate::Absent,
            Op::Inst(opcode @ (Opcode::ICmp | Opcode::FCmp)) => self.predicate(opcode)?,
            _ => Predicate::Absent,
        };
        let operands = match vocabulary::signature(op) {
            Some(signature) => self.operands(signature.arity())?,
            None if op != Op::Inst(Opcode::Ret) && self.is_at_end() => vec![self.leaf(Leaf::Rest)?],
            None => self.open_operands()?,
        };
        let node = self.add(Kind::Apply(op), &operands)?;
        *self.node(node) = Node { flags, optional, predicate, ..*self.node(node) };
        if self.eat("to") {
            let like = self.known_name()?;
            self.unify(node, like)?;
        }
        Ok(node)
    }

    fn operands(&mut self, count: u8) -> Parsed<Vec<u8>> {
        let mut operands = Vec::new();
        // A pattern may leave out all operands, or the last ones with `...`.
        let mut is_open = self.is_in_pattern() && self.is_at_end();
        for index in 0..count {
            if index > 0 && !is_open {
                self.expect(",")?;
            }
            is_open = is_open || (self.is_in_pattern() && self.eat("..."));
            operands.push(if is_open { self.add(Kind::Variable, &[])? } else { self.infix(0)? });
        }
        Ok(operands)
    }

    fn is_in_pattern(&self) -> bool {
        self.leaves.is_some() && self.in_source
    }

    fn is_at_end(&self) -> bool {
        matches!(self.peek(), "" | ")" | "if")
    }

    fn open_operands(&mut self) -> Parsed<Vec<u8>> {
        let mut operands = Vec::new();
        while if operands.is_empty() { !self.is_at_end() } else { self.eat(",") } {
            if operands.len() == MAX_OPERANDS {
                return Err(format!("more than {MAX_OPERANDS} operands"));
            }
            if self.eat("...") {
                operands.push(self.leaf(Leaf::Rest)?);
                break;
            }
            operands.push(self.infix(0)?);
        }
        Ok(operands)
    }

    fn leaf(&mut self, leaf: Leaf) -> Parsed<u8> {
        let node = self.add(Kind::Variable, &[])?;
        self.node(node).is_constant = matches!(leaf, Leaf::Integer(_));
        self.leaves.get_or_insert_default().push((node, leaf));
        Ok(node)
    }

    /// After its `@`.
    fn global(&mut self) -> Parsed<u8> {
        let bare = || {
            self.rest.split_at(
                self.rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_.$-".contains(c)).unwrap_or(self.rest.len()),
            )
        };
        let (name, rest) = self.rest.strip_prefix('"').and_then(|quoted| quoted.split_once('"')).unwrap_or_else(bare);
        self.rest = rest;
        if name.is_empty() { Err("expected a name after `@`".into()) } else { self.leaf(Leaf::Global(name.into())) }
    }

    fn predicate(&mut self, opcode: Opcode) -> Parsed<Predicate> {
        let inverse = self.eat("!");
        let swapped = self.eat("~");
        let other_sign = self.eat("^");
        let word = self.next();
        let is_changed = inverse || swapped || other_sign;
        if let Some((slot, allowed)) = vocabulary::predicate_variable(word) {
            let origin = &mut self.bound_predicates[usize::from(slot)];
            if origin.is_none() && (is_changed || !self.in_source) {
                return Err(format!("`{word}` must first appear in the source, as it is"));
            }
            if *origin.get_or_insert(opcode) != opcode {
                return Err(format!("`{word}` cannot be of both `icmp` and `fcmp`"));
            }
            let allowed = if opcode == Opcode::ICmp { allowed & 0x3ff } else { allowed };
            return Ok(Predicate::Bound { slot, allowed, inverse, swapped, other_sign });
        }
        let number = match opcode {
            Opcode::ICmp => IntPredicate::from_name(word.as_bytes()).map(|found| found as u8),
            _ => FloatPredicate::from_name(word.as_bytes()).map(|found| found as u8),
        };
        match number {
            Some(number) if !is_changed => Ok(Predicate::Fixed(number)),
            _ => Err(format!("`{word}` is not a predicate")),
        }
    }

    fn infix(&mut self, above: u8) -> Parsed<u8> {
        let mut left = self.unary()?;
        while let Some((level, opcode, predicate)) = vocabulary::infix(self.peek())
            && level > above
        {
            self.next();
            let right = self.infix(level)?;
            left = self.binary(opcode, predicate, left, right)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<u8> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("nested more than {MAX_DEPTH} deep"));
        }
        let node = match self.next() {
            "-" if self.peek().starts_with(|c: char| c.is_ascii_digit()) || self.peek() == "inf" => {
                let digits = self.next();
                self.number(&format!("-{digits}"))?
            }
            "-" => {
                let zero = self.integer(0)?;
                let operand = self.unary()?;
                self.binary(Opcode::Sub, "", zero, operand)?
            }
            "~" => {
                let operand = self.unary()?;
                let ones = self.integer(-1)?;
                self.binary(Opcode::Xor, "", operand, ones)?
            }
            "(" => {
                let node = self.expression()?;
                self.expect(")")?;
                self.node(node).one_use |= self.eat("!");
                node
            }
            "@" if self.leaves.is_some() => self.global()?,
            "_" if self.leaves.is_some() => self.add(Kind::Variable, &[])?,
            "null" if self.leaves.is_some() => self.leaf(Leaf::Null)?,
            "undef" if self.leaves.is_some() => self.leaf(Leaf::Undef)?,
            "poison" if self.leaves.is_some() => self.leaf(Leaf::Poison)?,
            "" => return Err("expected an operand, found the end".into()),
            word => self.word(word)?,
        };
        self.depth -= 1;
        Ok(node)
    }

    fn number(&mut self, text: &str) -> Parsed<u8> {
        let integer = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16));
        if let (Some(_), Ok(wide), Err(_)) = (&self.leaves, integer, text.parse::<i32>()) {
            return self.leaf(Leaf::Integer(wide));
        }
        let literal = text.parse().map(Literal::Integer).or_else(|_| text.parse().map(Literal::Real));
        self.add(Kind::Literal(literal.map_err(|_| format!("`{text}` is not a number"))?), &[])
    }

    fn word(&mut self, word: &'a str) -> Parsed<u8> {
        if let Some((test, arity)) = vocabulary::test(word) {
            return self.test(test, arity);
        }
        match word {
            "MIN" => self.add(Kind::Literal(Literal::SignedMin), &[]),
            "MAX" => self.add(Kind::Literal(Literal::SignedMax), &[]),
            "true" | "false" => {
                let node = self.integer(-i32::from(word == "true"))?;
                let ty = self.node(node).ty;
                self.types.unify(ty, BOOL).map(|()| node)
            }
            "width" => {
                let node = self.integer(0)?;
                let mut measured = node;
                if self.eat("(") {
                    measured = self.known_name()?;
                    self.expect(")")?;
                }
                self.node(node).kind = Kind::Literal(Literal::Width(self.node(measured).ty));
                Ok(node)
            }
            _ if word == "inf" || word.starts_with(|c: char| c.is_ascii_digit()) => self.number(word),
            _ if word.starts_with(|c: char| c.is_ascii_alphabetic()) => self.variable(word),
            _ => Err(format!("expected an operand, found `{word}`")),
        }
    }

    fn test(&mut self, test: Test, arity: u8) -> Parsed<u8> {
        self.expect("(")?;
        let operands = self.operands(arity)?;
        self.expect(")")?;
        self.add(Kind::Test(test), &operands)
    }

    fn lookup(&self, name: &str) -> Option<u8> {
        self.names.iter().find_map(|&(known, node)| (known == name).then_some(node))
    }

    fn known_name(&mut self) -> Parsed<u8> {
        let name = self.next();
        self.lookup(name).ok_or_else(|| format!("`{name}` is not in the source"))
    }

    fn variable(&mut self, name: &'a str) -> Parsed<u8> {
        if let Some(node) = self.lookup(name) {
            return Ok(node);
        }
        let is_rule = self.leaves.is_none();
        if !is_rule && (vocabulary::operation(name).is_some() || Opcode::from_name(name.as_bytes()).is_some()) {
            return Err(format!("as an operand, `{name}` needs parentheses"));
        }
        let is_type = |name: &str| {
            name == "ptr"
                || name
                    .strip_prefix('i')
                    .is_some_and(|bits| bits.parse::<u32>().is_ok_and(|bits| bits == 1 || bits >= 8))
        };
        if !is_rule && is_type(name) {
            return Err(format!("a pattern has no types such as `{name}`; a guard can ask for `width(x)`"));
        }
        if !self.in_source || name.len() > 2 {
            let hint = if self.in_source { "; the name of a value has one or two characters" } else { "" };
            return Err(format!("`{name}` is unknown here{hint}"));
        }
        let node = if self.eat("@") { self.unary()? } else { self.add(Kind::Variable, &[])? };
        if self.lookup(name).is_some() {
            return Err(format!("`{name}` cannot be used within what it names"));
        }
        self.node(node).is_constant |= name.starts_with(|c: char| c.is_ascii_uppercase());
        if is_rule && name.starts_with(['p', 'q', 'r']) {
            let ty = self.node(node).ty;
            self.types.unify(ty, BOOL)?;
        }
        self.names.push((name, node));
        Ok(node)
    }
}
