//! The one entry that a node has, and the attributes of those that are not types.

use gimli::constants::*;
use inbounds_ir::metadata_schema::flags::*;
use inbounds_ir::{Field, NodeKind};

use super::Writer;
use super::entries::{EntryId, Value};
use super::expression::Expression;
use super::fields::{Node, SCOPE_LIMIT, Slot};

const EXPLICIT: u32 = 1 << 7;
const PROTOTYPED: u32 = 1 << 8;
const EXPORT_SYMBOLS: u32 = 1 << 15;
const NO_RETURN: u32 = 1 << 20;
const ENUM_CLASS: u32 = 1 << 24;
const SP_MAIN: u32 = 1 << 8;
const SP_DELETED: u32 = 1 << 9;

/// The flags that are an attribute each.
const FLAGS: [(u32, DwAt); 10] = [
    (FORWARD_DECLARATION, DW_AT_declaration),
    (ARTIFICIAL, DW_AT_artificial),
    (EXPLICIT, DW_AT_explicit),
    (PROTOTYPED, DW_AT_prototyped),
    (VECTOR, DW_AT_GNU_vector),
    (LVALUE_REFERENCE, DW_AT_reference),
    (RVALUE_REFERENCE, DW_AT_rvalue_reference),
    (EXPORT_SYMBOLS, DW_AT_export_symbols),
    (NO_RETURN, DW_AT_noreturn),
    (ENUM_CLASS, DW_AT_enum_class),
];

pub(super) fn tag_of(node: Node) -> DwTag {
    match node.kind() {
        NodeKind::DISubprogram => DW_TAG_subprogram,
        NodeKind::DISubroutineType => DW_TAG_subroutine_type,
        NodeKind::DILexicalBlock => DW_TAG_lexical_block,
        NodeKind::DILocalVariable if node.number(slot!("arg")) != 0 => DW_TAG_formal_parameter,
        NodeKind::DILocalVariable | NodeKind::DIGlobalVariable => DW_TAG_variable,
        NodeKind::DINamespace => DW_TAG_namespace,
        NodeKind::DIModule => DW_TAG_module,
        NodeKind::DICommonBlock => DW_TAG_common_block,
        NodeKind::DIEnumerator => DW_TAG_enumerator,
        NodeKind::DISubrange | NodeKind::DISubrangeType => DW_TAG_subrange_type,
        NodeKind::DIGenericSubrange => DW_TAG_generic_subrange,
        NodeKind::DITemplateTypeParameter => DW_TAG_template_type_parameter,
        NodeKind::DILabel => DW_TAG_label,
        _ if node.number(slot!("tag")) == 0 => DW_TAG_unspecified_type,
        _ => DwTag(node.number(slot!("tag")) as u16),
    }
}

/// The node whose entry holds that of this one. The definition of a member stands apart from its class.
fn owner(node: Node) -> Option<Node> {
    let scope = node.scope().filter(|scope| !matches!(scope.kind(), NodeKind::DIFile | NodeKind::DICompileUnit))?;
    let is_apart = node.kind() == NodeKind::DISubprogram && node.node(slot!("declaration")).is_some();
    if is_apart { None } else { Some(scope) }
}

impl<'a> Writer<'_, 'a> {
    /// A new one goes into `unit`, unless its scope is elsewhere already.
    pub(super) fn entry(&mut self, unit: usize, node: Node<'a>) -> EntryId {
        if let Some(&entry) = self.known.get(&node.id) {
            return entry;
        }
        let chain = std::iter::successors(Some(node), |&node| owner(node));
        let missing: smallvec::SmallVec<[Node; 4]> =
            chain.take_while(|node| !self.known.contains_key(&node.id)).take(SCOPE_LIMIT).collect();
        let outer = missing.last().and_then(|&outermost| self.known.get(&owner(outermost)?.id).copied());
        let mut parent = outer.unwrap_or(self.units[unit].root);
        for &node in missing.iter().rev() {
            // The code of a function must be described in the unit that has its lines.
            if let Some(own) = self.unit_of(node).filter(|&own| own != self.entries.unit(parent)) {
                parent = self.units[own].root;
            }
            parent = self.add_child(parent, node);
            self.known.insert(node.id, parent);
        }
        parent
    }

    /// An entry that only its parent refers to.
    pub(super) fn add_child(&mut self, parent: EntryId, node: Node<'a>) -> EntryId {
        let entry = self.entries.add(parent, tag_of(node));
        self.unfilled.push((node, entry));
        entry
    }

    pub(super) fn refer(&mut self, entry: EntryId, name: DwAt, target: Option<Node<'a>>) {
        if let Some(target) = target {
            let target = self.entry(self.entries.unit(entry), target);
            self.entries.set(entry, name, Value::Entry(target));
        }
    }

    pub(super) fn fill_entries(&mut self) {
        while !self.unfilled.is_empty() {
            for (node, entry) in std::mem::take(&mut self.unfilled) {
                self.fill(node, entry);
            }
        }
    }

    fn set_place(&mut self, node: Node, entry: EntryId) {
        let line = node.number(slot!("line"));
        if line != 0 {
            let file = self.units[self.entries.unit(entry)].files.number(node.node(slot!("file")));
            self.entries.set(entry, DW_AT_decl_file, Value::Unsigned(file));
            self.entries.set(entry, DW_AT_decl_line, Value::Unsigned(line));
        }
    }

    fn fill(&mut self, node: Node<'a>, entry: EntryId) {
        if node.kind() == NodeKind::DILexicalBlock {
            return;
        }
        self.set_place(node, entry);
        self.entries.set_text(entry, DW_AT_linkage_name, node.text(slot!("linkageName")));
        self.add_template_parameters(node, entry, slot!("templateParams"));
        if node.kind() == NodeKind::DISubprogram && self.inlined.contains(&node.id) {
            self.entries.set(entry, DW_AT_inline, Value::Unsigned(DW_INL_inlined.0.into()));
        }
        if let (Some(declaration), NodeKind::DISubprogram | NodeKind::DIGlobalVariable) =
            (node.node(slot!("declaration")), node.kind())
        {
            self.refer(entry, DW_AT_specification, Some(declaration));
            // The definition may know more: the result for `auto`, or the length of an array.
            let own = if node.kind() == NodeKind::DISubprogram { result_type(node) } else { node.node(slot!("type")) };
            return self.refer(entry, DW_AT_type, own);
        }
        self.entries.set_text(entry, DW_AT_name, node.text(slot!("name")));
        self.entries.set_nonzero(entry, DW_AT_alignment, node.number(slot!("align")) / 8);
        if node.kind() != NodeKind::DIDerivedType || tag_of(node) == DW_TAG_member {
            FLAGS.iter().for_each(|&(flag, name)| self.entries.set_flag(entry, name, node.has_flag(flag)));
        }
        // The metadata counts from private to public, and DWARF the other way.
        let access = node.number(slot!("flags")) & u64::from(ACCESSIBILITY);
        self.entries.set_nonzero(entry, DW_AT_accessibility, (4 - access) % 4);
        match node.kind() {
            NodeKind::DISubprogram => self.fill_subprogram(node, entry),
            NodeKind::DILocalVariable => self.refer(entry, DW_AT_type, node.node(slot!("type"))),
            NodeKind::DIGlobalVariable => {
                self.refer(entry, DW_AT_type, node.node(slot!("type")));
                self.entries.set_flag(entry, DW_AT_external, node.number(slot!("isLocal")) == 0);
                self.entries.set_flag(entry, DW_AT_declaration, node.number(slot!("isDefinition")) == 0);
            }
            NodeKind::DINamespace => {
                self.entries.set_flag(entry, DW_AT_export_symbols, node.number(slot!("exportSymbols")) != 0)
            }
            NodeKind::DIImportedEntity => self.refer(entry, DW_AT_import, node.node(slot!("entity"))),
            NodeKind::DITemplateTypeParameter | NodeKind::DITemplateValueParameter => {
                self.refer(entry, DW_AT_type, node.node(slot!("type")));
                match node.field(slot!("value")) {
                    Field::Str(name) => self.entries.set_text(entry, DW_AT_GNU_template_name, name),
                    Field::Node(_) => self.add_template_parameters(node, entry, slot!("value")),
                    value => self.set_constant(
                        entry,
                        DW_AT_const_value,
                        value,
                        super::types::is_unsigned(node.node(slot!("type"))),
                    ),
                }
            }
            _ => self.fill_type(node, entry),
        }
    }

    fn add_template_parameters(&mut self, node: Node<'a>, entry: EntryId, list: Slot) {
        // A pack holds no packs, so that none can hold itself.
        let is_in_pack = node.kind() == NodeKind::DITemplateValueParameter;
        for parameter in node.nodes(list).filter(|parameter| !is_in_pack || parameter.node(slot!("value")).is_none()) {
            if matches!(parameter.kind(), NodeKind::DITemplateTypeParameter | NodeKind::DITemplateValueParameter) {
                self.add_child(entry, parameter);
            }
        }
    }

    fn fill_subprogram(&mut self, node: Node<'a>, entry: EntryId) {
        let flags = node.number(slot!("spFlags")) as u32;
        self.refer(entry, DW_AT_type, result_type(node));
        self.entries.set_flag(entry, DW_AT_external, flags & SP_LOCAL_TO_UNIT == 0);
        self.entries.set_flag(entry, DW_AT_main_subprogram, flags & SP_MAIN != 0);
        self.entries.set_flag(entry, DW_AT_deleted, flags & SP_DELETED != 0);
        if flags & SP_VIRTUALITY != 0 {
            self.entries.set_nonzero(entry, DW_AT_virtuality, (flags & SP_VIRTUALITY).into());
            self.refer(entry, DW_AT_containing_type, node.node(slot!("containingType")));
            let index = node.number(slot!("virtualIndex"));
            if index != u32::MAX.into() {
                let mut expression = Expression::default();
                expression.push_with(DW_OP_constu, index);
                self.entries.set_expression(entry, DW_AT_vtable_elem_location, expression);
            }
        }
        let signature = node.node(slot!("type"));
        if flags & SP_DEFINITION == 0 {
            self.entries.set(entry, DW_AT_declaration, Value::Flag);
            signature.into_iter().for_each(|signature| self.add_parameter_types(signature, entry));
        } else if signature.is_some_and(|signature| signature.list(slot!("types")).skip(1).any(|ty| ty.is_none())) {
            self.entries.add(entry, DW_TAG_unspecified_parameters);
        }
    }
}

fn result_type(subprogram: Node) -> Option<Node> {
    subprogram.node(slot!("type"))?.list(slot!("types")).next()?
}
