//! Known bits of values.

use inbounds_ir::{Constant, Flags, Inst, IntPredicate, Intrinsic, Opcode, Value};

use super::Query;
use crate::known_bits::{KnownBits, low_mask};
use crate::pointer::{Gep, GepStep, declared_align};

/// Phis with more values than this are not looked through.
pub(super) const PHI_LIMIT: usize = 4;

impl Query<'_> {
    /// `None` for a type that bits cannot describe.
    #[inline]
    pub fn known_bits(self, value: Value) -> Option<KnownBits> {
        Some(self.bits(value, self.width(value)?))
    }

    pub(super) fn bits(self, value: Value, width: u32) -> KnownBits {
        if !value.is_local() {
            return self.constant_bits(value, width);
        }
        let computed = value.as_inst().zip(self.deeper()).and_then(|(inst, inner)| inner.computed_bits(inst, width));
        let mut bits = computed.unwrap_or(KnownBits::unknown(width));
        if let Some(range) = self.declared_range(value, width) {
            bits = bits.both(range.to_bits());
        }
        if self.ty(value).is_ptr() {
            bits = bits.with_zeros(low_mask(declared_align(self.m, self.f, value).log2()));
        }
        if self.depth <= 1 {
            self.for_each_fact(value, |fact| bits = bits.both(self.bits_from_fact(value, width, fact)));
        }
        bits
    }

    fn constant_bits(self, value: Value, width: u32) -> KnownBits {
        let unknown = KnownBits::unknown(width);
        match self.m.constant(value) {
            Some(Constant::Int(int)) => KnownBits::exactly(int.to_u128().unwrap_or(0), width),
            Some(Constant::Zero) => KnownBits::exactly(0, width),
            Some(Constant::Splat(lane)) => self.constant_bits(lane, width),
            Some(Constant::Aggregate(lanes)) => {
                let defined = lanes.iter().filter(|lane| !lane.is_poison());
                defined.map(|&lane| self.constant_bits(lane, width)).reduce(KnownBits::either).unwrap_or(unknown)
            }
            Some(Constant::Global(_)) => unknown.with_zeros(low_mask(declared_align(self.m, self.f, value).log2())),
            Some(Constant::Expr(expr)) => {
                let bits = self.deeper().and_then(|inner| match expr.operation.opcode {
                    Opcode::PtrToInt => Some(inner.known_bits(expr.operands[0])?.zext_or_trunc(width)),
                    _ => inner.gep_bits(Gep::of_constant(self.m, value)?, width),
                });
                bits.unwrap_or(unknown)
            }
            _ => unknown,
        }
    }

    /// What a comparison that holds says about the bits of `value`.
    pub(crate) fn bits_from_fact(self, value: Value, width: u32, fact: super::conditions::Fact) -> KnownBits {
        if self.f.matching(fact.left, Opcode::Trunc) == Some([value])
            && let Some(narrow) = self.width(fact.left)
        {
            return KnownBits { width, ..self.bits_from_fact(fact.left, narrow, fact) };
        }
        let unknown = KnownBits::unknown(width);
        if let Some(bits) = self.bits_under_logic(value, width, fact) {
            return bits;
        }
        let masked = self.f.matching(fact.left, Opcode::And).filter(|&[x, _]| x == value);
        if let Some((mask, bound)) =
            masked.and_then(|[_, mask]| self.int(mask)?.to_u128().zip(self.int(fact.right)?.to_u128()))
        {
            return match fact.predicate {
                IntPredicate::Eq => KnownBits::exactly(bound, width).only(mask),
                IntPredicate::Ne if mask.is_power_of_two() && bound & !mask == 0 => {
                    KnownBits::exactly(!bound, width).only(mask)
                }
                _ => unknown,
            };
        }
        self.range_from_fact(value, crate::range::Range::full(width), fact).to_bits()
    }

    /// A bit that an `or` lacks is in neither operand, and one that an `and` has is in both.
    fn bits_under_logic(self, value: Value, width: u32, fact: super::conditions::Fact) -> Option<KnownBits> {
        let logic = fact.left.as_inst().filter(|&inst| matches!(self.f.opcode(inst), Opcode::And | Opcode::Or))?;
        let operands = self.f.operands(logic);
        if !operands.contains(&value) || (self.f.opcode(logic) == Opcode::And && operands[1].is_constant()) {
            return None;
        }
        let result = self.range_from_fact(fact.left, crate::range::Range::full(width), fact).to_bits();
        Some(result.only(if self.f.opcode(logic) == Opcode::Or { result.zeros } else { result.ones }))
    }

    fn computed_bits(self, inst: Inst, width: u32) -> Option<KnownBits> {
        let operation = self.f.operation(inst);
        let operands = self.f.operands(inst);
        Some(match operation.opcode {
            opcode if opcode.is_int_binary() => {
                self.binary_bits(opcode, operation.flags, operands[0], operands[1], width)
            }
            Opcode::ZExt if operation.flags.contains(Flags::NNEG) => {
                self.known_bits(operands[0])?.with_leading_zeros(1).zext_or_trunc(width)
            }
            Opcode::Trunc | Opcode::ZExt | Opcode::PtrToInt | Opcode::IntToPtr => {
                self.known_bits(operands[0])?.zext_or_trunc(width)
            }
            Opcode::SExt => self.known_bits(operands[0])?.sext_or_trunc(width),
            Opcode::Select => {
                let arm = |value: Value, holds: bool| {
                    let bits = self.bits(value, width);
                    let fact = self.arm_fact(operands[0], holds, value);
                    fact.map_or(bits, |fact| bits.both(self.bits_from_fact(value, width, fact)))
                };
                let if_false = arm(operands[2], false);
                if if_false.is_unknown() {
                    return None;
                }
                if_false.either(arm(operands[1], true))
            }
            Opcode::Phi => self.phi_bits(inst, width)?,
            Opcode::Gep => self.gep_bits(Gep::new(operation, operands), width)?,
            Opcode::Freeze if self.is_well_defined(operands[0]) => self.bits(operands[0], width),
            Opcode::BitCast
                if self.m.scalar_type(self.ty(operands[0])).float_kind()?.bits() == width && width <= 64 =>
            {
                use crate::float_classes::Classes;
                let classes = self.float_classes(operands[0]);
                let kind = self.m.scalar_type(self.ty(operands[0])).float_kind()?;
                let infinity = inbounds_ir::Float::infinity(kind).to_bits();
                let unknown = KnownBits::unknown(width);
                let magnitude = unknown.mask() >> 1;
                let unknown = match classes {
                    _ if Classes::ZERO.contains(classes) => unknown.with_zeros(magnitude),
                    _ if Classes::INF.contains(classes) => KnownBits::exactly(infinity, width).only(magnitude),
                    _ if (Classes::INF | Classes::NAN).contains(classes) => unknown.with_ones(infinity),
                    _ if (Classes::ZERO | Classes::SUBNORMAL).contains(classes) => unknown.with_zeros(infinity),
                    _ => unknown,
                };
                let sign = |side: Classes| if side.contains(classes) { unknown.sign_bit() } else { 0 };
                unknown.with_zeros(sign(Classes::POSITIVE)).with_ones(sign(Classes::NEGATIVE))
            }
            Opcode::ExtractElement => self.bits(operands[0], width),
            Opcode::ExtractValue => {
                let (opcode, [a, b]) = self.as_checked_result(inst.into())?;
                self.binary_bits(opcode, Flags::empty(), a, b, width)
            }
            Opcode::InsertElement | Opcode::ShuffleVector => {
                let defined = operands[..2].iter().filter(|source| !source.is_poison());
                defined.map(|&source| self.bits(source, width)).reduce(KnownBits::either)?
            }
            Opcode::Call => self.intrinsic_bits(inst, width)?,
            _ => return None,
        })
    }

    /// The bits of an integer operation that need not exist yet.
    pub fn binary_bits(self, opcode: Opcode, flags: Flags, left: Value, right: Value, width: u32) -> KnownBits {
        use crate::range::Range;
        let b = self.bits(right, width);
        if b.is_unknown() && flags.is_empty() && matches!(opcode, Opcode::Add | Opcode::Sub | Opcode::Xor) {
            return b;
        }
        let a = self.bits(left, width);
        let by_range = || Range::from_bits(a).binary(opcode, flags, Range::from_bits(b)).to_bits();
        match opcode {
            Opcode::And | Opcode::Or | Opcode::Xor => logic_bits(opcode, a, b),
            Opcode::Add | Opcode::Sub | Opcode::Mul => {
                let bits = match opcode {
                    Opcode::Add => a.plus(b),
                    Opcode::Sub => a.minus(b),
                    _ if left == right && flags.contains(Flags::NSW) && self.is_not_undef(left) => {
                        a.times(b).with_leading_zeros(1)
                    }
                    _ => a.times(b),
                };
                if flags.is_empty() || (a.zeros | a.ones | b.zeros | b.ones) >> (width - 1) == 0 {
                    bits
                } else {
                    bits.both(by_range())
                }
            }
            Opcode::Shl | Opcode::LShr | Opcode::AShr => a.shifted(opcode, flags, b),
            Opcode::URem | Opcode::SRem => {
                let low = a.only(low_mask(b.trailing_zeros()));
                low.both(by_range())
            }
            _ => by_range(),
        }
    }

    fn phi_bits(self, phi: Inst, width: u32) -> Option<KnownBits> {
        let unknown = KnownBits::unknown(width);
        if let Some((start, step, amount)) = self.as_recurrence(phi) {
            let inner = self.anywhere().deeper()?;
            let operation = self.f.operation(step);
            let start = inner.bits(start, width);
            let amount = inner.bits(amount, width);
            let low_zeros = |count: u32| unknown.with_zeros(low_mask(count));
            let stays_non_negative =
                operation.flags.contains(Flags::NSW) && start.is_non_negative() && amount.is_non_negative();
            let sign = unknown.with_leading_zeros(stays_non_negative.into());
            return Some(match operation.opcode {
                Opcode::Add => low_zeros(start.trailing_zeros().min(amount.trailing_zeros())).both(sign),
                Opcode::Sub => low_zeros(start.trailing_zeros().min(amount.trailing_zeros())),
                Opcode::Mul | Opcode::Shl => low_zeros(start.trailing_zeros()).both(sign),
                Opcode::LShr | Opcode::UDiv | Opcode::URem => unknown.with_leading_zeros(start.leading_zeros()),
                Opcode::AShr => start.only(!low_mask(width - start.sign_bits())),
                Opcode::And | Opcode::Or | Opcode::Xor => start.either(logic_bits(operation.opcode, start, amount)),
                _ => unknown,
            });
        }
        let incoming = self.f.incoming(phi);
        if incoming.len() > PHI_LIMIT {
            return None;
        }
        let mut result: Option<KnownBits> = None;
        for (value, predecessor) in incoming {
            if value != phi {
                let bits = self.across_edge(predecessor)?.bits(value, width);
                let merged = result.map_or(bits, |result| result.either(bits));
                if merged.is_unknown() {
                    return None;
                }
                result = Some(merged);
            }
        }
        result
    }

    /// Only the low bits, which wrapping and a narrow index do not disturb.
    fn gep_bits(self, gep: Gep<'_>, width: u32) -> Option<KnownBits> {
        let mut bits = self.bits(gep.base, width);
        if bits.is_unknown() {
            return None;
        }
        for step in gep.steps(self.m) {
            bits = bits.plus(match step? {
                GepStep::Field { offset } => KnownBits::exactly(offset.into(), width),
                GepStep::Element { index, stride } => {
                    self.known_bits(index)?.sext_or_trunc(width).times(KnownBits::exactly(stride.into(), width))
                }
            });
        }
        Some(bits.only(low_mask(self.m.index_width(self.ty(gep.base)))))
    }

    fn intrinsic_bits(self, inst: Inst, width: u32) -> Option<KnownBits> {
        let (intrinsic, args) = self.as_intrinsic(inst.into())?;
        let permuted = |permute: fn(u128) -> u128| {
            let bits = self.bits(args[0], width);
            KnownBits { zeros: permute(bits.zeros) >> (128 - width), ones: permute(bits.ones) >> (128 - width), width }
        };
        let exact = match intrinsic {
            Intrinsic::Bswap => return Some(permuted(u128::swap_bytes)),
            Intrinsic::BitReverse => return Some(permuted(u128::reverse_bits)),
            Intrinsic::Fshl | Intrinsic::Fshr => {
                let amount = (self.int(args[2])?.to_u128()? % u128::from(width)) as u32;
                if amount == 0 {
                    return Some(self.bits(args[usize::from(intrinsic == Intrinsic::Fshr)], width));
                }
                let left = if intrinsic == Intrinsic::Fshl { amount } else { width - amount };
                return Some(
                    self.bits(args[0], width).shift_left(left).or(self.bits(args[1], width).shift_right(width - left)),
                );
            }
            Intrinsic::PtrMask => {
                let mask = self.known_bits(args[1]).filter(|mask| mask.width == width)?;
                return Some(self.bits(args[0], width).and(mask));
            }
            Intrinsic::ReduceAnd
            | Intrinsic::ReduceOr
            | Intrinsic::ReduceUMax
            | Intrinsic::ReduceUMin
            | Intrinsic::ReduceSMax
            | Intrinsic::ReduceSMin => {
                return Some(self.bits(args[0], width));
            }
            Intrinsic::ReduceXor => {
                let lanes = self.bits(args[0], width);
                let is_odd = self.m.member_count(self.ty(args[0])).map(|count| count % 2 == 1);
                return Some(match is_odd {
                    Some(true) => lanes,
                    Some(false) => lanes.xor(lanes),
                    None => lanes.only(lanes.zeros),
                });
            }
            Intrinsic::VectorReverse => return Some(self.bits(args[0], width)),
            Intrinsic::SMax | Intrinsic::SMin | Intrinsic::UMax | Intrinsic::UMin => {
                self.bits(args[0], width).either(self.bits(args[1], width))
            }
            Intrinsic::Abs => {
                let bits = self.bits(args[0], width);
                bits.only(low_mask(bits.trailing_zeros() + 1))
            }
            _ => KnownBits::unknown(width),
        };
        Some(exact.both(self.intrinsic_range(intrinsic, args, width)?.to_bits()))
    }

    /// How many of the top bits are sure to equal the sign, which is at least 1.
    pub fn sign_bits(self, value: Value) -> u32 {
        let Some(range) = self.range(value) else { return 1 };
        let count = |bound: i128| (bound ^ bound >> 127).leading_zeros() - (128 - range.width);
        count(range.smin).min(count(range.smax))
    }

    pub fn is_non_negative(self, value: Value) -> bool {
        self.range(value).is_some_and(|range| range.smin >= 0)
    }

    /// Whether no bit is set in both.
    pub fn are_disjoint(self, a: Value, b: Value) -> bool {
        let masks_out = |x: Value, y: Value| {
            let is_complement = |mask: Value| {
                self.as_not(mask).is_some_and(|kept| {
                    (kept == y || self.f.matching::<2>(y, Opcode::And).is_some_and(|sides| sides.contains(&kept)))
                        && self.is_not_undef(kept)
                })
            };
            self.f.matching::<2>(x, Opcode::And).is_some_and(|sides| sides.into_iter().any(is_complement))
        };
        masks_out(a, b)
            || masks_out(b, a)
            || self.known_bits(a).zip(self.known_bits(b)).is_some_and(|(a, b)| a.zeros | b.zeros == a.mask())
    }
}

fn logic_bits(opcode: Opcode, a: KnownBits, b: KnownBits) -> KnownBits {
    match opcode {
        Opcode::And => a.and(b),
        Opcode::Or => a.or(b),
        _ => a.xor(b),
    }
}
