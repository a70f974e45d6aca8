//! A compiled rule.

use std::borrow::Cow;

use inbounds_ir::{Flags, FloatPredicate, Int, IntPredicate, Intrinsic, Opcode};

pub const MAX_NODES: usize = 48;
/// Only a pattern has more than three.
pub const MAX_OPERANDS: usize = 6;
pub const MAX_TYPES: usize = 4;
/// The type variable of booleans.
pub const BOOL: u8 = 0;
/// On `abs`, `ctlz` and `cttz`, stands for a second argument of `true`.
pub const STRICT: Flags = Flags::EXACT;

/// A node's operands come before it. A variable is one node, however often it is named.
#[derive(Clone, Debug)]
pub struct Rule {
    pub nodes: Cow<'static, [Node]>,
    pub source: u8,
    pub guards: Cow<'static, [u8]>,
    pub target: u8,
    pub types: [TypeClass; MAX_TYPES],
    /// How many instructions the target adds. At least as many must die.
    pub created: u8,
    /// The nodes of the source that the target keeps alive, as a set of bits.
    pub kept: u64,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Node {
    pub kind: Kind,
    pub ty: u8,
    pub arity: u8,
    pub args: [u8; MAX_OPERANDS],
    /// Required in a source, and set in a target.
    pub flags: Flags,
    /// Set in a target if each node of the source that lists them has them.
    pub optional: Flags,
    pub predicate: Predicate,
    pub one_use: bool,
    /// Whether it depends on constants alone.
    pub is_constant: bool,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    Variable,
    Literal(Literal),
    Apply(Op),
    Test(Test),
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Literal {
    Integer(i32),
    Real(f64),
    SignedMin,
    SignedMax,
    /// The width of a type variable.
    Width(u8),
}

/// What a variable of a search pattern can stand for, and that of a rule cannot.
#[derive(Clone, PartialEq, Debug)]
pub enum Leaf {
    Global(String),
    /// One that is too large for a rule.
    Integer(i128),
    Null,
    Undef,
    Poison,
    /// `...`: any further operands, or none.
    Rest,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    Inst(Opcode),
    Call(Intrinsic),
    /// The second member of what a `with.overflow` intrinsic returns.
    Overflow(Intrinsic),
}

/// What a decision tree asks about an operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shape {
    Made(Op),
    Constant,
    Opaque,
}

/// The guards that are not comparisons.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Test {
    PowerOfTwo,
    PowerOfTwoOrZero,
    Disjoint,
    NotPoison,
    NotUndef,
    /// The type of the first operand has fewer bits than that of the second.
    Narrower,
    /// The complement costs no instruction. This says nothing about the value.
    /// Ones from bit 0 up and zeros above, or zero.
    LowMask,
    Invertible,
    /// The value is not a constant. This says nothing about it either.
    Varies,
    /// Work in the first operand's type may move to that of the second, given the target's registers.
    Prefers,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TypeClass {
    Unused,
    Any,
    Int,
    /// An integer of two bits or more. Arithmetic on booleans becomes logic, so few rules have to care about it.
    Number,
    Float,
}

/// Predicates are numbered as in [`IntPredicate::ALL`] or [`FloatPredicate::ALL`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Predicate {
    Absent,
    Fixed(u8),
    Bound { slot: u8, allowed: u16, inverse: bool, swapped: bool, other_sign: bool },
}

impl Predicate {
    /// The number of the predicate, given those that the variables stand for.
    #[inline]
    pub fn resolve(self, opcode: Opcode, bound: [u8; 2]) -> u8 {
        let Predicate::Bound { slot, inverse, swapped, other_sign, .. } = self else {
            return if let Predicate::Fixed(number) = self { number } else { 0 };
        };
        let number = usize::from(bound[usize::from(slot)]);
        if opcode == Opcode::FCmp {
            let found = FloatPredicate::ALL[number];
            let found = if inverse { found.inverse() } else { found };
            return if swapped { found.swapped() } else { found } as u8;
        }
        let found = IntPredicate::ALL[number];
        let found = if inverse { found.inverse() } else { found };
        let found = if swapped { found.swapped() } else { found };
        (match (other_sign, found.is_signed()) {
            (false, _) => found,
            (true, true) => found.to_unsigned(),
            (true, false) => found.to_signed(),
        }) as u8
    }
}

impl Literal {
    /// The integer, unless it fits `width` bits neither signed nor unsigned.
    #[inline]
    pub fn to_int(self, width: u32, width_of: impl FnOnce(u8) -> u32) -> Option<Int> {
        let value = match self {
            Literal::Integer(value) => i64::from(value),
            Literal::Width(ty) => i64::from(width_of(ty)),
            Literal::SignedMin => return Some(Int::signed_min(width)),
            Literal::SignedMax => return Some(Int::signed_max(width)),
            Literal::Real(_) => return None,
        };
        (width > 32 || (-(1 << (width - 1))..1 << width).contains(&value)).then(|| Int::from_i64(width, value))
    }
}

impl Op {
    /// Whether the first two operands may change places. A comparison then swaps its predicate.
    #[inline]
    pub fn commutes(self) -> bool {
        use Intrinsic::*;
        match self {
            Op::Inst(opcode) => opcode.is_commutative() || matches!(opcode, Opcode::ICmp | Opcode::FCmp),
            Op::Call(intrinsic) => matches!(
                intrinsic,
                SMin | SMax | UMin | UMax | SAddSat | UAddSat | MinNum | MaxNum | Minimum | Maximum | Fma | FMulAdd
            ),
            Op::Overflow(intrinsic) => !matches!(intrinsic, SSubWithOverflow | USubWithOverflow),
        }
    }

    #[inline]
    pub fn takes_strict(self) -> bool {
        matches!(self, Op::Call(Intrinsic::Abs | Intrinsic::Ctlz | Intrinsic::Cttz))
    }

    /// The instruction for a change of width. In a target, an extension may turn out to truncate, and the reverse.
    pub fn for_widths(opcode: Opcode, from: u32, to: u32) -> Option<Opcode> {
        use Opcode::*;
        match opcode {
            ZExt | SExt | Trunc | FpExt | FpTrunc if from == to => None,
            ZExt | SExt if from > to => Some(Trunc),
            Trunc if from < to => Some(ZExt),
            FpExt | FpTrunc => Some(if from < to { FpExt } else { FpTrunc }),
            _ => Some(opcode),
        }
    }
}

impl Node {
    #[inline]
    pub fn operands(&self) -> &[u8] {
        &self.args[..usize::from(self.arity)]
    }
}

impl Rule {
    #[inline]
    pub fn node(&self, index: u8) -> &Node {
        &self.nodes[usize::from(index)]
    }

    /// The nodes that `root` depends on, itself included, as a set of bits.
    pub fn reach(&self, root: u8) -> u64 {
        self.node(root).operands().iter().fold(1 << root, |set, &operand| set | self.reach(operand))
    }

    /// Whether the matcher tries both orders of a node's operands. Constants always stand on the right.
    #[inline]
    pub fn tries_both_orders(&self, node: &Node) -> bool {
        matches!(node.kind, Kind::Apply(op) if op.commutes()) && !self.node(node.args[1]).is_constant
    }
}
