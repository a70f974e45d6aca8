//! Blocks of constants.

use inbounds_ir::{ConstExpr, Constant, Flags, FloatKind, Int, Opcode, Type, Value};

use super::constant_pool::{Constants, is_data, number, ptrauth_parts, splat_shuffle, words};
use super::operations::{binary_code, flag_bits, predicate};
use super::plan::Plan;
use super::stream::{Writer, widened};
use crate::codes::{self, block, constant::*, encode_signed, position};
use crate::error::{Result, require};

/// The format has a record of every lane, however short the text is.
const MAX_SPLAT_LANES: u64 = 1 << 20;

pub fn push_range(ops: &mut Vec<u64>, low: &Int, high: &Int) {
    ops.push(low.width().into());
    if let (..=64, Some(low), Some(high)) = (low.width(), low.to_i64(), high.to_i64()) {
        return ops.extend([low, high].map(encode_signed));
    }
    let (low, high) = (words(low), words(high));
    ops.extend([(high.len() << 32 | low.len()) as u64].into_iter().chain(low).chain(high));
}

impl Constants {
    #[inline]
    pub fn id(&self, plan: &Plan, value: Value) -> u64 {
        match value.as_global() {
            Some(id) => plan.global_ids[id.index()].into(),
            None => self.first + self.list.id((value, Type::VOID)),
        }
    }

    pub fn write(&self, plan: &Plan, out: &mut Writer) -> Result {
        if self.list.items.is_empty() {
            return Ok(());
        }
        out.block(block::CONSTANTS, |out| {
            let (mut current, mut ops) = (Type::VOID, Vec::new());
            for &(value, called) in &self.list.items {
                let ty = if called.is_void() { plan.m.constant_type(value) } else { plan.m.pointer_to(called, 0) };
                if std::mem::replace(&mut current, ty) != ty {
                    out.record(SET_TYPE, &[plan.types.id(ty)]);
                }
                ops.clear();
                out.record(self.encode(plan, value, called, &mut ops)?, &ops);
            }
            Ok(())
        })
    }

    fn encode(&self, plan: &Plan, value: Value, called: Type, ops: &mut Vec<u64>) -> Result<u32> {
        let (m, ty) = (plan.m, plan.m.constant_type(value));
        let mut push = |code: u32, more: &[u64]| {
            ops.extend_from_slice(more);
            code
        };
        let ids = |parts: &[Value]| parts.iter().map(|&part| self.id(plan, part)).collect::<Vec<_>>();
        Ok(match m.constant(value).ok_or("an operand is missing")? {
            _ if value.is_zero() => NULL,
            Constant::Poison if !plan.before(12) => POISON,
            Constant::Int(int) => match int.to_i64().filter(|_| int.width() <= 64) {
                Some(number) => push(INT, &[encode_signed(number)]),
                None => push(WIDE_INT, &words(&int)),
            },
            Constant::Float(float) => match (float.kind(), float.to_bits()) {
                (FloatKind::X87, bits) => push(FLOAT, &[(bits >> 16) as u64, bits as u64 & 0xffff]),
                (kind, bits) => push(FLOAT, &[bits as u64, (bits >> 64) as u64][..kind.bits().div_ceil(64) as usize]),
            },
            Constant::Bytes(bytes) => {
                let text = bytes.strip_suffix(&[0]).filter(|text| !text.contains(&0));
                ops.extend(widened(text.unwrap_or(bytes)));
                if text.is_some() { C_STRING } else { STRING }
            }
            Constant::Aggregate(members) if is_data(m, value, members) => {
                ops.extend(members.iter().filter_map(|&member| number(m, member)));
                DATA
            }
            Constant::Aggregate(members) => push(AGGREGATE, &ids(members)),
            Constant::Splat(lane) => {
                let Some(len) = m.member_count(ty) else {
                    return Ok(self.expression(plan, &splat_shuffle(m, ty, lane), ops));
                };
                require!(
                    len <= MAX_SPLAT_LANES,
                    "a splat of {len} lanes is beyond the limit of {MAX_SPLAT_LANES} for bitcode"
                );
                push(AGGREGATE, &vec![self.id(plan, lane); len as usize])
            }
            Constant::Expr(expr) => {
                let opcode = expr.operation.opcode;
                require!(
                    !matches!(opcode, Opcode::ExtractValue | Opcode::InsertValue),
                    "bitcode has no constant '{}'",
                    opcode.name()
                );
                self.expression(plan, expr, ops)
            }
            Constant::InlineAsm(asm) => {
                require!(called.is_function(), "inline assembly can only be called");
                ops.extend((!plan.before(14)).then(|| plan.types.id(called)));
                let bits = [asm.can_unwind, asm.intel_dialect, asm.align_stack, asm.side_effects];
                ops.push(bits.into_iter().fold(0, |all, bit| all << 1 | u64::from(bit)));
                for text in [asm.text, asm.constraints].map(|text| m.text(text)) {
                    ops.extend([text.len() as u64].into_iter().chain(widened(text)));
                }
                if plan.before(13) {
                    ASM_3_2
                } else if plan.before(14) {
                    ASM_13
                } else {
                    ASM
                }
            }
            Constant::BlockAddress { function, label } => {
                let place = m
                    .body(function)
                    .and_then(|body| body.blocks().position(|block| body.address_label(block) == Some(label)));
                match place {
                    Some(place) => {
                        push(BLOCK_ADDRESS, &[&self.typed(plan, function.into())[..], &[place as u64]].concat())
                    }
                    None => return Err("a block address names a block that is gone".into()),
                }
            }
            Constant::DsoLocalEquivalent(global) => push(DSO_LOCAL_EQUIVALENT, &self.typed(plan, global.into())),
            Constant::NoCfi(global) => push(NO_CFI, &self.typed(plan, global.into())),
            Constant::PtrAuth(given) => {
                push(if given.len() > 4 { PTRAUTH_WITH_SYMBOL } else { PTRAUTH }, &ids(&ptrauth_parts(m, given)))
            }
            Constant::Undef | Constant::Poison | Constant::Zero | Constant::Global(_) => UNDEF,
        })
    }

    fn typed(&self, plan: &Plan, value: Value) -> [u64; 2] {
        [plan.types.id(plan.m.constant_type(value)), self.id(plan, value)]
    }

    fn expression(&self, plan: &Plan, expr: &ConstExpr, ops: &mut Vec<u64>) -> u32 {
        use Opcode::*;
        let (operation, flags) = (&expr.operation, flag_bits(plan, &expr.operation));
        // A bit of the mask says that the operand comes with its type.
        let (code, first, typed, last) = match operation.opcode {
            Gep => {
                ops.push(plan.types.id(operation.element_type()));
                let old = if operation.flags.contains(Flags::INBOUNDS) { INBOUNDS_GEP } else { OLD_GEP };
                ops.extend((!plan.before(19)).then_some(flags));
                let range = expr
                    .in_range
                    .as_ref()
                    .filter(|_| !plan.before(19))
                    .inspect(|(low, high)| push_range(ops, low, high));
                ops.extend(expr.operands.iter().flat_map(|&operand| self.typed(plan, operand)));
                return if plan.before(19) { old } else { range.map_or(GEP, |_| GEP_WITH_RANGE) };
            }
            Select => (SELECT, None, 0, None),
            ICmp | FCmp => (COMPARE, None, 1, Some(predicate(operation))),
            FNeg => (UNARY, Some(0), 0, None),
            ExtractElement => (EXTRACT_ELEMENT, None, 3, None),
            InsertElement => (INSERT_ELEMENT, None, 4, None),
            ShuffleVector if plan.m.constant_type(expr.operands[0]) == operation.ty => (SHUFFLE, None, 0, None),
            ShuffleVector => (RESIZING_SHUFFLE, None, 1, None),
            opcode if opcode.is_cast() => (CAST, Some(position(&codes::CASTS, opcode)), 1, None),
            opcode => (BINARY, Some(binary_code(opcode)), 0, Some(flags).filter(|&flags| flags != 0)),
        };
        ops.extend(first);
        for (index, &operand) in expr.operands.iter().enumerate() {
            ops.extend(&self.typed(plan, operand)[usize::from(typed >> index & 1 == 0)..]);
        }
        ops.extend(last);
        code
    }
}
