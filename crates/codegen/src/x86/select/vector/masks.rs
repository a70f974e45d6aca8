//! Vectors of `i1`. A comparison keeps its result in lanes of the size of its operands, and so does the logic on that.
//! Each user asks for the size that it needs.

use inbounds_ir::{FloatPredicate, Inst, IntPredicate, Opcode, Type, Value};

use super::floats::by_precision;
use super::integers::by_size;
use super::{Form, Shape, form, is_sse_float};
use crate::machine::{Class, Var};
use crate::x86::instruction::Mnemonic::*;
use crate::x86::select::{Selector, Vars};

/// How many steps of logic a comparison passes its size through.
const LOGIC_DEPTH: usize = 8;

impl Selector<'_> {
    /// The shape in which a mask is defined.
    fn own_shape(&self, mask: Value) -> Shape {
        let mut value = mask;
        for _ in 0..LOGIC_DEPTH {
            let Some(inst) = value.as_inst() else { break };
            match self.f.opcode(inst) {
                Opcode::ICmp | Opcode::FCmp => return self.shape_of(self.f.operand(inst, 0)),
                Opcode::And | Opcode::Or | Opcode::Xor => value = self.f.operand(inst, 0),
                Opcode::Select if self.ty(self.f.operand(inst, 0)).is_vector() => value = self.f.operand(inst, 0),
                _ => break,
            }
        }
        self.shape_of(mask)
    }

    /// The type whose registers hold an instruction's result.
    pub(in crate::x86::select) fn held_type(&self, inst: Inst) -> Type {
        let ty = self.f.result_type(inst);
        if !ty.is_vector() || form(self.m, ty) != Form::Mask {
            return ty;
        }
        self.m.with_scalar_type(ty, Type::int(8 * self.own_shape(inst.into()).size as u32))
    }

    /// The registers of a mask in the shape in which it is passed on. `None` for any other value.
    pub(in crate::x86::select) fn passed_mask(&mut self, value: Value) -> Option<Vars> {
        let is_mask = form(self.m, self.ty(value)) == Form::Mask;
        is_mask.then(|| self.mask(value, self.shape_of(value).size, self.cpu.vector_width()))
    }

    /// The same for a mask that is frozen. A lane that is poison may have any bits, of which users would see different ones.
    pub(in crate::x86::select) fn settled_mask(&mut self, value: Value) -> Option<Vars> {
        if form(self.m, self.ty(value)) != Form::Mask {
            return None;
        }
        let shape = self.shape_of(value);
        let widest = self.integer_width();
        let chunks = self.mask(value, shape.size, widest).into_iter().zip(shape.widths(widest));
        let settled = chunks.map(|(chunk, width)| self.spread_sign(shape.size, width, chunk)).collect();
        Some(self.regroup(settled, shape, widest, self.cpu.vector_width()))
    }

    /// The chunks of a mask with lanes of `size` bytes.
    pub(super) fn mask(&mut self, value: Value, size: usize, widest: u8) -> Vars {
        let own = self.own_shape(value);
        if value.is_constant() {
            return self.constant_chunks(value, own.with_size(size), widest);
        }
        self.demanded.extend(value.as_inst());
        let vars = self.own_vars(value).collect();
        if own.size == size {
            return self.regroup(vars, own, self.cpu.vector_width(), widest);
        }
        let mut chunks = self.regroup(vars, own, self.cpu.vector_width(), 16);
        let mut shape = own;
        while shape.size != size {
            let next = shape.with_size(if shape.size < size { 2 * shape.size } else { shape.size / 2 });
            chunks = if shape.size < size {
                self.interleave(&chunks, &chunks, shape)
            } else {
                self.pack_pairs(if shape.size == 2 { Packsswb } else { Packssdw }, &chunks)
            };
            shape = next;
        }
        self.regroup(chunks, shape, 16, widest)
    }

    pub(super) fn combine_masks(&mut self, inst: Inst) {
        let shape = self.own_shape(inst.into());
        let widest = self.cpu.vector_width();
        let mnemonic = match self.f.opcode(inst) {
            Opcode::And => Andps,
            Opcode::Or => Orps,
            _ => Xorps,
        };
        let [left, right] = [0, 1].map(|index| self.mask(self.f.operand(inst, index), shape.size, widest));
        let pairs = left.into_iter().zip(right).zip(shape.widths(widest));
        let results: Vars = pairs.map(|((left, right), width)| self.pack_op(mnemonic, width, left, right)).collect();
        self.define_parts(&results);
    }

    pub(super) fn compare_lanes(&mut self, inst: Inst) {
        let operation = self.f.operation(inst);
        let sides = [self.f.operand(inst, 0), self.f.operand(inst, 1)];
        let shape = self.shape_of(sides[0]);
        let is_float = operation.opcode == Opcode::FCmp;
        let widest = if is_float { self.cpu.vector_width() } else { self.integer_width() };
        let [left, right] = sides.map(|side| self.chunks(side, widest));
        let mut results = Vars::new();
        for ((left, right), width) in left.into_iter().zip(right).zip(shape.widths(widest)) {
            results.push(match operation.opcode {
                Opcode::FCmp => {
                    self.compare_float_chunks(operation.float_predicate(), shape.size, width, [left, right])
                }
                _ if operation.predicate() == IntPredicate::Slt && sides[1].is_zero() => {
                    self.spread_sign(shape.size, width, left)
                }
                _ => self.compare_chunks(operation.predicate(), shape.size, width, [left, right]),
            });
        }
        self.define_chunks(results, shape, widest);
    }

    fn compare_float_chunks(
        &mut self,
        predicate: FloatPredicate,
        size: usize,
        width: u8,
        [left, right]: [Var; 2],
    ) -> Var {
        use FloatPredicate::*;
        if let Some(code) = [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord].iter().position(|&known| known == predicate) {
            return self
                .sse_update(by_precision(size, Cmpps, Cmppd), left, width)
                .source(right, width)
                .immediate(code as i64)
                .emit();
        }
        let (mnemonic, halves) = match predicate {
            False | True => return self.lanes_of(if predicate == True { 0xff } else { 0 }, 1, width),
            One => (Andps, [Une, Ord]),
            Ueq => (Orps, [Oeq, Uno]),
            _ => return self.compare_float_chunks(predicate.swapped(), size, width, [right, left]),
        };
        let [first, second] = halves.map(|half| self.compare_float_chunks(half, size, width, [left, right]));
        self.pack_op(mnemonic, width, first, second)
    }

    fn compare_chunks(&mut self, predicate: IntPredicate, size: usize, width: u8, [left, right]: [Var; 2]) -> Var {
        use IntPredicate::*;
        let has_unsigned_minimum = size == 1 || (self.cpu.sse41 && size < 8);
        match predicate {
            Eq if size == 8 && !self.cpu.sse41 => {
                let halves = self.pack_op(Pcmpeqd, width, left, right);
                let swapped = self.pack_unary(Pshufd, width, halves, Some(0xb1));
                self.pack_op(Pand, width, halves, swapped)
            }
            Eq => self.pack_op(by_size(size, [Pcmpeqb, Pcmpeqw, Pcmpeqd, Pcmpeqq]), width, left, right),
            Sgt | Ugt if size == 8 && !self.cpu.sse42 => {
                // The upper halves decide, and if they are equal, the lower ones do without their signs.
                let bias = self.lanes_of(if predicate == Ugt { 0x8000_0000_8000_0000 } else { 0x8000_0000 }, 8, width);
                let [left, right] = [left, right].map(|side| self.pack_op(Pxor, width, side, bias));
                let greater = self.pack_op(Pcmpgtd, width, left, right);
                let equal = self.pack_op(Pcmpeqd, width, left, right);
                let lower = self.pack_unary(Pshufd, width, greater, Some(0xa0));
                let by_lower = self.pack_op(Pand, width, equal, lower);
                let upper = self.pack_op(Por, width, greater, by_lower);
                self.pack_unary(Pshufd, width, upper, Some(0xf5))
            }
            Sgt => self.pack_op(by_size(size, [Pcmpgtb, Pcmpgtw, Pcmpgtd, Pcmpgtq]), width, left, right),
            Ule if has_unsigned_minimum => {
                let least = self.pack_op(by_size(size, [Pminub, Pminuw, Pminud, Pminud]), width, left, right);
                self.compare_chunks(Eq, size, width, [least, left])
            }
            Ugt => {
                let bias = self.lanes_of(1 << (8 * size - 1), size, width);
                let sides = [left, right].map(|side| self.pack_op(Pxor, width, side, bias));
                self.compare_chunks(Sgt, size, width, sides)
            }
            Slt | Ult | Sge | Uge => self.compare_chunks(predicate.swapped(), size, width, [right, left]),
            Ne | Sle | Ule => {
                let opposite = self.compare_chunks(predicate.inverse(), size, width, [left, right]);
                let ones = self.lanes_of(0xff, 1, width);
                self.pack_op(Pxor, width, opposite, ones)
            }
        }
    }

    /// Lanes of any size. Those of 32 bytes without AVX2 must have four bytes at least.
    pub(super) fn blend(&mut self, width: u8, mask: Var, if_true: Var, if_false: Var) -> Var {
        if self.cpu.avx {
            let mnemonic = if width == 32 && !self.cpu.avx2 { Vblendvps } else { Vpblendvb };
            return self
                .op(mnemonic)
                .def(Class::Vector, width)
                .read(if_false, width)
                .source(if_true, width)
                .read(mask, width)
                .emit();
        }
        let taken = self.pack_op(Pand, width, if_true, mask);
        let kept = self.pack_op(Pandn, width, mask, if_false);
        self.pack_op(Por, width, taken, kept)
    }

    /// A `select` by a mask.
    pub(super) fn choose_lanes(&mut self, inst: Inst) {
        let [mut condition, mut if_true, mut if_false] =
            self.f.matching(inst.into(), Opcode::Select).expect("a select");
        let ty = self.f.result_type(inst);
        let is_mask = form(self.m, ty) == Form::Mask;
        let shape = if is_mask { self.own_shape(inst.into()) } else { self.shape_of(inst.into()) };
        if let Some(test) = self.f.defined_by(condition, Opcode::FCmp).filter(|_| is_sse_float(self.m.scalar_type(ty)))
        {
            let sides = [self.f.operand(test, 0), self.f.operand(test, 1)];
            let predicate = self.f.operation(test).float_predicate();
            let is_same_order = sides == [if_true, if_false];
            if matches!(predicate, FloatPredicate::Olt | FloatPredicate::Ogt)
                && (is_same_order || sides == [if_false, if_true])
            {
                let is_least = (predicate == FloatPredicate::Olt) == is_same_order;
                let mnemonic = if is_least {
                    by_precision(shape.size, Minps, Minpd)
                } else {
                    by_precision(shape.size, Maxps, Maxpd)
                };
                return self.each_pair(mnemonic, if_true, if_false, self.cpu.vector_width());
            }
        }
        if let Some([inner, ones]) = self.f.matching(condition, Opcode::Xor)
            && self.m.as_splat_int(ones).is_some_and(|int| int.is_all_ones())
        {
            condition = inner;
            std::mem::swap(&mut if_true, &mut if_false);
        }
        let widest = if shape.size >= 4 { self.cpu.vector_width() } else { self.integer_width() };
        let masks = self.mask(condition, shape.size, widest);
        let arms = [if_true, if_false]
            .map(|arm| if is_mask { self.mask(arm, shape.size, widest) } else { self.chunks(arm, widest) });
        let is_ones = |arm| self.m.as_splat_int(arm).is_some_and(|int| int.is_all_ones());
        let shortcut = match () {
            _ if if_false.is_zero() => Some((Andps, 0)),
            _ if if_true.is_zero() => Some((Andnps, 1)),
            _ if is_ones(if_true) => Some((Orps, 1)),
            _ => None,
        };
        let mut results = Vars::new();
        for (index, width) in shape.widths(widest).enumerate() {
            results.push(match shortcut {
                Some((mnemonic, arm)) => self.pack_op(mnemonic, width, masks[index], arms[arm][index]),
                None => self.blend(width, masks[index], arms[0][index], arms[1][index]),
            });
        }
        self.define_chunks(results, shape, widest);
    }

    /// A bit for each of up to 64 lanes. Those above are unknown.
    pub(super) fn mask_bits(&mut self, mask: Value) -> Var {
        let own = self.own_shape(mask);
        let shape = if own.size == 2 || (own.size == 4 && own.bytes() > 32) { own.with_size(1) } else { own };
        let widest = if shape.size == 1 { self.integer_width() } else { self.cpu.vector_width() };
        let mut bits = None;
        let chunks = self.mask(mask, shape.size, widest);
        for (index, (chunk, width)) in chunks.into_iter().zip(shape.widths(widest)).enumerate() {
            let own = self
                .sse(by_size(shape.size, [Pmovmskb, Pmovmskb, Movmskps, Movmskpd]))
                .def(Class::General, 4)
                .read(chunk, width)
                .emit();
            bits = Some(bits.map_or(own, |lower| {
                let placed = self.alu(Shl, 8, own, (index * usize::from(widest) / shape.size) as i64);
                self.alu(Or, 8, placed, lower)
            }));
        }
        bits.expect("a chunk")
    }
}
