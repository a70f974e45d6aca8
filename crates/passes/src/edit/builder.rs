//! Creating instructions. [`Build`] has every way to make one, and [`Builder`] makes them at a given place.

use inbounds_analysis::Query;
use inbounds_ir::{
    Align, Attr, AttrListData, Block, CallSig, Flags, Function, Inst, IntPredicate, Intrinsic, Md, Module, Opcode,
    Operation, Type, Value,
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

    /// A stack slot, put above the instruction `before` of the entry block.
    pub fn alloca(&mut self, before: Inst, ty: Type, align: Align, pointer_type: Type) -> Inst {
        let inst = self.f.insert(before, Operation::alloca(ty, align, pointer_type), &[self.m.int(Type::I32, 1)]);
        self.f.set_location(inst, None);
        inst
    }
}

impl<'a> Build<'a> for Builder<'a> {
    #[inline]
    fn module(&self) -> &'a Module {
        self.m
    }

    #[inline]
    fn function(&self) -> &Function {
        self.f
    }

    fn insert(&mut self, operation: Operation, operands: &[Value]) -> Inst {
        let inst = self.position.add(self.f, operation, operands);
        self.f.set_location(inst, self.location);
        inst
    }

    fn build(&mut self, operation: Operation, operands: &[Value]) -> Value {
        let simplified = Query::new(self.m, self.f).simplify(&operation, operands);
        simplified.unwrap_or_else(|| self.insert(operation, operands).into())
    }
}

/// Something that adds instructions at a place of its own. A method that gives a [`Value`] may fold, and one that gives
/// an [`Inst`] never does.
pub trait Build<'a> {
    fn module(&self) -> &'a Module;

    fn function(&self) -> &Function;

    /// Adds the instruction as it is.
    fn insert(&mut self, operation: Operation, operands: &[Value]) -> Inst;

    /// Adds the instruction unless an existing value will do.
    fn build(&mut self, operation: Operation, operands: &[Value]) -> Value;

    #[inline]
    fn ty(&self, value: impl Into<Value>) -> Type {
        self.function().type_of(self.module(), value.into())
    }

    fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.flagged(opcode, Flags::empty(), a, b)
    }

    fn flagged(&mut self, opcode: Opcode, flags: Flags, a: Value, b: Value) -> Value {
        self.build(Operation::new(opcode, self.ty(a)).with_flags(flags), &[a, b])
    }

    fn freeze(&mut self, value: Value) -> Value {
        self.build(Operation::new(Opcode::Freeze, self.ty(value)), &[value])
    }

    fn not(&mut self, value: Value) -> Value {
        self.binary(Opcode::Xor, value, self.module().int(self.ty(value), -1))
    }

    /// The opposite of a condition, for the one user that this has.
    fn negation(&mut self, condition: Value) -> Value {
        let f = self.function();
        let Some(test) = f.defined_by(condition, Opcode::ICmp).filter(|&test| f.has_one_use(test)) else {
            return self.not(condition);
        };
        let operation = *f.operation(test);
        let operands = [f.operand(test, 0), f.operand(test, 1)];
        self.build(operation.with_predicate(operation.predicate().inverse()), &operands)
    }

    fn compare(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        let ty = self.module().with_scalar_type(self.ty(a), Type::I1);
        self.build(Operation::icmp(predicate, ty), &[a, b])
    }

    fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.build(Operation::new(Opcode::Select, self.ty(if_true)), &[condition, if_true, if_false])
    }

    /// Nothing is added if `value` has the type already.
    fn cast(&mut self, opcode: Opcode, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.build(Operation::new(opcode, ty), &[value]) }
    }

    /// Truncates, or extends with zeros.
    fn resize(&mut self, value: Value, ty: Type) -> Value {
        self.resize_with(Opcode::ZExt, value, ty)
    }

    /// Truncates, or extends with `extension`.
    fn resize_with(&mut self, extension: Opcode, value: Value, ty: Type) -> Value {
        let width = |ty| self.module().scalar_type(ty).int_width();
        let shrinks = width(self.ty(value)) > width(ty);
        self.cast(if shrinks { Opcode::Trunc } else { extension }, value, ty)
    }

    /// An `inbounds` step of `offset` bytes.
    fn offset_pointer(&mut self, pointer: Value, offset: u64) -> Value {
        if offset == 0 {
            return pointer;
        }
        let m = self.module();
        let ty = self.ty(pointer);
        let index = m.int(Type::int(m.index_width(ty)), offset as i64);
        self.build(Operation::gep(Type::I8, ty).with_flags(Flags::INBOUNDS), &[pointer, index])
    }

    fn load(&mut self, ty: Type, pointer: Value, align: Align) -> Inst {
        self.insert(Operation::load(ty, align), &[pointer])
    }

    fn store(&mut self, value: Value, pointer: Value, align: Align) -> Inst {
        self.insert(Operation::store(align), &[value, pointer])
    }

    /// An intrinsic that only computes.
    fn intrinsic(&mut self, intrinsic: Intrinsic, flags: Flags, result: Type, args: &[Value]) -> Value {
        let (operation, operands) = intrinsic_call(self.module(), self.function(), intrinsic, result, args, &[]);
        self.build(operation.with_flags(flags), &operands)
    }

    fn call_intrinsic(&mut self, intrinsic: Intrinsic, result: Type, args: &[Value]) -> Inst {
        self.call_with_aligns(intrinsic, result, args, &[])
    }

    /// `aligns` are those of the first arguments.
    fn call_with_aligns(&mut self, intrinsic: Intrinsic, result: Type, args: &[Value], aligns: &[Align]) -> Inst {
        let (operation, operands) = intrinsic_call(self.module(), self.function(), intrinsic, result, args, aligns);
        self.insert(operation, &operands)
    }

    fn memcpy(&mut self, (to, to_align): (Value, Align), (from, from_align): (Value, Align), len: Value) -> Inst {
        self.call_with_aligns(Intrinsic::MemCpy, Type::VOID, &[to, from, len, Value::FALSE], &[to_align, from_align])
    }

    fn memset(&mut self, (to, align): (Value, Align), byte: Value, len: Value) -> Inst {
        self.call_with_aligns(Intrinsic::MemSet, Type::VOID, &[to, byte, len, Value::FALSE], &[align])
    }
}

fn intrinsic_call(
    m: &Module,
    f: &Function,
    intrinsic: Intrinsic,
    result: Type,
    args: &[Value],
    aligns: &[Align],
) -> (Operation, SmallVec<[Value; 5]>) {
    let params: SmallVec<[Type; 4]> = args.iter().map(|&arg| f.type_of(m, arg)).collect();
    let mut sig = CallSig::plain(m.function_type(result, &params, false));
    if !aligns.is_empty() {
        let params = aligns.iter().map(|&align| m.attr_set([Attr::align(align)])).collect();
        sig.attrs = m.attr_list(AttrListData { params, ..AttrListData::default() });
    }
    let callee = m.declare_intrinsic(intrinsic, sig.function_type);
    let operands = std::iter::once(callee.into()).chain(args.iter().copied()).collect();
    (Operation::call(Opcode::Call, m.intern_call_sig(sig), args.len(), result), operands)
}
