//! Pipelines: which passes run, and in what order.

mod presets;
mod registry;
mod syntax;

use std::fmt::Write;

pub use presets::Level;
pub(crate) use registry::Action;
use registry::PASSES;
pub(crate) use registry::PassInfo;
use syntax::Item;

#[derive(Clone, Default)]
pub struct Params {
    words: Vec<&'static str>,
    pub level: Level,
    /// Whether the pass is part of a preset, where it may leave work to the other passes.
    pub in_preset: bool,
    pub settings: Settings,
}

/// The options that apply to a whole pipeline.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// Whether the attributor also writes attributes at calls of declarations.
    pub annotates_declarations: bool,
    /// Whether it also writes the facts that only it uses, as string attributes.
    pub manifests_internal: bool,
    pub keeps_remarks: bool,
}

impl Params {
    pub fn is_plain(&self) -> bool {
        self.words.is_empty()
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }
}

#[derive(Clone)]
pub(crate) struct Pass {
    pub info: &'static PassInfo,
    pub params: Params,
}

/// What a list of passes works on, from the largest to the smallest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unit {
    Module,
    CallGraph,
    Function,
    Loop,
}

/// One pass over the module, or passes that run back to back on each function.
#[derive(Clone)]
pub(crate) struct Stage {
    pub unit: Unit,
    pub passes: Vec<Pass>,
}

#[derive(Clone, Default)]
pub struct Pipeline {
    pub(crate) stages: Vec<Stage>,
    /// Whether a preset is part of it, whose result is meant for a code generator.
    pub(crate) is_complete: bool,
}

const ADAPTORS: [(&str, Unit); 5] = [
    ("module", Unit::Module),
    ("cgscc", Unit::CallGraph),
    ("function", Unit::Function),
    ("loop", Unit::Loop),
    ("loop-mssa", Unit::Loop),
];

impl PassInfo {
    fn unit(&self) -> Unit {
        match self.action {
            Action::Module(_) | Action::Lowering(_) | Action::Verify => Unit::Module,
            Action::BottomUp(_) => Unit::CallGraph,
            Action::Function(_) => Unit::Function,
        }
    }
}

impl Unit {
    fn name(self) -> &'static str {
        ADAPTORS[self as usize].0
    }
}

impl Pipeline {
    /// Reads the argument of `-passes`.
    pub fn parse(text: &str) -> Result<Pipeline, String> {
        let mut pipeline = Pipeline::default();
        if !text.is_empty() {
            let items = syntax::parse(text)?;
            // As in LLVM, a list that starts with a call graph pass is one bottom-up walk.
            let starts_walk = PASSES
                .iter()
                .any(|info| info.name == items[0].name && info.unit() == Unit::CallGraph && !info.is_required);
            pipeline.add(&items, Unit::Module, None, starts_walk)?;
        }
        Ok(pipeline)
    }

    pub fn with_settings(mut self, settings: Settings) -> Pipeline {
        self.stages.iter_mut().flat_map(|stage| &mut stage.passes).for_each(|pass| pass.params.settings = settings);
        self
    }

    /// Leaves out every run of one pass.
    pub fn without(mut self, name: &str) -> Pipeline {
        self.stages.iter_mut().for_each(|stage| stage.passes.retain(|pass| pass.info.name != name));
        self.stages.retain(|stage| !stage.passes.is_empty());
        self
    }

    /// Whether a pass of this name exists.
    pub fn check_pass_name(name: &str) -> Result<(), String> {
        find_pass(name).map(drop)
    }

    fn add(&mut self, items: &[Item], within: Unit, level: Option<Level>, joins_walk: bool) -> Result<(), String> {
        for item in items {
            let name = item.name;
            let misplaced = || Err(format!("'{name}' cannot run inside {}(...)", within.name()));
            if let Some(&(_, unit)) = ADAPTORS.iter().find(|adaptor| adaptor.0 == name) {
                let inner =
                    item.inner.as_ref().ok_or_else(|| format!("'{name}' needs a list of passes: {name}(...)"))?;
                if let Some(param) = item.params.first() {
                    return Err(format!("unknown parameter '{param}' of '{name}'"));
                } else if unit < within {
                    return misplaced();
                } else if unit == Unit::CallGraph && within == Unit::Module {
                    self.stages.push(Stage { unit, passes: Vec::new() });
                }
                self.add(inner, unit, level, joins_walk || unit == Unit::CallGraph)?;
            } else if item.inner.is_some() {
                find_pass(name)?;
                return Err(format!("'{name}' takes no list of passes"));
            } else if name == "default" {
                let level = <[&str; 1]>::try_from(&item.params[..]).ok().and_then(|[name]| Level::from_name(name));
                let level = level.ok_or("'default' needs one of <O0>, <O1>, <O2>, <O3>, <Os> and <Oz>")?;
                if within != Unit::Module {
                    return misplaced();
                }
                self.is_complete = true;
                self.add(&syntax::parse(&level.passes())?, within, Some(level), false)?;
            } else {
                // What a printer prints is part of its name.
                let (info, words) = match &item.params[..] {
                    [analysis] if name == "print" => (find_pass(&format!("print<{analysis}>"))?, &[][..]),
                    words => (find_pass(name)?, words),
                };
                let fits_anywhere = info.is_for_loops || matches!(info.action, Action::Verify);
                let fits =
                    fits_anywhere || info.unit() >= within || (within == Unit::CallGraph && name.ends_with("-cgscc"));
                if !fits {
                    return misplaced();
                }
                let params = Params {
                    words: words.iter().map(|param| find_param(info, param)).collect::<Result<_, _>>()?,
                    level: level.unwrap_or_default(),
                    in_preset: level.is_some(),
                    settings: Settings::default(),
                };
                self.push(Pass { info, params }, joins_walk);
            }
        }
        Ok(())
    }

    fn push(&mut self, pass: Pass, joins_walk: bool) {
        let unit = pass.info.unit();
        let unit = if joins_walk && unit != Unit::Module { Unit::CallGraph } else { unit.min(Unit::Function) };
        match self.stages.last_mut() {
            Some(stage)
                if stage.unit == unit && (unit == Unit::Function || (unit == Unit::CallGraph && joins_walk)) =>
            {
                stage.passes.push(pass)
            }
            _ => self.stages.push(Stage { unit, passes: vec![pass] }),
        }
    }
}

/// The pipeline with its presets spelt out, in a form that `parse` and LLVM both read.
impl std::fmt::Display for Pipeline {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = |pass: &Pass| match &pass.params.words[..] {
            [] => pass.info.name.to_owned(),
            words => format!("{}<{}>", pass.info.name, words.join(";")),
        };
        let run = |passes: &[Pass]| {
            let names = passes.iter().map(name).collect::<Vec<_>>().join(",");
            if passes[0].info.unit() == Unit::Function { format!("function({names})") } else { names }
        };
        let stage = |stage: &Stage| {
            let runs =
                stage.passes.chunk_by(|a, b| a.info.unit() == b.info.unit()).map(run).collect::<Vec<_>>().join(",");
            if stage.unit == Unit::CallGraph && runs != "always-inline" { format!("cgscc({runs})") } else { runs }
        };
        out.write_str(&self.stages.iter().map(stage).collect::<Vec<_>>().join(","))
    }
}

/// The nearest of `names`, as a question.
fn suggestion<'a>(wrong: &str, names: impl Iterator<Item = &'a str>) -> String {
    let nearest = names.map(|name| (strsim::damerau_levenshtein(wrong, name), name)).min();
    nearest
        .filter(|near| near.0 <= 2.max(wrong.len() / 3))
        .map_or_else(String::new, |near| format!("; did you mean '{}'?", near.1))
}

fn find_pass(name: &str) -> Result<&'static PassInfo, String> {
    let names = PASSES.iter().map(|info| info.name).chain(ADAPTORS.map(|adaptor| adaptor.0)).chain(["default"]);
    PASSES
        .iter()
        .find(|info| info.name == name)
        .ok_or_else(|| format!("unknown pass name '{name}'{}", suggestion(name, names)))
}

fn find_param(info: &PassInfo, param: &str) -> Result<&'static str, String> {
    let known = info.params.iter().copied();
    known
        .clone()
        .find(|&name| name == param)
        .ok_or_else(|| format!("unknown parameter '{param}' of '{}'{}", info.name, suggestion(param, known)))
}

/// The text of `-print-passes`.
pub fn pass_list() -> String {
    let mut text = String::from("Pipelines:\n  default<O0|O1|O2|O3|Os|Oz>\n");
    for (heading, unit) in [("Module", Unit::Module), ("CGSCC", Unit::CallGraph), ("Function", Unit::Function)] {
        let _ = writeln!(text, "{heading} passes:");
        for info in PASSES.iter().filter(|info| info.unit() == unit) {
            let _ = writeln!(text, "  {:28}{}", info.name, info.about);
            if !info.params.is_empty() {
                let _ = writeln!(text, "    <{}>", info.params.join(";"));
            }
        }
    }
    text
}
