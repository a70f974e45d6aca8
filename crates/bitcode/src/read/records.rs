//! Debug locations, debug records, and the calls of debug intrinsics that those replaced.

use inbounds_dialect::reading::{RecordValues, as_call_argument, record_from_call};
use inbounds_ir::metadata_schema::dwarf;
use inbounds_ir::{Assignment, DebugRecord, Field, FunctionType, Inst, NodeKind, RecordKind, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::function::BodyReader;
use super::metadata::Item;
use super::stream::{Ops, unknown};
use crate::codes::inst::*;
use crate::error::{Result, require};

const INTRINSICS: [&[u8]; 5] = [b"value", b"declare", b"assign", b"label", b"addr"];

/// A call that waits for its location, by the last word of its callee.
pub struct DebugCall(&'static [u8], SmallVec<[RecordValues; 3]>);

impl BodyReader<'_> {
    /// Metadata in an operand: a node, a string, or a value that stands as it is.
    pub fn metadata_value(&mut self, id: u64) -> Result<Value> {
        match self.metadata.get(id) {
            Some(Item::Known(Field::Node(node))) => Ok(node.into()),
            Some(Item::Known(Field::Str(text))) => Ok(Value::metadata_string(text)),
            Some(Item::Known(Field::Value(value))) => Ok(value),
            Some(Item::Local(ty, id)) => self.value(id, ty),
            _ => Err(unknown("metadata that can be an operand with the number", id)),
        }
    }

    fn record_values(&mut self, id: u64) -> Result<RecordValues> {
        let Some(Item::List(place)) = self.metadata.get(id) else {
            return Ok((smallvec![self.metadata_value(id)?], false));
        };
        let mut values = SmallVec::new();
        for index in 0..self.metadata.lists[place as usize].len() {
            let value = self.metadata_value(self.metadata.lists[place as usize][index])?;
            require!(value.is_local() || value.is_constant(), "a 'DIArgList' holds more than values");
            values.push(value);
        }
        Ok((values, true))
    }

    /// A location follows its instruction.
    #[inline]
    pub fn locate(&mut self, code: u32, ops: &mut Ops) -> Result {
        let m = self.m;
        if code == LOCATION {
            let (line, column, scope, inlined_at) = (ops.next()?, ops.next()?, ops.next()?, ops.next()?);
            let node = |number: u64| number.checked_sub(1).map(|id| self.metadata.node(id)).transpose();
            let fields = [
                Field::Int(line as u32),
                Field::Int(u16::try_from(column).unwrap_or(0).into()),
                node(scope)?.into(),
                node(inlined_at)?.into(),
                Field::Int((ops.or_zero() != 0).into()),
                m.int_field(ops.or_zero()),
                Field::Int((ops.or_zero() as u8).into()),
            ];
            self.location = (scope != 0).then(|| m.unique_node(NodeKind::DILocation, &fields));
            self.body.findings.debug_info = true;
        }
        if let Some(inst) = *self.insts.last().ok_or("a location follows no instruction")? {
            self.body.function.set_location(inst, self.location);
        } else if let Some(DebugCall(name, args)) = self.debug_call.take() {
            let mut record = self.location.and_then(|location| record_from_call(m, name, &args, location));
            if let Some(record) =
                record.as_mut().filter(|_| self.tables.has_explicit_derefs || self.body.findings.has_explicit_derefs)
            {
                self.drop_explicit_deref(record);
            }
            self.body.findings.broken_debug_info |= record.is_none();
            self.records.extend(record);
        }
        Ok(())
    }

    #[cold]
    fn drop_explicit_deref(&self, record: &mut DebugRecord) {
        let is_argument = |value: &Value| value.as_arg().is_some_and(|index| index < self.body.function.arg_count());
        if record.kind == RecordKind::Declare
            && record.values.first().is_some_and(is_argument)
            && let Some([Field::Int(dwarf::OP_DEREF), rest @ ..]) = record.expression.map(|it| &*self.m.node(it).fields)
        {
            record.expression = Some(self.m.unique_node(NodeKind::DIExpression, rest));
        }
    }

    /// A record follows the instruction that it stands above.
    pub fn debug_record(&mut self, code: u32, ops: &mut Ops) -> Result {
        let inst = self.insts.last().copied().flatten().ok_or("a debug record follows no instruction")?;
        let (location, variable) = (self.metadata.node(ops.next()?)?, self.metadata.node(ops.next()?)?);
        let expression = (code != DEBUG_LABEL).then(|| self.metadata.node(ops.next()?)).transpose()?;
        let (values, is_list) = match code {
            DEBUG_LABEL => (SmallVec::new(), false),
            DEBUG_PLAIN_VALUE => (smallvec![self.operand(ops)?.1], false),
            _ => self.record_values(ops.next()?)?,
        };
        let kind = match code {
            DEBUG_LABEL => RecordKind::Label,
            DEBUG_DECLARE => RecordKind::Declare,
            DEBUG_DECLARE_VALUE => RecordKind::DeclareValue,
            DEBUG_ASSIGN => RecordKind::Assign(Assignment {
                id: self.metadata.node(ops.next()?)?,
                address_expression: self.metadata.node(ops.next()?)?,
                address: self.metadata_value(ops.next()?)?,
            }),
            _ => RecordKind::Value,
        };
        self.push_record(inst, DebugRecord { kind, values, is_list, variable, expression, location });
        Ok(())
    }

    pub fn push_record(&mut self, inst: Inst, mut record: DebugRecord) {
        let function = &mut self.body.function;
        let is_open = record.operands_mut().any(|operand| operand.as_arg() >= Some(function.arg_count()));
        let id = function.push_record(inst, record);
        self.open_records.extend(is_open.then_some(id));
        self.body.findings.debug_info = true;
    }

    /// Reads the arguments of a call if its callee is a debug intrinsic, and says whether it is.
    pub fn debug_call(&mut self, callee: Value, signature: &FunctionType, ops: &mut Ops) -> Result<bool> {
        let word = callee.as_global().and_then(|id| self.m.name(id).strip_prefix(b"llvm.dbg."));
        let Some(&name) = INTRINSICS.iter().find(|&&name| Some(name) == word) else { return Ok(false) };
        require!(signature.result.is_void(), "a debug intrinsic has no result");
        let (mut args, mut has_offset) = (SmallVec::new(), false);
        for &param in &signature.params {
            if param == Type::METADATA {
                let (mut values, is_list) = self.record_values(self.id(ops.next()?).into())?;
                values.iter_mut().for_each(|value| *value = as_call_argument(self.m, *value));
                args.push((values, is_list));
            } else {
                has_offset = !self.operand_of(ops, param)?.1.is_zero();
            }
        }
        self.body.findings.debug_info = true;
        // The offset that old releases wrote has no meaning today.
        self.debug_call = (!has_offset).then_some(DebugCall(name, args));
        Ok(true)
    }
}
