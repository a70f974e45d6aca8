//! `bdce`: removes the work on bits that nothing looks at.
//!
//! ```text
//! %m = or i32 %x, 256           =>    %r = trunc i32 %x to i8
//! %r = trunc i32 %m to i8
//! ```
//!
//! What is demanded of each integer flows back from the instructions that have effects. A value that changes in its
//! other bits may break the flags of its users, so those are dropped as far as the change can be seen.

use inbounds_analysis::Query;
use inbounds_analysis::effects::is_removable;
use inbounds_analysis::known_bits::{KnownBits, low_mask};
use inbounds_ir::{Flags, Function, HandleMap, HandleSet, Inst, Module, Opcode, Operation, Value};

use crate::context::PassContext;
use crate::edit::cleanup::erase_if_dead;

const ALL: u128 = u128::MAX;

/// Of an integer, or of each lane, if a mask can describe it.
fn width(m: &Module, f: &Function, value: Value) -> Option<u32> {
    m.scalar_type(f.type_of(m, value)).int_width().filter(|&width| width <= KnownBits::MAX_WIDTH)
}

/// The bits of an operand that the bits `demanded` of the result depend on.
fn demanded_of_operand(m: &Module, f: &Function, inst: Inst, index: usize, demanded: u128) -> u128 {
    let (Some(own), Some(source)) = (width(m, f, inst.into()), width(m, f, f.operand(inst, index))) else { return ALL };
    let constant = |index: usize| Query::new(m, f).int(f.operand(inst, index))?.to_u128();
    let amount =
        || m.as_splat_int(f.operand(inst, 1))?.to_u64().filter(|&it| index == 0 && it < own.into()).map(|it| it as u32);
    let sign_if = |is_needed: bool| u128::from(is_needed) << (source - 1);
    match f.opcode(inst) {
        opcode if opcode.is_int_division() => ALL,
        _ if demanded == 0 && f.opcode(inst).is_pure() => 0,
        Opcode::Add | Opcode::Sub | Opcode::Mul => low_mask(u128::BITS - demanded.leading_zeros()),
        Opcode::And => demanded & constant(1 - index).unwrap_or(ALL),
        Opcode::Or => demanded & !constant(1 - index).unwrap_or(0),
        Opcode::Xor | Opcode::Phi | Opcode::Trunc | Opcode::ZExt => demanded,
        Opcode::Select if index > 0 => demanded,
        Opcode::SExt => demanded | sign_if(demanded & !low_mask(source) != 0),
        Opcode::Shl => amount().map_or(ALL, |amount| demanded >> amount),
        Opcode::LShr => amount().map_or(ALL, |amount| demanded << amount),
        Opcode::AShr => {
            amount().map_or(ALL, |amount| demanded << amount | sign_if(demanded & !low_mask(own - amount) != 0))
        }
        _ => ALL,
    }
}

fn full_mask(m: &Module, f: &Function, value: Value) -> u128 {
    width(m, f, value).map_or(ALL, low_mask)
}

/// `None` for an instruction that nothing needs at all.
fn demanded_bits(m: &Module, f: &Function) -> HandleMap<Inst, Option<u128>> {
    let mut demands = f.inst_map(None);
    let mut pending: Vec<Inst> = f.all_insts().filter(|&inst| !is_removable(m, f, inst)).collect();
    pending.iter().for_each(|&root| demands[root] = Some(full_mask(m, f, root.into())));
    while let Some(inst) = pending.pop() {
        for (index, &operand) in f.operands(inst).iter().enumerate() {
            let Some(source) = operand.as_inst() else { continue };
            let more = demanded_of_operand(m, f, inst, index, demands[inst].unwrap_or(0)) & full_mask(m, f, operand);
            let all = Some(demands[source].unwrap_or(0) | more);
            if std::mem::replace(&mut demands[source], all) != all {
                pending.push(source);
            }
        }
    }
    demands
}

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let demands = demanded_bits(m, f);
    let insts: Vec<Inst> = f.all_insts().collect();
    let mut relaxed = f.inst_set();
    let mut count = 0;
    for &inst in &insts {
        let Some(demanded) = demands[inst] else { continue };
        for index in 0..f.operands(inst).len() {
            let operand = f.operand(inst, index);
            let needed = demanded_of_operand(m, f, inst, index, demanded) & full_mask(m, f, operand);
            if needed == 0 && operand.is_local() && demanded != 0 {
                f.set_operand(inst, index, m.zero(f.type_of(m, operand)));
                drop_flags(m, f, &demands, &mut relaxed, vec![inst]);
                count += 1;
            }
        }
        let Some(simpler) = simpler_value(m, f, inst, demanded) else { continue };
        drop_flags(m, f, &demands, &mut relaxed, f.users(inst).collect());
        // Debug records must not follow, since the value differs in its other bits.
        f.replace_uses_if(inst.into(), simpler, |_, _| true);
        count += 1;
    }
    for &inst in insts.iter().filter(|&&inst| demands[inst].is_none()) {
        f.erase(inst);
        count += 1;
    }
    count += insts.iter().map(|&inst| erase_if_dead(m, f, inst.into())).sum::<usize>();
    cx.count("instructions simplified", count);
}

/// A value that has the same bits where they are demanded.
fn simpler_value(m: &Module, f: &mut Function, inst: Inst, demanded: u128) -> Option<Value> {
    width(m, f, inst.into())?;
    let ty = f.result_type(inst);
    if demanded == 0 {
        return Some(m.zero(ty));
    }
    let constant = || m.as_splat_int(f.operand(inst, 1))?.to_u128();
    match f.opcode(inst) {
        Opcode::And if demanded & !constant()? == 0 => Some(f.operand(inst, 0)),
        Opcode::Or | Opcode::Xor if demanded & constant()? == 0 => Some(f.operand(inst, 0)),
        Opcode::SExt if demanded & !low_mask(width(m, f, f.operand(inst, 0))?) == 0 => {
            let extended = f.insert(inst, Operation::new(Opcode::ZExt, ty), &[f.operand(inst, 0)]);
            f.take_name(extended, inst);
            Some(extended.into())
        }
        _ => None,
    }
}

/// For instructions whose operands change.
fn drop_flags(
    m: &Module,
    f: &mut Function,
    demands: &HandleMap<Inst, Option<u128>>,
    relaxed: &mut HandleSet<Inst>,
    mut pending: Vec<Inst>,
) {
    while let Some(user) = pending.pop() {
        if relaxed.insert(user) {
            f.set_flags(user, f.operation(user).flags - Flags::POISON_GENERATING);
            if demands.get(user) != Some(&Some(full_mask(m, f, user.into()))) {
                pending.extend(f.users(user));
            }
        }
    }
}
