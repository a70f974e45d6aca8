//! `loop-idiom`: turns stores that fill or copy an array into `llvm.memset` and `llvm.memcpy`.
//!
//! ```text
//! do a[i] = 0; while (++i != n);    =>    memset(&a[i], 0, (n - i) * sizeof *a);
//! ```
//!
//! All stores then happen ahead of the loop. Nobody can tell, since the store runs on every iteration of a counted loop
//! and nothing else in the loop may touch those bytes.

use inbounds_analysis::alias::AliasAnalysis;
use inbounds_analysis::scev::Expr;
use inbounds_ir::{Access, Align, Function, Inst, Intrinsic, Opcode, Sym, Type, Value};
use inbounds_target::library::may_add_transfer;

use super::expand::{Expander, Formula, Translator};
use super::memory::LoopMemory;
use super::nest::Nest;
use crate::context::PassContext;
use crate::edit::Build;
use crate::edit::cleanup::erase_with_operands;
use crate::memory::copies::repeated_byte;
use crate::pipeline::EffortOptions;

enum Source {
    Byte(Value),
    Memory(Formula, Align),
}

struct Plan {
    store: Inst,
    destination: Formula,
    source: Source,
    len: Formula,
}

pub fn run(f: &mut Function, cx: &mut PassContext, options: &EffortOptions) {
    let Some(nest) = Nest::with_effort(f, cx, options.effort) else { return };
    let m = cx.m;
    let mut aliases = AliasAnalysis::default();
    let mut plans = Vec::new();
    let mut scev = nest.evolution(m, f);
    for shape in nest.innermost() {
        let Some(latch) = shape.latch else { continue };
        let is_candidate = |&inst: &Inst| {
            f.opcode(inst) == Opcode::Store
                && f.operation(inst).is_simple()
                && f.attachment(m, inst, Sym::NONTEMPORAL).is_none()
                && nest.dom.dominates(f.block_of(inst), latch)
                && (f.defined_by(f.stored_value(inst), Opcode::Load).is_some()
                    || nest.is_invariant(f, shape.of, f.stored_value(inst)))
        };
        let mut stores = nest.insts(f, shape.of).filter(is_candidate).peekable();
        if nest.exit_at_latch(f, shape).is_some()
            && stores.peek().is_some()
            && nest.may_be_counted(f, shape.of)
            && nest.runs_through(m, f, shape.of)
        {
            let memory = LoopMemory::new(m, f, &nest, shape.of);
            let t = &mut Translator { m, f, nest: &nest, scev: &mut scev, shape };
            plans.extend(stores.filter_map(|store| Some((shape, plan(t, &memory, &mut aliases, store)?))));
        }
    }
    cx.count("stores replaced", plans.len());
    for (shape, plan) in plans.iter().rev() {
        let mut expander = Expander::new(m, shape.preheader);
        let [to, len] = [&plan.destination, &plan.len].map(|formula| expander.expand(f, formula));
        let align = f.operation(plan.store).align();
        let call = match plan.source {
            Source::Byte(byte) => {
                let args = [to, byte, len, Value::FALSE];
                expander.builder(f).call_with_aligns(Intrinsic::MemSet, Type::VOID, &args, &[align])
            }
            Source::Memory(ref from, from_align) => {
                let from = expander.expand(f, from);
                expander.builder(f).memcpy((to, align), (from, from_align), len)
            }
        };
        f.set_location(call, f.location(plan.store));
    }
    plans.iter().for_each(|(_, plan)| _ = erase_with_operands(m, f, plan.store));
}

/// The lowest address of an access that moves by `stride` on each iteration.
fn lowest_address(t: &mut Translator, access: Inst, stride: i64, iterations: Expr) -> Option<Formula> {
    let walk = t.progression(t.f.address(access)).filter(|walk| t.as_i64(walk.step) == Some(stride))?;
    let lowest = if stride > 0 { walk.start } else { t.scev.after_iterations(&[walk.start, walk.step], iterations)? };
    let formula = t.formula(lowest)?;
    (t.scev.node(lowest).ty == Type::PTR).then_some(formula)
}

fn plan(t: &mut Translator, memory: &LoopMemory, aliases: &mut AliasAnalysis, store: Inst) -> Option<Plan> {
    let m = t.m;
    let f = t.f;
    let value = t.f.stored_value(store);
    let ty = f.type_of(m, value);
    let is_plain =
        !ty.is_aggregate() && !ty.is_target() && m.scalar_type(ty).address_space().is_none_or(|space| space == 0);
    let size = m.store_size(ty).filter(|&size| is_plain && size > 0 && m.bit_size(ty) == Some(8 * size))?;
    let load = f.defined_by(value, Opcode::Load).filter(|&load| !t.nest.is_invariant(f, t.shape.of, load.into()));
    let byte = if load.is_none() { Some(repeated_byte(m, f, value)?) } else { None };
    // All stores move up past the accesses of earlier iterations, which may have used the memory as another type.
    let written = memory.extent(m, f, store).without_type(m);
    if memory.touches((m, f), aliases, &written, Access::READ_WRITE, |inst| inst == store) {
        return None;
    }
    if let Some(load) = load
        && (!f.operation(load).is_simple()
            || memory.touches((m, f), aliases, &memory.extent(m, f, load), Access::WRITE, |_| false))
    {
        return None;
    }
    let step = t.progression(f.address(store))?.step;
    let stride = t.as_i64(step).filter(|stride| stride.unsigned_abs() == size)?;
    let iterations = t.count().filter(|&iterations| t.scev.as_constant(iterations) != Some(0))?;
    let width = t.scev.width(step);
    let trips = t.one_more(iterations, width);
    let iterations = t.scev.resize(iterations, width, false);
    let size = t.scev.constant(size.into(), width);
    let len = t.scev.mul(trips, size);
    let source = match load {
        Some(load) => Source::Memory(lowest_address(t, load, stride, iterations)?, f.operation(load).align()),
        None => Source::Byte(byte?),
    };
    let plan = Plan { store, destination: lowest_address(t, store, stride, iterations)?, source, len: t.formula(len)? };
    may_add_transfer(m, f, if load.is_some() { "memcpy" } else { "memset" }).then_some(plan)
}
