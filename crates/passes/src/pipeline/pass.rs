//! A pass as the registry describes it, and one with its options chosen.

use std::sync::Arc;

use inbounds_ir::{Function, Module};

use super::options::{self, NoOptions, PassOptions};
use crate::context::PassContext;
use crate::log::Log;

type RunOnModule = dyn Fn(&mut Module, &mut Log) + Send + Sync;
type RunOnFunction = dyn Fn(&mut Function, &mut PassContext) + Send + Sync;
type Configure = dyn Fn(&[&str]) -> Result<(Action, Vec<String>), String> + Send + Sync;

/// What a list of passes works on, from the largest to the smallest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Module,
    CallGraph,
    Function,
    Loop,
}

#[derive(Clone)]
pub enum Action {
    Module(Arc<RunOnModule>),
    Function(Arc<RunOnFunction>),
}

pub struct PassInfo {
    pub name: &'static str,
    pub about: &'static str,
    pub unit: Unit,
    /// Whether it runs on `optnone` functions, and past `-opt-bisect-limit`.
    pub is_required: bool,
    /// Whether it may stand in any list. In `loop(...)`, it still runs on all loops of a function at once.
    pub fits_anywhere: bool,
    /// Whether it adds behaviour that the module asks for, so that its result is no refinement.
    pub instruments: bool,
    /// Its parameters, each with what it does.
    pub parameters: fn() -> Vec<(String, String)>,
    configure: Box<Configure>,
}

#[derive(Clone)]
pub struct Pass {
    pub info: &'static PassInfo,
    /// The parameters that differ from their defaults.
    pub words: Vec<String>,
    pub action: Action,
}

impl PassInfo {
    fn new<O: PassOptions>(
        name: &'static str,
        about: &'static str,
        unit: Unit,
        bind: impl Fn(O) -> Action + Send + Sync + 'static,
    ) -> PassInfo {
        let configure = Box::new(move |words: &[&str]| {
            let mut chosen = options::parse::<O>(name, words)?;
            let words = options::print(&mut chosen);
            Ok((bind(chosen), words))
        });
        let parameters = options::describe::<O>;
        PassInfo {
            name,
            about,
            unit,
            is_required: false,
            fits_anywhere: false,
            instruments: false,
            parameters,
            configure,
        }
    }

    /// Runs on each function after its callees.
    pub fn bottom_up(self) -> PassInfo {
        PassInfo { unit: Unit::CallGraph, ..self }
    }

    /// May also stand in `loop(...)`.
    pub fn anywhere(self) -> PassInfo {
        PassInfo { fits_anywhere: true, ..self }
    }

    /// Runs on `optnone` functions too.
    pub fn required(self) -> PassInfo {
        PassInfo { is_required: true, ..self }
    }

    pub fn instrumenting(self) -> PassInfo {
        PassInfo { instruments: true, ..self }
    }

    pub fn with_words(&'static self, words: &[&str]) -> Result<Pass, String> {
        let (action, words) = (self.configure)(words)?;
        Ok(Pass { info: self, words, action })
    }
}

pub fn module(name: &'static str, run: fn(&mut Module, &mut Log), about: &'static str) -> PassInfo {
    PassInfo::new(name, about, Unit::Module, move |_: NoOptions| Action::Module(Arc::new(run)))
}

pub fn module_with<O: PassOptions>(
    name: &'static str,
    run: fn(&mut Module, &mut Log, &O),
    about: &'static str,
) -> PassInfo {
    let bind = move |options: O| Action::Module(Arc::new(move |m, log| run(m, log, &options)));
    PassInfo::new(name, about, Unit::Module, bind)
}

pub fn function(name: &'static str, run: fn(&mut Function, &mut PassContext), about: &'static str) -> PassInfo {
    PassInfo::new(name, about, Unit::Function, move |_: NoOptions| Action::Function(Arc::new(run)))
}

pub fn function_with<O: PassOptions>(
    name: &'static str,
    run: fn(&mut Function, &mut PassContext, &O),
    about: &'static str,
) -> PassInfo {
    let bind = move |options: O| Action::Function(Arc::new(move |f, cx| run(f, cx, &options)));
    PassInfo::new(name, about, Unit::Function, bind)
}

impl Pass {
    /// Whether both are the same pass with the same options.
    pub fn is_like(&self, other: &Pass) -> bool {
        std::ptr::eq(self.info, other.info) && self.words == other.words
    }
}

impl std::fmt::Display for Pass {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.info.name)?;
        if self.words.is_empty() { Ok(()) } else { write!(out, "<{}>", self.words.join(";")) }
    }
}
