//! One iteration of a loop as a list of operations, in which selects stand for branches.

use inbounds_analysis::scev::Expr;
use inbounds_ir::{Align, Flags, Inst, Intrinsic, Operation, Type, Value};
use smallvec::SmallVec;

use super::reduction::Reduction;
use crate::loops::expand::Formula;

/// An index into [`Body::nodes`].
pub type NodeId = usize;
pub type Inputs = SmallVec<[NodeId; 3]>;

pub struct Node {
    /// The type of one lane.
    pub ty: Type,
    pub kind: Kind,
    pub inputs: Inputs,
}

pub enum Kind {
    Invariant(Value),
    /// A start and a step.
    Counter(Formula, i64),
    /// The partial results of a reduction, by the index of its phi.
    Partial(usize),
    /// The input as it was an iteration earlier, by the index of its phi.
    Delayed(usize),
    /// By the index of the access.
    Load(usize),
    Store(usize),
    Operation(Operation),
    /// The value is an argument that stays scalar, and comes last.
    Call(Intrinsic, Flags, Option<Value>),
}

pub struct Access {
    pub inst: Inst,
    pub is_store: bool,
    pub size: i64,
    pub align: Align,
    /// The address in the first iteration, and the bytes by which it moves.
    pub start: Expr,
    pub address: Formula,
    pub stride: i64,
    /// Whether it also runs in iterations in which `inst` does not.
    pub is_speculated: bool,
    pub record: Option<Record>,
}

/// An access to one member of an array of records, all of whose members are accessed in the same way. Whole vectors of
/// records are then loaded or stored.
#[derive(Clone, Copy)]
pub struct Record {
    pub member: u32,
    pub members: u32,
}

/// The group of accesses that one moves with, and its offset in bytes there.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub group: usize,
    pub offset: i64,
}

/// What a phi of the header is.
pub enum Carried {
    /// With its step.
    Induction(Formula),
    /// With its value at the end of the iteration.
    Reduction(Reduction, NodeId),
    Delay(NodeId),
    /// The value of a progression in the last iteration in which a condition held. The node has the number of that
    /// iteration, counted from one, or zero.
    LastMatch {
        start: Formula,
        step: Formula,
        node: NodeId,
    },
}

/// An index of 32 bits that is taken not to wrap, which must be checked at run time.
#[derive(PartialEq)]
pub struct Index {
    /// The first value, extended to 64 bits.
    pub start: Formula,
    pub step: i64,

    pub is_signed: bool,
}

#[derive(Default)]
pub struct Body {
    pub indices: Vec<Index>,
    /// Each comes after its inputs, and accesses keep their order.
    pub nodes: Vec<Node>,
    pub accesses: Vec<Access>,
    /// One for each phi of the header.
    pub carried: Vec<Carried>,
}

impl Access {
    pub fn is_contiguous(&self) -> bool {
        self.stride.abs() == self.size
    }
}

impl Body {
    pub fn invariant(&self, node: NodeId) -> Option<Value> {
        if let Kind::Invariant(value) = self.nodes[node].kind { Some(value) } else { None }
    }
}
