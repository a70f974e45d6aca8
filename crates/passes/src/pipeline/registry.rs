//! Every pass, under the name that LLVM gives it.

use std::sync::LazyLock;

use super::pass::{PassInfo, function, function_with, module, module_with};
use crate::{checks, combine, ipo, loops, lower, memory, print, scalar, vectorize};

#[rustfmt::skip]
pub static PASSES: LazyLock<Vec<PassInfo>> = LazyLock::new(|| vec![
    module_with("attributor", ipo::attributor::run, "Deduce facts across functions, and simplify by them"),
    module_with("attributor-cgscc", ipo::attributor::run, "The same, also allowed inside cgscc(...)"),
    module("constmerge", ipo::const_merge::run, "Merge equal constants whose addresses do not matter"),
    module("deadargelim", ipo::signatures::remove_unused, "Remove unused parameters and results of internal functions"),
    module("elim-avail-extern", ipo::global_dce::drop_available_externally, "Turn available_externally definitions into declarations"),
    module("globaldce", ipo::global_dce::run, "Remove unreachable globals"),
    module("globalopt", ipo::global_opt::run, "Fold initializers, and mark globals constant or unnamed_addr"),
    module("inferattrs", ipo::library_attrs::run, "Give declarations of library functions their attributes"),
    module("ipsccp", ipo::constants::across_functions, "Propagate constants and ranges across functions"),
    module("lower-vaarg", lower::va_arg::run, "Replace va_arg by what the C ABI of the target prescribes").required(),
    module("refuse-unlowered", checks::refuse_unlowered, "Fail if the module asks for a lowering that inbounds lacks").required(),
    module("verify", checks::verify, "Check that the module is valid").anywhere().required(),

    function("always-inline", ipo::inline::mandatory, "Inline the alwaysinline functions").bottom_up().required(),
    function("function-attrs", ipo::function_attrs::run, "Deduce attributes from function bodies").bottom_up(),
    function_with("inline", ipo::inline::run, "Inline the calls that are worth it").bottom_up(),

    function("adce", scalar::dead_code::unneeded, "Remove values that no effect or branch needs"),
    function("constraint-elimination", scalar::constraints::run, "Decide comparisons by linear facts"),
    function_with("correlated-propagation", scalar::correlated::run, "Simplify by the ranges that values have along paths"),
    function("dce", scalar::dead_code::unused, "Remove unused instructions"),
    function("dot-cfg", print::cfg::with_instructions, "Write the control-flow graph to .NAME.dot, for Graphviz").required(),
    function("dot-cfg-only", print::cfg::labels_only, "The same without the instructions").required(),
    function("drop-unnecessary-assumes", lower::assumptions::run, "Remove assumptions about values that nothing else uses"),
    function_with("dse", memory::dead_stores::run, "Remove writes that nothing reads"),
    function_with("early-cse", scalar::early_cse::run, "Reuse equal values and loads"),
    function_with("ee-instrument", lower::hooks::run, "Call the hooks that attributes ask for on entry and exit").required().instrumenting(),
    function_with("gvn", scalar::gvn::run, "Remove values and loads that are redundant on all paths, or all but one"),
    function_with("indvars", loops::indvars::run, "Widen counters, and decide comparisons and exits by them").anywhere(),
    function_with("instcombine", combine::run, "Rewrite groups of instructions into fewer"),
    function("instsimplify", scalar::inst_simplify::run, "Replace instructions by values that exist"),
    function_with("jump-threading", scalar::simplify_cfg::thread_jumps, "Copy a block for the edges on which its branch is known"),
    function("lcssa", loops::lcssa::run, "Let values leave their loops only through phis"),
    function_with("licm", loops::licm::run, "Move invariant code out of loops, and keep memory in registers").anywhere(),
    function_with("loop-deletion", loops::deletion::run, "Remove loops that end and have no effect").anywhere(),
    function_with("loop-idiom", loops::idiom::run, "Turn loops that fill or copy arrays into memset and memcpy").anywhere(),
    function_with("loop-rotate", loops::rotate::run, "Move the test of a loop to its bottom").anywhere(),
    function("loop-simplify", loops::simplify::run, "Give loops a preheader, one back edge and exits of their own"),
    function_with("loop-unroll", loops::unroll::run, "Unroll loops, fully or with a remainder"),
    function_with("loop-unroll-full", loops::unroll::fully, "Unroll small loops with a constant count").anywhere(),
    function_with("loop-vectorize", vectorize::run, "Run several iterations of a counted loop in the lanes of vectors"),
    function("lower-constant-intrinsics", lower::constant_intrinsics::run, "Answer llvm.is.constant and llvm.objectsize"),
    function("lower-expect", lower::expect::run, "Turn llvm.expect into branch weights"),
    function("mem2reg", memory::mem2reg::run, "Promote scalar stack slots to values"),
    function_with("memcpyopt", memory::copies::run, "Bypass and merge block transfers"),
    function("print<loops>", print::loops::run, "List the loops").required(),
    function("print<scalar-evolution>", print::scev::run, "Show closed forms of values, and counts of loops").required(),
    function("reassociate", scalar::reassociate::run, "Order the operands of sums and products"),
    function("sccp", ipo::constants::within_function, "Propagate constants and ranges along the paths that can run"),
    function_with("simple-loop-unswitch", loops::unswitch::run, "Move invariant branches out of loops").anywhere(),
    function_with("simplifycfg", scalar::simplify_cfg::run, "Merge, forward and remove blocks"),
    function_with("sroa", memory::sroa::run, "Split stack slots and promote their parts"),
    function("tailcallelim", scalar::tail_calls::run, "Mark tail calls, and turn recursion into loops"),
]);
