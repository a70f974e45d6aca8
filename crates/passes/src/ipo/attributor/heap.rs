//! Moves small allocations that do not outlive their function to the stack.

use inbounds_analysis::allocation::{Allocation, freed_pointer};
use inbounds_analysis::pointer::strip_constant_offset;
use inbounds_ir::{Align, AttrKind, Block, DomTree, Function, GlobalId, Inst, Intrinsic, Module, Opcode, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::{frees, holders};
use super::points_to::{Origin, PointsTo};
use super::targets::Targets;
use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::branches::remove_unwind_edge;
use crate::edit::cleanup::clear_tail_marks;
use crate::ipo::function_attrs::{may_reenter, may_synchronize};
use crate::ipo::program::{Program, Site, body, edit_body, may_change};
use crate::log::Log;

const SIZE_LIMIT: u64 = 128;
/// The most that one function's frame may grow in one round.
const FRAME_LIMIT: u64 = 1024;
/// How many calls are searched for the ways into a function that reads a variable.
const CALLER_BUDGET: usize = 32;

/// An allocation, the size and alignment of its slot, and the calls that free it.
pub type Move = (Site, (u64, Align), Vec<Site>);

struct Survey<'a> {
    m: &'a Module,
    program: &'a Program,
    points_to: &'a PointsTo,
    holders: Vec<Vec<(usize, usize)>>,
    frees: FxHashMap<usize, Vec<(Site, Targets)>>,
}

/// What is needed of the function that an allocation is in.
struct Frame {
    id: GlobalId,
    dom: DomTree,
    in_cycle: FxHashSet<Block>,
    has_unusual_calls: bool,
    /// Whether no other call of it can run, or be observed, while one is under way.
    runs_alone: bool,
    added_bytes: u64,
}

impl Frame {
    fn new(m: &Module, f: &Function) -> Frame {
        let dom = DomTree::new(f);
        // Every cycle lies between the ends of an edge that goes back in reverse postorder, or of several that overlap.
        let order = dom.reverse_postorder();
        let mut in_cycle = FxHashSet::default();
        let mut reach = usize::MAX;
        for (index, &block) in order.iter().enumerate().rev() {
            reach = f.successors(block).map(|next| dom.rpo_index(next)).fold(reach, usize::min);
            in_cycle.extend((reach <= index).then_some(block));
        }
        let is_unusual =
            |inst| f.as_call(m, inst).is_some_and(|call| call.has(AttrKind::ReturnsTwice) || f.is_must_tail(inst));
        let has_unusual_calls = f.insts_by_id().any(is_unusual);
        let is_allocator = |inst| Allocation::of(m, f, inst).is_some() || freed_pointer(m, f, inst).is_some();
        let runs_alone =
            f.insts_by_id().all(|inst| is_allocator(inst) || !(may_synchronize(m, f, inst) || may_reenter(m, f, inst)));
        Frame { id: f.id(), dom, in_cycle, has_unusual_calls, runs_alone, added_bytes: 0 }
    }
}

/// Reasons are only reported in the first round, since they would repeat.
pub fn plan(m: &Module, program: &Program, points_to: &PointsTo, reports_misses: bool, log: &mut Log) -> Vec<Move> {
    let survey = Survey { m, program, points_to, holders: holders(points_to), frees: frees(m, points_to) };
    let mut moves = Vec::new();
    let mut frame = None::<Frame>;
    for (object, site) in
        points_to.objects.iter().enumerate().filter_map(|(index, object)| {
            if let Origin::Heap(site) = object.origin { Some((index, site)) } else { None }
        })
    {
        let f = body(m, site.0);
        frame.take_if(|frame| frame.id != site.0);
        let verdict = survey.judge(f, frame.get_or_insert_with(|| Frame::new(m, f)), object, site.1);
        match verdict {
            Ok((size, _)) => {
                log.remark(m, f, site.1, true, format_args!("moved an allocation of {size} bytes to the stack"))
            }
            Err(reason) if reports_misses => {
                log.remark(m, f, site.1, false, format_args!("an allocation stays on the heap: {reason}"))
            }
            Err(_) => {}
        }
        let frees = survey.frees.get(&object).into_iter().flatten().map(|free| free.0);
        moves.extend(verdict.map(|layout| (site, layout, frees.collect::<Vec<_>>())));
    }
    log.count("allocations moved to the stack", moves.len());
    moves
}

pub fn move_to_stack(m: &mut Module, moves: Vec<Move>) {
    let mut cleared = FxHashSet::default();
    for ((id, call), (size, align), frees) in moves {
        frees.into_iter().for_each(|(id, free)| edit_body(m, id, |m, f| erase_call(m, f, free)));
        edit_body(m, id, |m, f| {
            if f.is_live(call) {
                replace_by_slot(m, f, call, size, align);
            }
            if cleared.insert(id) {
                clear_tail_marks(f);
            }
        });
    }
}

fn erase_call(m: &Module, f: &mut Function, call: Inst) {
    if f.opcode(call) == Opcode::Invoke {
        remove_unwind_edge(m, f, call);
    }
    f.erase(call);
}

fn replace_by_slot(m: &Module, f: &mut Function, call: Inst, size: u64, align: Align) {
    let is_zeroed = Allocation::of(m, f, call).is_some_and(|allocation| allocation.is_zeroed);
    let top = f.first_non_phi(f.entry());
    let ty = f.result_type(call);
    let builder = &mut Builder::before(m, f, call);
    let slot = builder.alloca(top, m.array_type(Type::I8, size), align, ty);
    if is_zeroed {
        let args = [slot.into(), m.int(Type::I8, 0), m.int(Type::I64, size as i64), Value::FALSE];
        builder.call_with_aligns(Intrinsic::MemSet, Type::VOID, &args, &[align]);
    }
    f.derive_name(slot.into(), call.into(), ".h2s");
    f.replace_uses(call, slot);
    erase_call(m, f, call);
}

impl Survey<'_> {
    /// The size and the alignment of the slot, or the reason why there is none.
    fn judge(&self, f: &Function, frame: &mut Frame, object: usize, call: Inst) -> Result<(u64, Align), &'static str> {
        let m = self.m;
        let facts = &self.points_to.objects[object];
        let require = |holds: bool, reason| if holds { Ok(()) } else { Err(reason) };
        let allocation = Allocation::of(m, f, call).ok_or("it is no allocation")?;
        let (size, align) = allocation.size.zip(allocation.align).ok_or("its size or alignment is not a constant")?;
        require((1..=SIZE_LIMIT).contains(&size) && align.bytes() <= SIZE_LIMIT, "it is empty or over 128 bytes")?;
        require(
            may_change(m, f.id()) && !frame.has_unusual_calls,
            "its function is optnone or has a musttail or returns_twice call",
        )?;
        require(
            f.result_type(call) == Type::ptr(m.layout.alloca_address_space),
            "the stack is in another address space",
        )?;
        require(
            frame.dom.is_reachable(f.block_of(call)) && !frame.in_cycle.contains(&f.block_of(call)),
            "it is in a loop",
        )?;
        require(!self.program.is_recursive(f.id()), "its function is recursive")?;
        require(!facts.escapes, "its address escapes")?;
        require(!facts.may_be_freed, "a callee may free it")?;
        let is_only_target = |(site, targets): &(Site, Targets)| {
            may_change(m, site.0) && !targets.unknown && targets.known[..] == [(object, Some(0))]
        };
        require(
            self.frees.get(&object).is_none_or(|frees| frees.iter().all(is_only_target)),
            "it is freed by a call that may free something else",
        )?;
        let is_returned = self.points_to.targets(m, f, Value::NONE).has(object);
        require(
            !is_returned && self.holders[object].iter().all(|&(holder, cell)| self.forgets(f, frame, holder, cell)),
            "it may outlive its function",
        )?;
        require(frame.added_bytes + size <= FRAME_LIMIT, "its function's frame has grown enough")?;
        frame.added_bytes += size;
        Ok((size, align))
    }

    /// Whether what one call of `f` stores in a cell is never read once that call has returned.
    fn forgets(&self, f: &Function, frame: &Frame, holder: usize, cell: usize) -> bool {
        match self.points_to.objects[holder].origin {
            Origin::Slot(site) => site.0 == f.id() && (frame.runs_alone || self.holders[holder].is_empty()),
            Origin::Variable(id) => frame.runs_alone && self.is_set_before_use(f, frame, id, holder, cell),
            _ => false,
        }
    }

    /// Whether every load of a variable's cell happens within a call of `f`, after that call has stored to it.
    fn is_set_before_use(&self, f: &Function, frame: &Frame, variable: GlobalId, holder: usize, cell: usize) -> bool {
        let m = self.m;
        let sets_cell = |&inst: &Inst| {
            f.matching(inst.into(), Opcode::Store).is_some_and(|[value, pointer]| {
                let (base, offset) = strip_constant_offset(m, f, pointer);
                base.as_global() == Some(variable)
                    && f.type_of(m, value) == Type::PTR
                    && self.points_to.pointer_cell(m, holder, offset) == Some(cell)
            })
        };
        let Some(store) = f.all_insts().take(4096).find(sets_cell) else { return false };
        let mut pending = self.points_to.cells[cell].loads.clone();
        let mut budget = CALLER_BUDGET;
        while let Some((id, inst)) = pending.pop() {
            if id != f.id() && self.program.is_closed(id) && self.program.callers(id).len() <= budget {
                budget -= self.program.callers(id).len();
                pending.extend(self.program.callers(id));
            } else if id != f.id() || !frame.dom.is_available_at(f, store.into(), inst) {
                return false;
            }
        }
        true
    }
}
