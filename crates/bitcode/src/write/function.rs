//! A function's block: its numbering, its names, and what surrounds each instruction.

use inbounds_ir::{Attachments, DebugRecord, Field, Function, Inst, Md, NodeKind, RecordKind, Type, Value};

use super::constant_pool::{Constants, is_asm};
use super::metadata::push_attachments;
use super::metadata_graph::as_field;
use super::numbering::Numbering;
use super::plan::{Plan, record_metadata};
use super::stream::{Writer, widened};
use crate::codes::{block, call, inst::*, metadata, name};
use crate::error::{Result, require};

/// Writes one function after another, and keeps its buffers.
pub struct BodyWriter<'a> {
    pub plan: &'a Plan<'a>,
    pub out: Writer,
    pub ops: Vec<u64>,
    pub constants: Constants,
    /// The id of the next result, from which operands are counted back.
    pub next_id: u64,
    inst_ids: Vec<u32>,
    block_ids: Vec<u32>,
    /// The values that are used as metadata. The `DIArgList`s follow them.
    wrapped: Numbering<Value>,
    lists_used: u64,
    location: Option<Md>,
    /// Calls of debug intrinsics count too.
    inst_count: u64,
}

impl<'a> BodyWriter<'a> {
    pub fn new(plan: &'a Plan<'a>) -> BodyWriter<'a> {
        BodyWriter {
            plan,
            out: Writer::default(),
            ops: Vec::new(),
            constants: Constants::new(0),
            next_id: 0,
            inst_ids: Vec::new(),
            block_ids: Vec::new(),
            wrapped: Numbering::default(),
            lists_used: 0,
            location: None,
            inst_count: 0,
        }
    }

    pub fn write(&mut self, &f: &&Function) -> Result<Vec<u8>> {
        (self.out, self.location, self.lists_used, self.inst_count) = (Writer::inside(block::FUNCTION), None, 0, 0);
        let block_count = self.number(f);
        self.out.record(BLOCK_COUNT, &[block_count]);
        self.constants.write(self.plan, &mut self.out)?;
        self.local_metadata(f);
        let (as_calls, mut attached) = (self.plan.before(19), Vec::new());
        self.next_id = self.constants.end();
        for inst in f.all_insts() {
            if as_calls {
                f.records(inst).try_for_each(|(_, record)| self.record_as_call(record))?;
            }
            self.instruction(f, inst)?;
            attached.extend((f.attachments(inst) != Attachments::NONE).then_some((self.inst_count, inst)));
            self.next_id += u64::from(!f.result_type(inst).is_void());
            self.end_instruction(f.location(inst))?;
            if !as_calls {
                f.records(inst).for_each(|(_, record)| self.record(record));
            }
        }
        self.names(f);
        self.attachments(f, &attached);
        Ok(std::mem::take(&mut self.out).into_block())
    }

    /// Returns the number of blocks.
    fn number(&mut self, f: &Function) -> u64 {
        let (m, mut results, mut blocks) = (self.plan.m, 0, 0);
        self.constants.list.clear();
        self.constants.first = self.plan.constants.end() + f.arg_count() as u64;
        self.wrapped.clear();
        self.inst_ids.resize(f.inst_capacity(), 0);
        self.block_ids.resize(f.block_capacity(), 0);
        for block in f.blocks() {
            self.block_ids[block.index()] = blocks;
            blocks += 1;
            for inst in f.insts(block) {
                self.inst_ids[inst.index()] = results;
                results += u32::from(!f.result_type(inst).is_void());
                self.collect(f, inst);
            }
        }
        self.constants.sort(m, &self.plan.types);
        blocks.into()
    }

    #[inline]
    fn collect(&mut self, f: &Function, inst: Inst) {
        use inbounds_ir::Opcode::*;
        let (m, operation, mut operands) = (self.plan.m, f.operation(inst), f.operands(inst));
        match operation.opcode {
            ExtractValue => operands = &operands[..1],
            InsertValue => operands = &operands[..2],
            Call | Invoke | CallBr => {
                let ty = m.call_sig(operation.sig()).function_type;
                let args = m.signature(ty).params.iter().zip(&operands[1..]);
                args.filter(|arg| *arg.0 == Type::METADATA).for_each(|arg| self.wrap(*arg.1));
                if is_asm(m, operands[0]) {
                    self.constants.list.add((operands[0], ty));
                    operands = &operands[1..];
                }
            }
            _ => {}
        }
        operands.iter().filter(|operand| operand.is_constant()).for_each(|&operand| self.constants.add(m, operand));
        for (_, record) in f.records(inst) {
            match *record.values {
                [value] if self.is_plain(record) => self.add_if_constant(value),
                _ => record.values.iter().copied().chain(record_metadata(record)).for_each(|value| self.wrap(value)),
            }
        }
    }

    /// Whether a record has the short form, with an ordinary operand. That must not be defined later.
    fn is_plain(&self, record: &DebugRecord) -> bool {
        let is_value = record.kind == RecordKind::Value && !record.is_list && !self.plan.before(19);
        is_value && record.values.iter().all(|value| value.is_constant() || value.as_arg().is_some())
    }

    fn add_if_constant(&mut self, value: Value) {
        if value.is_constant() {
            self.constants.add(self.plan.m, value);
        }
    }

    fn wrap(&mut self, value: Value) {
        if as_field(value).is_none() && self.wrapped.add(value) {
            self.add_if_constant(value);
        }
    }

    fn local_metadata(&mut self, f: &Function) {
        if self.wrapped.count() == 0 && !f.has_debug_records() {
            return;
        }
        let mut out = std::mem::take(&mut self.out);
        out.block(block::METADATA, |out| {
            for &value in &self.wrapped.items {
                out.record(metadata::VALUE, &[self.plan.types.id(f.type_of(self.plan.m, value)), self.id(value)]);
            }
            for (_, record) in f.all_insts().flat_map(|inst| f.records(inst)).filter(|entry| entry.1.is_list) {
                out.record(
                    metadata::ARG_LIST,
                    &record.values.iter().map(|&it| self.metadata_id(it)).collect::<Vec<_>>(),
                );
            }
        });
        self.out = out;
    }

    /// Of a value, or of a block.
    #[inline(always)]
    pub fn id(&self, value: Value) -> u64 {
        if let Some(inst) = value.as_inst() {
            self.constants.end() + u64::from(self.inst_ids[inst.index()])
        } else if let Some(block) = value.as_block() {
            self.block_ids[block.index()].into()
        } else if let Some(index) = value.as_arg() {
            self.plan.constants.end() + index as u64
        } else {
            self.constants.id(self.plan, value)
        }
    }

    /// The distance back to an id. It wraps around for a later one.
    #[inline(always)]
    pub fn distance(&self, id: u64) -> u64 {
        (self.next_id as u32).wrapping_sub(id as u32).into()
    }

    pub fn metadata_id(&self, value: Value) -> u64 {
        let graph = &self.plan.metadata;
        as_field(value).map_or_else(|| graph.count() + self.wrapped.id(value), |field| graph.reference(field) - 1)
    }

    /// The id of what a record says about where its variable is. Lists must be asked for in order.
    fn values_id(&mut self, record: &DebugRecord) -> Option<u64> {
        self.lists_used += u64::from(record.is_list);
        let list = || self.plan.metadata.count() + self.wrapped.count() + self.lists_used - 1;
        if record.is_list { Some(list()) } else { record.values.first().map(|&value| self.metadata_id(value)) }
    }

    #[inline]
    fn end_instruction(&mut self, location: Option<Md>) -> Result {
        self.inst_count += 1;
        let Some(location) = location else { return Ok(()) };
        if self.location.replace(location) == Some(location) {
            self.out.record(SAME_LOCATION, &[]);
            return Ok(());
        }
        let (m, node) = (self.plan.m, self.plan.m.node(location));
        require!(node.kind == NodeKind::DILocation, "the location of an instruction is not a 'DILocation'");
        let op = |field: Field| match field {
            Field::Node(_) => self.plan.metadata.reference(field),
            _ => m.field_u64(field).unwrap_or(0),
        };
        let ops: [u64; 7] = std::array::from_fn(|slot| op(node.fields[slot]));
        let len = match ops {
            [.., 0, 0, 0] => 4,
            [.., 0, 0] => 5,
            _ => 7,
        };
        self.out.record(LOCATION, &ops[..len]);
        Ok(())
    }

    fn record(&mut self, record: &DebugRecord) {
        let graph = &self.plan.metadata;
        self.ops.clear();
        self.ops
            .extend([record.location, record.variable].into_iter().chain(record.expression).map(|node| graph.id(node)));
        if self.is_plain(record) {
            self.ops.push(self.distance(self.id(record.values[0])));
            return self.out.record(DEBUG_PLAIN_VALUE, &self.ops);
        }
        let values = self.values_id(record);
        self.ops.extend(values);
        let code = match record.kind {
            RecordKind::Value => DEBUG_VALUE,
            RecordKind::Declare => DEBUG_DECLARE,
            RecordKind::DeclareValue => DEBUG_DECLARE_VALUE,
            RecordKind::Label => DEBUG_LABEL,
            RecordKind::Assign(it) => {
                self.ops.extend([graph.id(it.id), graph.id(it.address_expression), self.metadata_id(it.address)]);
                DEBUG_ASSIGN
            }
        };
        self.out.record(code, &self.ops);
    }

    fn record_as_call(&mut self, record: &DebugRecord) -> Result {
        let m = self.plan.m;
        let callee = m.lookup(m.sym(inbounds_dialect::history::record_intrinsic(record.kind)));
        let callee = callee.ok_or("the intrinsic for a debug record is not declared")?;
        let (ty, values) = (self.plan.types.id(m.global(callee).value_type), self.values_id(record));
        let args = values.into_iter().chain(record_metadata(record).map(|value| self.metadata_id(value)));
        let operands = [self.id(callee.into())].into_iter().chain(args).map(|id| self.distance(id));
        let ops: smallvec::SmallVec<[u64; 10]> = [0, call::STATES_TYPE, ty].into_iter().chain(operands).collect();
        self.out.record(CALL, &ops);
        self.end_instruction(Some(record.location))
    }

    fn names(&mut self, f: &Function) {
        let results = f.all_insts().filter(|&inst| !f.result_type(inst).is_void()).map(Value::from);
        let all = (0..f.arg_count()).map(Value::arg).chain(f.blocks().map(Value::from)).chain(results);
        let mut named = all.filter(|&value| !f.name(value).is_empty()).peekable();
        if named.peek().is_none() {
            return;
        }
        let (mut out, mut ops) = (std::mem::take(&mut self.out), Vec::new());
        out.block(block::NAMES, |out| {
            for value in named {
                ops.clear();
                ops.push(self.id(value));
                ops.extend(widened(f.name(value)));
                out.record(if value.as_block().is_some() { name::BLOCK } else { name::VALUE }, &ops);
            }
        });
        self.out = out;
    }

    fn attachments(&mut self, f: &Function, attached: &[(u64, Inst)]) {
        let (plan, ops) = (self.plan, &mut self.ops);
        let own = &*plan.m.global(f.id()).metadata;
        if own.is_empty() && attached.is_empty() {
            return;
        }
        let of_insts = attached.iter().map(|&(number, inst)| (Some(number), plan.m.attached(f.attachments(inst))));
        self.out.block(block::ATTACHMENTS, |out| {
            for (number, entries) in (!own.is_empty()).then_some((None, own)).into_iter().chain(of_insts) {
                ops.clear();
                ops.extend(number);
                push_attachments(plan, entries, ops);
                out.record(metadata::ATTACHMENT, ops);
            }
        });
    }
}
