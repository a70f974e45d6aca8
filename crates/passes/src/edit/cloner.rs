//! Copying instructions, within one function or from another.
//!
//! A [`Cloner`] knows what stands for each value in the copy, and carries over all that hangs on an instruction: its
//! name, location, metadata and debug records. Which instructions are copied, and where to, is up to the pass.

use inbounds_ir::{
    Attachments, Block, DebugRecord, Function, Inst, Md, Module, Operation, RecordId, RecordKind, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Position;

pub type Operands = SmallVec<[Value; 8]>;

/// How the notes of a copy differ from those of its original.
pub trait Notes {
    /// Added to each name, once.
    const SUFFIX: &str;

    fn location(&mut self, source: &Function, original: Inst) -> Option<Md>;

    /// `copy` is what the copy does, which may be something else than the original.
    fn attachments(&mut self, source: &Function, original: Inst, copy: &Operation) -> Attachments;

    /// `None` leaves the record out. The cloner replaces its operands.
    fn record(&mut self, record: &DebugRecord) -> Option<DebugRecord>;
}

/// For a copy in the same function.
#[derive(Default)]
pub struct Unchanged;

impl Notes for Unchanged {
    const SUFFIX: &str = "";

    fn location(&mut self, source: &Function, original: Inst) -> Option<Md> {
        source.location(original)
    }

    fn attachments(&mut self, source: &Function, original: Inst, copy: &Operation) -> Attachments {
        if source.opcode(original) == copy.opcode { source.attachments(original) } else { Attachments::NONE }
    }

    fn record(&mut self, record: &DebugRecord) -> Option<DebugRecord> {
        // A label has one address.
        (record.kind != RecordKind::Label).then(|| record.clone())
    }
}

enum Source<'a> {
    /// A value or a block without an entry stands for itself.
    Own(FxHashMap<Value, Value>),
    /// One entry for each argument and instruction, which is [`Value::NONE`] until it is copied.
    Other(&'a Function, Vec<Value>),
}

pub struct Cloner<'a, N = Unchanged> {
    source: Source<'a>,
    pub notes: N,
    /// The copied records that still name values of the source.
    unresolved: Vec<RecordId>,
}

/// For copies within one function.
impl Default for Cloner<'static> {
    fn default() -> Self {
        Cloner { source: Source::Own(FxHashMap::default()), notes: Unchanged, unresolved: Vec::new() }
    }
}

impl Cloner<'static> {
    pub fn block(&self, block: Block) -> Block {
        self.get(block.into()).as_block().unwrap_or(block)
    }

    /// Lets the phis of `block` stand for what the copy so far would pass them from `predecessor`.
    pub fn enter(&mut self, f: &Function, block: Block, predecessor: Block) {
        let passed = |phi| (phi, self.get(f.incoming_value(phi, predecessor)));
        for (phi, value) in f.phis(block).map(passed).collect::<SmallVec<[_; 8]>>() {
            self.set(phi, value);
        }
    }
}

impl<'a, N: Notes> Cloner<'a, N> {
    /// For copies from `source`, in which `args` stand for its arguments. The pass keeps track of blocks itself, and calls
    /// [`Cloner::resolve_records`] at the end.
    pub fn from_function(source: &'a Function, args: &[Value], notes: N) -> Self {
        let mut values = args[..source.arg_count()].to_vec();
        values.resize(source.value_capacity(), Value::NONE);
        Cloner { source: Source::Other(source, values), notes, unresolved: Vec::new() }
    }

    #[inline]
    fn other_source(&self) -> Option<&'a Function> {
        match self.source {
            Source::Own(_) => None,
            Source::Other(source, _) => Some(source),
        }
    }

    /// What stands for a value of the source.
    #[inline]
    pub fn get(&self, value: Value) -> Value {
        match &self.source {
            Source::Own(copies) if value.is_local() => copies.get(&value).copied().unwrap_or(value),
            Source::Own(_) => value,
            Source::Other(source, copies) => source.value_index(value).map_or(value, |index| copies[index]),
        }
    }

    #[inline]
    pub fn set(&mut self, original: impl Into<Value>, copy: impl Into<Value>) {
        match &mut self.source {
            Source::Own(copies) => {
                copies.insert(original.into(), copy.into());
            }
            Source::Other(source, copies) => {
                copies[source.value_index(original.into()).expect("an argument or an instruction")] = copy.into();
            }
        }
    }

    /// What stands for the operands of an instruction of the source.
    #[inline]
    pub fn operands(&self, f: &Function, original: Inst) -> Operands {
        self.other_source().unwrap_or(f).operands(original).iter().map(|&operand| self.get(operand)).collect()
    }

    /// Adds a copy of an instruction that does the same.
    pub fn copy(&mut self, m: &Module, f: &mut Function, original: Inst, position: Position) -> Inst {
        let operation = *self.other_source().unwrap_or(f).operation(original);
        let operands = self.operands(f, original);
        let copy = position.add(f, operation, &operands);
        self.adopt(m, f, original, copy);
        copy
    }

    /// Lets an instruction that the pass has made itself stand for `original`, with the notes of that.
    #[inline]
    pub fn adopt(&mut self, m: &Module, f: &mut Function, original: Inst, copy: Inst) {
        let location = self.notes.location(self.other_source().unwrap_or(f), original);
        f.set_location(copy, location);
        self.copy_records(m, f, original, copy);
        self.adopt_in_place(f, original, copy);
    }

    /// The same without the location and the debug records, for a copy that stands somewhere else than its neighbours.
    #[inline]
    pub fn adopt_in_place(&mut self, f: &mut Function, original: Inst, copy: Inst) {
        let attachments = self.notes.attachments(self.other_source().unwrap_or(f), original, f.operation(copy));
        f.set_attachments(copy, attachments);
        self.copy_name(f, original.into(), copy.into());
        self.set(original, copy);
    }

    #[inline]
    pub fn copy_name(&self, f: &mut Function, original: Value, copy: Value) {
        let name = self.other_source().unwrap_or(f).name(original);
        if !name.is_empty() {
            let name = SmallVec::<[u8; 64]>::from_slice(name);
            let suffix = N::SUFFIX.as_bytes();
            f.set_name_with_suffix(copy, &name, if name.ends_with(suffix) { b"" } else { suffix });
        }
    }

    /// Copies the debug records above `original` to above `at`.
    #[inline]
    pub fn copy_records(&mut self, m: &Module, f: &mut Function, original: Inst, at: Inst) {
        let source = self.other_source().unwrap_or(f);
        if !source.has_debug_records() {
            return;
        }
        let records: Vec<DebugRecord> =
            source.records(original).filter_map(|(_, old)| self.notes.record(old)).collect();
        self.unresolved.extend(records.into_iter().map(|record| f.push_record(at, record)));
        // Within a function, the same value may soon stand for another copy.
        if self.other_source().is_none() {
            self.resolve_records(m, f);
        }
    }

    /// Gives the copied records their operands. A value that has no copy is unknown.
    pub fn resolve_records(&mut self, m: &Module, f: &mut Function) {
        for id in std::mem::take(&mut self.unresolved) {
            let Some(mut record) = f.record_mut(id).cloned() else { continue };
            let source = self.other_source().unwrap_or(f);
            for value in record.operands_mut() {
                let current = source.debug_stand_in(*value);
                let is_erased = current.as_inst().is_some_and(|inst| !source.is_live(inst));
                let copy = if is_erased { Value::NONE } else { self.get(current) };
                *value = if copy.is_none() { m.poison(source.type_of(m, current)) } else { copy };
            }
            if let Some(place) = f.record_mut(id) {
                *place = record;
            }
        }
    }
}
