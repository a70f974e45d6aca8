//! Computes the constant expressions of a rule, lane by lane. A rule does not apply if one of them is poison.

use inbounds_analysis::fold;
use inbounds_analysis::intrinsics::{checked_operation, min_max_predicate};
use inbounds_ir::{Constant, Float, FloatPredicate, Int, IntPredicate, Intrinsic, Opcode, Operation, Value};
use inbounds_rules::{Kind, Literal, Op, Test};
use smallvec::SmallVec;

use super::matcher::Match;
use crate::combine::Combiner;

impl Match {
    /// How many lanes can differ. 1 stands for scalars and splats.
    fn lane_count(&self, c: &Combiner, index: u8) -> u64 {
        let node = self.rule.node(index);
        if node.kind == Kind::Variable
            && let Some(Constant::Aggregate(lanes)) = c.m.constant(self.bindings.value(index))
        {
            return lanes.len() as u64;
        }
        node.operands().iter().map(|&operand| self.lane_count(c, operand)).max().unwrap_or(1)
    }

    pub fn holds_in_all_lanes(&self, c: &Combiner, guard: u8) -> bool {
        (0..self.lane_count(c, guard)).all(|lane| self.evaluate(c, guard, lane).is_some_and(|holds| holds.is_one()))
    }

    /// Binds the outermost constant nodes under `index`. Whether all of them have a value.
    pub fn fold_constants(&mut self, c: &Combiner, index: u8) -> bool {
        let node = self.rule.node(index);
        if !node.is_constant {
            return index <= self.rule.source || node.operands().iter().all(|&operand| self.fold_constants(c, operand));
        }
        let Some(value) = self.constant(c, index) else { return false };
        self.bindings.bind(index, value);
        true
    }

    fn constant(&self, c: &Combiner, index: u8) -> Option<Value> {
        let node = self.rule.node(index);
        let ty = self.ty(node.ty);
        let lane = |lane| {
            let bits = self.evaluate(c, index, lane)?;
            Some(match c.m.scalar_type(ty).float_kind() {
                Some(kind) => c.m.const_float(Float::from_bits(kind, bits.to_u128()?)),
                None => c.m.const_int(bits),
            })
        };
        match self.lane_count(c, index) {
            1 if ty.is_vector() => Some(c.m.splat(ty, lane(0)?)),
            1 => lane(0),
            _ => fold::build(c.m, ty, lane),
        }
    }

    fn float(&self, c: &Combiner, index: u8, bits: &Int) -> Option<Float> {
        Some(Float::from_bits(c.m.scalar_type(self.ty(self.rule.node(index).ty)).float_kind()?, bits.to_u128()?))
    }

    /// The bits of one lane.
    fn evaluate(&self, c: &Combiner, index: u8, lane: u64) -> Option<Int> {
        let node = self.rule.node(index);
        let width = self.width(c, node.ty);
        let args = node
            .operands()
            .iter()
            .map(|&operand| self.evaluate(c, operand, lane))
            .collect::<Option<SmallVec<[Int; 3]>>>()?;
        let count = |count: u32| Int::new(width, count.into());
        Some(match (node.kind, &args[..]) {
            (Kind::Variable, _) => {
                let scalar = self.defined_lane(c, self.bindings.value(index), lane)?;
                c.m.as_int(scalar).or_else(|| Some(c.m.as_float(scalar)?.to_int_bits()))?
            }
            (Kind::Literal(Literal::Real(real)), _) => {
                Float::from_f64(c.m.scalar_type(self.ty(node.ty)).float_kind()?, real).to_int_bits()
            }
            (Kind::Literal(literal), _) => literal.to_int(width, |ty| self.width(c, ty))?,
            (Kind::Test(Test::PowerOfTwo), [a]) => Int::from_bool(a.is_power_of_two()),
            (Kind::Test(Test::PowerOfTwoOrZero), [a]) => Int::from_bool(a.count_ones() <= 1),
            (Kind::Apply(Op::Inst(opcode)), [a, b]) if opcode.is_int_binary() => {
                fold::int_binary(opcode, node.flags, a, b)?
            }
            (Kind::Apply(Op::Inst(Opcode::ICmp)), [a, b]) => Int::from_bool(
                IntPredicate::ALL[usize::from(self.bindings.predicate(node, Opcode::ICmp))].evaluate(a, b),
            ),
            (Kind::Apply(Op::Inst(Opcode::FCmp)), [a, b]) => {
                let order = self.float(c, node.args[0], a)?.compare(self.float(c, node.args[1], b)?);
                Int::from_bool(
                    FloatPredicate::ALL[usize::from(self.bindings.predicate(node, Opcode::FCmp))].holds_for(order),
                )
            }
            (Kind::Apply(Op::Inst(Opcode::ZExt | Opcode::Trunc)), [a]) => a.zext_or_trunc(width),
            (Kind::Apply(Op::Inst(Opcode::SExt)), [a]) => a.sext_or_trunc(width),
            (Kind::Apply(Op::Inst(Opcode::Select)), [holds, a, b]) => if holds.is_one() { a } else { b }.clone(),
            (Kind::Apply(Op::Inst(opcode)), _) => self.evaluate_float(c, index, opcode, &args)?,
            (Kind::Apply(Op::Call(Intrinsic::FAbs)), [a]) => self.float(c, index, a)?.abs().to_int_bits(),
            (Kind::Apply(Op::Call(Intrinsic::Ctpop)), [a]) => count(a.count_ones()),
            (Kind::Apply(Op::Call(Intrinsic::Ctlz)), [a]) => count(a.leading_zeros()),
            (Kind::Apply(Op::Call(Intrinsic::Cttz)), [a]) => count(a.trailing_zeros()),
            (Kind::Apply(Op::Call(Intrinsic::Abs)), [a]) => a.abs(),
            (Kind::Apply(Op::Call(Intrinsic::Bswap)), [a]) => a.swap_bytes(),
            (Kind::Apply(Op::Call(Intrinsic::BitReverse)), [a]) => a.reverse_bits(),
            (Kind::Apply(Op::Call(Intrinsic::UAddSat)), [a, b]) => {
                if a.uadd_overflows(b) {
                    Int::all_ones(width)
                } else {
                    a.add(b)
                }
            }
            (Kind::Apply(Op::Call(intrinsic)), [a, b]) => {
                if min_max_predicate(intrinsic)?.evaluate(a, b) { a } else { b }.clone()
            }
            (Kind::Apply(Op::Overflow(intrinsic)), [a, b]) => {
                let (opcode, flag) = checked_operation(intrinsic)?;
                Int::from_bool(fold::int_binary(opcode, flag, a, b).is_none())
            }
            _ => return None,
        })
    }

    fn evaluate_float(&self, c: &Combiner, index: u8, opcode: Opcode, args: &[Int]) -> Option<Int> {
        let node = self.rule.node(index);
        let constant = |(&operand, bits): (&u8, &Int)| {
            self.float(c, operand, bits).map_or_else(|| c.m.const_int(bits.clone()), |float| c.m.const_float(float))
        };
        let operands: SmallVec<[Value; 2]> = node.operands().iter().zip(args).map(constant).collect();
        let Some(opcode) = Op::for_widths(opcode, args[0].width(), self.width(c, node.ty)) else {
            return Some(args[0].clone());
        };
        let operation = Operation::new(opcode, c.m.scalar_type(self.ty(node.ty)));
        let folded = fold::operation(c.m, &operation, &operands)?;
        c.m.as_int(folded).or_else(|| Some(c.m.as_float(folded)?.to_int_bits()))
    }

    /// A lane that is poison takes the value of the first that is defined, which refines the source. So does one that
    /// is undef, unless the target keeps an instruction, which may see another value there.
    fn defined_lane(&self, c: &Combiner, value: Value, lane: u64) -> Option<Value> {
        let Some(Constant::Aggregate(lanes)) = c.m.constant(value) else { return Some(c.m.splat_lane(value)) };
        let is_kept = |node| self.rule.kept >> node & 1 != 0 && matches!(self.rule.node(node).kind, Kind::Apply(_));
        let is_free =
            |lane: &Value| lane.is_poison() || (lane.is_undef_or_poison() && !(0..self.rule.source).any(is_kept));
        lanes.get(lane as usize).into_iter().chain(lanes).copied().find(|lane| !is_free(lane))
    }
}
