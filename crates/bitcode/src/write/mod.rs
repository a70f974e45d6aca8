//! The writer. It numbers all that the module's functions share, and then encodes them in parallel.

mod attributes;
mod constant_pool;
mod constants;
mod function;
mod globals;
mod instructions;
mod metadata;
mod metadata_graph;
mod nodes;
mod numbering;
mod operations;
mod plan;
mod stream;
mod types;

use inbounds_ir::{Function, Module, Release, Sym};
use inbounds_target::Triple;
use rayon::prelude::*;

use crate::codes::{self, MAGIC, WRAPPER_MAGIC, block, identification};
use crate::error::{Error, Result, require};
use function::BodyWriter;
use plan::Plan;
use stream::Writer;

/// The oldest release for which bitcode can be written.
pub const OLDEST_WRITTEN: Release = Release::v(7);

/// Writes a valid module that has been through `inbounds_dialect::lower`, for its [`Module::target`].
pub fn write(module: &Module) -> std::result::Result<Vec<u8>, Error> {
    let release = module.output_dialect.release;
    require!(
        release >= OLDEST_WRITTEN,
        "bitcode is written for LLVM {OLDEST_WRITTEN} and later; LLVM {release} can only have text"
    );
    require!(module.form == module.output_dialect, "the module has not been lowered for LLVM {release}");
    let bodies: Vec<&Function> = module.definitions().filter_map(|id| module.body(id)).collect();
    let plan = Plan::new(module, &bodies);
    let encode_bodies = || bodies.par_iter().map_init(|| BodyWriter::new(&plan), BodyWriter::write).collect::<Vec<_>>();
    let (start, bodies) = rayon::join(|| start_of_module(&plan), encode_bodies);
    let (mut inner, strings) = start?;
    for body in bodies {
        inner.insert_block(block::FUNCTION, &body?);
    }

    let mut out = Writer::default();
    MAGIC.iter().for_each(|&byte| out.fixed(byte.into(), 8));
    out.block(block::IDENTIFICATION, |out| {
        out.text(identification::PRODUCER, &[], format!("LLVM{release}-inbounds").as_bytes());
        out.record(identification::EPOCH, &[0]);
    });
    out.insert_block(block::MODULE, &inner.into_block());
    out.block(block::STRING_TABLE, |out| out.blob(&[], &strings));
    Ok(wrapped(out.into_bytes(), Triple::new(&module.triple)))
}

/// All that comes before the functions, and the string table.
fn start_of_module(plan: &Plan) -> Result<(Writer, Vec<u8>)> {
    let (m, mut out) = (plan.m, Writer::inside(block::MODULE));
    out.record(codes::module::VERSION, &[2]);
    out.share_abbreviations();
    types::write(plan, &mut out);
    attributes::write(plan, &mut out);
    let layout = inbounds_dialect::layout_text(m.stated_layout(), m.form.release);
    for (code, text) in [
        (codes::module::TRIPLE, m.triple.as_bytes()),
        (codes::module::LAYOUT, layout.as_bytes()),
        (codes::module::ASM, &m.inline_asm),
        (codes::module::SOURCE_FILENAME, &m.source_filename),
    ] {
        if !text.is_empty() {
            out.text(code, &[], text);
        }
    }
    let strings = globals::write(plan, &mut out);
    plan.constants.write(plan, &mut out)?;
    metadata::write(plan, &mut out);
    let mut words =
        |id, words: &[Sym]| out.block(id, |out| words.iter().for_each(|&word| out.text(1, &[], m.text(word))));
    words(block::BUNDLE_TAGS, &plan.bundle_tags.items);
    words(block::SYNC_SCOPES, &plan.sync_scopes.items);
    Ok((out, strings))
}

/// Darwin's linker wants a header that names the processor, and a length that is a multiple of 16.
fn wrapped(bitcode: Vec<u8>, triple: Triple) -> Vec<u8> {
    const HEADER_BYTES: u32 = 20;
    let Some(processor) = triple.darwin_cpu_type() else { return bitcode };
    let header = [0, HEADER_BYTES, bitcode.len() as u32, processor].map(u32::to_le_bytes);
    let mut bytes = [WRAPPER_MAGIC, header.as_flattened(), &bitcode].concat();
    bytes.resize(bytes.len().next_multiple_of(16), 0);
    bytes
}
