//! Vectors in memory, and constant ones.

use inbounds_ir::{Align, Value};

use super::{Form, Shape, form};
use crate::machine::{Address, Class, Var};
use crate::x86::instruction::Mnemonic::*;
use crate::x86::select::parts::Part;
use crate::x86::select::{Selector, Vars};

impl Selector<'_> {
    pub(in crate::x86::select) fn vector_constant(&mut self, value: Value) -> Vars {
        let m = self.m;
        let shape = self.shape_of(value);
        if form(m, self.ty(value)) != Form::Scattered {
            return self.constant_chunks(value, shape, self.cpu.vector_width());
        }
        let lanes = (0..shape.count as u64).filter_map(|index| m.member(value, index));
        lanes.flat_map(|lane| self.constant_vars(lane)).collect()
    }

    /// The lanes of a mask get the size that `shape` says.
    pub(super) fn constant_bytes(&self, value: Value, shape: Shape) -> Vec<u8> {
        let m = self.m;
        let mut bytes = Vec::with_capacity(shape.bytes().next_multiple_of(16));
        for index in 0..shape.count as u64 {
            let lane = m.member(value, index).unwrap_or(Value::FALSE);
            let bits =
                m.as_i64(lane).map(|number| number as u64).or(m.as_float(lane).map(|float| float.to_bits() as u64));
            bytes.extend(&bits.unwrap_or(0).to_le_bytes()[..shape.size]);
        }
        // The spare lanes repeat the last, so that all ones stay all ones.
        while !bytes.len().is_multiple_of(16) {
            bytes.extend_from_within(bytes.len() - shape.size..);
        }
        bytes
    }

    pub(super) fn constant_chunks(&mut self, value: Value, shape: Shape, widest: u8) -> Vars {
        self.constant_bytes(value, shape).chunks(widest.into()).map(|chunk| self.vector_bytes(chunk)).collect()
    }

    fn size_in_memory(&self, part: Part) -> u8 {
        self.m.store_size(part.ty).unwrap_or(1) as u8
    }

    pub(in crate::x86::select) fn load_vector(&mut self, part: Part, address: Address, _: Align) -> Var {
        let size = self.size_in_memory(part);
        self.load_chunk(address, size)
    }

    /// Reads exactly `size` bytes.
    pub(super) fn load_chunk(&mut self, address: Address, size: u8) -> Var {
        match size {
            4 | 8 => self.sse(if size == 4 { Movd } else { Movq }).def(Class::Vector, 16).memory(address, size).emit(),
            16 | 32 => self.sse(Movups).def(Class::Vector, size).memory(address, size).emit(),
            ..8 => {
                let bits = self.load_any_bytes(address, size);
                self.sse(Movq).def(Class::Vector, 16).read(bits, 8).emit()
            }
            _ => {
                let first = if size < 16 { 8 } else { 16 };
                let low = self.load_chunk(address, first);
                let high = self.load_chunk(address.plus(first.into()), size - first);
                if size < 16 { self.pack_op(Punpcklqdq, 16, low, high) } else { self.join_halves(low, high) }
            }
        }
    }

    pub(in crate::x86::select) fn store_vector(&mut self, part: Part, address: Address, var: Var, _: Align) {
        let size = self.size_in_memory(part);
        self.store_chunk(address, var, size);
    }

    pub(super) fn store_chunk(&mut self, address: Address, var: Var, size: u8) {
        match size {
            4 | 8 => _ = self.sse(if size == 4 { Movd } else { Movq }).memory(address, size).read(var, size).emit(),
            16 | 32 => _ = self.sse(Movups).memory(address, size).read(var, size).emit(),
            ..8 => {
                let bits = self.move_to_general(var, 8);
                self.store_any_bytes(address, bits, size);
            }
            _ => {
                let first = if size < 16 { 8 } else { 16 };
                self.store_chunk(address, var, first);
                let high = if size < 16 { self.pack_unary(Pshufd, 16, var, Some(0xee)) } else { self.upper_half(var) };
                self.store_chunk(address.plus(first.into()), high, size - first);
            }
        }
    }

    pub(super) fn masked_load(&mut self, args: &[Value]) {
        let shape = self.shape_of(args[2]);
        let address = self.address(args[0]);
        let masks = self.mask(args[1], shape.size, 32);
        let others = (!args[2].is_zero() && !args[2].is_undef_or_poison()).then(|| self.chunks(args[2], 32));
        let mut results = Vars::new();
        for (index, (mask, width)) in masks.into_iter().zip(shape.widths(32)).enumerate() {
            let loaded = self
                .op(Vmaskmovps)
                .def(Class::Vector, width)
                .read(mask, width)
                .memory(address.plus(32 * index as i32), width)
                .emit();
            results.push(others.as_ref().map_or(loaded, |others| self.blend(width, mask, loaded, others[index])));
        }
        self.define_parts(&results);
    }

    pub(super) fn masked_store(&mut self, args: &[Value]) {
        let shape = self.shape_of(args[0]);
        let address = self.address(args[1]);
        let masks = self.mask(args[2], shape.size, 32);
        for (index, (chunk, width)) in self.chunks(args[0], 32).into_iter().zip(shape.widths(32)).enumerate() {
            self.op(Vmaskmovps)
                .memory(address.plus(32 * index as i32), width)
                .read(masks[index], width)
                .read(chunk, width)
                .emit();
        }
    }
}
