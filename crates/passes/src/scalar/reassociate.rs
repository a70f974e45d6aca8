//! `reassociate`: orders the operands of a chain of one operator, so that constants meet and loop invariants come
//! first.
//!
//! ```text
//! (x + 1) + (y + 2)    =>    (x + y) + 3
//! ```
//!
//! Wrapping integer arithmetic is associative and commutative. The new partial sums may overflow where the old did not,
//! so they do not simply inherit `nsw` and `nuw`. Floats need `reassoc` and `nsz`, and the terms of
//! their sums also give up a factor that they share.

use inbounds_analysis::Query;
use inbounds_ir::{DomTree, Flags, Float, Function, Inst, Module, Opcode, Operation, Value};
use smallvec::SmallVec;

use crate::context::PassContext;
use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::cleanup::erase_if_dead;

/// A longer chain is ordered in pieces.
const LEAF_LIMIT: usize = 32;
const FLOAT_FREEDOM: Flags = Flags::REASSOC.union(Flags::NSZ);

/// An operand of the chain, and whether it is subtracted.
type Leaf = (Value, bool);

/// Which chains are rebuilt.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    All,
    Floats,
    /// Those of floats that lose an instruction.
    ShorterFloats,
}

struct Reassociator<'a> {
    m: &'a Module,
    scope: Scope,
    /// How late each value is known at the earliest. An unreachable one has rank 0.
    ranks: Vec<u64>,
}

pub fn run(f: &mut Function, cx: &mut PassContext) {
    reassociate(f, cx, Scope::All);
}

pub fn has_float_chains(f: &Function) -> bool {
    let is_link = |inst| matches!(f.opcode(inst), Opcode::FAdd | Opcode::FSub | Opcode::FMul) && is_inner_link(f, inst);
    f.blocks().any(|block| f.insts(block).any(is_link))
}

pub fn reassociate(f: &mut Function, cx: &mut PassContext, scope: Scope) {
    let dom = cx.dom(f);
    let mut pass = Reassociator { m: cx.m, scope, ranks: (1..=f.arg_count() as u64).collect() };
    pass.ranks.resize(f.value_capacity(), 0);
    let count = pass.visit_all(f, &dom);
    cx.count("chains reordered", count);
}

/// The operator of the chain that an instruction can be a link of.
fn chain_operator(operation: &Operation) -> Option<Opcode> {
    match operation.opcode {
        Opcode::Add | Opcode::Sub => Some(Opcode::Add),
        Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor => Some(operation.opcode),
        Opcode::FAdd | Opcode::FSub => operation.flags.contains(FLOAT_FREEDOM).then_some(Opcode::FAdd),
        Opcode::FMul => operation.flags.contains(FLOAT_FREEDOM).then_some(Opcode::FMul),
        _ => None,
    }
}

/// Whether `inst` is only there to feed the next link of a chain in its block.
pub fn is_inner_link(f: &Function, inst: Inst) -> bool {
    let operator = chain_operator(f.operation(inst));
    operator.is_some()
        && f.single_use(inst).is_some_and(|entry| {
            chain_operator(f.operation(entry.user)) == operator && f.block_of(entry.user) == f.block_of(inst)
        })
}

impl Reassociator<'_> {
    fn rank(&self, f: &Function, value: Value) -> u64 {
        f.value_index(value).and_then(|index| self.ranks.get(index).copied()).unwrap_or(0)
    }

    fn visit_all(&mut self, f: &mut Function, dom: &DomTree) -> usize {
        let mut count = 0;
        for (place, &block) in (1_u64..).zip(dom.reverse_postorder()) {
            let mut fixed_rank = place << 32;
            let mut next = f.first_inst(block);
            while let Some(inst) = next {
                next = f.next_inst(inst);
                fixed_rank += 1;
                let highest = || f.operands(inst).iter().map(|&operand| self.rank(f, operand)).max().unwrap_or(0);
                let rank = if f.opcode(inst).is_pure() { highest() + 1 } else { fixed_rank };
                self.ranks[f.arg_count() + inst.index()] = rank;
                if let Some(operator) = chain_operator(f.operation(inst))
                    && (self.scope == Scope::All || matches!(operator, Opcode::FAdd | Opcode::FMul))
                    && f.is_used(inst)
                    && !is_inner_link(f, inst)
                    && let Some(value) = self.reorder(f, inst, operator)
                {
                    self.ranks.resize(f.value_capacity(), rank);
                    f.replace_uses(inst, value);
                    erase_if_dead(self.m, f, inst.into());
                    next = next.and_then(|next| {
                        std::iter::once(next).chain(f.insts_below(next)).find(|&inst| f.is_live(inst))
                    });
                    count += 1;
                }
            }
        }
        count
    }

    fn reorder(&self, f: &mut Function, root: Inst, operator: Opcode) -> Option<Value> {
        let m = self.m;
        let ty = f.result_type(root);
        // Logic on booleans keeps the order in which its conditions were written.
        if m.scalar_type(ty).int_width() == Some(1) {
            return None;
        }
        let mut leaves = SmallVec::<[Leaf; 8]>::new();
        let mut pending = SmallVec::<[Leaf; 8]>::from_elem((root.into(), false), 1);
        let mut flags = if operator == Opcode::Add { Flags::NUW } else { Flags::FAST };
        while let Some((value, is_negated)) = pending.pop() {
            match value
                .as_inst()
                .filter(|&inst| inst == root || (is_inner_link(f, inst) && leaves.len() + pending.len() < LEAF_LIMIT))
            {
                Some(link) => {
                    let subtracts = matches!(f.opcode(link), Opcode::Sub | Opcode::FSub);
                    flags &= if f.opcode(link) == Opcode::Sub { Flags::empty() } else { f.operation(link).flags };
                    pending.extend([(f.operand(link, 1), is_negated != subtracts), (f.operand(link, 0), is_negated)]);
                }
                None => leaves.push((value, is_negated)),
            }
        }
        let original = leaves.clone();
        let first_new = f.inst_capacity();
        if let Some(whole) = self.cancel(f, &mut leaves, operator, flags) {
            return Some(whole).filter(|&whole| f.type_of(m, whole) == ty);
        }
        if operator == Opcode::FAdd {
            while self.join_terms(f, root, &mut leaves, flags) {}
        }
        let is_new = |value: Value| value.as_inst().is_some_and(|inst| inst.index() >= first_new);
        leaves.sort_by_key(|leaf| (leaf.0.is_constant(), is_new(leaf.0), self.rank(f, leaf.0)));
        // A sum starts with something that is added.
        let first = leaves.iter().position(|leaf| !leaf.1).unwrap_or(0);
        leaves[..=first].rotate_right(usize::from(first > 0));
        let is_same = |a: &[Leaf], b: &[Leaf]| {
            a.len() == b.len() && a[2..] == b[2..] && (a[..2] == b[..2] || (a[0], a[1]) == (b[1], b[0]))
        };
        let constants = leaves.iter().filter(|leaf| leaf.0.is_constant()).count();
        let is_shorter = constants > 1 || leaves.len() < original.len();
        if !is_shorter && (self.scope == Scope::ShorterFloats || is_same(&original, &leaves)) {
            return None;
        }
        let builder = &mut Builder::before(m, f, root);
        let mut apply = |sum: Option<Value>, (value, is_negated): Leaf| match (sum, operator) {
            (None, _) if !is_negated => Some(value),
            (None, Opcode::FAdd) => Some(builder.build(Operation::new(Opcode::FNeg, ty).with_flags(flags), &[value])),
            _ => {
                let opcode = if !is_negated {
                    operator
                } else if operator == Opcode::Add {
                    Opcode::Sub
                } else {
                    Opcode::FSub
                };
                Some(
                    builder.build(
                        Operation::new(opcode, ty).with_flags(flags),
                        &[sum.unwrap_or_else(|| m.zero(ty)), value],
                    ),
                )
            }
        };
        let constant = leaves.iter().copied().filter(|leaf| leaf.0.is_constant()).fold(None, &mut apply);
        let starts_negated = leaves.iter().all(|leaf| leaf.1 || leaf.0.is_constant());
        let variables = leaves.iter().copied().filter(|leaf| !leaf.0.is_constant());
        let (start, end) = if starts_negated { (constant, None) } else { (None, constant) };
        let result = variables.chain(end.map(|constant| (constant, false))).fold(start, apply)?;
        if let Some(new) = result.as_inst().filter(|new| f.arg_count() + new.index() >= self.ranks.len()) {
            f.take_name(new, root);
        }
        Some(result)
    }

    /// Joins two terms of a float sum that share a factor, as in `a * b + a * c`. Whether there were two.
    fn join_terms(&self, f: &mut Function, root: Inst, leaves: &mut SmallVec<[Leaf; 8]>, flags: Flags) -> bool {
        let ty = f.result_type(root);
        let Some(kind) = self.m.scalar_type(ty).float_kind() else { return false };
        let one = self.m.splat(ty, self.m.const_float(Float::one(kind)));
        let factors = |value: Value| match f.defined_by(value, Opcode::FMul) {
            Some(product)
                if f.operation(product).flags.contains(FLOAT_FREEDOM) && f.users(product).nth(1).is_none() =>
            {
                [f.operand(product, 0), f.operand(product, 1)]
            }
            _ => [value, one],
        };
        let is_plain = |value: Value| f.defined_by(value, Opcode::FMul).is_none();
        let shared = |(first, second): (usize, usize)| {
            let [a, b] = factors(leaves[first].0);
            let [c, d] = factors(leaves[second].0);
            let orders = [[a, b, c, d], [a, b, d, c], [b, a, c, d], [b, a, d, c]];
            let [factor, left, _, right] = orders.into_iter().find(|[a, _, c, _]| a == c && !a.is_constant())?;
            // `x + x * y` is no longer than `x * (1 + y)`, nor a lone `x + x` than `x * 2`.
            let pays = match [left, right].map(|rest| rest == one) {
                [false, false] => true,
                [true, true] => leaves.len() > 2 && is_plain(factor) && leaves[first].1 == leaves[second].1,
                _ => left.is_constant() && right.is_constant(),
            };
            pays.then_some((first, second, factor, [left, right]))
        };
        let mut pairs = (0..leaves.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        let Some((first, second, factor, rests)) = pairs.find_map(shared) else { return false };
        let opcode = if leaves[first].1 == leaves[second].1 { Opcode::FAdd } else { Opcode::FSub };
        let builder = &mut Builder::before(self.m, f, root);
        let sum = builder.build(Operation::new(opcode, ty).with_flags(flags), &rests);
        let product = builder.build(Operation::new(Opcode::FMul, ty).with_flags(flags), &[factor, sum]);
        let replaced = [std::mem::replace(&mut leaves[first].0, product), leaves.remove(second).0];
        for term in replaced {
            erase_if_dead(self.m, f, term);
        }
        true
    }

    /// Removes the leaves that undo or repeat each other. `Some` if that settles the whole chain.
    fn cancel(&self, f: &Function, leaves: &mut SmallVec<[Leaf; 8]>, operator: Opcode, flags: Flags) -> Option<Value> {
        let m = self.m;
        let query = Query::new(self.m, f);
        let ty = f.type_of(self.m, leaves[0].0);
        let mut index = 0;
        while let Some(&(value, is_negated)) = leaves.get(index) {
            let find = |wanted: Leaf| (0..leaves.len()).find(|&other| other != index && leaves[other] == wanted);
            let is_complemented = query.as_not(value).is_some_and(|plain| find((plain, false)).is_some());
            match (operator, find((value, is_negated)), find((value, !is_negated))) {
                (Opcode::And, ..) if is_complemented => return Some(m.zero(ty)),
                (Opcode::Or, ..) if is_complemented => return Some(m.int(ty, -1)),
                (Opcode::And | Opcode::Or, Some(_), _) => drop(leaves.remove(index)),
                (Opcode::Xor, Some(other), _) | (Opcode::Add | Opcode::FAdd, _, Some(other))
                    if operator != Opcode::FAdd || flags.contains(Flags::NNAN) =>
                {
                    leaves.remove(index.max(other));
                    leaves.remove(index.min(other));
                    index = index.min(other);
                }
                _ => index += 1,
            }
        }
        leaves.is_empty().then(|| m.zero(ty))
    }
}
