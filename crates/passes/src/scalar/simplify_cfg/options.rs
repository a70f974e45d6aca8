//! The options of `simplifycfg` and `jump-threading`.

use inbounds_analysis::Effort;

use crate::pipeline::options;

options! {
    pub struct Options {
        /// Skip the rare cases, and leave alone the tests that have weights
        effort: Effort = Effort::Thorough => "quick",
        /// How many instructions a test may bring along when it is joined with the one before
        bonus_threshold: u32 = 1 => "bonus-inst-threshold",
        /// Keep the empty blocks that lead into a loop or back to its start
        keeps_loops: bool = true => "keep-loops",
        /// Turn short sides of a branch into selects, and compute tests ahead of their branches
        speculates: bool = true => "speculate-blocks",
        /// Do that also where a side brings a constant, by which jump threading could decide a later branch
        speculates_constants: bool = true => "speculate-constants",
        /// Allow twice the cost for that at a branch with !unpredictable
        favours_unpredictable: bool = false => "speculate-unpredictables",
        /// Thread, join and speculate conditional branches
        simplifies_branches: bool = true => "simplify-cond-branch",
        /// Give a phi the tested value in place of the constant of a case
        forwards_switch_value: bool = false => "forward-switch-cond",
        /// Turn a run of cases with one target into a comparison
        tests_ranges: bool = false => "switch-range-to-icmp",
        /// Turn a switch that picks constants into arithmetic or a bit mask
        computes_switches: bool = false => "switch-to-arithmetic",
        /// The same, or else into a table
        builds_tables: bool = false => "switch-to-lookup",
        /// Move up what all successors start with
        hoists: bool = false => "hoist-common-insts",
        /// Move down what all predecessors end with
        sinks: bool = false => "sink-common-insts",
    }
    already {
        "hoist-loads-stores-with-cond-faulting" => "this allows masked scalar accesses, and asks for none",
        "no-hoist-loads-stores-with-cond-faulting" => "no access becomes a masked one",
    }
}

options! {
    pub struct ThreadingOptions {
        /// Skip the rare cases, and leave alone the tests that have weights
        effort: Effort = Effort::Thorough => "quick",
        /// Also do all that simplifycfg<switch-range-to-icmp> does
        simplifies: bool = false => "simplify-cfg",
    }
}
