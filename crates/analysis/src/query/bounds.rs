//! Ranges of values.

use inbounds_ir::{AttrKind, Constant, Flags, Inst, Int, Intrinsic, Opcode, Sym, Value};

use super::Query;
use super::bits::PHI_LIMIT;
use super::conditions::Fact;
use crate::interval::Interval;
use crate::known_bits::low_mask;
use crate::range::Range;

impl Query<'_> {
    /// `None` for a type that ranges cannot describe.
    #[inline]
    pub fn range(self, value: Value) -> Option<Range> {
        Some(self.bounds(value, self.width(value)?))
    }

    fn bounds(self, value: Value, width: u32) -> Range {
        if !value.is_local() {
            return self.constant_bounds(value, width);
        }
        let computed = value.as_inst().zip(self.deeper()).and_then(|(inst, inner)| inner.computed_bounds(inst, width));
        let mut range = computed.or_else(|| self.declared_range(value, width)).unwrap_or(Range::full(width));
        if self.depth <= 1 {
            self.for_each_fact(value, |fact| range = self.range_from_fact(value, range, fact));
        }
        range
    }

    fn constant_bounds(self, value: Value, width: u32) -> Range {
        let range = match self.m.constant(value) {
            Some(Constant::Int(int)) => Range::of_int(&int),
            Some(Constant::Zero) => Some(Range::exactly(0, width)),
            Some(Constant::Splat(lane)) => Some(self.constant_bounds(lane, width)),
            Some(Constant::Aggregate(lanes)) => lanes
                .iter()
                .filter(|lane| !lane.is_poison())
                .map(|&lane| self.constant_bounds(lane, width))
                .reduce(Range::either),
            _ => None,
        };
        range.unwrap_or(Range::full(width))
    }

    /// What a `range` attribute or `!range` says.
    #[inline(always)]
    pub(super) fn declared_range(self, value: Value, width: u32) -> Option<Range> {
        let may_have_one = |inst| matches!(self.f.opcode(inst), Opcode::Load | Opcode::Call | Opcode::Invoke);
        if value.as_inst().is_none_or(may_have_one) { self.annotated_range(value, width) } else { None }
    }

    fn annotated_range(self, value: Value, width: u32) -> Option<Range> {
        let half_open = |low: &Int, end: &Int| {
            (low.width() == width).then_some(Range::wrapping(low.to_u128()?, end.to_u128()?.wrapping_sub(1), width))
        };
        if let Some(inst) = value.as_inst() {
            if let Some(node) = self.f.attachment(self.m, inst, Sym::RANGE) {
                let bound = |field: inbounds_ir::Field| self.m.as_int(field.as_value()?);
                let mut parts =
                    self.m.node(node).fields.chunks_exact(2).map(|pair| half_open(&bound(pair[0])?, &bound(pair[1])?));
                let first = parts.next()??;
                return parts.try_fold(first, |all, part| Some(all.either(part?)));
            } else if self.f.opcode(inst) == Opcode::Load {
                return None;
            }
        }
        self.attributes(value)
            .filter_map(|set| set.range())
            .filter_map(|(low, end)| half_open(low, end))
            .reduce(Range::both)
    }

    /// Narrows the range of `value` by a comparison that holds.
    pub(super) fn range_from_fact(self, value: Value, range: Range, fact: Fact) -> Range {
        if fact.left == value {
            let other = match self.deeper_by(4) {
                Some(inner) if fact.right.is_local() => inner.bounds(fact.right, range.width),
                _ => self.constant_bounds(fact.right, range.width),
            };
            return range.assuming(fact.predicate, other).unwrap_or(range);
        }
        match self.interval_of(fact) {
            Some((subject, interval)) if subject == value => range.both(Interval::to_range(interval)),
            _ => range,
        }
    }

    fn computed_bounds(self, inst: Inst, width: u32) -> Option<Range> {
        let operation = self.f.operation(inst);
        let operands = self.f.operands(inst);
        Some(match operation.opcode {
            Opcode::And | Opcode::Or | Opcode::Xor => {
                let a = self.bounds(operands[0], width);
                let b = self.bounds(operands[1], width);
                // Bitwise operations keep the sign bits that both sides have.
                let magnitude =
                    [a.smin, a.smax, b.smin, b.smax].into_iter().fold(0, |all, bound| all | (bound ^ bound >> 127));
                let most = low_mask(128 - magnitude.leading_zeros()) as i128;
                a.binary(operation.opcode, operation.flags, b).both(Range::signed(!most, most, width))
            }
            opcode if opcode.is_int_binary() => {
                self.bounds(operands[0], width).binary(opcode, operation.flags, self.bounds(operands[1], width))
            }
            Opcode::ZExt => {
                let mut source = self.range(operands[0])?;
                if operation.flags.contains(Flags::NNEG) {
                    source = source.both(Range::signed(0, i128::MAX, source.width));
                }
                source.zext(width)
            }
            Opcode::SExt => self.range(operands[0])?.sext(width),
            Opcode::Trunc => {
                let mut source = self.range(operands[0])?;
                let target = Range::full(width);
                if operation.flags.contains(Flags::NUW) {
                    source = source.both(target.zext(source.width));
                }
                if operation.flags.contains(Flags::NSW) {
                    source = source.both(target.sext(source.width));
                }
                source.trunc(width)
            }
            Opcode::Select => {
                let arm = |value: Value, holds: bool| {
                    // The condition may be about the value that is negated, as in an absolute value.
                    let tested = self.as_neg(value).unwrap_or(value);
                    let range = self.bounds(tested, width);
                    let range = match self
                        .as_fact(operands[0], holds)
                        .filter(|fact| fact.left == tested && fact.right.is_constant())
                    {
                        Some(fact) => self.range_from_fact(tested, range, fact),
                        None => self
                            .arm_fact(operands[0], holds, tested)
                            .map_or(range, |fact| self.range_from_fact(tested, range, fact)),
                    };
                    match value.as_inst() {
                        Some(negation) if tested != value => {
                            Range::exactly(0, width).binary(Opcode::Sub, self.f.operation(negation).flags, range)
                        }
                        _ => range,
                    }
                };
                let if_false = arm(operands[2], false);
                if if_false.is_full() {
                    return None;
                }
                if_false.either(arm(operands[1], true))
            }
            Opcode::FpToSi | Opcode::FpToUi
                if self.m.scalar_type(self.ty(operands[0])).float_kind() == Some(inbounds_ir::FloatKind::Half) =>
            {
                const LARGEST_HALF: i128 = 65504;
                if operation.opcode == Opcode::FpToSi {
                    Range::signed(-LARGEST_HALF, LARGEST_HALF, width)
                } else {
                    Range::unsigned(0, LARGEST_HALF as u128, width)
                }
            }
            Opcode::Phi => self.phi_bounds(inst, width)?,
            Opcode::ExtractElement => self.bounds(operands[0], width),
            Opcode::ExtractValue => {
                let (opcode, [a, b]) = self.as_checked_result(inst.into())?;
                self.bounds(a, width).binary(opcode, Flags::empty(), self.bounds(b, width))
            }
            Opcode::InsertElement | Opcode::ShuffleVector => operands[..2]
                .iter()
                .filter(|source| !source.is_poison())
                .map(|&source| self.bounds(source, width))
                .reduce(Range::either)?,
            Opcode::Call => {
                let (intrinsic, args) = self.as_intrinsic(inst.into())?;
                let range = self.intrinsic_range(intrinsic, args, width)?;
                self.declared_range(inst.into(), width).map_or(range, |declared| range.both(declared))
            }
            _ => return None,
        })
    }

    fn phi_bounds(self, phi: Inst, width: u32) -> Option<Range> {
        if let Some((start, step, amount)) = self.as_recurrence(phi) {
            let inner = self.anywhere().deeper_by(2)?;
            let operation = self.f.operation(step);
            let start = inner.bounds(start, width);
            let mut range = Range::full(width);
            match operation.opcode {
                Opcode::Add | Opcode::Shl if operation.flags.contains(Flags::NUW) => {
                    range = Range::unsigned(start.umin, u128::MAX, width)
                }
                Opcode::Sub if operation.flags.contains(Flags::NUW) => range = Range::unsigned(0, start.umax, width),
                Opcode::LShr | Opcode::UDiv | Opcode::URem | Opcode::And => {
                    range = Range::unsigned(0, start.umax, width)
                }
                _ => {}
            }
            if operation.opcode == Opcode::Add && operation.flags.contains(Flags::NSW) {
                let amount = inner.bounds(amount, width);
                let least = if amount.smin >= 0 { start.smin } else { i128::MIN };
                let most = if amount.smax <= 0 { start.smax } else { i128::MAX };
                range = range.both(Range::signed(least, most, width));
            }
            return Some(range);
        }
        let incoming = self.f.incoming(phi);
        if incoming.len() > PHI_LIMIT {
            return None;
        }
        let mut result: Option<Range> = None;
        for (value, predecessor) in incoming {
            if value != phi {
                let range = self.across_edge(predecessor)?.bounds(value, width);
                let merged = result.map_or(range, |result| result.either(range));
                if merged.is_full() {
                    return None;
                }
                result = Some(merged);
            }
        }
        result
    }

    pub(crate) fn intrinsic_range(self, intrinsic: Intrinsic, args: &[Value], width: u32) -> Option<Range> {
        use Intrinsic::*;
        let arg = |index: usize| self.bounds(args[index], width);
        let counts = |least: u32, most: u32| Range::unsigned(least.into(), most.into(), width);
        Some(match intrinsic {
            UMax | UMin | SMax | SMin => {
                let a = arg(0);
                let b = arg(1);
                a.either(b).both(match intrinsic {
                    UMax => Range::unsigned(a.umin.max(b.umin), u128::MAX, width),
                    UMin => Range::unsigned(0, a.umax.min(b.umax), width),
                    SMax => Range::signed(a.smin.max(b.smin), i128::MAX, width),
                    _ => Range::signed(i128::MIN, a.smax.min(b.smax), width),
                })
            }
            Abs => {
                let a = arg(0);
                let min_is_poison = args[1] == Value::TRUE;
                let least = if a.smin > 0 { a.smin.unsigned_abs() } else { a.smax.min(0).unsigned_abs() };
                let most = a.smin.unsigned_abs().max(a.smax.unsigned_abs());
                Range::unsigned(least, if min_is_poison { most.min(low_mask(width - 1)) } else { most }, width)
            }
            Ctpop | Ctlz | Cttz => {
                let bits = self.bits(args[0], width);
                let limit = width - u32::from(args.get(1) == Some(&Value::TRUE));
                match intrinsic {
                    Ctpop => counts(bits.ones.count_ones(), bits.unsigned_max().count_ones()),
                    Ctlz => counts(bits.leading_zeros(), limit.min(bits.ones.leading_zeros() - (128 - width))),
                    _ => counts(bits.trailing_zeros(), limit.min(bits.ones.trailing_zeros())),
                }
            }
            UAddSat | USubSat | SAddSat | SSubSat => {
                let a = arg(0);
                let b = arg(1);
                let full = Range::full(width);
                let signed = |least: i128, most: i128| Range::signed(least.min(full.smax), most.max(full.smin), width);
                match intrinsic {
                    UAddSat => Range::unsigned(
                        a.umin.saturating_add(b.umin).min(full.umax),
                        a.umax.saturating_add(b.umax),
                        width,
                    ),
                    USubSat => Range::unsigned(a.umin.saturating_sub(b.umax), a.umax.saturating_sub(b.umin), width),
                    SAddSat => signed(a.smin.saturating_add(b.smin), a.smax.saturating_add(b.smax)),
                    _ => signed(a.smin.saturating_sub(b.smax), a.smax.saturating_sub(b.smin)),
                }
            }
            SCmp | UCmp => Range::signed(-1, 1, width),
            VScale => {
                let packed = self
                    .m
                    .function_attrs(self.m.function_info(self.f.id()).attrs)
                    .int(AttrKind::VScaleRange)
                    .unwrap_or(1 << 32);
                let most = match packed as u32 {
                    0 => u128::MAX,
                    most => most.into(),
                };
                Range::unsigned((packed >> 32).into(), most, width)
            }
            _ => return None,
        })
    }
}
