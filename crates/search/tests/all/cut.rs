//! How long lines are shortened.

use inbounds_search::Line;

/// A line of `length` characters with `indent` spaces, whose matches are the `X`s at these places.
fn shown(length: usize, indent: usize, places: &[usize]) -> String {
    let mut text: Vec<u8> = (0..length).map(|at| if at < indent { b' ' } else { b'0' + (at % 10) as u8 }).collect();
    places.iter().for_each(|&at| text[at] = b'X');
    let line = Line { number: 1, text, matches: places.iter().map(|&at| at..at + 1).collect(), function: None };
    let cut = line.cut();
    format!("{}{:?}{}", if cut.before { "…" } else { "" }, cut.range, if cut.after { "…" } else { "" })
}

#[test]
fn each_case_of_the_rule() {
    assert_eq!(shown(100, 2, &[99]), "0..100");
    assert_eq!(shown(101, 0, &[98]), "0..99…");
    assert_eq!(shown(200, 4, &[50]), "…4..102…");
    assert_eq!(shown(300, 0, &[150]), "…74..172…");
    assert_eq!(shown(300, 0, &[20, 290]), "…20..118…");
    assert_eq!(shown(160, 0, &[155]), "…61..160");
    assert_eq!(shown(102, 4, &[101]), "…3..102");
}

#[test]
fn characters_count_and_not_bytes() {
    let line =
        Line { number: 1, text: "é".repeat(101).into(), matches: std::iter::once(0..2).collect(), function: None };
    assert_eq!(line.cut().range, 0..198);
}
