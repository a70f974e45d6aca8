//! Comdats, and a first look at each global: its name, kind and address space are all that its users need.

use inbounds_ir::{Comdat, ComdatKind, FunctionInfo, Global, GlobalKind, Module, Sym, Type, Value, Variable};

use super::outline::{Span, bracket_end};
use super::reader::{Reader, Scope, checked_name, redefinition};
use crate::diagnostic::{Result, fail};
use crate::lexer::{Lexer, Token};

pub fn define_comdats(module: &Module, scope: &mut Scope, spans: &[Span]) -> Result<()> {
    for span in spans {
        let first = Lexer::new(scope.source, span.start as usize);
        let name = module.sym(checked_name(&first)?);
        let mut lexer = first.clone();
        lexer.advance();
        lexer.advance();
        lexer.expect_word("comdat")?;
        let old = |word: &[u8]| (word == b"noduplicates").then_some(ComdatKind::NoDeduplicate);
        let kind = lexer
            .eat_keyword(|word| ComdatKind::from_name(word).or(old(word)))
            .ok_or_else(|| lexer.unexpected("a kind of comdat"))?;
        span.expect_end(&lexer)?;
        if scope.comdats.insert(name, Comdat { name, kind }).is_some() {
            return Err(redefinition(&first));
        }
    }
    Ok(())
}

/// Moves past one token, or past a whole bracket.
pub fn skip(lexer: &mut Lexer, source: &[u8]) {
    match lexer.token {
        Token::OpenParen | Token::OpenBrace | Token::OpenBracket => {
            lexer.seek(bracket_end(source, lexer.start).unwrap_or(source.len()));
        }
        _ => lexer.advance(),
    }
}

/// A lexer at the name that a global's item defines.
pub fn find_name<'s>(source: &'s [u8], span: Span) -> Result<Lexer<'s>> {
    let mut lexer = Lexer::new(source, span.start as usize);
    while !matches!(lexer.token, Token::GlobalName | Token::GlobalNumber) && lexer.start < span.end as usize {
        skip(&mut lexer, source);
    }
    if lexer.start < span.end as usize { Ok(lexer) } else { fail(span.start as usize, "this function has no '@' name") }
}

pub fn declare_globals(module: &mut Module, scope: &mut Scope, spans: &[Span]) -> Result<()> {
    let mut next_number = 0;
    let mut reader = Reader::new(module, scope);
    let mut stubs = Vec::with_capacity(spans.len());
    for &span in spans {
        reader.lexer.seek(span.start as usize);
        let is_function = matches!(reader.lexer.peek_word(), b"define" | b"declare");
        let name = if is_function { find_name(scope.source, span)? } else { reader.lexer.clone() };
        if is_function {
            reader.lexer.seek(name.end());
        }
        let (kind, address_space) = if is_function { reader.function_stub()? } else { reader.variable_stub()? };
        let value_type = if reader.is_typed() { reader.stub_type(span, &kind)? } else { Type::VOID };
        stubs.push((name.start, kind, address_space, value_type));
    }
    for (start, kind, address_space, value_type) in stubs {
        let lexer = Lexer::new(scope.source, start);
        let is_numbered = lexer.token == Token::GlobalNumber;
        let name = if is_numbered || lexer.token == Token::Word { Sym::EMPTY } else { module.sym(lexer.decoded()) };
        let id = module.add_global(Global { address_space, ..Global::new(name, value_type, kind) });
        let entry = (id, module.constant_type(id.into()));
        if !name.is_empty() {
            scope.globals.define(&lexer, entry)?;
            continue;
        }
        let number = if is_numbered { lexer.number } else { next_number };
        if !(next_number..=u32::MAX.into()).contains(&number) {
            return fail(start, format!("this global's number must be from {next_number} to {}", u32::MAX));
        }
        scope.globals.define_number(number, entry);
        next_number = number + 1;
    }
    Ok(())
}

impl Reader<'_> {
    fn function_stub(&mut self) -> Result<(GlobalKind, u32)> {
        if self.lexer.token != Token::OpenParen {
            return Err(self.lexer.unexpected("'('"));
        }
        skip(&mut self.lexer, self.scope.source);
        self.unnamed_addr();
        let address_space = self.address_space()?.unwrap_or(self.module.layout.program_address_space);
        Ok((GlobalKind::Function(FunctionInfo::default()), address_space))
    }

    fn variable_stub(&mut self) -> Result<(GlobalKind, u32)> {
        self.skip_global_name();
        self.qualifiers(&mut Global::new(Sym::EMPTY, Type::VOID, GlobalKind::Erased))?;
        let kind = match self.lexer.peek_word() {
            b"alias" => GlobalKind::Alias(Value::NONE),
            b"ifunc" => GlobalKind::IFunc(Value::NONE),
            _ => return Ok((GlobalKind::Variable(Variable::default()), self.address_space()?.unwrap_or(0))),
        };
        self.lexer.advance();
        if let Some(pointer) = self.old_alias_type(&mut Global::new(Sym::EMPTY, Type::VOID, GlobalKind::Erased))? {
            return Ok((kind, self.module.pointer_space(pointer)));
        }
        self.ty()?;
        self.comma()?;
        let start = self.lexer.start;
        if self.at_untyped_target() {
            self.skip_to_result_type()?;
        }
        let ty = self.ty()?;
        self.require(ty.is_ptr(), start, "a pointer", ty)?;
        Ok((kind, self.module.pointer_space(ty)))
    }

    /// Whether an alias's target is an expression that is written without a type before it.
    pub fn at_untyped_target(&self) -> bool {
        matches!(self.lexer.peek_word(), b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr")
    }

    /// The type of a `getelementptr` follows its first comma, and that of a cast follows `to`.
    pub fn skip_to_result_type(&mut self) -> Result<()> {
        let is_gep = self.lexer.at_word("getelementptr");
        while self.lexer.token == Token::Word {
            if self.take(self.lexer.at_word("inrange")) {
                skip(&mut self.lexer, self.scope.source);
            }
        }
        self.lexer.expect(Token::OpenParen)?;
        self.ty()?;
        if is_gep {
            return self.comma();
        }
        while !self.lexer.at_word("to") && !matches!(self.lexer.token, Token::CloseParen | Token::End) {
            skip(&mut self.lexer, self.scope.source);
        }
        self.lexer.expect_word("to")
    }

    /// A use-list order or an entry of a summary. Neither is part of the module, so each is only checked.
    pub fn annotation(&mut self) -> Result<()> {
        if self.lexer.eat(Token::SummaryNumber) {
            self.lexer.advance();
            if !matches!(self.lexer.text, b"gv" | b"module" | b"typeid" | b"flags" | b"blockcount") {
                return Err(self.lexer.unexpected("a kind of summary entry"));
            }
            if !self.lexer.eat(Token::Label) {
                self.lexer.expect(Token::Word)?;
                self.lexer.expect(Token::Colon)?;
            }
            skip(&mut self.lexer, self.scope.source);
            return Ok(());
        }
        if self.take(self.lexer.at_word("uselistorder")) {
            self.typed_constant()?;
        } else {
            let start = self.lexer.start;
            if self.module.global(self.global_reference()?.0).as_function().is_none() {
                return fail(start, "'uselistorder_bb' needs a function");
            }
            self.comma()?;
            self.lexer.expect(Token::LocalName)?;
        }
        self.use_list_permutation().map(drop)
    }

    /// Reads `, { 1, 0 }` and returns the number of indices.
    pub fn use_list_permutation(&mut self) -> Result<usize> {
        self.comma()?;
        let start = self.lexer.start;
        self.lexer.expect(Token::OpenBrace)?;
        let mut indices = Vec::new();
        self.list(Token::CloseBrace, |reader| reader.lexer.natural_u32().map(|index| indices.push(index)))?;
        let changes_nothing = indices.is_sorted();
        indices.sort_unstable();
        if changes_nothing || !indices.iter().copied().eq(0..indices.len() as u32) {
            return fail(start, "a use-list order must be a permutation that changes something");
        }
        Ok(indices.len())
    }
}
