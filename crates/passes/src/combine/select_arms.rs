//! Operations that move into the arms of a `select`.
//!
//! ```text
//! add (select c, 1, x), 2    =>    select c, 3, (add x, 2)
//! ```

use inbounds_analysis::effects::is_speculatable;
use inbounds_ir::{Inst, Opcode, Type, Value};

use super::Combiner;
use super::builder::Values;
use crate::edit::Build;

impl Combiner<'_> {
    /// Applies an operation to both arms of a `select` operand, if that simplifies at least one.
    pub(super) fn fold_into_select(&mut self, inst: Inst) -> Option<Value> {
        let select = self.f.operands(inst).iter().find_map(|&operand| self.f.defined_by(operand, Opcode::Select))?;
        let (operation, operands) = self.parts(inst);
        let condition = self.f.as_select(select)?.condition;
        let is_lanewise = self.is_lanewise(inst);
        if operation.opcode == Opcode::Select
            || operation.opcode == Opcode::Freeze
            || self.int_width(select) == Some(1)
            || (self.ty(condition) != Type::I1 && (!is_lanewise || operation.opcode.is_int_division()))
        {
            return None;
        }
        let mut twins = 0;
        let arms = [true, false].map(|holds| {
            let arm =
                |&operand: &Value| match operand.as_inst().map(|made| (self.f.opcode(made), self.f.operands(made))) {
                    Some((Opcode::Select, &[same, a, b])) if same == condition => {
                        twins += usize::from(holds && self.f.has_one_use(operand));
                        if holds { a } else { b }
                    }
                    Some((opcode @ (Opcode::ZExt | Opcode::SExt), &[flag]))
                        if flag == condition || self.q().as_not(flag) == Some(condition) =>
                    {
                        let is_set = holds == (flag == condition);
                        self.m.int(self.ty(operand), i64::from(is_set) * if opcode == Opcode::ZExt { 1 } else { -1 })
                    }
                    _ => operand,
                };
            let operands: Values = operands.iter().map(arm).collect();
            let by_condition = || {
                if operation.opcode != Opcode::ICmp || self.ty(condition) != operation.ty {
                    return None;
                }
                let goal =
                    inbounds_analysis::Fact { predicate: operation.predicate(), left: operands[0], right: operands[1] };
                let known = self.q().as_fact(condition, holds)?;
                Some(self.bits(operation.ty, self.q().fact_implies(known, goal)?.into()))
            };
            let simplified = self.q().simplify(&operation, &operands).or_else(by_condition);
            (simplified.filter(|&value| value != inst), operands)
        });
        let has_variable = operands.iter().any(|&operand| !operand.is_constant() && operand != select);
        let is_worth_it = match arms {
            [(Some(a), _), (Some(b), _)] => {
                let is_tested =
                    || self.f.single_use(inst).is_some_and(|entry| self.f.opcode(entry.user) == Opcode::ICmp);
                twins > 0
                    || has_variable
                    || operation.opcode == Opcode::ICmp
                    || (a.is_constant() && b.is_constant() && is_tested())
            }
            [(Some(one), _), (None, _)] | [(None, _), (Some(one), _)] => {
                twins > 0
                    && is_speculatable(self.m, self.f, inst)
                    && (twins > 1 || (one.is_constant() && (!has_variable || operation.opcode == Opcode::ICmp)))
                    && (!operation.opcode.is_cast()
                        || self.int_width(select).is_none()
                        || self.prefers(self.ty(select), operation.ty)
                        || operation.opcode == Opcode::Trunc)
                    && (operation.opcode != Opcode::Call
                        || self.m.call_sig(operation.sig()).attrs == inbounds_ir::AttrList::EMPTY)
            }
            _ => false,
        };
        if !is_worth_it {
            return None;
        }
        let [a, b] = arms.map(|(simplified, operands)| simplified.unwrap_or_else(|| self.build(operation, &operands)));
        Some(self.select_like(select, a, b))
    }
}
