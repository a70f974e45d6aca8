//! Scalar evolution: integers and pointers as closed forms over the iterations of loops.
//!
//! The expression of a value equals that value unless it is poison. The flags of a recurrence are read in the same
//! way: where it would wrap, the value that it stands for is poison. So `{0,+,1}<nsw>` and `{0,+,1}` are different
//! expressions, and a pass that turns one into instructions elsewhere must leave the flags out.
//!
//! Everything is computed on demand and kept, so an analysis lasts only as long as its function does not change.

mod arithmetic;
mod bounds;
mod casts;
mod counts;
mod exits;
mod expr;
mod guards;
mod simulate;
mod values;

pub use counts::{Counts, ExitCount};
pub use expr::{Expr, Kind, Node};
use inbounds_ir::{DomTree, Function, HandleMap, Module, Value};
use rustc_hash::FxHashMap;

use crate::loops::{Loop, Loops};
use crate::range::Range;
use crate::{Effort, Query};

/// How deep the analysis of values and loops may nest. Whatever lies deeper is opaque.
const DEPTH_LIMIT: u32 = 40;
/// The most nodes, counted as a tree, in the expression of a value or a count. It bounds every walk.
const SIZE_LIMIT: u32 = 256;
const QUICK_SIZE_LIMIT: u32 = 32;

pub struct Evolution<'a> {
    m: &'a Module,
    f: &'a Function,
    dom: &'a DomTree,
    loops: &'a Loops,
    nodes: HandleMap<Expr, Node>,
    interned: FxHashMap<Node, Expr>,
    sizes: HandleMap<Expr, u32>,
    ranges: HandleMap<Expr, Option<Range>>,
    values: FxHashMap<Value, Expr>,
    /// How many phis stand for themselves while their step is found, and the values analysed meanwhile.
    open_phis: u32,
    provisional: Vec<Value>,
    counts: HandleMap<Loop, counts::State>,
    last_guards: Option<(Loop, std::rc::Rc<guards::Guards>)>,
    /// The trailing zeros of each expression, once they are known.
    zeros: HandleMap<Expr, std::cell::Cell<Option<u32>>>,
    effort: Effort,
    focus: Option<Loop>,
    /// How many loops are being counted.
    open_counts: u32,
    depth: u32,
}

impl<'a> Evolution<'a> {
    pub fn new(m: &'a Module, f: &'a Function, dom: &'a DomTree, loops: &'a Loops) -> Evolution<'a> {
        Evolution {
            m,
            f,
            dom,
            loops,
            nodes: HandleMap::default(),
            interned: FxHashMap::default(),
            sizes: HandleMap::default(),
            ranges: HandleMap::default(),
            values: FxHashMap::default(),
            open_phis: 0,
            provisional: Vec::new(),
            counts: HandleMap::filled(loops.count(), counts::State::Unasked),
            last_guards: None,
            zeros: HandleMap::default(),
            effort: Effort::Thorough,
            focus: None,
            open_counts: 0,
            depth: 0,
        }
    }

    /// A quick analysis looks only at the nearest guards, small expressions and exits of the usual form, and counts no
    /// loop for the sake of another. That takes a fraction of the time.
    pub fn with_effort(self, effort: Effort) -> Evolution<'a> {
        Evolution { effort, ..self }
    }

    fn query(&self) -> Query<'a> {
        Query::new(self.m, self.f).with_dom(self.dom)
    }

    /// `None` once the depth is used up.
    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= DEPTH_LIMIT {
            return None;
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        Some(result)
    }

    /// Takes the phis of all loops as unknown, but for `of` and those around it. What an earlier loop without a count
    /// leaves behind then has an expression that can be computed.
    pub fn with_focus(self, of: Loop) -> Evolution<'a> {
        Evolution { focus: Some(of), ..self }
    }
}
