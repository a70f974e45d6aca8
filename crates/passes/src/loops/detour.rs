//! Faster loops that go ahead of a counted loop and do several of its iterations at once. The original does what is left.
//!
//! ```text
//! preheader -> checks -> stage -> stage -> remainder -> original loop -> exit
//!     |          |         |        |        ^                            ^
//!     +----------+---------|--------|--------+                            |
//!                          +--------+-------------------------------------+
//! ```

use inbounds_ir::{
    Block, Flags, Function, Inst, IntPredicate, Intrinsic, Md, Module, Opcode, Operation, Sym, Type, Use, Value,
};
use smallvec::SmallVec;

use super::expand::{Formula, Translator};
use super::nest::{Edges, Nest, Shape, is_crowded};
use super::simplify::redirect;
use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::cloner::Cloner;

pub type Values = SmallVec<[Value; 4]>;

/// How many iterations are sure to run to their end.
pub struct Trips {
    pub formula: Formula,
    /// The exit, if those are all the iterations. Otherwise the original loop has at least the start of one more to do.
    pub exit: Option<Block>,
    pub most: u128,
}

impl Trips {
    pub fn new(t: &mut Translator) -> Option<Trips> {
        let iterations = t.count()?;
        let exit = t.nest.exit_at_latch(t.f, t.shape).filter(|&exit| !is_crowded(t.f, exit));
        // A sum that wraps to zero leaves all iterations to the original loop.
        let width = t.scev.width(iterations).max(t.m.index_width(Type::PTR)).max(16);
        let trips =
            if exit.is_some() { t.one_more(iterations, width) } else { t.scev.resize(iterations, width, false) };
        let most = t.scev.counts(t.shape.of)?.constant_max?.saturating_add(exit.is_some().into());
        let formula = t.formula(trips)?;
        (width <= 64).then_some(Trips { formula, exit, most })
    }

    /// For a loop that may also be left sooner: an exit with a count, and the iterations that pass it.
    pub fn at_most(t: &mut Translator) -> Option<(Block, Trips)> {
        let counts = t.scev.counts(t.shape.of)?;
        let (exiting, count) = counts.exits.iter().find_map(|exit| Some((exit.exiting, exit.exact?)))?;
        let most = u32::try_from(t.scev.range(count).umax).ok()?;
        if t.scev.width(count) > 64 {
            return None;
        }
        let count = t.scev.resize(count, 64, false);
        // The loop might end before a count that is poison has any bearing.
        let frozen = Formula::Unary(Opcode::Freeze, Type::I64, Box::new(t.formula(count)?));
        let bound = Formula::Value(t.m.int(Type::I64, most.into()));
        let formula = Formula::Extreme(Intrinsic::UMin, Box::new([frozen, bound]));
        Some((exiting, Trips { formula, exit: None, most: most.into() }))
    }
}

pub struct Detour<'a> {
    m: &'a Module,
    shape: Shape,
    pub phis: SmallVec<[Inst; 4]>,
    /// What the phis would be after `done` iterations.
    pub state: Values,
    pub done: Value,
    pub trips: Value,
    /// The block that leads on. It ends in a jump to `remainder`.
    pub block: Block,
    remainder: Block,
    resumed: SmallVec<[Inst; 4]>,
    exit: Option<Block>,
    /// How many iterations there are at least.
    least: u64,
}

/// A new loop. Its blocks have their terminators, and `index` counts the iterations of the original up to `end`.
#[derive(Clone, Copy)]
pub struct Stage {
    pub before: Block,
    pub body: Block,
    pub after: Block,
    pub index: Value,
    pub end: Value,
    skipped_from: Option<Block>,
}

/// Gives the latch an exit block of its own, through whose phis all values leave the loop.
fn close_exit(m: &Module, f: &mut Function, nest: &Nest, shape: Shape, latch: Block) -> Option<Block> {
    let exit = f.successors(latch).find(|&to| to != shape.header)?;
    let edges: Edges = f.uses(exit).filter(|edge| f.block_of(edge.user) == latch).collect();
    let own = redirect(m, f, exit, &edges, ".loopexit")?;
    for inst in nest.insts(f, shape.of).collect::<Vec<_>>() {
        let outside: SmallVec<[Use; 4]> =
            f.uses(inst).filter(|entry| !nest.loops.contains(shape.of, f.block_of(entry.user))).collect();
        if !outside.is_empty() {
            let phi = f.insert_phi(own, f.result_type(inst), &[inst.into(), latch.into()]);
            f.derive_name(phi.into(), inst.into(), ".lcssa");
            outside.into_iter().for_each(|entry| f.set_use(entry, phi.into()));
        }
    }
    Some(own)
}

impl<'a> Detour<'a> {
    /// If `finishes`, the stages leave the loop when they have done all its iterations.
    pub fn open(
        m: &'a Module,
        f: &mut Function,
        nest: &Nest,
        shape: Shape,
        trips: Value,
        finishes: bool,
    ) -> Detour<'a> {
        let Shape { header, preheader, latch, .. } = shape;
        let exit = match latch {
            Some(latch) if finishes => close_exit(m, f, nest, shape, latch),
            _ => None,
        };
        let remainder = f.add_block(Some(header));
        f.set_name(remainder.into(), b"remainder");
        f.set_jump_target(f.terminator(preheader), remainder);
        let jump = f.append_jump(remainder, header);
        f.set_location(jump, f.location(f.terminator(preheader)));
        let phis: SmallVec<[Inst; 4]> = f.phis(header).collect();
        let state: Values = phis.iter().map(|&phi| f.incoming_value(phi, preheader)).collect();
        let resume = |(&phi, &start): (&Inst, &Value)| {
            let resumed = f.insert_phi(remainder, f.result_type(phi), &[start, preheader.into()]);
            f.derive_name(resumed.into(), phi.into(), ".resume");
            resumed
        };
        let resumed = phis.iter().zip(&state).map(resume).collect();
        let done = m.zero(f.type_of(m, trips));
        Detour { m, shape, phis, state, done, trips, block: preheader, remainder, resumed, exit, least: 0 }
    }

    pub fn builder<'b>(&self, f: &'b mut Function, block: Block) -> Builder<'b>
    where
        'a: 'b,
    {
        let end = f.terminator(block);
        Builder::before(self.m, f, end)
    }

    fn add_block(&self, f: &mut Function, name: &str, target: Block) -> Block {
        let block = f.add_block(Some(self.remainder));
        f.set_name(block.into(), name.as_bytes());
        let jump = f.append_jump(block, target);
        f.set_location(jump, f.location(f.terminator(self.remainder)));
        block
    }

    fn branch(&self, f: &mut Function, from: Block, condition: Value, if_true: Block, if_false: Block) {
        f.rewrite(f.terminator(from), Operation::void(Opcode::CondBr), &[condition, if_true.into(), if_false.into()]);
    }

    pub fn compare(&self, f: &mut Function, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.builder(f, self.block).build(Operation::icmp(predicate, Type::I1), &[left, right])
    }

    pub fn number(&self, f: &Function, number: u64) -> Value {
        self.m.int(f.type_of(self.m, self.trips), number as i64)
    }

    /// Leaves all iterations to the original loop on a condition. For use ahead of the stages.
    pub fn bypass_if(&mut self, f: &mut Function, condition: Value) {
        let next = self.add_block(f, "checked", self.remainder);
        self.branch(f, self.block, condition, self.remainder, next);
        f.copy_incoming(self.remainder, self.block, next);
        self.block = next;
    }

    pub fn bypass_below(&mut self, f: &mut Function, least: u64) {
        let is_short = self.compare(f, IntPredicate::Ult, self.trips, self.number(f, least));
        self.bypass_if(f, is_short);
        self.least = least;
    }

    /// Starts a loop that does `width` iterations at once. That is a power of two, and less than any earlier one.
    pub fn begin_stage(&mut self, f: &mut Function, width: u64, name: &str, properties: Md) -> Stage {
        let mask = self.number(f, width.wrapping_neg());
        let step = self.number(f, width);
        let from = self.block;
        let ty = f.type_of(self.m, self.trips);
        let end = self.builder(f, from).binary(Opcode::And, self.trips, mask);
        let is_certain = self.done.is_zero() && width <= self.least;
        let is_empty = (!is_certain).then(|| self.compare(f, IntPredicate::Eq, end, self.done));
        let [before, body, after, next] =
            ["start", "body", "end", "next"].map(|part| self.add_block(f, &format!("{name}.{part}"), self.remainder));
        for (source, target) in [(from, before), (before, body), (after, next)] {
            f.set_operand(f.terminator(source), 0, target);
        }
        is_empty.into_iter().for_each(|is_empty| self.branch(f, from, is_empty, next, before));
        f.replace_incoming_block(self.remainder, from, next);
        let index = f.insert_phi(body, ty, &[self.done, before.into()]);
        f.set_name(index.into(), b"index");
        let mut b = self.builder(f, body);
        let following = b.insert(Operation::new(Opcode::Add, ty).with_flags(Flags::NUW), &[index.into(), step]);
        let is_last = b.insert(Operation::icmp(IntPredicate::Eq, Type::I1), &[following.into(), end]);
        f.add_incoming(index, following.into(), body);
        self.branch(f, body, is_last.into(), after, body);
        f.set_attachment(self.m, f.terminator(body), Sym::LOOP, Some(properties));
        self.block = next;
        Stage { before, body, after, index: index.into(), end, skipped_from: is_empty.map(|_| from) }
    }

    /// The instruction above which the work of a stage goes.
    pub fn work_end(&self, f: &Function, stage: Stage) -> Inst {
        f.insts_above(f.terminator(stage.body)).nth(1).expect("the step of the index")
    }

    /// Ends a stage on a condition, as if the iterations at hand had not begun.
    pub fn leave_if(&self, f: &mut Function, stage: Stage, condition: Value) -> Stage {
        let back_edge = f.terminator(stage.body);
        let is_last = f.tested_value(back_edge);
        let leaves = self.builder(f, stage.body).binary(Opcode::Or, is_last, condition);
        f.set_tested_value(back_edge, leaves);
        Stage { end: self.builder(f, stage.after).select(condition, stage.index, stage.end), ..stage }
    }

    /// `last` has the values of the last iteration that the stage does.
    pub fn end_stage(&mut self, f: &mut Function, stage: Stage, last: &Cloner) {
        let latch = self.shape.latch.expect("one back edge");
        let next = self.block;
        if let Some(exit) = self.exit {
            let is_all = self
                .builder(f, stage.after)
                .build(Operation::icmp(IntPredicate::Eq, Type::I1), &[stage.end, self.trips]);
            self.branch(f, stage.after, is_all, exit, next);
            f.edit_phis(exit, |f, phi| f.add_incoming(phi, last.get(f.incoming_value(phi, latch)), stage.after));
        }
        for (index, &phi) in self.phis.iter().enumerate() {
            let old = self.state[index];
            let mut new = last.get(f.incoming_value(phi, latch));
            if let Some(from) = stage.skipped_from {
                new = f.insert_phi(next, f.result_type(phi), &[old, from.into(), new, stage.after.into()]).into();
            }
            self.state[index] = new;
        }
        self.done = stage.end;
    }

    pub fn close(self, f: &mut Function, properties: Md) {
        let Shape { header, preheader, latch, .. } = self.shape;
        for ((&phi, &resumed), &value) in self.phis.iter().zip(&self.resumed).zip(&self.state) {
            f.set_operand(resumed, f.incoming_index(resumed, self.block).expect("a predecessor"), value);
            f.set_operand(phi, f.incoming_index(phi, preheader).expect("a predecessor"), resumed);
        }
        f.replace_incoming_block(header, preheader, self.remainder);
        latch.into_iter().for_each(|latch| f.set_attachment(self.m, f.terminator(latch), Sym::LOOP, Some(properties)));
    }
}
