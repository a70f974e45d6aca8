//! `call`, `invoke` and `callbr`.

use inbounds_dialect::reading::as_call_argument;
use inbounds_ir::{CallSig, CallSigId, Opcode, Operation, TailKind, Type};

use super::function::BodyReader;
use super::stream::{Ops, pick_optional};
use crate::codes::{call, inst::*};
use crate::error::{Result, require};

impl BodyReader<'_> {
    /// A bundle comes before its call.
    pub fn bundle(&mut self, ops: &mut Ops) -> Result {
        let tag = ops.pick(&self.tables.bundle_tags, "bundle tag")?;
        self.operands.clear();
        while let Some(&first) = ops.0.first() {
            if first == call::METADATA_OPERAND {
                ops.next()?;
                self.metadata_operand(ops)?;
            } else {
                self.operand(ops)?;
            }
        }
        self.bundles.push((tag, self.operands.len() as u32));
        self.bundle_operands.append(&mut self.operands);
        Ok(())
    }

    fn metadata_operand(&mut self, ops: &mut Ops) -> Result {
        let value = self.metadata_value(self.id(ops.next()?).into())?;
        self.operands.push(as_call_argument(self.m, value));
        Ok(())
    }

    #[inline]
    pub fn call(&mut self, code: u32, ops: &mut Ops) -> Result<Option<Operation>> {
        let (m, attributes, bits) = (self.m, ops.next()?, ops.next()?);
        let flags = if code == CALL && bits & call::HAS_FLAGS != 0 { ops.next()? } else { 0 };
        let (opcode, convention, states_type, targets) = match code {
            CALL => (Opcode::Call, bits >> 1, bits & call::STATES_TYPE, [Ops(&[]); 2]),
            INVOKE => (Opcode::Invoke, bits, bits & call::INVOKE_STATES_TYPE, [ops.take(2)?, Ops(&[])]),
            _ => (Opcode::CallBr, bits >> 1, bits & call::STATES_TYPE, [ops.take(1)?, ops.counted()?]),
        };
        let stated = if states_type != 0 { Some(self.ty(ops)?) } else { None };
        let (pointer, callee) = match ops.0.first().and_then(|&op| self.values.get(self.id(op).into())).copied() {
            Some(slot) => {
                self.operands.push(slot.value);
                ops.next().map(|_| (slot.ty, slot.value))?
            }
            None => self.operand(ops)?,
        };
        let ty = stated.or_else(|| m.pointee(pointer)).filter(|ty| ty.is_function() && pointer.is_ptr());
        let ty = ty.ok_or("a call needs a pointer and a function type")?;
        let signature = m.signature(ty);
        if signature.params.first() == Some(&Type::METADATA)
            && code == CALL
            && self.debug_call(callee, signature, ops)?
        {
            return Ok(None);
        }
        for &param in &signature.params {
            if param == Type::METADATA { self.metadata_operand(ops)? } else { _ = self.operand_of(ops, param)? }
        }
        while ops.has_more() {
            require!(signature.variadic, "a call has too many arguments");
            self.operand(ops)?;
        }
        let arg_count = self.operands.len() - 1;
        let sig = self.call_sig(ty, attributes, (convention & call::MAX_CONVENTION) as u16)?;
        if attributes != 0 {
            let described = m.attr_sets(m.call_sig(sig).attrs).params.len();
            require!(described <= arg_count, "an argument that is not there has attributes");
        }
        self.operands.append(&mut self.bundle_operands);
        for &number in targets[0].0.iter().chain(targets[1].0) {
            self.operands.push(self.block_numbered(number)?);
        }
        let tail = match () {
            _ if code != CALL => TailKind::None,
            _ if bits & call::NO_TAIL != 0 => TailKind::NoTail,
            _ if bits & call::MUST_TAIL != 0 => TailKind::MustTail,
            _ if bits & call::TAIL != 0 => TailKind::Tail,
            _ => TailKind::None,
        };
        Ok(Some(self.with_flags(Operation::call(opcode, sig, arg_count, signature.result).with_tail(tail), flags)))
    }

    #[inline]
    fn call_sig(&mut self, function_type: Type, attributes: u64, convention: u16) -> Result<CallSigId> {
        let (key, is_plain) = ((function_type, attributes, convention), self.bundles.is_empty());
        if let Some(&known) = self.call_sigs.get(&key).filter(|_| is_plain) {
            return Ok(known);
        }
        let attrs = pick_optional(&self.tables.attribute_lists, attributes, "attribute list")?.unwrap_or_default();
        let sig = self.m.intern_call_sig(CallSig {
            function_type,
            attrs,
            convention,
            bundles: self.bundles.drain(..).collect(),
        });
        if is_plain {
            self.call_sigs.insert(key, sig);
        }
        Ok(sig)
    }
}
