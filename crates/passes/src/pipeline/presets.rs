//! What `-O0` to `-Oz` run. Each is an ordinary pipeline: the rows of this table that name its level.

#[rustfmt::skip]
const TABLE: &[(&str, &str)] = &[
    ("0123sz", "refuse-unlowered, forceattrs, ee-instrument, coro-early,"),
    ("0     ", "coro-split, coro-cleanup, always-inline, ee-instrument<post-inline;if-codegen-omits>"),
    (" 123sz", "globaldce, coro-split<reuse-storage;sroa>, inferattrs, globalopt,"),
    ("   3sz", "function(sroa, early-cse<quick>), ipsccp,"),
    // Callees first: what decides inlining, and no more, since inlined code comes by again in each caller.
    (" 123sz", "cgscc(lower-expect,"),
    (" 123sz", "    sroa, early-cse<quick>, simplifycfg<EARLY>, inline<LEVEL>,"),
    (" 123sz", "    sroa, early-cse<quick;once-per-inlining>, simplifycfg<EARLY>,"),
    (" 123sz", "    coro-elide, inline<LEVEL>,"),
    (" 123sz", "    sroa, instcombine<only-changed;cse>, simplifycfg<EARLY>,"),
    ("   3sz", "    memcpyopt<no-aggregates>,"),
    ("   3s ", "    jump-threading<quick;simplify-cfg>,"),
    ("     z", "    simplifycfg<EARLY>,"),
    ("   3sz", "    correlated-propagation<quick>, gvn<quick;no-values>, dse<quick>,"),
    ("   3sz", "    instcombine<only-changed;cse>, simplifycfg<EARLY>,"),
    (" 123sz", "    coro-elide, adce, function-attrs"),
    (" 123sz", "), coro-cleanup, elim-avail-extern,"),
    ("  23sz", "deadargelim,"),
    // Once, on the functions that are left.
    (" 123sz", "function("),
    (" 123sz", "    lower-constant-intrinsics, memcpyopt<no-aggregates>, tailcallelim,"),
    ("  23s ", "    jump-threading<quick;simplify-cfg>,"),
    (" 1   z", "    simplifycfg<quick;switch-range-to-icmp>,"),
    ("  23  ", "    loop-peel<jump-threading>,"),
    (" 123sz", "    instcombine<only-changed;cse;for-loops>,"),
    ("  23  ", "    constraint-elimination,"),
    ("   3  ", "    reassociate,"),
    ("  23s ", "    aggressive-instcombine<no-narrow>,"),
    (" 123s ", "    loop-rotate,"),
    (" 123sz", "    licm<quick>,"),
    (" 12 sz", "    simple-loop-unswitch,"),
    ("   3  ", "    simple-loop-unswitch<nontrivial>,"),
    ("  23sz", "    gvn<quick;no-values>,"),
    (" 123sz", "    indvars<quick;no-exit-values>, loop-idiom<quick>, loop-deletion<quick>,"),
    // Longer loops wait until the vectorizer has seen them.
    (" 123sz", "    loop-unroll-full<LEVEL;quick;full-unroll-max=7;sroa>,"),
    (" 1    ", "    loop-vectorize<quick;vectorize-forced-only>,"),
    ("  23  ", "    loop-vectorize<quick>,"),
    ("    sz", "    loop-vectorize<quick;keep-size>,"),
    (" 123sz", "    loop-unroll<LEVEL;quick;sroa;no-peeling;partial-by-target>, sroa,"),
    ("  23sz", "    dse<quick>,"),
    (" 123sz", "    drop-unnecessary-assumes, adce, instcombine<only-changed;cse>,"),
    (" 1   z", "    slp-vectorizer<disabled;instcombine>,"),
    ("  23s ", "    slp-vectorizer<instcombine>,"),
    (" 123sz", "    simplifycfg<quick;switch-range-to-icmp;switch-to-lookup;forward-switch-cond;hoist-common-insts;sink-common-insts>,"),
    (" 123sz", "    transform-warning, ee-instrument<post-inline;if-codegen-omits>"),
    (" 123sz", "), globaldce, constmerge"),
];

/// Until jumps have been threaded, a branch that picks a constant stays one. It is how an `Option` leaves a function.
const EARLY: &str = "quick;switch-range-to-icmp;no-speculate-constants";

const LEVELS: [&str; 6] = ["O0", "O1", "O2", "O3", "Os", "Oz"];

/// The pipelines that take a level, each a variation of the table.
pub struct Family {
    pub name: &'static str,
    /// What runs first, except at `O0`.
    first: &'static str,
    pub left_out: &'static [&'static str],
    last: &'static str,
}

/// Before linking, code stays small and scalar, and keeps the bodies that are there to be inlined.
const AFTER_LINKING: &[&str] = &[
    "elim-avail-extern",
    "loop-unroll",
    "loop-vectorize",
    "slp-vectorizer",
    "transform-warning",
    "vector-combine",
    "ee-instrument<post-inline;if-codegen-omits>",
];
/// What pays once all callers of most functions are known.
const WHOLE_PROGRAM: &str = "globaldce, ipsccp, globalopt, deadargelim,";

pub const FAMILIES: [Family; 5] = [
    Family { name: "default", first: "", left_out: &[], last: "" },
    Family { name: "lto-pre-link", first: "", left_out: AFTER_LINKING, last: ", name-anon-globals" },
    Family { name: "lto", first: WHOLE_PROGRAM, left_out: &[], last: "" },
    Family { name: "thinlto-pre-link", first: "", left_out: AFTER_LINKING, last: ", name-anon-globals" },
    Family { name: "thinlto", first: "", left_out: &[], last: "" },
];

impl Family {
    /// Its pipeline, with the passes that it leaves out still in it.
    pub fn passes(&self, level: &str) -> Option<String> {
        Some([if level == "O0" { "" } else { self.first }, &passes(level)?, self.last].concat())
    }
}

/// The pipeline of `default<level>`. `LEVEL` in the table stands for that word, which those passes take as a shorthand.
fn passes(level: &str) -> Option<String> {
    if !LEVELS.contains(&level) {
        return None;
    }
    let rows = TABLE.iter().filter(|(levels, _)| levels.contains(&level[1..]));
    Some(rows.map(|(_, passes)| passes.replace("LEVEL", level).replace("EARLY", EARLY)).collect())
}
