//! Arithmetic on lanes of integers.

use inbounds_analysis::Query;
use inbounds_ir::{Inst, Intrinsic, Opcode, Type, Value};

use super::splat_of;
use crate::machine::{Class, Var};
use crate::x86::cpu::Cpu;
use crate::x86::instruction::Mnemonic::{self, *};
use crate::x86::select::extend::Sign;
use crate::x86::select::{Selector, Vars};

/// The form for lanes of 1, 2, 4 or 8 bytes.
pub fn by_size<T: Copy>(size: usize, forms: [T; 4]) -> T {
    forms[size.ilog2() as usize]
}

pub const ADD: [Mnemonic; 4] = [Paddb, Paddw, Paddd, Paddq];
pub const SUB: [Mnemonic; 4] = [Psubb, Psubw, Psubd, Psubq];

pub fn instruction_for(intrinsic: Intrinsic, size: usize, cpu: Cpu) -> Option<Mnemonic> {
    let (forms, is_present): (&[Mnemonic], bool) = match intrinsic {
        Intrinsic::UMin => (&[Pminub, Pminuw, Pminud], size == 1 || cpu.sse41),
        Intrinsic::UMax => (&[Pmaxub, Pmaxuw, Pmaxud], size == 1 || cpu.sse41),
        Intrinsic::SMin => (&[Pminsb, Pminsw, Pminsd], size == 2 || cpu.sse41),
        Intrinsic::SMax => (&[Pmaxsb, Pmaxsw, Pmaxsd], size == 2 || cpu.sse41),
        Intrinsic::Abs => (&[Pabsb, Pabsw, Pabsd], cpu.ssse3),
        Intrinsic::UAddSat => (&[Paddusb, Paddusw], true),
        Intrinsic::USubSat => (&[Psubusb, Psubusw], true),
        Intrinsic::SAddSat => (&[Paddsb, Paddsw], true),
        Intrinsic::SSubSat => (&[Psubsb, Psubsw], true),
        _ => return None,
    };
    if is_present { forms.get(size.ilog2() as usize).copied() } else { None }
}

/// By how much all lanes are shifted.
#[derive(Clone, Copy)]
pub enum Count {
    Constant(u32),
    /// In the low 64 bits of a vector register.
    Variable(Var),
}

impl Selector<'_> {
    pub(super) fn integer_lane_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) {
        let shape = self.shape_of(args[0]);
        let mnemonic = instruction_for(intrinsic, shape.size, self.cpu).expect("a native intrinsic");
        if intrinsic != Intrinsic::Abs {
            return self.each_pair(mnemonic, args[0], args[1], self.integer_width());
        }
        let widest = self.integer_width();
        let sources = self.sources(args[0], widest).into_iter().zip(shape.widths(widest));
        let results = sources.map(|(source, width)| self.pack_unary(mnemonic, width, source, None)).collect();
        self.define_chunks(results, shape, widest);
    }

    /// Defines the root by one instruction for each chunk.
    pub(super) fn each_pair(&mut self, mnemonic: Mnemonic, left: Value, right: Value, widest: u8) {
        let shape = self.shape_of(left);
        let pairs = self.chunks(left, widest).into_iter().zip(self.sources(right, widest));
        let results = pairs
            .zip(shape.widths(widest))
            .map(|((left, right), width)| self.pack_op(mnemonic, width, left, right))
            .collect();
        self.define_chunks(results, shape, widest);
    }

    /// How many of the upper bits of each lane are known to be clear.
    pub(super) fn clear_bits(&self, value: Value) -> usize {
        Query::new(self.m, self.f).known_bits(value).map_or(0, |known| known.leading_zeros()) as usize
    }

    pub(super) fn integer_lanes(&mut self, inst: Inst) {
        let opcode = self.f.opcode(inst);
        let [left, right] = [self.f.operand(inst, 0), self.f.operand(inst, 1)];
        let [left, right] = if opcode.is_commutative() { self.in_order(left, right) } else { [left, right] };
        let size = self.shape_of(left).size;
        let inverted = |value| {
            self.sole(value, Opcode::Xor)
                .filter(|&not| self.m.as_splat_int(self.f.operand(not, 1)).is_some_and(|int| int.is_all_ones()))
        };
        let mnemonic = match opcode {
            Opcode::Add => by_size(size, ADD),
            Opcode::Sub => by_size(size, SUB),
            Opcode::And if let Some(not) = inverted(left).or(inverted(right)) => {
                return self.each_pair(
                    Pandn,
                    self.f.operand(not, 0),
                    if left == not { right } else { left },
                    self.integer_width(),
                );
            }
            Opcode::And => Pand,
            Opcode::Or => Por,
            Opcode::Xor => Pxor,
            Opcode::Mul if size == 2 => Pmullw,
            Opcode::Mul if size == 4 && self.is_signed_word(left) && self.is_signed_word(right) => {
                return self.multiply_words(left, right);
            }
            Opcode::Mul if size == 4 && self.cpu.sse41 => Pmulld,
            Opcode::Mul => return self.long_multiply(left, right),
            _ => return self.shift_lanes(opcode, left, right),
        };
        self.each_pair(mnemonic, left, right, self.integer_width());
    }

    /// For lanes of 32 bits.
    fn is_signed_word(&self, value: Value) -> bool {
        self.m.scalar_type(self.ty(value)) == Type::I32 && Query::new(self.m, self.f).sign_bits(value) > 16
    }

    /// `pmaddwd` adds the products of the low and of the high words. The second is zero if one side's high words are.
    fn multiply_words(&mut self, left: Value, right: Value) {
        let shape = self.shape_of(left);
        let widest = self.integer_width();
        if self.clear_bits(left) > 16 || self.clear_bits(right) > 16 {
            return self.each_pair(Pmaddwd, left, right, widest);
        }
        let pairs = self.chunks(left, widest).into_iter().zip(self.chunks(right, widest));
        let mut results = Vars::new();
        for ((left, right), width) in pairs.zip(shape.widths(widest)) {
            let mask = self.lanes_of(0xffff, 4, width);
            let low_words = self.pack_op(Pand, width, left, mask);
            results.push(self.pack_op(Pmaddwd, width, low_words, right));
        }
        self.define_chunks(results, shape, widest);
    }

    fn long_multiply(&mut self, left: Value, right: Value) {
        let shape = self.shape_of(left);
        let widest = self.integer_width();
        let has_upper_half = [left, right].map(|value| shape.size == 8 && self.clear_bits(value) < 32);
        let is_splat = splat_of(self.m, self.f, right).is_some();
        let pairs = self.chunks(left, widest).into_iter().zip(self.chunks(right, widest));
        let mut results = Vars::new();
        for ((left, right), width) in pairs.zip(shape.widths(widest)) {
            results.push(match shape.size {
                1 => {
                    let low_bytes = self.lanes_of(0xff, 2, width);
                    let even = self.pack_op(Pmullw, width, left, right);
                    let even = self.pack_op(Pand, width, even, low_bytes);
                    let lowered = self.pack_op(Psrlw, width, left, 8);
                    let high_bytes = self.pack_op(Pandn, width, low_bytes, right);
                    let odd = self.pack_op(Pmullw, width, lowered, high_bytes);
                    self.pack_op(Por, width, even, odd)
                }
                4 => {
                    let odd_left = self.pack_unary(Pshufd, width, left, Some(0xf5));
                    let odd_right = if is_splat { right } else { self.pack_unary(Pshufd, width, right, Some(0xf5)) };
                    let products = [[left, right], [odd_left, odd_right]]
                        .map(|[left, right]| self.pack_op(Pmuludq, width, left, right));
                    let [even, odd] = products.map(|product| self.pack_unary(Pshufd, width, product, Some(0xe8)));
                    self.pack_op(Punpckldq, width, even, odd)
                }
                _ => self.multiply_quads([left, right], has_upper_half, width),
            });
        }
        self.define_chunks(results, shape, widest);
    }

    fn multiply_quads(&mut self, factors: [Var; 2], has_upper_half: [bool; 2], width: u8) -> Var {
        let mut cross = None;
        for side in (0..2).filter(|&side| has_upper_half[side]) {
            let upper = self.pack_op(Psrlq, width, factors[side], 32);
            let product = self.pack_op(Pmuludq, width, upper, factors[1 - side]);
            cross = Some(cross.map_or(product, |other| self.pack_op(Paddq, width, other, product)));
        }
        let low = self.pack_op(Pmuludq, width, factors[0], factors[1]);
        let Some(cross) = cross else { return low };
        let raised = self.pack_op(Psllq, width, cross, 32);
        self.pack_op(Paddq, width, low, raised)
    }

    fn shift_lanes(&mut self, opcode: Opcode, value: Value, amounts: Value) {
        let shape = self.shape_of(value);
        let widest = self.integer_width();
        let Some(amount) = splat_of(self.m, self.f, amounts) else {
            let mnemonic = match (opcode, shape.size) {
                (Opcode::Shl, 4) => Vpsllvd,
                (Opcode::Shl, _) => Vpsllvq,
                (Opcode::LShr, 4) => Vpsrlvd,
                (Opcode::LShr, _) => Vpsrlvq,
                _ => Vpsravd,
            };
            return self.each_pair(mnemonic, value, amounts, widest);
        };
        let count = match self.m.as_u64(amount) {
            Some(number) => Count::Constant((number % (8 * shape.size as u64)) as u32),
            None => {
                let general = self.extended(amount, Sign::Unsigned, 4);
                Count::Variable(self.sse(Movd).def(Class::Vector, 16).read(general, 4).emit())
            }
        };
        let chunks = self.chunks(value, widest).into_iter().zip(shape.widths(widest));
        let results = chunks.map(|(chunk, width)| self.shift_chunk(opcode, shape.size, width, chunk, count)).collect();
        self.define_chunks(results, shape, widest);
    }

    pub(super) fn shift_chunk(&mut self, opcode: Opcode, size: usize, width: u8, chunk: Var, count: Count) -> Var {
        let top = 8 * size as u32 - 1;
        let mnemonic = match (opcode, size, count) {
            (_, _, Count::Constant(0)) => return chunk,
            (Opcode::Shl, _, Count::Constant(1)) => return self.pack_op(by_size(size, ADD), width, chunk, chunk),
            (Opcode::AShr, 1 | 8, Count::Constant(count)) if count == top => {
                return self.spread_sign(size, width, chunk);
            }
            (Opcode::AShr, 1 | 8, _) => {
                // Where the sign has come to, it is flipped and subtracted.
                let sign = self.shifted_constant(1 << top, Opcode::LShr, size, width, count);
                let lowered = self.shift_chunk(Opcode::LShr, size, width, chunk, count);
                let flipped = self.pack_op(Pxor, width, lowered, sign);
                return self.pack_op(by_size(size, SUB), width, flipped, sign);
            }
            (_, 1, _) => {
                let words = self.shift_chunk(opcode, 2, width, chunk, count);
                let own_bits = self.byte_mask(opcode, width, count);
                return self.pack_op(Pand, width, words, own_bits);
            }
            (Opcode::Shl, ..) => by_size(size, [Psllw, Psllw, Pslld, Psllq]),
            (Opcode::LShr, ..) => by_size(size, [Psrlw, Psrlw, Psrld, Psrlq]),
            _ => by_size(size, [Psraw, Psraw, Psrad, Psrad]),
        };
        match count {
            Count::Constant(count) => self.pack_op(mnemonic, width, chunk, i64::from(count)),
            Count::Variable(count) => self.sse_update(mnemonic, chunk, width).read(count, 16).emit(),
        }
    }

    fn shifted_constant(&mut self, number: u64, opcode: Opcode, size: usize, width: u8, count: Count) -> Var {
        if let Count::Constant(count) = count {
            return self.lanes_of(if opcode == Opcode::Shl { number << count } else { number >> count }, size, width);
        }
        let lanes = self.lanes_of(number, size, width);
        self.shift_chunk(opcode, size.max(2), width, lanes, count)
    }

    /// The bits of each byte that a shift of words has not taken from its neighbour.
    fn byte_mask(&mut self, opcode: Opcode, width: u8, count: Count) -> Var {
        if let Count::Constant(_) = count {
            return self.shifted_constant(0xff, opcode, 1, width, count);
        }
        let one_byte = if opcode == Opcode::Shl { 0xff00 } else { 0xff };
        let one = self.shifted_constant(one_byte, opcode, 2, width, count);
        let other = self.pack_op(if opcode == Opcode::Shl { Psrlw } else { Psllw }, width, one, 8);
        self.pack_op(Por, width, one, other)
    }

    /// All ones in the negative lanes.
    pub(super) fn spread_sign(&mut self, size: usize, width: u8, chunk: Var) -> Var {
        if size == 1 {
            let zero = self.lanes_of(0, 1, width);
            return self.pack_op(Pcmpgtb, width, zero, chunk);
        }
        let chunk = if size == 8 { self.pack_unary(Pshufd, width, chunk, Some(0xf5)) } else { chunk };
        if size == 2 { self.pack_op(Psraw, width, chunk, 15) } else { self.pack_op(Psrad, width, chunk, 31) }
    }
}
