//! Masked accesses whose masks are constant, and reversals and reductions of vectors.
//!
//! ```text
//! masked.store v, p, <true, true>    =>    store v, p
//! ```

use inbounds_ir::{Align, Flags, Inst, IntPredicate, Intrinsic, Opcode, Operation, Type, Value};

use super::Combiner;
use super::builder::Values;
use crate::edit::Build;

impl Combiner<'_> {
    pub(super) fn masked_access(&mut self, inst: Inst, intrinsic: Intrinsic) -> Option<Value> {
        use Intrinsic::*;
        let call = self.f.as_call(self.m, inst)?;
        let &[first, second, third] = call.args else { return None };
        let is_load = matches!(intrinsic, MaskedLoad | MaskedGather);
        let (pointer, mask) = if is_load { (first, second) } else { (second, third) };
        let align = call.param_attrs(usize::from(!is_load))[0].align().unwrap_or(Align::ONE);
        if !is_load && mask.is_zero() {
            return Some(self.erase(inst));
        }
        if self.m.splat_lane(mask) != Value::TRUE {
            return None;
        }
        let ty = if is_load { self.ty(inst) } else { self.ty(first) };
        let access = match intrinsic {
            MaskedLoad => self.load(ty, pointer, align),
            MaskedStore => self.store(first, pointer, align),
            // The lanes are written in order, so the last one stays.
            MaskedScatter => {
                let pointer = self.uniform_lane(pointer)?;
                let last =
                    self.m.member_count(ty).map(|count| count - 1).or(self.q().is_uniform(first).then_some(0))?;
                let extract = Operation::new(Opcode::ExtractElement, self.m.scalar_type(ty));
                let lane = self.build(extract, &[first, self.m.int(Type::I64, last as i64)]);
                self.store(lane, pointer, align)
            }
            _ => {
                let pointer = self.uniform_lane(pointer)?;
                let lane = self.load(self.m.scalar_type(ty), pointer, align).into();
                let poison = self.m.poison(ty);
                let first =
                    self.build(Operation::new(Opcode::InsertElement, ty), &[poison, lane, self.m.zero(Type::I64)]);
                let zeros = self.m.zero(self.m.with_scalar_type(ty, Type::I32));
                return Some(self.build(Operation::new(Opcode::ShuffleVector, ty), &[first, poison, zeros]));
            }
        };
        Some(if is_load { access.into() } else { self.erase(inst) })
    }

    fn uniform_lane(&self, vector: Value) -> Option<Value> {
        if !self.q().is_uniform(vector) {
            return None;
        }
        self.q().splat_source(vector)
    }

    /// A `select` on the mask of a load gives that the lanes which are off.
    pub(super) fn select_of_masked_load(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let load = self.sole(a).filter(|&load| self.f.intrinsic(self.m, load) == Some(Intrinsic::MaskedLoad))?;
        let (operation, mut operands) = self.parts(load);
        if operands[2] != condition || !self.dom.is_available_at(self.f, b, load) {
            return None;
        }
        operands[3] = b;
        Some(self.above(load, |c| c.insert(operation, &operands).into()))
    }

    /// An operation on reversed vectors is the reversal of the operation.
    pub(super) fn unreverse_operands(&mut self, inst: Inst) -> Option<Value> {
        let ty = self.ty(inst);
        if !ty.is_vector() {
            return None;
        }
        let reversed = |value| match self.q().as_intrinsic(value) {
            Some((Intrinsic::VectorReverse, &[source])) => Some(source),
            _ => None,
        };
        let (operation, operands) = self.parts(inst);
        if !operands.iter().any(|&operand| reversed(operand).is_some()) || !self.is_lanewise(inst) {
            return None;
        }
        let is_symmetric = |value| !self.ty(value).is_vector() || self.q().is_uniform(value);
        let plain = |&operand: &Value| reversed(operand).or(is_symmetric(operand).then_some(operand));
        let sources: Values = operands.iter().map(plain).collect::<Option<_>>()?;
        if self.dying(inst, &sources) < 2 {
            return None;
        }
        let result = self.build(operation, &sources);
        Some(self.intrinsic(Intrinsic::VectorReverse, Flags::empty(), ty, &[result]))
    }

    /// The order of the lanes does not matter to a reduction, and one of booleans tests their bits.
    pub(super) fn reduction(&mut self, inst: Inst, intrinsic: Intrinsic) -> Option<Value> {
        use Intrinsic::*;
        let index = self.f.call_args(inst).len();
        let vector = self.f.operand(inst, index);
        let is_ordered =
            matches!(intrinsic, ReduceFAdd | ReduceFMul) && !self.f.operation(inst).flags.contains(Flags::REASSOC);
        if !is_ordered && let Some(source) = self.permuted_source(vector) {
            let (operation, mut operands) = self.parts(inst);
            operands[index] = source;
            return Some(self.build(operation, &operands));
        }
        let ty = self.ty(inst);
        let count = self.m.member_count(self.ty(vector))?;
        if let Some(lane) = self.uniform_lane(vector) {
            return match intrinsic {
                ReduceAdd => Some(self.with_bits(Opcode::Mul, lane, count.into())),
                ReduceXor if count % 2 == 0 => Some(self.m.zero(ty)),
                ReduceXor | ReduceAnd | ReduceOr | ReduceSMax | ReduceSMin | ReduceUMax | ReduceUMin => Some(lane),
                _ => None,
            };
        }
        // Two vectors are equal in all lanes if they are equal as integers.
        let (predicate, a, b) = self.f.as_icmp(self.sole(vector)?.into())?;
        let asks_about_all =
            matches!((intrinsic, predicate), (ReduceAnd, IntPredicate::Eq) | (ReduceOr, IntPredicate::Ne));
        let width = u32::try_from(count).ok()?.checked_mul(self.int_width(a)?)?;
        if !asks_about_all
            || !self.m.layout.is_native_int(width)
            || [a, b].iter().any(|&side| self.f.as_load(side).is_none())
        {
            return None;
        }
        let [a, b] = [a, b].map(|side| self.cast(Opcode::BitCast, side, Type::int(width)));
        Some(self.compare(predicate, a, b))
    }
}
