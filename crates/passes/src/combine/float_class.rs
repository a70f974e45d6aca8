//! Tests of a float's class, written as `llvm.is.fpclass` or as comparisons, and joined as sets.
//!
//! ```text
//! (x == +inf) | (x == -inf)    =>    is.fpclass x, inf
//! ```

use std::cmp::Ordering;

use inbounds_ir::{Flags, Float, FloatKind, FloatPredicate, Inst, Int, Intrinsic, Opcode, Operation, Type, Value};

use super::Combiner;
use crate::edit::Build;

/// The bits of `llvm.is.fpclass`: two kinds of NaN, then eight classes from negative to positive infinity.
const ALL: u16 = 0x3ff;
const NAN: u16 = 0b11;

/// The least and the greatest member of each class that is not a NaN.
fn class_bounds(kind: FloatKind) -> Option<[[Float; 2]; 8]> {
    use FloatKind::*;
    matches!(kind, Half | BFloat | Single | Double | Quad).then(|| {
        let normal = 1 << (kind.precision() - 1);
        let infinity = Float::infinity(kind).to_bits();
        let positive = [[0, 0], [1, normal - 1], [normal, infinity - 1], [infinity, infinity]]
            .map(|ends| ends.map(|bits| Float::from_bits(kind, bits)));
        std::array::from_fn(|class| if class < 4 { positive[3 - class].map(Float::neg) } else { positive[class - 4] })
    })
}

/// The classes on which a comparison holds, if it does not split any.
fn classes_of(predicate: FloatPredicate, bound: Float) -> Option<u16> {
    let mut classes = if predicate.holds_for(None) { NAN } else { 0 };
    for (class, ends) in class_bounds(bound.kind())?.into_iter().enumerate() {
        let [a, b] = ends.map(|end| end.compare(bound));
        let is_inside = a != b && a != Some(Ordering::Equal) && b != Some(Ordering::Equal);
        let holds = predicate.holds_for(a);
        if predicate.holds_for(b) != holds || (is_inside && predicate.holds_for(Some(Ordering::Equal)) != holds) {
            return None;
        }
        classes |= u16::from(holds) << (class + 2);
    }
    Some(classes)
}

fn mirrored(classes: u16) -> u16 {
    classes & NAN | u16::from(((classes >> 2) as u8).reverse_bits()) << 2
}

impl Combiner<'_> {
    /// The value that a condition tests, apart from its sign, and the classes for which the condition holds.
    fn as_class_test(&self, condition: Value) -> Option<(Value, u16)> {
        let (mut subject, mut classes) = match self.q().as_intrinsic(condition) {
            Some((Intrinsic::IsFpClass, &[subject, classes])) => (subject, self.m.as_u64(classes)? as u16 & ALL),
            _ if !self.has_plain_floats => return None,
            _ => {
                let (predicate, subject, bound) = self.q().as_fcmp(condition)?;
                (subject, classes_of(predicate, self.q().float(bound)?)?)
            }
        };
        for _ in 0..2 {
            if let Some([plain]) = self.f.matching(subject, Opcode::FNeg) {
                subject = plain;
                classes = mirrored(classes);
            } else if let Some((Intrinsic::FAbs, &[plain])) = self.q().as_intrinsic(subject) {
                subject = plain;
                classes = classes & 0x3c3 | mirrored(classes & 0x3c3);
            }
        }
        Some((subject, classes))
    }

    /// The comparison with zero or an infinity that tests for exactly these classes.
    fn comparison_for(&self, subject: Value, classes: u16) -> Option<(FloatPredicate, Float)> {
        if !self.has_plain_floats {
            return None;
        }
        let kind = self.m.scalar_type(self.ty(subject)).float_kind()?;
        let bounds = [Float::zero(kind), Float::infinity(kind), Float::infinity(kind).neg()];
        let mut all =
            bounds.into_iter().flat_map(|bound| FloatPredicate::ALL.iter().map(move |&predicate| (predicate, bound)));
        all.find(|&(predicate, bound)| classes_of(predicate, bound) == Some(classes))
    }

    fn build_class_test(&mut self, subject: Value, classes: u16) -> Value {
        let ty = self.ty(subject);
        let result = self.bool_type(self.ty(subject));
        match self.comparison_for(subject, classes) {
            _ if classes == 0 || classes == ALL => self.m.int_like(result, Int::from_bool(classes == ALL)),
            Some((predicate, bound)) => {
                let bound = self.m.const_float(bound);
                self.build(
                    Operation::fcmp(predicate, result),
                    &[subject, if ty.is_vector() { self.m.splat(ty, bound) } else { bound }],
                )
            }
            None => self.intrinsic(
                Intrinsic::IsFpClass,
                Flags::empty(),
                result,
                &[subject, self.m.int(Type::I32, classes.into())],
            ),
        }
    }

    pub(super) fn class_call(&mut self, inst: Inst) -> Option<Value> {
        let (subject, classes) = self.as_class_test(inst.into())?;
        if self.is_strict() {
            return None;
        }
        let is_simpler = subject != self.f.call_args(inst)[0]
            || classes == 0
            || classes == ALL
            || self.comparison_for(subject, classes).is_some();
        is_simpler.then(|| self.build_class_test(subject, classes))
    }

    pub(super) fn join_classes(&mut self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        let (subject, left) = self.as_class_test(a)?;
        if self.is_strict() {
            return None;
        }
        let right = if self.q().is_all_ones(b) && self.sole(a).is_some_and(|call| self.f.opcode(call) == Opcode::Call) {
            ALL
        } else {
            let (other, right) = self.as_class_test(b)?;
            if other != subject || !self.f.has_one_use(a) || !self.f.has_one_use(b) {
                return None;
            }
            right
        };
        Some(self.build_class_test(subject, super::compare_logic::join(opcode, left, right)))
    }

    fn is_strict(&self) -> bool {
        self.m.function_attrs(self.m.function_info(self.f.id()).attrs).has(inbounds_ir::AttrKind::StrictFp)
    }
}
