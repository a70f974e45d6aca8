//! Writes the object's data and symbols as directives for GNU as.

use std::fmt::{self, Write};

use inbounds_ir::{ComdatKind, Context};
use object::elf::*;

use super::{Definition, Field, Fixup, Object, Section, SectionSpec, Sum, Symbol, SymbolId};
use crate::names::{quoted, with_modifier};
use crate::text::{SECTION_FLAGS, SECTION_KINDS};

const BYTES_PER_LINE: usize = 64;

pub fn section_directive(out: &mut String, context: &Context, spec: &SectionSpec) -> fmt::Result {
    let flags = spec.flags | if spec.group.is_some() { SHF_GROUP } else { 0 };
    let letters: String = SECTION_FLAGS.iter().filter(|entry| flags & entry.1 != 0).map(|entry| entry.0).collect();
    write!(out, "\t.section\t{},\"{letters}\",@", quoted(context.text(spec.name)))?;
    match SECTION_KINDS.iter().find(|entry| entry.1 == spec.kind) {
        Some((name, _)) => out.write_str(name)?,
        None => write!(out, "{:#x}", spec.kind)?,
    }
    if flags & SHF_MERGE != 0 {
        write!(out, ",{}", spec.entry_size)?;
    }
    if flags & SHF_LINK_ORDER != 0 {
        write!(out, ",{}", spec.link.map_or_else(|| "0".to_owned(), |link| quoted(context.text(link))))?;
    }
    if let Some(group) = spec.group {
        let linkage = if group.kind == ComdatKind::NoDeduplicate { "" } else { ",comdat" };
        write!(out, ",{}{linkage}", quoted(context.text(group.name)))?;
    }
    if let Some(unique) = spec.unique {
        write!(out, ",unique,{unique}")?;
    }
    writeln!(out)
}

impl Object<'_> {
    /// Appends to the text of the functions all that they do not hold.
    pub fn print(&self, out: &mut String) -> fmt::Result {
        let symbols = self.printed_symbols();
        let mut labels = vec![Vec::new(); self.sections.len()];
        for &id in &symbols {
            if let Definition::At(section, offset) = self[id].definition {
                labels[section.0 as usize].push((offset, id));
            }
        }
        for (section, labels) in self.sections.iter().zip(&mut labels) {
            labels.sort_by_key(|label| label.0);
            self.print_section(out, section, labels)?;
        }
        symbols.into_iter().try_for_each(|id| self.print_symbol(out, id))
    }

    /// A directive about an undefined symbol would make the file need it, so those that nothing uses are left out.
    fn printed_symbols(&self) -> Vec<SymbolId> {
        let is_named = |symbol: &Symbol| symbol.global.is_some() || !symbol.name.is_empty();
        let mut is_printed: Vec<bool> = self
            .symbols
            .iter()
            .map(|symbol| symbol.is_used_in_text || (symbol.is_defined() && is_named(symbol)))
            .collect();
        let terms = |symbol: &Symbol| {
            if let Definition::Equal(sum) = symbol.definition { [sum.plus, sum.minus] } else { [None; 2] }
        };
        let targets = self.sections.iter().flat_map(|section| &section.fixups).map(|fixup| fixup.target);
        targets.chain(self.symbols.iter().flat_map(terms).flatten()).for_each(|id| is_printed[id.0 as usize] = true);
        (0..self.symbols.len() as u32).map(SymbolId).filter(|id| is_printed[id.0 as usize]).collect()
    }

    fn spelling(&self, id: SymbolId) -> String {
        let name = self.display_name(id);
        if name.is_empty() { format!(".Ltmp{}", id.0) } else { quoted(name.as_bytes()) }
    }

    fn print_section(&self, out: &mut String, section: &Section, labels: &[(u64, SymbolId)]) -> fmt::Result {
        if self.m.text(section.spec.name) == b".comment" && section.spec.flags & SHF_STRINGS != 0 {
            let mut strings = section.bytes.split(|&byte| byte == 0).filter(|string| !string.is_empty());
            return strings.try_for_each(|string| print_string(out, ".ident", string));
        }
        section_directive(out, self.m, &section.spec)?;
        if section.align > 1 {
            writeln!(out, "\t.p2align\t{}", section.align.ilog2())?;
        }
        let mut fixups: Vec<_> = section.fixups.iter().collect();
        fixups.sort_by_key(|fixup| fixup.offset);
        let mut fixups = fixups.into_iter().peekable();
        let mut labels = labels.iter().peekable();
        let mut position = 0;
        loop {
            while let Some(&(_, label)) = labels.next_if(|label| label.0 <= position) {
                writeln!(out, "{}:", self.spelling(label))?;
            }
            if position == section.size() {
                return Ok(());
            }
            if let Some(fixup) = fixups.next_if(|fixup| u64::from(fixup.offset) == position) {
                self.print_fixup(out, fixup)?;
                position += u64::from(fixup.field.size());
                continue;
            }
            let stops = [labels.peek().map(|label| label.0), fixups.peek().map(|fixup| fixup.offset.into())];
            let end = stops.into_iter().flatten().fold(section.size(), u64::min);
            let bytes = section.bytes.get(position as usize..end as usize).unwrap_or_default();
            match bytes.iter().position(|&byte| byte != 0) {
                Some(..BYTES_PER_LINE) => {
                    let line = &bytes[..bytes.len().min(BYTES_PER_LINE)];
                    print_string(out, ".ascii", line)?;
                    position += line.len() as u64;
                }
                zeros => {
                    let count = zeros.map_or(end - position, |count| count as u64);
                    writeln!(out, "\t.zero\t{count}")?;
                    position += count;
                }
            }
        }
    }

    fn print_fixup(&self, out: &mut String, fixup: &Fixup<SymbolId>) -> fmt::Result {
        let directive = ["byte", "short", "long", "quad"][fixup.field.size().ilog2() as usize];
        let sum = match self[fixup.target].definition {
            Definition::Equal(sum) if self.display_name(fixup.target).is_empty() => sum,
            _ => Sum::of(fixup.target),
        };
        let first = sum.plus.map_or_else(|| "0".to_owned(), |plus| with_modifier(self.spelling(plus), fixup.modifier));
        write!(out, "\t.{directive}\t{first}{}", self.further_terms(sum.offset(fixup.addend)))?;
        writeln!(out, "{}", if matches!(fixup.field, Field::Relative(_)) { "-." } else { "" })
    }

    fn further_terms(&self, sum: Sum<SymbolId>) -> String {
        let minus = sum.minus.map(|minus| format!("-{}", self.spelling(minus))).unwrap_or_default();
        if sum.addend == 0 { minus } else { format!("{minus}{:+}", sum.addend) }
    }

    fn print_symbol(&self, out: &mut String, id: SymbolId) -> fmt::Result {
        let symbol = &self[id];
        if self.display_name(id).is_empty() {
            return Ok(());
        }
        let name = self.spelling(id);
        match symbol.binding {
            Some(STB_GLOBAL) => writeln!(out, "\t.globl\t{name}")?,
            Some(STB_WEAK) => writeln!(out, "\t.weak\t{name}")?,
            _ => {}
        }
        match symbol.visibility {
            STV_HIDDEN => writeln!(out, "\t.hidden\t{name}")?,
            STV_PROTECTED => writeln!(out, "\t.protected\t{name}")?,
            _ => {}
        }
        match symbol.definition {
            Definition::Undefined => return Ok(()),
            Definition::Common { align } => return writeln!(out, "\t.comm\t{name},{},{align}", symbol.size),
            Definition::Equal(sum) => {
                let first = sum.plus.map_or_else(|| "0".to_owned(), |plus| self.spelling(plus));
                writeln!(out, "\t.set\t{name}, {first}{}", self.further_terms(sum))?;
            }
            Definition::At(..) | Definition::InText => {}
        }
        match symbol.kind {
            _ if symbol.is_private => return Ok(()),
            STT_FUNC => writeln!(out, "\t.type\t{name},@function")?,
            STT_GNU_IFUNC => writeln!(out, "\t.type\t{name},@gnu_indirect_function")?,
            STT_OBJECT | STT_TLS => writeln!(out, "\t.type\t{name},@object")?,
            _ => {}
        }
        if symbol.size > 0 { writeln!(out, "\t.size\t{name}, {}", symbol.size) } else { Ok(()) }
    }
}

fn print_string(out: &mut String, directive: &str, bytes: &[u8]) -> fmt::Result {
    write!(out, "\t{directive}\t\"")?;
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => write!(out, "\\{}", byte as char)?,
            b' '..=b'~' => out.push(byte as char),
            _ => write!(out, "\\{byte:03o}")?,
        }
    }
    out.write_str("\"\n")
}
