//! What the inliner wants to know about a finished function, worked out once for all its callers.

use super::scopes::ParameterScopes;
use inbounds_ir::{
    AttrKind, Block, DomTree, Function, FunctionInfo, GlobalId, HandleMap, Intrinsic, Md, Module, Opcode, Sym,
};
use inbounds_target::passing::Passed;
use std::sync::OnceLock;

use inbounds_analysis::pointer::is_static_alloca;
use inbounds_target::intrinsics::is_convergent;

pub struct Summary {
    /// The reachable blocks, in reverse postorder.
    pub order: Vec<Block>,
    /// The place of each block in that order. An unreachable one comes first.
    pub rank: HandleMap<Block, u32>,
    /// Whether each cycle has one way in. Only then does a block that none before it leads to stay unreached.
    pub is_reducible: bool,
    pub has_pads: bool,
    pub has_funclets: bool,
    pub has_dynamic_slots: bool,
    pub has_asm_goto: bool,
    /// Whether it has convergent calls that name a token, and ones that do not.
    pub has_controlled_convergence: bool,
    pub has_uncontrolled_convergence: bool,
    /// What its calls pass, once a caller with other registers has asked.
    pub passed: OnceLock<Vec<(Passed, Option<GlobalId>)>>,
    /// The alias scopes that hold for one call of it.
    pub undeclared_scopes: Vec<Md>,
    pub must_stay_unique: bool,
    pub parameter_scopes: ParameterScopes,
    pub merged_depth: u32,
}

impl Summary {
    /// `None` for a function that can never be inlined.
    pub fn new(m: &Module, f: &Function, info: &FunctionInfo, merged_depth: u32) -> Option<Summary> {
        use AttrKind::*;
        let attrs = m.function_attrs(info.attrs);
        let takes_frame =
            |index| [InAlloca, Preallocated, SwiftError].iter().any(|&kind| m.param_attrs(info.attrs, index).has(kind));
        if [Naked, PresplitCoroutine, ReturnsTwice, HybridPatchable].iter().any(|&kind| attrs.has(kind))
            || info.prologue.is_some()
            || m.string_attr(attrs, "loader-replaceable").is_some()
            || (0..f.arg_count()).any(takes_frame)
            || f.blocks().any(|block| f.address_label(block).is_some())
        {
            return None;
        }
        let dom = DomTree::new(f);
        let order = dom.reverse_postorder().to_vec();
        let mut rank = f.block_map(0);
        for (place, &block) in (1..).zip(&order) {
            rank[block] = place;
        }
        let is_in_order = |block: Block, next: Block| rank[next] > rank[block] || dom.dominates(next, block);
        let is_reducible = order.iter().all(|&block| f.successors(block).all(|next| is_in_order(block, next)));
        let mut summary = Summary {
            order,
            rank,
            is_reducible,
            has_pads: false,
            has_funclets: false,
            has_dynamic_slots: false,
            has_asm_goto: false,
            has_controlled_convergence: false,
            has_uncontrolled_convergence: false,
            passed: OnceLock::new(),
            undeclared_scopes: crate::edit::scopes::undeclared(m, f),
            must_stay_unique: false,
            parameter_scopes: ParameterScopes::default(),
            merged_depth,
        };
        for inst in f.insts_by_id() {
            let opcode = f.opcode(inst);
            summary.has_dynamic_slots |= opcode == Opcode::Alloca && !is_static_alloca(m, f, inst);
            summary.has_asm_goto |= opcode == Opcode::CallBr;
            summary.has_pads |= opcode.is_eh_pad();
            summary.has_funclets |= opcode.is_eh_pad() && opcode != Opcode::LandingPad;
            if opcode == Opcode::IndirectBr {
                return None;
            }
            let Some(call) = f.as_call(m, inst) else { continue };
            let needs_own_frame = matches!(
                call.intrinsic,
                Some(Intrinsic::VaStart | Intrinsic::LocalEscape | Intrinsic::BranchFunnel | Intrinsic::Deoptimize)
            );
            if needs_own_frame || call.target == Some(f.id()) || call.has(ReturnsTwice) || f.is_must_tail(inst) {
                return None;
            }
            summary.must_stay_unique |= call.has(NoDuplicate);
            if is_convergent(m, &call) {
                let is_controlled = call.sig.bundles.iter().any(|&(tag, _)| tag == Sym::CONVERGENCE_CONTROL)
                    || matches!(call.intrinsic, Some(Intrinsic::ConvergenceEntry | Intrinsic::ConvergenceAnchor));
                summary.has_controlled_convergence |= is_controlled;
                summary.has_uncontrolled_convergence |= !is_controlled;
            }
        }
        summary.parameter_scopes = ParameterScopes::new(m, f, info.attrs);
        Some(summary)
    }
}
