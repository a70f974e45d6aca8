//! The bytes of a constant, and the fields in them that the linker fills in.

use inbounds_ir::{ConstExpr, Constant, Int, Opcode, Type, TypeKind, Value};

use super::Builder;
use crate::Refusal;
use crate::listing::Modifier;
use crate::object::{Address, Field, Fixup, Sum, SymbolId};

#[derive(Default)]
pub(super) struct Image {
    pub bytes: Vec<u8>,
    pub fixups: Vec<Fixup<SymbolId>>,
    /// Whether some field is an address, and not only a distance.
    pub has_addresses: bool,
}

impl Image {
    fn put(&mut self, offset: usize, bytes: &[u8]) {
        self.bytes[offset..offset + bytes.len()].copy_from_slice(bytes);
    }

    fn put_int(&mut self, offset: usize, int: &Int) {
        match int.width().div_ceil(8) as usize {
            size @ ..=8 => self.put(offset, &int.low_word().to_le_bytes()[..size]),
            size => self.put(offset, &int.to_le_bytes()[..size]),
        }
    }
}

fn inexpressible(expr: &ConstExpr) -> Refusal {
    Refusal::new(format_args!("a constant '{}' that no relocation expresses", expr.operation.opcode.name()))
}

impl Builder<'_> {
    /// The image already has zeros where the constant goes.
    pub(super) fn write_constant(&mut self, image: &mut Image, offset: usize, value: Value) -> Result<(), Refusal> {
        let m = self.m;
        match m.constant(value).expect("an initializer is made of constants") {
            Constant::Zero | Constant::Undef | Constant::Poison => {}
            Constant::Int(int) => image.put_int(offset, &int),
            Constant::Float(float) => {
                image.put(offset, &float.to_bits().to_le_bytes()[..float.kind().bits() as usize / 8])
            }
            Constant::Bytes(bytes) => image.put(offset, bytes),
            Constant::Aggregate(_) | Constant::Splat(_) if m.constant_type(value).is_vector() => {
                self.write_vector(image, offset, value)?
            }
            Constant::Aggregate(members) => {
                let ty = m.constant_type(value);
                let stride = if ty.is_array() { m.member_offset(ty, 1) } else { None };
                for (index, &member) in members.iter().enumerate() {
                    let inner = stride
                        .map_or_else(|| m.member_offset(ty, index as u64).unwrap_or(0), |stride| stride * index as u64);
                    self.write_constant(image, offset + inner as usize, member)?;
                }
            }
            Constant::Expr(expr) if expr.operation.opcode == Opcode::BitCast => {
                self.write_constant(image, offset, expr.operands[0])?
            }
            _ => self.write_address(image, offset, value)?,
        }
        Ok(())
    }

    /// The lanes of a vector follow each other bit by bit.
    fn write_vector(&mut self, image: &mut Image, offset: usize, value: Value) -> Result<(), Refusal> {
        let m = self.m;
        let TypeKind::Vector { element, len, .. } = m.kind(m.constant_type(value)) else { unreachable!("a vector") };
        let bits = m.bit_size(element).unwrap_or(0) as usize;
        for index in 0..len as usize {
            let lane = m.member(value, index as u64).expect("a lane within the vector");
            if bits.is_multiple_of(8) {
                self.write_constant(image, offset + index * bits / 8, lane)?;
            } else if let Some(int) = m.as_int(lane) {
                for bit in (0..bits).filter(|&bit| int.get_bit(bit as u32)) {
                    let position = index * bits + bit;
                    image.bytes[offset + position / 8] |= 1 << (position % 8);
                }
            } else if !lane.is_undef_or_poison() {
                return Err(Refusal::new("an address in a lane that is not whole bytes"));
            }
        }
        Ok(())
    }

    fn write_address(&mut self, image: &mut Image, offset: usize, value: Value) -> Result<(), Refusal> {
        let ty = self.m.constant_type(value);
        let bits = self
            .m
            .bit_size(ty)
            .filter(|_| ty.is_int() || ty.is_ptr())
            .ok_or_else(|| Refusal::new("a constant expression of this type"))?;
        let sum = self.evaluate(value)?;
        match (sum.as_number(), bits) {
            (Some(number), ..=64) => image.put_int(offset, &Int::from_i64(bits as u32, number)),
            (None, 8 | 16 | 32 | 64) => {
                let is_function = |symbol: SymbolId| {
                    self.object[symbol]
                        .global
                        .is_some_and(|id| self.m.global(id).as_function().is_some() && !self.m.global(id).dso_local)
                };
                let goes_through_plt = bits == 32 && sum.minus.is_some() && sum.plus.is_some_and(is_function);
                let modifier = if goes_through_plt { Modifier::Plt } else { Modifier::None };
                let Address(target, addend) = self.object.address_of(sum);
                image.has_addresses |= sum.minus.is_none();
                image.fixups.push(Fixup {
                    offset: offset as u32,
                    field: Field::Absolute(bits as u8 / 8),
                    modifier,
                    target,
                    addend,
                });
            }
            _ => return Err(Refusal::new(format_args!("an address in an integer of {bits} bits"))),
        }
        Ok(())
    }

    /// An integer of at most 64 bits, or a pointer. Only as many low bits as its type has are right.
    pub(super) fn evaluate(&mut self, value: Value) -> Result<Sum<SymbolId>, Refusal> {
        Ok(match self.m.constant(value).expect("a constant is made of constants") {
            Constant::Zero | Constant::Undef | Constant::Poison => Sum::number(0),
            Constant::Int(int) => Sum::number(int.sext_or_trunc(64).low_word() as i64),
            Constant::Global(id) | Constant::DsoLocalEquivalent(id) | Constant::NoCfi(id) => {
                Sum::of(self.object.global(id))
            }
            Constant::BlockAddress { function, label } => Sum::of(self.block_symbol(function, label)),
            Constant::Expr(expr) => self.evaluate_expression(expr)?.ok_or_else(|| inexpressible(expr))?,
            _ => return Err(Refusal::new("this kind of constant where an address is wanted")),
        })
    }

    fn evaluate_expression(&mut self, expr: &ConstExpr) -> Result<Option<Sum<SymbolId>>, Refusal> {
        let m = self.m;
        let bits_of = |ty: Type| m.bit_size(ty).unwrap_or(u64::MAX);
        let first = self.evaluate(expr.operands[0])?;
        Ok(match expr.operation.opcode {
            Opcode::Add => first.add(self.evaluate(expr.operands[1])?),
            Opcode::Sub => first.add(self.evaluate(expr.operands[1])?.negated()),
            Opcode::Xor => {
                first.as_number().zip(self.evaluate(expr.operands[1])?.as_number()).map(|(a, b)| Sum::number(a ^ b))
            }
            Opcode::Gep => self.offset_of(expr)?.and_then(|offset| first.add(offset)),
            Opcode::Trunc
            | Opcode::BitCast
            | Opcode::PtrToInt
            | Opcode::PtrToAddr
            | Opcode::IntToPtr
            | Opcode::AddrSpaceCast => {
                let from = bits_of(m.constant_type(expr.operands[0]));
                if bits_of(expr.operation.ty) <= from {
                    Some(first)
                } else {
                    first.as_number().filter(|_| from < 64).map(|number| Sum::number(number & ((1 << from) - 1)))
                }
            }
            _ => None,
        })
    }

    fn offset_of(&mut self, gep: &ConstExpr) -> Result<Option<Sum<SymbolId>>, Refusal> {
        let m = self.m;
        let mut ty = gep.operation.element_type();
        let mut total = Some(Sum::number(0));
        for (position, &index) in gep.operands[1..].iter().enumerate() {
            let index = self.evaluate(index)?;
            let number = index.as_number();
            let field_offset =
                number.filter(|_| position > 0 && ty.is_struct()).and_then(|field| m.member_offset(ty, field as u64));
            if position > 0 {
                let member = if ty.is_struct() { number.unwrap_or(0) } else { 0 };
                ty = m.member_type(ty, member as u64).ok_or_else(|| inexpressible(gep))?;
            }
            let step = match (field_offset, number, m.alloc_size(ty)) {
                (Some(offset), ..) => Sum::number(offset as i64),
                (_, Some(count), Some(stride)) => Sum::number(count.wrapping_mul(stride as i64)),
                (_, None, Some(1)) => index,
                _ => return Ok(None),
            };
            total = total.and_then(|total| total.add(step));
        }
        Ok(total)
    }
}
