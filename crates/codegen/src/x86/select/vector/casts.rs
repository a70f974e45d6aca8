//! Changing the size or the kind of lanes.

use inbounds_analysis::Query;
use inbounds_ir::{Flags, Inst, Opcode, Value};

use super::integers::{Count, SUB, by_size};
use super::{Form, Shape, form};
use crate::machine::{Class, Var};
use crate::x86::instruction::Mnemonic::{self, *};
use crate::x86::select::build::Source;
use crate::x86::select::extend::Sign;
use crate::x86::select::{Selector, Vars};

pub const UNPACK_LOW: [Mnemonic; 4] = [Punpcklbw, Punpcklwd, Punpckldq, Punpcklqdq];
pub const UNPACK_HIGH: [Mnemonic; 4] = [Punpckhbw, Punpckhwd, Punpckhdq, Punpckhqdq];

fn extension(sign: Sign, from: usize, to: usize) -> Mnemonic {
    let forms = match (from, to) {
        (1, 2) => [Pmovzxbw, Pmovsxbw],
        (1, 4) => [Pmovzxbd, Pmovsxbd],
        (1, _) => [Pmovzxbq, Pmovsxbq],
        (2, 4) => [Pmovzxwd, Pmovsxwd],
        (2, _) => [Pmovzxwq, Pmovsxwq],
        _ => [Pmovzxdq, Pmovsxdq],
    };
    forms[usize::from(sign == Sign::Signed)]
}

impl Selector<'_> {
    /// Lanes of twice the size, whose halves are those of `low` and `high`. All chunks have 16 bytes.
    pub(super) fn interleave(&mut self, low: &[Var], high: &[Var], shape: Shape) -> Vars {
        let chunk = |index: usize| {
            let forms = if index.is_multiple_of(2) { UNPACK_LOW } else { UNPACK_HIGH };
            self.pack_op(by_size(shape.size, forms), 16, low[index / 2], high[index / 2])
        };
        (0..(2 * shape.bytes()).div_ceil(16)).map(chunk).collect()
    }

    /// One chunk from each two.
    pub(super) fn pack_pairs(&mut self, mnemonic: Mnemonic, chunks: &[Var]) -> Vars {
        chunks.chunks(2).map(|pair| self.pack_op(mnemonic, 16, pair[0], pair[pair.len() - 1])).collect()
    }

    /// A cast between vectors of integers or pointers.
    pub(super) fn resize_lanes(&mut self, inst: Inst) {
        let value = self.f.operand(inst, 0);
        let from = self.shape_of(value);
        let to = self.shape_of(inst.into());
        let sign = if self.f.opcode(inst) == Opcode::SExt { Sign::Signed } else { Sign::Unsigned };
        let widest = self.integer_width();
        if form(self.m, self.ty(value)) == Form::Mask {
            let mut chunks = self.mask(value, to.size, widest);
            for (chunk, width) in chunks.iter_mut().zip(to.widths(widest)).filter(|_| sign == Sign::Unsigned) {
                let one = self.lanes_of(1, to.size, width);
                *chunk = self.pack_op(Pand, width, *chunk, one);
            }
            return self.define_chunks(chunks, to, widest);
        }
        let (mut chunks, widest) = match to.size.cmp(&from.size) {
            std::cmp::Ordering::Equal => (self.chunks(value, widest), widest),
            std::cmp::Ordering::Less => (self.narrow(inst, value, to.size), 16),
            std::cmp::Ordering::Greater if self.cpu.sse41 => (self.widen_at_once(value, sign, to.size), widest),
            std::cmp::Ordering::Greater => (self.widen_in_steps(value, sign, to.size), 16),
        };
        if form(self.m, self.f.result_type(inst)) == Form::Mask {
            for (chunk, width) in chunks.iter_mut().zip(to.widths(widest)) {
                let [zero, one] = [0, 1].map(|number| self.lanes_of(number, to.size, width));
                let bit = self.pack_op(Pand, width, *chunk, one);
                *chunk = self.pack_op(by_size(to.size, SUB), width, zero, bit);
            }
        }
        self.define_chunks(chunks, to, widest);
    }

    /// So many bytes of a vector from `start` on, at the low end of a register or in memory. They lie in one 16-byte chunk.
    fn pieces(&mut self, value: Value, sizes: impl Iterator<Item = u8>) -> Vec<(Source, u8)> {
        let sizes: Vec<u8> = sizes.collect();
        let is_whole = sizes.iter().map(|&size| usize::from(size)).sum::<usize>() == self.shape_of(value).bytes();
        let address = if is_whole { self.folded_address(value) } else { None };
        let chunks = if address.is_none() { self.chunks(value, 16) } else { Vars::new() };
        let mut start = 0;
        let mut piece = |size: u8| {
            let source = match (address, start % 16) {
                (Some(address), _) => address.plus(start as i32).into(),
                (_, 0) => chunks[start / 16].into(),
                (_, offset) if offset % 4 == 0 => {
                    self.pack_unary(Pshufd, 16, chunks[start / 16], Some(0xffe4 >> (offset / 2) & 0xff)).into()
                }
                (_, offset) => self.pack_op(Psrldq, 16, chunks[start / 16], offset as i64).into(),
            };
            start += usize::from(size);
            (source, size)
        };
        sizes.into_iter().map(&mut piece).collect()
    }

    /// An instruction that makes a chunk of wider lanes from each piece.
    fn widen_by(&mut self, mnemonic: Mnemonic, value: Value, size: usize, widest: u8) -> Vars {
        let from = self.shape_of(value);
        let to = from.with_size(size);
        let pieces = self.pieces(value, to.widths(widest).map(|width| width / (size / from.size) as u8));
        let pairs = pieces.into_iter().zip(to.widths(widest));
        pairs
            .map(|((source, bytes), width)| self.sse(mnemonic).def(Class::Vector, width).source(source, bytes).emit())
            .collect()
    }

    fn widen_at_once(&mut self, value: Value, sign: Sign, size: usize) -> Vars {
        self.widen_by(extension(sign, self.shape_of(value).size, size), value, size, self.integer_width())
    }

    fn widen_in_steps(&mut self, value: Value, sign: Sign, size: usize) -> Vars {
        let mut shape = self.shape_of(value);
        let mut chunks = self.chunks(value, 16);
        if sign == Sign::Signed && shape.size < 4 {
            // Each lane is repeated until it fills its place, and then shifted down.
            let spare = 8 * (size.min(4) - shape.size) as u32;
            while shape.size < size.min(4) {
                chunks = self.interleave(&chunks, &chunks, shape);
                shape.size *= 2;
            }
            chunks = chunks
                .into_iter()
                .map(|chunk| self.shift_chunk(Opcode::AShr, shape.size, 16, chunk, Count::Constant(spare)))
                .collect();
        }
        while shape.size < size {
            let upper = |&chunk: &Var| {
                if sign == Sign::Signed { self.spread_sign(shape.size, 16, chunk) } else { self.lanes_of(0, 1, 16) }
            };
            let upper: Vars = chunks.iter().map(upper).collect();
            chunks = self.interleave(&chunks, &upper, shape);
            shape.size *= 2;
        }
        chunks
    }

    /// The packing instructions saturate, so each lane is first made to fit.
    fn narrow(&mut self, inst: Inst, value: Value, size: usize) -> Vars {
        let mut own = self.shape_of(value).size;
        let spare = 8 * (own - size);
        let flags = self.f.operation(inst).flags;
        let is_to_bit = form(self.m, self.f.result_type(inst)) == Form::Mask;
        let fits_unsigned = (flags.contains(Flags::NUW) && !is_to_bit) || self.clear_bits(value) >= spare;
        let fits_signed = flags.contains(Flags::NSW) || Query::new(self.m, self.f).sign_bits(value) as usize > spare;
        let mut chunks = self.chunks(value, 16);
        if own == 8 {
            let even = |pair: &[Var]| match *pair {
                [low, high] => self.sse_update(Shufps, low, 16).source(high, 16).immediate(0x88).emit(),
                _ => self.pack_unary(Pshufd, 16, pair[0], Some(0xe8)),
            };
            chunks = chunks.chunks(2).map(even).collect();
            own = 4;
        }
        if own == size {
            return chunks;
        }
        let is_signed = fits_signed || (size == 2 && !self.cpu.sse41);
        for chunk in &mut chunks {
            if is_signed && !fits_signed {
                let raised = self.pack_op(Pslld, 16, *chunk, 16);
                *chunk = self.pack_op(Psrad, 16, raised, 16);
            } else if !is_signed && !fits_unsigned {
                let kept = self.lanes_of((1 << (8 * size)) - 1, own, 16);
                *chunk = self.pack_op(Pand, 16, *chunk, kept);
            }
        }
        if own == 4 {
            chunks = self.pack_pairs(if size == 2 && !is_signed { Packusdw } else { Packssdw }, &chunks);
        }
        if size == 1 { self.pack_pairs(if is_signed { Packsswb } else { Packuswb }, &chunks) } else { chunks }
    }

    /// Between floats, or between floats and lanes of 32 bits.
    pub(super) fn convert_lanes(&mut self, inst: Inst) {
        let value = self.f.operand(inst, 0);
        let from = self.shape_of(value);
        let to = self.shape_of(inst.into());
        let widest = self.cpu.vector_width();
        let opcode = self.f.opcode(inst);
        if from.size < to.size {
            let results = self.widen_by(if opcode == Opcode::FpExt { Cvtps2pd } else { Cvtdq2pd }, value, 8, widest);
            return self.define_parts(&results);
        }
        let mnemonic = match (opcode, from.size) {
            (Opcode::SiToFp, _) => Cvtdq2ps,
            (Opcode::FpToSi, 4) => Cvttps2dq,
            (Opcode::FpToSi, _) => Cvttpd2dq,
            _ => Cvtpd2ps,
        };
        let mut results = Vars::new();
        for (chunk, width) in self.chunks(value, widest).into_iter().zip(from.widths(widest)) {
            results.push(
                self.sse(mnemonic)
                    .def(Class::Vector, if from.size == 8 { 16 } else { width })
                    .read(chunk, width)
                    .emit(),
            );
        }
        if from.size == 4 {
            return self.define_parts(&results);
        } else if widest == 16 {
            results = results
                .chunks(2)
                .map(|pair| if let [low, high] = *pair { self.pack_op(Punpcklqdq, 16, low, high) } else { pair[0] })
                .collect();
        }
        self.define_chunks(results, to, 16);
    }

    pub(super) fn vector_bitcast(&mut self, inst: Inst) {
        let value = self.f.operand(inst, 0);
        let from = self.ty(value);
        let to = self.f.result_type(inst);
        if form(self.m, from) == Form::Mask {
            let bits = self.mask_bits(value);
            return self.define(bits);
        } else if from.is_int() {
            let limbs: Vars = self
                .vars(value)
                .into_iter()
                .map(|limb| self.sse(Movq).def(Class::Vector, 16).read(limb, 8).emit())
                .collect();
            let chunks = limbs
                .chunks(2)
                .map(|pair| if let [low, high] = *pair { self.pack_op(Punpcklqdq, 16, low, high) } else { pair[0] })
                .collect();
            return self.define_chunks(chunks, self.shape_of(inst.into()), 16);
        } else if to.is_int() {
            let chunks = self.chunks(value, 16);
            let count = self.shape_of(value).bytes().div_ceil(8);
            let limbs: Vars = (0..count).map(|index| self.general_lane(chunks[index / 2], 8, index % 2)).collect();
            return self.define_parts(&limbs);
        }
        let vars = self.vars(value);
        self.define_parts(&vars);
    }
}
