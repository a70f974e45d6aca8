//! The attributes of two calls of which one is to stand for both.

use inbounds_ir::{Attr, AttrKind, AttrSet, CallSig, Function, Inst, Module};

/// Whether a breach of the attribute gives poison.
fn gives_poison(attr: &Attr) -> bool {
    matches!(attr.kind(), Some(AttrKind::Range | AttrKind::NonNull | AttrKind::Align | AttrKind::NoFpClass))
}

/// Whether the attribute only states a fact, and changes neither what is called nor how.
fn is_fact(attr: &Attr) -> bool {
    use AttrKind::*;
    gives_poison(attr)
        || matches!(
            attr.kind(),
            Some(
                NoUndef
                    | Dereferenceable
                    | DereferenceableOrNull
                    | Captures
                    | ReadNone
                    | ReadOnly
                    | WriteOnly
                    | NoFree
                    | NoUnwind
                    | WillReturn
                    | NoSync
                    | MustProgress
                    | Cold
                    | Hot
                    | Memory
            )
        )
}

/// Whether two calls with the same operands do the same, though they may state different facts.
pub fn agree(m: &Module, f: &Function, a: Inst, b: Inst) -> bool {
    let [a_id, b_id] = [a, b].map(|call| f.operation(call).sig());
    if a_id == b_id {
        return true;
    }
    let first = m.call_sig(a_id);
    let second = m.call_sig(b_id);
    let sets_agree = |a: AttrSet, b: AttrSet| {
        let binding = |set| m.attrs(set).all().iter().filter(|attr| !is_fact(attr));
        // The alignment of a copy is part of how it is passed.
        a == b || (!m.attrs(a).passes_copy() && binding(a).eq(binding(b)))
    };
    let ours = m.attr_sets(first.attrs);
    let theirs = m.attr_sets(second.attrs);
    (first.function_type, first.convention, &first.bundles)
        == (second.function_type, second.convention, &second.bundles)
        && sets_agree(ours.function, theirs.function)
        && sets_agree(ours.result, theirs.result)
        && (0..f.operation(a).arg_count()).all(|index| sets_agree(ours.param(index), theirs.param(index)))
}

/// Leaves `kept`, which has run by the time of `dropped`, only the attributes that give poison where `dropped` does.
pub(super) fn intersect(m: &Module, f: &mut Function, kept: Inst, dropped: Inst) {
    let [own, other] = [kept, dropped].map(|call| m.call_sig(f.operation(call).sig()));
    if own.attrs == other.attrs || f.callee(kept) != f.callee(dropped) {
        return;
    }
    let theirs = m.attr_sets(other.attrs);
    let is_swapped = f.call_args(kept) != f.call_args(dropped);
    let shared = |own: AttrSet, other: AttrSet| {
        let is_kept = |attr: &&Attr| !gives_poison(attr) || m.attrs(other).all().contains(attr);
        m.attr_set(m.attrs(own).all().iter().filter(is_kept).cloned())
    };
    let attrs = m.edit_attr_list(own.attrs, |sets| {
        sets.result = shared(sets.result, theirs.result);
        for (index, set) in sets.params.iter_mut().enumerate() {
            *set = shared(*set, if is_swapped { AttrSet::EMPTY } else { theirs.param(index) });
        }
    });
    let sig = m.intern_call_sig(CallSig { attrs, ..own.clone() });
    f.set_operation(kept, f.operation(kept).with_sig(sig));
}
