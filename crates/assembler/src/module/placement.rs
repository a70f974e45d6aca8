//! Which section each global goes to.

use inbounds_ir::{AttrKind, Comdat, ComdatKind, Field, GlobalId, Sym};
use object::elf::*;

use super::Shared;
use crate::Refusal;
use crate::names::{global_behind, global_name};
use crate::object::SectionSpec;

/// What a variable holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Contents {
    Zeros,
    Data,
    ThreadZeros,
    ThreadData,
    ReadOnly,
    /// Read-only once the dynamic linker has relocated it.
    Relocated,
    /// A constant of this size, which may be merged with equal ones.
    Mergeable(u32),
    /// The same for a string.
    String {
        character_size: u32,
        align: u64,
    },
}

impl Shared<'_> {
    fn group(&self, id: GlobalId) -> Result<Option<Comdat>, Refusal> {
        match self.m.global(id).comdat {
            Some(Comdat { kind, .. }) if !matches!(kind, ComdatKind::Any | ComdatKind::NoDeduplicate) => {
                Err(Refusal::new("a comdat that is neither 'any' nor 'nodeduplicate', which ELF lacks"))
            }
            comdat => Ok(comdat),
        }
    }

    /// `stem`, or a section of the global's own whose name starts so.
    fn usual_section(&self, id: GlobalId, stem: &str, is_separate: bool) -> SectionSpec {
        let m = self.m;
        if is_separate || m.global(id).comdat.is_some() || self.retained.contains(id) {
            SectionSpec::named(m, [stem.as_bytes(), b".", &global_name(m, id)].concat())
        } else {
            SectionSpec::named(m, stem)
        }
    }

    /// Adds what keeps a section in the program, or drops it.
    fn with_lifetime(&self, id: GlobalId, mut spec: SectionSpec) -> Result<SectionSpec, Refusal> {
        let m = self.m;
        spec.group = self.group(id)?;
        if self.retained.contains(id) {
            spec.flags |= SHF_GNU_RETAIN;
        }
        for &(kind, node) in &m.global(id).metadata {
            match (m.text(kind), &*m.node(node).fields) {
                (b"exclude", _) => spec.flags = spec.flags & !SHF_ALLOC | SHF_EXCLUDE,
                (b"associated", [Field::Value(other)]) => {
                    spec.flags |= SHF_LINK_ORDER;
                    spec.link = global_behind(m, *other).map(|other| m.sym(global_name(m, other)));
                }
                _ => {}
            }
        }
        Ok(spec)
    }

    pub(super) fn function_section(&self, id: GlobalId) -> Result<SectionSpec, Refusal> {
        let m = self.m;
        let attrs = m.function_attrs(m.function_info(id).attrs);
        let spec = match m.text(m.global(id).section) {
            [] if attrs.has(AttrKind::Cold) && self.settings.optimizes => {
                self.usual_section(id, ".text.unlikely", self.settings.function_sections)
            }
            [] => self.usual_section(id, ".text", self.settings.function_sections),
            name => SectionSpec::named(m, name).with_flags(SHF_ALLOC | SHF_EXECINSTR),
        };
        self.with_lifetime(id, spec)
    }

    /// For the tables of a function, which the linker must be able to drop with it.
    pub(super) fn companion_section(&self, id: GlobalId, stem: &str) -> SectionSpec {
        SectionSpec { group: self.m.global(id).comdat, ..self.usual_section(id, stem, self.settings.function_sections) }
    }

    /// The section that the variable names, by itself or through `#pragma clang section`.
    pub(super) fn explicit_section(&self, id: GlobalId, contents: Contents) -> Option<Sym> {
        let m = self.m;
        let global = m.global(id);
        if !global.section.is_empty() {
            return Some(global.section);
        }
        let attribute = match contents {
            Contents::Zeros => "bss-section",
            Contents::Data => "data-section",
            Contents::Relocated => "relro-section",
            Contents::ThreadZeros | Contents::ThreadData => return None,
            _ => "rodata-section",
        };
        m.string_attr(m.attrs(global.as_variable()?.attrs), attribute).map(|name| m.sym(name))
    }

    pub(super) fn variable_section(&self, id: GlobalId, contents: Contents) -> Result<SectionSpec, Refusal> {
        let m = self.m;
        let (stem, flags) = match contents {
            Contents::Zeros => (".bss", SHF_WRITE),
            Contents::Data => (".data", SHF_WRITE),
            Contents::ThreadZeros => (".tbss", SHF_WRITE | SHF_TLS),
            Contents::ThreadData => (".tdata", SHF_WRITE | SHF_TLS),
            Contents::Relocated => (".data.rel.ro", SHF_WRITE),
            _ => (".rodata", 0),
        };
        let is_shareable = m.global(id).comdat.is_none() && !self.retained.contains(id);
        let spec = match (self.explicit_section(id, contents), contents) {
            (Some(name), _) => SectionSpec::named(m, m.text(name)).with_flags(SHF_ALLOC | flags),
            (None, Contents::Mergeable(size)) if is_shareable => self.constant_section(size),
            (None, Contents::String { character_size, align }) if is_shareable => {
                SectionSpec::named(m, format!(".rodata.str{character_size}.{align}")).of_strings(character_size)
            }
            (None, _) => self.usual_section(id, stem, self.settings.data_sections),
        };
        // The tools of coverage read these from the file.
        let is_loaded = !matches!(m.text(spec.name), b"__llvm_covmap" | b"__llvm_covfun" | b".llvmbc" | b".llvmcmd");
        self.with_lifetime(id, if is_loaded { spec } else { SectionSpec { flags: 0, ..spec } })
    }

    pub(super) fn constant_section(&self, size: u32) -> SectionSpec {
        SectionSpec::named(self.m, format!(".rodata.cst{size}")).mergeable(size)
    }
}
