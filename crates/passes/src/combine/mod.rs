//! `instcombine`: rewrites small groups of instructions into fewer, or into their canonical form.
//!
//! ```text
//! %a = add i32 %x, 1
//! %b = add i32 %a, 2            =>    %c = icmp eq i32 %x, 7
//! %c = icmp eq i32 %b, 10
//! ```
//!
//! Each rewrite is sound by itself: the new value refines the old one, so it is the same wherever that is neither
//! poison nor undef. A flag stays only where it still holds, and a value that may be undef gains no use. No edge of
//! the control-flow graph changes.
//!
//! The blocks are visited in reverse postorder, and the users of whatever changes are visited again. The one-line rules
//! of `crates/passes/rules` are tried first; the files here have what needs a search or a cost.
//!
//! A transform returns the value that replaces the instruction, or the instruction itself once it has changed or erased
//! that. An instruction is only changed in place if its value stays the same, so debug records stay true.

mod aggregate;
mod allocation;
mod bit_tests;
mod branch;
mod builder;
mod call;
mod cast;
mod compare;
mod compare_logic;
mod demanded_bits;
mod fast_math;
mod flags;
mod float_cast;
mod float_class;
mod gep;
mod invert;
mod library;
mod linear;
mod liveness;
mod masked;
mod memory;
mod overflow;
mod parts;
mod permutation;
mod phi;
mod preimage;
mod recurrence;
mod rules;
mod select;
mod select_arms;
mod structured_gep;
mod tables;
mod truth_table;
mod vector;
mod worklist;

use inbounds_analysis::effects::{is_dead, is_speculatable, memory_access};
use inbounds_ir::{Block, DomTree, Flags, Function, HandleSet, Inst, Module, Opcode, Value};

use self::worklist::Worklist;
use crate::context::PassContext;
use crate::edit::Build;
use crate::edit::cleanup::intersect_annotations;
use crate::loops::prepare::has_upward_edge;
use crate::pipeline::options;
use crate::scalar::reassociate::{Scope, has_float_chains, is_inner_link, reassociate};

/// How many users of an operand are compared with an instruction.
const TWIN_SEARCH_LIMIT: usize = 12;

struct Combiner<'a> {
    m: &'a Module,
    f: &'a mut Function,
    dom: &'a DomTree,
    /// New instructions go above this one, and questions are asked here.
    at: Inst,
    work: Worklist,
    live_blocks: HandleSet<Block>,
    /// Whether denormal numbers are kept and the rounding mode is the default.
    has_plain_floats: bool,
    /// Whether equal instructions are merged too.
    reuses: bool,
    /// Whether a float operation was seen that may be reassociated with its user.
    has_float_chain: bool,
}

options! {
    pub struct Options {
        /// Visit only the instructions that have changed since this pass last saw them, and their users
        only_changed: bool = false => "only-changed",
        /// Also merge equal instructions
        reuses: bool = false => "cse",
        /// Leave out the functions without a cycle, reassociate floats, and run jump-threading where a branch has become constant
        prepares_loops: bool = false => "for-loops",
        /// How often to go through a function that still changes
        max_iterations: u32 = 1 => "max-iterations",
        /// Fail if one more iteration would change anything
        verifies_fixpoint: bool = false => "verify-fixpoint",
    }
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    if options.prepares_loops {
        let is_decided = |f: &Function, block| f.branch(block).is_some_and(|branch| branch.condition.is_constant());
        if !has_upward_edge(f) {
            return;
        }
        let has_changed = run_once(f, cx, options);
        if has_float_chains(f) {
            reassociate(f, cx, Scope::Floats);
        }
        if has_changed && f.blocks().any(|block| is_decided(f, block)) {
            crate::scalar::simplify_cfg::thread_jumps_quickly(f, cx);
        }
        return;
    }
    for _ in 0..options.max_iterations {
        if !run_once(f, cx, options) {
            return;
        }
    }
    if options.verifies_fixpoint && run_once(f, cx, &Options { only_changed: false, ..*options }) {
        let name = String::from_utf8_lossy(cx.m.name(f.id()));
        let iterations = options.max_iterations;
        cx.state.log.failure =
            Some(format!("instcombine did not reach a fixpoint in @{name} after {iterations} iterations"));
    }
}

/// What a rule that makes no instruction gives for `inst`.
pub fn existing_value(m: &Module, f: &mut Function, dom: &DomTree, inst: Inst) -> Option<Value> {
    if f.is_must_tail(inst) || (f.opcode(inst) == Opcode::Call && !is_speculatable(m, f, inst)) {
        return None;
    }
    let has_plain_floats = call::has_plain_floats(m, m.function_attrs(m.function_info(f.id()).attrs));
    let mut combiner = Combiner {
        m,
        f,
        dom,
        at: inst,
        work: Worklist::default(),
        live_blocks: HandleSet::default(),
        has_plain_floats,
        reuses: false,
        has_float_chain: false,
    };
    combiner.apply_rules_within(inst, 0)
}

/// Whether anything changed.
fn run_once(f: &mut Function, cx: &mut PassContext, options: &Options) -> bool {
    let version = f.version();
    let m = cx.m;
    let dom = cx.dom(f);
    let at = f.terminator(f.entry());
    let work = Worklist::new(f);
    let live_blocks = f.block_set();
    let has_plain_floats = call::has_plain_floats(m, m.function_attrs(cx.state.info.attrs));
    let mut combiner = Combiner {
        m,
        f,
        dom: &dom,
        at,
        work,
        live_blocks,
        has_plain_floats,
        reuses: options.reuses,
        has_float_chain: false,
    };
    combiner.erase_dead_code();
    if options.only_changed {
        combiner.work.skip_settled(m, combiner.f);
    }
    let mut count = 0;
    let mut insts = Vec::new();
    for &block in dom.reverse_postorder() {
        if !combiner.enter_block(block) {
            continue;
        }
        insts.clear();
        insts.extend(combiner.f.insts(block));
        for &inst in &insts {
            combiner.work.start(inst);
            count += combiner.drain();
        }
        combiner.leave_block(block);
    }
    count += combiner.drain();
    combiner.f.settle_all();
    let Combiner { work, has_float_chain, .. } = combiner;
    cx.count("instructions combined", count);
    cx.count("visits refused by the budget", work.refused);
    if has_float_chain {
        reassociate(f, cx, Scope::ShorterFloats);
    }
    f.version() != version
}

impl Combiner<'_> {
    fn drain(&mut self) -> usize {
        let mut count = 0;
        while let Some(inst) = self.work.pop() {
            if !self.f.is_live(inst) {
                continue;
            }
            if !self.live_blocks.contains(self.f.block_of(inst)) {
                self.work.leave_to_walk(inst);
            } else if is_dead(self.m, self.f, inst) {
                self.erase(inst);
            } else if self.work.may_visit(inst) {
                let first_new = self.f.inst_capacity();
                self.at = inst;
                if let Some(value) = self.visit(inst) {
                    count += 1;
                    self.commit(inst, value, first_new);
                }
                self.work.adopt(inst, first_new..self.f.inst_capacity());
            }
        }
        count
    }

    fn commit(&mut self, inst: Inst, value: Value, first_new: usize) {
        if value == inst {
            self.revisit_users(inst);
            return self.work.push(inst);
        }
        if let Some(new) = value.as_inst().filter(|new| new.index() >= first_new) {
            self.f.take_name(new, inst);
        }
        self.replace(inst, value);
    }

    fn visit(&mut self, inst: Inst) -> Option<Value> {
        use Opcode::*;
        if self.reuses
            && let Some(twin) = self.earlier_twin(inst)
        {
            intersect_annotations(self.m, self.f, twin, inst);
            return Some(twin.into());
        }
        if self.f.is_used(inst)
            && !self.f.is_must_tail(inst)
            && let Some(value) = self.q().simplify_inst(inst)
        {
            return Some(value);
        }
        match self.f.opcode(inst) {
            Load => self.visit_load(inst),
            Store => self.visit_store(inst),
            Gep => self.gep(inst),
            Phi => self.phi(inst),
            Alloca => self.visit_alloca(inst),
            CondBr => self.branch(inst),
            Switch => self.switch(inst),
            Unreachable => self.unreachable(inst),
            Fence => self.fence(inst),
            Call => self.call(inst),
            Invoke => self.heap_block(inst),
            ExtractValue => self.extract_value(inst),
            InsertValue => self.insert_value(inst),
            opcode if opcode.is_pure() => self.computation(inst),
            _ => None,
        }
    }

    /// An instruction that does the same and has run by now. One that runs later is told to look again.
    fn earlier_twin(&mut self, inst: Inst) -> Option<Inst> {
        let f = &*self.f;
        let operation = self.f.operation(inst).with_flags(Flags::empty());
        let is_plain = operation.opcode.is_pure()
            || (self.f.intrinsic(self.m, inst).is_some()
                && is_speculatable(self.m, f, inst)
                && memory_access(self.m, f, inst).is_empty());
        if !is_plain {
            return None;
        }
        // The last operand tends to have fewer users than the first, which may be a base pointer.
        let shared = f.operands(inst).iter().rev().find(|operand| operand.is_local())?;
        let is_twin = |&other: &Inst| {
            other != inst
                && f.operation(other).with_flags(Flags::empty()) == operation
                && f.operands(other) == f.operands(inst)
        };
        for other in f.users(*shared).take(TWIN_SEARCH_LIMIT).filter(is_twin) {
            if self.dom.is_available_at(f, other.into(), inst) {
                return Some(other);
            } else if self.dom.is_available_at(f, inst.into(), other) {
                self.work.push(other);
            }
        }
        None
    }

    /// An operator, a cast, a comparison, a `select` or an intrinsic that is like one.
    fn computation(&mut self, inst: Inst) -> Option<Value> {
        use Opcode::*;
        self.order_operands(inst);
        let opcode = self.f.opcode(inst);
        self.apply_rules(inst)
            .or_else(|| match opcode {
                _ if opcode.is_int_binary() && opcode < And && self.int_width(inst) == Some(1) => {
                    self.boolean_arithmetic(inst)
                }
                Add | Sub | Mul | Shl => self
                    .linear(inst)
                    .or_else(|| self.pointer_difference(inst))
                    .or_else(|| self.sink_negation(inst))
                    .or_else(|| self.join_recurrences(inst))
                    .or_else(|| self.join_shifts(inst)),
                LShr | AShr => self.join_shifts(inst),
                FAdd | FSub | FMul | FDiv => {
                    self.has_float_chain |= is_inner_link(self.f, inst);
                    self.arithmetic_of_ints(inst).or_else(|| self.join_math_calls(inst))
                }
                And | Or | Xor => self.logic(inst),
                ICmp => self.icmp(inst).or_else(|| self.compare_splat_bits(inst)),
                Select => self.visit_select(inst),
                Freeze => self.freeze(inst),
                FCmp => self.compare_converted_int(inst).or_else(|| self.compare_table_entry(inst)),
                ExtractElement => self.extract_element(inst),
                InsertElement => self.insert_element(inst),
                ShuffleVector => self.shuffle(inst).or_else(|| self.shuffle_of_casts(inst)),
                _ if opcode.is_cast() => self.visit_cast(inst),
                _ => None,
            })
            .or_else(|| self.demand_operands(inst))
            .or_else(|| self.fold_into_select(inst))
            .or_else(|| self.fold_into_phi(inst))
            .or_else(|| self.unshuffle_operands(inst))
            .or_else(|| self.unreverse_operands(inst))
            .or_else(|| self.infer_flags(inst))
    }

    /// On one bit, a divisor can only be 1 and a shift only by 0.
    fn boolean_arithmetic(&mut self, inst: Inst) -> Option<Value> {
        let a = self.f.operand(inst, 0);
        let b = self.f.operand(inst, 1);
        Some(match self.f.opcode(inst) {
            Opcode::Add | Opcode::Sub => self.binary(Opcode::Xor, a, b),
            Opcode::Mul => self.binary(Opcode::And, a, b),
            Opcode::URem | Opcode::SRem => self.m.zero(self.ty(a)),
            _ => a,
        })
    }

    fn logic(&mut self, inst: Inst) -> Option<Value> {
        self.sink_inversion(inst)
            .or_else(|| self.join_conditions(inst))
            .or_else(|| self.test_bits_at_once(inst))
            .or_else(|| self.simplify_other_side(inst))
            .or_else(|| self.join_recurrences(inst))
            .or_else(|| self.minimize_logic(inst))
            .or_else(|| if self.f.opcode(inst) == Opcode::Or { self.reversal(inst) } else { None })
    }

    /// Constants go to the right.
    fn order_operands(&mut self, inst: Inst) {
        let operation = *self.f.operation(inst);
        let first = usize::from(operation.opcode == Opcode::Call);
        if let Some(&[a, b]) = self.f.operands(inst).get(first..first + 2)
            && a.is_constant()
            && !b.is_constant()
            && self.rule_op(inst).is_some_and(inbounds_rules::Op::commutes)
            && operation.opcode != Opcode::ExtractValue
        {
            self.f.swap_operands(inst, first, first + 1);
            self.f.set_operation(inst, operation.swapped());
        }
    }
}
