//! The control-flow graph of a function as text, and in Graphviz's language.

use inbounds_ir::{Block, Function, Module, Opcode, Value};
use inbounds_text::Printer;

/// A function as text, cut into its blocks.
#[derive(PartialEq)]
pub struct FlowGraph {
    /// As it is printed, without the `@`.
    pub name: String,
    /// The lines up to the opening brace.
    pub header: Vec<String>,
    pub blocks: Vec<FlowBlock>,
}

#[derive(PartialEq)]
pub struct FlowBlock {
    /// As it is printed, without the `%`.
    pub label: String,
    pub lines: Vec<String>,
    /// The index of each successor, and when it is taken. That is empty if there is nothing to say.
    pub exits: Vec<(usize, String)>,
}

/// A graph in Graphviz's language, for the caller to write to a file.
pub struct Drawing {
    /// Empty for a function that has only a number.
    pub function: Vec<u8>,
    pub printed_name: String,
    pub dot: String,
}

/// What a drawing shows of each block.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    Labels,
    Instructions,
}

impl FlowGraph {
    pub fn new(m: &Module, f: &Function) -> FlowGraph {
        let mut printer = Printer::alone(m, f);
        let text = printer.function();
        let lines: Vec<&str> = text.lines().collect();
        let (header, body) = lines.split_at(lines.iter().take_while(|line| line.starts_with(';')).count() + 1);
        let mut indexes = f.block_map(0);
        for (index, block) in f.blocks().enumerate() {
            indexes[block] = index;
        }
        let name = printer.value(Value::from(f.id()))[1..].to_owned();
        let describe = |(block, lines): (Block, &[&str])| FlowBlock {
            label: printer.value(block.into())[1..].to_owned(),
            lines: lines.iter().filter(|line| line.starts_with(' ')).map(|&line| line.to_owned()).collect(),
            exits: f.successors(block).map(|to| indexes[to]).zip(conditions(f, block, &mut printer)).collect(),
        };
        let blocks = f.blocks().zip(body.split(|line| line.is_empty())).map(describe).collect();
        FlowGraph { name, header: header.iter().map(|&line| line.to_owned()).collect(), blocks }
    }

    pub(super) fn to_dot(&self, detail: Detail) -> String {
        let title = escape(&format!("CFG for '{}' function", self.name), "\"\\");
        let mut dot = format!("digraph \"{title}\" {{\n\tlabel=\"{title}\";\n\n");
        for (index, block) in self.blocks.iter().enumerate() {
            let mut fields = record_text(&block.label);
            if detail == Detail::Instructions {
                fields += ":\\l|";
                // Graphviz refuses a quoted string of more than 16 kB, but joins any number of them.
                let pieces = block.lines.iter().flat_map(|line| wrap(line));
                for (count, piece) in pieces.enumerate() {
                    fields += if count % 16 == 15 { "\" + \"" } else { "" };
                    fields += &(record_text(&piece) + "\\l");
                }
            }
            let labelled = block.exits.iter().take_while(|(_, condition)| !condition.is_empty()).count();
            let port =
                |(port, (_, condition)): (usize, &(usize, String))| format!("<s{port}>{}", record_text(condition));
            let mut ports: Vec<String> = block.exits[..labelled.min(MAX_PORTS)].iter().enumerate().map(port).collect();
            if labelled > MAX_PORTS {
                ports.push(format!("<s{MAX_PORTS}>..."));
            }
            if !ports.is_empty() {
                fields += &format!("|{{{}}}", ports.join("|"));
            }
            dot += &format!("\tNode{index} [shape=record,fontname=\"Courier\",label=\"{{{fields}}}\"];\n");
            for (port, (target, _)) in block.exits.iter().enumerate() {
                let port = if port < labelled { format!(":s{}", port.min(MAX_PORTS)) } else { String::new() };
                dot += &format!("\tNode{index}{port} -> Node{target};\n");
            }
        }
        dot + "}\n"
    }
}

/// Further cases of a switch share one field of the node.
const MAX_PORTS: usize = 64;

/// Longer lines are continued, or one call would make its block as wide as the page.
const LINE_WIDTH: usize = 100;

fn wrap(line: &str) -> Vec<String> {
    let characters: Vec<char> = line.chars().collect();
    let piece =
        |(index, piece)| if index == 0 { "" } else { "    ..." }.to_owned() + &String::from_iter::<&[char]>(piece);
    characters.chunks(LINE_WIDTH).enumerate().map(piece).collect()
}

fn record_text(text: &str) -> String {
    escape(text, "\"\\{}<>|")
}

fn escape(text: &str, special: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped += "&amp;",
            _ if special.contains(character) => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// What selects each successor, without end.
fn conditions(f: &Function, block: Block, printer: &mut Printer) -> impl Iterator<Item = String> + use<> {
    let terminator = f.terminator(block);
    let known: Vec<String> = match f.opcode(terminator) {
        Opcode::CondBr => vec!["T".into(), "F".into()],
        Opcode::Invoke => vec!["normal".into(), "unwind".into()],
        Opcode::Switch => {
            ["def".into()].into_iter().chain(f.cases(terminator).map(|(case, _)| printer.value(case))).collect()
        }
        _ => Vec::new(),
    };
    known.into_iter().chain(std::iter::repeat(String::new()))
}
