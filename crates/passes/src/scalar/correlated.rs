//! `correlated-propagation`: simplifies by the ranges that values have along the paths to a place.
//!
//! ```text
//! ; reached only if %x is in 0..100    =>    %q = udiv i32 %x, 3
//! %q = sdiv i32 %x, 3
//! ```
//!
//! A range is the union over all paths, and a branch on poison is undefined, so a value that was tested is not poison
//! there. An instruction is changed only into one that agrees with it on that range.

use inbounds_analysis::effects::is_speculatable;
use inbounds_analysis::intrinsics::{checked_operation, min_max_predicate};
use inbounds_analysis::paths::Paths;
use inbounds_analysis::range::Range;
use inbounds_analysis::{Fact, Query};
use inbounds_ir::{
    Block, DomTree, Flags, Function, Inst, IntPredicate, Intrinsic, Module, Opcode, Operation, Type, Value,
};
use smallvec::SmallVec;

use crate::context::PassContext;
use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::branches::{fold_terminator, retain_cases};
use crate::edit::cleanup::erase_if_dead;
use crate::pipeline::EffortOptions;

/// How many blocks and edges one question looks at.
const BUDGET: usize = 160;
const QUICK_BUDGET: usize = 24;
/// Phis and switches with more entries than this are left alone.
const ENTRY_LIMIT: usize = 64;

struct Propagator<'a> {
    m: &'a Module,
    dom: &'a DomTree,
    budget: usize,
    is_quick: bool,
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &EffortOptions) {
    let m = cx.m;
    let dom = cx.dom(f);
    let is_quick = options.effort.is_quick();
    let pass = Propagator { m, dom: &dom, budget: if is_quick { QUICK_BUDGET } else { BUDGET }, is_quick };
    let mut count = 0;
    let mut replaced = Vec::new();
    for &block in dom.reverse_postorder() {
        let mut next = f.first_inst(block);
        while let Some(inst) = next {
            next = f.next_inst(inst);
            if let Some(value) = pass.visit(f, inst) {
                count += 1;
                if value != inst {
                    f.replace_uses(inst, value);
                    replaced.push(inst);
                }
            }
        }
    }
    // Edges go last, since the questions above rely on the dominator tree.
    let switches = dom.reverse_postorder().iter().filter_map(|&block| Some((block, pass.possible_cases(f, block)?)));
    for (block, (is_possible, is_certain)) in switches.collect::<Vec<_>>() {
        retain_cases(m, f, f.terminator(block), &is_possible);
        let default = f.block_operand(f.terminator(block), 1);
        let first = f.cases(f.terminator(block)).next();
        if is_certain || f.successors(block).all(|target| target == default) {
            fold_terminator(m, f, block, Some(first.map_or(default, |case| case.1)));
        }
        count += 1;
    }
    replaced.into_iter().for_each(|inst| _ = erase_if_dead(m, f, inst.into()));
    cx.count("instructions simplified", count);
}

/// Whether a block's branch tests `value` directly, which it could not do to poison.
fn branches_on(f: &Function, block: Block, value: Value) -> bool {
    if f.successors(block).nth(1).is_none() {
        return false;
    }
    let tested = f.tested_value(f.terminator(block));
    tested == value || f.as_icmp(tested).is_some_and(|(_, left, _)| left == value)
}

impl Propagator<'_> {
    fn paths<'a>(&'a self, f: &'a Function) -> Paths<'a> {
        Paths::new(Query::new(self.m, f).with_dom(self.dom), self.budget)
    }

    fn range(&self, f: &Function, value: Value, at: Inst) -> Option<Range> {
        let mut paths = self.paths(f);
        paths.width(value)?;
        paths.range_at(value, at)
    }

    /// The range that an operand has wherever the result of `inst` matters.
    fn operand_range(&self, f: &Function, inst: Inst, index: usize) -> Option<Range> {
        let value = f.operand(inst, index);
        let range = self.range(f, value, inst)?;
        let only_use = if !self.is_quick && is_speculatable(self.m, f, inst) { f.single_use(inst) } else { None };
        let at_use = only_use.and_then(|entry| {
            let user = entry.user;
            let arm = f.operand_index(entry);
            match f.opcode(user) {
                Opcode::Phi if f.use_block(entry) == f.block_of(inst) => {
                    self.paths(f).range_on_edge(value, f.block_of(inst), f.block_of(user))
                }
                Opcode::Select if arm > 0 && Query::new(self.m, f).is_not_undef(value) => {
                    self.paths(f).range_in_arm(value, user, arm == 1)
                }
                _ => None,
            }
        });
        Some(at_use.map_or(range, |at_use| range.both(at_use)))
    }

    fn constant(&self, ty: Type, range: Range) -> Option<Value> {
        let constant = range.constant()?;
        if self.m.scalar_type(ty).is_ptr() {
            constant.is_zero().then(|| self.m.zero(ty))
        } else {
            Some(self.m.int_like(ty, constant))
        }
    }

    fn visit(&self, f: &mut Function, inst: Inst) -> Option<Value> {
        let m = self.m;
        let operation = *f.operation(inst);
        match operation.opcode {
            Opcode::Phi => self.phi(f, inst),
            Opcode::ICmp => {
                let (predicate, left, right) = f.as_icmp(inst.into())?;
                let decided = self
                    .paths(f)
                    .decide_at(Fact { predicate, left, right }, inst)
                    .map(|holds| m.splat(operation.ty, Value::bool(holds)));
                decided.or_else(|| (!self.is_quick).then(|| Query::new(m, f).with_dom(self.dom).simplify_inst(inst))?)
            }
            Opcode::SExt => {
                self.range(f, f.operand(inst, 0), inst).filter(|range| range.smin >= 0)?;
                self.replacement(f, inst, Opcode::ZExt, Flags::NNEG)
            }
            opcode if opcode.is_int_division() => self.binary(f, inst),
            _ if self.is_quick => None,
            opcode if opcode.is_int_binary() => self.binary(f, inst),
            Opcode::Select if f.type_of(m, f.operand(inst, 0)) == Type::I1 => {
                let holds = self.range(f, f.operand(inst, 0), inst)?.constant()?.is_one();
                Some(f.operand(inst, if holds { 1 } else { 2 }))
            }
            Opcode::Call if f.intrinsic(m, inst).is_some() => self.intrinsic(f, inst),
            Opcode::Ret => {
                let result = *f
                    .operands(inst)
                    .first()
                    .filter(|result| result.as_inst().is_none_or(|call| !f.is_must_tail(call)))?;
                let constant = self
                    .constant(f.type_of(m, result), self.range(f, result, inst)?)
                    .filter(|&constant| constant != result)?;
                f.set_operand(inst, 0, constant);
                erase_if_dead(m, f, result);
                Some(inst.into())
            }
            _ => None,
        }
    }

    /// The same operands under another opcode.
    fn replacement(&self, f: &mut Function, inst: Inst, opcode: Opcode, flags: Flags) -> Option<Value> {
        let operands = SmallVec::<[Value; 2]>::from_slice(f.operands(inst));
        let new = f.insert(inst, Operation::new(opcode, f.result_type(inst)).with_flags(flags), &operands);
        f.take_name(new, inst);
        Some(new.into())
    }

    fn phi(&self, f: &mut Function, phi: Inst) -> Option<Value> {
        let m = self.m;
        let block = f.block_of(phi);
        let ty = f.result_type(phi);
        let version = f.version();
        if f.incoming(phi).len() > ENTRY_LIMIT || self.paths(f).width(phi.into()).is_none() {
            return None;
        }
        let on_edge = |f: &Function, value: Value, above: Block| self.paths(f).range_on_edge(value, above, block);
        // A constant that is what the other entries' value is on its edge need not be told apart.
        let common = f.incoming(phi).map(|entry| entry.0).find(|value| !value.is_constant());
        if let Some(common) = common.filter(|&common| common != phi)
            && self.dom.is_available_in(f, common, block)
            && f.incoming(phi).all(|(value, above)| {
                value == common
                    || value.is_constant()
                        && on_edge(f, common, above).and_then(|range| self.constant(ty, range)) == Some(value)
            })
            && (f.incoming(phi).all(|(value, above)| value == common || branches_on(f, above, common))
                || Query::new(m, f).with_dom(self.dom).at(phi).is_not_poison(common))
        {
            return Some(common);
        }
        let mut settled: SmallVec<[(Block, Value); 4]> = SmallVec::new();
        for index in (0..f.operands(phi).len()).step_by(2) {
            let value = f.operand(phi, index);
            let above = f.block_operand(phi, index + 1);
            if !value.is_local() || !self.dom.is_reachable(above) {
                continue;
            }
            let arm = || {
                let [condition, a, b] =
                    f.matching(value, Opcode::Select).filter(|parts| f.type_of(m, parts[0]) == Type::I1)?;
                let is_excluded = |arm: Value| {
                    let goal = Fact { predicate: IntPredicate::Eq, left: value, right: arm };
                    m.as_int(arm).is_some() && self.paths(f).decide_on_edge(goal, above, block) == Some(false)
                };
                match on_edge(f, condition, above)?.constant() {
                    Some(holds) => Some(if holds.is_one() { a } else { b }),
                    None => [(a, b), (b, a)].into_iter().find(|arms| is_excluded(arms.0)).map(|arms| arms.1),
                }
            };
            let twin = settled.iter().find(|entry| entry.0 == above).map(|entry| entry.1);
            let constant = || {
                let constant = self.constant(ty, on_edge(f, value, above)?)?;
                (!self.is_quick || ty == Type::I1).then_some(constant)
            };
            let new = twin.or_else(constant).or_else(arm).unwrap_or(value);
            settled.push((above, new));
            if new != value {
                f.set_operand(phi, index, new);
            }
        }
        Query::new(m, f).with_dom(self.dom).simplify_inst(phi).or((f.version() != version).then_some(phi.into()))
    }

    fn binary(&self, f: &mut Function, inst: Inst) -> Option<Value> {
        use Opcode::*;
        let m = self.m;
        let operation = *f.operation(inst);
        let first = f.operand(inst, 0);
        let a = self.range(f, first, inst)?;
        let b = self.range(f, f.operand(inst, 1), inst)?;
        let near = self.operand_range(f, inst, 0)?;
        let is_below =
            near.smin.unsigned_abs().max(near.smax.unsigned_abs()) < b.smin.max(b.smax.saturating_neg()).max(0) as u128;
        match operation.opcode {
            UDiv | URem if near.umax < b.umin => {
                Some(if operation.opcode == URem { first } else { m.zero(operation.ty) })
            }
            SDiv | SRem if is_below => Some(if operation.opcode == SRem { first } else { m.zero(operation.ty) }),
            SDiv | SRem if a.smin >= 0 && b.smin >= 0 => {
                self.replacement(f, inst, if operation.opcode == SDiv { UDiv } else { URem }, operation.flags)
            }
            UDiv | URem => self.narrow_division(f, inst, a.umax.max(b.umax)),
            AShr if a.smin >= -1 && a.smax <= 0 => Some(first),
            AShr if a.smin >= 0 => self.replacement(f, inst, LShr, operation.flags),
            And if b.constant().is_some() && b.umin & b.umin.wrapping_add(1) == 0 => {
                (near.umax <= b.umin).then_some(first)
            }
            Add | Sub | Mul if !operation.flags.contains(a.no_wrap(operation.opcode, b)) => {
                f.set_flags(inst, operation.flags | a.no_wrap(operation.opcode, b));
                Some(inst.into())
            }
            _ => a
                .binary(operation.opcode, operation.flags, b)
                .constant()
                .map(|constant| m.int_like(operation.ty, constant)),
        }
    }

    /// Wide divisions are slow, so one whose operands fit into half the bits is done in those.
    fn narrow_division(&self, f: &mut Function, inst: Inst, largest: u128) -> Option<Value> {
        let operation = *f.operation(inst);
        let [a, b] = f.matching(inst.into(), f.opcode(inst))?;
        let width = (128 - largest.leading_zeros()).next_power_of_two().max(32);
        if Some(width) >= operation.ty.int_width() || !b.is_local() {
            return None;
        }
        let builder = &mut Builder::before(self.m, f, inst);
        let [a, b] = [a, b].map(|value| builder.cast(Opcode::Trunc, value, Type::int(width)));
        let narrow = builder.build(operation.with_type(Type::int(width)), &[a, b]);
        Some(builder.cast(Opcode::ZExt, narrow, operation.ty))
    }

    fn intrinsic(&self, f: &mut Function, inst: Inst) -> Option<Value> {
        use Intrinsic::*;
        let m = self.m;
        let intrinsic = f.intrinsic(self.m, inst)?;
        let ty = f.result_type(inst);
        let &[a, b] = f.call_args(inst) else { return None };
        let first = self.operand_range(f, inst, 1)?;
        let second = self.operand_range(f, inst, 2)?;
        let decide = |predicate| {
            first
                .compare(predicate, second)
                .or_else(|| self.paths(f).decide_at(Fact { predicate, left: a, right: b }, inst))
        };
        if let Some(predicate) = min_max_predicate(intrinsic) {
            return [(predicate, b), (predicate.swapped(), a)]
                .into_iter()
                .find(|case| decide(case.0) == Some(false))
                .map(|case| case.1);
        }
        let (opcode, flag) = match intrinsic {
            Abs if first.smin >= 0 => return Some(a),
            Abs if first.smax <= 0 => return Some(Builder::before(m, f, inst).binary(Opcode::Sub, m.zero(ty), a)),
            SCmp | UCmp => {
                let signed =
                    |predicate: IntPredicate| if intrinsic == SCmp { predicate.to_signed() } else { predicate };
                let outcomes = [(IntPredicate::Ult, -1), (IntPredicate::Eq, 0), (IntPredicate::Ugt, 1)];
                return outcomes
                    .into_iter()
                    .find(|case| decide(signed(case.0)) == Some(true))
                    .map(|case| m.int(ty, case.1));
            }
            UAddSat => (Opcode::Add, Flags::NUW),
            SAddSat => (Opcode::Add, Flags::NSW),
            USubSat => (Opcode::Sub, Flags::NUW),
            SSubSat => (Opcode::Sub, Flags::NSW),
            _ => checked_operation(intrinsic)?,
        };
        let first = self.range(f, a, inst)?;
        let second = self.range(f, b, inst)?;
        if !first.no_wrap(opcode, second).contains(flag) || f.type_of(m, a).is_vector() {
            return None;
        }
        let builder = &mut Builder::before(m, f, inst);
        let result = builder.build(Operation::new(opcode, builder.ty(a)).with_flags(flag), &[a, b]);
        if !ty.is_struct() {
            return Some(result);
        }
        let pair = m.aggregate(ty, &[m.poison(builder.ty(a)), Value::FALSE]);
        let pair = builder.build(Operation::new(Opcode::InsertValue, ty), &[pair, result, m.int(Type::I32, 0)]);
        for part in f.users(inst).filter(|&user| f.opcode(user) == Opcode::ExtractValue).collect::<Vec<_>>() {
            f.replace_uses(part, if f.operand(part, 1).is_zero() { result } else { Value::FALSE });
        }
        Some(pair)
    }

    /// Which cases of a block's switch can be taken, and whether the one that is left must be. `None` if all can.
    fn possible_cases(&self, f: &Function, block: Block) -> Option<(Vec<bool>, bool)> {
        let switch = Some(f.terminator(block))
            .filter(|&last| f.opcode(last) == Opcode::Switch && f.cases(last).len() <= ENTRY_LIMIT)?;
        let left = f.tested_value(switch);
        let decide = |(right, _)| self.paths(f).decide_at(Fact { predicate: IntPredicate::Eq, left, right }, switch);
        let outcomes: Vec<Option<bool>> = f.cases(switch).map(decide).collect();
        let certain = outcomes.iter().position(|&outcome| outcome == Some(true));
        let is_possible =
            |(index, outcome): (usize, &Option<bool>)| certain.map_or(outcome.is_none(), |certain| certain == index);
        outcomes
            .iter()
            .any(Option::is_some)
            .then(|| (outcomes.iter().enumerate().map(is_possible).collect(), certain.is_some()))
    }
}
