//! From an instruction to its bytes.

use super::instruction::{Instruction, Memory, Mnemonic, Operand, Prefix, Register, RegisterKind};
use super::table::form::{Form, Place, class};
use crate::Refusal;
use crate::listing::{Modifier, Reference, Target};
pub use crate::object::{Field, Fixup};

const REX: u8 = 0x40;
const REX_W: u8 = 8;
const REX_R: u8 = 4;
const REX_X: u8 = 2;
const REX_B: u8 = 1;
const SEGMENT_PREFIXES: [u8; 6] = [0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65];

#[inline]
fn class_of(operand: &Operand) -> u32 {
    match *operand {
        Operand::Register(Register { kind, number }) => {
            let general = |size: u32| class::R8 * size + if number == 0 { class::AL * size } else { 0 };
            match kind {
                RegisterKind::Byte if number == 1 => class::R8 | class::CL,
                RegisterKind::Byte => general(1),
                RegisterKind::HighByte => class::R8,
                RegisterKind::Word => general(2),
                RegisterKind::Dword => general(4),
                RegisterKind::Qword => general(8),
                RegisterKind::Xmm => class::XMM,
                RegisterKind::Ymm => class::YMM,
                RegisterKind::X87 if number == 0 => class::ST | class::ST0,
                RegisterKind::X87 => class::ST,
                RegisterKind::Segment => class::SEGMENT,
                RegisterKind::Rip => 0,
            }
        }
        Operand::Memory(memory) => match memory.index.map(|index| index.kind) {
            Some(RegisterKind::Xmm) => class::XMM_INDEXED,
            Some(RegisterKind::Ymm) => class::YMM_INDEXED,
            _ => class::memory(memory.size),
        },
        Operand::Immediate(number) => class_of_number(number),
        Operand::Reference(..) => class::NUMBER | class::SIGNED_32 | class::TARGET,
    }
}

fn class_of_number(number: i64) -> u32 {
    let flag = |is_set: bool, class: u32| if is_set { class } else { 0 };
    class::NUMBER
        | flag(number == 1, class::ONE)
        | flag(i8::try_from(number).is_ok(), class::SHORT_16 | class::SHORT_32 | class::SHORT_64)
        | flag((0xff80..=0xffff).contains(&number), class::SHORT_16)
        | flag((0xffff_ff80..=0xffff_ffff).contains(&number), class::SHORT_32)
        | flag(i32::try_from(number).is_ok(), class::SIGNED_32)
        | flag(u32::try_from(number).is_ok(), class::UNSIGNED_32)
}

/// The forms that the operands fit, shortest first.
#[inline]
pub fn fitting_forms(instruction: &Instruction) -> impl Iterator<Item = &'static Form> + use<> {
    let mut classes = [class::NOTHING; 4];
    for (class, operand) in classes.iter_mut().zip(&instruction.operands) {
        *class = class_of(operand);
    }
    let forms = if instruction.operands.len() > classes.len() { &[] } else { instruction.mnemonic.forms() };
    forms.iter().filter(move |form| {
        let wanted = &form.classes;
        wanted[0] & classes[0] != 0
            && wanted[1] & classes[1] != 0
            && wanted[2] & classes[2] != 0
            && wanted[3] & classes[3] != 0
    })
}

/// The operands, sorted by where they are encoded.
#[derive(Default)]
struct Fields<'a> {
    reg: u8,
    rm: Option<u8>,
    vvvv: u8,
    opcode: u8,
    memory: Option<&'a Memory>,
    last: Option<(Place, &'a Operand)>,
    rex: u8,
    has_high_byte: bool,
}

impl<'a> Fields<'a> {
    #[inline]
    fn of(instruction: &'a Instruction, form: &Form) -> Fields<'a> {
        let mut fields = Fields { reg: form.extension, opcode: form.opcode, ..Fields::default() };
        if form.adds_condition {
            fields.opcode += instruction.condition as u8;
        }
        if form.is_wide {
            fields.rex = REX_W;
        }
        for (operand, &place) in instruction.operands.iter().zip(&form.places) {
            match (operand, place) {
                (_, Place::Implied) => {}
                (_, Place::Immediate | Place::Relative | Place::LastByte) => fields.last = Some((place, operand)),
                (Operand::Register(register), _) => fields.add_register(*register, place),
                (Operand::Memory(memory), _) => {
                    fields.memory = Some(memory);
                    fields.rex |= memory.base.map_or(0, |base| (base.number >> 3) * REX_B);
                    fields.rex |= memory.index.map_or(0, |index| (index.number >> 3) * REX_X);
                }
                _ => {}
            }
        }
        fields
    }

    #[inline]
    fn add_register(&mut self, Register { kind, mut number }: Register, place: Place) {
        if kind == RegisterKind::HighByte {
            self.has_high_byte = true;
            number += 4;
        } else if kind == RegisterKind::Byte && number >= 4 {
            self.rex |= REX;
        }
        match place {
            Place::Reg => {
                self.reg = number & 7;
                self.rex |= (number >> 3) * REX_R;
            }
            Place::Rm => {
                self.rm = Some(number & 7);
                self.rex |= (number >> 3) * REX_B;
            }
            Place::Opcode => {
                self.opcode += number & 7;
                self.rex |= (number >> 3) * REX_B;
            }
            _ => self.vvvv = number,
        }
    }
}

/// Appends the shortest encoding. A branch always gets a distance of 32 bits, if it can have one.
pub fn encode(instruction: &Instruction, out: &mut Vec<u8>, fixups: &mut Vec<Fixup<Target>>) -> Result<(), Refusal> {
    let Some(form) = fitting_forms(instruction).next() else { return Err(refuse(instruction, "these operands")) };
    let fields = Fields::of(instruction, form);
    if fields.has_high_byte && fields.rex != 0 {
        return Err(refuse(instruction, "a high byte and a REX prefix"));
    }
    if let Some(memory) = fields.memory {
        if !is_valid_address(memory) {
            return Err(refuse(instruction, "this address"));
        }
        out.extend(memory.segment.map(|segment| SEGMENT_PREFIXES[segment.number as usize]));
        if [memory.base, memory.index].iter().flatten().any(|register| register.kind == RegisterKind::Dword) {
            out.push(0x67);
        }
    }
    if form.is_16_bit {
        out.push(0x66);
    }
    match instruction.prefix {
        Prefix::None => {}
        Prefix::Lock => out.push(0xf0),
        Prefix::Rep => out.push(0xf3),
        Prefix::RepNe => out.push(0xf2),
        Prefix::NoTrack => out.push(0x3e),
    }
    if form.is_vex {
        push_vex(form, &fields, out)
    } else {
        push_legacy_prefixes(form, fields.rex, out)
    }
    out.push(fields.opcode);
    if let Some(rm) = fields.rm {
        out.push(0xc0 | fields.reg << 3 | rm);
    } else if let Some(memory) = fields.memory {
        push_address(memory, fields.reg, out);
        if let Some(reference) = memory.reference {
            fixups.push(displacement_fixup(form, &fields, memory, reference, out.len() - 4));
        }
    } else if let Some(byte) = form.fixed_byte {
        out.push(byte);
    }

    let size = form.immediate_size;
    let number = match fields.last {
        None => return Ok(()),
        Some((_, Operand::Register(register))) => i64::from(register.number) << 4,
        Some((place, &Operand::Reference(Reference { target, modifier }, addend))) => {
            let (field, distance) = match place {
                Place::Relative if size == 4 => (Field::Branch, 4),
                Place::Relative => (Field::Relative(size), size),
                _ if size == 4 && (form.is_wide || instruction.mnemonic == Mnemonic::Push) => (Field::Signed32, 0),
                _ => (Field::Absolute(size), 0),
            };
            let addend = i64::from(addend) - i64::from(distance);
            fixups.push(Fixup { offset: out.len() as u32, field, modifier, target, addend });
            0
        }
        Some((_, &Operand::Immediate(number))) if fits(number, size) || is_short(form) => number,
        _ => return Err(refuse(instruction, "an immediate this large")),
    };
    out.extend_from_slice(&number.to_le_bytes()[..size as usize]);
    Ok(())
}

/// Whether a number has `size` bytes, signed or unsigned.
pub(crate) fn fits(number: i64, size: u8) -> bool {
    size >= 8 || (-1 << (size * 8 - 1)..1 << (size * 8)).contains(&number)
}

fn is_short(form: &Form) -> bool {
    form.classes.iter().any(|class| class & (class::SHORT_16 | class::SHORT_32) != 0)
}

#[cold]
fn refuse(instruction: &Instruction, what: &str) -> Refusal {
    let operands: Vec<String> = instruction.operands.iter().map(describe).collect();
    Refusal::new(format_args!("'{}' with {what} ({})", instruction.mnemonic.name(), operands.join(", ")))
}

fn describe(operand: &Operand) -> String {
    match operand {
        Operand::Register(register) => register.to_string(),
        Operand::Memory(Memory { size: 0, .. }) => "memory".to_owned(),
        Operand::Memory(memory) => format!("{} bytes of memory", memory.size),
        Operand::Immediate(number) => number.to_string(),
        Operand::Reference(..) => "a symbol".to_owned(),
    }
}

#[inline]
fn is_valid_address(memory: &Memory) -> bool {
    use RegisterKind::{Dword, Qword, Rip, Xmm, Ymm};
    let base = memory.base.map(|base| base.kind);
    let Some(index) = memory.index else { return matches!(base, None | Some(Qword | Dword | Rip)) };
    let is_pair = match index.kind {
        Qword | Dword => index.number != 4 && base.is_none_or(|base| base == index.kind),
        Xmm | Ymm => matches!(base, None | Some(Qword | Dword)),
        _ => false,
    };
    is_pair && matches!(memory.scale, 1 | 2 | 4 | 8)
}

#[inline]
fn push_legacy_prefixes(form: &Form, rex: u8, out: &mut Vec<u8>) {
    if form.prefix != 0 {
        out.push(form.prefix);
    }
    if rex != 0 {
        out.push(REX | rex);
    }
    match form.map {
        0 => {}
        1 => out.push(0x0f),
        2 => out.extend_from_slice(&[0x0f, 0x38]),
        _ => out.extend_from_slice(&[0x0f, 0x3a]),
    }
}

fn push_vex(form: &Form, fields: &Fields, out: &mut Vec<u8>) {
    let prefix = match form.prefix {
        0 => 0,
        0x66 => 1,
        0xf3 => 2,
        _ => 3,
    };
    let low = (!fields.vvvv & 15) << 3 | u8::from(form.is_256_bit) << 2 | prefix;
    let extensions = (!fields.rex & 7) << 5;
    if form.map == 1 && fields.rex & (REX_W | REX_X | REX_B) == 0 {
        out.extend_from_slice(&[0xc5, extensions & 0x80 | low]);
    } else {
        out.extend_from_slice(&[0xc4, extensions | form.map, u8::from(form.is_wide) << 7 | low]);
    }
}

/// ModRM, SIB and the displacement.
#[inline]
fn push_address(memory: &Memory, reg: u8, out: &mut Vec<u8>) {
    const HAS_SIB: u8 = 4;
    const NO_INDEX: u8 = 4;
    const NO_BASE: u8 = 5;
    let displacement = if memory.reference.is_some() { 0 } else { memory.displacement };
    let scaled =
        memory.index.map_or(NO_INDEX << 3, |index| (memory.scale.ilog2() as u8) << 6 | (index.number & 7) << 3);
    match memory.base {
        None => out.extend_from_slice(&[reg << 3 | HAS_SIB, scaled | NO_BASE]),
        Some(Register { kind: RegisterKind::Rip, .. }) => out.push(reg << 3 | NO_BASE),
        Some(base) => {
            let base = base.number & 7;
            let mode = match i8::try_from(displacement) {
                _ if memory.reference.is_some() => 2,
                Ok(0) if base != NO_BASE => 0,
                Ok(_) => 1,
                Err(_) => 2,
            };
            if memory.index.is_some() || base == HAS_SIB {
                out.extend_from_slice(&[mode << 6 | reg << 3 | HAS_SIB, scaled | base]);
            } else {
                out.push(mode << 6 | reg << 3 | base);
            }
            match mode {
                0 => return,
                1 => return out.push(displacement as u8),
                _ => {}
            }
        }
    }
    out.extend_from_slice(&displacement.to_le_bytes());
}

fn displacement_fixup(
    form: &Form,
    fields: &Fields,
    memory: &Memory,
    reference: Reference,
    offset: usize,
) -> Fixup<Target> {
    let Reference { target, modifier } = reference;
    let mut addend = i64::from(memory.displacement);
    let field = if memory.base.is_some_and(|base| base.kind == RegisterKind::Rip) {
        addend -= 4 + i64::from(form.immediate_size);
        // The psABI lets the linker rewrite `mov`, `test`, the binary operations, `call` and `jmp`.
        let is_branch = form.opcode == 0xff && matches!(form.extension, 2 | 4);
        let is_rewritable = is_branch || matches!(form.opcode, 0x8b | 0x85) || form.opcode & 0xc7 == 3;
        if modifier == Modifier::GotPcRel && addend == -4 && form.map == 0 && !form.is_16_bit && is_rewritable {
            Field::RelaxableLoad { has_rex: fields.rex != 0 }
        } else {
            Field::Relative(4)
        }
    } else {
        Field::Signed32
    };
    Fixup { offset: offset as u32, field, modifier, target, addend }
}

/// Appends as few no-ops as fill `size` bytes.
pub fn push_nops(out: &mut Vec<u8>, mut size: usize) {
    const NOPS: [&[u8]; 10] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while size > 0 {
        let nop = NOPS[size.min(NOPS.len()) - 1];
        out.extend_from_slice(nop);
        size -= nop.len();
    }
}
