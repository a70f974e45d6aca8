//! What a job of clang asks of the worker.

use inbounds_ir::Release;

use super::job::Job;
use crate::hand_back::HandedBack;
use crate::worker::{Generator, Request};

/// The starts of the options of `clang -cc1` that reach LLVM's code generator past the IR, and that ours does not have.
const CODE_GENERATOR_OPTIONS: &[&str] = &[
    "-mllvm",
    "-fno-unique-section-names",
    "-fseparate-named-sections",
    "-fbasic-block-",
    "-fsplit-machine-functions",
    "-fpartition-static-data-sections",
    "-fstack-size-section",
    "-stack-usage-file",
    "-fexperimental-call-graph-section",
    "-fno-use-init-array",
    "-femulated-tls",
    "-enable-tlsdesc",
    "-fno-zero-initialized-in-bss",
    "-falign-loops",
    "-exception-model",
    "-mthread-model",
    "-ftrap-function",
    "-fjmc",
    "-record-command-line",
    "-fforce-dwarf-frame",
    "-split-dwarf-",
    "--compress-debug-sections",
    "-gdwarf64",
    "-gcodeview",
    "-gembed-source",
    "-gpubnames",
    "-ggnu-pubnames",
    "-gstrict-dwarf",
    "-dwarf-version=2",
    "-dwarf-version=3",
    "-debug-info-macro",
    "-mrelax-relocations=no",
    "-massembler-",
    "-msave-temp-labels",
    "-msse2avx",
    "--crel",
    "--gsframe",
    "-Rpass",
    "-Wframe-larger-than",
    "-fwarn-stack-size",
];

/// Why our code generator cannot do a job.
pub fn code_generator_obstacle(job: &Job) -> Option<String> {
    let value = |option| job.value_index(option).map(|index| job.args[index].to_string_lossy());
    let triple = value("-triple").unwrap_or_default();
    if !job.has("-emit-obj") {
        return Some("the output is no object file".to_owned());
    } else if !triple.starts_with("x86_64") || !triple.contains("linux") {
        return Some(format!("the target is {triple}"));
    }
    let is_foreign = |arg: &&str| CODE_GENERATOR_OPTIONS.iter().any(|start| arg.starts_with(start));
    let mut options = job.args.iter().filter_map(|arg| arg.to_str()).filter(is_foreign);
    // The driver asks for this by itself, and it concerns no target that we have.
    let is_idle = |option| {
        option == "-mllvm"
            && job.args.iter().filter(|&arg| arg == "-mllvm").count() == 1
            && job.has("-treat-scalable-fixed-error-as-warning")
    };
    options.find(|&option| !is_idle(option)).map(|option| format!("the command has {option}"))
}

pub fn request(job: &Job, level: &str, release: Release, handed_back: HandedBack) -> Request {
    let merges = if job.has("-fmerge-functions") { ",mergefunc" } else { "" };
    let family = if job.awaits_lto() { "lto-pre-link" } else { "default" };
    let pipeline = if handed_back.optimizer { String::new() } else { format!("{family}<{level}>{merges}") };
    let is_ours = !handed_back.code_generator && code_generator_obstacle(job).is_none();
    let has_library = job
        .args
        .iter()
        .filter_map(|arg| arg.to_str()?.strip_prefix("-fveclib="))
        .next_back()
        .is_some_and(|name| name != "none");
    let parameters = [
        (job.has("-vectorize-loops"), "loop-vectorize=no-vectorize-forced-only"),
        (!job.has("-vectorize-loops"), "loop-vectorize=vectorize-forced-only"),
        (has_library, "loop-vectorize=vector-library"),
        (job.has("-vectorize-slp"), "slp-vectorizer=no-disabled"),
        (!job.has("-vectorize-slp"), "slp-vectorizer=disabled"),
        (job.has("-fno-unroll-loops"), "loop-unroll=only-when-forced"),
        (job.has("-fno-unroll-loops"), "loop-unroll-full=only-when-forced"),
        (job.has("-fno-unroll-loops"), "loop-peel=threshold=0"),
        (is_silent_on_failed_passes(job), "transform-warning=disabled"),
    ];
    Request {
        parameters: parameters.into_iter().filter(|&(applies, _)| applies).map(|(_, word)| word.to_owned()).collect(),
        needs_bitcode: job.awaits_lto(),
        is_quick: level == "O0",
        is_static: job.value_index("-mrelocation-model").is_some_and(|index| job.args[index] == "static"),
        function_sections: job.has("-ffunction-sections"),
        data_sections: job.has("-fdata-sections"),
        ..Request::new(release, pipeline, if is_ours { Generator::Whole } else { Generator::Llvm })
    }
}

/// Whether the last word on `-Wpass-failed` turns it off.
fn is_silent_on_failed_passes(job: &Job) -> bool {
    let last = job.args.iter().rev().find(|arg| arg.as_encoded_bytes().ends_with(b"pass-failed"));
    job.has("-w") || last.is_some_and(|arg| arg == "-Wno-pass-failed")
}
