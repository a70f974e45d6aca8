//! Matches the source of a rule against instructions.

use std::ops::Deref;

use inbounds_analysis::fold::WIDTH_LIMIT;
use inbounds_ir::{Float, FloatKind, Function, Inst, Type, Value};
use inbounds_rules::{BOOL, Bindings, Kind, Literal, MAX_TYPES, Matcher, Node, Op, Parts, Rule, STRICT, TypeClass};

use crate::combine::Combiner;
use crate::edit::Build;

/// How a rule sees instructions. They are in canonical form, with constants on the right.
struct RuleMatcher<'a> {
    c: &'a Combiner<'a>,
    rule: &'static Rule,
}

impl Matcher for RuleMatcher<'_> {
    #[inline]
    fn function(&self) -> &Function {
        self.c.f
    }

    #[inline]
    fn node(&self, index: u8) -> &Node {
        self.rule.node(index)
    }

    #[inline]
    fn parts<'a>(&'a self, node: &'a Node, op: Op, inst: Inst) -> Option<Parts<'a, impl Deref<Target = [Value]>>> {
        if self.c.rule_op(inst) != Some(op) {
            return None;
        }
        let mut operation = *self.c.f.operation(inst);
        let operands = self.c.rule_operands(inst, op);
        if op.takes_strict() && operands[1] == Value::TRUE {
            operation.flags |= STRICT;
        }
        Some(Parts { operation, operands, nodes: node.operands(), commutes: self.rule.tries_both_orders(node) })
    }

    #[inline]
    fn fits_leaf(&self, index: u8, value: Value) -> bool {
        let c = self.c;
        let node = self.rule.node(index);
        match node.kind {
            Kind::Variable => !node.is_constant || (c.is_immediate(value) && !value.is_undef_or_poison()),
            Kind::Literal(Literal::Real(real)) => {
                c.q().float(value).is_some_and(|float| float == Float::from_f64(float.kind(), real))
            }
            // Widths are compared once the types are known.
            Kind::Literal(Literal::Width(_)) => c.int(value).is_some(),
            Kind::Literal(literal) => c.int(value).is_some_and(|int| literal.to_int(int.width(), |_| 0) == Some(int)),
            Kind::Apply(_) | Kind::Test(_) => false,
        }
    }

    /// Constant vectors may differ in which lanes are poison.
    #[inline]
    fn is_same(&self, node: &Node, bound: Value, value: Value) -> bool {
        bound == value || (node.is_constant && value.is_constant() && self.c.q().lane(bound) == self.c.q().lane(value))
    }
}

pub struct Match {
    pub rule: &'static Rule,
    pub bindings: Bindings,
    types: [Type; MAX_TYPES],
}

impl Match {
    pub fn new(rule: &'static Rule, bool_type: Type) -> Match {
        Match { rule, bindings: Bindings::default(), types: [bool_type; MAX_TYPES] }
    }

    pub fn ty(&self, variable: u8) -> Type {
        self.types[usize::from(variable)]
    }

    /// 0 for what is neither an integer nor a float.
    pub fn width(&self, c: &Combiner, variable: u8) -> u32 {
        let scalar = c.m.scalar_type(self.ty(variable));
        scalar.int_width().or(scalar.float_kind().map(FloatKind::bits)).unwrap_or(0)
    }

    /// Tries each order of the commutative operands until `accept` takes one.
    #[inline]
    pub fn search(&mut self, c: &Combiner, root: Inst, accept: impl Fn(&mut Match) -> bool) -> bool {
        let matcher = RuleMatcher { c, rule: self.rule };
        loop {
            if self.bindings.attempt(&matcher, self.rule.source, root) && self.infer_types(c) && accept(self) {
                return true;
            }
            if !self.bindings.next_order() {
                return false;
            }
        }
    }

    fn infer_types(&mut self, c: &Combiner) -> bool {
        let mut settled = 1 << BOOL;
        for (_, node, value) in self.bindings.of(&self.rule.nodes) {
            let ty = c.ty(value);
            if settled >> node.ty & 1 != 0 && self.ty(node.ty) != ty {
                return false;
            }
            settled |= 1 << node.ty;
            self.types[usize::from(node.ty)] = ty;
        }
        self.bindings.of(&self.rule.nodes).all(|(_, node, value)| match node.kind {
            Kind::Literal(Literal::Width(ty)) => {
                c.int(value).and_then(|int| int.to_u64()) == Some(self.width(c, ty).into())
            }
            _ => true,
        })
    }

    pub fn has_usable_types(&self, c: &Combiner) -> bool {
        self.rule.types.iter().zip(self.types).skip(1).all(|(class, ty)| {
            let scalar = c.m.scalar_type(ty);
            match class {
                TypeClass::Unused | TypeClass::Any => true,
                TypeClass::Int => scalar.int_width().is_some_and(|width| width <= WIDTH_LIMIT),
                TypeClass::Number => scalar.int_width().is_some_and(|width| (2..=WIDTH_LIMIT).contains(&width)),
                // Two doubles have no fixed precision, and `bfloat` is as wide as `half` without being like it.
                TypeClass::Float => {
                    c.has_plain_floats
                        && scalar
                            .float_kind()
                            .is_some_and(|kind| !matches!(kind, FloatKind::PpcDoubleDouble | FloatKind::BFloat))
                }
            }
        })
    }
}
