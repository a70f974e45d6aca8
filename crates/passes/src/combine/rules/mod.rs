//! Applies the rules of `crates/passes/rules`.
//!
//! ```text
//! add (-x), y => sub y, x
//! ```
//!
//! The build compiles the rules into a table and a decision tree. The first rule is applied whose source matches, whose
//! guards hold, and whose target takes no more instructions than die.

mod constants;
mod matcher;
#[allow(clippy::all, unused_imports)]
mod table {
    include!(concat!(env!("OUT_DIR"), "/rules.rs"));
}

use inbounds_ir::{Flags, FloatPredicate, Inst, IntPredicate, Opcode, Operation, Type, Value};
use inbounds_rules::{Gate, Kind, Op, STRICT, Shape, Test, traits};

use self::matcher::Match;
use super::Combiner;
use super::builder::Values;
use crate::edit::Build;

impl Combiner<'_> {
    /// What the rules call an instruction.
    #[inline]
    pub(super) fn rule_op(&self, inst: Inst) -> Option<Op> {
        match self.f.opcode(inst) {
            Opcode::Call => self.f.intrinsic(self.m, inst).map(Op::Call),
            Opcode::ExtractValue => {
                let call = self.f.defined_by(self.f.operand(inst, 0), Opcode::Call)?;
                let intrinsic = self.f.intrinsic(self.m, call)?;
                (!self.f.operand(inst, 1).is_zero()).then_some(Op::Overflow(intrinsic))
            }
            opcode => Some(Op::Inst(opcode)),
        }
    }

    #[inline]
    fn rule_operands(&self, inst: Inst, op: Op) -> &[Value] {
        match op {
            Op::Inst(_) => self.f.operands(inst),
            Op::Call(_) => self.f.call_args(inst),
            Op::Overflow(_) => self.f.operand(inst, 0).as_inst().map_or(&[], |call| self.f.call_args(call)),
        }
    }

    pub(super) fn apply_rules(&mut self, inst: Inst) -> Option<Value> {
        self.apply_rules_within(inst, u8::MAX)
    }

    /// Tries only the rules that make at most `most_created` instructions.
    #[inline]
    pub(super) fn apply_rules_within(&mut self, inst: Inst, most_created: u8) -> Option<Value> {
        let op = self.rule_op(inst)?;
        let mut shapes = [Shape::Opaque; 3];
        for (shape, operand) in shapes.iter_mut().zip(self.rule_operands(inst, op)) {
            *shape = match operand.as_inst() {
                Some(made) => self.rule_op(made).map_or(Shape::Opaque, Shape::Made),
                None if operand.is_constant() => Shape::Constant,
                None => Shape::Opaque,
            };
        }
        let second = self
            .rule_operands(inst, op)
            .get(1)
            .filter(|second| second.is_small_int() && self.ty(**second).int_width() >= Some(8));
        let operation = *self.f.operation(inst);
        let second = second.and_then(|&second| self.m.as_i64(second));
        let candidates = table::candidates(op, shapes).iter().map(|&number| usize::from(number));
        let shown = std::cell::OnceCell::new();
        let this = &*self;
        let is_shown = |needs: u32| needs == 0 || needs & !*shown.get_or_init(|| this.inner_traits(inst, op)) == 0;
        let passes_gate = |gate: Gate| gate.admits(&operation, second) && is_shown(gate.needs);
        let mut candidates = candidates.filter(|&number| passes_gate(table::GATES[number])).peekable();
        let mut found = Match::new(&table::RULES[*candidates.peek()?], self.bool_type(self.ty(inst)));
        let is_found = candidates.any(|number| {
            found.rule = &table::RULES[number];
            found.rule.created <= most_created && found.search(this, inst, |found| this.admits(found, inst))
        });
        let target = found.rule.target;
        is_found.then(|| self.instantiate(&mut found, target))
    }

    fn inner_traits(&self, inst: Inst, op: Op) -> u32 {
        // No rule looks at more than three operands of anything.
        let first_three = |inst, op| self.rule_operands(inst, op).iter().copied().take(3);
        let mut seen = [Value::NONE; 12];
        let mut count = 3;
        let mut shown = 0;
        for (slot, operand) in seen.iter_mut().zip(first_three(inst, op)) {
            *slot = operand;
        }
        for operand in first_three(inst, op).filter_map(Value::as_inst) {
            let Some(op) = self.rule_op(operand) else { continue };
            for inner in first_three(operand, op) {
                shown |= if seen.contains(&inner) { traits::REPEAT } else { 0 };
                shown |= if inner.is_constant() { traits::CONSTANT } else { 0 };
                shown |= inner.as_inst().and_then(|made| self.rule_op(made)).map_or(0, traits::made_by);
                seen[count] = inner;
                count += 1;
            }
        }
        shown
    }

    /// Checks the guards and the cost of a match, and computes the constants of the target.
    fn admits(&self, found: &mut Match, root: Inst) -> bool {
        let rule = found.rule;
        let holds = |found: &mut Match, guard: u8| {
            if rule.node(guard).is_constant {
                found.holds_in_all_lanes(self, guard)
            } else {
                self.is_provable(found, guard)
            }
        };
        let frees_enough = |found: &Match| {
            let kept: Values = (0..rule.source)
                .filter(|node| rule.kept >> node & 1 != 0)
                .map(|node| found.bindings.value(node))
                .collect();
            self.dying(root, &kept) >= rule.created.into()
        };
        found.has_usable_types(self)
            && (rule.created <= 1 || frees_enough(found))
            && rule.guards.iter().all(|&guard| holds(found, guard))
            && found.fold_constants(self, rule.target)
    }

    /// Whether the analyses show that a guard about variables holds.
    fn is_provable(&self, found: &mut Match, guard: u8) -> bool {
        let node = found.rule.node(guard);
        let q = self.q();
        if !found.fold_constants(self, guard) {
            return false;
        }
        let [a, b] =
            [node.args[0], node.args[usize::from(node.arity > 1)]].map(|operand| found.bindings.value(operand));
        match node.kind {
            Kind::Test(Test::PowerOfTwo) => q.is_power_of_two(a),
            Kind::Test(Test::PowerOfTwoOrZero) => q.is_power_of_two_or_zero(a),
            Kind::Test(Test::LowMask) => q.is_low_mask(a),
            Kind::Test(Test::Disjoint) => q.are_disjoint(a, b),
            Kind::Test(Test::NotPoison) => q.is_not_poison(a),
            Kind::Test(Test::NotUndef) => q.is_not_undef(a),
            Kind::Test(Test::Narrower) => {
                found.width(self, found.rule.node(node.args[0]).ty)
                    < found.width(self, found.rule.node(node.args[1]).ty)
            }
            Kind::Test(Test::Invertible) => self.inversion_gain(a).is_some(),
            Kind::Test(Test::Varies) => !a.is_constant(),
            Kind::Test(Test::Prefers) => self.prefers(self.ty(a), self.ty(b)),
            Kind::Apply(Op::Inst(Opcode::ICmp)) => {
                let predicate = IntPredicate::ALL[usize::from(found.bindings.predicate(node, Opcode::ICmp))];
                match predicate {
                    IntPredicate::Sge if b.is_zero() => q.is_non_negative(a),
                    IntPredicate::Ne if b.is_zero() => q.is_non_zero(a),
                    _ => self.is_known(predicate, a, b) == Some(true),
                }
            }
            _ => false,
        }
    }

    fn instantiate(&mut self, found: &mut Match, index: u8) -> Value {
        let node = found.rule.node(index);
        let op = match node.kind {
            Kind::Apply(op) if !found.bindings.is_bound(index) => op,
            _ => return found.bindings.value(index),
        };
        let mut args: Values = node.operands().iter().map(|&operand| self.instantiate(found, operand)).collect();
        let ty = found.ty(node.ty);
        let flags = node.flags | node.optional & found.bindings.optional;
        let value = match op {
            Op::Inst(opcode) => {
                let number = usize::from(found.bindings.predicate(node, opcode));
                let widths = [found.rule.node(node.args[0]).ty, node.ty].map(|ty| found.width(self, ty));
                let operation = Op::for_widths(opcode, widths[0], widths[1]).map(|actual| match actual {
                    Opcode::ICmp => Operation::icmp(IntPredicate::ALL[number], ty).with_flags(flags),
                    Opcode::FCmp => Operation::fcmp(FloatPredicate::ALL[number], ty).with_flags(flags),
                    Opcode::Select if !self.m.scalar_type(ty).is_float() => Operation::new(actual, ty),
                    _ => Operation::new(actual, ty).with_flags(if actual == opcode { flags } else { Flags::empty() }),
                });
                operation.map_or(args[0], |operation| self.build(operation, &args))
            }
            Op::Call(intrinsic) => {
                if op.takes_strict() {
                    args.push(Value::bool(flags.contains(STRICT)));
                }
                self.intrinsic(intrinsic, flags & Flags::FAST, ty, &args)
            }
            Op::Overflow(intrinsic) => {
                let pair = self.intrinsic(intrinsic, flags, self.m.struct_type(&[self.ty(args[0]), ty], false), &args);
                self.build(Operation::new(Opcode::ExtractValue, ty), &[pair, self.m.int(Type::I32, 1)])
            }
        };
        found.bindings.bind(index, value);
        value
    }
}
