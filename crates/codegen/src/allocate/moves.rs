//! Turning moves that happen all at once into steps.

use smallvec::SmallVec;

use super::Allocator;
use crate::machine::{Reg, RegSet, Step, Var};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Place {
    Reg(Reg),
    Home(Var),
}

impl Place {
    pub fn reg(self) -> Option<Reg> {
        if let Place::Reg(reg) = self { Some(reg) } else { None }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub to: Place,
    pub from: Place,
    /// The variable whose value it is at the source.
    pub var: Var,
}

/// Past this many moves, those between slots that nothing else touches are done first, in linear time.
const MANY_MOVES: usize = 64;

impl Allocator<'_> {
    /// `busy` are the registers that must keep what they hold, unless a move writes them.
    pub(super) fn emit_moves(&mut self, mut moves: SmallVec<[Move; 8]>, mut busy: RegSet) {
        moves.iter().flat_map(|entry| [entry.to, entry.from]).filter_map(Place::reg).for_each(|reg| busy |= reg.bit());
        moves.retain(|entry| entry.to != entry.from);
        if moves.len() > MANY_MOVES {
            let read: rustc_hash::FxHashSet<Var> =
                moves.iter().filter(|entry| entry.from.reg().is_none()).map(|entry| entry.var).collect();
            let is_free = |entry: &Move| matches!(entry.to, Place::Home(var) if !read.contains(&var));
            moves.iter().filter(|entry| is_free(entry)).for_each(|&entry| self.emit_move(entry, busy));
            moves.retain(|entry| !is_free(entry));
        }
        while !moves.is_empty() {
            if let Some(index) = moves.iter().position(|entry| !moves.iter().any(|other| other.from == entry.to)) {
                self.emit_move(moves.remove(index), busy);
                continue;
            }
            // Only cycles are left. One value steps aside, and its cycle is done before another needs that place.
            let Move { from, var, .. } = moves[0];
            let aside = self
                .spare_reg(var, busy)
                .map_or_else(|| Place::Home(self.spills.temporary(self.f, var, 0)), Place::Reg);
            self.emit_move(Move { to: aside, from, var }, busy);
            busy |= aside.reg().map_or(RegSet::EMPTY, Reg::bit);
            moves.iter_mut().filter(|entry| entry.from == from).for_each(|entry| entry.from = aside);
        }
    }

    fn spare_reg(&self, var: Var, busy: RegSet) -> Option<Reg> {
        (self.class_regs(var) - busy - (self.file.callee_saved - self.opened)).first()
    }

    fn emit_move(&mut self, Move { to, from, var }: Move, busy: RegSet) {
        for place in [to, from] {
            if let Place::Home(var) = place {
                self.spills.note_load(var);
            }
        }
        match (to, from) {
            (Place::Reg(to), Place::Reg(from)) => self.steps.push(Step::Move { to, from, var }),
            (Place::Reg(to), Place::Home(var)) => self.steps.push(Step::Load { to, var }),
            (Place::Home(var), Place::Reg(from)) => self.steps.push(Step::Store { from, var }),
            (Place::Home(target), Place::Home(source)) => {
                let spare = self.spare_reg(var, busy);
                let reg = spare.or(self.class_regs(var).first()).expect("a register");
                let lender = spare.is_none().then(|| self.spills.temporary(self.f, var, 1));
                self.steps.extend(lender.map(|var| Step::Store { from: reg, var }));
                self.steps.extend([Step::Load { to: reg, var: source }, Step::Store { from: reg, var: target }]);
                self.steps.extend(lender.map(|var| Step::Load { to: reg, var }));
            }
        }
    }
}
