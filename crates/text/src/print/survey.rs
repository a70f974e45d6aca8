//! Finds and numbers what a module's parts share, in the order in which LLVM does: struct types, attribute groups,
//! metadata nodes and unnamed globals.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use foldhash::fast::RandomState;
use inbounds_ir::{
    Attachments, Attr, AttrList, AttrSet, CallSigId, Constant, DebugRecord, Field, Function, Global, GlobalId,
    GlobalKind, Md, Module, NodeKind, Opcode, RecordKind, Sym, Type, TypeKind, Value, batches,
};
use rayon::prelude::*;
use smallvec::SmallVec;

use super::local_names::LocalNames;

pub type Map<K, V> = HashMap<K, V, RandomState>;
type Set<T> = HashSet<T, RandomState>;

/// The fewest instructions that are worth a task.
const LEAST_BATCH: usize = 4096;

const UNNUMBERED: u32 = u32::MAX;

#[derive(Default)]
pub struct Survey {
    /// The identified structs in order of discovery.
    pub structs: Vec<Type>,
    pub struct_numbers: Map<Type, u32>,
    pub attribute_groups: Vec<AttrSet>,
    pub group_numbers: Map<AttrSet, u32>,
    pub nodes: Vec<Md>,
    node_numbers: Vec<u32>,
    /// Instead of those, in a survey of one function alone.
    own_node_numbers: Map<Md, u32>,
    global_numbers: OnceLock<Map<GlobalId, u32>>,
    /// Filled on first use, since a name may need quotes and escapes.
    pub global_names: Vec<OnceLock<Box<[u8]>>>,
    /// The printed names of the blocks whose address is taken.
    pub addressed_blocks: Map<(GlobalId, Sym), Box<[u8]>>,
    custom_kind_ranks: Map<Sym, u32>,
}

/// What a run of definitions mentions, in order.
#[derive(Default)]
struct Mentions {
    /// Types that have parts or a name.
    types: Vec<Type>,
    call_groups: Vec<AttrSet>,
    nodes: Vec<Md>,
    addressed_blocks: Map<(GlobalId, Sym), Box<[u8]>>,
}

/// Collects [`Mentions`], leaving out most repeats.
struct Walker<'a> {
    module: &'a Module,
    survey: &'a Survey,
    found: Mentions,
    types: Set<Type>,
    constants: Set<Value>,
    attr_lists: Set<AttrList>,
    call_sigs: Set<CallSigId>,
    attachments: Set<Attachments>,
}

impl<'a> Walker<'a> {
    fn new(module: &'a Module, survey: &'a Survey) -> Walker<'a> {
        Walker {
            module,
            survey,
            found: Mentions::default(),
            types: Set::default(),
            constants: Set::default(),
            attr_lists: Set::default(),
            call_sigs: Set::default(),
            attachments: Set::default(),
        }
    }

    #[inline]
    fn ty(&mut self, ty: Type) {
        if (ty.is_aggregate() || ty.is_function() || ty.is_target() || ty.is_typed_ptr() || ty.is_vector())
            && self.types.insert(ty)
        {
            self.found.types.push(ty);
        }
    }

    #[inline]
    fn value(&mut self, value: Value) {
        if value.is_local() || value.is_small_int() || value.as_global().is_some() {
            return;
        }
        match value.as_node() {
            Some(node) => self.found.nodes.push(node),
            None => self.constant(value),
        }
    }

    fn constant(&mut self, value: Value) {
        if self.constants.insert(value) {
            self.ty(self.module.constant_type(value));
            if let Some(expr) = self.module.as_expr(value).filter(|expr| expr.operation.opcode == Opcode::Gep) {
                self.ty(expr.operation.element_type());
            }
            if !matches!(self.module.constant(value), Some(Constant::Bytes(_))) {
                self.module.for_each_part(value, |part| self.value(part));
            }
        }
    }

    fn attrs(&mut self, list: AttrList) {
        if list != AttrList::EMPTY && self.attr_lists.insert(list) {
            let sets = self.module.attr_sets(list);
            for &set in [sets.function, sets.result].iter().chain(&sets.params) {
                for attr in self.module.attrs(set).all() {
                    if let Attr::Type(_, ty) = attr {
                        self.ty(*ty);
                    }
                }
            }
        }
    }

    fn attached(&mut self, entries: &[(Sym, Md)]) {
        self.found.nodes.extend(self.survey.in_printed_order(self.module, entries).iter().map(|entry| entry.1));
    }

    fn global(&mut self, global: &Global, body: Option<&Function>) {
        self.ty(global.value_type);
        if let Some(info) = global.as_function() {
            self.attrs(info.attrs);
            [info.personality, info.prefix, info.prologue].into_iter().flatten().for_each(|value| self.value(value));
        } else {
            global.operands().for_each(|value| self.value(value));
        }
        self.attached(&global.metadata);
        if let Some(body) = body {
            self.body(body);
        }
    }

    fn record(&mut self, record: &DebugRecord) {
        record.values.iter().for_each(|&value| self.value(value));
        self.found.nodes.push(record.variable);
        let is_odd = |&node: &Md| self.module.node(node).kind != NodeKind::DIExpression;
        self.found.nodes.extend(record.expression.filter(is_odd));
        if let RecordKind::Assign(assignment) = record.kind {
            self.found.nodes.push(assignment.id);
            self.value(assignment.address);
            self.found.nodes.push(assignment.address_expression);
        }
        self.found.nodes.push(record.location);
    }

    fn body(&mut self, body: &Function) {
        let mut last_location = None;
        let mut names = None;
        for block in body.blocks() {
            if let Some(label) = body.address_label(block) {
                let names = names.get_or_insert_with(|| LocalNames::of(body));
                self.found.addressed_blocks.insert((body.id(), label), names.get(block.into()).into());
            }
            for inst in body.insts(block) {
                if body.has_debug_records() {
                    body.records(inst).for_each(|(_, record)| self.record(record));
                }
                let operation = body.operation(inst);
                self.ty(operation.ty);
                body.operands(inst).iter().for_each(|&operand| self.value(operand));
                if matches!(operation.opcode, Opcode::Gep | Opcode::Alloca) {
                    self.ty(operation.element_type());
                } else if operation.opcode.is_call_like() && self.call_sigs.insert(operation.sig()) {
                    let attrs = self.module.call_sig(operation.sig()).attrs;
                    self.attrs(attrs);
                    self.found.call_groups.push(self.module.attr_sets(attrs).function);
                }
                let location = body.location(inst);
                if location != std::mem::replace(&mut last_location, location) {
                    self.found.nodes.extend(location);
                }
                let attachments = body.attachments(inst);
                if attachments != Attachments::NONE && self.attachments.insert(attachments) {
                    self.attached(self.module.attached(attachments));
                }
            }
        }
    }
}

/// The globals in the order in which they are printed.
fn by_kind(module: &Module) -> Vec<GlobalId> {
    let mut ids = module.globals().to_vec();
    ids.sort_by_key(|&id| match module.global(id).kind {
        GlobalKind::Variable(_) => 0,
        GlobalKind::Alias(_) => 1,
        GlobalKind::IFunc(_) => 2,
        _ => 3,
    });
    ids
}

impl Survey {
    pub fn of_module(module: &Module) -> Survey {
        Survey::new(module, |id| module.body(id))
    }

    /// Leaves out the bodies of all other functions.
    pub fn of_function(module: &Module, function: Option<&Function>) -> Survey {
        Survey::new(module, |id| function.filter(|function| function.id() == id))
    }

    /// Numbers only what the function itself mentions, and so costs no more than its size.
    pub fn of_function_alone(module: &Module, function: &Function) -> Survey {
        let (mut survey, mut seen_types) = (Survey::default(), Set::default());
        let mut walker = Walker::new(module, &survey);
        walker.global(module.global(function.id()), Some(function));
        let Mentions { types, call_groups, nodes, addressed_blocks } = walker.found;
        types.into_iter().for_each(|ty| survey.add_type(module, ty, &mut seen_types));
        survey.add_group(module.attr_sets(module.function_info(function.id()).attrs).function);
        call_groups.into_iter().for_each(|set| survey.add_group(set));
        for node in nodes.into_iter().filter(|&node| module.node(node).kind != NodeKind::DIExpression) {
            let next = survey.own_node_numbers.len() as u32;
            survey.own_node_numbers.entry(node).or_insert(next);
        }
        Survey { addressed_blocks, ..survey }
    }

    fn new<'a>(module: &'a Module, body: impl Fn(GlobalId) -> Option<&'a Function> + Sync) -> Survey {
        let mut survey = Survey {
            node_numbers: vec![UNNUMBERED; module.node_count()],
            global_names: vec![OnceLock::new(); module.global_capacity()],
            custom_kind_ranks: module.custom_metadata_kinds.iter().copied().zip(0..).collect(),
            ..Survey::default()
        };
        let ids = by_kind(module);
        for &id in &ids {
            match &module.global(id).kind {
                GlobalKind::Variable(variable) => survey.add_group(variable.attrs),
                GlobalKind::Function(info) => survey.add_group(module.attr_sets(info.attrs).function),
                _ => {}
            }
        }

        let walk = |ids: &[GlobalId]| {
            let mut walker = Walker::new(module, &survey);
            ids.iter().for_each(|&id| walker.global(module.global(id), body(id)));
            walker.found
        };
        let (others, functions) = ids.split_at(ids.partition_point(|&id| module.global(id).as_function().is_none()));
        let mut first = walk(others);
        first.nodes.extend(module.named_metadata.iter().flat_map(|entry| &entry.1));
        let ranges =
            batches::for_threads(functions.iter().map(|&id| body(id).map_or(1, Function::inst_count)), LEAST_BATCH);
        let rest: Vec<Mentions> = ranges.into_par_iter().with_max_len(1).map(|range| walk(&functions[range])).collect();

        let (mut seen_types, mut constants, mut stack) = (Set::default(), Vec::new(), Vec::new());
        for mentions in std::iter::once(first).chain(rest) {
            mentions.types.into_iter().for_each(|ty| survey.add_type(module, ty, &mut seen_types));
            mentions.call_groups.into_iter().for_each(|set| survey.add_group(set));
            mentions.nodes.into_iter().for_each(|node| survey.add_node(module, node, &mut stack, &mut constants));
            survey.addressed_blocks.extend(mentions.addressed_blocks);
        }
        let mut walker = Walker::new(module, &survey);
        constants.into_iter().for_each(|constant| walker.value(constant));
        walker.found.types.into_iter().for_each(|ty| survey.add_type(module, ty, &mut seen_types));
        survey
    }

    fn add_group(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY && !self.group_numbers.contains_key(&set) {
            self.group_numbers.insert(set, self.attribute_groups.len() as u32);
            self.attribute_groups.push(set);
        }
    }

    fn add_type(&mut self, module: &Module, ty: Type, seen: &mut Set<Type>) {
        let mut stack: SmallVec<[Type; 16]> = seen.insert(ty).then_some(ty).into_iter().collect();
        while let Some(ty) = stack.pop() {
            if let TypeKind::Struct(data) = module.kind(ty)
                && let Some(name) = data.name
            {
                self.structs.push(ty);
                if name.is_empty() {
                    self.struct_numbers.insert(ty, self.struct_numbers.len() as u32);
                }
            }
            stack.extend(module.type_parts(ty).chain(module.pointee(ty)).rev().filter(|&part| seen.insert(part)));
        }
    }

    /// Numbers `root` and the nodes that it reaches, each before its operands. Their constants go to `constants`.
    #[inline]
    fn add_node(&mut self, module: &Module, root: Md, stack: &mut Vec<Md>, constants: &mut Vec<Value>) {
        stack.push(root);
        while let Some(id) = stack.pop() {
            if self.node_number(id).is_some() {
                continue;
            }
            let node = module.node(id);
            if node.kind == NodeKind::DIExpression {
                continue;
            }
            // Other threads may have added nodes since they were counted.
            if self.node_numbers.len() <= id.index() {
                self.node_numbers.resize(id.index() + 1, UNNUMBERED);
            }
            self.node_numbers[id.index()] = self.nodes.len() as u32;
            self.nodes.push(id);
            let slots = node.kind.reference_slots().iter().map(|&slot| &node.fields[usize::from(slot)]);
            for field in slots.chain(&node.fields[node.kind.fields().len()..]).rev() {
                match *field {
                    Field::Node(operand) if self.node_number(operand).is_none() => stack.push(operand),
                    Field::Value(value) if !value.is_small_int() => constants.push(value),
                    _ => {}
                }
            }
        }
    }

    #[inline]
    pub fn node_number(&self, node: Md) -> Option<u32> {
        let number = self.node_numbers.get(node.index()).or_else(|| self.own_node_numbers.get(&node));
        number.copied().filter(|&number| number != UNNUMBERED)
    }

    /// `None` for a global that has a name.
    pub fn global_number(&self, module: &Module, id: GlobalId) -> Option<&u32> {
        let is_unnamed = |id: &GlobalId| module.global(*id).name.is_empty();
        let number_all = || by_kind(module).into_iter().filter(is_unnamed).zip(0..).collect();
        is_unnamed(&id).then(|| self.global_numbers.get_or_init(number_all).get(&id))?
    }

    /// Fixed kinds come first, then those of the source in its order, then any that passes made up.
    pub fn in_printed_order(&self, module: &Module, entries: &[(Sym, Md)]) -> SmallVec<[(Sym, Md); 4]> {
        let mut entries = SmallVec::<[_; 4]>::from_slice(entries);
        entries.sort_by_key(|&(kind, _)| match (kind.fixed_metadata_rank(), self.custom_kind_ranks.get(&kind)) {
            (Some(rank), _) => (0, rank, &[][..]),
            (_, Some(&rank)) => (1, rank, &[][..]),
            _ => (2, 0, module.text(kind)),
        });
        entries
    }
}
