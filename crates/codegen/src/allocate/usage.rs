//! What guides the choice of a register: the calls that a variable outlives, where it is wanted, and how full blocks are.

use inbounds_ir::HandleMap;

use super::liveness::Liveness;
use crate::machine::{BlockId, Class, Function, Home, Op, Reg, Role, Var, span};

#[derive(Clone, Copy, PartialEq)]
pub enum Hint {
    None,
    Reg(Reg),
    /// It flows into another variable.
    Like(Var),
}

#[derive(Clone, Copy, Default)]
pub struct Pressure {
    /// The most variables of each class that are live at once.
    pub most: [u16; 2],
    /// The most general ones that are live across a call.
    pub across_calls: u16,
    pub calls: u16,
}

pub struct Usage {
    /// How often each variable is live across a call.
    pub crossings: HandleMap<Var, f32>,
    pub hints: HandleMap<Var, Hint>,
    pub pressure: HandleMap<BlockId, Pressure>,
}

impl Usage {
    /// Without `is_thorough`, only the fixed registers are noted.
    pub fn new(f: &Function, live: &mut Liveness, is_thorough: bool) -> Usage {
        let mut usage = Usage {
            crossings: HandleMap::filled(f.var_count(), 0.0),
            hints: HandleMap::filled(f.var_count(), Hint::None),
            pressure: HandleMap::filled(f.block_count(), Pressure::default()),
        };
        if is_thorough {
            let mut calls_below = HandleMap::filled(f.var_count(), None);
            // The hint of a hot block wins.
            let mut blocks = f.order.clone();
            blocks.sort_by(|&a, &b| f.blocks[a].frequency.total_cmp(&f.blocks[b].frequency));
            blocks.into_iter().for_each(|block| usage.scan(f, live, block, &mut calls_below));
        } else {
            let fixed = f.operands.iter().filter(|operand| operand.is_use() && operand.reg != Reg::NONE);
            fixed.for_each(|operand| usage.hints[operand.var] = Hint::Reg(operand.reg));
        }
        usage
    }

    /// `calls_below` has for each live variable the number of the block's calls that come after its life.
    fn scan(
        &mut self,
        f: &Function,
        live: &mut Liveness,
        block: BlockId,
        calls_below: &mut HandleMap<Var, Option<u32>>,
    ) {
        let frequency = f.blocks[block].frequency;
        let class = |var: Var| f.vars[var].class as usize;
        // A recipe that is not carried from block to block takes a register only for a moment.
        let counts = |var: Var| !matches!(f.vars[var].home, Home::Recipe(_, home) if home == block);
        let mut count = [0_u32; 2];
        live.for_each_out(f, block, |var, _, _| {
            if counts(var) && calls_below[var].replace(0).is_none() {
                count[class(var)] += 1;
            }
        });
        for copy in f.blocks[block].edges.iter().flat_map(|edge| f.copies_of(edge)) {
            self.hints[copy.from] = Hint::Like(copy.to);
        }
        let mut most = count;
        let mut across_calls = 0;
        let mut calls = 0;
        for inst in f.insts[span(&f.blocks[block].insts)].iter().rev() {
            let operands = f.operands_of(inst);
            for operand in operands.iter().filter(|operand| !operand.is_use()) {
                if let Some(below) = calls_below[operand.var].take() {
                    self.crossings[operand.var] += (calls - below) as f32 * frequency;
                    count[class(operand.var)] -= 1;
                }
                if let Role::Tied(source) = operand.role
                    && let source = operands[usize::from(source)].var
                    && calls_below[source].is_none()
                    && source != operand.var
                {
                    self.hints[source] = Hint::Like(operand.var);
                }
            }
            if inst.op == Op::Call {
                calls += 1;
                across_calls = across_calls.max(count[Class::General as usize]);
            }
            for operand in operands.iter().filter(|operand| operand.is_use() && counts(operand.var)) {
                if calls_below[operand.var].is_none() {
                    calls_below[operand.var] = Some(calls);
                    count[class(operand.var)] += 1;
                    if operand.reg != Reg::NONE {
                        self.hints[operand.var] = Hint::Reg(operand.reg);
                    }
                }
            }
            most = [most[0].max(count[0]), most[1].max(count[1])];
        }
        for &(var, _) in live.incoming(block) {
            if let Some(below) = calls_below[var].take() {
                self.crossings[var] += (calls - below) as f32 * frequency;
            }
        }
        let narrow = |number: u32| number.min(u16::MAX.into()) as u16;
        self.pressure[block] =
            Pressure { most: most.map(narrow), across_calls: narrow(across_calls), calls: narrow(calls) };
    }
}
