//! Plain instructions for the intrinsics that a release lacks.

mod floats;
mod integers;
mod memory;
mod vectors;

use inbounds_ir::{
    CallSig, FloatPredicate, Function, Inst, IntPredicate, Intrinsic, Module, Opcode, Operation, Type, Value,
};

use crate::history;

pub struct Expansion<'a> {
    m: &'a Module,
    body: &'a mut Function,
    call: Inst,
}

impl Expansion<'_> {
    /// `None` if there is no expansion, and then the body is of no further use.
    pub fn replace(m: &Module, body: &mut Function, call: Inst, stem: &str) -> Option<()> {
        let (args, ty, first_new) = (body.call_args(call).to_vec(), body.result_type(call), body.inst_capacity());
        if body.opcode(call) != Opcode::Call {
            return None;
        }
        let result = Expansion { m, body, call }.expand(stem, ty, &args)?;
        if let Some(last) = result.as_inst().filter(|last| last.index() >= first_new) {
            body.take_name(last, call);
        }
        if !ty.is_void() {
            body.replace_uses(call, result);
        }
        body.erase(call);
        Some(())
    }

    fn ty(&self, value: Value) -> Type {
        self.body.type_of(self.m, value)
    }

    fn width(&self, ty: Type) -> Option<u32> {
        self.m.scalar_type(ty).int_width()
    }

    fn build(&mut self, operation: Operation, operands: &[Value]) -> Value {
        self.body.insert(self.call, operation, operands).into()
    }

    fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.build(Operation::new(opcode, self.ty(a)), &[a, b])
    }

    fn cast(&mut self, opcode: Opcode, value: Value, to: Type) -> Value {
        self.build(Operation::new(opcode, to), &[value])
    }

    fn compare(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        self.build(Operation::icmp(predicate, self.m.with_scalar_type(self.ty(a), Type::I1)), &[a, b])
    }

    fn compare_floats(&mut self, predicate: FloatPredicate, a: Value, b: Value) -> Value {
        self.build(Operation::fcmp(predicate, self.m.with_scalar_type(self.ty(a), Type::I1)), &[a, b])
    }

    fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.build(Operation::new(Opcode::Select, self.ty(a)), &[condition, a, b])
    }

    /// `a` if it compares so with `b`, and otherwise `b`.
    fn pick(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        let holds = self.compare(predicate, a, b);
        self.select(holds, a, b)
    }

    fn call(&mut self, result: Type, args: &[Value], declare: impl FnOnce(Type) -> inbounds_ir::GlobalId) -> Value {
        let params: Vec<Type> = args.iter().map(|&arg| self.ty(arg)).collect();
        let ty = self.m.function_type(result, &params, false);
        let operation = Operation::call(Opcode::Call, self.m.intern_call_sig(CallSig::plain(ty)), args.len(), result);
        self.build(operation, &[&[declare(ty).into()], args].concat())
    }

    /// A call of an intrinsic whose name has never changed, or its expansion if the release lacks that too.
    fn apply(&mut self, intrinsic: Intrinsic, stem: &str, result: Type, args: &[Value]) -> Option<Value> {
        let m = self.m;
        if m.output_dialect.release < history::intrinsic_since(stem) {
            return self.expand(stem, result, args);
        }
        Some(self.call(result, args, |ty| m.declare_intrinsic(intrinsic, ty)))
    }

    fn structure(&mut self, ty: Type, fields: &[Value]) -> Value {
        let m = self.m;
        let insert = Operation::new(Opcode::InsertValue, ty);
        let add = |whole, (index, &field)| self.build(insert, &[whole, field, m.int(Type::I32, index)]);
        (0..).zip(fields).fold(m.undef(ty), add)
    }

    fn expand(&mut self, stem: &str, ty: Type, args: &[Value]) -> Option<Value> {
        use Opcode::*;
        let m = self.m;
        Some(match (stem, args) {
            (
                "assume"
                | "sideeffect"
                | "donothing"
                | "fake.use"
                | "pseudoprobe"
                | "experimental.noalias.scope.decl"
                | "lifetime.start"
                | "lifetime.end"
                | "prefetch"
                | "var.annotation"
                | "invariant.end",
                _,
            ) => Value::NONE,
            (
                "expect.with.probability" | "threadlocal.address" | "ssa.copy" | "preserve.static.offset",
                [value, ..],
            ) => *value,
            ("is.constant", _) => Value::FALSE,
            // What a target without such a counter gives.
            ("readsteadycounter", _) => m.zero(ty),
            ("allow.runtime.check" | "allow.ubsan.check" | "experimental.widenable.condition", _) => Value::TRUE,
            ("ubsantrap" | "debugtrap", _) => self.apply(Intrinsic::Trap, "trap", ty, &[])?,
            // A step from the pointer keeps its provenance.
            ("ptrmask", &[pointer, mask]) if !m.layout.is_unknown => {
                let address = self.cast(PtrToInt, pointer, self.ty(mask));
                let masked = self.binary(And, address, mask);
                let step = self.binary(Sub, masked, address);
                self.build(Operation::gep(Type::I8, ty), &[pointer, step])
            }
            ("memcpy.inline" | "memset.inline", _) => self.inline_transfer(args)?,
            _ => {
                return self
                    .of_integers(stem, ty, args)
                    .or_else(|| self.of_floats(stem, ty, args))
                    .or_else(|| self.of_vectors(stem, ty, args));
            }
        })
    }
}
