//! `reg2mem`: passes every value from block to block through a stack slot, which leaves no phi. `mem2reg` undoes it.
//!
//! ```text
//! %x = phi i32 [ 1, %a ], [ 2, %b ]    =>    a: store i32 1, ptr %x.reg2mem
//!                                            b: store i32 2, ptr %x.reg2mem
//!                                               %x = load i32, ptr %x.reg2mem
//! ```
//!
//! Values are demoted before phis. So what a phi stores is read from other slots than those that its neighbours write.

use inbounds_ir::{Align, Block, Function, Inst, Mark, Module, Opcode, Type, Use, Value};
use rustc_hash::FxHashMap;

use super::control_flow::break_critical_edges;
use crate::context::PassContext;
use crate::edit::branches::split_edge;
use crate::edit::{Build, Builder};

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    break_critical_edges(f, cx);
    let values: Vec<Inst> = f.all_insts().filter(|&inst| leaves_block(f, inst) && can_demote(m, f, inst)).collect();
    values.iter().for_each(|&inst| demote_value(m, f, inst));
    let is_free =
        |&phi: &Inst| can_demote(m, f, phi) && f.incoming(phi).all(|(value, from)| takes_store(f, from, value));
    let phis: Vec<Inst> = f.all_insts().filter(|&inst| f.opcode(inst) == Opcode::Phi).filter(is_free).collect();
    phis.iter().for_each(|&phi| demote_phi(m, f, phi));
    cx.count("values demoted", values.len());
    cx.count("phis demoted", phis.len());
}

fn leaves_block(f: &Function, inst: Inst) -> bool {
    f.users(inst).any(|user| f.block_of(user) != f.block_of(inst) || f.opcode(user) == Opcode::Phi)
}

fn takes_store(f: &Function, block: Block, value: Value) -> bool {
    f.opcode(f.terminator(block)) != Opcode::CatchSwitch && value != f.terminator(block)
}

fn can_demote(m: &Module, f: &Function, inst: Inst) -> bool {
    let ty = f.result_type(inst);
    let has_room = f.opcode(inst) != Opcode::CallBr && f.insertion_point(f.block_of(inst)).is_some();
    // Lifetime markers and `swifterror` arguments must name the slot itself.
    let is_slot = f.opcode(inst) == Opcode::Alloca
        && (f.block_of(inst) == f.entry() || f.operation(inst).marks().contains(Mark::SWIFTERROR));
    m.is_sized(ty) && !ty.is_target() && ty != Type::X86_AMX && has_room && !is_slot
}

fn new_slot(m: &Module, f: &mut Function, inst: Inst) -> (Value, Align) {
    let ty = f.result_type(inst);
    let align = m.preferred_align(ty).unwrap_or_default();
    let first = f.first_non_phi(f.entry());
    let slot = Builder::before(m, f, first).alloca(first, ty, align, Type::ptr(m.layout.alloca_address_space));
    f.derive_name(slot.into(), inst.into(), ".reg2mem");
    (slot.into(), align)
}

/// Where the value is loaded for a use. `None` if the use must stay as it is.
fn place_of_load(m: &Module, f: &Function, entry: Use) -> Option<Inst> {
    let place = if f.opcode(entry.user) == Opcode::Phi { f.terminator(f.use_block(entry)) } else { entry.user };
    let is_marker = inbounds_analysis::effects::is_lifetime_marker(m, f, place);
    (!f.opcode(place).is_eh_pad() && !is_marker).then_some(place)
}

fn demote_value(m: &Module, f: &mut Function, inst: Inst) {
    let (slot, align) = new_slot(m, f, inst);
    let block = f.block_of(inst);
    let defined = match f.opcode(inst) {
        Opcode::Invoke => {
            let edge = split_edge(f, block, f.invoke_targets(inst).0);
            f.terminator(edge)
        }
        Opcode::Phi => f.insertion_point(block).expect("room for a store"),
        _ => f.next_inst(inst).expect("no terminator"),
    };
    let uses: Vec<Use> = f.uses(inst).collect();
    Builder::before(m, f, defined).store(inst.into(), slot, align);
    let ty = f.result_type(inst);
    let mut loads = FxHashMap::default();
    for entry in uses {
        let Some(place) = place_of_load(m, f, entry) else { continue };
        let load = *loads.entry(place).or_insert_with(|| Builder::before(m, f, place).load(ty, slot, align));
        f.derive_name(load.into(), inst.into(), ".reload");
        f.set_use(entry, load.into());
    }
}

fn demote_phi(m: &Module, f: &mut Function, phi: Inst) {
    let (slot, align) = new_slot(m, f, phi);
    for (value, from) in f.incoming(phi).collect::<Vec<_>>() {
        Builder::before(m, f, f.terminator(from)).store(value, slot, align);
    }
    let place = f.insertion_point(f.block_of(phi)).expect("room for a load");
    let ty = f.result_type(phi);
    let load = Builder::before(m, f, place).load(ty, slot, align);
    f.take_name(load, phi);
    f.replace_and_erase(phi, load);
}
