//! Binds the nodes of a source to values. The optimizer's rules and structural search both match this way.

use std::ops::Deref;

use inbounds_ir::{Flags, Function, Inst, Opcode, Operation, Value};

use crate::{Kind, MAX_NODES, Node, Op, Predicate};

/// What the users of [`Bindings`] differ in: rules expect canonical instructions, and a search takes any.
pub trait Matcher {
    fn function(&self) -> &Function;

    fn node(&self, index: u8) -> &Node;

    /// `None` unless `inst` is an `op` with as many operands as `node` asks for.
    fn parts<'a>(&'a self, node: &'a Node, op: Op, inst: Inst) -> Option<Parts<'a, impl Deref<Target = [Value]>>>;

    /// Whether a node can stand for a value that is not taken apart.
    fn fits_leaf(&self, index: u8, value: Value) -> bool;

    /// Whether a node that stands for `bound` can stand for `value` too.
    fn is_same(&self, _node: &Node, bound: Value, value: Value) -> bool {
        bound == value
    }
}

/// An instruction as a node sees it.
pub struct Parts<'a, Operands> {
    pub operation: Operation,
    pub operands: Operands,
    /// The nodes that the first operands must match.
    pub nodes: &'a [u8],
    /// Whether to try the first two operands the other way round too.
    pub commutes: bool,
}

/// The value of each node, for one order of the commutative operands.
pub struct Bindings {
    values: [Value; MAX_NODES],
    /// The nodes that have a value, as a set of bits.
    bound: u64,
    predicates: [Option<u8>; 2],
    /// The optional flags that all instructions so far had.
    pub optional: Flags,
    /// From the top bit down, whether each commutative node takes its operands the other way round.
    orders: u64,
    orders_read: u32,
}

impl Default for Bindings {
    #[inline]
    fn default() -> Bindings {
        Bindings {
            values: [Value::NONE; MAX_NODES],
            bound: 0,
            predicates: [None; 2],
            optional: Flags::all(),
            orders: 0,
            orders_read: 0,
        }
    }
}

impl Bindings {
    /// For a node that is bound.
    #[inline]
    pub fn value(&self, node: u8) -> Value {
        self.values[usize::from(node)]
    }

    #[inline]
    pub fn get(&self, node: u8) -> Option<Value> {
        self.is_bound(node).then(|| self.value(node))
    }

    #[inline]
    pub fn is_bound(&self, node: u8) -> bool {
        self.bound >> node & 1 != 0
    }

    #[inline]
    pub fn bind(&mut self, node: u8, value: Value) {
        self.values[usize::from(node)] = value;
        self.bound |= 1 << node;
    }

    /// Those of `nodes` that are bound, with their indices and values.
    #[inline]
    pub fn of<'a>(&'a self, nodes: &'a [Node]) -> impl Iterator<Item = (u8, &'a Node, Value)> {
        (0..).zip(nodes).filter_map(|(index, node)| Some((index, node, self.get(index)?)))
    }

    /// The number of the predicate that a comparison has under these bindings.
    #[inline]
    pub fn predicate(&self, node: &Node, opcode: Opcode) -> u8 {
        node.predicate.resolve(opcode, self.predicates.map(Option::unwrap_or_default))
    }

    /// Whether `source` matches `root` in the present order. It forgets all earlier bindings.
    #[inline]
    pub fn attempt(&mut self, matcher: &impl Matcher, source: u8, root: Inst) -> bool {
        self.bound = 0;
        self.predicates = [None; 2];
        self.optional = Flags::all();
        self.orders_read = 0;
        self.matches(matcher, source, root.into())
    }

    /// Moves on to the next order after an attempt. If there is none, it goes back to the first and gives `false`.
    #[inline]
    pub fn next_order(&mut self) -> bool {
        // The choices that were never read cannot have caused the failure, so their combinations are skipped.
        let last = 1_u64.unbounded_shl(u64::BITS - self.orders_read);
        self.orders = (self.orders & last.wrapping_neg()).wrapping_add(last);
        self.orders != 0
    }

    #[inline]
    fn read_order(&mut self) -> bool {
        self.orders_read += 1;
        self.orders >> (u64::BITS - self.orders_read) & 1 != 0
    }

    fn matches(&mut self, matcher: &impl Matcher, index: u8, value: Value) -> bool {
        let node = matcher.node(index);
        if let Some(bound) = self.get(index) {
            return matcher.is_same(node, bound, value);
        }
        self.bind(index, value);
        match (node.kind, value.as_inst()) {
            (Kind::Apply(op), Some(inst)) => self.matches_inst(matcher, node, op, inst),
            _ => matcher.fits_leaf(index, value),
        }
    }

    #[inline]
    fn matches_inst(&mut self, matcher: &impl Matcher, node: &Node, op: Op, inst: Inst) -> bool {
        let Some(Parts { operation, operands, nodes, commutes }) = matcher.parts(node, op, inst) else { return false };
        if !operation.flags.contains(node.flags) || (node.one_use && !matcher.function().has_one_use(inst)) {
            return false;
        }
        self.optional -= node.optional - operation.flags;
        let is_swapped = commutes && self.read_order();
        if node.predicate != Predicate::Absent {
            let seen = if is_swapped { operation.swapped() } else { operation };
            if !self.matches_predicate(node, seen) {
                return false;
            }
        }
        let position = |at: usize| if is_swapped && at < 2 { 1 - at } else { at };
        nodes.iter().enumerate().all(|(at, &operand)| self.matches(matcher, operand, operands[position(at)]))
    }

    #[inline]
    fn matches_predicate(&mut self, node: &Node, seen: Operation) -> bool {
        let number = if seen.opcode == Opcode::ICmp { seen.predicate() as u8 } else { seen.float_predicate() as u8 };
        if let Predicate::Bound { slot, allowed, .. } = node.predicate
            && self.predicates[usize::from(slot)].is_none()
        {
            if allowed >> number & 1 == 0 {
                return false;
            }
            self.predicates[usize::from(slot)] = Some(number);
        }
        self.predicate(node, seen.opcode) == number
    }
}
