//! What old releases allowed and the verifier no longer does.

use inbounds_ir::{
    Attr, AttrKind, AttrList, CallSig, Constant, Function, FunctionInfo, Global, GlobalKind, InlineAsm, Inst,
    Intrinsic, Module, Opcode, Operation, Sym, Type, Value, has_valid_attachments,
};

use crate::expand::{Expander, may_trap};
use crate::{Map, rewrite};

/// For modules that show their age.
pub fn upgrade(m: &mut Module, predates_3_7: bool) {
    if predates_3_7 {
        resolve_weak_references(m);
        split_trampolines(m);
    }
    for name in ["llvm.global_ctors", "llvm.global_dtors"] {
        add_associated_data(m, name);
    }
    for id in m.globals().to_vec() {
        if let Some(attrs) = m.global(id).as_function().map(|info| info.attrs) {
            let signature = m.signature(m.global(id).value_type);
            m.function_info_mut(id).attrs = fitting_attributes(m, attrs, signature.result, &signature.params);
        }
    }
    // Passes move constants about freely, so none may trap.
    let mut expander = Expander::new(may_trap);
    rewrite::edit_bodies(m, |m, body| {
        for inst in rewrite::instructions(body) {
            if body.opcode(inst).is_call_like() {
                call(m, body, inst);
            }
            drop_invalid_attachments(m, body, inst);
        }
        if m.has_retired_expressions {
            expander.expand(m, body);
        }
    });
}

/// An alias of a declaration defined nothing. It was only this module's name for the declaration.
fn resolve_weak_references(m: &mut Module) {
    /// How long a chain of aliases may be.
    const STEPS: usize = 16;
    fn replaced(m: &Module, value: Value, targets: &Map<Value, Value>) -> Value {
        let rebuilt = || rewrite::with_parts(m, value, m.constant_type(value), |part| replaced(m, part, targets));
        targets.get(&value).copied().unwrap_or_else(rebuilt)
    }
    let aliasee = |value: &Value| {
        if let GlobalKind::Alias(target) = m.global(value.as_global()?).kind { Some(target) } else { None }
    };
    let declaration = |alias: Value| {
        let mut chain = std::iter::successors(aliasee(&alias), aliasee).take(STEPS);
        Some((alias, chain.find(|target| target.as_global().is_some_and(|id| m.global(id).is_declaration()))?))
    };
    let targets: Map<Value, Value> = m.globals().iter().filter_map(|&id| declaration(id.into())).collect();
    if targets.is_empty() {
        return;
    }
    m.retain_globals(|id| !targets.contains_key(&id.into()));
    for id in m.globals().to_vec() {
        let mut global = m.global(id).clone();
        global.operands_mut().for_each(|operand| *operand = replaced(m, *operand, &targets));
        *m.global_mut(id) = global;
    }
    rewrite::edit_bodies(m, |m, body| {
        for inst in rewrite::instructions(body) {
            rewrite::map_constant_operands(body, inst, |operand| replaced(m, operand, &targets));
        }
    });
}

/// One intrinsic both filled a trampoline and gave its address.
fn split_trampolines(m: &mut Module) -> Option<()> {
    let [both, fill, adjust] = [(Type::PTR, 3), (Type::VOID, 3), (Type::PTR, 1)]
        .map(|(result, count)| m.function_type(result, &[Type::PTR; 3][..count], false));
    let old = m
        .lookup(m.sym("llvm.init.trampoline"))
        .filter(|&id| m.global(id).value_type == both && m.global(id).as_function().is_some())?;
    (m.global_mut(old).value_type, m.function_info_mut(old).attrs) = (fill, AttrList::EMPTY);
    let name = m.sym("llvm.adjust.trampoline");
    let new = m.request_global(name, || Global::new(name, adjust, GlobalKind::Function(FunctionInfo::default())));
    m.adopt_requested();
    rewrite::edit_bodies(m, |m, body| {
        let call =
            |ty, count, result| Operation::call(Opcode::Call, m.intern_call_sig(CallSig::plain(ty)), count, result);
        for inst in rewrite::instructions(body) {
            if let Some(operands @ [callee, memory, _, _]) = body.matching(inst.into(), Opcode::Call)
                && callee.as_global() == Some(old)
                && body.result_type(inst) == Type::PTR
            {
                body.insert(inst, call(fill, 3, Type::VOID), &operands);
                body.rewrite(inst, call(adjust, 1, Type::PTR), &[new.into(), memory]);
            }
        }
    });
    Some(())
}

/// The entries of a list of constructors had only two fields.
fn add_associated_data(m: &mut Module, name: &str) -> Option<()> {
    let id = m.lookup(m.sym(name))?;
    let (old, list) = (m.global(id).value_type, m.global(id).as_variable()?.initializer?);
    let entry = m.member_type(old, 0).filter(|&entry| old.is_array() && entry.is_struct())?;
    let count = m.member_count(old).filter(|_| m.member_count(entry) == Some(2))?;
    let entry = m.struct_type(&[m.member_type(entry, 0)?, m.member_type(entry, 1)?, Type::PTR], false);
    let ty = m.array_type(entry, count);
    let widened = |old| Some(m.aggregate(entry, &[m.member(old, 0)?, m.member(old, 1)?, m.zero(Type::PTR)]));
    let list = match m.constant(list)? {
        Constant::Aggregate(entries) => {
            m.aggregate(ty, &entries.iter().map(|&old| widened(old)).collect::<Option<Vec<_>>>()?)
        }
        _ => m.zero(ty),
    };
    let global = m.global_mut(id);
    global.value_type = ty;
    global.as_variable_mut()?.initializer = Some(list);
    Some(())
}

/// Drops the attributes that say nothing about a value of their type.
fn fitting_attributes(m: &Module, list: AttrList, result: Type, params: &[Type]) -> AttrList {
    use AttrKind::*;
    let fitting = |set, ty: Type| {
        let fits = |attr: &&Attr| match attr.kind() {
            Some(Align | ReadNone | ReadOnly | WriteOnly) => m.scalar_type(ty).is_ptr(),
            Some(NoUndef) => !ty.is_void(),
            _ => true,
        };
        m.attr_set(m.attrs(set).all().iter().filter(fits).cloned())
    };
    if list == AttrList::EMPTY {
        return list;
    }
    m.edit_attr_list(list, |sets| {
        sets.result = fitting(sets.result, result);
        sets.params.iter_mut().zip(params).for_each(|(set, &ty)| *set = fitting(*set, ty));
    })
}

/// Old releases ignored the metadata that they could not use.
fn drop_invalid_attachments(m: &Module, body: &mut Function, inst: Inst) {
    // The root of a type hierarchy could be accessed.
    let accesses_root =
        |tag| matches!(*m.node(tag).fields, [_, inbounds_ir::Field::Node(ty), ..] if m.node(ty).fields.len() < 2);
    let all = m.map_attachments(body.attachments(inst), |kind, node| {
        (kind != Sym::TBAA || !accesses_root(node)).then_some(node)
    });
    body.set_attachments(inst, all);
    if !m.attached(all).is_empty() && !has_valid_attachments(m, body, inst) {
        let valid = m.map_attachments(all, |kind, node| {
            body.set_attachments(inst, m.attachment_list(&[(kind, node)]));
            has_valid_attachments(m, body, inst).then_some(node)
        });
        body.set_attachments(inst, valid);
    }
}

fn call(m: &Module, body: &mut Function, inst: Inst) {
    // An assumption could have both a condition and bundles.
    if body.intrinsic(m, inst) == Some(Intrinsic::Assume)
        && body.opcode(inst) == Opcode::Call
        && body.operands(inst).len() > 2
        && body.operation(inst).arg_count() == 1
        && body.operand(inst, 1) != Value::TRUE
    {
        let operation = *body.operation(inst);
        let plain = m.intern_call_sig(CallSig::plain(m.call_sig(operation.sig()).function_type));
        body.insert(inst, operation.with_sig(plain), &[body.operand(inst, 0), body.operand(inst, 1)]);
        body.set_operand(inst, 1, Value::TRUE);
    }
    if body.opcode(inst) == Opcode::CallBr {
        label_constraints(m, body, inst);
    }
    let operation = *body.operation(inst);
    let sig = m.call_sig(operation.sig());
    let args: Vec<Type> = body.call_args(inst).iter().map(|&arg| body.type_of(m, arg)).collect();
    let attrs = fitting_attributes(m, sig.attrs, operation.ty, &args);
    if attrs != sig.attrs {
        body.set_operation(inst, operation.with_sig(m.intern_call_sig(CallSig { attrs, ..sig.clone() })));
    }
}

/// The indirect targets of a `callbr` were also its last arguments, as block addresses.
fn label_constraints(m: &Module, body: &mut Function, inst: Inst) -> Option<()> {
    let (operation, mut operands) = (*body.operation(inst), body.operands(inst).to_vec());
    let Constant::InlineAsm(asm) = m.constant(operands[0])? else { return None };
    let labels = operands.iter().filter(|operand| operand.as_block().is_some()).count() - 1;
    let kept = operation.arg_count().checked_sub(labels)?;
    let is_address = |&arg: &Value| matches!(m.constant(arg), Some(Constant::BlockAddress { .. }));
    let mut constraints: Vec<&[u8]> = m.text(asm.constraints).split(|&byte| byte == b',').collect();
    if constraints.iter().any(|it| it.starts_with(b"!")) || !body.call_args(inst)[kept..].iter().all(is_address) {
        return None;
    }
    constraints.iter_mut().rev().filter(|it| !it.starts_with(b"~")).take(labels).for_each(|it| *it = b"!i");
    operands.drain(1 + kept..=operation.arg_count());
    operands[0] = m.inline_asm(InlineAsm { constraints: m.sym(constraints.join(&b',')), ..asm.clone() });
    let sig = m.call_sig(operation.sig());
    let function_type = m.function_type(operation.ty, m.signature(sig.function_type).params.get(..kept)?, false);
    let attrs = m.edit_attr_list(sig.attrs, |sets| sets.params.truncate(kept));
    let sig = m.intern_call_sig(CallSig { function_type, attrs, ..sig.clone() });
    body.rewrite(inst, Operation::call(Opcode::CallBr, sig, kept, operation.ty), &operands);
    Some(())
}
