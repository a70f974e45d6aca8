//! The constrained intrinsics on floats become the plain operations.
//!
//! In a function with `strictfp`, those are then neither folded, moved, repeated nor dropped. They round as the
//! processor has been told to, which is what any stated rounding mode promises.

use inbounds_ir::{Float, FloatPredicate, IntrinsicSpec, Opcode, Operation, Type, Value};
use inbounds_passes::edit::Build;

use super::{Expander, Expansion};

impl Expander<'_> {
    /// `name` is what follows `llvm.experimental.constrained.`.
    pub(super) fn constrained(&mut self, name: &str, args: &[Value]) -> Expansion {
        if !self.is_strict {
            return None;
        }
        let (operands, texts) = args.split_at(args.iter().position(|arg| arg.as_metadata_string().is_some())?);
        let predicate = FloatPredicate::from_name(self.m.text(texts[0].as_metadata_string()?));
        let ty = self.f.result_type(self.at);
        if !ty.is_vector() {
            return self.plain_operation(name, predicate, ty, operands);
        }
        // The spare lanes of a register could raise exceptions.
        let mut vector = self.m.poison(ty);
        for index in 0..self.lane_count(ty)? {
            let lanes: Vec<Value> = operands.iter().map(|&operand| self.lane(operand, index)).collect();
            let lane = self.plain_operation(name, predicate, self.m.scalar_type(ty), &lanes)?;
            vector = self.with_lane(vector, index, lane);
        }
        Some(vector)
    }

    fn plain_operation(
        &mut self,
        name: &str,
        predicate: Option<FloatPredicate>,
        ty: Type,
        operands: &[Value],
    ) -> Expansion {
        Some(match (name, operands) {
            ("fcmp", &[left, right]) => self.compare_floats(predicate?, left, right),
            ("fcmps", &[left, right]) => {
                // A quiet NaN is invalid here too, and so is 0 / 0.
                let zero = self.float_like(self.ty(left), Float::zero(self.kind(self.ty(left))));
                let is_unordered = self.compare_floats(FloatPredicate::Uno, left, right);
                self.only_if(is_unordered, None, |this| this.binary(Opcode::FDiv, zero, zero));
                self.compare_floats(predicate?, left, right)
            }
            ("fmuladd", &[left, right, addend]) => {
                let product = self.binary(Opcode::FMul, left, right);
                self.binary(Opcode::FAdd, product, addend)
            }
            _ if let Some(opcode) = Opcode::from_name(name.as_bytes()) => {
                self.build(Operation::new(opcode, ty), operands)
            }
            _ => self.call_by_spec(IntrinsicSpec::find(format!("llvm.{name}").as_bytes())?, ty, operands)?,
        })
    }
}
