//! Looks for an input on which a formula holds for all choices of the old function.
//!
//! The solver sees only instances of it, with a term in the place of each such choice. If no input satisfies them all,
//! there is none. Otherwise a second question asks for choices that answer the input that was found, and those give the
//! next instance.

use crate::refinement::Problem;
use crate::smt::{Answer, Model, Session, Substitution, Term, postorder, rewrite, substitute};
use crate::world::{Origin, Side};

const MAX_ROUNDS: usize = 6;

/// How many terms are tried for one choice.
const MAX_CANDIDATES: usize = 8;

pub enum Found {
    /// The model also has the old function's choices in the first instance.
    Input(Model),
    Nothing,
    /// With the reason.
    Unknown(String),
}

struct Search<'a> {
    problem: &'a mut Problem,
    formula: Term,
    /// The old function's choices, and the places at which memories are compared.
    choices: Vec<Term>,
    witnesses: Vec<Term>,
    /// What the choices must satisfy.
    layout: Vec<Term>,
    /// Each with its own witnesses.
    instances: Vec<Substitution>,
    conjunction: Term,
}

/// `wish` is what a model should satisfy if it can.
pub fn search(problem: &mut Problem, session: &mut Session, formula: Term, wish: Option<Term>) -> Found {
    if formula.is_false() {
        return Found::Nothing;
    }
    let is_address = |choice: &&crate::world::Choice| choice.side == Side::Source && choice.origin == Origin::Address;
    let needs_layout = problem.world.choices.within(&[formula]).iter().any(is_address);
    let layout = if needs_layout { problem.old_layout.clone() } else { Vec::new() };
    let roots = [&layout[..], &[formula]].concat();
    let within = problem.world.choices.within(&roots);
    let choices = within.iter().filter(|it| it.side == Side::Source).map(|it| it.term).collect();
    let witnesses = within.iter().filter(|it| it.origin == Origin::Witness).map(|it| it.term).collect();
    Search { problem, formula, choices, witnesses, layout, instances: Vec::new(), conjunction: Term::bool(true) }
        .run(session, wish)
}

impl Search<'_> {
    fn run(&mut self, session: &mut Session, wish: Option<Term>) -> Found {
        let first = self.choices.iter().map(|&choice| (choice, self.candidates(choice)[0])).collect();
        self.add_instance(first);
        let mut layout = Some(Term::all(self.problem.layout.iter().copied()));
        for _ in 0..MAX_ROUNDS {
            let mut answer = session.check(self.conjunction);
            if let Answer::Satisfiable(model) = &answer
                && let Some(layout) = layout.take_if(|layout| !model.holds(*layout))
            {
                self.conjunction = self.conjunction & layout;
                answer = session.check(self.conjunction);
            }
            let model = match answer {
                Answer::Satisfiable(model) => model,
                Answer::Unsatisfiable => return Found::Nothing,
                Answer::Unknown(why) => return Found::Unknown(why),
            };
            let escape = self.escape(&model);
            match session.check(escape) {
                Answer::Satisfiable(answer) => self.generalize(&model, escape, &answer),
                Answer::Unsatisfiable => {
                    let wish = wish.map(|wish| wish & layout.unwrap_or(Term::bool(true)));
                    let wished = wish.and_then(|wish| self.wished(session, wish));
                    return Found::Input(self.completed(wished.unwrap_or(model)));
                }
                Answer::Unknown(why) => return Found::Unknown(why),
            }
        }
        let world = &self.problem.world;
        let facts = Term::all(world.facts.iter().chain(&self.problem.layout).copied());
        let whole = facts & Term::all(self.layout.iter().copied()).implies(self.formula);
        if self.layout.is_empty() && session.refutes(&self.choices, &self.witnesses, whole) {
            return Found::Nothing;
        }
        Found::Unknown("the old function has too many choices".into())
    }

    fn wished(&self, session: &mut Session, wish: Term) -> Option<Model> {
        let wish = substitute(&[wish], &self.instances[0])[0];
        let Answer::Satisfiable(model) = session.check(self.conjunction & wish) else { return None };
        matches!(session.check(self.escape(&model)), Answer::Unsatisfiable).then_some(model)
    }

    fn completed(&self, mut model: Model) -> Model {
        let (variables, terms): (Vec<Term>, Vec<Term>) = self.instances[0].iter().unzip();
        for (variable, value) in variables.into_iter().zip(model.values(&terms)) {
            model.redefine(variable, value);
        }
        model
    }

    /// The terms that a choice is likely to be, the likeliest first.
    fn candidates(&self, choice: Term) -> Vec<Term> {
        let choices = &self.problem.world.choices;
        let own = choices.get(choice).expect("a choice");
        let alike =
            choices.of_target().filter(|other| other.origin == own.origin && other.term.width() == choice.width());
        let alike = alike.map(|other| other.term).take(MAX_CANDIDATES);
        own.guess.into_iter().chain([own.usual]).chain(own.observed).chain(alike).collect()
    }

    fn add_instance(&mut self, mut instance: Substitution) {
        for &witness in &self.witnesses {
            instance.insert(witness, self.problem.world.choices.choose(Side::Target, Origin::Witness, witness.width()));
        }
        let facts = Term::all(self.problem.world.facts.iter().copied());
        let terms = substitute(&[&[self.formula, facts], &self.layout[..]].concat(), &instance);
        let is_valid = Term::all(terms[2..].iter().copied().filter(|term| !self.problem.layout.contains(term)));
        self.conjunction = self.conjunction & terms[1] & is_valid.implies(terms[0]);
        self.instances.push(instance);
    }

    /// What choices must satisfy to make the formula false on the model's input.
    fn escape(&self, model: &Model) -> Term {
        let goal = Term::all(self.layout.iter().copied()) & !self.formula;
        let mut kept: Substitution = self.choices.iter().map(|&choice| (choice, choice)).collect();
        let mut escape = Term::bool(true);
        for instance in self.instances.iter().take(if self.witnesses.is_empty() { 1 } else { usize::MAX }) {
            kept.extend(self.witnesses.iter().map(|witness| (*witness, model.values(&[instance[witness]])[0])));
            escape = escape & model.apply(&[goal], &kept)[0];
        }
        escape
    }

    /// Adds instances that agree with `answer` on this input, in the hope that they hold on others too.
    fn generalize(&mut self, model: &Model, escape: Term, answer: &Model) {
        let mut values: Substitution = self.choices.iter().copied().zip(answer.values(&self.choices)).collect();
        let parts = postorder(&[escape], |_| true);
        let holds = |values: &Substitution| rewrite(&parts, |term, _| values.get(&term).copied())[&escape].is_true();
        let (mut instance, mut open) = (Substitution::default(), Vec::new());
        for &choice in &self.choices {
            let (candidates, answered) = (self.candidates(choice), values[&choice]);
            let is_cheap = parts.len() * self.choices.len() < 100_000;
            let fitting = candidates.iter().zip(model.values(&candidates)).find(|&(_, value)| {
                values.insert(choice, value);
                value == answered || is_cheap && holds(&values)
            });
            if fitting.is_none() {
                values.insert(choice, answered);
                open.extend((choice.width() > 1).then_some(choice));
            }
            instance.insert(choice, fitting.map_or(answered, |(&candidate, _)| candidate));
        }
        self.add_instance(instance.clone());
        if open.is_empty() {
            return;
        }
        let pool = self.terms_without_choices();
        let pool: Vec<(Term, Term)> = pool.iter().copied().zip(model.values(&pool)).collect();
        for choice in open {
            let (value, own) = (values[&choice], self.problem.world.choices.get(choice).expect("a choice"));
            // An `undef` mostly only has to differ from what it usually is.
            let other =
                matches!(own.origin, Origin::Argument(_)).then(|| own.usual ^ (model.values(&[own.usual])[0] ^ value));
            let equal = pool.iter().rev().find(|entry| entry.1 == value).map(|entry| entry.0);
            instance.insert(choice, equal.filter(|_| !value.is_false()).or(other).or(equal).unwrap_or(value));
        }
        self.add_instance(instance);
    }

    /// The parts of the formula that are no constants and do not depend on the old function's choices.
    fn terms_without_choices(&self) -> Vec<Term> {
        let mut dependent: rustc_hash::FxHashSet<Term> = self.choices.iter().chain(&self.witnesses).copied().collect();
        let mut pool = Vec::new();
        for term in postorder(&[self.formula], |term| term.as_int().is_none()) {
            if dependent.contains(&term) || term.node().args.iter().any(|arg| dependent.contains(arg)) {
                dependent.insert(term);
            } else {
                pool.push(term);
            }
        }
        pool
    }
}
