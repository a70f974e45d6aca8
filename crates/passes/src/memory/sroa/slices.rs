//! Which bytes of a stack slot each instruction touches.

use inbounds_analysis::effects::{MemoryTransfer, is_lifetime_marker};
use inbounds_analysis::intrinsics::behind_barrier;
use inbounds_analysis::pointer::Gep;
use inbounds_ir::{Access, AttrKind, Capture, Function, Inst, Intrinsic, Module, Opcode, Type, Use, Value};

/// The longest copy within one slot that goes through a second one.
const SELF_COPY_LIMIT: u64 = 128;

#[derive(Clone, Copy)]
pub struct Slice {
    pub start: u64,
    pub end: u64,
    pub inst: Inst,
    /// The type of a load or a store; `None` for `memcpy` and `memset`.
    pub ty: Option<Type>,
    pub reads: bool,
    pub is_fill: bool,
    /// Volatile, overlapping itself or of a length that varies, so it must stay an access to memory.
    pub is_pinned: bool,
}

#[derive(Clone, Copy)]
pub enum Obstacle {
    VaryingOffset(Inst),
    /// An access of which only so many bytes are inside the slot.
    Overrun(Inst, u64),
    ScalableAccess(Inst),
}

#[derive(Default)]
pub struct SlotUses {
    pub slices: Vec<Slice>,
    /// The pointers that are computed from the slot, each after its base.
    pub derived: Vec<Inst>,
    pub lifetime_markers: Vec<Inst>,
    /// Accesses that do nothing or lie outside the slot, and assumptions about its address.
    pub void: Vec<Inst>,
    /// Phis and `select`s of pointers into the slot.
    pub merges: Vec<Inst>,
    /// Copies from one place in the slot to another, with both offsets.
    pub self_copies: Vec<(Inst, u64, u64)>,
    /// Whether the address is compared, or given to code that can only read through it.
    pub is_lent: bool,
    /// Whether an address went through a barrier for `!invariant.group`.
    pub has_barrier: bool,
    /// What stopped the search, if a rewrite may remove it.
    pub obstacle: Option<Obstacle>,
    pending: Vec<(Inst, i64)>,
}

impl SlotUses {
    /// `None` if the slot's address escapes, or is used at an unknown offset.
    pub fn collect(&mut self, m: &Module, f: &Function, alloca: Inst, size: u64) -> Option<()> {
        for list in [&mut self.derived, &mut self.lifetime_markers, &mut self.void, &mut self.merges] {
            list.clear();
        }
        self.slices.clear();
        self.obstacle = None;
        self.is_lent = false;
        self.has_barrier = false;
        self.self_copies.clear();
        self.pending.clear();
        self.pending.push((alloca, 0));
        while let Some((pointer, offset)) = self.pending.pop() {
            for entry in f.uses(pointer) {
                self.visit(m, f, entry, offset, size)?;
            }
        }
        // A copy whose other side is outside the slot is void as a whole.
        self.void.sort_unstable_by_key(|inst| inst.index());
        self.slices.retain(|slice| self.void.binary_search_by_key(&slice.inst.index(), |inst| inst.index()).is_err());
        self.slices.sort_unstable_by_key(|slice| (slice.inst.index(), slice.reads));
        for index in 1..self.slices.len() {
            let [to, from] = [self.slices[index - 1], self.slices[index]];
            if to.inst != from.inst {
                continue;
            }
            let len = to.end - to.start;
            let is_short_and_apart = len <= SELF_COPY_LIMIT && len <= to.start.abs_diff(from.start);
            if !to.is_pinned && (to.start == from.start || is_short_and_apart) {
                self.self_copies.push((to.inst, to.start, from.start));
            } else if f.call_args(to.inst)[..2].iter().all(|&side| f.type_of(m, side) == f.result_type(alloca)) {
                self.slices[index - 1].is_pinned = true;
                self.slices[index].is_pinned = true;
            } else {
                return None;
            }
        }
        Some(())
    }

    fn visit(&mut self, m: &Module, f: &Function, entry: Use, offset: i64, size: u64) -> Option<()> {
        let inst = entry.user;
        let index = f.operand_index(entry);
        let operation = f.operation(inst);
        let is_assumption = f.intrinsic(m, inst) == Some(Intrinsic::Assume) && f.call_arg(inst, 0) == Value::TRUE;
        let list = match operation.opcode {
            Opcode::Phi | Opcode::Select => Some(&mut self.merges),
            Opcode::Call if is_lifetime_marker(m, f, inst) => Some(&mut self.lifetime_markers),
            _ => is_assumption.then_some(&mut self.void),
        };
        if let Some(list) = list {
            list.push(inst);
            return Some(());
        }
        let mut is_pinned = false;
        let (ty, len, reads) = match operation.opcode {
            Opcode::Load | Opcode::Store
                if operation.is_simple()
                    && (operation.ty.is_scalable_vector() || f.type_of(m, f.operand(inst, 0)).is_scalable_vector()) =>
            {
                self.obstacle = Some(Obstacle::ScalableAccess(inst));
                return None;
            }
            Opcode::Load => (Some(operation.ty), m.store_size(operation.ty)?, true),
            Opcode::Store if index == 1 => {
                let ty = f.type_of(m, f.operand(inst, 0));
                (Some(ty), m.store_size(ty)?, false)
            }
            Opcode::Gep | Opcode::BitCast | Opcode::AddrSpaceCast if operation.ty.is_ptr() => {
                let is_gep = operation.opcode == Opcode::Gep;
                let step = if is_gep {
                    let step = Gep::new(operation, f.operands(inst)).constant_offset(m, m.index_width(operation.ty));
                    if step.is_none() && is_table_lookup(f, inst) {
                        self.is_lent = true;
                        return Some(());
                    }
                    self.obstacle = step.is_none().then_some(Obstacle::VaryingOffset(inst));
                    step?
                } else {
                    0
                };
                self.derived.push(inst);
                self.pending.push((inst, offset.checked_add(step)?));
                return Some(());
            }
            Opcode::Call if let Some(transfer) = MemoryTransfer::of(m, f, inst) => {
                let rest = size.saturating_sub(offset.max(0) as u64);
                let len = m.as_u64(transfer.len);
                is_pinned = transfer.is_volatile || len.is_none();
                if index > 2 || (is_pinned && !m.call_sig(operation.sig()).bundles.is_empty()) {
                    return None;
                }
                (None, len.unwrap_or(rest), index == 2)
            }
            Opcode::Call if behind_barrier(m, f, inst.into()).is_some() => {
                self.has_barrier = true;
                self.derived.push(inst);
                self.pending.push((inst, offset));
                return Some(());
            }
            _ => {
                self.is_lent = true;
                return only_reads(m, f, inst, index).then_some(());
            }
        };
        is_pinned |= ty.is_some() && operation.is_volatile();
        // The address space of a volatile access is part of what it does.
        if is_pinned && f.type_of(m, f.operand(inst, index)).address_space() != Some(m.layout.alloca_address_space) {
            return None;
        }
        match u64::try_from(offset).ok().filter(|&start| start < size && len > 0) {
            Some(start) if len > size - start => {
                self.obstacle = (ty.is_some_and(Type::is_int) && operation.is_simple())
                    .then_some(Obstacle::Overrun(inst, size - start));
                return None;
            }
            Some(start) => {
                let is_fill = matches!(f.intrinsic(m, inst), Some(Intrinsic::MemSet | Intrinsic::MemSetInline));
                self.slices.push(Slice { start, end: start + len, inst, ty, reads, is_fill, is_pinned });
            }
            None if is_pinned => return None,
            None => self.void.push(inst),
        }
        Some(())
    }
}

/// Whether nothing can come to write through the pointer that is operand `index`.
fn only_reads(m: &Module, f: &Function, inst: Inst, index: usize) -> bool {
    let Some(call) = f.as_call(m, inst) else { return f.opcode(inst) == Opcode::ICmp };
    let Some(param) = index.checked_sub(1).filter(|&param| param < call.args.len()) else { return false };
    let captures = call.param_captures(param);
    if (captures.other | captures.returned).contains(Capture::PROVENANCE) {
        return false;
    }
    let access = call.param_access(param) & call.memory().get(inbounds_ir::MemoryKind::Argument);
    !access.contains(Access::WRITE) && !call.param_has(param, AttrKind::Returned)
}

/// Whether a step by an index that is no choice among constants is only loaded through.
fn is_table_lookup(f: &Function, gep: Inst) -> bool {
    let is_choice = |index: &Value| {
        index.as_inst().is_some_and(|inst| matches!(f.opcode(inst), Opcode::Select | Opcode::Phi | Opcode::ZExt))
    };
    !f.operands(gep)[1..].iter().any(is_choice) && f.users(gep).all(|user| f.opcode(user) == Opcode::Load)
}
