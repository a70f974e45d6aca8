//! Rules as Rust source: a table, and a decision tree for each operation that picks the rules worth trying.

use std::collections::HashMap;

use crate::{Gate, Kind, Node, Op, Rule, Shape};

/// One order of a rule's outermost operands, with what each must be. `None` accepts anything.
struct Row {
    rule: usize,
    shapes: [Option<Shape>; 3],
}

/// Defines `RULES`, their `GATES` and `fn candidates(Op, [Shape; 3]) -> &'static [u16]`, which keeps the rules' order.
pub fn emit(rules: &[Rule]) -> String {
    let mut out = String::from(
        "use inbounds_ir::{Flags, Intrinsic as I, Opcode as O};\n\
         use inbounds_rules::{Gate, Kind::*, Literal::*, Node, Op::{self, *}, Predicate::*, Rule, Shape::{self, *}, Test::*, TypeClass::*};\n\
         use std::borrow::Cow::Borrowed;\n",
    );
    let mut known = HashMap::new();
    let mut table = String::new();
    for Rule { nodes, source, guards, target, types, created, kept } in rules {
        let mut names = String::new();
        for node in nodes.iter() {
            let next = known.len();
            let number = known.entry(node_text(node)).or_insert_with_key(|text| {
                out += &format!("const N{next}: Node = {text};\n");
                next
            });
            names += &format!("N{number},");
        }
        table += &format!(
            "Rule {{ nodes: Borrowed(&[{names}]), source: {source}, guards: Borrowed(&{guards:?}), target: {target}, \
             types: {types:?}, created: {created}, kept: {kept} }},\n"
        );
    }
    out += &format!("pub static RULES: [Rule; {}] = [\n{table}];\n", rules.len());
    out += &format!("pub static GATES: [Gate; {}] = {:?};\n", rules.len(), Vec::from_iter(rules.iter().map(Gate::of)));

    let mut roots: Vec<(Op, Vec<Row>)> = Vec::new();
    for (index, rule) in rules.iter().enumerate() {
        let root = rule.node(rule.source);
        let Kind::Apply(op) = root.kind else { continue };
        let at = roots.iter().position(|&(root, _)| root == op).unwrap_or_else(|| {
            roots.push((op, Vec::new()));
            roots.len() - 1
        });
        let shapes = std::array::from_fn(|at| shape(rule.node(*root.operands().get(at)?)));
        let (_, rows) = &mut roots[at];
        rows.push(Row { rule: index, shapes });
        if rule.tries_both_orders(root) {
            rows.push(Row { rule: index, shapes: [shapes[1], shapes[0], shapes[2]] });
        }
    }
    out += "pub fn candidates(op: Op, shapes: [Shape; 3]) -> &'static [u16] {\nmatch op {\n";
    for (op, rows) in &roots {
        out += &format!("{} => {},\n", qualified(op), tree(&rows.iter().collect::<Vec<_>>(), 0));
    }
    out + "_ => &[],\n}}\n"
}

fn shape(node: &Node) -> Option<Shape> {
    match node.kind {
        _ if node.is_constant => Some(Shape::Constant),
        Kind::Apply(op) => Some(Shape::Made(op)),
        _ => None,
    }
}

fn tree(rows: &[&Row], operand: usize) -> String {
    if operand == 3 {
        let mut rules: Vec<usize> = rows.iter().map(|row| row.rule).collect();
        rules.dedup();
        return format!("&{rules:?}");
    }
    let branch = |shape: Option<Shape>| {
        let fitting = rows.iter().filter(|row| row.shapes[operand].is_none() || row.shapes[operand] == shape);
        tree(&fitting.copied().collect::<Vec<_>>(), operand + 1)
    };
    let mut seen = Vec::new();
    let mut arms = String::new();
    for shape in rows.iter().filter_map(|row| row.shapes[operand]) {
        if !seen.contains(&shape) {
            seen.push(shape);
            arms += &format!("{} => {},\n", qualified(&shape), branch(Some(shape)));
        }
    }
    if seen.is_empty() { branch(None) } else { format!("match shapes[{operand}] {{\n{arms}_ => {} }}", branch(None)) }
}

fn qualified(value: &impl std::fmt::Debug) -> String {
    let text = format!("{value:?}").replace("inf)", "f64::INFINITY)");
    text.replace("Inst(", "Inst(O::").replace("Call(", "Call(I::").replace("Overflow(", "Overflow(I::")
}

fn node_text(Node { kind, ty, arity, args, flags, optional, predicate, one_use, is_constant }: &Node) -> String {
    format!(
        "Node {{ kind: {}, ty: {ty}, arity: {arity}, args: {args:?}, flags: Flags::from_bits_retain({}), \
         optional: Flags::from_bits_retain({}), predicate: {predicate:?}, one_use: {one_use}, is_constant: {is_constant} }}",
        qualified(kind),
        flags.bits(),
        optional.bits(),
    )
}
