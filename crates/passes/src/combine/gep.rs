//! `getelementptr`: its canonical form, chains and phis of it, and pointers compared or subtracted by their offsets.
//!
//! ```text
//! getelementptr i32, (getelementptr i8, p, 4), 2    =>    getelementptr i8, p, 12
//! ```

use inbounds_analysis::pointer::{Decomposed, Gep, GepStep, null_is_valid, wrap};
use inbounds_ir::{Flags, Inst, IntPredicate, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

use super::Combiner;
use super::builder::Values;
use crate::edit::Build;

const CHAIN_LIMIT: usize = 8;
const PHI_LIMIT: usize = 16;

/// A pointer as an offset from a base, with the flags that the arithmetic of that offset has.
struct Offset {
    parts: Decomposed,
    flags: Flags,
}

impl Combiner<'_> {
    pub(super) fn gep(&mut self, inst: Inst) -> Option<Value> {
        if !self.ty(inst).is_ptr() {
            return None;
        }
        if self.m.keeps_typed_pointers() || self.m.layout.is_unknown {
            return self
                .widen_indices(inst)
                .or_else(|| self.gep_of_phi(inst))
                .or_else(|| self.merge_structured_steps(inst))
                .or_else(|| self.infer_gep_flags(inst));
        }
        self.widen_indices(inst)
            .or_else(|| self.merge_constant_steps(inst))
            .or_else(|| self.gep_of_phi(inst))
            .or_else(|| self.split_indices(inst))
            .or_else(|| self.merge_variable_steps(inst))
            .or_else(|| self.split_off_constant(inst))
            .or_else(|| self.infer_gep_flags(inst))
            .or_else(|| {
                let is_variable = Gep::of(self.m, self.f, inst.into())?.indices.iter().any(|index| index.is_local());
                if is_variable { self.fold_into_select(inst) } else { None }
            })
    }

    fn index_type(&self, pointer: impl Into<Value>) -> Type {
        Type::int(self.m.index_width(self.ty(pointer)))
    }

    pub(super) fn step_bytes(&mut self, base: Value, offset: i64, flags: Flags) -> Value {
        let offset = self.m.int(self.index_type(base), offset);
        if offset.is_zero() {
            base
        } else {
            self.build(Operation::gep(Type::I8, self.ty(base)).with_flags(flags), &[base, offset])
        }
    }

    fn widen_indices(&mut self, inst: Inst) -> Option<Value> {
        if self.m.layout.is_unknown {
            return None;
        }
        let gep = Gep::of(self.m, self.f, inst.into())?;
        let ty = self.index_type(inst);
        let (position, index) = gep.steps(self.m).enumerate().find_map(|(position, step)| match step? {
            GepStep::Element { index, .. } if self.ty(index) != ty => Some((position, index)),
            _ => None,
        })?;
        let index = self.resize_with(Opcode::SExt, index, ty);
        Some(self.set_operand(inst, position + 1, index))
    }

    /// Constant offsets are written in bytes, and two in a row become one.
    fn merge_constant_steps(&mut self, inst: Inst) -> Option<Value> {
        let gep = Gep::of(self.m, self.f, inst.into())?;
        let width = self.m.index_width(self.ty(inst));
        let offset = gep.constant_offset(self.m, width)?;
        if let Some(inner) = Gep::of(self.m, self.f, gep.base)
            && let Some(first) = inner.constant_offset(self.m, width)
        {
            let sum = wrap(first.wrapping_add(offset), width);
            let mut flags = gep.flags & inner.flags;
            if !flags.contains(Flags::INBOUNDS) || i128::from(first) + i128::from(offset) != sum.into() {
                flags &= Flags::NUW;
            }
            return Some(self.step_bytes(inner.base, sum, flags));
        }
        // A variable step between two constant ones goes first. Its address may then lie outside the object.
        if let Some(middle) = self.sole(gep.base).filter(|&middle| self.f.opcode(middle) == Opcode::Gep)
            && let Some(inner) =
                self.sole(self.f.operand(middle, 0)).and_then(|inner| Gep::of(self.m, self.f, inner.into()))
            && let Some(first) = inner.constant_offset(self.m, width)
        {
            let (operation, mut operands) = self.parts(middle);
            operands[0] = inner.base;
            let moved = self.build(operation.with_flags(Flags::empty()), &operands);
            return Some(self.step_bytes(moved, wrap(first.wrapping_add(offset), width), Flags::empty()));
        }
        let Gep { source, base, flags, .. } = gep;
        (source != Type::I8).then(|| self.step_bytes(base, offset, flags))
    }

    /// Each `getelementptr` has one index that is not zero, and no zeros in front.
    fn split_indices(&mut self, inst: Inst) -> Option<Value> {
        let (operation, operands) = self.parts(inst);
        let source = operation.element_type();
        if operands.len() < 3 || self.m.alloc_size(source).is_none() {
            return None;
        }
        let inner_type =
            |c: &Self, ty: Type, index: Value| c.m.member_type(ty, if ty.is_struct() { c.m.as_u64(index)? } else { 0 });
        if operands[1].is_zero() && source.is_array() {
            let rest: Values = std::iter::once(operands[0]).chain(operands[2..].iter().copied()).collect();
            return Some(self.build(
                Operation::gep(inner_type(self, source, operands[2])?, operation.ty).with_flags(operation.flags),
                &rest,
            ));
        }
        let last = (1..operands.len()).find(|&at| !operands[at].is_zero())?;
        if last == operands.len() - 1 {
            return None;
        }
        let reached = operands[2..=last].iter().try_fold(source, |ty, &index| inner_type(self, ty, index))?;
        let front = self.build(operation, &operands[..=last]);
        let rest: Values = [front, self.m.zero(self.index_type(inst))]
            .into_iter()
            .chain(operands[last + 1..].iter().copied())
            .collect();
        Some(self.build(Operation::gep(reached, operation.ty).with_flags(operation.flags), &rest))
    }

    /// Two steps over one type become one if the sum of their indices simplifies.
    fn merge_variable_steps(&mut self, inst: Inst) -> Option<Value> {
        let operation = *self.f.operation(inst);
        let [base, second] = self.f.matching(inst.into(), Opcode::Gep)?;
        let inner = self
            .f
            .defined_by(base, Opcode::Gep)
            .filter(|&inner| self.f.operation(inner).element_type() == operation.element_type())?;
        let [start, first] =
            self.f.matching(base, Opcode::Gep).filter(|&[_, first]| self.ty(first) == self.ty(second))?;
        let sum = self.q().simplify(&Operation::new(Opcode::Add, self.ty(first)), &[first, second])?;
        let flags = operation.flags & self.f.operation(inner).flags;
        Some(self.build(
            operation.with_flags(if flags.contains(Flags::INBOUNDS) { flags } else { flags & Flags::NUW }),
            &[start, sum],
        ))
    }

    /// A constant that is added to the index becomes a step of its own, which an addressing mode takes for free.
    fn split_off_constant(&mut self, inst: Inst) -> Option<Value> {
        let operation = *self.f.operation(inst);
        let [base, index] = self.f.matching(inst.into(), Opcode::Gep)?;
        let narrow =
            self.sole(index).filter(|&cast| self.f.opcode(cast) == Opcode::SExt).map(|cast| self.f.operand(cast, 0));
        let sum = self.sole(narrow.unwrap_or(index)).filter(|&sum| self.f.opcode(sum) == Opcode::Add)?;
        let variable = self.f.operand(sum, 0);
        let constant = self.m.as_i64(self.f.operand(sum, 1))?;
        if narrow.is_some() && !self.f.operation(sum).flags.contains(Flags::NSW) {
            return None;
        }
        let offset = constant.wrapping_mul(self.m.alloc_size(operation.element_type())? as i64);
        let width = self.m.index_width(operation.ty);
        if width > 64 || self.ty(index) != Type::int(width) {
            return None;
        }
        let variable = self.resize_with(Opcode::SExt, variable, self.ty(index));
        let moved = self.build(operation.with_flags(Flags::empty()), &[base, variable]);
        Some(self.step_bytes(moved, wrap(offset, width), Flags::empty()))
    }

    fn infer_gep_flags(&mut self, inst: Inst) -> Option<Value> {
        let flags = self.f.operation(inst).flags;
        let is_forward = || self.f.operands(inst)[1..].iter().all(|&index| self.q().is_non_negative(index));
        if !flags.contains(Flags::NUSW) || flags.contains(Flags::NUW) || !is_forward() {
            return None;
        }
        self.f.set_flags(inst, flags | Flags::NUW);
        Some(inst.into())
    }

    /// A step from a phi of steps that differ in one operand starts from a step on a phi of that operand.
    fn gep_of_phi(&mut self, inst: Inst) -> Option<Value> {
        let phi = self
            .f
            .defined_by(Gep::of(self.m, self.f, inst.into())?.base, Opcode::Phi)
            .filter(|&phi| self.f.has_one_use(phi) && self.f.incoming(phi).len() <= PHI_LIMIT)?;
        let block = self.f.block_of(phi);
        let first = self.f.defined_by(*self.f.operands(phi).first()?, Opcode::Gep)?;
        let (mut operation, mut operands) = self.parts(first);
        let mut differing = None;
        for (value, from) in self.f.incoming(phi) {
            // Through a back edge, the step would stay and the loop would carry one more value.
            let other = self.f.defined_by(value, Opcode::Gep)?;
            if !self.dom.is_reachable(from) || self.dom.dominates(block, from) {
                return None;
            }
            let others = self.f.operands(other);
            if self.f.operation(other).with_flags(operation.flags) != operation || others.len() != operands.len() {
                return None;
            }
            operation.flags &= self.f.operation(other).flags;
            for index in (0..others.len()).filter(|&index| others[index] != operands[index]) {
                // The index of a field is a constant.
                let is_slot = self.f.defined_by(others[index], Opcode::Alloca).is_some();
                if *differing.get_or_insert(index) != index
                    || is_slot
                    || self.ty(others[index]) != self.ty(operands[index])
                    || others[index].is_constant()
                {
                    return None;
                }
            }
        }
        if let Some(index) = differing {
            let incoming: Values = self
                .f
                .operands(phi)
                .iter()
                .map(|value| value.as_inst().map_or(*value, |gep| self.f.operand(gep, index)))
                .collect();
            operands[index] = self.f.insert_phi(block, self.ty(operands[index]), &incoming).into();
        }
        let base = self.build(operation, &operands);
        Some(self.set_operand(inst, 0, base))
    }

    /// The offset as an integer. `flags` go on the products, and on the sum of two parts.
    pub(super) fn build_offset(&mut self, parts: &Decomposed, flags: Flags) -> Value {
        let ty = Type::int(parts.width);
        let sum_flags = if parts.terms.len() + usize::from(parts.offset != 0) <= 2 { flags } else { Flags::empty() };
        let mut total = None;
        for &(index, scale) in &parts.terms {
            let index = self.resize_with(Opcode::SExt, index, ty);
            let term = if scale == 1 { index } else { self.flagged(Opcode::Mul, flags, index, self.m.int(ty, scale)) };
            total = Some(total.map_or(term, |total| self.flagged(Opcode::Add, sum_flags, total, term)));
        }
        let constant = self.m.int(ty, parts.offset);
        match total {
            Some(total) if parts.offset != 0 => self.flagged(Opcode::Add, sum_flags, total, constant),
            _ => total.unwrap_or(constant),
        }
    }

    /// Both pointers as offsets from the nearest one that they share.
    fn offsets_from_common_base(&self, a: Value, b: Value) -> Option<[Offset; 2]> {
        if !self.ty(a).is_ptr() || a == b {
            return None;
        }
        let chain = |start| {
            std::iter::successors(Some(start), |&pointer| Some(Gep::of(self.m, self.f, pointer)?.base))
                .take(CHAIN_LIMIT)
        };
        let above_a: SmallVec<[Value; CHAIN_LIMIT]> = chain(a).collect();
        let base = chain(b).find(|pointer| above_a.contains(pointer))?;
        let sides = [a, b].map(|pointer| {
            let parts = Decomposed::until(self.m, self.f, pointer, |step| step == base);
            let steps = chain(pointer).take_while(|&step| step != base);
            let variables: usize = steps
                .clone()
                .filter_map(|step| Gep::of(self.m, self.f, step))
                .map(|gep| gep.indices.iter().filter(|index| index.is_local()).count())
                .sum();
            // Terms that were merged, or constants that were gathered, no longer follow the order that the flags speak
            // of.
            let is_in_order =
                variables == parts.terms.len() && (parts.terms.is_empty() || steps.count() == 1 && parts.offset == 0);
            let mut flags = Flags::empty();
            flags.set(Flags::NSW, is_in_order && parts.flags.contains(Flags::NUSW));
            flags.set(Flags::NUW, is_in_order && parts.flags.contains(Flags::NUW));
            Offset { parts, flags }
        });
        sides.iter().all(|side| side.parts.base == base).then_some(sides)
    }

    /// Whether computing the offsets does not repeat much arithmetic of steps that stay.
    fn are_offsets_cheap(&self, sides: &[Offset; 2], pointers: [Value; 2]) -> bool {
        sides.iter().zip(pointers).all(|(Offset { parts, .. }, pointer)| {
            let size = parts.terms.len() + usize::from(parts.offset != 0);
            size <= 1 || (size <= 3 && self.sole(pointer).is_some())
        })
    }

    pub(super) fn compare_pointers(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
        if predicate.is_equality()
            && b.is_zero()
            && !null_is_valid(self.m, self.f, self.m.scalar_type(self.ty(a)))
            && let Some(Gep { base, flags, .. }) = Gep::of(self.m, self.f, a)
            && flags.contains(Flags::INBOUNDS)
            && self.ty(base) == self.ty(a)
        {
            return Some(self.compare(predicate, base, b));
        }
        if let Some([int]) =
            self.f.matching(a, Opcode::IntToPtr).filter(|&[int]| self.q().width(int) == self.q().width(a))
            && let Some(other) = self
                .f
                .matching(b, Opcode::IntToPtr)
                .map(|[other]| other)
                .or(b.is_zero().then(|| self.m.zero(self.ty(int))))
            && self.ty(other) == self.ty(int)
        {
            return Some(self.compare(predicate, int, other));
        }
        if predicate.is_equality()
            && a.is_local()
            && b.is_local()
            && let Some(left) = Gep::of(self.m, self.f, a)
            && let Some(right) = Gep::of(self.m, self.f, b)
            && left.source == right.source
            && left.indices == right.indices
            && self.ty(left.base) == self.ty(a)
            && self.ty(right.base) == self.ty(a)
        {
            return Some(self.compare(predicate, left.base, right.base));
        }
        let sides = self.offsets_from_common_base(a, b).filter(|sides| self.are_offsets_cheap(sides, [a, b]))?;
        let shared = sides[0].parts.flags & sides[1].parts.flags;
        let keeps_order = predicate.is_equality() || shared.contains(Flags::NUW);
        if predicate.is_signed() || !(keeps_order || shared.contains(Flags::INBOUNDS)) {
            return None;
        }
        let predicate = if keeps_order { predicate } else { predicate.to_signed() };
        let [left, right] = sides.map(|side| self.build_offset(&side.parts, side.flags));
        Some(self.compare(predicate, left, right))
    }

    fn as_address(&self, value: Value) -> Option<Value> {
        let [pointer] = self.f.matching(value, Opcode::PtrToInt)?;
        (self.q().width(pointer)? == self.int_width(value)?).then_some(pointer)
    }

    pub(super) fn compare_addresses(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
        let left = self.as_address(a)?;
        let right = if b.is_zero() { self.m.zero(self.ty(left)) } else { self.as_address(b)? };
        (self.ty(left) == self.ty(right)).then(|| self.compare(predicate, left, right))
    }

    pub(super) fn pointer_difference(&mut self, inst: Inst) -> Option<Value> {
        let [a, b] = self.f.matching(inst.into(), Opcode::Sub)?;
        let a = self.as_address(a)?;
        let b = self.as_address(b)?;
        let sides = self.offsets_from_common_base(a, b).filter(|sides| {
            self.are_offsets_cheap(sides, [a, b]) && Some(sides[0].parts.width) == self.int_width(inst)
        })?;
        let is_inbounds = sides.iter().all(|side| side.parts.flags.contains(Flags::INBOUNDS));
        let [left, right] = sides.map(|side| self.build_offset(&side.parts, side.flags));
        Some(self.flagged(Opcode::Sub, if is_inbounds { Flags::NSW } else { Flags::empty() }, left, right))
    }
}
