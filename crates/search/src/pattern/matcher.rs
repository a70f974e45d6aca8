//! Matches a pattern against an instruction. Unlike the optimizer's matcher, it expects no canonical form.

use inbounds_analysis::Query;
use inbounds_ir::{Function, Inst, Module, Opcode, Operation, Value};
use inbounds_rules::{Kind, Leaf, MAX_NODES, Node, Op, Pattern, Predicate, STRICT};

pub struct Matcher<'a> {
    pub pattern: &'a Pattern,
    pub m: &'a Module,
    pub f: &'a Function,
    pub q: Query<'a>,
    pub is_reachable: bool,
}

#[derive(Clone, Copy)]
pub struct Bindings {
    pub values: [Option<Value>; MAX_NODES],
    predicates: [Option<u8>; 2],
}

impl Bindings {
    pub fn predicate(&self, node: &Node, opcode: Opcode) -> u8 {
        node.predicate.resolve(opcode, self.predicates.map(Option::unwrap_or_default))
    }

    fn take_predicate(&mut self, node: &Node, seen: Operation) -> bool {
        let number = match seen.opcode {
            Opcode::ICmp => seen.predicate() as u8,
            Opcode::FCmp => seen.float_predicate() as u8,
            _ => return true,
        };
        if let Predicate::Bound { slot, allowed, .. } = node.predicate
            && self.predicates[usize::from(slot)].is_none()
        {
            self.predicates[usize::from(slot)] = Some(number);
            return allowed >> number & 1 != 0;
        }
        matches!(node.predicate, Predicate::Absent) || self.predicate(node, seen.opcode) == number
    }
}

impl Matcher<'_> {
    pub fn matches(&self, inst: Inst) -> bool {
        let root = self.pattern.source;
        let unbound = || Bindings { values: [None; MAX_NODES], predicates: [None; 2] };
        matches!(self.pattern.node(root).kind, Kind::Apply(op) if self.parts(op, inst).is_some())
            && self.solve(&[(root, inst.into())], unbound())
    }

    /// Whether each node can stand for its value, from the last pair to the first.
    fn solve(&self, goals: &[(u8, Value)], mut bindings: Bindings) -> bool {
        let Some((&(index, value), rest)) = goals.split_last() else { return self.accepts(&bindings) };
        if let Some(known) = bindings.values[usize::from(index)].replace(value) {
            return known == value && self.solve(rest, bindings);
        }
        let node = self.pattern.node(index);
        let (Kind::Apply(op), Some(inst)) = (node.kind, value.as_inst()) else {
            return self.fits_leaf(index, value) && self.solve(rest, bindings);
        };
        let Some((operation, mut operands)) = self.parts(op, inst) else { return false };
        let is_open = node.operands().last().is_some_and(|&last| self.pattern.leaf(last) == Some(&Leaf::Rest));
        let wanted = &node.operands()[..usize::from(node.arity) - usize::from(is_open)];
        if !operation.flags.contains(node.flags)
            || (node.one_use && !self.f.has_one_use(inst))
            || if is_open { operands.len() < wanted.len() } else { operands.len() != wanted.len() }
        {
            return false;
        }
        let attempt = |operation, operands: &[Value]| {
            let mut bindings = bindings;
            let more = wanted.iter().copied().zip(operands.iter().copied()).rev();
            bindings.take_predicate(node, operation)
                && self.solve(&rest.iter().copied().chain(more).collect::<Vec<_>>(), bindings)
        };
        if attempt(operation, &operands) {
            return true;
        }
        let commutes = op.commutes() || (op == Op::Inst(Opcode::Phi) && operands.len() == 2);
        commutes && (operands[0] != operands[1] || operation != operation.swapped()) && {
            operands.swap(0, 1);
            attempt(operation.swapped(), &operands)
        }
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
    fn parts(&self, op: Op, inst: Inst) -> Option<(Operation, Vec<Value>)> {
        let (f, mut operation) = (self.f, *self.f.operation(inst));
        let operands = match op {
            Op::Inst(wanted)
                if operation.opcode.is_call_like() && [Opcode::Call, operation.opcode].contains(&wanted) =>
            {
                &f.operands(inst)[..=operation.arg_count()]
            }
            Op::Inst(wanted) if wanted.name() != operation.opcode.name() => return None,
            Op::Inst(Opcode::Phi) => return Some((operation, f.incoming(inst).map(|entry| entry.0).collect())),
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
