//! `--dump-input`: the input, with a marker under the place of each event.

use std::collections::HashMap;

use crate::directive::{Kind, Origin};
use crate::report::{Event, Outcome};
use crate::source::{Color, Printer, Source};
use crate::{DumpFilter, DumpInput, Options};

pub const HELP: &str = "\
The following description was requested by -dump-input=help.

A dump shows the input between <<<<<< and >>>>>>, with the outcome of each directive under the text concerned.
--dump-input chooses when to dump, --dump-input-filter which lines, and --dump-input-context how many around them.

  - L:     labels line L of the input; the space at its end stands for the newline
  - T:L    labels an outcome of the directive of type T on line L of the check file
  - T:impN labels an outcome of the N-th --implicit-check-not
  - T:L'N  numbers the outcomes, from 0, of a directive that has several
  - ^~~    a match (shown with -v)
  - !~~    a match that is excluded, on the wrong line, or discarded for overlapping another (shown with -vv)
  - X~~    the range of a search that found nothing (for -NOT, shown with -vv)
  - ?      the closest text to a pattern that was not found
  - ...    three lines of dots replace what the filter leaves out
  - colors green for success, red for an error, cyan for a discarded match, magenta for the closest text
";

/// The part of an event that lies on one line. Columns count from 1, and the end is exclusive.
struct Annotation<'e> {
    line: usize,
    columns: std::ops::Range<usize>,
    label: &'e str,
    lead: char,
    note: &'e str,
    color: Color,
    is_first: bool,
    is_error: bool,
}

fn style(outcome: Outcome) -> (char, Color, &'static str) {
    match outcome {
        Outcome::Found => ('^', Color::GREEN, ""),
        Outcome::FoundButExcluded => ('!', Color::RED, "error: no match expected"),
        Outcome::FoundOnWrongLine => ('!', Color::RED, "error: match on wrong line"),
        Outcome::Discarded => ('!', Color::CYAN, "discard: overlaps earlier match"),
        Outcome::Absent => ('X', Color::GREEN, ""),
        Outcome::Missing => ('X', Color::RED, "error: no match found"),
        Outcome::InvalidPattern => ('X', Color::RED, "error: match failed for invalid pattern"),
        Outcome::NearMiss => ('?', Color::MAGENTA, "possible intended match"),
    }
}

fn labels(events: &[Event]) -> Vec<String> {
    let mut totals = HashMap::new();
    let mut labels = Vec::new();
    for Event { directive, .. } in events {
        let kind = directive.kind.suffix().unwrap_or(if directive.kind == Kind::EndOfInput { "eof" } else { "check" });
        let label = match directive.origin {
            Origin::Line(line) => format!("{}:{line}", kind.to_lowercase()),
            Origin::Implicit(number) => format!("not:imp{number}"),
        };
        let total = totals.entry(label.clone()).or_insert(0);
        labels.push((label, *total));
        *total += 1;
    }
    labels
        .into_iter()
        .map(|(label, index)| if totals[&label] > 1 { format!("{label}'{index}") } else { label })
        .collect()
}

fn annotations<'e>(events: &'e [Event], labels: &'e [String], input: &Source) -> Vec<Annotation<'e>> {
    let mut annotations = Vec::new();
    for (event, label) in events.iter().zip(labels) {
        let (lead, color, note) = style(event.outcome);
        let lead = if event.note.is_some() && event.range.is_empty() { ' ' } else { lead };
        let is_error = !matches!(event.outcome, Outcome::Found | Outcome::Absent | Outcome::Discarded);
        let ((first, start), (last, end)) = (input.position(event.range.start), input.position(event.range.end));
        for line in (first..=last).filter(|&line| line == first || line < last || end > 1) {
            let is_first = line == first;
            let (start, lead, note) =
                if is_first { (start, lead, event.note.as_deref().unwrap_or(note)) } else { (1, '~', "") };
            let columns = start..if line == last { end } else { usize::MAX };
            annotations.push(Annotation { line, columns, label, lead, note, color, is_first, is_error });
        }
    }
    annotations.sort_by_key(|annotation| annotation.line);
    annotations
}

pub fn dump(printer: &mut Printer, input: &Source, events: &[Event], options: &Options) {
    let labels = labels(events);
    let annotations = annotations(events, &labels, input);
    let mut lines: Vec<&[u8]> = input.text.split_inclusive(|&byte| byte == b'\n').collect();
    let width = labels.iter().map(String::len).fold(lines.len().to_string().len(), usize::max) + 3;
    lines.resize(lines.len().max(annotations.last().map_or(0, |last| last.line)), b"");

    let by_default = if options.dump_input == DumpInput::Always { DumpFilter::All } else { DumpFilter::Error };
    let filter = options.dump_filter.unwrap_or(by_default);
    let is_selected = |annotation: &&Annotation| match filter {
        DumpFilter::All | DumpFilter::AnnotationFull => true,
        DumpFilter::Annotation => annotation.is_first,
        DumpFilter::Error => annotation.is_first && annotation.is_error,
    };
    let selected: Vec<usize> = annotations.iter().filter(is_selected).map(|annotation| annotation.line).collect();
    let is_shown = |line: usize| {
        let nearest = selected.get(selected.partition_point(|it| it.saturating_add(options.dump_context) < line));
        filter == DumpFilter::All || nearest.is_some_and(|it| it.saturating_sub(options.dump_context) <= line)
    };
    let on_lines = |first: usize, last: usize| {
        &annotations
            [annotations.partition_point(|it| it.line < first)..annotations.partition_point(|it| it.line <= last)]
    };

    const ELLIPSIS_LINES: usize = 3;
    printer.write("Input was:\n<<<<<<\n");
    let numbers: Vec<usize> = (1..=lines.len()).collect();
    for run in numbers.chunk_by(|&first, &second| is_shown(first) == is_shown(second)) {
        if !is_shown(run[0]) && run.len() + on_lines(run[0], run[run.len() - 1]).len() > ELLIPSIS_LINES {
            printer.paint(Color::GRAY, format!("{:>width$}\n", ".").repeat(ELLIPSIS_LINES));
            continue;
        }
        for &number in run {
            let line = lines[number - 1];
            printer.paint(Color::GRAY, format!("{number:>width$}: "));
            printer.write(line.strip_suffix(b"\n").unwrap_or(line));
            printer.write(if line.ends_with(b"\n") { " \n" } else { "\n" });
            on_lines(number, number).iter().for_each(|annotation| annotate(printer, annotation, width, line.len()));
        }
    }
    printer.write(">>>>>>\n");
}

fn annotate(printer: &mut Printer, annotation: &Annotation, label_width: usize, line_length: usize) {
    let Annotation { columns, label, lead, note, .. } = annotation;
    let tail = columns.end.min(line_length + 1).saturating_sub(columns.start + 1);
    let mut row = format!("{label:label_width$}  {}{lead}{}", " ".repeat(columns.start - 1), "~".repeat(tail));
    if !note.is_empty() {
        row += &" ".repeat(line_length.saturating_sub(columns.start + tail) + 1);
        row += note;
    }
    printer.paint(annotation.color, row);
    printer.write("\n");
}
