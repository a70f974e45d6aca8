//! The options that look at the module between passes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use inbounds_ir::{GlobalId, Module};
use inbounds_passes::{Observer, PassRun, Pipeline};
use inbounds_report::Recorder;

use crate::cli::{files, ir};

#[derive(clap::Args)]
#[group(id = "watch")]
pub struct Args {
    /// Verify after every pass
    #[arg(long)]
    verify_each: bool,
    /// Verify after every pass, look for an input on which it changed the behavior, and name the first pass that did
    #[arg(long)]
    validate: bool,
    /// Print to standard error what these passes leave
    #[arg(long, value_name = "PASSES", value_delimiter = ',', action = clap::ArgAction::Append)]
    print_after: Vec<String>,
    /// Print to standard error after each pass that changes something; 'quiet' leaves out the others' names
    #[arg(long, value_name = "STYLE", num_args = 0..=1, require_equals = true, default_missing_value = "verbose", value_parser = ["verbose", "quiet"])]
    print_changed: Option<String>,
    /// Write a page of HTML that shows each function's graph, and what each pass did to it
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Print and report only these functions
    #[arg(long, value_name = "NAMES", value_delimiter = ',', action = clap::ArgAction::Append)]
    filter_print_funcs: Vec<String>,
    /// Run only the first N optional passes, and list all; -1 runs all
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    opt_bisect_limit: Option<i64>,
}

impl Args {
    /// The report must replace neither the input nor the result.
    pub fn check_report_file(&self, input: &Path, output: Option<&Path>) -> Result<()> {
        let Some(report) = &self.report else { return Ok(()) };
        let file = |path: &Path, stream: &str| -> PathBuf {
            if files::is_standard_stream(path) { stream.into() } else { path.into() }
        };
        let report = file(report, "/dev/stdout");
        ensure!(!files::is_same_file(&report, &file(input, "/dev/stdin")), "--report names the input file");
        if let Some(output) = output.map(|output| file(output, "/dev/stdout")) {
            let is_shared = files::is_same_file(&report, &output) || (report == output && report.ends_with("stdout"));
            ensure!(!is_shared, "--report and the result would go to the same file");
        }
        Ok(())
    }
}

pub struct Watcher<'a> {
    args: &'a Args,
    optional_runs: i64,
    /// The module as it was before the current pass, if that is validated.
    previous: Option<Module>,
    recorder: Option<Recorder>,
    /// The functions to print and report. `None` is all.
    chosen: Option<HashSet<GlobalId>>,
}

fn unit_name(module: &Module, run: PassRun) -> String {
    run.function
        .map_or_else(|| "[module]".into(), |id| String::from_utf8_lossy(&ir::global_name(module, id)).into_owned())
}

impl<'a> Watcher<'a> {
    /// `None` if there is nothing to watch, so that the passes can run in parallel.
    pub fn new(args: &'a Args) -> Result<Option<Watcher<'a>>> {
        args.print_after.iter().try_for_each(|name| Pipeline::check_pass_name(name)).map_err(|cause| anyhow!(cause))?;
        let is_needed = args.verify_each
            || args.validate
            || !args.print_after.is_empty()
            || args.print_changed.is_some()
            || args.report.is_some()
            || args.opt_bisect_limit.is_some();
        Ok(is_needed.then_some(Watcher { args, optional_runs: 0, previous: None, recorder: None, chosen: None }))
    }

    pub fn start(&mut self, module: &Module) -> Result<()> {
        let find = |name: &String| {
            let found = module.definitions().find(|&id| ir::global_name(module, id) == name.as_bytes());
            found.with_context(|| format!("-filter-print-funcs names @{name}, which the module does not define"))
        };
        self.chosen = Some(self.args.filter_print_funcs.iter().map(find).collect::<Result<HashSet<_>>>()?)
            .filter(|ids| !ids.is_empty());
        if self.args.print_changed.as_deref() == Some("verbose") {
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

    fn dump(&self, module: &Module, heading: &str, function: Option<GlobalId>) {
        let mut text = format!("{heading}\n").into_bytes();
        let printed = |id| Some(inbounds_text::Printer::new(module, Some(module.body(id)?)).function());
        match function {
            Some(id) => text.extend(printed(id).unwrap_or_default().bytes()),
            None if self.chosen.is_none() => drop(inbounds_text::print(module, &mut text)),
            None => text.extend(
                module.definitions().filter(|&id| self.is_chosen(id)).filter_map(printed).flat_map(String::into_bytes),
            ),
        }
        files::write_stderr(&text);
    }

    fn print(&self, module: &Module, run: PassRun, changed: bool) {
        let heading = |note: &str| format!("*** IR Dump After {} on {}{note} ***", run.pass, unit_name(module, run));
        if self.args.print_after.iter().any(|name| name == run.pass) {
            self.dump(module, &format!("; {}", heading("")), run.function);
        }
        match self.args.print_changed.as_deref() {
            Some(_) if changed => self.dump(module, &heading(""), run.function),
            Some("verbose") => files::write_stderr((heading(" omitted because no change") + "\n").as_bytes()),
            _ => {}
        }
    }

    fn validate(&mut self, module: &Module, run: PassRun) -> Result<(), String> {
        let Some(previous) = &mut self.previous else { return Ok(()) };
        // A pass over one function knows nothing of its callers, so even an internal one must hold on any input.
        let only = run.function.map(|id| module.name(id));
        let options = inbounds_interp::Options { only, internal: only.is_some(), ..Default::default() };
        if !run.instruments
            && let Some(report) =
                inbounds_interp::validate(previous, module, &options).iter().find(|report| report.is_wrong())
        {
            return Err(format!("{} changed what the code does\n{report}", run.pass));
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
