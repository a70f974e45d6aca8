//! Terms. Equal terms are one handle, so what both functions compute in the same way never reaches the solver.
//!
//! A truth value is a vector of one bit. The table belongs to the thread, which works on one proof at a time.

use std::cell::RefCell;
use std::rc::Rc;

use inbounds_ir::num::Rounding;
use inbounds_ir::{FloatKind, Int};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::simplify::make;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Term(u32);

/// Arithmetic on the bits of IEEE numbers, rounded to nearest. Every NaN that it gives is the preferred one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatOp {
    Add,
    Mul,
    Div,
    Fma,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundEven,
    From(FloatKind),
    FromSigned,
}

impl FloatOp {
    pub fn rounding(self) -> Option<Rounding> {
        Some(match self {
            FloatOp::Floor => Rounding::Down,
            FloatOp::Ceil => Rounding::Up,
            FloatOp::Trunc => Rounding::TowardZero,
            FloatOp::Round => Rounding::NearestAway,
            FloatOp::RoundEven => Rounding::NearestEven,
            _ => return None,
        })
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    Constant(Int),
    /// An input of both functions. With operands, it is an uninterpreted function.
    Input(Rc<str>),
    /// What the language leaves open. Each use of an `undef` one makes it anew.
    Choice {
        number: u32,
        is_undef: bool,
    },
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    SDiv,
    SRem,
    Shl,
    LShr,
    AShr,
    Eq,
    Ult,
    Slt,
    Ite,
    /// The high part comes first.
    Concat,
    Extract {
        low: u32,
    },
    SignExtend,
    Float(FloatOp, FloatKind),
    /// The first operand. The second is the same number, except perhaps for which NaN it is.
    SameNumber,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub args: SmallVec<[Term; 3]>,
    pub width: u32,
    has_undef: bool,
}

#[derive(Default)]
struct Table {
    nodes: Vec<Rc<Node>>,
    handles: FxHashMap<Rc<Node>, Term>,
}

thread_local! {
    static TABLE: RefCell<Table> = RefCell::default();
}

/// Makes all of this thread's terms invalid.
pub fn forget_terms() {
    TABLE.take();
}

pub fn term_count() -> usize {
    TABLE.with_borrow(|table| table.nodes.len())
}

impl Term {
    /// The term as given, with no simplification.
    pub fn intern(op: Op, args: &[Term], width: u32) -> Term {
        TABLE.with_borrow_mut(|table| {
            let has_undef = matches!(op, Op::Choice { is_undef: true, .. })
                || args.iter().any(|arg| table.nodes[arg.index()].has_undef);
            let node = Node { op, args: args.into(), width, has_undef };
            if let Some(&known) = table.handles.get(&node) {
                return known;
            }
            let term = Term(table.nodes.len() as u32);
            let node = Rc::new(node);
            table.nodes.push(node.clone());
            table.handles.insert(node, term);
            term
        })
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn node(self) -> Rc<Node> {
        TABLE.with_borrow(|table| table.nodes[self.index()].clone())
    }

    pub fn width(self) -> u32 {
        self.node().width
    }

    pub fn has_undef(self) -> bool {
        self.node().has_undef
    }

    pub fn as_int(self) -> Option<Int> {
        if let Op::Constant(int) = &self.node().op { Some(int.clone()) } else { None }
    }

    pub fn as_u64(self) -> Option<u64> {
        self.as_int()?.to_u64()
    }

    pub fn is_true(self) -> bool {
        self.as_int().is_some_and(|int| int.is_all_ones())
    }

    pub fn is_false(self) -> bool {
        self.as_int().is_some_and(|int| int.is_zero())
    }

    /// The operands, if the term is an `op` with `N` of them.
    pub fn matching<const N: usize>(self, op: &Op) -> Option<[Term; N]> {
        let node = self.node();
        if node.op == *op { node.args[..].try_into().ok() } else { None }
    }

    pub fn constant(int: Int) -> Term {
        let width = int.width();
        Term::intern(Op::Constant(int), &[], width)
    }

    pub fn int(width: u32, value: u64) -> Term {
        Term::constant(Int::new(width, value))
    }

    pub fn bool(value: bool) -> Term {
        Term::int(1, value.into())
    }

    pub fn input(name: &str, args: &[Term], width: u32) -> Term {
        Term::intern(Op::Input(name.into()), args, width)
    }

    /// A constant of the same width.
    pub fn like(self, value: i64) -> Term {
        Term::constant(Int::from_i64(self.width(), value))
    }

    pub fn binary(self, op: Op, other: Term) -> Term {
        debug_assert_eq!(self.width(), other.width(), "{op:?}");
        let width = if matches!(op, Op::Eq | Op::Ult | Op::Slt) { 1 } else { self.width() };
        make(op, &[self, other], width)
    }

    pub fn equals(self, other: Term) -> Term {
        self.binary(Op::Eq, other)
    }

    pub fn is(self, value: i64) -> Term {
        self.equals(self.like(value))
    }

    pub fn ult(self, other: Term) -> Term {
        self.binary(Op::Ult, other)
    }

    pub fn ule(self, other: Term) -> Term {
        !other.ult(self)
    }

    pub fn slt(self, other: Term) -> Term {
        self.binary(Op::Slt, other)
    }

    pub fn select(self, then: Term, otherwise: Term) -> Term {
        debug_assert_eq!((self.width(), then.width()), (1, otherwise.width()));
        make(Op::Ite, &[self, then, otherwise], then.width())
    }

    pub fn implies(self, other: Term) -> Term {
        !self | other
    }

    pub fn concat(self, low: Term) -> Term {
        make(Op::Concat, &[self, low], self.width() + low.width())
    }

    pub fn extract(self, low: u32, width: u32) -> Term {
        debug_assert!(width > 0 && low + width <= self.width());
        make(Op::Extract { low }, &[self], width)
    }

    pub fn sign(self) -> Term {
        self.extract(self.width() - 1, 1)
    }

    /// Also truncates.
    pub fn zext(self, width: u32) -> Term {
        if width <= self.width() { self.extract(0, width) } else { Term::int(width - self.width(), 0).concat(self) }
    }

    /// Also truncates.
    pub fn sext(self, width: u32) -> Term {
        if width <= self.width() { self.extract(0, width) } else { make(Op::SignExtend, &[self], width) }
    }

    pub fn plus(self, offset: u64) -> Term {
        self + Term::int(self.width(), offset)
    }

    pub fn float(op: FloatOp, kind: FloatKind, args: &[Term]) -> Term {
        make(Op::Float(op, kind), args, kind.bits())
    }

    pub fn same_number(self, plain: Term) -> Term {
        make(Op::SameNumber, &[self, plain], self.width())
    }

    /// For a use that does not tell one NaN from another.
    pub fn number(self) -> Term {
        self.matching(&Op::SameNumber).map_or(self, |[_, plain]| plain)
    }

    /// For a use that looks at the bits, perhaps as those of another type.
    pub fn exact(self) -> Term {
        self.matching(&Op::SameNumber).map_or(self, |[exact, _]| exact)
    }

    pub fn any(terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Term::bool(false), |all, term| all | term)
    }

    pub fn all(terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Term::bool(true), |all, term| all & term)
    }

    /// The terms that a tree of selections chooses among.
    pub fn leaves(self) -> Vec<Term> {
        let (mut pending, mut seen, mut leaves) = (vec![self], FxHashSet::default(), Vec::new());
        while let Some(term) = pending.pop() {
            match term.matching(&Op::Ite) {
                _ if !seen.insert(term) => {}
                Some([_, then, otherwise]) => pending.extend([otherwise, then]),
                None => leaves.push(term),
            }
        }
        leaves
    }

    /// The same tree of selections with other leaves.
    pub fn map_leaves(self, mut map: impl FnMut(Term) -> Term) -> Term {
        let mut done = Substitution::default();
        let mut pending = vec![self];
        while let Some(&term) = pending.last() {
            if done.contains_key(&term) {
                pending.pop();
            } else if let Some([condition, then, otherwise]) = term.matching(&Op::Ite) {
                match (done.get(&then), done.get(&otherwise)) {
                    (Some(&then), Some(&otherwise)) => _ = done.insert(term, condition.select(then, otherwise)),
                    _ => pending.extend([otherwise, then]),
                }
            } else {
                done.insert(term, map(term));
            }
        }
        done[&self]
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl std::ops::$trait for Term {
            type Output = Term;

            fn $method(self, other: Term) -> Term {
                self.binary(Op::$op, other)
            }
        }
    )*};
}

operators! {
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Add add Add, Sub sub Sub, Mul mul Mul, Shl shl Shl,
    Shr shr LShr,
}

impl std::ops::Not for Term {
    type Output = Term;

    fn not(self) -> Term {
        make(Op::Not, &[self], self.width())
    }
}

impl std::ops::BitOrAssign for Term {
    fn bitor_assign(&mut self, other: Term) {
        *self = *self | other;
    }
}

pub type Substitution = FxHashMap<Term, Term>;

/// The parts of `roots` that `enters` accepts, each after its own parts.
pub fn postorder(roots: &[Term], enters: impl Fn(Term) -> bool) -> Vec<Term> {
    let (mut pending, mut seen, mut found) = (roots.to_vec(), FxHashSet::default(), Vec::new());
    while let Some(term) = pending.pop() {
        if enters(term) && seen.insert(term) {
            found.push(term);
            pending.extend(&term.node().args);
        }
    }
    // A term is made after its operands.
    found.sort_unstable();
    found
}

/// Builds `terms`, which are in postorder, anew. `replace` sees each with its new operands.
pub fn rewrite(terms: &[Term], mut replace: impl FnMut(Term, &[Term]) -> Option<Term>) -> Substitution {
    let mut new = Substitution::default();
    for &term in terms {
        let node = term.node();
        let args: SmallVec<[Term; 3]> = node.args.iter().map(|arg| *new.get(arg).unwrap_or(arg)).collect();
        let rebuilt = || if args == node.args { term } else { make(node.op.clone(), &args, node.width) };
        new.insert(term, replace(term, &args).unwrap_or_else(rebuilt));
    }
    new
}

pub fn substitute(roots: &[Term], substitution: &Substitution) -> Vec<Term> {
    let new = rewrite(&postorder(roots, |_| true), |term, _| substitution.get(&term).copied());
    roots.iter().map(|root| new[root]).collect()
}
