//! Copying the instructions of a loop.

use inbounds_analysis::Query;
use inbounds_analysis::effects::is_removable;
use inbounds_analysis::fold;
use inbounds_ir::{Block, Function, Inst, Module, Opcode, Type, Value};
use inbounds_target::intrinsics::must_stay_single;
use smallvec::SmallVec;

use crate::edit::Position;
use crate::edit::cloner::Cloner;

/// Whether an instruction means the same when it exists twice, under other conditions.
pub fn can_copy(m: &Module, f: &Function, inst: Inst) -> bool {
    match f.opcode(inst) {
        _ if f.result_type(inst) == Type::TOKEN => false,
        Opcode::Call => f.as_call(m, inst).is_some_and(|call| !must_stay_single(m, &call)),
        Opcode::Br | Opcode::CondBr | Opcode::Switch => f.address_label(f.block_of(inst)).is_none(),
        opcode => !opcode.is_terminator() && !opcode.is_eh_pad() && opcode != Opcode::Alloca,
    }
}

/// How hard a copy is folded, now that some of its operands are known.
#[derive(Clone, Copy, PartialEq)]
pub enum Folding {
    Constants,
    /// Only where no phi is waiting for operands.
    Simplify,
}

/// Copies an instruction, unless it folds.
pub fn copy_inst(m: &Module, f: &mut Function, cloner: &mut Cloner, inst: Inst, position: Position, folding: Folding) {
    let copy = cloner.copy(m, f, inst, position);
    if let Some(simpler) = folded(m, f, copy, folding) {
        f.erase(copy);
        cloner.set(inst, simpler);
        return;
    }
    // Where a phi has given way to a cast, that may cancel out.
    let is_cast = |value: &Value| value.as_inst().is_some_and(|inst| f.opcode(inst).is_cast());
    let tells_nothing_new =
        |(old, new): (&Value, &Value)| old == new || (new.is_local() && is_cast(old) == is_cast(new));
    if f.is_settled(inst) && f.operands(inst).iter().zip(f.operands(copy)).all(tells_nothing_new) {
        f.settle(copy);
    }
}

fn folded(m: &Module, f: &Function, inst: Inst, folding: Folding) -> Option<Value> {
    let operation = f.operation(inst);
    let operands = f.operands(inst);
    if operation.opcode.is_pure() && operands.iter().all(|operand| operand.is_constant()) {
        return fold::operation(m, operation, operands);
    }
    let may_simplify = folding == Folding::Simplify
        && !operation.ty.is_void()
        && operands.iter().any(|operand| operand.is_constant())
        && is_removable(m, f, inst);
    if may_simplify { Query::new(m, f).shallow().simplify_inst(inst) } else { None }
}

/// Where the copy of one iteration goes.
#[derive(Clone, Copy)]
pub struct Iteration {
    /// Gets what the header has besides its phis.
    pub first: Block,
    /// Where the back edge leads.
    pub next: Block,
}

/// Copies the blocks of an innermost loop, which are in reverse postorder. The phis of the header have their stand-ins
/// already.
pub fn copy_iteration(
    m: &Module,
    f: &mut Function,
    cloner: &mut Cloner<'static>,
    blocks: &[Block],
    Iteration { first, next }: Iteration,
    folding: Folding,
) {
    let header = blocks[0];
    let following = f.next_block(first);
    for &block in blocks {
        let copy = if block == header { first } else { f.add_block(following) };
        cloner.copy_name(f, block.into(), copy.into());
        cloner.set(block, copy);
    }
    for &block in blocks {
        let copy = cloner.block(block);
        for inst in f.insts(block).collect::<SmallVec<[Inst; 16]>>() {
            if block != header || f.opcode(inst) != Opcode::Phi {
                copy_inst(m, f, cloner, inst, Position::End(copy), folding);
            }
        }
        for (index, target) in f.operands(f.terminator(block)).to_vec().into_iter().enumerate() {
            match target.as_block() {
                Some(target) if target == header => f.set_operand(f.terminator(copy), index, next),
                Some(exit) if cloner.block(exit) == exit => {
                    f.edit_phis(exit, |f, phi| f.add_incoming(phi, cloner.get(f.incoming_value(phi, block)), copy))
                }
                _ => {}
            }
        }
    }
}

/// Simplifies instructions, and then the users of those that go. Returns the conditional branches on the way.
pub fn simplify_all(m: &Module, f: &mut Function, mut pending: Vec<Inst>) -> Vec<Inst> {
    let mut branches = Vec::new();
    while let Some(inst) = pending.pop() {
        if f.opcode(inst) == Opcode::CondBr {
            branches.push(inst);
        } else if f.is_live(inst)
            && f.opcode(inst).is_pure()
            && let Some(value) = Query::new(m, f).shallow().simplify_inst(inst)
        {
            pending.extend(f.users(inst));
            f.replace_and_erase(inst, value);
        }
    }
    branches
}
