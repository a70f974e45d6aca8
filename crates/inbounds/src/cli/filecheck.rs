//! `inbounds filecheck`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{ArgAction, ValueEnum};
use inbounds_filecheck::{self as filecheck, DumpFilter, DumpInput, File, Options};

use super::files;

/// Holds options that go before those of the command line.
pub const OPTIONS_VARIABLE: &str = "FILECHECK_OPTS";

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// The file with the directives
    check_file: Option<PathBuf>,
    /// The text to check
    #[arg(long, value_name = "FILE", default_value = "-")]
    input_file: PathBuf,
    /// The prefixes of the directives [default: CHECK]
    #[arg(long, visible_alias = "check-prefix", value_name = "PREFIX,...", value_delimiter = ',')]
    check_prefixes: Vec<String>,
    /// The prefixes that hide the rest of their line [default: COM,RUN]
    #[arg(long, value_name = "PREFIX,...", value_delimiter = ',')]
    comment_prefixes: Vec<String>,
    /// Forbid a pattern between all matches
    #[arg(long, value_name = "PATTERN")]
    implicit_check_not: Vec<String>,
    /// Define a string variable, or with a leading # a numeric one
    #[arg(short = 'D', require_equals = true, value_name = "NAME=VALUE")]
    defines: Vec<String>,
    /// Accept an empty input
    #[arg(long)]
    allow_empty: bool,
    /// Accept prefixes that no directive has
    #[arg(long)]
    allow_unused_prefixes: bool,
    /// Let the matches of -DAG directives overlap
    #[arg(long)]
    allow_deprecated_dag_overlap: bool,
    /// Forget variables at each label, except those that start with $
    #[arg(long)]
    enable_var_scope: bool,
    /// Treat upper and lower case alike
    #[arg(long)]
    ignore_case: bool,
    /// Make each positive match cover a whole line
    #[arg(long)]
    match_full_lines: bool,
    /// Tell spaces, tabs and runs of them apart
    #[arg(long)]
    strict_whitespace: bool,
    /// When to print the annotated input [default: fail]
    #[arg(long, value_name = "WHEN")]
    dump_input: Vec<When>,
    /// Which lines a dump shows [default: error, or all with --dump-input=always]
    #[arg(long, value_name = "LINES")]
    dump_input_filter: Vec<Lines>,
    /// How many lines a dump shows around those [default: 5]
    #[arg(long, value_name = "N")]
    dump_input_context: Vec<usize>,
    /// Report matches too
    #[arg(short = 'v')]
    verbose: bool,
    /// Also report discarded matches and satisfied -NOT directives
    #[arg(long = "vv")]
    very_verbose: bool,
    /// Colour the diagnostics [default: on a terminal]
    #[arg(long, action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true",
          value_name = "BOOL", value_parser = clap::builder::BoolishValueParser::new())]
    color: Option<bool>,
    /// Read no input, and report the checks that never run
    #[arg(long)]
    lint: bool,
}

/// Of several values the greatest wins.
#[derive(Clone, Copy, ValueEnum, PartialEq, Eq, PartialOrd, Ord)]
enum When {
    Never,
    Fail,
    Always,
    Help,
}

#[derive(Clone, Copy, ValueEnum, PartialEq, Eq, PartialOrd, Ord)]
enum Lines {
    Error,
    Annotation,
    AnnotationFull,
    All,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let dump_input = match args.dump_input.iter().max() {
        Some(When::Help) => return files::write_stdout(filecheck::DUMP_HELP.as_bytes()).map(|()| ExitCode::SUCCESS),
        Some(When::Always) => DumpInput::Always,
        Some(When::Fail) | None => DumpInput::OnFailure,
        Some(When::Never) => DumpInput::Never,
    };
    let options = Options {
        check_prefixes: args.check_prefixes,
        comment_prefixes: args.comment_prefixes,
        implicit_check_not: args.implicit_check_not,
        defines: args.defines,
        allow_empty: args.allow_empty,
        allow_unused_prefixes: args.allow_unused_prefixes,
        allow_deprecated_dag_overlap: args.allow_deprecated_dag_overlap,
        enable_var_scope: args.enable_var_scope,
        ignore_case: args.ignore_case,
        match_full_lines: args.match_full_lines,
        strict_whitespace: args.strict_whitespace,
        verbosity: if args.very_verbose { 2 } else { args.verbose.into() },
        color: args.color.unwrap_or_else(|| std::io::stderr().is_terminal()),
        dump_input,
        dump_filter: args.dump_input_filter.iter().max().map(|lines| match lines {
            Lines::Error => DumpFilter::Error,
            Lines::Annotation => DumpFilter::Annotation,
            Lines::AnnotationFull => DumpFilter::AnnotationFull,
            Lines::All => DumpFilter::All,
        }),
        dump_context: args.dump_input_context.into_iter().max().unwrap_or(5),
    };
    let check_file = args.check_file.context("<check-file> not specified")?;
    let checks = File { name: &files::input_name(&check_file), text: &files::read(&check_file)? };
    let report = if args.lint {
        filecheck::lint(checks, &options)
    } else {
        let input = File { name: &files::input_name(&args.input_file), text: &files::read(&args.input_file)? };
        filecheck::check(checks, input, &options)
    };
    files::write_stderr(&report.diagnostics);
    Ok(ExitCode::from(report.verdict as u8))
}
