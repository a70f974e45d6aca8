//! From a `!DIExpression` and the places of its operands to an expression of DWARF.

use std::ops::Range;

use gimli::constants::*;
use inbounds_ir::metadata_schema::dwarf::*;
use inbounds_ir::{Constant, Field, Md, Module};
use smallvec::SmallVec;

use super::fields::{Node, SCOPE_LIMIT};
use crate::leb128::Leb128;
use crate::listing::{StackPlace, Storage, VariableLocation};
use crate::object::{Fixup, SymbolId};

#[derive(Default)]
pub struct Expression {
    pub bytes: Vec<u8>,
    pub fixups: Vec<Fixup<SymbolId>>,
}

/// The bits of a variable, if not all, and where they are.
type Piece<'e> = (Option<Range<u64>>, &'e Expression);

#[derive(Clone, Copy)]
pub(super) struct Operation {
    pub code: u32,
    pub arguments: [u64; 2],
}

fn all_operations(m: &Module, expression: Option<Md>) -> impl Iterator<Item = Operation> {
    let mut elements = expression.map_or(&[][..], |expression| &m.node(expression).fields).iter();
    let mut next = move || elements.next().map(|&element: &Field| m.field_u64(element).unwrap_or(0));
    std::iter::from_fn(move || {
        let code = next()? as u32;
        let arguments = std::array::from_fn(|index| if index < argument_count(code) { next().unwrap_or(0) } else { 0 });
        Some(Operation { code, arguments })
    })
}

/// Without any that names a fragment.
pub(super) fn operations(m: &Module, expression: Option<Md>) -> SmallVec<[Operation; 4]> {
    all_operations(m, expression)
        .filter(|operation| !matches!(operation.code, OP_LLVM_FRAGMENT | OP_LLVM_TAG_OFFSET))
        .collect()
}

/// The bits of a variable that an expression is about, if not all.
pub fn fragment_of(m: &Module, expression: Option<Md>) -> Option<Range<u64>> {
    let [start, size] = all_operations(m, expression).find(|operation| operation.code == OP_LLVM_FRAGMENT)?.arguments;
    Some(start..start.saturating_add(size))
}

/// Of the variable or its fragment. 0 if that is not known.
fn size_in_bits(m: &Module, location: &VariableLocation) -> u64 {
    if let Some(bits) = fragment_of(m, location.expression) {
        return bits.end - bits.start;
    }
    let types =
        std::iter::successors(Node::new(m, location.variable).node(slot!("type")), |ty| ty.node(slot!("baseType")));
    types.take(SCOPE_LIMIT).map(|ty| ty.number(slot!("size"))).find(|&size| size != 0).unwrap_or(0)
}

impl Expression {
    pub(super) fn push(&mut self, operation: DwOp) {
        self.bytes.push(operation.0);
    }

    pub(super) fn push_with(&mut self, operation: DwOp, argument: u64) {
        self.push(operation);
        self.bytes.push_uleb(argument);
    }

    fn push_number(&mut self, number: u64) {
        if number < 32 { self.bytes.push(DW_OP_lit0.0 + number as u8) } else { self.push_with(DW_OP_constu, number) }
    }

    fn push_address(&mut self, place: StackPlace) {
        self.bytes.push(place.base.map_or(DW_OP_fbreg.0, |base| DW_OP_breg0.0 + base.dwarf_number()));
        self.bytes.push_sleb(place.offset.into());
    }

    /// Ends a piece of so many bits.
    pub(super) fn push_piece(&mut self, bits: u64) {
        if bits.is_multiple_of(8) {
            self.push_with(DW_OP_piece, bits / 8);
        } else if bits > 0 {
            self.push_with(DW_OP_bit_piece, bits);
            self.bytes.push(0);
        }
    }

    /// Keeps `size` bits of the top of the stack, from bit `start` on.
    fn extract(&mut self, start: u64, size: u64, is_signed: bool) -> Option<()> {
        let unused = 64_u64.checked_sub(start.checked_add(size)?)?;
        if size < 64 {
            self.push_number(unused);
            self.push(DW_OP_shl);
            self.push_number(64 - size);
            self.push(if is_signed { DW_OP_shra } else { DW_OP_shr });
        }
        Some(())
    }

    /// Puts a value on the stack.
    fn push_value(&mut self, m: &Module, storage: Storage) -> Option<()> {
        match storage {
            Storage::Register(register, bits) => {
                register.general_size()?;
                self.push_address(StackPlace { base: Some(register), offset: 0 });
                self.extract(0, bits.into(), false)?;
            }
            Storage::Stored(place, bits) => {
                self.push_address(place);
                self.push_with(DW_OP_deref_size, bits.div_ceil(8).into());
                self.extract(0, bits.into(), false)?;
            }
            Storage::Address(place) => self.push_address(place),
            Storage::Constant(value) => self.push_number(match m.constant(value)? {
                Constant::Int(int) => int.to_u64()?,
                Constant::Float(float) => float.to_bits().try_into().ok()?,
                Constant::Zero if m.constant_type(value).is_ptr() => 0,
                _ => return None,
            }),
        }
        Some(())
    }

    /// `None` if one of them has no counterpart.
    pub(super) fn push_operations(&mut self, m: &Module, operations: &[Operation], operands: &[Storage]) -> Option<()> {
        // The stack has 64 bits, in which a narrower value has lost its sign.
        let is_narrow = |operand: &Storage| match *operand {
            Storage::Register(_, bits) | Storage::Stored(_, bits) => bits < 64,
            Storage::Constant(value) => m.bit_size(m.constant_type(value)) < Some(64),
            Storage::Address(_) => false,
        };
        for &Operation { code, arguments: [first, second] } in operations {
            match code {
                OP_LLVM_ARG => self.push_value(m, *operands.get(first as usize)?)?,
                OP_LLVM_CONVERT => self.extract(0, first, second == ATE_SIGNED.into())?,
                OP_LLVM_EXTRACT_BITS_SEXT | OP_LLVM_EXTRACT_BITS_ZEXT => {
                    self.extract(first, second, code == OP_LLVM_EXTRACT_BITS_SEXT)?
                }
                OP_DIV | OP_MOD | OP_SHRA | OP_LT | OP_LE | OP_GT | OP_GE if operands.iter().any(is_narrow) => {
                    return None;
                }
                OP_CONSTU => self.push_number(first),
                OP_CONSTS => {
                    self.push(DW_OP_consts);
                    self.bytes.push_sleb(first as i64);
                }
                OP_PLUS_UCONST | OP_DEREF_SIZE => self.push_with(DwOp(code as u8), first),
                _ if argument_count(code) == 0 => self.bytes.push(u8::try_from(code).ok()?),
                _ => return None,
            }
        }
        Some(())
    }

    /// Of a variable, or of one fragment without the mark of its piece.
    pub(super) fn of_location(m: &Module, location: &VariableLocation) -> Option<Expression> {
        let mut out = Expression::default();
        let mut operations = operations(m, location.expression);
        let is_value = !location.is_address;
        // What lies beyond the bits of a value is unknown, so it is in its place only if it fills the variable.
        let fills =
            |bits: u32| is_value && bits.is_multiple_of(8) && (bits >= 64 || size_in_bits(m, location) <= bits.into());
        match (&operations[..], &location.operands[..]) {
            ([], &[Storage::Register(register, bits)]) if fills(bits) => match register.dwarf_number() {
                number @ ..32 => out.bytes.push(DW_OP_reg0.0 + number),
                number => out.push_with(DW_OP_regx, number.into()),
            },
            ([], &[Storage::Stored(place, bits)]) if fills(bits) => out.push_address(place),
            (_, operands) => {
                if !operations.iter().any(|operation| operation.code == OP_LLVM_ARG) {
                    out.push_value(m, *operands.first()?)?;
                }
                let is_plain = operations.iter().all(|operation| operation.code == OP_LLVM_ARG);
                // A location in memory implies the last load.
                if is_value && operations.last().is_some_and(|last| last.code == OP_DEREF) {
                    operations.pop();
                }
                out.push_operations(m, &operations, operands)?;
                if is_value && is_plain {
                    out.push(DW_OP_stack_value);
                }
            }
        }
        Some(out)
    }

    /// Joins the expressions for the fragments of one variable.
    pub(super) fn of_pieces(mut pieces: SmallVec<[Piece; 2]>) -> Expression {
        pieces.sort_by_key(|piece| piece.0.as_ref().map(|bits| bits.start));
        let mut out = Expression::default();
        let mut end = 0;
        for (bits, piece) in pieces {
            match bits {
                Some(ref bits) if bits.start < end => continue,
                Some(ref bits) if bits.start > end => out.push_piece(bits.start - end),
                _ => {}
            }
            let start = out.bytes.len();
            out.fixups.extend(piece.fixups.iter().map(|fixup| fixup.moved(start, fixup.target)));
            out.bytes.extend_from_slice(&piece.bytes);
            let Some(bits) = bits else { break };
            out.push_piece(bits.end - bits.start);
            end = bits.end;
        }
        out
    }
}
