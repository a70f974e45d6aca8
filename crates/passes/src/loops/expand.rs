//! From expressions of scalar evolution back to instructions. No instruction gets a flag.

use inbounds_analysis::Query;
use inbounds_analysis::scev::{Evolution, Expr, Kind};
use inbounds_ir::{Block, Function, Inst, Int, IntPredicate, Intrinsic, Module, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

use super::nest::{Nest, Shape};
use crate::edit::Build;
use crate::edit::Builder;

/// An expression that has outlived its analysis, and can be computed ahead of a loop without trapping.
#[derive(Clone, PartialEq)]
pub enum Formula {
    Value(Value),
    Unary(Opcode, Type, Box<Formula>),
    /// `Gep` adds bytes to a pointer.
    Binary(Opcode, Box<[Formula; 2]>),
    Extreme(Intrinsic, Box<[Formula; 2]>),
    /// A start and a step in an enclosing loop.
    Counter {
        header: Block,
        preheader: Block,
        parts: Box<[Formula; 2]>,
    },
}

/// Makes formulas for the preheader of one loop.
pub struct Translator<'a, 'b> {
    pub m: &'a Module,
    pub f: &'a Function,
    pub nest: &'a Nest,
    pub scev: &'b mut Evolution<'a>,
    pub shape: Shape,
}

/// A recurrence of the loop at hand whose step is the same on every iteration.
#[derive(Clone, Copy)]
pub struct Progression {
    pub start: Expr,
    pub step: Expr,
}

impl Translator<'_, '_> {
    /// How often the back edge is taken.
    pub fn count(&mut self) -> Option<Expr> {
        self.scev.counts(self.shape.of)?.exact
    }

    /// One more than `count`, in a type that is at least as wide.
    pub fn one_more(&mut self, count: Expr, width: u32) -> Expr {
        let narrow = self.scev.plus(count, 1);
        let zero = self.scev.constant(0, self.scev.width(count));
        // The guard of a loop that counts to `n` shows that `n - 1 + 1` does not wrap.
        if self.scev.width(count) < width && self.scev.holds_ahead_of(self.shape.of, IntPredicate::Ne, narrow, zero) {
            return self.scev.resize(narrow, width, false);
        }
        let wide = self.scev.resize(count, width, false);
        self.scev.plus(wide, 1)
    }

    /// An invariant has a step of zero.
    pub fn progression(&mut self, value: Value) -> Option<Progression> {
        let expr = self.scev.of(value)?;
        self.progression_of(expr)
    }

    pub fn progression_of(&mut self, expr: Expr) -> Option<Progression> {
        let of = self.shape.of;
        match (self.scev.kind(expr), &self.scev.node(expr).operands[..]) {
            (Kind::Recurrence(own, _), &[start, step]) if own == of => Some(Progression { start, step }),
            _ if self.scev.is_invariant(expr, of) => {
                Some(Progression { start: expr, step: self.scev.constant(0, self.scev.width(expr)) })
            }
            _ => None,
        }
    }

    pub fn as_i64(&self, expr: Expr) -> Option<i64> {
        self.scev.as_signed(expr)?.try_into().ok()
    }

    pub fn formula(&mut self, expr: Expr) -> Option<Formula> {
        let expr = self.scev.seen_from(expr, Some(self.shape.of));
        let mut formula = self.scev.is_invariant(expr, self.shape.of).then(|| self.translate(expr))??;
        // It may be a step times a number of iterations. With no iteration, a step that is poison has spoilt nothing.
        if formula.multiplies_variables() {
            self.freeze_values(&mut formula);
        }
        Some(formula)
    }

    fn freeze_values(&self, formula: &mut Formula) {
        match formula {
            &mut Formula::Value(value) if !Query::new(self.m, self.f).is_not_poison(value) => {
                *formula =
                    Formula::Unary(Opcode::Freeze, self.f.type_of(self.m, value), Box::new(Formula::Value(value)));
            }
            Formula::Value(_) => {}
            Formula::Unary(_, _, operand) => self.freeze_values(operand),
            Formula::Binary(_, parts) | Formula::Extreme(_, parts) | Formula::Counter { parts, .. } => {
                parts.iter_mut().for_each(|part| self.freeze_values(part))
            }
        }
    }

    fn constant(&self, bits: u128, like: Expr) -> Formula {
        Formula::Value(self.m.const_int(Int::from_u128(self.scev.width(like), bits)))
    }

    fn translate(&self, expr: Expr) -> Option<Formula> {
        let node = self.scev.node(expr);
        let unary = |opcode| Some(Formula::Unary(opcode, node.ty, Box::new(self.translate(node.operands[0])?)));
        let extreme = |intrinsic, is_sequential: bool| {
            node.operands[1..].iter().try_fold(self.translate(node.operands[0])?, |so_far, &next| {
                let next = self.translate(next)?;
                let next = if is_sequential { Formula::Unary(Opcode::Freeze, node.ty, Box::new(next)) } else { next };
                node.ty.is_int().then(|| Formula::Extreme(intrinsic, Box::new([next, so_far])))
            })
        };
        match node.kind {
            Kind::Constant(bits) => Some(self.constant(bits, expr)),
            Kind::Unknown(value) => (!value.is_undef_or_poison()).then_some(Formula::Value(value)),
            Kind::VScale => None,
            Kind::Trunc => unary(Opcode::Trunc),
            Kind::ZExt => unary(Opcode::ZExt),
            Kind::SExt => unary(Opcode::SExt),
            Kind::PtrToInt => unary(Opcode::PtrToInt),
            Kind::Add => self.sum(&node.operands),
            Kind::Mul => self.product(&node.operands),
            Kind::UDiv => {
                let divisor = self.scev.as_constant(node.operands[1]).filter(|&divisor| divisor != 0)?;
                let (opcode, by) = match divisor.is_power_of_two() {
                    true => (Opcode::LShr, divisor.ilog2().into()),
                    false => (Opcode::UDiv, divisor),
                };
                Some(self.translate(node.operands[0])?.with(opcode, self.constant(by, expr)))
            }
            Kind::UMax => extreme(Intrinsic::UMax, false),
            Kind::SMax => extreme(Intrinsic::SMax, false),
            Kind::UMin => extreme(Intrinsic::UMin, false),
            Kind::SMin => extreme(Intrinsic::SMin, false),
            Kind::SequentialUMin => extreme(Intrinsic::UMin, true),
            Kind::Recurrence(of, _) => {
                let &[start, step] = &node.operands[..] else { return None };
                let loops = &self.nest.loops;
                let preheader = loops.preheader(self.f, of)?;
                if !loops.encloses(of, self.shape.of) {
                    return None;
                }
                let header = Some(loops.header(of)).filter(|&header| !self.f.is_eh_pad(header))?;
                Some(Formula::Counter {
                    header,
                    preheader,
                    parts: Box::new([self.translate(start)?, self.translate(step)?]),
                })
            }
        }
    }

    fn product(&self, factors: &[Expr]) -> Option<Formula> {
        let (&last, rest) = factors.split_last()?;
        rest.iter().rev().try_fold(self.translate(last)?, |product, &factor| {
            Some(match self.scev.as_constant(factor).filter(|bits| bits.is_power_of_two()) {
                Some(power) => product.with(Opcode::Shl, self.constant(power.ilog2().into(), factor)),
                None => product.with(Opcode::Mul, self.translate(factor)?),
            })
        })
    }

    fn sum(&self, terms: &[Expr]) -> Option<Formula> {
        let mut base = None;
        let mut sum = None::<Formula>;
        let mut negated = Vec::new();
        for &term in terms.iter().rev() {
            let node = self.scev.node(term);
            if node.ty.is_ptr() {
                base = Some(self.translate(term)?);
            } else if node.kind == Kind::Mul && self.scev.as_signed(node.operands[0]) == Some(-1) {
                negated.push(self.product(&node.operands[1..])?);
            } else {
                let term = self.translate(term)?;
                sum = Some(if let Some(sum) = sum { sum.with(Opcode::Add, term) } else { term });
            }
        }
        let sum = sum.unwrap_or_else(|| self.constant(0, terms[0]));
        let sum = negated.into_iter().fold(sum, |sum, term| sum.with(Opcode::Sub, term));
        Some(if let Some(base) = base { base.with(Opcode::Gep, sum) } else { sum })
    }
}

impl Formula {
    fn with(self, opcode: Opcode, other: Formula) -> Formula {
        Formula::Binary(opcode, Box::new([self, other]))
    }

    fn multiplies_variables(&self) -> bool {
        let varies = |part: &Formula| !matches!(part, Formula::Value(value) if value.is_constant());
        match self {
            Formula::Value(_) => false,
            Formula::Unary(_, _, operand) => operand.multiplies_variables(),
            Formula::Binary(Opcode::Mul, parts) if parts.iter().all(varies) => true,
            Formula::Binary(_, parts) | Formula::Extreme(_, parts) | Formula::Counter { parts, .. } => {
                parts.iter().any(Formula::multiplies_variables)
            }
        }
    }

    /// The number of instructions.
    pub fn cost(&self) -> usize {
        match self {
            Formula::Value(_) => 0,
            Formula::Unary(_, _, operand) => 1 + operand.cost(),
            Formula::Binary(_, parts) | Formula::Extreme(_, parts) | Formula::Counter { parts, .. } => {
                1 + parts[0].cost() + parts[1].cost()
            }
        }
    }
}

/// `value + amount`, in bytes for a pointer.
pub fn advance(b: &mut Builder, value: Value, amount: Value) -> Value {
    match b.ty(value) {
        ty if ty.is_ptr() => b.build(Operation::gep(Type::I8, ty), &[value, amount]),
        _ => b.binary(Opcode::Add, value, amount),
    }
}

/// Computes formulas at the end of one block, each part once.
pub struct Expander<'a> {
    m: &'a Module,
    block: Block,
    known: Vec<(Formula, Value)>,
}

impl<'a> Expander<'a> {
    pub fn new(m: &'a Module, block: Block) -> Expander<'a> {
        Expander { m, block, known: Vec::new() }
    }

    /// Goes on in a block that the present one dominates.
    pub fn move_to(&mut self, block: Block) {
        self.block = block;
    }

    pub fn builder<'b>(&self, f: &'b mut Function) -> Builder<'b>
    where
        'a: 'b,
    {
        let end = f.terminator(self.block);
        Builder::before(self.m, f, end)
    }

    pub fn expand(&mut self, f: &mut Function, formula: &Formula) -> Value {
        if let Some(found) = self.known.iter().find(|entry| entry.0 == *formula) {
            return found.1;
        }
        let value = match formula {
            Formula::Value(value) => return *value,
            Formula::Unary(opcode, ty, operand) => {
                let operand = self.expand(f, operand);
                self.builder(f).build(Operation::new(*opcode, *ty), &[operand])
            }
            Formula::Binary(opcode, parts) => {
                let [left, right] = parts.each_ref().map(|part| self.expand(f, part));
                let mut b = self.builder(f);
                if *opcode == Opcode::Gep { advance(&mut b, left, right) } else { b.binary(*opcode, left, right) }
            }
            Formula::Extreme(intrinsic, parts) => {
                let parts = parts.each_ref().map(|part| self.expand(f, part));
                let mut b = self.builder(f);
                b.call_intrinsic(*intrinsic, b.ty(parts[0]), &parts).into()
            }
            Formula::Counter { header, preheader, parts } => {
                let mut outer = Expander::new(self.m, *preheader);
                let [start, step] = parts.each_ref().map(|part| outer.expand(f, part));
                self.counter(f, *header, *preheader, start, step).into()
            }
        };
        self.known.push((formula.clone(), value));
        value
    }

    fn counter(&self, f: &mut Function, header: Block, preheader: Block, start: Value, step: Value) -> Inst {
        let ty = f.type_of(self.m, start);
        let top = f.first_non_phi(header);
        let phi = f.insert_phi(header, ty, &[]);
        let operation = if ty.is_ptr() { Operation::gep(Type::I8, ty) } else { Operation::new(Opcode::Add, ty) };
        let next = f.insert(top, operation, &[phi.into(), step]);
        for from in f.predecessors(header).collect::<SmallVec<[Block; 2]>>() {
            f.add_incoming(phi, if from == preheader { start } else { next.into() }, from);
        }
        phi
    }
}
