//! A test of a few bytes that turns away most of the rules that a decision tree leaves, before their nodes are read.

use inbounds_ir::{Flags, IntPredicate, Opcode, Operation};

use crate::{Kind, Literal, Op, Predicate, Rule};

/// What a rule asks of its outermost instruction.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    /// The predicates of an `icmp`, as a set of bits.
    pub predicates: u16,
    pub flags: u16,
    /// The second operand, if that is a small literal.
    pub literal: Option<i8>,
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
        let turned =
            IntPredicate::ALL.iter().filter(|&&own| rule.tries_both_orders(root) && stated >> own as u8 & 1 != 0);
        let literal = match root.operands().get(1).map(|&second| rule.node(second).kind) {
            Some(Kind::Literal(Literal::Integer(value))) => value.try_into().ok(),
            _ => None,
        };
        let flags = if matches!(root.kind, Kind::Apply(Op::Inst(_))) { root.flags } else { Flags::empty() };
        Gate {
            predicates: turned.fold(stated, |set, own| set | 1 << own.swapped() as u8),
            flags: flags.bits(),
            literal,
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
