//! Lists where each variable of the source is, as the code is emitted.

use inbounds_ir::{Block, Value};
use smallvec::SmallVec;

use super::Emitter;
use crate::listing::{Item, Label, StackPlace, Storage, VariableLocation};
use crate::machine::{Address, Anchor, BlockId, Inst, Op, Recipe, Step};
use crate::variables::{Assignment, Assignments, Contents, Entries, Place, Selected};
use crate::x86::frame::{BASE_POINTER, Framing};
use crate::x86::registers::{CALLEE_SAVED, R11, RBP, RCX, named};

type Operands = SmallVec<[Storage; 1]>;
/// Makes the item at which a change takes effect.
type Mark = fn(Label) -> Item;

/// An assignment that is in force, and since when its value has been where.
struct Shown {
    id: u32,
    selected: SmallVec<[Option<Selected>; 1]>,
    since: Option<(Label, Operands)>,
}

pub struct Tracker {
    assignments: Assignments,
    entries: Entries,
    contents: Contents,
    /// The block of the IR, and the place in the sequence of assignments.
    position: Option<(Block, u32)>,
    in_force: Vec<u32>,
    /// Follows `in_force`.
    shown: Vec<Shown>,
    /// Whether all that is shown must be looked up again.
    is_new_block: bool,
}

impl Tracker {
    pub fn new(assignments: Assignments, entries: Entries) -> Tracker {
        let contents = Contents::default();
        Tracker {
            assignments,
            entries,
            contents,
            position: None,
            in_force: Vec::new(),
            shown: Vec::new(),
            is_new_block: false,
        }
    }
}

fn location(assignment: &Assignment, operands: Operands, span: Option<[Label; 2]>) -> VariableLocation {
    let Assignment { variable, inlined_at, expression, is_address, .. } = *assignment;
    VariableLocation { variable, inlined_at, expression, operands, is_address, span }
}

impl Emitter<'_> {
    /// Emits the steps of a block with their lines and variables.
    pub(super) fn described_steps(&mut self, block: BlockId, steps: &[Step]) {
        let code = self.code;
        let mut tracker = self.tracker.take();
        if let Some(tracker) = &mut tracker {
            tracker.contents = tracker.entries.contents.get(block).cloned().flatten().unwrap_or_default();
            tracker.is_new_block = true;
            if self.frame.framing[block] == Framing::Begins {
                tracker.contents.clobber(RBP.bit() | R11.bit() | BASE_POINTER.bit());
            }
        }
        let inst_of =
            |step: &Step| if let Step::Inst(index) = *step { Some(&code.insts[index as usize]) } else { None };
        let mut next = None;
        for (index, step) in steps.iter().enumerate() {
            // What fetches the operands of an instruction belongs to it, and so does the store of a result.
            if next.is_none() && (index == 0 || !matches!(step, Step::Store { .. })) {
                next = steps[index..].iter().find_map(inst_of);
                let inst = next.expect("a terminator");
                if inst_of(step).is_none() && inst.op != Op::Define {
                    self.locate(inst);
                }
                tracker.iter_mut().for_each(|tracker| self.advance(tracker, inst));
            }
            if let Some(tracker) = &mut tracker {
                self.show(tracker, Item::Label);
                if let Some(inst) = inst_of(step) {
                    hide_what_is_lost(&mut tracker.contents, inst);
                    // A breakpoint on a call still finds its arguments, and the frame of a caller does not.
                    let has_code = matches!(inst.op, Op::Call | Op::Return | Op::TailCall);
                    self.show(tracker, if has_code { Item::LabelWithin } else { Item::Label });
                }
                tracker.contents.step(code, &tracker.entries.is_followed, *step);
            }
            if index + 1 < steps.len() {
                self.step(*step, self.are_flags_live[index]);
            }
            next = next.filter(|_| inst_of(step).is_none());
        }
        self.tracker = tracker;
    }

    /// Ahead of a prologue, and at the end.
    pub(super) fn hide_variables(&mut self) {
        let Some(mut tracker) = self.tracker.take() else { return };
        tracker.position = None;
        tracker.in_force.clear();
        self.follow_assignments(&mut tracker);
        self.tracker = Some(tracker);
    }

    pub(super) fn list_lasting_variables(&mut self) {
        let Some(tracker) = self.tracker.take() else { return };
        for assignment in &tracker.assignments.lasting {
            if let Some(&Selected::Address(address)) = self.selection.debug_values.get(&assignment.values[0]) {
                let operands = smallvec::smallvec![Storage::Address(self.stack_place(address))];
                self.listing.variables.push(location(assignment, operands, None));
            }
        }
    }

    /// Makes the assignments that come before an instruction.
    fn advance(&mut self, tracker: &mut Tracker, inst: &Inst) {
        let Tracker { assignments, position, in_force, .. } = tracker;
        let Some(origin) = inst.origin else {
            *position = None;
            in_force.clear();
            return self.follow_assignments(tracker);
        };
        let block = self.f.block_of(origin);
        let way = assignments.way_to(self.f, origin);
        let from = match position.replace((block, way.end)) {
            Some((old, from)) if old == block && from == way.end => return,
            Some((old, from)) if old == block && from < way.end => from,
            _ => {
                assignments.at_start(block).clone_into(in_force);
                way.start
            }
        };
        assignments.between(from, way.end).iter().for_each(|&id| assignments.apply(in_force, id));
        self.follow_assignments(tracker);
    }

    /// Ends what is no longer in force, and begins what is new.
    fn follow_assignments(&mut self, tracker: &mut Tracker) {
        let assignments = &tracker.assignments;
        let mut old =
            std::mem::replace(&mut tracker.shown, Vec::with_capacity(tracker.in_force.len())).into_iter().peekable();
        for &id in &tracker.in_force {
            while let Some(mut ended) =
                old.next_if(|shown| shown.id != id && assignments.key(shown.id) <= assignments.key(id))
            {
                self.move_to(assignments, &mut ended, None, Item::Label);
            }
            tracker.shown.push(old.next_if(|shown| shown.id == id).unwrap_or_else(|| {
                let selected =
                    assignments.get(id).values.iter().map(|value| self.selection.debug_values.get(value).copied());
                let mut shown = Shown { id, selected: selected.collect(), since: None };
                self.look_up(assignments, &tracker.contents, &mut shown, Item::Label);
                shown
            }));
        }
        old.for_each(|mut ended| self.move_to(assignments, &mut ended, None, Item::Label));
    }

    /// Brings the places of the variables up to date.
    fn show(&mut self, tracker: &mut Tracker, mark: Mark) {
        let changed = std::mem::take(&mut tracker.contents.changed);
        let is_new_block = std::mem::take(&mut tracker.is_new_block);
        if changed.is_empty() && !is_new_block {
            return;
        }
        let has_changed = |selected: &Option<Selected>| matches!(selected, Some(Selected::Var(var, _)) if is_new_block || changed.contains(var));
        for shown in tracker.shown.iter_mut().filter(|shown| shown.selected.iter().any(has_changed)) {
            self.look_up(&tracker.assignments, &tracker.contents, shown, mark);
        }
    }

    fn look_up(&mut self, assignments: &Assignments, contents: &Contents, shown: &mut Shown, mark: Mark) {
        let values = assignments.get(shown.id).values.iter().zip(&shown.selected);
        let operands = values.map(|(&value, &selected)| self.storage(contents, value, selected)).collect();
        self.move_to(assignments, shown, operands, mark);
    }

    fn move_to(&mut self, assignments: &Assignments, shown: &mut Shown, operands: Option<Operands>, mark: Mark) {
        if shown.since.as_ref().map(|since| &since.1) == operands.as_ref() {
            return;
        }
        let newest = Label(self.listing.label_count - 1);
        let is_marked = match (self.listing.items.last(), mark(newest)) {
            (Some(&Item::Label(last)), Item::Label(_)) => last == newest && last.0 as usize >= self.code.block_count(),
            (Some(&Item::LabelWithin(last)), Item::LabelWithin(_)) => last == newest,
            _ => false,
        };
        let here = if is_marked { newest } else { self.new_label() };
        self.listing.items.extend((!is_marked).then(|| mark(here)));
        if let Some((start, old)) = std::mem::replace(&mut shown.since, operands.map(|operands| (here, operands)))
            && start != here
        {
            self.listing.variables.push(location(assignments.get(shown.id), old, Some([start, here])));
        }
    }

    fn storage(&self, contents: &Contents, value: Value, selected: Option<Selected>) -> Option<Storage> {
        let (var, bits) = match selected {
            None => return value.is_constant().then_some(Storage::Constant(value)),
            Some(Selected::Address(address)) => return Some(Storage::Address(self.stack_place(address))),
            Some(Selected::Var(var, bits)) => (var, bits),
        };
        let is_in_frame = |address: Address| matches!(address.anchor, Anchor::Slot(_) | Anchor::Incoming);
        match self.code.recipe(var) {
            Some(Recipe::Load(address)) if is_in_frame(address) => {
                return Some(Storage::Stored(self.stack_place(address), bits));
            }
            Some(Recipe::Undefined) => return None,
            _ => {}
        }
        // The place that is likely to last longest
        let rank = |place: &Place| match *place {
            Place::Slot(_) => 0,
            Place::Reg(reg) => 1 + u8::from(!CALLEE_SAVED.contains(reg)),
        };
        Some(match contents.places_of(var).min_by_key(rank)? {
            Place::Reg(reg) => Storage::Register(named(reg, 8), bits),
            Place::Slot(slot) => Storage::Stored(self.stack_place(Address::at(Anchor::Slot(slot))), bits),
        })
    }

    /// From the canonical frame address where that is possible, since it is right in the prologue too.
    fn stack_place(&self, address: Address) -> StackPlace {
        let (base, offset) = self.frame.locate(address.anchor, Framing::Within);
        let offset = offset + address.displacement;
        if base == RBP {
            StackPlace { base: None, offset: offset - 16 }
        } else if self.frame.is_dynamic {
            StackPlace { base: Some(named(base, 8)), offset }
        } else {
            StackPlace { base: None, offset: offset - self.frame.size - self.frame.pushed_size() }
        }
    }
}

/// A debugger also stops within what takes more than one instruction, and looks at a caller during its call.
fn hide_what_is_lost(contents: &mut Contents, inst: &Inst) {
    contents.clobber(inst.clobbers);
    if matches!(inst.op, Op::Return | Op::TailCall) {
        contents.clobber(CALLEE_SAVED | RCX.bit());
        contents.forget(|place, _| matches!(place, Place::Slot(_)));
    }
}
