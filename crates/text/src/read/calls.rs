//! `call`, `invoke` and `callbr`.

use inbounds_ir::{
    AttrKind, AttrListData, AttrSet, CallSig, CallSigId, DebugRecord, Flags, FunctionInfo, Global, GlobalKind,
    InlineAsm, Opcode, Operation, Sym, TailKind, Type, Value, mangle_type,
};
use smallvec::SmallVec;

use super::attributes::Place;
use super::reader::{Reader, checked_name};
use super::types::{Types, can_be_returned};
use crate::diagnostic::{Result, fail};
use crate::lexer::{Lexer, Token};

/// All that decides a call's [`CallSig`], as it is written.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CallShape {
    /// The result type, or the whole function type.
    pub ty: Type,
    convention: u16,
    result_attrs: AttrSet,
    function_attrs: AttrSet,
    args: SmallVec<[(Type, AttrSet); 4]>,
    bundles: Vec<(Sym, u32)>,
}

impl Default for CallShape {
    fn default() -> CallShape {
        let (result_attrs, function_attrs) = (AttrSet::EMPTY, AttrSet::EMPTY);
        CallShape {
            ty: Type::VOID,
            convention: 0,
            result_attrs,
            function_attrs,
            args: SmallVec::new(),
            bundles: Vec::new(),
        }
    }
}

impl Reader<'_> {
    /// `None` for a call of a debug intrinsic, which goes to `records`.
    pub fn call(&mut self, tail: TailKind, records: &mut Vec<DebugRecord>) -> Result<Option<Operation>> {
        let start = self.lexer.start;
        let flags = self.flags(Flags::FAST);
        let callee_type = self.call_prefix()?;
        if self.lexer.token == Token::GlobalName && self.debug_intrinsic_call(records)? {
            return Ok(None);
        }
        let operation = self.call_rest(Opcode::Call, callee_type, tail)?;
        self.check_fast_math(flags, start, operation.ty)?;
        Ok(Some(operation.with_flags(flags).with_tail(tail)))
    }

    pub fn branching_call(&mut self, opcode: Opcode) -> Result<Operation> {
        let callee_type = self.call_prefix()?;
        let operation = self.call_rest(opcode, callee_type, TailKind::None)?;
        self.target_after("to")?;
        if opcode == Opcode::Invoke {
            self.target_after("unwind")?
        } else {
            self.target_list()?
        }
        Ok(operation)
    }

    /// Reads up to the callee, and returns the type of that pointer.
    #[inline]
    fn call_prefix(&mut self) -> Result<Type> {
        self.call_shape.convention = self.convention()?;
        self.call_shape.result_attrs = self.value_attrs(Place::Result)?;
        let address_space = self.address_space()?.unwrap_or(self.module.layout.program_address_space);
        self.call_shape.ty = self.result_type()?;
        Ok(Type::ptr(address_space))
    }

    fn call_rest(&mut self, opcode: Opcode, callee_type: Type, tail: TailKind) -> Result<Operation> {
        let start = self.lexer.start;
        if self.is_typed() {
            self.skip_callee()?;
        }
        let is_asm = self.lexer.eat_word("asm");
        let callee = match self.lexer.token {
            _ if is_asm => self.inline_asm()?,
            _ if self.is_typed() => Value::NONE,
            Token::GlobalName if self.lexer.text.starts_with(b"llvm.") => match self.scope.globals.get(&self.lexer) {
                Some((id, ty)) => self.take(self.require_same(start, callee_type, ty).map(|()| id.into()))?,
                None => self.take(Value::NONE),
            },
            _ => self.value(callee_type)?,
        };
        self.operands.push(callee);
        self.call_shape.args.clear();
        self.call_shape.bundles.clear();
        self.lexer.expect(Token::OpenParen)?;
        let mut forwards = false;
        self.list(Token::CloseParen, |reader| {
            if tail == TailKind::MustTail && reader.lexer.eat(Token::Ellipsis) {
                forwards = true;
                return if reader.lexer.token == Token::CloseParen {
                    Ok(())
                } else {
                    Err(reader.lexer.unexpected("')'"))
                };
            }
            let ty = reader.param_type()?;
            let attrs = if ty == Type::METADATA { AttrSet::EMPTY } else { reader.value_attrs(Place::Param)? };
            reader.call_shape.args.push((ty, attrs));
            reader.argument_of(ty)
        })?;
        if tail == TailKind::MustTail && forwards != self.locals.is_variadic {
            return fail(start, "the arguments of a 'musttail' call end with '...' exactly if its caller is variadic");
        }
        self.call_shape.function_attrs = self.function_attrs()?;
        if self.lexer.token == Token::OpenBracket {
            self.note_syntax_of(inbounds_ir::Release::v3(8));
            self.bundles()?;
        }
        let (sig, result) = match self.caches.call_sigs.get(&self.call_shape) {
            Some(&known) => known,
            None => self.new_call_sig(start)?,
        };
        if callee.is_none() {
            let function_type = self.module.call_sig(sig).function_type;
            self.operands[0] = if self.is_typed() {
                self.typed_callee(start, function_type, callee_type)?
            } else {
                self.undeclared_intrinsic(start, function_type)?
            };
        }
        Ok(Operation::call(opcode, sig, self.call_shape.args.len(), result))
    }

    #[inline]
    fn argument_of(&mut self, ty: Type) -> Result<()> {
        let value = if ty == Type::METADATA {
            self.metadata_value().map(|value| inbounds_dialect::reading::as_call_argument(self.module, value))?
        } else {
            self.value(ty)?
        };
        self.operands.push(value);
        Ok(())
    }

    /// A typed value or metadata, as the next operand.
    pub fn argument(&mut self) -> Result<()> {
        let ty = self.ty()?;
        self.argument_of(ty)
    }

    fn bundles(&mut self) -> Result<()> {
        let start = self.take(self.lexer.start);
        self.list(Token::CloseBracket, |reader| {
            let (tag, first) = (reader.string_sym()?, reader.operands.len());
            reader.lexer.expect(Token::OpenParen)?;
            reader.list(Token::CloseParen, Self::argument)?;
            reader.call_shape.bundles.push((tag, (reader.operands.len() - first) as u32));
            Ok(())
        })?;
        if self.call_shape.bundles.is_empty() { fail(start, "a list of bundles cannot be empty") } else { Ok(()) }
    }

    #[inline(never)]
    fn new_call_sig(&mut self, start: usize) -> Result<(CallSigId, Type)> {
        let (module, shape) = (self.module, &self.call_shape);
        let args: Types = shape.args.iter().map(|arg| arg.0).collect();
        let function_type =
            if shape.ty.is_function() { shape.ty } else { module.function_type(shape.ty, &args, false) };
        let signature = module.signature(function_type);
        self.require(can_be_returned(signature.result), start, "a result type", signature.result)?;
        if !args.starts_with(&signature.params) || (args.len() > signature.params.len() && !signature.variadic) {
            return fail(start, format!("the arguments do not fit the type {}", self.show(function_type)));
        }
        if module.attrs(shape.function_attrs).has(AttrKind::Align) {
            return fail(start, "a call cannot have an alignment");
        }
        let params = shape.args.iter().map(|arg| arg.1).collect();
        let attrs =
            module.attr_list(AttrListData { function: shape.function_attrs, result: shape.result_attrs, params });
        let sig =
            CallSig { function_type, attrs, convention: shape.convention, bundles: shape.bundles.as_slice().into() };
        let entry = (module.intern_call_sig(sig), signature.result);
        self.caches.call_sigs.insert(shape.clone(), entry);
        Ok(entry)
    }

    fn inline_asm(&mut self) -> Result<Value> {
        let [side_effects, align_stack, intel_dialect, can_unwind] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|word| self.lexer.eat_word(word));
        let text = self.string_sym()?;
        self.comma()?;
        let constraints = self.string_sym()?;
        Ok(self.module.inline_asm(InlineAsm {
            text,
            constraints,
            side_effects,
            align_stack,
            intel_dialect,
            can_unwind,
        }))
    }

    /// A stand-in for the callee at `start`, which the upgrade of intrinsics replaces. It is named as written, then a
    /// zero byte, then its type, since one written name may be called with several types.
    #[cold]
    fn undeclared_intrinsic(&mut self, start: usize, function_type: Type) -> Result<Value> {
        let mut name = checked_name(&Lexer::new(self.scope.source, start))?.into_owned();
        name.push(0);
        mangle_type(self.module, function_type, &mut name);
        let name = self.module.sym(name);
        let declare = || Global::new(name, function_type, GlobalKind::Function(FunctionInfo::default()));
        let id = self.module.request_global(name, declare);
        self.findings.undeclared_intrinsics.push((start, id));
        Ok(id.into())
    }
}
