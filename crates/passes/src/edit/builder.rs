//! Creating instructions at one place.

use inbounds_analysis::Query;
use inbounds_ir::{
    Align, Attr, AttrListData, Block, CallSig, Function, Inst, Intrinsic, Md, Module, Opcode, Operation, Type, Value,
};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub enum Position {
    Before(Inst),
    End(Block),
}

impl Position {
    #[inline]
    pub fn add(self, f: &mut Function, operation: Operation, operands: &[Value]) -> Inst {
        match self {
            Position::Before(inst) => f.insert(inst, operation, operands),
            Position::End(block) => f.append(block, operation, operands),
        }
    }
}

pub struct Builder<'a> {
    pub m: &'a Module,
    pub f: &'a mut Function,
    pub position: Position,
    pub location: Option<Md>,
}

impl<'a> Builder<'a> {
    /// New instructions go above `inst` and get its debug location.
    pub fn before(m: &'a Module, f: &'a mut Function, inst: Inst) -> Builder<'a> {
        Builder { m, location: f.location(inst), f, position: Position::Before(inst) }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.f.type_of(self.m, value)
    }

    /// Adds the instruction as it is.
    pub fn inst(&mut self, operation: Operation, operands: &[Value]) -> Inst {
        let inst = self.position.add(self.f, operation, operands);
        self.f.set_location(inst, self.location);
        inst
    }

    /// Adds the instruction unless an existing value will do.
    pub fn value(&mut self, operation: Operation, operands: &[Value]) -> Value {
        let simplified = Query::new(self.m, self.f).simplify(&operation, operands);
        simplified.unwrap_or_else(|| self.inst(operation, operands).into())
    }

    pub fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.value(Operation::new(opcode, self.ty(a)), &[a, b])
    }

    /// Nothing is added if `value` has the type already.
    pub fn cast(&mut self, opcode: Opcode, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.value(Operation::new(opcode, ty), &[value]) }
    }

    /// An integer, truncated or zero-extended.
    pub fn resize(&mut self, value: Value, ty: Type) -> Value {
        self.cast(if self.ty(value).int_width() > ty.int_width() { Opcode::Trunc } else { Opcode::ZExt }, value, ty)
    }

    /// Of two scalars.
    pub fn compare(&mut self, predicate: inbounds_ir::IntPredicate, a: Value, b: Value) -> Value {
        self.value(Operation::icmp(predicate, Type::I1), &[a, b])
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.value(Operation::new(Opcode::Select, self.ty(a)), &[condition, a, b])
    }

    /// The opposite of a condition, for the one user that this has.
    pub fn negation(&mut self, condition: Value) -> Value {
        match self.f.defined_by(condition, Opcode::ICmp).filter(|&test| self.f.has_one_use(test)) {
            Some(test) => {
                let operation = *self.f.operation(test);
                let operands = [0, 1].map(|index| self.f.operand(test, index));
                self.value(operation.with_predicate(operation.predicate().inverse()), &operands)
            }
            None => self.binary(Opcode::Xor, condition, Value::TRUE),
        }
    }

    /// An `inbounds` step of `offset` bytes.
    pub fn offset_pointer(&mut self, pointer: Value, offset: u64) -> Value {
        if offset == 0 {
            return pointer;
        }
        let ty = self.ty(pointer);
        let index = self.m.int(Type::int(self.m.index_width(ty)), offset as i64);
        self.value(Operation::gep(Type::I8, ty).with_flags(inbounds_ir::Flags::INBOUNDS), &[pointer, index])
    }

    pub fn load(&mut self, ty: Type, pointer: Value, align: Align) -> Inst {
        self.inst(Operation::load(ty, align), &[pointer])
    }

    pub fn store(&mut self, value: Value, pointer: Value, align: Align) -> Inst {
        self.inst(Operation::store(align), &[value, pointer])
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, result: Type, args: &[Value]) -> Inst {
        self.intrinsic_with_aligns(intrinsic, result, args, &[])
    }

    /// `aligns` are those of the first arguments.
    pub fn intrinsic_with_aligns(
        &mut self,
        intrinsic: Intrinsic,
        result: Type,
        args: &[Value],
        aligns: &[Align],
    ) -> Inst {
        let m = self.m;
        let params: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.ty(arg)).collect();
        let mut sig = CallSig::plain(m.function_type(result, &params, false));
        if !aligns.is_empty() {
            let params = aligns.iter().map(|&align| m.attr_set([Attr::align(align)])).collect();
            sig.attrs = m.attr_list(AttrListData { params, ..AttrListData::default() });
        }
        let callee = m.declare_intrinsic(intrinsic, sig.function_type);
        let operands: SmallVec<[Value; 5]> = std::iter::once(callee.into()).chain(args.iter().copied()).collect();
        self.inst(Operation::call(Opcode::Call, m.intern_call_sig(sig), args.len(), result), &operands)
    }

    pub fn memcpy(&mut self, to: (Value, Align), from: (Value, Align), len: Value) -> Inst {
        self.intrinsic_with_aligns(Intrinsic::MemCpy, Type::VOID, &[to.0, from.0, len, Value::FALSE], &[to.1, from.1])
    }

    pub fn memset(&mut self, to: (Value, Align), byte: Value, len: Value) -> Inst {
        self.intrinsic_with_aligns(Intrinsic::MemSet, Type::VOID, &[to.0, byte, len, Value::FALSE], &[to.1])
    }

    /// A stack slot, put above the instruction `before` of the entry block.
    pub fn alloca(&mut self, before: Inst, ty: Type, align: Align, pointer_type: Type) -> Inst {
        let inst = self.f.insert(before, Operation::alloca(ty, align, pointer_type), &[self.m.int(Type::I32, 1)]);
        self.f.set_location(inst, None);
        inst
    }
}
