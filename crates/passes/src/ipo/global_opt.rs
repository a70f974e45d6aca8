//! `globalopt`: runs static constructors ahead of time (`constructors`), folds the initializers of variables, and marks
//! what the module's uses show about each global.
//!
//! ```text
//! @table = internal global i32 7    ; only loaded    =>    @table = internal unnamed_addr constant i32 7
//! ```
//!
//! All uses of a local global are in this module. Any use that is not understood counts as one that writes it and
//! compares its address.

use inbounds_analysis::alias::PointerUses;
use inbounds_analysis::call_graph::globals_in_constant;
use inbounds_analysis::effects::{MemoryTransfer, is_unordered};
use inbounds_analysis::fold;
use inbounds_analysis::pointer::underlying_object;
use inbounds_ir::{Access, Function, GlobalId, GlobalKind, HandleMap, Inst, Module, Opcode, UnnamedAddr};
use rayon::prelude::*;

use crate::log::Log;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    struct Usage: u8 {
        const WRITTEN = 1;
        const ADDRESS_OBSERVED = 2;
    }
}

pub fn run(m: &mut Module, log: &mut Log) {
    super::constructors::evaluate(m, log);
    let ids = m.globals().to_vec();
    let folded: Vec<_> = ids
        .par_iter()
        .with_min_len(256)
        .map(|&id| Some(fold::normalized(m, m.global(id).as_variable()?.initializer?)))
        .collect();
    for (&id, initializer) in ids.iter().zip(folded) {
        if let Some(variable) = m.global_mut(id).as_variable_mut() {
            log.count(
                "initializers folded",
                usize::from(std::mem::replace(&mut variable.initializer, initializer) != initializer),
            );
        }
    }
    let usage = usage(m);
    for id in ids {
        let usage = usage[id];
        let is_reserved = m.name(id).starts_with(b"llvm.");
        let global = m.global_mut(id);
        if is_reserved || !matches!(global.kind, GlobalKind::Variable(_) | GlobalKind::Function(_)) {
            continue;
        }
        let is_local = global.linkage.is_local();
        let unnamed = if is_local { UnnamedAddr::Global } else { UnnamedAddr::Local };
        if !usage.contains(Usage::ADDRESS_OBSERVED) && global.unnamed_addr < unnamed {
            global.unnamed_addr = unnamed;
            log.count("globals marked unnamed_addr", 1);
        }
        // A section has one set of permissions, and other code may reach its contents through its bounds.
        let is_read_only = is_local && !usage.contains(Usage::WRITTEN) && global.section.is_empty();
        if let Some(variable) = global
            .as_variable_mut()
            .filter(|variable| is_read_only && !variable.is_constant && !variable.externally_initialized)
        {
            variable.is_constant = true;
            log.count("variables marked constant", 1);
        }
    }
}

fn usage(m: &Module) -> HandleMap<GlobalId, Usage> {
    let mut usage = m.global_map(Usage::empty());
    let in_bodies: Vec<_> =
        m.globals().par_iter().filter_map(|&id| m.body(id)).flat_map_iter(|f| body_usage(m, f)).collect();
    in_bodies.into_iter().for_each(|(id, found)| usage[id] |= found);
    let mut seen = Default::default();
    for operand in m.globals().iter().flat_map(|&id| m.global(id).operands()) {
        globals_in_constant(m, operand, &mut seen, &mut |id| usage[id] = Usage::all());
    }
    usage
}

fn body_usage(m: &Module, f: &Function) -> Vec<(GlobalId, Usage)> {
    let mut found = Vec::new();
    let mut seen = Default::default();
    for inst in f.insts_by_id() {
        for (index, &operand) in f.operands(inst).iter().enumerate().filter(|(_, operand)| operand.is_constant()) {
            let is_plain = m.as_expr(operand).is_none_or(|expr| {
                expr.operands[1..].iter().all(|&index| m.as_int(index).is_some())
                    && expr.operands[0].as_global().is_some()
            });
            match underlying_object(m, f, operand).as_global() {
                Some(id) if is_plain => {
                    let usage = operand_usage(m, f, inst, index);
                    if !usage.is_empty() {
                        found.push((id, usage));
                    }
                }
                _ => globals_in_constant(m, operand, &mut seen, &mut |id| found.push((id, Usage::all()))),
            }
        }
    }
    found
}

/// What an instruction does with the pointer that is its operand `index`.
fn operand_usage(m: &Module, f: &Function, inst: Inst, index: usize) -> Usage {
    let operation = f.operation(inst);
    match (operation.opcode, index) {
        (Opcode::Load, _) if is_unordered(operation) => Usage::empty(),
        (Opcode::Store, 1) if is_unordered(operation) => Usage::WRITTEN,
        (Opcode::ICmp, _) => Usage::ADDRESS_OBSERVED,
        (Opcode::Call | Opcode::Invoke, 0) => Usage::empty(),
        (Opcode::Call, 1 | 2) if MemoryTransfer::of(m, f, inst).is_some_and(|transfer| !transfer.is_volatile) => {
            if index == 1 {
                Usage::WRITTEN
            } else {
                Usage::empty()
            }
        }
        (Opcode::Gep | Opcode::Phi | Opcode::Select, _) if operation.ty.is_ptr() => {
            let uses = PointerUses::of(m, f, inst.into());
            let mut usage = if uses.escapes || uses.returned { Usage::all() } else { Usage::empty() };
            usage |= if uses.access.contains(Access::WRITE) { Usage::WRITTEN } else { Usage::empty() };
            usage | if uses.address_observed { Usage::ADDRESS_OBSERVED } else { Usage::empty() }
        }
        _ => Usage::all(),
    }
}
