//! The numbers of all that functions share, in the order of first use.

use inbounds_ir::{
    AtomicOrdering, Attachments, Attr, AttrList, AttrListData, AttrSet, CallSigId, DebugRecord, Field, Function, Md,
    Module, Opcode, RecordKind, Release, Sym, Type, TypeKind, Value,
};
use rayon::prelude::*;

use super::constant_pool::{Constants, for_each_part, is_asm};
use super::metadata_graph::{Graph, as_field};
use super::numbering::Numbering;
use crate::codes::FUNCTION_PLACE;

/// So many functions are surveyed together. It shapes the numbering, and so must not depend on the threads.
const SURVEY_BATCH: usize = 32;

pub struct Plan<'a> {
    pub m: &'a Module,
    pub types: Numbering<Type>,
    /// Each set with its place in a list.
    pub attribute_groups: Numbering<(u64, AttrSet)>,
    pub attribute_lists: Numbering<AttrList>,
    /// By [`inbounds_ir::GlobalId`].
    pub global_ids: Vec<u32>,
    /// Those of globals and of nodes. A function has its own.
    pub constants: Constants,
    pub metadata: Graph,
    pub metadata_kinds: Numbering<Sym>,
    pub bundle_tags: Numbering<Sym>,
    pub sync_scopes: Numbering<Sym>,
    /// The constants whose types have their numbers.
    surveyed: Numbering<Value>,
}

/// What some functions refer to.
#[derive(Default)]
struct Needs {
    types: Numbering<Type>,
    call_sigs: Numbering<CallSigId>,
    /// Constants and metadata.
    values: Numbering<Value>,
    attachments: Numbering<Attachments>,
    sync_scopes: Numbering<Sym>,
}

impl Needs {
    #[inline]
    fn value(&mut self, value: Value) {
        if !value.is_local() && !value.is_small_int() && value.as_global().is_none() {
            self.values.add(value);
        }
    }

    fn location(&mut self, m: &Module, location: Md) {
        m.node(location)
            .fields
            .iter()
            .filter_map(|field| field.as_node())
            .for_each(|node| _ = self.values.add(node.into()));
    }

    fn record(&mut self, m: &Module, record: &DebugRecord) {
        record.values.iter().copied().chain(record_metadata(record)).for_each(|value| self.value(value));
        if m.form.release < Release::v(19) {
            self.location(m, record.location)
        } else {
            self.value(record.location.into())
        }
    }

    fn function(&mut self, m: &Module, body: &Function) {
        let mut last_location = None;
        for inst in body.all_insts() {
            let operation = body.operation(inst);
            if !operation.ty.is_void() {
                self.types.add(operation.ty);
            }
            match operation.opcode {
                Opcode::Gep | Opcode::Alloca => _ = self.types.add(operation.element_type()),
                Opcode::Call | Opcode::Invoke | Opcode::CallBr => _ = self.call_sigs.add(operation.sig()),
                _ if operation.ordering() != AtomicOrdering::NotAtomic => {
                    _ = self.sync_scopes.add(operation.sync_scope())
                }
                _ => {}
            }
            body.operands(inst).iter().for_each(|&operand| self.value(operand));
            if body.attachments(inst) != Attachments::NONE {
                self.attachments.add(body.attachments(inst));
            }
            if let Some(location) =
                body.location(inst).filter(|&location| last_location.replace(location) != Some(location))
            {
                self.location(m, location);
            }
            body.records(inst).for_each(|(_, record)| self.record(m, record));
        }
    }
}

/// What follows the values of a record, in the order of an intrinsic's arguments.
pub fn record_metadata(record: &DebugRecord) -> impl Iterator<Item = Value> {
    let assignment = match record.kind {
        RecordKind::Assign(it) => Some([it.id.into(), it.address, it.address_expression.into()]),
        _ => None,
    };
    [record.variable].into_iter().chain(record.expression).map(Value::from).chain(assignment.into_iter().flatten())
}

/// The sets of a list that are not empty, each with its place.
pub fn groups_of(m: &Module, list: AttrList) -> impl Iterator<Item = (u64, AttrSet)> {
    let sets = m.attr_sets(list);
    let all =
        [(FUNCTION_PLACE, sets.function), (0, sets.result)].into_iter().chain((1..).zip(sets.params.iter().copied()));
    all.filter(|group| group.1 != AttrSet::EMPTY)
}

/// A variable's attributes are stored as a function's are.
pub fn list_of(m: &Module, function: AttrSet) -> AttrList {
    m.attr_list(AttrListData { function, ..AttrListData::default() })
}

impl<'a> Plan<'a> {
    pub fn new(m: &'a Module, bodies: &[&Function]) -> Plan<'a> {
        let survey = |bodies: &[&Function]| {
            let mut needs = Needs::default();
            bodies.iter().for_each(|body| needs.function(m, body));
            needs
        };
        let needs: Vec<Needs> = bodies.par_chunks(SURVEY_BATCH).map(survey).collect();
        let mut plan = Plan {
            m,
            types: Numbering::default(),
            attribute_groups: Numbering::default(),
            attribute_lists: Numbering::default(),
            global_ids: vec![0; m.global_capacity()],
            constants: Constants::new(m.globals().len() as u64),
            metadata: Graph::default(),
            metadata_kinds: Numbering::default(),
            bundle_tags: Numbering::default(),
            sync_scopes: Numbering::default(),
            surveyed: Numbering::default(),
        };
        // The types of the constants that the survey leaves out.
        [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64].into_iter().for_each(|ty| plan.add_type(ty));
        [Sym::SINGLE_THREAD, Sym::EMPTY].into_iter().for_each(|scope| _ = plan.sync_scopes.add(scope));
        m.custom_metadata_kinds.iter().for_each(|&kind| _ = plan.metadata_kinds.add(kind));
        plan.attribute_lists.add(AttrList::EMPTY);
        plan.add_globals();
        needs.into_iter().for_each(|needs| plan.add_needs(needs));
        for value in plan.metadata.values.items.clone() {
            plan.add_constant(value);
        }
        plan.constants.sort(m, &plan.types);
        plan
    }

    pub fn before(&self, major: u8) -> bool {
        self.m.form.release < Release::v(major)
    }

    fn add_globals(&mut self) {
        let m = self.m;
        for (&id, number) in m.globals().iter().zip(0..) {
            let global = m.global(id);
            self.global_ids[id.index()] = number;
            self.add_type(global.value_type);
            self.add_type(m.constant_type(id.into()));
            global.operands().for_each(|operand| self.add_constant(operand));
            self.add_attributes(global.as_function().map_or(AttrList::EMPTY, |info| info.attrs));
            self.add_attributes(global.as_variable().map_or(AttrList::EMPTY, |variable| list_of(m, variable.attrs)));
            self.add_attachments(&global.metadata);
        }
        m.named_metadata.iter().flat_map(|entry| &entry.1).for_each(|&node| self.metadata.add(m, Field::Node(node)));
    }

    fn add_needs(&mut self, needs: Needs) {
        let m = self.m;
        needs.types.items.into_iter().for_each(|ty| self.add_type(ty));
        for sig in needs.call_sigs.items.into_iter().map(|id| m.call_sig(id)) {
            // That is the type of inline assembly.
            self.add_type(m.pointer_to(sig.function_type, 0));
            self.add_type(sig.function_type);
            self.add_attributes(sig.attrs);
            sig.bundles.iter().for_each(|bundle| _ = self.bundle_tags.add(bundle.0));
        }
        for value in needs.values.items {
            match as_field(value) {
                Some(field) => self.metadata.add(m, field),
                None => self.add_types_of(value),
            }
        }
        needs.attachments.items.into_iter().for_each(|list| self.add_attachments(m.attached(list)));
        needs.sync_scopes.items.into_iter().for_each(|scope| _ = self.sync_scopes.add(scope));
    }

    fn add_attachments(&mut self, entries: &[(Sym, Md)]) {
        for &(kind, node) in entries {
            self.metadata_kinds.add(kind);
            self.metadata.add(self.m, Field::Node(node));
        }
    }

    fn add_attributes(&mut self, list: AttrList) {
        let m = self.m;
        for group in groups_of(m, if self.attribute_lists.add(list) { list } else { AttrList::EMPTY }) {
            self.attribute_groups.add(group);
            for attr in m.attrs(group.1).all() {
                if let Attr::Type(_, ty) = *attr {
                    self.add_type(ty);
                }
            }
        }
    }

    fn add_constant(&mut self, value: Value) {
        self.add_types_of(value);
        self.constants.add(self.m, value);
    }

    fn add_types_of(&mut self, value: Value) {
        let m = self.m;
        if value.is_small_int() || value.as_global().is_some() || is_asm(m, value) || !self.surveyed.add(value) {
            return;
        }
        self.add_type(m.constant_type(value));
        if let Some(expr) = m.as_expr(value).filter(|expr| expr.operation.opcode == Opcode::Gep) {
            self.add_type(expr.operation.element_type());
        }
        for_each_part(m, value, &mut |part| self.add_types_of(part));
    }

    /// Parts come first. Only an identified struct may be used before its record, which breaks the cycles through typed
    /// pointers. Those can make chains of any length.
    fn add_type(&mut self, root: Type) {
        if self.types.has(root) {
            return;
        }
        let (m, mut open, mut pending) = (self.m, Numbering::default(), vec![(root, false)]);
        while let Some((ty, has_parts)) = pending.pop() {
            let is_identified = matches!(m.kind(ty), TypeKind::Struct(data) if data.name.is_some());
            if has_parts {
                self.types.add(ty);
            } else if !self.types.has(ty) && (!is_identified || open.add(ty)) {
                pending.push((ty, true));
                pending.extend(m.type_parts(ty).rev().chain(m.pointee(ty)).map(|part| (part, false)));
            }
        }
    }
}
