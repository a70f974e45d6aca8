//! Loads and stores: how their addresses move, and whether they may run in lanes that would have skipped them.

use inbounds_analysis::effects::{can_speculate_load, is_sanitized};
use inbounds_analysis::pointer::Decomposed;
use inbounds_analysis::scev::{self, Expr};
use inbounds_ir::{Align, Block, Inst, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Lowering;
use crate::vectorize::body::{Access, Gather, Guard, Kind, NodeId, UnitStride};
use crate::vectorize::lanes::fits_lane;
use crate::vectorize::refusal::{Refusal, UNFIT_TYPE, UNKNOWN_START};
use crate::vectorize::wrapping::assume_no_wrap;

const ACCESS_LIMIT: usize = 48;
/// The largest distance in bytes between the accesses of two iterations.
const STRIDE_LIMIT: i64 = 1 << 16;
/// The most strides that are tested at run time.
const UNKNOWN_STRIDE_LIMIT: usize = 4;

const IRREGULAR: Refusal = "an address does not move by a fixed step";

impl Lowering<'_, '_, '_> {
    pub(super) fn lower_accesses(&mut self) -> Result<(), Refusal> {
        let f = self.t.f;
        let insts = self.t.nest.insts(f, self.t.shape.of);
        let insts = insts.filter(|&inst| matches!(f.opcode(inst), Opcode::Load | Opcode::Store));
        let mut found = Vec::new();
        for inst in insts.clone() {
            match self.access(inst) {
                Ok(access) => found.push(access),
                Err(IRREGULAR) if self.may_gather(inst) => {}
                Err(why) => return Err(why),
            }
        }
        if found.len() > ACCESS_LIMIT {
            return Err("it is too large");
        }
        for index in 0..found.len() {
            if found[index].guard != Guard::None {
                (found[index].guard, found[index].align) = self.guard_for(&found[index], &found)?;
            }
        }
        let mut found = found.into_iter().peekable();
        for inst in insts {
            let node = match found.next_if(|access| access.inst == inst) {
                Some(access) => self.lower_access(access)?,
                None => self.gather(inst)?,
            };
            if f.opcode(inst) == Opcode::Load {
                self.nodes.insert((inst.into(), f.result_type(inst)), Some(node));
            }
        }
        Ok(())
    }

    fn lower_access(&mut self, access: Access) -> Result<NodeId, Refusal> {
        let f = self.t.f;
        let ty = f.accessed_type(self.t.m, access.inst);
        let block = f.block_of(access.inst);
        let mut inputs = SmallVec::<[NodeId; 2]>::new();
        if access.is_store {
            inputs.push(self.value(f.stored_value(access.inst))?);
        }
        if access.guard == Guard::Masked {
            inputs.push(self.mask_or_all(block)?);
        } else if access.is_store
            && let Some(mask) = self.mask(block)?
        {
            let old =
                self.push_access(ty, Access { is_store: false, address: access.address.clone(), ..access }, &[])?;
            inputs[0] = self.operation(Opcode::Select, ty, &[mask, inputs[0], old])?;
        }
        self.push_access(ty, access, &inputs)
    }

    fn mask_or_all(&mut self, block: Block) -> Result<NodeId, Refusal> {
        self.mask(block)?.map_or_else(|| self.value(Value::TRUE), Ok)
    }

    fn push_access(&mut self, ty: Type, access: Access, inputs: &[NodeId]) -> Result<NodeId, Refusal> {
        let index = self.body.accesses.len();
        let kind = if access.is_store { Kind::Store(index) } else { Kind::Load(index) };
        self.body.accesses.push(access);
        self.push(ty, kind, inputs)
    }

    fn may_gather(&self, inst: Inst) -> bool {
        let f = self.t.f;
        let size = self.t.m.store_size(f.result_type(inst));
        f.opcode(inst) == Opcode::Load
            && self.setting.search.is_none()
            && size.is_some_and(|size| self.setting.unit.has_gather(size))
    }

    /// A load from a table, by an index that each lane computes.
    fn gather(&mut self, inst: Inst) -> Result<NodeId, Refusal> {
        let f = self.t.f;
        let is_invariant = |value| self.t.nest.is_invariant(f, self.t.shape.of, value);
        let Decomposed { base, offset, terms, .. } = Decomposed::until(self.t.m, f, f.address(inst), is_invariant);
        let [(index, scale @ 1..=STRIDE_LIMIT)] = terms[..] else { return Err(IRREGULAR) };
        if !is_invariant(base) || f.type_of(self.t.m, base) != Type::PTR {
            return Err(IRREGULAR);
        }
        let inputs = [self.value(index)?, self.mask_or_all(f.block_of(inst))?];
        self.push(f.result_type(inst), Kind::Gather(Gather { inst, base, offset, scale }), &inputs)
    }

    fn access(&mut self, inst: Inst) -> Result<Access, Refusal> {
        let m = self.t.m;
        let f = self.t.f;
        let is_store = f.opcode(inst) == Opcode::Store;
        let pointer = f.address(inst);
        let ty = f.accessed_type(m, inst);
        if !fits_lane(ty) || ty == Type::I1 || f.type_of(m, pointer) != Type::PTR {
            return Err(UNFIT_TYPE);
        }
        let size = m.store_size(ty).ok_or(UNFIT_TYPE)? as i64;
        let walk = self.t.progression(pointer).or_else(|| {
            let expr = self.t.scev.of(pointer)?;
            let expr = assume_no_wrap(self.t, expr, &mut self.body.indices);
            self.t.progression_of(expr)
        });
        let walk = walk.ok_or(IRREGULAR)?;
        let stride = self.t.as_i64(walk.step).or_else(|| self.assume_unit_stride(walk.step, size));
        let stride = stride.filter(|stride| (-STRIDE_LIMIT..=STRIDE_LIMIT).contains(stride)).ok_or(IRREGULAR)?;
        if is_store && stride.abs() < size {
            return Err("every turn stores to the same place");
        }
        let address = self.t.formula(walk.start).ok_or(UNKNOWN_START)?;
        let align = f.operation(inst).align();
        let is_certain = self.always_runs(f.block_of(inst)) && self.setting.search.is_none();
        let guard = if is_certain { Guard::None } else { Guard::Speculated };
        Ok(Access { inst, is_store, size, align, start: walk.start, address, stride, guard, record: None })
    }

    /// A step that a variable gives, in elements or in bytes, is most often that of a plain array. One that also bounds
    /// the loop is the width of a matrix.
    fn assume_unit_stride(&mut self, step: Expr, size: i64) -> Option<i64> {
        let scev = &*self.t.scev;
        let mut variable = match (scev.kind(step), &scev.node(step).operands[..]) {
            (scev::Kind::Mul, &[scale, variable]) if scev.as_signed(scale) == Some(size.into()) => variable,
            _ => step,
        };
        if matches!(scev.kind(variable), scev::Kind::SExt | scev::Kind::ZExt) {
            variable = scev.node(variable).operands[0];
        }
        let kind @ scev::Kind::Unknown(_) = scev.kind(variable) else { return None };
        let count = self.t.count()?;
        if self.t.scev.has_part(count, &|part| part == kind) || self.body.unit_strides.len() == UNKNOWN_STRIDE_LIMIT {
            return None;
        }
        let assumed = UnitStride { step: self.t.formula(step)?, size };
        if !self.body.unit_strides.contains(&assumed) {
            self.body.unit_strides.push(assumed);
        }
        Some(size)
    }

    /// How an access is made harmless in the lanes that would have skipped it, and the alignment that it then has.
    fn guard_for(&mut self, access: &Access, all: &[Access]) -> Result<(Guard, Align), Refusal> {
        let f = self.t.f;
        let is_alike = |other: &&Access| {
            (other.start, other.stride, other.size) == (access.start, access.stride, access.size)
                && other.align >= access.align
                && (other.is_store || !access.is_store)
        };
        let blocks: SmallVec<[Block; 4]> = all.iter().filter(is_alike).map(|other| f.block_of(other.inst)).collect();
        let is_search = self.setting.search.is_some();
        if (!is_search && self.every_iteration_passes(&blocks)) || (!access.is_store && self.stays_in_object(access)) {
            Ok((Guard::Speculated, access.align))
        } else if let Some(align) = all.iter().find_map(|anchor| self.lies_between(access, anchor)) {
            self.body.needs_spare_iteration = true;
            Ok((Guard::Speculated, align))
        } else if !is_search && access.is_contiguous() && self.setting.unit.has_masked_access(access.size as u64) {
            Ok((Guard::Masked, access.align))
        } else {
            Err("a conditional access is not safe on every turn")
        }
    }

    /// The alignment of a load, if it lies between the places that `anchor` accesses in this iteration and the next.
    fn lies_between(&mut self, load: &Access, anchor: &Access) -> Option<Align> {
        if load.is_store || anchor.guard != Guard::None || anchor.stride != load.stride {
            return None;
        }
        // Pointers of one base are in one object.
        let base_of = |start: Expr| {
            let node = self.t.scev.node(start);
            let base = node.operands.iter().find(|&&term| self.t.scev.node(term).ty.is_ptr());
            if node.kind == scev::Kind::Add { base.copied() } else { Some(start) }
        };
        if base_of(load.start) != base_of(anchor.start) || is_sanitized(self.t.m, self.t.f) {
            return None;
        }
        let own = self.t.scev.as_integer(load.start)?;
        let other = self.t.scev.as_integer(anchor.start)?;
        let distance = self.t.scev.sub(own, other);
        let offset = self.t.as_i64(distance).filter(|offset| (0..=load.stride - load.size).contains(offset))?;
        Some(anchor.align.at_offset(offset as u64).min(load.align))
    }

    /// Whether no path leads from the header to the back edge around all of `blocks`.
    fn every_iteration_passes(&self, blocks: &[Block]) -> bool {
        let f = self.t.f;
        let shape = self.t.shape;
        let mut reached = SmallVec::<[Block; 8]>::new();
        for &block in self.t.nest.loops.blocks(shape.of).iter().filter(|block| !blocks.contains(block)) {
            if block == shape.header || f.predecessors(block).any(|from| reached.contains(&from)) {
                reached.push(block);
            }
        }
        !reached.contains(&self.latch)
    }

    /// Whether all addresses of a load lie in an object that can always be read.
    fn stays_in_object(&mut self, access: &Access) -> bool {
        let m = self.t.m;
        let f = self.t.f;
        let scev = &mut *self.t.scev;
        let last_iteration = match self.setting.search {
            Some((_, most)) => most.checked_sub(1),
            None => scev.counts(self.t.shape.of).and_then(|counts| counts.constant_max),
        };
        let span = last_iteration.and_then(|last| i64::from(u32::try_from(last).ok()?).checked_mul(access.stride));
        let (base, offset): (Expr, _) = match (scev.kind(access.start), &scev.node(access.start).operands[..]) {
            (scev::Kind::Add, &[offset, base]) => {
                (base, scev.as_signed(offset).and_then(|offset| u32::try_from(offset).ok()))
            }
            _ => (access.start, Some(0)),
        };
        let (scev::Kind::Unknown(base), Some(offset), Some(span)) = (scev.kind(base), offset.map(i64::from), span)
        else {
            return false;
        };
        offset + span >= 0
            && access.align.at_offset(offset as u64).at_offset(access.stride.unsigned_abs()) == access.align
            && can_speculate_load(m, f, base, (offset + span.max(0) + access.size) as u64, access.align)
    }
}
