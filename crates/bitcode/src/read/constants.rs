//! The numbered values, and the blocks of constants that add to them.

use std::ops::Range;

use inbounds_dialect::reading::{MAX_NESTING, can_be_passed, has_zero, result_type};
use inbounds_dialect::{fold, history};
use inbounds_ir::typing::{self, GepWalk, Typed};
use inbounds_ir::{
    Flags, Float, FloatKind, GlobalKind, InlineAsm, Int, Module, Opcode, Operation, Type, TypeKind, Value,
};

use super::findings::{Findings, block_label};
use super::instructions::{binary_opcode, cast_opcode, comparison};
use super::stream::{Ops, Span, Stream, unknown};
use crate::codes::{constant::*, decode_flags, decode_signed};
use crate::error::{Result, require};

/// How many constants the spelling of one may have. Each record could double the one before.
const MAX_SPELT_SIZE: u32 = 1 << 26;

#[derive(Clone, Copy)]
pub struct Slot {
    pub ty: Type,
    /// None for a constant that waits for its parts.
    pub value: Value,
    size: u32,
    depth: u16,
    /// Inline assembly can only be called.
    pub is_asm: bool,
}

impl Slot {
    #[inline]
    fn leaf(ty: Type, value: Value) -> Slot {
        Slot { ty, value, size: 1, depth: 0, is_asm: false }
    }
}

/// The module's values, followed by those of one function.
pub struct Values<'a> {
    shared: &'a [Slot],
    pub own: Vec<Slot>,
}

impl<'a> Values<'a> {
    pub fn new(shared: &'a [Slot]) -> Values<'a> {
        Values { shared, own: Vec::new() }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.shared.len() + self.own.len()
    }

    #[inline(always)]
    pub fn push(&mut self, ty: Type, value: Value) {
        self.own.push(Slot::leaf(ty, value));
    }

    #[inline(always)]
    pub fn get(&self, id: u64) -> Option<&Slot> {
        match (id as usize).checked_sub(self.shared.len()) {
            Some(index) => self.own.get(index),
            None => self.shared.get(id as usize),
        }
    }

    pub fn constant(&self, id: u64) -> Result<Typed> {
        let slot = self.get(id).filter(|slot| slot.value.is_constant() && !slot.is_asm);
        slot.map(|slot| (slot.ty, slot.value)).ok_or_else(|| unknown("constant", id))
    }
}

/// The words of a wide number each have their sign in the lowest bit.
pub fn wide_int(width: u64, words: Ops) -> Result<Int> {
    require!((1..=Type::MAX_INT_WIDTH.into()).contains(&width), "an integer cannot have {width} bits");
    let bytes: Vec<u8> = words.0.iter().flat_map(|&word| decode_signed(word).to_le_bytes()).collect();
    Ok(Int::from_le_bytes(width as u32, &bytes))
}

pub fn range(ops: &mut Ops, width: u64) -> Result<(Int, Int)> {
    let counts = if width > 64 { ops.next()? } else { 1 << 32 | 1 };
    Ok((wide_int(width, ops.take(counts & 0xffff_ffff)?)?, wide_int(width, ops.take(counts >> 32)?)?))
}

/// A constant with parts, which may come later in the block.
#[derive(Clone)]
struct Compound {
    code: u32,
    ops: Range<usize>,
    start: usize,
}

pub fn read_block(
    m: &Module,
    types: &[Type],
    stream: &Stream,
    span: Span,
    values: &mut Values,
    findings: &mut Findings,
) -> Result {
    let (mut ty, mut pool, mut compounds) = (Type::I32, Vec::new(), Vec::new());
    stream.each_record(span, |code, mut ops, reader| {
        match code {
            SET_TYPE => {
                ty = ops.pick(types, "type")?;
                require!(can_be_passed(ty) && ty != Type::METADATA, "a constant cannot have this type");
            }
            NULL..=FLOAT | STRING | C_STRING | DATA | POISON => values.push(ty, simple(m, ty, code, ops)?),
            ASM | ASM_13 | ASM_3_2 | ASM_3_0 => {
                ops.take((code == ASM).into())?;
                let bits = ops.next()?;
                let (text, constraints) = (m.sym(ops.counted()?.bytes()), m.sym(ops.counted()?.bytes()));
                let [side_effects, align_stack, intel_dialect, can_unwind] = [1, 2, 4, 8].map(|bit| bits & bit != 0);
                let asm = InlineAsm { text, constraints, side_effects, align_stack, intel_dialect, can_unwind };
                values.own.push(Slot { is_asm: true, ..Slot::leaf(ty, m.inline_asm(asm)) });
            }
            _ => {
                let range = pool.len()..pool.len() + ops.0.len();
                compounds.push((values.count() as u64, Compound { code, ops: range, start: reader.start }));
                pool.extend_from_slice(ops.0);
                values.push(ty, Value::NONE);
            }
        }
        Ok(())
    })?;
    let mut builder =
        Builder { m, types, values, findings, pool: &pool, compounds: &compounds, level: 0, size: 0, depth: 0 };
    compounds
        .iter()
        .try_for_each(|(id, compound)| builder.part(*id).map(drop).map_err(|error| error.at(compound.start)))
}

#[inline]
fn simple(m: &Module, ty: Type, code: u32, mut ops: Ops) -> Result<Value> {
    let scalar = m.scalar_type(ty);
    Ok(match (code, m.kind(scalar)) {
        (INT, TypeKind::Int(width)) => m.int_like(ty, Int::from_i64(width, decode_signed(ops.next()?))),
        (WIDE_INT, TypeKind::Int(width)) => m.int_like(ty, wide_int(width.into(), ops)?),
        (FLOAT, TypeKind::Float(kind)) => {
            let (first, second) = (u128::from(ops.next()?), u128::from(ops.or_zero()));
            let bits = if kind == FloatKind::X87 { first << 16 | second & 0xffff } else { second << 64 | first };
            m.splat(ty, float(m, kind, bits))
        }
        (NULL, _) if has_zero(m, ty) => m.zero(ty),
        (UNDEF, _) => m.undef(ty),
        (POISON, _) => m.poison(ty),
        (STRING | C_STRING | DATA, _) if !ty.is_struct() => {
            let len = ops.0.len() as u64 + u64::from(code == C_STRING);
            let element = m.member_type(ty, 0).filter(|_| m.member_count(ty) == Some(len));
            let numbers = ops.0.iter().copied().chain((code == C_STRING).then_some(0));
            let members: Vec<Value> = match element.map(|element| m.kind(element)) {
                Some(TypeKind::Int(8)) if ty.is_array() => {
                    return Ok(m.bytes(&numbers.map(|it| it as u8).collect::<Vec<_>>()));
                }
                Some(TypeKind::Int(width @ ..=64)) => numbers.map(|it| m.const_int(Int::new(width, it))).collect(),
                Some(TypeKind::Float(kind)) => numbers.map(|it| float(m, kind, it.into())).collect(),
                _ => return Err("a list of numbers does not suit its type".into()),
            };
            m.aggregate(ty, &members)
        }
        _ => return Err("a constant does not suit its type".into()),
    })
}

fn float(m: &Module, kind: FloatKind, bits: u128) -> Value {
    m.const_float(Float::from_bits(kind, bits & u128::MAX >> (128 - kind.bits())))
}

struct Builder<'a, 'v> {
    m: &'a Module,
    types: &'a [Type],
    values: &'a mut Values<'v>,
    findings: &'a mut Findings,
    pool: &'a [u64],
    compounds: &'a [(u64, Compound)],
    /// How many constants are being built, one inside the other.
    level: u32,
    /// Of the innermost of those, so far.
    size: u32,
    depth: u16,
}

impl Builder<'_, '_> {
    fn part(&mut self, id: u64) -> Result<Typed> {
        let usable = self.values.get(id).filter(|slot| !slot.is_asm && !slot.value.is_local());
        let mut slot = *usable.ok_or_else(|| unknown("constant", id))?;
        if slot.value.is_none() {
            let place =
                self.compounds.binary_search_by_key(&id, |entry| entry.0).map_err(|_| unknown("constant", id))?;
            slot = self.build(slot.ty, &self.compounds[place].1)?;
            self.values.own[id as usize - self.values.shared.len()] = slot;
        }
        (self.size, self.depth) = (self.size.saturating_add(slot.size), self.depth.max(slot.depth + 1));
        Ok((slot.ty, slot.value))
    }

    fn build(&mut self, ty: Type, compound: &Compound) -> Result<Slot> {
        let too_deep = || format!("a constant contains itself, or nests deeper than the limit of {MAX_NESTING}").into();
        if self.level > MAX_NESTING {
            return Err(too_deep());
        }
        let outer = (self.level, self.size, self.depth);
        (self.level, self.size, self.depth) = (self.level + 1, 1, 0);
        let value = self.compound(ty, compound).map_err(|error| error.at(compound.start))?;
        let slot = Slot { size: self.size, depth: self.depth, ..Slot::leaf(ty, value) };
        (self.level, self.size, self.depth) = outer;
        require!(self.m.constant_type(value) == ty, "a constant does not have its stated type");
        require!(slot.size <= MAX_SPELT_SIZE, "a constant is made of more than {MAX_SPELT_SIZE} constants");
        if u32::from(slot.depth) > MAX_NESTING { Err(too_deep()) } else { Ok(slot) }
    }

    fn next(&mut self, ops: &mut Ops) -> Result<Typed> {
        self.part(ops.next()?)
    }

    /// An operand that follows its type, which the operand itself also tells.
    fn after_type(&mut self, ops: &mut Ops) -> Result<Typed> {
        ops.next()?;
        self.next(ops)
    }

    fn compound(&mut self, ty: Type, compound: &Compound) -> Result<Value> {
        let (m, code, ops) = (self.m, compound.code, &mut Ops(&self.pool[compound.ops.clone()]));
        match code {
            AGGREGATE => {
                require!(
                    m.member_count(ty) == Some(ops.0.len() as u64),
                    "an aggregate has the wrong number of members"
                );
                let mut members = Vec::with_capacity(ops.0.len());
                for (index, &id) in (0..).zip(ops.0) {
                    let (found, member) = self.part(id)?;
                    require!(m.member_type(ty, index) == Some(found), "a member of an aggregate has the wrong type");
                    members.push(member);
                }
                Ok(m.aggregate(ty, &members))
            }
            OLD_GEP | INBOUNDS_GEP | GEP_WITH_MARKED_INDEX | GEP_WITH_RANGE | GEP => self.gep(code, ops),
            BLOCK_ADDRESS | DSO_LOCAL_EQUIVALENT | NO_CFI => {
                let (own_type, global) = self.after_type(ops)?;
                let id = global.as_global().filter(|_| ty.is_ptr()).ok_or("this constant needs a global")?;
                if code == BLOCK_ADDRESS {
                    let number = ops.next()?;
                    self.findings.block_addresses.push((compound.start, id, number));
                    return Ok(m.block_address(ty, id, block_label(m, number)));
                }
                let is_variable = matches!(m.global(id).kind, GlobalKind::Variable(_));
                require!(code == NO_CFI || !is_variable, "'dso_local_equivalent' needs a function");
                Ok(if code == NO_CFI { m.no_cfi(own_type, id) } else { m.dso_local_equivalent(own_type, id) })
            }
            PTRAUTH | PTRAUTH_WITH_SYMBOL => {
                let count = if code == PTRAUTH { 4 } else { 5 };
                let mut parts = (0..count).map(|_| self.next(ops)).collect::<Result<Vec<Typed>>>()?;
                let is_number = |index: usize, ty| parts[index].0 == ty && m.as_int(parts[index].1).is_some();
                let is_valid =
                    is_number(1, Type::I32) && is_number(2, Type::I64) && parts[3..].iter().all(|it| it.0.is_ptr());
                require!(is_valid && ty.is_ptr() && parts[0].0 == ty, "the operands do not suit 'ptrauth'");
                while parts.len() > 2 && parts.pop_if(|part| part.1.is_zero()).is_some() {}
                Ok(m.ptr_auth(ty, &parts.iter().map(|part| part.1).collect::<Vec<_>>()))
            }
            _ => self.expression(ty, code, ops),
        }
    }

    fn expression(&mut self, ty: Type, code: u32, ops: &mut Ops) -> Result<Value> {
        use Opcode::*;
        let m = self.m;
        let plain = |opcode| Operation::new(opcode, ty);
        let (operation, mut operands) = match code {
            CAST => {
                let (number, operand) = (ops.next()?, self.after_type(ops)?);
                (plain(cast_opcode(m, number, operand.0, ty)?), vec![operand])
            }
            BINARY => {
                let (opcode, operands) = (binary_opcode(m, ops.next()?, ty)?, vec![self.next(ops)?, self.next(ops)?]);
                let flags = decode_flags(opcode, ops.or_zero()) & (Flags::NUW | Flags::NSW | Flags::EXACT);
                (plain(opcode).with_flags(flags), operands)
            }
            UNARY => (plain(FNeg), vec![self.after_type(ops)?]),
            SELECT => (plain(Select), vec![self.next(ops)?, self.next(ops)?, self.next(ops)?]),
            COMPARE => {
                let operands = vec![self.after_type(ops)?, self.next(ops)?];
                (comparison(ops.next()?)?.with_type(ty), operands)
            }
            EXTRACT_ELEMENT | INSERT_ELEMENT => {
                let is_insert = code == INSERT_ELEMENT;
                let mut operands =
                    if is_insert { vec![self.next(ops)?, self.next(ops)?] } else { vec![self.after_type(ops)?] };
                operands.push(if ops.0.len() > 1 { self.after_type(ops)? } else { self.next(ops)? });
                (plain(if is_insert { InsertElement } else { ExtractElement }), operands)
            }
            SHUFFLE | RESIZING_SHUFFLE => {
                ops.take((code == RESIZING_SHUFFLE).into())?;
                (plain(ShuffleVector), vec![self.next(ops)?, self.next(ops)?, self.next(ops)?])
            }
            _ => return Err(unknown("kind of constant", code.into())),
        };
        let found = match operation.opcode {
            opcode @ (ExtractElement | InsertElement | ShuffleVector) => {
                Some(typing::vector_operation(m, opcode, &operands)?)
            }
            opcode if opcode.is_cast() => Some(ty),
            opcode => result_type(m, opcode, &operands),
        };
        require!(found == Some(ty), "the operands do not suit a constant '{}'", operation.opcode.name());
        self.check_size()?;
        if operation.opcode == ShuffleVector {
            operands[2].1 = typing::canonical_mask(m, operands[2]);
        }
        self.findings.retired_expressions |= history::expression_retired(operation.opcode).is_some();
        Ok(fold::operation(m, operation, operands.iter().map(|operand| operand.1).collect()))
    }

    /// Folding walks the operands.
    fn check_size(&self) -> Result {
        require!(
            self.size <= MAX_SPELT_SIZE >> 10,
            "a constant expression has more than {} parts",
            MAX_SPELT_SIZE >> 10
        );
        Ok(())
    }

    fn gep(&mut self, code: u32, ops: &mut Ops) -> Result<Value> {
        let m = self.m;
        let states_source = !matches!(code, OLD_GEP | INBOUNDS_GEP) || ops.0.len() % 2 == 1;
        let source = states_source.then(|| ops.pick(self.types, "type")).transpose()?;
        let bits = match code {
            OLD_GEP | INBOUNDS_GEP => (code == INBOUNDS_GEP).into(),
            GEP_WITH_MARKED_INDEX => ops.next()? & 1,
            _ => ops.next()?,
        };
        let in_range = (code == GEP_WITH_RANGE).then(|| ops.next().and_then(|width| range(ops, width))).transpose()?;
        let (base_type, base) = self.after_type(ops)?;
        let source = source.or_else(|| m.pointee(m.scalar_type(base_type))).ok_or("'getelementptr' lacks its type")?;
        let (mut walk, mut operands) = (GepWalk::new(m, source, base_type)?, vec![base]);
        while ops.has_more() {
            let index = self.after_type(ops)?;
            walk.step(m, index)?;
            operands.push(index.1);
        }
        self.check_size()?;
        let operation = Operation::gep(source, walk.finish(m)).with_flags(decode_flags(Opcode::Gep, bits));
        Ok(fold::gep(m, operation, operands, in_range))
    }
}
