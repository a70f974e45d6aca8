//! Where trees start: adjacent stores, vectors that are built lane by lane, reductions, and sums that a loop carries.

use inbounds_analysis::alias::distance;
use inbounds_analysis::pointer::Decomposed;
use inbounds_ir::{Block, Flags, Function, Inst, Intrinsic, Module, Opcode, Operation, Type, Value};
use inbounds_target::cost::{VectorCosts, scalar_time};
use smallvec::SmallVec;

use super::memory::is_packable;
use super::{Lanes, Vectorizer};
use crate::edit::cleanup::erase_if_dead;
use crate::edit::{Build, Builder};
use crate::vectorize::lanes::fits_lane;
use crate::vectorize::reduction::{Combination, Reduction};

/// A store is compared with this many groups of earlier ones.
const OPEN_GROUP_LIMIT: usize = 8;
/// Narrower vectors take more work to load and store than their lanes do.
const FEWEST_BITS: u64 = 64;
const LEAF_LIMIT: usize = 64;

/// What one look at a block finds.
pub struct Candidates {
    pub block: Block,
    stores: SmallVec<[Inst; 4]>,
    /// The last steps of reductions and of built vectors.
    roots: SmallVec<[Inst; 2]>,
    phis: SmallVec<[Inst; 2]>,
}

impl Candidates {
    pub fn of(m: &Module, f: &Function, block: Block) -> Option<Candidates> {
        let mut found = Candidates { block, stores: SmallVec::new(), roots: SmallVec::new(), phis: SmallVec::new() };
        for inst in f.insts(block) {
            match f.opcode(inst) {
                Opcode::Store if is_packable(m, f, inst) => found.stores.push(inst),
                Opcode::Phi if f.result_type(inst).is_float() => found.phis.push(inst),
                Opcode::InsertElement if !f.users(inst).all(|user| f.opcode(user) == Opcode::InsertElement) => {
                    found.roots.push(inst)
                }
                _ if is_reduction_root(m, f, inst) => found.roots.push(inst),
                _ => {}
            }
        }
        (found.stores.len() > 1 || found.phis.len() > 1 || !found.roots.is_empty()).then_some(found)
    }
}

/// How an instruction combines two values, if it may do so in any order.
#[inline]
fn as_step(m: &Module, f: &Function, inst: Inst) -> Option<(Combination, [Value; 2])> {
    use Intrinsic::*;
    let operation = f.operation(inst);
    let binary = Combination::Binary;
    match (operation.opcode, f.operands(inst)) {
        (Opcode::Add | Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor, &[a, b]) => {
            Some((binary(operation.opcode), [a, b]))
        }
        (Opcode::FAdd | Opcode::FMul, &[a, b]) if operation.flags.contains(Flags::REASSOC | Flags::NSZ) => {
            Some((binary(operation.opcode), [a, b]))
        }
        (Opcode::Select, &[a, Value::TRUE, b]) => Some((binary(Opcode::Or), [a, b])),
        (Opcode::Select, &[a, b, Value::FALSE]) => Some((binary(Opcode::And), [a, b])),
        (Opcode::Call, &[_, a, b])
            if let Some(extreme @ (SMin | SMax | UMin | UMax | MinNum | MaxNum)) = f.intrinsic(m, inst) =>
        {
            Some((Combination::Extreme(extreme), [a, b]))
        }
        _ => None,
    }
}

/// The operands of `value`, if it is an earlier step of the reduction that `root` ends.
fn inner_step(m: &Module, f: &Function, value: Value, root: Inst, combination: Combination) -> Option<[Value; 2]> {
    let inst = value.as_inst()?;
    let (own, operands) = as_step(m, f, inst)?;
    (own == combination && f.has_one_use(inst) && f.block_of(inst) == f.block_of(root)).then_some(operands)
}

#[inline]
fn is_reduction_root(m: &Module, f: &Function, inst: Inst) -> bool {
    let Some((combination, operands)) = as_step(m, f, inst) else { return false };
    let goes_on = |user: Inst| {
        f.block_of(user) == f.block_of(inst) && as_step(m, f, user).is_some_and(|(next, _)| next == combination)
    };
    operands.iter().any(|&operand| inner_step(m, f, operand, inst, combination).is_some())
        && !f.single_use(inst).is_some_and(|entry| goes_on(entry.user))
        && fits_lane(f.result_type(inst))
}

/// Stores of one type at known distances from the first.
struct StoreGroup {
    ty: Type,
    first: Decomposed,
    members: SmallVec<[(i64, Inst); 4]>,
}

impl Vectorizer<'_> {
    pub(super) fn try_seeds(&mut self, f: &mut Function, candidates: &Candidates) {
        if candidates.stores.len() > 1 {
            self.try_stores(f, &candidates.stores);
        }
        for &root in candidates.roots.iter().rev() {
            if !f.is_live(root) {
                continue;
            } else if f.opcode(root) == Opcode::InsertElement {
                self.try_built_vector(f, root);
            } else {
                self.try_reduction(f, root);
            }
        }
        if candidates.phis.len() > 1 {
            self.try_phis(f, candidates);
        }
    }

    fn most_lanes(&self, ty: Type) -> usize {
        (u64::from(self.unit.bits) / self.m.bit_size(ty).unwrap_or(64).max(8)) as usize
    }

    fn try_stores(&mut self, f: &mut Function, stores: &[Inst]) {
        let m = self.m;
        let mut groups = Vec::<StoreGroup>::new();
        for &store in stores {
            let ty = f.accessed_type(m, store);
            let address = Decomposed::new(m, f, f.address(store));
            let open = groups.iter_mut().rev().take(OPEN_GROUP_LIMIT).filter(|group| group.ty == ty);
            let mut placed = open.filter_map(|group| Some((distance(m, f, &group.first, &address)?, group)));
            match placed.next() {
                Some((offset, group)) => group.members.push((offset, store)),
                None => groups.push(StoreGroup { ty, first: address, members: smallvec::smallvec![(0, store)] }),
            }
        }
        for StoreGroup { ty, mut members, .. } in groups {
            let size = m.store_size(ty).unwrap_or(0) as i64;
            // Of several stores to one place, the last is taken.
            members.reverse();
            members.sort_by_key(|&(offset, _)| offset);
            members.dedup_by_key(|&mut (offset, _)| offset);
            for run in members.chunk_by(|low, high| high.0.wrapping_sub(low.0) == size) {
                let run: Lanes = run.iter().map(|&(_, store)| store.into()).collect();
                self.try_windows(f, &run, ty);
            }
        }
    }

    /// Covers a row of stores or phis with as wide trees as pay.
    fn try_windows(&mut self, f: &mut Function, mut row: &[Value], ty: Type) {
        let bits = self.m.bit_size(ty).unwrap_or(0);
        while row.len() > 1 {
            let widest: usize = 1 << row.len().min(self.most_lanes(ty)).ilog2();
            let widths = std::iter::successors(Some(widest), |lanes| Some(lanes / 2));
            let mut widths = widths.take_while(|&lanes| lanes > 1 && lanes as u64 * bits >= FEWEST_BITS);
            let done = widths.find(|&lanes| self.try_window(f, &row[..lanes]).is_some());
            row = &row[done.unwrap_or(1)..];
        }
    }

    fn try_window(&mut self, f: &mut Function, window: &[Value]) -> Option<()> {
        if !window.iter().all(|value| value.as_inst().is_some_and(|inst| f.is_live(inst))) {
            return None;
        }
        let place = window[0].as_inst()?;
        let tree = self.grow(f, window, place)?;
        self.settle(f, &tree, &[], 0, place).map(drop)
    }

    fn try_phis(&mut self, f: &mut Function, candidates: &Candidates) {
        let loops = self.loops(f);
        if loops.of(candidates.block).is_none_or(|of| loops.header(of) != candidates.block) {
            return;
        }
        let types: SmallVec<[_; 4]> = candidates.phis.iter().map(|&phi| (f.result_type(phi), phi)).collect();
        for alike in types.chunk_by(|one, other| one.0 == other.0).filter(|alike| fits_lane(alike[0].0)) {
            let row: Lanes = alike.iter().map(|&(_, phi)| phi.into()).collect();
            self.try_windows(f, &row, alike[0].0);
        }
    }

    fn try_built_vector(&mut self, f: &mut Function, root: Inst) -> Option<()> {
        let m = self.m;
        let ty = f.result_type(root);
        let count = m.member_count(ty).filter(|&count| (2..=LEAF_LIMIT as u64).contains(&count))?;
        if ty.is_scalable_vector() || !fits_lane(m.scalar_type(ty)) {
            return None;
        }
        let mut scalars = Lanes::from_elem(Value::NONE, count as usize);
        let mut inserts = SmallVec::<[Inst; 8]>::new();
        let mut vector = Value::from(root);
        for _ in 0..count {
            let insert = f
                .defined_by(vector, Opcode::InsertElement)
                .filter(|&insert| insert == root || f.has_one_use(insert))?;
            let lane = scalars.get_mut(m.as_u64(f.operand(insert, 2))? as usize).filter(|lane| lane.is_none())?;
            *lane = f.operand(insert, 1);
            inserts.push(insert);
            vector = f.operand(insert, 0);
        }
        let tree = self.grow(f, &scalars, root).filter(|tree| !tree.bundles[0].is_gather())?;
        let vector = self.settle(f, &tree, &inserts, self.gather_cost(f, &scalars), root)?;
        f.replace_uses(root, vector);
        erase_if_dead(m, f, root.into());
        Some(())
    }

    fn try_reduction(&mut self, f: &mut Function, root: Inst) -> Option<()> {
        let m = self.m;
        let ty = f.result_type(root);
        let (combination, operands) = as_step(m, f, root)?;
        let mut steps = vec![root];
        let mut leaves = Vec::new();
        let mut pending = vec![operands[1], operands[0]];
        while let Some(value) = pending.pop() {
            match inner_step(m, f, value, root, combination) {
                Some([first, second]) if steps.len() < LEAF_LIMIT => {
                    steps.extend(value.as_inst());
                    pending.extend([second, first]);
                }
                _ => leaves.push(value),
            }
        }
        let chosen = like_leaves(f, &leaves)?;
        // A comparison takes the lanes of what it compares.
        let compared = chosen[0].as_inst().filter(|&leaf| matches!(f.opcode(leaf), Opcode::ICmp | Opcode::FCmp));
        let most = 4 * self.most_lanes(compared.map_or(ty, |test| f.type_of(m, f.operand(test, 0))));
        let scalars = &chosen[..1 << chosen.len().min(most).ilog2()];
        let tree = self.grow(f, scalars, root)?;
        let costs = VectorCosts { m, unit: self.unit, lanes: scalars.len() as u32 };
        let step_cost = i64::from(scalar_time(m, f, self.unit, root));
        let extra = step_cost * (scalars.len() as i64 - 1) - i64::from(costs.reduction(ty));
        // Another leaf that is in the tree is needed as a scalar, so its step counts as a user like any other.
        let mut rest = leaves.clone();
        for scalar in scalars {
            rest.remove(rest.iter().position(|leaf| leaf == scalar)?);
        }
        if rest.iter().any(|&leaf| tree.place_of(leaf).is_some()) {
            return None;
        }
        let flags = steps.iter().fold(Flags::FAST, |flags, &step| flags & f.operation(step).flags);
        let flags = flags - Flags::POISON_GENERATING;
        let hides_poison = steps.iter().any(|&step| f.opcode(step) == Opcode::Select);
        let vector = self.settle(f, &tree, &steps, extra, root)?;

        let mut b = Builder::before(m, f, root);
        let vector = if hides_poison { b.freeze(vector) } else { vector };
        let mut result = Reduction { combination, flags }.finish(&mut b, ty, &[vector]);
        for leaf in rest {
            let leaf = if hides_poison { b.freeze(leaf) } else { leaf };
            result = match combination {
                Combination::Binary(opcode) => b.build(Operation::new(opcode, ty).with_flags(flags), &[result, leaf]),
                Combination::Extreme(intrinsic) => b.intrinsic(intrinsic, flags, ty, &[result, leaf]),
            };
        }
        f.replace_uses(root, result);
        erase_if_dead(m, f, root.into());
        Some(())
    }
}

/// The most leaves that have one opcode and one block, in the order in which they are computed. At least four.
fn like_leaves(f: &Function, leaves: &[Value]) -> Option<Lanes> {
    let insts = || leaves.iter().filter_map(|leaf| leaf.as_inst());
    let alike = |first: Inst| {
        insts().filter(move |&other| f.opcode(other) == f.opcode(first) && f.block_of(other) == f.block_of(first))
    };
    let best = insts().take(4).max_by_key(|&first| alike(first).count())?;
    let mut chosen: SmallVec<[Inst; 8]> = alike(best).collect();
    chosen.sort_by_key(|&inst| f.rank(inst));
    chosen.dedup();
    (chosen.len() >= 4).then(|| chosen.into_iter().map(Value::from).collect())
}
