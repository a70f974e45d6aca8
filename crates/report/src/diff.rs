//! The difference between two states of a function. That values were numbered anew is none.

use inbounds_passes::FlowGraph;
use maud::{Markup, html};
use rustc_hash::FxHashMap;
use similar::{ChangeTag, DiffTag, TextDiff};

const CONTEXT_LINES: usize = 2;

pub struct Diff {
    pub added: usize,
    pub removed: usize,
    pub html: Markup,
}

/// A label gets the sigil that its uses have.
fn lines(graph: &FlowGraph) -> Vec<String> {
    let blocks =
        graph.blocks.iter().flat_map(|block| [format!("%{}:", block.label)].into_iter().chain(block.lines.clone()));
    graph.header.iter().cloned().chain(blocks).chain(["}".into()]).collect()
}

/// Replaces each `%12`, and drops the numbers of `!12` and `#12`.
fn renumber<'a>(mut line: &'a str, mut replace: impl FnMut(&'a str) -> &'a str) -> String {
    let mut result = String::with_capacity(line.len());
    while let Some(start) = line.find(['%', '!', '#']) {
        let end = start + 1 + line[start + 1..].bytes().take_while(u8::is_ascii_digit).count();
        let token = &line[start..end];
        result.extend([
            &line[..start],
            if token.len() > 1 && token.starts_with('%') { replace(token) } else { &token[..1] },
        ]);
        line = &line[end..];
    }
    result + line
}

/// The numbers that a line defines.
fn defined(line: &str) -> Vec<&str> {
    let mut numbers = Vec::new();
    renumber(line, |number| {
        numbers.push(number);
        number
    });
    let is_defined = |number: &&str| line.starts_with("define ") || line.trim_start().as_ptr() == number.as_ptr();
    numbers.into_iter().filter(is_defined).collect()
}

fn compare(keys: &[Vec<String>; 2]) -> Vec<similar::DiffOp> {
    let [old, new] = keys.each_ref().map(|lines| lines.iter().map(String::as_str).collect::<Vec<_>>());
    TextDiff::configure().algorithm(similar::Algorithm::Patience).diff_slices(&old, &new).ops().to_vec()
}

impl Diff {
    pub fn new(old: &FlowGraph, new: &FlowGraph) -> Diff {
        let (old, new) = (lines(old), lines(new));
        // Lines are first paired without their numbers, which tells the new number of each value.
        let mut new_numbers: FxHashMap<_, _> =
            old.iter().flat_map(|line| defined(line)).map(|number| (number, "%gone")).collect();
        for operation in compare(&[&old, &new].map(|lines| lines.iter().map(|line| renumber(line, |_| "%")).collect()))
        {
            if let (DiffTag::Equal | DiffTag::Replace, before, after) = operation.as_tag_tuple() {
                let pairs = old[before].iter().rev().zip(new[after].iter().rev());
                new_numbers.extend(pairs.flat_map(|(before, after)| defined(before).into_iter().zip(defined(after))));
            }
        }
        let operations = compare(&[
            old.iter().map(|line| renumber(line, |number| new_numbers.get(number).unwrap_or(&number))).collect(),
            new.iter().map(|line| renumber(line, |number| number)).collect(),
        ]);
        let count = |tag| {
            operations.iter().flat_map(|op| op.iter_changes(&old, &new)).filter(|change| change.tag() == tag).count()
        };
        let (added, removed) = (count(ChangeTag::Insert), count(ChangeTag::Delete));
        let html = html! {
            pre {
                @for (index, group) in similar::group_diff_ops(operations, CONTEXT_LINES).iter().enumerate() {
                    @if index > 0 { div.faint { "  ⋮" } }
                    @for (tag, before, after) in group.iter().map(|operation| operation.as_tag_tuple()) {
                        @if tag == DiffTag::Equal {
                            @for line in &new[after] { div { "  " (shown(line)) } }
                        } @else {
                            @for line in &old[before] { div.removed { "- " (shown(line)) } }
                            @for line in &new[after] { div.added { "+ " (shown(line)) } }
                        }
                    }
                }
            }
        };
        Diff { added, removed, html }
    }
}

fn shown(line: &str) -> &str {
    line.strip_prefix('%').unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use inbounds_passes::FlowBlock;

    use super::*;

    fn counts(old: &[&str], new: &[&str]) -> (usize, usize) {
        let [old, new] = [old, new].map(|lines| FlowGraph {
            name: "f".into(),
            header: vec!["define i8 @f(i8 %0, i8 %1) {".into()],
            blocks: vec![FlowBlock {
                label: "2".into(),
                lines: lines.iter().map(|line| format!("  {line}")).collect(),
                exits: Vec::new(),
            }],
        });
        let diff = Diff::new(&old, &new);
        (diff.added, diff.removed)
    }

    #[test]
    fn new_numbers_are_no_change() {
        let old = ["%3 = mul i8 %0, 1", "%4 = add i8 %0, %1", "%5 = bitcast i8 %4 to %9", "ret i8 %5, !dbg !7"];
        assert_eq!(counts(&old, &["%3 = add i8 %0, %1", "%4 = bitcast i8 %3 to %9", "ret i8 %4, !dbg !6"]), (0, 1));
    }

    #[test]
    fn another_operand_is_one() {
        assert_eq!(counts(&["%3 = add i8 %0, %1", "ret i8 %3"], &["%3 = add i8 %0, %0", "ret i8 %3"]), (1, 1));
        assert_eq!(counts(&["%3 = add i8 %0, %1", "ret i8 %3"], &["%3 = add i8 %0, %1", "ret i8 %1"]), (1, 1));
    }
}
