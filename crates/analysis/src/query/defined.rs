//! Whether a value can be undef or poison.

use inbounds_ir::{AttrKind, Constant, Flags, Inst, Intrinsic, Opcode, Sym, Value};

use super::Query;

/// How many uses are searched for one that a bad value would not have survived.
const USE_BUDGET: usize = 8;

#[derive(Clone, Copy)]
struct Feared {
    undef: bool,
    poison: bool,
}

impl Query<'_> {
    /// Whether the value is neither undef nor poison, in any part.
    pub fn is_well_defined(self, value: Value) -> bool {
        self.excludes(value, Feared { undef: true, poison: true })
    }

    pub fn is_not_poison(self, value: Value) -> bool {
        self.excludes(value, Feared { undef: false, poison: true })
    }

    /// Whether all uses of the value see the same.
    pub fn is_not_undef(self, value: Value) -> bool {
        self.excludes(value, Feared { undef: true, poison: false })
    }

    fn excludes(self, value: Value, feared: Feared) -> bool {
        if !value.is_local() {
            let parts = |parts: &[Value]| {
                self.deeper().is_some_and(|inner| parts.iter().all(|&part| inner.excludes(part, feared)))
            };
            return match self.m.constant(value) {
                Some(Constant::Undef) => !feared.undef,
                Some(Constant::Poison) => !feared.poison,
                Some(Constant::Aggregate(members)) => parts(members),
                Some(Constant::Splat(lane)) => parts(&[lane]),
                Some(Constant::Expr(expr)) => {
                    (expr.operation.flags.is_empty() || !feared.poison) && parts(&expr.operands)
                }
                _ => true,
            };
        }
        if self.attributes(value).any(|set| set.has(AttrKind::NoUndef) || set.has(AttrKind::Dereferenceable)) {
            return true;
        }
        let by_definition = value.as_inst().is_some_and(|inst| match self.f.opcode(inst) {
            Opcode::Freeze | Opcode::Alloca => true,
            Opcode::Load => self.f.attachment(self.m, inst, Sym::NOUNDEF).is_some(),
            Opcode::Phi => {
                !(feared.poison && self.can_create_poison(inst))
                    && self.all_incoming(inst, |inner, value| inner.excludes(value, feared))
            }
            _ => {
                self.is_computation(inst)
                    && !(feared.poison && self.can_create_poison(inst))
                    && self.deeper().is_some_and(|inner| {
                        self.f.operands(inst).iter().all(|&operand| inner.excludes(operand, feared))
                    })
            }
        });
        by_definition || self.has_been_tested(value)
    }

    /// Whether the result follows from the operands alone.
    fn is_computation(self, inst: Inst) -> bool {
        self.f.opcode(inst).is_pure() || self.f.intrinsic(self.m, inst).is_some_and(propagates_through_intrinsic)
    }

    fn has_been_tested(self, value: Value) -> bool {
        let Some(at) = self.at else { return false };
        if self.depth > 1 {
            return false;
        }
        self.f.uses(value).take(USE_BUDGET).any(|entry| {
            let index = self.f.operand_index(entry);
            let needs_defined = match self.f.opcode(entry.user) {
                Opcode::CondBr | Opcode::Switch | Opcode::Load => true,
                Opcode::Store => index == 1,
                _ => self.f.as_call(self.m, entry.user).is_some_and(|call| {
                    index == 0 || (index <= call.args.len() && call.param_has(index - 1, AttrKind::NoUndef))
                }),
            };
            needs_defined && self.has_run(entry.user, at)
        })
    }

    /// Whether every path to `at` passes `inst`.
    pub fn has_run(self, inst: Inst, at: Inst) -> bool {
        let home = self.f.block_of(inst);
        let block = self.f.block_of(at);
        if home == block { self.f.comes_before(inst, at) } else { self.block_dominates(home, block) }
    }

    /// Whether the result can be poison though no operand is.
    pub fn can_create_poison(self, inst: Inst) -> bool {
        self.f.operation(inst).flags.intersects(Flags::POISON_GENERATING) || self.can_create_poison_without_flags(inst)
    }

    /// The same, once the instruction's flags are dropped.
    pub fn can_create_poison_without_flags(self, inst: Inst) -> bool {
        let operation = self.f.operation(inst);
        let operands = self.f.operands(inst);
        let may_reach = |value: Value, limit: Option<u64>| {
            let most = self.deeper_by(3).and_then(|inner| inner.range(value)).map(|range| range.umax);
            most.zip(limit).is_none_or(|(most, limit)| most >= limit.into())
        };
        let lanes = || self.m.member_count(self.ty(operands[0]));
        match operation.opcode {
            opcode if opcode.is_shift() => may_reach(operands[1], self.width(operands[1]).map(u64::from)),
            Opcode::ExtractElement => may_reach(operands[1], lanes()),
            Opcode::InsertElement => may_reach(operands[2], lanes()),
            Opcode::ShuffleVector => !crate::fold::is_well_defined(self.m, operands[2]),
            Opcode::FpToSi | Opcode::FpToUi | Opcode::AddrSpaceCast => true,
            Opcode::Phi => false,
            Opcode::Call if self.restricts_an_argument(inst) => true,
            Opcode::Call => match self.as_intrinsic(inst.into()) {
                _ if self
                    .attributes(inst.into())
                    .any(|set| set.all().iter().any(|attr| attr.kind() != Some(AttrKind::NoUndef))) =>
                {
                    true
                }
                _ if self.f.attachment(self.m, inst, Sym::RANGE).is_some() => true,
                Some((Intrinsic::Abs | Intrinsic::Ctlz | Intrinsic::Cttz, args)) => args[1] != Value::FALSE,
                Some((Intrinsic::UShlSat | Intrinsic::SShlSat, _)) => true,
                found => !found.is_some_and(|(intrinsic, _)| propagates_through_intrinsic(intrinsic)),
            },
            opcode => !opcode.is_pure(),
        }
    }

    /// Whether a call turns some values of an argument into poison. An immediate is checked by the verifier.
    fn restricts_an_argument(self, inst: Inst) -> bool {
        let restricts = |set: &inbounds_ir::AttrSetData| {
            (set.has(AttrKind::Range) || set.has(AttrKind::NoFpClass)) && !set.has(AttrKind::ImmArg)
        };
        self.f
            .as_call(self.m, inst)
            .is_some_and(|call| (0..call.args.len()).flat_map(|index| call.param_attrs(index)).any(restricts))
    }

    /// Whether an instruction is poison whenever its operand `index` is, lane by lane.
    pub fn propagates_poison(self, inst: Inst, index: usize) -> bool {
        match self.f.opcode(inst) {
            Opcode::Select => index == 0,
            Opcode::BitCast => false,
            Opcode::Call => self.f.intrinsic(self.m, inst).is_some_and(propagates_through_intrinsic),
            opcode => {
                opcode.is_binary()
                    || opcode.is_cast()
                    || matches!(opcode, Opcode::FNeg | Opcode::ICmp | Opcode::FCmp | Opcode::Gep)
            }
        }
    }

    /// Whether `result` is poison whenever `value` is.
    pub fn poison_implies(self, value: Value, result: Value) -> bool {
        if self.poison_reaches(value, result) || self.is_not_poison(value) {
            return true;
        }
        value.as_inst().zip(self.deeper_by(2)).is_some_and(|(inst, inner)| {
            self.is_computation(inst)
                && !self.can_create_poison(inst)
                && self.f.operands(inst).iter().all(|&operand| {
                    (operand.is_constant() || self.propagates_poison(inst, 0)) && inner.poison_implies(operand, result)
                })
        })
    }

    fn poison_reaches(self, value: Value, result: Value) -> bool {
        value == result
            || result.as_inst().zip(self.deeper()).is_some_and(|(inst, inner)| {
                let mut operands = self.f.operands(inst).iter().enumerate();
                operands.any(|(index, &operand)| {
                    operand.is_local() && self.propagates_poison(inst, index) && inner.poison_reaches(value, operand)
                })
            })
    }
}

fn propagates_through_intrinsic(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    crate::intrinsics::checked_operation(intrinsic).is_some()
        || matches!(
            intrinsic,
            Abs | SMax
                | SMin
                | UMax
                | UMin
                | SCmp
                | UCmp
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
                | SShlSat
                | UShlSat
                | FAbs
                | CopySign
                | Sqrt
                | Fma
                | FMulAdd
                | Floor
                | Ceil
                | Trunc
                | Round
                | RoundEven
                | Rint
                | NearbyInt
                | MinNum
                | MaxNum
                | Minimum
                | Maximum
                | FpToSiSat
                | FpToUiSat
        )
}
