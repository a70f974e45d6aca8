//! Checks the encoder, the printer and the text assembler against an independent decoder.

mod forms;
mod text;

use iced_x86::{Decoder, DecoderOptions};
use inbounds_assembler::{Refusal, Settings, assemble};
use inbounds_ir::{DataLayout, Module};
use object::{Object, ObjectSection};

/// The object file of a module that has only this assembly.
fn assembled(text: &str) -> Result<Vec<u8>, Refusal> {
    let mut m = Module::new(DataLayout::default());
    m.triple = "x86_64-unknown-linux-gnu".to_owned();
    m.inline_asm = text.into();
    assemble(&m, &Settings::default(), |_| unreachable!("there are no functions"))
}

fn section(file: &[u8], name: &str) -> Vec<u8> {
    object::File::parse(file).unwrap().section_by_name(name).unwrap().data().unwrap().to_vec()
}

fn code_of(text: &str) -> Vec<u8> {
    section(&assembled(text).unwrap_or_else(|refusal| panic!("{refusal}")), ".text")
}

fn decode(code: &[u8]) -> Vec<iced_x86::Instruction> {
    Decoder::new(64, code, DecoderOptions::NONE).into_iter().collect()
}
