//! A stack of linear inequalities over unbounded integers, and a bounded search for a contradiction among them.

use smallvec::SmallVec;

/// How many rows one question draws on. The nearest and newest come first.
const ROW_BUDGET: usize = 32;
/// How many rows elimination may hold at once.
const GROWTH_LIMIT: usize = 160;
const TERM_LIMIT: usize = 16;
const NO_LINK: u32 = u32::MAX;

pub type Variable = u32;

/// `constant + Σ coefficient × variable`, sorted by variable. As a row, it says that the sum is at most zero.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Linear {
    pub constant: i128,
    pub terms: SmallVec<[(Variable, i64); 4]>,
}

impl Linear {
    pub fn constant(constant: i128) -> Linear {
        Linear { constant, terms: SmallVec::new() }
    }

    pub fn variable(variable: Variable) -> Linear {
        Linear { constant: 0, terms: smallvec::smallvec![(variable, 1)] }
    }

    /// `self × own + other × factor`, unless a number or the sum grows too large.
    pub fn combine(&self, own: i64, other: &Linear, factor: i64) -> Option<Linear> {
        let mut sum = Linear::constant(times(self.constant, own)?.checked_add(times(other.constant, factor)?)?);
        if other.terms.is_empty() && own != 0 {
            for &(variable, coefficient) in &self.terms {
                sum.terms.push((variable, coefficient.checked_mul(own)?));
            }
            return Some(sum);
        }
        let mut left = &self.terms[..];
        let mut right = &other.terms[..];
        while let Some(variable) = left.first().into_iter().chain(right.first()).map(|term| term.0).min() {
            let take = |terms: &mut &[(Variable, i64)]| match terms.split_first() {
                Some((&(first, coefficient), rest)) if first == variable => {
                    *terms = rest;
                    coefficient
                }
                _ => 0,
            };
            let coefficient = take(&mut left).checked_mul(own)?.checked_add(take(&mut right).checked_mul(factor)?)?;
            if coefficient != 0 {
                sum.terms.push((variable, coefficient));
            }
        }
        (sum.terms.len() <= TERM_LIMIT).then_some(sum)
    }

    /// `self × factor + constant`
    pub fn scaled(&self, factor: i64, constant: i128) -> Option<Linear> {
        self.combine(factor, &Linear::constant(constant), 1)
    }

    fn coefficient(&self, variable: Variable) -> i64 {
        self.terms.iter().find(|term| term.0 == variable).map_or(0, |term| term.1)
    }

    /// Divides a row by the common factor of its coefficients. Since variables are whole, the bound can be rounded.
    fn tighten(&mut self) {
        if self.terms.iter().any(|term| term.1.unsigned_abs() == 1) {
            return;
        }
        let gcd = |mut a: u64, mut b: u64| {
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a
        };
        let divisor = self.terms.iter().fold(0, |all, term| gcd(all, term.1.unsigned_abs()));
        if let Ok(divisor @ 2..) = i64::try_from(divisor) {
            self.terms.iter_mut().for_each(|term| term.1 /= divisor);
            let inexact = self.constant.rem_euclid(divisor.into()) != 0;
            self.constant = self.constant.div_euclid(divisor.into()) + i128::from(inexact);
        }
    }
}

/// A checked product of 128 bits is slow, and rarely needed.
#[inline]
fn times(number: i128, factor: i64) -> Option<i128> {
    match i64::try_from(number) {
        Ok(small) => Some(i128::from(small) * i128::from(factor)),
        Err(_) => number.checked_mul(factor.into()),
    }
}

/// A variable with the sign of its coefficient. Only rows with the opposite sign can cancel it.
fn literal((variable, coefficient): (Variable, i64)) -> usize {
    variable as usize * 2 + usize::from(coefficient < 0)
}

#[derive(Default)]
pub struct System {
    rows: Vec<Linear>,
    /// For each literal, the newest of its links. A link holds a row and the next older link.
    heads: Vec<u32>,
    links: Vec<(u32, u32)>,
    is_non_negative: Vec<bool>,
    work: Vec<Linear>,
}

impl System {
    pub fn add_variable(&mut self, is_non_negative: bool) -> Variable {
        self.heads.extend([NO_LINK; 2]);
        self.is_non_negative.push(is_non_negative);
        self.is_non_negative.len() as Variable - 1
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn push(&mut self, mut row: Linear) {
        if row.terms.is_empty() {
            return;
        }
        row.tighten();
        for &term in &row.terms {
            let older = std::mem::replace(&mut self.heads[literal(term)], self.links.len() as u32);
            self.links.push((self.rows.len() as u32, older));
        }
        self.rows.push(row);
    }

    pub fn truncate(&mut self, len: usize) {
        while self.rows.len() > len
            && let Some(row) = self.rows.pop()
        {
            for &term in row.terms.iter().rev() {
                self.heads[literal(term)] = self.links.pop().expect("a link for each term").1;
            }
        }
    }

    /// Whether `sum × sign + slack <= 0` is impossible, for a sign of 1 or -1.
    pub fn refutes(&mut self, sum: &Linear, sign: i64, slack: i128) -> bool {
        if let [(variable, coefficient @ (1 | -1))] = sum.terms[..]
            && let Some(constant) = times(sum.constant, sign).and_then(|constant| constant.checked_add(slack))
            && let Some(outcome) = self.refutes_bound((variable, coefficient * sign), constant)
        {
            return outcome;
        }
        let can_cancel = |&(variable, coefficient): &(Variable, i64)| {
            let own = literal((variable, coefficient.signum() * sign));
            self.heads[own ^ 1] != NO_LINK || (own & 1 == 0 && self.is_non_negative[variable as usize])
        };
        if !sum.terms.iter().all(can_cancel) {
            return false;
        }
        let Some(mut goal) = sum.scaled(sign, slack) else { return false };
        if goal.terms.is_empty() {
            return goal.constant > 0;
        }
        goal.tighten();
        let mut rows = std::mem::take(&mut self.work);
        rows.clear();
        rows.push(goal);
        self.gather(&mut rows);
        let is_refuted = eliminate(&mut rows);
        self.work = rows;
        is_refuted
    }

    /// The short way for `±variable + constant <= 0`. `None` if rows with other variables have a say.
    fn refutes_bound(&self, term: (Variable, i64), constant: i128) -> Option<bool> {
        if term.1 > 0 && constant > 0 && self.is_non_negative[term.0 as usize] {
            return Some(true);
        }
        let mut link = self.heads[literal(term) ^ 1];
        let mut is_settled = true;
        for _ in 0..ROW_BUDGET {
            let Some(&(row, older)) = self.links.get(link as usize) else { break };
            let row = &self.rows[row as usize];
            if !matches!(row.terms[..], [(_, 1 | -1)]) {
                is_settled = false;
            } else if row.constant.saturating_add(constant) > 0 {
                return Some(true);
            }
            link = older;
        }
        is_settled.then_some(false)
    }

    /// Adds the rows that could cancel a term of those that are there.
    fn gather(&self, rows: &mut Vec<Linear>) {
        let mut wanted = SmallVec::<[usize; 32]>::new();
        let mut taken = SmallVec::<[u32; ROW_BUDGET]>::new();
        let mut next = 0;
        while next < rows.len() {
            for index in 0..rows[next].terms.len() {
                let term = rows[next].terms[index];
                let opposite = literal(term) ^ 1;
                if wanted.contains(&opposite) {
                    continue;
                }
                wanted.push(opposite);
                let mut link = self.heads[opposite];
                while taken.len() < ROW_BUDGET
                    && let Some(&(row, older)) = self.links.get(link as usize)
                {
                    if !taken.contains(&row) {
                        taken.push(row);
                        rows.push(self.rows[row as usize].clone());
                    }
                    link = older;
                }
                if term.1 > 0 && self.is_non_negative[term.0 as usize] {
                    rows.push(Linear { constant: 0, terms: smallvec::smallvec![(term.0, -1)] });
                }
            }
            next += 1;
        }
    }
}

/// Fourier-Motzkin elimination. A row that would overflow is dropped, which can only lose a proof.
fn eliminate(rows: &mut Vec<Linear>) -> bool {
    let mut uppers = SmallVec::<[Linear; 4]>::new();
    let mut lowers = SmallVec::<[Linear; 4]>::new();
    while let Some(variable) = cheapest_variable(rows) {
        for row in rows.extract_if(.., |row| row.coefficient(variable) != 0) {
            if row.coefficient(variable) > 0 { uppers.push(row) } else { lowers.push(row) }
        }
        for upper in uppers.drain(..) {
            for lower in &lowers {
                let factor = lower.coefficient(variable).checked_neg();
                let sum = factor.and_then(|factor| upper.combine(factor, lower, upper.coefficient(variable)));
                let Some(mut sum) = sum else { continue };
                if sum.terms.is_empty() {
                    if sum.constant > 0 {
                        return true;
                    }
                    continue;
                }
                sum.tighten();
                if let Some(same) = rows.iter_mut().find(|row| row.terms == sum.terms) {
                    same.constant = same.constant.max(sum.constant);
                } else if rows.len() == GROWTH_LIMIT {
                    return false;
                } else {
                    rows.push(sum);
                }
            }
        }
        lowers.clear();
    }
    false
}

/// The variable whose elimination makes the fewest rows, once the rows that nothing can cancel are gone.
fn cheapest_variable(rows: &mut Vec<Linear>) -> Option<Variable> {
    let mut counts = SmallVec::<[(Variable, [u32; 2]); 16]>::new();
    for &(variable, coefficient) in rows.iter().flat_map(|row| &row.terms) {
        let at = counts.iter().position(|count| count.0 == variable).unwrap_or_else(|| {
            counts.push((variable, [0; 2]));
            counts.len() - 1
        });
        counts[at].1[usize::from(coefficient < 0)] += 1;
    }
    let cheapest = counts.iter().filter(|count| !count.1.contains(&0)).min_by_key(|count| count.1[0] * count.1[1])?.0;
    counts.retain(|count| count.1.contains(&0));
    rows.retain(|row| !row.terms.iter().any(|term| counts.iter().any(|count| count.0 == term.0)));
    Some(cheapest)
}
