//! Whether a value is not zero, and whether it is a power of two.

use inbounds_ir::{AttrKind, Constant, Flags, Inst, IntPredicate, Intrinsic, Opcode, Sym, Value};

use super::Query;
use super::bits::PHI_LIMIT;
use crate::pointer::{Gep, GepStep, null_is_valid};

/// How many uses of a pointer are searched for an access.
const ACCESS_BUDGET: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Zero {
    Allowed,
    Excluded,
}

impl Query<'_> {
    /// Whether an integer or a pointer is not zero in any lane.
    pub fn is_non_zero(self, value: Value) -> bool {
        if !value.is_local() {
            return self.is_non_zero_constant(value);
        }
        let is_pointer = self.m.scalar_type(self.ty(value)).is_ptr();
        if (is_pointer && self.is_declared_non_null(value))
            || value.as_inst().zip(self.deeper()).is_some_and(|(inst, inner)| inner.computes_non_zero(inst))
        {
            return true;
        }
        if !is_pointer {
            return self.depth <= 3 && self.range(value).is_some_and(|range| !range.contains(0))
                || self.is_top() && self.known_bits(value).is_some_and(|bits| bits.ones != 0)
                || self.is_tested_non_zero(value);
        }
        self.is_tested_non_zero(value) || self.has_been_accessed(value)
    }

    fn is_tested_non_zero(self, value: Value) -> bool {
        let mut tested = false;
        if self.depth <= 1 {
            self.for_each_fact(value, |fact| {
                tested |= fact.left == value
                    && (fact.predicate == IntPredicate::Ugt
                        || (fact.predicate == IntPredicate::Ne && fact.right.is_zero()));
            });
        }
        tested
    }

    fn is_non_zero_constant(self, value: Value) -> bool {
        match self.m.constant(value) {
            Some(Constant::Int(int)) => !int.is_zero(),
            Some(Constant::Poison) => true,
            Some(Constant::Splat(lane)) => self.is_non_zero_constant(lane),
            Some(Constant::Aggregate(lanes)) => {
                self.ty(value).is_vector() && lanes.iter().all(|&lane| self.is_non_zero_constant(lane))
            }
            Some(Constant::Global(_) | Constant::Expr(_) | Constant::BlockAddress { .. })
                if !self.ty(value).is_vector() =>
            {
                let operation = inbounds_ir::Operation::icmp(IntPredicate::Ne, inbounds_ir::Type::I1);
                crate::fold::operation(self.m, &operation, &[value, self.m.zero(self.ty(value))]) == Some(Value::TRUE)
            }
            _ => false,
        }
    }

    fn null_is_invalid(self, pointer: Value) -> bool {
        !null_is_valid(self.m, self.f, self.ty(pointer))
    }

    fn is_declared_non_null(self, pointer: Value) -> bool {
        let attached = |kind| pointer.as_inst().is_some_and(|inst| self.f.attachment(self.m, inst, kind).is_some());
        let points_to_object = self.f.defined_by(pointer, Opcode::Alloca).is_some()
            || attached(Sym::DEREFERENCEABLE)
            || self.attributes(pointer).any(|set| set.has(AttrKind::Dereferenceable) || set.has(AttrKind::ByVal));
        attached(Sym::NONNULL)
            || self.attributes(pointer).any(|set| set.has(AttrKind::NonNull))
            || (points_to_object && self.null_is_invalid(pointer))
    }

    /// Whether an instruction that would fail on a null pointer has already run.
    fn has_been_accessed(self, pointer: Value) -> bool {
        let Some(at) = self.at else { return false };
        if self.depth > 1 {
            return false;
        }
        self.f.uses(pointer).take(ACCESS_BUDGET).any(|entry| {
            let user = entry.user;
            let index = self.f.operand_index(entry);
            let operation = self.f.operation(entry.user);
            let rejects_null = match operation.opcode {
                Opcode::Load | Opcode::Store => {
                    index == usize::from(operation.opcode == Opcode::Store)
                        && !operation.is_volatile()
                        && self.null_is_invalid(pointer)
                }
                Opcode::Call => self.f.as_call(self.m, user).is_some_and(|call| match call.intrinsic {
                    Some(Intrinsic::Assume) => {
                        call.bundles().any(|(tag, operands)| self.m.text(tag) == b"nonnull" && operands == [pointer])
                    }
                    _ => {
                        (1..=call.args.len()).contains(&index)
                            && call.param_has(index - 1, AttrKind::NonNull)
                            && call.param_has(index - 1, AttrKind::NoUndef)
                    }
                }),
                _ => false,
            };
            rejects_null && self.has_run(user, at)
        })
    }

    fn computes_non_zero(self, inst: Inst) -> bool {
        let operation = self.f.operation(inst);
        let operands = self.f.operands(inst);
        let non_zero = |index: usize| self.is_non_zero(operands[index]);
        let no_wrap = operation.flags.intersects(Flags::NUW | Flags::NSW);
        match operation.opcode {
            Opcode::ZExt | Opcode::SExt => non_zero(0),
            Opcode::Trunc | Opcode::Shl => no_wrap && non_zero(0),
            Opcode::PtrToInt | Opcode::IntToPtr => {
                self.width(operands[0]).zip(self.width(inst.into())).is_some_and(|(from, to)| from <= to) && non_zero(0)
            }
            Opcode::LShr | Opcode::AShr | Opcode::UDiv | Opcode::SDiv => {
                operation.flags.contains(Flags::EXACT) && non_zero(0)
            }
            Opcode::Or => non_zero(1) || non_zero(0),
            Opcode::Add => operation.flags.contains(Flags::NUW) && (non_zero(1) || non_zero(0)),
            Opcode::Sub | Opcode::Xor => self.are_unequal(operands[0], operands[1]),
            Opcode::Mul => {
                let is_odd = |index: usize| self.known_bits(operands[index]).is_some_and(|bits| bits.ones & 1 != 0);
                (no_wrap || is_odd(1) || is_odd(0)) && non_zero(1) && non_zero(0)
            }
            Opcode::Gep => {
                let gep = Gep::new(operation, operands);
                let moves = |step| match step {
                    Some(GepStep::Field { offset }) => offset != 0,
                    Some(GepStep::Element { index, stride }) => stride != 0 && self.is_non_zero(index),
                    None => false,
                };
                (gep.flags.contains(Flags::NUW)
                    || (gep.flags.contains(Flags::INBOUNDS) && self.null_is_invalid(gep.base)))
                    && (gep.steps(self.m).any(moves) || non_zero(0))
            }
            Opcode::Select => [(1, true), (2, false)].into_iter().all(|(index, holds)| {
                let arm = operands[index];
                let excludes_zero = |fact: super::Fact| {
                    fact.left == arm
                        && (fact.predicate == IntPredicate::Ugt
                            || (fact.predicate == IntPredicate::Ne && self.is_zero(fact.right)))
                };
                self.arm_fact(operands[0], holds, arm).is_some_and(excludes_zero) || non_zero(index)
            }),
            Opcode::Phi => {
                self.all_incoming(inst, |inner, value| inner.is_non_zero(value) || self.keeps_non_zero(inst, value))
            }
            Opcode::ExtractElement => non_zero(0),
            Opcode::Call => match self.as_intrinsic(inst.into()) {
                Some((
                    Intrinsic::Bswap
                    | Intrinsic::BitReverse
                    | Intrinsic::Ctpop
                    | Intrinsic::Abs
                    | Intrinsic::UShlSat
                    | Intrinsic::SShlSat,
                    _,
                )) => non_zero(1),
                Some((Intrinsic::Fshl | Intrinsic::Fshr, args)) => args[0] == args[1] && non_zero(1),
                Some((Intrinsic::UMax | Intrinsic::UAddSat, _)) => non_zero(2) || non_zero(1),
                Some((Intrinsic::UMin | Intrinsic::SMin | Intrinsic::SMax, _)) => non_zero(2) && non_zero(1),
                Some((Intrinsic::ThreadLocalAddress, _)) => non_zero(1),
                _ => false,
            },
            _ => false,
        }
    }

    /// Whether `next` is a step from `phi` that cannot lead to zero from anything else.
    fn keeps_non_zero(self, phi: Inst, next: Value) -> bool {
        next.as_inst().filter(|&step| self.f.operands(step).first() == Some(&phi.into())).is_some_and(|step| {
            let operation = self.f.operation(step);
            match operation.opcode {
                Opcode::Gep => operation.flags.contains(Flags::INBOUNDS) && self.null_is_invalid(next),
                Opcode::Add => operation.flags.contains(Flags::NUW),
                Opcode::Shl | Opcode::LShr | Opcode::AShr => !operation.flags.is_empty(),
                _ => false,
            }
        })
    }

    /// Whether `test` holds for each value of a short phi, apart from the phi itself.
    pub(crate) fn all_incoming(self, phi: Inst, test: impl Fn(Query<'_>, Value) -> bool) -> bool {
        let mut incoming = self.f.incoming(phi);
        (1..=PHI_LIMIT).contains(&incoming.len())
            && incoming.all(|(value, predecessor)| {
                value == phi || self.across_edge(predecessor).is_some_and(|inner| test(inner, value))
            })
    }

    /// Whether each lane has exactly one bit set.
    pub fn is_power_of_two(self, value: Value) -> bool {
        self.has_one_bit(value, Zero::Excluded)
    }

    /// Whether each lane has at most one bit set.
    pub fn is_power_of_two_or_zero(self, value: Value) -> bool {
        self.has_one_bit(value, Zero::Allowed)
    }

    fn has_one_bit(self, value: Value, zero: Zero) -> bool {
        let or_zero = zero == Zero::Allowed;

        let Some((inst, inner)) = value.as_inst().zip(self.deeper()) else {
            let fits = |lane: Value| {
                lane.is_poison()
                    || self.m.as_int(lane).is_some_and(|int| int.is_power_of_two() || (or_zero && int.is_zero()))
            };
            return match self.m.constant(value) {
                Some(Constant::Aggregate(lanes)) => lanes.iter().copied().all(fits),
                _ => fits(self.m.splat_lane(value)),
            };
        };
        let operation = self.f.operation(inst);
        let operands = self.f.operands(inst);
        let power = |index: usize| inner.has_one_bit(operands[index], zero);
        let loses_nothing = or_zero || !operation.flags.is_empty();
        match operation.opcode {
            Opcode::ZExt => power(0),
            Opcode::Trunc => or_zero && power(0),
            Opcode::Shl => self.int(operands[0]).is_some_and(|int| int.is_one()) || (loses_nothing && power(0)),
            Opcode::LShr => self.int(operands[0]).is_some_and(|int| int.is_signed_min()) || (loses_nothing && power(0)),
            Opcode::UDiv => operation.flags.contains(Flags::EXACT) && power(0),
            Opcode::Mul => loses_nothing && power(1) && power(0),
            Opcode::And => {
                let isolates_low_bit =
                    |x: Value, negated: Value| self.as_neg(negated) == Some(x) && (or_zero || inner.is_non_zero(x));
                isolates_low_bit(operands[0], operands[1])
                    || isolates_low_bit(operands[1], operands[0])
                    || (or_zero && (power(1) || power(0)))
            }
            Opcode::Select => power(2) && power(1),
            Opcode::Phi => inner.all_incoming(inst, |inner, value| inner.has_one_bit(value, zero)),
            _ => match self.as_intrinsic(value) {
                Some((Intrinsic::UMax | Intrinsic::UMin | Intrinsic::SMax | Intrinsic::SMin, _)) => {
                    power(2) && power(1)
                }
                Some((Intrinsic::Bswap | Intrinsic::BitReverse | Intrinsic::Abs, _)) => power(1),
                Some((Intrinsic::Fshl | Intrinsic::Fshr, args)) => args[0] == args[1] && power(1),
                _ => false,
            },
        }
    }
}
