//! What `-O0` to `-Oz` run.

/// The levels that run each row. They also differ in how much they inline. A pass is skipped on a function that has not
/// changed since that pass last saw it.
#[rustfmt::skip]
const TABLE: &[(&str, &str)] = &[
    ("0123sz", "ee-instrument,"),
    ("0     ", "always-inline, ee-instrument<post-inline;if-codegen-omits>"),
    (" 123sz", "globaldce, inferattrs, globalopt,"),
    ("   3sz", "function(sroa, early-cse), ipsccp,"),
    // Callees first: what decides inlining, and no more, since inlined code comes by again in each caller.
    (" 123sz", "cgscc("),
    (" 123sz", "    lower-expect, sroa, early-cse, simplifycfg, inline, sroa, early-cse, simplifycfg, inline,"),
    (" 123sz", "    sroa, instcombine, simplifycfg,"),
    ("   3sz", "    memcpyopt, jump-threading, correlated-propagation, gvn, dse, instcombine, simplifycfg,"),
    (" 123sz", "    adce, function-attrs"),
    (" 123sz", "), elim-avail-extern,"),
    ("   3sz", "deadargelim,"),
    // Once, on the functions that are left.
    (" 123sz", "function("),
    (" 123sz", "    lower-constant-intrinsics, memcpyopt, tailcallelim,"),
    ("  23sz", "    jump-threading,"),
    ("   3  ", "    constraint-elimination, reassociate,"),
    (" 123s ", "    loop-rotate,"),
    (" 123sz", "    licm,"),
    (" 123sz", "    simple-loop-unswitch,"),
    ("  23sz", "    gvn,"),
    (" 123sz", "    indvars, loop-idiom, loop-deletion,"),
    // Below -O2 these add little code, unless a loop's hints ask for it.
    (" 123sz", "    loop-unroll-full, loop-vectorize, loop-unroll,"),
    (" 123sz", "    sroa,"),
    ("  23sz", "    dse,"),
    (" 123sz", "    drop-unnecessary-assumes, adce, instcombine,"),
    (" 123sz", "    simplifycfg<switch-to-lookup;hoist-common-insts;sink-common-insts>,"),
    (" 123sz", "    ee-instrument<post-inline;if-codegen-omits>"),
    (" 123sz", "), globaldce, constmerge"),
];

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Level {
    O0,
    O1,
    #[default]
    O2,
    O3,
    Os,
    Oz,
}

impl Level {
    pub fn from_name(name: &str) -> Option<Level> {
        use Level::*;
        [O0, O1, O2, O3, Os, Oz].into_iter().find(|level| format!("{level:?}") == name)
    }

    pub fn passes(self) -> String {
        let name = format!("{self:?}");
        TABLE.iter().filter(|(levels, _)| levels.contains(&name[1..])).map(|(_, passes)| *passes).collect()
    }
}
