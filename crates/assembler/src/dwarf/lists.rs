//! Lists of address ranges, and of locations.

use gimli::constants::*;

use super::{Function, Writer};
use crate::leb128::Leb128;
use crate::listing::Label;
use crate::object::{Address, SectionId};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Ranges,
    Locations,
}

/// For each kind that is in use, its section and where the header is in it.
#[derive(Default)]
pub struct Headers([Option<(SectionId, usize)>; 2]);

impl Writer<'_, '_> {
    fn list_section(&mut self, kind: Kind) -> SectionId {
        let header = self.lists.0[kind as usize].get_or_insert_with(|| {
            let names = if self.is_version_5 {
                [".debug_rnglists", ".debug_loclists"]
            } else {
                [".debug_ranges", ".debug_loc"]
            };
            let id = self.object.section_named(names[kind as usize]);
            let start = self.object[id].bytes.len();
            if self.is_version_5 {
                self.object[id].bytes.extend_from_slice(&[0, 0, 0, 0, 5, 0, 8, 0, 0, 0, 0, 0]);
            }
            (id, start)
        });
        header.0
    }

    pub(super) fn finish_lists(&mut self) {
        if self.is_version_5 {
            self.lists.0.into_iter().flatten().for_each(|(section, start)| self.object[section].set_length(start));
        }
    }

    /// The spans that follow are within this function.
    fn push_base(&mut self, kind: Kind, function: &Function) {
        let section = self.list_section(kind);
        let opcode = if kind == Kind::Ranges { DW_RLE_base_address.0 } else { DW_LLE_base_address.0 };
        self.object[section].bytes.extend_from_slice(&if self.is_version_5 { vec![opcode] } else { vec![0xff; 8] });
        function.code.push_address(self.object, section, function.start);
    }

    fn push_span(&mut self, kind: Kind, function: &Function, span: [Label; 2]) {
        let section = self.list_section(kind);
        let code = &function.code;
        let bytes = &mut self.object[section].bytes;
        match span.map(|label| code.distance(function.start, label)) {
            _ if !self.is_version_5 => {
                span.into_iter().for_each(|label| code.push_distance(self.object, section, [function.start, label], 8))
            }
            [Some(start), Some(end)] => {
                bytes.push(if kind == Kind::Ranges { DW_RLE_offset_pair.0 } else { DW_LLE_offset_pair.0 });
                bytes.push_uleb(start.into());
                bytes.push_uleb(end.into());
            }
            _ => {
                bytes.push(if kind == Kind::Ranges { DW_RLE_start_end.0 } else { DW_LLE_start_end.0 });
                span.into_iter().for_each(|label| code.push_address(self.object, section, label));
            }
        }
    }

    fn list(&mut self, kind: Kind, fill: impl FnOnce(&mut Self, SectionId)) -> Address {
        let section = self.list_section(kind);
        let start = self.object[section].here();
        fill(self, section);
        self.object[section].push_zeros(if self.is_version_5 { 1 } else { 16 });
        start
    }

    pub(super) fn write_unit_ranges(&mut self, functions: &[&Function]) -> Address {
        self.list(Kind::Ranges, |writer, _| {
            for function in
                functions.iter().filter(|function| function.code.distance(function.start, function.end) != Some(0))
            {
                writer.push_base(Kind::Ranges, function);
                writer.push_span(Kind::Ranges, function, [function.start, function.end]);
            }
        })
    }

    pub(super) fn write_ranges(&mut self, function: &Function, spans: &[[Label; 2]]) -> Address {
        self.list(Kind::Ranges, |writer, _| {
            writer.push_base(Kind::Ranges, function);
            spans.iter().for_each(|&span| writer.push_span(Kind::Ranges, function, span));
        })
    }

    pub(super) fn write_locations(&mut self, function: &Function, locations: &[([Label; 2], Vec<u8>)]) -> Address {
        self.list(Kind::Locations, |writer, section| {
            writer.push_base(Kind::Locations, function);
            for (span, expression) in locations {
                let Ok(length) = u16::try_from(expression.len()) else { continue };
                writer.push_span(Kind::Locations, function, *span);
                let bytes = &mut writer.object[section].bytes;
                if writer.is_version_5 {
                    bytes.push_uleb(length.into())
                } else {
                    bytes.extend(length.to_le_bytes())
                }
                bytes.extend_from_slice(expression);
            }
        })
    }
}
