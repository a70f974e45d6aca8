//! Whether a body still runs, and still passes its arguments where they are expected, in a function with other features.

use inbounds_ir::{AttrSetData, Constant, Function, GlobalId, Linkage, Module, Sym};
use inbounds_target::features::{Coverage, Features};
use inbounds_target::passing::{Passed, Registers};
use inbounds_target::streaming::{State, depends_on_state};
use rustc_hash::FxHashSet;

use super::pair::{Demand, Pair};

/// What a call passes, and to whom if that is known.
pub type Passing = (Passed, Option<GlobalId>);

/// How far the target lets a callee be inlined into a caller.
#[derive(PartialEq, Eq)]
pub enum Fit {
    /// Any callee with these attributes fits.
    ByAttributes,
    ThisBody,
    No,
}

fn passings(m: &Module, f: &Function) -> Vec<Passing> {
    let mut found = Vec::new();
    let mut seen = FxHashSet::default();
    for inst in f.insts_by_id() {
        let Some(call) = f.as_call(m, inst) else { continue };
        if call.intrinsic.is_some() || matches!(m.constant(call.callee), Some(Constant::InlineAsm(_))) {
            continue;
        }
        let passed = Passed::of(m, call.args.iter().map(|&arg| f.type_of(m, arg)).chain([f.result_type(inst)]));
        if !passed.is_plain() && seen.insert((passed, call.target)) {
            found.push((passed, call.target));
        }
    }
    found
}

/// Whether a function passes or receives vectors that only AVX-512 can hold.
fn has_512_bit_interface(m: &Module, f: &Function) -> bool {
    let own = Passed::of(m, m.type_parts(m.global(f.id()).value_type));
    own.has_vector_over(256) || passings(m, f).iter().any(|(passed, _)| passed.has_vector_over(256))
}

fn have_same_target(m: &Module, outer: &AttrSetData, inner: &AttrSetData) -> bool {
    [Sym::TARGET_CPU, Sym::TARGET_FEATURES].into_iter().all(|key| outer.string(key) == inner.string(key))
        && ["min-legal-vector-width", "prefer-vector-width"]
            .into_iter()
            .all(|key| m.string_attr(outer, key) == m.string_attr(inner, key))
}

pub fn fit(m: &Module, pair: Pair, demand: Demand) -> Fit {
    let Pair { caller, outer, callee, inner, summary } = pair;
    let inner_state = State::of(m, inner);
    let changes_state = State::of(m, outer).changes_for(inner_state);
    if inner_state.starts_anew || (changes_state && depends_on_state(m, callee)) {
        return Fit::No;
    }
    let by_state = if changes_state { Fit::ThisBody } else { Fit::ByAttributes };
    if have_same_target(m, outer, inner) {
        return by_state;
    }
    let is_mandatory = demand == Demand::Mandatory;
    let has_features = match Features::of(m, outer).covers(&Features::of(m, inner)) {
        Coverage::Full => true,
        Coverage::Unknown => is_mandatory,
        // A call of such a function would not even link.
        Coverage::Lacking => is_mandatory && m.global(callee.id()).linkage == Linkage::AvailableExternally,
    };
    if !has_features {
        return Fit::No;
    }
    let ours = Registers::of(m, outer);
    let theirs = Registers::of(m, inner);
    if ours.pass_alike(&theirs, Passed::ANYTHING) {
        return by_state;
    }
    // The caller takes over the callee's need for wide registers, which would change its own calls.
    if theirs.has_512_bits() && !ours.has_512_bits() && has_512_bit_interface(m, caller) {
        return Fit::No;
    }
    let stays_right = |&(passed, target): &Passing| {
        let is_what_target_expects = |id: GlobalId| {
            let attrs = m.function_attrs(m.function_info(id).attrs);
            attrs.string(Sym::TARGET_FEATURES).is_some() && ours.pass_alike(&Registers::of(m, attrs), passed)
        };
        ours.pass_alike(&theirs, passed) || (is_mandatory && target.is_some_and(is_what_target_expects))
    };
    if summary.passed.get_or_init(|| passings(m, callee)).iter().all(stays_right) { Fit::ThisBody } else { Fit::No }
}
