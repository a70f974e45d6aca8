//! Single lanes.

use inbounds_ir::{Align, Inst, Opcode, Value};

use super::casts::UNPACK_LOW;
use super::integers::by_size;
use super::shuffles::{Pick, Picks};
use super::{Form, Shape, form};
use crate::machine::{Address, Anchor, Class, SlotKind, Var};
use crate::x86::instruction::Mnemonic::*;
use crate::x86::select::extend::Sign;
use crate::x86::select::parts::Part;
use crate::x86::select::{Selector, Vars};

impl Selector<'_> {
    /// A lane of a 16-byte chunk, at the low end of a vector register.
    fn lowered_lane(&mut self, chunk: Var, size: usize, index: usize) -> Var {
        match size * index {
            0 => chunk,
            offset if offset % 4 == 0 => self.pack_unary(Pshufd, 16, chunk, Some(0xffe4 >> (offset / 2) & 0xff)),
            offset => self.pack_op(Psrldq, 16, chunk, offset as i64),
        }
    }

    /// The same in a general register.
    pub(super) fn general_lane(&mut self, chunk: Var, size: usize, index: usize) -> Var {
        let width = size.max(4) as u8;
        if index > 0 && (size == 2 || self.cpu.sse41) {
            let mnemonic = by_size(size, [Pextrb, Pextrw, Pextrd, Pextrq]);
            return self.sse(mnemonic).def(Class::General, width).read(chunk, 16).immediate(index as i64).emit();
        } else if index > 0 && size == 1 {
            let word = self.general_lane(chunk, 2, index / 2);
            return if index % 2 == 1 { self.alu(Shr, 4, word, 8) } else { word };
        }
        let lowered = self.lowered_lane(chunk, size, index);
        self.move_to_general(lowered, width)
    }

    /// The 16 bytes of a vector's registers that begin at a multiple of 16.
    pub(super) fn chunk_at(&mut self, vars: &[Var], number: usize) -> Var {
        match (self.cpu.avx, number % 2) {
            (false, _) => vars[number],
            (true, 0) => vars[number / 2],
            (true, _) => self.upper_half(vars[number / 2]),
        }
    }

    /// Stores a vector in the frame. Returns that place, and the one of a lane.
    fn spill_for_lane(&mut self, vector: Value, index: Value) -> (Address, Address) {
        let shape = self.shape_of(vector);
        // An index past the end gives poison, and must not reach past the slot.
        let padded = shape.count.next_power_of_two();
        let slot = self.out.code.add_slot((padded * shape.size) as u64, Align::from_log2(3), SlotKind::Scalar);
        let whole = Address::at(Anchor::Slot(slot));
        self.store_value(vector, whole, Align::ONE);
        let index = self.extended(index, Sign::Unsigned, 4);
        let index = self.alu(And, 4, index, padded as i64 - 1);
        (whole, Address { index, scale: shape.size as u8, ..whole })
    }

    pub(super) fn extract_lane(&mut self, inst: Inst) {
        let [vector, index] = [self.f.operand(inst, 0), self.f.operand(inst, 1)];
        let ty = self.f.result_type(inst);
        let shape = self.shape_of(vector);
        let Some(index) = self.m.as_int(index).map(|index| index.low_word() as usize % shape.count) else {
            let (_, address) = self.spill_for_lane(vector, index);
            let lane = self.load_part(Part::scalar(ty), address, Align::ONE);
            return self.define(lane);
        };
        let vars = self.vars(vector);
        if form(self.m, self.ty(vector)) == Form::Scattered {
            return self.define_parts(&vars[index * vars.len() / shape.count..]);
        }
        let chunk = self.chunk_at(&vars, index * shape.size / 16);
        let index = index % (16 / shape.size);
        let lane = if ty.is_float() {
            self.lowered_lane(chunk, shape.size, index)
        } else {
            self.general_lane(chunk, shape.size, index)
        };
        self.define(lane);
    }

    /// A scalar as the first lane of a register.
    pub(super) fn first_lane(&mut self, scalar: Value, size: usize) -> Var {
        let ty = self.ty(scalar);
        if size >= 4
            && ty.int_width() != Some(1)
            && let Some(address) = self.folded_address(scalar)
        {
            return self.load_chunk(address, size as u8);
        } else if ty.is_float() {
            return self.var(scalar);
        }
        let general = self.general_for_lane(scalar, size);
        self.sse(if size == 8 { Movq } else { Movd }).def(Class::Vector, 16).read(general, size.max(4) as u8).emit()
    }

    fn general_for_lane(&mut self, scalar: Value, size: usize) -> Var {
        self.extended(scalar, Sign::Signed, size as u8)
    }

    /// Takes a whole chain of insertions at once.
    pub(super) fn insert_lane(&mut self, inst: Inst) {
        let f = self.f;
        let shape = self.shape_of(inst.into());
        if self.m.as_int(f.operand(inst, 2)).is_none() {
            let (whole, address) = self.spill_for_lane(f.operand(inst, 0), f.operand(inst, 2));
            self.store_value(f.operand(inst, 1), address, Align::ONE);
            let vars = self.load_parts(f.result_type(inst), whole, Align::ONE);
            return self.define_parts(&vars);
        }
        let mut lanes = vec![None; shape.count];
        let mut base = Value::from(inst);
        let mut next = Some(inst);
        while let Some((link, index)) = next.and_then(|link| Some((link, self.m.as_int(f.operand(link, 2))?))) {
            lanes[index.low_word() as usize % shape.count].get_or_insert(f.operand(link, 1));
            base = f.operand(link, 0);
            next = self.sole(base, Opcode::InsertElement);
        }
        if form(self.m, f.result_type(inst)) == Form::Scattered {
            let mut vars = self.vars(base);
            let share = vars.len() / shape.count;
            for (place, lane) in vars.chunks_mut(share).zip(lanes) {
                if let Some(lane) = lane {
                    place.copy_from_slice(&self.vars(lane));
                }
            }
            return self.define_parts(&vars);
        }
        let is_replaced = base.is_undef_or_poison() || lanes.iter().all(Option::is_some);
        let old = if is_replaced { Vars::new() } else { self.chunks(base, 16) };
        let mut chunks = Vars::new();
        for (number, own) in lanes.chunks(16 / shape.size).enumerate() {
            chunks.push(match old.get(number) {
                Some(&chunk) => self.replace_lanes(chunk, own, shape),
                None => self.gather_lanes(own, shape.size).unwrap_or_else(|| self.lanes_of(0, 1, 16)),
            });
        }
        self.define_chunks(chunks, shape, 16);
    }

    /// Joins scalars pairwise. `None` if there are none.
    fn gather_lanes(&mut self, lanes: &[Option<Value>], size: usize) -> Option<Var> {
        if let [lane] = lanes {
            return lane.map(|lane| self.first_lane(lane, size));
        } else if (size == 2 || self.cpu.sse41) && lanes.iter().flatten().all(|&lane| !self.ty(lane).is_float()) {
            let first = lanes[0].map(|lane| self.first_lane(lane, size));
            let rest: Vec<_> = std::iter::once(None).chain(lanes[1..].iter().copied()).collect();
            let first = first.or_else(|| rest.iter().any(Option::is_some).then(|| self.lanes_of(0, 1, 16)))?;
            return Some(self.replace_lanes(first, &rest, Shape { count: lanes.len(), size }));
        }
        let half = lanes.len().next_power_of_two() / 2;
        let low = self.gather_lanes(&lanes[..half], size);
        let Some(high) = self.gather_lanes(&lanes[half..], size) else { return low };
        Some(self.sse_update(by_size(half * size, UNPACK_LOW), low.unwrap_or(high), 16).read(high, 16).emit())
    }

    fn replace_lanes(&mut self, mut chunk: Var, lanes: &[Option<Value>], Shape { size, .. }: Shape) -> Var {
        for (index, lane) in lanes.iter().enumerate() {
            let Some(lane) = *lane else { continue };
            if !self.ty(lane).is_float() && (size == 2 || self.cpu.sse41) {
                let address = if self.ty(lane).int_width() == Some(1) { None } else { self.folded_address(lane) };
                let general = address.is_none().then(|| self.general_for_lane(lane, size));
                let insertion = self.sse_update(by_size(size, [Pinsrb, Pinsrw, Pinsrd, Pinsrq]), chunk, 16);
                let insertion = match (address, general) {
                    (Some(address), _) => insertion.memory(address, size as u8),
                    (_, general) => insertion.read(general.expect("a register"), size.max(4) as u8),
                };
                chunk = insertion.immediate(index as i64).emit();
                continue;
            }
            let scalar = self.first_lane(lane, size);
            let picks: Picks = std::array::from_fn(|byte| {
                Some(if byte / size == index { Pick::new(scalar, byte % size) } else { Pick::new(chunk, byte) })
            });
            chunk = self.pick_bytes(picks);
        }
        chunk
    }
}
