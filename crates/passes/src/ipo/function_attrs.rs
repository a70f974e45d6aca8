//! `function-attrs`: deduces the attributes that one look at a function's body shows, given those of its callees.
//!
//! ```text
//! define i32 @get(ptr %p) {    =>    define i32 @get(ptr readonly captures(none) %p)
//!   %v = load i32, ptr %p                nounwind willreturn memory(argmem: read) ...
//!   ret i32 %v
//! ```
//!
//! An attribute is added if no instruction contradicts it. A body that the linker may replace says nothing about the
//! one that will run, so it is left alone.

use inbounds_analysis::alias::{PointerUses, is_constant_memory, is_identified_object};
use inbounds_analysis::effects::{MemoryTransfer, is_unordered, may_unwind, memory_access, will_return};
use inbounds_analysis::pointer::underlying_object;
use inbounds_ir::{
    Access, Attr, AttrKind, AttrList, AttrSet, Capture, Captures, DomTree, Function, Inst, Intrinsic, MemoryEffects,
    MemoryKind, Module, Opcode, Value,
};
use inbounds_target::intrinsics::is_convergent;

use crate::context::PassContext;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let declared = cx.state.info.attrs;
    let is_opaque =
        [AttrKind::Naked, AttrKind::PresplitCoroutine].iter().any(|&kind| m.function_attrs(declared).has(kind));
    if m.has_exact_definition(f.id()) && !is_opaque {
        cx.state.info.attrs =
            deduced(m, f, &cx.dom(f), declared, cx.callees.is_none_or(|callees| callees.is_recursive(f.id())));
        cx.count("functions given attributes", usize::from(cx.state.info.attrs != declared));
    }
}

/// The most that [`deduced`] can give a function on a cycle of calls.
pub fn best_case(m: &Module, f: &Function, declared: AttrList) -> AttrList {
    use AttrKind::{NoFree, NoReturn, NoSync, NoUnwind};
    m.edit_attr_list(declared, |sets| {
        let flags = [NoUnwind, NoFree, NoSync, NoReturn].map(Attr::Flag);
        sets.function = m.with_attrs(sets.function, flags.into_iter().chain([Attr::memory(MemoryEffects::NONE)]));
        for index in (0..f.arg_count()).filter(|&index| f.type_of(m, Value::arg(index)).is_ptr()) {
            *sets.param_mut(index) =
                with_access(m, m.with_attrs(sets.param(index), [Attr::captures(Captures::NONE)]), Access::empty());
        }
    })
}

/// `declared`, with what the body shows.
pub fn deduced(m: &Module, f: &Function, dom: &DomTree, declared: AttrList, is_on_cycle: bool) -> AttrList {
    use AttrKind::{MustProgress, NoFree, NoRecurse, NoReturn, NoSync, NoUnwind, Returned, WillReturn};
    let old = m.function_attrs(declared);
    let effectful: Vec<Inst> =
        f.insts_by_id().filter(|&inst| !f.opcode(inst).is_pure() && f.opcode(inst) != Opcode::Phi).collect();
    let none = |test: &dyn Fn(Inst) -> bool| !effectful.iter().any(|&inst| test(inst));
    let is_self_call =
        |inst| f.opcode(inst).is_call_like() && f.as_call(m, inst).is_some_and(|call| call.target == Some(f.id()));
    let effects = body_effects(m, f, &effectful) & old.memory();
    let is_acyclic = dom
        .reverse_postorder()
        .iter()
        .all(|&block| f.successors(block).all(|next| dom.rpo_index(next) > dom.rpo_index(block)));
    // `mustprogress` covers this body's loops and its calls of itself. Any other callee may still run for ever.
    let must_end = old.has(MustProgress)
        && !effects.writes()
        && none(&|inst| (may_synchronize(m, f, inst) || !will_return(m, f, inst)) && !is_self_call(inst));
    let returns = reachable_returns(m, f);
    let flags = [
        (
            NoUnwind,
            none(&|inst| f.opcode(inst) != Opcode::Invoke && may_unwind(m, f, inst) && !is_self_call(inst))
                && !searches_for_handler(m, f),
        ),
        (NoFree, none(&|inst| may_free(m, f, inst) && !is_self_call(inst))),
        (NoSync, none(&|inst| may_synchronize(m, f, inst) && !is_self_call(inst))),
        (NoRecurse, !is_on_cycle && none(&|inst| may_reenter(m, f, inst))),
        (NoReturn, returns.is_empty()),
        (WillReturn, must_end || (is_acyclic && none(&|inst| !will_return(m, f, inst)))),
    ];
    let results = || returns.iter().filter_map(|&ret| f.operands(ret).first().copied());
    let returned =
        results().next().and_then(Value::as_arg).filter(|&index| results().all(|result| result == Value::arg(index)));
    m.edit_attr_list(declared, |sets| {
        let memory = (effects != MemoryEffects::ANY).then(|| Attr::memory(effects));
        sets.function = m
            .with_attrs(sets.function, flags.iter().filter(|flag| flag.1).map(|flag| Attr::Flag(flag.0)).chain(memory));
        for index in (0..f.arg_count()).filter(|&index| f.type_of(m, Value::arg(index)).is_ptr()) {
            *sets.param_mut(index) = pointer_attrs(m, f, index, sets.param(index), effects);
        }
        let is_free = |index: usize| {
            let attrs = m.attrs(sets.param(index));
            let is_copied = attrs.passes_copy() || attrs.has(AttrKind::SRet);
            !is_copied && sets.params.iter().all(|&set| !m.attrs(set).has(Returned))
        };
        if let Some(index) = returned.filter(|&index| is_free(index)) {
            *sets.param_mut(index) = m.with_attrs(sets.param(index), [Attr::Flag(Returned)]);
        }
    })
}

/// The `ret`s that a path reaches without passing a call which never returns.
fn reachable_returns(m: &Module, f: &Function) -> Vec<Inst> {
    let never_returns = |inst| f.as_call(m, inst).is_some_and(|call| call.has(AttrKind::NoReturn));
    let mut seen = f.block_set();
    let mut pending = vec![f.entry()];
    let mut returns = Vec::new();
    while let Some(block) = pending.pop() {
        match f.insts(block).find(|&inst| never_returns(inst)) {
            _ if !seen.insert(block) => {}
            Some(call) => pending.extend((f.opcode(call) == Opcode::Invoke).then(|| f.invoke_targets(call).1)),
            None if f.opcode(f.terminator(block)) == Opcode::Ret => returns.push(f.terminator(block)),
            None => pending.extend(f.successors(block).filter(|&next| !seen.contains(next))),
        }
    }
    returns
}

fn may_free(m: &Module, f: &Function, inst: Inst) -> bool {
    f.as_call(m, inst).is_some_and(|call| !call.has(AttrKind::NoFree) && call.memory().writes())
}

/// Whether an instruction may communicate with another thread.
pub fn may_synchronize(m: &Module, f: &Function, inst: Inst) -> bool {
    let operation = f.operation(inst);
    match (f.as_call(m, inst), MemoryTransfer::of(m, f, inst)) {
        (_, Some(transfer)) => transfer.is_volatile,
        (Some(call), _) => {
            !call.has(AttrKind::NoSync) && (call.memory() != MemoryEffects::NONE || is_convergent(m, &call))
        }
        _ if operation.opcode == Opcode::Fence => operation.sync_scope() != inbounds_ir::Sym::SINGLE_THREAD,
        _ => {
            operation.is_volatile()
                || operation.ordering().max(operation.failure_ordering()) > inbounds_ir::AtomicOrdering::Monotonic
        }
    }
}

/// Whether a call may lead back into the function that it is in.
pub fn may_reenter(m: &Module, f: &Function, inst: Inst) -> bool {
    f.as_call(m, inst).is_some_and(|call| {
        // A declaration that is `norecurse` may still call back, as long as it is not entered again itself.
        let is_defined = call.target.is_some_and(|id| id != f.id() && !m.global(id).is_declaration());
        !(call.has(AttrKind::NoCallback) || (is_defined && call.function_attrs()[1].has(AttrKind::NoRecurse)))
    })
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

fn body_effects(m: &Module, f: &Function, insts: &[Inst]) -> MemoryEffects {
    let mut effects = MemoryEffects::NONE;
    for &inst in insts {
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
    use AttrKind::{InAlloca, Preallocated, Writable};
    let old = m.attrs(set);
    let uses = PointerUses::of(m, f, Value::arg(index));
    let writes_nothing = !effects.get(MemoryKind::Argument).contains(Access::WRITE);
    let set = if writes_nothing { m.without_attrs(set, &[Writable]) } else { set };
    if uses.escapes || old.has(InAlloca) || old.has(Preallocated) {
        return set;
    }
    let other = if uses.address_observed { Capture::ADDRESS } else { Capture::empty() };
    let returned = if uses.returned { Capture::all() } else { other };
    let captures = Captures { other: other & old.captures().other, returned: returned & old.captures().returned };
    with_access(m, m.with_attrs(set, [Attr::captures(captures)]), uses.access)
}

/// Says how a pointer parameter is accessed, unless its attributes say more already.
pub fn with_access(m: &Module, set: AttrSet, mut access: Access) -> AttrSet {
    use AttrKind::{InAlloca, Initializes, Preallocated, ReadNone, ReadOnly, Writable, WriteOnly};
    let old = m.attrs(set);
    for (kind, allowed) in [(ReadNone, Access::empty()), (ReadOnly, Access::READ), (WriteOnly, Access::WRITE)] {
        access &= if old.has(kind) { allowed } else { access };
    }
    if [Writable, Initializes, InAlloca, Preallocated].iter().any(|&kind| old.has(kind)) {
        access |= Access::WRITE;
    }
    let kind = match access {
        Access::READ_WRITE => return set,
        Access::READ => ReadOnly,
        Access::WRITE => WriteOnly,
        _ => ReadNone,
    };
    m.with_attrs(m.without_attrs(set, &[ReadNone, ReadOnly, WriteOnly]), [Attr::Flag(kind)])
}
