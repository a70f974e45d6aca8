//! `select` and `freeze`.
//!
//! ```text
//! select c, (add x, 1), (add y, 1)    =>    add (select c, x, y), 1
//! ```

use inbounds_ir::{Flags, Inst, IntPredicate, Opcode, Operation, Value};

use super::Combiner;
use super::builder::Values;
use crate::edit::Build;
use crate::edit::branches::swap_arms;

/// The most values of a phi that a `select` becomes.
const PHI_LIMIT: usize = 8;

impl Combiner<'_> {
    pub(super) fn visit_select(&mut self, inst: Inst) -> Option<Value> {
        let [condition, a, b] = self.f.matching(inst.into(), Opcode::Select)?;
        if self.as_and_or(inst.into()).is_none()
            && let Some(plain) = self.q().as_not(condition)
        {
            self.set_operand(inst, 0, plain);
            swap_arms(self.m, self.f, inst);
            return Some(inst.into());
        }
        if self.ty(condition) == self.ty(a)
            && let Some(value) =
                self.join_conditions(inst).or_else(|| self.eager_logic(inst)).or_else(|| self.minimize_logic(inst))
        {
            return Some(value);
        }
        if self.ty(condition) != self.ty(a)
            && self.as_and_or(condition).is_some()
            && self.inversion_gain(condition).is_some_and(|gain| gain > 0)
        {
            let inverse = self.invert(condition);
            self.set_operand(inst, 0, inverse);
            swap_arms(self.m, self.f, inst);
            return Some(inst.into());
        }
        for (index, arm) in [(1, a), (2, b)] {
            let holds = index == 1;
            let simpler = self.assuming(arm, condition, holds, 2);
            if let Some(simpler) = simpler.or_else(|| self.bypass_inner_select(arm, condition, holds, 3)) {
                return Some(self.set_operand(inst, index, simpler));
            }
        }
        self.select_as_shuffle(condition, a, b)
            .or_else(|| self.select_of_equal(condition, a, b))
            .or_else(|| self.select_of_like_operations(inst, a, b))
            .or_else(|| self.select_of_bit(inst, condition, a, b))
            .or_else(|| self.drop_equating_part(inst, condition, a, b))
            .or_else(|| self.select_as_magnitude(inst, condition, a, b))
            .or_else(|| self.select_of_masked_load(condition, a, b))
            .or_else(|| self.select_as_phi(inst))
    }

    /// A part of the condition decides nothing if the arms are equal whenever it would.
    fn drop_equating_part(&mut self, inst: Inst, condition: Value, a: Value, b: Value) -> Option<Value> {
        let (opcode, [first, second]) = self.as_and_or(condition)?;
        if self.int_width(a).is_none() || a.is_constant() || b.is_constant() {
            return None;
        }
        let equates = |part: Value| {
            self.q().as_fact(part, opcode == Opcode::Or).is_some_and(|fact| {
                fact.predicate == IntPredicate::Eq && [[a, b], [b, a]].contains(&[fact.left, fact.right])
            })
        };
        // The second side of a `select` may be poison where the first hides it.
        let is_eager = self.f.defined_by(condition, opcode).is_some();
        let kept = match (equates(first), equates(second)) {
            (_, true) => first,
            (true, _) if is_eager => second,
            _ => return None,
        };
        Some(self.set_operand(inst, 0, kept))
    }

    /// A `select` of booleans becomes `and` or `or` if it shields nothing from poison.
    fn eager_logic(&mut self, inst: Inst) -> Option<Value> {
        let q = self.q();
        let (opcode, [a, b]) = self.as_and_or(inst.into())?;
        (q.poison_implies(b, a) || q.is_not_poison(b)).then(|| self.binary(opcode, a, b))
    }

    /// An existing value that is simpler than `value` and refines it whenever `condition` is `holds`.
    pub(super) fn assuming(&self, value: Value, condition: Value, holds: bool, depth: u32) -> Option<Value> {
        let q = self.q();
        if value.is_constant() {
            return None;
        }
        if self.ty(value) == self.ty(condition)
            && let Some(truth) = if value == condition { Some(holds) } else { q.implies(condition, holds, value) }
        {
            return Some(self.bits(self.ty(value), truth.into()));
        }
        if let Some(fact) =
            q.as_fact(condition, holds).filter(|fact| fact.predicate == IntPredicate::Eq && fact.left == value)
            && self.m.as_splat_int(fact.right).is_some()
            && (depth < 2 || self.int_width(value) != Some(1))
        {
            let is_worth_it = depth < 2 || self.f.opcode(self.at) != Opcode::Select || value.as_inst().is_some();
            return is_worth_it.then_some(fact.right);
        }
        let inst = value.as_inst().filter(|&inst| depth > 0 && self.is_lanewise(inst))?;
        let (operation, mut operands) = self.parts(inst);
        let mut is_changed = false;
        for operand in &mut operands {
            if let Some(simpler) = self.assuming(*operand, condition, holds, depth - 1) {
                *operand = simpler;
                is_changed = true;
            }
        }
        if !is_changed {
            return None;
        }
        q.simplify(&operation, &operands).filter(|&simpler| simpler != value && !simpler.is_undef())
    }

    /// Computes `value` anew from one arm of a `select` on `condition`, if only it uses the way from there.
    fn bypass_inner_select(&mut self, value: Value, condition: Value, holds: bool, depth: u32) -> Option<Value> {
        if let Some([same, if_true, if_false]) = self.f.matching(value, Opcode::Select) {
            return (same == condition).then_some(if holds { if_true } else { if_false });
        }
        let inst = self.sole(value)?;
        let opcode = self.f.opcode(inst);
        if depth == 0 || opcode == Opcode::Call || opcode.is_int_division() || !self.is_lanewise(inst) {
            return None;
        }
        let (operation, mut operands) = self.parts(inst);
        let (index, arm) = (0..operands.len())
            .find_map(|index| Some((index, self.bypass_inner_select(operands[index], condition, holds, depth - 1)?)))?;
        operands[index] = arm;
        Some(self.build(operation, &operands))
    }

    /// A pure operation in which each lane of the result depends on the same lane of the operands alone.
    pub(super) fn is_lanewise(&self, inst: Inst) -> bool {
        use Opcode::*;
        use inbounds_ir::Intrinsic::*;
        match self.f.opcode(inst) {
            Call => {
                matches!(
                    self.f.intrinsic(self.m, inst),
                    Some(
                        Abs | SMin
                            | SMax
                            | UMin
                            | UMax
                            | Ctpop
                            | Ctlz
                            | Cttz
                            | Bswap
                            | BitReverse
                            | Fshl
                            | Fshr
                            | SAddSat
                            | UAddSat
                            | SSubSat
                            | USubSat
                            | SCmp
                            | UCmp
                            | FAbs
                            | CopySign
                            | MinNum
                            | MaxNum
                            | Minimum
                            | Maximum
                            | Sqrt
                            | Floor
                            | Ceil
                            | Fma
                            | FMulAdd
                            | MinimumNum
                            | MaximumNum
                            | Round
                            | RoundEven
                            | Rint
                            | NearbyInt
                            | LdExp
                            | Canonicalize
                            | inbounds_ir::Intrinsic::Trunc
                    )
                ) && self.f.as_call(self.m, inst).is_some_and(|call| call.sig.bundles.is_empty())
            }
            BitCast => {
                self.m.member_count(self.ty(inst)) == self.m.member_count(self.ty(self.f.operand(inst, 0)))
                    && !self.ty(inst).is_scalable_vector()
            }
            opcode => opcode.is_binary() || opcode.is_cast() || matches!(opcode, FNeg | ICmp | FCmp | Select),
        }
    }

    /// `x == C ? f(C) : f(x)` is `f(x)`, without the flags that would make `f(C)` poison.
    fn select_of_equal(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let (predicate, x, constant) = self.f.as_icmp(condition).filter(|(predicate, ..)| predicate.is_equality())?;
        let (special, general) = if predicate == IntPredicate::Eq { (a, b) } else { (b, a) };
        self.m.as_splat_int(constant)?;
        let mut visited = Vec::new();
        let folded = self.fold_with(general, x, constant, &mut visited)?;
        let agrees = folded == special || (special == x && folded == constant);
        if !agrees {
            return None;
        }
        for inst in visited {
            self.f.set_flags(inst, Flags::empty());
            self.work.push(inst);
        }
        Some(general)
    }

    /// The constant that `value` is, flags aside, when `x` is `constant`.
    fn fold_with(&self, value: Value, x: Value, constant: Value, visited: &mut Vec<Inst>) -> Option<Value> {
        if value == x || self.m.as_splat_int(value).is_some() || value.as_global().is_some() {
            return Some(if value == x { constant } else { value });
        }
        let inst = value.as_inst().filter(|&inst| visited.len() < 4 && self.is_lanewise(inst))?;
        if self.f.as_call(self.m, inst).is_some_and(|call| {
            call.sig.attrs != inbounds_ir::AttrList::EMPTY || self.f.attachments(inst) != inbounds_ir::Attachments::NONE
        }) {
            return None;
        }
        visited.push(inst);
        let operands: Values = self
            .f
            .operands(inst)
            .iter()
            .map(|&operand| self.fold_with(operand, x, constant, visited))
            .collect::<Option<_>>()?;
        let folded = self.q().anywhere().simplify(&self.f.operation(inst).with_flags(Flags::empty()), &operands)?;
        self.m.as_splat_int(folded).map(|_| folded)
    }

    /// Two arms that differ in one operand become one operation on a `select`.
    fn select_of_like_operations(&mut self, select: Inst, a: Value, b: Value) -> Option<Value> {
        let a = a.as_inst()?;
        let b = b.as_inst()?;
        let (first, mut operands) = self.parts(a);
        let (mut second, mut others) = self.parts(b);
        if matches!(second.opcode, Opcode::ICmp | Opcode::FCmp)
            && operands.len() == 2
            && (operands[0] == others[1] || operands[1] == others[0])
        {
            second = second.swapped();
            others.swap(0, 1);
        }
        let is_gep = first.opcode == Opcode::Gep && first.ty.is_ptr() && operands.len() == 2;
        if first.with_flags(second.flags) != second
            || operands.len() != others.len()
            || !(self.is_lanewise(a) || is_gep)
            || !(self.f.has_one_use(a) && self.f.has_one_use(b))
        {
            return None;
        }
        let start = usize::from(first.opcode == Opcode::Call);
        if self.rule_op(a)?.commutes()
            && first.swapped() == first
            && (operands[start] == others[start + 1] || operands[start + 1] == others[start])
        {
            others.swap(start, start + 1);
        }
        let mut differing = (0..operands.len()).filter(|&index| operands[index] != others[index]);
        let index = differing.next()?;
        if differing.next().is_some() || index < start || self.ty(operands[index]) != self.ty(others[index]) {
            return None;
        }
        let condition = self.f.as_select(select)?.condition;
        // A condition that is poison must not come to choose a divisor, or a dividend that overflows.
        let may_trap =
            first.opcode.is_int_division() && (index == 1 || matches!(first.opcode, Opcode::SDiv | Opcode::SRem));
        if may_trap && !self.q().is_not_poison(condition) {
            return None;
        }
        if self.ty(condition).is_vector() && !self.ty(operands[index]).is_vector() {
            return None;
        }
        if first.opcode == Opcode::Call {
            let is_immediate = index > 1 && self.rule_op(a)?.takes_strict();
            if is_immediate || self.m.call_sig(first.sig()).attrs != inbounds_ir::AttrList::EMPTY {
                return None;
            }
        }
        operands[index] = self.select_like(select, operands[index], others[index]);
        Some(self.build(first.with_flags(first.flags & second.flags), &operands))
    }

    /// Arms that differ in one bit, chosen by one bit of another value: that bit is moved into place.
    fn select_of_bit(&mut self, select: Inst, condition: Value, a: Value, b: Value) -> Option<Value> {
        use Opcode::*;
        let ty = self.ty(a);
        let width = self
            .int_width(a)
            .filter(|&width| (2..=128).contains(&width) && self.bool_type(ty) == self.ty(condition))?;
        let test = self.as_bit_test(condition).filter(|test| test.mask.is_power_of_two())?.negated_if(false);
        let (if_set, if_clear) = if test.bits == 0 { (b, a) } else { (a, b) };
        let toggles = |value, base| {
            [Or, Xor].into_iter().find_map(|opcode| {
                let [_, bit] = self.f.matching(value, opcode).filter(|&[x, _]| x == base)?;
                Some((opcode, self.int(bit)?))
            })
        };
        let (opcode, bit, base, is_inverted) = match (self.int(if_set), self.int(if_clear)) {
            (Some(set), Some(clear)) => (Xor, set.xor(&clear), self.m.int_like(ty, clear), false),
            _ if let Some((opcode, bit)) = toggles(if_set, if_clear) => (opcode, bit, if_clear, false),
            _ if let Some((opcode, bit)) = toggles(if_clear, if_set) => (opcode, bit, if_set, true),
            _ => return None,
        };
        let from = test.mask.trailing_zeros();
        if !bit.is_power_of_two() {
            return None;
        }
        let to = bit.trailing_zeros();
        let source_width = self.int_width(test.subject)?;
        let existing = self.f.as_icmp(condition).map(|(_, left, _)| left).filter(|&masked| {
            self.f
                .matching(masked, And)
                .is_some_and(|[x, mask]| x == test.subject && mask == self.bits(self.ty(x), test.mask))
        });
        let needs_mask = existing.is_none() && !(from == source_width - 1 && to == 0);
        let cost = [needs_mask, from != to, source_width != width, is_inverted, !base.is_zero()]
            .into_iter()
            .filter(|&needed| needed)
            .count();
        if cost > self.dying(select, &[existing.unwrap_or(test.subject), base])
            || self.f.defined_by(condition, Trunc).is_some() && cost > 1
        {
            return None;
        }
        let mut value =
            if needs_mask { self.with_bits(And, test.subject, test.mask) } else { existing.unwrap_or(test.subject) };
        if from > to {
            value = self.with_bits(LShr, value, (from - to).into());
        }
        value = self.resize_with(ZExt, value, ty);
        if from < to {
            value = self.with_bits(Shl, value, (to - from).into());
        }
        if is_inverted {
            value = self.with_bits(Xor, value, 1 << to);
        }
        Some(self.binary(opcode, value, base))
    }

    /// A `select` on the condition of the branch that led here becomes a phi.
    fn select_as_phi(&mut self, inst: Inst) -> Option<Value> {
        let [condition, a, b] = self.f.matching(inst.into(), Opcode::Select)?;
        let block = self.f.block_of(inst);
        let head = self.dom.parent(block)?;
        let branch = self.f.branch(head)?;
        if branch.condition != condition || branch.if_true == branch.if_false {
            return None;
        }
        let mut operands = Values::new();
        for from in self.f.predecessors(block) {
            if operands.len() >= 2 * PHI_LIMIT {
                return None;
            }
            let value = if self.is_edge_under(head, branch.if_true, from, block) {
                a
            } else if self.is_edge_under(head, branch.if_false, from, block) {
                b
            } else {
                return None;
            };
            let value = self.on_edge(value, from, block)?;
            operands.extend([value, from.into()]);
        }
        Some(self.f.insert_phi(block, self.ty(inst), &operands).into())
    }

    /// Moves a `freeze` to the only operand that needs it.
    pub(super) fn freeze(&mut self, inst: Inst) -> Option<Value> {
        let source = self.f.operand(inst, 0);
        let ty = self.ty(inst);
        if source.is_undef_or_poison() && !ty.is_target() {
            return Some(self.m.zero(ty));
        }
        let inner = self
            .sole(source)
            .filter(|&inner| self.f.opcode(inner).is_pure() && !self.q().can_create_poison_without_flags(inner))?;
        let (operation, mut operands): (Operation, Values) = self.parts(inner);
        let mut doubtful = (0..operands.len()).filter(|&index| !self.q().is_well_defined(operands[index]));
        let first = doubtful.next();
        if doubtful.next().is_some() {
            return None;
        }
        if !self.is_lanewise(inner) && operation.opcode != Opcode::Gep {
            return None;
        }
        if let Some(index) = first {
            operands[index] =
                self.insert(Operation::new(Opcode::Freeze, self.ty(operands[index])), &[operands[index]]).into();
        }
        Some(self.build(operation.with_flags(Flags::empty()), &operands))
    }
}
