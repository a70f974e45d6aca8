//! Rewrites a module into what its target dialect has. What only informs the optimizer is translated or dropped, what
//! has meaning is lowered, and the rest is an error.

mod attributes;
mod constants;
mod debug;
mod expansions;
mod globals;
mod instructions;
mod intrinsics;
mod mmx;
mod module;
mod padding;

use std::fmt;

use inbounds_ir::{AttrList, Function, GlobalId, Module, Release, Type, Value};
use rustc_hash::FxHashSet;

pub use attributes::legacy_memory_words;
pub use module::layout_text;

use crate::{Map, history, typed};

/// Something that a release has no way to say.
#[derive(Debug)]
pub struct Inexpressible {
    pub release: Release,
    pub construct: String,
    /// The function or other global that has it.
    pub global: GlobalId,
}

impl fmt::Display for Inexpressible {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "LLVM {} cannot express {}", self.release, self.construct)
    }
}

/// The error is the name of a construct.
type Lowered<T = ()> = Result<T, String>;

struct Lowering {
    release: Release,
    checked_types: FxHashSet<Type>,
    constants: Map<Value, Value>,
    attributes: Map<AttrList, AttrList>,
}

impl Lowering {
    fn before(&self, major: u8) -> bool {
        self.release < Release::v(major)
    }

    fn before_3(&self, minor: u8) -> bool {
        self.release < Release::v3(minor)
    }

    fn needs(&self, since: Release, construct: impl fmt::Display) -> Lowered {
        if self.release < since { Err(construct.to_string()) } else { Ok(()) }
    }

    fn needs_if(&self, is_used: bool, since: Release, construct: &str) -> Lowered {
        if is_used { self.needs(since, construct) } else { Ok(()) }
    }

    fn check_type(&mut self, m: &Module, ty: Type) -> Lowered {
        if ty.is_int() || ty.is_ptr() || ty.is_void() || !self.checked_types.insert(ty) {
            return Ok(());
        }
        if let Some((since, name)) = history::type_since(m.kind(ty)) {
            self.needs(since, name)?;
        }
        let has_scalable_member = ty.is_aggregate() && m.type_parts(ty).any(Type::is_scalable_vector);
        self.needs_if(
            has_scalable_member,
            Release::v(if ty.is_array() { 18 } else { 12 }),
            "an aggregate of scalable vectors",
        )?;
        m.type_parts(ty).try_for_each(|part| self.check_type(m, part))
    }

    fn fault(&self, global: GlobalId) -> impl FnOnce(String) -> Inexpressible + use<> {
        let release = self.release;
        move |construct| Inexpressible { release, construct, global }
    }

    fn each_body(
        &mut self,
        m: &mut Module,
        mut edit: impl FnMut(&mut Self, &Module, &mut Function) -> Lowered,
    ) -> Result<(), Inexpressible> {
        for id in m.definitions().collect::<Vec<_>>() {
            let Some(mut body) = m.take_body(id) else { continue };
            let outcome = edit(self, m, &mut body);
            m.set_body(body);
            outcome.map_err(self.fault(id))?;
        }
        Ok(())
    }
}

/// Brings a module into the form of [`Module::target`]. Afterwards it is fit only for a writer, which may still find
/// what that spells in its own way: `memory`, `captures(none)`, debug records, splats and `spFlags`.
pub fn lower(m: &mut Module, warn: &dyn Fn(&str)) -> Result<(), Inexpressible> {
    let release = m.output_dialect.release;
    let mut lowering = Lowering {
        release,
        checked_types: FxHashSet::default(),
        constants: Map::default(),
        attributes: Map::default(),
    };
    if m.has_retired_expressions {
        lowering.retired_expressions(m)?;
    }
    lowering.keep_layout(m)?;
    if release == Release::LATEST {
        return Ok(());
    }
    lowering.debug_info(m, warn);
    lowering.intrinsics(m)?;
    if lowering.before(20) {
        mmx::restore(m);
    }
    lowering.each_body(m, Lowering::body)?;
    m.adopt_requested();
    for id in m.globals().to_vec() {
        *m.global_mut(id) = lowering.global(m, id).map_err(lowering.fault(id))?;
    }
    lowering.module(m);
    if m.output_dialect.typed_pointers {
        typed::add_pointees(m);
    }
    m.form = m.output_dialect;
    Ok(())
}
