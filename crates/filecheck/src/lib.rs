//! Checks text against the directives of LLVM's FileCheck, with its verdicts and diagnostics. Does no I/O.

mod checker;
mod defines;
mod directive;
mod dump;
mod format;
mod lint;
mod numeric;
mod options;
mod pattern;
mod regex;
mod report;
mod source;
mod text;
mod variables;

use std::collections::BTreeSet;

use checker::Checker;
use defines::Defines;
use directive::{Directive, Kind, Origin};
use pattern::Pattern;
use report::Reporter;
use source::{Error, Printer, Severity, Source};
use variables::Variables;

pub use dump::HELP as DUMP_HELP;
pub use options::{DumpFilter, DumpInput, Options, prefixes_in};

/// A text and its name in diagnostics.
#[derive(Clone, Copy)]
pub struct File<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

/// The discriminants are FileCheck's exit codes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Verdict {
    Passed = 0,
    Failed = 1,
    Invalid = 2,
}

pub struct Report {
    pub verdict: Verdict,
    pub diagnostics: Vec<u8>,
}

/// Reports the checks that never run. It fails if there are any.
pub fn lint(checks: File, options: &Options) -> Report {
    let source = Source::canonical(checks.name, checks.text, true);
    let mut printer = Printer { out: Vec::new(), color: options.color, sources: vec![&source] };
    let findings = lint::findings(&source.text, options);
    findings.iter().for_each(|finding| printer.message(Severity::Warning, finding.at, &finding.message));
    Report { verdict: if findings.is_empty() { Verdict::Passed } else { Verdict::Failed }, diagnostics: printer.out }
}

const IMPLICIT_FLAG: &str = "-implicit-check-not='";

/// Every text that a diagnostic can point into.
struct Sources {
    checks: Source,
    input: Source,
    defines: Defines,
    implicit_nots: Vec<Source>,
}

pub fn check(checks: File, input: File, options: &Options) -> Report {
    if let Err(message) = options.validate() {
        return Report { verdict: Verdict::Invalid, diagnostics: message.into_bytes() };
    }
    let implicit_not = |pattern| Source::new("command line", format!("{IMPLICIT_FLAG}{pattern}'").into_bytes());
    let sources = Sources {
        checks: Source::canonical(checks.name, checks.text, options.strict_whitespace),
        input: Source::canonical(input.name, input.text, options.strict_whitespace),
        defines: Defines::new(&options.defines),
        implicit_nots: options.implicit_check_not.iter().map(implicit_not).collect(),
    };
    let all = [&sources.checks, &sources.input, &sources.defines.source].into_iter().chain(&sources.implicit_nots);
    let mut printer = Printer { out: Vec::new(), color: options.color, sources: all.collect() };
    let verdict = run(&sources, options, &mut printer).unwrap_or_else(|errors| {
        errors.iter().for_each(|error| printer.error(error));
        if errors[0].message == pattern::UNOPENED_BRACKET { Verdict::Failed } else { Verdict::Invalid }
    });
    Report { verdict, diagnostics: printer.out }
}

fn run<'a>(sources: &'a Sources, options: &'a Options, printer: &mut Printer<'a>) -> Result<Verdict, Vec<Error<'a>>> {
    let mut variables = Variables::default();
    let errors = sources.defines.apply(&mut variables);
    if !errors.is_empty() {
        return Err(errors);
    }
    let mut implicit_nots = Vec::new();
    for (index, source) in sources.implicit_nots.iter().enumerate() {
        let (text, origin) = (&source.text[IMPLICIT_FLAG.len()..source.text.len() - 1], Origin::Implicit(index + 1));
        let directive = directive::parse(Kind::Not, "IMPLICIT-CHECK", false, text, origin, options, &mut variables);
        implicit_nots.push(directive.map_err(|error| vec![error])?);
    }
    let mut directives = directive::parse_file(&sources.checks.text, options, &mut variables).map_err(|it| vec![it])?;
    if let Some(message) = unused_prefixes(&directives, options) {
        printer.write(message);
        return Ok(Verdict::Invalid);
    }
    if !implicit_nots.is_empty() || directives.last().is_some_and(|last| matches!(last.kind, Kind::Not | Kind::Dag)) {
        directives.push(end_of_input(&sources.checks, directives.last()));
    }
    let input = &sources.input.text[..];
    if input.is_empty() && !options.allow_empty {
        printer.write(format!("FileCheck error: '{}' is empty.\n", sources.input.name));
        return Ok(Verdict::Invalid);
    }
    let reporter = Reporter { options, input, printer, events: Vec::new(), latest_match: 0 };
    let mut checker =
        Checker { input, implicit_nots: &implicit_nots, variables, reporter, program: Default::default() };
    let passed = checker.passes(&directives);
    if options.dump_input >= if passed { DumpInput::Always } else { DumpInput::OnFailure } {
        let Reporter { printer, events, .. } = checker.reporter;
        printer.write(format!("\nInput file: {}\nCheck file: {}\n\n", sources.input.name, sources.checks.name));
        printer.write("-dump-input=help explains the following input dump.\n\n");
        dump::dump(printer, &sources.input, &events, options);
    }
    Ok(if passed { Verdict::Passed } else { Verdict::Failed })
}

/// The directive that ends the range of the last `-NOT`s. Diagnostics place it at the end of the last directive.
fn end_of_input<'a>(checks: &'a Source, last: Option<&Directive<'a>>) -> Directive<'a> {
    let mut rest = &checks.text[last.and_then(|last| checks.offset_of(last.at)).unwrap_or(0)..];
    text::take_line(&mut rest);
    let origin = Origin::Line(checks.position(checks.text.len() - rest.len()).0);
    Directive {
        kind: Kind::EndOfInput,
        prefix: "",
        is_literal: false,
        at: &rest[..0],
        origin,
        pattern: Pattern::default(),
    }
}

fn unused_prefixes(directives: &[Directive], options: &Options) -> Option<String> {
    let is_unused = |prefix: &&str| directives.iter().all(|directive| directive.prefix != *prefix);
    let unused: BTreeSet<&str> = options.check_prefixes().into_iter().filter(is_unused).collect();
    let only_implicit_checks = options.check_prefixes.is_empty() && !options.implicit_check_not.is_empty();
    if unused.is_empty() || only_implicit_checks || (options.allow_unused_prefixes && !directives.is_empty()) {
        return None;
    }
    let list: Vec<String> = unused.iter().map(|prefix| format!("'{prefix}:'")).collect();
    let plural = if list.len() > 1 { "es" } else { "" };
    Some(format!("error: no check strings found with prefix{plural} {}\n", list.join(", ")))
}
