//! Values for the inputs and choices of a formula.

use inbounds_ir::Int;
use rustc_hash::FxHashMap;

use super::term::{Op, Substitution, Term, postorder, rewrite};

/// Operands, and the value there.
type Point = (Vec<Term>, Term);

/// The points at which each uninterpreted function is given, with its values. Of equal points, the first counts.
#[derive(Clone, Default)]
pub struct Model {
    functions: FxHashMap<(Op, u32), Vec<Point>>,
}

impl Model {
    /// Gives the function of `term` a value at the point `args`.
    pub fn define(&mut self, term: Term, args: &[Term], value: Term) {
        let node = term.node();
        self.functions.entry((node.op.clone(), node.width)).or_default().push((args.to_vec(), value));
    }

    pub fn redefine(&mut self, variable: Term, value: Term) {
        let node = variable.node();
        self.functions.insert((node.op.clone(), node.width), vec![(Vec::new(), value)]);
    }

    /// The value of the function of `term` at the point `args`.
    pub fn look_up(&self, term: Term, args: &[Term], default: Term) -> Term {
        let node = term.node();
        let Some(points) = self.functions.get(&(node.op.clone(), node.width)) else { return default };
        let is_alike = |point: &[Term]| point.iter().map(|it| it.width()).eq(args.iter().map(|it| it.width()));
        points.iter().rev().filter(|(point, _)| is_alike(point)).fold(default, |rest, (point, value)| {
            Term::all(point.iter().zip(args).map(|(&a, &b)| a.equals(b))).select(*value, rest)
        })
    }

    /// Puts values in the place of all inputs and choices, but for those that `kept` replaces. What has no value is 0.
    pub fn apply(&self, roots: &[Term], kept: &Substitution) -> Vec<Term> {
        let new = rewrite(&postorder(roots, |_| true), |term, args| match term.node().op {
            _ if let Some(&other) = kept.get(&term) => Some(other),
            Op::Input(_) | Op::Choice { .. } => Some(self.look_up(term, args, term.like(0))),
            _ => None,
        });
        roots.iter().map(|root| new[root]).collect()
    }

    pub fn values(&self, roots: &[Term]) -> Vec<Term> {
        self.apply(roots, &Substitution::default())
    }

    pub fn value(&self, term: Term) -> Int {
        self.values(&[term])[0].as_int().expect("all operations fold")
    }

    pub fn holds(&self, term: Term) -> bool {
        self.value(term).is_one()
    }

    /// The points at which the input `name` is given, with its values.
    pub fn points(&self, name: &str, width: u32) -> &[Point] {
        self.functions.get(&(Op::Input(name.into()), width)).map_or(&[], Vec::as_slice)
    }
}
