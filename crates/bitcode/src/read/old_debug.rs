//! Metadata from before release 5. Some links pointed the other way, and types were named by their identifiers.

use std::borrow::Cow;

use inbounds_ir::NodeKind::*;
use inbounds_ir::metadata_schema::dwarf;
use inbounds_ir::{Field, GlobalId, Md, Module, Sym, Value};

use super::metadata::{Item, Metadata, Operand};
use crate::Map;

const OP_BIT_PIECE: u64 = 0x9d;

/// All nodes are named by their ids.
#[derive(Default)]
pub struct OldLinks {
    /// From the first sign of age on, every node waits for the end of its block, so that it can still change.
    pub is_needed: bool,
    /// Each compile unit with its lists of subprograms and of variables, as ids plus one.
    units: Vec<(u64, u64, u64)>,
    /// Subprograms and variables, each with the global or the constant that it describes.
    subprograms: Vec<(u64, Operand)>,
    variables: Vec<(u64, Operand)>,
    /// What that makes the attachments of functions and of variables.
    attachments: Vec<(GlobalId, u64)>,
    pairs: Vec<(GlobalId, Md)>,
    /// The variables that held their own expression, each with the pair that replaces it.
    described: Vec<(u64, Md)>,
}

impl OldLinks {
    pub fn note_unit(&mut self, id: u64, subprograms: u64, variables: u64) {
        self.is_needed |= subprograms != 0;
        self.units.push((id, subprograms, variables));
    }

    pub fn note_subprogram(&mut self, id: u64, function: Operand) {
        self.is_needed = true;
        self.subprograms.push((id, function));
    }

    pub fn note_variable(&mut self, id: u64, value: Operand) {
        self.is_needed = true;
        self.variables.push((id, value));
    }
}

/// The hints of the loop vectorizer had other names.
pub fn current_string(text: Vec<u8>) -> Vec<u8> {
    match text.strip_prefix(b"llvm.vectorizer.") {
        Some(b"unroll") => b"llvm.loop.interleave.count".to_vec(),
        Some(rest) => [b"llvm.loop.vectorize.", rest].concat(),
        None => text,
    }
}

pub fn current_expression(version: u64, elements: &[u64]) -> Cow<'_, [u64]> {
    if version >= 3 {
        return elements.into();
    }
    let [deref, fragment, plus, minus, constant] =
        [dwarf::OP_DEREF, dwarf::OP_LLVM_FRAGMENT, dwarf::OP_PLUS, dwarf::OP_MINUS, dwarf::OP_CONSTU].map(u64::from);
    let mut old = elements.to_vec();
    if let [.., piece @ OP_BIT_PIECE, _, _] = &mut *old
        && version == 0
    {
        *piece = fragment;
    }
    if version < 2 && old.first() == Some(&deref) {
        let end = old.len() - if matches!(*old, [.., last, _, _] if last == fragment) { 3 } else { 0 };
        old[..end].rotate_left(1);
    }
    // `plus` and `minus` had their second operand as an argument.
    let (mut new, mut rest) = (Vec::new(), &*old);
    while let [operation, ref after @ ..] = *rest {
        let count = if operation == fragment { 2 } else { [plus, minus, constant].contains(&operation).into() };
        let arguments;
        (arguments, rest) = after.split_at(count.min(after.len()));
        new.push(match operation {
            _ if operation == plus => dwarf::OP_PLUS_UCONST.into(),
            _ if operation == minus => constant,
            _ => operation,
        });
        new.extend(arguments.iter().chain((operation == minus).then_some(&minus)));
    }
    new.into()
}

impl Metadata<'_> {
    /// The places among the operands of those of a node that waits.
    fn places(&self, id: u64) -> std::ops::Range<usize> {
        let place = self.waiting.binary_search_by_key(&id, |node| node.id);
        place.ok().filter(|_| id != u64::MAX).map_or(0..0, |place| self.waiting[place].operands.clone())
    }

    fn field_of(&self, operand: Operand) -> Option<Field> {
        match if let Operand::Id(id) = operand { self.operand(id + 1) } else { operand } {
            Operand::Known(field) => Some(field),
            Operand::Id(_) => None,
        }
    }

    fn value_of(&self, operand: Operand) -> Option<Value> {
        self.field_of(operand)?.as_value()
    }

    /// Rewrites the waiting nodes at the end of a block.
    pub fn upgrade_links(&mut self, m: &Module) {
        if !self.old.is_needed {
            return;
        }
        let old = std::mem::take(&mut self.old);
        (self.old.attachments, self.old.pairs) = (old.attachments, old.pairs);
        let by_handle: Map<Md, u64> = self.waiting.iter().filter_map(|node| Some((node.handle?, node.id))).collect();
        let id_of = |operand| match operand {
            Operand::Id(id) => Some(id),
            Operand::Known(field) => by_handle.get(&field.as_node()?).copied(),
        };
        self.resolve_identifiers(id_of);
        for &(id, function) in &old.subprograms {
            self.old.attachments.extend(self.value_of(function).and_then(Value::as_global).map(|global| (global, id)));
        }
        let mut pairs = Map::default();
        for &(id, value) in &old.variables {
            let (stated, value) = (self.field_of(value).and_then(Field::as_node), self.value_of(value));
            let constant = value.and_then(|value| m.as_u64(value)).map(|number| {
                m.unique_node(
                    DIExpression,
                    &[Field::Int(dwarf::OP_CONSTU), m.int_field(number), Field::Int(dwarf::OP_STACK_VALUE)],
                )
            });
            let expression = stated.or(constant).unwrap_or_else(|| m.unique_node(DIExpression, &[]));
            let parts = [Operand::Id(id), Operand::Known(Field::Node(expression))];
            let pair = self.add_pair(parts, m);
            pairs.insert(id, pair);
            self.old.described.extend(stated.map(|_| (id, pair)));
            if let Some(global) = value.and_then(Value::as_global) {
                let own = self.add_pair(parts, m);
                self.old.pairs.push((global, own));
            }
        }
        for &(unit, subprograms, variables) in &old.units {
            for place in self.places(subprograms.wrapping_sub(1)) {
                let subprogram = id_of(self.operands[place]).map_or(0..0, |id| self.places(id));
                if subprogram.len() == DISubprogram.fields().len() {
                    self.operands[subprogram.start + const { DISubprogram.slot("unit") }] = Operand::Id(unit);
                }
            }
            for place in self.places(variables.wrapping_sub(1)) {
                if let Some(&pair) = id_of(self.operands[place]).and_then(|id| pairs.get(&id)) {
                    self.operands[place] = Operand::Known(Field::Node(pair));
                }
            }
        }
    }

    /// Where a type is expected, a string was the identifier of a composite type.
    fn resolve_identifiers(&mut self, id_of: impl Fn(Operand) -> Option<u64>) {
        let text = |operand| if let Operand::Known(field) = operand { field.as_str() } else { None };
        let (mut types, mut places): (Map<Sym, u64>, Vec<usize>) = Default::default();
        for node in self.waiting.iter().filter(|node| node.kind != Tuple) {
            let start = node.operands.start;
            places.extend(node.kind.reference_slots().iter().map(|&slot| start + usize::from(slot)));
            if node.kind == DICompositeType {
                let identifier = text(self.operands[start + const { DICompositeType.slot("identifier") }]);
                types.extend(identifier.map(|name| (name, node.id)));
            } else if node.kind == DISubroutineType {
                let list = id_of(self.operands[start + const { DISubroutineType.slot("types") }]);
                places.extend(list.map_or(0..0, |id| self.places(id)));
            }
        }
        for place in places {
            if let Some(&id) = text(self.operands[place]).and_then(|name| types.get(&name)) {
                self.operands[place] = Operand::Id(id);
            }
        }
    }

    pub fn attach_old_links(&self, m: &mut Module) {
        let described: Map<Md, Md> =
            self.old.described.iter().filter_map(|&(id, pair)| Some((self.node(id).ok()?, pair))).collect();
        let context = m.context().clone();
        for id in m.globals().to_vec() {
            // A global once had the variable itself attached.
            for (_, node) in m.global_mut(id).metadata.iter_mut().filter(|entry| entry.0 == Sym::DBG) {
                if context.node(*node).kind == DIGlobalVariable {
                    let parts = |_| [*node, context.unique_node(DIExpression, &[])].map(Field::Node).into();
                    *node = described
                        .get(node)
                        .copied()
                        .unwrap_or_else(|| context.distinct_node(DIGlobalVariableExpression, parts));
                }
            }
        }
        for &(global, id) in &self.old.attachments {
            if let Some(Item::Known(Field::Node(node))) = self.get(id).filter(|_| !m.global(global).is_declaration()) {
                m.global_mut(global).metadata = vec![(Sym::DBG, node)];
            }
        }
        for &(global, pair) in &self.old.pairs {
            m.global_mut(global).metadata.push((Sym::DBG, pair));
        }
    }
}
