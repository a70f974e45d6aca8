//! Handles: a value is a tagged `u32`, and small integers live in the handle itself.

use crate::{Md, Type};

/// A small number that stands for something, counted from 0.
pub trait Handle: Copy {
    fn index(self) -> usize;
}

macro_rules! dense_id {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub struct $name(pub(crate) u32);

        impl $name {
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }

            #[inline]
            pub fn from_index(index: usize) -> Self {
                Self(index as u32)
            }
        }

        impl $crate::Handle for $name {
            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

dense_id! {
    /// An instruction of one function.
    Inst;
    /// A basic block of one function.
    Block;
    /// A function, variable, alias or ifunc of one module.
    GlobalId;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(u32);

const TAG_SHIFT: u32 = 28;

pub(crate) mod tag {
    pub const INST: u32 = 0;
    pub const ARG: u32 = 1;
    pub const BLOCK: u32 = 2;
    pub const NONE: u32 = 3;
    pub const NODE: u32 = 4;
    pub const STRING: u32 = 5;
    pub const GLOBAL: u32 = 6;
    /// This and the next three tags index the table of constants.
    pub const CONSTANT: u32 = 7;
    pub const ZERO: u32 = 8;
    pub const UNDEF: u32 = 9;
    pub const POISON: u32 = 10;
    /// From here on, one tag for each of `SMALL_WIDTHS`.
    pub const SMALL_INT: u32 = 11;
}

const SMALL_WIDTHS: [u32; 5] = [1, 8, 16, 32, 64];

impl Value {
    /// No value: a placeholder for an operand that is filled in later, and the empty slot of dense maps.
    pub const NONE: Value = Value::new(tag::NONE, 0);
    pub const FALSE: Value = Value::new(tag::SMALL_INT, 0);
    pub const TRUE: Value = Value::new(tag::SMALL_INT, (1 << TAG_SHIFT) - 1);

    #[inline]
    pub(crate) const fn new(tag: u32, payload: u32) -> Value {
        Value(tag << TAG_SHIFT | payload)
    }

    #[inline]
    pub(crate) const fn tag(self) -> u32 {
        self.0 >> TAG_SHIFT
    }

    #[inline]
    pub(crate) const fn payload(self) -> u32 {
        self.0 & ((1 << TAG_SHIFT) - 1)
    }

    /// The bits of the handle, for hashing. For constants they differ between runs.
    #[inline]
    pub fn raw(self) -> u32 {
        self.0
    }

    #[inline]
    pub fn arg(index: usize) -> Value {
        Value::new(tag::ARG, index as u32)
    }

    #[inline]
    pub fn bool(value: bool) -> Value {
        if value { Value::TRUE } else { Value::FALSE }
    }

    /// A metadata string as an argument of a call.
    pub fn metadata_string(text: crate::Sym) -> Value {
        Value::new(tag::STRING, text.index() as u32)
    }

    /// `value` is already sign-extended from `width` bits.
    #[inline]
    pub(crate) fn encode_small_int(width: u32, value: i64) -> Option<Value> {
        let class = match width {
            1 => 0,
            8 => 1,
            16 => 2,
            32 => 3,
            64 => 4,
            _ => return None,
        };
        let fits = (-(1 << (TAG_SHIFT - 1))..1 << (TAG_SHIFT - 1)).contains(&value);
        fits.then_some(Value::new(tag::SMALL_INT + class, value as u32 & ((1 << TAG_SHIFT) - 1)))
    }

    /// The type and signed value of an integer that is held in the handle.
    #[inline]
    pub(crate) fn decode_small_int(self) -> Option<(Type, i64)> {
        let width = SMALL_WIDTHS.get(self.tag().wrapping_sub(tag::SMALL_INT) as usize)?;
        Some((Type::int(*width), i64::from((self.0 << (32 - TAG_SHIFT)) as i32 >> (32 - TAG_SHIFT))))
    }

    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        (self.tag() == tag::INST).then_some(Inst(self.0))
    }

    #[inline]
    pub fn as_arg(self) -> Option<usize> {
        (self.tag() == tag::ARG).then_some(self.payload() as usize)
    }

    #[inline]
    pub fn as_block(self) -> Option<Block> {
        (self.tag() == tag::BLOCK).then_some(Block(self.payload()))
    }

    #[inline]
    pub fn as_global(self) -> Option<GlobalId> {
        (self.tag() == tag::GLOBAL).then_some(GlobalId(self.payload()))
    }

    pub fn as_node(self) -> Option<Md> {
        (self.tag() == tag::NODE).then(|| Md::from_index(self.payload()))
    }

    pub fn as_metadata_string(self) -> Option<crate::Sym> {
        (self.tag() == tag::STRING).then_some(crate::Sym::from_raw(self.payload()))
    }

    #[inline]
    pub fn as_bool(self) -> Option<bool> {
        (self.tag() == tag::SMALL_INT).then_some(self != Value::FALSE)
    }

    /// An integer that is held in the handle, and so needs no table.
    #[inline]
    pub fn is_small_int(self) -> bool {
        self.tag() >= tag::SMALL_INT
    }

    #[inline]
    pub fn is_none(self) -> bool {
        self == Value::NONE
    }

    /// An instruction, an argument or a block: the values that have use lists.
    #[inline]
    pub fn is_local(self) -> bool {
        self.tag() <= tag::BLOCK
    }

    /// Any constant, globals and inline assembly included.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.tag() >= tag::GLOBAL
    }

    /// A constant that may refer to other constants or to globals, without being a global itself.
    #[inline]
    pub fn may_have_parts(self) -> bool {
        self.tag() == tag::CONSTANT
    }

    /// The constant of any type whose bits are all zero.
    #[inline]
    pub fn is_zero(self) -> bool {
        self.tag() == tag::ZERO || (self.tag() >= tag::SMALL_INT && self.payload() == 0)
    }

    #[inline]
    pub fn is_undef(self) -> bool {
        self.tag() == tag::UNDEF
    }

    #[inline]
    pub fn is_poison(self) -> bool {
        self.tag() == tag::POISON
    }

    #[inline]
    pub fn is_undef_or_poison(self) -> bool {
        self.is_undef() || self.is_poison()
    }
}

impl From<Inst> for Value {
    #[inline]
    fn from(inst: Inst) -> Value {
        Value(inst.0)
    }
}

impl From<Block> for Value {
    #[inline]
    fn from(block: Block) -> Value {
        Value::new(tag::BLOCK, block.0)
    }
}

impl From<GlobalId> for Value {
    #[inline]
    fn from(global: GlobalId) -> Value {
        Value::new(tag::GLOBAL, global.0)
    }
}

impl From<Md> for Value {
    fn from(node: Md) -> Value {
        Value::new(tag::NODE, node.index() as u32)
    }
}

impl PartialEq<Inst> for Value {
    #[inline]
    fn eq(&self, inst: &Inst) -> bool {
        self.0 == inst.0
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        const NAMES: [&str; 11] =
            ["inst", "arg", "block", "none", "node", "string", "global", "constant", "zero", "undef", "poison"];
        match self.decode_small_int() {
            Some((ty, value)) => write!(out, "i{} {value}", ty.int_width().unwrap_or(0)),
            None => write!(out, "{}{}", NAMES[self.tag() as usize], self.payload()),
        }
    }
}
