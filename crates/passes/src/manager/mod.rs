//! Runs a pipeline on the current rayon pool.

mod running;
mod schedule;
mod task;

use std::time::{Duration, Instant};

use inbounds_analysis::call_graph::references;
use inbounds_ir::{GlobalId, Module, batches};
use rayon::prelude::*;
pub use running::running_pass;
pub use schedule::{Callees, Chain};

use self::schedule::Finished;
use self::task::Task;
pub use self::task::settle;
use crate::edit::debug_info::release_erased;
use crate::ipo::inline::Summary;
use crate::ipo::program::edit_body;
use crate::log::Log;
use crate::pipeline::{Action, Pass, Pipeline, Stage, Unit};

/// One run of one pass, on a function or on the whole module.
#[derive(Clone, Copy)]
pub struct PassRun {
    pub pass: &'static str,
    pub function: Option<GlobalId>,
    /// Whether the pass is meant to add behaviour.
    pub instruments: bool,
}

/// Watches every run of a pass. The passes then run one at a time, to the same result.
pub trait Observer {
    /// Whether a pass that may be left out shall run.
    fn allows(&mut self, module: &Module, run: PassRun) -> bool;
    /// A pass is about to run.
    fn before(&mut self, _module: &Module, _run: PassRun) {}
    fn after(&mut self, module: &Module, run: PassRun, changed: bool) -> Result<(), String>;
}

#[derive(Default)]
pub struct Outcome {
    /// The pass, what it counts, and the count.
    pub counters: Vec<(&'static str, &'static str, u64)>,
    /// The time in each pass, summed over threads, if that was asked for.
    pub times: Vec<(&'static str, Duration)>,
    /// What the passes that print have printed.
    pub report: Vec<u8>,
    /// What `dot-cfg` has drawn.
    pub drawings: Vec<crate::Drawing>,
    pub remarks: Vec<crate::Remark>,
}

struct Manager<'a, 'o> {
    m: &'a mut Module,
    observer: Option<&'a mut (dyn Observer + 'o)>,
    is_timed: bool,
    keeps_remarks: bool,
    log: Log,
    times: Vec<(&'static str, Duration)>,
}

/// For a module that is valid.
pub fn run(
    m: &mut Module,
    pipeline: &Pipeline,
    observer: Option<&mut dyn Observer>,
    is_timed: bool,
) -> Result<Outcome, String> {
    let first_new = m.global_capacity();
    let mut manager = Manager {
        m,
        observer,
        is_timed,
        keeps_remarks: pipeline.keeps_remarks,
        log: Log::default(),
        times: Vec::new(),
    };
    pipeline.stages.iter().try_for_each(|stage| manager.run_stage(stage))?;
    let Manager { m, log, times, .. } = manager;
    // When a declaration joins the module depends on whether anyone is watching. Its place does not.
    let new_declaration = |&id: &GlobalId| id.index() >= first_new && m.global(id).is_declaration();
    let names: rustc_hash::FxHashMap<_, _> =
        m.globals().iter().copied().filter(new_declaration).map(|id| (id, m.name(id).to_vec())).collect();
    m.sort_globals_by_key(|id| names.get(&id));
    let remarks = log.remarks.unwrap_or_default();
    Ok(Outcome { counters: log.counters, times, report: log.text, drawings: log.drawings, remarks })
}

/// Runs a pipeline of function passes on some functions, as part of another pass.
pub(crate) fn run_on(m: &mut Module, pipeline: &Pipeline, functions: &[GlobalId]) -> Log {
    let mut manager =
        Manager { m, observer: None, is_timed: false, keeps_remarks: false, log: Log::default(), times: Vec::new() };
    for stage in &pipeline.stages {
        manager.run_functions(functions.to_vec(), stage, None).expect("passes that cannot fail");
    }
    manager.m.adopt_requested();
    manager.log
}

impl Manager<'_, '_> {
    fn run_stage(&mut self, stage: &Stage) -> Result<(), String> {
        match stage.unit {
            Unit::Module => stage.passes.iter().try_for_each(|pass| self.run_module_pass(pass))?,
            Unit::CallGraph => {
                let (mut callees, levels) = Callees::plan(self.m);
                let inlines = stage.passes.iter().any(|pass| pass.info.name.ends_with("inline"));
                for level in levels {
                    let finished = self.run_functions(level, stage, Some(&callees))?;
                    if inlines {
                        callees.finish_level(self.m, finished);
                    }
                    if self.observer.is_some() {
                        callees.erase_freed(self.m);
                    }
                }
                for id in callees.start_last_round() {
                    let finished = self.run_functions(vec![id], stage, Some(&callees))?;
                    callees.finish_level(self.m, finished);
                    if self.observer.is_some() {
                        callees.erase_freed(self.m);
                    }
                }
                callees.erase_freed(self.m);
            }
            Unit::Function | Unit::Loop => drop(self.run_functions(self.m.definitions().collect(), stage, None)?),
        }
        self.m.adopt_requested();
        Ok(())
    }

    fn add_time(&mut self, pass: &'static str, time: Duration) {
        match self.times.iter_mut().find(|entry| entry.0 == pass) {
            Some(entry) => entry.1 += time,
            None => self.times.push((pass, time)),
        }
    }

    fn run_module_pass(&mut self, pass: &Pass) -> Result<(), String> {
        let run = PassRun { pass: pass.info.name, function: None, instruments: pass.info.instruments };
        if !pass.info.is_required && self.observer.as_mut().is_some_and(|observer| !observer.allows(self.m, run)) {
            return Ok(());
        }
        let Action::Module(action) = &pass.action else { return Ok(()) };
        self.observer.iter_mut().for_each(|observer| observer.before(self.m, run));
        let before = self.observer.is_some().then(|| self.m.revision());
        let start = Instant::now();
        let mut log = Log { pass: run.pass, remarks: self.keeps_remarks.then(Vec::new), ..Log::default() };
        let versions = self.versions_with_records();
        running::within(run.pass, b"", || action(self.m, &mut log));
        // No function pass need come by to tidy the bodies that this one has edited.
        for (id, version) in versions {
            if !self.m.global(id).is_erased() && self.m.body(id).is_some_and(|body| body.version() != version) {
                edit_body(self.m, id, release_erased);
            }
        }
        self.add_time(run.pass, start.elapsed());
        self.m.adopt_requested();
        self.absorb(log)?;
        match &mut self.observer {
            Some(observer) => observer.after(self.m, run, before != Some(self.m.revision())),
            None => Ok(()),
        }
    }

    /// The version of each body that has debug records.
    fn versions_with_records(&self) -> Vec<(GlobalId, u64)> {
        let bodies = self.m.definitions().filter_map(|id| self.m.body(id));
        bodies.filter(|body| body.has_debug_records()).map(|body| (body.id(), body.version())).collect()
    }

    fn absorb(&mut self, log: Log) -> Result<(), String> {
        self.log.absorb(log);
        self.log.failure.take().map_or(Ok(()), Err)
    }

    /// Returns what a bottom-up walk needs to know about each function.
    fn run_functions<'p>(
        &mut self,
        ids: Vec<GlobalId>,
        stage: &'p Stage,
        callees: Option<&Callees>,
    ) -> Result<Vec<Finished>, String> {
        let finish = |m: &Module, task: &mut Task| {
            task.settle(m);
            callees.map(|callees| {
                let id = task.body.id();
                let state = &task.state;
                let summary = || Summary::new(m, &task.body, &state.info, state.merged_depth);
                let summary = (callees.reference_count(id) > 0).then(summary).flatten();
                Finished { id, references: references(m, &task.body), summary, chain: state.chain }
            })
        };
        let mut done: Vec<(Task, Option<Finished>)> = Vec::with_capacity(ids.len());
        if self.observer.is_some() {
            for id in ids {
                let Some(mut task) = self.run_observed(id, stage, callees)? else { continue };
                let finished = finish(self.m, &mut task);
                self.m.set_body(task.body.clone());
                done.push((task, finished));
            }
        } else {
            done.extend(ids.into_iter().filter_map(|id| Some((Task::new(self.m, id, self.keeps_remarks)?, None))));
            let m = &*self.m;
            let is_timed = self.is_timed;
            let work = |batch: &mut [&mut (Task<'p>, Option<Finished>)]| {
                for pass in &stage.passes {
                    for (task, _) in batch.iter_mut().filter(|entry| entry.0.wants(m, pass)) {
                        task.run(m, pass, callees, is_timed);
                    }
                }
                for (task, _) in batch.iter_mut() {
                    while task.starts_rerun(m, stage.reruns) {
                        for pass in &stage.passes {
                            if task.wants(m, pass) {
                                task.run(m, pass, callees, is_timed);
                            }
                        }
                    }
                }
                batch.iter_mut().for_each(|(task, finished)| *finished = finish(m, task));
            };
            // Threads take the largest function that is left, so that none starts a long job last.
            let mut queue: Vec<_> = done.iter_mut().collect();
            queue.sort_by_key(|entry| std::cmp::Reverse(entry.0.body.inst_count()));
            let batches = cache_sized_batches(&mut queue, |entry| entry.0.body.inst_count());
            if batches.len() > 1 {
                batches.into_iter().par_bridge().for_each(work)
            } else {
                batches.into_iter().for_each(work)
            }
        }
        let mut results = Vec::new();
        for (task, finished) in done {
            *self.m.function_info_mut(task.body.id()) = task.state.info;
            self.m.set_body(task.body);
            self.log.absorb(task.state.log);
            task.times.into_iter().for_each(|(pass, time)| self.add_time(pass, time));
            results.extend(finished);
        }
        self.log.failure.take().map_or(Ok(results), Err)
    }

    fn run_observed<'p>(
        &mut self,
        id: GlobalId,
        stage: &'p Stage,
        callees: Option<&Callees>,
    ) -> Result<Option<Task<'p>>, String> {
        let Some(observer) = self.observer.as_mut() else { return Ok(None) };
        let Some(mut task) = Task::new(self.m, id, self.keeps_remarks) else { return Ok(None) };
        let published = task.state.info.clone();
        // The observer gets a tidy copy, since tidying the body itself would change what later passes do.
        let show = |m: &mut Module, task: &Task| {
            let mut copy = task.body.clone();
            task::settle(m, &mut copy);
            m.set_body(copy);
            m.adopt_requested();
        };
        show(self.m, &task);
        loop {
            for pass in &stage.passes {
                let run = PassRun { pass: pass.info.name, function: Some(id), instruments: pass.info.instruments };
                if !task.wants(self.m, pass) || !(pass.info.is_required || observer.allows(self.m, run)) {
                    continue;
                }
                *self.m.function_info_mut(id) = task.state.info.clone();
                observer.before(self.m, run);
                *self.m.function_info_mut(id) = published.clone();
                let changed = task.run(self.m, pass, callees, self.is_timed);
                if changed {
                    show(self.m, &task);
                }
                *self.m.function_info_mut(id) = task.state.info.clone();
                observer.after(self.m, run, changed)?;
                *self.m.function_info_mut(id) = published.clone();
            }
            if !task.starts_rerun(self.m, stage.reruns) {
                break;
            }
        }
        Ok(Some(task))
    }
}

/// Splits functions into runs that fit into the data cache together. Each pass does a whole run before the next one
/// starts, because on a small function most of a pass's time goes into fetching the pass's own code.
fn cache_sized_batches<T>(mut functions: &mut [T], inst_count: impl Fn(&T) -> usize) -> Vec<&mut [T]> {
    const BATCH_INSTS: usize = 2000;
    /// What a function takes besides its instructions, counted as instructions.
    const OVERHEAD: usize = 16;
    let sizes: Vec<usize> = functions.iter().map(|function| inst_count(function) + OVERHEAD).collect();
    let share = sizes.iter().sum::<usize>() / (2 * rayon::current_num_threads() - 1);
    let ranges = batches::by_weight(sizes.into_iter(), share.min(BATCH_INSTS));
    ranges.into_iter().filter_map(|range| functions.split_off_mut(..range.len())).collect()
}
