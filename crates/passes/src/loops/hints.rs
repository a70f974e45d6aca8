//! The `!llvm.loop` properties on a back edge.

use inbounds_analysis::loops::property_name;
use inbounds_ir::{Block, Field, Function, Inst, Md, Module, NodeKind, Sym, Type};

#[derive(Clone, Copy)]
pub struct Hints<'a> {
    m: &'a Module,
    properties: &'a [Field],
}

impl<'a> Hints<'a> {
    pub fn of(m: &'a Module, f: &Function, latch: Block) -> Hints<'a> {
        let node = f.attachment(m, f.terminator(latch), Sym::LOOP);
        Hints { m, properties: node.and_then(|node| m.node(node).fields.get(1..)).unwrap_or(&[]) }
    }

    /// The number of the property `llvm.loop.NAME`, or 1 if it has none.
    pub fn get(self, name: &str) -> Option<u64> {
        let m = self.m;
        self.properties.iter().find_map(|property| {
            let (key, rest) = m.node(property.as_node()?).fields.split_first()?;
            (m.text(key.as_str()?).strip_prefix(b"llvm.loop.")? == name.as_bytes())
                .then(|| rest.first().and_then(|&number| m.field_u64(number)).unwrap_or(1))
        })
    }

    pub fn has(self, name: &str) -> bool {
        self.get(name).is_some_and(|number| number != 0)
    }

    /// Whether an access is in one of the groups that depend on no other iteration.
    pub fn is_parallel(self, f: &Function, access: Inst) -> bool {
        let m = self.m;
        let Some(own) = f.attachment(m, access, Sym::ACCESS_GROUP) else { return false };
        // The attachment is a group, or a list of groups.
        let is_own = |group: &Field| *group == Field::Node(own) || m.node(own).fields.contains(group);
        self.properties.iter().any(|&property| {
            property_name(m, property) == Some(b"llvm.loop.parallel_accesses")
                && property.as_node().is_some_and(|list| m.node(list).fields[1..].iter().any(is_own))
        })
    }

    /// Whether the source asks for vectors, and has not got them yet.
    pub fn asks_for_vectors(self) -> bool {
        let width = self.get("vectorize.width");
        let is_forbidden = self.get("vectorize.enable") == Some(0) || width == Some(1);
        (self.has("vectorize.enable") || width > Some(1)) && !is_forbidden && !self.has("isvectorized")
    }

    /// Whether only the transforms that a property asks for are wanted.
    pub fn only_forced(self) -> bool {
        self.has("disable_nonforced")
    }

    /// A new identity for a loop, with these properties too.
    pub fn with(self, names: &[&str]) -> Md {
        let m = self.m;
        let added = names.iter().filter(|name| !self.has(name)).map(|&name| {
            let fields = [Field::Str(m.sym(format!("llvm.loop.{name}"))), Field::Value(m.int(Type::I32, 1))];
            Field::Node(m.tuple(&fields[..if name == "isvectorized" { 2 } else { 1 }]))
        });
        let properties: Vec<Field> = self.properties.iter().copied().chain(added).collect();
        m.distinct_node(NodeKind::Tuple, |own| std::iter::once(Field::Node(own)).chain(properties).collect())
    }
}
