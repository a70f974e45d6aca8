//! The part of `licm` that makes an invariant out of floating-point arithmetic, where fast-math flags allow it.
//!
//! ```text
//! x / d          =>    x * r,  with r = 1 / d ahead of the loop     (arcp)
//! (x * a) * b    =>    x * c,  with c = a * b ahead of the loop     (reassoc and nsz; also for sums)
//! ```

use inbounds_ir::{Flags, Float, Function, Inst, Module, Opcode, Value};

use super::nest::{Nest, Shape};
use crate::edit::{Build, Builder};

pub(super) fn regroup(m: &Module, f: &mut Function, nest: &Nest, shape: Shape, inst: Inst) -> Option<()> {
    const REGROUPING: Flags = Flags::REASSOC.union(Flags::NSZ);
    let opcode = f.opcode(inst);
    let mut flags = f.operation(inst).flags;
    if !flags.intersects(Flags::ARCP | Flags::REASSOC) {
        return None;
    }
    // The operand that varies and the invariant one.
    let sides = |inst: Inst| -> Option<[Value; 2]> {
        let [left, right] = [f.operand(inst, 0), f.operand(inst, 1)];
        match [left, right].map(|side| nest.is_invariant(f, shape.of, side)) {
            [false, true] => Some([left, right]),
            [true, false] if opcode != Opcode::FDiv => Some([right, left]),
            _ => None,
        }
    };
    let [mut varying, second] = sides(inst)?;
    let ty = f.result_type(inst);
    let first = match opcode {
        Opcode::FDiv if flags.contains(Flags::ARCP) => {
            let one = m.const_float(Float::one(m.scalar_type(ty).float_kind()?));
            if ty.is_vector() { m.splat(ty, one) } else { one }
        }
        Opcode::FAdd | Opcode::FMul => {
            let inner = f.defined_by(varying, opcode).filter(|&inner| f.has_one_use(inner))?;
            flags &= f.operation(inner).flags;
            if !flags.contains(REGROUPING) {
                return None;
            }
            let first;
            [varying, first] = sides(inner)?;
            first
        }
        _ => return None,
    };
    // The invariant may be infinite where no result was.
    let flags = flags - Flags::POISON_GENERATING;
    let end = f.terminator(shape.preheader);
    let invariant = Builder::before(m, f, end).flagged(opcode, flags, first, second);
    let outer = if opcode == Opcode::FAdd { Opcode::FAdd } else { Opcode::FMul };
    let result = Builder::before(m, f, inst).flagged(outer, flags, varying, invariant);
    f.replace_and_erase(inst, result);
    Some(())
}
