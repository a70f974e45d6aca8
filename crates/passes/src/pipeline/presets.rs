//! What `-O0` to `-Oz` run.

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

    /// The levels above `O0` differ in how much they inline. A pass is skipped on a function that has not changed
    /// since that pass last saw it.
    pub fn passes(self) -> &'static str {
        match self {
            Level::O0 => "always-inline",
            _ => {
                "globaldce, globalopt,
                 cgscc(
                     lower-expect, sroa, early-cse, simplifycfg,
                     inline, sroa, early-cse, simplifycfg,
                     inline, memcpyopt, sroa, instcombine, jump-threading, gvn, dse, adce,
                     function-attrs
                 ),
                 elim-avail-extern,
                 function(
                     lower-constant-intrinsics,
                     loop-rotate, licm, simple-loop-unswitch, indvars, loop-idiom, loop-deletion, loop-unroll-full,
                     loop-vectorize, loop-unroll, simplifycfg
                 ),
                 globaldce"
            }
        }
    }
}
