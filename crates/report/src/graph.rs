//! A control-flow graph as SVG.

use inbounds_passes::{FlowBlock, FlowGraph};
use maud::{Markup, html};

use crate::layout::{Layout, Place, Route};

const MAX_BLOCKS: usize = 1000;
/// A longer block is shown without its middle, and a longer line without its end.
const MAX_LINES: usize = 24;
const MAX_COLUMNS: usize = 56;
const MAX_CONDITION_COLUMNS: usize = 8;
const CHARACTER_WIDTH: f32 = 7.25;
const LINE_HEIGHT: f32 = 15.0;
const PADDING: f32 = 6.0;

struct Edge {
    from: usize,
    to: usize,
    condition: String,
}

fn clip(text: &str, columns: usize) -> String {
    if text.chars().count() <= columns { text.into() } else { text.chars().take(columns - 1).chain(['…']).collect() }
}

/// The label comes first.
fn text_of(block: &FlowBlock, shows_instructions: bool) -> Vec<String> {
    let shown = block
        .lines
        .iter()
        .map(|line| line.trim_start())
        .filter(|line| shows_instructions && !line.starts_with("#dbg_"));
    let mut lines: Vec<String> = [&*block.label].into_iter().chain(shown).map(|line| clip(line, MAX_COLUMNS)).collect();
    if lines.len() > MAX_LINES {
        let hidden = MAX_LINES / 2..lines.len() - MAX_LINES / 2 + 1;
        lines.splice(hidden.clone(), [format!("… {} more lines", hidden.len())]);
    }
    lines
}

/// The cases of a switch that lead to one block share an edge.
fn edges_of(graph: &FlowGraph) -> Vec<Edge> {
    let mut edges: Vec<Edge> = Vec::new();
    for (from, block) in graph.blocks.iter().enumerate() {
        let first = edges.len();
        for (to, condition) in &block.exits {
            match edges[first..].iter_mut().find(|edge| edge.to == *to) {
                Some(edge) => edge.condition.extend([",", condition]),
                None => edges.push(Edge { from, to: *to, condition: condition.clone() }),
            }
        }
    }
    edges
}

pub fn draw(graph: &FlowGraph, shows_instructions: bool) -> Markup {
    let too_large = || html! { p.faint { "With " (graph.blocks.len()) " blocks, the graph is too large to draw here. " code { "-passes=dot-cfg" } " writes it for Graphviz." } };
    if graph.blocks.len() > MAX_BLOCKS {
        return too_large();
    }
    let (texts, edges) =
        (Vec::from_iter(graph.blocks.iter().map(|block| text_of(block, shows_instructions))), edges_of(graph));
    let size = |lines: &Vec<String>| {
        let columns = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0).max(4);
        (columns as f32 * CHARACTER_WIDTH + 2.0 * PADDING, lines.len() as f32 * LINE_HEIGHT + 2.0 * PADDING)
    };
    let ends: Vec<_> = edges.iter().map(|edge| (edge.from, edge.to)).collect();
    let Some(layout) = Layout::new(&Vec::from_iter(texts.iter().map(size)), &ends) else { return too_large() };
    let starts = ports(&layout, &edges, |edge, route| (edge.from, route.via.first().copied().unwrap_or(edge.to)));
    let finishes = ports(&layout, &edges, |edge, route| (edge.to, route.via.last().copied().unwrap_or(edge.from)));
    let (width, height) = (layout.width.round(), layout.height.round());
    html! {
        div.graph {
            svg role="img" aria-label={ "The control flow of @" (graph.name) } viewBox={ "0 0 " (width) " " (height) }
                style={ "min-width:" ((width * 0.6).round()) "px;max-width:" (width) "px" } {
                @for (index, (edge, route)) in edges.iter().zip(&layout.routes).enumerate() {
                    @let from = layout.places[edge.from];
                    path.back[route.is_back] d=(path(&layout, edge, route, starts[index], finishes[index])) {}
                    @if !edge.condition.trim_matches(',').is_empty() {
                        text.when x=(starts[index] + 4.0) y=(layout.rows[from.row].0 + from.height + 12.0) { (clip(&edge.condition, MAX_CONDITION_COLUMNS)) }
                    }
                }
                @for (place, lines) in layout.places.iter().zip(&texts) {
                    g transform={ "translate(" ((place.x - place.width / 2.0).round()) " " (layout.rows[place.row].0) ")" } {
                        rect width=(place.width) height=(place.height) rx="4" {}
                        @for (index, line) in lines.iter().enumerate() {
                            text.label[index == 0] x=(PADDING) y=((index + 1) as f32 * LINE_HEIGHT + 2.0) { (line) }
                        }
                    }
                }
            }
        }
    }
}

/// Spreads the edges over one side of each block, in the order of the places that they come from or go to.
fn ports(layout: &Layout, edges: &[Edge], ends: impl Fn(&Edge, &Route) -> (usize, usize)) -> Vec<f32> {
    let mut all: Vec<_> = edges.iter().zip(&layout.routes).map(|(edge, route)| ends(edge, route)).enumerate().collect();
    all.sort_by(|(_, a), (_, b)| a.0.cmp(&b.0).then(layout.places[a.1].x.total_cmp(&layout.places[b.1].x)));
    let mut ports = vec![0.0; edges.len()];
    for side in all.chunk_by(|(_, a), (_, b)| a.0 == b.0) {
        for (rank, &(edge, (block, _))) in side.iter().enumerate() {
            let Place { x, width, .. } = layout.places[block];
            ports[edge] = (x + width * ((rank + 1) as f32 / (side.len() + 1) as f32 - 0.5)).round();
        }
    }
    ports
}

/// Straight through each row, curved between rows, and with an arrowhead.
fn path(layout: &Layout, edge: &Edge, route: &Route, start: f32, finish: f32) -> String {
    const BEND: f32 = 22.0;
    let (from, to) = (layout.places[edge.from], layout.places[edge.to]);
    let (top, bottom) = layout.rows[from.row];
    let mut text = format!("M{start} {}V{bottom}", top + from.height);
    let (mut x, mut y, mut bend) = (start, bottom, BEND);
    for place in route.via.iter().map(|&place| layout.places[place]) {
        let ((top, bottom), next) = (layout.rows[place.row], place.x.round());
        let (entry, exit, next_bend) = if route.is_back { (bottom, top, -BEND) } else { (top, bottom, BEND) };
        text += &format!("C{x} {} {next} {} {next} {entry}V{exit}", y + bend, entry - next_bend);
        (x, y, bend) = (next, exit, next_bend);
    }
    let end = layout.rows[to.row].0;
    text + &format!("C{x} {} {finish} {} {finish} {end}m-4 -6l4 6l4 -6", y + bend, end - BEND)
}
