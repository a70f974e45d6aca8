//! Which stack slots must live in the frame.
//!
//! One must if it has been touched when the coroutine suspends, and what it holds may be wanted after resuming. That
//! is taken for granted if its address has escaped, until its lifetime ends.

use inbounds_analysis::pointer::alloca_size;
use inbounds_ir::{Block, Function, Inst, Intrinsic, Module, Opcode, Sym, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::crossing::Flow;
use super::intrinsics::Coro;
use super::prepare::is_swift_error_slot;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Event {
    Start,
    End,
    /// A store to the whole slot.
    Overwrite,
    Access,
}

/// What an event does to a fact that flows through the graph.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    Sets,
    Clears,
    Keeps,
}

/// All that a coroutine does with one `alloca`.
pub struct Slot {
    pub alloca: Inst,
    /// The pointers that are computed from it.
    pub derived: Vec<Inst>,
    /// Those of a block are in the block's order.
    events: Vec<(Inst, Event)>,
    escapes: bool,
    /// Whether the address is kept as data, and so may be used again in a later lifetime.
    is_remembered: bool,
    must_stay_on_stack: bool,
}

impl Slot {
    pub fn new(m: &Module, f: &Function, alloca: Inst) -> Slot {
        let must_stay_on_stack =
            f.attachment(m, alloca, Sym::CORO_OUTSIDE_FRAME).is_some() || is_swift_error_slot(f, alloca);
        let mut slot = Slot {
            alloca,
            derived: Vec::new(),
            events: Vec::new(),
            escapes: false,
            is_remembered: false,
            must_stay_on_stack,
        };
        let mut seen = FxHashSet::default();
        let mut pending = vec![alloca];
        while let Some(pointer) = pending.pop() {
            for entry in f.uses(pointer) {
                let user = entry.user;
                let derives = matches!(
                    f.opcode(user),
                    Opcode::Gep | Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Phi | Opcode::Select
                );
                if !derives {
                    let event = slot.classify(m, f, pointer, user, f.operand_index(entry));
                    slot.events.extend(event.map(|event| (user, event)));
                } else if seen.insert(user) {
                    slot.derived.push(user);
                    pending.push(user);
                }
            }
        }
        // A slot of no fixed size ends when the stack is set back to above it.
        let is_a = |inst, intrinsic| f.intrinsic(m, inst) == Some(intrinsic);
        if alloca_size(m, f, alloca).is_none()
            && let Some(saved) = f.insts_above(alloca).find(|&above| is_a(above, Intrinsic::StackSave))
        {
            slot.events
                .extend(f.users(saved).filter(|&user| is_a(user, Intrinsic::StackRestore)).map(|it| (it, Event::End)));
        }
        slot.events.sort_by_key(|&(inst, _)| (f.block_of(inst).index(), f.rank(inst)));
        slot
    }

    fn classify(&mut self, m: &Module, f: &Function, pointer: Inst, user: Inst, index: usize) -> Option<Event> {
        match f.opcode(user) {
            Opcode::Store if index == 1 => {
                let is_whole =
                    pointer == self.alloca && m.store_size(f.accessed_type(m, user)) == alloca_size(m, f, pointer);
                return Some(if is_whole { Event::Overwrite } else { Event::Access });
            }
            Opcode::Load | Opcode::ICmp => {}
            Opcode::AtomicRmw | Opcode::CmpXchg if index == 0 => {}
            // The runtime of Windows finds a caught object by its offset on the stack.
            Opcode::CatchPad => self.must_stay_on_stack = true,
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => {
                let call = f.as_call(m, user)?;
                match call.intrinsic {
                    Some(Intrinsic::LifetimeStart) => return Some(Event::Start),
                    Some(Intrinsic::LifetimeEnd) => return Some(Event::End),
                    _ if Coro::of(m, f, user) == Some(Coro::Id) => return None,
                    _ => {}
                }
                let is_argument = (1..=call.args.len()).contains(&index);
                self.escapes |= !is_argument || call.param_captures(index - 1) != inbounds_ir::Captures::NONE;
            }
            _ => {
                self.escapes = true;
                self.is_remembered = true;
            }
        }
        Some(Event::Access)
    }

    pub fn markers(&self) -> impl Iterator<Item = Inst> {
        self.events.iter().filter(|(_, event)| matches!(event, Event::Start | Event::End)).map(|&(inst, _)| inst)
    }

    pub fn accesses(&self) -> impl Iterator<Item = Inst> {
        self.events.iter().filter(|(_, event)| matches!(event, Event::Overwrite | Event::Access)).map(|&(inst, _)| inst)
    }

    /// For each block in which the fact changes, whether it is set by the last of these events that matters.
    fn outcomes<'e>(
        f: &Function,
        events: impl Iterator<Item = &'e (Inst, Event)>,
        effect: impl Fn(Event) -> Effect,
    ) -> FxHashMap<Block, bool> {
        let changes = events.filter(|&&(_, event)| effect(event) != Effect::Keeps);
        changes.map(|&(inst, event)| (f.block_of(inst), effect(event) == Effect::Sets)).collect()
    }

    /// Whether `is_found` holds for a block at whose end the fact is set.
    fn flows_to(
        &self,
        f: &Function,
        flow: &Flow,
        effect: impl Fn(Event) -> Effect,
        mut is_found: impl FnMut(Block) -> bool,
    ) -> bool {
        let outcomes = Slot::outcomes(f, self.events.iter(), effect);
        let mut pending: Vec<Block> = outcomes.iter().filter(|entry| *entry.1).map(|entry| *entry.0).collect();
        let mut seen = FxHashSet::default();
        while let Some(block) = pending.pop() {
            if is_found(block) {
                return true;
            }
            pending
                .extend(flow.continuations(f, block).filter(|next| !outcomes.contains_key(next) && seen.insert(*next)));
        }
        false
    }

    /// Whether there is a suspend point that the first fact flows to, and that the second flows back to.
    fn spans_suspend(
        &self,
        f: &Function,
        flow: &Flow,
        heads: &[Block],
        before: impl Fn(Event) -> Effect,
        after: impl Fn(Event) -> Effect,
    ) -> bool {
        let outcomes = Slot::outcomes(f, self.events.iter().rev(), after);
        let needs = outcomes.iter().filter(|entry| *entry.1).map(|entry| *entry.0).collect();
        let live = flow.suspends_before(f, needs, |block| outcomes.contains_key(&block));
        let live: FxHashSet<Block> = live.into_iter().map(|number| heads[number]).collect();
        !live.is_empty() && self.flows_to(f, flow, before, |block| live.contains(&block))
    }

    /// `heads` are the blocks of the suspend points.
    pub fn belongs_in_frame(&self, f: &Function, flow: &Flow, heads: &[Block]) -> bool {
        let touched = |event| if matches!(event, Event::Start | Event::End) { Effect::Clears } else { Effect::Sets };
        let wanted = |event| if event == Event::Access { Effect::Sets } else { Effect::Clears };
        if self.spans_suspend(f, flow, heads, touched, wanted) {
            return true;
        }
        // Older front ends do not mark the object that the ramp returns, but only the ramp reads it, after the end.
        if !self.escapes || self.accesses().any(|access| flow.is_past_end(f.block_of(access))) {
            return false;
        }
        let may_be_used = |event| if event == Event::End { Effect::Keeps } else { Effect::Sets };
        self.flows_to(f, flow, touched, |block| flow.ends_in_suspend(block))
            || (self.is_remembered && self.spans_suspend(f, flow, heads, may_be_used, may_be_used))
    }

    pub fn may_move(&self) -> bool {
        !self.must_stay_on_stack
    }

    fn lifetime(event: Event) -> Effect {
        match event {
            Event::Start => Effect::Sets,
            Event::End => Effect::Clears,
            _ => Effect::Keeps,
        }
    }

    /// Whether its lifetime can start in one part and go on in another.
    pub fn is_alive_at_suspend(&self, f: &Function, flow: &Flow) -> bool {
        self.flows_to(f, flow, Slot::lifetime, |block| flow.ends_in_suspend(block))
    }

    /// `None` for a slot that is always alive.
    pub fn extent(&self, f: &Function, flow: &Flow) -> Option<Extent> {
        let starts = self.events.iter().filter(|(_, event)| *event == Event::Start);
        let starts: FxHashSet<Block> = starts.map(|&(inst, _)| f.block_of(inst)).collect();
        if starts.is_empty() {
            return None;
        }
        let mut blocks: FxHashSet<Block> = self.events.iter().map(|&(inst, _)| f.block_of(inst)).collect();
        self.flows_to(f, flow, Slot::lifetime, |block| {
            blocks.insert(block);
            false
        });
        Some(Extent { starts, blocks })
    }

    pub fn pointers(&self) -> impl Iterator<Item = Value> {
        std::iter::once(&self.alloca).chain(&self.derived).map(|&inst| inst.into())
    }
}

/// The blocks in which slots come to life, and those in which they are alive at some time.
pub struct Extent {
    starts: FxHashSet<Block>,
    blocks: FxHashSet<Block>,
}

impl Extent {
    /// Of two slots that are alive at once, one was alive when the other started.
    pub fn overlaps(&self, other: &Extent) -> bool {
        !self.starts.is_disjoint(&other.blocks) || !other.starts.is_disjoint(&self.blocks)
    }

    pub fn absorb(&mut self, other: Extent) {
        self.starts.extend(other.starts);
        self.blocks.extend(other.blocks);
    }
}
