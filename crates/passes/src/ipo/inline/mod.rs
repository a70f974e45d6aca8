//! `inline` and `always-inline`: replace a call by a copy of the callee's body. They run on each caller once its
//! callees are finished, so they copy code that is already simplified.
//!
//! ```text
//! %r = call i32 @twice(i32 %x)    =>    %r = shl i32 %x, 1
//! ret i32 %r                            ret i32 %r
//! ```
//!
//! The copy does what the call did as long as the linker cannot replace the callee, and both functions agree on how
//! code is compiled (`attributes`, `registers`). What held only for the length of one call, such as stack slots,
//! `byval` copies and `noalias` parameters, is restated for the copy (`body`, `scopes`).

mod attributes;
mod body;
mod chain;
mod cost;
mod locations;
mod notes;
mod pair;
mod registers;
mod scopes;
mod strict_fp;
mod summary;
mod unwind;

use inbounds_analysis::effects::is_dead;
use inbounds_analysis::pointer::{is_static_alloca, underlying_object};
use inbounds_ir::{AttrKind, Function, GlobalId, Inst, Module, Opcode, Sym, Value};
use rustc_hash::FxHashMap;
pub use summary::Summary;

use self::cost::Options;
use self::pair::{Demand, Pair};
use crate::context::PassContext;
use crate::edit::cleanup::erase_with_operands;
use crate::manager::Callees;

/// How many times over calls that inlining has brought in are inlined themselves.
const DEPTH_LIMIT: usize = 24;
/// A caller of this many instructions takes only callees that do not make it larger, or that demand it.
const CALLER_LIMIT: usize = 50_000;
/// The longest chain of functions that are merged only for having one caller. Each link is optimized anew.
const MERGE_DEPTH_LIMIT: u32 = 12;

/// `always-inline`
pub fn mandatory(f: &mut Function, cx: &mut PassContext) {
    run(f, cx, &Options { only_mandatory: true, ..Options::default() });
}

/// A call, and the inlined function that it came from, as an index into the history.
#[derive(Clone, Copy)]
struct Site {
    call: Inst,
    origin: Option<usize>,
}

/// How many of a call's operands are constants or stack slots. Only a rise can change the verdict on it.
fn known_operands(m: &Module, f: &Function, call: Inst) -> usize {
    let is_known = |&&operand: &&Value| {
        operand.is_constant() || f.defined_by(underlying_object(m, f, operand), Opcode::Alloca).is_some()
    };
    f.operands(call).iter().filter(is_known).count()
}

/// `inline`
pub fn run(f: &mut Function, cx: &mut PassContext, options: &Options) {
    let m = cx.m;
    let Some(callees) = cx.callees else { return };
    let is_candidate = |f: &Function, inst: Inst| {
        matches!(f.opcode(inst), Opcode::Call | Opcode::Invoke)
            && f.callee(inst).as_global().is_some_and(|id| callees.summary(id).is_some())
    };
    let mut sites: Vec<Site> =
        f.all_insts().filter(|&inst| is_candidate(f, inst)).map(|call| Site { call, origin: None }).collect();
    sites.reverse();
    let only_mandatory = options.only_mandatory || cx.function_has(AttrKind::OptNone);
    if cx.state.log.remarks.is_some() && !only_mandatory {
        explain_other_calls(f, cx, callees);
    }
    let mut history: Vec<(GlobalId, Option<usize>)> = Vec::new();
    let mut inlined_here: FxHashMap<GlobalId, u32> = FxHashMap::default();
    let mut anchor = None;
    let mut attributes = attributes::Memo::default();
    let mut mixes_environments = false;
    while let Some(Site { call, origin }) = sites.pop() {
        let Some(id) = f.is_live(call).then(|| f.as_call(m, call)?.target).flatten() else { continue };
        let Some((summary, callee)) = callees.summary(id).zip(m.body(id)) else { continue };
        if !only_mandatory && is_dead(m, f, call) {
            erase_with_operands(m, f, call);
            continue;
        }
        let known = known_operands(m, f, call);
        let refused_with = if only_mandatory { None } else { cx.state.judged_calls.insert(call, known) };
        let mut ancestors = std::iter::successors(origin, |&index| history[index].1).enumerate();
        if refused_with >= Some(known) || ancestors.any(|(depth, index)| depth >= DEPTH_LIMIT || history[index].0 == id)
        {
            continue;
        }
        let is_last_call = origin.is_none()
            && refused_with.is_none()
            && m.global(id).linkage.is_local()
            && summary.merged_depth < MERGE_DEPTH_LIMIT
            && callees.reference_count(id) == 1 + inlined_here.get(&id).copied().unwrap_or(0);
        let candidate = Candidate { call, callee, summary, is_last_call, only_mandatory };
        let decision = candidate.decide(f, cx, callees, options, &mut attributes);
        if decision == Ok(cost::Verdict::Mandatory) && chain::postpones(&mut cx.state.chain, m, callees, f.id(), id) {
            continue;
        }
        remark(f, cx, call, id, decision.map(|verdict| verdict.reason()));
        let Ok(verdict) = decision else { continue };
        if verdict == cost::Verdict::OnlyAsLastCall {
            cx.state.merged_depth = cx.state.merged_depth.max(summary.merged_depth + 1);
        }
        *inlined_here.entry(id).or_default() += u32::from(origin.is_none());
        history.push((id, origin));
        // The callee's own calls were judged there, unless a cycle or the target's features stood in the way.
        let features = |attrs| m.function_attrs(attrs).string(Sym::TARGET_FEATURES);
        let is_judged =
            !callees.is_recursive(id) && features(cx.state.info.attrs) == features(m.function_info(id).attrs);
        let is_strict = |attrs| m.function_attrs(attrs).has(AttrKind::StrictFp);
        mixes_environments |= is_strict(cx.state.info.attrs) != is_strict(m.function_info(id).attrs);
        attributes.merge(m, &mut cx.state.info, id);
        let anchor = *anchor.get_or_insert_with(|| gather_allocas(m, f));
        for (original, call) in body::inline(m, f, call, callee, summary, anchor).into_iter().rev() {
            if !is_candidate(f, call) {
                continue;
            }
            let is_next_piece = callees.chain(id).is_cut
                && callee.callee(original).as_global().is_some_and(|next| !callees.is_recursive(next));
            if is_next_piece {
                // However many pieces a chain has, they count as one level.
                sites.push(Site { call, origin: origin.or(Some(history.len() - 1)) });
            } else {
                cx.state.judged_calls.extend(is_judged.then(|| (call, known_operands(m, callee, original))));
                sites.push(Site { call, origin: Some(history.len() - 1) });
            }
        }
    }
    if let Some(anchor) = anchor {
        f.erase(anchor);
    }
    if mixes_environments {
        strict_fp::constrain(m, f);
    }
    cx.state.is_numbered &= history.is_empty();
    cx.count("calls inlined", history.len());
}

fn remark(f: &Function, cx: &mut PassContext, call: Inst, callee: GlobalId, outcome: Result<&str, &str>) {
    if cx.state.log.remarks.is_some() {
        let [callee, caller] = [callee, f.id()].map(|id| String::from_utf8_lossy(cx.m.name(id)));
        let (verb, reason) = outcome.map_or_else(|reason| ("not inlined", reason), |reason| ("inlined", reason));
        cx.state.log.remark(
            cx.m,
            f,
            call,
            outcome.is_ok(),
            format_args!("'{callee}' {verb} into '{caller}': {reason}"),
        );
    }
}

/// Remarks on the direct calls that are no candidates at all, each once.
fn explain_other_calls(f: &Function, cx: &mut PassContext, callees: &Callees) {
    let m = cx.m;
    for inst in f.all_insts() {
        let target = f.as_call(m, inst).filter(|call| call.intrinsic.is_none()).and_then(|call| call.target);
        if let Some(id) = target.filter(|&id| callees.summary(id).is_none() && cx.state.explained_calls.insert(inst)) {
            let reason = match () {
                _ if m.global(id).is_declaration() => "it is not defined in this module",
                _ if callees.is_recursive(id) => "it is recursive",
                _ => "its body needs a frame of its own",
            };
            remark(f, cx, inst, id, Err(reason));
        }
    }
}

/// Moves the fixed stack slots to the top, where splitting the entry block leaves them, and puts a marker below them.
fn gather_allocas(m: &Module, f: &mut Function) -> Inst {
    let first = f.insts(f.entry()).find(|&inst| !is_static_alloca(m, f, inst)).expect("a terminator");
    for alloca in f.insts_below(first).filter(|&inst| is_static_alloca(m, f, inst)).collect::<Vec<_>>() {
        f.move_before(alloca, first);
    }
    let ty = inbounds_ir::Type::I1;
    f.insert(first, inbounds_ir::Operation::new(Opcode::Freeze, ty), &[m.poison(ty)])
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    call: Inst,
    callee: &'a Function,
    summary: &'a Summary,
    is_last_call: bool,
    only_mandatory: bool,
}

impl Candidate<'_> {
    fn decide(
        self,
        f: &Function,
        cx: &PassContext,
        callees: &Callees,
        options: &Options,
        attributes: &mut attributes::Memo,
    ) -> Result<cost::Verdict, &'static str> {
        let Candidate { call: inst, callee, summary, is_last_call, only_mandatory } = self;
        let m = cx.m;
        let call = f.as_call(cx.m, inst).ok_or("it is not called")?;
        let [own, target] = call.function_attrs();
        let is_mandatory =
            !own.has(AttrKind::NoInline) && (own.has(AttrKind::AlwaysInline) || target.has(AttrKind::AlwaysInline));
        let obstacles = [
            (only_mandatory, "only alwaysinline functions are inlined here"),
            (call.has(AttrKind::NoInline) || call.has(AttrKind::OptNone), "it is marked noinline"),
            (m.is_interposable(callee.id()), "the linker may replace its definition"),
        ];
        if let Some((_, reason)) = obstacles.into_iter().find(|obstacle| obstacle.0 && !is_mandatory) {
            return Err(reason);
        }
        let has_bundle = |wanted| call.sig.bundles.iter().any(|&(tag, _)| tag == wanted);
        let in_funclet = has_bundle(Sym::FUNCLET);
        let is_controlled = has_bundle(Sym::CONVERGENCE_CONTROL);
        // A function has convergence tokens on all its convergent calls, or on none.
        let mixes_convergence =
            if is_controlled { summary.has_uncontrolled_convergence } else { summary.has_controlled_convergence };
        let unwinds_to_funclet = f.opcode(inst) == Opcode::Invoke
            && f.opcode(f.first_non_phi(f.invoke_targets(inst).1)) != Opcode::LandingPad;
        let fits_site = call.sig.convention == m.function_info(callee.id()).convention
            && call.sig.bundles.len() == usize::from(in_funclet) + usize::from(is_controlled)
            && !mixes_convergence
            && !(summary.has_asm_goto && in_funclet)
            && !f.is_must_tail(inst)
            && !(summary.has_pads && (in_funclet || unwinds_to_funclet))
            && !(summary.has_funclets && f.opcode(inst) == Opcode::Invoke)
            && (0..call.args.len()).all(|index| {
                let copied = m.param_attrs(m.function_info(callee.id()).attrs, index).ty(AttrKind::ByVal);
                call.param_has(index, AttrKind::ByVal) == copied.is_some()
                    && copied.is_none_or(|ty| {
                        m.alloc_size(ty).is_some()
                            && f.type_of(m, call.args[index]).address_space() == Some(m.layout.alloca_address_space)
                    })
            });
        let outer = m.function_attrs(cx.state.info.attrs);
        let pair = Pair { caller: f, outer, callee, inner: target, summary };
        let demand = if is_mandatory { Demand::Mandatory } else { Demand::Optional };
        if !fits_site {
            return Err("its convention, arguments or exception handling do not fit the call");
        } else if !attributes.are_compatible(m, &cx.state.info, pair, demand) {
            return Err("the attributes of the two conflict");
        } else if is_mandatory {
            return Ok(cost::Verdict::Mandatory);
        }
        let limits = cost::Limits {
            threshold: if f.inst_count() > CALLER_LIMIT { 0 } else { cost::threshold(f, cx, inst, &call, options) },
            is_last_call: is_last_call && f.inst_count() <= CALLER_LIMIT,
            caller_is_recursive: callees.is_recursive(f.id()),
        };
        cost::judge(m, f, &call, callee, summary, limits).ok_or("it would add too much code or stack")
    }
}
