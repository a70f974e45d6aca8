//! `early-cse`: one walk down the dominator tree that simplifies instructions and reuses values, loads and known
//! conditions.
//!
//! ```text
//! %a = add nsw i32 %x, %y           =>    %a = add i32 %x, %y
//! %b = add i32 %y, %x                     call void @use(i32 %a, i32 %a)
//! call void @use(i32 %a, i32 %b)
//! ```
//!
//! The tables hold only what dominates the current instruction, and a load is reused only if no write between the two
//! may touch it. The instruction that stays keeps only the flags that both had.

mod invariants;
mod key;
mod masked;
mod memory;

use std::hash::BuildHasher;

use hashbrown::HashTable;
use inbounds_analysis::Effort;
use inbounds_analysis::Query;
use inbounds_analysis::constrained::Constrained;
use inbounds_analysis::effects::{MemoryTransfer, is_dead, memory_access};
use inbounds_analysis::pointer::Gep;
use inbounds_ir::{
    Access, AttrKind, Block, Branch, DomTree, FloatPredicate, Function, Inst, IntPredicate, Intrinsic, Module, Opcode,
    Value,
};
use inbounds_target::intrinsics::is_convergent;
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::key::Key;
use self::memory::{MemoryState, WRITE_BUDGET};
use crate::context::PassContext;
use crate::edit::attributes;
use crate::edit::cleanup::{erase_with_operands, intersect_annotations, twin_phi};
use crate::pipeline::options;

/// How deep `and`s and `or`s in a condition are taken apart.
const CONDITION_DEPTH: u32 = 4;
/// How many users of a value are searched for comparisons that another one decides.
const USER_LIMIT: usize = 32;

options! {
    pub struct Options {
        /// Simplify an instruction by its own operands only
        effort: Effort = Effort::Thorough => "quick",
        /// Reuse a load across writes that alias analysis rules out
        asks_aliases: bool = true => "memssa",
        /// Skip a function in which no call was inlined since this pass last saw it
        runs_once_per_inlining: bool = false => "once-per-inlining",
    }
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    let is_repeat = std::mem::replace(&mut cx.state.is_numbered, true);
    if !(is_repeat && options.runs_once_per_inlining) {
        number_values(f, cx, options, Equalities::OfConstants);
    }
}

/// Which equalities the walk uses.
#[derive(Clone, Copy, PartialEq)]
pub enum Equalities {
    OfConstants,
    /// Also equal variables, equal phis, and the facts on the edges into a phi, as `gvn` wants.
    All,
}

pub fn number_values(f: &mut Function, cx: &mut PassContext, options: &Options, equalities: Equalities) {
    let is_thorough = equalities == Equalities::All;
    let m = cx.m;
    let dom = cx.dom(f);
    let mut walk = Walk {
        m,
        dom: &dom,
        computed: HashTable::with_capacity(f.inst_count() / 2),
        constants: vec![(Value::NONE, f.entry()); f.value_capacity()],
        steps: FxHashMap::default(),
        memory: MemoryState::new(f, if options.asks_aliases { WRITE_BUDGET } else { 0 }),
        is_shallow: options.effort.is_quick(),
        is_thorough,
        reused: 0,
        simplified: 0,
    };
    for &block in dom.preorder() {
        walk.memory.enter(m, f, &dom, block);
        walk.learn_from_edge(f, block);
        let mut next = f.first_inst(block);
        while let Some(inst) = next {
            walk.visit(f, inst, block);
            // Erasing takes dead operands along, and those of a phi may stand below it.
            next = walk.after(f, inst);
        }
        if is_thorough {
            walk.tell_successors(f, block);
        }
    }
    cx.count("instructions reused", walk.reused);
    cx.count("instructions simplified", walk.simplified);
}

struct Walk<'a> {
    m: &'a Module,
    dom: &'a DomTree,
    /// An entry that does not dominate the current block never will again, so nothing needs to be undone.
    computed: HashTable<(u32, Inst)>,
    /// For each argument and instruction, the constant or older value that it is in the blocks which a block dominates.
    constants: Vec<(Value, Block)>,
    /// Steps by a constant, by their base and their offset in bytes.
    steps: FxHashMap<(Value, i64), Inst>,
    memory: MemoryState,
    is_shallow: bool,
    is_thorough: bool,
    reused: usize,
    simplified: usize,
}

impl Walk<'_> {
    /// An erased instruction still knows the neighbour that it had.
    fn after(&self, f: &Function, inst: Inst) -> Option<Inst> {
        f.insts_below(inst).find(|&next| f.is_live(next))
    }

    fn learn_from_edge(&mut self, f: &Function, block: Block) {
        let Some(edge) = f.single_use(block) else { return };
        let index = f.operand_index(edge);
        let tested = f.tested_value(edge.user);
        match f.opcode(edge.user) {
            Opcode::CondBr => self.learn(f, tested, Value::bool(index == 1), block, CONDITION_DEPTH),
            Opcode::Switch if index > 1 => self.learn(f, tested, f.operand(edge.user, index - 1), block, 0),
            _ => {}
        }
    }

    fn learn(&mut self, f: &Function, value: Value, constant: Value, block: Block, depth: u32) {
        let Some(entry) = f.value_index(value).and_then(|slot| self.constants.get_mut(slot)) else { return };
        *entry = (constant, block);
        let query = Query::new(self.m, f);
        let Some((holds, depth)) = constant.as_bool().zip(depth.checked_sub(1)) else {
            return;
        };
        if self.is_thorough {
            self.learn_twins(f, value, holds, block);
        }
        if let Some(parts) = query.as_logic(value, holds) {
            parts.into_iter().for_each(|part| self.learn(f, part, constant, block, depth));
        } else if let Some(negated) = query.as_not(value) {
            self.learn(f, negated, Value::bool(!holds), block, depth);
        } else if let Some(cast) = f.defined_by(value, Opcode::Trunc) {
            let source = f.operand(cast, 0);
            if f.operation(cast).flags.contains(inbounds_ir::Flags::NUW) {
                self.learn(f, source, self.m.int(query.ty(source), holds.into()), block, 0);
            }
        } else if let Some(fact) = query.as_fact(value, holds)
            && fact.predicate == IntPredicate::Eq
        {
            // Equal pointers may differ in what they can access, but null can access nothing.
            let ty = query.ty(fact.left);
            let is_null =
                ty.is_ptr() && fact.right.is_zero() && !inbounds_analysis::pointer::null_is_valid(self.m, f, ty);
            if self.m.as_int(fact.right).is_some() || (self.is_thorough && is_null) {
                self.learn(f, fact.left, fact.right, block, 0);
            } else if self.is_thorough && !ty.is_vector() && fact.right.is_local() && fact.left != fact.right {
                let is_left_older =
                    fact.right.as_inst().is_some_and(|inst| self.dom.is_available_at(f, fact.left, inst))
                        || fact.left.as_arg().is_some_and(|left| Some(left) < fact.right.as_arg());
                let (newer, older) = if is_left_older { (fact.right, fact.left) } else { (fact.left, fact.right) };
                self.learn(f, newer, older, block, 0);
            }
        } else if self.is_thorough
            && let Some([number, constant]) = f.matching(value, Opcode::FCmp)
            && let Some(test) = value.as_inst()
            && f.operation(test).float_predicate() == if holds { FloatPredicate::Oeq } else { FloatPredicate::Une }
            && self.m.as_float(constant).is_some_and(|float| !float.is_zero() && !float.is_denormal())
        {
            self.learn(f, number, constant, block, 0);
        }
    }

    /// A comparison decides the others of the same two values that are equal or opposite to it.
    fn learn_twins(&mut self, f: &Function, condition: Value, holds: bool, block: Block) {
        let Some(test) = condition.as_inst().filter(|&test| matches!(f.opcode(test), Opcode::ICmp | Opcode::FCmp))
        else {
            return;
        };
        let Some(&shared) = f.operands(test).iter().find(|operand| operand.is_local()) else { return };
        let own = f.operation(test).with_flags(Default::default());
        let inverse = match own.opcode {
            Opcode::ICmp => own.with_predicate(own.predicate().inverse()),
            _ => inbounds_ir::Operation::fcmp(own.float_predicate().inverse(), own.ty),
        };
        for other in f.users(shared).take(USER_LIMIT).filter(|&other| f.opcode(other) == own.opcode) {
            let mut operation = f.operation(other).with_flags(Default::default());
            if f.operands(other).iter().rev().eq(f.operands(test)) {
                operation = operation.swapped();
            } else if f.operands(other) != f.operands(test) {
                continue;
            }
            if (operation == own || operation == inverse)
                && let Some(entry) = f.value_index(other.into()).and_then(|slot| self.constants.get_mut(slot))
            {
                *entry = (Value::bool(holds == (operation == own)), block);
            }
        }
    }

    /// Applies what is known at the end of a block to the values that it hands to phis.
    fn tell_successors(&self, f: &mut Function, block: Block) {
        let branch = f.branch(block).filter(|branch| branch.if_true != branch.if_false);
        for entry in f.phi_uses(block).collect::<Vec<_>>() {
            let phi = entry.user;
            let index = f.operand_index(entry) - 1;
            let value = f.operand(phi, index);
            let on_edge = branch.and_then(|Branch { condition, if_true, .. }| {
                let holds = f.block_of(phi) == if_true;
                let fact =
                    Query::new(self.m, f).as_fact(condition, holds).filter(|fact| fact.predicate == IntPredicate::Eq);
                let equal = fact
                    .filter(|fact| fact.left == value && self.m.as_int(fact.right).is_some())
                    .map(|fact| fact.right);
                (value == condition).then_some(Value::bool(holds)).or(equal)
            });
            if let Some(known) = on_edge.or_else(|| self.known_as(f, value, block)).filter(|&known| known != value)
                && self.may_replace(f, phi, known)
            {
                f.set_operand(phi, index, known);
            }
        }
    }

    #[inline]
    fn known_as(&self, f: &Function, value: Value, block: Block) -> Option<Value> {
        let &(known, from) = self.constants.get(f.value_index(value)?)?;
        (!known.is_none() && self.dom.dominates(from, block) && known.as_inst().is_none_or(|inst| f.is_live(inst)))
            .then_some(known)
    }

    /// A pointer stands for an equal one only where nothing but its address counts.
    fn may_replace(&self, f: &Function, user: Inst, known: Value) -> bool {
        known.is_constant() || !f.type_of(self.m, known).is_ptr() || f.opcode(user) == Opcode::ICmp
    }

    fn apply_constants(&self, f: &mut Function, inst: Inst, block: Block) {
        for index in 0..f.operands(inst).len() {
            if let Some(known) = self.known_as(f, f.operand(inst, index), block)
                && self.may_replace(f, inst, known)
            {
                f.set_operand(inst, index, known);
            }
        }
    }

    fn visit(&mut self, f: &mut Function, inst: Inst, block: Block) {
        let m = self.m;
        let opcode = f.opcode(inst);
        if opcode != Opcode::Phi {
            self.apply_constants(f, inst, block);
        }
        let query = Query::new(m, f).with_dom(self.dom);
        if f.is_used(inst)
            && !f.is_must_tail(inst)
            && let Some(value) =
                if self.is_shallow && opcode != Opcode::Phi { query.shallow() } else { query }.simplify_inst(inst)
        {
            f.replace_uses(inst, value);
            self.simplified += 1;
        }
        if is_dead(m, f, inst) {
            erase_with_operands(m, f, inst);
            return;
        }
        let earlier = match opcode {
            Opcode::Gep if !self.is_shallow => {
                self.find_equal(f, inst, block).or_else(|| self.find_same_step(f, inst, block)).map(Value::from)
            }
            _ if opcode.is_pure() => self.find_equal(f, inst, block).map(Value::from),
            Opcode::Phi if self.is_thorough => twin_phi(f, inst, f.insts_above(inst)).map(Value::from),
            Opcode::Phi | Opcode::Alloca | Opcode::Br | Opcode::CondBr | Opcode::Switch => None,
            Opcode::Load => self.memory.visit_load(m, f, self.dom, inst),
            Opcode::Store => return self.reused += usize::from(self.memory.visit_store(m, f, self.dom, inst)),
            Opcode::Call if let Some(access) = inbounds_analysis::extent::MaskedAccess::of(m, f, inst) => {
                return self.reused += usize::from(self.memory.visit_masked(m, f, inst, access));
            }
            _ => self.visit_other(f, inst, block),
        };
        if let Some(earlier) = earlier {
            if let Some(kept) =
                earlier.as_inst().filter(|&kept| opcode != Opcode::Load || f.opcode(kept) == Opcode::Load)
            {
                intersect_annotations(m, f, kept, inst);
            }
            f.replace_uses(inst, earlier);
            erase_with_operands(m, f, inst);
            self.reused += 1;
        }
    }

    fn visit_other(&mut self, f: &Function, inst: Inst, block: Block) -> Option<Value> {
        let m = self.m;
        let access = memory_access(self.m, f, inst);
        match f.intrinsic(m, inst) {
            Some(Intrinsic::Assume | Intrinsic::Guard) => {
                self.learn(f, f.call_arg(inst, 0), Value::TRUE, block, CONDITION_DEPTH)
            }
            Some(Intrinsic::InvariantStart) => self.memory.start_invariant(m, f, inst),
            Some(Intrinsic::Other) if Constrained::of(m, f, inst).is_some_and(|call| call.is_pure()) => {
                return self.find_equal(f, inst, block).map(Value::from);
            }
            _ => {}
        }
        if access == Access::READ_WRITE || !self.is_repeatable(f, inst, access) {
            self.memory.note(m, f, inst, access);
            return None;
        }
        let earlier = self.find_equal(f, inst, block);
        // Only within a block do the same threads make both calls.
        let is_apart =
            |earlier| f.block_of(earlier) != block && f.as_call(m, inst).is_some_and(|call| is_convergent(m, &call));
        if earlier.is_some_and(|earlier| {
            !is_apart(earlier) && (access.is_empty() || self.memory.is_unchanged_since(m, f, earlier))
        }) {
            return earlier.map(Value::from);
        }
        self.memory.note(m, f, inst, access);
        if !access.is_empty() {
            self.memory.mark(inst);
        }
        self.replace_entry(f, earlier?, inst);
        None
    }

    /// Whether a call that only reads, or only writes, does the same again while memory stays as it is.
    fn is_repeatable(&self, f: &Function, inst: Inst, access: Access) -> bool {
        let m = self.m;
        let Some(call) = f.as_call(m, inst) else { return false };
        if access == Access::WRITE && call.intrinsic.is_some() {
            return MemoryTransfer::of(m, f, inst).is_some_and(|set| !set.is_volatile) && !self.is_shallow;
        }
        let only_moves_bits =
            matches!(call.intrinsic, Some(Intrinsic::FAbs | Intrinsic::CopySign | Intrinsic::IsFpClass));
        let is_unique = (is_convergent(m, &call) && !access.is_empty())
            || (call.has(AttrKind::StrictFp) && !only_moves_bits)
            || call.has(AttrKind::NoMerge)
            || call.result_has(AttrKind::NoAlias);
        // A coroutine may go on in another thread, where the same call gives another answer.
        let may_migrate = m.function_attrs(m.function_info(f.id()).attrs).has(AttrKind::PresplitCoroutine);
        f.opcode(inst) == Opcode::Call
            && !is_unique
            && !may_migrate
            && !f.is_must_tail(inst)
            && f.result_type(inst) != inbounds_ir::Type::TOKEN
    }

    fn hash(key: &Key) -> u32 {
        let hash = FxBuildHasher.hash_one(key);
        (hash ^ hash >> 32) as u32
    }

    fn spread(hash: u32) -> u64 {
        u64::from(hash) << 32 | u64::from(hash)
    }

    /// A dominating instruction that does the same. If there is none, `inst` is remembered.
    fn find_equal(&mut self, f: &Function, inst: Inst, block: Block) -> Option<Inst> {
        let key = Key::of(self.m, f, inst);
        let hash = Self::hash(&key);
        let is_same = |entry: &(u32, Inst)| {
            entry.0 == hash
                && Key::of(self.m, f, entry.1) == key
                && (f.opcode(inst) != Opcode::Call || attributes::agree(self.m, f, entry.1, inst))
        };
        let entry = self
            .computed
            .entry(Self::spread(hash), is_same, |entry| Self::spread(entry.0))
            .or_insert((hash, inst))
            .into_mut();
        if entry.1 != inst && f.is_live(entry.1) && self.dom.dominates(f.block_of(entry.1), block) {
            return Some(entry.1);
        }
        entry.1 = inst;
        None
    }

    /// A dominating `getelementptr` that goes as many bytes from the same base, by other types.
    fn find_same_step(&mut self, f: &mut Function, inst: Inst, block: Block) -> Option<Inst> {
        let m = self.m;
        let ty = f.result_type(inst);
        let gep = Gep::of(m, f, inst.into()).filter(|gep| ty.is_ptr() && gep.base.is_local())?;
        let offset = gep.constant_offset(m, m.index_width(ty))?;
        let earlier = self.steps.entry((gep.base, offset)).or_insert(inst);
        if *earlier == inst || !f.is_live(*earlier) || !self.dom.dominates(f.block_of(*earlier), block) {
            *earlier = inst;
            return None;
        }
        // The flags speak of each index, and one may go back or overflow where the other does not.
        let is_small = |&index: &Value| m.as_u64(index).is_some_and(|index| index < 1 << 7);
        if !f.operands(*earlier)[1..].iter().all(is_small) || offset < 0 {
            f.set_flags(*earlier, Default::default());
        }
        Some(*earlier)
    }

    fn replace_entry(&mut self, f: &Function, old: Inst, new: Inst) {
        if let Some(entry) =
            self.computed.find_mut(Self::spread(Self::hash(&Key::of(self.m, f, old))), |entry| entry.1 == old)
        {
            entry.1 = new;
        }
    }
}
