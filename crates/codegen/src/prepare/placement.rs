//! Moves instructions to where they take fewer registers, and lets early exits return by themselves.

use inbounds_ir::{Block, Function, Inst, Module, Opcode, Operation, Value};
use inbounds_passes::edit::{Build, Builder};
use smallvec::SmallVec;

/// How far an instruction is moved, and how many blocks from the entry an early exit is looked for.
const DISTANCE_LIMIT: usize = 256;
const EXIT_SEARCH_LIMIT: usize = 6;

pub fn improve(m: &Module, f: &mut Function) {
    let phis: Vec<Inst> = f.blocks().flat_map(|block| f.phis(block)).collect();
    phis.into_iter().for_each(|phi| sink_steps(f, phi));
    let is_remainder = |&inst: &Inst| matches!(f.opcode(inst), Opcode::URem | Opcode::SRem);
    let remainders: Vec<Inst> = f.insts_by_id().filter(is_remainder).collect();
    remainders.into_iter().for_each(|remainder| reuse_quotient(m, f, remainder));
    separate_early_exits(m, f);
}

/// A remainder whose block also has the quotient needs no second division.
fn reuse_quotient(m: &Module, f: &mut Function, remainder: Inst) {
    let [dividend, divisor] = [f.operand(remainder, 0), f.operand(remainder, 1)];
    let opcode = if f.opcode(remainder) == Opcode::URem { Opcode::UDiv } else { Opcode::SDiv };
    if dividend.is_constant() {
        return;
    }
    let is_twin = |&other: &Inst| {
        f.matching(other.into(), opcode) == Some([dividend, divisor])
            && f.block_of(other) == f.block_of(remainder)
            && f.operation(other).flags.is_empty()
    };
    let Some(quotient) = f.users(dividend).take(DISTANCE_LIMIT).find(is_twin) else { return };
    if f.comes_before(remainder, quotient) {
        f.move_before(quotient, remainder);
    }
    let mut builder = Builder::before(m, f, remainder);
    let ty = builder.ty(dividend);
    let product = builder.insert(Operation::new(Opcode::Mul, ty), &[quotient.into(), divisor]);
    let rest = builder.insert(Operation::new(Opcode::Sub, ty), &[dividend, product.into()]);
    f.replace_and_erase(remainder, rest);
}

/// The step of a counter goes below the other uses of its old value, so that one register does for both.
fn sink_steps(f: &mut Function, phi: Inst) {
    let is_step = |step: &Inst| {
        matches!(f.opcode(*step), Opcode::Add | Opcode::Sub | Opcode::Gep) && f.operands(*step).contains(&phi.into())
    };
    let steps: SmallVec<[Inst; 2]> = f.incoming(phi).filter_map(|(value, _)| value.as_inst()).filter(is_step).collect();
    for step in steps {
        if f.operands(step).iter().filter(|operand| !operand.is_constant()).count() > 1 {
            continue;
        }
        let mut below = std::iter::successors(f.next_inst(step), |&inst| f.next_inst(inst)).take(DISTANCE_LIMIT);
        let stop = below.find(|&inst| f.next_inst(inst).is_none() || f.operands(inst).contains(&step.into()));
        if let Some(stop) = stop
            && f.next_inst(step) != Some(stop)
        {
            // The old value may be needed below a comparison of the new one, which selection makes at the branch.
            let end = f.terminator(f.block_of(step));
            if f.opcode(stop) == Opcode::ICmp && f.users(stop).all(|user| user == end) {
                f.move_before(stop, end);
            }
            f.move_before(step, stop);
        }
    }
}

fn makes_call(m: &Module, f: &Function, block: Block) -> bool {
    f.insts(block).any(|inst| matches!(f.opcode(inst), Opcode::Call | Opcode::Invoke) && f.intrinsic(m, inst).is_none())
}

/// A return that is shared with paths that need a frame would need one too.
fn separate_early_exits(m: &Module, f: &mut Function) {
    let mut early = SmallVec::<[Block; EXIT_SEARCH_LIMIT]>::new();
    let mut exits = SmallVec::<[(Block, Block); 4]>::new();
    let mut pending = SmallVec::<[Block; 8]>::from_slice(&[f.entry()]);
    let mut has_call = false;
    while !pending.is_empty() && early.len() < EXIT_SEARCH_LIMIT {
        let block = pending.remove(0);
        if makes_call(m, f, block) {
            has_call = true;
            continue;
        } else if early.contains(&block) || !matches!(f.opcode(f.terminator(block)), Opcode::Br | Opcode::CondBr) {
            continue;
        }
        early.push(block);
        for next in f.successors(block) {
            if f.opcode(f.first_non_phi(next)) == Opcode::Ret {
                exits.push((block, next));
            } else if f.predecessors(next).all(|from| early.contains(&from)) {
                pending.push(next);
            } else {
                has_call = true;
            }
        }
    }
    if !has_call && pending.is_empty() {
        return;
    }
    for (from, exit) in exits {
        if f.single_predecessor(exit).is_some() || f.successors(from).filter(|&next| next == exit).count() != 1 {
            continue;
        }
        let ret = f.terminator(exit);
        let passed = |value: Value| match f.defined_by(value, Opcode::Phi) {
            Some(phi) if f.block_of(phi) == exit => f.incoming_value(phi, from),
            _ => value,
        };
        let operands: SmallVec<[Value; 1]> = f.operands(ret).iter().map(|&value| passed(value)).collect();
        let own = f.add_block(f.next_block(from));
        let copy = f.append(own, *f.operation(ret), &operands);
        f.set_location(copy, f.location(ret));
        f.remove_incoming(exit, from);
        let end = f.terminator(from);
        let index = f.operands(end).iter().position(|&operand| operand.as_block() == Some(exit)).expect("an edge");
        f.set_operand(end, index, own);
    }
}
