//! From a file of rules to [`Rule`]s, with the guards and costs that the language adds.

use inbounds_ir::Opcode;

use crate::expand::expand;
use crate::parse::Parser;
use crate::{BOOL, Kind, Node, Rule, Test};

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Error {
    pub line: usize,
    pub message: String,
}

/// A rule, with its text after alternatives are chosen.
#[derive(Clone, Debug)]
pub struct Located {
    pub line: usize,
    pub text: String,
    pub rule: Rule,
}

/// A rule starts in the first column and goes on over indented lines. `;` starts a comment.
pub fn compile_file(text: &str) -> Result<Vec<Located>, Vec<Error>> {
    let mut entries: Vec<(usize, String)> = Vec::new();
    for (line, text) in (1..).zip(text.lines()) {
        let code = text.split(';').next().unwrap_or_default().trim_end();
        match entries.last_mut() {
            _ if code.is_empty() => {}
            Some((_, rule)) if code.starts_with(char::is_whitespace) => rule.extend([" ", code.trim_start()]),
            _ => entries.push((line, code.into())),
        }
    }
    let mut rules = Vec::new();
    let mut errors = Vec::new();
    for (line, entry) in entries {
        let compiled = expand(&entry).and_then(|variants| {
            variants.into_iter().try_for_each(|text| {
                let rule = compile(&text).map_err(|message| format!("{message}, in `{text}`"))?;
                rules.push(Located { line, text, rule });
                Ok(())
            })
        });
        if let Err(message) = compiled {
            errors.push(Error { line, message });
        }
    }
    if errors.is_empty() { Ok(rules) } else { Err(errors) }
}

fn compile(text: &str) -> Result<Rule, String> {
    let mut parser = Parser::new(text);
    let source = parser.expression()?;
    if !matches!(parser.node(source), Node { kind: Kind::Apply(_), is_constant: false, .. }) {
        return Err("the source must be an instruction".into());
    }
    parser.in_source = false;
    let mut guards = Vec::new();
    name_computed_constants(&mut parser, &mut guards)?;
    guards.extend(read_guards(&mut parser, source)?);
    parser.expect("=>")?;
    parser.target_start = parser.nodes.len();
    let target = parser.expression()?;
    parser.unify(source, target)?;
    parser.expect("")?;

    // Each use of `undef` may see another value, so a target must not multiply the uses. Only one arm of a
    // `select` shows in its result.
    for variable in 0..source {
        if matches!(parser.node(variable), Node { kind: Kind::Variable, is_constant: false, .. })
            && uses(&parser.nodes, target, variable, usize::max)
                > uses(&parser.nodes, source, variable, usize::saturating_add)
        {
            guards.push(parser.add(Kind::Test(Test::NotUndef), &[variable])?);
        }
    }
    let Parser { nodes, types: inferred, .. } = parser;
    guards.sort_by_key(|&guard| !nodes[usize::from(guard)].is_constant);
    let types = [crate::TypeClass::Unused; crate::MAX_TYPES];
    let mut rule = Rule { nodes: nodes.into(), source, guards: guards.into(), target, types, created: 0, kept: 0 };
    let matched = rule.reach(source);
    let built = rule.reach(target);
    rule.types = inferred.finish(rule.nodes.to_mut(), matched)?;
    rule.kept = matched & built;
    let is_new = |index: usize| (built & !matched) >> index & 1 != 0;
    rule.created =
        rule.nodes.iter().enumerate().filter(|(index, node)| is_new(*index) && !node.is_constant).count() as u8;
    Ok(rule)
}

/// A computed constant in a source, such as `width - 1`, matches any constant that then proves equal to it.
fn name_computed_constants(parser: &mut Parser, guards: &mut Vec<u8>) -> Result<(), String> {
    let count = parser.nodes.len() as u8;
    for user in 0..count {
        let node = *parser.node(user);
        if node.is_constant {
            continue;
        }
        for &operand in node.operands() {
            let computed = *parser.node(operand);
            if computed.is_constant && computed.arity > 0 {
                let moved = parser.add(Kind::Variable, &[])?;
                *parser.node(moved) = computed;
                *parser.node(operand) = Node { kind: Kind::Variable, arity: 0, ..computed };
                guards.push(parser.binary(Opcode::ICmp, "eq", operand, moved)?);
            }
        }
    }
    Ok(())
}

pub(crate) fn read_guards(parser: &mut Parser, source: u8) -> Result<Vec<u8>, String> {
    let mut guards = Vec::new();
    while parser.eat(if guards.is_empty() { "if" } else { "&&" }) {
        guards.push(guard(parser, source)?);
    }
    Ok(guards)
}

fn guard(parser: &mut Parser, source: u8) -> Result<u8, String> {
    let guard = parser.expression()?;
    let node = *parser.node(guard);
    parser.types.unify(node.ty, BOOL)?;
    if node.operands().iter().any(|&operand| operand > source && !parser.node(operand).is_constant) {
        return Err("a guard can only ask about constants and about values of the source".into());
    }
    Ok(guard)
}

/// How often a variable occurs. `of_arms` joins the counts for the two arms of a `select`.
fn uses(nodes: &[Node], root: u8, variable: u8, of_arms: fn(usize, usize) -> usize) -> usize {
    let node = &nodes[usize::from(root)];
    let count = |operand| uses(nodes, operand, variable, of_arms);
    match (node.kind, node.operands()) {
        (Kind::Apply(crate::Op::Inst(inbounds_ir::Opcode::Select)), &[condition, a, b]) => {
            count(condition) + of_arms(count(a), count(b))
        }
        (_, operands) => usize::from(root == variable) + operands.iter().copied().map(count).sum::<usize>(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn complaint(text: &str) -> String {
        compile_file(text).unwrap_err().remove(0).message
    }

    #[test]
    fn alternatives_multiply() {
        let rules = compile_file("; comment\n{and|or} ([zext|sext] x), ([zext|sext] y)\n  => [zext|sext] (x {&|^} y)");
        assert_eq!(rules.unwrap().iter().map(|found| found.line).collect::<Vec<_>>(), [2; 4]);
    }

    #[test]
    fn a_second_use_needs_a_defined_value() {
        let rule = compile_file("mul x, 2 => add x, x").unwrap().remove(0).rule;
        assert_eq!(rule.node(rule.guards[0]).kind, Kind::Test(Test::NotUndef));
    }

    #[test]
    fn mistakes_are_named() {
        assert!(complaint("add x, 1 => y").contains("`y` is unknown"));
        assert!(complaint("and nsw x, y => x").contains("cannot be `nsw`"));
        assert!(complaint("fadd x, 1 => x").contains("integer and a float"));
        assert!(complaint("add x, y => zext (trunc x)").contains("add `to`"));
        assert!(complaint("{add|sub} x, y => {x|y|x}").contains("2 choices"));
        assert!(complaint(&"(".repeat(10_000)).contains("nested"));
    }
}
