//! Turns allocated code into a listing: real instructions, with labels and what unwinding needs to know.

mod assembly;
mod control;
mod prologue;
mod steps;
mod upper_halves;
mod variables;

use inbounds_ir::{AttrKind, Function, HandleMap, Md, Module, Sym};

use super::flags::{reads_flags, writes_flags};
use super::frame::{Frame, Framing};
use super::instruction::{Condition, Instruction, Mnemonic, Operand, Prefix};
use super::registers::{RSP, named};
use super::select::Selection;
use crate::listing::{Item, Label, Listing};
use crate::machine::{self, BlockId, Reg, Step, span};
use crate::variables::{Assignments, Entries};

/// A loop is aligned if its first block runs this often for each call.
const ALIGNED_FREQUENCY: f32 = 4.0;
const LOOP_ALIGN: u8 = 4;

struct Emitter<'a> {
    m: &'a Module,
    f: &'a Function,
    selection: &'a Selection,
    code: &'a machine::Function,
    frame: &'a Frame,
    listing: Listing,
    /// Whether indirect branches are tracked, so that their targets begin with `endbr64`.
    marks_targets: bool,
    is_small: bool,
    framing: Framing,
    /// What the unwind table says so far: the canonical frame address, and whether the registers are in the frame.
    cfa: (Reg, i32),
    describes_saves: bool,
    location: Option<Md>,
    has_debug_info: bool,
    tracker: Option<Box<variables::Tracker>>,
    /// For each step of the block at hand, whether a later one reads the flags as it leaves them.
    are_flags_live: Vec<bool>,
    /// Whether the upper half of a vector register may be in use: at the start of each block, and now.
    dirty_entries: HandleMap<BlockId, bool>,
    is_dirty: bool,
}

fn label_of(block: BlockId) -> Label {
    Label(block.0)
}

#[inline]
fn register(reg: Reg, width: u8) -> Operand {
    Operand::Register(named(reg, width))
}

pub fn run(m: &Module, f: &Function, mut selection: Selection, frame: &Frame, contents: Option<Entries>) -> Listing {
    let mut listing = std::mem::take(&mut selection.listing);
    let code = &selection.code;
    listing.label_count = code.block_count() as u32;
    listing.items.reserve(code.steps.len() + 2 * code.order.len() + 32);
    let attrs = m.function_attrs(m.function_info(f.id()).attrs);
    let mut emitter = Emitter {
        m,
        f,
        selection: &selection,
        code,
        frame,
        listing,
        marks_targets: m.flag("cf-protection-branch").is_some_and(|flag| m.field_u64(flag) != Some(0)),
        is_small: attrs.has(AttrKind::OptSize) || attrs.has(AttrKind::MinSize),
        framing: Framing::Without,
        cfa: (RSP, 8),
        describes_saves: false,
        location: None,
        has_debug_info: m.global(f.id()).attachment(Sym::DBG).is_some(),
        tracker: contents.map(|contents| {
            Box::new(variables::Tracker::new(Assignments::new(m, f, &selection.debug_values), contents))
        }),
        are_flags_live: Vec::new(),
        dirty_entries: upper_halves::dirty_entries(code, selection.cpu),
        is_dirty: false,
    };
    let is_indirect_target = emitter.list_indirect_targets();
    if emitter.marks_targets && !attrs.has(AttrKind::NoCfCheck) {
        emitter.put(Mnemonic::Endbr64, []);
    }
    let mut is_aligned = HandleMap::filled(code.loops.values().len(), false);
    for (rank, &block) in code.order.iter().enumerate() {
        let own = &code.blocks[block];
        if let Some(of) = own.in_loop
            && own.frequency >= ALIGNED_FREQUENCY
            && code.loops[of].height == 1
            && !emitter.is_small
            && !std::mem::replace(&mut is_aligned[of], true)
        {
            emitter.listing.items.push(Item::Align(LOOP_ALIGN));
        }
        emitter.listing.items.push(Item::Label(label_of(block)));
        emitter.enter(frame.framing[block]);
        if emitter.marks_targets && is_indirect_target[block] {
            emitter.put(Mnemonic::Endbr64, []);
        }
        if frame.framing[block] == Framing::Begins {
            emitter.hide_variables();
            emitter.prologue();
        }
        if rank == 0 {
            emitter.listing.items.push(Item::PrologueEnd);
        }
        emitter.block(block, code.order.get(rank + 1).copied());
    }
    emitter.hide_variables();
    emitter.list_lasting_variables();
    emitter.listing
}

impl Emitter<'_> {
    #[inline]
    fn put<const N: usize>(&mut self, mnemonic: Mnemonic, operands: [Operand; N]) {
        let operands = operands.into_iter().collect();
        self.listing.items.push(Item::Instruction(Instruction {
            mnemonic,
            condition: Condition::default(),
            prefix: Prefix::None,
            operands,
        }));
    }

    /// The VEX form if the function may use AVX.
    #[inline]
    fn sse(&self, mnemonic: Mnemonic) -> Mnemonic {
        if self.selection.cpu.avx { mnemonic.vex().unwrap_or(mnemonic) } else { mnemonic }
    }

    fn new_label(&mut self) -> Label {
        self.listing.label_count += 1;
        Label(self.listing.label_count - 1)
    }

    fn label_here(&mut self) -> Label {
        let label = self.new_label();
        self.listing.items.push(Item::Label(label));
        label
    }

    /// The steps of a block. `next` is the one that follows it in memory.
    fn block(&mut self, block: BlockId, next: Option<BlockId>) {
        let code = self.code;
        let steps = &code.steps[span(&code.blocks[block].steps)];
        self.are_flags_live.clear();
        self.are_flags_live.resize(steps.len(), false);
        let mut is_live = false;
        for (step, after) in steps.iter().zip(&mut self.are_flags_live).rev() {
            *after = is_live;
            if let Step::Inst(index) = *step {
                let inst = &code.insts[index as usize];
                is_live = reads_flags(inst) || (is_live && !writes_flags(inst));
            }
        }
        self.is_dirty = self.dirty_entries.get(block).is_some_and(|&is_dirty| is_dirty);
        if self.has_debug_info {
            self.described_steps(block, steps);
        } else {
            let (_, body) = steps.split_last().expect("a terminator");
            for (index, &step) in body.iter().enumerate() {
                self.step(step, self.are_flags_live[index]);
            }
        }
        self.terminator(block, next);
    }

    #[inline]
    fn locate(&mut self, inst: &machine::Inst) {
        let Some(origin) = inst.origin else { return };
        let location = self.f.location(origin);
        if location != self.location {
            self.location = location;
            self.listing.items.push(Item::Location(location));
        }
    }
}
