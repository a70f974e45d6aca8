//! The instructions that compute values.

use inbounds_dialect::reading::result_type;
use inbounds_ir::typing::{self, GepWalk, Typed};
use inbounds_ir::{Flags, FloatPredicate, IntPredicate, Module, Opcode, Operation, Type};
use smallvec::SmallVec;

use super::function::BodyReader;
use super::stream::{Ops, pick};
use crate::codes::{self, decode_flags, decode_signed, inst::*};
use crate::error::{Result, require};

#[inline]
pub fn binary_opcode(m: &Module, code: u64, ty: Type) -> Result<Opcode> {
    Ok(pick(&codes::BINARY, code, "binary operation")?[usize::from(m.scalar_type(ty).is_float())])
}

/// Before 3.4, a `bitcast` could change the address space.
#[inline]
pub fn cast_opcode(m: &Module, code: u64, from: Type, to: Type) -> Result<Opcode> {
    let opcode = pick(&codes::CASTS, code, "cast")?;
    if typing::is_valid_cast(m, opcode, from, to) {
        return Ok(opcode);
    }
    let is_old = opcode == Opcode::BitCast && typing::is_valid_cast(m, Opcode::AddrSpaceCast, from, to);
    require!(is_old, "the types do not suit '{}'", opcode.name());
    Ok(Opcode::AddrSpaceCast)
}

/// The operation still lacks its type.
#[inline]
pub fn comparison(code: u64) -> Result<Operation> {
    Ok(match code.checked_sub(codes::FIRST_INT_PREDICATE) {
        Some(index) => Operation::icmp(pick(IntPredicate::ALL, index, "integer predicate")?, Type::VOID),
        None => Operation::fcmp(pick(FloatPredicate::ALL, code, "float predicate")?, Type::VOID),
    })
}

impl BodyReader<'_> {
    /// Gives an operation its type, and the flags that end the record.
    #[inline]
    fn typed(&self, operation: Operation, operands: &[Typed], ops: &mut Ops) -> Result<Operation> {
        let ty = result_type(self.m, operation.opcode, operands);
        let ty = ty.ok_or_else(|| format!("the operands do not suit '{}'", operation.opcode.name()))?;
        Ok(self.with_flags(operation.with_type(ty), ops.or_zero()))
    }

    #[inline]
    pub fn with_flags(&self, operation: Operation, bits: u64) -> Operation {
        let is_allowed = || {
            !matches!(operation.opcode, Opcode::Select | Opcode::Phi | Opcode::Call)
                || typing::takes_fast_math(self.m, operation.ty)
        };
        if bits != 0 && is_allowed() { operation.with_flags(decode_flags(operation.opcode, bits)) } else { operation }
    }

    /// `None` for a call of a debug intrinsic.
    #[inline]
    pub fn instruction(&mut self, code: u32, ops: &mut Ops) -> Result<Option<Operation>> {
        let m = self.m;
        Ok(Some(match code {
            CALL | INVOKE | CALL_BR => return self.call(code, ops),
            LOAD | ATOMIC_LOAD => self.load(code, ops)?,
            STORE | ATOMIC_STORE | OLD_STORE | OLD_ATOMIC_STORE => self.store(code, ops)?,
            ALLOCA => self.alloca(ops)?,
            CMPXCHG | OLD_CMPXCHG => self.compare_exchange(code, ops)?,
            RMW | OLD_RMW => self.read_modify_write(code, ops)?,
            FENCE => self.fence(ops)?,
            GEP | OLD_GEP | OLD_INBOUNDS_GEP => self.gep(code, ops)?,
            PHI => self.phi(ops)?,
            BINARY | COMPARE | OLD_COMPARE => {
                let left = self.operand(ops)?;
                let (right, variant) = (self.operand_of(ops, left.0)?, ops.next()?);
                let operation = if code == BINARY {
                    Operation::void(binary_opcode(m, variant, left.0)?)
                } else {
                    comparison(variant)?
                };
                self.typed(operation, &[left, right], ops)?
            }
            UNARY => {
                let operand = self.operand(ops)?;
                self.typed(Operation::void(ops.pick(&[Opcode::FNeg], "unary operation")?), &[operand], ops)?
            }
            CAST => {
                let (from, to) = (self.operand(ops)?.0, self.ty(ops)?);
                self.with_flags(Operation::new(cast_opcode(m, ops.next()?, from, to)?, to), ops.or_zero())
            }
            SELECT | OLD_SELECT => {
                let first = self.operand(ops)?;
                let second = self.operand_of(ops, first.0)?;
                let test = if code == SELECT { self.operand(ops)? } else { self.operand_of(ops, Type::I1)? };
                self.operands.rotate_right(1);
                self.typed(Operation::void(Opcode::Select), &[test, first, second], ops)?
            }
            EXTRACT_VALUE | INSERT_VALUE => {
                let mut operands: SmallVec<[Typed; 4]> = [self.operand(ops)?].into_iter().collect();
                if code == INSERT_VALUE {
                    operands.push(self.operand(ops)?);
                }
                while let Some(index) = ops.optional() {
                    let index = m.int(Type::I32, u32::try_from(index).map_err(|_| "an index is too large")?.into());
                    operands.push((Type::I32, index));
                    self.operands.push(index);
                }
                let opcode = if code == INSERT_VALUE { Opcode::InsertValue } else { Opcode::ExtractValue };
                self.typed(Operation::void(opcode), &operands, ops)?
            }
            EXTRACT_ELEMENT | INSERT_ELEMENT | SHUFFLE => self.vector_operation(code, ops)?,
            FREEZE => Operation::new(Opcode::Freeze, self.operand(ops)?.0),
            VA_ARG => {
                let list = self.value_type(ops)?;
                self.operand_of(ops, list)?;
                Operation::new(Opcode::VaArg, self.value_type(ops)?)
            }
            _ => self.control(code, ops)?,
        }))
    }

    fn vector_operation(&mut self, code: u32, ops: &mut Ops) -> Result<Operation> {
        let (m, vector) = (self.m, self.operand(ops)?);
        let (opcode, operands): (_, &[Typed]) = match code {
            EXTRACT_ELEMENT => (Opcode::ExtractElement, &[vector, self.operand(ops)?]),
            INSERT_ELEMENT => {
                (Opcode::InsertElement, &[vector, self.operand_of(ops, m.scalar_type(vector.0))?, self.operand(ops)?])
            }
            _ => (Opcode::ShuffleVector, &[vector, self.operand_of(ops, vector.0)?, self.operand(ops)?]),
        };
        let ty = typing::vector_operation(m, opcode, operands)?;
        if code == SHUFFLE {
            self.operands[2] = typing::canonical_mask(m, operands[2]);
        }
        Ok(Operation::new(opcode, ty))
    }

    #[inline]
    fn gep(&mut self, code: u32, ops: &mut Ops) -> Result<Operation> {
        let m = self.m;
        let (flags, source) = match code {
            GEP => (decode_flags(Opcode::Gep, ops.next()?), Some(self.ty(ops)?)),
            _ => (if code == OLD_GEP { Flags::empty() } else { Flags::INBOUNDS }, None),
        };
        let base = self.operand(ops)?.0;
        let source = source.or_else(|| m.pointee(m.scalar_type(base))).ok_or("'getelementptr' lacks its type")?;
        let mut walk = GepWalk::new(m, source, base)?;
        while ops.has_more() {
            walk.step(m, self.operand(ops)?)?;
        }
        Ok(Operation::gep(source, walk.finish(m)).with_flags(flags))
    }

    #[inline]
    fn phi(&mut self, ops: &mut Ops) -> Result<Operation> {
        let ty = self.value_type(ops)?;
        while ops.0.len() >= 2 {
            let op = ops.next()?;
            let value =
                self.value(self.id(if self.tables.version == 0 { op } else { decode_signed(op) as u64 }), ty)?;
            self.operands.push(value);
            self.target(ops)?;
        }
        Ok(self.with_flags(Operation::new(Opcode::Phi, ty), ops.or_zero()))
    }
}
