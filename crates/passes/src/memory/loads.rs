//! Replaces loads by what memory is known to hold, with phis where paths meet. If one path alone does not know, the
//! load moves there.

use inbounds_analysis::Effort;
use inbounds_analysis::Query;
use inbounds_analysis::alias::Location;
use inbounds_analysis::allocation::Allocation;
use inbounds_analysis::effects::{MemoryTransfer, always_continues, is_sanitized, is_speculatable, may_write};
use inbounds_analysis::memory_ssa::MemorySsa;
use inbounds_analysis::pointer::underlying_object;
use inbounds_ir::{Block, Function, Inst, Module, Opcode, Sym, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::contents::{Content, Search, filling, part_of};
use crate::context::PassContext;
use crate::edit::branches::split_edge;
use crate::edit::cleanup::{
    drop_ub_implying_annotations, erase_with_operands, intersect_annotations, may_add_poison, twin_phi,
};
use crate::edit::debug_info::describe_location;
use crate::edit::{Build, Builder};

/// How many accesses, and how many joins, the search for one load looks at.
const LIMITS: (usize, usize) = (400, 48);
const QUICK_LIMITS: (usize, usize) = (64, 8);
/// How many instructions may stand between a join and a load that moves above it.
const DISTANCE_LIMIT: usize = 64;
/// How many instructions are copied to compute the address of a load that moves.
const ADDRESS_DEPTH: u32 = 4;

struct Eliminator<'a> {
    search: Search<'a>,
    /// The loads that are replaced. They stay until the end, since they still tell what memory holds.
    replaced: FxHashMap<Inst, Value>,
    /// For the current load and the replaced ones, the loads with metadata that their values come from.
    sources: FxHashMap<Inst, SmallVec<[Inst; 2]>>,
    moves_loads: bool,
    has_next_round: bool,
    moved: usize,
}

/// What becomes of a load whose value is known on all paths but one.
#[derive(Clone, Copy, PartialEq)]
pub enum PartlyKnown {
    Moves,
    Stays,
}

pub fn eliminate(f: &mut Function, cx: &mut PassContext, effort: Effort, partly_known: PartlyKnown) {
    let m = cx.m;
    if !f.insts_by_id().any(|inst| f.opcode(inst) == Opcode::Load) {
        return;
    }
    let dom = cx.dom(f);
    let mut memory = MemorySsa::new(m, f, &dom);
    let accesses = std::mem::take(&mut memory.accesses);
    let mut census = effort.is_quick().then(|| Census::new(m, f, &mut memory, &accesses));
    let moves_loads = partly_known == PartlyKnown::Moves && !is_sanitized(m, f);
    let search = Search::new(m, &dom, memory, if effort.is_quick() { QUICK_LIMITS } else { LIMITS });
    let mut pass = Eliminator {
        search,
        replaced: FxHashMap::default(),
        sources: FxHashMap::default(),
        moves_loads,
        has_next_round: !effort.is_quick(),
        moved: 0,
    };
    let mut doomed = Vec::new();
    for load in accesses {
        if f.opcode(load) != Opcode::Load || !f.is_used(load) {
            continue;
        }
        let Some(mut location) = pass.search.memory.location(m, f, load).cloned() else { continue };
        let is_stale = location.parts().filter_map(Value::as_inst).any(|part| pass.replaced.contains_key(&part));
        if is_stale {
            location = pass.search.memory.refresh_location(m, f, load).clone();
            census.iter_mut().for_each(|census| census.add(load, &location));
        }
        let mut found = None;
        pass.search.obstacle = None;
        if census.as_ref().is_none_or(|census| census.may_know(f, &pass.search, load, &location)) {
            let content = pass.search.run(f, load, location);
            found = pass.value_for(f, load, content);
        }
        let obstacle = pass.search.obstacle;
        found = found.or_else(|| pass.through_select(f, load));
        if cx.state.log.remarks.is_some() {
            remark(f, cx, load, found.ok_or(obstacle));
        }
        if let Some(value) = found {
            f.replace_uses(load, value);
            pass.replaced.insert(load, value);
            doomed.push(load);
        }
    }
    cx.count("loads removed", doomed.len() - pass.moved);
    cx.count("loads moved to the one path that needs them", pass.moved);
    for load in doomed {
        if f.is_live(load) {
            erase_with_operands(m, f, load);
        }
    }
}

/// `outcome` is the value that replaces the load, or else the write that was in the way, if one was.
fn remark(f: &Function, cx: &mut PassContext, load: Inst, outcome: Result<Value, Option<Inst>>) {
    let m = cx.m;
    let ty = inbounds_text::type_to_string(m, f.result_type(load));
    match outcome {
        Ok(_) => cx.state.log.remark(m, f, load, true, format_args!("load of type {ty} eliminated")),
        Err(Some(write)) => {
            let what = f.opcode(write).name();
            let place = f.location(write).and_then(|location| describe_location(m, location));
            let place = place.map(|place| format!(" at {place}")).unwrap_or_default();
            let message = format_args!("load of type {ty} not eliminated because it is clobbered by {what}{place}");
            cx.state.log.remark(m, f, load, false, message);
        }
        Err(None) => {}
    }
}

/// The first and the last access of each place. A search is in vain for a load that none of them can come before.
struct Census(FxHashMap<(Value, Option<i64>), (Inst, Inst)>);

/// The place that stands for all of an object that a `memset` writes to.
const FILLED: Option<i64> = Some(i64::MIN);

impl Census {
    fn new(m: &Module, f: &Function, memory: &mut MemorySsa, accesses: &[Inst]) -> Census {
        let mut census = Census(FxHashMap::with_capacity_and_hasher(accesses.len() / 2, Default::default()));
        for &access in accesses {
            if let Some(location) = memory.location(m, f, access) {
                census.add(access, location);
            } else if let Some(transfer) = MemoryTransfer::of(m, f, access).filter(|transfer| transfer.is_set()) {
                census.0.insert((underlying_object(m, f, transfer.destination), FILLED), (access, access));
            }
        }
        census
    }

    /// Small offsets share a place, since one access may hold another. So do all that vary.
    fn key(location: &Location) -> (Value, Option<i64>) {
        (location.pointer.base, location.pointer.terms.is_empty().then_some(location.pointer.offset >> 3))
    }

    fn add(&mut self, access: Inst, location: &Location) {
        self.0.entry(Self::key(location)).or_insert((access, access)).1 = access;
    }

    fn may_know(&self, f: &Function, search: &Search, load: Inst, location: &Location) -> bool {
        let base = location.pointer.base;
        let block = f.block_of(load);
        let starts_loop = || f.predecessors(block).take(4).any(|above| search.is_back_edge(above, block));
        let is_zeroed = |call| Allocation::of(search.m, f, call).is_some_and(|allocation| allocation.is_zeroed);
        self.0.get(&Self::key(location)).is_some_and(|&(first, last)| first != load || (last != load && starts_loop()))
            || f.defined_by(base, Opcode::Phi).is_some_and(|phi| f.block_of(phi) == block)
            || self.0.contains_key(&(base, FILLED))
            || f.defined_by(base, Opcode::Call).is_some_and(is_zeroed)
    }
}

impl Eliminator<'_> {
    fn value_for(&mut self, f: &mut Function, load: Inst, content: Content) -> Option<Value> {
        let Content::Met(root) = content else { return self.build(f, load, content, load, &[]) };
        // The nearest join counts as known, since its one unknown edge can be mended.
        let mut is_known = vec![true; self.search.joins.len()];
        let knows = |is_known: &[bool], content| match content {
            Content::Met(index) => is_known[index],
            _ => content != Content::Unknown,
        };
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (index, join) in self.search.joins.iter().enumerate().skip(1).rev() {
                if is_known[index] && !join.edges.iter().all(|edge| knows(&is_known, edge.1)) {
                    is_known[index] = false;
                    has_changed = true;
                }
            }
        }
        let edges = &self.search.joins[root].edges;
        let unknown: SmallVec<[usize; 2]> =
            (0..edges.len()).filter(|&index| !knows(&is_known, edges[index].1)).collect();
        match unknown[..] {
            [] => {}
            [edge] if self.moves_loads => self.load_on_edge(f, load, edge)?,
            _ => return None,
        }
        Some(self.build_phis(f, load))
    }

    /// A load through a `select` of two places whose contents are known is a `select` of those.
    fn through_select(&mut self, f: &mut Function, load: Inst) -> Option<Value> {
        let m = self.search.m;
        let choice = f.as_select(f.address(load))?;
        let size = m.store_size(f.result_type(load));
        let mut content_of = |pointer| {
            let location = Location::new(m, f, pointer, size, f.attachments(load));
            Some(self.search.run(f, load, location))
                .filter(|found| !matches!(found, Content::Unknown | Content::Met(_)))
        };
        let contents = [content_of(choice.if_true)?, content_of(choice.if_false)?];
        let [if_true, if_false] = contents.map(|content| self.build(f, load, content, load, &[]));
        Some(Builder::before(m, f, load).select(choice.condition, if_true?, if_false?))
    }

    /// Whether the other way out of `above` starts by loading from `pointer` as `load` does.
    fn loads_on_other_side(&self, f: &Function, load: Inst, pointer: Value, above: Block, block: Block) -> bool {
        let m = self.search.m;
        let Some(branch) = f.branch(above) else { return false };
        let other = branch.target(branch.if_true != block);
        let mut leading = f.insts(other).take(DISTANCE_LIMIT);
        let is_twin = |inst: Inst| f.operation(inst) == f.operation(load) && f.address(inst) == pointer;
        let end = leading.find(|&inst| is_twin(inst) || may_write(m, f, inst) || !always_continues(m, f, inst));
        f.has_one_use(other) && end.is_some_and(is_twin)
    }

    /// Builds a phi for each join that the nearest one depends on, and keeps those that make a difference.
    fn build_phis(&mut self, f: &mut Function, load: Inst) -> Value {
        let m = self.search.m;
        let ty = f.result_type(load);
        let mut phis: Vec<Option<Inst>> = vec![None; self.search.joins.len()];
        let mut order = vec![0];
        phis[0] = Some(f.insert_phi(self.search.joins[0].block, ty, &[]));
        let mut next = 0;
        while let Some(&index) = order.get(next) {
            next += 1;
            for (above, content) in self.search.joins[index].edges.clone() {
                if let Content::Met(other) = content
                    && phis[other].is_none()
                {
                    phis[other] = Some(f.insert_phi(self.search.joins[other].block, ty, &[]));
                    order.push(other);
                }
                let phi = phis[index].expect("made when it was queued");
                let twin = f.incoming_index(phi, above).map(|index| f.operand(phi, index));
                let value = twin.or_else(|| self.build(f, load, content, f.terminator(above), &phis));
                f.add_incoming(phi, value.expect("a known content"), above);
            }
        }
        let mut result = Value::from(phis[0].expect("the nearest join"));
        f.derive_name(result, load.into(), "");
        f.set_location(phis[0].expect("the nearest join"), f.location(load));
        f.replace_uses(load, result);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for phi in order.iter().rev().filter_map(|&index| phis[index]) {
                if let Some(value) = f.is_live(phi).then(|| self.stand_in(m, f, phi)).flatten() {
                    f.replace_and_erase(phi, value);
                    result = if result == phi { value } else { result };
                    has_changed = true;
                }
            }
        }
        result
    }

    /// The one value that a phi has, or another phi that is the same.
    fn stand_in(&self, m: &Module, f: &Function, phi: Inst) -> Option<Value> {
        let block = f.block_of(phi);
        let mut values = f.incoming(phi).map(|entry| entry.0).filter(|&value| value != phi && !value.is_poison());
        let first = values.next().unwrap_or_else(|| m.poison(f.result_type(phi)));
        if values.all(|value| value == first) {
            return self.search.is_available_in(f, first, block).then_some(first);
        }
        twin_phi(f, phi, f.phis(block)).map(Value::from)
    }

    /// The value of a content, computed above `at` if need be.
    fn build(
        &mut self,
        f: &mut Function,
        load: Inst,
        content: Content,
        at: Inst,
        phis: &[Option<Inst>],
    ) -> Option<Value> {
        let m = self.search.m;
        let ty: Type = f.result_type(load);
        Some(match content {
            Content::Unknown => return None,
            Content::Constant(constant) => constant,
            Content::Met(index) => phis[index]?.into(),
            Content::Filled(set) => filling(&mut Builder::before(m, f, at), set, ty),
            Content::Accessed(access, offset) => {
                let mut whole = f.accessed_value(access);
                while let Some(&value) = whole.as_inst().and_then(|inst| self.replaced.get(&inst)) {
                    whole = value;
                }
                let sources = if whole == access {
                    smallvec::smallvec![access]
                } else {
                    self.sources.get(&access).cloned().unwrap_or_default()
                };
                for source in sources {
                    intersect_annotations(m, f, source, load);
                    if may_add_poison(m, f, source) {
                        let known = self.sources.entry(load).or_default();
                        known.extend((!known.contains(&source)).then_some(source));
                    }
                }
                part_of(&mut Builder::before(m, f, at), whole, offset, ty)
            }
        })
    }

    /// Whether the load runs whenever `block` is entered.
    fn is_anticipated(&self, f: &Function, load: Inst, block: Block) -> bool {
        let step_up = |&inst: &Inst| {
            let above = || {
                f.single_predecessor(f.block_of(inst))
                    .filter(|&above| f.block_of(inst) != block && f.jump_target(above).is_some())
            };
            f.previous_inst(inst).or_else(|| above().map(|above| f.terminator(above)))
        };
        let mut path = std::iter::successors(Some(load), step_up).take(DISTANCE_LIMIT);
        let top = f.first_non_phi(block);
        path.find(|&inst| inst == top || !always_continues(self.search.m, f, inst))
            .is_some_and(|inst| inst == top && always_continues(self.search.m, f, inst))
    }

    /// Puts a copy of the load on the one edge into the nearest join that needs it.
    fn load_on_edge(&mut self, f: &mut Function, load: Inst, edge: usize) -> Option<()> {
        let m = self.search.m;
        let block = self.search.joins[0].block;
        let above = self.search.joins[0].edges[edge].0;
        let needs_block = f.jump_target(above).is_none();
        let can_split = matches!(f.opcode(f.terminator(above)), Opcode::CondBr | Opcode::Switch)
            && !self.search.is_back_edge(above, block)
            && f.successors(above).filter(|&next| next == block).count() == 1;
        let is_anticipated = self.is_anticipated(f, load, block);
        let runs_with_join = is_anticipated || (f.block_of(load) == block && is_speculatable(m, f, load));
        let pointer = f.address(load);
        if (needs_block && !can_split) || !runs_with_join || !self.can_compute(f, pointer, block, ADDRESS_DEPTH) {
            return None;
        }
        // A load that both ways out of a branch need goes above the branch, and the next round removes the other.
        let is_shared = needs_block
            && self.has_next_round
            && self.search.is_available_in(f, pointer, block)
            && self.loads_on_other_side(f, load, pointer, above, block);
        let home = if needs_block && !is_shared { split_edge(f, above, block) } else { above };
        let at = f.terminator(home);
        let pointer = self.compute(f, pointer, block, at);
        let copy = f.insert(at, *f.operation(load), &[pointer]);
        f.derive_name(copy.into(), load.into(), ".pre");
        f.set_location(copy, f.location(load));
        // A scope may begin below the join, and an access group belongs to one loop.
        let is_kept = |kind| !matches!(kind, Sym::ALIAS_SCOPE | Sym::NOALIAS | Sym::ACCESS_GROUP);
        f.set_attachments(copy, m.map_attachments(f.attachments(load), |kind, node| is_kept(kind).then_some(node)));
        if !is_anticipated || is_shared {
            drop_ub_implying_annotations(m, f, copy);
        }
        self.search.memory.add_read_at_end(m, f, copy, above);
        self.search.joins[0].edges[edge] = (home, Content::Accessed(copy, 0));
        self.moved += 1;
        Some(())
    }

    fn can_compute(&self, f: &Function, value: Value, block: Block, depth: u32) -> bool {
        let Some(inst) = value.as_inst().filter(|&inst| !self.search.is_available_in(f, inst.into(), block)) else {
            return true;
        };
        match f.opcode(inst) {
            Opcode::Phi => f.block_of(inst) == block,
            Opcode::Gep | Opcode::SExt | Opcode::ZExt | Opcode::Add => {
                depth > 0 && f.operands(inst).iter().all(|&operand| self.can_compute(f, operand, block, depth - 1))
            }
            _ => false,
        }
    }

    /// What `value` will be once `block` is entered from the terminator `at`.
    fn compute(&self, f: &mut Function, value: Value, block: Block, at: Inst) -> Value {
        let Some(inst) = value.as_inst().filter(|&inst| !self.search.is_available_in(f, inst.into(), block)) else {
            return value;
        };
        if f.opcode(inst) == Opcode::Phi {
            return f.incoming_value(inst, f.block_of(at));
        }
        let operation = *f.operation(inst);
        let mut operands = SmallVec::<[Value; 4]>::from_slice(f.operands(inst));
        operands.iter_mut().for_each(|operand| *operand = self.compute(f, *operand, block, at));
        let simplified = Query::new(self.search.m, f).shallow().simplify(&operation, &operands);
        simplified.unwrap_or_else(|| f.insert(at, operation, &operands).into())
    }
}
