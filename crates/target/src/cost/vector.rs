//! The time of vector code on x86-64 and AArch64, and of the scalar code that it would replace.

use inbounds_ir::{Function, Inst, Intrinsic, Module, Opcode, Type};

use crate::vectors::Extension::{self, *};
use crate::vectors::VectorUnit;

pub fn scalar_time(m: &Module, f: &Function, unit: VectorUnit, inst: Inst) -> u32 {
    use Intrinsic::*;
    match f.opcode(inst) {
        Opcode::ZExt | Opcode::SExt if f.defined_by(f.operand(inst, 0), Opcode::Load).is_some() => 0,
        Opcode::UDiv | Opcode::SDiv | Opcode::FDiv => 4,
        Opcode::URem | Opcode::SRem => 6,
        _ => match f.intrinsic(m, inst) {
            // The instruction for it came with SSE 4.2.
            Some(Ctpop) if unit.extension < Sse4 => 14,
            Some(Sin | Cos | Exp | Exp2 | Log | Log2 | Log10 | Pow) => 25,
            Some(Sqrt | MinNum | MaxNum | Minimum | Maximum | SAddSat | SSubSat) => 4,
            Some(FMulAdd | Abs | SMin | SMax | UMin | UMax | UAddSat | USubSat | Ctpop | Ctlz | Cttz) => 2,
            _ => super::size(m, f, inst) as u32,
        },
    }
}

/// The costs of operations on vectors with one number of lanes. Types are those of one lane.
#[derive(Clone, Copy)]
pub struct VectorCosts<'a> {
    pub m: &'a Module,
    pub unit: VectorUnit,
    pub lanes: u32,
}

impl VectorCosts<'_> {
    fn bits(&self, ty: Type) -> u32 {
        self.m.bit_size(ty).unwrap_or(64) as u32
    }

    /// The registers that a value takes. The first AVX has wide registers only for floating point.
    pub fn registers(&self, ty: Type) -> u32 {
        let bits = if self.unit.extension == Avx && !ty.is_float() { 128 } else { self.unit.bits };
        (self.bits(ty) * self.lanes).div_ceil(bits)
    }

    fn has(&self, extension: Extension) -> bool {
        self.unit.extension >= extension
    }

    /// For an operation that the machine does lane by lane.
    fn one_by_one(&self, each: u32) -> u32 {
        self.lanes * (each + 3)
    }

    /// A load or a store of one member of consecutive records, whose lanes have `size` bytes.
    pub fn interleaved_access(&self, ty: Type, size: u32) -> u32 {
        self.registers(ty) * if size < 4 && !self.has(Sse4) { 12 / size } else { 2 }
    }

    /// A load or a store of consecutive values, the last of them first.
    pub fn reversed_access(&self, ty: Type, size: u32) -> u32 {
        self.registers(ty) * if size < 4 && !self.has(Sse4) { 8 / size } else { 2 }
    }

    /// A load or a store of some of several consecutive values.
    pub fn masked_access(&self, ty: Type, is_store: bool) -> u32 {
        self.registers(ty) * if is_store && !self.has(Avx512) { 6 } else { 2 }
    }

    /// Before AVX-512, a gather is no faster than loading lane by lane.
    pub fn gather(&self) -> u32 {
        if self.has(Avx512) { self.lanes + 2 } else { 3 * self.lanes }
    }

    /// Moving a scalar into a lane or out of it. A float already is in the first lane of a vector register.
    pub fn lane_move(&self, ty: Type, lane: usize) -> u32 {
        match (ty.is_float(), lane) {
            (true, 0) => 0,
            (true, _) | (false, 0) => 1,
            (false, _) => 2,
        }
    }

    /// Combining the lanes of one vector.
    pub fn reduction(&self, ty: Type) -> u32 {
        if ty == Type::I1 { 2 } else { self.registers(ty) + 2 * (self.lanes / self.registers(ty)).ilog2() }
    }

    /// A load or a store for each lane.
    pub fn scattered_access(&self, size: u32) -> u32 {
        self.lanes * if size < 2 && !self.has(Sse4) { 3 } else { 2 }
    }

    /// `source` is the type of the first operand. `is_uniform` says that the second has one value in all lanes.
    pub fn operation(&self, opcode: Opcode, ty: Type, source: Type, is_uniform: bool) -> u32 {
        let bits = self.bits(ty);
        let is_neon = self.unit.extension == Neon;
        let each = match opcode {
            Opcode::Mul => match bits {
                64 if is_neon => return self.one_by_one(1),
                _ if is_neon => 1,
                64 if !self.has(Avx512) => 7,
                32 if !self.has(Sse4) => 4,
                8 => 6,
                16 => 1,
                _ => 2,
            },
            Opcode::Shl | Opcode::LShr | Opcode::AShr => match bits {
                _ if is_neon => 1,
                64 if opcode == Opcode::AShr && !self.has(Avx512) => 4,
                8 if is_uniform => 3,
                _ if is_uniform => 1,
                32 | 64 if self.has(Avx2) => 1,
                _ => 12,
            },
            _ if opcode.is_int_division() => match bits {
                64 => return self.one_by_one(5),
                16 => 5,
                _ => 10,
            },
            Opcode::FRem => return self.one_by_one(20),
            Opcode::FDiv => 4,
            Opcode::ICmp if self.bits(source) == 64 && !self.has(Sse4) => 5,
            Opcode::Select if bits > 1 && !self.has(Sse4) => 2,
            Opcode::BitCast | Opcode::Freeze | Opcode::PtrToInt | Opcode::IntToPtr => 0,
            Opcode::Trunc if bits > 1 && !is_neon => 2,
            Opcode::SExt if self.bits(source) > 1 && !self.has(Sse4) => 2,
            Opcode::SiToFp | Opcode::UiToFp | Opcode::FpToSi | Opcode::FpToUi if !self.has(Avx512) => {
                match self.bits(if source.is_int() { source } else { ty }) {
                    64 => return self.one_by_one(1),
                    32 if matches!(opcode, Opcode::UiToFp | Opcode::FpToUi) => 5,
                    32 => 1,
                    _ => 2,
                }
            }
            _ => 1,
        };
        each * self.registers(ty).max(self.registers(source))
    }

    /// `is_uniform` says that the last argument has one value in all lanes.
    pub fn intrinsic(&self, intrinsic: Intrinsic, ty: Type, is_uniform: bool) -> u32 {
        use Intrinsic::*;
        let bits = self.bits(ty);
        let is_neon = self.unit.extension == Neon;
        let lacks_wide_extremes = bits == 64 && self.unit.extension != Avx512;
        let each = match intrinsic {
            SMin | SMax | UMin | UMax | Abs if lacks_wide_extremes && self.has(Sse4) => 3,
            SMin | SMax | UMin | UMax | Abs if lacks_wide_extremes => 9,
            SMin | SMax if bits == 16 => 1,
            UMin | UMax if bits == 8 => 1,
            SMin | SMax | UMin | UMax | Abs if !self.has(Sse4) => 3,
            SAddSat | UAddSat | SSubSat | USubSat if bits > 16 && !is_neon => 6,
            Fma if !self.unit.has_fma => return self.one_by_one(10),
            FMulAdd if !self.unit.has_fma => 2,
            Floor | Ceil | Trunc | Rint | NearbyInt | RoundEven if !self.has(Sse4) => return self.one_by_one(10),
            Sqrt => 4,
            Sin | Cos | Exp | Exp2 | Log | Log2 | Log10 | Pow => 30,
            MinNum | MaxNum | Minimum | Maximum if !is_neon => 4,
            Fshl | Fshr if is_uniform => 3,
            Bswap if !self.has(Sse4) => 5,
            Fshl | Fshr | Ctpop | Ctlz | Cttz | BitReverse if is_neon => 4,
            Fshl | Fshr | Ctpop | Ctlz | Cttz | BitReverse => 14,
            _ => 1,
        };
        each * self.registers(ty)
    }
}
