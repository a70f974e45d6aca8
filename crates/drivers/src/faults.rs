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

#[test]
fn the_first_pass_to_leave_invalid_ir_is_blamed() {
    // No pass is known to do that, so the fault is there from the start. `dce` is the first to change the function.
    let text = "define i8 @f() {\n %dead = add i8 1, 2\n %a = add i8 %b, 1\n %b = add i8 %a, 1\n ret i8 %b\n}";
    let mut module = inbounds_text::parse(text.as_bytes(), &Default::default()).unwrap();
    assert!(inbounds_formats::verify_result(&module).unwrap_err().starts_with("the passes left invalid IR in @f"));
    let blamed = blame(&mut module, &Pipeline::parse("lower-expect,dce").unwrap()).unwrap();
    assert!(blamed.starts_with("dce left invalid IR in @f"), "{blamed}");
}
