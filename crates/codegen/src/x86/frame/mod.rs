//! The stack frame. From the highest address to the lowest, it holds:
//!
//! ```text
//! the arguments that came on the stack     <- the canonical frame address
//! the return address
//! rbp, if it is the frame pointer          <- rbp
//! the other saved general registers
//! padding
//! the stack protector's guard, arrays, other locals, spills
//! the arguments for calls                  <- rsp
//! ```

mod needs;
mod shrink_wrap;

use inbounds_ir::{Align, HandleMap};
pub use needs::Needs;

use super::convention::Convention;
use super::registers::{R11, RBP, RSP, VECTOR};
use super::select::Selection;
use crate::Refusal;
use crate::machine::{Anchor, BlockId, Function, Op, Reg, RegSet, SlotId, SlotKind, Step};

/// Points to the slots of a frame that is realigned and also grows at run time.
pub const BASE_POINTER: Reg = Reg(15);
/// The bytes below the stack pointer that no signal handler touches.
const RED_ZONE: u64 = 128;
const SIZE_LIMIT: u64 = 1 << 30;

/// Whether a block runs with the frame set up.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Framing {
    Without,
    /// It begins with the prologue.
    Begins,
    Within,
}

pub struct Frame {
    pub has_frame_pointer: bool,
    pub has_base_pointer: bool,
    /// In the order of the pushes, after the frame pointer.
    pub pushed: Vec<Reg>,
    /// Vector registers that are saved, and how many bytes of each.
    pub saved_vectors: Vec<(Reg, SlotId, u8)>,
    /// What the stack pointer is rounded down to after the pushes.
    pub realignment: Option<i32>,
    /// By how much it is lowered then.
    pub size: i32,
    /// Whether the epilogue must take the stack pointer from the frame pointer.
    pub is_dynamic: bool,
    pub framing: HandleMap<BlockId, Framing>,
    /// From the stack pointer after the prologue.
    offsets: HandleMap<SlotId, i32>,
    outgoing_size: i32,
}

impl Frame {
    pub fn new(selection: &mut Selection) -> Result<Frame, Refusal> {
        let Selection { code, needs, .. } = selection;
        let (written, has_assembly) = written_registers(code, needs.reserved())?;
        let has_frame_pointer = needs.has_frame_pointer();
        let preserved = if needs.is_naked { RegSet::EMPTY } else { needs.convention.preserved() - needs.results };
        let probing = if needs.probe_interval.is_some() { R11.bit() } else { RegSet::EMPTY };
        let saved = (written | needs.reserved() | probing) & preserved;
        let vector_width = if needs.convention == Convention::PreserveAll { selection.cpu.vector_width() } else { 16 };
        let saved_vectors = (saved & VECTOR)
            .iter()
            .map(|reg| (reg, code.add_slot(vector_width.into(), Align::ONE, SlotKind::Spill), vector_width));
        let saved_vectors: Vec<_> = saved_vectors.collect();
        let pushed = saved - VECTOR - if has_frame_pointer { RBP.bit() } else { RegSet::EMPTY };
        if needs.moves_stack_pointer && needs.outgoing_align > needs::STACK_ALIGN {
            return Err(Refusal::new("an over-aligned argument on the stack in a function with a dynamic alloca"));
        } else if needs.probe_interval.is_some_and(|interval| needs.align >= interval.into()) {
            return Err(Refusal::new("stack probes in a frame that is aligned to a page"));
        }

        let outgoing_size = needs.outgoing_size.next_multiple_of(if needs.moves_stack_pointer { 16 } else { 8 });
        let (mut offsets, end) = place_slots(code, outgoing_size.into())?;
        let align = code.slots.values().iter().map(|slot| slot.align.bytes()).fold(needs.align.max(8), u64::max);
        let above = if needs.realigns() { 0 } else { 8 * u64::from(1 + pushed.len() + u32::from(has_frame_pointer)) };
        let mut size = if needs.is_naked { 0 } else { (above + end).next_multiple_of(align) - above };
        let is_dynamic = needs.realigns() || needs.moves_stack_pointer;
        // The red zone is below the last probe, so it could reach past a guard page.
        let is_probed = needs.probe_interval.is_some_and(|interval| size >= interval.into());
        if needs.has_red_zone && !needs.makes_calls && !is_dynamic && !has_assembly && !is_probed {
            let below = size.min(RED_ZONE);
            size -= below;
            offsets.values_mut().iter_mut().for_each(|offset| *offset -= below as i32);
        }
        let mut frame = Frame {
            has_frame_pointer,
            has_base_pointer: needs.reserved().contains(BASE_POINTER),
            pushed: pushed.iter().collect(),
            saved_vectors,
            realignment: needs.realigns().then_some(align as i32),
            size: size as i32,
            is_dynamic,
            framing: HandleMap::filled(code.block_count(), Framing::Within),
            offsets,
            outgoing_size: outgoing_size as i32,
        };
        frame.framing[code.order[0]] = Framing::Begins;
        // The loop that probes a large frame takes a register, which is free only at the start.
        // A leaf that is asked for a frame pointer would otherwise never set it up.
        let is_required = is_dynamic || is_probed || (has_frame_pointer && !needs.makes_calls);
        if selection.optimizes && !frame.is_empty() && !is_required && selection.labelled.is_empty() {
            shrink_wrap::run(code, saved, &mut frame.framing);
        }
        Ok(frame)
    }

    pub fn is_empty(&self) -> bool {
        !self.has_frame_pointer && self.pushed.is_empty() && self.saved_vectors.is_empty() && self.size == 0
    }

    /// From the stack pointer after the pushes to the canonical frame address.
    pub fn pushed_size(&self) -> i32 {
        8 * (1 + self.pushed.len() as i32 + i32::from(self.has_frame_pointer))
    }

    /// The register and the offset by which a block reaches a part of the frame.
    #[inline]
    pub fn locate(&self, anchor: Anchor, framing: Framing) -> (Reg, i32) {
        match anchor {
            Anchor::Slot(slot) if self.has_base_pointer => (BASE_POINTER, self.offsets[slot]),
            Anchor::Slot(slot) if self.has_frame_pointer && self.realignment.is_none() => {
                (RBP, self.offsets[slot] - self.size - 8 * self.pushed.len() as i32)
            }
            Anchor::Slot(slot) => (RSP, self.offsets[slot]),
            Anchor::Incoming if framing == Framing::Without => (RSP, 8),
            Anchor::Incoming if self.has_frame_pointer => (RBP, 16),
            Anchor::Incoming => (RSP, self.size + self.pushed_size()),
            Anchor::Outgoing => (RSP, 0),
            Anchor::AboveOutgoing => (RSP, self.outgoing_size),
            Anchor::None | Anchor::Symbol(..) => unreachable!("no part of the frame"),
        }
    }
}

/// Also tells whether there is inline assembly.
fn written_registers(code: &Function, reserved: RegSet) -> Result<(RegSet, bool), Refusal> {
    let mut written = RegSet::EMPTY;
    let mut has_assembly = false;
    for step in &code.steps {
        match *step {
            Step::Move { to, .. } | Step::Load { to, .. } => written |= to.bit(),
            Step::Store { .. } => {}
            Step::Inst(index) => {
                let inst = &code.insts[index as usize];
                let mut own = inst.clobbers;
                for operand in code.operands_of(inst).iter().filter(|operand| operand.reg != Reg::NONE) {
                    if !operand.is_use() || matches!(inst.op, Op::Assembly(_)) {
                        own |= operand.reg.bit();
                    }
                }
                if let Op::Assembly(_) = inst.op {
                    has_assembly = true;
                    if !(own & reserved).is_empty() {
                        return Err(Refusal::new("inline assembly that takes a register which points to the frame"));
                    }
                }
                written |= own;
            }
        }
    }
    Ok((written, has_assembly))
}

/// Returns the offset of each slot, and where the last one ends. Small slots come first, where addresses are short.
fn place_slots(code: &Function, start: u64) -> Result<(HandleMap<SlotId, i32>, u64), Refusal> {
    let slots = &code.slots;
    let mut order: Vec<SlotId> = (0..slots.values().len() as u32).map(SlotId).collect();
    order.sort_by_key(|&slot| (slots[slot].kind, slots[slot].size));
    let mut offsets = HandleMap::filled(order.len(), 0);
    let mut end = start;
    for slot in order {
        let offset = end.next_multiple_of(slots[slot].align.bytes());
        end = offset.saturating_add(slots[slot].size);
        if end > SIZE_LIMIT || slots[slot].align.bytes() > SIZE_LIMIT / 4 {
            return Err(Refusal::new("a stack frame of more than 1 GiB"));
        }
        offsets[slot] = offset as i32;
    }
    Ok((offsets, end))
}
