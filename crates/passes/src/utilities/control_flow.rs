//! Passes that give the control flow a simpler form: `break-crit-edges`, `mergereturn`, `lower-invoke` and
//! `unreachableblockelim`.

use inbounds_ir::{Block, Function, Inst, Opcode, Operation, Sym, Value};

use crate::context::PassContext;
use crate::edit::branches::remove_unwind_edge;
use crate::edit::cleanup::erase_unreachable_blocks;

/// Puts a block on each edge from a block with several ways out to one with several ways in. The edges of `indirectbr`,
/// `callbr` and exceptions cannot take one.
pub fn break_critical_edges(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    for from in f.blocks().collect::<Vec<_>>() {
        let terminator = f.terminator(from);
        let can_split = matches!(f.opcode(terminator), Opcode::CondBr | Opcode::Switch | Opcode::Invoke);
        if !can_split || f.successors(from).nth(1).is_none() {
            continue;
        }
        for index in 0..f.operands(terminator).len() {
            let Some(to) = f.operand(terminator, index).as_block() else { continue };
            if f.has_one_use(to) || f.is_eh_pad(to) {
                continue;
            }
            let middle = f.add_block(f.next_block(from));
            let name = [f.name(from.into()), b".", f.name(to.into()), b"_crit_edge"].concat();
            f.set_name(middle.into(), &name);
            f.set_operand(terminator, index, middle);
            f.replace_incoming_block(to, from, middle);
            let jump = f.append_jump(middle, to);
            f.set_location(jump, f.location(terminator));
            // A loop is described on the edge that closes it.
            if let Some(id) = f.attachment(m, terminator, Sym::LOOP) {
                f.set_attachment(m, jump, Sym::LOOP, Some(id));
            }
            cx.count("edges split", 1);
        }
    }
}

/// Leaves one `ret` and one `unreachable`. A `ret` that belongs to a `musttail` call stays.
pub fn merge_returns(f: &mut Function, cx: &mut PassContext) {
    let m = cx.m;
    for (opcode, name) in [(Opcode::Unreachable, "UnifiedUnreachableBlock"), (Opcode::Ret, "UnifiedReturnBlock")] {
        let is_free = |&exit: &Inst| !f.insts_above(exit).take(2).any(|above| f.must_precede_return(m, above));
        let exits = f.blocks().map(|block| f.terminator(block)).filter(|&exit| f.opcode(exit) == opcode);
        let exits: Vec<Inst> = exits.filter(is_free).collect();
        // Each block belongs to one funclet.
        let has_funclets =
            || f.insts_by_id().any(|inst| matches!(f.opcode(inst), Opcode::CatchPad | Opcode::CleanupPad));
        if exits.len() < 2 || (opcode == Opcode::Unreachable && has_funclets()) {
            continue;
        }
        let merged = f.add_block(None);
        f.set_name(merged.into(), name.as_bytes());
        let mut result = Vec::new();
        if let Some(&first) = f.operands(exits[0]).first() {
            let incoming: Vec<Value> =
                exits.iter().flat_map(|&exit| [f.operand(exit, 0), f.block_of(exit).into()]).collect();
            let phi = f.insert_phi(merged, f.type_of(m, first), &incoming);
            f.set_name(phi.into(), b"UnifiedRetVal");
            result.push(phi.into());
        }
        f.append(merged, Operation::void(opcode), &result);
        exits.iter().for_each(|&exit| f.rewrite(exit, Operation::void(Opcode::Br), &[merged.into()]));
        cx.count("exits merged", exits.len());
    }
}

/// For a target without exceptions: every `invoke` becomes a call, and the handlers go.
pub fn lower_invokes(f: &mut Function, cx: &mut PassContext) {
    let invokes: Vec<Inst> = f.all_insts().filter(|&inst| f.opcode(inst) == Opcode::Invoke).collect();
    invokes.iter().for_each(|&invoke| remove_unwind_edge(cx.m, f, invoke));
    cx.count("invokes lowered", invokes.len());
    if !invokes.is_empty() {
        erase_unreachable(f, cx);
    }
}

pub fn erase_unreachable(f: &mut Function, cx: &mut PassContext) {
    let dom = cx.dom(f);
    let (named, unnamed): (Vec<Block>, Vec<Block>) =
        f.blocks().filter(|&block| !dom.is_reachable(block)).partition(|&block| f.address_label(block).is_some());
    // A constant may hold the address of such a block.
    for block in named {
        crate::edit::branches::cut_off(cx.m, f, f.first_inst(block).expect("a terminator"));
    }
    erase_unreachable_blocks(cx.m, f, &unnamed);
}
