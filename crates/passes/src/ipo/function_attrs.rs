//! Deduces the attributes that one look at a function's body shows, given those of its callees.

use inbounds_analysis::alias::{PointerUses, is_constant_memory, is_identified_object};
use inbounds_analysis::effects::{MemoryTransfer, is_unordered, may_unwind, memory_access, will_return};
use inbounds_analysis::pointer::underlying_object;
use inbounds_ir::{
    Access, Attr, AttrKind, AttrSet, Capture, Captures, Function, Inst, Intrinsic, MemoryEffects, MemoryKind, Module,
    Opcode, Value,
};

use crate::context::PassContext;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let old = m.function_attrs(cx.state.info.attrs);
    if !m.has_exact_definition(f.id()) || old.has(AttrKind::Naked) || old.has(AttrKind::PresplitCoroutine) {
        return;
    }
    let is_self_call = |inst| f.as_call(m, inst).is_some_and(|call| call.target == Some(f.id()));
    let mut deduced = Vec::new();
    if !f.insts_by_id().any(|inst| f.opcode(inst) != Opcode::Invoke && may_unwind(m, f, inst) && !is_self_call(inst))
        && !searches_for_handler(m, f)
    {
        deduced.push(Attr::Flag(AttrKind::NoUnwind));
    }
    let dom = cx.dom(f);
    let blocks = dom.reverse_postorder();
    if blocks.iter().all(|&block| f.opcode(f.terminator(block)) != Opcode::Ret) {
        deduced.push(Attr::Flag(AttrKind::NoReturn));
    } else if blocks.iter().all(|&block| f.successors(block).all(|next| dom.rpo_index(next) > dom.rpo_index(block)))
        && f.insts_by_id().all(|inst| will_return(m, f, inst))
    {
        deduced.push(Attr::Flag(AttrKind::WillReturn));
    }
    let effects = body_effects(m, f) & old.memory();
    if effects != MemoryEffects::ANY {
        deduced.push(Attr::memory(effects));
    }
    let attrs = m.edit_attr_list(cx.state.info.attrs, |sets| {
        sets.function = m.with_attrs(sets.function, deduced);
        for index in (0..f.arg_count()).filter(|&index| f.type_of(m, Value::arg(index)).is_ptr()) {
            *sets.param_mut(index) = pointer_attrs(m, f, index, sets.param(index), effects);
        }
    });
    let is_new = std::mem::replace(&mut cx.state.info.attrs, attrs) != attrs;
    cx.count("functions given attributes", is_new.into());
}

/// Whether an exception can pass through a landing pad, during the search for a handler, without stopping there.
fn searches_for_handler(m: &Module, f: &Function) -> bool {
    f.blocks()
        .map(|block| f.terminator(block))
        .filter(|&inst| f.opcode(inst) == Opcode::Invoke && may_unwind(m, f, inst))
        .any(|invoke| {
            let pad = f.first_non_phi(f.invoke_targets(invoke).1);
            let catches_all =
                |&clause: &Value| clause.is_zero() && m.member_count(f.type_of(m, clause)).is_none_or(|len| len == 0);
            f.opcode(pad) != Opcode::LandingPad || !f.operands(pad).iter().any(catches_all)
        })
}

fn body_effects(m: &Module, f: &Function) -> MemoryEffects {
    let mut effects = MemoryEffects::NONE;
    for inst in f.insts_by_id().filter(|&inst| !f.opcode(inst).is_pure()) {
        effects = effects | inst_effects(m, f, inst);
        if effects == MemoryEffects::ANY {
            break;
        }
    }
    let attrs = m.function_info(f.id()).attrs;
    let owns_memory =
        |index| [AttrKind::InAlloca, AttrKind::Preallocated].iter().any(|&kind| m.param_attrs(attrs, index).has(kind));
    if (0..f.arg_count()).any(owns_memory) {
        effects | MemoryEffects::only(MemoryKind::Argument, Access::READ_WRITE)
    } else {
        effects
    }
}

fn inst_effects(m: &Module, f: &Function, inst: Inst) -> MemoryEffects {
    let operation = f.operation(inst);
    if matches!(operation.opcode, Opcode::Load | Opcode::Store) && is_unordered(operation) {
        return pointer_effects(
            m,
            f,
            f.operand(inst, usize::from(operation.opcode == Opcode::Store)),
            memory_access(m, f, inst),
        );
    }
    let Some(call) = f.as_call(m, inst) else { return MemoryEffects::everywhere(memory_access(m, f, inst)) };
    if MemoryTransfer::of(m, f, inst).is_some_and(|transfer| transfer.is_volatile) {
        return MemoryEffects::ANY;
    }
    if matches!(call.intrinsic, Some(Intrinsic::Assume | Intrinsic::NoAliasScopeDecl)) {
        return MemoryEffects::NONE;
    }
    let own = call.memory();
    // Other memory, for the callee, includes whatever of this function's arguments has escaped.
    let mut effects = own.with(MemoryKind::Argument, own.get(MemoryKind::Other));
    for (index, &arg) in call.args.iter().enumerate().filter(|&(_, &arg)| m.scalar_type(f.type_of(m, arg)).is_ptr()) {
        effects = effects | pointer_effects(m, f, arg, own.get(MemoryKind::Argument) & call.param_access(index));
    }
    effects
}

fn pointer_effects(m: &Module, f: &Function, pointer: Value, access: Access) -> MemoryEffects {
    let object = underlying_object(m, f, pointer);
    let only = |kind| MemoryEffects::only(kind, access);
    if f.defined_by(object, Opcode::Alloca).is_some() || (object.is_constant() && is_constant_memory(m, f, object)) {
        MemoryEffects::NONE
    } else if object.as_arg().is_some() {
        only(MemoryKind::Argument)
    } else if is_identified_object(m, f, object) {
        only(MemoryKind::Other) | only(MemoryKind::Errno)
    } else {
        only(MemoryKind::Argument) | only(MemoryKind::Other) | only(MemoryKind::Errno)
    }
}

fn pointer_attrs(m: &Module, f: &Function, index: usize, set: AttrSet, effects: MemoryEffects) -> AttrSet {
    use AttrKind::{InAlloca, Initializes, Preallocated, ReadNone, ReadOnly, Writable, WriteOnly};
    let (old, uses) = (m.attrs(set), PointerUses::of(m, f, Value::arg(index)));
    let writes_nothing = !effects.get(MemoryKind::Argument).contains(Access::WRITE);
    let set = if writes_nothing { m.without_attrs(set, &[Writable]) } else { set };
    if uses.escapes || old.has(InAlloca) || old.has(Preallocated) {
        return set;
    }
    let other = if uses.address_observed { Capture::ADDRESS } else { Capture::empty() };
    let returned = if uses.returned { Capture::all() } else { other };
    let mut deduced = vec![Attr::captures(Captures {
        other: other & old.captures().other,
        returned: returned & old.captures().returned,
    })];
    let is_described =
        old.has(ReadNone) || old.has(ReadOnly) || old.has(WriteOnly) || old.has(Writable) || old.has(Initializes);
    deduced.extend(match uses.access {
        Access::READ_WRITE => None,
        _ if is_described => None,
        Access::READ => Some(Attr::Flag(ReadOnly)),
        Access::WRITE => Some(Attr::Flag(WriteOnly)),
        _ => Some(Attr::Flag(ReadNone)),
    });
    m.with_attrs(set, deduced)
}
