//! Every pass, under the name that LLVM gives it.

use inbounds_ir::{Function, Module};

use crate::context::{Log, PassContext};
use crate::{combine, ipo, loops, lower, memory, print, scalar, vectorize};

pub type FunctionPass = fn(&mut Function, &mut PassContext);

#[derive(Clone, Copy)]
pub enum Action {
    Module(fn(&mut Module, &super::Params, &mut Log)),
    /// A module pass that may refuse its input.
    Lowering(fn(&mut Module, &mut Log) -> Result<(), String>),
    /// Runs on each function after its callees.
    BottomUp(FunctionPass),
    Function(FunctionPass),
    /// Runs the verifier.
    Verify,
}

pub struct PassInfo {
    pub name: &'static str,
    pub action: Action,
    pub params: &'static [&'static str],
    /// Whether it runs on `optnone` functions, and past `-opt-bisect-limit`.
    pub is_required: bool,
    /// Whether it may stand in `loop(...)`. It still runs on all loops of a function at once.
    pub is_for_loops: bool,
    pub about: &'static str,
}

const fn pass(name: &'static str, action: Action, about: &'static str) -> PassInfo {
    PassInfo { name, action, params: &[], is_required: false, is_for_loops: false, about }
}

impl PassInfo {
    const fn with(self, params: &'static [&'static str]) -> PassInfo {
        PassInfo { params, ..self }
    }

    const fn for_loops(self) -> PassInfo {
        PassInfo { is_for_loops: true, ..self }
    }

    const fn required(self) -> PassInfo {
        PassInfo { is_required: true, ..self }
    }
}

/// `no-forward-switch-cond` asks for what the pass does anyway.
const SIMPLIFY_CFG_PARAMS: &[&str] = &[
    "keep-loops",
    "no-keep-loops",
    "speculate-blocks",
    "no-speculate-blocks",
    "no-forward-switch-cond",
    "switch-range-to-icmp",
    "no-switch-range-to-icmp",
    "switch-to-lookup",
    "no-switch-to-lookup",
    "hoist-common-insts",
    "no-hoist-common-insts",
    "sink-common-insts",
    "no-sink-common-insts",
];

#[rustfmt::skip]
pub static PASSES: &[PassInfo] = {
    use Action::*;
    &[
        pass("attributor", Module(ipo::attributor::run), "Deduce facts across functions, and simplify by them"),
        pass("attributor-cgscc", Module(ipo::attributor::run), "The same, also allowed inside cgscc(...)"),
        pass("constmerge", Module(ipo::const_merge::run), "Merge equal constants whose addresses do not matter"),
        pass("deadargelim", Module(ipo::signatures::remove_unused), "Remove unused parameters and results of internal functions"),
        pass("elim-avail-extern", Module(ipo::global_dce::drop_available_externally), "Turn available_externally definitions into declarations"),
        pass("globaldce", Module(ipo::global_dce::run), "Remove unreachable globals"),
        pass("globalopt", Module(ipo::global_opt::run), "Fold initializers, and mark globals constant or unnamed_addr"),
        pass("inferattrs", Module(ipo::library_attrs::run), "Give declarations of library functions their attributes"),
        pass("ipsccp", Module(ipo::constants::across_functions), "Propagate constants and ranges across functions"),
        pass("lower-vaarg", Lowering(lower::va_arg::run), "Replace va_arg by what the C ABI of the target prescribes").required(),
        pass("verify", Verify, "Check that the module is valid").required(),

        pass("always-inline", BottomUp(ipo::inline::mandatory), "Inline the alwaysinline functions").required(),
        pass("function-attrs", BottomUp(ipo::function_attrs::run), "Deduce attributes from function bodies"),
        pass("inline", BottomUp(ipo::inline::by_cost), "Inline the calls that are worth it").with(&["only-mandatory"]),

        pass("adce", Function(scalar::dead_code::unneeded), "Remove values that no effect or branch needs"),
        pass("constraint-elimination", Function(scalar::constraints::run), "Decide comparisons by linear facts"),
        pass("correlated-propagation", Function(scalar::correlated::run), "Simplify by the ranges that values have along paths"),
        pass("dce", Function(scalar::dead_code::unused), "Remove unused instructions"),
        pass("dot-cfg", Function(print::cfg::with_instructions), "Write the control-flow graph to .NAME.dot, for Graphviz").required(),
        pass("dot-cfg-only", Function(print::cfg::labels_only), "The same without the instructions").required(),
        pass("drop-unnecessary-assumes", Function(lower::assumptions::run), "Remove assumptions about values that nothing else uses"),
        pass("dse", Function(memory::dead_stores::run), "Remove writes that nothing reads"),
        pass("early-cse", Function(scalar::early_cse::run), "Reuse equal values and loads").with(&["memssa"]),
        pass("ee-instrument", Function(lower::hooks::run), "Call the hooks that attributes ask for on entry and exit").with(&["post-inline", "if-codegen-omits"]).required(),
        pass("gvn", Function(scalar::gvn::run), "Remove values and loads that are redundant on all paths, or all but one").with(&["pre", "no-pre", "load-pre", "no-load-pre"]),
        pass("indvars", Function(loops::indvars::run), "Widen counters, and decide comparisons and exits by them").for_loops(),
        pass("instcombine", Function(combine::run), "Rewrite groups of instructions into fewer").with(&["no-verify-fixpoint"]),
        pass("instsimplify", Function(scalar::inst_simplify::run), "Replace instructions by values that exist"),
        pass("jump-threading", Function(scalar::simplify_cfg::thread_jumps), "Copy a block for the edges on which its branch is known"),
        pass("lcssa", Function(loops::lcssa::run), "Let values leave their loops only through phis"),
        pass("licm", Function(loops::licm::run), "Move invariant code out of loops, and keep memory in registers").with(&["allowspeculation", "no-allowspeculation"]).for_loops(),
        pass("loop-deletion", Function(loops::deletion::run), "Remove loops that end and have no effect").for_loops(),
        pass("loop-idiom", Function(loops::idiom::run), "Turn loops that fill or copy arrays into memset and memcpy").for_loops(),
        pass("loop-rotate", Function(loops::rotate::run), "Move the test of a loop to its bottom").with(&["header-duplication", "no-prepare-for-lto"]).for_loops(),
        pass("loop-simplify", Function(loops::simplify::run), "Give loops a preheader, one back edge and exits of their own"),
        pass("loop-unroll", Function(loops::unroll::run), "Unroll loops, fully or with a remainder").with(&["runtime", "no-runtime", "no-peeling"]),
        pass("loop-unroll-full", Function(loops::unroll::fully), "Unroll small loops with a constant count").for_loops(),
        pass("loop-vectorize", Function(vectorize::run), "Run several turns of a counted loop in the lanes of vectors"),
        pass("lower-constant-intrinsics", Function(lower::constant_intrinsics::run), "Answer llvm.is.constant and llvm.objectsize"),
        pass("lower-expect", Function(lower::expect::run), "Turn llvm.expect into branch weights"),
        pass("mem2reg", Function(memory::mem2reg::run), "Promote scalar stack slots to values"),
        pass("memcpyopt", Function(memory::copies::run), "Bypass and merge block transfers"),
        pass("print<loops>", Function(print::loops::run), "List the loops").required(),
        pass("print<scalar-evolution>", Function(print::scev::run), "Show closed forms of values, and counts of loops").required(),
        pass("reassociate", Function(scalar::reassociate::run), "Order the operands of sums and products"),
        pass("sccp", Function(ipo::constants::within_function), "Propagate constants and ranges along the paths that can run"),
        pass("simple-loop-unswitch", Function(loops::unswitch::run), "Move invariant branches out of loops").with(&["trivial", "no-trivial", "nontrivial", "no-nontrivial"]).for_loops(),
        pass("simplifycfg", Function(scalar::simplify_cfg::run), "Merge, forward and remove blocks").with(SIMPLIFY_CFG_PARAMS),
        pass("sroa", Function(memory::sroa::run), "Split stack slots and promote their parts").with(&["modify-cfg", "preserve-cfg"]),
        pass("tailcallelim", Function(scalar::tail_calls::run), "Mark tail calls, and turn recursion into loops"),
    ]
};
