//! The command line: which subcommand runs, and how its outcome becomes an exit code.

mod assemble;
mod completions;
mod drivers;
mod extract;
mod filecheck;
#[cfg(feature = "search")]
mod index;
mod link;
mod llc;
#[cfg(has_jit)]
mod lli;
mod llvm_style;
mod migrate;
mod opt;
mod processor;
mod reduce;
mod run;
#[cfg(feature = "search")]
mod search;
#[cfg(feature = "search")]
mod serve;
mod test;
mod threads;
mod validate;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::{CommandFactory, FromArgMatches, Parser};
use inbounds_drivers::{cargo, cc, faults, files, ir};

#[derive(Parser)]
#[command(name = "inbounds", version, about, propagate_version = true, defer = true)]
enum Command {
    /// Optimize a module
    Opt(Box<opt::Args>),
    /// Compile a module to an object file or assembly for x86-64 Linux
    Llc(llc::Args),
    /// Compile a module in memory and run it
    #[cfg(has_jit)]
    Lli(Box<lli::Args>),
    /// Convert a module to bitcode
    As(assemble::Args),
    /// Convert a module to text
    Dis(assemble::Args),
    /// Merge modules into one
    Link(link::Args),
    /// Keep some definitions of a module, or all but some
    Extract(extract::Args),
    /// Check text against the CHECK directives of a file
    Filecheck(filecheck::Args),
    /// Run the RUN lines of tests
    Test(test::Args),
    /// Convert tests to the IR of another release of LLVM
    Migrate(migrate::Args),
    /// Interpret a module, and stop at undefined behavior
    Run(run::Args),
    /// Prove that each function of AFTER refines that of BEFORE, or find an input on which it does not
    Validate(validate::Args),
    /// Shrink a module while a test holds, a pass miscompiles it or a pass crashes on it
    Reduce(reduce::Args),
    /// Search files and folders, by words or by data flow
    #[cfg(feature = "search")]
    Search(search::Args),
    /// Build or refresh the index that makes searches of a folder faster
    #[cfg(feature = "search")]
    Index(index::Args),
    /// Search and browse a folder in a browser
    #[cfg(feature = "search")]
    Serve(serve::Args),
    /// Run cargo, with this optimizer and code generator behind rustc
    Cargo(drivers::Args),
    /// Compile C as clang does, with this optimizer and code generator
    Cc(drivers::Args),
    /// The same for C++
    #[command(name = "c++")]
    Cxx(drivers::Args),
    /// Print the script that completes these commands in a shell
    Completions(completions::Args),
}

impl Command {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Opt(args) => opt::run(*args),
            Self::Llc(args) => llc::run(args),
            #[cfg(has_jit)]
            Self::Lli(args) => lli::run(*args),
            Self::As(args) => assemble::run(args, ir::Format::Bitcode),
            Self::Dis(args) => assemble::run(args, ir::Format::Text),
            Self::Link(args) => link::run(args),
            Self::Extract(args) => extract::run(args),
            Self::Filecheck(args) => filecheck::run(args),
            Self::Test(args) => test::run(args),
            Self::Migrate(args) => migrate::run(args),
            Self::Run(args) => run::run(args),
            Self::Validate(args) => validate::run(args),
            Self::Reduce(args) => reduce::run(args),
            #[cfg(feature = "search")]
            Self::Search(args) => search::run(args),
            #[cfg(feature = "search")]
            Self::Index(args) => index::run(args),
            #[cfg(feature = "search")]
            Self::Serve(args) => serve::run(args),
            Self::Cargo(args) => cargo::run(&args.arguments),
            Self::Cc(args) => cc::run("cc", &args.arguments),
            Self::Cxx(args) => cc::run("c++", &args.arguments),
            Self::Completions(args) => completions::run(args, Self::command()),
        }
    }
}

/// The LLVM tools that a link to this program can stand in for, and the subcommand of each.
/// These subcommands take options in LLVM's style, and exit with 1 on a usage error.
const LLVM_TOOLS: &[(&str, &str)] = &[
    ("FileCheck", "filecheck"),
    ("opt", "opt"),
    ("llc", "llc"),
    #[cfg(has_jit)]
    ("lli", "lli"),
    ("llvm-as", "as"),
    ("llvm-dis", "dis"),
    ("llvm-link", "link"),
    ("llvm-extract", "extract"),
    ("llvm-reduce", "reduce"),
];

/// The links that stand in for clang, and the subcommand of each. Every argument of these is clang's, even `--help`.
const COMPILERS: &[(&str, &str)] = &[("inbounds-cc", "cc"), ("inbounds-cxx", "c++"), ("inbounds-c++", "c++")];

/// The exit code for an `Err`. It is 2 where 1 is a verdict, such as a failed check.
fn error_code(subcommand: &str) -> u8 {
    match subcommand {
        "filecheck" | "migrate" | "search" | "test" | "validate" => 2,
        "run" => run::STOPPED,
        _ => 1,
    }
}

/// The subcommand that a program name such as `FileCheck`, `opt-22` or `opt.exe` selects.
fn linked_subcommand(program: &Path) -> Option<&'static str> {
    let name = program.file_stem()?.to_str()?.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
    LLVM_TOOLS.iter().chain(COMPILERS).find(|(tool, _)| *tool == name).map(|(_, subcommand)| *subcommand)
}

/// Whether the process runs further commands after this one, for `inbounds test`.
static IS_RESIDENT: AtomicBool = AtomicBool::new(false);

#[cfg(unix)]
fn reside() -> ExitCode {
    IS_RESIDENT.store(true, Ordering::Relaxed);
    let result = inbounds_runner::reside(|args| {
        let code = run([vec!["inbounds".into()], args].concat());
        (0..=u8::MAX).find(|&number| ExitCode::from(number) == code).unwrap_or(u8::MAX)
    });
    result.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Skips the teardown of something large when the process is about to end, which frees everything at once.
fn abandon<T>(value: T) {
    if !IS_RESIDENT.load(Ordering::Relaxed) {
        std::mem::forget(value);
    }
}

pub fn main() -> ExitCode {
    faults::explain_panics();
    run(std::env::args_os().collect())
}

fn run(mut args: Vec<OsString>) -> ExitCode {
    if let Some(code) =
        drivers::run_internal(&args, |name| name == "help" || Command::command().find_subcommand(name).is_some())
    {
        return code;
    }
    #[cfg(unix)]
    if args.len() == 2 && args[1] == inbounds_runner::RESIDENT_FLAG {
        return reside();
    }
    #[cfg(feature = "search")]
    if let [_, flag, seconds, root] = &args[..]
        && flag == serve::WORKER_FLAG
    {
        return serve::work(seconds, root).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    if let Some(subcommand) = args.first().and_then(|program| linked_subcommand(Path::new(program))) {
        args.splice(..1, ["inbounds".into(), subcommand.into()]);
    }
    let parser = Command::command();
    let name = args.get(1).and_then(|name| name.to_str()).unwrap_or_default().to_owned();
    // These hand memory from thread to thread for long, and a block only ever returns to the thread that frees it.
    if !matches!(&*name, "index" | "search" | "serve") {
        crate::allocator::keep_freed_blocks();
    }
    let llvm_tool = parser.find_subcommand(&name).filter(|_| LLVM_TOOLS.iter().any(|(_, known)| *known == name));
    let is_llvm_tool = llvm_tool.is_some();
    if let Some(subcommand) = &mut llvm_tool.cloned() {
        subcommand.build();
        let mut options = args.split_off(2);
        if let ("filecheck", Ok(preset)) = (&*name, std::env::var(filecheck::OPTIONS_VARIABLE)) {
            options.splice(..0, shlex::Shlex::new(&preset).map(OsString::from));
        }
        let options = llvm_style::expand_response_files(options).and_then(|options| {
            #[cfg(has_jit)]
            let options = if name == "lli" { lli::separate_arguments(subcommand, options) } else { options };
            let options = llvm_style::normalize(subcommand, options);
            if name == "opt" { opt::legacy::modernize_command(subcommand, options) } else { Ok(options) }
        });
        match options {
            Ok(options) => args.extend(options),
            Err(cause) => {
                files::write_stderr(format!("inbounds {name}: error: {cause:#}\n").as_bytes());
                return ExitCode::FAILURE;
            }
        }
    }
    if name == "cargo" || COMPILERS.iter().any(|(_, known)| *known == name) {
        args.insert(2, "--".into());
    }
    match parser.try_get_matches_from(args).and_then(|mut matches| Command::from_arg_matches_mut(&mut matches)) {
        Ok(command) => command.run().unwrap_or_else(|error| {
            let prefix = if error.is::<ir::Located>() { String::new() } else { format!("inbounds {name}: error: ") };
            files::write_stderr(format!("{prefix}{error:#}\n").as_bytes());
            ExitCode::from(error_code(&name))
        }),
        Err(usage) => {
            match llvm_style::value_error(&usage).filter(|_| is_llvm_tool) {
                Some(message) => files::write_stderr(format!("{name}: {message}\n").as_bytes()),
                None => drop(usage.print()),
            }
            ExitCode::from(if !usage.use_stderr() {
                0
            } else if is_llvm_tool {
                1
            } else {
                2
            })
        }
    }
}
