//! Fills the operands of inline assembly into its text.

use inbounds_assembler::names::Names;
use inbounds_assembler::x86::print;

use super::{Emitter, label_of};
use crate::listing::{Assembly, Item};
use crate::machine::{Edge, Inst, Reg};
use crate::x86::instruction::{Memory, Operand, Register, RegisterKind};
use crate::x86::registers::{VECTOR, named};
use crate::x86::select::template::{Binding, Segment};

/// Keeps the numbers of `${:uid}` in one function apart from those of the next.
const UNIQUE_STRIDE: usize = 1_000_000;

impl Emitter<'_> {
    /// `edges` are those of `asm goto`.
    pub(super) fn assembly(&mut self, index: u32, inst: &Inst, edges: &[Edge]) {
        let template = &self.selection.templates[index as usize];
        let names = Names::for_assembly(self.m, self.f.id());
        let mut text = Vec::new();
        for segment in &template.segments {
            match *segment {
                Segment::Text(ref bytes) => text.extend_from_slice(bytes),
                Segment::Unique => {
                    text.extend((self.f.id().index() * UNIQUE_STRIDE + index as usize).to_string().bytes())
                }
                Segment::Operand(number, letter) => {
                    let mut out = Spelling { text: String::new(), names, is_intel: template.is_intel };
                    match template.bindings[number] {
                        Binding::Edge(edge) => out.text = names.label(label_of(edges[edge].to)),
                        ref binding => self.spell(&mut out, inst, binding, letter),
                    }
                    text.extend(out.text.bytes());
                }
            }
        }
        self.listing.items.push(Item::Assembly(self.listing.assembly.len() as u32));
        self.listing.assembly.push(Assembly { text, is_intel: template.is_intel });
    }

    fn spell(&self, out: &mut Spelling, inst: &Inst, binding: &Binding, letter: Option<u8>) {
        let operands = self.code.operands_of(inst);
        if letter == Some(b'A') && !out.is_intel {
            out.text.push('*');
        }
        match *binding {
            Binding::Register(index, size) => out.register(resized(operands[index].reg, size, letter), letter),
            Binding::Literal(register) if register.kind == RegisterKind::X87 => out.register(register, letter),
            Binding::Literal(register) => {
                out.register(resized(Reg(register.number), register.general_size().unwrap_or(8), letter), letter)
            }
            Binding::Memory(address, ref range) => {
                let address = if letter == Some(b'H') { address.plus(8) } else { address };
                match self.memory(address, &operands[range.clone()], 0) {
                    Operand::Memory(memory @ Memory { base: Some(Register { kind: RegisterKind::Rip, .. }), .. })
                        if letter == Some(b'P') =>
                    {
                        out.operand(Operand::Memory(Memory { base: None, ..memory }));
                    }
                    operand => out.operand(operand),
                }
            }
            Binding::Immediate(None, number) => match letter {
                Some(b'n') => out.text = number.wrapping_neg().to_string(),
                Some(b'a' | b'c' | b'p' | b'P') => out.text = number.to_string(),
                _ => out.operand(Operand::Immediate(number)),
            },
            Binding::Immediate(Some(reference), offset) => match letter {
                Some(b'a') => {
                    let base = Register { kind: RegisterKind::Rip, number: 0 };
                    out.operand(Operand::Memory(Memory {
                        reference: Some(reference),
                        displacement: offset as i32,
                        ..pointed_to(base)
                    }));
                }
                Some(b'c' | b'p' | b'P') => print::sum(&mut out.text, out.names, Some(reference), offset as i32),
                _ => out.operand(Operand::Reference(reference, offset as i32)),
            },
            Binding::Edge(_) | Binding::Unnamed => unreachable!("selection has checked the text"),
        }
    }
}

/// The part of a register that a modifier asks for, or else the one of `size` bytes.
fn resized(reg: Reg, size: u8, letter: Option<u8>) -> Register {
    match (letter, VECTOR.contains(reg)) {
        (Some(b'x'), true) => named(reg, 16),
        (Some(b't'), true) => named(reg, 32),
        (Some(b'h'), false) => Register { kind: RegisterKind::HighByte, number: reg.0 },
        (Some(b'b'), false) => named(reg, 1),
        (Some(b'w'), false) => named(reg, 2),
        (Some(b'k'), false) => named(reg, 4),
        (Some(b'q' | b'V'), false) => named(reg, 8),
        _ => named(reg, size),
    }
}

fn pointed_to(base: Register) -> Memory {
    Memory { segment: None, base: Some(base), index: None, scale: 1, displacement: 0, reference: None, size: 0 }
}

struct Spelling<'a> {
    text: String,
    names: Names<'a>,
    is_intel: bool,
}

impl Spelling<'_> {
    fn operand(&mut self, operand: Operand) {
        let print = if self.is_intel { print::intel_operand } else { print::att_operand };
        print(&mut self.text, self.names, &operand);
    }

    fn register(&mut self, register: Register, letter: Option<u8>) {
        match letter {
            Some(b'V') => self.text = register.to_string(),
            Some(b'a') => self.operand(Operand::Memory(pointed_to(register))),
            _ => self.operand(Operand::Register(register)),
        }
    }
}
