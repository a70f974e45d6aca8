//! Finding a value that already exists and can replace an instruction.
//!
//! Constants are matched with their poison lanes ignored wherever poison reaches the result anyway.

mod arithmetic;
mod call;
mod cast;
mod compare;
mod float;
mod logic;
mod rare;
mod select;
mod structure;
mod truth_table;

use inbounds_ir::{Inst, Opcode, Operation, Value};

pub use self::select::Refinement;
use crate::{Query, fold};

/// Operations are tried on each value of phis up to this size.
const THREADED_PHI_LIMIT: usize = 4;

impl Query<'_> {
    /// A value that refines the result of `inst`, which must be in a reachable block. The instruction stays needed if
    /// it has effects.
    #[inline]
    pub fn simplify_inst(self, inst: Inst) -> Option<Value> {
        let operation = self.f.operation(inst);
        match operation.opcode {
            Opcode::Phi => self.simplify_phi(inst),
            _ if operation.ty.is_void() => None,
            Opcode::Call if let Some(result) = crate::library::folded_math(self.m, self.f, inst) => Some(result),
            _ => self.at(inst).simplify(operation, self.f.operands(inst)),
        }
        .filter(|&value| value != inst)
    }

    /// The same for an instruction that need not exist, and is not a phi.
    pub fn simplify(self, operation: &Operation, operands: &[Value]) -> Option<Value> {
        if operands.iter().all(|operand| operand.is_constant())
            && let Some(folded) = fold::operation(self.m, operation, operands)
        {
            return Some(if operands.contains(&folded) { fold::normalized(self.m, folded) } else { folded });
        }
        match operation.opcode {
            opcode if opcode.is_binary() || matches!(opcode, Opcode::ICmp | Opcode::FCmp) => {
                let a = operands[0];
                let b = operands[1];
                if a.is_poison() || b.is_poison() {
                    return Some(self.m.poison(operation.ty));
                }
                let direct = match opcode {
                    Opcode::ICmp => self.simplify_icmp(operation.predicate(), a, b, operation.ty),
                    _ if opcode.is_int_binary() => self.simplify_int_binary(operation, a, b),
                    Opcode::FCmp => self.simplify_fcmp(operation, a, b),
                    _ => self.simplify_float_binary(operation, a, b),
                };
                direct.or_else(|| self.thread(operation, [a, b]))
            }
            opcode if opcode.is_cast() => self.simplify_cast(operation, operands[0]),
            Opcode::Select => self
                .simplify_select(operands[0], operands[1], operands[2])
                .or_else(|| self.select_on_float(operation.flags, operands[0], operands[1], operands[2])),
            Opcode::FNeg => self.as_fneg(operands[0]),
            Opcode::Gep => self.simplify_gep(operation, operands),
            Opcode::Freeze => self.is_well_defined(operands[0]).then_some(operands[0]),
            Opcode::Call => self.simplify_call(operation, operands),
            _ => self.simplify_structure(operation, operands),
        }
    }

    /// Simplifies a binary operation for each value of a `select` or a phi operand, and looks for one answer.
    fn thread(self, operation: &Operation, operands: [Value; 2]) -> Option<Value> {
        let inner = self.deeper_by(4)?;
        (0..2).find_map(|side| {
            let inst = operands[side].as_inst()?;
            let other = operands[1 - side];
            let with = |query: Query<'_>, value| {
                query.simplify(operation, &if side == 0 { [value, other] } else { [other, value] })
            };
            match (self.f.opcode(inst), self.f.operands(inst)) {
                // One bad lane of a divisor spoils all lanes, though that lane may not be chosen.
                (Opcode::Select, &[condition, ..])
                    if operation.opcode.is_int_division() && self.ty(condition).is_vector() =>
                {
                    None
                }
                (Opcode::Select, &[condition, if_true, if_false]) => {
                    let arm = |value, holds| {
                        with(inner, value).or_else(|| {
                            if operation.opcode != Opcode::ICmp || self.ty(condition) != operation.ty {
                                return None;
                            }
                            let predicate =
                                if side == 0 { operation.predicate() } else { operation.predicate().swapped() };
                            let goal = crate::Fact { predicate, left: value, right: other };
                            let outcome = inner.fact_implies(self.as_fact(condition, holds)?, goal)?;
                            Some(self.bool_like(operation.ty, outcome))
                        })
                    };
                    let first = arm(if_true, true)?;
                    let second = arm(if_false, false)?;
                    if (first, second) == (if_true, if_false) {
                        return Some(inst.into());
                    }
                    inner.simplify_select(condition, first, second)
                }
                (Opcode::Phi, _)
                    if self.f.incoming(inst).len() <= THREADED_PHI_LIMIT && self.is_available_above(other, inst) =>
                {
                    let mut results =
                        self.f.incoming(inst).filter(|&(value, _)| value != inst).map(|(value, predecessor)| {
                            with(inner.at(self.f.last_inst(predecessor)?), value)
                                .filter(|&result| result.is_constant() || result == other)
                        });
                    results.next()?.filter(|&first| results.all(|result| result == Some(first)))
                }
                _ => None,
            }
        })
    }

    /// Whether `value` is computed before the block of `phi` is entered.
    fn is_available_above(self, value: Value, phi: Inst) -> bool {
        let Some(inst) = value.as_inst() else { return true };
        match self.dom {
            Some(dom) => dom.is_available_in(self.f, value, self.f.block_of(phi)),
            None => self.f.block_of(inst) == self.f.entry() && !self.f.opcode(inst).is_terminator(),
        }
    }

    fn simplify_phi(self, phi: Inst) -> Option<Value> {
        let mut common = None;
        let mut has_undef = false;
        let mut has_poison = false;
        for (value, _) in self.f.incoming(phi) {
            if value.is_undef_or_poison() {
                has_undef |= value.is_undef();
                has_poison |= value.is_poison();
            } else if value != phi && common.replace(value).is_some_and(|other| other != value) {
                return None;
            }
        }
        let ty = self.f.result_type(phi);
        let Some(common) = common else { return Some(if has_undef { self.m.undef(ty) } else { self.m.poison(ty) }) };
        let fits = !(has_undef || has_poison)
            || (self.is_available_above(common, phi) && (!has_undef || self.is_not_poison(common)));
        fits.then_some(common)
    }

    fn bool_like(self, ty: inbounds_ir::Type, value: bool) -> Value {
        self.m.splat(ty, Value::bool(value))
    }
}
