//! The registers of one instruction.

use smallvec::SmallVec;

use super::moves::{Move, Place};
use super::{Allocator, DEAD};
use crate::Refusal;
use crate::machine::{Inst, Op, Operand, Position, Recipe, Reg, RegSet, Role, Step, Traits, Var};

/// A variable in memory is read from there, unless it is used again within so many instructions.
const REUSE_DISTANCE: u32 = 12;
/// A callee-saved register is taken from a variable that is needed so much later than the one that asks for it.
const DISPLACING_DISTANCE: u32 = 48;

impl Allocator<'_> {
    pub(super) fn allocate_inst(&mut self) -> Result<(), Refusal> {
        let inst = self.f.insts[self.position as usize];
        if inst.op == Op::Nothing {
            return Ok(());
        }
        let range = inst.operands();
        let mut fixed_uses = RegSet::EMPTY;
        let mut fixed_defs = RegSet::EMPTY;
        let mut early = RegSet::EMPTY;
        for operand in self.f.operands[range.clone()].iter().filter(|operand| operand.reg != Reg::NONE) {
            *(if operand.is_use() { &mut fixed_uses } else { &mut fixed_defs }) |= operand.reg.bit();
            early |= if operand.role == Role::EarlyDef { operand.reg.bit() } else { RegSet::EMPTY };
        }
        let destroyed = inst.clobbers | fixed_defs;
        // Only a call is known to read its operands before it destroys anything.
        let unusable = early | if inst.op == Op::Call { RegSet::EMPTY } else { inst.clobbers };
        if !(fixed_uses | destroyed).is_empty() {
            self.arrange(&inst, fixed_uses | unusable, destroyed);
        }
        if inst.traits.contains(Traits::COMMUTES) {
            self.commute(range.start);
        }
        let read = self.place_uses(&inst, fixed_uses, unusable)?;
        let mut written = fixed_defs;
        for index in range.clone() {
            let Role::Tied(source) = self.f.operands[index].role else { continue };
            if self.place_tied(&inst, index, range.start + usize::from(source), read, written | unusable)? {
                written |= self.f.operands[index].reg.bit();
            }
        }
        for index in range.clone() {
            let Operand { var, role, reg, .. } = self.f.operands[index];
            if role == Role::EarlyDef && reg == Reg::NONE {
                let reg = self.take_reg(var, read | written | unusable)?;
                self.f.operands[index].reg = reg;
                written |= reg.bit();
            }
        }
        for index in range.clone() {
            let operand = self.f.operands[index];
            if operand.is_use() {
                self.next_use[operand.var] = self.use_after[index];
                if self.use_after[index] == DEAD {
                    self.regs.release(self.regs.of(operand.var));
                }
            }
        }
        ((destroyed | written) & self.regs.now.occupied).iter().for_each(|reg| self.evict(reg));
        for index in range.clone() {
            let Operand { var, reg, role, .. } = self.f.operands[index];
            if role != Role::Use && reg == Reg::NONE {
                let reg = self.take_reg(var, written | unusable)?;
                self.f.operands[index].reg = reg;
                written |= reg.bit();
            }
        }
        self.steps.push(Step::Inst(self.position));
        self.opened |= written;
        for index in range {
            let Operand { var, reg, role, .. } = self.f.operands[index];
            if role != Role::Use {
                self.define(var, reg, self.use_after[index]);
            }
        }
        Ok(())
    }

    fn define(&mut self, var: Var, reg: Reg, next_use: u32) {
        self.next_use[var] = next_use;
        if next_use != DEAD {
            self.regs.assign(reg, var, true);
        }
        // Nothing can be put between a terminator and its edges.
        let is_last = self.position + 1 == self.f.blocks[self.block].insts.end;
        self.spills.note_definition(var, if is_last { f32::INFINITY } else { self.frequency() });
    }

    /// Lets a tie take the operand that is not needed again, and the other one be the one in memory.
    fn commute(&mut self, first: usize) {
        let [result, left, right] = [0, 1, 2].map(|index| self.f.operands[first + index]);
        let rank = |index: usize, operand: Operand| {
            let is_held = !self.regs.of(operand.var).is_empty();
            let dies = self.use_after[first + index] == DEAD;
            let is_wanted = self.regs.of(operand.var).contains(self.wanted_reg(result.var));
            if result.role == Role::Def { (is_held, false) } else { (is_held && dies, is_wanted) }
        };
        if rank(2, right) > rank(1, left) {
            self.f.operands[first + 1] = Operand { var: right.var, original: right.original, ..left };
            self.f.operands[first + 2] = Operand { var: left.var, original: left.original, ..right };
            self.use_after.swap(first + 1, first + 2);
            let inst = &mut self.f.insts[self.position as usize];
            if inst.traits.contains(Traits::CHOOSES) {
                inst.condition = inst.condition.inverse();
            }
        }
    }

    /// Returns the registers that are read.
    fn place_uses(&mut self, inst: &Inst, fixed: RegSet, unusable: RegSet) -> Result<RegSet, Refusal> {
        let mut read = fixed;
        let mut is_any_missing = false;
        for operand in
            self.f.operands[inst.operands()].iter_mut().filter(|operand| operand.is_use() && operand.reg == Reg::NONE)
        {
            match (self.regs.of(operand.var) - unusable).first() {
                Some(reg) => {
                    operand.reg = reg;
                    read |= reg.bit();
                }
                None => is_any_missing = true,
            }
        }
        if !is_any_missing {
            return Ok(read);
        }
        let mut has_memory = inst.memory.is_some();
        for index in inst.operands() {
            let operand = self.f.operands[index];
            if !operand.is_use() || operand.reg != Reg::NONE {
                continue;
            }
            let var = operand.var;
            let reg = match (self.regs.of(var) - unusable).first() {
                Some(reg) => reg,
                None if !has_memory && self.may_read_home(&operand, self.use_after[index]) => {
                    has_memory = true;
                    self.spills.note_load(var);
                    continue;
                }
                None => {
                    let to = self.take_reg(var, read | unusable)?;
                    self.fetch(to, var);
                    to
                }
            };
            self.f.operands[index].reg = reg;
            read |= reg.bit();
        }
        Ok(read)
    }

    fn may_read_home(&self, operand: &Operand, next_use: u32) -> bool {
        operand.position == Position::RegisterOrMemory
            && operand.width <= self.f.vars[operand.var].width
            && matches!(self.f.recipe(operand.var), None | Some(Recipe::Load(_)))
            && self.regs.of(operand.var).is_empty()
            && (next_use - self.position > REUSE_DISTANCE
                || (self.class_regs(operand.var) - self.regs.now.occupied).is_empty())
    }

    /// Brings a variable into a free register.
    fn fetch(&mut self, to: Reg, var: Var) {
        match self.regs.of(var).first() {
            Some(from) => self.steps.push(Step::Move { to, from, var }),
            None => {
                self.steps.push(Step::Load { to, var });
                self.spills.note_load(var);
            }
        }
        self.regs.assign(to, var, self.regs.is_dirty(var));
    }

    /// Whether the operand stays tied. If its source is needed again, it gets a copy of that.
    fn place_tied(
        &mut self,
        inst: &Inst,
        index: usize,
        source: usize,
        read: RegSet,
        barred: RegSet,
    ) -> Result<bool, Refusal> {
        let result = self.f.operands[index].var;
        let Operand { var, reg, .. } = self.f.operands[source];
        let is_spare = self.use_after[source] == DEAD || (self.regs.of(var) - barred - inst.clobbers).len() > 1;
        let wanted = self.wanted_reg(result);
        let free = self.class_regs(result) - self.regs.now.occupied - barred - read;
        let is_all_in_registers =
            self.f.operands[inst.operands()].iter().all(|operand| !operand.is_use() || operand.reg != Reg::NONE);
        if inst.traits.contains(Traits::UNTIES) && is_all_in_registers && (!is_spare || free.contains(wanted)) {
            self.f.operands[index].role = Role::Def;
            return Ok(false);
        }
        // Assembly may write one operand before it has read another.
        let is_shared = matches!(inst.op, Op::Assembly(_) | Op::Sequence(_))
            && inst
                .operands()
                .any(|other| other != source && self.f.operands[other].is_use() && self.f.operands[other].reg == reg);
        let is_fresh = !self.regs.is_dirty(var) && free.is_empty();
        let to = if (is_spare || is_fresh) && !barred.contains(reg) && !is_shared {
            reg
        } else {
            let to = self.take_reg(result, read | barred)?;
            self.steps.push(Step::Move { to, from: reg, var });
            to
        };
        self.f.operands[source].reg = to;
        self.f.operands[index].reg = to;
        Ok(true)
    }

    /// Fills the fixed registers that an instruction reads, which are among `claimed`. What those or the `destroyed` ones
    /// hold and is still needed goes elsewhere.
    fn arrange(&mut self, inst: &Inst, claimed: RegSet, destroyed: RegSet) {
        let operands =
            || inst.operands().zip(&self.f.operands[inst.operands()]).filter(|(_, operand)| operand.is_use());
        let fixed: SmallVec<[(Reg, Var); 8]> = operands()
            .filter(|(_, operand)| operand.reg != Reg::NONE)
            .map(|(_, operand)| (operand.reg, operand.var))
            .collect();
        let loose: SmallVec<[Var; 4]> =
            operands().filter(|(_, operand)| operand.reg == Reg::NONE).map(|(_, operand)| operand.var).collect();
        let used: SmallVec<[(Var, u32); 8]> =
            operands().map(|(index, operand)| (operand.var, self.use_after[index])).collect();
        let later_use = |this: &Self, var: Var| {
            used.iter().find(|entry| entry.0 == var).map_or(this.next_use[var], |entry| entry.1)
        };
        let own_regs = |var: Var| {
            fixed.iter().filter(|entry| entry.1 == var).fold(RegSet::EMPTY, |regs, entry| regs | entry.0.bit())
        };

        let mut homeless = SmallVec::<[(u32, Var); 8]>::new();
        let mut vacant = RegSet::ALL - self.regs.now.occupied;
        for reg in self.regs.now.occupied.iter() {
            let var = self.regs.holder(reg);
            let later = later_use(self, var);
            let kept = (self.regs.of(var) - claimed) | own_regs(var);
            if later == DEAD && !loose.contains(&var) {
                vacant |= reg.bit();
            } else if self.regs.of(var).first() == Some(reg)
                && (if later == DEAD { kept } else { kept - destroyed }).is_empty()
            {
                homeless.push((later, var));
            }
        }
        homeless.sort_unstable();
        vacant -= claimed;
        let place_of = |this: &Self, var: Var, to: Reg| match this.regs.of(var) {
            regs if regs.contains(to) => Place::Reg(to),
            regs => regs.first().map_or(Place::Home(var), Place::Reg),
        };
        let mut moves: SmallVec<[Move; 8]> =
            fixed.iter().map(|&(to, var)| Move { to: Place::Reg(to), from: place_of(self, var, to), var }).collect();
        let mut pinned = used.iter().fold(RegSet::EMPTY, |regs, &(var, _)| regs | self.regs.of(var));
        for (later, var) in homeless {
            let safe = if later == DEAD { self.class_regs(var) } else { self.class_regs(var) - destroyed };
            let from = self.regs.of(var).first().expect("a register");
            let is_cheap_to_fetch = self.f.has_recipe(var)
                || !self.optimizes
                || (!self.regs.is_dirty(var) && later - self.position > DISPLACING_DISTANCE);
            let refuge = if inst.op == Op::Call && is_cheap_to_fetch && later != DEAD {
                None
            } else {
                let options = vacant & safe & self.affordable(var);
                // Changing places with what comes into its register would take a third one.
                let incoming =
                    moves.iter().find(|entry| entry.to == Place::Reg(from)).and_then(|entry| entry.from.reg());
                self.best_of(var, options - incoming.map_or(RegSet::EMPTY, Reg::bit))
                    .or_else(|| self.best_of(var, options))
                    .or_else(|| self.displace(later, safe - claimed - pinned))
            };
            if let Some(to) = refuge {
                vacant -= to.bit();
                pinned |= to.bit();
                moves.push(Move { to: Place::Reg(to), from: Place::Reg(from), var });
            } else if self.regs.is_dirty(var) {
                self.store(from, var);
            }
        }
        let dirty: SmallVec<[bool; 8]> = moves.iter().map(|entry| self.regs.is_dirty(entry.var)).collect();
        self.emit_moves(moves.clone(), self.regs.now.occupied);
        self.regs.release(moves.iter().filter_map(|entry| entry.to.reg()).fold(claimed, |regs, reg| regs | reg.bit()));
        for (entry, is_dirty) in moves.iter().zip(dirty) {
            let reg = entry.to.reg().expect("a register");
            if !self.regs.of(entry.var).contains(reg) {
                self.regs.assign(reg, entry.var, is_dirty);
            }
        }
    }

    /// Empties one of `regs` if its variable is needed much later than at `next_use`.
    fn displace(&mut self, next_use: u32, regs: RegSet) -> Option<Reg> {
        let victim =
            (regs & self.regs.now.occupied).iter().filter(|&reg| self.regs.of(self.regs.holder(reg)) == reg.bit());
        let victim = victim.max_by_key(|&reg| self.idleness(reg))?;
        if self.idleness(victim) <= (next_use - self.position).saturating_add(DISPLACING_DISTANCE) {
            return None;
        }
        self.evict(victim);
        Some(victim)
    }
}
