//! A test of a few bytes that turns away most of the rules that a decision tree leaves, before their nodes are read.

use inbounds_ir::{Flags, IntPredicate, Opcode, Operation};

use crate::{Kind, Literal, Node, Op, Predicate, Rule};

/// What a rule asks of its outermost instruction.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    /// The predicates of an `icmp`, as a set of bits.
    pub predicates: u16,
    pub flags: u16,
    /// The second operand, if that is a small literal.
    pub literal: Option<i8>,
    /// The [`traits`] that the operands of its operands must show.
    pub needs: u32,
}

/// Facts about the operands of an instruction's operands, as bits. They hold whatever the order of any operands.
pub mod traits {
    use crate::Op;

    pub const CONSTANT: u32 = 1;
    /// One of them is also another, or is an operand of the instruction itself.
    pub const REPEAT: u32 = 2;

    /// One of them is made by this operation, or by one that shares its bit.
    #[inline]
    pub fn made_by(op: Op) -> u32 {
        4 << if let Op::Inst(opcode) = op { opcode as u32 % 29 } else { 29 }
    }
}

fn needs(rule: &Rule) -> u32 {
    let operands = rule.node(rule.source).operands();
    let mut seen = operands.to_vec();
    let mut needs = 0;
    for &inner in operands.iter().flat_map(|&operand| rule.node(operand).operands()) {
        needs |= match rule.node(inner) {
            node if node.is_constant => traits::CONSTANT,
            _ if seen.contains(&inner) => traits::REPEAT,
            &Node { kind: Kind::Apply(op), .. } => traits::made_by(op),
            _ => 0,
        };
        seen.push(inner);
    }
    needs
}

impl Gate {
    pub fn of(rule: &Rule) -> Gate {
        let root = rule.node(rule.source);
        let stated = match root.predicate {
            _ if root.kind != Kind::Apply(Op::Inst(Opcode::ICmp)) => u16::MAX,
            Predicate::Fixed(number) => 1 << number,
            Predicate::Bound { allowed, .. } => allowed,
            Predicate::Absent => u16::MAX,
        };
        let swappable =
            IntPredicate::ALL.iter().filter(|&&own| rule.tries_both_orders(root) && stated >> own as u8 & 1 != 0);
        let literal = match root.operands().get(1).map(|&second| rule.node(second).kind) {
            Some(Kind::Literal(Literal::Integer(value))) => value.try_into().ok(),
            _ => None,
        };
        let flags = if matches!(root.kind, Kind::Apply(Op::Inst(_))) { root.flags } else { Flags::empty() };
        Gate {
            predicates: swappable.fold(stated, |set, own| set | 1 << own.swapped() as u8),
            flags: flags.bits(),
            literal,
            needs: needs(rule),
        }
    }

    /// `second` is the signed value of the second operand, if that is a known integer of at least 8 bits.
    #[inline]
    pub fn admits(self, operation: &Operation, second: Option<i64>) -> bool {
        (operation.opcode != Opcode::ICmp || self.predicates >> operation.predicate() as u8 & 1 != 0)
            && operation.flags.bits() & self.flags == self.flags
            && self.literal.zip(second).is_none_or(|(wanted, seen)| i64::from(wanted) == seen)
    }
}
