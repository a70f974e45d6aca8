//! The records of specialized nodes, in the layout of any release.

use inbounds_dialect::reading::big_field;
use inbounds_ir::NodeKind::{self, *};
use inbounds_ir::metadata_schema::{Names, Shown, Syntax, dwarf, flags};
use inbounds_ir::{Field, Module};

use super::constants::wide_int;
use super::findings::Findings;
use super::metadata::{Metadata, Operand};
use super::old_debug;
use super::stream::{Ops, unknown};
use crate::columns::{self, *};
use crate::error::{Result, require};

/// Up to release 8, this was among the `flags` of a subprogram.
const OLD_MAIN_SUBPROGRAM: u64 = 1 << 21;
const SP_MAIN_SUBPROGRAM: u64 = 1 << 8;

/// `len` counts the flags too.
fn layout(kind: NodeKind, flags: u64, len: usize) -> &'static [Column] {
    match (kind, flags >> 1) {
        (DISubrange, 0) => SUBRANGE_3,
        (DISubrange, 1) => SUBRANGE_7,
        (DIEnumerator, ..2) => ENUMERATOR_3,
        (DISubprogram, ..2) if len < 19 => SUBPROGRAM_3_8,
        (DISubprogram, ..2) => SUBPROGRAM_4,
        (DINamespace, _) if len > 3 => NAMESPACE_3,
        (DITemplateValueParameter, _) if len < 6 => TEMPLATE_VALUE_3,
        (DIGlobalVariable, ..2) => GLOBAL_VARIABLE_3,
        (DILocalVariable, 0) if len > 8 => LOCAL_VARIABLE_3,
        (DIImportedEntity, _) if len < 7 => IMPORTED_ENTITY_3,
        (DIModule, _) if len < 8 => MODULE_3,
        (DIStringType, _) if len < 9 => STRING_TYPE_12,
        _ => record_of(kind).1,
    }
}

impl Metadata<'_> {
    /// Adds the operands of a node to those that wait, and returns its kind and whether it is distinct.
    pub fn debug_node(
        &mut self,
        m: &Module,
        code: u32,
        mut ops: Ops,
        findings: &mut Findings,
    ) -> Result<(NodeKind, bool)> {
        let kind = kind_of(code).ok_or_else(|| unknown("kind of metadata record", code.into()))?;
        let (all, bits, base) = (ops.0, ops.next()?, self.operands.len());
        let number = |value: u64| Operand::Known(m.int_field(value));
        let absent =
            kind.fields().iter().map(|spec| if spec.absent_is_null() { Field::Null } else { Field::Int(spec.default) });
        self.operands.extend(absent.map(Operand::Known));
        for column in layout(kind, bits, all.len()) {
            let (Some(op), slot) = (ops.optional(), base + column.slot) else { break };
            self.operands[slot] = match column.form {
                Form::Ref => self.operand(op),
                Form::Required => self.operand(op.wrapping_add(1)),
                Form::Size if bits & size_flag(kind) != 0 => self.operand(op),
                Form::Skip => continue,
                Form::PlusOne | Form::ZeroIfAbsent if op == 0 => continue,
                Form::Max32IfAbsent | Form::Max64IfAbsent if op as u32 == u32::MAX => continue,
                Form::PlusOne => number(op - 1),
                Form::Rotated => number(if op & 1 == 0 { op >> 1 } else { !(op >> 1) }),
                Form::PtrAuth => {
                    let mut rest = op;
                    for (operand, width) in self.operands[slot..].iter_mut().zip(PTRAUTH_WIDTHS) {
                        (*operand, rest) = (number(rest & ((1 << width) - 1)), rest >> width);
                    }
                    continue;
                }
                _ => number(op),
            };
        }
        if let Some(slot) = flag_slot(kind) {
            self.operands[base + slot] = number(bits >> 1 & 1);
        }
        let op = |index: usize| all.get(index).copied().unwrap_or(0);
        let big = |int| big_field(m, &int).map(Operand::Known).ok_or("a number is too wide");
        let mut distinct = bits & 1 != 0;
        macro_rules! field {
            ($kind:ident $name:literal) => {
                self.operands[base + const { $kind.slot($name) }]
            };
        }
        match kind {
            DIExpression => {
                findings.has_explicit_derefs |= bits >> 1 < 2;
                self.operands.extend(old_debug::current_expression(bits >> 1, ops.0).iter().map(|&op| number(op)));
                distinct = false;
            }
            GenericDINode => ops.0.iter().for_each(|&number| self.operands.push(self.operand(number))),
            DIEnumerator => {
                let is_wide = bits & 4 != 0;
                let old = if op(1) & 1 == 0 { op(1) >> 1 } else { !(op(1) >> 1) };
                let int = if is_wide { wide_int(op(1), ops)? } else { inbounds_ir::Int::new(64, old) };
                let is_unsigned = bits & 2 != 0 && int.width() < inbounds_ir::Int::MAX_WIDTH;
                field!(DIEnumerator "value") = big(if is_unsigned { int.zext(int.width() + 1) } else { int })?;
            }
            DIFixedPointType => {
                for slot in
                    [const { DIFixedPointType.slot("numerator") }, const { DIFixedPointType.slot("denominator") }]
                {
                    let shape = ops.next()?;
                    self.operands[base + slot] = big(wide_int(shape & 0xffff_ffff, ops.take(shape >> 32)?)?)?;
                }
            }
            DIFile if op(3) == 0 || op(4) == 0 => {
                field!(DIFile "checksumkind") = Operand::Known(Field::Null);
                field!(DIFile "checksum") = Operand::Known(Field::Null);
            }
            DICompileUnit => {
                if op(1) & columns::LANGUAGE_NAME == 0 {
                    field!(DICompileUnit "language") = number(op(1));
                } else {
                    field!(DICompileUnit "sourceLanguageName") = number(op(1) & !columns::LANGUAGE_NAME);
                }
                self.old.note_unit(self.count(), op(11), op(12));
                distinct = true;
            }
            DISubprogram => {
                let old = |all, &(index, shift, mask): &(usize, u32, u32)| all | (op(index) & u64::from(mask)) << shift;
                let (own, general) =
                    if bits & 4 == 0 { (OLD_SUBPROGRAM_FLAGS.iter().fold(0, old), op(13)) } else { (op(9), op(11)) };
                let main = if general & OLD_MAIN_SUBPROGRAM == 0 { 0 } else { SP_MAIN_SUBPROGRAM };
                field!(DISubprogram "spFlags") = number(own | main);
                field!(DISubprogram "flags") = number(general & !OLD_MAIN_SUBPROGRAM);
                distinct |= own & u64::from(flags::SP_DEFINITION) != 0;
                if bits & 6 == 0 {
                    let function = std::mem::replace(&mut field!(DISubprogram "unit"), Operand::Known(Field::Null));
                    self.old.note_subprogram(self.count(), function);
                }
            }
            DIGlobalVariable if bits >> 1 == 0 => self.old.note_variable(self.count(), self.operand(op(9))),
            DIGlobalVariableExpression if op(2) == 0 => {
                field!(DIGlobalVariableExpression "expr") =
                    Operand::Known(Field::Node(m.unique_node(DIExpression, &[])));
            }
            DICompositeType | DISubroutineType if bits & 2 == 0 => self.old.is_needed = true,
            _ => {}
        }
        Ok((kind, distinct))
    }
}

/// Checks that each slot holds what its kind allows, and brings it into the one form that the IR has for that.
#[inline]
pub fn check_fields(m: &Module, kind: NodeKind, fields: &mut [Field]) -> Result {
    for (spec, field) in kind.fields().iter().zip(fields) {
        let is_valid = match (spec.syntax, *field) {
            (Syntax::Node, _) | (Syntax::String, Field::Null) | (Syntax::Unsigned(32..), Field::Int(_)) => true,
            (Syntax::NonNullNode, found) => found != Field::Null,
            (Syntax::String, Field::Str(text)) => {
                if text.is_empty() && spec.shown != Shown::IfPresent {
                    *field = Field::Null;
                }
                true
            }
            (Syntax::String, _) => false,
            (Syntax::UnsignedOrNode, Field::Null) => {
                *field = Field::Int(0);
                true
            }
            (Syntax::UnsignedOrNode | Syntax::SignedOrNode, Field::Value(value)) => {
                let number = if spec.syntax == Syntax::SignedOrNode {
                    m.as_i64(value).map(|it| it as u64)
                } else {
                    m.as_u64(value)
                };
                *field = number.map_or(*field, |number| m.int_field(number));
                true
            }
            // A generic subrange stores a constant bound as an expression.
            (Syntax::SignedOrNode, Field::Node(bound)) if kind == DIGenericSubrange => {
                let expression = m.filled_node(bound).filter(|node| node.kind == DIExpression);
                if let Some(&[Field::Int(dwarf::OP_CONSTS), number]) = expression.map(|node| &node.fields[..]) {
                    *field = number;
                }
                true
            }
            (Syntax::Bool, found) => {
                *field = Field::Int((found != Field::Int(0)).into());
                true
            }
            (Syntax::Unsigned(bits), Field::Int(number)) => number >> bits == 0,
            (Syntax::Unsigned(bits), Field::Wide(_)) => bits == 64,
            (Syntax::Named(Names::ChecksumKind), Field::Int(number)) => Names::ChecksumKind.name(number).is_some(),
            (Syntax::Named(names), Field::Int(number)) => number <= names.limit(),
            (Syntax::Named(_) | Syntax::Flags(_), Field::Wide(_)) => false,
            _ => true,
        };
        require!(is_valid, "the field '{}' of a '{}' is invalid", spec.name, kind.name());
    }
    Ok(())
}
