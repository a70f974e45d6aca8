//! Fills in the fields whose values are known, and turns the others into relocations.

use object::elf::*;

use super::{Definition, Field, Fixup, Object, SectionId, Sum, SymbolId};
use crate::Refusal;
use crate::listing::Modifier;
use crate::x86::encode::fits;

pub(super) struct Relocation {
    pub offset: u32,
    pub kind: u32,
    pub symbol: SymbolId,
    pub addend: i64,
}

impl Object<'_> {
    /// Gives each symbol that stands for a place in a section that place.
    pub(super) fn settle_aliases(&mut self) -> Result<(), Refusal> {
        for index in 0..self.symbols.len() {
            let Definition::Equal(sum) = self.symbols[index].definition else { continue };
            if let Sum { plus: Some(plus), minus: None, addend } = self.evaluate(sum)?
                && let Definition::At(section, offset) = self[plus].definition
            {
                let target = self[sum.plus.unwrap_or(plus)].clone();
                let symbol = &mut self.symbols[index];
                symbol.definition = Definition::At(section, offset.wrapping_add_signed(addend));
                if symbol.kind == STT_NOTYPE || matches!(target.kind, STT_GNU_IFUNC | STT_TLS) {
                    symbol.kind = target.kind;
                }
                if symbol.size == 0 && addend == 0 {
                    symbol.size = target.size;
                }
            }
        }
        Ok(())
    }

    pub(super) fn relocate(&mut self, id: SectionId) -> Result<Vec<Relocation>, Refusal> {
        let fixups = std::mem::take(&mut self[id].fixups);
        let mut relocations = Vec::with_capacity(fixups.len());
        for fixup in fixups {
            relocations.extend(self.resolve(id, fixup)?);
        }
        Ok(relocations)
    }

    fn resolve(&mut self, id: SectionId, mut fixup: Fixup<SymbolId>) -> Result<Option<Relocation>, Refusal> {
        if let Definition::Equal(sum) = self[fixup.target].definition {
            // A difference is to the symbol that it names, which the linker may replace.
            let is_external = sum.plus.is_some_and(|plus| !self[plus].is_local() && fixup.modifier != Modifier::None);
            let sum = if is_external { sum } else { self.evaluate(sum)? };
            fixup.addend = fixup.addend.wrapping_add(sum.addend);
            match (sum.plus, sum.minus.map(|minus| self[minus].definition)) {
                (Some(plus), None) => fixup.target = plus,
                (None, None) if !fixup.field.is_relative() => {
                    return self.fill(id, &fixup, fixup.addend).map(|()| None);
                }
                (Some(plus), Some(Definition::At(section, from))) if section == id && !fixup.field.is_relative() => {
                    fixup.target = plus;
                    fixup.field = Field::Relative(fixup.field.size());
                    fixup.addend += i64::from(fixup.offset) - from as i64;
                }
                _ => return Err(Refusal::new("a difference of symbols that no relocation expresses")),
            }
        }
        let symbol = &self[fixup.target];
        if symbol.is_private && !symbol.is_defined() {
            return Err(Refusal::new(format_args!("the undefined label '{}'", self.display_name(fixup.target))));
        }
        if let Definition::At(section, offset) = symbol.definition
            && symbol.is_local()
            && symbol.kind != STT_GNU_IFUNC
            && matches!(fixup.modifier, Modifier::None | Modifier::Plt)
        {
            fixup.modifier = Modifier::None;
            let place = fixup.addend.wrapping_add(offset as i64);
            if section == id && fixup.field.is_relative() {
                return self.fill(id, &fixup, place - i64::from(fixup.offset)).map(|()| None);
            }
            // The linker finds a merged entry by the offset in its section, which an addend would spoil.
            if self[section].spec.flags & SHF_MERGE == 0 || fixup.addend == 0 || fixup.target == self[section].start {
                fixup.target = self[section].start;
                fixup.addend = place;
            }
            if fixup.field == Field::Branch {
                fixup.field = Field::Relative(4);
            }
        }
        if !matches!(fixup.modifier, Modifier::None | Modifier::Plt | Modifier::GotPcRel) {
            self[fixup.target].kind = STT_TLS;
        }
        let Some(kind) = relocation_kind(fixup.field, fixup.modifier) else {
            return Err(Refusal::new(format_args!("this relocation of '{}'", self.display_name(fixup.target))));
        };
        Ok(Some(Relocation { offset: fixup.offset, kind, symbol: fixup.target, addend: fixup.addend }))
    }

    fn fill(&mut self, id: SectionId, fixup: &Fixup<SymbolId>, value: i64) -> Result<(), Refusal> {
        fill(&mut self[id].bytes, fixup.offset, fixup.field, value)
    }
}

#[inline]
pub fn fill(bytes: &mut [u8], offset: u32, field: Field, value: i64) -> Result<(), Refusal> {
    let size = field.size();
    let is_too_large = !matches!(field, Field::Absolute(_)) && size < 8 && value >= 1 << (size * 8 - 1);
    if !fits(value, size) || is_too_large {
        return Err(Refusal::new(format_args!("the value {value} in a field of {} bits", size * 8)));
    }
    bytes[offset as usize..][..size as usize].copy_from_slice(&value.to_le_bytes()[..size as usize]);
    Ok(())
}

fn relocation_kind(field: Field, modifier: Modifier) -> Option<u32> {
    use Field::*;
    Some(match (modifier, field) {
        (Modifier::None, Absolute(8)) => R_X86_64_64,
        (Modifier::None, Absolute(4)) => R_X86_64_32,
        (Modifier::None, Absolute(2)) => R_X86_64_16,
        (Modifier::None, Absolute(1)) => R_X86_64_8,
        (Modifier::None, Signed32) => R_X86_64_32S,
        (Modifier::None, Relative(8)) => R_X86_64_PC64,
        (Modifier::None, Relative(4)) => R_X86_64_PC32,
        (Modifier::None, Relative(2)) => R_X86_64_PC16,
        (Modifier::None, Relative(1)) => R_X86_64_PC8,
        (Modifier::None | Modifier::Plt, Branch) | (Modifier::Plt, Relative(4)) => R_X86_64_PLT32,
        (Modifier::GotPcRel, Relative(4) | Absolute(4)) => R_X86_64_GOTPCREL,
        (Modifier::GotPcRel, RelaxableLoad { has_rex: false }) => R_X86_64_GOTPCRELX,
        (Modifier::GotPcRel, RelaxableLoad { has_rex: true }) => R_X86_64_REX_GOTPCRELX,
        (Modifier::TlsGd, Relative(4)) => R_X86_64_TLSGD,
        (Modifier::TlsLd, Relative(4)) => R_X86_64_TLSLD,
        (Modifier::GotTpOff, Relative(4)) => R_X86_64_GOTTPOFF,
        (Modifier::DtpOff, Signed32 | Absolute(4)) => R_X86_64_DTPOFF32,
        (Modifier::DtpOff, Absolute(8)) => R_X86_64_DTPOFF64,
        (Modifier::TpOff, Signed32 | Absolute(4)) => R_X86_64_TPOFF32,
        (Modifier::TpOff, Absolute(8)) => R_X86_64_TPOFF64,
        _ => return None,
    })
}
