//! Operations on memory: copies that must not call the library, and atomic operations as loops.

use inbounds_ir::{
    Align, AtomicOrdering, Function, Inst, IntPredicate, Intrinsic, Mark, Module, Opcode, Operation, RmwOp, Type, Value,
};

use super::Expansion;

/// The longest copy that is written out.
const MAX_INLINE_BYTES: u64 = 1 << 12;

impl Expansion<'_> {
    /// `memcpy.inline` or `memset.inline`, as accesses of up to eight bytes.
    pub(super) fn inline_transfer(&mut self, args: &[Value]) -> Option<Value> {
        let m = self.m;
        let &[target, source, length, is_volatile] = args else { return None };
        let length = m.as_u64(length).filter(|&length| length <= MAX_INLINE_BYTES)?;
        let marks = if is_volatile.is_zero() { Mark::empty() } else { Mark::VOLATILE };
        let mut offset = 0;
        while offset < length {
            let size = 1 << (length - offset).min(8).ilog2();
            let ty = Type::int(8 * size);
            let step = m.int(Type::I64, offset as i64);
            let value = if self.ty(source).is_ptr() {
                let address = self.build(Operation::gep(Type::I8, self.ty(source)), &[source, step]);
                self.build(Operation::load(ty, Align::ONE).with_marks(marks), &[address])
            } else {
                let byte = if size == 1 { source } else { self.cast(Opcode::ZExt, source, ty) };
                self.binary(Opcode::Mul, byte, m.int(ty, 0x0101_0101_0101_0101 >> (64 - 8 * size)))
            };
            let address = self.build(Operation::gep(Type::I8, self.ty(target)), &[target, step]);
            self.build(Operation::store(Align::ONE).with_marks(marks), &[value, address]);
            offset += u64::from(size);
        }
        Some(Value::NONE)
    }

    /// The same value, about which no optimizer knows anything.
    pub(super) fn through_memory(&mut self, value: Value) -> Option<Value> {
        let ty = self.ty(value);
        let (slot, align) = self.slot(ty)?;
        self.build(Operation::store(align).with_marks(Mark::VOLATILE), &[value, slot]);
        Some(self.build(Operation::load(ty, align).with_marks(Mark::VOLATILE), &[slot]))
    }

    pub(super) fn slot(&mut self, ty: Type) -> Option<(Value, Align)> {
        let m = self.m;
        let align = m.abi_align(ty)?;
        let top = self.body.first_inst(self.body.entry())?;
        let alloca = Operation::alloca(ty, align, Type::ptr(m.layout.alloca_address_space));
        let slot = self.body.insert(top, alloca, &[m.int(Type::I32, 1)]);
        self.body.set_location(slot, None);
        Some((slot.into(), align))
    }

    /// Turns an `atomicrmw` into a loop around a `cmpxchg` of integers, which is returned.
    pub fn retry_loop(m: &Module, body: &mut Function, rmw: Inst) -> Option<Inst> {
        let operation = *body.operation(rmw);
        let address = body.operand(rmw, 0);
        let operand = body.operand(rmw, 1);
        let int = Type::int(m.bit_size(operation.ty)? as u32);
        let head = body.block_of(rmw);
        let retry = body.split_off_tail(rmw);
        body.append_jump(head, retry);
        // A wrong first guess costs one turn, and needs no load.
        let expected = body.insert_phi(retry, int, &[m.zero(int), head.into()]);

        let mut this = Expansion { m, body, call: rmw };
        let old = this.reinterpret(expected.into(), operation.ty);
        let new = this.updated(operation.rmw_op(), old, operand)?;
        let new = this.reinterpret(new, int);
        let exchange = Operation::new(Opcode::CmpXchg, m.struct_type(&[int, Type::I1], false))
            .with_align(operation.align())
            .with_ordering(operation.ordering(), operation.sync_scope())
            .with_failure_ordering(AtomicOrdering::Monotonic)
            .with_marks(operation.marks());
        let outcome = this.build(exchange, &[address, expected.into(), new]);
        let found = this.build(Operation::new(Opcode::ExtractValue, int), &[outcome, m.zero(Type::I32)]);
        let is_done = this.build(Operation::new(Opcode::ExtractValue, Type::I1), &[outcome, m.int(Type::I32, 1)]);

        let rest = body.split_off_tail(rmw);
        body.append(retry, Operation::void(Opcode::CondBr), &[is_done, rest.into(), retry.into()]);
        body.add_incoming(expected, found, retry);
        body.replace_and_erase(rmw, old);
        outcome.as_inst()
    }

    fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.cast(Opcode::BitCast, value, ty) }
    }

    /// What an `atomicrmw` stores.
    fn updated(&mut self, operation: RmwOp, old: Value, operand: Value) -> Option<Value> {
        let m = self.m;
        let ty = self.ty(old);
        let pair = [old, operand];
        Some(match operation {
            RmwOp::FAdd => self.binary(Opcode::FAdd, old, operand),
            RmwOp::FSub => self.binary(Opcode::FSub, old, operand),
            RmwOp::FMax => self.apply(Intrinsic::MaxNum, "maxnum", ty, &pair)?,
            RmwOp::FMin => self.apply(Intrinsic::MinNum, "minnum", ty, &pair)?,
            RmwOp::FMaximum => self.expand("maximum", ty, &pair)?,
            RmwOp::FMinimum => self.expand("minimum", ty, &pair)?,
            RmwOp::USubSat => self.expand("usub.sat", ty, &pair)?,
            RmwOp::USubCond => {
                let fits = self.compare(IntPredicate::Uge, old, operand);
                let difference = self.binary(Opcode::Sub, old, operand);
                self.select(fits, difference, old)
            }
            RmwOp::UIncWrap => {
                let wraps = self.compare(IntPredicate::Uge, old, operand);
                let next = self.binary(Opcode::Add, old, m.int(ty, 1));
                self.select(wraps, m.zero(ty), next)
            }
            RmwOp::UDecWrap => {
                // Below zero, the previous number is the largest.
                let previous = self.binary(Opcode::Sub, old, m.int(ty, 1));
                self.pick(IntPredicate::Ult, previous, operand)
            }
            _ => return None,
        })
    }
}
