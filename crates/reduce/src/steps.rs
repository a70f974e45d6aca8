//! The steps, in the order in which they run. They have `llvm-reduce`'s names where it has the like.

use inbounds_ir::Module;

use crate::edits::{Edit, lists};

pub(crate) enum Kind {
    /// Edits that can be made together.
    Batches(fn(&Module) -> Vec<Edit>),
    /// Edits that exclude each other.
    Alternatives(fn(&Module) -> Vec<Edit>),
    Pipelines,
    Target,
}

pub struct Step {
    pub name: &'static str,
    pub summary: &'static str,
    pub(crate) kind: Kind,
    /// Whether it waits until the module is small, or nothing else helps.
    pub(crate) is_slow: bool,
    /// Whether it has so many edits that it may stop at large batches, once those have helped.
    pub(crate) is_fine: bool,
    /// Whether it runs again after each step that removes lines.
    pub(crate) is_cleanup: bool,
}

const fn step(name: &'static str, kind: Kind, summary: &'static str) -> Step {
    Step { name, summary, kind, is_slow: false, is_fine: false, is_cleanup: false }
}

const fn slow(name: &'static str, kind: Kind, summary: &'static str) -> Step {
    Step { is_slow: true, ..step(name, kind, summary) }
}

const fn fine(name: &'static str, kind: Kind, summary: &'static str) -> Step {
    Step { is_fine: true, ..step(name, kind, summary) }
}

use Kind::{Alternatives, Batches};

pub static STEPS: [Step; 25] = [
    step("strip-debug-info", Batches(lists::debug_info), "Remove debug information"),
    step("global-values", Batches(lists::linkages), "Make globals external, so that they count without their users"),
    step("function-bodies", Batches(lists::bodies), "Turn functions into declarations"),
    Step {
        is_cleanup: true,
        ..step("dead-code", Batches(lists::dead_code), "Remove what nothing uses, and join blocks")
    },
    step("ir-passes", Kind::Pipelines, "Run passes that simplify"),
    step("named-metadata", Batches(lists::named_metadata), "Remove named metadata"),
    fine("basic-blocks", Batches(lists::returns), "Let blocks return"),
    fine("simplify-conditionals-false", Batches(lists::last_successors), "Let branches take their last edge"),
    fine("simplify-conditionals-true", Batches(lists::first_successors), "Let branches take their first edge"),
    fine(
        "operands-to-args",
        Batches(lists::instructions_to_arguments),
        "Remove instructions, and pass their results as arguments",
    ),
    step("metadata", Batches(lists::metadata), "Remove the metadata of instructions and globals, kind by kind"),
    slow("instructions", Batches(lists::instructions_to_zero), "Remove instructions, and use zero for their results"),
    step("global-initializers", Batches(lists::initializers), "Turn variables into declarations"),
    slow("functions", Batches(lists::functions), "Remove functions and their calls"),
    slow("global-variables", Batches(lists::variables), "Remove variables and aliases"),
    slow("simplify-cfg", Batches(lists::shortcuts), "Bypass blocks, and remove cases of switches"),
    slow("operands-skip", Alternatives(lists::stand_ins), "Use an earlier value in the place of an instruction"),
    slow("instructions-to-return", Alternatives(lists::early_results), "Return an instruction's result at once"),
    slow("globals-to-args", Batches(lists::globals_to_arguments), "Pass the addresses of globals as arguments"),
    slow("arguments", Batches(lists::signatures), "Remove parameters and results"),
    slow("operands-zero", Batches(lists::operands), "Use zero for operands and initializers"),
    step("attributes", Batches(lists::attributes), "Remove attributes"),
    slow("instruction-flags", Batches(lists::flags), "Remove flags, orderings, volatile, tail and bundles"),
    slow("module-data", Batches(lists::properties), "Remove sections, comdats, visibility, assembly and the like"),
    slow("target", Kind::Target, "Remove the triple and the data layout"),
];
