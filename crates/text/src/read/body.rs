//! A function's body: its blocks, and what surrounds each instruction.

use inbounds_ir::{Attachments, Block, DebugRecord, Function, GlobalId, Inst, Md, Sym, Type};
use smallvec::SmallVec;

use super::locals::Key;
use super::outline::Span;
use super::reader::Reader;

use crate::diagnostic::{Result, fail};
use crate::lexer::Token;

/// Keeps a body of comments or empty lines from reserving much.
const LEAST_BYTES_PER_INSTRUCTION: usize = 32;

impl Reader<'_> {
    pub fn body(&mut self, id: GlobalId, span: Span, function_type: Type) -> Result<Box<Function>> {
        let signature = self.module.signature(function_type);
        self.locals.start_body(id, &signature.params);
        self.locals.is_variadic = signature.variadic;
        let text = self.scope.source.get(self.lexer.start..span.end as usize).unwrap_or_default();
        let expected = memchr::memchr_iter(b'\n', text).count().min(text.len() / LEAST_BYTES_PER_INSTRUCTION);
        self.locals.function.reserve(expected, expected * 2, expected / 8 + 1);
        self.lexer.expect(Token::OpenBrace)?;
        let mut records = Vec::new();
        loop {
            let label = self.definition_name(Token::Label, Token::LabelNumber)?;
            let (block, number) = self.locals.define_block(label)?;
            self.findings.numbered_blocks.extend(number.map(|number| (id, number, block)));
            while !self.statement(block, signature.result, &mut records)? {}
            if self.lexer.token == Token::CloseBrace || self.lexer.at_word("uselistorder") {
                break;
            }
        }
        let mut orders = Vec::new();
        while self.lexer.eat_word("uselistorder") {
            let start = self.lexer.start;
            let value = if self.lexer.eat_word("label") { self.block_name()? } else { self.typed_value()?.1 };
            let count = self.use_list_permutation()?;
            if value.is_local() && value.as_block().is_none() && !self.locals.is_awaited(value) {
                orders.push((start, value, count));
            }
        }
        self.lexer.expect(Token::CloseBrace)?;
        let function = self.finish_function()?;
        match orders.iter().find(|&&(_, value, count)| function.uses(value).take(count + 1).count() != count) {
            Some(&(start, ..)) => fail(start, "a use-list order needs one index for each use"),
            None => Ok(function),
        }
    }

    /// Reads a debug record or an instruction, and says whether it ends the block.
    #[inline]
    fn statement(&mut self, block: Block, result: Type, records: &mut Vec<DebugRecord>) -> Result<bool> {
        if self.lexer.token == Token::RecordName {
            records.push(self.debug_record()?);
            return Ok(false);
        }
        let name = self.definition_name(Token::LocalName, Token::LocalNumber)?;
        let has_name = name.offset != self.lexer.start;
        if has_name {
            self.lexer.expect(Token::Equals)?;
        }
        self.operands.clear();
        let Some(operation) = self.instruction(result, records)? else { return Ok(false) };
        self.locals.hide_awaited(&mut self.operands);
        let inst = self.locals.function.append(block, operation, &self.operands);
        if !operation.ty.is_void() {
            self.locals.define_result(name, inst, operation.ty)?;
        } else if name.key != Key::Implicit {
            return fail(name.offset, "an instruction without a result cannot have a name");
        }
        if self.lexer.token == Token::Comma {
            let (location, attachments) = self.instruction_metadata()?;
            self.locals.function.set_location(inst, location);
            self.locals.function.set_attachments(inst, attachments);
        }
        if !records.is_empty() {
            self.attach_records(inst, records);
        }
        Ok(operation.opcode.is_terminator())
    }

    fn attach_records(&mut self, inst: Inst, records: &mut Vec<DebugRecord>) {
        self.findings.debug_info = true;
        for mut record in records.drain(..) {
            let is_open = record.operands_mut().any(|operand| self.locals.is_awaited(*operand));
            let id = self.locals.function.push_record(inst, record);
            if is_open {
                self.locals.open_records.push(id);
            }
        }
    }

    /// An instruction's location, and its other attachments.
    pub fn instruction_metadata(&mut self) -> Result<(Option<Md>, Attachments)> {
        let mut location = None;
        if self.lexer.eat_comma_and(" !dbg ") {
            self.findings.debug_info = true;
            location = Some(self.node()?);
        }
        let mut others = SmallVec::<[(Sym, Md); 6]>::new();
        while self.lexer.eat(Token::Comma) {
            match self.attachment()? {
                (Sym::DBG, node) => location = Some(node),
                other => others.push(other),
            }
        }
        if others.is_empty() {
            return Ok((location, Attachments::NONE));
        }
        if let Some(&attachments) = self.caches.attachments.get(others.as_slice()) {
            return Ok((location, attachments));
        }
        let mut entries: Vec<(Sym, Md)> = others.iter().rev().copied().collect();
        entries.sort_by_key(|&(kind, _)| (kind.fixed_metadata_rank().unwrap_or(u32::MAX), self.module.text(kind)));
        entries.dedup_by_key(|entry| entry.0);
        for (kind, node) in &mut entries {
            self.findings.debug_info |= *kind == Sym::DI_ASSIGN_ID;
            if *kind == Sym::TBAA {
                *node = inbounds_dialect::access_tag(self.module, *node);
            }
        }
        let attachments = self.module.attachment_list(&entries);
        self.caches.attachments.insert(others.as_slice().into(), attachments);
        Ok((location, attachments))
    }
}
