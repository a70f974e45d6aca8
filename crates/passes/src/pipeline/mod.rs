//! Pipelines: which passes run, and in what order.

mod options;
mod pass;
mod presets;
mod registry;
mod syntax;

use std::fmt::Write;

pub(crate) use options::{EffortOptions, PassOptions, Slot, options};
use pass::PassInfo;
pub(crate) use pass::{Action, Pass, Unit};
use registry::PASSES;
use syntax::Item;

/// One pass over the module, or passes that run back to back on each function.
#[derive(Clone)]
pub(crate) struct Stage {
    pub unit: Unit,
    pub passes: Vec<Pass>,
}

#[derive(Clone, Default)]
pub struct Pipeline {
    pub(crate) stages: Vec<Stage>,
    pub(crate) keeps_remarks: bool,
}

const ADAPTORS: [(&str, Unit); 5] = [
    ("module", Unit::Module),
    ("cgscc", Unit::CallGraph),
    ("function", Unit::Function),
    ("loop", Unit::Loop),
    ("loop-mssa", Unit::Loop),
];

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
                .any(|info| info.name == items[0].name && info.unit == Unit::CallGraph && !info.is_required);
            pipeline.add(&items, Unit::Module, starts_walk)?;
        }
        Ok(pipeline)
    }

    /// Lets the passes collect remarks, which takes time.
    pub fn with_remarks(self) -> Pipeline {
        Pipeline { keeps_remarks: true, ..self }
    }

    /// Gives every run of one pass a further parameter, as flags such as `-inline-threshold` do.
    pub fn set_parameter(&mut self, name: &str, word: &str) -> Result<(), String> {
        let passes = self.stages.iter_mut().flat_map(|stage| &mut stage.passes);
        for pass in passes.filter(|pass| pass.info.name == name) {
            let words: Vec<&str> = pass.words.iter().map(String::as_str).chain([word]).collect();
            *pass = pass.info.with_words(&words)?;
        }
        Ok(())
    }

    /// Whether a pass of this name exists.
    pub fn check_pass_name(name: &str) -> Result<(), String> {
        find_pass(name).map(drop)
    }

    fn add(&mut self, items: &[Item], within: Unit, joins_walk: bool) -> Result<(), String> {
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
                self.add(inner, unit, joins_walk || unit == Unit::CallGraph)?;
            } else if item.inner.is_some() {
                find_pass(name)?;
                return Err(format!("'{name}' takes no list of passes"));
            } else if name == "default" {
                let passes = <[&str; 1]>::try_from(&item.params[..]).ok().and_then(|[level]| presets::passes(level));
                let passes = passes.ok_or("'default' needs one of <O0>, <O1>, <O2>, <O3>, <Os> and <Oz>")?;
                if within != Unit::Module {
                    return misplaced();
                }
                self.add(&syntax::parse(&passes)?, within, false)?;
            } else {
                // What a printer prints is part of its name.
                let (info, words) = match &item.params[..] {
                    [analysis] if name == "print" => (find_pass(&format!("print<{analysis}>"))?, &[][..]),
                    words => (find_pass(name)?, words),
                };
                let fits = info.fits_anywhere
                    || info.unit >= within
                    || (within == Unit::CallGraph && name.ends_with("-cgscc"));
                if !fits {
                    return misplaced();
                }
                self.push(info.with_words(words)?, joins_walk);
            }
        }
        Ok(())
    }

    fn push(&mut self, pass: Pass, joins_walk: bool) {
        let unit = pass.info.unit;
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

/// The pipeline with its presets spelt out, in a form from which `parse` makes the same pipeline again.
impl std::fmt::Display for Pipeline {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let run = |passes: &[Pass]| {
            let names = passes.iter().map(Pass::to_string).collect::<Vec<_>>().join(",");
            if passes[0].info.unit == Unit::Function { format!("function({names})") } else { names }
        };
        let stage = |stage: &Stage| {
            let runs = stage.passes.chunk_by(|a, b| a.info.unit == b.info.unit).map(run).collect::<Vec<_>>().join(",");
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

/// The text of `-print-passes`.
pub fn pass_list() -> String {
    let mut text = String::from(
        "Pipelines:\n  default<O0|O1|O2|O3|Os|Oz>\n\
         Parameters go in one <...>, with ';' between them. 'no-' turns a switch off. Numbers show their defaults.\n",
    );
    for (heading, unit) in [("Module", Unit::Module), ("CGSCC", Unit::CallGraph), ("Function", Unit::Function)] {
        let _ = writeln!(text, "{heading} passes:");
        for info in PASSES.iter().filter(|info| info.unit == unit) {
            let _ = writeln!(text, "  {:28}{}", info.name, info.about);
            for (word, help) in (info.parameters)() {
                let _ = writeln!(text, "    {:33} {help}", format!("<{word}>"));
            }
        }
    }
    text
}
