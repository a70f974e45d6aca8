//! Values that go round a loop, where one recurrence can do the work of two.
//!
//! ```text
//! %i = phi [0], [%next]                  %i = phi [0], [%next]
//! %p = phi [%base], [%base + %next]  =>  %p = %base + %i
//! ```

use inbounds_ir::{Inst, Opcode, Operation, Value};

use super::Combiner;
use crate::edit::Build;

/// How many phis of a block are searched for a partner.
const PHI_LIMIT: usize = 16;

impl Combiner<'_> {
    fn is_neutral(&self, opcode: Opcode, value: Value) -> bool {
        self.m.as_splat_int(value).is_some_and(|int| match opcode {
            Opcode::Add | Opcode::Or | Opcode::Xor | Opcode::Gep => int.is_zero(),
            Opcode::And => int.is_all_ones(),
            Opcode::Mul => int.is_one(),
            _ => false,
        })
    }

    /// A phi that is always a fixed value joined with another phi.
    pub(super) fn dependent_recurrence(&mut self, phi: Inst) -> Option<Value> {
        let &[a, _, b, _] = self.f.operands(phi) else { return None };
        let (entry, base, step) = [(0, a, b), (1, b, a)].into_iter().find_map(|(entry, base, next)| {
            let step = next.as_inst().filter(|&step| self.f.opcode(step).is_pure())?;
            (base.is_local() && self.f.operands(step).contains(&base)).then_some((entry, base, step))
        })?;
        let (operation, mut operands) = self.parts(step);
        let block = self.f.block_of(phi);
        let varying = usize::from(operands[0] == base);
        if operands.len() != 2
            || (operation.opcode == Opcode::Gep && varying == 0)
            || !self.dom.is_available_in(self.f, base, block)
        {
            return None;
        }
        let [outside, inside] = [entry, 1 - entry].map(|edge| self.f.block_operand(phi, 2 * edge + 1));
        let leads = |&other: &Inst| {
            other != phi
                && self.f.incoming_value(other, inside) == operands[varying]
                && self.is_neutral(operation.opcode, self.f.incoming_value(other, outside))
        };
        operands[varying] = self.f.phis(block).take(PHI_LIMIT).find(leads)?.into();
        let at = self.f.insertion_point(block)?;
        Some(self.above(at, |c| c.build(operation, &operands)))
    }

    /// The start and the constant amount of a phi that only `step` uses, and `step` only the phi and one more.
    fn as_private_recurrence(&self, step: Value, opcode: Opcode) -> Option<(Inst, Value, Value)> {
        let [phi, amount] = self.f.matching(step, opcode)?;
        let phi = self.f.defined_by(phi, Opcode::Phi).filter(|&phi| amount.is_constant() && self.f.has_one_use(phi))?;
        let (start, next, _) = self.q().as_recurrence(phi)?;
        let is_private = step == next && self.f.users(next).take(3).count() == 2;
        (is_private && self.is_immediate(start) && self.is_immediate(amount)).then_some((phi, start, amount))
    }

    /// The sum of two counters of one loop is a counter, and likewise for the other operators that commute.
    pub(super) fn join_recurrences(&mut self, inst: Inst) -> Option<Value> {
        let opcode = self.f.opcode(inst);
        let [a, b] = self.f.matching(inst.into(), opcode)?;
        if !opcode.is_commutative() || a == b {
            return None;
        }
        let (phi, first_start, first_amount) = self.as_private_recurrence(a, opcode)?;
        let (other, second_start, second_amount) = self.as_private_recurrence(b, opcode)?;
        let step = a.as_inst()?;
        let block = self.f.block_of(phi);
        let (_, latch) = self.f.incoming(phi).find(|&(value, _)| value == a)?;
        let go_together = self.f.block_of(other) == block
            && self.f.incoming_value(other, latch) == b
            && self.f.block_of(step) == self.f.block_of(b.as_inst()?);
        if !go_together {
            return None;
        }
        let start = self.binary(opcode, first_start, second_start);
        let amount = self.binary(opcode, first_amount, second_amount);
        let mut incoming = self.parts(phi).1;
        let ty = self.ty(inst);
        let joined = self.f.insert_phi(block, ty, &[]);
        let next = self.above(step, |c| c.insert(Operation::new(opcode, ty), &[joined.into(), amount]));
        for pair in incoming.chunks_exact_mut(2) {
            pair[0] = if pair[0] == a { next.into() } else { start };
        }
        self.f.set_operands(joined, &incoming);
        Some(next.into())
    }
}
