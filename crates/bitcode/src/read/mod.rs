//! The reader. It finds the blocks of the module, reads them kind by kind, and then reads the functions in parallel.
//!
//! Every id and every type is checked here, so the result is as well formed as what the reader of text gives.

mod attributes;
mod calls;
mod constants;
mod findings;
mod function;
mod globals;
mod instructions;
mod memory;
mod metadata;
mod nodes;
mod old_debug;
mod outline;
mod records;
mod stream;
mod tables;
mod terminators;
mod types;

use inbounds_dialect::Leftovers;
use inbounds_ir::{Block, GlobalId, Module, Release, Sym};
pub use inbounds_target::layout::LAYOUT_UPGRADED_FROM;
use inbounds_target::{Triple, layout};
use rayon::prelude::*;

use crate::Options;
use crate::codes::{self, MAGIC, WRAPPER_MAGIC, block, identification};
use crate::error::{Error, Result, require};
use constants::Values;
use findings::{Findings, block_label};
use function::BodyReader;
use metadata::Metadata;
use outline::Outline;
use stream::{Ops, Span, Stream};
use tables::Tables;

/// Whether the bytes start with the magic number of bitcode or of its wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// Reads a module. It is well typed, but has not been through the verifier.
pub fn read(bytes: &[u8], options: &Options) -> std::result::Result<Module, Error> {
    read_for(bytes, options, None)
}

/// As [`read`], for a module that will be written for `target` rather than for the release of its file.
pub fn read_for(bytes: &[u8], options: &Options, target: Option<Release>) -> std::result::Result<Module, Error> {
    let (offset, data) = unwrap(bytes).map_err(|error| error.at(0))?;
    read_stream(Stream::new(data), options, target)
        .map_err(|error| Error::from(error.cause()).at(offset * 8 + error.bit_offset().unwrap_or(0)))
}

/// The bitcode itself, and where it starts. Darwin's tools put a header before it.
fn unwrap(bytes: &[u8]) -> Result<(usize, &[u8])> {
    require!(u32::try_from(bytes.len()).is_ok(), "the input is larger than the limit of 4 GiB");
    let word = |index: usize| Some(u32::from_le_bytes(*bytes.get(index * 4..)?.first_chunk()?) as usize);
    let inner = || Some((word(2)?, bytes.get(word(2)?..)?.get(..word(3)?)?));
    let (offset, data) = if bytes.starts_with(WRAPPER_MAGIC) {
        inner().ok_or("the wrapper points beyond the file")?
    } else {
        (0, bytes)
    };
    require!(data.starts_with(MAGIC), "the magic number is missing");
    Ok((offset, data))
}

/// The release that wrote the file, if it says so. Those before 3.8 did not.
fn producer(stream: &Stream, span: Span) -> Result<Option<Release>> {
    let mut release = None;
    stream.each_record(span, |code, mut ops, _| {
        if code == identification::PRODUCER {
            let name = String::from_utf8_lossy(&ops.bytes()).into_owned();
            let number =
                name.strip_prefix("LLVM").and_then(|rest| rest.split(|c: char| c != '.' && !c.is_ascii_digit()).next());
            release = number.and_then(|number| number.parse().ok());
        }
        require!(code != identification::EPOCH || ops.next()? == 0, "the file is of a later epoch than LLVM 22's");
        Ok(())
    })?;
    Ok(release)
}

fn read_stream(mut stream: Stream, options: &Options, target: Option<Release>) -> Result<Module> {
    let top = stream.top_blocks()?;
    let find = |id| top.iter().copied().filter(move |span| span.id == id);
    let span = find(block::MODULE).next().ok_or("the file holds no module")?;
    if let Some(second) = find(block::MODULE).nth(1) {
        return Err(Error::from("the file holds more than one module").at(second.start));
    }
    let producer = find(block::IDENTIFICATION).next().map(|span| producer(&stream, span)).transpose()?;
    let outline = Outline::new(&stream, span)?;
    let mut definitions: Vec<Span> = find(block::INFO).chain(outline.blocks(block::INFO)).collect();
    definitions.sort_by_key(|span| span.start);
    definitions.into_iter().try_for_each(|span| stream.learn(span))?;
    let mut strings = Vec::new();
    if let Some(span) = find(block::STRING_TABLE).next() {
        stream.each_record(span, |_, _, reader| {
            strings = reader.blob.to_vec();
            Ok(())
        })?;
    }
    let (mut module, findings) =
        read_module(&stream, &outline, &strings, options, target).map_err(|error| error.at(span.start))?;

    module.has_retired_expressions = findings.retired_expressions || module.layout.is_unknown;
    if module.form.typed_pointers {
        let unnamed = Release::v(14);
        let release =
            producer.map_or(Release::v3(7), |named| named.filter(|&it| it < Release::v(17)).unwrap_or(unnamed));
        module.output_dialect = module.form.at(release);
        inbounds_dialect::erase_pointees(&mut module);
    }
    let leftovers = Leftovers {
        undeclared_intrinsics: &[],
        predates_3_7: producer.is_none(),
        debug_info: findings.debug_info,
        broken_debug_info: findings.broken_debug_info,
    };
    let warn = |text: &str| options.warn.into_iter().for_each(|warn| warn(text));
    inbounds_dialect::upgrade(&mut module, leftovers, &warn).map_err(|(_, cause)| cause)?;
    Ok(module)
}

/// The module as it is written.
fn read_module(
    stream: &Stream,
    outline: &Outline,
    strings: &[u8],
    options: &Options,
    target: Option<Release>,
) -> Result<(Module, Findings)> {
    let type_records = types::records(stream, outline)?;
    let is_typed = type_records.iter().any(|record| record.code == codes::types::TYPED_POINTER);
    let text = |code| String::from_utf8_lossy(&outline.text(code).unwrap_or_default()).into_owned();
    let (triple, stated) = (text(codes::module::TRIPLE), text(codes::module::LAYOUT));
    let upgraded = Some(layout::upgraded(&stated, Triple::new(&triple))).filter(|new| *new != stated);
    let upgrades = target.map_or(!is_typed, |release| release >= LAYOUT_UPGRADED_FROM);
    let is_layout_upgraded = upgraded.is_some().then_some(upgrades);
    let is_overridden = options.data_layout.is_some() || options.unknown_layout;
    let upgraded = if upgrades && !is_overridden { upgraded } else { None };
    let in_effect = upgraded.as_ref().map_or_else(|| stated.clone(), |new| layout::with_old_offsets(new, &stated));
    let mut m = options
        .new_module_stating(triple, in_effect, upgraded, is_typed)
        .map_err(|cause| Error::from(cause).at(outline.last(codes::module::LAYOUT).map_or(0, |record| record.start)))?;
    m.is_layout_upgraded = is_layout_upgraded;
    m.source_filename = outline.text(codes::module::SOURCE_FILENAME).unwrap_or_else(|| options.name.into());
    m.inline_asm = outline.text(codes::module::ASM).unwrap_or_default();
    if m.inline_asm.last().is_some_and(|&byte| byte != b'\n') {
        m.inline_asm.push(b'\n');
    }

    let version = outline.last(codes::module::VERSION).map_or(0, |record| Ops(&record.ops).or_zero());
    require!(version <= 2, "the module has the unknown version {version}");
    let mut tables = Tables { version, types: types::define(&m, &type_records)?, ..Tables::default() };
    tables.attribute_lists = attributes::read_lists(&m, &tables.types, stream, outline)?;
    tables.bundle_tags = read_words(&m, stream, outline, block::BUNDLE_TAGS)?;
    tables.sync_scopes = read_words(&m, stream, outline, block::SYNC_SCOPES)?;
    if tables.sync_scopes.is_empty() {
        tables.sync_scopes = vec![Sym::SINGLE_THREAD, Sym::EMPTY];
    }
    let declared = globals::declare(&mut m, &tables, stream, outline, strings)?;

    let mut findings = Findings::default();
    let mut values = Values::new(&[]);
    m.globals().iter().for_each(|&id| values.push(m.constant_type(id.into()), id.into()));
    for span in outline.blocks(block::CONSTANTS) {
        constants::read_block(&m, &tables.types, stream, span, &mut values, &mut findings)?;
    }
    globals::link(&mut m, &declared.links, &values)?;
    let mut metadata = Metadata::new(&[]);
    for span in outline.blocks(block::METADATA_KINDS).chain(outline.blocks(block::METADATA)) {
        metadata.read_block(&m, &tables.types, &values, stream, span, &mut findings)?;
    }
    (tables.metadata, tables.metadata_kinds) = metadata.hand_over(&mut m, &values, &mut findings)?;
    (tables.values, tables.has_explicit_derefs) = (values.own, findings.has_explicit_derefs);

    read_bodies(&mut m, &tables, stream, outline, &declared.defined, &mut findings)?;
    label_addressed_blocks(&mut m, &findings)?;
    Ok((m, findings))
}

fn read_words(m: &Module, stream: &Stream, outline: &Outline, id: u32) -> Result<Vec<Sym>> {
    let mut words = Vec::new();
    for span in outline.blocks(id) {
        stream.each_record(span, |_, ops, _| {
            words.push(m.sym(ops.bytes()));
            Ok(())
        })?;
    }
    Ok(words)
}

fn read_bodies(
    m: &mut Module,
    tables: &Tables,
    stream: &Stream,
    outline: &Outline,
    defined: &[GlobalId],
    findings: &mut Findings,
) -> Result {
    let spans: Vec<Span> = outline.blocks(block::FUNCTION).collect();
    require!(
        spans.len() == defined.len(),
        "{} functions are defined, but there are {} bodies",
        defined.len(),
        spans.len()
    );
    let bodies: Vec<_> = (defined, spans)
        .into_par_iter()
        .map_init(|| BodyReader::new(m, tables), |reader, (&id, span)| reader.read(stream, id, span))
        .collect();
    for body in bodies {
        let body = body?;
        let global = m.global_mut(body.function.id());
        global.metadata.extend(body.attachments);
        if let Some(info) = global.as_function_mut() {
            info.personality = info.personality.or(body.personality);
        }
        findings.absorb(body.findings);
        m.set_body(body.function);
    }
    Ok(())
}

fn label_addressed_blocks(m: &mut Module, findings: &Findings) -> Result {
    for &(start, id, number) in &findings.block_addresses {
        let label = block_label(m, number);
        let body = m.body_mut(id).filter(|body| number < body.block_capacity() as u64);
        let body = body.ok_or_else(|| Error::from("a block address names no block of a defined function").at(start))?;
        body.set_address_label(Block::from_index(number as usize), Some(label));
    }
    Ok(())
}
