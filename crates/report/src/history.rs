//! Watches a pipeline, and keeps what each pass did to each function.

use inbounds_ir::{GlobalId, Module, Sym};
use inbounds_passes::{FlowGraph, Observer, PassRun};
use maud::{Markup, html};
use rustc_hash::FxHashMap;

use crate::diff::Diff;
use crate::graph::draw;
use crate::result;

/// About what a browser still opens.
const MAX_BYTES: usize = 48 << 20;
const MAX_BYTES_WITH_RESULTS: usize = 80 << 20;
/// The time of a diff grows with the square of this.
const MAX_INSTRUCTIONS: usize = 50_000;
/// A longer diff starts out folded.
const MAX_UNFOLDED_LINES: usize = 400;

pub struct Recorder {
    /// In the order of the module.
    histories: Vec<History>,
    places: FxHashMap<GlobalId, usize>,
    bytes: usize,
    /// The latest pass that inlines. What it has inlined everywhere is freed between the runs of passes.
    inliner: &'static str,
}

struct History {
    id: GlobalId,
    name: Sym,
    /// After the last step.
    current: FlowGraph,
    first_graph: Markup,
    steps: Vec<Markup>,
    /// The passes since the last step, which changed nothing.
    idle: Vec<&'static str>,
    is_cut_short: bool,
    removal: Option<Removal>,
}

#[derive(Clone, Copy)]
enum Removal {
    By(&'static str),
    InlinedBy(&'static str),
}

fn has_same_edges(a: &FlowGraph, b: &FlowGraph) -> bool {
    a.blocks.iter().map(|block| &block.exits).eq(b.blocks.iter().map(|block| &block.exits))
}

impl Recorder {
    pub fn new(m: &Module, is_wanted: impl Fn(GlobalId) -> bool) -> Recorder {
        let mut recorder =
            Recorder { histories: Vec::new(), places: FxHashMap::default(), bytes: 0, inliner: "inline" };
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
                name: m.global(f.id()).name,
                removal: None,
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

    /// A pass that changes a function's type makes a new one with the old name, which is followed from then on.
    fn note_removals(&mut self, m: &Module, removal: Removal) {
        for (place, history) in self.histories.iter_mut().enumerate() {
            if history.removal.is_some() || m.body(history.id).is_some() {
                continue;
            }
            match m.lookup(history.name).filter(|id| m.body(*id).is_some() && !self.places.contains_key(id)) {
                Some(successor) => {
                    history.id = successor;
                    self.places.insert(successor, place);
                }
                None => history.removal = Some(removal),
            }
        }
    }

    /// A page of its own. `m` is what the pipeline left.
    pub fn to_page(&self, m: &Module, file: &str, passes: &str) -> String {
        crate::page(file, html! { main { h1 { (file) " " code.faint { (passes) } } (self.finish(m)) } })
    }

    /// `m` is what the pipeline left. Several functions are each folded under their name.
    pub fn finish(&self, m: &Module) -> Markup {
        let is_compiled = |id: &GlobalId| m.body(*id).is_some_and(|f| f.inst_count() <= MAX_INSTRUCTIONS);
        let wanted: Vec<_> = self.histories.iter().map(|history| history.id).filter(is_compiled).collect();
        let code = match inbounds_ir::verify_code(m) {
            Ok(()) => inbounds_codegen::explain(m, &wanted).map_err(|refusal| refusal.to_string()),
            Err(_) => Err("the IR is not valid".to_owned()),
        };
        let mut bytes = self.bytes;
        let mut view = |place: usize, history: &History| {
            let Some(f) = m.body(history.id) else {
                return history.view(Some(history.removal.unwrap_or(Removal::InlinedBy(self.inliner))), html! {});
            };
            if bytes > MAX_BYTES_WITH_RESULTS {
                return history
                    .view(None, html! { p.error { "The result is left out, since the page is too large." } });
            }
            let code = code.as_ref().map_err(String::clone).and_then(|code| match code.get(&history.id) {
                Some(lines) => lines.as_deref().map_err(ToString::to_string),
                None => Err("the function is too large".to_owned()),
            });
            let result = result::steps(place, &FlowGraph::new(m, f), code);
            bytes += result.0.len();
            history.view(None, result)
        };
        html! {
            @if self.histories.is_empty() { p.faint { "There is no function to show." } }
            @for (place, history) in self.histories.iter().enumerate() {
                details.function open[self.histories.len() == 1] {
                    summary { b { code { "@" (history.current.name) } } " " span.faint { "changes: " (history.steps.len()) } }
                    (view(place, history))
                }
            }
        }
    }
}

fn idle_passes(names: &[&str]) -> Markup {
    html! { @if !names.is_empty() { p.idle.faint { "No change: " (names.join(", ")) } } }
}

impl History {
    fn view(&self, removal: Option<Removal>, result: Markup) -> Markup {
        let has_result = removal.is_none() && !self.is_cut_short && !self.steps.is_empty();
        html! {
            div.history {
                section {
                    h2 { "Pass by pass" }
                    @for step in &self.steps { (step) }
                    (idle_passes(&self.idle))
                    @if self.is_cut_short { p.error { "The rest is left out, since the page or the function is too large." } }
                    @match removal {
                        Some(Removal::By(pass)) => p.idle { "Then its body was removed by " b { (pass) } "." },
                        Some(Removal::InlinedBy(pass)) => p.idle {
                            "Then its body was removed by " b { (pass) } ", after which nothing called it any more."
                        },
                        None => (result),
                    }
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

    fn before(&mut self, m: &Module, run: PassRun) {
        if run.function.is_none() {
            self.note_removals(m, Removal::InlinedBy(self.inliner));
        } else if run.pass.ends_with("inline") {
            self.inliner = run.pass;
        }
    }

    fn after(&mut self, m: &Module, run: PassRun, changed: bool) -> Result<(), String> {
        if run.function.is_none() {
            self.note_removals(m, Removal::By(run.pass));
        }
        match run.function {
            Some(id) => self.record(m, id, run.pass, changed),
            None => m.definitions().for_each(|id| self.record(m, id, run.pass, changed)),
        }
        Ok(())
    }
}
