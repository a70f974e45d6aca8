//! Variables, aliases, ifuncs and the headers of functions.

use inbounds_ir::{
    AttrKind, AttrListData, Comdat, DllStorage, Function, FunctionInfo, Global, GlobalId, GlobalKind, Linkage, Sym,
    ThreadLocal, Type, UnnamedAddr, Value, Variable, Visibility,
};

use super::attributes::Place;
use super::outline::Span;
use super::reader::Reader;
use super::types::{Types, can_be_returned};
use crate::diagnostic::{Result, excerpt, fail};
use crate::keywords::{SANITIZERS, value_of};
use crate::lexer::Token;

const CODE_MODELS: [&[u8]; 5] = [b"tiny", b"small", b"kernel", b"medium", b"large"];

impl Reader<'_> {
    /// Completes the stub that the module has for `id`.
    pub fn global(&mut self, id: GlobalId, span: Span) -> Result<(Global, Option<Box<Function>>)> {
        let mut global = self.module.global(id).clone();
        if let Some(stub) = global.as_function().cloned() {
            let body = self.function(id, span, &mut global, stub)?;
            return Ok((global, body));
        }
        let start = self.lexer.start;
        self.skip_global_name();
        let has_linkage = Linkage::from_name(self.lexer.peek_word()).is_some();
        self.qualifiers(&mut global)?;
        if global.as_variable().is_some() {
            // `dllimport` was a linkage before 3.5.
            let is_declaration = (has_linkage || global.dll_storage == DllStorage::Import)
                && matches!(global.linkage, Linkage::External | Linkage::ExternWeak);
            self.variable(&mut global, is_declaration)?;
        } else {
            self.alias(&mut global, start)?;
        }
        Ok((global, None))
    }

    pub fn linkage(&mut self, global: &mut Global) -> Result<()> {
        let start = self.lexer.start;
        let is_old = self.is_typed() || matches!(self.lexer.peek_word(), [b'l', b'i', b'n', b'k', b'e', b'r', ..]);
        global.linkage = self
            .lexer
            .eat_keyword(Linkage::from_name)
            .or_else(|| self.old_linkage(global))
            .unwrap_or(Linkage::External);
        let dso_local =
            self.lexer.eat_keyword(|word| value_of(&[("dso_local", true), ("dso_preemptable", false)], word));
        global.visibility = self.lexer.eat_keyword(Visibility::from_name).unwrap_or(Visibility::Default);
        global.dll_storage = self.lexer.eat_keyword(DllStorage::from_name).unwrap_or(DllStorage::None);
        if dso_local == Some(true) && global.dll_storage == DllStorage::Import {
            return fail(start, "a 'dllimport' symbol cannot be 'dso_local'");
        }
        if global.linkage.is_local() && is_old {
            (global.visibility, global.dll_storage) = (Visibility::Default, DllStorage::None);
        }
        if global.linkage.is_local()
            && (global.visibility, global.dll_storage) != (Visibility::Default, DllStorage::None)
        {
            return fail(start, "a symbol with local linkage cannot have a visibility or a DLL storage class");
        }
        global.dso_local = dso_local == Some(true) || crate::keywords::is_implicitly_dso_local(global);
        Ok(())
    }

    pub fn unnamed_addr(&mut self) -> UnnamedAddr {
        self.lexer.eat_keyword(UnnamedAddr::from_name).unwrap_or(UnnamedAddr::No)
    }

    /// The words between `=` and the kind of a global that is no function.
    pub fn qualifiers(&mut self, global: &mut Global) -> Result<()> {
        self.linkage(global)?;
        if self.lexer.eat_word("thread_local") {
            global.thread_local = ThreadLocal::GeneralDynamic;
            if self.lexer.eat(Token::OpenParen) {
                let model =
                    |word: &[u8]| ThreadLocal::from_name(word).filter(|&model| model > ThreadLocal::GeneralDynamic);
                global.thread_local =
                    self.lexer.eat_keyword(model).ok_or_else(|| self.lexer.unexpected("a thread-local model"))?;
                self.lexer.expect(Token::CloseParen)?;
            }
        }
        global.unnamed_addr = global.unnamed_addr.max(self.unnamed_addr());
        Ok(())
    }

    fn variable(&mut self, global: &mut Global, is_declaration: bool) -> Result<()> {
        self.address_space()?;
        // Before 3.5, this came after the address space.
        global.unnamed_addr = global.unnamed_addr.max(self.unnamed_addr());
        let externally_initialized = self.lexer.eat_word("externally_initialized");
        let is_constant = self.keyword(&[("constant", true), ("global", false)], "'global' or 'constant'")?;
        let start = self.lexer.start;
        let ty = self.ty()?;
        let is_storable = !ty.is_function() && ![Type::LABEL, Type::METADATA, Type::TOKEN, Type::X86_AMX].contains(&ty);
        self.require(is_storable, start, "the type of a variable", ty)?;
        global.value_type = ty;
        let initializer = if is_declaration { None } else { Some(self.constant(ty)?) };
        let mut variable = Variable { initializer, is_constant, externally_initialized, ..Variable::default() };
        while self.lexer.eat(Token::Comma) {
            if self.lexer.token == Token::MetadataName {
                global.metadata.push(self.attachment()?);
            } else if self.lexer.eat_word("code_model") {
                if self.lexer.token == Token::String && !CODE_MODELS.contains(&self.lexer.text) {
                    return Err(self.lexer.unexpected("a code model"));
                }
                variable.code_model = self.string_sym()?;
            } else if let Some(sanitizer) = self.lexer.eat_keyword(|word| value_of(SANITIZERS, word)) {
                variable.sanitizer |= sanitizer;
            } else if !self.placement(global)? {
                return Err(self.lexer.unexpected("a property of a variable"));
            }
        }
        variable.attrs = self.function_attrs()?;
        global.kind = GlobalKind::Variable(variable);
        Ok(())
    }

    /// Reads one of `section`, `partition`, `align` and `comdat`, if one is here.
    fn placement(&mut self, global: &mut Global) -> Result<bool> {
        if self.lexer.eat_word("align") {
            global.align = Some(self.alignment()?);
        } else if self.lexer.eat_word("section") {
            global.section = self.string_sym()?;
        } else if self.lexer.eat_word("partition") {
            global.partition = self.string_sym()?;
        } else if self.lexer.at_word("comdat") {
            global.comdat = Some(self.comdat(global.name)?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn comdat(&mut self, mut name: Sym) -> Result<Comdat> {
        let start = self.take(self.lexer.start);
        if self.lexer.eat(Token::OpenParen) {
            let written = self.lexer.clone();
            self.lexer.expect(Token::ComdatName)?;
            self.lexer.expect(Token::CloseParen)?;
            name = self.module.sym(written.decoded());
        } else if self.lexer.token == Token::ComdatName && self.lexer.next_token() != Token::Equals {
            self.note_removed_syntax();
            name = self.take(self.module.sym(self.lexer.decoded()));
        } else if name.is_empty() {
            return fail(start, "a global without a name must name its comdat");
        }
        let undefined = || fail(start, format!("use of undefined comdat '${}'", excerpt(self.module.text(name))));
        self.scope.comdats.get(&name).copied().map_or_else(undefined, Ok)
    }

    fn alias(&mut self, global: &mut Global, start: usize) -> Result<()> {
        use Linkage::*;
        let is_alias = self.take(self.lexer.at_word("alias"));
        if is_alias && matches!(global.linkage, ExternWeak | Common | Appending) {
            return fail(start, format!("an alias cannot have '{}' linkage", global.linkage.name()));
        }
        if self.old_alias_type(global)?.is_none() {
            self.note_syntax_of(inbounds_ir::Release::v3(8));
            global.value_type = self.ty()?;
            self.comma()?;
        }
        let untyped = if self.at_untyped_target() { self.expression()? } else { None };
        let target = untyped.map_or_else(|| self.typed_constant().map(|typed| typed.1), Ok)?;
        if !self.is_typed() {
            self.require_same(start, Type::ptr(global.address_space), self.module.constant_type(target))?;
        }
        global.kind = if is_alias { GlobalKind::Alias(target) } else { GlobalKind::IFunc(target) };
        while self.lexer.eat(Token::Comma) {
            if !is_alias && self.lexer.token == Token::MetadataName {
                global.metadata.push(self.attachment()?);
            } else {
                self.lexer.expect_word("partition")?;
                global.partition = self.string_sym()?;
            }
        }
        Ok(())
    }

    fn function(
        &mut self,
        id: GlobalId,
        span: Span,
        global: &mut Global,
        mut info: FunctionInfo,
    ) -> Result<Option<Box<Function>>> {
        let is_definition = self.take(self.lexer.at_word("define"));
        if !is_definition {
            self.function_metadata(global)?;
        }
        let start = self.lexer.start;
        self.linkage(global)?;
        let is_allowed = match global.linkage {
            Linkage::External => true,
            Linkage::ExternWeak => !is_definition,
            Linkage::Common | Linkage::Appending => false,
            _ => is_definition,
        };
        if !is_allowed {
            let kind = if is_definition { "definition" } else { "declaration" };
            return fail(start, format!("a function's {kind} cannot have '{}' linkage", global.linkage.name()));
        }
        info.convention = self.convention()?;
        let mut attrs = AttrListData { result: self.value_attrs(Place::Result)?, ..AttrListData::default() };
        let start = self.lexer.start;
        let result = self.result_type()?;
        self.require(can_be_returned(result), start, "a result type", result)?;
        self.global_name()?;
        let (params, variadic) = self.params(&mut attrs)?;
        if !result.is_void() && self.module.attrs(attrs.param(0)).has(AttrKind::SRet) {
            return fail(start, "a function with an 'sret' parameter must return 'void'");
        }
        global.value_type = self.module.function_type(result, &params, variadic);
        global.unnamed_addr = global.unnamed_addr.max(self.unnamed_addr());
        self.address_space()?;

        attrs.function = self.function_attrs()?;
        global.align = self.module.attrs(attrs.function).align();
        attrs.function = self.module.without_attrs(attrs.function, &[AttrKind::Align]);
        if self.module.attrs(attrs.function).has(AttrKind::Builtin) {
            return fail(start, "only a call can have the attribute 'builtin'");
        }
        info.attrs = self.module.attr_list(attrs);
        while self.placement(global)? {}
        if self.lexer.eat_word("gc") {
            info.gc = self.string_sym()?;
        }
        info.prefix = self.constant_after("prefix")?;
        info.prologue = self.constant_after("prologue")?;
        info.personality = self.constant_after("personality")?;
        let mut body = None;
        if is_definition {
            self.function_metadata(global)?;
            body = Some(self.body(id, span, global.value_type)?);
        }
        info.personality = info.personality.or(self.locals.personality.take());
        global.kind = GlobalKind::Function(info);
        Ok(body)
    }

    fn global_name(&mut self) -> Result<()> {
        if self.lexer.eat(Token::GlobalNumber) { Ok(()) } else { self.lexer.expect(Token::GlobalName) }
    }

    fn function_metadata(&mut self, global: &mut Global) -> Result<()> {
        while self.lexer.token == Token::MetadataName {
            global.metadata.push(self.attachment()?);
        }
        Ok(())
    }

    fn constant_after(&mut self, word: &str) -> Result<Option<Value>> {
        Ok(if self.lexer.eat_word(word) { Some(self.typed_constant()?.1) } else { None })
    }

    /// Reads the parameters, which become the first local values.
    pub fn params(&mut self, attrs: &mut AttrListData) -> Result<(Types, bool)> {
        let (mut params, mut variadic) = (Types::new(), false);
        self.locals.reset();
        self.lexer.expect(Token::OpenParen)?;
        self.list(Token::CloseParen, |reader| {
            if variadic {
                return Err(reader.lexer.unexpected("nothing after '...'"));
            }
            variadic = reader.lexer.eat(Token::Ellipsis);
            if variadic {
                return Ok(());
            }
            let ty = reader.param_type()?;
            attrs.params.push(reader.value_attrs(Place::Param)?);
            if reader.lexer.token == Token::LocalNumber {
                reader.note_syntax_of(inbounds_ir::Release::v(10));
            }
            let name = reader.definition_name(Token::LocalName, Token::LocalNumber)?;
            reader.locals.define_argument(name, ty)?;
            params.push(ty);
            Ok(())
        })?;
        Ok((params, variadic))
    }
}
