//! Debug records, and the calls of debug intrinsics that they replaced.

use inbounds_dialect::reading::{RecordValues as Values, as_call_argument, record_from_call};
use inbounds_ir::{Assignment, DebugRecord, Md, RecordKind, Type, Value};
use smallvec::SmallVec;

use super::reader::Reader;
use crate::diagnostic::{Result, fail};
use crate::lexer::Token;

impl Reader<'_> {
    /// Metadata in an operand: a node, a string, or a value that stands as it is.
    pub fn metadata_value(&mut self) -> Result<Value> {
        match self.lexer.token {
            Token::Exclamation if self.lexer.next_token() == Token::String => {
                self.lexer.advance();
                Ok(Value::metadata_string(self.string_sym()?))
            }
            Token::Exclamation => {
                let (start, base) = (self.lexer.start, self.pending.stack.len());
                self.node().map(Value::from).or_else(|error| {
                    self.pending.stack.truncate(base);
                    self.local_node(start).map_err(|_| error)
                })
            }
            Token::MetadataName | Token::MetadataNumber => Ok(self.node()?.into()),
            _ => {
                let start = self.lexer.start;
                let ty = self.ty()?;
                self.require(ty != Type::METADATA, start, "a value", ty)?;
                self.value(ty)
            }
        }
    }

    fn record_values(&mut self) -> Result<Values> {
        let mut values = SmallVec::new();
        let is_list = self.lexer.token == Token::MetadataName && self.lexer.text == b"DIArgList";
        if is_list {
            self.lexer.advance();
            self.lexer.expect(Token::OpenParen)?;
            self.list(Token::CloseParen, |reader| reader.typed_value().map(|typed| values.push(typed.1)))?;
        } else {
            values.push(self.metadata_value()?);
        }
        Ok((values, is_list))
    }

    fn node_and_comma(&mut self) -> Result<Md> {
        let node = self.node()?;
        self.comma()?;
        Ok(node)
    }

    pub fn debug_record(&mut self) -> Result<DebugRecord> {
        let name = self.lexer.text;
        self.findings.first_record.get_or_insert(self.lexer.start);
        let mut kind = match name {
            b"dbg_value" | b"dbg_assign" => RecordKind::Value,
            b"dbg_declare" => RecordKind::Declare,
            b"dbg_declare_value" => RecordKind::DeclareValue,
            b"dbg_label" => RecordKind::Label,
            _ => return Err(self.lexer.unexpected("a debug record")),
        };
        self.lexer.advance();
        self.lexer.expect(Token::OpenParen)?;
        let (mut values, mut is_list, mut expression) = (SmallVec::new(), false, None);
        if kind != RecordKind::Label {
            (values, is_list) = self.record_values()?;
            self.comma()?;
        }
        let variable = self.node_and_comma()?;
        if kind != RecordKind::Label {
            expression = Some(self.node_and_comma()?);
        }
        if name == b"dbg_assign" {
            let (id, address) = (self.node_and_comma()?, self.metadata_value()?);
            self.comma()?;
            kind = RecordKind::Assign(Assignment { id, address, address_expression: self.node_and_comma()? });
        }
        let location = self.node()?;
        self.lexer.expect(Token::CloseParen)?;
        Ok(DebugRecord { kind, values, is_list, variable, expression, location })
    }

    /// Reads the rest of a call as a record, if its callee is a debug intrinsic.
    #[inline]
    pub fn debug_intrinsic_call(&mut self, records: &mut Vec<DebugRecord>) -> Result<bool> {
        match self.lexer.text.strip_prefix(b"llvm.dbg.") {
            Some(name @ (b"value" | b"declare" | b"assign" | b"label" | b"addr")) => {
                self.record_from_call(name, records).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    fn record_from_call(&mut self, name: &[u8], records: &mut Vec<DebugRecord>) -> Result<()> {
        let start = self.take(self.lexer.start);
        self.findings.first_debug_call.get_or_insert(start);
        let mut args: Vec<Values> = Vec::new();
        let mut has_offset = false;
        self.lexer.expect(Token::OpenParen)?;
        self.list(Token::CloseParen, |reader| {
            if reader.ty()? == Type::METADATA {
                let (values, is_list) = reader.record_values()?;
                args.push((values.iter().map(|&value| as_call_argument(reader.module, value)).collect(), is_list));
            } else if name == b"value" && args.len() == 1 {
                has_offset = !reader.constant(Type::I64)?.is_zero();
            } else {
                return fail(start, "a debug intrinsic takes only metadata");
            }
            Ok(())
        })?;
        self.function_attrs()?;
        let (location, _) = self.instruction_metadata()?;
        self.findings.debug_info = true;
        // The offset that old releases wrote has no meaning today.
        if !has_offset {
            let record = location.and_then(|location| record_from_call(self.module, name, &args, location));
            self.findings.broken_debug_info |= record.is_none();
            records.extend(record);
        }
        Ok(())
    }
}
