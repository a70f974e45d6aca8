//! The types of random programs, and the boundary values of each.

use std::fmt;

use fastrand::Rng;
use inbounds_ir::{Float, FloatKind, Int};

pub const WIDTHS: [u32; 18] = [1, 3, 7, 8, 13, 16, 24, 31, 32, 33, 48, 63, 64, 65, 96, 128, 160, 256];
pub const KINDS: [FloatKind; 6] =
    [FloatKind::Half, FloatKind::BFloat, FloatKind::Single, FloatKind::Double, FloatKind::X87, FloatKind::Quad];

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Lane {
    Int(u32),
    Float(FloatKind),
}

/// What is asked of an operand, so that a result is defined.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Range {
    Any,
    Below(u32),
    /// Neither 0 nor -1.
    Divisor,
    /// A float that converts to an integer of so many bits.
    FitsSigned(u32),
    FitsUnsigned(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Ty {
    pub lane: Lane,
    /// `None` for a scalar.
    pub count: Option<u32>,
}

impl Lane {
    pub fn bits(self) -> u32 {
        match self {
            Lane::Int(bits) => bits,
            Lane::Float(kind) => kind.bits(),
        }
    }

    pub fn scalar(self) -> Ty {
        Ty { lane: self, count: None }
    }

    /// As an operand is written.
    pub fn sample(self, rng: &mut Rng, range: Range) -> String {
        let kind = match self {
            Lane::Int(bits) => return format!("u0x{}", hex(&sample_int(rng, bits, range))),
            Lane::Float(kind) => kind,
        };
        let float = sample_float(rng, kind, range);
        let bits = float.to_bits();
        match kind {
            FloatKind::Half => format!("0xH{bits:04X}"),
            FloatKind::BFloat => format!("0xR{bits:04X}"),
            FloatKind::Single => format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
            FloatKind::Double => format!("0x{bits:016X}"),
            FloatKind::X87 => format!("0xK{bits:020X}"),
            _ => format!("0xL{:016X}{:016X}", bits as u64, bits >> 64),
        }
    }
}

fn hex(int: &Int) -> String {
    int.to_le_bytes().iter().rev().map(|byte| format!("{byte:02X}")).collect()
}

fn sample_int(rng: &mut Rng, bits: u32, range: Range) -> Int {
    if let Range::Below(limit) = range {
        let number = [0, limit - 1, limit / 2, rng.u32(..limit), rng.u32(..limit)][rng.usize(..5)];
        return Int::new(bits, number.into());
    }
    let place = rng.u32(..bits);
    let random = |rng: &mut Rng, count: u32| {
        (0..count).filter(|_| rng.bool()).fold(Int::zero(bits), |int, place| int.or(&Int::bit(bits, place)))
    };
    let int = match rng.u8(..14) {
        0 => Int::zero(bits),
        1 => Int::all_ones(bits),
        2 => Int::one(bits),
        3 => Int::signed_min(bits),
        4 => Int::signed_max(bits),
        5 => Int::bit(bits, place),
        6 => Int::low_bits(bits, place),
        7 => Int::zero(bits).sub(&Int::bit(bits, place)),
        8 => random(rng, bits.min(4)),
        9 => random(rng, place),
        10 => Int::zero(bits).sub(&random(rng, place)),
        _ => random(rng, bits),
    };
    if range == Range::Divisor && (int.is_zero() || int.is_all_ones()) { Int::one(bits) } else { int }
}

fn sample_float(rng: &mut Rng, kind: FloatKind, range: Range) -> Float {
    if let Range::FitsSigned(bits) | Range::FitsUnsigned(bits) = range {
        let is_signed = matches!(range, Range::FitsSigned(_));
        // With few significant bits, no kind rounds it out of range.
        let int = sample_int(rng, bits, Range::Any);
        let size = if is_signed && int.is_negative() { Int::zero(bits).sub(&int) } else { int.clone() };
        let precision = match kind {
            FloatKind::Half | FloatKind::BFloat => 8,
            FloatKind::Single => 24,
            _ => 53,
        };
        let dropped = (bits - size.leading_zeros()).saturating_sub(precision);
        let float = Float::from_int(kind, &int.sub(&int.and(&Int::low_bits(bits, dropped))), is_signed);
        return if float.abs().to_bits() == Float::infinity(kind).to_bits() { Float::one(kind) } else { float };
    }
    let sign = u128::from(rng.bool()) << (kind.bits() - 1);
    let infinity = Float::infinity(kind).to_bits();
    let one = Float::one(kind).to_bits();
    let fraction_bits = infinity.trailing_zeros();
    let fraction = rng.u128(..1 << fraction_bits);
    let exponent_unit = if kind == FloatKind::X87 { 1 << 64 } else { 1 << fraction_bits };
    let bits = match rng.u8(..12) {
        0 => 0,
        1 => infinity,
        2 => Float::nan(kind).abs().to_bits(),
        3 => one,
        4 => fraction,
        5 => infinity - exponent_unit + fraction,
        6 => one - exponent_unit,
        7 => one + exponent_unit + (1 << (fraction_bits - 2)),
        8 => Float::from_int(kind, &sample_int(rng, 66, Range::Any), false).to_bits(),
        _ => one + exponent_unit * rng.u128(..12) - 3 * exponent_unit + fraction,
    };
    Float::from_bits(kind, bits | sign)
}

impl Ty {
    pub fn with(self, lane: Lane) -> Ty {
        Ty { lane, ..self }
    }

    pub fn mask(self) -> Ty {
        self.with(Lane::Int(1))
    }

    pub fn lanes(self) -> u32 {
        self.count.unwrap_or(1)
    }

    pub fn bits(self) -> u32 {
        self.lanes() * self.lane.bits()
    }

    /// A constant with these lanes.
    pub fn constant(self, mut lane: impl FnMut() -> String) -> String {
        match self.count {
            None => lane(),
            Some(count) => {
                format!("<{}>", (0..count).map(|_| format!("{} {}", self.lane, lane())).collect::<Vec<_>>().join(", "))
            }
        }
    }

    pub fn splat(self, lane: impl fmt::Display) -> String {
        if self.count.is_some() { format!("splat ({} {lane})", self.lane) } else { lane.to_string() }
    }
}

impl fmt::Display for Lane {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Lane::Int(bits) => write!(out, "i{bits}"),
            Lane::Float(FloatKind::Half) => out.write_str("half"),
            Lane::Float(FloatKind::BFloat) => out.write_str("bfloat"),
            Lane::Float(FloatKind::Single) => out.write_str("float"),
            Lane::Float(FloatKind::Double) => out.write_str("double"),
            Lane::Float(FloatKind::X87) => out.write_str("x86_fp80"),
            Lane::Float(_) => out.write_str("fp128"),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.count {
            None => self.lane.fmt(out),
            Some(count) => write!(out, "<{count} x {}>", self.lane),
        }
    }
}
