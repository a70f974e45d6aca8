//! Changes the parameters of internal functions. `deadargelim` removes unused ones, and `argpromotion` and the
//! attributor pass small structs by their fields.
//!
//! ```text
//! define internal i32 @f(i32 %a, i32 %unused)    =>    define internal i32 @f(i32 %a)
//! call i32 @f(i32 1, i32 2)                            call i32 @f(i32 1)
//! ```
//!
//! A signature changes only if every use of the function is a direct call, so that all of them can change with it.

use inbounds_analysis::effects::{can_speculate_load, is_sanitized, may_write};
use inbounds_analysis::pointer::Gep;
use inbounds_ir::{
    Align, Attr, AttrKind, AttrList, CallSig, Function, GlobalId, Inst, MemoryKind, Module, Opcode, Operation, Type,
    Value,
};

use super::program::{Program, body, edit_body, may_change, prologue};
use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::cleanup::clear_tail_marks;
use crate::log::Log;

const FIELD_LIMIT: usize = 4;

#[derive(Clone, Copy, PartialEq)]
struct Field {
    offset: u64,
    ty: Type,
    align: Align,
}

enum Change {
    Keep,
    /// The caller loads these, and each load in the callee becomes the field with its index.
    Load(Vec<Field>, Vec<(Inst, usize)>),
    /// The caller loads these, and the callee puts them into a slot of this type.
    Copy(Vec<Field>, Type),
}

impl Change {
    fn fields(&self) -> Option<&[Field]> {
        match self {
            Change::Keep => None,
            Change::Load(fields, _) | Change::Copy(fields, _) => Some(fields),
        }
    }
}

/// `deadargelim`: removes the unused parameters and results of internal functions.
pub fn remove_unused(m: &mut Module, log: &mut Log) {
    let program = Program::new(m);
    for id in program.functions().rev().filter(|&id| program.is_closed(id)) {
        let is_unused = |&(caller, call): &(GlobalId, Inst)| !body(m, caller).is_used(call);
        if !m.signature(m.global(id).value_type).result.is_void()
            && program.callers(id).iter().all(is_unused)
            && is_rewritable(m, &program, id)
        {
            drop_result(m, &program, id);
            log.count("unused results removed", 1);
        }
    }
    rewrite(m, &program, false, log);
}

/// `argpromotion`: where an internal function only loads a few values through a pointer, its callers pass those.
pub fn promote(m: &mut Module, log: &mut Log) {
    rewrite(m, &Program::new(m), true, log);
}

fn drop_result(m: &mut Module, program: &Program, id: GlobalId) {
    let function_type = m.function_type(Type::VOID, &m.signature(m.global(id).value_type).params, false);
    let without_result = |m: &Module, attrs| {
        m.edit_attr_list(attrs, |sets| {
            sets.result = Default::default();
            sets.function = m.without_attrs(sets.function, &[AttrKind::AllocKind, AttrKind::AllocSize]);
            sets.params.iter_mut().for_each(|set| *set = m.without_attrs(*set, &[AttrKind::Returned]));
        })
    };
    for &(caller, call) in program.callers(id) {
        edit_body(m, caller, |m, f| {
            let sig = m.call_sig(f.operation(call).sig());
            let sig = m.intern_call_sig(CallSig { function_type, attrs: without_result(m, sig.attrs), ..sig.clone() });
            crate::edit::debug_info::forget_value(m, f, call);
            f.set_operation(call, f.operation(call).with_sig(sig).with_type(Type::VOID).with_flags(Default::default()));
            f.set_attachments(
                call,
                m.map_attachments(f.attachments(call), |kind, node| (kind == inbounds_ir::Sym::PROF).then_some(node)),
            );
            f.set_name(call.into(), b"");
        });
    }
    edit_body(m, id, |m, f| {
        for exit in f
            .blocks()
            .map(|block| f.terminator(block))
            .filter(|&last| f.opcode(last) == Opcode::Ret)
            .collect::<Vec<_>>()
        {
            // Calls stay, since the program's index still lists them.
            let result = f.defined_by(f.operand(exit, 0), Opcode::Phi).filter(|&phi| f.has_one_use(phi));
            f.set_operands(exit, &[]);
            result.into_iter().for_each(|phi| f.erase(phi));
        }
        crate::edit::debug_info::salvage(m, f);
    });
    m.global_mut(id).value_type = function_type;
    m.function_info_mut(id).attrs = without_result(m, m.function_info(id).attrs);
}

pub fn rewrite(m: &mut Module, program: &Program, passes_fields: bool, log: &mut Log) {
    let mut changed = Vec::new();
    for id in program.functions().filter(|&id| program.is_closed(id) && !program.callers(id).is_empty()) {
        if !is_rewritable(m, program, id) {
            continue;
        }
        let changes: Vec<Change> = (0..body(m, id).arg_count())
            .map(|index| plan(m, program, id, index, passes_fields).unwrap_or(Change::Keep))
            .collect();
        let fields = || changes.iter().filter_map(Change::fields);
        if fields().next().is_some() {
            log.count("dead arguments removed", fields().filter(|fields| fields.is_empty()).count());
            log.count("arguments privatized", fields().filter(|fields| !fields.is_empty()).count());
            changed.push((id, apply(m, program, id, &changes), changes));
        }
    }
    // Reordering renumbers a function's instructions, so it waits until no call in them is needed.
    for (id, (ty, order), changes) in changed {
        edit_body(m, id, |m, f| f.reorder_args(m, &order));
        m.global_mut(id).value_type = ty;
        m.function_info_mut(id).attrs = changed_attrs(m, m.function_info(id).attrs, &changes);
    }
}

fn is_rewritable(m: &Module, program: &Program, id: GlobalId) -> bool {
    use AttrKind::*;
    let f = body(m, id);
    let attrs = m.function_info(id).attrs;
    let is_special = |index| {
        [InAlloca, Preallocated, SwiftError, SwiftSelf, SwiftAsync, Nest, AllocAlign, AllocPtr]
            .iter()
            .any(|&kind| m.param_attrs(attrs, index).has(kind))
    };
    let is_plain_call = |&(caller, call): &(GlobalId, Inst)| {
        let f = body(m, caller);
        may_change(m, caller)
            && f.is_live(call)
            && f.opcode(call) != Opcode::CallBr
            && !f.is_must_tail(call)
            && !f.as_call(m, call).is_some_and(|call| call.has(AllocSize))
    };
    !m.signature(m.global(id).value_type).variadic
        && !(0..f.arg_count()).any(is_special)
        && !f.insts_by_id().any(|inst| f.is_must_tail(inst))
        && program.callers(id).iter().all(is_plain_call)
}

fn plan(m: &Module, program: &Program, id: GlobalId, index: usize, passes_fields: bool) -> Option<Change> {
    let f = body(m, id);
    let arg = Value::arg(index);
    let attrs = m.param_attrs(m.function_info(id).attrs, index);
    if !f.is_used(arg) {
        return Some(Change::Load(Vec::new(), Vec::new()));
    }
    if !passes_fields {
        return None;
    }
    if let Some(ty) = attrs.ty(AttrKind::ByVal) {
        let count =
            if ty.is_aggregate() { m.member_count(ty).filter(|&count| count <= FIELD_LIMIT as u64)? } else { 1 };
        let field = |index| {
            let (offset, ty) =
                if ty.is_aggregate() { (m.member_offset(ty, index)?, m.member_type(ty, index)?) } else { (0, ty) };
            is_scalar(ty).then_some(Field { offset, ty, align: Align::ONE })
        };
        let fields: Vec<Field> = (0..count).map(field).collect::<Option<_>>()?;
        // The callee may read the padding too.
        let bits = fields.iter().map(|field| m.bit_size(field.ty)).sum::<Option<u64>>()?;
        return (bits == 8 * m.alloc_size(ty)? && f.type_of(m, arg) == Type::ptr(m.layout.alloca_address_space))
            .then_some(Change::Copy(fields, ty));
    }
    let early: Vec<Inst> = prologue(m, f).take_while(|&inst| !may_write(m, f, inst)).collect();
    let never_changes = attrs.has(AttrKind::NoAlias) || !m.function_attrs(m.function_info(id).attrs).memory().writes();
    let mut fields = Vec::<Field>::new();
    let mut loads = Vec::new();
    let mut is_certain = Vec::new();
    for (load, offset) in loads_through(m, f, arg)? {
        let ty = f.result_type(load);
        let is_early = early.contains(&load);
        let position = fields.iter().position(|field| (field.offset, field.ty) == (offset, ty)).unwrap_or_else(|| {
            fields.push(Field { offset, ty, align: Align::ONE });
            is_certain.push(false);
            fields.len() - 1
        });
        if fields.len() > FIELD_LIMIT || !is_scalar(ty) || !(is_early || never_changes) {
            return None;
        }
        if is_early {
            fields[position].align = fields[position].align.max(f.operation(load).align());
            is_certain[position] = true;
        }
        loads.push((load, position));
    }
    let end = fields
        .iter()
        .zip(is_certain)
        .filter(|entry| !entry.1)
        .map(|(field, _)| Some(field.offset + m.store_size(field.ty)?))
        .try_fold(0, |end, next| Some(next?.max(end)))?;
    let can_load = |&(caller, call): &(GlobalId, Inst)| {
        can_speculate_load(m, body(m, caller), body(m, caller).call_args(call)[index], end, Align::ONE)
    };
    let is_dereferenceable =
        end == 0 || (end <= attrs.int(AttrKind::Dereferenceable).unwrap_or(0) && !is_sanitized(m, f));
    (is_dereferenceable || program.callers(id).iter().all(can_load)).then_some(Change::Load(fields, loads))
}

/// Vectors are left out, since how they are passed depends on each function's target features.
fn is_scalar(ty: Type) -> bool {
    ty.is_int() || ty.is_ptr() || ty.is_float()
}

/// Each load through a pointer with its offset, if the pointer is used for nothing else.
fn loads_through(m: &Module, f: &Function, pointer: Value) -> Option<Vec<(Inst, u64)>> {
    let mut loads = Vec::new();
    let mut pending = vec![(pointer, 0_u64)];
    while let Some((pointer, offset)) = pending.pop() {
        for user in f.users(pointer) {
            match Gep::of(m, f, user.into()) {
                Some(gep) if f.result_type(user).is_ptr() => pending.push((
                    user.into(),
                    offset
                        .checked_add_signed(gep.constant_offset(m, m.index_width(f.result_type(user)))?)
                        .filter(|&offset| offset < 1 << 15)?,
                )),
                _ if f.opcode(user) == Opcode::Load && f.operation(user).is_simple() => loads.push((user, offset)),
                _ => return None,
            }
        }
    }
    loads.sort_by_key(|load| load.1);
    Some(loads)
}

fn changed_attrs(m: &Module, attrs: AttrList, changes: &[Change]) -> AttrList {
    m.edit_attr_list(attrs, |sets| {
        let each = |(index, change): (usize, &Change)| {
            change.fields().map_or(vec![sets.param(index)], |fields| vec![Default::default(); fields.len()])
        };
        sets.params = changes.iter().enumerate().flat_map(each).collect();
        // A parameter that has moved to third place can no longer be `sret`.
        sets.params.iter_mut().skip(1).for_each(|set| *set = m.without_attrs(*set, &[AttrKind::SRet]));
        // What was reached through a loaded pointer is now reached through an argument.
        let passes_pointer = changes.iter().filter_map(Change::fields).flatten().any(|field| field.ty.is_ptr());
        let effects = m.attrs(sets.function).memory();
        let reached =
            effects.get(MemoryKind::Argument) | effects.get(MemoryKind::Other) | effects.get(MemoryKind::Errno);
        if passes_pointer && reached != effects.get(MemoryKind::Argument) {
            sets.function = m.with_attrs(sets.function, [Attr::memory(effects.with(MemoryKind::Argument, reached))]);
        }
    })
}

/// Rewrites the calls and the body. Returns the new type, and the arguments that it is made of.
fn apply(m: &mut Module, program: &Program, id: GlobalId, changes: &[Change]) -> (Type, Vec<usize>) {
    let old = m.signature(m.global(id).value_type).clone();
    let types = |(&ty, change): (&Type, &Change)| {
        change.fields().map_or(vec![ty], |fields| fields.iter().map(|field| field.ty).collect())
    };
    let ty = m.function_type(old.result, &old.params.iter().zip(changes).flat_map(types).collect::<Vec<_>>(), false);
    for &(caller, call) in program.callers(id) {
        edit_body(m, caller, |m, f| rewrite_call(m, f, call, ty, changes));
    }
    (ty, edit_body(m, id, |m, f| rewrite_body(m, f, changes)))
}

fn rewrite_call(m: &Module, f: &mut Function, call: Inst, function_type: Type, changes: &[Change]) {
    let old = *f.operation(call);
    let operands = f.operands(call).to_vec();
    let mut new = vec![operands[0]];
    let builder = &mut Builder::before(m, f, call);
    for (&arg, change) in operands[1..].iter().zip(changes) {
        let load = |field: &Field| {
            let pointer = builder.offset_pointer(arg, field.offset);
            Value::from(builder.load(field.ty, pointer, field.align))
        };
        new.extend(change.fields().map_or_else(|| vec![arg], |fields| fields.iter().map(load).collect()));
    }
    let sig = m.call_sig(old.sig());
    let sig = m.intern_call_sig(CallSig { function_type, attrs: changed_attrs(m, sig.attrs, changes), ..sig.clone() });
    let operation = Operation::call(old.opcode, sig, new.len() - 1, old.ty).with_flags(old.flags).with_tail(old.tail());
    new.extend(&operands[1 + changes.len()..]);
    f.rewrite(call, operation, &new);
}

fn rewrite_body(m: &Module, f: &mut Function, changes: &[Change]) -> Vec<usize> {
    let mut order = Vec::new();
    let top = f.first_non_phi(f.entry());
    let mut dead = Vec::new();
    for (index, change) in changes.iter().enumerate() {
        let arg = Value::arg(index);
        let first = f.arg_count();
        for field in change.fields().unwrap_or_default() {
            let new = f.push_arg(field.ty);
            f.derive_name(new, arg, &format!(".{}", field.offset));
        }
        order.extend(if change.fields().is_some() { first..f.arg_count() } else { index..index + 1 });
        match change {
            Change::Keep => {}
            Change::Load(_, loads) => {
                loads.iter().for_each(|&(load, field)| f.replace_uses(load, Value::arg(first + field)));
                dead.extend(loads.iter().map(|load| load.0));
            }
            Change::Copy(fields, ty) => {
                let align = m
                    .param_attrs(m.function_info(f.id()).attrs, index)
                    .align()
                    .max(m.preferred_align(*ty))
                    .unwrap_or_default();
                let builder = &mut Builder::before(m, f, top);
                let slot = builder.alloca(top, *ty, align, builder.ty(arg));
                for (number, field) in fields.iter().enumerate() {
                    let pointer = builder.offset_pointer(slot.into(), field.offset);
                    builder.store(Value::arg(first + number), pointer, align.at_offset(field.offset));
                }
                f.replace_uses(arg, slot);
                clear_tail_marks(f);
            }
        }
    }
    dead.into_iter().for_each(|load| f.erase(load));
    // Only unused offsets of the old pointers are left.
    for index in (0..changes.len()).filter(|&index| changes[index].fields().is_some()) {
        f.replace_uses(Value::arg(index), m.poison(f.type_of(m, Value::arg(index))));
    }
    order
}
