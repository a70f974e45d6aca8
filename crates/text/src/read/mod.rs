//! The reader. It outlines the source, then reads the items kind by kind, so that nothing but a function's own values
//! and the metadata nodes among themselves is ever used before it is known.

mod age;
mod attributes;
mod body;
mod calls;
mod constants;
mod declarations;

mod globals;
mod instructions;
mod literals;
mod locals;
mod locate;
mod memory;
mod metadata;
mod nodes;
mod old;
pub(crate) mod outline;
mod phrases;
mod reader;
mod records;
mod terminators;
mod types;

use inbounds_dialect::Leftovers;
use inbounds_ir::{Block, Dialect, Function, GlobalId, Module, Release, Sym, batches};
use rayon::prelude::*;

pub use inbounds_dialect::reading::{MAX_NESTING, Options};
pub use inbounds_dialect::strip_debug_info;
pub use locate::{Places, locate};
pub use phrases::{AttributePlace, parse_attributes, parse_convention};

use crate::diagnostic::{Diagnostic, Error, Result, excerpt, fail};
use crate::lexer::{Lexer, Token};
use outline::{LEAST_BATCH, Outline, Span};
use reader::{Findings, Map, Pointers, Reader, Scope};

/// Reads a module. It is well typed, but has not been through the verifier.
pub fn parse(source: &[u8], options: &Options) -> std::result::Result<Module, Diagnostic> {
    read_module(source, options).map_err(|error| error.into_diagnostic(source))
}

fn read_module(source: &[u8], options: &Options) -> Result<Module> {
    check_encoding(source)?;
    let outline = Outline::new(source)?;
    let read = |pointers, is_old| read_items(source, &outline, options, pointers, is_old);
    // The first star ends the usual reading, so only old texts pay for what follows.
    let (mut pointers, mut least_release) = (Pointers::Opaque, Release::LATEST);
    let mut outcome = read(pointers, false);
    if outcome.as_ref().is_err_and(|error| error.0.1 == types::TYPED_POINTER) {
        let typed = age::of_words(source).map(|release| {
            (pointers, least_release) = (Pointers::Typed, release);
            read(pointers, false)
        });
        outcome = match typed {
            Some(Ok(items)) => Ok(items),
            // Today's LLVM takes any typed pointer for `ptr`, even where the pointees disagree.
            failed => {
                pointers = Pointers::Mixed;
                read(pointers, false).map_err(|error| failed.and_then(Result::err).unwrap_or(error))
            }
        };
    }
    let (mut module, mut findings) = outcome?;
    // Only now is it known that the text is from before 3.7, when no layout meant an unknown one.
    if findings.removed_syntax
        && !states_layout(source, &outline)
        && options.data_layout.or(options.default_data_layout).is_none()
    {
        (module, findings) = read(pointers, true)?;
    }
    module.has_retired_expressions = findings.retired_expressions || module.layout.is_unknown;
    if pointers == Pointers::Typed {
        let floor = if findings.removed_syntax { Release::OLDEST } else { Release::v3(7) };
        let release =
            least_release.max(floor).max(age::of_module(&module)).max(findings.least_release.unwrap_or(floor));
        module.output_dialect =
            Some(module.form.at(release)).filter(|own| own.typed_pointers).unwrap_or(Dialect::LATEST);
        inbounds_dialect::erase_pointees(&mut module);
    }
    let leftovers = Leftovers {
        undeclared_intrinsics: &findings.undeclared_intrinsics,
        predates_3_7: findings.removed_syntax,
        debug_info: findings.debug_info,
        broken_debug_info: findings.broken_debug_info,
    };
    let warn = |text: &str| options.warn.into_iter().for_each(|warn| warn(text));
    inbounds_dialect::upgrade(&mut module, leftovers, &warn).or_else(|(offset, cause)| fail(offset, cause))?;
    Ok(module)
}

fn states_layout(source: &[u8], outline: &Outline) -> bool {
    outline.properties.iter().any(|span| {
        let mut lexer = Lexer::new(source, span.start as usize);
        lexer.eat_word("target") && lexer.eat_word("datalayout") && lexer.eat(Token::Equals) && !lexer.text.is_empty()
    })
}

/// The module as it is written.
fn read_items(
    source: &[u8],
    outline: &Outline,
    options: &Options,
    pointers: Pointers,
    is_old: bool,
) -> Result<(Module, Findings)> {
    let options = Options { unknown_layout: options.unknown_layout || is_old, ..*options };
    let mut module = read_properties(source, &outline.properties, &options, pointers)?;
    let mut scope = Scope::new(source, pointers);
    let mut findings = Findings::default();
    types::define_all(&module, &mut scope, &outline.types)?;
    declarations::define_comdats(&module, &mut scope, &outline.comdats)?;
    attributes::define_groups(&module, &mut scope, &outline.attribute_groups)?;
    declarations::declare_globals(&mut module, &mut scope, &outline.globals)?;
    nodes::define_all(&module, &mut scope, outline, &mut findings)?;

    let mut reader = Reader::new(&module, &scope);
    let mut named_metadata = Vec::new();
    for &span in &outline.named_metadata {
        named_metadata.push(reader.item(span, Reader::named_metadata)?);
    }
    for &span in &outline.annotations {
        reader.item(span, Reader::annotation)?;
    }
    findings.absorb(reader.findings);
    let mut places = Map::default();
    for (name, nodes) in named_metadata {
        let place = *places.entry(name).or_insert(module.named_metadata.len());
        match module.named_metadata.get_mut(place) {
            Some(entry) => entry.1.extend(nodes),
            None => module.named_metadata.push((name, nodes)),
        }
    }

    define_globals(&mut module, &scope, &outline.globals, &mut findings)?;
    label_addressed_blocks(&mut module, &findings)?;
    if let (Some(record), Some(call)) = (findings.first_record, findings.first_debug_call) {
        return fail(record.max(call), "a module cannot have both debug records and calls of debug intrinsics");
    }
    findings.metadata_kinds.sort_by_key(|&(offset, _)| offset);
    let mut seen = Map::default();
    let kinds = findings.metadata_kinds.iter().map(|entry| entry.1);
    module.custom_metadata_kinds = kinds.filter(|&kind| seen.insert(kind, ()).is_none()).collect();
    Ok((module, findings))
}

fn check_encoding(source: &[u8]) -> Result<()> {
    match source {
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => fail(0, "this is bitcode, not textual IR"),
        _ if u32::try_from(source.len()).is_err() => fail(0, "the input is larger than the limit of 4 GiB"),
        _ => Ok(()),
    }
}

/// Makes the module from its triple, layout, source name and assembly.
fn read_properties(source: &[u8], spans: &[Span], options: &Options, pointers: Pointers) -> Result<Module> {
    let (mut triple, mut layout, mut layout_offset) = (String::new(), String::new(), 0);
    let (mut source_filename, mut inline_asm) = (options.name.as_bytes().to_vec(), Vec::new());
    for span in spans {
        let mut lexer = Lexer::new(source, span.start as usize);
        if lexer.eat_word("module") {
            lexer.expect_word("asm")?;
            inline_asm.extend_from_slice(&lexer.string()?);
            if inline_asm.last().is_some_and(|&byte| byte != b'\n') {
                inline_asm.push(b'\n');
            }
        } else if lexer.eat_word("deplibs") {
            // Old releases listed libraries here, and then ignored them.
            lexer.expect(Token::Equals)?;
            declarations::skip(&mut lexer, source);
        } else if lexer.eat_word("source_filename") {
            lexer.expect(Token::Equals)?;
            source_filename = lexer.string()?.into_owned();
        } else {
            lexer.advance();
            let property = if lexer.eat_word("triple") {
                &mut triple
            } else if lexer.eat_word("datalayout") {
                layout_offset = lexer.start;
                &mut layout
            } else {
                return Err(lexer.unexpected("'triple' or 'datalayout'"));
            };
            lexer.expect(Token::Equals)?;
            *property = String::from_utf8_lossy(&lexer.string()?).into_owned();
        }
        span.expect_end(&lexer)?;
    }
    let module = options.new_module(triple, layout, pointers == Pointers::Typed);
    let mut module = module.map_err(|cause| Error::new(layout_offset, cause))?;
    (module.source_filename, module.inline_asm) = (source_filename, inline_asm);
    Ok(module)
}

/// Reads every global in full, bodies included. Its id is its place in `spans`.
fn define_globals(module: &mut Module, scope: &Scope, spans: &[Span], findings: &mut Findings) -> Result<()> {
    let read_batch = |range: std::ops::Range<usize>| {
        let mut reader = Reader::new(module, scope);
        let mut definitions = Vec::with_capacity(range.len());
        for index in range {
            let id = GlobalId::from_index(index);
            definitions.push((id, reader.item(spans[index], |reader| reader.global(id, spans[index]))?));
        }
        Ok((definitions, reader.findings))
    };
    let ranges = batches::for_threads(spans.iter().map(|span| span.len()), LEAST_BATCH);
    let results: Vec<Result<_>> = ranges.into_par_iter().with_max_len(1).map(read_batch).collect();
    for result in results {
        let (definitions, more) = result?;
        findings.absorb(more);
        for (id, (global, body)) in definitions {
            *module.global_mut(id) = global;
            if let Some(body) = body {
                module.set_body(body);
            }
        }
    }
    Ok(())
}

/// Finds the blocks that `blockaddress` constants name. A label is a block's name, or a zero byte and its number.
fn label_addressed_blocks(module: &mut Module, findings: &Findings) -> Result<()> {
    if findings.block_addresses.is_empty() {
        return Ok(());
    }
    let mut blocks: Map<(GlobalId, Sym), Block> = Map::default();
    let mut functions = Map::default();
    for &(_, id, _) in &findings.block_addresses {
        if let Some(body) = module.body(id).filter(|_| functions.insert(id, ()).is_none()) {
            blocks.extend(body.blocks().map(|block| ((id, module.sym(body.name(block.into()))), block)));
        }
    }
    for &(id, number, block) in findings.numbered_blocks.iter().filter(|entry| functions.contains_key(&entry.0)) {
        blocks.insert((id, module.sym(format!("\0{number}"))), block);
    }
    for &(offset, id, label) in &findings.block_addresses {
        match (blocks.get(&(id, label)), module.body_mut(id)) {
            (Some(&block), Some(body)) => Function::set_address_label(body, block, Some(label)),
            (_, None) => return fail(offset, "a block address needs a function that is defined"),
            _ => return fail(offset, format!("'@{}' has no such block", excerpt(module.name(id)))),
        }
    }
    Ok(())
}
