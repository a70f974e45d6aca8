//! Asks whether a formula can hold, in SMT-LIB as Z3 reads it.

use std::fmt::Write;

use inbounds_ir::{Float, FloatKind, Int};

use super::model::Model;
use super::term::{FloatOp, Op, Term, postorder, rewrite};

/// Z3, or a stand-in for it.
pub trait Solver: Sync {
    /// What a solver in its initial state prints for these commands.
    fn run(&self, script: &str) -> Result<String, String>;
}

pub enum Answer {
    Satisfiable(Model),
    Unsatisfiable,
    /// With the reason.
    Unknown(String),
}

/// The questions about one pair of functions.
pub struct Session<'a> {
    solver: &'a dyn Solver,
    /// What is left of the work that Z3 may do. It counts steps, so answers do not depend on the machine's load.
    budget: u64,
}

const OVER_BUDGET: &str = "the solver's budget is used up";

/// Turning a formula into clauses takes long, and Z3 counts little of that work.
const GATE_COST: u64 = 4;

impl<'a> Session<'a> {
    pub fn new(solver: &'a dyn Solver, budget: u64) -> Self {
        Session { solver, budget }
    }

    pub fn check(&mut self, formula: Term) -> Answer {
        // Most transformations only move the expensive operations, so it is enough that they are functions.
        let terms = postorder(&[formula], |_| true);
        if terms.iter().any(|&term| is_expensive(term)) {
            match self.check_without(formula, &terms, is_expensive) {
                Answer::Satisfiable(model) if !model.holds(formula) => {}
                answer => return answer,
            }
        }
        self.check_without(formula, &terms, |_| false)
    }

    /// Uninterpreted functions, and the operations that are to count as such, become variables by Ackermann's method.
    fn check_without(&mut self, formula: Term, terms: &[Term], is_abstract: fn(Term) -> bool) -> Answer {
        let mut seen = Model::default();
        let mut unknowns = Vec::new();
        let flattened = rewrite(terms, |term, args| {
            if !matches!(term.node().op, Op::Input(_) | Op::Choice { .. }) && !is_abstract(term) {
                return None;
            }
            let variable =
                if args.is_empty() { term } else { Term::input(&format!("#{}", term.index()), &[], term.width()) };
            let value = seen.look_up(term, args, variable);
            seen.define(term, args, variable);
            unknowns.push((term, variable));
            Some(value)
        })[&formula];
        if flattened.is_false() {
            return Answer::Unsatisfiable;
        }
        let parts = postorder(&[flattened], |_| true);
        let Some(budget) = self.budget.checked_sub(parts.iter().map(|&part| gates(part) * GATE_COST).sum()) else {
            return Answer::Unknown(OVER_BUDGET.into());
        };
        self.budget = budget;
        let variables: Vec<Term> = parts.iter().copied().filter(|&part| is_variable(part)).collect();
        let mut script = declarations(&variables);
        let has_floats = parts.iter().any(|part| matches!(part.node().op, Op::Float(..)));
        let tactic = if has_floats { "(then simplify fpa2bv simplify qfbv)" } else { "qfbv" };
        writeln!(script, "(assert {})", expression(&parts)).unwrap();
        let values = match self.ask(script, tactic, &variables) {
            Ok(Some(values)) => values,
            Ok(None) => return Answer::Unsatisfiable,
            Err(why) => return Answer::Unknown(why),
        };
        let mut flat = Model::default();
        variables.iter().zip(values).for_each(|(&variable, value)| flat.define(variable, &[], Term::constant(value)));
        let mut model = Model::default();
        let mut unknowns = unknowns.into_iter().peekable();
        let evaluated = rewrite(terms, |term, args| {
            let (_, variable) = unknowns.next_if(|unknown| unknown.0 == term)?;
            let value = model.look_up(term, args, flat.look_up(variable, &[], variable.like(0)));
            model.define(term, args, value);
            Some(value)
        });
        if evaluated[&formula].is_true() {
            Answer::Satisfiable(model)
        } else {
            Answer::Unknown("the solver's model does not satisfy the formula".into())
        }
    }

    /// Whether there is no input on which, for all values of `universal`, some of `existential` make `formula` hold.
    pub fn refutes(&mut self, universal: &[Term], existential: &[Term], formula: Term) -> bool {
        let parts = postorder(&[formula], |_| true);
        if parts.iter().map(|&part| gates(part)).sum::<u64>() > self.budget / 100 {
            return false;
        }
        let is_free = |part: &Term| !universal.contains(part) && !existential.contains(part);
        let free: Vec<Term> = parts.iter().copied().filter(|&part| is_variable(part)).filter(is_free).collect();
        let mut script = declarations(&free);
        let mut declared = Vec::new();
        for &part in parts.iter().filter(|&&part| matches!(part.node().op, Op::Input(_)) && !is_variable(part)) {
            let name = function_name(part);
            if !declared.contains(&name) {
                let params: String = part.node().args.iter().map(|arg| format!("(_ BitVec {})", arg.width())).collect();
                writeln!(script, "(declare-fun {name} ({params}) (_ BitVec {}))", part.width()).unwrap();
                declared.push(name);
            }
        }
        let mut body = expression(&parts);
        for (quantifier, bound) in [("exists", existential), ("forall", universal)] {
            if !bound.is_empty() {
                let list: String = bound.iter().map(|&term| format!("({} {})", name(term), sort(term))).collect();
                body = format!("({quantifier} ({list}) {body})");
            }
        }
        writeln!(script, "(assert {body})").unwrap();
        // With quantifiers, a step takes far longer.
        self.budget /= 16;
        matches!(self.ask(script, "default", &[]), Ok(None))
    }

    /// The values of `variables`, or `None` if the assertions cannot hold.
    fn ask(&mut self, mut script: String, tactic: &str, variables: &[Term]) -> Result<Option<Vec<Int>>, String> {
        if self.budget == 0 {
            return Err(OVER_BUDGET.into());
        }
        let limit = self.budget.min(u32::MAX.into());
        writeln!(script, "(get-info :rlimit)(set-option :rlimit {limit})(check-sat-using {tactic})").unwrap();
        script.push_str("(set-option :rlimit 0)(get-info :rlimit)\n");
        if !variables.is_empty() {
            let names: Vec<String> = variables.iter().map(|&variable| name(variable)).collect();
            writeln!(script, "(get-value ({}))", names.join(" ")).unwrap();
        }
        let output = self.solver.run(&script)?;
        let failed =
            || format!("the solver says: {}", output.lines().find(|line| line.contains("error")).unwrap_or(&output));
        let mut words = output.split(['(', ')', ' ', '\r', '\n']).filter(|word| !word.is_empty());
        // An error ahead of the answer may mean that an assertion is missing.
        let head: Vec<&str> = words.by_ref().take(5).collect();
        let [":rlimit", start, answer, ":rlimit", end] = head[..] else {
            let is_over = output.contains("resource limit") || output.contains("canceled");
            self.budget = 0;
            return Err(if is_over { OVER_BUDGET.into() } else { failed() });
        };
        let (Ok(start), Ok(end)) = (start.parse::<u64>(), end.parse::<u64>()) else { return Err(failed()) };
        self.budget = self.budget.saturating_sub(end.saturating_sub(start));
        match answer {
            "unsat" => Ok(None),
            "sat" => {
                let values = variables.iter().map(|variable| parse_value(words.nth(1)?, variable.width()));
                values.collect::<Option<_>>().map(Some).ok_or_else(failed)
            }
            _ => Err(OVER_BUDGET.into()),
        }
    }
}

fn parse_value(word: &str, width: u32) -> Option<Int> {
    if let Some(digits) = word.strip_prefix("#x") {
        return Int::parse_hex(width, digits.as_bytes());
    }
    let Some(digits) = word.strip_prefix("#b") else { return word.parse().ok().map(Int::from_bool) };
    let ones = digits.bytes().rev().zip(0..width).filter(|&(digit, _)| digit == b'1');
    Some(ones.fold(Int::zero(width), |value, (_, place)| value.or(&Int::bit(width, place))))
}

fn is_variable(term: Term) -> bool {
    let node = term.node();
    matches!(node.op, Op::Input(_) | Op::Choice { .. }) && node.args.is_empty()
}

fn is_expensive(term: Term) -> bool {
    let node = term.node();
    match node.op {
        Op::Float(..) => true,
        Op::Mul => node.width > 8 && node.args[1].as_int().is_none(),
        Op::UDiv | Op::URem | Op::SDiv | Op::SRem => node.width > 8,
        _ => false,
    }
}

/// Roughly the size of the term's own circuit.
fn gates(term: Term) -> u64 {
    let node = term.node();
    let width = u64::from(node.args.last().map_or(0, |arg| arg.width()));
    match node.op {
        Op::Float(FloatOp::Mul | FloatOp::Div | FloatOp::Fma | FloatOp::Sqrt, _) => 40 * width * width,
        Op::Float(..) => 300 * width,
        Op::Mul => 4 * width * width,
        Op::UDiv | Op::URem | Op::SDiv | Op::SRem => 12 * width * width,
        Op::Add | Op::Sub => 6 * width,
        Op::Shl | Op::LShr | Op::AShr => (6 * width).max(width * width * width / 512),
        Op::Concat | Op::Extract { .. } | Op::SignExtend | Op::SameNumber => 1,
        _ => width,
    }
}

/// Single bits are Booleans, on which the solver's simplifier does better.
fn sort(term: Term) -> String {
    if term.width() == 1 { "Bool".into() } else { format!("(_ BitVec {})", term.width()) }
}

fn declarations(variables: &[Term]) -> String {
    variables.iter().map(|&variable| format!("(declare-const {} {})\n", name(variable), sort(variable))).collect()
}

fn name(term: Term) -> String {
    match term.as_int() {
        Some(int) if int.width() == 1 => int.is_one().to_string(),
        Some(int) => format!("(_ bv{} {})", int.to_unsigned_string(), int.width()),
        None => format!("t{}", term.index()),
    }
}

/// Names may hold any bytes of the module, so the solver sees only a number: that of the function at the point 0.
fn function_name(term: Term) -> String {
    let node = term.node();
    let zeros: Vec<Term> = node.args.iter().map(|arg| arg.like(0)).collect();
    format!("f{}", Term::intern(node.op.clone(), &zeros, node.width).index())
}

fn as_vector(term: Term) -> String {
    if term.width() == 1 { format!("(ite {} #b1 #b0)", name(term)) } else { name(term) }
}

/// The last of `parts`, with a `let` for each.
fn expression(parts: &[Term]) -> String {
    let mut text = String::new();
    let mut depth = 0;
    for &part in parts.iter().filter(|part| !part.node().args.is_empty()) {
        writeln!(text, "(let (({} {}))", name(part), definition(part)).unwrap();
        depth += 1;
    }
    text + &name(parts[parts.len() - 1]) + &")".repeat(depth)
}

fn definition(term: Term) -> String {
    let node = term.node();
    let list = |show: fn(Term) -> String| node.args.iter().map(|&arg| show(arg)).collect::<Vec<_>>().join(" ");
    let is_bit = node.width == 1;
    let head = match node.op {
        Op::Not if is_bit => return format!("(not {})", list(name)),
        Op::And if is_bit => return format!("(and {})", list(name)),
        Op::Or if is_bit => return format!("(or {})", list(name)),
        Op::Xor if is_bit => return format!("(xor {})", list(name)),
        Op::Eq => return format!("(= {})", list(name)),
        Op::Ite => return format!("(ite {})", list(name)),
        Op::Ult => return format!("(bvult {})", list(as_vector)),
        Op::Slt => return format!("(bvslt {})", list(as_vector)),
        Op::SameNumber => return name(node.args[0]),
        Op::Float(op, kind) => return float_definition(op, kind, &node.args),
        Op::Concat => "concat".into(),
        Op::Extract { low } => format!("(_ extract {} {low})", low + node.width - 1),
        Op::SignExtend => format!("(_ sign_extend {})", node.width - node.args[0].width()),
        Op::Input(_) => function_name(term),
        ref op => format!("bv{op:?}").to_lowercase(),
    };
    let vector = format!("({head} {})", list(as_vector));
    if is_bit { format!("(= {vector} #b1)") } else { vector }
}

fn float_definition(op: FloatOp, kind: FloatKind, args: &[Term]) -> String {
    let format = |kind: FloatKind| format!("{} {}", kind.bits() - kind.precision(), kind.precision());
    let from = if let FloatOp::From(from) = op { from } else { kind };
    let number = |&arg: &Term| match op {
        FloatOp::FromSigned => as_vector(arg),
        _ => format!("((_ to_fp {}) {})", format(from), name(arg)),
    };
    let head = match op {
        FloatOp::Floor => "fp.roundToIntegral RTN".into(),
        FloatOp::Ceil => "fp.roundToIntegral RTP".into(),
        FloatOp::Trunc => "fp.roundToIntegral RTZ".into(),
        FloatOp::Round => "fp.roundToIntegral RNA".into(),
        FloatOp::RoundEven => "fp.roundToIntegral RNE".into(),
        FloatOp::From(_) | FloatOp::FromSigned => format!("(_ to_fp {}) RNE", format(kind)),
        _ => format!("fp.{op:?}").to_lowercase() + " RNE",
    };
    let operands: Vec<String> = args.iter().map(number).collect();
    let nan = name(Term::constant(Float::nan(kind).to_int_bits()));
    format!("(let ((r ({head} {}))) (ite (fp.isNaN r) {nan} (fp.to_ieee_bv r)))", operands.join(" "))
}
