//! What `-print-after` and `-time-passes` see of the code generator.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use inbounds_ir::{Function, GlobalId, Module};
use rustc_hash::FxHashMap;

/// The steps that each function goes through, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Stage {
    Prepare,
    Select,
    Allocate,
    Layout,
    Emit,
}

impl Stage {
    pub const ALL: [Stage; 5] = [Stage::Prepare, Stage::Select, Stage::Allocate, Stage::Layout, Stage::Emit];

    pub fn name(self) -> &'static str {
        ["prepare", "select", "allocate", "layout", "emit"][self as usize]
    }
}

/// The default watches nothing.
#[derive(Default)]
pub struct Watch {
    printed_stages: Vec<Stage>,
    /// Empty for all.
    printed_functions: Vec<GlobalId>,
    dumps: Mutex<Vec<(GlobalId, Stage, String)>>,
    times: Option<Mutex<[Duration; Stage::ALL.len()]>>,
}

impl Watch {
    /// What `emit` leaves is the output, and is never printed.
    pub fn print_after(&mut self, stages: Vec<Stage>, functions: Vec<GlobalId>) {
        self.printed_stages = stages;
        self.printed_functions = functions;
    }

    pub fn measure_time(&mut self) {
        self.times = Some(Mutex::default());
    }

    pub(crate) fn time<T>(&self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let start = self.times.as_ref().map(|times| (times, Instant::now()));
        let result = work();
        if let Some((times, start)) = start {
            times.lock().unwrap()[stage as usize] += start.elapsed();
        }
        result
    }

    pub(crate) fn show(&self, stage: Stage, f: &Function, text: impl FnOnce() -> String) {
        let is_chosen = self.printed_functions.is_empty() || self.printed_functions.contains(&f.id());
        if is_chosen && self.printed_stages.contains(&stage) {
            let text = text();
            self.dumps.lock().unwrap().push((f.id(), stage, text));
        }
    }

    /// What was to be printed, function by function.
    pub fn text(&self, m: &Module) -> String {
        let mut dumps = self.dumps.lock().unwrap();
        if dumps.is_empty() {
            return String::new();
        }
        let places: FxHashMap<GlobalId, usize> = m.definitions().zip(0..).collect();
        dumps.sort_by_key(|&(id, stage, _)| (places[&id], stage));
        let with_heading = |(id, stage, text): &(GlobalId, Stage, String)| {
            format!("; *** IR Dump After {} on {} ***\n{text}", stage.name(), String::from_utf8_lossy(m.name(*id)))
        };
        dumps.iter().map(with_heading).collect()
    }

    /// Summed over the threads.
    pub fn times(&self) -> [Duration; Stage::ALL.len()] {
        self.times.as_ref().map(|times| *times.lock().unwrap()).unwrap_or_default()
    }
}
