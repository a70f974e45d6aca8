//! Matches the source of a rule against instructions.

use inbounds_analysis::fold::WIDTH_LIMIT;
use inbounds_ir::{Flags, FloatKind, Inst, Opcode, Type, Value};
use inbounds_rules::{BOOL, Kind, Literal, MAX_NODES, MAX_TYPES, Node, Op, Predicate, Rule, STRICT, TypeClass};

use crate::combine::Combiner;
use crate::edit::Build;

const UNBOUND: u8 = u8::MAX;

pub struct Match {
    pub rule: &'static Rule,
    values: [Value; MAX_NODES],
    bound: u64,
    types: [Type; MAX_TYPES],
    pub predicates: [u8; 2],
    /// The optional flags that all instructions so far had.
    pub optional: Flags,
    /// From the top bit down, whether each commutative node takes its operands the other way round.
    orders: u32,
    orders_read: u32,
}

impl Match {
    pub fn new(rule: &'static Rule, bool_type: Type) -> Match {
        let values = [Value::NONE; MAX_NODES];
        let types = [bool_type; MAX_TYPES];
        let optional = Flags::all();
        Match { rule, values, bound: 0, types, predicates: [UNBOUND; 2], optional, orders: 0, orders_read: 0 }
    }

    pub fn value(&self, node: u8) -> Value {
        self.values[usize::from(node)]
    }

    pub fn is_bound(&self, node: u8) -> bool {
        self.bound >> node & 1 != 0
    }

    pub fn bind(&mut self, node: u8, value: Value) {
        self.values[usize::from(node)] = value;
        self.bound |= 1 << node;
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
        self.orders = 0;
        loop {
            self.bound = 0;
            self.predicates = [UNBOUND; 2];
            self.optional = Flags::all();
            self.orders_read = 0;
            if self.matches(c, self.rule.source, root.into()) && self.infer_types(c) && accept(self) {
                return true;
            }
            // The choices that were never read cannot have caused the failure, so their combinations are skipped.
            let Some(last) = 1_u32.checked_shl(32 - self.orders_read) else { return false };
            let Some(next) = (self.orders & last.wrapping_neg()).checked_add(last) else { return false };
            self.orders = next;
        }
    }

    fn matches(&mut self, c: &Combiner, index: u8, value: Value) -> bool {
        let node = self.rule.node(index);
        if self.is_bound(index) {
            let known = self.value(index);
            return known == value
                || (node.is_constant && value.is_constant() && c.q().lane(known) == c.q().lane(value));
        }
        self.bind(index, value);
        match node.kind {
            Kind::Variable => !node.is_constant || (c.is_immediate(value) && !value.is_undef_or_poison()),
            Kind::Literal(Literal::Real(real)) => {
                let float = c.m.as_float(c.q().lane(value));
                float.is_some_and(|float| float == inbounds_ir::Float::from_f64(float.kind(), real))
            }
            // Widths are compared once the types are known.
            Kind::Literal(Literal::Width(_)) => c.int(value).is_some(),
            Kind::Literal(literal) => c.int(value).is_some_and(|int| literal.to_int(int.width(), |_| 0) == Some(int)),
            Kind::Apply(op) => {
                value.as_inst().is_some_and(|inst| c.rule_op(inst) == Some(op) && self.matches_inst(c, node, op, inst))
            }
            Kind::Test(_) => false,
        }
    }

    #[inline]
    fn matches_inst(&mut self, c: &Combiner, node: &Node, op: Op, inst: Inst) -> bool {
        let mut operation = *c.f.operation(inst);
        let operands = c.rule_operands(inst, op);
        if op.takes_strict() && operands[1] == Value::TRUE {
            operation.flags |= STRICT;
        }
        if !operation.flags.contains(node.flags) || (node.one_use && !c.f.has_one_use(inst)) {
            return false;
        }
        self.optional -= node.optional - operation.flags;
        let mut is_swapped = false;
        if self.rule.tries_both_orders(node) {
            self.orders_read += 1;
            is_swapped = self.orders >> (32 - self.orders_read) & 1 != 0;
        }
        if node.predicate != Predicate::Absent {
            let seen = if is_swapped { operation.swapped() } else { operation };
            let number =
                if seen.opcode == Opcode::ICmp { seen.predicate() as u8 } else { seen.float_predicate() as u8 };
            if let Predicate::Bound { slot, allowed, .. } = node.predicate
                && self.predicates[usize::from(slot)] == UNBOUND
            {
                if allowed >> number & 1 == 0 {
                    return false;
                }
                self.predicates[usize::from(slot)] = number;
            }
            if node.predicate.resolve(seen.opcode, self.predicates) != number {
                return false;
            }
        }
        let position = |at: usize| if is_swapped && at < 2 { 1 - at } else { at };
        node.operands().iter().enumerate().all(|(at, &operand)| self.matches(c, operand, operands[position(at)]))
    }

    fn infer_types(&mut self, c: &Combiner) -> bool {
        let mut settled = 1 << BOOL;
        let bound = self.bound;
        let matched = self.rule.nodes.iter().zip(self.values).enumerate().filter(|(index, _)| bound >> index & 1 != 0);
        for (_, (node, value)) in matched.clone() {
            let ty = c.ty(value);
            if settled >> node.ty & 1 != 0 && self.ty(node.ty) != ty {
                return false;
            }
            settled |= 1 << node.ty;
            self.types[usize::from(node.ty)] = ty;
        }
        matched.into_iter().all(|(_, (node, value))| match node.kind {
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
