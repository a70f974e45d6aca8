//! Writing the vector loops.

mod accesses;

use inbounds_ir::{
    Block, Flags, Function, Inst, IntPredicate, Intrinsic, Module, Opcode, Operation, RecordKind, Type, Value,
};
use smallvec::SmallVec;

use super::body::{Body, Carried, Guard, Kind, Node, Rank};
use super::cost::Widths;
use super::dependence::Dependences;
use super::lanes::shuffle;
use super::reduction::{Combination, Reduction};
use crate::edit::Build;
use crate::edit::cloner::Cloner;
use crate::edit::{Builder, Position};
use crate::loops::detour::{Detour, Stage, Trips, Values};
use crate::loops::expand::{Expander, advance};
use crate::loops::hints::Hints;
use crate::loops::nest::{Nest, Shape};

/// All that has been decided about one loop.
pub struct Plan {
    pub shape: Shape,
    pub body: Body,
    pub trips: Trips,
    pub dependences: Dependences,
    pub widths: Widths,
}

pub fn emit(m: &Module, f: &mut Function, nest: &Nest, plan: &Plan) {
    let Plan { shape, body, trips, dependences, widths } = plan;
    let latch = shape.latch.expect("one back edge");
    let hints = Hints::of(m, f, latch);
    let properties = || hints.with(&["isvectorized", "unroll.runtime.disable"]);
    let mut expander = Expander::new(m, shape.preheader);
    let mut count = expander.expand(f, &trips.formula);
    let is_carried = |inst| f.phis(shape.header).any(|phi| f.incoming_value(phi, latch) == inst);
    let finishes = trips.exit.is_some()
        && !body.needs_spare_iteration
        && nest.insts(f, shape.of).all(|inst| is_carried(inst) || !nest.escapes(f, shape.of, inst));
    if trips.exit.is_some() && !finishes {
        // The last iteration is left to the original loop, which computes everything.
        let mut b = expander.builder(f);
        count = b.binary(Opcode::Add, count, m.int(b.ty(count), -1));
    } else if body.needs_spare_iteration {
        let mut b = expander.builder(f);
        let ty = b.ty(count);
        count = b.intrinsic(Intrinsic::USubSat, Flags::empty(), ty, &[count, m.int(ty, 1)]);
    }
    let mut detour = Detour::open(m, f, nest, *shape, count, finishes);
    let iterations = u64::from(widths.lanes * widths.parts);
    detour.bypass_below(f, widths.epilogue_lanes.map_or(iterations, u64::from));
    expander.move_to(detour.block);
    if let Some(may_overlap) = dependences.emit_checks(f, &mut expander, body, count, iterations) {
        detour.bypass_if(f, may_overlap);
        expander.move_to(detour.block);
    }
    forget_variables(m, f, nest, *shape, f.terminator(detour.block));
    let bases: Values = dependences.addresses().map(|address| expander.expand(f, address)).collect();
    let start = |node: &Node| match &node.kind {
        Kind::Counter(start, _) => expander.expand(f, start),
        _ => Value::NONE,
    };
    let starts: Vec<Value> = body.nodes.iter().map(start).collect();
    let progression = |(carried, &first): (&Carried, &Value)| match carried {
        Carried::Induction(step) => [first, expander.expand(f, step)],
        Carried::LastMatch { start, step, .. } => [start, step].map(|formula| expander.expand(f, formula)),
        _ => [Value::NONE; 2],
    };
    let progressions: Vec<[Value; 2]> = body.carried.iter().zip(&detour.state).map(progression).collect();
    for (lanes, parts) in
        std::iter::once((widths.lanes, widths.parts)).chain(widths.epilogue_lanes.map(|lanes| (lanes, 1)))
    {
        let stage = detour.begin_stage(f, (lanes * parts).into(), "vector", properties());
        let work_end = detour.work_end(f, stage);
        let location = f.location(f.terminator(latch));
        let b = Builder { m, f, position: Position::Before(work_end), location };
        let addresses = vec![Value::NONE; bases.len()];
        let mut writer = Writer {
            b,
            plan,
            detour: &detour,
            stage,
            work_end,
            lanes,
            parts,
            bases: &bases,
            addresses,
            values: Vec::new(),
            partials: Vec::new(),
            waiting: Vec::new(),
        };
        for ((node, &start), is_needed) in body.nodes.iter().zip(&starts).zip(body.needed()) {
            let values = if is_needed { writer.node(node, start) } else { Values::new() };
            writer.values.push(values);
        }
        let stage = writer.stage;
        let last = writer.finish(latch, &progressions);
        detour.end_stage(f, stage, &last);
    }
    detour.close(f, properties());
}

/// The variables that a loop changes have no one value in a vector loop, which begins below `place`.
fn forget_variables(m: &Module, f: &mut Function, nest: &Nest, shape: Shape, place: Inst) {
    if !f.has_debug_records() {
        return;
    }
    let records = nest.insts(f, shape.of).flat_map(|inst| f.records(inst)).map(|(_, record)| record.clone());
    for mut record in records.filter(|record| record.kind == RecordKind::Value).collect::<Vec<_>>() {
        record.operands_mut().for_each(|value| *value = m.poison(f.type_of(m, *value)));
        f.push_record(place, record);
    }
}

struct Writer<'a, 'b> {
    b: Builder<'a>,
    plan: &'b Plan,
    detour: &'b Detour<'b>,
    stage: Stage,
    work_end: Inst,
    lanes: u32,
    parts: u32,
    /// The address of each group in the first iteration, and in the first of those at hand.
    bases: &'b [Value],
    addresses: Vec<Value>,
    /// The parts of each node.
    values: Vec<Values>,
    /// The phis of partial results, with the index of the scalar phi.
    partials: Vec<(usize, Values)>,
    waiting: Vec<WaitingStore>,
}

/// A store that waits for the rest of its record.
struct WaitingStore {
    access: usize,
    parts: Values,
}

impl Writer<'_, '_> {
    fn vector(&self, ty: Type) -> Type {
        self.b.m.vector_type(ty, self.lanes, false)
    }

    fn within<T>(&mut self, block: Block, work: impl FnOnce(&mut Self) -> T) -> T {
        self.b.position = Position::Before(self.b.f.terminator(block));
        let result = work(self);
        self.b.position = Position::Before(self.work_end);
        result
    }

    /// Nothing in the body is simplified, since its phis are incomplete for a time.
    fn add(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
        self.b.insert(Operation::new(opcode, ty), operands).into()
    }

    fn lane_constants(&self, ty: Type, number: impl Fn(i64) -> i64) -> Value {
        let members: SmallVec<[Value; 16]> =
            (0..self.lanes.into()).map(|lane| self.b.m.int(ty, number(lane))).collect();
        self.b.m.aggregate(self.vector(ty), &members)
    }

    /// A vector of `len` lanes, each from the place in `first` and `second` that `source` gives.
    fn pick(&mut self, first: Value, second: Option<Value>, len: u32, source: impl Fn(u32) -> u32) -> Value {
        shuffle(&mut self.b, first, second, (0..len).map(source))
    }

    fn shuffle(&mut self, first: Value, second: Option<Value>, source: impl Fn(u32) -> u32) -> Value {
        self.pick(first, second, self.lanes, source)
    }

    fn with_lane(&mut self, vector: Value, lane: u32, value: Value) -> Value {
        self.add(Opcode::InsertElement, self.b.ty(vector), &[vector, value, self.b.m.int(Type::I64, lane.into())])
    }

    fn lane(&mut self, vector: Value, lane: u32) -> Value {
        let m = self.b.m;
        self.add(Opcode::ExtractElement, m.scalar_type(self.b.ty(vector)), &[vector, m.int(Type::I64, lane.into())])
    }

    fn splat(&mut self, value: Value) -> Value {
        let m = self.b.m;
        let ty = self.vector(self.b.ty(value));
        if value.is_zero() || m.as_int(value).is_some() || m.as_float(value).is_some() {
            return m.splat(ty, value);
        }
        let first = self.with_lane(m.poison(ty), 0, value);
        self.shuffle(first, None, |_| 0)
    }

    fn phi(&mut self, start: Value) -> Inst {
        let ty = self.b.ty(start);
        self.b.f.insert_phi(self.stage.body, ty, &[start, self.stage.before.into()])
    }

    fn each_part(&mut self, mut make: impl FnMut(&mut Self, usize) -> Value) -> Values {
        (0..self.parts as usize).map(|part| make(self, part)).collect()
    }

    fn node(&mut self, node: &Node, start: Value) -> Values {
        let m = self.b.m;
        let ty = self.vector(node.ty);
        let before = self.stage.before;
        let inputs = |this: &Self, part: usize| -> Values {
            node.inputs.iter().map(|&input| this.values[input][part]).collect()
        };
        match node.kind {
            Kind::Invariant(value) => {
                Values::from_elem(self.within(before, |this| this.splat(value)), self.parts as usize)
            }
            Kind::Counter(_, 0) => {
                Values::from_elem(self.within(before, |this| this.splat(start)), self.parts as usize)
            }
            Kind::Counter(_, step) => self.counter(node.ty, start, step),
            Kind::Partial(index) => {
                let (start, identity) = match self.plan.body.carried[index] {
                    Carried::Reduction(reduction, _) => (self.detour.state[index], reduction.identity(m, node.ty)),
                    _ => (m.zero(node.ty), None),
                };
                let rest = self.within(before, |this| this.splat(identity.unwrap_or(start)));
                let first = match identity {
                    Some(identity) if identity != start => self.within(before, |this| this.with_lane(rest, 0, start)),
                    _ => rest,
                };
                let phis = self.each_part(|this, part| this.phi(if part == 0 { first } else { rest }).into());
                self.partials.push((index, phis.clone()));
                phis
            }
            Kind::Delayed(index) => {
                let start = self.detour.state[index];
                let last = self.lanes - 1;
                let start = self.within(before, |this| this.with_lane(m.poison(ty), last, start));
                let phi = self.phi(start);
                let current = self.values[node.inputs[0]].clone();
                self.b.f.add_incoming(phi, current[current.len() - 1], self.stage.body);
                self.each_part(|this, part| {
                    let earlier = if part == 0 { phi.into() } else { current[part - 1] };
                    this.shuffle(earlier, Some(current[part]), |lane| lane + last)
                })
            }
            Kind::Load(index) if self.plan.body.accesses[index].guard == Guard::Masked => {
                self.each_part(|this, part| this.masked_load(index, node.ty, inputs(this, part)[0], part))
            }
            Kind::Gather(gather) => self.each_part(|this, part| {
                let inputs = inputs(this, part);
                this.gather(gather, node.ty, inputs[0], inputs[1])
            }),
            Kind::Exit => {
                let any = Reduction { combination: Combination::Binary(Opcode::Or), flags: Flags::empty() };
                let leaves = any.finish(&mut self.b, Type::I1, &self.values[node.inputs[0]]);
                self.stage = self.detour.leave_if(self.b.f, self.stage, leaves);
                Values::new()
            }
            Kind::Load(index) => self.each_part(|this, part| this.load(index, node.ty, part)),
            Kind::Store(index) if let Some(record) = self.plan.body.accesses[index].record => {
                self.waiting.push(WaitingStore { access: index, parts: self.values[node.inputs[0]].clone() });
                self.store_records(index, record);
                Values::new()
            }
            Kind::Store(index) => {
                for part in 0..self.parts as usize {
                    match inputs(self, part)[..] {
                        [vector, mask] => self.masked_store(index, vector, mask, part),
                        ref inputs => self.store(index, inputs[0], part),
                    }
                }
                Values::new()
            }
            Kind::Operation(operation) => {
                let operation = operation.with_type(ty);
                if node.inputs.iter().all(|&input| self.plan.body.invariant(input).is_some()) {
                    let value = self.within(before, |this| this.b.insert(operation, &inputs(this, 0)));
                    return Values::from_elem(value.into(), self.parts as usize);
                }
                self.each_part(|this, part| this.b.insert(operation, &inputs(this, part)).into())
            }
            Kind::Call(intrinsic, flags, last) => self.each_part(|this, part| {
                let args: Values = inputs(this, part).into_iter().chain(last).collect();
                let call = this.b.call_intrinsic(intrinsic, ty, &args);
                this.b.f.set_flags(call, flags);
                call.into()
            }),
        }
    }

    fn counter(&mut self, ty: Type, start: Value, step: i64) -> Values {
        let m = self.b.m;
        let vector = self.vector(ty);
        let lanes = i64::from(self.lanes);
        let first = self.within(self.stage.before, |this| {
            let done = this.b.resize(this.detour.done, ty);
            let passed = this.b.binary(Opcode::Mul, done, m.int(ty, step));
            let start = this.b.binary(Opcode::Add, start, passed);
            let start = this.splat(start);
            let offsets = this.lane_constants(ty, |lane| lane.wrapping_mul(step));
            this.b.binary(Opcode::Add, start, offsets)
        });
        let phi = self.phi(first);
        let ahead = |this: &mut Self, parts: usize| match parts {
            0 => phi.into(),
            _ => this.add(
                Opcode::Add,
                vector,
                &[phi.into(), m.splat(vector, m.int(ty, step.wrapping_mul(lanes * parts as i64)))],
            ),
        };
        let values = self.each_part(ahead);
        let next = ahead(self, self.parts as usize);
        self.b.f.add_incoming(phi, next, self.stage.body);
        values
    }

    fn after_iterations(&mut self, [start, step]: [Value; 2], iterations: Value) -> Value {
        let ty = self.b.ty(step);
        let iterations = self.b.resize(iterations, ty);
        let passed = self.b.binary(Opcode::Mul, iterations, step);
        advance(&mut self.b, start, passed)
    }

    /// Of the iterations that the lanes of `node` have noted, the one that the original loop would have.
    fn matching_iteration(&mut self, node: usize, rank: Option<Rank>) -> Value {
        let ty = self.plan.body.nodes[node].ty;
        let mut iterations = self.values[node].clone();
        let takes_first = rank.is_some_and(|rank| rank.takes_first);
        if let Some(rank) = rank
            && let Carried::Reduction(reduction, extremes) = self.plan.body.carried[rank.extreme]
        {
            let extreme = reduction.finish(&mut self.b, self.plan.body.nodes[extremes].ty, &self.values[extremes]);
            let extreme = self.splat(extreme);
            let never = self.b.m.int(self.vector(ty), if takes_first { -1 } else { 0 });
            for (iteration, &own) in iterations.iter_mut().zip(&self.values[extremes]) {
                let holds_it = self.b.compare(IntPredicate::Eq, own, extreme);
                *iteration = self.b.select(holds_it, *iteration, never);
            }
        }
        let choice = if takes_first { Intrinsic::UMin } else { Intrinsic::UMax };
        Reduction { combination: Combination::Extreme(choice), flags: Flags::empty() }.finish(
            &mut self.b,
            ty,
            &iterations,
        )
    }

    /// Closes the phis of reductions, and finds what the last iteration passes to each phi of the original loop.
    fn finish(mut self, latch: Block, progressions: &[[Value; 2]]) -> Cloner<'static> {
        let mut last = Cloner::default();
        let Stage { body, after, end, .. } = self.stage;
        for (index, phis) in std::mem::take(&mut self.partials) {
            let (Carried::Reduction(_, node) | Carried::LastMatch { node, .. }) = self.plan.body.carried[index] else {
                continue;
            };
            for (phi, &next) in phis.iter().filter_map(|phi| phi.as_inst()).zip(&self.values[node]) {
                self.b.f.add_incoming(phi, next, body);
            }
        }
        self.b.position = Position::Before(self.b.f.terminator(after));
        for (index, (&phi, carried)) in self.detour.phis.iter().zip(&self.plan.body.carried).enumerate() {
            let next = self.b.f.incoming_value(phi, latch);
            let ty = self.b.f.result_type(phi);
            let value = match *carried {
                Carried::Induction(_) => self.after_iterations(progressions[index], end),
                Carried::LastMatch { node, rank, .. } => {
                    let ty = self.plan.body.nodes[node].ty;
                    let iteration = self.matching_iteration(node, rank);
                    let is_none =
                        self.b.build(Operation::icmp(IntPredicate::Eq, Type::I1), &[iteration, self.b.m.zero(ty)]);
                    let iterations = self.b.binary(Opcode::Add, iteration, self.b.m.int(ty, -1));
                    let found = self.after_iterations(progressions[index], iterations);
                    self.add(Opcode::Select, self.b.ty(found), &[is_none, self.detour.state[index], found])
                }
                Carried::Reduction(reduction, node) => reduction.finish(&mut self.b, ty, &self.values[node]),
                Carried::Delay(node) if let Some(value) = self.plan.body.invariant(node) => value,
                Carried::Delay(node) => self.lane(self.values[node][self.parts as usize - 1], self.lanes - 1),
            };
            last.set(next, value);
        }
        last
    }
}
