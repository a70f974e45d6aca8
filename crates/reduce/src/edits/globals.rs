//! Edits of globals, and of the module as a whole.

use inbounds_ir::{Attr, AttrList, Function, Global, GlobalId, GlobalKind, Linkage, Module, Opcode, Sym, Value};

use super::body::{self, edit_call, erase, keep_only_successor, with_body, zero};
use super::{AttrPlace, GlobalEdit, ModuleEdit};

pub fn without_attribute(m: &Module, list: AttrList, place: AttrPlace, attr: &Attr) -> AttrList {
    m.edit_attr_list(list, |sets| {
        let set = match place {
            AttrPlace::Function => &mut sets.function,
            AttrPlace::Result => &mut sets.result,
            AttrPlace::Param(index) => sets.param_mut(index),
        };
        *set = m.attr_set(m.attrs(*set).all().iter().filter(|&other| other != attr).cloned());
    })
}

fn for_each_body(m: &mut Module, mut edit: impl FnMut(&Module, &mut Function)) {
    for id in m.definitions().collect::<Vec<_>>() {
        with_body(m, id, &mut edit);
    }
}

fn remove_attachments(m: &mut Module, kind: Sym) {
    for id in m.globals().to_vec() {
        m.global_mut(id).metadata.retain(|entry| entry.0 != kind);
    }
    for_each_body(m, |m, f| {
        f.all_insts().collect::<Vec<_>>().into_iter().for_each(|inst| f.set_attachment(m, inst, kind, None))
    });
}

pub fn edit_module(m: &mut Module, edit: ModuleEdit) {
    match edit {
        ModuleEdit::StripDebugInfo => {
            let units = m.sym("llvm.dbg.cu");
            m.named_metadata.retain(|entry| entry.0 != units);
            [Sym::DBG, Sym::DI_ASSIGN_ID, Sym::LOOP, m.sym("heapallocsite")]
                .into_iter()
                .for_each(|kind| remove_attachments(m, kind));
            for_each_body(m, |_, f| {
                for inst in f.all_insts().collect::<Vec<_>>() {
                    f.set_location(inst, None);
                    f.drop_records(inst);
                }
            });
        }
        ModuleEdit::RemoveNamedMetadata(name) => m.named_metadata.retain(|entry| entry.0 != name),
        ModuleEdit::RemoveAttachments(kind) => remove_attachments(m, kind),
        ModuleEdit::RemoveUnusedGlobals => {
            let is_used = used_globals(m);
            m.retain_globals(|id| is_used[id.index()]);
        }
        ModuleEdit::RemoveAssembly => m.inline_asm.clear(),
        ModuleEdit::RemoveSourceName => m.source_filename.clear(),
    }
}

/// Calls `visit` on each global that a constant is made of.
fn visit_globals(m: &Module, value: Value, visit: &mut impl FnMut(GlobalId)) {
    match value.as_global() {
        Some(id) => visit(id),
        None => m.for_each_part(value, |part| visit_globals(m, part, visit)),
    }
}

/// The functions with bodies, and all that they lead to.
fn used_globals(m: &Module) -> Vec<bool> {
    let mut is_used = vec![false; m.global_capacity()];
    let mut pending: Vec<GlobalId> = m.definitions().collect();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_used[id.index()], true) {
            let in_body =
                m.body(id).into_iter().flat_map(|f| f.all_insts().flat_map(|inst| f.operands(inst).iter().copied()));
            m.global(id)
                .operands()
                .chain(in_body)
                .for_each(|value| visit_globals(m, value, &mut |other| pending.push(other)));
        }
    }
    is_used
}

pub fn edit_global(m: &mut Module, id: GlobalId, edit: &GlobalEdit) {
    match *edit {
        GlobalEdit::Externalize => {
            let global = m.global_mut(id);
            (global.linkage, global.comdat, global.dso_local) = (Linkage::External, None, false);
            global.visibility = inbounds_ir::Visibility::Default;
        }
        GlobalEdit::Declare => {
            m.take_body(id);
            let global = m.global_mut(id);
            (global.linkage, global.comdat) = (Linkage::External, None);
            global.metadata.clear();
            match &mut global.kind {
                GlobalKind::Function(info) => {
                    (info.is_defined, info.personality, info.prefix, info.prologue) = (false, None, None, None)
                }
                GlobalKind::Variable(variable) => variable.initializer = None,
                _ => {}
            }
        }
        GlobalEdit::ZeroInitializer => {
            let zero = zero(m, m.global(id).value_type);
            m.global_mut(id).operands_mut().for_each(|initializer| *initializer = zero);
        }
        GlobalEdit::ResetProperties => reset_properties(m, id),
        GlobalEdit::RemoveAttribute(place, ref attr) => {
            m.function_info_mut(id).attrs = without_attribute(m, m.function_info(id).attrs, place, attr)
        }
        GlobalEdit::RemoveDeadCode => _ = with_body(m, id, |_, f| body::remove_dead_code(f)),
        GlobalEdit::JoinBlocks => _ = with_body(m, id, body::join_blocks),
        GlobalEdit::Remove
        | GlobalEdit::ReplaceByArgument
        | GlobalEdit::RemoveParameter(_)
        | GlobalEdit::RemoveResult => unreachable!("these are collected"),
    }
}

fn reset_properties(m: &mut Module, id: GlobalId) {
    let has_pads = m
        .body(id)
        .is_some_and(|f| f.all_insts().any(|inst| f.opcode(inst).is_eh_pad() || f.opcode(inst) == Opcode::Resume));
    let old = m.global(id).clone();
    let mut new = Global {
        linkage: old.linkage,
        address_space: old.address_space,
        metadata: old.metadata,
        ..Global::new(old.name, old.value_type, old.kind)
    };
    new.dso_local = new.linkage.is_local();
    if let Some(info) = new.as_function_mut() {
        (info.convention, info.gc, info.prefix, info.prologue) = (0, Sym::EMPTY, None, None);
        info.personality = info.personality.filter(|_| has_pads);
    }
    *m.global_mut(id) = new;
    with_body(m, id, |_, f| f.set_name(f.entry().into(), b""));
    for_each_body(m, |m, f| {
        for inst in f.all_insts().collect::<Vec<_>>() {
            if f.as_call(m, inst).is_some_and(|call| call.callee.as_global() == Some(id)) {
                edit_call(m, f, inst, |sig| sig.convention = 0);
            }
        }
    });
}

/// Calls of them go too, and any other constant that mentions one becomes zero.
pub fn remove(m: &mut Module, removed: &[GlobalId]) {
    if removed.is_empty() {
        return;
    }
    let mut is_removed = vec![false; m.global_capacity()];
    removed.iter().for_each(|id| is_removed[id.index()] = true);
    let mentions = |m: &Module, value| {
        let mut is_found = false;
        visit_globals(m, value, &mut |id| is_found |= is_removed[id.index()]);
        is_found
    };
    for_each_body(m, |m, f| {
        for inst in f.all_insts().collect::<Vec<_>>() {
            let operands = f.operands(inst).to_vec();
            match f.opcode(inst) {
                Opcode::Call if mentions(m, operands[0]) => erase(m, f, inst),
                Opcode::Invoke if mentions(m, operands[0]) => {
                    keep_only_successor(m, f, f.block_of(inst), Some(f.invoke_targets(inst).0))
                }
                _ => {
                    for (index, value) in operands.into_iter().enumerate().filter(|&(_, value)| mentions(m, value)) {
                        f.set_operand(inst, index, zero(m, m.constant_type(value)));
                    }
                }
            }
        }
    });
    for id in m.globals().to_vec() {
        let cleared = |value| if mentions(m, value) { zero(m, m.constant_type(value)) } else { value };
        let operands: Vec<Value> = m.global(id).operands().map(cleared).collect();
        m.global_mut(id).operands_mut().zip(operands).for_each(|(old, new)| *old = new);
    }
    m.retain_globals(|id| !is_removed[id.index()]);
}
