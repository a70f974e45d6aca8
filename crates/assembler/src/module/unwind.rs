//! `.eh_frame`

use super::Builder;
use super::placing::Placed;
use crate::leb128::Leb128;
use crate::object::{Address, Field, Section, SymbolId};
use crate::unit::Frame;

/// How pointers are stored: as a signed distance of 4 bytes to the thing, or to a place that holds its address.
pub const RELATIVE: u8 = 0x1b;
pub const INDIRECT_RELATIVE: u8 = 0x9b;

const RETURN_ADDRESS_COLUMN: u8 = 16;
/// On entry the frame address is `rsp + 8`, and the return address is just below it.
const INITIAL_INSTRUCTIONS: [u8; 5] = [0x0c, 7, 8, 0x80 | RETURN_ADDRESS_COLUMN, 1];

#[derive(Clone, Copy)]
pub struct Handler {
    /// Where the address of the personality routine is stored.
    pub personality: SymbolId,
    pub table: Address,
}

/// What the frames that share a CIE agree in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CommonEntry {
    personality: Option<SymbolId>,
    is_signal_frame: bool,
}

fn end_entry(section: &mut Section, start: usize) {
    // Padding between entries would read as the end of the table, so it is within them.
    section.align_to(8);
    section.set_length(start);
}

fn add_common_entry(section: &mut Section, entry: CommonEntry) -> u32 {
    let start = section.align_to(8) as usize;
    section.push_zeros(8);
    section.bytes.push(1);
    section.bytes.extend_from_slice(if entry.personality.is_some() { b"zPLR" } else { b"zR" });
    section.bytes.extend_from_slice(if entry.is_signal_frame { b"S\0" } else { b"\0" });
    section.bytes.push_uleb(1);
    section.bytes.push_sleb(Frame::DATA_ALIGNMENT);
    section.bytes.push(RETURN_ADDRESS_COLUMN);
    if let Some(personality) = entry.personality {
        section.bytes.extend_from_slice(&[7, INDIRECT_RELATIVE]);
        section.push_address(Field::Relative(4), Address(personality, 0));
        section.bytes.extend_from_slice(&[RELATIVE, RELATIVE]);
    } else {
        section.bytes.extend_from_slice(&[1, RELATIVE]);
    }
    section.bytes.extend_from_slice(&INITIAL_INSTRUCTIONS);
    end_entry(section, start);
    start as u32
}

impl Builder<'_> {
    pub(super) fn add_frame(&mut self, placed: &Placed, frame: &Frame, handler: Option<Handler>) {
        let id = self.object.section_named(".eh_frame");
        let code = placed.address(&mut self.object, frame.start);
        let section = &mut self.object[id];
        let entry = CommonEntry {
            personality: handler.map(|handler| handler.personality),
            is_signal_frame: frame.is_signal_frame,
        };
        let common = *self.common_entries.entry(entry).or_insert_with(|| add_common_entry(section, entry));
        let start = section.bytes.len();
        section.push_u32(0);
        section.push_u32(start as u32 + 4 - common);
        section.push_address(Field::Relative(4), code);
        section.push_u32(placed.unit.spot(frame.end).offset - placed.unit.spot(frame.start).offset);
        section.bytes.push(if handler.is_some() { 4 } else { 0 });
        if let Some(handler) = handler {
            section.push_address(Field::Relative(4), handler.table);
        }
        frame.write(placed.unit, &mut section.bytes);
        end_entry(section, start);
    }
}
