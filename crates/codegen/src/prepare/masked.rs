//! Masked accesses, as a branch for each lane.

use inbounds_ir::{Align, Int, IntPredicate, Intrinsic, Opcode, Operation, Type, Value};
use inbounds_passes::edit::Build;

use super::{Expander, Expansion};

/// Where the lanes that are on lie in memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    InPlace,
    Adjacent,
}

impl Expander<'_> {
    /// A load has the pointer, the mask and what the other lanes get. A store has the value, the pointer and the mask.
    pub(super) fn masked_access(&mut self, intrinsic: Intrinsic, args: &[Value], packing: Packing) -> Expansion {
        let is_load = matches!(intrinsic, Intrinsic::MaskedLoad | Intrinsic::MaskedGather);
        let [pointer, mask, mut vector] =
            if is_load { [args[0], args[1], args[2]] } else { [args[1], args[2], args[0]] };
        let ty = self.ty(vector);
        let lane = self.m.scalar_type(ty);
        let count = self.lane_count(ty)?;
        if !self.ty(pointer).is_vector() && self.m.bit_size(lane) != self.m.alloc_size(lane).map(|size| 8 * size) {
            return None;
        }
        let bits = self.cast(Opcode::BitCast, mask, Type::int(count));
        for index in 0..count {
            let access = |this: &mut Self| {
                let address = match this.ty(pointer) {
                    pointers if pointers.is_vector() => this.lane(pointer, index),
                    ty if packing == Packing::Adjacent => {
                        let earlier = this.masked(bits, Int::low_bits(count, index));
                        let place = this.apply(Intrinsic::Ctpop, &[earlier]);
                        let place = this.resize(place, Type::I64);
                        this.build(Operation::gep(lane, ty), &[pointer, place])
                    }
                    ty => this.build(Operation::gep(lane, ty), &[pointer, this.m.int(Type::I64, index.into())]),
                };
                if is_load {
                    let value = this.load(lane, address, Align::ONE).into();
                    return this.with_lane(vector, index, value);
                }
                let value = this.lane(vector, index);
                this.store(value, address, Align::ONE);
                vector
            };
            let bit = self.masked(bits, Int::bit(count, index));
            vector = match self.compare_with(IntPredicate::Ne, bit, 0) {
                Value::TRUE => access(self),
                is_on if is_on.is_constant() => vector,
                is_on => self.only_if(is_on, is_load.then_some(vector), access),
            };
        }
        Some(vector)
    }
}
