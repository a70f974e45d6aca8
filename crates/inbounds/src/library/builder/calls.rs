//! Calls of functions, pointers, inline assembly and intrinsics.

use inbounds_ir::{self as ir, Opcode, Operation};

use super::Builder;
use crate::library::error::require;
use crate::library::{Block, Function, Result, Type, Value};

/// What a call calls. A [`Function`] converts to one.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// The call gets the function's convention, and the attributes of its parameters and result.
    Direct(Function),
    /// A pointer or inline assembly, and the function type that it has. The call has the C convention and no attributes.
    Indirect(Value, Type),
}

impl From<Function> for Callee {
    fn from(function: Function) -> Callee {
        Callee::Direct(function)
    }
}

impl Builder<'_> {
    /// A `call`. [`Module::set_tail_call`](crate::Module::set_tail_call) and its neighbours change it.
    pub fn call(&mut self, callee: impl Into<Callee>, arguments: &[Value]) -> Result<Value> {
        self.add_call(Opcode::Call, callee.into(), arguments, &[])
    }

    /// A call through a pointer, to a function of the C convention that takes just these arguments.
    pub fn call_indirect(&mut self, result: Type, address: Value, arguments: &[Value]) -> Result<Value> {
        let ty = self.module.function_type(result, &self.types_of(arguments)?, false)?;
        self.call(Callee::Indirect(address, ty), arguments)
    }

    /// A call of an intrinsic such as `"sqrt"` or `"llvm.sadd.with.overflow"`, which is declared for these types.
    pub fn call_intrinsic(&mut self, name: &str, result: Type, arguments: &[Value]) -> Result<Value> {
        self.check_place(Opcode::Call)?;
        arguments.iter().try_for_each(|&argument| self.argument(argument).map(drop))?;
        let intrinsic = self.module.intrinsic(name, result, &self.types_of(arguments)?)?;
        self.call(intrinsic, arguments)
    }

    /// An `invoke`: a call that goes on in `normal`, or in `unwind` if it throws.
    pub fn invoke(
        &mut self,
        callee: impl Into<Callee>,
        arguments: &[Value],
        normal: Block,
        unwind: Block,
    ) -> Result<Value> {
        self.add_call(Opcode::Invoke, callee.into(), arguments, &[normal, unwind])
    }

    /// A `callbr`: inline assembly that goes on in `default`, or jumps to one of `others`.
    pub fn call_branch(
        &mut self,
        callee: Callee,
        arguments: &[Value],
        default: Block,
        others: &[Block],
    ) -> Result<Value> {
        self.add_call(Opcode::CallBr, callee, arguments, &[&[default], others].concat())
    }

    /// A `va_arg`: the next argument of the list at this address.
    pub fn va_arg(&mut self, list: Value, ty: Type) -> Result<Value> {
        self.add(Operation::new(Opcode::VaArg, self.module.check_sized(ty)?), &[self.pointer(list)?])
    }

    fn types_of(&self, values: &[Value]) -> Result<Vec<Type>> {
        values.iter().map(|&value| self.module.type_of(value)).collect()
    }

    fn add_call(&mut self, opcode: Opcode, callee: Callee, arguments: &[Value], targets: &[Block]) -> Result<Value> {
        let m = &self.module.ir;
        let (callee, sig) = match callee {
            Callee::Direct(function) => {
                let id = self.module.check_function(function)?;
                let info = m.function_info(id);
                let attrs = m.edit_attr_list(info.attrs, |sets| sets.function = ir::AttrSet::EMPTY);
                let plain = ir::CallSig::plain(m.global(id).value_type);
                (id.into(), ir::CallSig { attrs, convention: info.convention, ..plain })
            }
            Callee::Indirect(address, ty) => {
                let ty = self.module.check_type(ty)?;
                require(ty.is_function(), "a callee needs a function type")?;
                self.module.check_value(address)?;
                let callee = if self.module.is_assembly(address.id) { address.id } else { self.pointer(address)? };
                (callee, ir::CallSig::plain(ty))
            }
        };
        let signature = m.signature(sig.function_type);
        let arguments = arguments.iter().map(|&argument| self.argument(argument)).collect::<Result<Vec<_>>>()?;
        let named = if signature.variadic { signature.params.len() } else { usize::MAX };
        let fits = arguments.iter().take(named).map(|argument| &argument.0).eq(&*signature.params);
        require(fits, "the arguments do not match the parameters")?;
        let operation = Operation::call(opcode, m.intern_call_sig(sig), arguments.len(), signature.result);
        let mut operands = vec![callee];
        operands.extend(arguments.iter().map(|argument| argument.1));
        operands.extend(self.targets(targets)?);
        self.add(operation, &operands)
    }
}
