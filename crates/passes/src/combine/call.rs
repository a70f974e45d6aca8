//! Calls: intrinsics, and the way to the library functions.
//!
//! ```text
//! assume (a & b)    =>    assume a
//!                         assume b
//! ```

use inbounds_analysis::allocation::Allocation;
use inbounds_analysis::effects::is_hint;
use inbounds_analysis::intrinsics::{behind_barrier, checked_operation, min_max_predicate, rare_stem};
use inbounds_analysis::pointer::{null_is_valid, object_size, strip_constant_offset};
use inbounds_ir::{AttrKind, AttrSetData, Flags, Inst, Int, Intrinsic, Module, Opcode, Value};

use super::Combiner;
use super::invert::opposite_extreme;
use crate::edit::Build;

/// How many hints may stand between the two ends of an empty lifetime.
const HINT_LIMIT: usize = 16;

pub fn has_plain_floats(m: &Module, attrs: &AttrSetData) -> bool {
    let keeps_denormals =
        |key| attrs.string(m.sym(key)).is_none_or(|mode| matches!(m.text(mode), b"ieee" | b"ieee,ieee"));
    !attrs.has(AttrKind::StrictFp) && keeps_denormals("denormal-fp-math") && keeps_denormals("denormal-fp-math-f32")
}

impl Combiner<'_> {
    pub(super) fn call(&mut self, inst: Inst) -> Option<Value> {
        use Intrinsic::*;
        let call =
            self.f.as_call(self.m, inst).filter(|call| call.sig.bundles.is_empty() && !self.f.is_must_tail(inst))?;
        let Some(intrinsic) = call.intrinsic else {
            let same = call.returned_argument().filter(|&arg| self.f.is_used(inst) && self.ty(arg) == self.ty(inst));
            return same.or_else(|| self.heap_block(inst)).or_else(|| self.library_call(inst));
        };
        match intrinsic {
            MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline => self.transfer(inst),
            LifetimeEnd => self.empty_lifetime(inst),
            Assume => self.assume(inst),
            StackRestore => self.idle_stack_restore(inst),
            MaskedLoad | MaskedStore | MaskedGather | MaskedScatter => self.masked_access(inst, intrinsic),
            ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMax | ReduceSMin | ReduceUMax
            | ReduceUMin | ReduceFAdd | ReduceFMul | ReduceFMax | ReduceFMin => self.reduction(inst, intrinsic),
            ObjectSize => self.object_size(inst),
            LaunderInvariantGroup | StripInvariantGroup => self.barrier(inst),
            PtrMask => self.pointer_mask(inst),
            Other => self.rare_call(inst),
            IsFpClass => self.class_call(inst),
            Fshl => self.computation(inst).or_else(|| self.reversal(inst)),
            Pow => self.power(inst, call.args[0], call.args[1]),
            _ if let Some((opcode, flag)) = checked_operation(intrinsic) => self.checked_arithmetic(inst, opcode, flag),
            _ if self.ty(inst).is_void()
                || !call.function_attrs()[1].has(AttrKind::Speculatable)
                || matches!(intrinsic, VectorInsert | VectorExtract) =>
            {
                None
            }
            _ => self
                .computation(inst)
                .or_else(|| self.extreme_of_complements(inst, intrinsic))
                .or_else(|| self.saturating(inst, intrinsic)),
        }
    }

    /// The size is given as soon as it is known, so that the checks which rest on it can fold.
    fn object_size(&self, inst: Inst) -> Option<Value> {
        let (base, offset) = strip_constant_offset(self.m, self.f, self.f.call_arg(inst, 0));
        let allocated = || Allocation::of(self.m, self.f, base.as_inst()?)?.size;
        let size = object_size(self.m, self.f, base).or_else(allocated)?;
        let left = u64::try_from(offset).map_or(0, |offset| size.saturating_sub(offset));
        let answer = Int::new(self.int_width(inst)?, left);
        (answer.to_u64() == Some(left)).then(|| self.m.const_int(answer))
    }

    /// Of two barriers for `!invariant.group` in a row, only the second counts.
    fn barrier(&mut self, inst: Inst) -> Option<Value> {
        let pointer = self.f.call_arg(inst, 0);
        if pointer.is_undef_or_poison() || (pointer.is_zero() && !null_is_valid(self.m, self.f, self.ty(pointer))) {
            return Some(pointer);
        }
        let inner = behind_barrier(self.m, self.f, pointer)?;
        Some(self.set_operand(inst, 1, inner))
    }

    /// The stack need not be restored if it has not grown since it was saved, or is about to be restored again.
    fn idle_stack_restore(&mut self, inst: Inst) -> Option<Value> {
        let may_use_stack = |other: &Inst| {
            let opcode = self.f.opcode(*other);
            opcode == Opcode::Alloca
                || opcode.is_terminator()
                || (opcode == Opcode::Call && !is_hint(self.m, self.f, *other))
        };
        let above = self.f.insts_above(inst).take(HINT_LIMIT).find(may_use_stack);
        let below = self.f.insts_below(inst).take(HINT_LIMIT).find(may_use_stack);
        let is_a = |other, intrinsic| self.f.intrinsic(self.m, other) == Some(intrinsic);
        let has_not_grown =
            above.is_some_and(|above| is_a(above, Intrinsic::StackSave) && self.f.call_arg(inst, 0) == above);
        let is_repeated =
            below.is_some_and(|below| self.f.opcode(below) == Opcode::Ret || is_a(below, Intrinsic::StackRestore));
        (has_not_grown || is_repeated).then(|| self.erase(inst))
    }

    fn pointer_mask(&mut self, inst: Inst) -> Option<Value> {
        let &[masked, outer] = self.f.call_args(inst) else { return None };
        let (Intrinsic::PtrMask, &[pointer, inner]) = self.q().as_intrinsic(self.sole(masked)?.into())? else {
            return None;
        };
        let mask = self.binary(Opcode::And, inner, outer);
        Some(self.intrinsic(Intrinsic::PtrMask, Flags::empty(), self.ty(inst), &[pointer, mask]))
    }

    fn rare_call(&mut self, inst: Inst) -> Option<Value> {
        let stem = rare_stem(self.m, self.f, inst)?;
        if stem.ends_with(".element.unordered.atomic") && self.f.call_arg(inst, 2).is_zero() {
            return Some(self.erase(inst));
        }
        let (operation, mut operands) = self.parts(inst);
        if stem == "matrix.multiply" {
            for index in [1, 2] {
                [operands[index]] = self.f.matching(operands[index], Opcode::FNeg)?;
            }
            return Some(self.build(operation, &operands));
        }
        None
    }

    fn empty_lifetime(&mut self, end: Inst) -> Option<Value> {
        let attrs = self.m.function_attrs(self.m.function_info(self.f.id()).attrs);
        // Sanitizers use even an empty lifetime to mark the slot as out of bounds.
        if [AttrKind::SanitizeAddress, AttrKind::SanitizeHwAddress, AttrKind::SanitizeMemory, AttrKind::SanitizeMemTag]
            .iter()
            .any(|&kind| attrs.has(kind))
        {
            return None;
        }
        let start = self
            .f
            .insts_above(end)
            .take(HINT_LIMIT)
            .take_while(|&above| is_hint(self.m, self.f, above))
            .find(|&above| self.f.call_args(above) == self.f.call_args(end))?;
        if self.f.intrinsic(self.m, start) != Some(Intrinsic::LifetimeStart) {
            return None;
        }
        self.erase(start);
        Some(self.erase(end))
    }

    /// An assumption of a conjunction becomes one for each side, and a repeated one goes.
    fn assume(&mut self, inst: Inst) -> Option<Value> {
        let (operation, operands) = self.parts(inst);
        if self
            .f
            .previous_inst(inst)
            .is_some_and(|above| *self.f.operation(above) == operation && self.f.operands(above) == &operands[..])
        {
            return Some(self.erase(inst));
        }
        for side in self.q().as_logic(operands[1], true)? {
            self.insert(operation, &[operands[0], side]);
        }
        Some(self.erase(inst))
    }

    /// `max(~a, ~b)` is `~min(a, b)`.
    fn extreme_of_complements(&mut self, inst: Inst, intrinsic: Intrinsic) -> Option<Value> {
        let opposite = opposite_extreme(intrinsic)?;
        let &[a, b] = self.f.call_args(inst) else { return None };
        let frees_not = [a, b].iter().any(|&side| self.q().as_not(side).is_some() && self.f.has_one_use(side));
        if !frees_not || self.inversion_gain(a).is_none() || self.inversion_gain(b).is_none() {
            return None;
        }
        let args = [self.invert(a), self.invert(b)];
        let extreme = self.intrinsic(opposite, Flags::empty(), self.ty(inst), &args);
        Some(self.not(extreme))
    }

    /// Saturation that cannot happen, and extremes whose winner is known.
    fn saturating(&mut self, inst: Inst, intrinsic: Intrinsic) -> Option<Value> {
        let &[a, b] = self.f.call_args(inst) else { return None };
        let (opcode, flag) = match intrinsic {
            Intrinsic::UAddSat => (Opcode::Add, Flags::NUW),
            Intrinsic::SAddSat => (Opcode::Add, Flags::NSW),
            Intrinsic::USubSat => (Opcode::Sub, Flags::NUW),
            Intrinsic::SSubSat => (Opcode::Sub, Flags::NSW),
            _ => return self.is_known(min_max_predicate(intrinsic)?, a, b).map(|wins| if wins { a } else { b }),
        };
        self.no_wrap(opcode, a, b).contains(flag).then(|| self.flagged(opcode, flag, a, b))
    }
}
