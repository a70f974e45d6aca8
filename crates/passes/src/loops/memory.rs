//! What the instructions of a loop do to memory, over all its iterations.

use std::cell::OnceCell;

use inbounds_analysis::alias::{AliasAnalysis, Location};
use inbounds_analysis::effects::{is_unordered, memory_access};
use inbounds_analysis::loops::Loop;
use inbounds_analysis::pointer::underlying_object;
use inbounds_ir::{Access, Attachments, Field, Function, Inst, Intrinsic, Module, Opcode, Sym, Value};
use smallvec::SmallVec;

use super::nest::Nest;

/// A loop with more readers, or more writers, is taken to touch everything.
const ACCESS_LIMIT: usize = 128;
/// How many phis and selects are followed back to an object.
const SOURCE_LIMIT: usize = 8;

pub struct LoopMemory {
    pub readers: Vec<Inst>,
    pub writers: Vec<Inst>,
    /// The alias scopes that begin anew on each iteration, and so say nothing about different iterations.
    own_scopes: Vec<Field>,
    /// For the writers and then the readers that are plain accesses: the location, and the extent of a walking pointer.
    places: Vec<OnceCell<(Location, Option<Location>)>>,
}

pub fn is_plain_access(f: &Function, inst: Inst) -> bool {
    matches!(f.opcode(inst), Opcode::Load | Opcode::Store) && is_unordered(f.operation(inst))
}

/// The one object that a pointer walks through, or else the pointer.
fn source_of(m: &Module, f: &Function, pointer: Value) -> Value {
    let mut seen = SmallVec::<[Value; SOURCE_LIMIT]>::from_slice(&[pointer]);
    let mut next = 0;
    let mut source = None;
    while let Some(&value) = seen.get(next) {
        next += 1;
        let Some(phi) = f.defined_by(value, Opcode::Phi) else {
            if source.replace(value).is_some() {
                return pointer;
            }
            continue;
        };
        for (index, (incoming, _)) in f.incoming(phi).enumerate() {
            let object = underlying_object(m, f, incoming);
            if seen.len().max(index) >= SOURCE_LIMIT {
                return pointer;
            } else if !seen.contains(&object) {
                seen.push(object);
            }
        }
    }
    source.unwrap_or(pointer)
}

impl LoopMemory {
    pub fn new(m: &Module, f: &Function, nest: &Nest, of: Loop) -> LoopMemory {
        let mut memory =
            LoopMemory { readers: Vec::new(), writers: Vec::new(), own_scopes: Vec::new(), places: Vec::new() };
        for inst in nest.insts(f, of).filter(|&inst| !f.opcode(inst).is_pure()) {
            match (f.intrinsic(m, inst), memory_access(m, f, inst)) {
                (Some(Intrinsic::NoAliasScopeDecl), _) => memory
                    .own_scopes
                    .extend(f.call_arg(inst, 0).as_node().iter().flat_map(|&list| &m.node(list).fields)),
                (Some(Intrinsic::Assume), _) => {}
                (_, access) if access.contains(Access::WRITE) => memory.writers.push(inst),
                (_, access) if !access.is_empty() => memory.readers.push(inst),
                _ => {}
            }
        }
        // A call is the likeliest to be in the way.
        memory.writers.sort_by_key(|&inst| is_plain_access(f, inst));
        memory.places.resize_with((memory.writers.len() + memory.readers.len()).min(2 * ACCESS_LIMIT), OnceCell::new);
        memory
    }

    /// The metadata of an access, less the scopes that hold for one iteration only.
    pub fn lasting_tags(&self, m: &Module, tags: Attachments) -> Attachments {
        if self.own_scopes.is_empty() {
            return tags;
        }
        let is_own = |scope| self.own_scopes.len() > ACCESS_LIMIT || self.own_scopes.contains(scope);
        m.map_attachments(tags, |kind, node| {
            let lapses = matches!(kind, Sym::ALIAS_SCOPE | Sym::NOALIAS) && m.node(node).fields.iter().any(is_own);
            (!lapses).then_some(node)
        })
    }

    /// The bytes that a load or a store touches, to be compared with those at an invariant address.
    pub fn location(&self, m: &Module, f: &Function, access: Inst) -> Location {
        let location = Location::of_access(m, f, access);
        Location { tags: self.lasting_tags(m, location.tags), ..location }
    }

    /// All bytes that a load or a store may touch in any iteration.
    pub fn extent(&self, m: &Module, f: &Function, access: Inst) -> Location {
        let object = source_of(m, f, underlying_object(m, f, f.address(access)));
        Location::new(m, f, object, None, self.lasting_tags(m, f.attachments(access)))
    }

    /// Whether the loop may access `location` in one of these ways, by an instruction that is not `is_exempt`. The
    /// location has an invariant address, or is an extent.
    pub fn touches(
        &self,
        (m, f): (&Module, &Function),
        aliases: &mut AliasAnalysis,
        location: &Location,
        ways: Access,
        is_exempt: impl Fn(Inst) -> bool,
    ) -> bool {
        let readers = if ways.contains(Access::READ) { &self.readers[..] } else { &[] };
        if readers.len().max(self.writers.len()) > ACCESS_LIMIT {
            return true;
        }
        self.writers.iter().chain(readers).zip(&self.places).any(|(&inst, place)| {
            if is_exempt(inst) {
                return false;
            } else if !is_plain_access(f, inst) {
                return aliases.access(m, f, inst, location).intersects(ways);
            }
            let (own, extent) = place.get_or_init(|| {
                let own = Location::of_access(m, f, inst);
                let extent = f.defined_by(own.pointer.base, Opcode::Phi).map(|_| self.extent(m, f, inst));
                (own, extent)
            });
            std::iter::once(own).chain(extent).all(|own| aliases.may_alias(m, f, own, location))
        })
    }
}
