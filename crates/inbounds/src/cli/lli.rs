//! `inbounds lli`: compiles modules into this process and runs them.

#![expect(unsafe_code, reason = "it calls the program that it is asked to run")]

use std::ffi::{CString, OsString, c_char, c_int};
use std::num::NonZeroUsize;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Error, Result, ensure};
use inbounds_codegen::{DEFAULT_TRIPLE, Refusal, Settings};
use inbounds_ir::{Linkage, Module, Type};
use inbounds_jit::{Jit, UnitId};
use inbounds_text::Options;

use super::processor::Processor;
use super::threads::with_threads;
use super::{files, ir};

/// Below this, more threads cost more than they save.
const PARALLEL_BYTES: u64 = 2 << 20;

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// The module; - is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Arguments for the program
    arguments: Vec<OsString>,
    /// 0 compiles fastest. The other levels are the same as each other
    #[arg(short = 'O', value_name = "LEVEL", require_equals = true, value_parser = ["0", "1", "2", "3"], default_value = "2")]
    level: String,
    /// The function to call
    #[arg(long, value_name = "NAME", default_value = "main")]
    entry_function: String,
    /// What the program gets as argv[0], in place of the module's path
    #[arg(long, value_name = "NAME")]
    fake_argv0: Option<OsString>,
    /// Another module to link
    #[arg(long, value_name = "FILE")]
    extra_module: Vec<PathBuf>,
    /// An object file to link
    #[arg(long, value_name = "FILE")]
    extra_object: Vec<PathBuf>,
    /// An archive to take object files from
    #[arg(long, value_name = "FILE")]
    extra_archive: Vec<PathBuf>,
    /// A shared library to load first
    #[arg(long, alias = "load", value_name = "LIBRARY")]
    dlopen: Vec<OsString>,
    /// Take no symbols from the libraries of the process
    #[arg(long)]
    no_process_syms: bool,
    /// Use this target triple instead of the module's
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    #[command(flatten)]
    processor: Processor,
    /// The number of threads that compile [default: one for each core, for a large module]
    #[arg(long, alias = "threads", value_name = "N", value_parser = clap::value_parser!(u16).range(0..=1024))]
    compile_threads: Option<u16>,
    /// Trust that the input is valid
    #[arg(long)]
    disable_verify: bool,
    /// Prove each allocation of registers against the code before it
    #[arg(long, alias = "verify-machineinstrs")]
    verify_each: bool,
    /// Refused: `inbounds run` is the interpreter
    #[arg(long)]
    force_interpreter: bool,
    #[command(flatten)]
    engine: Engine,
}

/// Choices between LLVM's engines, which run a program alike. There is one engine here, and it compiles all at once.
#[derive(clap::Args)]
#[command(next_help_heading = "Choices that change no program's behavior")]
struct Engine {
    #[arg(long, value_name = "KIND", value_parser = ["mcjit", "orc", "orc-lazy"])]
    jit_kind: Option<String>,
    #[arg(long, value_name = "KIND", value_parser = ["default", "rtdyld", "jitlink"])]
    jit_linker: Option<String>,
    #[arg(long, value_name = "MODEL", value_parser = ["static", "pic", "dynamic-no-pic"])]
    relocation_model: Option<String>,
    #[arg(long, value_name = "MODEL", value_parser = ["small", "medium", "large"])]
    code_model: Option<String>,
    #[arg(long, value_name = "NAME", value_parser = ["x86-64"])]
    march: Option<String>,
    #[arg(long, alias = "per-module-lazy")]
    disable_lazy_compilation: bool,
}

/// Everything after the module is the program's, so a `--` is put before it.
pub fn separate_arguments(command: &clap::Command, mut words: Vec<OsString>) -> Vec<OsString> {
    let mut index = 0;
    while let Some(word) = words.get(index).map(|word| word.to_string_lossy()) {
        if word == "--" {
            break;
        } else if word == "-" || !word.starts_with('-') {
            if words.get(index + 1).is_some_and(|next| next == "--") {
                words.remove(index + 1);
            }
            words.insert(index, "--".into());
            break;
        }
        let option = super::llvm_style::find(command, word.trim_start_matches('-'));
        let has_value = option.is_some_and(|it| it.get_action().takes_values() && !it.is_require_equals_set());
        index += 1 + usize::from(has_value);
    }
    words
}

impl Args {
    fn threads(&self) -> Option<NonZeroUsize> {
        if let Some(count) = self.compile_threads {
            return NonZeroUsize::new(count.max(1).into());
        }
        let size = |path: &PathBuf| path.metadata().map_or(0, |metadata| metadata.len());
        let bytes: u64 = [&self.input].into_iter().chain(&self.extra_module).map(size).sum();
        (bytes < PARALLEL_BYTES).then_some(NonZeroUsize::MIN)
    }

    /// Also gives the result type of the entry function, if this module defines that.
    fn add_module(&self, jit: &Jit, path: &Path) -> Result<(UnitId, Option<Type>)> {
        let layout = inbounds_target::layout::default_layout(DEFAULT_TRIPLE);
        let overrides =
            Options { triple: self.mtriple.as_deref(), default_data_layout: layout.as_deref(), ..Options::default() };
        let mut module = ir::read_module(path, overrides, !self.disable_verify)?;
        self.processor.apply_for_host(&mut module);
        let result = self.export_entry(&mut module)?;
        let settings = Settings { optimizes: self.level != "0", verifies: self.verify_each, ..Settings::default() };
        let name = files::input_name(path);
        let refused = |refusal: Refusal| Error::msg(format!("{name}: {refusal}"));
        let object = inbounds_jit::compile(&mut module, &settings).map_err(refused)?;
        super::abandon(module);
        Ok((jit.add_object(&name, object).map_err(Error::msg)?, result))
    }

    fn export_entry(&self, m: &mut Module) -> Result<Option<Type>> {
        let entry = m.lookup(m.sym(&self.entry_function)).filter(|&id| !m.global(id).is_declaration());
        let Some(id) = entry else { return Ok(None) };
        let global = m.global_mut(id);
        let ty = global.value_type;
        ensure!(ty.is_function(), "@{} is not a function", self.entry_function);
        if global.linkage.is_local() {
            global.linkage = Linkage::Weak;
        }
        Ok(Some(m.signature(ty).result))
    }
}

type Main = extern "C" fn(c_int, *const *mut c_char, *const *const c_char) -> c_int;

unsafe extern "C" {
    static environ: *const *const c_char;
}

pub fn run(args: Args) -> Result<ExitCode> {
    ensure!(!args.force_interpreter, "-force-interpreter is not supported; use 'inbounds run'");
    let jit = Jit::default();
    jit.use_process_symbols(!args.no_process_syms);
    let modules = with_threads(args.threads(), || {
        [&args.input]
            .into_iter()
            .chain(&args.extra_module)
            .map(|path| args.add_module(&jit, path))
            .collect::<Result<Vec<_>>>()
    })?;
    let result = modules.iter().find_map(|module| module.1).unwrap_or(Type::I32);
    let mut units: Vec<UnitId> = modules.iter().map(|module| module.0).collect();
    for path in &args.extra_object {
        units.push(jit.add_object(&files::input_name(path), files::read(path)?).map_err(Error::msg)?);
    }
    for path in &args.extra_archive {
        jit.add_archive(&files::input_name(path), &files::read(path)?).map_err(Error::msg)?;
    }
    let words = [args.fake_argv0.unwrap_or_else(|| args.input.into())].into_iter().chain(args.arguments);
    let mut argv = words.map(|word| Ok(CString::new(word.into_vec())?.into_raw())).collect::<Result<Vec<_>>>()?;
    let argc = argv.len() as c_int;
    argv.push(std::ptr::null_mut());
    // SAFETY: the user has asked for this code to run, and it gets what a program's `main` gets.
    unsafe {
        // Rust's runtime has changed these.
        for signal in [libc::SIGPIPE, libc::SIGSEGV, libc::SIGBUS] {
            libc::signal(signal, libc::SIG_DFL);
        }
        args.dlopen.iter().try_for_each(|path| inbounds_jit::load_library(path)).map_err(Error::msg)?;
        jit.initialize(&units).map_err(Error::msg)?;
        let main = jit.lookup(args.entry_function.as_bytes()).map_err(Error::msg)?;
        *libc::__errno_location() = 0;
        let status = std::mem::transmute::<usize, Main>(main)(argc, argv.as_ptr(), environ);
        // The code stays, since other threads and the handlers of `exit` may still run.
        libc::exit(match result.int_width() {
            Some(bits @ ..8) => status & ((1 << bits) - 1),
            Some(_) => status,
            None => 0,
        })
    }
}
