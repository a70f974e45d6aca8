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
use presets::{FAMILIES, Family};
use registry::PASSES;
use syntax::Item;

/// One pass over the module, or passes that run back to back on each function.
#[derive(Clone)]
pub(crate) struct Stage {
    pub unit: Unit,
    pub passes: Vec<Pass>,
    /// How often the passes run again on a function in which they have found a new callee.
    pub reruns: u32,
}

/// The most passes in a pipeline, which `repeat` could otherwise multiply without bound.
const PASS_LIMIT: usize = 100_000;
/// The names in LLVM 22, for telling what is missing here from what is misspelt.
const LLVM_PASSES: &str = include_str!("llvm-passes.txt");
const LLVM_ANALYSES: &str = include_str!("llvm-analyses.txt");

#[derive(Clone, Default)]
pub struct Pipeline {
    pub(crate) stages: Vec<Stage>,
    pub(crate) keeps_remarks: bool,
    /// How many items of the text have been taken in, each repetition counted.
    item_count: usize,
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
            pipeline.stages.retain(|stage| !stage.passes.is_empty());
        }
        Ok(pipeline)
    }

    /// Lets the passes collect remarks, which takes time.
    pub fn with_remarks(self) -> Pipeline {
        Pipeline { keeps_remarks: true, ..self }
    }

    /// Gives every run of one pass further parameters, as flags such as `-inline-threshold` do.
    pub fn set_parameters(&mut self, name: &str, more: &[String]) -> Result<(), String> {
        let passes = self.stages.iter_mut().flat_map(|stage| &mut stage.passes);
        for pass in passes.filter(|pass| pass.info.name == name) {
            let words: Vec<&str> = pass.words.iter().chain(more).map(String::as_str).collect();
            *pass = pass.info.with_words(&words)?;
        }
        Ok(())
    }

    pub fn set_parameter(&mut self, name: &str, word: &str) -> Result<(), String> {
        self.set_parameters(name, &[word.to_owned()])
    }

    /// Whether a pass of this name exists.
    pub fn check_pass_name(name: &str) -> Result<(), String> {
        find_pass(name).map(drop)
    }

    fn add(&mut self, items: &[Item], within: Unit, joins_walk: bool) -> Result<(), String> {
        self.item_count += items.len().max(1);
        if self.item_count > PASS_LIMIT {
            return Err(format!("the pipeline has more than {PASS_LIMIT} passes"));
        }
        items.iter().try_for_each(|item| self.add_item(item, within, joins_walk))
    }

    fn add_item(&mut self, item: &Item, within: Unit, joins_walk: bool) -> Result<(), String> {
        let name = item.name;
        let misplaced = || Err(format!("'{name}' cannot run inside {}(...)", within.name()));
        let inner = || item.inner.as_ref().ok_or_else(|| format!("'{name}' needs a list of passes: {name}(...)"));
        if let Some(&(_, unit)) = ADAPTORS.iter().find(|adaptor| adaptor.0 == name) {
            // Analyses never outlast a function's passes, and a pass that has found nothing is not run again.
            let is_already_so = |param: &&&str| unit == Unit::Function && ["eager-inv", "no-rerun"].contains(param);
            if let Some(param) = item.params.iter().find(|param| !is_already_so(param)) {
                return Err(format!("unknown parameter '{param}' of '{name}'"));
            } else if unit < within {
                return misplaced();
            } else if unit == Unit::CallGraph && within == Unit::Module {
                self.stages.push(Stage { unit, passes: Vec::new(), reruns: 0 });
            }
            return self.add(inner()?, unit, joins_walk || unit == Unit::CallGraph);
        }
        match (name, &item.params[..]) {
            ("repeat", _) => (0..count(item)?).try_for_each(|_| self.add(inner()?, within, joins_walk)),
            ("devirt", _) if within > Unit::CallGraph => misplaced(),
            ("devirt", _) => {
                if !joins_walk {
                    self.stages.push(Stage { unit: Unit::CallGraph, passes: Vec::new(), reruns: 0 });
                }
                let first = self.stages.len().saturating_sub(1);
                self.add(inner()?, Unit::CallGraph, true)?;
                let reruns = count(item)?;
                let walks = self.stages[first..].iter_mut().filter(|stage| stage.unit == Unit::CallGraph);
                walks.for_each(|stage| stage.reruns = reruns);
                Ok(())
            }
            _ if item.inner.is_some() => find_pass(name).and(Err(format!("'{name}' takes no list of passes"))),
            // An analysis is computed when a pass asks for it, and dropped when the function changes.
            ("invalidate", ["all"]) => Ok(()),
            ("require" | "invalidate", [analysis]) => check_analysis(analysis),
            ("require" | "invalidate", _) => Err(format!("'{name}' needs an analysis: {name}<NAME>")),
            ("verify", [analysis]) => {
                check_analysis(analysis)?;
                self.push(find_pass(name)?.with_words(&[])?, joins_walk);
                Ok(())
            }
            (_, params) => {
                if let Some(family) = FAMILIES.iter().find(|family| family.name == name) {
                    return if within == Unit::Module { self.add_preset(family, params) } else { misplaced() };
                }
                // What a printer prints is part of its name.
                let (info, words) = match params {
                    [analysis] if name == "print" => (find_pass(&format!("print<{analysis}>"))?, &[][..]),
                    [] if name == "print" && within != Unit::Module => (find_pass("print<function>")?, &[][..]),
                    words => (find_pass(name)?, words),
                };
                let fits = info.fits_anywhere
                    || info.unit >= within
                    || (within == Unit::CallGraph && name.ends_with("-cgscc"));
                if !fits {
                    return misplaced();
                }
                self.push(info.with_words(words)?, joins_walk);
                Ok(())
            }
        }
    }

    fn add_preset(&mut self, family: &Family, params: &[&str]) -> Result<(), String> {
        let passes = if let [level] = params { family.passes(level) } else { None };
        let passes =
            passes.ok_or_else(|| format!("'{}' needs one of <O0>, <O1>, <O2>, <O3>, <Os> and <Oz>", family.name))?;
        let mut items = syntax::parse(&passes)?;
        syntax::remove(&mut items, family.left_out);
        self.add(&items, Unit::Module, false)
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
            _ => self.stages.push(Stage { unit, passes: vec![pass], reruns: 0 }),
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
            match stage.unit {
                Unit::CallGraph if stage.reruns > 0 => format!("cgscc(devirt<{}>({runs}))", stage.reruns),
                Unit::CallGraph if runs != "always-inline" => format!("cgscc({runs})"),
                _ => runs,
            }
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

/// The `N` of `repeat<N>` or `devirt<N>`.
fn count(item: &Item) -> Result<u32, String> {
    let count = if let [text] = item.params[..] { text.parse::<u16>().ok() } else { None };
    count.map(u32::from).ok_or_else(|| format!("'{0}' needs a count of up to 65535: {0}<N>(...)", item.name))
}

fn check_analysis(name: &str) -> Result<(), String> {
    if LLVM_ANALYSES.split_ascii_whitespace().any(|known| known == name) {
        return Ok(());
    }
    Err(format!("unknown analysis '{name}'{}", suggestion(name, LLVM_ANALYSES.split_ascii_whitespace())))
}

fn find_pass(name: &str) -> Result<&'static PassInfo, String> {
    if let Some(info) = PASSES.iter().find(|info| info.name == name) {
        return Ok(info);
    }
    let groups = ADAPTORS.iter().map(|adaptor| adaptor.0).chain(FAMILIES.iter().map(|family| family.name));
    if groups.clone().any(|group| group == name) {
        return Err(format!("'{name}' is a group of passes, which cannot stand here in this form"));
    } else if LLVM_PASSES.split_ascii_whitespace().any(|known| known == name) {
        return Err(format!("'{name}' is a pass of LLVM that is not implemented in inbounds"));
    }
    let names = PASSES.iter().map(|info| info.name).chain(groups);
    Err(format!("unknown pass name '{name}'{}", suggestion(name, names)))
}

/// The text of `-print-passes`.
pub fn pass_list() -> String {
    let mut text = String::from("Pipelines:\n");
    for family in &FAMILIES {
        let _ = writeln!(text, "  {}<O0|O1|O2|O3|Os|Oz>", family.name);
    }
    text +=
        "Parameters go in one <...>, with ';' between them. 'no-' turns a switch off. Numbers show their defaults.\n";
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
