//! What all expansions build with.

use inbounds_analysis::fold;
use inbounds_ir::{
    Align, Attr, AttrKind, AttrListData, Block, CallSig, Flags, Float, FloatPredicate, Function, FunctionInfo, Global,
    GlobalKind, Inst, Int, IntPredicate, Intrinsic, IntrinsicSpec, Module, Opcode, Operation, Type, Value,
};
use inbounds_passes::edit::{Build, Builder};
use smallvec::SmallVec;

use crate::x86::cpu::Cpu;

pub struct Expander<'a> {
    pub m: &'a Module,
    pub f: &'a mut Function,
    /// The instruction that is being expanded. New ones go above it.
    pub at: Inst,
    pub cpu: Cpu,
    /// Whether the rounding mode may change, and exceptions are watched.
    pub is_strict: bool,
}

impl<'a> Build<'a> for Expander<'a> {
    fn module(&self) -> &'a Module {
        self.m
    }

    fn function(&self) -> &Function {
        self.f
    }

    fn insert(&mut self, operation: Operation, operands: &[Value]) -> Inst {
        Builder::before(self.m, self.f, self.at).insert(operation, operands)
    }

    /// Folds only constants, since a simplification might bring back what has been expanded.
    fn build(&mut self, operation: Operation, operands: &[Value]) -> Value {
        let are_constant = operands.iter().all(|operand| operand.is_constant());
        let is_float = |value: &Value| self.ty(*value).is_float();
        let must_run = self.is_strict && (operation.ty.is_float() || operands.iter().any(is_float));
        let folded = if are_constant && !must_run { fold::operation(self.m, &operation, operands) } else { None };
        match folded {
            Some(constant) if self.is_selectable(constant) => constant,
            _ => self.insert(operation, operands).into(),
        }
    }
}

impl Expander<'_> {
    pub fn operation(&self) -> Operation {
        *self.f.operation(self.at)
    }

    pub fn operand(&self, index: usize) -> Value {
        self.f.operand(self.at, index)
    }

    /// Of an integer, or of each lane.
    pub fn bits(&self, ty: Type) -> u32 {
        self.m.scalar_type(ty).int_width().unwrap_or(64)
    }

    /// The same shape with integers of another width.
    pub fn with_bits(&self, ty: Type, bits: u32) -> Type {
        self.m.with_scalar_type(ty, Type::int(bits))
    }

    /// An operation with a constant on its right.
    pub fn by(&mut self, opcode: Opcode, value: Value, number: impl Into<i64>) -> Value {
        self.binary(opcode, value, self.m.int(self.ty(value), number.into()))
    }

    pub fn masked(&mut self, value: Value, mask: Int) -> Value {
        self.binary(Opcode::And, value, self.m.int_like(self.ty(value), mask))
    }

    pub fn compare_with(&mut self, predicate: IntPredicate, value: Value, number: i64) -> Value {
        self.compare(predicate, value, self.m.int(self.ty(value), number))
    }

    pub fn compare_floats(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.build(Operation::fcmp(predicate, self.with_bits(self.ty(left), 1)), &[left, right])
    }

    /// A float, or a vector with it in each lane.
    pub fn float_like(&self, ty: Type, float: Float) -> Value {
        let lane = self.m.const_float(float);
        if ty.is_vector() { self.m.splat(ty, lane) } else { lane }
    }

    /// An intrinsic whose result has the type of its first argument.
    pub fn apply(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Value {
        self.intrinsic(intrinsic, Flags::empty(), self.ty(args[0]), args)
    }

    /// The members of the struct that the instruction at hand gives.
    pub fn pair(&mut self, members: [Value; 2]) -> Value {
        let ty = self.f.result_type(self.at);
        let mut pair = self.m.poison(ty);
        for (index, member) in (0..).zip(members) {
            pair = self.build(Operation::new(Opcode::InsertValue, ty), &[pair, member, self.m.int(Type::I32, index)]);
        }
        pair
    }

    pub fn members(&mut self, pair: Value) -> [Value; 2] {
        [0, 1].map(|index| {
            let ty = self.m.member_type(self.ty(pair), index).expect("a pair");
            self.build(Operation::new(Opcode::ExtractValue, ty), &[pair, self.m.int(Type::I32, index as i64)])
        })
    }

    /// Calls a function of the C library or of the compiler's runtime.
    pub fn call(&mut self, name: &str, result: Type, args: &[Value]) -> Value {
        let m = self.m;
        let params: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.ty(arg)).collect();
        let function_type = m.function_type(result, &params, false);
        let binding = m.flag("RtLibUseGOT").map(|_| AttrKind::NonLazyBind);
        let function = m.attr_set(binding.into_iter().chain([AttrKind::NoUnwind]).map(Attr::Flag));
        let attrs = m.attr_list(AttrListData { function, ..AttrListData::default() });
        let name = m.sym(name);
        let callee =
            m.request_global(name, || Global::new(name, function_type, GlobalKind::Function(FunctionInfo::default())));
        let sig = m.intern_call_sig(CallSig { attrs, ..CallSig::plain(function_type) });
        let operands: SmallVec<[Value; 5]> = std::iter::once(callee.into()).chain(args.iter().copied()).collect();
        self.insert(Operation::call(Opcode::Call, sig, args.len(), result), &operands).into()
    }

    /// `None` if the intrinsic has no form for these types.
    pub fn call_by_spec(&mut self, spec: &'static IntrinsicSpec, result: Type, args: &[Value]) -> Option<Value> {
        let m = self.m;
        let params: Vec<Type> = args.iter().map(|&arg| self.ty(arg)).collect();
        let function_type = m.function_type(result, &params, false);
        let callee = m.declare_by_spec(spec, function_type)?;
        let call = Operation::call(Opcode::Call, m.intern_call_sig(CallSig::plain(function_type)), args.len(), result);
        let operands: Vec<Value> = std::iter::once(callee.into()).chain(args.iter().copied()).collect();
        Some(self.insert(call, &operands).into())
    }

    /// A place in the frame.
    pub fn slot(&mut self, ty: Type) -> (Value, Align) {
        let first = self.f.first_inst(self.f.entry()).expect("an instruction");
        let align = self.m.abi_align(ty).unwrap_or_default();
        (Builder::before(self.m, self.f, first).alloca(first, ty, align, Type::PTR).into(), align)
    }

    /// Makes what has been built so far a block of its own, still without a terminator.
    fn close_block(&mut self) -> Block {
        self.f.split_off_head(self.at)
    }

    pub fn end_with(&mut self, block: Block, opcode: Opcode, operands: &[Value]) {
        let end = self.f.append(block, Operation::new(opcode, Type::VOID), operands);
        self.f.set_location(end, self.f.location(self.at));
    }

    /// What `body` builds runs only if the condition holds. Its result is `otherwise` if it does not.
    pub fn only_if(
        &mut self,
        condition: Value,
        otherwise: Option<Value>,
        body: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let head = self.close_block();
        let result = body(self);
        let arm = self.close_block();
        let join = self.f.block_of(self.at);
        self.end_with(head, Opcode::CondBr, &[condition, arm.into(), join.into()]);
        self.end_with(arm, Opcode::Br, &[join.into()]);
        let Some(otherwise) = otherwise else { return result };
        self.f.insert_phi(join, self.ty(result), &[otherwise, head.into(), result, arm.into()]).into()
    }

    /// A loop. `step` gets the state, and gives the next state and whether that is the last, which is returned.
    pub fn repeat<const N: usize>(
        &mut self,
        start: [Value; N],
        step: impl FnOnce(&mut Self, [Value; N]) -> ([Value; N], Value),
    ) -> [Value; N] {
        let head = self.close_block();
        let phis = start.map(|value| self.insert(Operation::new(Opcode::Phi, self.ty(value)), &[]));
        let (next, is_last) = step(self, phis.map(Value::from));
        let body = self.close_block();
        let exit = self.f.block_of(self.at);
        self.end_with(head, Opcode::Br, &[body.into()]);
        self.end_with(body, Opcode::CondBr, &[is_last, exit.into(), body.into()]);
        for ((phi, first), later) in phis.into_iter().zip(start).zip(next) {
            self.f.add_incoming(phi, first, head);
            self.f.add_incoming(phi, later, body);
        }
        next
    }
}
