//! The `.cfi_` directives.

use super::cursor::Cursor;
use super::{Parsed, Reader};
use crate::unit::Frame;

impl Reader<'_, '_> {
    pub(super) fn frame_directive(&mut self, name: &str, cursor: &mut Cursor) -> Parsed {
        let label = self.unit.here();
        let function_frame = self.unit.frames.first().is_some_and(|frame| !self.unit.is_bound(frame.end)).then_some(0);
        let index = match (name, self.state.open_frame) {
            (".cfi_sections", _) => {
                cursor.take_rest();
                return Ok(());
            }
            (".cfi_startproc", None) => {
                let end = self.unit.new_label();
                self.state.open_frame = Some(self.unit.frames.len());
                self.unit.frames.push(Frame::new(label, end));
                return Ok(());
            }
            (_, open) => open.or(function_frame),
        };
        let Some(index) = index else {
            cursor.take_rest();
            // A function that cannot unwind has no table to add to.
            return if self.state.function.is_some() { Ok(()) } else { Err(format!("{name} outside .cfi_startproc")) };
        };
        if self.unit.spot(self.unit.frames[index].start).piece != self.unit.spot(label).piece {
            return Err(format!("{name} in another section than its function"));
        } else if name == ".cfi_endproc" && self.state.open_frame.take().is_some() {
            self.unit.bind(self.unit.frames[index].end);
            return Ok(());
        }
        let mut arguments = Vec::new();
        self.list(cursor, |reader, cursor| {
            let mut ahead = *cursor;
            ahead.eat("%");
            arguments.push(match reader.register(&mut ahead) {
                Ok(register) => {
                    *cursor = ahead;
                    register.dwarf_number().into()
                }
                Err(_) => reader.number(cursor)?,
            });
            Ok(())
        })?;
        let frame = self.unit.frames[index].at(label);
        match (&name[".cfi_".len()..], &arguments[..]) {
            ("def_cfa", &[register @ 0..128, offset]) => frame.def_cfa(register as u8, offset),
            ("def_cfa_offset", &[offset]) => frame.def_cfa_offset(offset),
            ("adjust_cfa_offset", &[change]) => frame.def_cfa_offset(frame.cfa_offset.wrapping_add(change)),
            ("def_cfa_register", &[register @ 0..128]) => frame.def_cfa_register(register as u8),
            ("offset", &[register @ 0..128, offset]) => frame.offset(register as u8, offset),
            ("rel_offset", &[register @ 0..128, offset]) => {
                frame.offset(register as u8, offset.wrapping_sub(frame.cfa_offset))
            }
            ("restore", &[register @ 0..128]) => frame.restore(register as u8),
            ("undefined", &[register @ 0..128]) => frame.escape(&[0x07, register as u8]),
            ("same_value", &[register @ 0..128]) => frame.escape(&[0x08, register as u8]),
            ("register", &[register @ 0..128, other @ 0..128]) => frame.escape(&[0x09, register as u8, other as u8]),
            ("remember_state", []) => frame.remember_state(),
            ("restore_state", []) => frame.restore_state(),
            ("signal_frame", []) => frame.is_signal_frame = true,
            ("escape", bytes) => bytes.iter().for_each(|&byte| frame.escape(&[byte as u8])),
            _ => return Err(format!("the directive {name}")),
        }
        Ok(())
    }
}
