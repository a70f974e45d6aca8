//! Vectors.
//!
//! The lanes of a vector lie in its registers as they do in memory, and what a last register has to spare is unknown.
//! An operation works on *chunks*: whole registers where it has a form for them, and otherwise their 16-byte halves.
//! [`is_native`] tells preparation what is done here.

mod access;
mod casts;
mod floats;
mod integers;
mod lanes;
mod masks;
mod passing;
mod shuffles;

use inbounds_ir::{Call, FloatKind, Function, Inst, Intrinsic, Module, Opcode, Type, Value};

use super::build::Source;
use super::parts::{self, Part, Parts, is_scalar};
use super::{Selected, Selector, Vars};
use crate::Refusal;
use crate::machine::{Class, Traits, Var};
use crate::x86::cpu::Cpu;
use crate::x86::instruction::Mnemonic;

/// How the lanes of a type are held.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    Packed,
    /// For `i1`: each lane is an integer with all bits set or none, of any size.
    Mask,
    /// Each lane has registers of its own, like a member of an array.
    Scattered,
}

/// The lanes of a packed vector or of a mask.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Shape {
    count: usize,
    /// In bytes.
    size: usize,
}

impl Shape {
    fn bytes(self) -> usize {
        self.count * self.size
    }

    fn with_size(self, size: usize) -> Shape {
        Shape { size, ..self }
    }

    /// The width of each chunk, if none is wider than `widest`.
    fn widths(self, widest: u8) -> impl Iterator<Item = u8> {
        let bytes = self.bytes();
        (0..bytes).step_by(widest.into()).map(move |start| if bytes - start > 16 { widest } else { 16 })
    }
}

pub fn form(m: &Module, ty: Type) -> Form {
    let lane = m.scalar_type(ty);
    match m.bit_size(lane) {
        _ if !ty.is_vector() || m.member_count(ty).is_none_or(|count| count == 1) => Form::Scattered,
        Some(1) => Form::Mask,
        Some(8 | 16 | 32 | 64) => Form::Packed,
        _ => Form::Scattered,
    }
}

/// That of a mask is the one in which it is passed and merged.
fn shape(m: &Module, ty: Type) -> Shape {
    let count = m.member_count(ty).unwrap_or(1) as usize;
    let size = match m.bit_size(m.scalar_type(ty)).unwrap_or(8) {
        1 => (16 / count.next_power_of_two()).clamp(1, 8),
        bits => bits as usize / 8,
    };
    Shape { count, size }
}

/// Whether each lane of each vector in a type has whole bytes of memory to itself.
pub fn has_plain_layout(m: &Module, ty: Type) -> bool {
    if ty.is_aggregate() {
        return m.alloc_size(ty) == Some(0) || m.type_parts(ty).all(|member| has_plain_layout(m, member));
    }
    !ty.is_vector() || m.bit_size(m.scalar_type(ty)).is_some_and(|bits| bits.is_multiple_of(8))
}

/// The registers of a fixed vector.
pub fn parts_of(m: &Module, cpu: Cpu, ty: Type) -> Result<Parts, Refusal> {
    let lane = m.scalar_type(ty);
    let shape = shape(m, ty);
    if form(m, ty) == Form::Scattered {
        let own = parts::parts_of(m, cpu, lane)?;
        let moved = |index: usize| {
            own.iter().map(move |part| Part { offset: part.offset + (index * shape.size) as u32, ..*part })
        };
        return Ok((0..shape.count).flat_map(moved).collect());
    } else if cpu.wants_512_bits && shape.bytes() > 32 && lane != Type::I1 {
        return Err(Refusal::new("vectors of AVX-512"));
    }
    let widest = usize::from(cpu.vector_width());
    let lane = if lane == Type::I1 { Type::int(8 * shape.size as u32) } else { lane };
    let part = |(start, width): (usize, u8)| {
        let count = (shape.bytes() - start).min(widest) / shape.size;
        Part { ty: m.vector_type(lane, count as u32, false), offset: start as u32, class: Class::Vector, width }
    };
    Ok((0..).step_by(widest).zip(shape.widths(widest as u8)).map(part).collect())
}

fn is_sse_float(ty: Type) -> bool {
    matches!(ty.float_kind(), Some(FloatKind::Single | FloatKind::Double))
}

/// The scalar that is in each lane.
fn splat_of(m: &Module, f: &Function, vector: Value) -> Option<Value> {
    if vector.is_constant() {
        return m.as_splat_int(vector).map(|int| m.const_int(int));
    }
    let [first, _, mask] = f.matching(vector, Opcode::ShuffleVector)?;
    let [_, lane, place] = f.matching(first, Opcode::InsertElement)?;
    (mask.is_zero() && place.is_zero()).then_some(lane)
}

/// Whether an instruction whose result or first operand is a vector is selected as it is.
pub fn is_native(m: &Module, f: &Function, cpu: Cpu, inst: Inst) -> bool {
    use Opcode::*;
    let operands = f.operands(inst);
    let to = f.result_type(inst);
    let from = f.type_of(m, operands[0]);
    let forms = [form(m, from), form(m, to)];
    let [from_lane, to_lane] = [from, to].map(|ty| m.scalar_type(ty));
    let are_packed = forms == [Form::Packed; 2];
    let size = shape(m, to).size;
    match f.opcode(inst) {
        ExtractElement => {
            m.as_int(operands[1]).is_some() || (forms[0] == Form::Packed && is_scalar(f.type_of(m, operands[1])))
        }
        InsertElement => m.as_int(operands[2]).is_some() || (are_packed && is_scalar(f.type_of(m, operands[2]))),
        Select => from == Type::I1 || forms[1] != Form::Scattered,
        BitCast => match forms {
            [Form::Packed, Form::Packed] => true,
            [Form::Packed, _] => !to.is_vector() && to.float_kind() != Some(FloatKind::X87),
            [_, Form::Packed] => !from.is_vector() && from.float_kind() != Some(FloatKind::X87),
            [Form::Mask, _] => to.int_width().is_some_and(|bits| bits <= 64),
            _ => false,
        },
        _ if forms.contains(&Form::Scattered) => false,
        ShuffleVector | And | Or | Xor | Trunc | ZExt | SExt | PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast => true,
        Add | Sub | Mul => are_packed,
        Shl | LShr | AShr => {
            let has_own_counts = cpu.avx2 && (size == 4 || (size == 8 && f.opcode(inst) != AShr));
            are_packed && (splat_of(m, f, operands[1]).is_some() || has_own_counts)
        }
        ICmp => forms[0] == Form::Packed,
        FCmp | FAdd | FSub | FMul | FDiv | FNeg => is_sse_float(from_lane),
        FpExt | FpTrunc => is_sse_float(from_lane) && is_sse_float(to_lane),
        SiToFp => from_lane == Type::I32 && is_sse_float(to_lane),
        FpToSi => to_lane == Type::I32 && is_sse_float(from_lane),
        _ => false,
    }
}

/// The same for an intrinsic on integers, or a masked access.
pub fn is_native_intrinsic(m: &Module, f: &Function, cpu: Cpu, inst: Inst) -> bool {
    let Some(intrinsic) = f.intrinsic(m, inst).filter(|_| f.operation(inst).arg_count() > 0) else { return false };
    let ty = if intrinsic == Intrinsic::MaskedLoad { f.result_type(inst) } else { f.type_of(m, f.call_arg(inst, 0)) };
    let shape = shape(m, ty);
    form(m, ty) == Form::Packed
        && match intrinsic {
            Intrinsic::MaskedLoad | Intrinsic::MaskedStore => {
                cpu.avx && shape.size >= 4 && shape.bytes().is_multiple_of(16)
            }
            _ => integers::instruction_for(intrinsic, shape.size, cpu).is_some(),
        }
}

impl Selector<'_> {
    /// An instruction whose result or first operand is a vector.
    pub(super) fn vector(&mut self, inst: Inst) -> Selected {
        use Opcode::*;
        let opcode = self.f.opcode(inst);
        if !is_native(self.m, self.f, self.cpu, inst) {
            return Err(Refusal::new(format_args!("{} of these vectors", opcode.name())));
        }
        let is_mask = form(self.m, self.f.result_type(inst)) == Form::Mask;
        match opcode {
            ExtractElement => self.extract_lane(inst),
            InsertElement => self.insert_lane(inst),
            ShuffleVector => self.shuffle(inst),
            Select => self.choose_lanes(inst),
            BitCast => self.vector_bitcast(inst),
            ICmp | FCmp => self.compare_lanes(inst),
            And | Or | Xor if is_mask => self.combine_masks(inst),
            Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr => self.integer_lanes(inst),
            FAdd | FSub | FMul | FDiv | FNeg => self.float_lanes(inst),
            FpExt | FpTrunc | SiToFp | FpToSi => self.convert_lanes(inst),
            _ => self.resize_lanes(inst),
        }
        Ok(())
    }

    /// An intrinsic on vectors.
    pub(super) fn vector_intrinsic(&mut self, inst: Inst, call: &Call) -> Selected {
        let intrinsic = call.intrinsic.expect("an intrinsic");
        let ty = self.f.result_type(inst);
        match intrinsic {
            _ if !is_native_intrinsic(self.m, self.f, self.cpu, inst) => {
                let is_float = form(self.m, ty) == Form::Packed && is_sse_float(self.m.scalar_type(ty));
                let results = if is_float { self.float_lane_intrinsic(intrinsic, call.args) } else { None };
                self.define_parts(&results.ok_or_else(|| self.unknown(call))?);
            }
            Intrinsic::MaskedLoad => self.masked_load(call.args),
            Intrinsic::MaskedStore => self.masked_store(call.args),
            _ => self.integer_lane_intrinsic(intrinsic, call.args),
        }
        Ok(())
    }

    fn shape_of(&self, value: Value) -> Shape {
        shape(self.m, self.ty(value))
    }

    /// The widest chunk that integer instructions take.
    fn integer_width(&self) -> u8 {
        if self.cpu.avx2 { 32 } else { 16 }
    }

    fn upper_half(&mut self, var: Var) -> Var {
        let mnemonic = if self.cpu.avx2 { Mnemonic::Vextracti128 } else { Mnemonic::Vextractf128 };
        self.op(mnemonic).def(Class::Vector, 16).read(var, 32).immediate(1).emit()
    }

    fn join_halves(&mut self, low: Var, high: Var) -> Var {
        let mnemonic = if self.cpu.avx2 { Mnemonic::Vinserti128 } else { Mnemonic::Vinsertf128 };
        self.op(mnemonic).def(Class::Vector, 32).read(low, 32).source(high, 16).immediate(1).emit()
    }

    /// Turns chunks of at most `from` bytes into such of at most `to`.
    fn regroup(&mut self, chunks: Vars, shape: Shape, from: u8, to: u8) -> Vars {
        let mut regrouped = Vars::new();
        if from == to {
            return chunks;
        } else if from > to {
            for (chunk, width) in chunks.into_iter().zip(shape.widths(from)) {
                regrouped.push(chunk);
                regrouped.extend((width > 16).then(|| self.upper_half(chunk)));
            }
        } else {
            for pair in chunks.chunks(2) {
                regrouped.push(if let [low, high] = *pair { self.join_halves(low, high) } else { pair[0] });
            }
        }
        regrouped
    }

    fn chunks(&mut self, value: Value, widest: u8) -> Vars {
        if value.is_constant() && !value.is_undef_or_poison() {
            return self.constant_chunks(value, self.shape_of(value), widest);
        }
        let vars = self.vars(value);
        self.regroup(vars, self.shape_of(value), self.cpu.vector_width(), widest)
    }

    /// The same for the last operand of an instruction, which may be in memory.
    pub(super) fn sources(&mut self, value: Value, widest: u8) -> smallvec::SmallVec<[Source; 2]> {
        let shape = self.shape_of(value);
        let is_readable = |load: &Inst| {
            shape.bytes().is_multiple_of(16) && (self.cpu.avx || self.f.operation(*load).align().bytes() >= 16)
        };
        let Some(load) = self.foldable_load(value).filter(is_readable) else {
            return self.chunks(value, widest).into_iter().map(Source::Var).collect();
        };
        let address = self.address(self.f.address(load));
        (0..shape.bytes()).step_by(widest.into()).map(|start| address.plus(start as i32).into()).collect()
    }

    fn define_chunks(&mut self, chunks: Vars, shape: Shape, widest: u8) {
        let vars = self.regroup(chunks, shape, widest, self.cpu.vector_width());
        self.define_parts(&vars);
    }

    /// An instruction of two operands.
    fn pack_op(&mut self, mnemonic: Mnemonic, width: u8, first: Var, second: impl Into<Source>) -> Var {
        use Mnemonic::*;
        let commutes = matches!(
            mnemonic,
            Paddb
                | Paddw
                | Paddd
                | Paddq
                | Pand
                | Por
                | Pxor
                | Pmullw
                | Pmulld
                | Pmuludq
                | Pcmpeqb
                | Pcmpeqw
                | Pcmpeqd
                | Pcmpeqq
                | Addps
                | Addpd
                | Mulps
                | Mulpd
                | Andps
                | Orps
                | Xorps
                | Pminub
                | Pmaxub
                | Pminsw
                | Pmaxsw
                | Pminsd
                | Pmaxsd
        );
        let second = second.into();
        let traits = if commutes && matches!(second, Source::Var(_)) { Traits::COMMUTES } else { Traits::empty() };
        self.sse_update(mnemonic, first, width).source(second, width).traits(traits).emit()
    }

    /// One that only reads its operand, and may have an immediate.
    fn pack_unary(&mut self, mnemonic: Mnemonic, width: u8, source: impl Into<Source>, immediate: Option<i64>) -> Var {
        let building = self.sse(mnemonic).def(Class::Vector, width).source(source, width);
        match immediate {
            Some(number) => building.immediate(number).emit(),
            None => building.emit(),
        }
    }

    /// A chunk with the same number in each lane.
    fn lanes_of(&mut self, number: u64, size: usize, width: u8) -> Var {
        self.vector_bytes(&number.to_le_bytes()[..size].repeat(usize::from(width) / size))
    }
}
