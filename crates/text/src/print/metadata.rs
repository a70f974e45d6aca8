//! Metadata.

use inbounds_ir::metadata_schema::{FieldSpec, Names, Shown, Syntax, dwarf, flags};
use inbounds_ir::{Field, Md, Node, NodeKind, Sym, Value};

use super::writer::Writer;

/// Whether a field is printed, where that depends on another field.
fn is_shown_by_context(node: &Node, slot: usize) -> Option<bool> {
    use NodeKind::*;
    let number = |slot: usize| if let Field::Int(number) = node.fields[slot] { number } else { 0 };
    const VIRTUAL_INDEX: usize = DISubprogram.slot("virtualIndex");
    const KEY: usize = DIDerivedType.slot("ptrAuthKey");
    const DISCRIMINATOR: usize = DIDerivedType.slot("ptrAuthExtraDiscriminator");
    const FACTOR: usize = DIFixedPointType.slot("factor");
    let is_rational =
        || Names::FixedPointKind.name(number(const { DIFixedPointType.slot("kind") })) == Some("Rational");
    match (node.kind, slot) {
        (DISubprogram, VIRTUAL_INDEX) if number(const { DISubprogram.slot("spFlags") }) & flags::SP_VIRTUALITY != 0 => {
            Some(true)
        }
        (DIDerivedType, KEY..) if number(KEY) == 0 => Some(false),
        (DIDerivedType, KEY..) if slot != DISCRIMINATOR => Some(true),
        (DIFixedPointType, FACTOR) if is_rational() => Some(false),
        (DIFixedPointType, FACTOR..) if slot != FACTOR => Some(is_rational()),
        _ => None,
    }
}

impl Writer<'_> {
    /// A reference to a node. Expressions have no number and stand in place.
    #[inline]
    pub fn node(&mut self, node: Md) {
        match self.survey.node_number(node) {
            Some(number) => self.enclosed("!", number, ""),
            None => self.unnumbered_node(node),
        }
    }

    fn unnumbered_node(&mut self, node: Md) {
        match self.module.node(node) {
            Node { kind: NodeKind::DIExpression, fields, .. } => self.expression_node(fields),
            _ => self.out.text("<badref>"),
        }
    }

    /// A node or a string that is the operand of an instruction.
    pub fn metadata_operand(&mut self, value: Value) {
        match (value.as_node(), value.as_metadata_string()) {
            (Some(node), _) => self.node(node),
            (_, Some(text)) => self.metadata(Field::Str(text)),
            _ => self.out.text("<null operand!>"),
        }
    }

    #[inline]
    fn metadata(&mut self, field: Field) {
        match field {
            Field::Node(node) => self.node(node),
            Field::Str(text) => {
                self.out.byte(b'!');
                self.out.string(self.module.text(text));
            }
            Field::Value(value) | Field::Wide(value) if !self.mentions_erased(value) => self.typed_constant(value),
            Field::Int(number) => self.enclosed("i64 ", number, ""),
            _ => self.out.text("null"),
        }
    }

    fn mentions_erased(&self, value: Value) -> bool {
        let mut found = value.as_global().is_some_and(|id| self.module.global(id).is_erased());
        if value.may_have_parts() {
            self.module.for_each_part(value, |part| found = found || self.mentions_erased(part));
        }
        found
    }

    pub fn attachments(&mut self, entries: &[(Sym, Md)], separator: &str) {
        for (kind, node) in self.survey.in_printed_order(self.module, entries) {
            self.out.text(separator);
            self.out.metadata_name(self.module.text(kind));
            self.out.byte(b' ');
            self.node(node);
        }
    }

    pub fn named_metadata(&mut self, index: usize) {
        let (name, nodes) = &self.module.named_metadata[index];
        self.out.metadata_name(self.module.text(*name));
        self.out.text(" = !{");
        self.list(nodes.iter().copied(), Self::node);
        self.out.text("}\n");
    }

    /// Before 3.6, metadata was a value with a type.
    fn typed_tuple(&mut self, fields: &[Field]) {
        self.out.text("metadata !{");
        self.list(fields.iter().copied(), |writer, field| {
            writer.out.text_if(matches!(field, Field::Node(_) | Field::Str(_)), "metadata ");
            writer.metadata(field);
        });
        self.out.text("}\n");
    }

    pub fn numbered_node(&mut self, number: usize) {
        let node = self.module.node(self.survey.nodes[number]);
        self.enclosed("!", number as u64, " = ");
        if self.before_3(6) {
            return self.typed_tuple(&node.fields);
        }
        self.out.text_if(node.distinct, "distinct ");
        if node.kind == NodeKind::Tuple {
            self.out.text("!{");
            self.list(node.fields.iter().copied(), Self::metadata);
            return self.out.text("}\n");
        }
        self.out.byte(b'!');
        self.out.text(node.kind.name());
        self.out.byte(b'(');
        let specs = node.kind.fields();
        let has_context =
            matches!(node.kind, NodeKind::DISubprogram | NodeKind::DIDerivedType | NodeKind::DIFixedPointType);
        let start = self.out.len();
        for (slot, (spec, &field)) in specs.iter().zip(&node.fields).enumerate() {
            let is_shown =
                has_context.then(|| is_shown_by_context(node, slot)).flatten().unwrap_or(match (spec.shown, field) {
                    (Shown::Always, _) => true,
                    (Shown::Never, _) | (_, Field::Null) => false,
                    (_, Field::Int(number)) => number != spec.default || spec.absent_is_null(),
                    _ => true,
                });
            if is_shown {
                self.out.text_if(self.out.len() > start, ", ");
                if self.before(22) && self.old_field(node.kind, spec.name, field) {
                    continue;
                }
                self.out.text(spec.name);
                self.out.text(": ");
                self.field(node.kind, spec, field);
            }
        }
        if node.fields.len() > specs.len() {
            self.out.text(", operands: {");
            self.list(node.fields[specs.len()..].iter().copied(), Self::metadata);
            self.out.byte(b'}');
        }
        self.out.text(")\n");
    }

    #[inline]
    fn field(&mut self, kind: NodeKind, spec: &FieldSpec, field: Field) {
        match (spec.syntax, field) {
            (_, Field::Node(node)) => self.node(node),
            (Syntax::String, Field::Str(text)) => self.out.string(self.module.text(text)),
            (Syntax::String, _) => self.out.text("\"\""),
            (Syntax::Bool, _) => self.out.text(if field == Field::Int(0) { "false" } else { "true" }),
            (Syntax::Named(names), Field::Int(number)) => self.named_number(names, number),
            (Syntax::Flags(names), Field::Int(bits)) => self.flag_names(names, bits),
            (Syntax::SignedOrNode, _) if kind == NodeKind::DISubrangeType => self.metadata(field),
            (_, Field::Int(number)) => self.out.number(number),
            (Syntax::Node | Syntax::NonNullNode, _) => self.metadata(field),
            (syntax, Field::Wide(value) | Field::Value(value)) => match self.module.as_int(value) {
                Some(int) if matches!(syntax, Syntax::Unsigned(_) | Syntax::UnsignedOrNode) => {
                    self.out.number(int.low_word())
                }
                Some(int) => self.signed_int(&int),
                None => self.metadata(field),
            },
            _ => self.metadata(field),
        }
    }

    fn named_number(&mut self, names: Names, number: u32) {
        match names.name(number) {
            Some(name) => self.out.text(name),
            None => self.out.number(number),
        }
    }

    fn flag_names(&mut self, names: Names, mut bits: u32) {
        const INDIRECT_VIRTUAL_BASE: u32 = flags::FORWARD_DECLARATION | flags::VIRTUAL;
        let start = self.out.len();
        let groups = [bits & flags::ACCESSIBILITY, bits & flags::INHERITANCE, INDIRECT_VIRTUAL_BASE];
        let groups = groups.into_iter().filter(|_| names == Names::Flag);
        for part in groups.chain((0..32 - bits.leading_zeros()).map(|bit| 1 << bit)) {
            if part != 0
                && bits & part == part
                && let Some(name) = names.name(part)
            {
                self.out.text_if(self.out.len() > start, " | ");
                self.out.text(name);
                bits &= !part;
            }
        }
        if bits != 0 || self.out.len() == start {
            self.enclosed(if self.out.len() > start { " | " } else { "" }, bits, "");
        }
    }

    /// Operations are named only if the whole expression is well formed.
    fn expression_node(&mut self, elements: &[Field]) {
        let is_valid = dwarf::is_valid_expression(elements);
        let (mut operation, mut arguments_left) = (0, 0);
        self.out.text("!DIExpression(");
        self.list(elements, |writer, &element| match element {
            Field::Int(number) if is_valid && arguments_left == 0 => {
                (operation, arguments_left) = (number, dwarf::argument_count(number));
                writer.named_number(Names::Operation, number);
            }
            _ => {
                arguments_left = arguments_left.saturating_sub(1);
                match element {
                    Field::Int(number) if operation == dwarf::OP_LLVM_CONVERT && arguments_left == 0 => {
                        writer.named_number(Names::Encoding, number);
                    }
                    _ => writer.out.number(writer.module.field_u64(element).unwrap_or(0)),
                }
            }
        });
        self.out.byte(b')');
    }
}
