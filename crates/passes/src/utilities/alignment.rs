//! `infer-alignment`: gives loads and stores the alignment that their addresses are known to have.
//!
//! ```text
//! %slot = alloca i64, align 8                  =>    store i64 %x, ptr %slot, align 8
//! store i64 %x, ptr %slot, align 1
//! ```
//!
//! A stack slot is first aligned as its accesses prefer, as far as the stack itself is.

use inbounds_analysis::Query;
use inbounds_analysis::pointer::strip_constant_offset;
use inbounds_ir::{Align, Function, Inst, Module, Opcode};

use crate::context::PassContext;

pub fn run(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    let accesses: Vec<Inst> =
        f.all_insts().filter(|&inst| matches!(f.opcode(inst), Opcode::Load | Opcode::Store)).collect();
    for &access in &accesses {
        align_slot(m, f, access);
    }
    let dom = cx.dom(f);
    for access in accesses {
        let Some(bits) = Query::new(m, f).with_dom(&dom).at(access).known_bits(f.address(access)) else { continue };
        let align = Align::from_log2(bits.trailing_zeros().min(bits.width - 1).min(Align::MAX.log2()));
        if align > f.operation(access).align() {
            f.set_operation(access, f.operation(access).with_align(align));
            cx.count("accesses aligned", 1);
        }
    }
}

fn align_slot(m: &Module, f: &mut Function, access: Inst) -> Option<()> {
    let (base, offset) = strip_constant_offset(m, f, f.address(access));
    let slot = f.defined_by(base, Opcode::Alloca)?;
    let wanted = m.preferred_align(f.accessed_type(m, access))?;
    let is_free = m.layout.stack_align.is_none_or(|stack| wanted <= stack);
    if is_free && wanted.at_offset(offset as u64) == wanted && wanted > f.operation(slot).align() {
        f.set_operation(slot, f.operation(slot).with_align(wanted));
    }
    Some(())
}
