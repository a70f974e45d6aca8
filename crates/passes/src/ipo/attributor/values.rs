//! Constants and ranges across functions, together with which blocks can run at all.

use inbounds_analysis::call_graph::globals_in_constant;
use inbounds_analysis::range::Range;
use inbounds_analysis::{Query, fold};
use inbounds_ir::{
    Attr, AttrKind, AttrSet, Block, Function, GlobalId, Inst, Int, Module, Opcode, TailKind, ThreadLocal, Value,
};
use rustc_hash::FxHashSet;

use super::program::{Program, body, edit_body, is_transparent, may_change, slot};
use crate::context::Log;
use crate::edit::branches::{cut_off, target_for};
use crate::edit::cleanup::erase_if_dead;

/// How often a range may grow before it is given up, which ends the walk round a loop.
const WIDENINGS: u8 = 6;

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// No value has arrived yet.
    Unreached,
    /// `.1` says that undef has arrived too, for which the constant can stand but a range cannot.
    Constant(Value, bool),
    /// An index into the table of ranges, and how often the range has grown.
    Within(u32, u8),
    Any,
}

#[derive(Default)]
struct Frame {
    /// For the result, the arguments and the instructions.
    states: Vec<State>,
    is_live: Vec<bool>,
    live_edges: FxHashSet<(Block, Block)>,
}

const RESULT: usize = 0;

struct Solver<'a> {
    m: &'a Module,
    program: &'a Program,
    frames: Vec<Frame>,
    ranges: Vec<Range>,
    changed: Vec<(GlobalId, Value)>,
    entered: Vec<(GlobalId, Block)>,
}

pub fn propagate(m: &mut Module, program: &Program, log: &mut Log) {
    let frame = |index| {
        m.body(GlobalId::from_index(index)).map_or_else(Frame::default, |f| Frame {
            states: vec![State::Unreached; 1 + f.arg_count() + f.inst_capacity()],
            is_live: vec![false; f.block_capacity()],
            live_edges: FxHashSet::default(),
        })
    };
    let frames = (0..m.global_capacity()).map(frame).collect();
    let mut solver = Solver { m, program, frames, ranges: Vec::new(), changed: Vec::new(), entered: Vec::new() };
    for f in program.functions().filter(|&id| !program.is_closed(id)).map(|id| body(m, id)) {
        (0..f.arg_count()).for_each(|index| solver.merge(f, Value::arg(index), State::Any));
        solver.enter(f, f.entry());
    }
    solver.solve();
    let Solver { frames, ranges, .. } = solver;
    for id in program
        .functions()
        .filter(|&id| may_change(m, id) && frames[id.index()].is_live[body(m, id).entry().index()])
        .collect::<Vec<_>>()
    {
        let frame = &frames[id.index()];
        let with_range = |set: AttrSet, state: State| match state {
            State::Within(range, _) if !m.attrs(set).has(AttrKind::Range) => {
                m.with_attrs(set, range_attr(ranges[range as usize]))
            }
            _ => set,
        };
        let attrs = m.edit_attr_list(m.function_info(id).attrs, |sets| {
            (0..body(m, id).arg_count())
                .for_each(|index| *sets.param_mut(index) = with_range(sets.param(index), frame.states[1 + index]));
            if is_transparent(m, id) {
                sets.result = with_range(sets.result, frame.states[RESULT]);
            }
        });
        m.function_info_mut(id).attrs = attrs;
        edit_body(m, id, |m, f| rewrite(m, f, frame, log));
    }
}

fn range_attr(range: Range) -> Option<Attr> {
    let is_unsigned_tighter = range.umax - range.umin <= range.smax.abs_diff(range.smin);
    let (first, last) =
        if is_unsigned_tighter { (range.umin, range.umax) } else { (range.smin as u128, range.smax as u128) };
    let (low, end) = (Int::from_u128(range.width, first), Int::from_u128(range.width, last.wrapping_add(1)));
    (low != end).then_some(Attr::Range(low, end))
}

fn rewrite(m: &Module, f: &mut Function, frame: &Frame, log: &mut Log) {
    let values: Vec<Value> = (0..f.arg_count()).map(Value::arg).chain(f.insts_by_id().map(Value::from)).collect();
    for value in values {
        let call = value
            .as_inst()
            .filter(|&inst| f.is_live(inst))
            .and_then(|inst| Some((f.as_call(m, inst)?, f.operation(inst).tail())));
        let returned = call.and_then(|(call, _)| call.returned_argument());
        let replacement = match slot(f, value).map(|slot| frame.states[slot]) {
            Some(State::Constant(constant, _)) => Some(constant),
            _ => returned.filter(|&arg| f.type_of(m, arg) == f.type_of(m, value) && arg != value),
        };
        if let Some(replacement) =
            replacement.filter(|_| f.is_used(value) && call.is_none_or(|call| call.1 != TailKind::MustTail))
        {
            f.replace_uses(value, replacement);
            erase_if_dead(m, f, value);
            log.count("values replaced", 1);
        }
    }
    for block in f.blocks().filter(|block| !frame.is_live[block.index()]).collect::<Vec<_>>() {
        if let Some(first) = f.insertion_point(block).filter(|&first| f.opcode(first) != Opcode::Unreachable) {
            cut_off(m, f, first);
            log.count("dead blocks emptied", 1);
        }
    }
}

/// Whether a constant means the same on every thread.
pub fn is_shareable(m: &Module, constant: Value) -> bool {
    let mut is_shareable = true;
    globals_in_constant(m, constant, &mut Default::default(), &mut |id| {
        is_shareable &= m.global(id).thread_local == ThreadLocal::No
    });
    is_shareable
}

impl Solver<'_> {
    fn solve(&mut self) {
        let m = self.m;
        loop {
            if let Some((id, value)) = self.changed.pop() {
                let f = body(m, id);
                if value.is_none() {
                    self.program.callers(id).iter().for_each(|&(caller, call)| self.revisit(body(m, caller), call));
                }
                for entry in f.uses(value) {
                    match f.opcode(entry.user) {
                        Opcode::Phi
                            if self.frames[id.index()]
                                .live_edges
                                .contains(&(f.use_block(entry), f.block_of(entry.user))) =>
                        {
                            self.merge(f, entry.user.into(), self.state(f, value));
                        }
                        _ => self.revisit(f, entry.user),
                    }
                }
            } else if let Some((id, block)) = self.entered.pop() {
                body(m, id).insts(block).for_each(|inst| self.revisit(body(m, id), inst));
            } else {
                return;
            }
        }
    }

    fn enter(&mut self, f: &Function, block: Block) {
        if !std::mem::replace(&mut self.frames[f.id().index()].is_live[block.index()], true) {
            self.entered.push((f.id(), block));
        }
    }

    fn take_edge(&mut self, f: &Function, from: Block, to: Block) {
        if self.frames[f.id().index()].live_edges.insert((from, to)) {
            f.phis(to).for_each(|phi| self.merge(f, phi.into(), self.state(f, f.incoming_value(phi, from))));
            self.enter(f, to);
        }
    }

    fn state(&self, f: &Function, value: Value) -> State {
        match slot(f, value) {
            Some(slot) => self.frames[f.id().index()].states[slot],
            None if value.is_constant() && is_shareable(self.m, value) => State::Constant(value, value.is_undef()),
            None => State::Any,
        }
    }

    fn range(&self, state: State) -> Option<Range> {
        match state {
            State::Constant(constant, false) => Range::of_int(&self.m.as_int(constant)?),
            State::Within(range, _) => Some(self.ranges[range as usize]),
            _ => None,
        }
    }

    fn within(&mut self, range: Range, widenings: u8) -> State {
        match range.constant() {
            Some(constant) => State::Constant(self.m.const_int(constant), false),
            None if range.is_full() || widenings > WIDENINGS => State::Any,
            None => {
                self.ranges.push(range);
                State::Within(self.ranges.len() as u32 - 1, widenings)
            }
        }
    }

    /// Adds a possibility to a value, or to the function's result for [`Value::NONE`].
    fn merge(&mut self, f: &Function, value: Value, new: State) {
        let slot = slot(f, value).unwrap_or(RESULT);
        let old = self.frames[f.id().index()].states[slot];
        let covers = |kept: Value, open: Value| {
            kept == open || open.is_poison() || (open.is_undef() && fold::is_well_defined(self.m, kept))
        };
        let merged = match (old, new) {
            (_, State::Unreached) | (State::Any, _) => old,
            (State::Unreached, State::Within(range, _)) => State::Within(range, 0),
            (State::Unreached, _) => new,
            (State::Constant(a, was_open), State::Constant(b, is_open)) if covers(a, b) || covers(b, a) => {
                State::Constant(if covers(a, b) { a } else { b }, was_open || is_open)
            }
            _ => match self.range(old).zip(self.range(new)) {
                Some((a, b)) if a.either(b) == a => old,
                Some((a, b)) => {
                    self.within(a.either(b), if let State::Within(_, widenings) = old { widenings + 1 } else { 0 })
                }
                None => State::Any,
            },
        };
        if merged != old {
            self.frames[f.id().index()].states[slot] = merged;
            self.changed.push((f.id(), value));
        }
    }

    fn revisit(&mut self, f: &Function, inst: Inst) {
        let (m, block, opcode) = (self.m, f.block_of(inst), f.opcode(inst));
        if !self.frames[f.id().index()].is_live[block.index()] || opcode == Opcode::Phi {
            return;
        }
        if opcode.is_terminator() {
            self.visit_terminator(f, inst);
        }
        let state = match f.as_call(m, inst).and_then(|call| Some((call, m.body(call.target?)?))) {
            Some((call, callee)) => {
                if self.program.is_closed(callee.id()) {
                    for index in 0..callee.arg_count() {
                        let is_copied = call.param_attrs(index).iter().any(|set| set.passes_copy());
                        self.merge(
                            callee,
                            Value::arg(index),
                            if is_copied { State::Any } else { self.state(f, call.args[index]) },
                        );
                    }
                    self.enter(callee, callee.entry());
                }
                if is_transparent(m, callee.id()) {
                    self.frames[callee.id().index()].states[RESULT]
                } else {
                    State::Any
                }
            }
            None if f.result_type(inst).is_void() || self.state(f, inst.into()) == State::Any => return,
            None => self.evaluate(f, inst),
        };
        self.merge(f, inst.into(), state);
    }

    fn visit_terminator(&mut self, f: &Function, inst: Inst) {
        let block = f.block_of(inst);
        let tested = f.operands(inst).first().map_or(State::Any, |&operand| self.state(f, operand));
        let only_target = match (f.opcode(inst), tested) {
            (Opcode::Ret, _) => return self.merge(f, Value::NONE, tested),
            (Opcode::CondBr | Opcode::Switch, State::Unreached) => return,
            (Opcode::CondBr | Opcode::Switch, State::Constant(constant, _)) if constant.is_undef_or_poison() => return,
            (_, State::Constant(constant, _)) => target_for(self.m, f, inst, constant),
            _ => None,
        };
        match only_target {
            Some(target) => self.take_edge(f, block, target),
            None => f.successors(block).for_each(|target| self.take_edge(f, block, target)),
        }
    }

    fn evaluate(&mut self, f: &Function, inst: Inst) -> State {
        let (m, operation) = (self.m, f.operation(inst));
        let states: smallvec::SmallVec<[State; 4]> =
            f.operands(inst).iter().map(|&operand| self.state(f, operand)).collect();
        if states.contains(&State::Unreached) {
            return State::Unreached;
        }
        let constant = |state: &State| if let State::Constant(constant, _) = state { Some(*constant) } else { None };
        let constants: Option<smallvec::SmallVec<[Value; 4]>> = states.iter().map(constant).collect();
        if let Some(folded) = constants.and_then(|constants| fold::operation(m, operation, &constants)) {
            return self.state(f, folded);
        }
        if operation.opcode == Opcode::Select {
            let holds = constant(&states[0]).and_then(Value::as_bool);
            if holds.is_none() {
                self.merge(f, inst.into(), states[1]);
            }
            return states[if holds == Some(true) { 1 } else { 2 }];
        }
        let query = Query::new(m, f).shallow();
        let range = |index: usize| self.range(states[index]).or_else(|| query.range(f.operand(inst, index)));
        let computed =
            query.width(inst.into()).filter(|_| operation.ty.is_int()).and_then(|width| match operation.opcode {
                opcode if opcode.is_int_binary() => Some(range(0)?.binary(opcode, operation.flags, range(1)?)),
                Opcode::ZExt => Some(range(0)?.zext(width)),
                Opcode::SExt => Some(range(0)?.sext(width)),
                Opcode::Trunc => Some(range(0)?.trunc(width)),
                Opcode::ICmp => Some(Range::exactly(range(0)?.compare(operation.predicate(), range(1)?)?.into(), 1)),
                _ => query.range(inst.into()),
            });
        computed.map_or(State::Any, |range| self.within(range, 0))
    }
}
