//! Constants and constant expressions.

use inbounds_ir::{Flags, GlobalId, GlobalKind, Int, Opcode, Operation, Type, TypeKind, Value};

use super::reader::{Filler, Reader, checked_name, undefined};
use crate::diagnostic::{Error, Result, fail};
use crate::lexer::Token;
use inbounds_dialect::fold;
use inbounds_ir::typing::{self, GepWalk, Typed};

impl Reader<'_> {
    #[inline]
    pub fn typed_constant(&mut self) -> Result<Typed> {
        let ty = self.ty()?;
        Ok((ty, self.constant(ty)?))
    }

    pub fn constant(&mut self, ty: Type) -> Result<Value> {
        match (self.lexer.token, ty.int_width()) {
            (Token::Natural | Token::Negative, Some(width)) => Ok(self.module.const_int(self.int(width)?)),
            (Token::GlobalName | Token::GlobalNumber, _) => {
                let start = self.lexer.start;
                let (id, own_type) = self.global_reference()?;
                self.require_same(start, ty, own_type)?;
                Ok(id.into())
            }
            _ => self.other_constant(ty),
        }
    }

    #[inline]
    pub fn global_reference(&mut self) -> Result<(GlobalId, Type)> {
        if !matches!(self.lexer.token, Token::GlobalName | Token::GlobalNumber) {
            return Err(self.lexer.unexpected("a global name"));
        }
        let found = self.scope.globals.get(&self.lexer).ok_or_else(|| undefined(&self.lexer, "global"))?;
        Ok(self.take(found))
    }

    fn not_of_type(&self, ty: Type) -> Error {
        self.lexer.unexpected(&format!("a constant of the type {}", self.show(ty)))
    }

    #[inline(never)]
    fn other_constant(&mut self, ty: Type) -> Result<Value> {
        let start = self.lexer.start;
        let is_opaque = ty.is_struct() && self.module.member_count(ty).is_none();
        let has_values = !is_opaque && !ty.is_function() && ![Type::VOID, Type::LABEL, Type::METADATA].contains(&ty);
        let filler = match self.lexer.peek_word() {
            b"true" if ty == Type::I1 => return Ok(self.take(Value::TRUE)),
            b"false" if ty == Type::I1 => return Ok(self.take(Value::FALSE)),
            b"null" if ty.is_ptr() => Filler::Zero,
            b"none" if ty == Type::TOKEN => Filler::Zero,
            b"zeroinitializer" if has_values && inbounds_dialect::reading::has_zero(self.module, ty) => Filler::Zero,
            b"undef" if has_values => Filler::Undef,
            b"poison" if has_values => Filler::Poison,
            b"c" => {
                self.lexer.advance();
                let value = self.module.bytes(&self.lexer.string()?);
                self.require_same(start, ty, self.module.constant_type(value))?;
                return Ok(value);
            }
            _ => return self.nested(|reader| reader.compound_constant(ty)),
        };
        self.lexer.advance();
        Ok(*self.caches.fillers.entry((filler, ty)).or_insert_with(|| match filler {
            Filler::Zero => self.module.zero(ty),
            Filler::Undef => self.module.undef(ty),
            Filler::Poison => self.module.poison(ty),
        }))
    }

    fn compound_constant(&mut self, ty: Type) -> Result<Value> {
        let (module, start) = (self.module, self.lexer.start);
        match (self.lexer.token, module.kind(ty)) {
            (_, TypeKind::Int(width)) if self.at_int() => Ok(module.const_int(self.int(width)?)),
            (Token::Decimal | Token::HexFloat, TypeKind::Float(kind)) => Ok(module.const_float(self.float(kind)?)),
            (Token::OpenBracket, TypeKind::Array { len, .. }) => {
                let array = self.members(ty, Token::CloseBracket)?;
                Ok(if len == 0 { module.poison(ty) } else { array })
            }
            (Token::Less, TypeKind::Vector { scalable: false, .. }) => self.members(ty, Token::Greater),
            (Token::OpenBrace, TypeKind::Struct(data)) if !data.is_packed() => self.members(ty, Token::CloseBrace),
            (Token::Less, TypeKind::Struct(data))
                if data.is_packed() && self.lexer.next_token() == Token::OpenBrace =>
            {
                self.lexer.advance();
                let value = self.members(ty, Token::CloseBrace)?;
                self.lexer.expect(Token::Greater)?;
                Ok(value)
            }
            (Token::Word, TypeKind::Vector { element, .. }) if self.lexer.eat_word("splat") => {
                let (lane_type, lane) = self.parenthesized(Self::typed_constant)?;
                self.require_same(start, element, lane_type)?;
                Ok(module.splat(ty, lane))
            }
            _ => {
                let value = self.expression()?.ok_or_else(|| self.not_of_type(ty))?;
                self.require_same(start, ty, module.constant_type(value))?;
                Ok(value)
            }
        }
    }

    fn members(&mut self, ty: Type, close: Token) -> Result<Value> {
        let start = self.take(self.lexer.start);
        let mut members = Vec::new();
        self.list(close, |reader| {
            let start = reader.lexer.start;
            let (found, member) = reader.typed_constant()?;
            let wanted = reader.module.member_type(ty, members.len() as u64);
            members.push(member);
            reader.require_same(start, wanted.unwrap_or(found), found)
        })?;
        if self.module.member_count(ty) != Some(members.len() as u64) {
            return fail(start, format!("a list of {} members is not of the type {}", members.len(), self.show(ty)));
        }
        Ok(self.module.aggregate(ty, &members))
    }

    /// A constant that starts with a keyword and shows its own type, if there is one here.
    pub fn expression(&mut self) -> Result<Option<Value>> {
        let (module, start) = (self.module, self.lexer.start);
        let word = self.lexer.peek_word();
        if let Some(opcode) = Opcode::from_name(word) {
            return self.operation_on_constants(opcode).map(Some);
        }
        if !matches!(word, b"blockaddress" | b"dso_local_equivalent" | b"no_cfi" | b"ptrauth") {
            return Ok(None);
        }
        self.lexer.advance();
        Ok(Some(match word {
            b"blockaddress" => self.parenthesized(Self::block_address)?,
            b"ptrauth" => self.signed_pointer()?,
            _ => {
                let (id, ty) = self.global_reference()?;
                match (word, &module.global(id).kind) {
                    (b"no_cfi", _) => module.no_cfi(ty, id),
                    (_, GlobalKind::Variable(_)) => return fail(start, "'dso_local_equivalent' needs a function"),
                    _ => module.dso_local_equivalent(ty, id),
                }
            }
        }))
    }

    fn block_address(&mut self) -> Result<Value> {
        let (function, ty) = self.global_reference()?;
        self.comma()?;
        let label = match self.lexer.token {
            Token::LocalName if !self.lexer.text.is_empty() => self.module.sym(checked_name(&self.lexer)?),
            Token::LocalNumber => self.module.sym(format!("\0{}", self.lexer.number)),
            _ => return Err(self.lexer.unexpected("the name of a block")),
        };
        self.findings.block_addresses.push((self.lexer.start, function, label));
        let ty = self.module.pointer_to(Type::I8, self.module.pointer_space(ty));
        Ok(self.take(self.module.block_address(ty, function, label)))
    }

    fn constant_operands(&mut self) -> Result<Vec<Typed>> {
        let mut operands = Vec::new();
        self.lexer.expect(Token::OpenParen)?;
        self.list(Token::CloseParen, |reader| reader.typed_constant().map(|operand| operands.push(operand)))?;
        Ok(operands)
    }

    fn signed_pointer(&mut self) -> Result<Value> {
        let start = self.lexer.start;
        let operands = self.constant_operands()?;
        let is_valid = |(position, &(ty, value)): (usize, &Typed)| match position {
            1 => ty == Type::I32 && self.module.as_int(value).is_some(),
            2 => ty == Type::I64 && self.module.as_int(value).is_some(),
            _ => ty.is_ptr(),
        };
        if !(2..=5).contains(&operands.len()) || !operands.iter().enumerate().all(is_valid) {
            return fail(start, "'ptrauth' takes a pointer, an 'i32' key, and optionally an 'i64' and two pointers");
        }
        let mut parts: Vec<Value> = operands.iter().map(|operand| operand.1).collect();
        while parts.len() > 2 && parts.pop_if(|part| part.is_zero()).is_some() {}
        Ok(self.module.ptr_auth(operands[0].0, &parts))
    }

    fn operation_on_constants(&mut self, opcode: Opcode) -> Result<Value> {
        use Opcode::*;
        let module = self.module;
        let start = self.take(self.lexer.start);
        match opcode {
            Gep => self.constant_gep(),
            Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast => self.parenthesized(|reader| {
                let (from, value) = reader.typed_constant()?;
                let (opcode, to) = reader.cast_target(opcode, from)?;
                Ok(fold::cast(module, opcode, value, to))
            }),
            Add | Sub | Xor => {
                let flags = self.flags(if opcode == Xor { Flags::empty() } else { Flags::NUW | Flags::NSW });
                match *self.constant_operands()? {
                    [(ty, left), (other, right)] if ty == other && module.scalar_type(ty).is_int() => {
                        Ok(fold::binary(module, opcode, flags, left, right))
                    }
                    _ => fail(start, format!("'{}' takes two integers of one type", opcode.name())),
                }
            }
            ExtractElement | InsertElement | ShuffleVector => {
                let operands = self.constant_operands()?;
                let ty = typing::vector_operation(module, opcode, &operands).or_else(|cause| fail(start, cause))?;
                let mut values: Vec<Value> = operands.iter().map(|operand| operand.1).collect();
                if opcode == ShuffleVector {
                    values[2] = typing::canonical_mask(module, operands[2]);
                }
                Ok(fold::vector_operation(module, opcode, ty, &values))
            }
            _ => self.retired_expression(opcode, start),
        }
    }

    /// Reads `to TYPE`. Before 3.4, a `bitcast` could change the address space.
    #[inline]
    pub fn cast_target(&mut self, opcode: Opcode, from: Type) -> Result<(Opcode, Type)> {
        self.lexer.expect_word("to")?;
        let start = self.lexer.start;
        let to = self.ty()?;
        if !typing::is_valid_cast(self.module, opcode, from, to) {
            if opcode == Opcode::BitCast
                && self.is_typed()
                && typing::is_valid_cast(self.module, Opcode::AddrSpaceCast, from, to)
            {
                self.note_removed_syntax();
                return Ok((Opcode::AddrSpaceCast, to));
            }
            return fail(start, format!("'{}' cannot cast {} to {}", opcode.name(), self.show(from), self.show(to)));
        }
        Ok((opcode, to))
    }

    fn constant_gep(&mut self) -> Result<Value> {
        let module = self.module;
        let flags = self.flags(Flags::INBOUNDS | Flags::NUW);
        let range_start = self.lexer.start;
        let limits = |reader: &mut Self| Ok([reader.whole_int()?, reader.comma().and_then(|()| reader.whole_int())?]);
        let limits = if self.lexer.eat_word("inrange") { Some(self.parenthesized(limits)?) } else { None };
        self.lexer.expect(Token::OpenParen)?;
        let first = self.ty()?;
        let states_source = self.lexer.eat(Token::Comma);
        let start = self.lexer.start;
        let (source, base_type) = if states_source { (first, self.ty()?) } else { (self.implied_type(first)?, first) };
        let base = self.constant(base_type)?;
        let mut walk = GepWalk::new(module, source, base_type).or_else(|cause| fail(start, cause))?;
        let mut operands = vec![base];
        while self.lexer.eat(Token::Comma) {
            // Up to release 18, the range was marked on an index. It only informs the optimizer.
            self.lexer.eat_word("inrange");
            let start = self.lexer.start;
            let index = self.typed_constant()?;
            walk.step(module, index).or_else(|cause| fail(start, cause))?;
            operands.push(index.1);
        }
        self.lexer.expect(Token::CloseParen)?;
        let width = module.index_width(module.scalar_type(base_type));
        let in_range: Option<(Int, Int)> = limits.map(|limits| limits.map(|limit| limit.sext_or_trunc(width)).into());
        if in_range.as_ref().is_some_and(|(low, high)| low.sge(high)) {
            return fail(range_start, "the end of 'inrange' must be greater than its start");
        }
        Ok(fold::gep(module, Operation::gep(source, walk.finish(module)).with_flags(flags), operands, in_range))
    }
}
