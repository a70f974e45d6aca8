//! Which candidates are tested, and in which order.
//!
//! With several threads, the next few batches are tested at once, and the first that is interesting wins. The others
//! count as never tried, so the result is that of one thread.

use std::hash::BuildHasher;

use inbounds_ir::Module;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::edits::{Edit, apply};
use crate::steps::{Kind, Step};
use crate::{Candidate, Environment, Options};

/// With more lines than this, the steps that try their edits one by one wait until the others are stuck.
const SMALL_LINES: usize = 40;

struct Search<'a, E> {
    environment: &'a E,
    options: &'a Options<'a>,
    best: Candidate,
    /// The hashes of the texts that are not interesting.
    rejected: FxHashSet<u64>,
}

/// `start` is known to be interesting.
pub fn reduce<E: Environment>(start: Candidate, options: &Options, environment: &E) -> Result<Candidate, E::Error> {
    let mut search = Search { environment, options, best: start, rejected: FxHashSet::default() };
    let mut is_stuck = false;
    for round in 1..=options.rounds {
        let (size, mut has_waited) = (search.best.size, false);
        for &step in &options.steps {
            if step.is_slow && search.best.size.lines > SMALL_LINES && !is_stuck && round < options.rounds {
                has_waited = true;
                continue;
            }
            let before = search.best.size;
            search.run(step)?;
            if search.best.size.lines < before.lines {
                options.steps.iter().filter(|step| step.is_cleanup).try_for_each(|step| search.run(step))?;
            }
        }
        is_stuck = search.best.size.lines * 10 > size.lines * 9;
        if search.best.size == size && !has_waited {
            break;
        }
    }
    Ok(search.best)
}

impl<E: Environment> Search<'_, E> {
    fn run(&mut self, step: &Step) -> Result<(), E::Error> {
        match step.kind {
            Kind::Batches(list) => self.try_batches(step, list(&self.best.module)),
            Kind::Alternatives(list) => {
                let mut start = 0;
                loop {
                    let edits = list(&self.best.module);
                    let rest = edits.get(start..).unwrap_or_default();
                    let make = |best: &Candidate, edit: &Edit| apply(&best.module, std::slice::from_ref(edit));
                    let Some(place) = self.try_each(step, rest, make)? else { return Ok(()) };
                    start += place;
                }
            }
            Kind::Pipelines => {
                let (environment, options) = (self.environment, self.options);
                for pipeline in &options.pipelines {
                    self.try_each(step, &[pipeline], |best, pipeline| environment.optimize(best, pipeline))?;
                }
                Ok(())
            }
            Kind::Target => self.try_each(step, &[()], |best, ()| best.without_target()).map(drop),
        }
    }

    /// From the last edit to the first, since what comes later mostly depends on what comes before.
    fn try_batches(&mut self, step: &Step, mut edits: Vec<Edit>) -> Result<(), E::Error> {
        edits.reverse();
        let mut size = (edits.len() >> self.options.granularity.min(31)).max(1);
        // In a large module, single edits are worth their tests only after the other steps have had their turn.
        let least = if self.best.size.lines > 10 * SMALL_LINES && step.is_fine { edits.len() / 16 } else { 0 };
        let lines = self.best.size.lines;
        while !edits.is_empty() {
            let mut start = 0;
            while start < edits.len() {
                let batches: Vec<&[Edit]> = edits[start..].chunks(size).collect();
                let Some(place) = self.try_each(step, &batches, |best, batch| apply(&best.module, batch))? else {
                    break;
                };
                start += place * size;
                let rest = edits.split_off(start).into_iter().skip(size);
                edits.extend(rest.filter(|edit| edit.is_current(&self.best.module)));
            }
            edits.retain(|edit| edit.is_current(&self.best.module));
            if size == 1 || size <= least && self.best.size.lines * 4 < lines * 3 {
                break;
            }
            size = size.min(edits.len()).div_ceil(2).max(1);
        }
        Ok(())
    }

    /// Adopts the first of the candidates that is interesting, and gives its place.
    fn try_each<T: Sync>(
        &mut self,
        step: &Step,
        recipes: &[T],
        make: impl Fn(&Candidate, &T) -> Option<Module> + Sync,
    ) -> Result<Option<usize>, E::Error> {
        let hash = |candidate: &Candidate| FxBuildHasher.hash_one(&candidate.text);
        let mut recipes = recipes.iter().enumerate();
        loop {
            let mut group: Vec<(usize, Candidate)> = Vec::new();
            while group.len() < rayon::current_num_threads()
                && let Some((place, recipe)) = recipes.next()
            {
                let Some(candidate) = make(&self.best, recipe).and_then(Candidate::new) else { continue };
                let is_new =
                    !self.rejected.contains(&hash(&candidate)) && group.iter().all(|it| it.1.text != candidate.text);
                if is_new && candidate.size < self.best.size {
                    group.push((place, candidate));
                }
            }
            if group.is_empty() {
                return Ok(None);
            }
            let environment = self.environment;
            let answers: Vec<_> =
                group.par_iter().with_max_len(1).map(|(_, it)| environment.is_interesting(it)).collect();
            for ((place, candidate), is_interesting) in group.into_iter().zip(answers) {
                if is_interesting? {
                    self.environment.keep(&candidate, step)?;
                    self.best = candidate;
                    return Ok(Some(place));
                }
                self.rejected.insert(hash(&candidate));
            }
        }
    }
}
