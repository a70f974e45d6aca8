//! Syntax that only old releases have. The reader comes here where today's syntax does not go on.

use inbounds_dialect::reading::result_type;
use inbounds_ir::typing::{GepWalk, Typed};
use inbounds_ir::{
    AttrListData, Flags, FloatPredicate, Global, GlobalKind, IntPredicate, Linkage, NodeKind, Opcode, Operation,
    Release, Sym, Type, UnnamedAddr, Value,
};

use super::attributes::Place;
use super::declarations::skip;
use super::outline::Span;
use super::reader::{Pointers, Reader};
use super::types::TYPED_POINTER;
use crate::diagnostic::{Result, fail};
use crate::lexer::Token;

impl Reader<'_> {
    #[inline]
    pub fn is_typed(&self) -> bool {
        self.module.form.typed_pointers
    }

    /// Notes syntax that release 3.7 no longer had.
    pub fn note_removed_syntax(&mut self) {
        self.findings.removed_syntax = true;
    }

    /// Notes syntax that no release before `since` had.
    pub fn note_syntax_of(&mut self, since: Release) {
        self.findings.least_release = self.findings.least_release.max(Some(since));
    }

    /// For a `load` or a `getelementptr` that starts with the type of its pointer, and names no other.
    #[cold]
    pub fn implied_type(&mut self, pointer: Type) -> Result<Type> {
        self.note_removed_syntax();
        self.module.pointee(self.module.scalar_type(pointer)).ok_or_else(|| self.lexer.unexpected("','"))
    }

    /// A `cmpxchg` with one ordering gave only the old value.
    #[cold]
    pub fn old_compare_exchange(&mut self, operation: Operation, ty: Type) -> Operation {
        self.note_removed_syntax();
        self.locals.hide_awaited(&mut self.operands);
        let function = &mut self.locals.function;
        let pair = inbounds_dialect::append_old_compare_exchange(
            function,
            self.locals.current_block,
            operation,
            &self.operands,
        );
        self.operands = vec![pair.into(), self.module.zero(Type::I32)];
        Operation::new(Opcode::ExtractValue, ty)
    }

    /// Moves past `@name =`. Up to 3.6, a variable without a name could start with its qualifiers.
    pub fn skip_global_name(&mut self) {
        if self.lexer.token == Token::Word {
            return self.note_removed_syntax();
        }
        self.lexer.advance();
        self.lexer.advance();
    }

    pub fn old_linkage(&mut self, global: &mut Global) -> Option<Linkage> {
        let linkage = match self.lexer.peek_word() {
            b"linker_private" | b"linker_private_weak" => Linkage::Private,
            b"linker_private_weak_def_auto" | b"linkonce_odr_auto_hide" => {
                global.unnamed_addr = UnnamedAddr::Global;
                Linkage::LinkOnceOdr
            }
            _ => return None,
        };
        self.note_removed_syntax();
        Some(self.take(linkage))
    }

    /// Moves past a value without reading it.
    pub fn skip_value(&mut self) {
        let is_expression = Opcode::from_name(self.lexer.peek_word()).is_some() || self.lexer.at_word("blockaddress");
        while is_expression && self.lexer.token == Token::Word {
            self.lexer.advance();
        }
        let _ = self.lexer.eat_word("dso_local_equivalent") || self.lexer.eat_word("no_cfi");
        skip(&mut self.lexer, self.scope.source);
    }

    /// With typed pointers, the type of a callee follows from its arguments. It is skipped here, and read by
    /// [`Self::typed_callee`]. Before 3.7, a call gave the type of its callee where it now gives the function type.
    #[cold]
    pub fn skip_callee(&mut self) -> Result<()> {
        let (written, start) = (self.call_shape.ty, self.lexer.start);
        if let Some(function) = self.module.pointee(written).filter(|pointee| pointee.is_function()) {
            let of_callee = match self.lexer.token {
                Token::GlobalName | Token::GlobalNumber => self.scope.globals.get(&self.lexer).map(|entry| entry.1),
                Token::LocalName | Token::LocalNumber => self.type_of_local()?,
                _ => self.expression()?.map(|callee| self.module.constant_type(callee)),
            };
            if of_callee.map_or(self.module.signature(function).variadic, |ty| ty == written) {
                self.note_removed_syntax();
                self.call_shape.ty = function;
            }
            self.lexer.seek(start);
        }
        if !self.lexer.at_word("asm") {
            self.skip_value();
        }
        Ok(())
    }

    /// The callee at `start`.
    #[cold]
    pub fn typed_callee(&mut self, start: usize, function_type: Type, shape: Type) -> Result<Value> {
        let end = self.lexer.start;
        self.lexer.seek(start);
        let callee = self.value(self.module.typed_pointer(function_type, self.module.pointer_space(shape)))?;
        self.lexer.seek(end);
        Ok(callee)
    }

    /// With typed pointers, the users of a global need its whole type.
    pub fn stub_type(&mut self, span: Span, kind: &GlobalKind) -> Result<Type> {
        self.lexer.seek(span.start as usize);
        let mut global = Global::new(Sym::EMPTY, Type::VOID, GlobalKind::Erased);
        if let GlobalKind::Function(_) = kind {
            self.lexer.advance();
            while self.lexer.eat(Token::MetadataName) {
                if !self.lexer.eat(Token::MetadataNumber) {
                    self.lexer.advance();
                    skip(&mut self.lexer, self.scope.source);
                }
            }
            self.linkage(&mut global)?;
            self.convention()?;
            self.value_attrs(Place::Result)?;
            let result = self.result_type()?;
            self.lexer.advance();
            let (params, variadic) = self.params(&mut AttrListData::default())?;
            return Ok(self.module.function_type(result, &params, variadic));
        }
        self.skip_global_name();
        self.qualifiers(&mut global)?;
        if let GlobalKind::Variable(_) = kind {
            self.address_space()?;
            self.unnamed_addr();
            self.lexer.eat_word("externally_initialized");
            self.lexer.advance();
            return self.ty();
        }
        self.lexer.advance();
        match self.old_alias_type(&mut global)? {
            Some(pointer) => Ok(self.module.pointee(pointer).unwrap_or(Type::I8)),
            None => self.ty(),
        }
    }

    /// After `alias`: the type of the pointer, if the alias names no other, as before 3.8. Moves only past a linkage.
    pub fn old_alias_type(&mut self, global: &mut Global) -> Result<Option<Type>> {
        if !self.is_typed() {
            let is_old = self.at_untyped_target() || Linkage::from_name(self.lexer.peek_word()).is_some();
            return if is_old && self.scope.pointers == Pointers::Opaque {
                fail(self.lexer.start, TYPED_POINTER)
            } else {
                Ok(None)
            };
        }
        if let Some(linkage) = self.lexer.eat_keyword(Linkage::from_name).or_else(|| self.old_linkage(global)) {
            self.note_removed_syntax();
            global.linkage = linkage;
            global.dso_local = crate::keywords::is_implicitly_dso_local(global);
        }
        let start = self.lexer.start;
        let ty = match self.lexer.peek_word() {
            b"getelementptr" => self.type_of_gep()?,
            _ if self.at_untyped_target() => self.skip_to_result_type().and_then(|()| self.ty())?,
            _ => self.ty()?,
        };
        let is_old = self.lexer.token != Token::Comma;
        self.lexer.seek(start);
        self.require(!is_old || ty.is_ptr(), start, "a pointer", ty)?;
        Ok(is_old.then_some(ty))
    }

    /// The type of a constant `getelementptr` whose base is not known yet.
    fn type_of_gep(&mut self) -> Result<Type> {
        let start = self.take(self.lexer.start);
        self.lexer.eat_word("inbounds");
        self.lexer.expect(Token::OpenParen)?;
        let first = self.ty()?;
        let base = if self.lexer.eat(Token::Comma) { self.ty()? } else { first };
        let source = self.module.pointee(base).unwrap_or(first);
        let mut walk = GepWalk::new(self.module, source, base).or_else(|cause| fail(start, cause))?;
        self.skip_value();
        while self.lexer.eat(Token::Comma) {
            walk.step(self.module, self.typed_constant()?).or_else(|cause| fail(start, cause))?;
        }
        Ok(walk.finish(self.module))
    }

    /// Before 3.6, a local value in metadata was wrapped in a node. `start` is at its `!`.
    #[cold]
    pub fn local_node(&mut self, start: usize) -> Result<Value> {
        self.lexer.seek(start);
        self.lexer.expect(Token::Exclamation)?;
        self.lexer.expect(Token::OpenBrace)?;
        let value = self.typed_value()?.1;
        // Only debug information had more, and that is too old to be kept.
        while !matches!(self.lexer.token, Token::CloseBrace | Token::End) {
            skip(&mut self.lexer, self.scope.source);
        }
        self.lexer.expect(Token::CloseBrace)?;
        self.note_removed_syntax();
        Ok(value)
    }

    /// Skips a field that debug information once had, and says whether it is one.
    pub fn old_field(&mut self, kind: NodeKind, name: &[u8]) -> bool {
        use NodeKind::*;
        match (kind, name) {
            (DINamespace, b"file" | b"line") | (DIModule, b"isysroot") | (DICompileUnit, b"gnuPubnames") => {}
            (DICompileUnit, b"subprograms")
            | (DISubprogram, b"function")
            | (DILocalVariable, b"tag")
            | (DIGlobalVariable, b"variable" | b"expr") => {
                (self.findings.debug_info, self.findings.broken_debug_info) = (true, true);
            }
            _ => return false,
        }
        while !matches!(self.lexer.token, Token::Comma | Token::CloseParen | Token::End) {
            skip(&mut self.lexer, self.scope.source);
        }
        true
    }

    /// A constant expression that later releases removed, after its opcode at `start`.
    #[cold]
    pub fn retired_expression(&mut self, opcode: Opcode, start: usize) -> Result<Value> {
        use Opcode::*;
        let m = self.module;
        if inbounds_dialect::history::expression_retired(opcode).is_none() {
            return fail(start, format!("expected a value, but '{}' is not a constant expression", opcode.name()));
        }
        self.findings.retired_expressions = true;
        let mut operation = Operation::new(opcode, Type::VOID);
        operation = match opcode {
            Mul | Shl => operation.with_flags(self.flags(Flags::NUW | Flags::NSW)),
            UDiv | SDiv | LShr | AShr => operation.with_flags(self.flags(Flags::EXACT)),
            ICmp | FCmp => {
                let found = self.lexer.eat_keyword(|word| match opcode {
                    ICmp => IntPredicate::from_name(word).map(|predicate| Operation::icmp(predicate, Type::VOID)),
                    _ => FloatPredicate::from_name(word).map(|predicate| Operation::fcmp(predicate, Type::VOID)),
                });
                found.ok_or_else(|| self.lexer.unexpected("a predicate"))?
            }
            _ => operation,
        };
        self.lexer.expect(Token::OpenParen)?;
        let mut operands: Vec<Typed> = vec![self.typed_constant()?];
        let target = if opcode.is_cast() { Some(self.cast_target(opcode, operands[0].0)?.1) } else { None };
        let value_count = if opcode == InsertValue { 2 } else { 1 };
        while self.lexer.eat(Token::Comma) {
            operands.push(match opcode {
                ExtractValue | InsertValue if operands.len() >= value_count => {
                    (Type::I32, m.int(Type::I32, self.lexer.natural_u32()?.into()))
                }
                _ => self.typed_constant()?,
            });
        }
        self.lexer.expect(Token::CloseParen)?;
        let ty = target.filter(|_| operands.len() == 1).or_else(|| result_type(m, opcode, &operands));
        let Some(ty) = ty else { return fail(start, format!("these operands do not suit '{}'", opcode.name())) };
        Ok(inbounds_dialect::fold::operation(
            m,
            operation.with_type(ty),
            operands.iter().map(|operand| operand.1).collect(),
        ))
    }
}
