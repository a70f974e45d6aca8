//! `forceattrs`: adds and removes attributes of functions, as the user says.
//!
//! An attribute that cannot stand beside a new one goes, and one that a new one needs comes with it.

use inbounds_ir::{Attr, AttrForm, AttrKind, AttrSet, Module};

use crate::log::Log;

crate::pipeline::options! {
    owning
    pub struct Options {
        /// An attribute without an argument to add to all functions, or FUNCTION:ATTRIBUTE for one
        added: Vec<String> = Vec::new() => "add",
        /// The same, to remove it
        removed: Vec<String> = Vec::new() => "remove",
    }
}

pub fn run(m: &mut Module, log: &mut Log, options: &Options) {
    type Edit = fn(&Module, AttrSet, AttrKind) -> AttrSet;
    let added = options.added.iter().map(|request| (request, add as Edit));
    for (request, edit) in added.chain(options.removed.iter().map(|request| (request, remove as Edit))) {
        let (function, word) = request.rsplit_once(':').map_or((None, &**request), |(name, word)| (Some(name), word));
        let kind = AttrKind::from_name(word.as_bytes());
        let Some(kind) = kind.filter(|kind| kind.applies_to_functions() && kind.form() == AttrForm::Flag) else {
            log.failure = Some(format!("'{word}' is not an attribute of functions that takes no argument"));
            return;
        };
        let chosen = function.map_or_else(|| m.globals().to_vec(), |name| Vec::from_iter(m.lookup(m.sym(name))));
        for id in chosen {
            let Some(info) = m.global(id).as_function().filter(|info| info.intrinsic.is_none()) else { continue };
            m.function_info_mut(id).attrs =
                m.edit_attr_list(info.attrs, |sets| sets.function = edit(m, sets.function, kind));
        }
    }
}

fn add(m: &Module, set: AttrSet, kind: AttrKind) -> AttrSet {
    use AttrKind::*;
    let opposites: &[AttrKind] = match kind {
        AlwaysInline => &[NoInline, OptNone],
        NoInline => &[AlwaysInline],
        OptNone => &[AlwaysInline, OptSize, MinSize, OptDebug],
        OptSize | MinSize => &[OptNone, OptDebug],
        OptDebug => &[OptNone, OptSize, MinSize],
        Hot => &[Cold],
        Cold => &[Hot],
        _ => &[],
    };
    let companion = (kind == OptNone).then_some(Attr::Flag(NoInline));
    m.with_attrs(m.without_attrs(set, opposites), companion.into_iter().chain([Attr::Flag(kind)]))
}

fn remove(m: &Module, set: AttrSet, kind: AttrKind) -> AttrSet {
    let dependent = if kind == AttrKind::NoInline { AttrKind::OptNone } else { kind };
    m.without_attrs(set, &[kind, dependent])
}
