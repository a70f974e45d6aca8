//! The page of one function: its graph, and what a pipeline does to it.

use std::cell::OnceCell;

use bstr::ByteSlice;
use hyper::StatusCode;
use inbounds_ir::{GlobalId, Module};
use inbounds_passes::Pipeline;
use inbounds_report::Recorder;
use inbounds_search::{Kind, Role, Symbol};
use inbounds_text::{Options, Printer};
use maud::{Markup, html};

use crate::contents::{invalid, text_of};
use crate::frame::{Answer, Page, heading};
use crate::links;
use crate::source::Source;
use crate::symbol::is_numbered;

const LEVELS: [&str; 5] = ["default<O2>", "default<O1>", "default<O3>", "default<Os>", "default<Oz>"];

/// By its name, or by how that is spelt in text, where the numbers of unnamed globals may have gaps.
fn find(module: &Module, contents: &[u8], name: &[u8]) -> Option<GlobalId> {
    let in_text = || {
        let (text, numerals) = (text_of(b"", contents).ok()?, OnceCell::new());
        let source = Source::new(b"", &text, &numerals);
        let is_unnamed = |symbol: &&Symbol| {
            matches!(symbol.kind, Kind::Function | Kind::Global)
                && symbol.role != Role::Use
                && is_numbered(&source, symbol)
        };
        let ordinal = source.symbols.iter().filter(is_unnamed).position(|symbol| symbol.name == name)?;
        module.globals().iter().copied().filter(|&id| module.name(id).is_empty()).nth(ordinal)
    };
    let mut printer = Printer::new(module, None);
    let is_spelt = |id: &GlobalId| printer.value((*id).into())[1..].trim_matches('"').as_bytes() == name;
    let named = module.definitions().find(|&id| module.name(id) == name);
    named.or_else(in_text).or_else(|| module.definitions().find(is_spelt))
}

pub fn page(path: &[u8], contents: &[u8], name: &[u8], passes: Option<String>) -> Answer {
    let options = Options { name: &path.to_str_lossy(), ..Options::default() };
    let read = inbounds_formats::read(contents, &options, None, true);
    let mut module = read.map_err(|fault| invalid(path, "has no graphs, and no pass can run on it", &fault))?;
    let missing =
        || Page::error(StatusCode::NOT_FOUND, format!("{} defines no function @{}.", path.as_bstr(), name.as_bstr()));
    let id = find(&module, contents, name).ok_or_else(missing)?;
    // A form can only send text.
    let printed = Printer::new(&module, None).value(id.into());
    let passes = passes.unwrap_or_else(|| LEVELS[0].into());
    let (status, pipeline, complaint) = match Pipeline::parse(&passes) {
        Ok(pipeline) => (StatusCode::OK, pipeline, html! {}),
        Err(message) => (StatusCode::BAD_REQUEST, Pipeline::default(), complaint(name, &passes, &message)),
    };
    let history = history(&mut module, id, &pipeline);
    let contents = html! {
        (heading(path))
        form {
            input type="hidden" name="function" value=(name.to_str().unwrap_or(printed[1..].trim_matches('"')));
            label for="passes" { "Passes" }
            input #passes name="passes" value=(passes) list="levels" spellcheck="false";
            datalist #levels { @for level in LEVELS { option value=(level) {} } @for name in pass_names() { option value=(name) {} } }
            button { "Run" }
        }
        (complaint)
        (history)
    };
    Ok(Page { status, ..Page::new(&format!("@{}", name.as_bstr()), contents) })
}

fn complaint(function: &[u8], passes: &str, message: &str) -> Markup {
    let suggestion = suggest(passes);
    let message =
        if suggestion.is_some() { message.split("; did you mean").next().unwrap_or(message) } else { message };
    html! {
        p.error { (message) }
        p.hint {
            @if let Some(meant) = suggestion { "Did you mean " a href=(links::passes(function, &meant)) { code { (meant) } } "? " }
            a href="/help#passes" { "All passes" } ". Below is the function without any."
        }
    }
}

/// A list that parses, and that is `passes` with commas for spaces, levels in full, and names mended.
fn suggest(passes: &str) -> Option<String> {
    let words = passes.split([' ', ',']).map(|word| word.trim_start_matches('-').trim_start_matches("passes="));
    let mend = |word: &str| {
        let level = LEVELS.iter().find(|level| {
            [level, &level["default<".len()..level.len() - 1]].iter().any(|it| it.eq_ignore_ascii_case(word))
        });
        let lower = if word.contains('<') { word.to_owned() } else { word.to_ascii_lowercase() };
        let nearest =
            || Some(Pipeline::parse(&lower).err()?.split("did you mean '").nth(1)?.strip_suffix("'?")?.to_owned());
        let is_a_name = !word.contains(['(', ')', '<']);
        level.map(|&level| level.to_owned()).or_else(|| nearest().filter(|_| is_a_name)).unwrap_or(lower)
    };
    let meant = words.filter(|word| !word.is_empty()).map(mend).collect::<Vec<_>>().join(",");
    Some(meant).filter(|meant| !meant.is_empty() && Pipeline::parse(meant).is_ok())
}

fn pass_names() -> Vec<String> {
    let list = inbounds_passes::pass_list();
    let names = list.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !name.is_empty() && !name.contains('|')).map(str::to_owned).collect()
}

fn history(module: &mut Module, id: GlobalId, pipeline: &Pipeline) -> Markup {
    let mut recorder = Recorder::new(module, |other| other == id);
    let outcome = inbounds_passes::run(module, pipeline, Some(&mut recorder), false);
    let printed = outcome.as_ref().map_or(&[][..], |outcome| &outcome.report);
    html! {
        @if let Err(message) = &outcome { p.error { (message) } }
        (recorder.finish(module))
        @if !printed.is_empty() { h2 { "What the passes printed" } pre { (printed.as_bstr()) } }
    }
}
