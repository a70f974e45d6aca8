//! Atomic operations. The processor keeps all orders but that of a store and a later load.

use inbounds_ir::{AtomicOrdering, Inst, RmwOp, Sym, Value};

use super::extend::exact_width;
use super::{Selected, Selector};
use crate::Refusal;
use crate::machine::{Class, Traits, Var};
use crate::x86::instruction::{Condition, Mnemonic};
use crate::x86::registers::{RAX, RBX, RCX, RDX};

impl Selector<'_> {
    /// An integer, a pointer or a float of up to 64 bits in a general register, with its size.
    fn atomic_operand(&mut self, value: Value) -> (Var, u8) {
        let ty = self.ty(value);
        let width = self.m.store_size(ty).unwrap_or(8).min(8) as u8;
        let var = self.var(value);
        (
            if self.out.code.vars[var].class == Class::Vector { self.move_to_general(var, width.max(4)) } else { var },
            width,
        )
    }

    pub(super) fn ordered_store(&mut self, inst: Inst) {
        let (var, width) = self.atomic_operand(self.f.stored_value(inst));
        let address = self.address(self.f.address(inst));
        self.op(Mnemonic::Xchg).memory(address, width).update(var, width).emit();
    }

    pub(super) fn fence(&mut self, inst: Inst) {
        let operation = self.f.operation(inst);
        if operation.ordering() == AtomicOrdering::SeqCst && operation.sync_scope() != Sym::SINGLE_THREAD {
            self.op(Mnemonic::Mfence).emit();
        }
    }

    pub(super) fn atomic_update(&mut self, inst: Inst) -> Selected {
        let f = self.f;
        let operation = f.operation(inst);
        let op = operation.rmw_op();
        let is_used = f.is_used(inst);
        let mnemonic = match op {
            _ if operation.ty.is_float() || operation.ty.is_vector() || exact_width(operation.ty).is_none() => None,
            RmwOp::Xchg => Some(Mnemonic::Xchg),
            RmwOp::Add | RmwOp::Sub if is_used => Some(Mnemonic::Xadd),
            _ if is_used => None,
            RmwOp::Add => Some(Mnemonic::Add),
            RmwOp::Sub => Some(Mnemonic::Sub),
            RmwOp::And => Some(Mnemonic::And),
            RmwOp::Or => Some(Mnemonic::Or),
            RmwOp::Xor => Some(Mnemonic::Xor),
            _ => None,
        };
        let mnemonic = mnemonic.ok_or_else(|| Refusal::new(format_args!("atomicrmw {} of this type", op.name())))?;
        let (var, width) = self.atomic_operand(f.operand(inst, 1));
        let var = if op == RmwOp::Sub && is_used { self.unary(Mnemonic::Neg, width.max(4), var) } else { var };
        let address = self.address(f.operand(inst, 0));
        let update = self.op(mnemonic).memory(address, width).traits(if op == RmwOp::Xchg {
            Traits::empty()
        } else {
            Traits::LOCK
        });
        if matches!(mnemonic, Mnemonic::Xchg | Mnemonic::Xadd) {
            let old = update.update(var, width).emit();
            self.define(old);
        } else {
            update.read(var, width).emit();
        }
        Ok(())
    }

    pub(super) fn compare_exchange(&mut self, inst: Inst) -> Selected {
        let f = self.f;
        let ty = self.ty(f.operand(inst, 1));
        let [expected, new] = [1, 2].map(|index| self.vars(f.operand(inst, index)));
        let address = self.address(f.operand(inst, 0));
        let mut results = match exact_width(ty) {
            Some(width) => {
                let exchange =
                    self.op(Mnemonic::Cmpxchg).memory(address, width).read(new[0], width).fixed_use(expected[0], RAX);
                exchange.traits(Traits::LOCK).fixed_def(Class::General, width, RAX).emit_all()
            }
            None if ty.int_width() == Some(128) && self.cpu.cx16 => {
                let exchange = self.op(Mnemonic::Cmpxchg16b).memory(address, 16).traits(Traits::LOCK);
                let exchange = exchange
                    .fixed_use(expected[0], RAX)
                    .fixed_use(expected[1], RDX)
                    .fixed_use(new[0], RBX)
                    .fixed_use(new[1], RCX);
                exchange.fixed_def(Class::General, 8, RAX).fixed_def(Class::General, 8, RDX).emit_all()
            }
            None => return Err(Refusal::new("cmpxchg of this type")),
        };
        results.push(self.set_if(Condition::Equal));
        self.define_parts(&results);
        Ok(())
    }
}
