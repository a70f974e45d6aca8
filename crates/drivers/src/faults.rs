//! The program's own faults. Each says that it is one, and where it happened.

use inbounds_formats::describe;
use inbounds_ir::Module;
use inbounds_passes::{Observer, PassRun, Pipeline};

use crate::{files, interrupt};

/// Makes a panic name the pass and the function, and remove temporary files.
pub fn explain_panics() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let culprit = inbounds_passes::running_pass().unwrap_or_else(|| "inbounds".to_owned());
        let cause = panic.payload_as_str().unwrap_or_default();
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        files::write_stderr(format!("{PREFIX}{culprit} panicked at {place}: {cause}\n").as_bytes());
        if std::env::var_os("RUST_BACKTRACE").is_some() {
            usual(panic);
        }
        interrupt::remove_temporaries();
    }));
}

/// Starts the line that tells of a panic.
pub(crate) const PREFIX: &str = "inbounds: internal error: ";

/// Runs a pipeline that is known to leave invalid IR, and says which pass is the first to do so.
pub(crate) fn blame(module: &mut Module, pipeline: &Pipeline) -> Option<String> {
    inbounds_passes::run(module, pipeline, Some(&mut VerifyEach), false).err()
}

struct VerifyEach;

impl Observer for VerifyEach {
    fn allows(&mut self, _: &Module, _: PassRun) -> bool {
        true
    }

    fn after(&mut self, module: &Module, run: PassRun, changed: bool) -> Result<(), String> {
        let verdict = match run.function {
            None => inbounds_ir::verify_code(module),
            Some(id) if changed => inbounds_ir::verify_function(module, id),
            Some(_) => Ok(()),
        };
        verdict.map_err(|error| format!("{} left invalid IR {}", run.pass, describe(module, &error)))
    }
}
