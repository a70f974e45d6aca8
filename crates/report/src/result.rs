//! The last two steps of a function's history: all of its IR, and the machine code, each line of which links to that.

use inbounds_codegen::CodeLine;
use inbounds_passes::FlowGraph;
use maud::{Markup, html};
use rustc_hash::FxHashSet;

/// Longer steps start out folded.
const MAX_UNFOLDED_LINES: usize = 400;

/// Debug records and the later lines of an instruction are indented further, but for the end of a `switch`.
fn starts_instruction(line: &str) -> bool {
    !line.starts_with("   ") && !line.starts_with("  ]")
}

/// `place` tells the function from the others on its page. An error says why there is no code.
pub fn steps(place: usize, graph: &FlowGraph, code: Result<&[CodeLine], String>) -> Markup {
    let all_lines = || graph.blocks.iter().flat_map(|block| &block.lines);
    let instructions: Vec<&str> = all_lines().filter(|line| starts_instruction(line)).map(|line| line.trim()).collect();
    let with_code: FxHashSet<usize> = code.iter().copied().flatten().filter_map(|line| line.origin).collect();
    let mut numbers = 0..;
    html! {
        details.step.result open[instructions.len() <= MAX_UNFOLDED_LINES] {
            summary { b { "The resulting IR" } }
            pre {
                @for line in &graph.header { div { (line) } }
                @for block in &graph.blocks {
                    div { (block.label) ":" }
                    @for line in &block.lines {
                        @match starts_instruction(line).then(|| numbers.next()).flatten() {
                            Some(number) if with_code.contains(&number) => div id={ "ir" (place) "-" (number) } {
                                a href={ "#code" (place) "-" (number) } { (line) }
                            },
                            _ => div { (line) },
                        }
                    }
                }
                div { "}" }
            }
        }
        @match code {
            Ok(code) => (machine_code(place, &instructions, code)),
            Err(cause) => p.idle.faint { "There is no machine code: " (cause) "." },
        }
    }
}

fn machine_code(place: usize, instructions: &[&str], code: &[CodeLine]) -> Markup {
    let mut seen = FxHashSet::default();
    html! {
        details.step.code open[code.len() <= MAX_UNFOLDED_LINES] {
            summary { b { "Machine code" } " " span.faint { "x86-64, beside the IR that it comes from" } }
            @for run in code.chunk_by(|a, b| a.origin == b.origin) {
                @let origin = run[0].origin.and_then(|number| Some((number, instructions.get(number)?)));
                @let id = origin.filter(|origin| seen.insert(origin.0)).map(|origin| format!("code{place}-{}", origin.0));
                div.run id=[id] {
                    pre { @for line in run { @if line.is_label { (line.text) ":\n" } @else { "  " (line.text.replace('\t', " ")) "\n" } } }
                    @match origin {
                        Some((number, text)) => a href={ "#ir" (place) "-" (number) } { (text) },
                        None => span.faint { "on entry" },
                    }
                }
            }
        }
    }
}
