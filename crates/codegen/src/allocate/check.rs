//! Proves an allocation against the code before it.
//!
//! It follows which of the selected variables each register and slot holds, along all paths, and knows nothing of how the
//! allocator came to its choices. Each operand must then find its own variable where it looks.

use inbounds_ir::HandleMap;

use super::EdgeSteps;
use crate::machine::{Block, BlockId, EdgeCopy, Function, Home, Operand, Reg, Role, SlotId, Step, Var, span};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum Location {
    Reg(u8),
    Slot(SlotId),
}

/// What is known to be where, in order.
#[derive(Clone, PartialEq, Default)]
struct Facts(Vec<(Location, Var)>);

impl Facts {
    fn at(&self, location: Location) -> Vec<Var> {
        let start = self.0.partition_point(|fact| fact.0 < location);
        self.0[start..].iter().take_while(|fact| fact.0 == location).map(|fact| fact.1).collect()
    }

    fn set(&mut self, location: Location, vars: Vec<Var>) {
        let start = self.0.partition_point(|fact| fact.0 < location);
        let end = self.0.partition_point(|fact| fact.0 <= location);
        self.0.splice(start..end, vars.into_iter().map(|var| (location, var)));
    }

    /// The copies of an edge give new names to what is there.
    fn rename(&mut self, copies: &[EdgeCopy]) {
        let named = |&(location, var): &(Location, Var)| {
            copies.iter().filter(move |copy| copy.from == var).map(move |copy| (location, copy.to))
        };
        let new: Vec<_> = self.0.iter().flat_map(named).collect();
        self.0.retain(|fact| !copies.iter().any(|copy| copy.to == fact.1));
        self.0.extend(new);
        self.0.sort_unstable();
    }
}

struct Checker<'a> {
    f: &'a Function,
    /// False while the facts may still shrink.
    is_final: bool,
}

/// Panics at the first operand that would get a wrong value. `copies` and `blocks` are as they were selected.
pub fn run(f: &Function, steps: &[Step], edge_steps: &EdgeSteps, copies: &[EdgeCopy], blocks: &[Block]) {
    let mut entries: HandleMap<BlockId, Option<Facts>> = HandleMap::filled(f.block_count(), None);
    entries[f.order[0]] = Some(Facts::default());
    let mut checker = Checker { f, is_final: false };
    loop {
        let mut has_changed = false;
        for &block in &f.order {
            let Some(mut facts) = entries[block].clone() else { continue };
            steps[span(&f.blocks[block].steps)].iter().for_each(|&step| checker.step(&mut facts, step));
            for (edge, &(start, end)) in blocks[block.0 as usize].edges.iter().zip(edge_steps.of(block)) {
                let mut facts = facts.clone();
                steps[start as usize..end as usize].iter().for_each(|&step| checker.step(&mut facts, step));
                facts.rename(&copies[span(&edge.copies)]);
                if let Some(known) = &entries[edge.to] {
                    facts.0.retain(|fact| known.0.binary_search(fact).is_ok());
                }
                has_changed |= entries[edge.to].replace(facts.clone()) != Some(facts);
            }
        }
        if checker.is_final {
            return;
        }
        checker.is_final = !has_changed;
    }
}

impl Checker<'_> {
    fn at_home(&self, facts: &Facts, var: Var) -> Vec<Var> {
        match self.f.vars[var].home {
            Home::Stack(slot) => facts.at(Location::Slot(slot.expect("a slot"))),
            Home::Recipe(..) => vec![var],
        }
    }

    fn step(&self, facts: &mut Facts, step: Step) {
        let f = self.f;
        let location = |reg: Reg| Location::Reg(reg.0);
        match step {
            Step::Move { to, from, .. } => facts.set(location(to), facts.at(location(from))),
            Step::Load { to, var } => facts.set(location(to), self.at_home(facts, var)),
            Step::Store { from, var } => {
                let Home::Stack(Some(slot)) = f.vars[var].home else { panic!("{var:?} is stored and has no slot") };
                facts.set(Location::Slot(slot), facts.at(location(from)));
            }
            Step::Inst(index) => {
                let inst = &f.insts[index as usize];
                let operands = f.operands_of(inst);
                for operand in operands.iter().filter(|operand| operand.is_use() && self.is_final) {
                    let found = if operand.reg == Reg::NONE {
                        self.at_home(facts, operand.var)
                    } else {
                        facts.at(location(operand.reg))
                    };
                    assert!(found.contains(&operand.original), "allocation gives {found:?} to {operand:?} of {inst:?}");
                }
                inst.clobbers.iter().for_each(|reg| facts.set(location(reg), Vec::new()));
                for operand in operands.iter().filter(|operand| !operand.is_use()) {
                    let shares = |other: &&Operand| other.reg == operand.reg;
                    let is_right = match operand.role {
                        Role::Tied(source) => operands[usize::from(source)].reg == operand.reg,
                        Role::EarlyDef => operands.iter().filter(shares).count() == 1,
                        _ => operands.iter().filter(shares).filter(|other| !other.is_use()).count() == 1,
                    };
                    assert!(is_right, "allocation breaks the constraint of {operand:?} of {inst:?}");
                    facts.0.retain(|fact| fact.1 != operand.original);
                    facts.set(location(operand.reg), vec![operand.original]);
                }
            }
        }
    }
}
