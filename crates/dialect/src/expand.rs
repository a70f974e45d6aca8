//! Turns constant expressions into instructions.

use inbounds_ir::{ConstExpr, Constant, Function, Inst, Module, Opcode, Operation, Type, Value};

use crate::{Map, rewrite};

pub struct Expander<F> {
    must_go: F,
    known: Map<Value, bool>,
}

/// Whether evaluating the expression itself may be undefined behaviour.
pub fn may_trap(m: &Module, expr: &ConstExpr) -> bool {
    expr.operation.opcode.is_int_division()
        && m.as_splat_int(expr.operands[1]).is_none_or(|divisor| divisor.is_zero() || divisor.is_all_ones())
}

impl<F: Fn(&Module, &ConstExpr) -> bool> Expander<F> {
    pub fn new(must_go: F) -> Self {
        Expander { must_go, known: Map::default() }
    }

    /// Whether a value is or contains an expression that must go.
    pub fn affects(&mut self, m: &Module, value: Value) -> bool {
        if !value.may_have_parts() {
            return false;
        }
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let mut found = m.as_expr(value).is_some_and(|expr| (self.must_go)(m, expr));
        m.for_each_part(value, |part| found = found || self.affects(m, part));
        self.known.insert(value, found);
        found
    }

    fn compute(&mut self, m: &Module, body: &mut Function, before: Inst, value: Value) -> Value {
        if !self.affects(m, value) {
            return value;
        }
        let ty = m.constant_type(value);
        let insert = Operation::new(if ty.is_vector() { Opcode::InsertElement } else { Opcode::InsertValue }, ty);
        match m.constant(value) {
            Some(Constant::Expr(expr)) => {
                let operands: Vec<_> = expr.operands.iter().map(|&part| self.compute(m, body, before, part)).collect();
                body.insert(before, expr.operation, &operands).into()
            }
            Some(Constant::Aggregate(members)) => {
                let kept = |part| if self.affects(m, part) { m.undef(m.constant_type(part)) } else { part };
                let mut whole = rewrite::with_parts(m, value, ty, kept);
                for (index, &member) in members.iter().enumerate() {
                    if self.affects(m, member) {
                        let member = self.compute(m, body, before, member);
                        whole = body.insert(before, insert, &[whole, member, m.int(Type::I32, index as i64)]).into();
                    }
                }
                whole
            }
            Some(Constant::Splat(lane)) => {
                let lane = self.compute(m, body, before, lane);
                let first = body.insert(before, insert, &[m.undef(ty), lane, m.zero(Type::I32)]).into();
                let mask = m.zero(m.with_scalar_type(ty, Type::I32));
                body.insert(before, Operation::new(Opcode::ShuffleVector, ty), &[first, m.undef(ty), mask]).into()
            }
            _ => value,
        }
    }

    /// The values of a phi are computed on their edges, since they may trap.
    fn expand_phi(&mut self, m: &Module, body: &mut Function, phi: Inst) {
        let block = body.block_of(phi);
        for (value, mut from) in body.incoming(phi).collect::<Vec<_>>() {
            if !self.affects(m, value) || body.incoming_index(phi, from).is_none_or(|at| body.operand(phi, at) != value)
            {
                continue;
            }
            match body.opcode(body.terminator(from)) {
                Opcode::CatchSwitch => continue,
                Opcode::CondBr | Opcode::Switch => from = rewrite::split_edges(body, from, block),
                _ => {}
            }
            let computed = self.compute(m, body, body.terminator(from), value);
            for at in (0..body.operands(phi).len()).step_by(2) {
                if body.operand(phi, at + 1) == Value::from(from) {
                    body.set_operand(phi, at, computed);
                }
            }
        }
    }

    /// The operands of exception pads stay, since nothing may come before those.
    pub fn expand(&mut self, m: &Module, body: &mut Function) {
        for inst in rewrite::instructions(body) {
            let lost = |value| if self.affects(m, value) { m.poison(m.constant_type(value)) } else { value };
            rewrite::map_record_constants(body, inst, lost);
            if body.opcode(inst) == Opcode::Phi {
                self.expand_phi(m, body, inst);
            } else if !body.opcode(inst).is_eh_pad() {
                for index in 0..body.operands(inst).len() {
                    if self.affects(m, body.operand(inst, index)) {
                        let computed = self.compute(m, body, inst, body.operand(inst, index));
                        body.set_operand(inst, index, computed);
                    }
                }
            }
        }
    }
}
