//! Loads, stores, fences and small block transfers, each with a look at its nearest neighbours only.
//!
//! ```text
//! store i32 %x, ptr %p
//! %y = load i32, ptr %p    ; %y becomes %x
//! ```

use inbounds_analysis::alias::{AliasAnalysis, Location, is_constant_memory, is_identified_object};
use inbounds_analysis::effects::{
    MemoryTransfer, always_continues, can_speculate_load, is_unordered, may_write, memory_access,
};
use inbounds_analysis::fold;
use inbounds_analysis::pointer::{null_is_valid, strip_constant_offset, underlying_object};
use inbounds_ir::{Access, Align, AtomicOrdering, Inst, Int, Intrinsic, Opcode, Store, Sym, Type, Value};

use super::Combiner;
use crate::edit::Build;
use crate::edit::cleanup::{intersect_annotations, may_add_poison};

/// How many instructions above a load or a store are looked at.
const SCAN_LIMIT: usize = 8;
/// The widest load that is taken from a `memset`, in bytes.
const FILL_LIMIT: u64 = 64;

impl Combiner<'_> {
    /// Whether `size` bytes at `pointer` plainly lie apart from what a store writes.
    fn misses(&self, store: Inst, pointer: Value, size: u64) -> bool {
        let [(a, a_start), (b, b_start)] =
            [self.f.address(store), pointer].map(|pointer| strip_constant_offset(self.m, self.f, pointer));
        if a == b {
            let a_start = i128::from(a_start);
            let b_start = i128::from(b_start);
            let written = self.m.store_size(self.f.accessed_type(self.m, store));
            return written.is_some_and(|written| {
                a_start + i128::from(written) <= b_start || b_start + i128::from(size) <= a_start
            }) && (a_start - b_start).abs() < 1 << 14;
        }
        let [a, b] = [a, b].map(|pointer| underlying_object(self.m, self.f, pointer));
        a != b && is_identified_object(self.m, self.f, a) && is_identified_object(self.m, self.f, b)
    }

    /// Whether alias analysis shows that `inst` does not write what `load` reads at `pointer`.
    fn spares(&self, inst: Inst, load: Inst, pointer: Value) -> bool {
        let is_own_address = self.f.opcode(load) == Opcode::Load && self.f.address(load) == pointer;
        is_own_address && may_write(self.m, self.f, inst) && {
            let location = Location::of_access(self.m, self.f, load);
            !AliasAnalysis::default().access(self.m, self.f, inst, &location).contains(Access::WRITE)
        }
    }

    fn is_same_address(&self, a: Value, b: Value) -> bool {
        let geps = self.f.defined_by(a, Opcode::Gep).zip(self.f.defined_by(b, Opcode::Gep));
        a == b
            || geps.is_some_and(|(a, b)| {
                self.f.operands(a) == self.f.operands(b) && self.f.operation(a) == self.f.operation(b)
            })
    }

    /// The load or store just above `at` that tells what `pointer` holds.
    fn last_access(&self, at: Inst, pointer: Value, size: u64) -> Option<Inst> {
        for inst in self.f.insts_above(at).take(SCAN_LIMIT) {
            let operation = self.f.operation(inst);
            match operation.opcode {
                Opcode::Load | Opcode::Store if self.is_same_address(self.f.address(inst), pointer) => {
                    return Some(inst);
                }
                Opcode::Load | Opcode::Store if !is_unordered(operation) => return None,
                Opcode::Store if self.misses(inst, pointer, size) => {}
                // Where instructions are merged, a pipeline runs `early-cse` for this.
                _ if !self.reuses && self.spares(inst, at, pointer) => {}
                _ if may_write(self.m, self.f, inst) => return None,
                _ => {}
            }
        }
        None
    }

    /// Whether a value can be read back in another type by a `bitcast`.
    fn has_same_bits(&self, a: Type, b: Type) -> bool {
        let is_plain = |ty| {
            let scalar = self.m.scalar_type(ty);
            (scalar.is_int() || scalar.is_float()) && self.m.bit_size(scalar).is_some_and(|bits| bits % 8 == 0)
        };
        is_plain(a) && is_plain(b) && self.m.bit_size(a).is_some() && self.m.bit_size(a) == self.m.bit_size(b)
    }

    fn is_invalid_address(&self, pointer: Value) -> bool {
        pointer.is_undef_or_poison() || (pointer.is_zero() && !null_is_valid(self.m, self.f, self.ty(pointer)))
    }

    /// Of the metadata of an access, that which does not depend on its type.
    fn copy_access_metadata(&mut self, from: Inst, to: Inst) {
        let is_kept = |kind| {
            matches!(
                kind,
                Sym::TBAA
                    | Sym::ALIAS_SCOPE
                    | Sym::NOALIAS
                    | Sym::NONTEMPORAL
                    | Sym::ACCESS_GROUP
                    | Sym::INVARIANT_LOAD
                    | Sym::DI_ASSIGN_ID
            )
        };
        self.f.set_attachments(
            to,
            self.m.map_attachments(self.f.attachments(from), |kind, node| is_kept(kind).then_some(node)),
        );
    }

    /// What a load gives of the constant bytes that the instruction above it has set.
    fn just_filled(&self, load: Inst, pointer: Value, size: u64) -> Option<Value> {
        let above = self.f.insts_above(load).take(SCAN_LIMIT).find(|&above| !self.f.opcode(above).is_pure())?;
        let set = MemoryTransfer::of(self.m, self.f, above).filter(|set| set.is_set() && !set.is_volatile)?;
        let [(base, start), (other, offset)] =
            [set.destination, pointer].map(|at| strip_constant_offset(self.m, self.f, at));
        let end = u64::try_from(offset.checked_sub(start)?).ok()?.checked_add(size)?;
        if base != other || end > self.m.as_u64(set.len)? || size > FILL_LIMIT {
            return None;
        }
        let bytes = self.m.bytes(&vec![self.m.as_u64(set.source)? as u8; size as usize]);
        fold::load_at(self.m, bytes, 0, self.ty(load))
    }

    pub(super) fn visit_load(&mut self, inst: Inst) -> Option<Value> {
        let operation = *self.f.operation(inst);
        if !is_unordered(&operation) {
            return None;
        }
        let pointer = self.f.address(inst);
        let ty = operation.ty;
        let size = self.m.store_size(operation.ty)?;
        if let Some(earlier) = self
            .last_access(inst, pointer, size)
            .filter(|&earlier| self.f.operation(earlier).ordering() >= operation.ordering())
        {
            let value = self.f.accessed_value(earlier);
            // A vector with one poison lane would become poison as a whole.
            if self.ty(value) == ty
                || (self.has_same_bits(self.ty(value), ty)
                    && (value != earlier || !self.ty(value).is_vector() && !ty.is_vector()))
            {
                if value == earlier {
                    intersect_annotations(self.m, self.f, earlier, inst);
                }
                let value = self.cast(Opcode::BitCast, value, ty);
                return Some(self.replace_and_erase(inst, value));
            }
            if self.is_immediate(value)
                && self.m.store_size(self.ty(value)) >= Some(size)
                && let Some(part) = fold::load_at(self.m, value, 0, ty)
            {
                return Some(self.replace_and_erase(inst, part));
            }
        }
        if !operation.is_simple() {
            return None;
        }
        if let Some(filling) = self.just_filled(inst, pointer, size) {
            return Some(self.replace_and_erase(inst, filling));
        }
        if let Some([condition, a, b]) = self.f.matching(pointer, Opcode::Select) {
            for (arm, other) in [(a, b), (b, a)] {
                if self.is_invalid_address(arm) {
                    return Some(self.set_operand(inst, 0, other));
                }
            }
            let known = [a, b].map(|arm| {
                let earlier = self.last_access(inst, arm, size)?;
                let value = self.f.accessed_value(earlier);
                (self.ty(value) == ty && !may_add_poison(self.m, self.f, earlier)).then_some(value)
            });
            if let [Some(a), Some(b)] = known {
                return Some(self.select(condition, a, b));
            }
            if [a, b].iter().all(|&arm| {
                can_speculate_load(self.m, self.f, arm, size, operation.align())
                    && (arm.is_constant() || self.f.defined_by(arm, Opcode::Alloca).is_some())
            }) {
                let [a, b] = [a, b].map(|arm| self.insert(operation, &[arm]).into());
                return Some(self.select(condition, a, b));
            }
        }
        let cast = self
            .f
            .single_use(inst)
            .map(|entry| entry.user)
            .filter(|&user| self.f.opcode(user) == Opcode::BitCast && self.has_same_bits(ty, self.ty(user)))?;
        let load = self.insert(operation.with_type(self.ty(cast)), &[pointer]);
        self.copy_access_metadata(inst, load);
        self.f.take_name(load, cast);
        self.replace(cast, load.into());
        Some(self.erase(inst))
    }

    pub(super) fn visit_store(&mut self, inst: Inst) -> Option<Value> {
        let operation = *self.f.operation(inst);
        if !operation.is_simple() {
            return None;
        }
        let Store { value, pointer, .. } = self.f.as_store(inst)?;
        let size = self.m.store_size(self.ty(value))?;
        if self.is_invalid_address(pointer) {
            return (!value.is_poison()).then(|| self.set_operand(inst, 0, self.m.poison(self.ty(value))));
        }
        if value.is_poison()
            || (pointer.is_constant() && is_constant_memory(self.m, self.f, underlying_object(self.m, self.f, pointer)))
        {
            return Some(self.erase(inst));
        }
        if let Some([plain]) = self
            .f
            .matching(value, Opcode::BitCast)
            .filter(|&[plain]| self.has_same_bits(self.ty(plain), self.ty(value)))
        {
            return Some(self.set_operand(inst, 0, plain));
        }
        let earlier = self.last_access(inst, pointer, size)?;
        // Storing the same value with another tag changes the type of the memory.
        let type_tag = |access| self.f.attachment(self.m, access, Sym::TBAA);
        if value == earlier && (type_tag(inst).is_none() || type_tag(inst) == type_tag(earlier)) {
            return Some(self.erase(inst));
        }
        let is_unseen = || {
            let mut between = self.f.insts_above(inst).take_while(|&above| above != earlier);
            between.all(|above| {
                always_continues(self.m, self.f, above) && !memory_access(self.m, self.f, above).contains(Access::READ)
            })
        };
        let is_covered = self.f.opcode(earlier) == Opcode::Store
            && self.f.operation(earlier).is_simple()
            && self.m.store_size(self.f.accessed_type(self.m, earlier)).is_some_and(|old| old <= size);
        if !is_covered || !is_unseen() {
            return None;
        }
        self.erase(earlier);
        Some(inst.into())
    }

    /// A fence next to one that is at least as strong adds nothing.
    pub(super) fn fence(&mut self, inst: Inst) -> Option<Value> {
        let own = *self.f.operation(inst);
        let covers = |other: Inst| {
            let other = self.f.operation(other);
            other.opcode == Opcode::Fence
                && other.sync_scope() == own.sync_scope()
                && (other.ordering() == own.ordering()
                    || other.ordering() > own.ordering().max(AtomicOrdering::Release))
        };
        [self.f.previous_inst(inst), self.f.next_inst(inst)].into_iter().flatten().any(covers).then(|| self.erase(inst))
    }

    pub(super) fn transfer(&mut self, inst: Inst) -> Option<Value> {
        let transfer = MemoryTransfer::of(self.m, self.f, inst)?;
        let MemoryTransfer { intrinsic, destination, source, len, is_volatile } = transfer;
        if len.is_zero() || (!is_volatile && (source == destination || source.is_poison())) {
            return Some(self.erase(inst));
        }
        let call = self.f.as_call(self.m, inst).filter(|call| !is_volatile && call.sig.bundles.is_empty())?;
        let [to, from] = [0, 1].map(|index| call.param_attrs(index)[0].align().unwrap_or(Align::ONE));
        if intrinsic == Intrinsic::MemMove
            && is_constant_memory(self.m, self.f, underlying_object(self.m, self.f, source))
        {
            let callee = self.m.declare_intrinsic(Intrinsic::MemCpy, call.sig.function_type);
            return Some(self.set_operand(inst, 0, callee.into()));
        }
        let size = self.m.as_u64(len).filter(|size| matches!(size, 1 | 2 | 4 | 8))?;
        let ty = Type::int(8 * size as u32);
        let value = if transfer.is_set() {
            self.m.const_int(Int::new(8 * size as u32, self.m.as_u64(source)? * (u64::MAX / 255)))
        } else {
            self.load(ty, source, from).into()
        };
        let store = self.store(value, destination, to);
        let assignment = self.f.attachment(self.m, inst, Sym::DI_ASSIGN_ID);
        self.f.set_attachment(self.m, store, Sym::DI_ASSIGN_ID, assignment);
        Some(self.erase(inst))
    }
}
