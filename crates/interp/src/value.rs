//! Values at run time.

use std::rc::Rc;

use inbounds_ir::Int;

use crate::object_id::ObjectId;

/// Why some bits of a value are not known. Each member allows all that the earlier ones do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Doubt {
    /// Some NaN.
    Nan,
    /// Some fixed bits, as `freeze` gives.
    Bits,
    Undef,
    /// Another execution may give poison.
    Poison,
}

#[derive(Debug)]
pub struct Unknown {
    pub mask: Int,
    pub doubt: Doubt,
}

/// An integer, a pointer or the bits of a floating-point number.
#[derive(Clone, Debug)]
pub struct Scalar {
    pub bits: Int,
    /// Covers every bit that could differ in another execution, and perhaps more.
    pub unknown: Option<Rc<Unknown>>,
    /// A pointer's provenance. An integer has one while it holds a whole pointer.
    pub object: ObjectId,
    /// The restricted parameter that a pointer is based on, or 0.
    pub guard: u32,
}

impl Scalar {
    #[inline]
    pub fn new(bits: Int) -> Scalar {
        Scalar { bits, unknown: None, object: ObjectId::NONE, guard: 0 }
    }

    pub fn masked(bits: Int, mask: Int, doubt: Doubt) -> Scalar {
        let mask = if doubt == Doubt::Poison { Int::all_ones(bits.width()) } else { mask };
        let unknown = (!mask.is_zero()).then(|| Rc::new(Unknown { mask, doubt }));
        Scalar { unknown, ..Scalar::new(bits) }
    }

    pub fn any(width: u32, doubt: Doubt) -> Scalar {
        Scalar::masked(Int::zero(width), Int::all_ones(width), doubt)
    }

    #[inline]
    pub fn width(&self) -> u32 {
        self.bits.width()
    }

    #[inline]
    pub fn is_known(&self) -> bool {
        self.unknown.is_none()
    }

    pub fn mask(&self) -> Int {
        self.unknown.as_ref().map_or_else(|| Int::zero(self.width()), |unknown| unknown.mask.clone())
    }

    /// The doubt that the result of a computation on these bits inherits.
    pub fn doubt(&self) -> Doubt {
        self.unknown.as_ref().map_or(Doubt::Bits, |unknown| unknown.doubt.max(Doubt::Bits))
    }

    pub fn is_some_nan(&self) -> bool {
        self.unknown.as_ref().is_some_and(|unknown| unknown.doubt == Doubt::Nan)
    }

    pub fn known_ones(&self) -> Int {
        self.bits.and(&self.mask().not())
    }

    pub fn possible_ones(&self) -> Int {
        self.bits.or(&self.mask())
    }

    /// Applies a function that only moves, copies or drops bits.
    pub fn rearranged(&self, arrange: impl Fn(&Int) -> Int) -> Scalar {
        match &self.unknown {
            None => Scalar::new(arrange(&self.bits)),
            Some(unknown) => Scalar::masked(arrange(&self.bits), arrange(&unknown.mask), self.doubt()),
        }
    }

    pub fn is_null(&self) -> bool {
        self.bits.is_zero() && self.is_known()
    }
}

#[derive(Clone, Debug)]
pub enum Val {
    /// Always one lane: a poison vector or aggregate is a list of these.
    Poison,
    Scalar(Scalar),
    List(Rc<[Val]>),
}

impl Val {
    /// What stands in for `void`, tokens and metadata.
    pub const NOTHING: Val = Val::Poison;

    #[inline]
    pub fn int(width: u32, value: u64) -> Val {
        Int::new(width, value).into()
    }

    #[inline]
    pub fn bool(value: bool) -> Val {
        Val::int(1, value.into())
    }

    pub fn any(width: u32, doubt: Doubt) -> Val {
        Scalar::any(width, doubt).into()
    }

    pub fn pair(first: Val, second: Val) -> Val {
        Val::List(Rc::new([first, second]))
    }

    /// The members of a list, or a scalar itself.
    pub fn lanes(&self) -> &[Val] {
        if let Val::List(members) = self { members } else { std::slice::from_ref(self) }
    }

    /// A scalar counts as a splat.
    pub fn lane(&self, index: usize) -> &Val {
        if let Val::List(members) = self { &members[index] } else { self }
    }

    #[inline]
    pub fn scalar(&self) -> Option<&Scalar> {
        if let Val::Scalar(scalar) = self { Some(scalar) } else { None }
    }

    pub fn any_leaf(&self, test: &impl Fn(&Val) -> bool) -> bool {
        match self {
            Val::List(members) => members.iter().any(|member| member.any_leaf(test)),
            leaf => test(leaf),
        }
    }
}

impl From<Scalar> for Val {
    #[inline]
    fn from(scalar: Scalar) -> Val {
        Val::Scalar(scalar)
    }
}

impl From<Int> for Val {
    #[inline]
    fn from(bits: Int) -> Val {
        Val::Scalar(Scalar::new(bits))
    }
}
