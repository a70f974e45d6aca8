//! Constants and ranges across functions, together with which blocks can run at all.

use inbounds_analysis::call_graph::globals_in_constant;
use inbounds_analysis::paths::Paths;
use inbounds_analysis::range::Range;
use inbounds_analysis::{Fact, Query, fold};
use inbounds_ir::{Block, DomTree, Function, GlobalId, HandleSet, Inst, Module, Opcode, ThreadLocal, Value};
use rustc_hash::FxHashSet;

use crate::edit::branches::target_for;
use crate::ipo::program::{Program, body, is_transparent, slot};

/// How often a range may grow before it is given up, which ends the walk round a loop.
const WIDENINGS: u8 = 6;
/// How many blocks are searched for the conditions that decide a comparison.
const PATH_BUDGET: usize = 48;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// No value has arrived yet.
    Unreached,
    /// `.1` says that undef has arrived too, for which the constant can stand but a range cannot.
    Constant(Value, bool),
    /// An index into the table of ranges, and how often the range has grown.
    Within(u32, u8),
    Any,
}

#[derive(Default)]
pub struct Frame {
    /// For the result, the arguments and the instructions.
    pub states: Vec<State>,
    pub live: HandleSet<Block>,
    live_edges: FxHashSet<(Block, Block)>,
}

pub const RESULT: usize = 0;

/// What is solved: a whole program, or one function whose callees are unknown.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    Program(&'a Program),
    Function(&'a Function, &'a DomTree),
}

impl<'a> Scope<'a> {
    fn index(self, id: GlobalId) -> usize {
        if let Scope::Program(_) = self { id.index() } else { 0 }
    }

    fn body(self, m: &'a Module, id: GlobalId) -> &'a Function {
        if let Scope::Function(f, _) = self { f } else { body(m, id) }
    }

    fn program(self) -> Option<&'a Program> {
        if let Scope::Program(program) = self { Some(program) } else { None }
    }
}

pub struct Solver<'a> {
    m: &'a Module,
    scope: Scope<'a>,
    frames: Vec<Frame>,
    ranges: Vec<Range>,
    changed: Vec<(GlobalId, Value)>,
    entered: Vec<(GlobalId, Block)>,
}

/// Whether a constant means the same on every thread.
pub fn is_shareable(m: &Module, constant: Value) -> bool {
    let mut is_shareable = true;
    globals_in_constant(m, constant, &mut Default::default(), &mut |id| {
        is_shareable &= m.global(id).thread_local == ThreadLocal::No
    });
    is_shareable
}

impl<'a> Solver<'a> {
    /// A frame for each global, or the one of the function, and the ranges that their states refer to.
    pub fn solve(m: &'a Module, scope: Scope<'a>) -> (Vec<Frame>, Vec<Range>) {
        let frame = |f: &Function| Frame {
            states: vec![State::Unreached; 1 + f.value_capacity()],
            live: f.block_set(),
            live_edges: FxHashSet::default(),
        };
        let (frames, roots): (Vec<Frame>, Vec<&Function>) = match scope {
            Scope::Function(f, _) => (vec![frame(f)], vec![f]),
            Scope::Program(program) => (
                (0..m.global_capacity())
                    .map(|index| m.body(GlobalId::from_index(index)).map(frame).unwrap_or_default())
                    .collect(),
                program.functions().filter(|&id| !program.is_closed(id)).map(|id| body(m, id)).collect(),
            ),
        };
        let mut solver = Solver { m, scope, frames, ranges: Vec::new(), changed: Vec::new(), entered: Vec::new() };
        for f in roots {
            (0..f.arg_count()).for_each(|index| solver.merge(f, Value::arg(index), State::Any));
            solver.enter(f, f.entry());
        }
        solver.drain();
        (solver.frames, solver.ranges)
    }

    fn drain(&mut self) {
        let m = self.m;
        let scope = self.scope;
        loop {
            if let Some((id, value)) = self.changed.pop() {
                let f = scope.body(m, id);
                if value.is_none()
                    && let Some(program) = scope.program()
                {
                    program.callers(id).iter().for_each(|&(caller, call)| self.revisit(scope.body(m, caller), call));
                }
                for entry in f.uses(value) {
                    match f.opcode(entry.user) {
                        Opcode::Phi
                            if self.frames[self.scope.index(id)]
                                .live_edges
                                .contains(&(f.use_block(entry), f.block_of(entry.user))) =>
                        {
                            self.merge(f, entry.user.into(), self.state(f, value));
                        }
                        _ => self.revisit(f, entry.user),
                    }
                }
            } else if let Some((id, block)) = self.entered.pop() {
                scope.body(m, id).insts(block).for_each(|inst| self.revisit(scope.body(m, id), inst));
            } else {
                return;
            }
        }
    }

    fn enter(&mut self, f: &Function, block: Block) {
        if self.frames[self.scope.index(f.id())].live.insert(block) {
            self.entered.push((f.id(), block));
        }
    }

    fn take_edge(&mut self, f: &Function, from: Block, to: Block) {
        if self.frames[self.scope.index(f.id())].live_edges.insert((from, to)) {
            f.phis(to).for_each(|phi| self.merge(f, phi.into(), self.state(f, f.incoming_value(phi, from))));
            self.enter(f, to);
        }
    }

    fn state(&self, f: &Function, value: Value) -> State {
        match slot(f, value) {
            Some(slot) => self.frames[self.scope.index(f.id())].states[slot],
            None if value.is_constant() && (self.scope.program().is_none() || is_shareable(self.m, value)) => {
                State::Constant(value, value.is_undef())
            }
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
        let old = self.frames[self.scope.index(f.id())].states[slot];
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
            self.frames[self.scope.index(f.id())].states[slot] = merged;
            self.changed.push((f.id(), value));
        }
    }

    fn revisit(&mut self, f: &Function, inst: Inst) {
        let m = self.m;
        let block = f.block_of(inst);
        let opcode = f.opcode(inst);
        if !self.frames[self.scope.index(f.id())].live.contains(block) || opcode == Opcode::Phi {
            return;
        }
        if opcode.is_terminator() {
            self.visit_terminator(f, inst);
        }
        let state = match f.as_call(m, inst).and_then(|call| Some((self.scope.program()?, call, m.body(call.target?)?)))
        {
            Some((program, call, callee)) => {
                if program.is_closed(callee.id()) {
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
                    self.frames[self.scope.index(callee.id())].states[RESULT]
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
        let tested = match self.scope {
            Scope::Function(_, dom) if tested == State::Any && f.opcode(inst) == Opcode::CondBr => {
                let truth = Query::new(self.m, f).with_dom(dom).at(inst).known_truth(f.tested_value(inst));
                truth.map_or(tested, |holds| State::Constant(Value::bool(holds), false))
            }
            _ => tested,
        };
        let only_target = match (f.opcode(inst), tested) {
            (Opcode::Ret, _) => return self.merge(f, Value::NONE, tested),
            (Opcode::CondBr | Opcode::Switch, State::Unreached) => return,
            (Opcode::CondBr | Opcode::Switch, State::Constant(constant, _)) if constant.is_undef_or_poison() => return,
            (_, State::Constant(constant, _)) => target_for(self.m, f, inst, constant),
            _ => None,
        };
        let range = self.range(tested).or_else(|| Query::new(self.m, f).shallow().range(*f.operands(inst).first()?));
        match only_target {
            None if f.opcode(inst) == Opcode::Switch
                && let Some(range) = range =>
            {
                let m = self.m;
                let is_possible = |case: &(Value, Block)| {
                    m.as_int(case.0).and_then(|case| case.to_u128()).is_none_or(|case| range.contains(case))
                };
                let possible =
                    f.cases(inst).filter(is_possible).inspect(|case| self.take_edge(f, block, case.1)).count();
                if possible as u128 <= (range.umax - range.umin).min(range.smax.abs_diff(range.smin)) {
                    self.take_edge(f, block, f.default_target(inst));
                }
            }
            Some(target) => self.take_edge(f, block, target),
            None => f.successors(block).for_each(|target| self.take_edge(f, block, target)),
        }
    }

    /// The result of an operator that one constant operand settles.
    fn absorbed(&self, operation: &inbounds_ir::Operation, states: &[State]) -> Option<State> {
        states.iter().find_map(|&state| {
            let State::Constant(constant, _) = state else { return None };
            let settles = match operation.opcode {
                Opcode::And | Opcode::Mul => constant.is_zero(),
                Opcode::Or => self.m.as_splat_int(constant).is_some_and(|int| int.is_all_ones()),
                _ => false,
            };
            settles.then_some(State::Constant(constant, false))
        })
    }

    fn evaluate(&mut self, f: &Function, inst: Inst) -> State {
        let m = self.m;
        let operation = f.operation(inst);
        let states: smallvec::SmallVec<[State; 4]> =
            f.operands(inst).iter().map(|&operand| self.state(f, operand)).collect();
        if states.contains(&State::Unreached) {
            return State::Unreached;
        }
        let constant = |state: &State| if let State::Constant(constant, _) = state { Some(*constant) } else { None };
        let constants: Option<smallvec::SmallVec<[Value; 4]>> = states.iter().map(constant).collect();
        let fold = |constants: &[Value]| {
            let as_math = || inbounds_analysis::folded_math_of(m, f, inst, constants.get(1..=operation.arg_count())?);
            fold::operation(m, operation, constants)
                .or_else(|| if operation.opcode == Opcode::Call { as_math() } else { None })
        };
        if let Some(folded) = constants.and_then(|constants| fold(&constants)) {
            return self.state(f, folded);
        }
        if operation.opcode == Opcode::Select {
            let holds = constant(&states[0]).and_then(Value::as_bool);
            if holds.is_none() {
                self.merge(f, inst.into(), states[1]);
            }
            return states[if holds == Some(true) { 1 } else { 2 }];
        }
        let query = match self.scope {
            Scope::Function(_, dom) => Query::new(m, f).with_dom(dom).at(inst),
            Scope::Program(_) => Query::new(m, f).shallow(),
        };
        let compared = || {
            let (predicate, left, right) = f.as_icmp(inst.into())?;
            let holds = Paths::new(query, PATH_BUDGET).decide_at(Fact { predicate, left, right }, inst)?;
            Some(m.splat(operation.ty, Value::bool(holds)))
        };
        if let Some(constant) =
            query.dom.and_then(|_| query.simplify_inst(inst).filter(|value| value.is_constant()).or_else(compared))
        {
            return self.state(f, constant);
        }
        let range = |index: usize| {
            let solved = self.range(states[index]);
            let known = || match query.dom {
                Some(_) => Paths::new(query, PATH_BUDGET).range_at(f.operand(inst, index), inst),
                None => query.range(f.operand(inst, index)),
            };
            solved
                .map(|solved| query.dom.and_then(|_| known()).map_or(solved, |known| solved.both(known)))
                .or_else(known)
        };
        if let Some(state) = self.absorbed(operation, &states) {
            return state;
        }
        let width = if operation.ty.is_int() { query.width(inst.into()) } else { None };
        let computed = width.and_then(|width| match operation.opcode {
            opcode if opcode.is_int_binary() => Some(range(0)?.binary(opcode, operation.flags, range(1)?)),
            Opcode::ZExt => Some(range(0)?.zext(width)),
            Opcode::SExt => Some(range(0)?.sext(width)),
            Opcode::Trunc => Some(range(0)?.trunc(width)),
            Opcode::ICmp => Some(Range::exactly(range(0)?.compare(operation.predicate(), range(1)?)?.into(), 1)),
            _ => match f.intrinsic(m, inst).and_then(inbounds_analysis::intrinsics::min_max_predicate) {
                Some(predicate) => {
                    let a = range(1)?;
                    let b = range(2)?;
                    let wins = predicate.swapped().inverse();
                    [a.assuming(wins, b), b.assuming(wins, a)].into_iter().flatten().reduce(Range::either)
                }
                None => query.range(inst.into()),
            },
        });
        computed.map_or(State::Any, |range| self.within(range, 0))
    }
}
