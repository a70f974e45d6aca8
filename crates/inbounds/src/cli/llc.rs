//! `inbounds llc`: compiles a module to an object file or to assembly.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use inbounds_codegen::{DEFAULT_TRIPLE, FileType, FramePointer, Refusal, Relocation, Settings, Stage, Watch};
use inbounds_ir::{Attr, AttrKind, GlobalId, Module};
use inbounds_text::Options;

use super::processor::Processor;
use super::threads::{Threads, with_threads};
use super::{files, ir};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// The module; - is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where the result goes; - is standard output [default: beside the input, with .s or .o]
    #[arg(short = 'o', value_name = "FILE")]
    output: Option<PathBuf>,
    /// 0 compiles fastest. The other levels are the same as each other
    #[arg(short = 'O', value_name = "LEVEL", require_equals = true, value_parser = ["0", "1", "2", "3"], default_value = "2")]
    level: String,
    /// Write assembly, an object file or nothing
    #[arg(long, value_name = "TYPE", value_parser = ["asm", "obj", "null"], default_value = "asm")]
    filetype: String,
    /// static or pic
    #[arg(long, value_name = "MODEL", default_value = "static")]
    relocation_model: String,
    /// Only small
    #[arg(long, value_name = "MODEL", default_value = "small")]
    code_model: String,
    /// Use this target triple instead of the module's
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// Only x86-64
    #[arg(long, value_name = "NAME", default_value = "x86-64")]
    march: String,
    #[command(flatten)]
    processor: Processor,
    /// Give each function a section of its own
    #[arg(long)]
    function_sections: bool,
    /// Give each variable a section of its own
    #[arg(long)]
    data_sections: bool,
    /// Which functions keep a frame pointer, unless they say so themselves
    #[arg(long, value_name = "WHICH", value_parser = ["all", "non-leaf", "none"], default_value = "none")]
    frame_pointer: String,
    /// Trust that the input is valid
    #[arg(long)]
    disable_verify: bool,
    /// Prove each allocation of registers against the code before it
    #[arg(long, alias = "verify-machineinstrs")]
    verify_each: bool,
    /// Report the time of each step
    #[arg(long)]
    time_passes: bool,
    /// Print to standard error what these steps leave
    #[arg(long, value_name = "STEPS", value_delimiter = ',', action = clap::ArgAction::Append)]
    #[arg(value_parser = ["prepare", "select", "allocate", "layout"])]
    print_after: Vec<String>,
    /// Print what every step leaves
    #[arg(long)]
    print_after_all: bool,
    /// Print only these functions
    #[arg(long, value_name = "NAMES", value_delimiter = ',', action = clap::ArgAction::Append)]
    filter_print_funcs: Vec<String>,
    /// Optimize only the first N functions, and list all; -1 optimizes all
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    opt_bisect_limit: Option<i64>,
    #[command(flatten)]
    threads: Threads,
}

impl Args {
    fn settings(&self) -> Result<Settings, Refusal> {
        if self.code_model != "small" {
            return Err(Refusal::new(format_args!("the code model '{}'", self.code_model)));
        } else if self.march != "x86-64" {
            return Err(Refusal::new(format_args!("the architecture '{}'", self.march)));
        }
        Ok(Settings {
            optimizes: self.level != "0",
            relocation: match &*self.relocation_model {
                "static" => Relocation::Static,
                "pic" => Relocation::Pic,
                other => return Err(Refusal::new(format_args!("the relocation model '{other}'"))),
            },
            frame_pointer: match &*self.frame_pointer {
                "all" => FramePointer::All,
                "non-leaf" => FramePointer::NonLeaf,
                _ => FramePointer::None,
            },
            verifies: self.verify_each,
            file_type: if self.filetype == "asm" { FileType::Assembly } else { FileType::Object },
            function_sections: self.function_sections,
            data_sections: self.data_sections,
        })
    }

    fn watch(&self, module: &Module) -> Result<Watch> {
        let is_printed =
            |stage: &Stage| self.print_after_all || self.print_after.iter().any(|name| name == stage.name());
        let find = |name: &String| {
            let found = module.definitions().find(|&id| module.name(id) == name.as_bytes());
            found.with_context(|| format!("-filter-print-funcs names @{name}, which the module does not define"))
        };
        let mut watch = Watch::default();
        let functions = self.filter_print_funcs.iter().map(find).collect::<Result<_>>()?;
        watch.print_after(Stage::ALL.into_iter().filter(is_printed).collect(), functions);
        if self.time_passes {
            watch.measure_time();
        }
        Ok(watch)
    }

    fn default_output(&self) -> PathBuf {
        if files::is_standard_stream(&self.input) {
            return self.input.clone();
        }
        let is_ir = self.input.extension().is_some_and(|extension| extension == "ll" || extension == "bc");
        let mut name = OsString::from(if is_ir { self.input.with_extension("") } else { self.input.clone() });
        name.push(if self.filetype == "asm" { ".s" } else { ".o" });
        name.into()
    }
}

/// Marks the functions past the limit `optnone`, which compiles them as `-O0` does.
fn bisect(m: &mut Module, limit: i64) {
    let is_optimized = |&id: &GlobalId| !m.function_attrs(m.function_info(id).attrs).has(AttrKind::OptNone);
    let functions: Vec<GlobalId> = m.definitions().filter(is_optimized).collect();
    for (number, id) in (1..).zip(functions) {
        let runs = limit < 0 || number <= limit;
        let verb = if runs { "running" } else { "NOT running" };
        let name = String::from_utf8_lossy(m.name(id));
        files::write_stderr(format!("BISECT: {verb} pass ({number}) machine-optimizations on {name}\n").as_bytes());
        if !runs {
            let added = [Attr::Flag(AttrKind::OptNone)];
            m.function_info_mut(id).attrs =
                m.edit_attr_list(m.function_info(id).attrs, |sets| sets.function = m.with_attrs(sets.function, added));
        }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let settings = args.settings()?;
    let output = args.output.clone().unwrap_or_else(|| args.default_output());
    let is_binary_stream = args.filetype == "obj" && files::is_standard_stream(&output);
    ensure!(
        !is_binary_stream || !std::io::stdout().is_terminal(),
        "an object file is not written to a terminal; use -o"
    );
    with_threads(args.threads.count(), || {
        let start = Instant::now();
        let layout = inbounds_target::layout::default_layout(DEFAULT_TRIPLE);
        let overrides =
            Options { triple: args.mtriple.as_deref(), default_data_layout: layout.as_deref(), ..Options::default() };
        let mut module = ir::read_module(&args.input, overrides, !args.disable_verify)?;
        args.processor.apply(&mut module, None);
        if let Some(limit) = args.opt_bisect_limit
            && settings.optimizes
        {
            bisect(&mut module, limit);
        }
        let watch = args.watch(&module)?;
        let read = Instant::now();
        let bytes = inbounds_codegen::compile_watched(&mut module, &settings, &watch);
        let compiled = Instant::now();
        files::write_stderr(watch.text(&module).as_bytes());
        let bytes = bytes?;
        if args.filetype != "null" {
            files::write(&output, &bytes)?;
        }
        if args.time_passes {
            let times = watch.times();
            let in_steps = times.iter().sum::<Duration>() / rayon::current_num_threads() as u32;
            let mut phases: Vec<_> = Stage::ALL.map(Stage::name).into_iter().zip(times).collect();
            phases.push(("(reading and verifying)", read - start));
            phases.push(("(encoding)", (compiled - read).saturating_sub(in_steps)));
            phases.push(("(writing)", compiled.elapsed()));
            files::write_stderr(super::opt::timing_report(phases).as_bytes());
        }
        super::abandon(module);
        Ok(ExitCode::SUCCESS)
    })
}
