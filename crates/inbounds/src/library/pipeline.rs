//! Built-in passes and the user's own, in one sequence.

use std::fmt;

use super::module::in_pool;
use super::{Error, Module, Result};

type CustomPass<'a> = Box<dyn FnMut(&mut Module) -> Result<()> + 'a>;

enum Step<'a> {
    BuiltIn(inbounds_passes::Pipeline),
    Custom(CustomPass<'a>),
}

/// Passes that run in the order in which they were added. It can run on any number of modules.
#[derive(Default)]
pub struct Pipeline<'a> {
    steps: Vec<(String, Step<'a>)>,
}

impl fmt::Debug for Pipeline<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_list().entries(self.steps.iter().map(|step| &step.0)).finish()
    }
}

impl<'a> Pipeline<'a> {
    /// A pipeline without passes.
    pub fn new() -> Pipeline<'a> {
        Pipeline::default()
    }

    /// Adds built-in passes, written as for `opt -passes`: `"default<O2>"` or `"sroa,instcombine"`.
    pub fn add(&mut self, passes: &str) -> Result<&mut Self> {
        let parsed = inbounds_passes::Pipeline::parse(passes).map_err(Error::new)?;
        self.steps.push((passes.to_owned(), Step::BuiltIn(parsed)));
        Ok(self)
    }

    /// Adds a pass of your own, which runs on the caller's thread. If it fails or leaves the module invalid, the
    /// pipeline stops with an error that has its name.
    pub fn add_custom(&mut self, name: &str, pass: impl FnMut(&mut Module) -> Result<()> + 'a) -> &mut Self {
        self.steps.push((name.to_owned(), Step::Custom(Box::new(pass))));
        self
    }

    /// Runs the passes, and returns what those such as `print<loops>` and `dot-cfg` have printed.
    ///
    /// Built-in passes use all cores, with the same result on any number. They end the life of all handles but types.
    /// After an error the module keeps the changes that were made until then.
    pub fn run(&mut self, module: &mut Module) -> Result<String> {
        module.verify()?;
        let mut report = Vec::new();
        for (name, step) in &mut self.steps {
            match step {
                Step::BuiltIn(passes) => report.extend(in_pool(|| run_built_in(module, passes))?),
                Step::Custom(pass) => pass(module)
                    .and_then(|()| module.verify())
                    .map_err(|error| Error::new(format_args!("pass '{name}': {error}")))?,
            }
        }
        Ok(String::from_utf8_lossy(&report).into_owned())
    }
}

fn run_built_in(module: &mut Module, passes: &inbounds_passes::Pipeline) -> Result<Vec<u8>> {
    module.start_anew()?;
    let mut outcome = inbounds_passes::run(&mut module.ir, passes, None, false).map_err(Error::new)?;
    if let Err(fault) = inbounds_formats::verify_result(&module.ir) {
        // So it is verified again, and refused, before it is written.
        module.is_edited = true;
        return Err(Error::new(format_args!("internal error: {fault}")));
    }
    outcome.report.extend(outcome.drawings.iter().flat_map(|drawing| drawing.dot.bytes()));
    Ok(outcome.report)
}
