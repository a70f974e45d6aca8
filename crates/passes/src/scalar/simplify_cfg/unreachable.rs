//! Code that is never reached, or that can only lead to undefined behaviour.

use inbounds_analysis::effects::always_continues;
use inbounds_analysis::pointer::null_is_valid;
use inbounds_ir::{AttrKind, Block, Function, Inst, Intrinsic, Module, Opcode, Value};

use super::Simplifier;
use crate::edit::branches::{cut_off, is_last_before_terminator};
use crate::edit::cleanup::replace_by_poison;

/// How far below a phi, and among how many of its entries, a use that must fail is looked for.
const USE_DISTANCE: usize = 16;

/// Whether entering the block is undefined behaviour.
pub fn is_dead_end(f: &Function, block: Block) -> bool {
    f.first_inst(block).is_some_and(|first| f.opcode(first) == Opcode::Unreachable)
}

/// Whether a pad catches nothing and does nothing but go on unwinding, or is never entered.
pub fn is_idle_pad(m: &Module, f: &Function, block: Block) -> bool {
    let pad = f.first_non_phi(block);
    let terminator = f.terminator(block);
    if !matches!(f.opcode(pad), Opcode::LandingPad | Opcode::CleanupPad) || !is_last_before_terminator(m, f, pad) {
        return false;
    }
    if f.opcode(pad) == Opcode::CleanupPad {
        let goes_to_caller = f.opcode(terminator) == Opcode::CleanupRet && f.operands(terminator) == [Value::from(pad)];
        return goes_to_caller || f.opcode(terminator) == Opcode::Unreachable;
    }
    let resumed = match f.jump_target(block) {
        Some(shared) => {
            let [resumed] = f.matching(f.terminator(shared).into(), Opcode::Resume).unwrap_or([Value::NONE]);
            let phi = f
                .defined_by(resumed, Opcode::Phi)
                .filter(|&phi| f.first_inst(shared) == Some(phi) && is_last_before_terminator(m, f, phi));
            phi.map(|phi| f.incoming_value(phi, block))
        }
        None => f.matching(terminator.into(), Opcode::Resume).map(|[resumed]| resumed),
    };
    f.opcode(terminator) == Opcode::Unreachable || (f.operands(pad).is_empty() && resumed == Some(pad.into()))
}

/// Whether passing or returning `value` with these attributes is undefined behaviour.
#[inline]
fn violates_attributes(value: Value, has: &dyn Fn(AttrKind) -> bool) -> bool {
    (value.is_undef_or_poison() || (value.is_zero() && has(AttrKind::NonNull))) && has(AttrKind::NoUndef)
}

/// The first instruction that cannot run, if `inst` is sure to fail or never to return. Its operands are as `seen` says.
#[inline]
fn first_unreachable(m: &Module, f: &Function, inst: Inst, seen: impl Fn(Value) -> Value) -> Option<Inst> {
    let is_invalid = |pointer: Value| {
        pointer.is_undef_or_poison() || (pointer.is_zero() && !null_is_valid(m, f, f.type_of(m, pointer)))
    };
    match f.opcode(inst) {
        Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => {
            let pointer = seen(f.operand(inst, usize::from(f.opcode(inst) == Opcode::Store)));
            (is_invalid(pointer) && !f.operation(inst).is_volatile()).then_some(inst)
        }
        Opcode::Ret if f.insts_above(inst).take(2).any(|above| f.is_must_tail(above)) => None,
        Opcode::Ret => {
            let has = |kind| m.result_attrs(m.function_info(f.id()).attrs).has(kind);
            f.operands(inst).first().filter(|&&result| violates_attributes(seen(result), &has)).map(|_| inst)
        }
        opcode if opcode.is_int_division() => inbounds_analysis::fold::has_bad_divisor(
            m,
            Some(seen(f.operand(inst, 1))).filter(|divisor| divisor.is_constant())?,
        )
        .then_some(inst),
        Opcode::Call => {
            let call = f.as_call(m, inst)?;
            if (0..call.args.len())
                .any(|index| violates_attributes(seen(call.args[index]), &|kind| call.param_has(index, kind)))
            {
                return Some(inst);
            }
            let is_false = |condition: Value| condition == Value::FALSE || condition.is_undef_or_poison();
            if is_invalid(seen(call.callee))
                || (call.intrinsic == Some(Intrinsic::Assume) && is_false(seen(call.args[0])))
            {
                return Some(inst);
            }
            let next = f.next_inst(inst).filter(|&next| f.opcode(next) != Opcode::Unreachable);
            let always_leaves = call.intrinsic == Some(Intrinsic::Guard) && call.args[0] == Value::FALSE;
            let never_returns = always_leaves || call.has(AttrKind::NoReturn);
            if never_returns && !f.is_must_tail(inst) { next } else { None }
        }
        _ => None,
    }
}

pub fn cut_after_dead_ends(m: &Module, f: &mut Function) {
    let cuts: Vec<Inst> = f
        .blocks()
        .filter_map(|block| f.insts(block).find_map(|inst| first_unreachable(m, f, inst, |operand| operand)))
        .collect();
    for first in cuts {
        if f.is_live(first) {
            cut_off(m, f, first);
        }
    }
}

impl Simplifier<'_> {
    /// Cuts an edge that brings a phi a constant on which its block is sure to fail.
    pub(super) fn drop_undefined_edge(&mut self, f: &mut Function, block: Block) -> bool {
        let m = self.m;
        let fails = |phi: Inst, constant: Value| {
            let seen = |operand: Value| if operand == phi { constant } else { operand };
            let mut below = f.insts_below(phi).take(USE_DISTANCE);
            let end =
                below.find(|&inst| first_unreachable(m, f, inst, seen) == Some(inst) || !always_continues(m, f, inst));
            end.is_some_and(|inst| first_unreachable(m, f, inst, seen) == Some(inst))
        };
        let doomed = f.phis(block).find_map(|phi| {
            let is_used_here = f
                .users(phi)
                .take(4)
                .any(|user| f.block_of(user) == block && !matches!(f.opcode(user), Opcode::Phi | Opcode::ICmp));
            let suspects = f
                .incoming(phi)
                .take(if is_used_here { USE_DISTANCE } else { 0 })
                .filter(|entry| entry.0.is_zero() || entry.0.is_undef_or_poison());
            let is_plain =
                |above: Block| matches!(f.opcode(f.terminator(above)), Opcode::Br | Opcode::CondBr | Opcode::Switch);
            suspects.take(2).find(|&(constant, above)| is_plain(above) && fails(phi, constant)).map(|entry| entry.1)
        });
        let Some(above) = doomed else { return false };
        let terminator = f.terminator(above);
        let dead_end = self.new_block(f, Some(block));
        f.append(dead_end, inbounds_ir::Operation::void(Opcode::Unreachable), &[]);
        for index in 0..f.operands(terminator).len() {
            if f.operand(terminator, index) == Value::from(block) {
                f.set_operand(terminator, index, dead_end);
                f.remove_incoming(block, above);
            }
        }
        self.dirty.insert(above);
        true
    }

    /// What is sure to lead to `unreachable` never runs either.
    pub(super) fn trim_before_unreachable(&mut self, f: &mut Function, terminator: Inst) -> bool {
        let version = f.version();
        while let Some(inst) =
            f.previous_inst(terminator).filter(|&inst| !f.opcode(inst).is_eh_pad() && always_continues(self.m, f, inst))
        {
            replace_by_poison(self.m, f, inst);
            f.erase(inst);
        }
        let block = f.block_of(terminator);
        if f.version() != version {
            self.dirty.extend(f.predecessors(block));
        }
        f.version() != version
    }
}
