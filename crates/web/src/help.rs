//! How to write a search, a pattern and a list of passes.

use maud::{Markup, html};

use crate::frame::{Page, prose};
use crate::links;

const WORDS: [(&str, &str); 7] = [
    ("memcpy", "A word, in any case"),
    ("refs:nsw refs:nuw", "Files that have both identifiers"),
    ("defs:@main", "A definition"),
    ("uses:@malloc", "The uses of a symbol"),
    ("\"icmp ult\" -path:X86", "A phrase, outside a folder"),
    ("refs:vector*", "Wildcards"),
    ("defs:/[st]mp[0-9]+/ OR defs:entry", "A regex, and alternatives"),
];

const PATTERNS: [(&str, &str); 8] = [
    ("add x, 1", "An instruction, without types and without `%`"),
    ("lshr (shl x, C), C", "An operand that is an instruction. Capitals are constants, and a name means one value"),
    ("add nsw _, _", "A flag. `_` is any value"),
    ("store (load p), p", "A value that is written back"),
    ("icmp ult (getelementptr inbounds p, i), p", "A comparison, also if it is written the other way round"),
    ("udiv x, C if pow2(C)", "A guard, which asks the optimizer's analyses"),
    ("call @malloc, ...", "The callee comes first, and `...` is any further operands"),
    ("{udiv|sdiv} x, y", "Alternatives"),
];

fn table(examples: &[(&str, &str)], link: impl Fn(&str) -> String) -> Markup {
    html! {
        dl.examples { @for (text, meaning) in examples { dt { a href=(link(text)) { code { (text) } } } dd.faint { (prose(meaning)) } } }
    }
}

pub fn examples() -> Markup {
    html! {
        h2 #words { "Searching for words" }
        (table(&WORDS, links::search))
        h2 #patterns { "Searching for patterns" }
        p { "A pattern finds instructions by their data flow. With words as well, it looks only in the files that those select." }
        (table(&PATTERNS, |pattern| links::search_both("", pattern)))
    }
}

pub fn page() -> Page {
    let contents = html! {
        h1 { "Help" }
        (examples())
        ul {
            li { (prose("Operands are in the order of the IR. An opcode alone, such as `freeze`, takes any, and a `phi` lists only its values.")) }
            li { (prose("The name of a value has one or two characters. `@name`, `null`, `undef`, `poison` and numbers are themselves, and `n@(...)` names an instruction.")) }
            li { (prose("`+ - * & | ^ << >>u >>s` and comparisons such as `==` and `<u` may stand between their operands. `(...)!` has only one use.")) }
            li { (prose("A guard joins comparisons and tests with `&&` and `||`: `x >=s 0`, `pow2(C)`, `width(x) == 32`.")) }
        }
        h2 #passes { "Passes" }
        p { (prose("The page of a function takes passes with commas between them, such as `sroa,instcombine`, or a level such as `default<O2>`.")) }
        pre { (inbounds_passes::pass_list()) }
    };
    Page::new("Help", contents)
}

#[test]
fn every_example_parses() {
    WORDS.iter().for_each(|(query, _)| drop(inbounds_search::Query::parse(query).unwrap()));
    PATTERNS.iter().for_each(|(pattern, _)| drop(inbounds_search::Pattern::parse(pattern).unwrap()));
}
