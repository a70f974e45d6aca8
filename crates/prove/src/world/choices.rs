//! What the language leaves open: `undef`, `freeze`, NaNs, signs of zero and addresses.
//!
//! The new function must be right for all of its choices, and the old one may answer each with any of its own. So each
//! choice of the old function gets a guess, in terms of the new function's, from which the search starts.

use super::{Lane, Side};
use crate::smt::{Op, Substitution, Term, postorder, rewrite};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// An argument that is `undef`, by the place of its scalar among those of all arguments.
    Argument(usize),
    Undef,
    Freeze,
    Nan,
    Address,
    /// A sign of zero, or one of two allowed results.
    Either,
    /// Where two memories differ, if they do. It depends on the choices of both functions.
    Witness,
}

pub struct Choice {
    pub term: Term,
    pub side: Side,
    pub origin: Origin,
    /// For an `undef`, one fixed value of it.
    pub usual: Term,
    pub guess: Option<Term>,
    /// What the new function has in the place where the choice shows.
    pub observed: Option<Term>,
}

#[derive(Default)]
pub struct Choices {
    all: Vec<Choice>,
    /// Whether the old function has a choice that all uses of a value share.
    pub has_shared_choice: bool,
}

fn number_of(term: Term) -> Option<usize> {
    if let Op::Choice { number, .. } = term.node().op { Some(number as usize) } else { None }
}

fn terms_of(lanes: &[Lane]) -> Vec<Term> {
    lanes.iter().flat_map(Lane::terms).collect()
}

impl Choices {
    fn add(&mut self, side: Side, origin: Origin, usual: Term, is_undef: bool) -> Term {
        let term = Term::intern(Op::Choice { number: self.all.len() as u32, is_undef }, &[], usual.width());
        self.all.push(Choice { term, side, origin, usual, guess: None, observed: None });
        term
    }

    pub fn choose(&mut self, side: Side, origin: Origin, width: u32) -> Term {
        self.has_shared_choice |= side == Side::Source && origin != Origin::Address;
        self.add(side, origin, Term::int(width, 0), false)
    }

    pub fn undef(&mut self, side: Side, origin: Origin, usual: Term) -> Term {
        self.add(side, origin, usual, true)
    }

    pub fn get(&self, term: Term) -> Option<&Choice> {
        Some(&self.all[number_of(term)?])
    }

    pub fn set_guess(&mut self, term: Term, guess: Term) {
        self.all[number_of(term).expect("a choice")].guess = Some(guess);
    }

    /// The choices that `roots` depend on, in the order in which they were made.
    pub fn within(&self, roots: &[Term]) -> Vec<&Choice> {
        postorder(roots, |_| true).into_iter().filter_map(|term| self.get(term)).collect()
    }

    pub fn of_target(&self) -> impl Iterator<Item = &Choice> {
        self.all.iter().filter(|choice| choice.side == Side::Target && choice.origin != Origin::Witness)
    }

    fn replace_undef(&mut self, lanes: &[Lane], replace: fn(&mut Choices, usize) -> Term) -> Vec<Lane> {
        let parts = postorder(&terms_of(lanes), Term::has_undef);
        let new: Substitution = rewrite(&parts, |term, _| Some(replace(self, number_of(term)?)));
        lanes.iter().map(|lane| lane.map(|term| *new.get(&term).unwrap_or(&term))).collect()
    }

    fn copy(&mut self, number: usize, is_undef: bool) -> Term {
        let Choice { side, origin, usual, .. } = self.all[number];
        self.add(side, origin, usual, is_undef)
    }

    /// The value as one more use sees it.
    pub fn refreshed(&mut self, lanes: &[Lane]) -> Vec<Lane> {
        self.replace_undef(lanes, |choices, number| choices.copy(number, true))
    }

    /// Any one of the values that it stands for.
    pub fn fixed(&mut self, lanes: &[Lane]) -> Vec<Lane> {
        self.replace_undef(lanes, |choices, number| choices.copy(number, false))
    }

    /// A particular one of the values that it stands for.
    pub fn usual(&mut self, lanes: &[Lane]) -> Vec<Lane> {
        self.replace_undef(lanes, |choices, number| choices.all[number].usual)
    }

    /// Whether `new` refines `old`. An `undef` is looked at twice, since one fixed value cannot stand in for it.
    pub fn refines(&mut self, old: &[Lane], new: &[Lane]) -> Term {
        let looks = if self.has_shared_choice && terms_of(new).into_iter().any(Term::has_undef) { 2 } else { 1 };
        let mut holds = Term::bool(true);
        for _ in 0..looks {
            let (old, new) = (self.fixed(old), self.fixed(new));
            for (old, new) in old.into_iter().zip(new) {
                self.pair_up(&old.terms(), &new.terms(), Some(new.bits));
                holds = holds & old.is_refined_by(new);
            }
        }
        holds
    }

    /// Guesses that the choices in `old` are those of the same origin in `new`, in order.
    pub fn pair_up(&mut self, old: &[Term], new: &[Term], observed: Option<Term>) {
        if self.all.is_empty() {
            return;
        }
        let list = |roots, side| -> Vec<(Term, (Origin, u32))> {
            let found = self.within(roots).into_iter().filter(|choice| choice.side == side);
            found.map(|choice| (choice.term, (choice.origin, choice.term.width()))).collect()
        };
        let has_witness = |&term: &Term| self.within(&[term]).iter().any(|choice| choice.origin == Origin::Witness);
        let observed = observed.filter(|observed| !has_witness(observed));
        let (old, new) = (list(old, Side::Source), list(new, Side::Target));
        for (place, &(term, kind)) in old.iter().enumerate() {
            let choice = &mut self.all[number_of(term).expect("a choice")];
            choice.observed = choice.observed.or(observed.filter(|observed| observed.width() == kind.1));
            let rank = old[..place].iter().filter(|other| other.1 == kind).count();
            let alike: Vec<Term> = new.iter().filter(|other| other.1 == kind).map(|other| other.0).collect();
            let is_even = alike.len() == old.iter().filter(|other| other.1 == kind).count();
            let guess = match kind.0 {
                Origin::Address | Origin::Witness => None,
                Origin::Nan | Origin::Undef if !is_even && choice.observed.is_some() => choice.observed,
                _ => alike.get(rank).or(alike.last()).copied(),
            };
            choice.guess = choice.guess.or(guess);
        }
    }
}
