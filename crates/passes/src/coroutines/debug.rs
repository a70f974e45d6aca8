//! The debug information of a coroutine: where its variables are in the frame, and a subprogram for each part.

use inbounds_ir::metadata_schema::dwarf;
use inbounds_ir::{
    Block, DebugRecord, DomTree, Field, Function, GlobalId, Inst, Md, Module, Node, NodeKind, Opcode, Operation,
    RecordKind, Sym, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::frame::Frame;
use super::intrinsics::Header;
use super::shape::Suspend;
use super::switched::Switched;
use crate::edit::debug_info::start_location;
use crate::edit::{Build, Builder};

const DEREF: u64 = 0x06;
const PLUS_UCONST: u64 = 0x23;
const FRAGMENT: u64 = 0x1000;
const ARTIFICIAL: Field = Field::Int(1 << 6);
const UNSIGNED: Field = Field::Int(7);
/// How many instructions above a suspend point are searched for the values of variables.
const SEARCH_LIMIT: usize = 2000;

fn field(m: &Module, node: Md, name: &str) -> Field {
    let node = m.node(node);
    node.kind.find_slot(name).map_or(Field::Null, |slot| node.fields[slot])
}

fn new_node(m: &Module, kind: NodeKind, given: &[(&str, Field)]) -> Md {
    let mut fields = kind.default_fields();
    given.iter().for_each(|&(name, value)| fields[kind.slot(name)] = value);
    m.unique_node(kind, &fields)
}

/// The expression that takes these steps, and then those of `rest`.
fn prefixed(m: &Module, steps: &[u64], rest: Option<Md>) -> Option<Md> {
    let rest = rest.map_or(&[][..], |rest| &m.node(rest).fields);
    let fields: Vec<Field> = steps.iter().map(|&step| m.int_field(step)).chain(rest.iter().copied()).collect();
    Some(m.unique_node(NodeKind::DIExpression, &fields))
}

/// How a debugger finds the frame.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum FramePointer {
    /// Unoptimized code keeps no value in a register for long.
    #[default]
    InMemory,
    InRegister,
}

/// The variables that live in the frame. Their expressions start from its address.
#[derive(Default)]
pub struct Variables {
    declares: Vec<DebugRecord>,
    pointer: FramePointer,
}

impl Variables {
    /// Takes their declarations out of a function that does not use its frame yet.
    pub fn take(
        m: &Module,
        f: &mut Function,
        frame: &Frame,
        switched: Option<&Switched>,
        pointer: FramePointer,
    ) -> Self {
        let mut declares = Vec::new();
        if !f.has_debug_records() {
            return Variables::default();
        }
        let mut members = Vec::new();
        let records = f.all_insts().flat_map(|inst| f.records(inst));
        let records: Vec<_> = records.map(|(id, record)| (id, record.clone())).collect();
        for (id, mut record) in records {
            let (RecordKind::Declare, &[address]) = (record.kind, &record.values[..]) else { continue };
            let address = f.debug_stand_in(address);
            let steps = match (frame.slots.get(&address), frame.spills.get(&address)) {
                (Some(place), _) => {
                    if record.expression.is_some_and(|expression| m.node(expression).fields.is_empty()) {
                        let size =
                            address.as_inst().and_then(|slot| inbounds_analysis::pointer::alloca_size(m, f, slot));
                        let name = field(m, record.variable, "name");
                        members.push((place.offset, size.unwrap_or(0), name, field(m, record.variable, "type")));
                    }
                    vec![PLUS_UCONST, place.offset]
                }
                (_, Some(place)) => vec![PLUS_UCONST, place.offset, DEREF],
                _ => continue,
            };
            f.remove_record(id);
            record.expression = prefixed(m, &steps, record.expression);
            declares.push(record);
        }
        declares.extend(switched.and_then(|switched| declare_frame(m, f.id(), frame, switched, members)));
        Variables { declares, pointer }
    }

    /// Declares them in one part.
    pub fn describe(&self, builder: &mut Builder, frame: Value) {
        if self.declares.is_empty() {
            return;
        }
        let m = builder.m;
        let mut address = frame;
        let mut steps = &[][..];
        if self.pointer == FramePointer::InMemory {
            let align = m.abi_align(Type::PTR).unwrap_or_default();
            let slot = Operation::alloca(Type::PTR, align, Type::ptr(m.layout.alloca_address_space));
            let one = [m.int(Type::I32, 1)];
            let entry = builder.f.entry();
            let slot = match builder.f.first_inst(entry) {
                Some(first) => builder.f.insert(first, slot, &one),
                None => builder.f.append(entry, slot, &one),
            };
            builder.f.set_location(slot, None);
            builder.f.set_name(slot.into(), b"frame.debug");
            // Without a line, the store is part of the prologue, which a breakpoint on the function is set after.
            let store = builder.store(frame, slot.into(), align);
            builder.f.set_location(store, None);
            address = slot.into();
            steps = &[DEREF];
        }
        // Records hang on instructions, and pass on to the next when this one goes.
        let holder = builder.insert(Operation::new(Opcode::Freeze, Type::I1), &[Value::TRUE]);
        for declare in &self.declares {
            let expression = prefixed(m, steps, declare.expression);
            builder.f.push_record(
                holder,
                DebugRecord { values: smallvec::smallvec![address], expression, ..declare.clone() },
            );
        }
        builder.f.erase(holder);
    }
}

/// `__coro_frame`, a variable that shows the whole frame. Each member is an offset, a size, a name and a type.
fn declare_frame(
    m: &Module,
    ramp: GlobalId,
    frame: &Frame,
    switched: &Switched,
    mut members: Vec<(u64, u64, Field, Field)>,
) -> Option<DebugRecord> {
    use NodeKind::*;
    let location = start_location(m, ramp)?;
    let subprogram = m.global(ramp).attachment(Sym::DBG)?;
    let text = |name: &[u8]| Field::Str(m.sym(name));
    let bits = |bytes: u64| m.int_field(bytes.saturating_mul(8));
    let file = ("file", field(m, subprogram, "file"));
    let line = ("line", field(m, subprogram, "line"));

    let pointer_size = Header::of(m).pointer_size;
    let pointer =
        new_node(m, DIDerivedType, &[("tag", Field::Int(dwarf::TAG_POINTER_TYPE)), ("size", bits(pointer_size))]);
    let index_size = m.alloc_size(switched.index_type)?;
    let index = new_node(
        m,
        DIBasicType,
        &[("name", text(b"__coro_index_ty")), ("size", bits(index_size)), ("encoding", UNSIGNED)],
    );
    members.push((0, pointer_size, text(b"__resume_fn"), Field::Node(pointer)));
    members.push((pointer_size, pointer_size, text(b"__destroy_fn"), Field::Node(pointer)));
    members.push((frame.index.offset, index_size, text(b"__coro_index"), Field::Node(index)));
    members.sort_by_key(|member| member.0);
    let member = |&(offset, size, name, ty): &(u64, u64, Field, Field)| {
        let tag = ("tag", Field::Int(dwarf::TAG_MEMBER));
        let given = [tag, ("name", name), ("baseType", ty), ("size", bits(size)), ("offset", bits(offset))];
        Field::Node(new_node(m, DIDerivedType, &given))
    };
    let elements: Vec<Field> = members.iter().map(member).collect();
    let ty = new_node(
        m,
        DICompositeType,
        &[
            ("tag", Field::Int(dwarf::TAG_STRUCTURE_TYPE)),
            ("name", text(&[m.name(ramp), b".coro_frame_ty"].concat())),
            file,
            line,
            ("size", bits(frame.size)),
            ("flags", ARTIFICIAL),
            ("elements", Field::Node(m.tuple(&elements))),
        ],
    );
    let scope = ("scope", Field::Node(subprogram));
    let given = [("name", text(b"__coro_frame")), scope, file, line, ("type", Field::Node(ty)), ("flags", ARTIFICIAL)];
    Some(DebugRecord {
        kind: RecordKind::Declare,
        values: Default::default(),
        is_list: false,
        variable: new_node(m, DILocalVariable, &given),
        expression: prefixed(m, &[], None),
        location,
    })
}

/// Says again, where the coroutine resumes, which variables have a constant value or one that is in the frame.
pub fn restate_values(m: &Module, f: &mut Function, begin: Inst, suspends: &[Suspend], frame: &Frame) {
    if !f.has_debug_records() {
        return;
    }
    let dom = DomTree::new(f);
    let mut restated = Vec::new();
    for point in suspends {
        let dominators = std::iter::successors(Some(f.block_of(point.call)), |&block: &Block| dom.parent(block));
        let upwards = |block| std::iter::once(f.terminator(block)).chain(f.insts_above(f.terminator(block)));
        let mut seen = FxHashSet::default();
        for inst in dominators.flat_map(upwards).take(SEARCH_LIMIT) {
            let records: Vec<&DebugRecord> = f.records(inst).map(|entry| entry.1).collect();
            for record in records.into_iter().rev().filter(|record| record.kind == RecordKind::Value) {
                let steps = record.expression.map_or(&[][..], |expression| &m.node(expression).fields);
                let is_plain = steps.first().is_none_or(|&step| m.field_u64(step) == Some(FRAGMENT));
                let fragment = if is_plain { record.expression } else { prefixed(m, &[], None) };
                let is_latest = seen.insert((record.variable, field(m, record.location, "inlinedAt"), fragment));
                let (true, &[value]) = (is_latest && is_plain && !record.is_list, &record.values[..]) else { continue };
                let value = f.debug_stand_in(value);
                if let Some(place) = frame.spills.get(&value) {
                    let expression = prefixed(m, &[PLUS_UCONST, place.offset, DEREF], record.expression);
                    let values = smallvec::smallvec![begin.into()];
                    restated.push((point.resume, DebugRecord { values, expression, ..record.clone() }));
                } else if value.is_constant() && !value.is_undef_or_poison() {
                    restated.push((point.resume, record.clone()));
                }
            }
        }
    }
    for (block, record) in restated {
        f.push_record_front(f.first_non_phi(block), record);
    }
}

/// Copies the nodes that belong to one function.
struct Localizer<'a> {
    m: &'a Module,
    copies: FxHashMap<Md, Md>,
}

impl Localizer<'_> {
    /// The nodes that a node of a function's own depends on. A loop's identity also names itself.
    fn parents(&self, id: Md) -> Vec<Md> {
        use NodeKind::*;
        let m = self.m;
        match m.node(id).kind {
            DILocation | DILexicalBlock | DILexicalBlockFile | DILocalVariable | DILabel => {
                ["scope", "inlinedAt"].iter().filter_map(|name| field(m, id, name).as_node()).collect()
            }
            Tuple => {
                let nodes = m.node(id).fields.iter().filter_map(|field| field.as_node());
                nodes.filter(|&node| m.node(node).kind == DILocation).collect()
            }
            _ => Vec::new(),
        }
    }

    fn map(&mut self, root: Md) -> Md {
        let m = self.m;
        let mut open = FxHashSet::default();
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            if self.copies.contains_key(&id) {
                pending.pop();
                continue;
            }
            let parents = self.parents(id);
            if open.insert(id) {
                pending.extend(parents.iter().filter(|parent| !open.contains(parent)));
                continue;
            }
            let node = m.node(id);
            let copy_of = |node: Md| self.copies.get(&node).copied().unwrap_or(node);
            let fields = |own: Md| -> Box<[Field]> {
                let map = |field: &Field| match field.as_node() {
                    Some(node) if node == id => Field::Node(own),
                    Some(node) if parents.contains(&node) => Field::Node(copy_of(node)),
                    _ => *field,
                };
                node.fields.iter().map(map).collect()
            };
            let is_unchanged = node.kind != NodeKind::DIAssignID && parents.iter().all(|&it| copy_of(it) == it);
            let copy = match node.distinct {
                _ if is_unchanged => id,
                true => m.distinct_node(node.kind, fields),
                false => m.unique_node(node.kind, &fields(id)),
            };
            self.copies.insert(id, copy);
        }
        self.copies[&root]
    }

    fn map_body(&mut self, f: &mut Function) {
        let m = self.m;
        for inst in f.all_insts().collect::<Vec<_>>() {
            f.set_location(inst, f.location(inst).map(|location| self.map(location)));
            let is_local = |kind| matches!(kind, Sym::LOOP | Sym::DI_ASSIGN_ID);
            let map = |kind, node| Some(if is_local(kind) { self.map(node) } else { node });
            f.set_attachments(inst, m.map_attachments(f.attachments(inst), map));
            for id in f.records(inst).map(|entry| entry.0).collect::<Vec<_>>() {
                let Some(record) = f.record_mut(id) else { continue };
                record.variable = self.map(record.variable);
                record.location = self.map(record.location);
                if let RecordKind::Assign(assignment) = &mut record.kind {
                    assignment.id = self.map(assignment.id);
                }
            }
        }
    }
}

/// The link between a store and its records may not span two functions.
pub fn renew_assignments(m: &Module, f: &mut Function) {
    if f.has_debug_records() {
        Localizer { m, copies: FxHashMap::default() }.map_body(f);
    }
}

/// Gives a part a subprogram like that of the whole, under its own symbol.
pub fn move_to_new_subprogram(m: &Module, f: &mut Function, old: Md) -> Md {
    const LINKAGE_NAME: usize = NodeKind::DISubprogram.slot("linkageName");
    const DECLARATION: usize = NodeKind::DISubprogram.slot("declaration");
    const RETAINED: usize = NodeKind::DISubprogram.slot("retainedNodes");
    let new = m.reserve_node();
    let mut localizer = Localizer { m, copies: FxHashMap::from_iter([(old, new)]) };
    localizer.map_body(f);

    let symbol = Field::Str(m.global(f.id()).name);
    let mut fields = m.node(old).fields.clone();
    fields[LINKAGE_NAME] = symbol;
    if let Some(declaration) = fields[DECLARATION].as_node().map(|node| m.node(node)) {
        let mut renamed = declaration.fields.clone();
        renamed[LINKAGE_NAME] = symbol;
        fields[DECLARATION] = Field::Node(m.unique_node(declaration.kind, &renamed));
    }
    if let Some(retained) = fields[RETAINED].as_node() {
        let is_local = |&node: &Md| matches!(m.node(node).kind, NodeKind::DILocalVariable | NodeKind::DILabel);
        let locals = m.node(retained).fields.iter().filter_map(|field| field.as_node()).filter(is_local);
        fields[RETAINED] =
            Field::Node(m.tuple(&locals.map(|node| Field::Node(localizer.map(node))).collect::<Vec<_>>()));
    }
    m.fill_node(new, Node { kind: NodeKind::DISubprogram, distinct: true, fields });
    new
}
