//! The attributes and the members of types.

use gimli::constants::*;
use inbounds_ir::metadata_schema::flags::*;
use inbounds_ir::{Field, NodeKind};

use super::Writer;
use super::entries::{EntryId, Value};
use super::expression::{Expression, operations};
use super::fields::{Node, SCOPE_LIMIT};
use super::nodes::tag_of;

const BIT_FIELD: u32 = 1 << 19;
const PASS_BY_VALUE: u32 = 1 << 22;
const PASS_BY_REFERENCE: u32 = 1 << 23;

pub(super) fn is_unsigned(ty: Option<Node>) -> bool {
    let mut chain = std::iter::successors(ty, |ty| ty.node(slot!("baseType"))).take(SCOPE_LIMIT);
    let encoding =
        chain.find(|ty| ty.kind() == NodeKind::DIBasicType).map(|ty| DwAte(ty.number(slot!("encoding")) as u8));
    encoding.is_some_and(|encoding| encoding != DW_ATE_signed && encoding != DW_ATE_signed_char)
}

impl<'a> Writer<'_, 'a> {
    pub(super) fn fill_type(&mut self, node: Node<'a>, entry: EntryId) {
        let tag = self.entries.tag(entry);
        let size = node.number(slot!("size"));
        self.refer(entry, DW_AT_type, node.node(slot!("baseType")));
        match node.kind() {
            NodeKind::DIBasicType | NodeKind::DIFixedPointType | NodeKind::DIStringType => {
                self.entries.set_nonzero(entry, DW_AT_encoding, node.number(slot!("encoding")));
                if tag != DW_TAG_unspecified_type {
                    self.entries.set(entry, DW_AT_byte_size, Value::Unsigned(size.div_ceil(8)));
                }
            }
            NodeKind::DISubroutineType => {
                self.refer(entry, DW_AT_type, node.list(slot!("types")).next().flatten());
                self.add_parameter_types(node, entry);
            }
            NodeKind::DIEnumerator => self.set_constant(
                entry,
                DW_AT_const_value,
                node.field(slot!("value")),
                node.number(slot!("isUnsigned")) != 0,
            ),
            NodeKind::DISubrange | NodeKind::DIGenericSubrange | NodeKind::DISubrangeType => {
                self.set_bound(entry, DW_AT_lower_bound, node.field(slot!("lowerBound")));
                self.set_bound(entry, DW_AT_count, node.field(slot!("count")));
                self.set_bound(entry, DW_AT_upper_bound, node.field(slot!("upperBound")));
                self.set_bound(entry, DW_AT_byte_stride, node.field(slot!("stride")));
            }
            NodeKind::DICompositeType => self.fill_composite(node, entry),
            _ if node.has_flag(STATIC_MEMBER) => {
                self.entries.set(entry, DW_AT_external, Value::Flag);
                self.entries.set(entry, DW_AT_declaration, Value::Flag);
                self.set_constant(entry, DW_AT_const_value, node.field(slot!("extraData")), is_unsigned(Some(node)));
            }
            _ if tag == DW_TAG_inheritance && node.has_flag(VIRTUAL) => {
                // The table of virtual functions holds the offset of the base, so many bytes before its start.
                let mut expression = Expression::default();
                [DW_OP_dup, DW_OP_deref].into_iter().for_each(|operation| expression.push(operation));
                expression.push_with(DW_OP_constu, node.number(slot!("offset")));
                [DW_OP_minus, DW_OP_deref, DW_OP_plus].into_iter().for_each(|operation| expression.push(operation));
                self.entries.set_expression(entry, DW_AT_data_member_location, expression);
                self.entries.set_nonzero(entry, DW_AT_virtuality, DW_VIRTUALITY_virtual.0.into());
            }
            _ if node.has_flag(BIT_FIELD) => {
                self.entries.set(entry, DW_AT_bit_size, Value::Unsigned(size));
                self.entries.set(entry, DW_AT_data_bit_offset, Value::Unsigned(node.number(slot!("offset"))));
            }
            _ if tag == DW_TAG_member || tag == DW_TAG_inheritance => {
                self.entries.set(entry, DW_AT_data_member_location, Value::Unsigned(node.number(slot!("offset")) / 8));
            }
            _ if tag == DW_TAG_ptr_to_member_type => {
                self.refer(entry, DW_AT_containing_type, node.node(slot!("extraData")))
            }
            _ => {}
        }
    }

    pub(super) fn add_parameter_types(&mut self, signature: Node<'a>, entry: EntryId) {
        for ty in signature.list(slot!("types")).skip(1) {
            let parameter = self
                .entries
                .add(entry, if ty.is_some() { DW_TAG_formal_parameter } else { DW_TAG_unspecified_parameters });
            self.refer(parameter, DW_AT_type, ty);
            self.entries.set_flag(parameter, DW_AT_artificial, ty.is_some_and(|ty| ty.has_flag(ARTIFICIAL)));
        }
    }

    fn fill_composite(&mut self, node: Node<'a>, entry: EntryId) {
        let tag = self.entries.tag(entry);
        let has_size = if tag == DW_TAG_array_type {
            node.has_flag(VECTOR)
        } else {
            tag != DW_TAG_variant_part && !node.has_flag(FORWARD_DECLARATION)
        };
        if has_size {
            self.entries.set(entry, DW_AT_byte_size, Value::Unsigned(node.number(slot!("size")).div_ceil(8)));
        }
        for (flag, convention) in [(PASS_BY_VALUE, DW_CC_pass_by_value), (PASS_BY_REFERENCE, DW_CC_pass_by_reference)] {
            if node.has_flag(flag) {
                self.entries.set(entry, DW_AT_calling_convention, Value::Unsigned(convention.0.into()));
            }
        }
        self.refer(entry, DW_AT_containing_type, node.node(slot!("vtableHolder")));
        for (name, slot) in [
            (DW_AT_data_location, slot!("dataLocation")),
            (DW_AT_associated, slot!("associated")),
            (DW_AT_allocated, slot!("allocated")),
            (DW_AT_rank, slot!("rank")),
        ] {
            self.set_bound(entry, name, node.field(slot));
        }
        let discriminant = node.node(slot!("discriminator")).filter(|member| member.kind() == NodeKind::DIDerivedType);
        if let Some(discriminant) = discriminant {
            let member = self.add_child(entry, discriminant);
            self.entries.set(entry, DW_AT_discr, Value::Entry(member));
        }
        for element in node.nodes(slot!("elements")) {
            match element.kind() {
                NodeKind::DIDerivedType if tag == DW_TAG_variant_part => {
                    let variant = self.entries.add(entry, DW_TAG_variant);
                    self.set_constant(
                        variant,
                        DW_AT_discr_value,
                        element.field(slot!("extraData")),
                        is_unsigned(discriminant),
                    );
                    self.add_child(variant, element);
                }
                NodeKind::DIDerivedType if element.has_flag(STATIC_MEMBER) => {
                    _ = self.entry(self.entries.unit(entry), element)
                }
                NodeKind::DIDerivedType
                | NodeKind::DIEnumerator
                | NodeKind::DISubrange
                | NodeKind::DIGenericSubrange
                | NodeKind::DISubrangeType => _ = self.add_child(entry, element),
                NodeKind::DICompositeType if tag_of(element) == DW_TAG_variant_part && tag != DW_TAG_variant_part => {
                    _ = self.add_child(entry, element)
                }
                NodeKind::DISubprogram | NodeKind::DICompositeType => _ = self.entry(self.entries.unit(entry), element),
                _ => {}
            }
        }
    }

    pub(super) fn set_constant(&mut self, entry: EntryId, name: DwAt, field: Field, is_unsigned: bool) {
        let int = match field {
            Field::Int(number) => return self.entries.set(entry, name, Value::Unsigned(number.into())),
            Field::Wide(value) | Field::Value(value) => {
                self.m.as_int(value).or_else(|| Some(self.m.as_float(value)?.to_int_bits()))
            }
            _ => None,
        };
        let Some(int) = int else { return };
        let small = if is_unsigned { int.to_u64().map(Value::Unsigned) } else { int.to_i64().map(Value::Signed) };
        self.entries.set(entry, name, small.unwrap_or_else(|| Value::Block(int.to_le_bytes().into())));
    }

    /// A number, a variable or an expression.
    fn set_bound(&mut self, entry: EntryId, name: DwAt, field: Field) {
        let m = self.m;
        match field {
            // An array of unknown length
            Field::Wide(value) | Field::Value(value) if name == DW_AT_count && m.as_i64(value) == Some(-1) => {}
            Field::Node(node) if m.node(node).kind == NodeKind::DIExpression => {
                let mut expression = Expression::default();
                if expression.push_operations(m, &operations(m, Some(node)), &[]).is_some() {
                    self.entries.set_expression(entry, name, expression);
                }
            }
            Field::Node(node) => self.refer(entry, name, Some(Node::new(m, node))),
            _ => self.set_constant(entry, name, field, false),
        }
    }
}
