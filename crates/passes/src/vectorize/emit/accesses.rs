//! Writing the loads and stores of a vector loop.

use inbounds_ir::{Attr, CallSig, Inst, Intrinsic, Opcode, Operation, Sym, Type, Value};

use super::{WaitingStore, Writer};
use crate::edit::Build;
use crate::loops::detour::Values;
use crate::loops::expand::advance;
use crate::vectorize::body::{Access, Gather, Guard, Place, Record};

impl Writer<'_, '_> {
    /// The address of an access, `iterations` after the first iteration at hand.
    fn address(&mut self, index: usize, iterations: u32) -> Value {
        let m = self.b.m;
        let access = &self.plan.body.accesses[index];
        let Place { group, offset } = self.plan.dependences.places[index];
        let gep = Operation::gep(Type::I8, Type::PTR);
        let ty = self.b.ty(self.stage.index);
        if self.addresses[group].is_none() {
            let passed = match access.stride {
                1 => self.stage.index,
                stride => self.add(Opcode::Mul, ty, &[self.stage.index, m.int(ty, stride)]),
            };
            self.addresses[group] = self.b.insert(gep, &[self.bases[group], passed]).into();
        }
        match offset + access.stride * i64::from(iterations) {
            0 => self.addresses[group],
            offset => self.b.insert(gep, &[self.addresses[group], m.int(ty, offset)]).into(),
        }
    }

    fn describe(&mut self, inst: Inst, access: &Access) -> Value {
        let m = self.b.m;
        let f = &mut *self.b.f;
        f.set_location(inst, f.location(access.inst));
        if access.guard == Guard::None {
            f.set_attachment(m, inst, Sym::TBAA, f.attachment(m, access.inst, Sym::TBAA));
        }
        inst.into()
    }

    /// The address of the lowest lane of a contiguous access.
    fn vector_address(&mut self, index: usize, part: usize) -> Value {
        let is_backward = self.plan.body.accesses[index].stride < 0;
        self.address(index, part as u32 * self.lanes + if is_backward { self.lanes - 1 } else { 0 })
    }

    fn in_memory_order(&mut self, access: &Access, vector: Value) -> Value {
        let last = self.lanes - 1;
        if access.stride < 0 { self.shuffle(vector, None, |lane| last - lane) } else { vector }
    }

    pub(super) fn load(&mut self, index: usize, ty: Type, part: usize) -> Value {
        let access = &self.plan.body.accesses[index];
        let vector = self.vector(ty);
        let read = |this: &mut Self, ty, address| {
            let load = this.b.load(ty, address, access.align);
            this.describe(load, access)
        };
        if access.is_contiguous() {
            let address = self.vector_address(index, part);
            let loaded = read(self, vector, address);
            return self.in_memory_order(access, loaded);
        } else if let Some(Record { member, members }) = access.record {
            let m = self.b.m;
            let own = self.address(index, part as u32 * self.lanes);
            let back = i64::from(member) * access.size;
            let address = self.b.insert(Operation::gep(Type::I8, Type::PTR), &[own, m.int(Type::I64, -back)]);
            let records = self.b.load(
                m.vector_type(ty, self.lanes * members, false),
                address.into(),
                access.align.at_offset(back as u64),
            );
            return self.pick(records.into(), None, self.lanes, |lane| lane * members + member);
        } else if access.stride == 0 {
            // No store of the loop reaches it, by alias analysis or by the check of whole ranges.
            let Place { group, offset } = self.plan.dependences.places[index];
            return self.within(self.stage.before, |this| {
                let offset = this.b.m.int(this.b.ty(this.stage.index), offset);
                let address = advance(&mut this.b, this.bases[group], offset);
                let loaded = read(this, ty, address);
                this.splat(loaded)
            });
        }
        (0..self.lanes).fold(self.b.m.poison(vector), |so_far, lane| {
            let address = self.address(index, part as u32 * self.lanes + lane);
            let loaded = read(self, ty, address);
            self.with_lane(so_far, lane, loaded)
        })
    }

    /// Stores the record that an access is part of, if all its members are there.
    pub(super) fn store_records(&mut self, index: usize, Record { members, .. }: Record) {
        let accesses = &self.plan.body.accesses;
        let places = &self.plan.dependences.places;
        let lanes = self.lanes;
        let base = |index: usize| {
            let member = accesses[index].record.map_or(0, |record| record.member.into());
            Place { offset: places[index].offset - member * accesses[index].size, ..places[index] }
        };
        let is_member = |store: &WaitingStore| base(store.access) == base(index);
        if self.waiting.iter().filter(|store| is_member(store)).count() < members as usize {
            return;
        }
        let mut own: Vec<_> = self.waiting.extract_if(.., |store| is_member(store)).collect();
        own.sort_by_key(|store| places[store.access].offset);
        for part in 0..self.parts as usize {
            let mut pair = |pair: &[WaitingStore]| {
                self.pick(pair[0].parts[part], pair.get(1).map(|store| store.parts[part]), 2 * lanes, |lane| lane)
            };
            let pairs: Values = own.chunks(2).map(&mut pair).collect();
            let records = self
                .pick(pairs[0], pairs.get(1).copied(), lanes * members, |lane| lane % members * lanes + lane / members);
            let address = self.address(own[0].access, part as u32 * lanes);
            self.b.store(records, address, accesses[own[0].access].align);
        }
    }

    pub(super) fn store(&mut self, index: usize, vector: Value, part: usize) {
        let access = &self.plan.body.accesses[index];
        let write = |this: &mut Self, value, address| {
            let store = this.b.store(value, address, access.align);
            this.describe(store, access);
        };
        if access.is_contiguous() {
            let address = self.vector_address(index, part);
            let value = self.in_memory_order(access, vector);
            return write(self, value, address);
        }
        for lane in 0..self.lanes {
            let address = self.address(index, part as u32 * self.lanes + lane);
            let value = self.lane(vector, lane);
            write(self, value, address);
        }
    }

    pub(super) fn masked_load(&mut self, index: usize, ty: Type, mask: Value, part: usize) -> Value {
        let access = &self.plan.body.accesses[index];
        let vector = self.vector(ty);
        let args = [self.vector_address(index, part), self.in_memory_order(access, mask), self.b.m.poison(vector)];
        let load = self.b.call_with_aligns(Intrinsic::MaskedLoad, vector, &args, &[access.align]);
        let loaded = self.describe(load, access);
        self.in_memory_order(access, loaded)
    }

    pub(super) fn masked_store(&mut self, index: usize, vector: Value, mask: Value, part: usize) {
        let m = self.b.m;
        let access = &self.plan.body.accesses[index];
        let args = [
            self.in_memory_order(access, vector),
            self.vector_address(index, part),
            self.in_memory_order(access, mask),
        ];
        let store = self.b.call_intrinsic(Intrinsic::MaskedStore, Type::VOID, &args);
        let operation = *self.b.f.operation(store);
        let sig = m.call_sig(operation.sig());
        let attrs = m.edit_attr_list(sig.attrs, |sets| *sets.param_mut(1) = m.attr_set([Attr::align(access.align)]));
        self.b.f.set_operation(store, operation.with_sig(m.intern_call_sig(CallSig { attrs, ..sig.clone() })));
        self.describe(store, access);
    }

    pub(super) fn gather(&mut self, gather: Gather, ty: Type, indices: Value, mask: Value) -> Value {
        let m = self.b.m;
        let vector = self.vector(ty);
        let table =
            self.within(self.stage.before, |this| advance(&mut this.b, gather.base, m.int(Type::I64, gather.offset)));
        let step = Operation::gep(m.array_type(Type::I8, gather.scale as u64), self.vector(Type::PTR));
        let addresses = self.b.insert(step, &[table, indices]);
        let align = self.b.f.operation(gather.inst).align();
        let load = self.b.call_with_aligns(
            Intrinsic::MaskedGather,
            vector,
            &[addresses.into(), mask, m.poison(vector)],
            &[align],
        );
        self.b.f.set_location(load, self.b.f.location(gather.inst));
        load.into()
    }
}
