//! Patterns to search for: the source of a rule and its guards, with any opcode and with pointers.

use inbounds_ir::Intrinsic;

use crate::compile::read_guards;
use crate::expand::expand;
use crate::parse::Parser;
use crate::{Kind, Leaf, Literal, Node, Op, Test};

const MAX_BYTES: usize = 1024;

#[derive(Clone, Debug)]
pub struct Pattern {
    /// Nodes of one type have the same `ty`.
    pub nodes: Vec<Node>,
    pub source: u8,
    pub guards: Vec<u8>,
    /// What some of the variables stand for.
    pub leaves: Vec<(u8, Leaf)>,
}

pub struct PatternError {
    /// The pattern, or the choice of its alternatives that is at fault.
    pub text: String,
    /// In characters of that, from 1.
    pub column: usize,
    pub message: String,
}

/// One pattern for each choice of alternatives.
pub fn compile_pattern(text: &str) -> Result<Vec<Pattern>, PatternError> {
    let error = |text: &str, offset: usize, message| PatternError {
        text: text.to_owned(),
        column: text[..offset].chars().count() + 1,
        message,
    };
    if text.len() > MAX_BYTES {
        return Err(error(text, 0, format!("the pattern is longer than the limit of {MAX_BYTES} bytes")));
    }
    let variants = expand(text).map_err(|message| error(text, text.rfind(['{', '[']).unwrap_or(0), message))?;
    let located = |variant: &String| {
        let mut parser = Parser::new(variant);
        compile(&mut parser).map_err(|message| error(variant, variant.len() - parser.latest.len(), message))
    };
    variants.iter().map(located).collect()
}

fn compile(parser: &mut Parser) -> Result<Pattern, String> {
    parser.leaves = Some(Vec::new());
    let source = parser.expression()?;
    if !matches!(parser.node(source).kind, Kind::Apply(_)) {
        return Err("a pattern must be an instruction".into());
    }
    parser.in_source = false;
    let guards = read_guards(parser, source)?;
    parser.expect("")?;
    let mut nodes = std::mem::take(&mut parser.nodes);
    let types = &parser.types;
    if !nodes[usize::from(source) + 1..].iter().all(|node| is_computable(node.kind)) {
        return Err(
            "a guard can use only operators, casts, bit counts, `abs`, minima, maxima and tests of values".into()
        );
    }
    for node in &mut nodes {
        node.ty = types.find(node.ty);
        if let Kind::Literal(Literal::Width(ty)) = &mut node.kind {
            *ty = types.find(*ty);
        }
    }
    Ok(Pattern { nodes, source, guards, leaves: parser.leaves.take().unwrap_or_default() })
}

/// Whether a search can work out such a node from its operands.
pub fn is_computable(kind: Kind) -> bool {
    use Intrinsic::*;
    match kind {
        Kind::Apply(Op::Call(intrinsic)) => matches!(intrinsic, Ctpop | Ctlz | Cttz | Abs | SMin | SMax | UMin | UMax),
        Kind::Apply(Op::Overflow(_)) | Kind::Test(Test::LowMask | Test::Invertible | Test::Prefers) => false,
        _ => true,
    }
}

impl Pattern {
    pub fn node(&self, index: u8) -> &Node {
        &self.nodes[usize::from(index)]
    }

    pub fn leaf(&self, index: u8) -> Option<&Leaf> {
        self.leaves.iter().find_map(|(node, leaf)| (*node == index).then_some(leaf))
    }
}
