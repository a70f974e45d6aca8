//! A function's body. It owns all its tables, and every edit keeps its use lists right.

mod args;
mod blocks;
mod compact;
mod debug;
mod edit;
mod order;
mod shapes;
mod uses;
mod views;

pub use debug::{Assignment, DebugRecord, RecordId, RecordKind};
pub use shapes::{Branch, Load, Select, Store};
pub use uses::Use;
pub use views::Call;

use std::sync::Arc;

use crate::{Attachments, Block, GlobalId, Inst, Md, Module, Opcode, Operation, Sym, Type, Value, WrittenInst};

/// The end of a linked list.
const NIL: u32 = u32::MAX;

#[inline]
fn link(index: u32) -> Option<u32> {
    (index != NIL).then_some(index)
}

#[derive(Clone, Copy)]
struct InstData {
    operation: Operation,
    operands_start: u32,
    operand_count: u32,
    first_use: u32,
    /// `NIL` once the instruction is erased, and while it has no place.
    block: u32,
}

#[derive(Clone, Copy)]
struct Place {
    previous: u32,
    next: u32,
    /// Grows along the block, with gaps.
    rank: u64,
}

/// An offset into `Function::names`, where four bytes of length come first. 0 is no name.
#[derive(Clone, Copy, Default)]
struct Name(u32);

#[derive(Clone, Copy, Default)]
struct Notes {
    name: Name,
    location: Option<Md>,
    attachments: Attachments,
}

#[derive(Clone, Copy)]
struct BlockData {
    first: u32,
    last: u32,
    previous: u32,
    next: u32,
    /// Terminators and phis have a list each, so that predecessors are quick to find.
    first_use: u32,
    first_phi_use: u32,
    name: Name,
    address_label: Option<Sym>,
    is_placed: bool,
}

#[derive(Clone, Copy)]
struct Arg {
    ty: Type,
    first_use: u32,
    name: Name,
}

#[derive(Clone)]
pub struct Function {
    id: GlobalId,
    args: Vec<Arg>,
    insts: Vec<InstData>,
    places: Vec<Place>,
    notes: Vec<Notes>,
    is_settled: Vec<bool>,
    operands: Vec<Value>,
    links: Vec<uses::Link>,
    blocks: Vec<BlockData>,
    first_block: u32,
    last_block: u32,
    names: Vec<u8>,
    debug: debug::Records,
    /// By instruction. Empty unless the function was read with typed pointers.
    written: Vec<Option<Arc<WrittenInst>>>,
    live_insts: u32,
    version: u64,
    cfg_version: u64,
    /// Grows with edits of names, metadata and debug records, by which no pass may decide anything.
    notes_version: u64,
}

impl Function {
    /// An empty body for the function `id`.
    pub fn new(id: GlobalId, params: &[Type]) -> Function {
        Function {
            id,
            args: params.iter().map(|&ty| Arg { ty, first_use: NIL, name: Name::default() }).collect(),
            insts: Vec::new(),
            places: Vec::new(),
            notes: Vec::new(),
            is_settled: Vec::new(),
            operands: Vec::new(),
            links: Vec::new(),
            blocks: Vec::new(),
            first_block: NIL,
            last_block: NIL,
            names: Vec::new(),
            debug: debug::Records::default(),
            written: Vec::new(),
            live_insts: 0,
            version: 0,
            cfg_version: 0,
            notes_version: 0,
        }
    }

    pub fn reserve(&mut self, insts: usize, operands: usize, blocks: usize) {
        self.insts.reserve(insts);
        self.places.reserve(insts);
        self.notes.reserve(insts);
        self.is_settled.reserve(insts);
        self.operands.reserve(operands);
        self.links.reserve(operands);
        self.blocks.reserve(blocks);
    }

    #[inline]
    pub fn id(&self) -> GlobalId {
        self.id
    }

    /// Makes this the body of another function. The caller keeps the arguments in step with that one's type.
    pub fn set_id(&mut self, id: GlobalId) {
        self.id = id;
    }

    /// Grows with every edit of any kind.
    pub fn edit_count(&self) -> u64 {
        self.version + self.notes_version
    }

    /// Grows with every edit of instructions or blocks, so a pass can tell that nothing has changed.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// Grows with every edit of blocks or edges.
    pub fn cfg_version(&self) -> u64 {
        self.cfg_version
    }

    /// The size of a dense table indexed by [`Inst`].
    #[inline]
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    /// The size of a dense table indexed by [`Block`].
    #[inline]
    pub fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    pub fn inst_count(&self) -> usize {
        self.live_insts as usize
    }

    pub fn arg_count(&self) -> usize {
        self.args.len()
    }

    #[inline]
    pub fn operation(&self, inst: Inst) -> &Operation {
        &self.insts[inst.index()].operation
    }

    #[inline]
    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.operation(inst).opcode
    }

    #[inline]
    pub fn result_type(&self, inst: Inst) -> Type {
        self.operation(inst).ty
    }

    /// An erased instruction still shows the operands that it had.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        let data = &self.insts[inst.index()];
        &self.operands[data.operands_start as usize..][..data.operand_count as usize]
    }

    #[inline]
    pub fn operand(&self, inst: Inst, index: usize) -> Value {
        debug_assert!(index < self.operands(inst).len());
        self.operands[self.insts[inst.index()].operands_start as usize + index]
    }

    #[inline]
    pub fn type_of(&self, module: &Module, value: Value) -> Type {
        if let Some(inst) = value.as_inst() {
            self.result_type(inst)
        } else if let Some(index) = value.as_arg() {
            self.args[index].ty
        } else if value.is_local() {
            Type::LABEL
        } else {
            module.constant_type(value)
        }
    }

    /// Empty for a value that is only numbered. After edits, two values may have one name.
    #[inline]
    pub fn name(&self, value: Value) -> &[u8] {
        let Name(end_of_len) = if let Some(inst) = value.as_inst() {
            self.notes[inst.index()].name
        } else if let Some(block) = value.as_block() {
            self.blocks[block.index()].name
        } else {
            value.as_arg().map_or(Name::default(), |index| self.args[index].name)
        };
        let (before, text) = self.names.split_at(end_of_len as usize);
        before.last_chunk().map_or(&[], |len| &text[..u32::from_le_bytes(*len) as usize])
    }

    #[inline]
    pub fn set_name(&mut self, value: Value, name: &[u8]) {
        self.set_name_with_suffix(value, name, b"");
    }

    /// An empty `stem` gives no name at all.
    #[inline]
    pub fn set_name_with_suffix(&mut self, value: Value, stem: &[u8], suffix: &[u8]) {
        let mut name = Name::default();
        self.notes_version += 1;
        if !stem.is_empty() {
            self.names.extend_from_slice(&((stem.len() + suffix.len()) as u32).to_le_bytes());
            name = Name(self.names.len() as u32);
            self.names.extend_from_slice(stem);
            self.names.extend_from_slice(suffix);
        }
        if let Some(inst) = value.as_inst() {
            self.notes[inst.index()].name = name;
        } else if let Some(block) = value.as_block() {
            self.blocks[block.index()].name = name;
        } else if let Some(index) = value.as_arg() {
            self.args[index].name = name;
        }
    }

    /// Names `value` after `source`, if that has a name.
    pub fn derive_name(&mut self, value: Value, source: Value, suffix: &str) {
        let stem = smallvec::SmallVec::<[u8; 64]>::from_slice(self.name(source));
        self.set_name_with_suffix(
            value,
            &stem,
            if stem.ends_with(suffix.as_bytes()) { b"" } else { suffix.as_bytes() },
        );
    }

    /// Moves the name of `from` to `to`, unless that has one.
    pub fn take_name(&mut self, to: Inst, from: Inst) {
        if self.notes[to.index()].name.0 == 0 && !self.result_type(to).is_void() {
            self.notes[to.index()].name = std::mem::take(&mut self.notes[from.index()].name);
        }
    }

    /// The `!dbg` attachment.
    #[inline]
    pub fn location(&self, inst: Inst) -> Option<Md> {
        self.notes[inst.index()].location
    }

    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: Option<Md>) {
        self.notes_version += u64::from(self.location(inst) != location);
        self.notes[inst.index()].location = location;
    }

    #[inline]
    pub fn attachments(&self, inst: Inst) -> Attachments {
        self.notes[inst.index()].attachments
    }

    #[inline]
    pub fn set_attachments(&mut self, inst: Inst, attachments: Attachments) {
        self.notes_version += u64::from(self.attachments(inst) != attachments);
        self.notes[inst.index()].attachments = attachments;
    }

    #[inline]
    pub fn attachment(&self, module: &Module, inst: Inst, kind: Sym) -> Option<Md> {
        module.attachment(self.attachments(inst), kind)
    }

    pub fn set_attachment(&mut self, module: &Module, inst: Inst, kind: Sym, node: Option<Md>) {
        self.set_attachments(inst, module.with_attachment(self.attachments(inst), kind, node));
    }

    /// How an instruction was written with typed pointers. Passes may have changed it since.
    pub fn written(&self, inst: Inst) -> Option<&Arc<WrittenInst>> {
        self.written.get(inst.index())?.as_ref()
    }

    pub fn set_written(&mut self, inst: Inst, written: Arc<WrittenInst>) {
        if self.written.len() <= inst.index() {
            self.written.resize(inst.index() + 1, None);
        }
        self.written[inst.index()] = Some(written);
    }

    pub fn forget_written(&mut self) {
        self.written.clear();
    }

    /// What `blockaddress` constants call this block. Unlike its name and its id, that never changes.
    #[inline]
    pub fn address_label(&self, block: Block) -> Option<Sym> {
        self.blocks[block.index()].address_label
    }

    pub fn set_address_label(&mut self, block: Block, label: Option<Sym>) {
        self.blocks[block.index()].address_label = label;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn records_stay_small() {
        assert_eq!(size_of::<super::InstData>(), 32);
        assert_eq!(size_of::<super::Notes>(), 12);
        assert_eq!(size_of::<crate::Field>(), 8);
    }
}
