//! `sccp` and `ipsccp`: replace the values that are constant on all paths that can run, and remove the other paths.
//!
//! ```text
//! %i = phi i32 [ 0, %entry ], [ %next, %loop ]    =>    call void @use(i32 0)
//! %next = mul i32 %i, %n
//! call void @use(i32 %next)
//! ```
//!
//! The solver starts by assuming that nothing runs, and adds edges and values until no instruction can give a new one.
//! What it ends with therefore covers every execution. Arguments are followed only into functions whose calls are all
//! known.

mod solver;

use inbounds_analysis::range::Range;
use inbounds_ir::{
    Attr, AttrKind, AttrList, AttrSet, CallSig, Function, GlobalId, Int, MemoryEffects, MemoryKind, Module, Opcode,
    Value,
};

pub use self::solver::is_shareable;
use self::solver::{Frame, RESULT, Scope, Solver, State};
use super::program::{Program, body, edit_body, is_transparent, may_change, slot};
use crate::context::PassContext;
use crate::edit::branches::cut_off;
use crate::edit::cleanup::erase_if_dead;
use crate::log::Log;
use crate::scalar::simplify_cfg::fold_constant_branches;

/// A value that began as undef may have led the solver astray. Once it is replaced, another round sees more.
const ROUNDS: usize = 3;

/// `sccp`
pub fn within_function(f: &mut Function, cx: &mut PassContext) {
    for _ in 0..ROUNDS {
        let version = f.version();
        let dom = cx.dom(f);
        let (frames, ranges) = Solver::solve(cx.m, Scope::Function(f, &dom));
        drop_idle_masks(cx.m, f, &frames[0], &ranges);
        rewrite(cx.m, f, &frames[0], &mut cx.state.log);
        fold_constant_branches(cx.m, f);
        if f.version() == version {
            break;
        }
    }
}

/// Removes each `and` that keeps all the bits which its operand can have.
fn drop_idle_masks(m: &Module, f: &mut Function, frame: &Frame, ranges: &[Range]) {
    for inst in f.insts_by_id().collect::<Vec<_>>() {
        if let Some([value, mask]) = f.matching(inst.into(), Opcode::And)
            && let Some(mask) = m.as_int(mask).and_then(|mask| mask.to_u128())
            && let Some(State::Within(range, _)) = slot(f, value).map(|slot| frame.states[slot])
            && ranges[range as usize].to_bits().unsigned_max() & !mask == 0
            && value != inst
        {
            f.replace_and_erase(inst, value);
        }
    }
}

/// `ipsccp`
pub fn across_functions(m: &mut Module, log: &mut Log) {
    let versions: Vec<_> = m.definitions().map(|id| (id, body(m, id).version())).collect();
    propagate(m, &Program::new(m), log);
    for (id, version) in versions {
        if body(m, id).version() != version {
            edit_body(m, id, |m, f| {
                fold_constant_branches(m, f);
                crate::manager::settle(m, f);
            });
        }
    }
}

pub fn propagate(m: &mut Module, program: &Program, log: &mut Log) {
    let (frames, ranges) = Solver::solve(m, Scope::Program(program));
    for id in program
        .functions()
        .filter(|&id| may_change(m, id) && frames[id.index()].live.contains(body(m, id).entry()))
        .collect::<Vec<_>>()
    {
        let frame = &frames[id.index()];
        let with_range = |set: AttrSet, state: State| match state {
            State::Within(range, _) if !m.attrs(set).has(AttrKind::Range) => {
                m.with_attrs(set, range_attr(ranges[range as usize]))
            }
            _ => set,
        };
        let attrs = m.edit_attr_list(m.function_info(id).attrs, |sets| {
            (0..body(m, id).arg_count())
                .for_each(|index| *sets.param_mut(index) = with_range(sets.param(index), frame.states[1 + index]));
            if is_transparent(m, id) {
                sets.result = with_range(sets.result, frame.states[RESULT]);
            }
        });
        log.count("ranges declared", usize::from(attrs != m.function_info(id).attrs));
        m.function_info_mut(id).attrs = attrs;
        let is_global = |index: usize| {
            let f = body(m, id);
            let is_pointer = m.scalar_type(f.type_of(m, Value::arg(index))).is_ptr();
            is_pointer && f.is_used(Value::arg(index)) && matches!(frame.states[1 + index], State::Constant(..))
        };
        if (0..body(m, id).arg_count()).any(is_global) {
            reach_other_memory(m, program, id);
        }
        edit_body(m, id, |m, f| rewrite(m, f, frame, log));
    }
}

/// What a function did through an argument that is now a constant, it does to other memory.
fn reach_other_memory(m: &mut Module, program: &Program, id: GlobalId) {
    let widened = |m: &Module, attrs: AttrList| {
        let effects = m.function_attrs(attrs).memory();
        let wider = effects | MemoryEffects::only(MemoryKind::Other, effects.get(MemoryKind::Argument));
        m.edit_attr_list(attrs, |sets| {
            sets.function = m.with_attrs(sets.function, (wider != effects).then(|| Attr::memory(wider)))
        })
    };
    m.function_info_mut(id).attrs = widened(m, m.function_info(id).attrs);
    for &(caller, call) in program.callers(id) {
        edit_body(m, caller, |m, f| {
            if f.is_live(call)
                && let Some(sig) = f.as_call(m, call).map(|call| call.sig)
            {
                let sig = m.intern_call_sig(CallSig { attrs: widened(m, sig.attrs), ..sig.clone() });
                f.set_operation(call, f.operation(call).with_sig(sig));
            }
        });
    }
}

fn range_attr(range: Range) -> Option<Attr> {
    let is_unsigned_tighter = range.umax - range.umin <= range.smax.abs_diff(range.smin);
    let (first, last) =
        if is_unsigned_tighter { (range.umin, range.umax) } else { (range.smin as u128, range.smax as u128) };
    let low = Int::from_u128(range.width, first);
    let end = Int::from_u128(range.width, last.wrapping_add(1));
    (low != end).then_some(Attr::Range(low, end))
}

fn rewrite(m: &Module, f: &mut Function, frame: &Frame, log: &mut Log) {
    let values: Vec<Value> = (0..f.arg_count()).map(Value::arg).chain(f.insts_by_id().map(Value::from)).collect();
    for value in values {
        let call = value.as_inst().filter(|&inst| f.is_live(inst)).filter(|&inst| f.opcode(inst).is_call_like());
        let returned = call.and_then(|call| f.as_call(m, call)?.returned_argument());
        let replacement = match slot(f, value).map(|slot| frame.states[slot]) {
            Some(State::Constant(constant, _)) => Some(constant),
            _ => returned.filter(|&arg| f.type_of(m, arg) == f.type_of(m, value) && arg != value),
        };
        if let Some(replacement) = replacement
            && f.is_used(value)
            && call.is_none_or(|call| !f.is_must_tail(call))
        {
            f.replace_uses(value, replacement);
            erase_if_dead(m, f, value);
            log.count("values replaced", 1);
        }
    }
    for block in f.blocks().filter(|&block| !frame.live.contains(block)).collect::<Vec<_>>() {
        if let Some(first) = f.insertion_point(block).filter(|&first| f.opcode(first) != Opcode::Unreachable) {
            cut_off(m, f, first);
            log.count("dead blocks emptied", 1);
        }
    }
}
