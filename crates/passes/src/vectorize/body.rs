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
    /// By the index of the access. A mask is the last input.
    Load(usize),
    Store(usize),
    /// The inputs are the index and the mask.
    Gather(Gather),
    /// The vector loop ends before the iterations at hand if the input holds in any of them.
    Exit,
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
    pub guard: Guard,
    pub record: Option<Record>,
}

/// What an access does in the iterations in which its instruction does not run.
#[derive(Clone, Copy, PartialEq)]
pub enum Guard {
    /// There are none.
    None,
    /// It runs all the same.
    Speculated,
    Masked,
}

/// A load from `base + offset + index * scale`.
#[derive(Clone, Copy)]
pub struct Gather {
    pub inst: Inst,
    pub base: Value,
    pub offset: i64,
    pub scale: i64,
}

/// A step in bytes that is taken to be the size of an element, which must be checked at run time.
#[derive(PartialEq)]
pub struct UnitStride {
    pub step: Formula,
    pub size: i64,
}

/// For a match that is the finding of a new extreme.
#[derive(Clone, Copy)]
pub struct Rank {
    /// The index of the extreme's phi.
    pub extreme: usize,
    /// Whether the first of several equal extremes counts, and not the last.
    pub takes_first: bool,
}

/// An access to one member of an array of small records. Whole vectors of records are loaded, or stored if all
/// members are.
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
        rank: Option<Rank>,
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
    pub unit_strides: Vec<UnitStride>,
    /// Whether a load reaches up to what the next iteration reads, so that the original loop must get a whole one.
    pub needs_spare_iteration: bool,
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
    /// Which nodes a store, an exit or a carried value needs.
    pub fn needed(&self) -> Vec<bool> {
        let is_effect = |node: &Node| matches!(node.kind, Kind::Store(_) | Kind::Exit | Kind::Partial(_));
        let mut needed: Vec<bool> = self.nodes.iter().map(is_effect).collect();
        for carried in &self.carried {
            if let Carried::Reduction(_, node) | Carried::Delay(node) | Carried::LastMatch { node, .. } = *carried {
                needed[node] = true;
            }
        }
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if needed[index] {
                node.inputs.iter().for_each(|&input| needed[input] = true);
            }
        }
        needed
    }

    pub fn invariant(&self, node: NodeId) -> Option<Value> {
        if let Kind::Invariant(value) = self.nodes[node].kind { Some(value) } else { None }
    }
}
