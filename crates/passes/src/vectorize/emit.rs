//! Writing the vector loops.

use inbounds_ir::{Block, Flags, Function, Inst, IntPredicate, Intrinsic, Module, Opcode, Operation, Sym, Type, Value};
use smallvec::SmallVec;

use super::body::{Access, Body, Carried, Kind, Node, Place, Record};
use super::cost::Widths;
use super::dependence::Dependences;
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
        && nest.insts(f, shape.of).all(|inst| is_carried(inst) || !nest.escapes(f, shape.of, inst));
    if trips.exit.is_some() && !finishes {
        // The last iteration is left to the original loop, which computes everything.
        let mut b = expander.builder(f);
        count = b.binary(Opcode::Add, count, m.int(b.ty(count), -1));
    }
    let mut detour = Detour::open(m, f, nest, *shape, count, finishes);
    let iterations = u64::from(widths.lanes * widths.parts);
    detour.bypass_below(f, widths.epilogue_lanes.map_or(iterations, u64::from));
    expander.move_to(detour.block);
    if let Some(may_overlap) = dependences.emit_checks(f, &mut expander, body, count, iterations) {
        detour.bypass_if(f, may_overlap);
        expander.move_to(detour.block);
    }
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
        for (node, &start) in body.nodes.iter().zip(&starts) {
            let values = writer.node(node, start);
            writer.values.push(values);
        }
        let last = writer.finish(latch, &progressions);
        detour.end_stage(f, stage, &last);
    }
    detour.close(f, properties());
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
        let m = self.b.m;
        let ty = self.b.ty(first);
        let sources: SmallVec<[Value; 16]> = (0..len).map(|lane| m.int(Type::I32, source(lane).into())).collect();
        let mask = m.aggregate(m.vector_type(Type::I32, len, false), &sources);
        self.add(
            Opcode::ShuffleVector,
            m.vector_type(m.scalar_type(ty), len, false),
            &[first, second.unwrap_or(m.poison(ty)), mask],
        )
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
            Kind::Load(index) => self.each_part(|this, part| this.load(index, node.ty, part)),
            Kind::Store(index) if let Some(record) = self.plan.body.accesses[index].record => {
                self.waiting.push(WaitingStore { access: index, parts: self.values[node.inputs[0]].clone() });
                self.store_records(index, record);
                Values::new()
            }
            Kind::Store(index) => {
                for part in 0..self.parts as usize {
                    self.store(index, inputs(self, part)[0], part);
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

    /// The address of an access, `iterations` after the first iteration at hand.
    fn address(&mut self, index: usize, iterations: u32) -> Value {
        let m = self.b.m;
        let access = &self.plan.body.accesses[index];
        let Place { group, offset } = self.plan.dependences.places[index];
        let gep = Operation::gep(Type::I8, Type::PTR);
        let ty = self.b.ty(self.stage.index);
        if self.addresses[group].is_none() {
            let passed = match access.stride {
                1 => self.stage.index,
                stride => self.add(Opcode::Mul, ty, &[self.stage.index, m.int(ty, stride)]),
            };
            self.addresses[group] = self.b.insert(gep, &[self.bases[group], passed]).into();
        }
        match offset + access.stride * i64::from(iterations) {
            0 => self.addresses[group],
            offset => self.b.insert(gep, &[self.addresses[group], m.int(ty, offset)]).into(),
        }
    }

    fn describe(&mut self, inst: Inst, access: &Access) -> Value {
        let m = self.b.m;
        let f = &mut *self.b.f;
        f.set_location(inst, f.location(access.inst));
        if !access.is_speculated {
            f.set_attachment(m, inst, Sym::TBAA, f.attachment(m, access.inst, Sym::TBAA));
        }
        inst.into()
    }

    /// The address of the lowest lane of a contiguous access.
    fn vector_address(&mut self, index: usize, part: usize) -> Value {
        let is_backward = self.plan.body.accesses[index].stride < 0;
        self.address(index, part as u32 * self.lanes + if is_backward { self.lanes - 1 } else { 0 })
    }

    fn in_memory_order(&mut self, access: &Access, vector: Value) -> Value {
        let last = self.lanes - 1;
        if access.stride < 0 { self.shuffle(vector, None, |lane| last - lane) } else { vector }
    }

    fn load(&mut self, index: usize, ty: Type, part: usize) -> Value {
        let access = &self.plan.body.accesses[index];
        let vector = self.vector(ty);
        let read = |this: &mut Self, ty, address| {
            let load = this.b.load(ty, address, access.align);
            this.describe(load, access)
        };
        if access.is_contiguous() {
            let address = self.vector_address(index, part);
            let loaded = read(self, vector, address);
            return self.in_memory_order(access, loaded);
        } else if let Some(Record { member, members }) = access.record {
            let m = self.b.m;
            let own = self.address(index, part as u32 * self.lanes);
            let back = i64::from(member) * access.size;
            let address = self.b.insert(Operation::gep(Type::I8, Type::PTR), &[own, m.int(Type::I64, -back)]);
            let records = self.b.load(
                m.vector_type(ty, self.lanes * members, false),
                address.into(),
                access.align.at_offset(back as u64),
            );
            return self.pick(records.into(), None, self.lanes, |lane| lane * members + member);
        } else if access.stride == 0 {
            // No store of the loop reaches it, by alias analysis or by the check of whole ranges.
            let Place { group, offset } = self.plan.dependences.places[index];
            return self.within(self.stage.before, |this| {
                let offset = this.b.m.int(this.b.ty(this.stage.index), offset);
                let address = advance(&mut this.b, this.bases[group], offset);
                let loaded = read(this, ty, address);
                this.splat(loaded)
            });
        }
        (0..self.lanes).fold(self.b.m.poison(vector), |so_far, lane| {
            let address = self.address(index, part as u32 * self.lanes + lane);
            let loaded = read(self, ty, address);
            self.with_lane(so_far, lane, loaded)
        })
    }

    /// Stores the record that an access is part of, if all its members are there.
    fn store_records(&mut self, index: usize, Record { members, .. }: Record) {
        let accesses = &self.plan.body.accesses;
        let places = &self.plan.dependences.places;
        let lanes = self.lanes;
        let base = |index: usize| {
            let member = accesses[index].record.map_or(0, |record| record.member.into());
            Place { offset: places[index].offset - member * accesses[index].size, ..places[index] }
        };
        let is_member = |store: &WaitingStore| base(store.access) == base(index);
        if self.waiting.iter().filter(|store| is_member(store)).count() < members as usize {
            return;
        }
        let mut own: Vec<_> = self.waiting.extract_if(.., |store| is_member(store)).collect();
        own.sort_by_key(|store| places[store.access].offset);
        for part in 0..self.parts as usize {
            let mut pair = |pair: &[WaitingStore]| {
                self.pick(pair[0].parts[part], pair.get(1).map(|store| store.parts[part]), 2 * lanes, |lane| lane)
            };
            let pairs: Values = own.chunks(2).map(&mut pair).collect();
            let records = self
                .pick(pairs[0], pairs.get(1).copied(), lanes * members, |lane| lane % members * lanes + lane / members);
            let address = self.address(own[0].access, part as u32 * lanes);
            self.b.store(records, address, accesses[own[0].access].align);
        }
    }

    fn store(&mut self, index: usize, vector: Value, part: usize) {
        let access = &self.plan.body.accesses[index];
        let write = |this: &mut Self, value, address| {
            let store = this.b.store(value, address, access.align);
            this.describe(store, access);
        };
        if access.is_contiguous() {
            let address = self.vector_address(index, part);
            let value = self.in_memory_order(access, vector);
            return write(self, value, address);
        }
        for lane in 0..self.lanes {
            let address = self.address(index, part as u32 * self.lanes + lane);
            let value = self.lane(vector, lane);
            write(self, value, address);
        }
    }

    fn after_iterations(&mut self, [start, step]: [Value; 2], iterations: Value) -> Value {
        let ty = self.b.ty(step);
        let iterations = self.b.resize(iterations, ty);
        let passed = self.b.binary(Opcode::Mul, iterations, step);
        advance(&mut self.b, start, passed)
    }

    /// Closes the phis of reductions, and finds what the last iteration passes to each phi of the original loop.
    fn finish(mut self, latch: Block, progressions: &[[Value; 2]]) -> Cloner<'static> {
        let mut last = Cloner::new();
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
                Carried::LastMatch { node, .. } => {
                    let latest =
                        Reduction { combination: Combination::Extreme(Intrinsic::UMax), flags: Flags::empty() };
                    let ty = self.plan.body.nodes[node].ty;
                    let iteration = latest.finish(&mut self.b, ty, &self.values[node]);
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
