//! Encodes one function's listing, and prints it if the file is to be assembly.

use std::fmt::{self, Write};

use inbounds_ir::{AttrKind, GlobalId, Module};

use super::{Shared, exceptions, unwind};
use crate::dwarf::Line;
use crate::listing::{Item, Label, Listing, Unwind};
use crate::names::{Names, global_name, quoted};
use crate::object::section_directive;
use crate::text::{Assembler, Syntax};
use crate::unit::{Frame, Padding, Unit};
use crate::x86::print;
use crate::{FileType, Refusal};

const FUNCTION_ALIGN: u64 = 16;

pub struct Encoded {
    pub id: GlobalId,
    /// Its first piece is the function, whose frame is the first if it has one.
    pub unit: Unit,
    /// Without its items.
    pub listing: Listing,
    pub start: Label,
    pub end: Label,
    pub lines: Vec<(Label, Line)>,
    pub personality: Option<GlobalId>,
    pub text: String,
}

/// Refuses what would have to stand before the function's code.
pub(super) fn check(m: &Module, id: GlobalId) -> Result<(), Refusal> {
    let info = m.function_info(id);
    if info.prefix.is_some() || info.prologue.is_some() {
        return Err(Refusal::new("prefix and prologue data"));
    }
    for &(kind, _) in &m.global(id).metadata {
        if let name @ (b"func_sanitize" | b"kcfi_type" | b"pcsections") = m.text(kind) {
            return Err(Refusal::new(format_args!("!{}", name.escape_ascii())));
        }
    }
    let attrs = m.function_attrs(info.attrs);
    for name in ["patchable-function-entry", "patchable-function-prefix"] {
        if m.string_attr(attrs, name).is_some_and(|count| count != b"0") {
            return Err(Refusal::new(format_args!("the attribute \"{name}\"")));
        }
    }
    Ok(())
}

pub(super) fn encode(shared: &Shared, id: GlobalId, mut listing: Listing) -> Result<Encoded, Refusal> {
    let m = shared.m;
    let info = m.function_info(id);
    let attrs = m.function_attrs(info.attrs);
    let items = std::mem::take(&mut listing.items);
    let mut unit = Unit::new(shared.function_section(id)?, listing.label_count);
    let is_small = attrs.has(AttrKind::OptSize) || attrs.has(AttrKind::MinSize);
    let least_align = if is_small { 1 } else { FUNCTION_ALIGN };
    unit.piece().align = m.global(id).align.map_or(1, |align| align.bytes()).max(least_align);
    unit.piece().bytes.reserve(items.len() * 4);
    let start = unit.here();
    let end = unit.new_label();
    let may_unwind = attrs.has(AttrKind::UwTable) || !attrs.has(AttrKind::NoUnwind) || info.personality.is_some();
    let has_frame = may_unwind || shared.has_debug_info;
    if has_frame {
        unit.frames.push(Frame::new(start, end));
    }

    let mut lines = Vec::new();
    let mut assembler = None;
    for item in &items {
        match *item {
            Item::Instruction(ref instruction) => unit.instruction(instruction)?,
            Item::Bytes(bytes) => unit.piece().bytes.extend_from_slice(bytes),
            Item::Label(label) => unit.bind(label),
            Item::LabelWithin(label) => {
                unit.bind(label);
                unit.labels[label.0 as usize].offset += 1;
            }
            Item::Align(log2) => unit.pad(Padding { align: 1 << log2, fill: None, limit: u32::MAX }),
            Item::Unwind(step) if has_frame => {
                let label = unit.here();
                unit.frames[0].at(label).step(step);
            }
            Item::Location(location) if shared.has_debug_info => lines.push((unit.here(), Line::Location(location))),
            Item::PrologueEnd if shared.has_debug_info => lines.push((unit.here(), Line::PrologueEnd)),
            Item::Unwind(_) | Item::Location(_) | Item::PrologueEnd => {}
            Item::Assembly(index) => {
                let assembly = &listing.assembly[index as usize];
                let assembler =
                    assembler.get_or_insert_with(|| Assembler::new(m, Some(id), shared.definitions.clone()));
                assembler.assemble(
                    &mut unit,
                    &assembly.text,
                    if assembly.is_intel { Syntax::Intel } else { Syntax::Att },
                )?;
            }
        }
    }
    assembler.map(Assembler::finish).transpose()?;
    unit.bind(end);
    unit.finish()?;

    let personality = exceptions::personality(m, id, &listing)?;
    let mut encoded = Encoded { id, unit, listing, start, end, lines, personality, text: String::new() };
    if shared.settings.file_type == FileType::Assembly {
        let mut text = String::new();
        encoded.print(&mut text, shared, &items, has_frame).map_err(Refusal::new)?;
        encoded.text = text;
    }
    Ok(encoded)
}

impl Encoded {
    fn print(&self, out: &mut String, shared: &Shared, items: &[Item], has_frame: bool) -> fmt::Result {
        let m = shared.m;
        let names = Names::new(m, self.id, shared.settings);
        let name = quoted(&global_name(m, self.id));
        let piece = &self.unit.pieces[0];
        section_directive(out, m, &piece.section)?;
        writeln!(out, "\t.p2align\t{}\n{name}:\n{}:", piece.align.ilog2(), names.label(self.start))?;
        if has_frame {
            writeln!(out, "\t.cfi_startproc")?;
        }
        if let Some(personality) = self.personality {
            let slot = quoted(&exceptions::personality_slot_name(m, personality));
            writeln!(out, "\t.cfi_personality {}, {slot}", unwind::INDIRECT_RELATIVE)?;
            writeln!(out, "\t.cfi_lsda {}, {}", unwind::RELATIVE, exceptions::table_name(self.id))?;
        }
        let mut lines = self.lines.iter();
        for item in items {
            match *item {
                Item::Instruction(ref instruction) => {
                    out.push('\t');
                    print::instruction(out, names, instruction);
                    out.push('\n');
                }
                Item::Bytes(bytes) => bytes.iter().try_for_each(|byte| writeln!(out, "\t.byte\t{byte:#x}"))?,
                Item::Label(label) => writeln!(out, "{}:", names.label(label))?,
                Item::LabelWithin(label) => writeln!(out, "\t.set\t{}, .+1", names.label(label))?,
                Item::Align(log2) => writeln!(out, "\t.p2align\t{log2}")?,
                Item::Unwind(step) if has_frame => print_step(out, step)?,
                Item::Unwind(_) => {}
                Item::Location(_) | Item::PrologueEnd => {
                    if let Some(&(label, _)) = lines.next() {
                        writeln!(out, "{}:", names.label(label))?;
                    }
                }
                Item::Assembly(index) => {
                    let assembly = &self.listing.assembly[index as usize];
                    let text = String::from_utf8_lossy(&assembly.text);
                    let syntax = if assembly.is_intel { "\t.intel_syntax noprefix\n" } else { "" };
                    writeln!(out, "#APP\n{syntax}\t{text}\n\t.att_syntax\n#NO_APP")?;
                }
            }
        }
        writeln!(out, "{}:\n\t.size\t{name}, .-{name}", names.label(self.end))?;
        if has_frame {
            writeln!(out, "\t.cfi_endproc")?;
        }
        Ok(())
    }
}

fn print_step(out: &mut String, step: Unwind) -> fmt::Result {
    match step {
        Unwind::DefCfa(register, offset) => writeln!(out, "\t.cfi_def_cfa %{register}, {offset}"),
        Unwind::DefCfaOffset(offset) => writeln!(out, "\t.cfi_def_cfa_offset {offset}"),
        Unwind::DefCfaRegister(register) => writeln!(out, "\t.cfi_def_cfa_register %{register}"),
        Unwind::Offset(register, offset) => writeln!(out, "\t.cfi_offset %{register}, {offset}"),
        Unwind::Restore(register) => writeln!(out, "\t.cfi_restore %{register}"),
    }
}
