//! The options that look at the module between passes.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use inbounds_drivers::z3::Lookup;
use inbounds_ir::{GlobalId, Module};
use inbounds_passes::{Observer, PassRun, Pipeline};
use inbounds_report::Recorder;
use similar::{Algorithm, ChangeTag, TextDiff};

use crate::cli::validate::Proofs;
use crate::cli::{files, ir};

/// The flags by which LLVM checks the analyses that passes keep up to date. Here those are computed from the IR.
const ANALYSIS_CHECKS: [&str; 8] = [
    "verify-analysis-invalidation",
    "verify-dom-info",
    "verify-loop-info",
    "verify-loop-lcssa",
    "verify-memoryssa",
    "verify-scev",
    "earlycse-debug-hash",
    "simplifycfg-require-and-preserve-domtree",
];

#[derive(clap::Args)]
#[group(id = "watch")]
pub struct Args {
    /// Verify after every pass
    #[arg(long, aliases = ANALYSIS_CHECKS)]
    verify_each: bool,
    /// Verify after every pass, look for an input on which it changed the behavior, and name the first pass that did
    #[arg(long)]
    validate: bool,
    #[command(flatten)]
    proofs: Proofs,
    /// Print to standard error what these passes leave
    #[arg(long, value_name = "PASSES", value_delimiter = ',', action = clap::ArgAction::Append)]
    print_after: Vec<String>,
    /// Print to standard error what these passes get
    #[arg(long, value_name = "PASSES", value_delimiter = ',', action = clap::ArgAction::Append)]
    print_before: Vec<String>,
    /// Print what every pass leaves
    #[arg(long)]
    print_after_all: bool,
    /// Print what every pass gets
    #[arg(long)]
    print_before_all: bool,
    /// Print the whole module, also around a pass over one function
    #[arg(long)]
    print_module_scope: bool,
    /// Name each pass as it starts
    #[arg(long, value_name = "STYLE", num_args = 0..=1, require_equals = true, default_missing_value = "quiet", value_parser = ["verbose", "quiet"])]
    debug_pass_manager: Option<String>,
    /// Leave out these optional passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',', action = clap::ArgAction::Append)]
    opt_disable: Vec<String>,
    /// Let -print-changed look only at these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',', action = clap::ArgAction::Append)]
    filter_passes: Vec<String>,
    /// Print to standard error after each pass that changes something. 'diff' marks the changed lines, 'cdiff' also colours
    /// them, and 'quiet' leaves out the names of the other passes
    #[arg(long, value_name = "STYLE", num_args = 0..=1, require_equals = true, default_missing_value = "verbose")]
    #[arg(value_parser = ["verbose", "quiet", "diff", "diff-quiet", "cdiff", "cdiff-quiet"])]
    print_changed: Option<String>,
    /// Write a page of HTML that shows each function's graph, and what each pass did to it
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Print and report only these functions
    #[arg(long, value_name = "NAMES", value_delimiter = ',', action = clap::ArgAction::Append)]
    filter_print_funcs: Vec<String>,
    /// Run only the first N optional passes, and list all; -1 runs all
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    opt_bisect_limit: Option<i64>,
}

pub struct Watcher<'a> {
    args: &'a Args,
    optional_runs: i64,
    /// The module as it was before the current pass, if that is validated.
    previous: Option<Module>,
    solver: Lookup,
    /// The text of what the current pass got, if changes are shown as differences.
    previous_text: String,
    recorder: Option<Recorder>,
    /// The functions to print and report. `None` is all.
    chosen: Option<HashSet<GlobalId>>,
}

fn unit_name(module: &Module, run: PassRun) -> String {
    run.function
        .map_or_else(|| "[module]".into(), |id| String::from_utf8_lossy(&ir::global_name(module, id)).into_owned())
}

fn names(list: &[String], run: PassRun) -> bool {
    list.iter().any(|name| name == run.pass)
}

fn whole_text(module: &Module) -> String {
    let mut text = Vec::new();
    inbounds_text::print(module, &mut text).expect("a vector takes any bytes");
    String::from_utf8_lossy(&text).into_owned()
}

/// All lines of both texts, each after a `-`, a `+` or a space.
fn differences(old: &str, new: &str, style: &str) -> String {
    let line = |change: similar::Change<&str>| {
        let (mark, colour) = match change.tag() {
            ChangeTag::Equal => return format!(" {}", change.value()),
            ChangeTag::Delete => ('-', 31),
            ChangeTag::Insert => ('+', 32),
        };
        let text = change.value().trim_end_matches('\n');
        if style.starts_with("cdiff") {
            format!("\x1b[{colour}m{mark}{text}\x1b[0m\n")
        } else {
            format!("{mark}{text}\n")
        }
    };
    TextDiff::configure().algorithm(Algorithm::Patience).diff_lines(old, new).iter_all_changes().map(line).collect()
}

impl<'a> Watcher<'a> {
    /// `None` if there is nothing to watch, so that the passes can run in parallel.
    pub fn new(args: &'a Args) -> Result<Option<Watcher<'a>>> {
        let mut names =
            args.print_after.iter().chain(&args.print_before).chain(&args.opt_disable).chain(&args.filter_passes);
        let names_passes = names.clone().next().is_some();
        names.try_for_each(|name| Pipeline::check_pass_name(name)).map_err(|cause| anyhow!(cause))?;
        let is_needed = args.verify_each
            || args.validate
            || names_passes
            || args.print_after_all
            || args.print_before_all
            || args.debug_pass_manager.is_some()
            || args.print_changed.is_some()
            || args.report.is_some()
            || args.opt_bisect_limit.is_some();
        Ok(is_needed.then_some(Watcher {
            args,
            optional_runs: 0,
            previous: None,
            solver: if args.validate { args.proofs.find_solver("opt")? } else { Lookup::TurnedOff },
            previous_text: String::new(),
            recorder: None,
            chosen: None,
        }))
    }

    pub fn start(&mut self, module: &Module) -> Result<()> {
        let find = |name: &String| {
            let found = module.definitions().find(|&id| ir::global_name(module, id) == name.as_bytes());
            found.with_context(|| format!("-filter-print-funcs names @{name}, which the module does not define"))
        };
        self.chosen = Some(self.args.filter_print_funcs.iter().map(find).collect::<Result<HashSet<_>>>()?)
            .filter(|ids| !ids.is_empty());
        if self.args.print_changed.as_ref().is_some_and(|style| !style.ends_with("quiet")) {
            self.dump(module, "*** IR Dump At Start ***", None);
        }
        self.previous = self.args.validate.then(|| module.clone());
        self.recorder = self.args.report.as_ref().map(|_| Recorder::new(module, |id| self.is_chosen(id)));
        Ok(())
    }

    pub fn write_report(&self, module: &Module, input: &str, passes: &str) -> Result<()> {
        let (Some(recorder), Some(path)) = (&self.recorder, &self.args.report) else { return Ok(()) };
        if recorder.is_cut_short() {
            files::write_stderr(b"inbounds opt: warning: the report has reached its limit of size; choose functions with -filter-print-funcs\n");
        }
        files::write(path, recorder.to_page(module, input, passes).as_bytes())
    }

    fn is_chosen(&self, id: GlobalId) -> bool {
        self.chosen.as_ref().is_none_or(|chosen| chosen.contains(&id))
    }

    fn text(&self, module: &Module, function: Option<GlobalId>) -> String {
        let printed = |id| Some(inbounds_text::Printer::new(module, Some(module.body(id)?)).function());
        match function {
            _ if self.args.print_module_scope => whole_text(module),
            Some(id) => printed(id).unwrap_or_default(),
            None if self.chosen.is_none() => whole_text(module),
            None => module.definitions().filter(|&id| self.is_chosen(id)).filter_map(printed).collect(),
        }
    }

    fn dump(&self, module: &Module, heading: &str, function: Option<GlobalId>) {
        files::write_stderr(format!("{heading}\n{}", self.text(module, function)).as_bytes());
    }

    /// How the changes of a pass are shown, if they are.
    fn style_of_changes(&self, run: PassRun) -> Option<&'a str> {
        let is_filtered = !self.args.filter_passes.is_empty() && !names(&self.args.filter_passes, run);
        if is_filtered { None } else { self.args.print_changed.as_deref() }
    }

    fn print(&self, module: &Module, run: PassRun, changed: bool) {
        let heading = |note: &str| format!("*** IR Dump After {} on {}{note} ***", run.pass, unit_name(module, run));
        if self.args.print_after_all || names(&self.args.print_after, run) {
            self.dump(module, &format!("; {}", heading("")), run.function);
        }
        match self.style_of_changes(run) {
            Some(style) if changed && style.contains("diff") => {
                let lines = differences(&self.previous_text, &self.text(module, run.function), style);
                files::write_stderr(format!("{}\n{lines}", heading("")).as_bytes());
            }
            Some(_) if changed => self.dump(module, &heading(""), run.function),
            Some(style) if !style.ends_with("quiet") => {
                files::write_stderr((heading(" omitted because no change") + "\n").as_bytes())
            }
            _ => {}
        }
    }

    fn validate(&mut self, module: &Module, run: PassRun) -> Result<(), String> {
        let Some(previous) = &mut self.previous else { return Ok(()) };
        // A pass over one function knows nothing of its callers, so even an internal one must hold on any input.
        let only = run.function.map(|id| module.name(id));
        let options = inbounds_prove::Options {
            sampling: inbounds_interp::Options { only, internal: only.is_some(), ..Default::default() },
            has_same_callees: only.is_some(),
            skips_unedited: true,
            ..self.args.proofs.options(&self.solver, module.definitions().count())
        };
        let reports = if run.instruments { Vec::new() } else { inbounds_prove::validate(previous, module, &options) };
        for report in reports {
            if report.is_wrong() {
                return Err(format!("{} changed what the code does\n{report}", run.pass));
            }
            if report.unproved.is_some() || options.solver.is_some() && only.is_some() || report.is_proved_or_bounded()
            {
                files::write_stderr(format!("{report} [{}]\n", run.pass).as_bytes());
            }
        }
        match run.function.and_then(|id| module.body(id)) {
            Some(body) if previous.globals() == module.globals() => {
                *previous.function_info_mut(body.id()) = module.function_info(body.id()).clone();
                previous.set_body(Box::new(body.clone()));
            }
            _ => *previous = module.clone(),
        }
        Ok(())
    }
}

impl Observer for Watcher<'_> {
    fn allows(&mut self, module: &Module, run: PassRun) -> bool {
        if names(&self.args.opt_disable, run) {
            return false;
        }
        let Some(limit) = self.args.opt_bisect_limit else { return true };
        self.optional_runs += 1;
        let runs = limit < 0 || self.optional_runs <= limit;
        let verb = if runs { "running" } else { "NOT running" };
        files::write_stderr(
            format!("BISECT: {verb} pass ({}) {} on {}\n", self.optional_runs, run.pass, unit_name(module, run))
                .as_bytes(),
        );
        runs
    }

    fn before(&mut self, module: &Module, run: PassRun) {
        self.recorder.iter_mut().for_each(|recorder| recorder.before(module, run));
        if self.args.debug_pass_manager.is_some() {
            files::write_stderr(format!("Running pass: {} on {}\n", run.pass, unit_name(module, run)).as_bytes());
        }
        if run.function.is_some_and(|id| !self.is_chosen(id)) {
            return;
        }
        if self.args.print_before_all || names(&self.args.print_before, run) {
            self.dump(
                module,
                &format!("; *** IR Dump Before {} on {} ***", run.pass, unit_name(module, run)),
                run.function,
            );
        }
        if self.style_of_changes(run).is_some_and(|style| style.contains("diff")) {
            self.previous_text = self.text(module, run.function);
        }
    }

    fn after(&mut self, module: &Module, run: PassRun, changed: bool) -> Result<(), String> {
        if run.function.is_none_or(|id| self.is_chosen(id)) {
            self.print(module, run, changed);
        }
        self.recorder.iter_mut().try_for_each(|recorder| recorder.after(module, run, changed))?;
        if changed && (self.args.verify_each || self.args.validate) {
            let verdict =
                run.function.map_or_else(|| inbounds_ir::verify(module), |id| inbounds_ir::verify_function(module, id));
            verdict.map_err(|error| format!("{} left invalid IR {}", run.pass, ir::describe(module, &error)))?;
            self.validate(module, run)?;
        }
        Ok(())
    }
}
