//! Constant expressions that are more than an address become instructions.

use inbounds_analysis::pointer::strip_constant_offset;
use inbounds_ir::{Constant, Inst, Opcode, Operation, Type, Value};
use inbounds_passes::edit::Build;
use rustc_hash::FxHashMap;

use super::Expander;

impl Expander<'_> {
    /// Whether selection can make a constant without further instructions in the IR.
    pub(super) fn is_selectable(&self, value: Value) -> bool {
        let m = self.m;
        let is_number = |lane: Value| {
            matches!(
                m.constant(lane),
                Some(Constant::Int(_) | Constant::Float(_) | Constant::Zero | Constant::Undef | Constant::Poison)
            )
        };
        let is_symbol = |value: Value| {
            value.as_global().is_some() || matches!(m.constant(value), Some(Constant::BlockAddress { .. }))
        };
        let is_address = |value: Value| self.ty(value).is_ptr() && is_symbol(strip_constant_offset(m, self.f, value).0);
        match m.constant(value) {
            Some(Constant::Expr(expr)) => match expr.operation.opcode {
                Opcode::Gep => is_address(value),
                Opcode::IntToPtr => m.as_u64(expr.operands[0]).is_some() && self.bits(self.ty(expr.operands[0])) <= 64,
                Opcode::PtrToInt => expr.operation.ty == Type::I64 && is_address(expr.operands[0]),
                _ => false,
            },
            Some(Constant::Splat(lane)) => is_number(lane),
            Some(Constant::Aggregate(lanes)) if self.ty(value).is_vector() => lanes.iter().all(|&lane| is_number(lane)),
            Some(Constant::Aggregate(members)) => members.iter().all(|&member| self.is_selectable(member)),
            _ => true,
        }
    }

    #[inline]
    pub(super) fn expand_constants(&mut self, inst: Inst) {
        let is_compound = |this: &Self, value: Value| {
            value.is_constant() && value.as_global().is_none() && !this.is_selectable(value)
        };
        if !self.f.operands(inst).iter().any(|&operand| is_compound(self, operand))
            || self.f.opcode(inst) == Opcode::LandingPad
        {
            return;
        }
        // A phi must get the same value on all edges from one block.
        let mut made = FxHashMap::default();
        for index in 0..self.f.operands(inst).len() {
            let operand = self.f.operand(inst, index);
            if is_compound(self, operand) {
                let is_phi = self.f.opcode(inst) == Opcode::Phi;
                self.at = if is_phi { self.f.terminator(self.f.block_operand(inst, index + 1)) } else { inst };
                let value = *made.entry((operand, self.at)).or_insert_with(|| self.as_instructions(operand));
                self.f.set_operand(inst, index, value);
            }
        }
    }

    /// Only the outermost step. Its operands have their turn later.
    fn as_instructions(&mut self, constant: Value) -> Value {
        let m = self.m;
        if let Some(expr) = m.as_expr(constant) {
            return self.insert(expr.operation, &expr.operands).into();
        }
        let ty = self.ty(constant);
        let insertion = Operation::new(if ty.is_vector() { Opcode::InsertElement } else { Opcode::InsertValue }, ty);
        let mut whole = m.poison(ty);
        for index in 0..m.member_count(ty).unwrap_or(0) {
            let member = m.member(constant, index).expect("a member");
            whole = self.insert(insertion, &[whole, member, m.int(Type::I32, index as i64)]).into();
        }
        whole
    }
}
