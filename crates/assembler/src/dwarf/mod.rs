//! DWARF 4 and 5, from the module's metadata and from where its functions' lines and variables have ended up.
//!
//! Entries are made when something first refers to them, and are filled in from a queue, so that no chain of types
//! deepens the stack.

#[macro_use]
mod fields;
mod entries;
pub mod expression;
mod globals;
mod lines;
mod lists;
mod nodes;
mod scopes;
mod types;
mod write;

use gimli::constants::*;
use inbounds_ir::{Md, Module};
use rustc_hash::{FxHashMap, FxHashSet};

use self::entries::{Entries, EntryId, Value};
use self::fields::Node;
use self::lines::Files;
use crate::listing::{Label, VariableLocation};
use crate::object::{Code, Object};

/// The `emissionKind` of a unit that is there only for the sake of remarks.
const NO_DEBUG: u64 = 0;

/// What the line table says from a label on.
#[derive(Clone, Copy)]
pub enum Line {
    Location(Option<Md>),
    PrologueEnd,
}

pub struct Function {
    pub subprogram: Md,
    pub code: Code,
    pub start: Label,
    pub end: Label,
    pub lines: Vec<(Label, Line)>,
    pub variables: Vec<VariableLocation>,
}

struct Unit<'a> {
    node: Node<'a>,
    root: EntryId,
    files: Files<'a>,
    functions: Vec<&'a Function>,
}

struct Writer<'o, 'a> {
    m: &'a Module,
    object: &'o mut Object<'a>,
    is_version_5: bool,
    units: Vec<Unit<'a>>,
    unit_numbers: FxHashMap<Md, usize>,
    entries: Entries<'a>,
    /// The entry of each node that has one.
    known: FxHashMap<Md, EntryId>,
    unfilled: Vec<(Node<'a>, EntryId)>,
    /// The subprograms that have been inlined somewhere. Their own entries are abstract.
    inlined: FxHashSet<Md>,
    lists: lists::Headers,
}

pub fn write<'a>(object: &mut Object<'a>, functions: &'a [Function]) {
    let m = object.m;
    let version = m.flag("Dwarf Version").and_then(|version| m.field_u64(version));
    let mut writer = Writer {
        m,
        object,
        is_version_5: version.is_some_and(|version| version >= 5),
        units: Vec::new(),
        unit_numbers: FxHashMap::default(),
        entries: Entries::default(),
        known: FxHashMap::default(),
        unfilled: Vec::new(),
        inlined: FxHashSet::default(),
        lists: lists::Headers::default(),
    };
    for &unit in m.named_nodes("llvm.dbg.cu") {
        writer.add_unit(Node::new(m, unit));
    }
    if writer.units.is_empty() {
        return;
    }
    for function in functions {
        if let Some(unit) = writer.unit_of(Node::new(m, function.subprogram)) {
            writer.units[unit].functions.push(function);
            writer.note_inlined(function);
        }
    }
    writer.add_globals();
    for unit in 0..writer.units.len() {
        for function in writer.units[unit].functions.clone() {
            writer.add_function(unit, function);
        }
        writer.add_unit_lists(unit);
    }
    writer.fill_entries();
    (0..writer.units.len()).for_each(|unit| writer.finish_unit(unit));
    writer.finish_lists();
    writer.write_entries();
}

impl<'a> Writer<'_, 'a> {
    fn add_unit(&mut self, node: Node<'a>) {
        if node.number(slot!("emissionKind")) == NO_DEBUG || self.unit_numbers.contains_key(&node.id) {
            return;
        }
        let root = self.entries.add_root(self.units.len());
        let file = node.node(slot!("file"));
        self.unit_numbers.insert(node.id, self.units.len());
        self.known.insert(node.id, root);
        self.units.push(Unit { node, root, files: Files::new(file, self.is_version_5), functions: Vec::new() });
        self.entries.set_text(root, DW_AT_producer, node.text(slot!("producer")));
        self.entries.set_nonzero(root, DW_AT_language, node.number(slot!("language")));
        if let Some(file) = file {
            self.entries.set_text(root, DW_AT_name, file.text(slot!("filename")));
            self.entries.set_text(root, DW_AT_comp_dir, file.text(slot!("directory")));
        }
    }

    fn unit_of(&self, subprogram: Node) -> Option<usize> {
        self.unit_numbers.get(&subprogram.node(slot!("unit"))?.id).copied()
    }

    /// What a unit keeps although no code may mention it.
    fn add_unit_lists(&mut self, unit: usize) {
        let node = self.units[unit].node;
        for list in [slot!("enums"), slot!("retainedTypes"), slot!("imports")] {
            for member in node.nodes(list).filter(|member| member.kind() != inbounds_ir::NodeKind::DISubprogram) {
                self.entry(unit, member);
            }
        }
    }

    fn finish_unit(&mut self, unit: usize) {
        let root = self.units[unit].root;
        let table = self.write_line_table(unit);
        self.entries.set(root, DW_AT_stmt_list, Value::Offset(table));
        match self.units[unit].functions.clone()[..] {
            [] => {}
            ref functions => {
                // Each list sets its own base address.
                self.entries.set(root, DW_AT_low_pc, Value::NullAddress);
                let ranges = self.write_unit_ranges(functions);
                self.entries.set(root, DW_AT_ranges, Value::Offset(ranges));
            }
        }
    }
}
