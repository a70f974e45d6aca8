//! Interned expressions, their order, and how they depend on loops.

use std::cmp::Ordering;

use inbounds_ir::{Flags, Handle, Type, Value};
use smallvec::SmallVec;

use super::{Evolution, QUICK_SIZE_LIMIT, SIZE_LIMIT};
use crate::known_bits::{low_mask, sign_extend};
use crate::loops::Loop;

/// Expressions of one analysis are equal exactly if they have the same form.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Expr(u32);

impl Handle for Expr {
    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

pub(super) type Operands = SmallVec<[Expr; 4]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    Constant(u128),
    VScale,
    Trunc,
    ZExt,
    SExt,
    Add,
    Mul,
    UDiv,
    /// Starts at its first operand, and in each iteration of the loop adds the recurrence of the other operands. Only
    /// one with two operands has flags, which are `NUW` and `NSW`.
    Recurrence(Loop, Flags),
    UMax,
    SMax,
    UMin,
    SMin,
    /// A minimum that does not look at the operands after a zero, which may be poison.
    SequentialUMin,
    PtrToInt,
    Unknown(Value),
}

impl Kind {
    fn rank(self) -> u8 {
        match self {
            Kind::Constant(_) => 0,
            Kind::VScale => 1,
            Kind::Trunc => 2,
            Kind::ZExt => 3,
            Kind::SExt => 4,
            Kind::Add => 5,
            Kind::Mul => 6,
            Kind::UDiv => 7,
            Kind::Recurrence(..) => 8,
            Kind::UMax => 9,
            Kind::SMax => 10,
            Kind::UMin => 11,
            Kind::SMin => 12,
            Kind::SequentialUMin => 13,
            Kind::PtrToInt => 14,
            Kind::Unknown(_) => 15,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Node {
    pub kind: Kind,
    /// An integer or a pointer. A sum is a pointer if one of its terms is.
    pub ty: Type,
    pub operands: Operands,
}

/// A recurrence with a step that is the same in every iteration.
#[derive(Clone, Copy)]
pub(super) struct Affine {
    pub start: Expr,
    pub step: Expr,
    pub of: Loop,
    pub flags: Flags,
}

impl Evolution<'_> {
    pub(super) fn intern(&mut self, kind: Kind, ty: Type, operands: &[Expr]) -> Expr {
        let node = Node { kind, ty, operands: operands.into() };
        *self.interned.entry(node).or_insert_with_key(|node| {
            self.sizes.push(operands.iter().fold(1, |size: u32, operand| size.saturating_add(self.sizes[*operand])));
            self.ranges.push(None);
            self.zeros.push(None.into());
            self.nodes.push(node.clone());
            Expr(self.nodes.values().len() as u32 - 1)
        })
    }

    pub fn node(&self, expr: Expr) -> &Node {
        &self.nodes[expr]
    }

    pub fn kind(&self, expr: Expr) -> Kind {
        self.node(expr).kind
    }

    pub(super) fn operands(&self, expr: Expr) -> Operands {
        self.node(expr).operands.clone()
    }

    pub(super) fn is_small(&self, expr: Expr) -> bool {
        self.sizes[expr] <= SIZE_LIMIT
    }

    pub(super) fn fits_value(&self, expr: Expr) -> bool {
        self.sizes[expr] <= if self.effort.is_quick() { QUICK_SIZE_LIMIT } else { SIZE_LIMIT }
    }

    /// For a pointer, the width of its offsets.
    pub fn width(&self, expr: Expr) -> u32 {
        let ty = self.node(expr).ty;
        ty.int_width().unwrap_or_else(|| self.m.index_width(ty))
    }

    /// The low `width` bits of `bits`.
    pub fn constant(&mut self, bits: u128, width: u32) -> Expr {
        self.intern(Kind::Constant(bits & low_mask(width)), Type::int(width), &[])
    }

    pub(super) fn constant_like(&mut self, value: i128, like: Expr) -> Expr {
        self.constant(value as u128, self.width(like))
    }

    pub fn as_constant(&self, expr: Expr) -> Option<u128> {
        if let Kind::Constant(bits) = self.kind(expr) { Some(bits) } else { None }
    }

    pub fn as_signed(&self, expr: Expr) -> Option<i128> {
        self.as_constant(expr).map(|bits| sign_extend(bits, self.width(expr)))
    }

    pub(super) fn as_affine(&self, expr: Expr) -> Option<Affine> {
        match (self.kind(expr), &self.node(expr).operands[..]) {
            (Kind::Recurrence(of, flags), &[start, step]) => Some(Affine { start, step, of, flags }),
            _ => None,
        }
    }

    /// Orders by form, with constants first.
    pub(super) fn order(&self, a: Expr, b: Expr) -> Ordering {
        if a == b {
            return Ordering::Equal;
        }
        let left = self.node(a);
        let right = self.node(b);
        // The handles of constants differ between runs, so those without a name rank by when they were first met.
        let place = |value: Value, expr: Expr| match (value.as_arg(), value.as_global(), value.as_inst()) {
            (_, Some(global), _) => (0, self.m.name(global), expr.index()),
            (Some(index), ..) => (2, &[][..], index),
            (.., Some(inst)) => (3, &[][..], inst.index()),
            _ => (1, &[][..], expr.index()),
        };
        let by_kind = match (left.kind, right.kind) {
            (Kind::Constant(x), Kind::Constant(y)) => x.cmp(&y),
            (Kind::Recurrence(x, own), Kind::Recurrence(y, other)) => y.cmp(&x).then(own.bits().cmp(&other.bits())),
            (Kind::Unknown(x), Kind::Unknown(y)) => place(x, a).cmp(&place(y, b)),
            (x, y) => x.rank().cmp(&y.rank()),
        };
        by_kind.then(left.operands.len().cmp(&right.operands.len())).then_with(|| {
            let differing = left.operands.iter().zip(&right.operands).find(|(x, y)| x != y);
            differing.map_or_else(|| self.width(a).cmp(&self.width(b)), |(&x, &y)| self.order(x, y))
        })
    }

    /// Whether any node of the expression passes `test`.
    pub fn has_part(&self, expr: Expr, test: &impl Fn(Kind) -> bool) -> bool {
        test(self.kind(expr)) || self.node(expr).operands.iter().any(|&operand| self.has_part(operand, test))
    }

    /// Whether the expression has its value before the loop is entered, and keeps it.
    pub fn is_invariant(&self, expr: Expr, of: Loop) -> bool {
        let header = self.loops.header(of);
        !self.has_part(expr, &|kind| match kind {
            Kind::Recurrence(other, _) => other == of || !self.dom.dominates(self.loops.header(other), header),
            Kind::Unknown(value) => !self.dom.is_available_in(self.f, value, header),
            _ => false,
        })
    }

    /// Makes the expression anew from what `map` gives for its operands.
    pub(super) fn rebuild(&mut self, expr: Expr, mut map: impl FnMut(&mut Self, Expr) -> Expr) -> Expr {
        let old = self.operands(expr);
        let new: Operands = old.iter().map(|&operand| map(self, operand)).collect();
        if new == old || !new.iter().all(|&operand| self.is_small(operand)) {
            return expr;
        }
        let width = self.width(expr);
        match self.kind(expr) {
            Kind::Trunc => self.resize(new[0], width, false),
            Kind::ZExt => self.resize(new[0], width, false),
            Kind::SExt => self.resize(new[0], width, true),
            Kind::Add => self.sum(&new),
            Kind::Mul => self.product(&new),
            Kind::UDiv => self.quotient(new[0], new[1]),
            Kind::Recurrence(of, flags) => self.recurrence(&new, of, flags),
            Kind::UMax | Kind::SMax | Kind::UMin | Kind::SMin => self.extreme(self.kind(expr), &new),
            Kind::SequentialUMin => self.sequential_min(new[0], new[1]),
            Kind::Constant(_) | Kind::VScale | Kind::PtrToInt | Kind::Unknown(_) => expr,
        }
    }
}
