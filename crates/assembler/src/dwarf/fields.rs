//! The fields of metadata nodes by name, whatever the kind of node.

use inbounds_ir::{Field, Md, Module, NodeKind, Sym};

/// For each kind of node, where it has a certain field.
pub type Slot = &'static [u8; NodeKind::ALL.len()];

pub const fn slots_named(name: &str) -> [u8; NodeKind::ALL.len()] {
    let mut slots = [u8::MAX; NodeKind::ALL.len()];
    let mut is_known = false;
    let mut index = 0;
    while index < slots.len() {
        if let Some(slot) = NodeKind::ALL[index].find_slot(name) {
            slots[index] = slot as u8;
            is_known = true;
        }
        index += 1;
    }
    assert!(is_known, "no node has such a field");
    slots
}

macro_rules! slot {
    ($name:literal) => {
        const { &$crate::dwarf::fields::slots_named($name) }
    };
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    m: &'a Module,
    pub id: Md,
    data: &'a inbounds_ir::Node,
}

impl<'a> Node<'a> {
    #[inline]
    pub fn new(m: &'a Module, id: Md) -> Node<'a> {
        Node { m, id, data: m.node(id) }
    }

    pub fn kind(self) -> NodeKind {
        self.data.kind
    }

    /// Null if the node has no such field.
    #[inline]
    pub fn field(self, slot: Slot) -> Field {
        match slot[self.data.kind as usize] {
            u8::MAX => Field::Null,
            index => self.data.fields[index as usize],
        }
    }

    #[inline]
    pub fn node(self, slot: Slot) -> Option<Node<'a>> {
        self.field(slot).as_node().map(|id| Node::new(self.m, id))
    }

    /// 0 if there is none.
    #[inline]
    pub fn number(self, slot: Slot) -> u64 {
        self.m.field_u64(self.field(slot)).unwrap_or(0)
    }

    pub fn text(self, slot: Slot) -> Sym {
        self.field(slot).as_str().unwrap_or_default()
    }

    pub fn has_flag(self, flag: u32) -> bool {
        self.number(slot!("flags")) & u64::from(flag) != 0
    }

    /// The members of a list, each of which may be null.
    pub fn list(self, slot: Slot) -> impl Iterator<Item = Option<Node<'a>>> {
        let tuple = self.node(slot).filter(|list| list.kind() == NodeKind::Tuple);
        let fields = tuple.map_or(&[][..], |tuple| &tuple.data.fields);
        fields.iter().map(move |field| field.as_node().map(|id| Node::new(self.m, id)))
    }

    pub fn nodes(self, slot: Slot) -> impl Iterator<Item = Node<'a>> {
        self.list(slot).flatten()
    }

    /// The scope around it, past those that only change the file.
    pub fn scope(self) -> Option<Node<'a>> {
        let scopes = std::iter::successors(self.node(slot!("scope")), |scope| scope.node(slot!("scope")));
        scopes.take(SCOPE_LIMIT).find(|scope| scope.kind() != NodeKind::DILexicalBlockFile)
    }

    /// The function that a location or a block is in.
    pub fn subprogram(self) -> Option<Node<'a>> {
        std::iter::successors(Some(self), |node| node.scope())
            .take(SCOPE_LIMIT)
            .find(|scope| scope.kind() == NodeKind::DISubprogram)
    }
}

/// Scopes that nest deeper are left out, which also ends a cycle.
pub const SCOPE_LIMIT: usize = 4096;
