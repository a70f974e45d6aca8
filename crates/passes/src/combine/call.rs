//! Calls: intrinsics, and the way to the library functions.
//!
//! ```text
//! assume (a & b)    =>    assume a
//!                         assume b
//! ```

use inbounds_analysis::effects::is_hint;
use inbounds_analysis::intrinsics::{checked_operation, min_max_predicate};
use inbounds_ir::{AttrKind, AttrSetData, Flags, Inst, Intrinsic, Module, Opcode, Value};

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
            IsFpClass => self.class_call(inst),
            Fshl => self.computation(inst).or_else(|| self.reversal(inst)),
            Pow => self.power(inst, call.args[0], call.args[1]),
            _ if let Some((opcode, flag)) = checked_operation(intrinsic) => self.checked_arithmetic(inst, opcode, flag),
            _ if self.ty(inst).is_void()
                || !call.function_attrs()[1].has(AttrKind::Speculatable)
                || matches!(intrinsic, Other | VectorInsert | VectorExtract) =>
            {
                None
            }
            _ => self
                .computation(inst)
                .or_else(|| self.extreme_of_complements(inst, intrinsic))
                .or_else(|| self.saturating(inst, intrinsic)),
        }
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
