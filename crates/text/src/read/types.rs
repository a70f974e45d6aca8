//! Types, and the definitions of named ones.

use inbounds_dialect::reading::{can_be_member, share_structs, type_depth};
pub use inbounds_dialect::reading::{can_be_passed, can_be_returned};
use inbounds_ir::{Module, Sym, TargetType, Type, TypeKind};
use smallvec::SmallVec;

use super::MAX_NESTING;
use super::outline::Span;
use super::reader::{Map, Pointers, Reader, Scope, Table, checked_name, undefined};
use crate::diagnostic::{Result, fail};
use crate::keywords::{FLOAT_TYPES, value_of};
use crate::lexer::{Lexer, Token};

/// How many types an alias may stand for. Aliases are printed in full, and each could double the one before.
const MAX_ALIAS_SIZE: u32 = 4096;

/// The cause of the error that asks for a reading with typed pointers.
pub const TYPED_POINTER: &str = "a typed pointer";

/// How many stars and parameter lists may follow one type.
const MAX_SUFFIXES: u32 = 32;

pub type Types = SmallVec<[Type; 8]>;

impl Reader<'_> {
    /// Any type but `void`.
    #[inline]
    pub fn ty(&mut self) -> Result<Type> {
        let start = self.lexer.start;
        let ty = self.result_type()?;
        if ty.is_void() { fail(start, "only a function's result can be 'void'") } else { Ok(ty) }
    }

    pub fn result_type(&mut self) -> Result<Type> {
        let ty = match *self.lexer.peek_word() {
            [b'p', b't', b'r'] => {
                self.lexer.advance();
                if !matches!(self.lexer.token, Token::Word | Token::OpenParen | Token::Star) {
                    return Ok(Type::PTR);
                }
                let ty = Type::ptr(self.address_space()?.unwrap_or(0));
                if self.lexer.token == Token::Star {
                    return fail(self.lexer.start, "'ptr*' is not a type; write 'ptr'");
                }
                ty
            }
            [b'i', digit @ b'1'..=b'9'] => self.take(Type::int((digit - b'0').into())),
            [b'i', tens @ b'1'..=b'9', units @ b'0'..=b'9'] => {
                self.take(Type::int(((tens - b'0') * 10 + (units - b'0')).into()))
            }
            [b'v', b'o', b'i', b'd'] => self.take(Type::VOID),
            _ => self.other_type()?,
        };
        if matches!(self.lexer.token, Token::OpenParen | Token::Star) || self.lexer.at_word("addrspace") {
            return self.type_suffixes(ty);
        }
        Ok(ty)
    }

    /// Moves past the current token, which stands for `meaning`.
    #[inline(always)]
    pub fn take<T>(&mut self, meaning: T) -> T {
        self.lexer.advance();
        meaning
    }

    #[inline(never)]
    fn other_type(&mut self) -> Result<Type> {
        let ty = match (self.lexer.token, self.lexer.text) {
            (Token::LocalName | Token::LocalNumber, _) => {
                self.scope.types.get(&self.lexer).ok_or_else(|| undefined(&self.lexer, "type"))?
            }
            (Token::OpenBracket | Token::OpenBrace, _) => return self.bracketed_type(),
            (Token::Less, _) if self.lexer.next_token() != Token::OpenBrace => return self.nested(Self::vector_type),
            (Token::Less, _) => return self.nested(Self::literal_struct),
            (Token::Word, b"target") => return self.nested(Self::target_type),
            (Token::Word, b"label") => Type::LABEL,
            (Token::Word, b"metadata") => Type::METADATA,
            (Token::Word, b"token") => Type::TOKEN,
            (Token::Word, b"x86_amx") => Type::X86_AMX,
            (Token::Word, b"x86_mmx") => self.module.vector_type(Type::I64, 1, false),
            (Token::Word, [b'i', digits @ ..]) if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => {
                match Lexer::new(digits, 0).number {
                    width @ 1.. if width <= Type::MAX_INT_WIDTH.into() => Type::int(width as u32),
                    _ => return fail(self.lexer.start, format!("an integer has 1 to {} bits", Type::MAX_INT_WIDTH)),
                }
            }
            _ => Type::float(
                value_of(FLOAT_TYPES, self.lexer.peek_word()).ok_or_else(|| self.lexer.unexpected("a type"))?,
            ),
        };
        Ok(self.take(ty))
    }

    /// Parameter lists, and the stars of typed pointers.
    #[inline(never)]
    fn type_suffixes(&mut self, mut ty: Type) -> Result<Type> {
        for _ in 0..MAX_SUFFIXES {
            let start = self.lexer.start;
            if self.lexer.token == Token::OpenParen {
                self.require(can_be_returned(ty), start, "a result type", ty)?;
                ty = self.nested(|reader| reader.function_type(ty))?;
            } else if self.lexer.token == Token::Star || self.lexer.at_word("addrspace") {
                self.require(can_be_member(ty) || ty.is_function(), start, "a type that can be pointed to", ty)?;
                let space = self.address_space()?.unwrap_or(0);
                self.lexer.expect(Token::Star)?;
                if self.scope.pointers == Pointers::Opaque {
                    return fail(start, TYPED_POINTER);
                }
                ty = self.module.pointer_to(ty, space);
            } else {
                return Ok(ty);
            }
        }
        fail(self.lexer.start, format!("a type has more stars than the limit of {MAX_SUFFIXES}"))
    }

    fn function_type(&mut self, result: Type) -> Result<Type> {
        self.lexer.advance();
        let (mut params, mut variadic) = (Types::new(), false);
        self.list(Token::CloseParen, |reader| {
            if variadic {
                return Err(reader.lexer.unexpected("nothing after '...'"));
            }
            variadic = reader.lexer.eat(Token::Ellipsis);
            if !variadic {
                params.push(reader.param_type()?);
            }
            Ok(())
        })?;
        Ok(self.module.function_type(result, &params, variadic))
    }

    #[inline]
    pub fn param_type(&mut self) -> Result<Type> {
        let start = self.lexer.start;
        let ty = self.ty()?;
        self.require(can_be_passed(ty), start, "a type that can be passed", ty)?;
        Ok(ty)
    }

    /// An array or a struct. A short one with no other inside is recognized by its text.
    fn bracketed_type(&mut self) -> Result<Type> {
        let text = self.lexer.text_before(*b"]}", 64).filter(|_| self.has_room_to_nest());
        let end = self.lexer.start + text.map_or(0, <[u8]>::len) + 1;
        let text = text.map(|_| &self.scope.source[self.lexer.start..end]);
        if let Some(&ty) = text.and_then(|text| self.caches.spelt_types.get(text)) {
            self.lexer.seek(end);
            return Ok(ty);
        }
        let ty =
            self.nested(if self.lexer.token == Token::OpenBracket { Self::array_type } else { Self::literal_struct })?;
        if let Some(text) = text.filter(|text| {
            memchr::memchr3(b';', b'/', b'"', text).is_none()
                && Lexer::new(self.scope.source, end).start == self.lexer.start
        }) {
            self.caches.spelt_types.insert(text, ty);
        }
        Ok(ty)
    }

    fn literal_struct(&mut self) -> Result<Type> {
        let (fields, packed) = self.struct_body()?;
        Ok(self.module.struct_type(&fields, packed))
    }

    fn array_type(&mut self) -> Result<Type> {
        self.lexer.advance();
        let len = self.lexer.natural(u64::MAX)?;
        self.lexer.expect_word("x")?;
        let start = self.lexer.start;
        let element = self.ty()?;
        self.require(can_be_member(element) && element != Type::X86_AMX, start, "an array's element", element)?;
        self.lexer.expect(Token::CloseBracket)?;
        Ok(self.module.array_type(element, len))
    }

    fn vector_type(&mut self) -> Result<Type> {
        self.lexer.advance();
        let scalable = self.lexer.eat_word("vscale");
        if scalable {
            self.lexer.expect_word("x")?;
        }
        let start = self.lexer.start;
        let len = self.lexer.natural_u32()?;
        if len == 0 {
            return fail(start, "a vector needs at least one element");
        }
        self.lexer.expect_word("x")?;
        let start = self.lexer.start;
        let element = self.ty()?;
        let is_lane = element.is_int() || element.is_float() || element.is_ptr();
        self.require(is_lane, start, "a vector's element", element)?;
        self.lexer.expect(Token::Greater)?;
        Ok(self.module.vector_type(element, len, scalable))
    }

    fn struct_body(&mut self) -> Result<(Types, bool)> {
        let packed = self.lexer.eat(Token::Less);
        self.lexer.expect(Token::OpenBrace)?;
        let mut fields = Types::new();
        self.list(Token::CloseBrace, |reader| {
            let start = reader.lexer.start;
            let field = reader.ty()?;
            fields.push(field);
            reader.require(can_be_member(field), start, "a struct's field", field)
        })?;
        if packed {
            self.lexer.expect(Token::Greater)?;
        }
        Ok((fields, packed))
    }

    fn target_type(&mut self) -> Result<Type> {
        let start = self.take(self.lexer.start);
        self.lexer.expect(Token::OpenParen)?;
        let name = self.string_sym()?;
        let (mut types, mut ints) = (Vec::new(), Vec::new());
        while self.lexer.eat(Token::Comma) {
            if self.lexer.token == Token::Natural || !ints.is_empty() {
                ints.push(self.lexer.natural_u32()?);
            } else {
                types.push(self.result_type()?);
            }
        }
        self.lexer.expect(Token::CloseParen)?;
        let target = TargetType { name, types: types.into(), ints: ints.into() };
        inbounds_dialect::reading::check_target_type(self.module, &target).or_else(|cause| fail(start, cause))?;
        Ok(self.module.target_type(target))
    }

    /// An optional `addrspace(N)`.
    #[inline]
    pub fn address_space(&mut self) -> Result<Option<u32>> {
        if self.lexer.eat_word("addrspace") {
            self.parenthesized(Self::address_space_number).map(Some)
        } else {
            Ok(None)
        }
    }

    fn address_space_number(&mut self) -> Result<u32> {
        let layout = &self.module.layout;
        match (self.lexer.token, self.lexer.text) {
            (Token::String, b"A") => Ok(self.take(layout.alloca_address_space)),
            (Token::String, b"G") => Ok(self.take(layout.globals_address_space)),
            (Token::String, b"P") => Ok(self.take(layout.program_address_space)),
            _ => Ok(self.lexer.natural(Type::MAX_ADDRESS_SPACE.into())? as u32),
        }
    }

    fn skip_type_name(&mut self) -> Result<()> {
        self.lexer.advance();
        self.lexer.advance();
        self.lexer.expect_word("type")
    }
}

/// Defines all named types. Structs may be used anywhere, and other types only below their definition.
pub fn define_all<'s>(module: &Module, scope: &mut Scope<'s>, spans: &[Span]) -> Result<()> {
    let mut structs = Vec::with_capacity(spans.len());
    for span in spans {
        let name = Lexer::new(scope.source, span.start as usize);
        let mut body = name.clone();
        (0..3).for_each(|_| body.advance());
        body.eat(Token::Less);
        let mut identified = None;
        if body.token == Token::OpenBrace || body.at_word("opaque") {
            let sym = if name.token == Token::LocalName { module.sym(checked_name(&name)?) } else { Sym::EMPTY };
            let ty = module.named_struct_type(sym);
            scope.types.define(&name, ty)?;
            identified = Some(ty);
        }
        structs.push(identified);
    }
    let mut sizes = Map::default();
    let mut defined = Vec::with_capacity(spans.len());
    for (&span, identified) in spans.iter().zip(structs) {
        let ty = Reader::new(module, scope).item(span, |reader| {
            reader.skip_type_name()?;
            let Some(ty) = identified else { return reader.ty() };
            if !reader.lexer.eat_word("opaque") {
                let (fields, packed) = reader.struct_body()?;
                module.set_struct_body(ty, &fields, packed);
            }
            Ok(ty)
        })?;
        if identified.is_none() {
            if spelt_size(module, ty, &mut sizes) > MAX_ALIAS_SIZE {
                return fail(span.start as usize, format!("this alias is made of more than {MAX_ALIAS_SIZE} types"));
            }
            scope.types.define(&Lexer::new(scope.source, span.start as usize), ty)?;
        }
        defined.push(ty);
    }
    let mut depths = Default::default();
    for (span, &ty) in spans.iter().zip(&defined) {
        type_depth(module, ty, MAX_NESTING, &mut depths).or_else(|cause| fail(span.start as usize, cause))?;
    }
    // In the order of the text, which decides the names of structs that clash.
    share_structs(module, &mut defined);
    scope.types = Table::new();
    for (span, ty) in spans.iter().zip(defined) {
        scope.types.define(&Lexer::new(scope.source, span.start as usize), ty)?;
    }
    Ok(())
}

/// Earlier aliases are in `known`, so this recurses no deeper than one definition's text.
fn spelt_size(module: &Module, ty: Type, known: &mut Map<Type, u32>) -> u32 {
    if matches!(module.kind(ty), TypeKind::Struct(data) if data.name.is_some()) {
        return 1;
    }
    if let Some(&size) = known.get(&ty) {
        return size;
    }
    let size = module
        .type_parts(ty)
        .chain(module.pointee(ty))
        .fold(1u32, |size, part| size.saturating_add(spelt_size(module, part, known)));
    known.insert(ty, size);
    size
}
