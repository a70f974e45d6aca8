//! Watches a pipeline, and keeps what each pass did to each function.

use inbounds_ir::{GlobalId, Module};
use inbounds_passes::{FlowGraph, Observer, PassRun};
use maud::{Markup, html};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diff::Diff;
use crate::graph::draw;

/// About what a browser still opens.
const MAX_BYTES: usize = 48 << 20;
/// The time of a diff grows with the square of this.
const MAX_INSTRUCTIONS: usize = 50_000;
/// A longer diff starts out folded.
const MAX_UNFOLDED_LINES: usize = 400;

pub struct Recorder {
    /// In the order of the module.
    histories: Vec<History>,
    places: FxHashMap<GlobalId, usize>,
    bytes: usize,
}

struct History {
    id: GlobalId,
    /// After the last step.
    current: FlowGraph,
    first_graph: Markup,
    steps: Vec<Markup>,
    /// The passes since the last step, which changed nothing.
    idle: Vec<&'static str>,
    is_cut_short: bool,
}

fn has_same_edges(a: &FlowGraph, b: &FlowGraph) -> bool {
    a.blocks.iter().map(|block| &block.exits).eq(b.blocks.iter().map(|block| &block.exits))
}

impl Recorder {
    pub fn new(m: &Module, is_wanted: impl Fn(GlobalId) -> bool) -> Recorder {
        let mut recorder = Recorder { histories: Vec::new(), places: FxHashMap::default(), bytes: 0 };
        for f in m.definitions().filter(|&id| is_wanted(id)).filter_map(|id| m.body(id)) {
            // The graphs before and after may take a third of the page each.
            let (current, is_cut_short) = (FlowGraph::new(m, f), 3 * recorder.bytes > 2 * MAX_BYTES);
            let first_graph = if is_cut_short {
                html! {}
            } else {
                draw(&current, true)
            };
            recorder.bytes += 2 * first_graph.0.len();
            recorder.places.insert(f.id(), recorder.histories.len());
            recorder.histories.push(History {
                id: f.id(),
                current,
                first_graph,
                steps: Vec::new(),
                idle: Vec::new(),
                is_cut_short,
            });
        }
        recorder
    }

    /// Whether a limit of size has kept something from being recorded.
    pub fn is_cut_short(&self) -> bool {
        self.histories.iter().any(|history| history.is_cut_short)
    }

    fn record(&mut self, m: &Module, id: GlobalId, pass: &'static str, changed: bool) {
        let (Some(&place), Some(f)) = (self.places.get(&id), m.body(id)) else { return };
        let history = &mut self.histories[place];
        history.is_cut_short |= changed && (self.bytes > MAX_BYTES || f.inst_count() > MAX_INSTRUCTIONS);
        if history.is_cut_short {
            return;
        }
        let Some(graph) = changed.then(|| FlowGraph::new(m, f)).filter(|graph| *graph != history.current) else {
            return history.idle.push(pass);
        };
        let Diff { added, removed, html } = Diff::new(&history.current, &graph);
        let old = std::mem::replace(&mut history.current, graph);
        if added + removed == 0 {
            return history.idle.push(pass);
        }
        let step = html! {
            (idle_passes(&std::mem::take(&mut history.idle)))
            details.step open[added + removed <= MAX_UNFOLDED_LINES] {
                summary { b { (pass) } " " span.faint { "+" (added) " −" (removed) } }
                (html)
                @if !has_same_edges(&old, &history.current) {
                    details { summary.faint { "The control flow after it" } (draw(&history.current, false)) }
                }
            }
        };
        self.bytes += step.0.len();
        history.steps.push(step);
    }

    /// A page of its own. `m` is what the pipeline left.
    pub fn to_page(&self, m: &Module, file: &str, passes: &str) -> String {
        crate::page(file, html! { main { h1 { (file) " " code.faint { (passes) } } (self.finish(m)) } })
    }

    /// `m` is what the pipeline left. Several functions are each folded under their name.
    pub fn finish(&self, m: &Module) -> Markup {
        let left: FxHashSet<_> = m.definitions().collect();
        let view = |history: &History| history.view(left.contains(&history.id));
        html! {
            @if self.histories.is_empty() { p.faint { "There is no function to show." } }
            @for history in &self.histories {
                details.function open[self.histories.len() == 1] {
                    summary { b { code { "@" (history.current.name) } } " " span.faint { "changes: " (history.steps.len()) } }
                    (view(history))
                }
            }
        }
    }
}

fn idle_passes(names: &[&str]) -> Markup {
    html! { @if !names.is_empty() { p.idle.faint { "No change: " (names.join(", ")) } } }
}

impl History {
    fn view(&self, is_left: bool) -> Markup {
        let has_result = is_left && !self.is_cut_short && !self.steps.is_empty();
        html! {
            div.history {
                section {
                    h2 { "Pass by pass" }
                    @for step in &self.steps { (step) }
                    (idle_passes(&self.idle))
                    @if self.is_cut_short { p.error { "The rest is left out, since the page or the function is too large." } }
                    @if !is_left { p.idle { "Then its body was removed, since nothing needed it any more." } }
                }
                section {
                    @if has_result { h2 { "Control flow after" } (draw(&self.current, true)) }
                    h2 { "Control flow" @if !self.steps.is_empty() { " before" } }
                    (self.first_graph)
                }
            }
        }
    }
}

impl Observer for Recorder {
    fn allows(&mut self, _: &Module, _: PassRun) -> bool {
        true
    }

    fn after(&mut self, m: &Module, run: PassRun, changed: bool) -> Result<(), String> {
        match run.function {
            Some(id) => self.record(m, id, run.pass, changed),
            None => m.definitions().for_each(|id| self.record(m, id, run.pass, changed)),
        }
        Ok(())
    }
}
