//! Which bytes of a stack slot each instruction touches.

use inbounds_analysis::effects::{MemoryTransfer, is_lifetime_marker, is_unordered};
use inbounds_analysis::pointer::Gep;
use inbounds_ir::{Function, Inst, Intrinsic, Module, Opcode, Type, Use, Value};

#[derive(Clone, Copy)]
pub struct Slice {
    pub start: u64,
    pub end: u64,
    pub inst: Inst,
    /// The type of a load or a store; `None` for `memcpy` and `memset`.
    pub ty: Option<Type>,
    pub reads: bool,
    /// Volatile or ordered, so it must stay an access to memory.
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
        let pairs = self.slices.windows(2).filter(|pair| pair[0].inst == pair[1].inst);
        self.self_copies.extend(pairs.map(|pair| (pair[0].inst, pair[0].start, pair[1].start)));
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
                    self.obstacle = step.is_none().then_some(Obstacle::VaryingOffset(inst));
                    step?
                } else {
                    0
                };
                self.derived.push(inst);
                self.pending.push((inst, offset.checked_add(step)?));
                return Some(());
            }
            Opcode::Call => {
                let transfer = MemoryTransfer::of(m, f, inst).filter(|transfer| !transfer.is_volatile && index <= 2)?;
                (None, m.as_u64(transfer.len)?, index == 2)
            }
            _ => return None,
        };
        let is_pinned = ty.is_some() && !is_unordered(operation);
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
            Some(start) => self.slices.push(Slice { start, end: start + len, inst, ty, reads, is_pinned }),
            None if is_pinned => return None,
            None => self.void.push(inst),
        }
        Some(())
    }
}
