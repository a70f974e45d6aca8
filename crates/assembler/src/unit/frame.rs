//! The instructions that tell an unwinder where a function keeps its frame.

use super::Unit;
use crate::leb128::Leb128;
use crate::listing::{Label, Unwind};

pub struct Frame {
    pub start: Label,
    pub end: Label,
    pub is_signal_frame: bool,
    /// The offset in the current rule for the canonical frame address.
    pub cfa_offset: i64,
    remembered: Vec<i64>,
    bytes: Vec<u8>,
    /// From each label on, the bytes from this index on hold.
    steps: Vec<(Label, usize)>,
}

impl Frame {
    /// Offsets of saved registers are multiples of this.
    pub const DATA_ALIGNMENT: i64 = -8;

    pub fn new(start: Label, end: Label) -> Frame {
        Frame {
            start,
            end,
            is_signal_frame: false,
            cfa_offset: 8,
            remembered: Vec::new(),
            bytes: Vec::new(),
            steps: Vec::new(),
        }
    }

    /// What follows holds from `label` on.
    pub fn at(&mut self, label: Label) -> &mut Frame {
        self.steps.push((label, self.bytes.len()));
        self
    }

    pub fn step(&mut self, step: Unwind) {
        match step {
            Unwind::DefCfa(register, offset) => self.def_cfa(register.dwarf_number(), offset.into()),
            Unwind::DefCfaOffset(offset) => self.def_cfa_offset(offset.into()),
            Unwind::DefCfaRegister(register) => self.def_cfa_register(register.dwarf_number()),
            Unwind::Offset(register, offset) => self.offset(register.dwarf_number(), offset.into()),
            Unwind::Restore(register) => self.restore(register.dwarf_number()),
        }
    }

    pub fn def_cfa(&mut self, register: u8, offset: i64) {
        self.cfa_offset = offset;
        self.bytes.extend_from_slice(&[if offset < 0 { 0x12 } else { 0x0c }, register]);
        self.push_offset(offset);
    }

    pub fn def_cfa_offset(&mut self, offset: i64) {
        self.cfa_offset = offset;
        self.bytes.push(if offset < 0 { 0x13 } else { 0x0e });
        self.push_offset(offset);
    }

    /// Only the signed forms are factored.
    fn push_offset(&mut self, offset: i64) {
        if offset < 0 {
            self.bytes.push_sleb(offset / Frame::DATA_ALIGNMENT)
        } else {
            self.bytes.push_uleb(offset as u64)
        }
    }

    pub fn def_cfa_register(&mut self, register: u8) {
        self.escape(&[0x0d, register]);
    }

    pub fn offset(&mut self, register: u8, offset: i64) {
        let factored = offset / Frame::DATA_ALIGNMENT;
        if factored >= 0 && register < 0x40 {
            self.bytes.push(0x80 | register);
            self.bytes.push_uleb(factored as u64);
        } else {
            self.escape(&[0x11, register]);
            self.bytes.push_sleb(factored);
        }
    }

    pub fn restore(&mut self, register: u8) {
        if register < 0x40 { self.escape(&[0xc0 | register]) } else { self.escape(&[0x06, register]) }
    }

    pub fn remember_state(&mut self) {
        self.remembered.push(self.cfa_offset);
        self.escape(&[0x0a]);
    }

    pub fn restore_state(&mut self) {
        self.cfa_offset = self.remembered.pop().unwrap_or(self.cfa_offset);
        self.escape(&[0x0b]);
    }

    pub fn escape(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Appends the instructions, once the unit is finished.
    pub fn write(&self, unit: &Unit, out: &mut Vec<u8>) {
        let mut position = unit.spot(self.start).offset;
        for (index, &(label, from)) in self.steps.iter().enumerate() {
            let advance = unit.spot(label).offset.saturating_sub(position);
            position += advance;
            let [first, second, third, fourth] = advance.to_le_bytes();
            match advance {
                0 => {}
                1..0x40 => out.push(0x40 | first),
                0x40..0x100 => out.extend_from_slice(&[0x02, first]),
                0x100..0x1_0000 => out.extend_from_slice(&[0x03, first, second]),
                _ => out.extend_from_slice(&[0x04, first, second, third, fourth]),
            }
            let to = self.steps.get(index + 1).map_or(self.bytes.len(), |next| next.1);
            out.extend_from_slice(&self.bytes[from..to]);
        }
    }
}
