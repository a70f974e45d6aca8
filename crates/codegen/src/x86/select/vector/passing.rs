//! Vectors that come from other functions or go to them, which LLVM may have compiled.

use inbounds_ir::{GlobalId, Type};

use super::{Form, form, has_plain_layout, shape};
use crate::Refusal;
use crate::x86::instruction::Mnemonic::{Pslld, Psllq, Psllw};
use crate::x86::select::{Selected, Selector, Vars, parts};

/// `fastcc`, which the optimizer gives to local functions whose address is not taken.
const FAST_CONVENTION: u16 = 8;

impl Selector<'_> {
    /// The vectors of `i1` in a type, each with the index of its first part.
    pub(in crate::x86::select) fn masks_in(&mut self, ty: Type) -> Vec<(usize, Type)> {
        let m = self.m;
        if has_plain_layout(m, ty) || self.parts(ty).is_empty() {
            return Vec::new();
        } else if ty.is_vector() {
            return if form(m, ty) == Form::Mask { vec![(0, ty)] } else { Vec::new() };
        }
        let mut masks = Vec::new();
        let mut first = 0;
        for member in (0..m.member_count(ty).unwrap_or(0)).filter_map(|index| m.member_type(ty, index)) {
            masks.extend(self.masks_in(member).into_iter().map(|(index, mask)| (first + index, mask)));
            first += self.parts(member).len();
        }
        masks
    }

    /// Whether all calls of a function are in this module, so that they need only agree with each other.
    pub(in crate::x86::select) fn is_private(&self, id: GlobalId) -> bool {
        self.m.global(id).linkage.is_local() && self.m.function_info(id).convention == FAST_CONVENTION
    }

    /// Within a function, a vector may be split at will. Between functions, it must be where LLVM has it.
    pub(in crate::x86::select) fn check_passed(&self, ty: Type) -> Selected {
        let m = self.m;
        // One without parts is empty, or too large to walk and refused for that.
        if ty.is_aggregate() && parts::parts_of(m, self.cpu, ty).is_ok_and(|parts| !parts.is_empty()) {
            return m.type_parts(ty).try_for_each(|member| self.check_passed(member));
        } else if !ty.is_vector() || m.member_count(ty) == Some(1) {
            return Ok(());
        }
        let shape = shape(m, ty);
        let whole = usize::from(self.cpu.vector_width());
        let is_regular = shape.count.is_power_of_two();
        // LLVM takes the others apart, or gives them wider lanes.
        let agrees = match form(m, ty) {
            Form::Packed if self.cpu.avx512 && shape.bytes() > 32 => return Err(Refusal::new("vectors of AVX-512")),
            Form::Packed => is_regular || (16..=whole).contains(&shape.bytes().next_power_of_two()),
            Form::Mask => is_regular && shape.count <= whole,
            Form::Scattered => shape.size >= 8,
        };
        if !agrees {
            let bits = m.bit_size(m.scalar_type(ty)).unwrap_or(0);
            return Err(Refusal::new(format_args!("passing a vector of {} {bits}-bit lanes", shape.count)));
        }
        Ok(())
    }

    /// The parts of an argument or a result. Of each lane of a mask, the sender has set only the lowest bit.
    pub(in crate::x86::select) fn received(&mut self, ty: Type, mut vars: Vars) -> Vars {
        let [whole, widest] = [self.cpu.vector_width(), self.integer_width()];
        for (first, mask) in self.masks_in(ty) {
            let shape = shape(self.m, mask);
            let range = first..first + shape.widths(whole).count();
            let chunks = self.regroup(vars[range.clone()].into(), shape, whole, widest);
            let shift = match shape.size {
                8 => Psllq,
                4 => Pslld,
                _ => Psllw,
            };
            let mut spread = Vars::new();
            for (chunk, width) in chunks.into_iter().zip(shape.widths(widest)) {
                let signs = self.pack_op(shift, width, chunk, 8 * shape.size as i64 - 1);
                spread.push(self.spread_sign(shape.size, width, signs));
            }
            vars[range].copy_from_slice(&self.regroup(spread, shape, widest, whole));
        }
        vars
    }
}
