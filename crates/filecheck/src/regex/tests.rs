use std::collections::BTreeSet;

use super::*;

fn find(pattern: &str, text: &str) -> Result<Option<Match>, TooCostly> {
    let mut program = Program::default();
    program.push_nodes(&parse(pattern.as_bytes(), &mut 0, false).unwrap());
    program.find(text.as_bytes())
}

#[test]
fn groups_take_the_longest_text_from_the_left() {
    let found = find("(a|ab)(c|bcd)(d*)", "abcd").unwrap().unwrap();
    assert_eq!([found.group(1), found.group(2), found.group(3)], [0..2, 2..3, 3..4]);
}

#[test]
fn back_references_shorten_a_group() {
    assert_eq!(find(r"(a+)b\1c", "aaabaac").unwrap().unwrap().range, 1..7);
}

#[test]
fn nested_repetitions_do_not_explode() {
    let text = "a".repeat(200_000);
    assert!(find("(a*)*(a|aa)+[bc]", &text).unwrap().is_none());
    assert_eq!(find("(a|b)*", &text).unwrap().unwrap().range, 0..text.len());
}

#[test]
fn limits_are_errors() {
    assert!(find("(((a{200}){200}){200}){200}", "a").is_err());
    assert!(parse("(".repeat(100_000).as_bytes(), &mut 0, false).is_err());
}

/// The definition of matching: every position at which `nodes` can end.
fn ends(nodes: &[Node], text: &[u8], starts: BTreeSet<usize>) -> BTreeSet<usize> {
    nodes.iter().fold(starts, |starts, node| match node {
        Node::Byte(byte) => starts.iter().filter(|&&at| text.get(at) == Some(byte)).map(|at| at + 1).collect(),
        Node::Set(set) => {
            starts.iter().filter(|&&at| text.get(at).is_some_and(|&it| set.contains(it))).map(|at| at + 1).collect()
        }
        Node::Anchor(_) => starts.into_iter().filter(|&at| text.get(at).is_none_or(|&it| it == b'\n')).collect(),
        Node::Group(_, body) => ends(body, text, starts),
        Node::Alternatives(branches) => branches.iter().flat_map(|it| ends(it, text, starts.clone())).collect(),
        Node::Repeat { body, min, max } => {
            let again = |at: &BTreeSet<usize>| Some(ends(std::slice::from_ref(body), text, at.clone()));
            let rounds = std::iter::successors(Some(starts), again).take(max.unwrap_or(12) as usize + 1);
            rounds.skip(*min as usize).flatten().collect()
        }
        Node::BackReference(_) => unreachable!("not generated"),
    })
}

#[test]
fn random_patterns_match_leftmost_longest() {
    let mut seed = 1u64;
    let mut pick = |choices: &[&'static str]| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        choices[(seed >> 33) as usize % choices.len()]
    };
    let tokens = ["a", "a", "b", "ab", ".", "[^a]", "\n", "(", "(", ")", ")", "|", "*", "+", "?", "{1,2}", "{0}", "$"];
    let mut compared = 0;
    for round in 0..40_000 {
        let pattern: String = (0..2 + round % 7).map(|_| pick(&tokens)).collect();
        let Ok(nodes) = parse(pattern.as_bytes(), &mut 0, false) else { continue };
        let text: String = (0..9).map(|_| pick(&["a", "a", "b", "b", "\n"])).collect();
        let longest = |start| ends(&nodes, text.as_bytes(), [start].into()).last().map(|&end| start..end);
        let found = find(&pattern, &text).unwrap().map(|found| found.range);
        assert_eq!(found, (0..=text.len()).find_map(longest), "{pattern:?} on {text:?}");
        compared += 1;
    }
    assert!(compared > 3000);
}

#[test]
fn a_long_line_of_matches_is_read_once() {
    let text = "a".repeat(1 << 22);
    let mut program = Program::default();
    program.push_nodes(&parse(b"aa.", &mut 0, false).unwrap());
    for start in 0..100_000 {
        assert_eq!(program.find(&text.as_bytes()[start..]).unwrap().unwrap().range, 0..3);
    }
}
