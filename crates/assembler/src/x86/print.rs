//! Instructions and operands as text.

use std::fmt::Write;

use super::encode::fitting_forms;
use super::instruction::{Instruction, Memory, Mnemonic, Operand, Prefix};
use super::spelling::{ATT_NAMES, exchange_reversed, size_suffixes};
use crate::listing::Reference;
use crate::names::Names;

/// In AT&T's syntax, without the end of the line.
pub fn instruction(out: &mut String, names: Names, instruction: &Instruction) {
    use Mnemonic::*;
    out.push_str(match instruction.prefix {
        Prefix::None => "",
        Prefix::Lock => "lock ",
        Prefix::Rep => "rep ",
        Prefix::RepNe => "repne ",
        Prefix::NoTrack => "notrack ",
    });
    mnemonic(out, instruction);
    let is_branch = matches!(instruction.mnemonic, Jmp | Jcc | Call | Jrcxz | Loop | Loope | Loopne | Xbegin);
    for (index, operand) in instruction.operands.iter().rev().enumerate() {
        out.push_str(if index == 0 { "\t" } else { ", " });
        match *operand {
            Operand::Reference(reference, addend) if is_branch => sum(out, names, Some(reference), addend),
            _ => {
                out.push_str(if is_branch { "*" } else { "" });
                att_operand(out, names, operand);
            }
        }
    }
}

fn size_of(operand: &Operand) -> Option<u8> {
    match operand {
        Operand::Register(register) => register.general_size(),
        Operand::Memory(memory) => Some(memory.size),
        _ => None,
    }
}

fn mnemonic(out: &mut String, instruction: &Instruction) {
    use Mnemonic::*;
    let operands = &instruction.operands[..];
    let mnemonic = exchange_reversed(instruction.mnemonic, operands);
    let suffix = |operand: &Operand| {
        let known = size_suffixes(mnemonic).iter().find(|entry| Some(entry.1) == size_of(operand));
        known.map_or("", |entry| entry.0)
    };
    let condition = instruction.condition.name();
    let _ = match (mnemonic, operands) {
        (Jcc, _) => write!(out, "j{condition}"),
        (Setcc, _) => write!(out, "set{condition}"),
        (Cmovcc, _) => write!(out, "cmov{condition}"),
        (Movzx, [to, from]) => write!(out, "movz{}{}", suffix(from), suffix(to)),
        (Movsx | Movsxd, [to, from]) => write!(out, "movs{}{}", suffix(from), suffix(to)),
        (Movsd, []) => write!(out, "movsl"),
        (Cmpsd, []) => write!(out, "cmpsl"),
        _ if let Some((name, _)) = ATT_NAMES.iter().find(|entry| entry.1 == mnemonic) => out.write_str(name),
        _ => write!(out, "{}{}", mnemonic.name(), sizing_operand(instruction).map_or("", suffix)),
    };
}

/// The operand whose size the name should state.
fn sizing_operand(instruction: &Instruction) -> Option<&Operand> {
    use Mnemonic::*;
    let is_customary = matches!(
        instruction.mnemonic,
        Mov | Lea
            | Add
            | Adc
            | Sub
            | Sbb
            | And
            | Or
            | Xor
            | Cmp
            | Test
            | Inc
            | Dec
            | Neg
            | Not
            | Imul
            | Mul
            | Div
            | Idiv
            | Shl
            | Shr
            | Sar
            | Rol
            | Ror
            | Push
            | Pop
    );
    if is_customary {
        return instruction.operands.first();
    }
    let position = instruction.operands.iter().position(|operand| matches!(operand, Operand::Memory(_)))?;
    let mut unsized_copy = instruction.clone();
    if let Operand::Memory(memory) = &mut unsized_copy.operands[position] {
        memory.size = 0;
    }
    is_ambiguous(&unsized_copy).then(|| &instruction.operands[position])
}

/// Whether the operands leave the size of an access open.
pub(crate) fn is_ambiguous(instruction: &Instruction) -> bool {
    let mut sizes = fitting_forms(instruction).map(|form| form.memory_size);
    let first = sizes.next();
    instruction.operands.iter().any(|operand| matches!(operand, Operand::Memory(_)))
        && sizes.any(|size| Some(size) != first)
}

/// A symbol plus a number.
pub fn sum(out: &mut String, names: Names, reference: Option<Reference>, addend: i32) {
    let _ = match reference {
        None => write!(out, "{addend}"),
        Some(reference) if addend == 0 => out.write_str(&names.reference(reference)),
        Some(reference) => write!(out, "{}{addend:+}", names.reference(reference)),
    };
}

pub fn att_operand(out: &mut String, names: Names, operand: &Operand) {
    let _ = match *operand {
        Operand::Register(register) => write!(out, "%{register}"),
        Operand::Immediate(number) => write!(out, "${number}"),
        Operand::Reference(reference, addend) => {
            out.push('$');
            return sum(out, names, Some(reference), addend);
        }
        Operand::Memory(memory) => att_memory(out, names, &memory),
    };
}

fn att_memory(out: &mut String, names: Names, memory: &Memory) -> std::fmt::Result {
    if let Some(segment) = memory.segment {
        write!(out, "%{segment}:")?;
    }
    let has_registers = memory.base.is_some() || memory.index.is_some();
    if memory.reference.is_some() || memory.displacement != 0 || !has_registers {
        sum(out, names, memory.reference, memory.displacement);
    }
    match (memory.base, memory.index) {
        (None, None) => Ok(()),
        (Some(base), None) => write!(out, "(%{base})"),
        (None, Some(index)) => write!(out, "(,%{index},{})", memory.scale),
        (Some(base), Some(index)) => write!(out, "(%{base},%{index},{})", memory.scale),
    }
}

/// Memory is written without its size, as the operands of inline assembly are.
pub fn intel_operand(out: &mut String, names: Names, operand: &Operand) {
    let _ = match *operand {
        Operand::Register(register) => write!(out, "{register}"),
        Operand::Immediate(number) => write!(out, "{number}"),
        Operand::Reference(reference, addend) => {
            out.push_str("offset ");
            return sum(out, names, Some(reference), addend);
        }
        Operand::Memory(memory) => {
            out.extend(memory.segment.map(|segment| format!("{segment}:")));
            out.push('[');
            out.extend(memory.base.map(|base| format!("{base} + ")));
            out.extend(memory.index.map(|index| format!("{}*{index} + ", memory.scale)));
            sum(out, names, memory.reference, memory.displacement);
            out.write_char(']')
        }
    };
}
