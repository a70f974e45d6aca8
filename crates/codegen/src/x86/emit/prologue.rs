//! Setting a frame up and taking it down, so that the unwind table is right at every instruction.

use super::steps::at;
use super::{Emitter, register};
use crate::listing::{Item, Unwind};
use crate::machine::{Address, Anchor, Inst, Op, Reg};
use crate::x86::convention::Convention;
use crate::x86::frame::{BASE_POINTER, Framing};
use crate::x86::instruction::{Condition, Mnemonic, Operand};
use crate::x86::registers::{R11, RAX, RBP, RCX, RSP, named};

/// A frame of more pages is probed in a loop.
const UNROLLED_PROBES: i32 = 4;

impl Emitter<'_> {
    fn set_cfa(&mut self, base: Reg, offset: i32) {
        let step = match std::mem::replace(&mut self.cfa, (base, offset)) {
            old if old == (base, offset) => return,
            (old, _) if old == base => Unwind::DefCfaOffset(offset),
            (_, old) if old == offset => Unwind::DefCfaRegister(named(base, 8)),
            _ => Unwind::DefCfa(named(base, 8), offset),
        };
        self.listing.items.push(Item::Unwind(step));
    }

    /// Says that the stack pointer has just been lowered by so much.
    fn note_growth(&mut self, bytes: i32) {
        if self.cfa.0 == RSP {
            self.set_cfa(RSP, self.cfa.1 + bytes);
        }
    }

    fn describe_saves(&mut self, are_saved: bool) {
        if std::mem::replace(&mut self.describes_saves, are_saved) == are_saved {
            return;
        }
        let frame_pointer = self.frame.has_frame_pointer.then_some(RBP);
        for (depth, reg) in (2..).zip(frame_pointer.into_iter().chain(self.frame.pushed.iter().copied())) {
            let step =
                if are_saved { Unwind::Offset(named(reg, 8), -8 * depth) } else { Unwind::Restore(named(reg, 8)) };
            self.listing.items.push(Item::Unwind(step));
        }
    }

    /// Brings the unwind table from the end of one block to the start of the next in memory.
    pub(super) fn enter(&mut self, framing: Framing) {
        self.framing = framing;
        match framing {
            Framing::Without | Framing::Begins => self.set_cfa(RSP, 8),
            Framing::Within if self.frame.has_frame_pointer => self.set_cfa(RBP, 16),
            Framing::Within => self.set_cfa(RSP, self.frame.pushed_size() + self.frame.size),
        }
        self.describe_saves(framing == Framing::Within);
    }

    pub(super) fn prologue(&mut self) {
        let frame = self.frame;
        let stack_pointer = register(RSP, 8);
        if frame.has_frame_pointer {
            self.put(Mnemonic::Push, [register(RBP, 8)]);
            self.note_growth(8);
            self.listing.items.push(Item::Unwind(Unwind::Offset(named(RBP, 8), -16)));
            self.put(Mnemonic::Mov, [register(RBP, 8), stack_pointer]);
            self.set_cfa(RBP, 16);
        }
        for &reg in &frame.pushed {
            self.put(Mnemonic::Push, [register(reg, 8)]);
            self.note_growth(8);
        }
        let interval = self.selection.needs.probe_interval.map(|interval| interval as i32);
        if let Some(align) = frame.realignment {
            self.put(Mnemonic::And, [stack_pointer, Operand::Immediate((-align).into())]);
            if interval.is_some() {
                self.touch_stack();
            }
        }
        let probed = interval.map_or(0, |interval| self.probe_pages(interval, frame.size / interval));
        match frame.size - probed {
            0 => {}
            8 => self.put(Mnemonic::Push, [register(RAX, 8)]),
            size => self.put(Mnemonic::Sub, [stack_pointer, Operand::Immediate(size.into())]),
        }
        self.note_growth(frame.size - probed);
        self.describe_saves(true);
        self.framing = Framing::Within;
        if frame.has_base_pointer {
            self.put(Mnemonic::Mov, [register(BASE_POINTER, 8), stack_pointer]);
        }
        for &(reg, slot, width) in &frame.saved_vectors {
            self.put(
                self.sse(Mnemonic::Movups),
                [self.memory(Address::at(Anchor::Slot(slot)), &[], width), register(reg, width)],
            );
        }
    }

    fn touch_stack(&mut self) {
        self.put(Mnemonic::Or, [at(RSP, 0, 8), Operand::Immediate(0)]);
    }

    /// Lowers the stack pointer page by page. Returns by how much.
    fn probe_pages(&mut self, interval: i32, count: i32) -> i32 {
        let stack_pointer = register(RSP, 8);
        let size = interval * count;
        if count <= UNROLLED_PROBES {
            for _ in 0..count {
                self.put(Mnemonic::Sub, [stack_pointer, Operand::Immediate(interval.into())]);
                self.note_growth(interval);
                self.touch_stack();
            }
            return size;
        }
        let (base, offset) = self.cfa;
        self.put(Mnemonic::Lea, [register(R11, 8), at(RSP, -size, 0)]);
        if base == RSP {
            self.set_cfa(R11, offset + size);
        }
        let again = self.label_here();
        self.put(Mnemonic::Sub, [stack_pointer, Operand::Immediate(interval.into())]);
        self.touch_stack();
        self.put(Mnemonic::Cmp, [stack_pointer, register(R11, 8)]);
        self.jump_if(Condition::NotEqual, again);
        self.set_cfa(base, self.cfa.1);
        size
    }

    /// Lowers the stack pointer to `bottom`, and touches each page on the way.
    pub(super) fn probe_down_to(&mut self, bottom: Operand) {
        let interval = self.selection.needs.probe_interval.expect("an interval");
        let stack_pointer = register(RSP, 8);
        let again = self.label_here();
        self.touch_stack();
        self.put(Mnemonic::Sub, [stack_pointer, Operand::Immediate(interval.into())]);
        self.put(Mnemonic::Cmp, [stack_pointer, bottom]);
        self.jump_if(Condition::Above, again);
        self.put(Mnemonic::Mov, [stack_pointer, bottom]);
        self.touch_stack();
    }

    /// Ahead of `exit`, which is a return or a tail call.
    pub(super) fn epilogue(&mut self, exit: &Inst) {
        if self.framing == Framing::Without {
            return;
        }
        let frame = self.frame;
        let needs = &self.selection.needs;
        let stack_pointer = register(RSP, 8);
        for &(reg, slot, width) in &frame.saved_vectors {
            self.put(
                self.sse(Mnemonic::Movups),
                [register(reg, width), self.memory(Address::at(Anchor::Slot(slot)), &[], width)],
            );
        }
        let is_rcx_free =
            exit.op == Op::Return && needs.convention == Convention::SystemV && !needs.results.contains(RCX);
        match frame.size {
            _ if frame.is_dynamic => {
                self.put(Mnemonic::Lea, [stack_pointer, at(RBP, -8 * frame.pushed.len() as i32, 0)])
            }
            0 => {}
            8 if is_rcx_free => self.put(Mnemonic::Pop, [register(RCX, 8)]),
            size => self.put(Mnemonic::Add, [stack_pointer, Operand::Immediate(size.into())]),
        }
        self.note_growth(-frame.size);
        for &reg in frame.pushed.iter().rev() {
            self.put(Mnemonic::Pop, [register(reg, 8)]);
            self.note_growth(-8);
        }
        if frame.has_frame_pointer {
            self.put(Mnemonic::Pop, [register(RBP, 8)]);
            self.set_cfa(RSP, 8);
        }
    }
}
