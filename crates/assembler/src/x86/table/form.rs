//! One way to encode an instruction, and the notation for it.
//!
//! A form is written `operands: encoding`. As in Intel's opcode maps, an operand is a place and a size.
//!
//! | Place | Operand | Size | Bytes |
//! |---|---|---|---|
//! | `G`, `V`, `S` | General, vector or segment register in ModRM.reg | `b w d q t o h` | 1, 2, 4, 8, 10, 16, 32 |
//! | `E`, `W` | General or vector register, or memory, in ModRM.rm | `v` | 2, 4 or 8 |
//! | `R`, `U`, `M` | Only one of those three | `y` | 4 or 8 |
//! | `K` | A general register of 4 or 8 bytes, or smaller memory | `x` | 16, or 32 with VEX |
//! | `T` | Memory with a vector as its index | `2 4 8` | That fraction of `x` |
//! | `B`, `H` | General or vector register in VEX.vvvv | `s` | A byte that is sign-extended |
//! | `Z`, `L` | Register in the opcode, or in a last byte | `z` | 2, or 4 that are sign-extended |
//! | `A`, `I`, `J` | Accumulator, immediate, branch target | `u` | 4 that are zero-extended |
//!
//! Without VEX, `H` is left out. An encoding lists a mandatory prefix, the opcode map, the opcode and perhaps a fixed
//! byte, among these words: `/n` for ModRM.reg, `w`, `l`, `o16` for the operand-size prefix, `+cc` to add the
//! condition, and `vex` or `legacy` for a form that exists only so.

use super::rows::Row;

/// Sets of operands. An operand fits a form if they have a bit in common.
pub mod class {
    pub const NOTHING: u32 = 1;
    pub const R8: u32 = 1 << 1;
    pub const R16: u32 = 1 << 2;
    pub const R32: u32 = 1 << 3;
    pub const R64: u32 = 1 << 4;
    /// The four accumulators are in the order of the four sizes above.
    pub const AL: u32 = 1 << 5;
    pub const CL: u32 = 1 << 9;
    pub const XMM: u32 = 1 << 10;
    pub const YMM: u32 = 1 << 11;
    pub const ST: u32 = 1 << 12;
    pub const ST0: u32 = 1 << 13;
    pub const SEGMENT: u32 = 1 << 14;
    /// Memory of 1, 2, 4, 8, 16, 32 and 10 bytes has the seven bits from here.
    pub const M8: u32 = 1 << 15;
    pub const MEMORY: u32 = 0x7f * M8;
    pub const XMM_INDEXED: u32 = 1 << 22;
    pub const YMM_INDEXED: u32 = 1 << 23;
    pub const ONE: u32 = 1 << 24;
    /// A number that one sign-extended byte gives, for an operand of 2, 4 or 8 bytes.
    pub const SHORT_16: u32 = 1 << 25;
    pub const SHORT_32: u32 = 1 << 26;
    pub const SHORT_64: u32 = 1 << 27;
    /// Any number. The encoder checks that it fits.
    pub const NUMBER: u32 = 1 << 28;
    pub const SIGNED_32: u32 = 1 << 29;
    pub const UNSIGNED_32: u32 = 1 << 30;
    pub const TARGET: u32 = 1 << 31;

    pub const fn memory(size: u8) -> u32 {
        match size {
            1 | 2 | 4 | 8 | 16 | 32 => M8 * size as u32,
            10 => M8 << 6,
            _ => MEMORY,
        }
    }
}

/// Where an operand is encoded.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Place {
    #[default]
    Implied,
    Reg,
    Rm,
    Vvvv,
    Opcode,
    LastByte,
    Immediate,
    Relative,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Form {
    pub classes: [u32; 4],
    pub places: [Place; 4],
    /// The bytes of its memory operand, or 0 if they are not stated.
    pub memory_size: u8,
    pub immediate_size: u8,
    /// 0, 0x66, 0xf2 or 0xf3.
    pub prefix: u8,
    /// 0 to 3 for none, 0f, 0f38 and 0f3a.
    pub map: u8,
    pub opcode: u8,
    pub fixed_byte: Option<u8>,
    /// ModRM.reg, where no operand is.
    pub extension: u8,
    pub is_16_bit: bool,
    pub is_wide: bool,
    pub is_vex: bool,
    pub is_256_bit: bool,
    pub adds_condition: bool,
}

pub(super) fn read_forms(row: &Row) -> Vec<Form> {
    let mut forms = Vec::new();
    for text in row.forms.split("; ") {
        let (operands, encoding) = text.split_once(": ").expect("a form has a colon");
        let has_word = |word| encoding.split(' ').any(|other| other == word);
        let has_twin = row.mnemonic.vex().is_some();
        if (row.is_vex_twin && has_word("legacy")) || (has_twin && has_word("vex")) {
            continue;
        }
        let mut form = read_encoding(encoding);
        form.is_vex |= row.is_vex_twin;
        let sizes: &[u8] = match () {
            () if operands.contains('v') => &[8, 4, 2],
            () if operands.contains('y') => &[8, 4],
            () if operands.contains('x') && form.is_vex => &[16, 32],
            () if operands.contains('x') => &[16],
            () => &[0],
        };
        forms.extend(sizes.iter().map(|&size| with_operands(form, operands, size)));
    }
    forms
}

fn read_encoding(text: &str) -> Form {
    let mut form = Form::default();
    let mut bytes = Vec::new();
    for word in text.split(' ') {
        match word {
            "w" => form.is_wide = true,
            "l" => form.is_256_bit = true,
            "o16" => form.is_16_bit = true,
            "+cc" => form.adds_condition = true,
            "vex" => form.is_vex = true,
            "legacy" => {}
            "0f" if form.map == 0 => form.map = 1,
            "0f38" => form.map = 2,
            "0f3a" => form.map = 3,
            _ if word.starts_with('/') => form.extension = word.as_bytes()[1] - b'0',
            "66" | "f2" | "f3" if form.map == 0 && bytes.is_empty() => form.prefix = hexadecimal(word),
            _ => bytes.push(hexadecimal(word)),
        }
    }
    form.opcode = bytes[0];
    form.fixed_byte = bytes.get(1).copied();
    form
}

fn hexadecimal(word: &str) -> u8 {
    u8::from_str_radix(word, 16).expect("a byte of an encoding")
}

/// `variable` is what `v`, `y` or `x` stands for.
fn with_operands(mut form: Form, operands: &str, variable: u8) -> Form {
    form.is_16_bit |= variable == 2;
    form.is_wide |= variable == 8;
    form.is_256_bit |= variable == 32 || operands.contains('h');
    form.classes = [class::NOTHING; 4];
    let is_vex = form.is_vex;
    let present = operands.split_terminator(',').filter(|operand| is_vex || !operand.starts_with('H'));
    for (index, operand) in present.enumerate() {
        (form.classes[index], form.places[index]) = match operand {
            "1" => (class::ONE, Place::Implied),
            "cl" => (class::CL, Place::Implied),
            "st0" => (class::ST0, Place::Implied),
            "sti" => (class::ST, Place::Rm),
            _ => read_operand(&mut form, operand.as_bytes(), variable),
        };
    }
    form
}

fn read_operand(form: &mut Form, text: &[u8], variable: u8) -> (u32, Place) {
    let letter = text.get(1).copied().unwrap_or(b' ');
    let size = match letter {
        b'b' | b's' => 1,
        b'w' => 2,
        b'z' if variable == 2 => 2,
        b'd' | b'u' | b'z' => 4,
        b'q' => 8,
        b't' => 10,
        b'o' => 16,
        b'h' => 32,
        b'v' | b'y' | b'x' => variable,
        b'2' | b'4' | b'8' => variable / (letter - b'0'),
        _ => 0,
    };
    let general = class::R8 * u32::from(size);
    let vector = if size == 32 { class::YMM } else { class::XMM };
    let memory = class::memory(size);
    match text[0] {
        b'E' | b'W' | b'M' | b'K' => form.memory_size = size,
        b'I' | b'J' => form.immediate_size = size,
        b'L' => form.immediate_size = 1,
        _ => {}
    }
    match text[0] {
        b'G' => (general, Place::Reg),
        b'V' => (vector, Place::Reg),
        b'S' => (class::SEGMENT, Place::Reg),
        b'E' => (general | memory, Place::Rm),
        b'W' => (vector | memory, Place::Rm),
        b'R' => (general, Place::Rm),
        b'U' => (vector, Place::Rm),
        b'M' => (memory, Place::Rm),
        b'K' => (class::R32 | class::R64 | memory, Place::Rm),
        b'T' => (if size == 32 { class::YMM_INDEXED } else { class::XMM_INDEXED }, Place::Rm),
        b'B' => (general, Place::Vvvv),
        b'H' => (vector, Place::Vvvv),
        b'Z' => (general, Place::Opcode),
        b'L' => (vector, Place::LastByte),
        b'A' => (class::AL * u32::from(size), Place::Implied),
        b'J' => (class::TARGET, Place::Relative),
        _ => (immediate_class(letter, variable), Place::Immediate),
    }
}

fn immediate_class(letter: u8, operand_size: u8) -> u32 {
    match (letter, operand_size) {
        (b's', 2) => class::SHORT_16,
        (b's', 4) => class::SHORT_32,
        (b's', _) => class::SHORT_64,
        (b'z', 0 | 8) => class::SIGNED_32,
        (b'u', _) => class::UNSIGNED_32,
        _ => class::NUMBER,
    }
}
