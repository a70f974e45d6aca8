//! Matches a pattern against an instruction. Unlike the optimizer's matcher, it expects no canonical form.

use std::ops::Deref;

use inbounds_analysis::Query;
use inbounds_ir::{Function, Inst, Module, Opcode, Operation, Value};
use inbounds_rules::{Bindings, Kind, Leaf, Matcher, Node, Op, Parts, Pattern, STRICT};

pub struct PatternMatcher<'a> {
    pub pattern: &'a Pattern,
    pub m: &'a Module,
    pub f: &'a Function,
    pub q: Query<'a>,
    pub is_reachable: bool,
}

impl Matcher for PatternMatcher<'_> {
    fn function(&self) -> &Function {
        self.f
    }

    fn node(&self, index: u8) -> &Node {
        self.pattern.node(index)
    }

    fn parts<'a>(&'a self, node: &'a Node, op: Op, inst: Inst) -> Option<Parts<'a, impl Deref<Target = [Value]>>> {
        let (operation, operands) = self.as_op(op, inst)?;
        let nodes = match node.operands() {
            [nodes @ .., last] if self.pattern.leaf(*last) == Some(&Leaf::Rest) => nodes,
            nodes if nodes.len() == operands.len() => nodes,
            _ => return None,
        };
        if operands.len() < nodes.len() {
            return None;
        }
        let is_commutative = op.commutes() || (op == Op::Inst(Opcode::Phi) && operands.len() == 2);
        let commutes = is_commutative && (operands[0] != operands[1] || operation != operation.swapped());
        Some(Parts { operation, operands, nodes, commutes })
    }

    /// A constant that is computed, or depends on a type, is compared once all else is bound.
    fn fits_leaf(&self, index: u8, value: Value) -> bool {
        let node = self.pattern.node(index);
        match self.pattern.leaf(index) {
            Some(Leaf::Global(wanted)) => value.as_global().is_some_and(|id| {
                let rest = self.m.name(id).strip_prefix(wanted.as_bytes());
                rest.is_some_and(|rest| rest.is_empty() || (wanted.starts_with("llvm.") && rest[0] == b'.'))
            }),
            Some(Leaf::Null) => {
                value.is_constant() && self.m.scalar_type(self.q.ty(value)).is_ptr() && self.q.is_zero(value)
            }
            Some(Leaf::Undef) => value.is_undef_or_poison() && !value.is_poison(),
            Some(Leaf::Poison) => value.is_poison(),
            _ if node.is_constant => self.is_plain_constant(value),
            _ => node.kind == Kind::Variable,
        }
    }
}

impl PatternMatcher<'_> {
    pub fn matches(&self, inst: Inst) -> bool {
        let root = self.pattern.source;
        if !matches!(self.pattern.node(root).kind, Kind::Apply(op) if self.as_op(op, inst).is_some()) {
            return false;
        }
        let mut bindings = Bindings::default();
        loop {
            if bindings.attempt(self, root, inst) && self.accepts(&bindings) {
                return true;
            }
            if !bindings.next_order() {
                return false;
            }
        }
    }

    /// A number, a null pointer or a vector of such.
    fn is_plain_constant(&self, value: Value) -> bool {
        use inbounds_ir::Constant::*;
        match self.m.constant(value) {
            _ if value.is_small_int() => true,
            Some(Int(_) | Float(_) | Zero) => true,
            Some(Splat(lane)) => self.is_plain_constant(lane),
            Some(Aggregate(lanes)) if self.q.ty(value).is_vector() => {
                lanes.iter().all(|&lane| lane.is_undef_or_poison() || self.is_plain_constant(lane))
            }
            _ => false,
        }
    }

    /// The operation and the operands as a pattern lists them, if the instruction is of this kind.
    fn as_op(&self, op: Op, inst: Inst) -> Option<(Operation, Vec<Value>)> {
        let f = self.f;
        let mut operation = *f.operation(inst);
        let operands = match op {
            Op::Inst(wanted)
                if operation.opcode.is_call_like() && [Opcode::Call, operation.opcode].contains(&wanted) =>
            {
                &f.operands(inst)[..=operation.arg_count()]
            }
            Op::Inst(wanted) if wanted.name() != operation.opcode.name() => return None,
            Op::Inst(Opcode::Phi) => return Some((operation, f.incoming(inst).map(|(value, _)| value).collect())),
            Op::Inst(_) => f.operands(inst),
            Op::Call(wanted) if f.intrinsic(self.m, inst) != Some(wanted) => return None,
            Op::Call(_) if op.takes_strict() => {
                let (value, is_strict) = f.call_args(inst).split_at_checked(1)?;
                operation.flags.set(STRICT, is_strict == [Value::TRUE]);
                value
            }
            Op::Call(_) => f.call_args(inst),
            Op::Overflow(wanted) => {
                let [pair, member] = f.matching(inst.into(), Opcode::ExtractValue)?;
                let call =
                    pair.as_inst().filter(|&call| f.intrinsic(self.m, call) == Some(wanted) && !member.is_zero())?;
                f.call_args(call)
            }
        };
        Some((operation, operands.to_vec()))
    }
}
