//! The records of instructions.

use inbounds_ir::{AtomicOrdering, Function, Inst, Mark, Opcode, Operation, TailKind, Type, Value};

use super::constant_pool::is_asm;
use super::function::BodyWriter;
use super::globals::alignment;
use super::metadata_graph::as_field;
use super::operations::{binary_code, flag_bits, predicate};
use crate::codes::{self, alloca, call, encode_signed, inst::*, position};
use crate::error::{Result, require};

impl BodyWriter<'_> {
    #[inline(always)]
    fn ty(&mut self, ty: Type) {
        self.ops.push(self.plan.types.id(ty));
    }

    #[inline(always)]
    fn value(&mut self, value: Value) {
        self.ops.push(self.distance(self.id(value)));
    }

    /// With its type, if it is defined later.
    #[inline(always)]
    fn typed(&mut self, f: &Function, value: Value) {
        let id = self.id(value);
        self.ops.push(self.distance(id));
        if id >= self.next_id {
            self.ty(f.type_of(self.plan.m, value));
        }
    }

    /// Blocks, and the constants that are not counted back.
    #[inline]
    fn absolute(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.ops.push(self.id(value)));
    }

    fn ordering(&mut self, operation: &Operation) {
        self.ops.extend([operation.ordering() as u64, self.plan.sync_scopes.id(operation.sync_scope())]);
    }

    #[inline]
    pub fn instruction(&mut self, f: &Function, inst: Inst) -> Result {
        use Opcode::*;
        let (m, operation, operands) = (self.plan.m, f.operation(inst), f.operands(inst));
        let flags = flag_bits(self.plan, operation);
        self.ops.clear();
        let code = match operation.opcode {
            Call | Invoke | CallBr => self.call(f, inst, flags),
            Alloca | Load | Store | Fence | CmpXchg | AtomicRmw => self.memory(f, operation, operands),
            Gep => {
                self.ops.push(flags);
                self.ty(operation.element_type());
                operands.iter().for_each(|&operand| self.typed(f, operand));
                GEP
            }
            opcode if opcode.is_pure() || opcode == Phi => {
                let code = self.computation(f, operation, operands);
                self.ops.extend((flags != 0).then_some(flags));
                code
            }
            Br | CondBr => {
                let (test, targets) = operands.split_at(usize::from(operation.opcode == CondBr));
                self.absolute(targets);
                test.iter().for_each(|&test| self.value(test));
                BR
            }
            Ret | Resume => {
                operands.iter().for_each(|&operand| self.typed(f, operand));
                if operation.opcode == Ret { RET } else { RESUME }
            }
            Switch | IndirectBr | VaArg => {
                self.ty(f.type_of(m, operands[0]));
                self.value(operands[0]);
                self.absolute(&operands[1..]);
                match operation.opcode {
                    Switch => SWITCH,
                    IndirectBr => INDIRECT_BR,
                    _ => {
                        self.ty(operation.ty);
                        VA_ARG
                    }
                }
            }
            Unreachable => UNREACHABLE,
            _ => self.exception_handling(f, operation, operands)?,
        };
        self.out.record(code, &self.ops);
        Ok(())
    }

    #[inline]
    fn computation(&mut self, f: &Function, operation: &Operation, operands: &[Value]) -> u32 {
        use Opcode::*;
        let (m, opcode) = (self.plan.m, operation.opcode);
        // The first operand has its type, the second has that of the first, and any third has its own.
        let mut push = |values: &[Value]| {
            (0..)
                .zip(values)
                .for_each(|(index, &value)| if index == 1 { self.value(value) } else { self.typed(f, value) });
        };
        match opcode {
            Phi => {}
            Select => push(&[operands[1], operands[2], operands[0]]),
            ExtractValue => push(&operands[..1]),
            ExtractElement | InsertValue => operands[..2].chunks(1).for_each(push),
            _ => push(operands),
        }
        let (code, last) = match opcode {
            Phi => {
                self.ty(operation.ty);
                for pair in operands.chunks_exact(2) {
                    self.ops.extend([encode_signed(self.next_id as i64 - self.id(pair[0]) as i64), self.id(pair[1])]);
                }
                (PHI, None)
            }
            ExtractValue | InsertValue => {
                self.ops.extend(
                    operands[1 + usize::from(opcode == InsertValue)..].iter().filter_map(|&index| m.as_u64(index)),
                );
                (if opcode == InsertValue { INSERT_VALUE } else { EXTRACT_VALUE }, None)
            }
            ICmp | FCmp => (COMPARE, Some(predicate(operation))),
            FNeg => (UNARY, Some(0)),
            Select => (SELECT, None),
            Freeze => (FREEZE, None),
            ExtractElement => (EXTRACT_ELEMENT, None),
            InsertElement => (INSERT_ELEMENT, None),
            ShuffleVector => (SHUFFLE, None),
            _ if opcode.is_cast() => {
                self.ty(operation.ty);
                (CAST, Some(position(&codes::CASTS, opcode)))
            }
            _ => (BINARY, Some(binary_code(opcode))),
        };
        self.ops.extend(last);
        code
    }

    #[inline]
    fn memory(&mut self, f: &Function, operation: &Operation, operands: &[Value]) -> u32 {
        let (m, has) = (self.plan.m, |mark| operation.marks().contains(mark));
        let (align, volatile, is_old) =
            (alignment(operation.align()), has(Mark::VOLATILE).into(), self.plan.before(13));
        match operation.opcode {
            Opcode::Alloca => {
                self.ty(operation.element_type());
                self.ty(f.type_of(m, operands[0]));
                self.absolute(operands);
                let marks = (alloca::INALLOCA * u64::from(has(Mark::INALLOCA)))
                    | (alloca::SWIFTERROR * u64::from(has(Mark::SWIFTERROR)));
                self.ops.push(align & 31 | align >> 5 << 8 | marks | alloca::STATES_TYPE);
                let space = m.pointer_space(operation.ty);
                self.ops.extend((space != m.layout.alloca_address_space).then_some(u64::from(space)));
                ALLOCA
            }
            Opcode::Load | Opcode::Store => {
                let is_load = operation.opcode == Opcode::Load;
                self.typed(f, operands[usize::from(!is_load)]);
                if is_load {
                    self.ty(operation.ty)
                } else {
                    self.typed(f, operands[0])
                }
                self.ops.extend([align, volatile]);
                if operation.ordering() == AtomicOrdering::NotAtomic {
                    return if is_load { LOAD } else { STORE };
                }
                self.ordering(operation);
                if is_load { ATOMIC_LOAD } else { ATOMIC_STORE }
            }
            Opcode::CmpXchg => {
                operands[..2].iter().for_each(|&operand| self.typed(f, operand));
                self.value(operands[2]);
                self.ops.push(volatile);
                self.ordering(operation);
                self.ops.extend([operation.failure_ordering() as u64, has(Mark::WEAK).into()]);
                self.ops.extend((!is_old).then_some(align));
                CMPXCHG
            }
            Opcode::AtomicRmw => {
                self.typed(f, operands[0]);
                if is_old {
                    self.value(operands[1])
                } else {
                    self.typed(f, operands[1])
                }
                self.ops.extend([position(&codes::RMW_OPERATIONS, operation.rmw_op()), volatile]);
                self.ordering(operation);
                self.ops.extend((!is_old).then_some(align));
                if is_old { OLD_RMW } else { RMW }
            }
            _ => {
                self.ordering(operation);
                FENCE
            }
        }
    }

    fn exception_handling(&mut self, f: &Function, operation: &Operation, operands: &[Value]) -> Result<u32> {
        use Opcode::*;
        if operation.opcode == LandingPad {
            self.ty(operation.ty);
            self.ops.extend([operation.marks().contains(Mark::CLEANUP).into(), operands.len() as u64]);
            for &clause in operands {
                self.ops.push(f.type_of(self.plan.m, clause).is_array().into());
                self.typed(f, clause);
            }
            return Ok(LANDING_PAD);
        }
        let rest = &operands[1..];
        self.value(operands[0]);
        if matches!(operation.opcode, CatchPad | CleanupPad) {
            require!(rest.iter().all(|&arg| as_field(arg).is_none()), "bitcode cannot give metadata to a pad");
            self.ops.push(rest.len() as u64);
            rest.iter().for_each(|&arg| self.typed(f, arg));
            return Ok(if operation.opcode == CatchPad { CATCH_PAD } else { CLEANUP_PAD });
        }
        let handlers = rest.len() - usize::from(operation.marks().contains(Mark::UNWINDS_TO_BLOCK));
        self.ops.extend((operation.opcode == CatchSwitch).then_some(handlers as u64));
        self.absolute(rest);
        Ok(match operation.opcode {
            CatchSwitch => CATCH_SWITCH,
            CatchRet => CATCH_RET,
            _ => CLEANUP_RET,
        })
    }

    #[inline]
    fn call(&mut self, f: &Function, inst: Inst, flags: u64) -> u32 {
        let (plan, operation) = (self.plan, f.operation(inst));
        let (sig, (operands, mut rest)) =
            (plan.m.call_sig(operation.sig()), f.operands(inst).split_at(1 + operation.arg_count()));
        for &(tag, count) in &sig.bundles {
            self.ops.push(plan.bundle_tags.id(tag));
            for &operand in rest.split_off(..count as usize).unwrap_or_default() {
                match as_field(operand) {
                    Some(_) => self.ops.extend([call::METADATA_OPERAND, self.distance(self.metadata_id(operand))]),
                    None => self.typed(f, operand),
                }
            }
            self.out.record(BUNDLE, &self.ops);
            self.ops.clear();
        }
        let convention = u64::from(sig.convention);
        self.ops.push(plan.attribute_lists.id(sig.attrs));
        let code = match operation.opcode {
            Opcode::Invoke => {
                self.ops.push(convention | call::INVOKE_STATES_TYPE);
                self.absolute(rest);
                INVOKE
            }
            Opcode::CallBr => {
                self.ops.extend([convention << 1 | call::STATES_TYPE, self.id(rest[0]), rest.len() as u64 - 1]);
                self.absolute(&rest[1..]);
                CALL_BR
            }
            _ => {
                let tail = match operation.tail() {
                    TailKind::None => 0,
                    TailKind::Tail => call::TAIL,
                    TailKind::MustTail => call::TAIL | call::MUST_TAIL,
                    TailKind::NoTail => call::NO_TAIL,
                };
                self.ops
                    .push(convention << 1 | call::STATES_TYPE | tail | if flags == 0 { 0 } else { call::HAS_FLAGS });
                self.ops.extend((flags != 0).then_some(flags));
                CALL
            }
        };
        self.ty(sig.function_type);
        if is_asm(plan.m, operands[0]) {
            self.ops
                .push(self.distance(self.constants.first + self.constants.list.id((operands[0], sig.function_type))));
        } else {
            self.typed(f, operands[0]);
        }
        let params = &plan.m.signature(sig.function_type).params;
        for (index, &arg) in operands[1..].iter().enumerate() {
            match params.get(index) {
                Some(&Type::METADATA) => self.ops.push(self.distance(self.metadata_id(arg))),
                Some(_) => self.value(arg),
                None => self.typed(f, arg),
            }
        }
        code
    }
}
