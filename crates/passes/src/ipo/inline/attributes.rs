//! Whether two functions' attributes allow one body to move into the other, and what the caller's become then.

use inbounds_ir::{Attr, AttrKind, AttrSet, AttrSetData, FunctionInfo, GlobalId, Module, Sym};
use smallvec::SmallVec;

use super::pair::{Demand, Pair};
use super::registers::{self, Fit};

/// Caller and callee must agree on these.
const SHARED_FLAGS: &[AttrKind] = {
    use AttrKind::*;
    &[
        SanitizeAddress,
        SanitizeThread,
        SanitizeType,
        SanitizeMemory,
        SanitizeHwAddress,
        SanitizeMemTag,
        SanitizeNumericalStability,
        SanitizeRealtime,
        SanitizeRealtimeBlocking,
        SanitizeAllocToken,
        SafeStack,
        ShadowCallStack,
        NoProfile,
        StrictFp,
    ]
};
const SHARED_STRINGS: &[&[u8]] = &[
    b"denormal-fp-math",
    b"denormal-fp-math-f32",
    b"sign-return-address",
    b"sign-return-address-key",
    b"branch-protection-pauth-lr",
    b"use-sample-profile",
    b"use-soft-float",
];
/// The caller keeps these only if the callee has them too.
const FAST_MATH_STRINGS: &[&[u8]] = &[
    b"less-precise-fpmad",
    b"no-infs-fp-math",
    b"no-nans-fp-math",
    b"approx-func-fp-math",
    b"no-signed-zeros-fp-math",
    b"unsafe-fp-math",
];
/// The caller takes these over.
const INHERITED_FLAGS: &[AttrKind] =
    &[AttrKind::NoImplicitFloat, AttrKind::SpeculativeLoadHardening, AttrKind::NullPointerIsValid, AttrKind::StrictFp];
const INHERITED_STRINGS: &[&[u8]] = &[b"no-jump-tables", b"probe-stack", PROBE_INTERVAL];
/// From the weakest to the strongest.
const STACK_PROTECTORS: [AttrKind; 3] =
    [AttrKind::StackProtect, AttrKind::StackProtectStrong, AttrKind::StackProtectReq];
const PROBE_INTERVAL: &[u8] = b"stack-probe-size";
const VECTOR_WIDTH: &[u8] = b"min-legal-vector-width";

fn strings<'a>(m: &'a Module, set: &'a AttrSetData) -> impl Iterator<Item = (&'a [u8], Sym, Sym)> {
    set.all()
        .iter()
        .filter_map(|attr| if let &Attr::String(key, value) = attr { Some((m.text(key), key, value)) } else { None })
}

/// Remembers the answers for each pair of attribute sets, of which a module has few.
#[derive(Default)]
pub struct Memo {
    compatible: SmallVec<[(AttrSet, AttrSet); 8]>,
    merged: SmallVec<[(AttrSet, AttrSet); 8]>,
}

impl Memo {
    /// `caller` is the header of the caller as it is by now.
    pub fn are_compatible(&mut self, m: &Module, caller: &FunctionInfo, pair: Pair, demand: Demand) -> bool {
        let callee = m.function_info(pair.callee.id());
        let differ = |a: Option<_>, b: Option<_>| a.is_some() && b.is_some() && a != b;
        if differ(caller.personality, callee.personality)
            || (!callee.gc.is_empty() && !caller.gc.is_empty() && caller.gc != callee.gc)
        {
            return false;
        }
        let sets = (m.attr_sets(caller.attrs).function, m.attr_sets(callee.attrs).function);
        if self.compatible.contains(&sets) {
            return true;
        } else if demand == Demand::Optional && !sets_agree(m, pair.outer, pair.inner) {
            return false;
        }
        let fit = registers::fit(m, pair, demand);
        if fit == Fit::ByAttributes && demand == Demand::Optional && !self.compatible.spilled() {
            self.compatible.push(sets);
        }
        fit != Fit::No
    }

    pub fn merge(&mut self, m: &Module, caller: &mut FunctionInfo, callee: GlobalId) {
        let callee = m.function_info(callee);
        caller.personality = caller.personality.or(callee.personality);
        if caller.gc.is_empty() {
            caller.gc = callee.gc;
        }
        let pair = |caller: &FunctionInfo| (m.attr_sets(caller.attrs).function, m.attr_sets(callee.attrs).function);
        if !self.merged.contains(&pair(caller)) {
            merge_sets(m, caller, m.function_attrs(callee.attrs));
            self.merged.extend((!self.merged.spilled()).then(|| pair(caller)));
        }
    }
}

fn sets_agree(m: &Module, outer: &AttrSetData, inner: &AttrSetData) -> bool {
    let is_shared = |name: &[u8]| SHARED_STRINGS.contains(&name) || name.starts_with(b"aarch64_");
    let inner_fits = |(name, key, value): (&[u8], Sym, Sym)| {
        !(is_shared(name) || name.starts_with(b"no-builtin"))
            || outer.string(key) == Some(value)
            || (!is_shared(name) && outer.string(Sym::NO_BUILTINS).is_some())
    };
    SHARED_FLAGS.iter().all(|&kind| outer.has(kind) == inner.has(kind))
        && (outer.has(AttrKind::NullPointerIsValid) || !inner.has(AttrKind::NullPointerIsValid))
        && strings(m, inner).all(inner_fits)
        && strings(m, outer).all(|(name, key, _)| !is_shared(name) || inner.string(key).is_some())
}

fn merge_sets(m: &Module, caller: &mut FunctionInfo, inner: &AttrSetData) {
    let outer = m.function_attrs(caller.attrs);
    let number = |value: Sym| std::str::from_utf8(m.text(value)).ok()?.parse::<u64>().ok();
    let protector = STACK_PROTECTORS.into_iter().rfind(|&kind| outer.has(kind) || inner.has(kind));
    let kept = outer.all().iter().filter_map(|attr| match *attr {
        Attr::Flag(AttrKind::MustProgress)
            if !inner.has(AttrKind::MustProgress) && !inner.has(AttrKind::WillReturn) =>
        {
            None
        }
        Attr::Flag(kind) if STACK_PROTECTORS.contains(&kind) => protector.map(Attr::Flag),
        Attr::String(key, value) if FAST_MATH_STRINGS.contains(&m.text(key)) && inner.string(key) != Some(value) => {
            None
        }
        Attr::String(key, value) if m.text(key) == VECTOR_WIDTH => {
            inner.string(key).map(|other| Attr::String(key, if number(other) > number(value) { other } else { value }))
        }
        Attr::String(key, value) if m.text(key) == PROBE_INTERVAL => {
            let shorter = inner.string(key).filter(|&other| number(other) < number(value));
            Some(Attr::String(key, shorter.unwrap_or(value)))
        }
        _ => Some(attr.clone()),
    });
    let inherited = inner.all().iter().filter(|attr| match **attr {
        Attr::Flag(kind) => INHERITED_FLAGS.contains(&kind) && !outer.has(kind),
        Attr::String(key, _) => INHERITED_STRINGS.contains(&m.text(key)) && outer.string(key).is_none(),
        _ => false,
    });
    let merged = kept.chain(inherited.cloned());
    if !merged.clone().eq(outer.all().iter().cloned()) {
        caller.attrs = m.edit_attr_list(caller.attrs, |sets| sets.function = m.attr_set(merged));
    }
}
