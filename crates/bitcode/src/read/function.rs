//! A function's block: its values, its names, and what surrounds each instruction.

use inbounds_dialect::reading::can_be_passed;
use inbounds_ir::typing::Typed;
use inbounds_ir::{
    Attachments, Block, CallSigId, DebugRecord, Function, GlobalId, Inst, Md, Module, Operation, RecordId, Sym, Type,
    Value,
};

use super::constants::{self, Values};
use super::findings::Findings;
use super::metadata::Metadata;
use super::records::DebugCall;
use super::stream::{Entry, Ops, Span, Stream, unknown};
use super::tables::Tables;
use crate::Map;
use crate::codes::{block, inst, metadata, name};
use crate::error::{Result, require};

/// Compilers write about this many bits for each instruction. It only sizes the tables.
const BITS_PER_INSTRUCTION: usize = 96;

pub struct Body {
    pub function: Box<Function>,
    pub attachments: Vec<(Sym, Md)>,
    /// Before 3.7, each `landingpad` named it.
    pub personality: Option<Value>,
    pub findings: Findings,
}

/// Reads one function after another, and keeps its buffers and caches.
pub struct BodyReader<'a> {
    pub m: &'a Module,
    pub tables: &'a Tables,
    pub values: Values<'a>,
    pub metadata: Metadata<'a>,
    pub body: Body,
    /// Those of the instruction that is being read.
    pub operands: Vec<Value>,
    pub bundles: Vec<(Sym, u32)>,
    pub bundle_operands: Vec<Value>,
    pub block: usize,
    /// By their numbers. A call of a debug intrinsic has a number, but becomes a record.
    pub insts: Vec<Option<Inst>>,
    pub location: Option<Md>,
    pub debug_call: Option<DebugCall>,
    /// The records from such calls, which wait for the next instruction.
    pub records: Vec<DebugRecord>,
    pub open_records: Vec<RecordId>,
    pub call_sigs: Map<(Type, u64, u16), CallSigId>,
    /// The values that are used before their definition. Each stands in as an argument beyond the real ones.
    awaited: Vec<(u32, Type)>,
    open_operands: Vec<(Inst, usize, Value)>,
    attachment_lists: Map<Box<[u64]>, Attachments>,
}

impl Body {
    fn new(id: GlobalId, params: &[Type]) -> Body {
        let function = Box::new(Function::new(id, params));
        Body { function, attachments: Vec::new(), personality: None, findings: Findings::default() }
    }
}

impl<'a> BodyReader<'a> {
    pub fn new(m: &'a Module, tables: &'a Tables) -> BodyReader<'a> {
        BodyReader {
            m,
            tables,
            values: Values::new(&tables.values),
            metadata: Metadata::new(&tables.metadata),
            body: Body::new(GlobalId::from_index(0), &[]),
            operands: Vec::new(),
            bundles: Vec::new(),
            bundle_operands: Vec::new(),
            block: 0,
            insts: Vec::new(),
            location: None,
            debug_call: None,
            records: Vec::new(),
            open_records: Vec::new(),
            call_sigs: Map::default(),
            awaited: Vec::new(),
            open_operands: Vec::new(),
            attachment_lists: Map::default(),
        }
    }

    pub fn read(&mut self, stream: &Stream, id: GlobalId, span: Span) -> Result<Body> {
        let params = &self.m.signature(self.m.global(id).value_type).params;
        self.body = Body::new(id, params);
        (self.block, self.location) = (0, None);
        self.values.own.clear();
        self.metadata.own.clear();
        self.metadata.lists.clear();
        self.insts.clear();
        self.awaited.clear();
        self.attachment_lists.clear();
        params.iter().enumerate().for_each(|(index, &ty)| self.values.push(ty, Value::arg(index)));
        match self.entries(stream, span).and_then(|()| self.finish()) {
            Ok(()) => Ok(std::mem::replace(&mut self.body, Body::new(id, &[]))),
            Err(error) => {
                *self = BodyReader::new(self.m, self.tables);
                Err(error.at(span.start))
            }
        }
    }

    fn entries(&mut self, stream: &Stream, span: Span) -> Result {
        let (mut reader, mut ops) = (stream.open(span), Vec::with_capacity(64));
        loop {
            match reader.next(&mut ops)? {
                Entry::End => return Ok(()),
                Entry::Block(inner) => self.inner_block(stream, inner),
                Entry::Record(code) => self.record(code, &mut Ops(&ops), span),
            }
            .map_err(|error| error.at(reader.start))?;
        }
    }

    fn inner_block(&mut self, stream: &Stream, span: Span) -> Result {
        let (m, types, findings) = (self.m, &self.tables.types, &mut self.body.findings);
        match span.id {
            block::CONSTANTS => constants::read_block(m, types, stream, span, &mut self.values, findings),
            block::METADATA => self.metadata.read_block(m, types, &self.values, stream, span, findings),
            block::NAMES => self.names(stream, span),
            block::ATTACHMENTS => {
                stream.each_record(
                    span,
                    |code, ops, _| {
                        if code == metadata::ATTACHMENT { self.attachments(ops) } else { Ok(()) }
                    },
                )
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn record(&mut self, code: u32, ops: &mut Ops, span: Span) -> Result {
        match code {
            inst::LOCATION | inst::SAME_LOCATION => self.locate(code, ops),
            inst::DEBUG_VALUE..=inst::DEBUG_DECLARE_VALUE => self.debug_record(code, ops),
            inst::BUNDLE => self.bundle(ops),
            inst::BLOCK_ADDRESS_USERS => Ok(()),
            inst::BLOCK_COUNT => {
                let (count, bits, function) = (ops.next()? as usize, span.end - span.start, &mut self.body.function);
                require!(function.block_capacity() == 0 && count <= bits / 4, "a function cannot have {count} blocks");
                let expected = bits / BITS_PER_INSTRUCTION;
                function.reserve(expected, expected * 2, count);
                (0..count).for_each(|_| _ = function.add_block(None));
                Ok(())
            }
            _ => {
                require!(self.block < self.body.function.block_capacity(), "an instruction is in no block");
                self.body.findings.broken_debug_info |= self.debug_call.take().is_some();
                self.operands.clear();
                let inst = self.instruction(code, ops)?.map(|operation| self.append(operation));
                self.insts.push(inst);
                Ok(())
            }
        }
    }

    /// Adds an instruction with the operands that have been read.
    #[inline]
    fn append(&mut self, operation: Operation) -> Inst {
        self.hide_awaited();
        let inst = self.body.function.append(Block::from_index(self.block), operation, &self.operands);
        if !operation.ty.is_void() {
            self.values.push(operation.ty, inst.into());
        }
        self.block += usize::from(operation.opcode.is_terminator());
        if !self.records.is_empty() {
            std::mem::take(&mut self.records).into_iter().for_each(|record| self.push_record(inst, record));
        }
        inst
    }

    /// Leaves the operands of the next instruction open that are not defined yet.
    #[inline]
    pub fn hide_awaited(&mut self) {
        let function = &self.body.function;
        for (index, operand) in self.operands.iter_mut().enumerate() {
            if operand.as_arg() >= Some(function.arg_count()) {
                let inst = Inst::from_index(function.inst_capacity());
                self.open_operands.push((inst, index, std::mem::replace(operand, Value::NONE)));
            }
        }
    }

    fn finish(&mut self) -> Result {
        let function = &mut self.body.function;
        require!(self.block > 0 && self.block == function.block_capacity(), "a function ends within a block");
        require!(self.bundles.is_empty(), "a bundle belongs to no call");
        let first = function.arg_count();
        let defined = |operand: Value| {
            let Some(&(id, ty)) = operand.as_arg().and_then(|index| self.awaited.get(index.checked_sub(first)?)) else {
                return Ok(operand);
            };
            let slot = self.values.get(id.into()).filter(|slot| slot.ty == ty && !slot.is_asm);
            slot.map(|slot| slot.value).ok_or_else(|| unknown("value of the expected type with the number", id.into()))
        };
        for (inst, index, operand) in self.open_operands.drain(..) {
            function.set_operand(inst, index, defined(operand)?);
        }
        for id in self.open_records.drain(..) {
            for operand in function.record_mut(id).into_iter().flat_map(DebugRecord::operands_mut) {
                *operand = defined(*operand)?;
            }
        }
        Ok(())
    }

    fn names(&mut self, stream: &Stream, span: Span) -> Result {
        let mut text = Vec::new();
        stream.each_record(span, |code, mut ops, _| {
            let value = match (code, ops.next()?) {
                (name::BLOCK, number) => self.block_numbered(number)?,
                (_, id) => self.values.get(id).ok_or_else(|| unknown("value", id))?.value,
            };
            text.clear();
            text.extend(ops.0.iter().map(|&op| op as u8));
            require!(!text.contains(&0), "a name has a zero byte");
            self.body.function.set_name(value, &text);
            Ok(())
        })
    }

    fn attachments(&mut self, mut ops: Ops) -> Result {
        let (m, kinds) = (self.m, &self.tables.metadata_kinds);
        if ops.0.len().is_multiple_of(2) {
            self.metadata.attachments(kinds, ops, &mut self.body.attachments)?;
            self.body.findings.debug_info |= self.body.attachments.iter().any(|entry| entry.0 == Sym::DBG);
            return Ok(());
        }
        let Some(inst) = ops.pick(&self.insts, "instruction")? else { return Ok(()) };
        let list = match self.attachment_lists.get(ops.0) {
            Some(&known) => known,
            None => {
                let mut entries = Vec::new();
                self.metadata.attachments(kinds, ops, &mut entries)?;
                entries.sort_by_key(|&(kind, _)| (kind.fixed_metadata_rank().unwrap_or(u32::MAX), m.text(kind)));
                entries.dedup_by_key(|entry| entry.0);
                for (kind, node) in &mut entries {
                    require!(*kind != Sym::DBG, "a location is among an instruction's attachments");
                    self.body.findings.debug_info |= *kind == Sym::DI_ASSIGN_ID;
                    if *kind == Sym::TBAA {
                        *node = inbounds_dialect::access_tag(m, *node);
                    }
                }
                *self.attachment_lists.entry(ops.0.into()).or_insert(m.attachment_list(&entries))
            }
        };
        self.body.function.set_attachments(inst, list);
        Ok(())
    }

    #[inline(always)]
    pub fn ty(&self, ops: &mut Ops) -> Result<Type> {
        ops.pick(&self.tables.types, "type")
    }

    /// A type that an instruction's result can have.
    #[inline(always)]
    pub fn value_type(&self, ops: &mut Ops) -> Result<Type> {
        let ty = self.ty(ops)?;
        if can_be_passed(ty) && ty != Type::METADATA { Ok(ty) } else { Err("a value cannot have this type".into()) }
    }

    #[inline]
    pub fn block_numbered(&self, number: u64) -> Result<Value> {
        let exists = number < self.body.function.block_capacity() as u64;
        if exists { Ok(Block::from_index(number as usize).into()) } else { Err(unknown("block", number)) }
    }

    /// Reads a block as the next operand.
    #[inline]
    pub fn target(&mut self, ops: &mut Ops) -> Result {
        self.operands.push(self.block_numbered(ops.next()?)?);
        Ok(())
    }

    #[inline(always)]
    pub fn id(&self, op: u64) -> u32 {
        if self.tables.version == 0 { op as u32 } else { (self.values.count() as u32).wrapping_sub(op as u32) }
    }

    /// The value with this id, which may be defined later.
    #[inline(always)]
    pub fn value(&mut self, id: u32, ty: Type) -> Result<Value> {
        match self.values.get(id.into()) {
            Some(slot) if slot.ty == ty && !slot.is_asm => Ok(slot.value),
            Some(_) => Err("an operand has the wrong type".into()),
            None => {
                self.awaited.push((id, ty));
                Ok(Value::arg(self.body.function.arg_count() + self.awaited.len() - 1))
            }
        }
    }

    /// Reads the next operand, whose type is known.
    #[inline(always)]
    pub fn operand_of(&mut self, ops: &mut Ops, ty: Type) -> Result<Typed> {
        let value = self.value(self.id(ops.next()?), ty)?;
        self.operands.push(value);
        Ok((ty, value))
    }

    /// Reads the next operand. Its type follows if it is defined later.
    #[inline(always)]
    pub fn operand(&mut self, ops: &mut Ops) -> Result<Typed> {
        let id = self.id(ops.next()?);
        let typed = match self.values.get(id.into()) {
            Some(slot) if !slot.is_asm => (slot.ty, slot.value),
            _ => self.later_operand(id, ops)?,
        };
        self.operands.push(typed.1);
        Ok(typed)
    }

    #[cold]
    fn later_operand(&mut self, id: u32, ops: &mut Ops) -> Result<Typed> {
        let ty = self.value_type(ops)?;
        Ok((ty, self.value(id, ty)?))
    }
}
