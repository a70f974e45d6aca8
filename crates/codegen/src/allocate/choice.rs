//! Choosing a register, and the variable that must give one up.

use super::usage::Hint;
use super::{Allocator, DEAD};
use crate::Refusal;
use crate::machine::{Reg, RegSet, Step, Var};

/// A variable wants a callee-saved register if it outlives a call this often, for each run of the block at hand.
const CROSSING_SHARE: f32 = 0.2;
/// It is worth saving one more of those if that happens this often for each call of the function.
const OPENING_CROSSINGS: f32 = 0.3;
const HINT_DEPTH: usize = 4;

impl Allocator<'_> {
    #[inline]
    pub(super) fn class_regs(&self, var: Var) -> RegSet {
        self.file.of(self.f.vars[var].class)
    }

    #[inline]
    pub(super) fn outlives_calls(&self, var: Var) -> bool {
        self.usage.crossings[var] > CROSSING_SHARE * self.frequency() && !self.f.has_recipe(var)
    }

    /// The registers that a variable may take without that costing more than it brings.
    pub(super) fn affordable(&self, var: Var) -> RegSet {
        let is_worth_one = self.usage.crossings[var] >= OPENING_CROSSINGS;
        if is_worth_one { RegSet::ALL } else { RegSet::ALL - (self.file.callee_saved - self.opened) }
    }

    /// Where a variable would spare a move.
    #[inline]
    pub(super) fn wanted_reg(&self, mut var: Var) -> Reg {
        for _ in 0..HINT_DEPTH {
            match self.usage.hints[var] {
                _ if self.preferred[var] != Reg::NONE => return self.preferred[var],
                Hint::Like(other) => var = other,
                Hint::Reg(reg) if !self.outlives_calls(var) => return reg,
                _ => break,
            }
        }
        Reg::NONE
    }

    /// The best of some free registers.
    #[inline]
    pub(super) fn best_of(&mut self, var: Var, free: RegSet) -> Option<Reg> {
        let wanted = self.wanted_reg(var);
        let saved = free & self.file.callee_saved;
        let scratch = free - saved;
        let outlives_calls =
            self.outlives_calls(var) || matches!(self.usage.hints[var], Hint::Like(next) if self.outlives_calls(next));
        let is_settled = self.preferred[var] != Reg::NONE || !outlives_calls || saved.contains(wanted);
        // The variables of the loop will want their registers back.
        let promised = self.f.blocks[self.block].in_loop.map_or(RegSet::EMPTY, |of| self.loop_regs[of]);
        let first_of = |regs: RegSet| (regs - promised).first().or(regs.first());
        let reg = if free.contains(wanted) && is_settled {
            wanted
        } else if outlives_calls
            && let Some(reg) = first_of(saved & self.opened).or((saved & self.affordable(var)).first())
        {
            reg
        } else {
            let unpromised = (scratch - promised).first().or(((saved & self.opened) - promised).first());
            unpromised.or(scratch.first()).or((saved & self.opened).first()).or(saved.first())?
        };
        self.opened |= reg.bit();
        Some(reg)
    }

    /// A free register that is not `barred`. One is emptied if need be.
    #[inline]
    pub(super) fn take_reg(&mut self, var: Var, barred: RegSet) -> Result<Reg, Refusal> {
        let allowed = self.class_regs(var) - barred;
        if let Some(reg) = self.best_of(var, allowed - self.regs.now.occupied) {
            return Ok(reg);
        }
        let victim = allowed.iter().max_by_key(|&reg| self.idleness(reg));
        let victim = victim.ok_or_else(|| Refusal::new("inline assembly that needs more registers than there are"))?;
        self.evict(victim);
        Ok(victim)
    }

    /// How little would be lost by emptying a register.
    pub(super) fn idleness(&self, reg: Reg) -> u32 {
        let var = self.regs.holder(reg);
        let distance = self.next_use[var].saturating_sub(self.position).min(1 << 20);
        if self.regs.of(var).len() > 1 {
            u32::MAX
        } else if self.f.has_recipe(var) {
            distance + 24
        } else if self.regs.is_dirty(var) {
            distance
        } else {
            distance + 10
        }
    }

    /// Empties a register, and stores its variable if that would be lost.
    #[inline]
    pub(super) fn evict(&mut self, reg: Reg) {
        let var = self.regs.holder(reg);
        if self.regs.of(var) == reg.bit() && self.regs.is_dirty(var) && self.next_use[var] != DEAD {
            self.store(reg, var);
        }
        self.regs.release(reg.bit());
    }

    pub(super) fn store(&mut self, from: Reg, var: Var) {
        self.steps.push(Step::Store { from, var });
        self.regs.now.dirty -= self.regs.of(var);
        self.spills.note_store(var, self.frequency());
    }
}
