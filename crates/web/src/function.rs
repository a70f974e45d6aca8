//! The page of one function: its graph, and what a pipeline does to it.

use bstr::ByteSlice;
use hyper::StatusCode;
use inbounds_ir::{GlobalId, Module};
use inbounds_passes::Pipeline;
use inbounds_report::Recorder;
use inbounds_search::{Kind, Role, Symbol, symbols};
use inbounds_text::{Options, Printer};
use maud::{Markup, html};

use crate::contents::text_of;
use crate::frame::{Answer, Page, heading};

const LEVELS: [&str; 5] = ["default<O2>", "default<O1>", "default<O3>", "default<Os>", "default<Oz>"];

fn read(path: &[u8], contents: &[u8]) -> Result<Module, String> {
    let options = Options { name: &path.to_str_lossy(), ..Options::default() };
    inbounds_formats::read(contents, &options, None, true).map_err(|fault| fault.message)
}

/// By its name, or by how that is spelt in text, where the numbers of unnamed globals may have gaps.
fn find(module: &Module, contents: &[u8], name: &[u8]) -> Option<GlobalId> {
    let is_unnamed = |symbol: &&Symbol| {
        let is_global = matches!(symbol.kind, Kind::Function | Kind::Global) && symbol.role != Role::Use;
        is_global && symbol.name.len() + 1 == symbol.range.len() && symbol.name.iter().all(u8::is_ascii_digit)
    };
    let in_text = || {
        let ordinal =
            symbols(&text_of(b"", contents).ok()?).iter().filter(is_unnamed).position(|symbol| symbol.name == name)?;
        module.globals().iter().copied().filter(|&id| module.name(id).is_empty()).nth(ordinal)
    };
    let mut printer = Printer::new(module, None);
    let is_spelt = |id: &GlobalId| printer.value((*id).into())[1..].trim_matches('"').as_bytes() == name;
    let named = module.definitions().find(|&id| module.name(id) == name);
    named.or_else(in_text).or_else(|| module.definitions().find(is_spelt))
}

pub fn page(path: &[u8], contents: &[u8], name: &[u8], passes: Option<String>) -> Answer {
    let mut module = read(path, contents).map_err(|message| Page::error(StatusCode::UNPROCESSABLE_ENTITY, message))?;
    let missing =
        || Page::error(StatusCode::NOT_FOUND, format!("{} defines no function @{}.", path.as_bstr(), name.as_bstr()));
    let id = find(&module, contents, name).ok_or_else(missing)?;
    // A form can only send text.
    let printed = Printer::new(&module, None).value(id.into());
    let passes = passes.unwrap_or_else(|| LEVELS[0].into());
    let (status, history) = match history(&mut module, id, &passes) {
        Ok(history) => (StatusCode::OK, history),
        Err(message) => (StatusCode::BAD_REQUEST, html! { p.error { (message) } }),
    };
    let contents = html! {
        (heading(path))
        form {
            input type="hidden" name="function" value=(name.to_str().unwrap_or(printed[1..].trim_matches('"')));
            label for="passes" { "Passes" }
            input #passes name="passes" value=(passes) list="levels" spellcheck="false";
            datalist #levels { @for level in LEVELS { option value=(level) {} } }
            button { "Run" }
        }
        (history)
    };
    Ok(Page { status, ..Page::new(&format!("@{}", name.as_bstr()), contents) })
}

fn history(module: &mut Module, id: GlobalId, passes: &str) -> Result<Markup, String> {
    let (pipeline, mut recorder) = (Pipeline::parse(passes)?, Recorder::new(module, |other| other == id));
    let outcome = inbounds_passes::run(module, &pipeline, Some(&mut recorder), false);
    let printed = outcome.as_ref().map_or(&[][..], |outcome| &outcome.report);
    Ok(html! {
        @if let Err(message) = &outcome { p.error { (message) } }
        (recorder.finish(module))
        @if !printed.is_empty() { h2 { "What the passes printed" } pre { (printed.as_bstr()) } }
    })
}
