//! `div-rem-pairs`: lets a division and a remainder of the same operands share their work.
//!
//! ```text
//! %q = sdiv i32 %x, %y          %q = sdiv i32 %x, %y
//! ...                     =>    ...
//! %r = srem i32 %x, %y          %r = sub i32 %x, (mul %q, %y)
//! ```
//!
//! Where one instruction of the machine gives both, they are put side by side instead. They are undefined for the same
//! operands, so either may run where the other has.

use inbounds_ir::{Flags, Function, Inst, Module, Opcode};
use inbounds_target::cost::divides_with_remainder;
use rustc_hash::FxHashMap;

use crate::context::PassContext;
use crate::edit::{Build, Builder};

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let mut divisions = FxHashMap::default();
    let mut remainders = Vec::new();
    for inst in f.all_insts() {
        match f.opcode(inst) {
            opcode @ (Opcode::UDiv | Opcode::SDiv) => {
                divisions.entry((opcode, f.operand(inst, 0), f.operand(inst, 1))).or_insert(inst);
            }
            Opcode::URem => remainders.push((inst, (Opcode::UDiv, f.operand(inst, 0), f.operand(inst, 1)))),
            Opcode::SRem => remainders.push((inst, (Opcode::SDiv, f.operand(inst, 0), f.operand(inst, 1)))),
            _ => {}
        }
    }
    for (remainder, key) in remainders {
        let Some(&division) = divisions.get(&key) else { continue };
        let dom = cx.dom(f);
        let division_is_first = dom.is_available_at(f, division.into(), remainder);
        let are_reachable = [division, remainder].iter().all(|&inst| dom.is_reachable(f.block_of(inst)));
        if !are_reachable || (!division_is_first && !dom.is_available_at(f, remainder.into(), division)) {
            continue;
        }
        if !divides_with_remainder(m, f.result_type(division)) {
            if !division_is_first {
                hoist(f, division, remainder);
            }
            decompose(m, f, division, remainder);
            cx.count("remainders decomposed", 1);
        } else if f.block_of(division) != f.block_of(remainder) {
            let (first, second) = if division_is_first { (division, remainder) } else { (remainder, division) };
            hoist(f, second, f.next_inst(first).expect("no terminator"));
            cx.count("pairs joined", 1);
        }
    }
}

fn hoist(f: &mut Function, inst: Inst, before: Inst) {
    f.move_before(inst, before);
    f.set_location(inst, None);
}

/// The operands get a second use, at which an `undef` could differ.
fn decompose(m: &Module, f: &mut Function, division: Inst, remainder: Inst) {
    f.set_flags(division, Flags::empty());
    let [dividend, divisor] = [0, 1].map(|index| {
        let operand = f.operand(division, index);
        let frozen = Builder::before(m, f, division).freeze(operand);
        f.set_operand(division, index, frozen);
        frozen
    });
    let builder = &mut Builder::before(m, f, remainder);
    let multiple = builder.binary(Opcode::Mul, division.into(), divisor);
    let rest = builder.binary(Opcode::Sub, dividend, multiple);
    f.replace_and_erase(remainder, rest);
}
