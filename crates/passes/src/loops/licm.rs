//! `licm`: moves invariant instructions ahead of their loops, and those that only later code needs behind them.
//!
//! ```text
//! do a[i] = x * y; while (++i < n);    =>    t = x * y;
//!                                            do a[i] = t; while (++i < n);
//! ```
//!
//! A hoisted instruction has invariant operands and reads nothing that the loop writes, so it has one result. Either
//! the first iteration is sure to run it, or it cannot trap and loses the metadata that would make it undefined.
//! Last, locations that a loop stores to are kept in registers (`promote`).

use inbounds_analysis::Effort;
use inbounds_analysis::alias::{AliasAnalysis, is_constant_memory};
use inbounds_analysis::effects::{is_hint, is_removable, is_speculatable, memory_access};
use inbounds_ir::{Access, Block, Function, Inst, Module, Opcode, Sym, Type};
use inbounds_target::intrinsics::is_convergent;

use super::first_iteration::FirstIteration;
use super::memory::LoopMemory;
use super::nest::{Nest, Shape};
use super::promote::Promoter;
use super::regroup::regroup;
use crate::context::PassContext;
use crate::edit::cleanup::drop_ub_implying_annotations;
use crate::edit::debug_info::without_line;
use crate::log::Log;
use crate::pipeline::options;

options! {
    pub struct Options {
        /// Analyse only the loops that have counters of the usual form
        effort: Effort = Effort::Thorough => "quick",
        /// Also hoist harmless instructions that might not have run
        speculates: bool = true => "allowspeculation",
    }
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    let Some(nest) = Nest::with_effort(f, cx, options.effort) else { return };
    let m = cx.m;
    let mut aliases = AliasAnalysis::default();
    let speculates = options.speculates;
    let mut hoisted = 0;
    let mut sunk = 0;
    for &shape in nest.shapes.iter().rev() {
        let mut hoister = Hoister { m, nest: &nest, shape, aliases: &mut aliases, memory: None, speculates };
        hoisted += hoister.run(f, nest.own_blocks(shape), &mut cx.state.log);
        sunk += sink(f, &nest, shape);
    }
    cx.count("instructions hoisted", hoisted);
    cx.count("instructions sunk", sunk);
    let mut promoter = Promoter::new(m, f, &nest, aliases);
    nest.shapes.iter().for_each(|&shape| promoter.promote_in(f, shape));
    promoter.finish(f, cx);
}

/// For a header that is about to be copied, whose invariants would otherwise come to exist twice.
pub(super) fn hoist_from_header(m: &Module, f: &mut Function, nest: &Nest, shape: Shape, aliases: &mut AliasAnalysis) {
    Hoister { m, nest, shape, aliases, memory: None, speculates: true }.run(f, &[shape.header], &mut Log::default());
}

struct Hoister<'a> {
    m: &'a Module,
    nest: &'a Nest,
    shape: Shape,
    aliases: &'a mut AliasAnalysis,
    memory: Option<LoopMemory>,
    speculates: bool,
}

impl Hoister<'_> {
    fn run(&mut self, f: &mut Function, blocks: &[Block], log: &mut Log) -> usize {
        let m = self.m;
        let nest = self.nest;
        let shape = self.shape;
        let first_iteration = FirstIteration::new(m, f, nest, shape);
        let mut count = 0;
        for &block in blocks {
            let mut next = Some(f.first_non_phi(block));
            while let Some(inst) = next {
                next = f.next_inst(inst);
                let opcode = f.opcode(inst);
                if self.speculates && opcode.is_binary() && regroup(m, f, nest, shape, inst).is_some() {
                    count += 1;
                    continue;
                }
                if !(opcode.is_pure() || matches!(opcode, Opcode::Load | Opcode::Call))
                    || !f.operands(inst).iter().all(|&operand| nest.is_invariant(f, shape.of, operand))
                    || inst == first_iteration.barrier
                {
                    continue;
                }
                let is_certain = first_iteration.runs(f, nest, inst);
                let obstacle = if !(is_certain || (self.speculates && is_speculatable(m, f, inst))) {
                    Some("it may not run")
                } else {
                    (!self.keeps_its_result(f, inst)).then_some("the loop may change its value")
                };
                if let Some(why) = obstacle {
                    if opcode == Opcode::Load {
                        log.remark(
                            m,
                            f,
                            inst,
                            false,
                            format_args!("load with an invariant address not hoisted: {why}"),
                        );
                    }
                    continue;
                }
                log.remark(m, f, inst, true, format_args!("hoisting {}", opcode.name()));
                if f.attachment(m, inst, Sym::ALIAS_SCOPE).or(f.attachment(m, inst, Sym::NOALIAS)).is_some() {
                    let memory = self.memory.get_or_insert_with(|| LoopMemory::new(m, f, nest, shape.of));
                    f.set_attachments(inst, memory.lasting_tags(m, f.attachments(inst)));
                }
                f.move_before(inst, f.terminator(shape.preheader));
                if is_certain {
                    let location = if opcode == Opcode::Call { f.location(inst) } else { None };
                    f.set_location(inst, location.map(|location| without_line(m, location)));
                } else {
                    drop_ub_implying_annotations(m, f, inst);
                }
                count += 1;
            }
        }
        count
    }

    /// For an instruction with invariant operands: whether it has no effect, and the same result on every iteration.
    fn keeps_its_result(&mut self, f: &Function, inst: Inst) -> bool {
        let m = self.m;
        if f.opcode(inst).is_pure() {
            return true;
        }
        let is_anchored = f.as_call(m, inst).is_some_and(|call| {
            is_convergent(m, &call) || !call.sig.bundles.is_empty() || memory_access(m, f, inst).contains(Access::WRITE)
        });
        if is_anchored || !is_removable(m, f, inst) || is_hint(m, f, inst) || f.result_type(inst) == Type::TOKEN {
            return false;
        } else if memory_access(m, f, inst).is_empty() || f.attachment(m, inst, Sym::INVARIANT_LOAD).is_some() {
            return true;
        }
        let memory = self.memory.get_or_insert_with(|| LoopMemory::new(m, f, self.nest, self.shape.of));
        if f.opcode(inst) == Opcode::Call {
            return memory.writers.is_empty();
        }
        let location = memory.location(m, f, inst);
        is_constant_memory(m, f, location.pointer.base)
            || !memory.touches((m, f), self.aliases, &location, Access::WRITE, |_| false)
    }
}

/// An instruction dominates its users, so its operands still have the same values there.
fn sink(f: &mut Function, nest: &Nest, shape: Shape) -> usize {
    let loops = &nest.loops;
    let mut count = 0;
    for &block in nest.own_blocks(shape).iter().rev() {
        let mut previous = f.last_inst(block);
        while let Some(inst) = previous {
            previous = f.previous_inst(inst);
            let Some(user) = f.users(inst).next() else { continue };
            if !f.opcode(inst).is_pure() {
                continue;
            }
            let target = f.block_of(user);
            if !loops.contains(shape.of, target)
                && nest.dom.is_reachable(target)
                && loops.of(target).is_none_or(|outer| loops.encloses(outer, shape.of))
                && f.users(inst).all(|user| f.block_of(user) == target && f.opcode(user) != Opcode::Phi)
                && !f.is_eh_pad(target)
            {
                f.move_before(inst, f.first_non_phi(target));
                count += 1;
            }
        }
    }
    count
}
