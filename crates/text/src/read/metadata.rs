//! The syntax of metadata: tuples, specialized nodes, attachments and named metadata.

use inbounds_ir::metadata_schema::{FieldSpec, Names, Shown, Syntax, flags};
use inbounds_ir::{Field, Int, Md, NodeKind, Sym};

use super::nodes::Operand;
use super::reader::Reader;
use crate::diagnostic::{Result, excerpt, fail};
use crate::lexer::Token;

impl Reader<'_> {
    /// A node, once all numbered nodes are known.
    #[inline]
    pub fn node(&mut self) -> Result<Md> {
        let is_numbered = self.lexer.token == Token::MetadataNumber;
        match if is_numbered { self.node_reference()? } else { self.node_operand(false)? } {
            Operand::Known(Field::Node(node)) => Ok(node),
            _ => unreachable!("no node waits after the numbered ones are defined"),
        }
    }

    /// `!kind !node`
    #[inline]
    pub fn attachment(&mut self) -> Result<(Sym, Md)> {
        let kind = match (self.lexer.token, self.lexer.text) {
            (Token::MetadataName, b"dbg") => {
                self.findings.debug_info = true;
                Sym::DBG
            }
            (Token::MetadataName, text) => *self.caches.metadata_kinds.entry(text).or_insert_with(|| {
                let kind = self.module.sym(self.lexer.decoded());
                if kind.fixed_metadata_rank().is_none() {
                    self.findings.metadata_kinds.push((self.lexer.start, kind));
                }
                kind
            }),
            _ => return Err(self.lexer.unexpected("a metadata attachment")),
        };
        self.lexer.advance();
        Ok((kind, self.node()?))
    }

    pub fn named_metadata(&mut self) -> Result<(Sym, Vec<Md>)> {
        let name = self.take(self.module.sym(self.lexer.decoded()));
        [Token::Equals, Token::Exclamation, Token::OpenBrace]
            .into_iter()
            .try_for_each(|token| self.lexer.expect(token))?;
        let mut nodes = Vec::new();
        self.list(Token::CloseBrace, |reader| {
            if reader.lexer.token != Token::MetadataNumber && reader.lexer.spelling() != b"!DIExpression" {
                return Err(reader.lexer.unexpected("a metadata number"));
            }
            reader.node().map(|node| nodes.push(node))
        })?;
        Ok((name, nodes))
    }

    pub fn node_operand(&mut self, distinct: bool) -> Result<Operand> {
        match self.lexer.token {
            Token::MetadataNumber => self.node_reference(),
            Token::MetadataName => self.nested(|reader| reader.specialized_node(distinct)),
            Token::Exclamation => {
                self.lexer.advance();
                if self.lexer.token == Token::Natural && !distinct {
                    return self.node_reference();
                }
                let base = self.pending.stack.len();
                self.nested(Self::operand_list)?;
                Ok(self.finish_node(NodeKind::Tuple, distinct, base))
            }
            _ => Err(self.lexer.unexpected("a metadata node")),
        }
    }

    /// Reads `{ ... }` onto the stack.
    fn operand_list(&mut self) -> Result<()> {
        self.lexer.expect(Token::OpenBrace)?;
        self.list(Token::CloseBrace, |reader| reader.metadata().map(|operand| reader.pending.stack.push(operand)))
    }

    /// Any metadata that may stand in a node, or `null`.
    #[inline]
    fn metadata(&mut self) -> Result<Operand> {
        let field = match self.lexer.token {
            Token::MetadataNumber => return self.node_reference(),
            Token::Exclamation if self.lexer.next_token() == Token::String => {
                self.lexer.advance();
                Field::Str(self.string_sym()?)
            }
            Token::Exclamation | Token::MetadataName => return self.node_operand(false),
            _ if self.lexer.at_word("null") => self.take(Field::Null),
            _ if self.lexer.at_word("metadata") => {
                self.lexer.advance();
                return self.nested(Self::metadata);
            }
            _ => Field::Value(self.typed_constant()?.1),
        };
        Ok(Operand::Known(field))
    }

    fn specialized_node(&mut self, distinct: bool) -> Result<Operand> {
        let start = self.lexer.start;
        let kind = match NodeKind::from_name(self.lexer.text) {
            Some(NodeKind::DIArgList) => return fail(start, "'!DIArgList' can only be the value of a debug record"),
            Some(kind) => kind,
            None if self.lexer.text == b"MDLocation" => NodeKind::DILocation,
            None => return Err(self.lexer.unexpected("a kind of metadata node")),
        };
        self.lexer.advance();
        self.lexer.expect(Token::OpenParen)?;
        let base = self.pending.stack.len();
        if kind == NodeKind::DIExpression {
            self.list(Token::CloseParen, Self::expression_element)?;
        } else {
            self.fields(kind, base, start)?;
            // Release 3.7 did not ask for `distinct` yet. The verifier finds fault with such a node, and it is dropped.
            self.check_node(kind, distinct || self.is_typed(), base).or_else(|cause| fail(start, cause))?;
        }
        Ok(self.finish_node(kind, distinct, base))
    }

    fn expression_element(&mut self) -> Result<()> {
        let name = |word: &[u8]| Names::Operation.number(word).or_else(|| Names::Encoding.number(word));
        let field = match self.lexer.eat_keyword(name) {
            Some(number) => Field::Int(number),
            None if self.at_int() => self.module.int_field(self.lexer.natural(u64::MAX)?),
            None => return Err(self.lexer.unexpected("a DWARF operation or a number")),
        };
        self.pending.stack.push(Operand::Known(field));
        Ok(())
    }

    /// Reads the fields into one slot each, from `base` on.
    fn fields(&mut self, kind: NodeKind, base: usize, start: usize) -> Result<()> {
        let specs = kind.fields();
        let absent = |spec: &FieldSpec| if spec.absent_is_null() { Field::Null } else { Field::Int(spec.default) };
        self.pending.stack.extend(specs.iter().map(|spec| Operand::Known(absent(spec))));
        let (mut seen, mut next) = (0u32, 0);
        let mut old_flags = flags::SP_DEFINITION;
        self.list(Token::CloseParen, |reader| {
            let (name, start) = (reader.lexer.text, reader.lexer.start);
            reader.lexer.expect(Token::Label)?;
            // Fields mostly come in the order of their slots.
            let Some(slot) = (next..specs.len()).chain(0..next).find(|&slot| specs[slot].name.as_bytes() == name)
            else {
                return reader.unlisted_field(kind, name, start, base, &mut old_flags);
            };
            if seen & 1 << slot != 0 {
                return fail(start, format!("the field '{}' is given twice", specs[slot].name));
            }
            (seen, next) = (seen | 1 << slot, slot + 1);
            reader.pending.stack[base + slot] = reader.field(&specs[slot])?;
            Ok(())
        })?;
        if let Some((_, spec)) = specs.iter().enumerate().find(|(slot, spec)| spec.required && seen & 1 << slot == 0) {
            return fail(start, format!("the field '{}' is missing", spec.name));
        }
        const SP_FLAGS: usize = NodeKind::DISubprogram.slot("spFlags");
        if kind == NodeKind::DISubprogram && seen & 1 << SP_FLAGS == 0 {
            self.pending.stack[base + SP_FLAGS] = Operand::Known(Field::Int(old_flags));
        }
        Ok(())
    }

    /// A field without a slot: a generic node's operands, or a field of an old release.
    #[cold]
    fn unlisted_field(
        &mut self,
        kind: NodeKind,
        name: &[u8],
        start: usize,
        base: usize,
        old_flags: &mut u32,
    ) -> Result<()> {
        let flag = match (kind, name) {
            (NodeKind::GenericDINode, b"operands") => return self.operand_list(),
            (NodeKind::DISubprogram, b"virtuality") => {
                *old_flags |= self.named_number(Names::Virtuality)?;
                return Ok(());
            }
            (NodeKind::DISubprogram, b"variables") => {
                self.pending.stack[base + const { NodeKind::DISubprogram.slot("retainedNodes") }] = self.metadata()?;
                return Ok(());
            }
            _ if self.old_field(kind, name) => return Ok(()),
            (NodeKind::DISubprogram, b"isLocal") => flags::SP_LOCAL_TO_UNIT,
            (NodeKind::DISubprogram, b"isDefinition") => flags::SP_DEFINITION,
            (NodeKind::DISubprogram, b"isOptimized") => flags::SP_OPTIMIZED,
            _ => return fail(start, format!("'!{}' has no field '{}'", kind.name(), excerpt(name))),
        };
        *old_flags = *old_flags & !flag | if self.boolean()? { flag } else { 0 };
        Ok(())
    }

    fn boolean(&mut self) -> Result<bool> {
        self.keyword(&[("false", false), ("true", true)], "'true' or 'false'")
    }

    fn named_number(&mut self, names: Names) -> Result<u32> {
        match self.lexer.eat_keyword(|word| names.number(word)) {
            Some(number) => Ok(number),
            None if self.at_int() && names != Names::ChecksumKind => {
                Ok(self.lexer.natural(names.limit().into())? as u32)
            }
            None => Err(self.lexer.unexpected("a name that this field can have")),
        }
    }

    #[inline]
    fn field(&mut self, spec: &FieldSpec) -> Result<Operand> {
        let (module, start) = (self.module, self.lexer.start);
        Ok(Operand::Known(match spec.syntax {
            Syntax::NonNullNode | Syntax::SignedOrNode
                if self.lexer.at_word("null") && (spec.syntax == Syntax::NonNullNode || spec.name == "count") =>
            {
                return fail(start, format!("the field '{}' cannot be null", spec.name));
            }
            Syntax::Node | Syntax::NonNullNode => return self.metadata(),
            Syntax::UnsignedOrNode | Syntax::SignedOrNode if !self.at_int() => {
                return Ok(match self.metadata()? {
                    Operand::Known(Field::Null) if !spec.absent_is_null() => Operand::Known(Field::Int(0)),
                    operand => operand,
                });
            }
            Syntax::Unsigned(bits) => module.int_field(self.lexer.natural(u64::MAX >> (64 - bits))?),
            Syntax::UnsignedOrNode => module.int_field(self.lexer.natural(u64::MAX)?),
            Syntax::SignedOrNode => module.int_field(self.lexer.signed()? as u64),
            Syntax::Signed(bits) => match self.lexer.signed()? {
                number if matches!(number >> (bits - 1), 0 | -1) => module.int_field(number as u64),
                _ => return fail(start, format!("this number does not fit in {bits} bits")),
            },
            Syntax::BigInt => match inbounds_dialect::reading::big_field(module, &self.whole_int()?) {
                Some(field) => field,
                None => return fail(start, format!("this number has more than {} bits", Int::MAX_WIDTH)),
            },
            Syntax::String => match self.lexer.string()? {
                text if text.is_empty() && spec.shown != Shown::IfPresent => Field::Null,
                text => Field::Str(module.sym(text)),
            },
            Syntax::Bool => Field::Int(self.boolean()?.into()),
            Syntax::Named(names) => Field::Int(self.named_number(names)?),
            Syntax::Flags(names) => {
                let mut bits = self.named_number(names)?;
                while self.lexer.eat(Token::Bar) {
                    bits |= self.named_number(names)?;
                }
                Field::Int(bits)
            }
        }))
    }

    /// Applies the rules that span several fields.
    fn check_node(&self, kind: NodeKind, distinct: bool, base: usize) -> std::result::Result<(), &'static str> {
        use NodeKind::*;
        let field =
            |slot: usize| if let Operand::Known(field) = self.pending.stack[base + slot] { field } else { Field::Null };
        macro_rules! field {
            ($kind:ident $name:literal) => {
                field(const { $kind.slot($name) })
            };
        }
        let is_negative = |field| matches!(field, Field::Wide(value) if self.module.as_int(value).is_some_and(|int| int.is_negative()));
        match kind {
            DICompileUnit | DIAssignID if !distinct => Err("this node must be 'distinct'"),
            DISubprogram
                if !distinct
                    && matches!(field!(DISubprogram "spFlags"), Field::Int(bits) if bits & flags::SP_DEFINITION != 0) =>
            {
                Err("a subprogram that is a definition must be 'distinct'")
            }
            DICompileUnit => match (field!(DICompileUnit "language"), field!(DICompileUnit "sourceLanguageName")) {
                (Field::Int(_), Field::Null) if field!(DICompileUnit "sourceLanguageVersion") == Field::Int(0) => {
                    Ok(())
                }
                (Field::Null, Field::Int(_)) => Ok(()),
                _ => Err("a compile unit has either 'language', or 'sourceLanguageName' and its version"),
            },
            DIFile if (field!(DIFile "checksumkind") == Field::Null) != (field!(DIFile "checksum") == Field::Null) => {
                Err("'checksumkind' and 'checksum' go together")
            }
            DIEnumerator
                if field!(DIEnumerator "isUnsigned") == Field::Int(1) && is_negative(field!(DIEnumerator "value")) =>
            {
                Err("an unsigned enumerator cannot be negative")
            }

            _ => Ok(()),
        }
    }
}
