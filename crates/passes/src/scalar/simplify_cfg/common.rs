//! Code that several paths have in common moves to where they part, or to where they meet.

use inbounds_analysis::effects::is_lifetime_marker;
use inbounds_ir::{AttrKind, Block, Flags, Function, Inst, Module, Opcode, Operation, Type, Value};
use inbounds_target::intrinsics::{must_stay_single, reads_constant_arguments};
use smallvec::SmallVec;

use super::Simplifier;
use super::unreachable::is_dead_end;
use crate::edit::cleanup::merge_twins;
use crate::edit::debug_info::move_records_as_unknown;

/// Code is not compared across more paths than this.
const PATH_LIMIT: usize = 8;

/// Nothing sinks into a block with more phis than this, each of which takes a register.
const PHI_LIMIT: usize = 16;

type Row = SmallVec<[Inst; PATH_LIMIT]>;

/// Whether one instruction can stand for several that do the same on other paths.
fn can_merge(m: &Module, f: &Function, inst: Inst) -> bool {
    let operation = f.operation(inst);
    let is_bound = f.as_call(m, inst).is_some_and(|call| {
        call.has(AttrKind::NoMerge) || must_stay_single(m, &call) || f.must_precede_return(m, inst)
    });
    !is_bound
        && !operation.opcode.is_terminator()
        && !operation.opcode.is_eh_pad()
        && operation.ty != Type::TOKEN
        && !matches!(operation.opcode, Opcode::Phi | Opcode::Alloca)
}

fn bare(f: &Function, inst: Inst) -> Operation {
    f.operation(inst).with_flags(Flags::empty())
}

fn are_twins(f: &Function, a: Inst, b: Inst) -> bool {
    let is_swapped = || f.opcode(a).is_commutative() && f.operands(a).iter().eq(f.operands(b).iter().rev());
    bare(f, a) == bare(f, b) && (f.operands(a) == f.operands(b) || is_swapped())
}

impl Simplifier<'_> {
    /// Without `hoist-common-insts`, only if that leaves the successors empty.
    pub(super) fn hoist_common(&mut self, f: &mut Function, block: Block) -> bool {
        let m = self.m;
        let terminator = f.terminator(block);
        if !matches!(f.opcode(terminator), Opcode::CondBr | Opcode::Switch)
            || f.operands(terminator).len() > 2 * PATH_LIMIT
        {
            return false;
        }
        let mut row = Row::new();
        for next in f.successors(block).filter(|&next| !is_dead_end(f, next)) {
            row.extend(f.first_inst(next));
            if !f.has_one_use(next)
                || f.address_label(next).is_some()
                || next == block
                || bare(f, row[0]) != bare(f, row[row.len() - 1])
            {
                return false;
            }
        }
        let is_common = |f: &Function, row: &Row| {
            row.len() > 1 && row[1..].iter().all(|&other| are_twins(f, row[0], other)) && can_merge(m, f, row[0])
        };
        let is_all = |&inst: &Inst| f.next_inst(inst).is_some_and(|next| f.opcode(next).is_terminator());
        if !is_common(f, &row) || !(self.options.hoists || row.iter().all(is_all)) {
            return false;
        }
        while is_common(f, &row) {
            let below: Row = row.iter().filter_map(|&inst| f.next_inst(inst)).collect();
            f.move_before(row[0], terminator);
            for &other in &row[1..] {
                merge_twins(m, f, row[0], other);
                f.replace_and_erase(other, row[0]);
            }
            row = below;
        }
        self.touch_successors(f, block);
        true
    }

    /// Moves the last instruction of all predecessors into the block, if they differ in at most one operand.
    pub(super) fn sink_common(&mut self, f: &mut Function, block: Block) -> bool {
        let mut has_changed = false;
        while self.options.sinks && self.sink_last(f, block).is_some() {
            has_changed = true;
        }
        has_changed
    }

    fn sink_last(&mut self, f: &mut Function, block: Block) -> Option<()> {
        let m = self.m;
        let mut row = Row::new();
        for above in f.predecessors(block) {
            if f.jump_target(above).is_none() || above == block {
                return None;
            }
            row.push(f.previous_inst(f.terminator(above))?);
            if row.len() > PATH_LIMIT || bare(f, row[0]) != bare(f, row[row.len() - 1]) {
                return None;
            }
        }
        let first = *row
            .first()
            .filter(|&&first| row.len() > 1 && can_merge(m, f, first) && !self.loop_headers.contains(block))?;
        // Each result goes only into one phi, which the sunk instruction replaces.
        let phi = f.users(first).next();
        let is_phi_here = phi.is_none_or(|phi| f.opcode(phi) == Opcode::Phi && f.block_of(phi) == block);
        let fits = |&inst: &Inst| f.users(inst).eq(phi) && f.operands(inst).len() == f.operands(first).len();
        if !is_phi_here || !row.iter().all(fits) {
            return None;
        }
        let differs = |&index: &usize| row.iter().any(|&inst| f.operand(inst, index) != f.operand(first, index));
        let varying: SmallVec<[usize; 2]> = (0..f.operands(first).len()).filter(differs).collect();
        let can_vary = |index: usize| {
            let ty = f.type_of(m, f.operand(first, index));
            let is_free = match f.opcode(first) {
                Opcode::Store => index == 0,
                Opcode::Call => {
                    index > 0
                        && index <= f.operation(first).arg_count()
                        && f.intrinsic(m, first).is_none()
                        && f.callee(first).as_global().is_some_and(|callee| !reads_constant_arguments(m, callee))
                }
                // A constant there is worth more than the instruction saved.
                opcode if opcode.is_int_division() || opcode.is_shift() || opcode == Opcode::Gep => index == 0,
                opcode => opcode.is_binary() || opcode.is_cast() || matches!(opcode, Opcode::ICmp | Opcode::FCmp),
            };
            let is_slot = |inst: Inst| {
                f.defined_by(
                    inbounds_analysis::pointer::underlying_object(m, f, f.operand(inst, index)),
                    Opcode::Alloca,
                )
                .is_some()
            };
            is_free
                && ty != Type::TOKEN
                && row.iter().all(|&inst| f.type_of(m, f.operand(inst, index)) == ty && !is_slot(inst))
                && !f.as_call(m, first).is_some_and(|call| {
                    call.param_has(index - 1, AttrKind::SwiftError) || call.param_has(index - 1, AttrKind::InAlloca)
                })
        };
        if varying.len() > 1 || !varying.iter().all(|&index| can_vary(index)) {
            return None;
        }
        let at = f.phis(block).nth(PHI_LIMIT).is_none().then(|| f.insertion_point(block))??;
        let sunk = f.insert(at, *f.operation(first), &SmallVec::<[Value; 4]>::from_slice(f.operands(first)));
        f.set_attachments(sunk, f.attachments(first));
        f.set_location(sunk, f.location(first));
        f.take_name(sunk, first);
        for index in varying {
            let entries: Vec<Value> =
                row.iter().flat_map(|&inst| [f.operand(inst, index), f.block_of(inst).into()]).collect();
            let choice = f.insert_phi(block, f.type_of(m, entries[0]), &entries);
            f.set_operand(sunk, index, choice);
        }
        phi.into_iter().for_each(|phi| f.replace_and_erase(phi, sunk));
        for inst in row {
            merge_twins(m, f, sunk, inst);
            self.dirty.insert(f.block_of(inst));
            f.erase(inst);
        }
        Some(())
    }

    /// Sends the edges of a switch whose empty targets bring the same values to one of those.
    pub(super) fn merge_equal_arms(&mut self, f: &mut Function, switch: Inst) -> bool {
        let mut seen = rustc_hash::FxHashMap::<(Block, SmallVec<[Value; 2]>), Block>::default();
        let version = f.version();
        for index in (1..f.operands(switch).len()).step_by(2) {
            let arm = f.block_operand(switch, index);
            let Some(target) = f.jump_target(arm) else { continue };
            if f.first_inst(arm) != f.last_inst(arm) {
                continue;
            }
            let first =
                *seen.entry((target, f.phis(target).map(|phi| f.incoming_value(phi, arm)).collect())).or_insert(arm);
            if first != arm {
                f.set_operand(switch, index, first);
                self.pending.push(arm);
                self.touch(f, target);
                if f.has_debug_records()
                    && let Some(at) = f.insertion_point(target)
                {
                    move_records_as_unknown(self.m, f, f.terminator(first), at);
                }
            }
        }
        f.version() != version
    }
}

/// Lets all returns go through one block, and likewise all `resume`s.
pub fn merge_exits(m: &Module, f: &mut Function) {
    for opcode in [Opcode::Ret, Opcode::Resume] {
        let is_bound = |exit: Inst| {
            f.insts_above(exit)
                .filter(|&inst| !is_lifetime_marker(m, f, inst))
                .take(2)
                .any(|inst| f.must_precede_return(m, inst))
        };
        let exits: SmallVec<[Inst; 4]> = f
            .blocks()
            .map(|block| f.terminator(block))
            .filter(|&last| f.opcode(last) == opcode && !is_bound(last))
            .collect();
        let ty = exits.first().and_then(|&first| Some(f.type_of(m, *f.operands(first).first()?)));
        if exits.len() < 2 || ty == Some(Type::TOKEN) {
            continue;
        }
        let common = f.add_block(None);
        f.set_name(common.into(), if opcode == Opcode::Ret { b"common.ret" } else { b"common.resume" });
        let entries =
            || exits.iter().flat_map(|&exit| [f.operand(exit, 0), f.block_of(exit).into()]).collect::<Vec<Value>>();
        let result = ty
            .map(|ty| (ty, entries()))
            .map(|(ty, entries)| Value::from(f.append(common, Operation::new(Opcode::Phi, ty), &entries)));
        let merged = f.append(common, Operation::void(opcode), result.as_slice());
        f.set_location(merged, f.location(exits[0]));
        for exit in exits {
            merge_twins(m, f, merged, exit);
            f.rewrite(exit, Operation::void(Opcode::Br), &[common.into()]);
            f.set_attachments(exit, Default::default());
        }
    }
}
