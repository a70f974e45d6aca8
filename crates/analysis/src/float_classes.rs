//! The classes that floating-point values fall into, and how comparisons see them.

use std::cmp::Ordering;

use inbounds_ir::{Float, FloatKind, FloatPredicate, Function, Module};

bitflags::bitflags! {
    /// The bits are those of `llvm.is.fpclass` and `nofpclass`. Apart from the NaNs, they rise with the values.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Classes: u16 {
        const SIGNALING_NAN = 1;
        const QUIET_NAN = 1 << 1;
        const NEG_INF = 1 << 2;
        const NEG_NORMAL = 1 << 3;
        const NEG_SUBNORMAL = 1 << 4;
        const NEG_ZERO = 1 << 5;
        const POS_ZERO = 1 << 6;
        const POS_SUBNORMAL = 1 << 7;
        const POS_NORMAL = 1 << 8;
        const POS_INF = 1 << 9;
    }
}

impl Classes {
    pub const NAN: Classes = Classes::from_bits_retain(0b11);
    pub const INF: Classes = Classes::NEG_INF.union(Classes::POS_INF);
    pub const ZERO: Classes = Classes::NEG_ZERO.union(Classes::POS_ZERO);
    pub const SUBNORMAL: Classes = Classes::NEG_SUBNORMAL.union(Classes::POS_SUBNORMAL);
    pub const NEGATIVE: Classes = Classes::from_bits_retain(0b1111 << 2);
    pub const POSITIVE: Classes = Classes::from_bits_retain(0b1111 << 6);
    pub const BELOW_ZERO: Classes = Classes::NEGATIVE.difference(Classes::NEG_ZERO);

    pub fn of(value: Float) -> Classes {
        if value.is_nan() {
            return if value.is_signaling() { Classes::SIGNALING_NAN } else { Classes::QUIET_NAN };
        }
        let magnitude = if value.is_infinite() {
            Classes::POS_INF
        } else if value.is_zero() {
            Classes::POS_ZERO
        } else if value.is_denormal() {
            Classes::POS_SUBNORMAL
        } else {
            Classes::POS_NORMAL
        };
        if value.is_negative() { magnitude.negated() } else { magnitude }
    }

    pub fn negated(self) -> Classes {
        self & Classes::NAN | Classes::from_bits_retain((((self.bits() >> 2) as u8).reverse_bits() as u16) << 2)
    }

    pub fn with_either_sign(self) -> Classes {
        self | self.negated()
    }

    pub fn magnitudes(self) -> Classes {
        self.with_either_sign() - Classes::NEGATIVE
    }

    /// Adds `more` if any of `test` is possible.
    pub fn with_if(self, test: Classes, more: Classes) -> Classes {
        if self.intersects(test) { self | more } else { self }
    }

    /// What the values may become when subnormal ones are flushed in an unknown way.
    pub fn flushed(self) -> Classes {
        self.with_if(Classes::SUBNORMAL, Classes::POS_ZERO).with_if(Classes::NEG_SUBNORMAL, Classes::NEG_ZERO)
    }

    /// The ways in which a value of these classes can compare with one of `other`, as the bits of a predicate.
    /// `constant` is the other value, if it is known.
    pub fn outcomes(self, other: Classes, constant: Option<Float>) -> u8 {
        let rank = |class: Classes| if class == Classes::POS_ZERO { Classes::NEG_ZERO.bits() } else { class.bits() };
        let mut outcomes = if (self | other).intersects(Classes::NAN) { FloatPredicate::Uno as u8 } else { 0 };
        for (a, b) in (self - Classes::NAN).iter().flat_map(|a| (other - Classes::NAN).iter().map(move |b| (a, b))) {
            outcomes |= match rank(a).cmp(&rank(b)) {
                Ordering::Less => FloatPredicate::Olt,
                Ordering::Greater => FloatPredicate::Ogt,
                Ordering::Equal if a.intersects(Classes::INF | Classes::ZERO) => FloatPredicate::Oeq,
                Ordering::Equal => constant.map_or(FloatPredicate::Ord, order_within_class),
            } as u8;
        }
        outcomes
    }

    /// The classes that have a value for which `value predicate constant` holds.
    pub fn satisfying(predicate: FloatPredicate, constant: Float, may_flush: bool) -> Classes {
        let seen = |classes: Classes| if may_flush { classes.flushed() } else { classes };
        let holds =
            |class: &Classes| seen(*class).outcomes(seen(Classes::of(constant)), Some(constant)) & predicate as u8 != 0;
        Classes::all().iter().filter(holds).collect()
    }
}

/// How the others of its class can compare with a constant, which may be the first or the last of them.
fn order_within_class(constant: Float) -> FloatPredicate {
    if matches!(constant.kind(), FloatKind::X87 | FloatKind::PpcDoubleDouble) {
        return FloatPredicate::Ord;
    }
    let is_edge = |step: i128| {
        Classes::of(Float::from_bits(constant.kind(), constant.to_bits().wrapping_add_signed(step)))
            != Classes::of(constant)
    };
    match (is_edge(-1), is_edge(1), constant.is_negative()) {
        (true, _, false) | (_, true, true) => FloatPredicate::Oge,
        (true, _, true) | (_, true, false) => FloatPredicate::Ole,
        _ => FloatPredicate::Ord,
    }
}

/// What a function's arithmetic does with subnormal values.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Flush {
    Never,
    KeepingSign,
    ToPositive,
    Unknown,
}

impl Flush {
    /// For results, and for operands.
    pub fn modes(m: &Module, f: &Function, kind: FloatKind) -> [Flush; 2] {
        let attrs = m.function_attrs(m.function_info(f.id()).attrs);
        let for_single = match kind {
            FloatKind::Single => attrs.string(inbounds_ir::Sym::DENORMAL_MATH_F32),
            _ => None,
        };
        let text = m.text(for_single.or(attrs.string(inbounds_ir::Sym::DENORMAL_MATH)).unwrap_or_default());
        let mut modes = text.split(|&byte| byte == b',').map(|mode| match mode {
            b"" | b"ieee" => Flush::Never,
            b"preserve-sign" => Flush::KeepingSign,
            b"positive-zero" => Flush::ToPositive,
            _ => Flush::Unknown,
        });
        let results = modes.next().unwrap_or(Flush::Never);
        [results, modes.next().unwrap_or(results)]
    }

    pub fn apply(self, value: Float) -> Option<Float> {
        match self {
            _ if !value.is_denormal() => Some(value),
            Flush::Never => Some(value),
            Flush::KeepingSign => Some(Float::zero(value.kind()).copysign(value)),
            Flush::ToPositive => Some(Float::zero(value.kind())),
            Flush::Unknown => None,
        }
    }
}
