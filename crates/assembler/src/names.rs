//! What assembly text calls globals, labels and other targets.

use std::borrow::Cow;
use std::fmt::Write;

use inbounds_ir::{Constant, GlobalId, GlobalKind, Linkage, Module, Sym, Value, Visibility};

use crate::listing::{Label, Modifier, Reference, Target};
use crate::{Relocation, Settings};

/// Names that start so stay out of the symbol table.
pub(crate) const PRIVATE_PREFIX: &str = ".L";
pub(crate) const UNNAMED_PREFIX: &str = "__unnamed_";

pub(crate) const MODIFIERS: [(&str, Modifier); 7] = [
    ("PLT", Modifier::Plt),
    ("GOTPCREL", Modifier::GotPcRel),
    ("TLSGD", Modifier::TlsGd),
    ("TLSLD", Modifier::TlsLd),
    ("DTPOFF", Modifier::DtpOff),
    ("GOTTPOFF", Modifier::GotTpOff),
    ("TPOFF", Modifier::TpOff),
];

/// The names within one function.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub(crate) m: &'a Module,
    pub(crate) function: usize,
    has_local_aliases: bool,
}

impl<'a> Names<'a> {
    pub fn new(m: &'a Module, function: GlobalId, settings: &Settings) -> Names<'a> {
        let is_pie = || m.flag("PIE Level").and_then(|level| m.field_u64(level)).unwrap_or(0) != 0;
        let has_local_aliases = settings.relocation == Relocation::Pic && !is_pie();
        Names { m, function: function.index(), has_local_aliases }
    }

    /// For the operands of inline assembly, which may be used in any way.
    pub fn for_assembly(m: &'a Module, function: GlobalId) -> Names<'a> {
        Names { m, function: function.index(), has_local_aliases: false }
    }

    pub fn label(self, label: Label) -> String {
        format!(".LBB{}_{}", self.function, label.0)
    }

    /// Whether code reaches a definition directly although the dynamic linker may bind its name to another.
    pub(crate) fn bypasses_symbol(self, id: GlobalId, modifier: Modifier) -> bool {
        let global = self.m.global(id);
        self.has_local_aliases
            && global.dso_local
            && matches!(modifier, Modifier::None | Modifier::Plt)
            && global.linkage == Linkage::External
            && global.visibility == Visibility::Default
            && global.comdat.is_none()
            && !global.is_declaration()
            && !matches!(global.kind, GlobalKind::IFunc(_))
    }

    pub(crate) fn target(self, Reference { target, modifier }: Reference) -> Cow<'a, [u8]> {
        let made_up = match target {
            Target::Named(name) => return self.m.text(name).into(),
            Target::Label(label) => self.label(label),
            Target::Constant(index) => format!(".LCPI{}_{index}", self.function),
            Target::Table(index) => format!(".LJTI{}_{index}", self.function),
            Target::Value(value) => match (global_behind(self.m, value), self.m.constant(value)) {
                (Some(id), _) if self.bypasses_symbol(id, modifier) => {
                    return [PRIVATE_PREFIX.as_bytes(), &global_name(self.m, id), b"$local"].concat().into();
                }
                (Some(id), _) => return global_name(self.m, id),
                (_, Some(Constant::BlockAddress { function, label })) => block_name(self.m, function, label),
                _ => unreachable!("a target is a global or the address of a block"),
            },
        };
        made_up.into_bytes().into()
    }

    pub fn reference(self, reference: Reference) -> String {
        with_modifier(quoted(&self.target(reference)), reference.modifier)
    }
}

pub(crate) fn with_modifier(name: String, modifier: Modifier) -> String {
    match MODIFIERS.iter().find(|entry| entry.1 == modifier) {
        Some((suffix, _)) => format!("{name}@{suffix}"),
        None => name,
    }
}

/// The global whose address a constant is.
#[inline]
pub(crate) fn global_behind(m: &Module, value: Value) -> Option<GlobalId> {
    match m.constant(value)? {
        Constant::Global(id) | Constant::DsoLocalEquivalent(id) | Constant::NoCfi(id) => Some(id),
        _ => None,
    }
}

pub(crate) fn global_name(m: &Module, id: GlobalId) -> Cow<'_, [u8]> {
    let name: Cow<[u8]> = match m.name(id) {
        [1, verbatim @ ..] => return verbatim.into(),
        [] => format!("{UNNAMED_PREFIX}{}", id.index()).into_bytes().into(),
        name => name.into(),
    };
    if m.global(id).linkage == Linkage::Private { [PRIVATE_PREFIX.as_bytes(), &name].concat().into() } else { name }
}

pub(crate) fn block_name(m: &Module, function: GlobalId, label: Sym) -> String {
    let mut name = format!(".Lblock{}_", function.index());
    for byte in m.text(label) {
        let _ = write!(name, "{byte:02x}");
    }
    name
}

/// A name as an assembler reads it back.
pub(crate) fn quoted(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name);
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte));
    if is_plain && !name.starts_with(|c: char| c.is_ascii_digit() || c == '$') {
        name.into_owned()
    } else {
        format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
    }
}
