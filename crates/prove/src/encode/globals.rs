//! Global variables and functions as objects. Those of both modules are the same if their names are.

use inbounds_ir::{Constant, GlobalId, GlobalKind, Linkage, Module, UnnamedAddr, Value};
use inbounds_text::Printer;

use super::Encoder;
use crate::smt::Term;
use crate::world::{Byte, Lane, OBJECT_BITS, Res, Variable, unsupported};

/// Of a larger constant, the contents are not known.
const MAX_CONTENTS: u64 = 1024;
const MAX_VARIABLES: usize = 200;

fn spelling(m: &Module, id: GlobalId) -> String {
    Printer::new(m, None).value(id.into())
}

fn namesake(m: &Module, id: GlobalId, other: &Module) -> Option<GlobalId> {
    if !m.name(id).is_empty() {
        return other.lookup(other.sym(m.name(id)));
    }
    other.globals().iter().copied().find(|&it| other.name(it).is_empty() && spelling(other, it) == spelling(m, id))
}

/// What both modules must agree on.
fn description(m: &Module, id: GlobalId) -> (Option<u64>, bool, Option<bool>, Option<String>) {
    let global = m.global(id);
    let contents = |value| Printer::new(m, None).value(value);
    let is_constant = global.as_variable().map(|variable| variable.is_constant);
    (m.alloc_size(global.value_type), m.is_interposable(id), is_constant, m.definitive_initializer(id).map(contents))
}

fn known_align(m: &Module, id: GlobalId) -> u64 {
    let global = m.global(id);
    let natural = match global.kind {
        // Code generators align a large variable for vectors, and optimizers know that.
        GlobalKind::Variable(_) if m.has_exact_definition(id) && m.alloc_size(global.value_type) > Some(16) => {
            m.preferred_align(global.value_type).max(inbounds_ir::Align::new(16))
        }
        GlobalKind::Variable(_) if m.has_exact_definition(id) => m.preferred_align(global.value_type),
        GlobalKind::Variable(_) => m.abi_align(global.value_type),
        _ => None,
    };
    global.align.or(natural).map_or(1, |align| align.bytes())
}

impl Encoder<'_> {
    pub(super) fn global(&mut self, id: GlobalId) -> Res<Lane> {
        let name = spelling(self.m, id);
        let known = self.world.variables.iter().position(|variable| variable.name == name);
        let object = Term::int(OBJECT_BITS, known.unwrap_or(self.world.variables.len()) as u64 + 1);
        if known.is_none() {
            self.add_global(id, name, object)?;
        }
        Ok(Lane { object, ..Lane::defined(self.world.extent(object).0) })
    }

    fn add_global(&mut self, id: GlobalId, name: String, object: Term) -> Res<()> {
        let (m, other) = (self.m, self.other.m);
        let (global, twin) = (m.global(id), namesake(m, id, other));
        let variable = global.as_variable();
        let is_constant = variable.is_none_or(|variable| variable.is_constant);
        let is_weak = |m: &Module, id| m.global(id).linkage == Linkage::ExternWeak;
        let is_alike = |twin| {
            description(m, id) == description(other, twin) && global.thread_local == other.global(twin).thread_local
        };
        if matches!(global.kind, GlobalKind::Alias(_) | GlobalKind::IFunc(_)) || is_weak(m, id) {
            return unsupported("an alias or a weak reference");
        } else if global.address_space != 0 || self.world.variables.len() >= MAX_VARIABLES {
            return unsupported(format!("the global {name}"));
        } else if twin.map_or(!is_constant, |twin| !is_alike(twin)) {
            return unsupported(format!("the change to {name}"));
        } else if variable.is_none() && global.linkage.is_local() && !self.settings.has_same_callees {
            return unsupported(format!("the internal function {name}, which may have changed"));
        }
        if !is_constant && global.linkage.is_local() {
            self.world.doubt(Term::bool(true), "what an internal variable can hold is not encoded");
        }
        if global.attachment(inbounds_ir::Sym::ABSOLUTE_SYMBOL).is_some() {
            return unsupported("an absolute symbol");
        }
        let least_size = if variable.is_some() { m.alloc_size(global.value_type).unwrap_or(0) } else { 1 };
        let is_exact = variable.is_none() || !global.is_declaration() && !m.is_interposable(id);
        if least_size >> (self.world.pointer_bits - 1).min(63) != 0 {
            return unsupported(format!("the size of {name}"));
        }
        let may_merge = is_constant && global.unnamed_addr != UnnamedAddr::No;
        let size = is_exact.then_some(least_size);
        self.world.variables.push(Variable { name, size, is_constant, may_merge, contents: None });
        self.world.bound(object);

        // A pass may raise the alignment of what its module defines.
        let mut align = known_align(m, id);
        if let Some(twin) = twin.filter(|&twin| known_align(other, twin) != align) {
            if !m.has_exact_definition(id) {
                return unsupported("another alignment for a global of another module");
            }
            align = align.max(known_align(other, twin));
        }
        let (start, end) = self.world.extent(object);
        let has_least_size = end.equals(start.plus(least_size));
        let is_aligned = self.world.is_aligned(Lane::defined(start), align);
        self.world.facts.extend([
            if is_exact { has_least_size } else { Term::int(start.width(), least_size).ule(end - start) },
            is_aligned,
            Term::input("constant", &[object], 1).equals(Term::bool(is_constant)),
            !Term::input("dangling", &[object], 1),
            self.world.is_global(object),
        ]);
        if !is_exact && least_size > 0 {
            self.world.doubt(!has_least_size, "a variable may be larger than it is declared");
        }
        if let Some(initializer) = m.definitive_initializer(id).filter(|_| is_constant) {
            let mut bytes = vec![Byte::uninitialized(); least_size.min(MAX_CONTENTS) as usize];
            if least_size <= MAX_CONTENTS {
                self.lay_out(initializer, &mut bytes)?;
                self.world.variables[object.as_u64().expect("a number") as usize - 1].contents = Some(bytes.into());
            } else {
                self.world.doubt(Term::bool(true), "a constant is too large to encode");
            }
        }
        Ok(())
    }

    fn lay_out(&mut self, value: Value, bytes: &mut [Byte]) -> Res<()> {
        let ty = self.m.constant_type(value);
        let size = self.store_size(ty)? as usize;
        match self.m.constant(value) {
            Some(Constant::Zero) => bytes[..size].fill(Byte::zero()),
            Some(Constant::Undef) => {}
            _ if ty.is_aggregate() => {
                for index in 0..self.m.member_count(ty).unwrap_or(0).min(MAX_CONTENTS) {
                    let (Some(member), Some(offset)) = (self.m.member(value, index), self.m.member_offset(ty, index))
                    else {
                        return unsupported("this initializer");
                    };
                    self.lay_out(member, &mut bytes[offset as usize..])?;
                }
            }
            _ => {
                let lanes = self.constant(value)?;
                if lanes.iter().any(|lane| lane.bits.has_undef()) {
                    return unsupported("a constant vector with undef in memory");
                }
                let encoded = self.bytes_of(&lanes, ty, |_, width| Term::int(width, 0))?;
                bytes[..size].copy_from_slice(&encoded);
            }
        }
        Ok(())
    }
}
