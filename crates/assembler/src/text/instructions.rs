//! From the many names and shorthands of an instruction to its one row in the table.

use smallvec::{SmallVec, smallvec};

use super::cursor::{Cursor, lower_case};
use super::operands::Bare;
use super::{Parsed, Reader, Syntax};
use crate::x86::encode::fitting_forms;
use crate::x86::instruction::Mnemonic::{self, *};
use crate::x86::instruction::{Condition, Instruction, Operand, Prefix, Register, RegisterKind};
use crate::x86::print::is_ambiguous;
use crate::x86::spelling::{ATT_NAMES, exchange_reversed, size_suffixes};

const PREFIXES: [(&str, u8); 17] = [
    ("lock", 0xf0),
    ("rep", 0xf3),
    ("repe", 0xf3),
    ("repz", 0xf3),
    ("repne", 0xf2),
    ("repnz", 0xf2),
    ("notrack", 0x3e),
    ("data16", 0x66),
    ("addr32", 0x67),
    ("rex64", 0x48),
    ("xacquire", 0xf2),
    ("xrelease", 0xf3),
    ("cs", 0x2e),
    ("ds", 0x3e),
    ("ss", 0x36),
    ("fs", 0x64),
    ("gs", 0x65),
];

const ALIASES: [(&str, Mnemonic); 15] = [
    ("sal", Shl),
    ("movsl", Movsd),
    ("cmpsl", Cmpsd),
    ("pushf", Pushfq),
    ("popf", Popfq),
    ("fwait", Wait),
    ("ud2a", Ud2),
    ("fcompi", Fcomip),
    ("fucompi", Fucomip),
    ("loopz", Loope),
    ("loopnz", Loopne),
    ("movd", Movq),
    ("vmovd", Vmovq),
    ("movsx", Movsxd),
    ("movabs", Mov),
];

/// Each is `wait` and then the other.
const WAITING: [(&str, &str); 6] = [
    ("fstcw", "fnstcw"),
    ("fstsw", "fnstsw"),
    ("fstenv", "fnstenv"),
    ("fclex", "fnclex"),
    ("finit", "fninit"),
    ("fsave", "fnsave"),
];

/// In the order of the immediates of `cmpps`.
const PREDICATES: [&str; 32] = [
    "eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord", "eq_uq", "nge", "ngt", "false", "neq_oq", "ge", "gt",
    "true", "eq_os", "lt_oq", "le_oq", "unord_s", "neq_us", "nlt_uq", "nle_uq", "ord_s", "eq_us", "nge_uq", "ngt_uq",
    "false_os", "neq_os", "ge_oq", "gt_oq", "true_us",
];

/// One thing that a name may mean.
#[derive(Clone, Copy)]
struct Reading {
    mnemonic: Mnemonic,
    condition: Condition,
    /// From a suffix.
    size: Option<u8>,
    /// A last operand that the name stands for.
    immediate: Option<i64>,
}

impl From<Mnemonic> for Reading {
    fn from(mnemonic: Mnemonic) -> Reading {
        Reading { mnemonic, condition: Condition::default(), size: None, immediate: None }
    }
}

fn plain_readings(name: &str) -> SmallVec<[Reading; 4]> {
    let exact = Mnemonic::from_name(name).filter(|mnemonic| !matches!(mnemonic, Jcc | Setcc | Cmovcc));
    let aliases = ALIASES.iter().chain(&ATT_NAMES).filter(|entry| entry.0 == name).map(|entry| entry.1);
    let mut readings: SmallVec<_> = exact.into_iter().chain(aliases).map(Reading::from).collect();
    for (stem, mnemonic) in [("j", Jcc), ("set", Setcc), ("cmov", Cmovcc)] {
        let condition = name.strip_prefix(stem).and_then(Condition::from_name);
        readings.extend(condition.map(|condition| Reading { condition, ..mnemonic.into() }));
    }
    readings.extend(with_named_immediate(name));
    readings
}

/// Such as `cmpltps` and `pclmulhqlqdq`.
fn with_named_immediate(name: &str) -> Option<Reading> {
    let sse = name.strip_prefix('v').unwrap_or(name);
    let (mnemonic, immediate) = if let Some(halves) = sse.strip_prefix("pclmul") {
        let position = ["lqlqdq", "hqlqdq", "lqhqdq", "hqhqdq"].iter().position(|&known| known == halves)?;
        (Pclmulqdq, [0, 1, 0x10, 0x11][position])
    } else {
        let rest = sse.strip_prefix("cmp")?;
        let shapes = [("ps", Cmpps), ("pd", Cmppd), ("ss", Cmpss), ("sd", Cmpsd)];
        let (predicate, mnemonic) =
            shapes.iter().find_map(|&(suffix, mnemonic)| Some((rest.strip_suffix(suffix)?, mnemonic)))?;
        let known = if sse == name { &PREDICATES[..8] } else { &PREDICATES };
        (mnemonic, known.iter().position(|&known| known == predicate)? as i64)
    };
    Some(Reading { immediate: Some(immediate), ..(if sse == name { mnemonic } else { mnemonic.vex()? }).into() })
}

fn readings(name: &str, syntax: Syntax) -> SmallVec<[Reading; 4]> {
    let mut readings = plain_readings(name);
    if syntax == Syntax::Intel {
        return readings;
    }
    for (stem, suffix) in [1, 2].iter().filter_map(|length| name.split_at_checked(name.len().checked_sub(*length)?)) {
        for reading in plain_readings(stem) {
            let size = size_suffixes(reading.mnemonic).iter().find(|entry| entry.0 == suffix);
            readings.extend(size.map(|&(_, size)| Reading { size: Some(size), ..reading }));
        }
    }
    let (mnemonic, size) = match name {
        "movzbw" | "movzbl" | "movzbq" | "movzb" => (Movzx, 1),
        "movzwl" | "movzwq" | "movzw" => (Movzx, 2),
        "movsbw" | "movsbl" | "movsbq" => (Movsx, 1),
        "movswl" | "movswq" => (Movsx, 2),
        "movslq" => (Movsxd, 4),
        _ => return readings,
    };
    smallvec![Reading { size: Some(size), ..mnemonic.into() }]
}

fn register(kind: RegisterKind, number: u8) -> Operand {
    Operand::Register(Register { kind, number })
}

/// Whether it is an accumulator, `[rsi]` or `[rdi]`.
fn is_string_operand(operand: &Operand) -> bool {
    match operand {
        Operand::Register(register) => register.number == 0,
        Operand::Memory(memory) => {
            let has_pointer = matches!(memory.base, Some(Register { kind: RegisterKind::Qword, number: 6 | 7 }));
            let is_flat = memory.segment.is_none_or(|segment| segment.number < 4);
            has_pointer && is_flat && memory.index.is_none() && memory.reference.is_none() && memory.displacement == 0
        }
        _ => false,
    }
}

/// Adds the operands that may be left out, and drops those that are implied.
fn normalize(Instruction { mnemonic, operands, .. }: &mut Instruction) {
    let is_string = ["movs", "cmps", "stos", "lods", "scas"].iter().any(|stem| mnemonic.name().starts_with(stem))
        && mnemonic.forms().iter().any(|form| form.map == 0 && form.opcode >= 0xa4);
    let has_vector = operands
        .iter()
        .any(|operand| matches!(operand, Operand::Register(register) if register.general_size().is_none()));
    match (*mnemonic, &operands[..]) {
        _ if is_string && !has_vector && operands.iter().all(is_string_operand) => operands.clear(),
        (Rol | Ror | Rcl | Rcr | Shl | Shr | Sar, [_]) => operands.push(Operand::Immediate(1)),
        (Shld | Shrd, [_, _]) => operands.push(register(RegisterKind::Byte, 1)),
        (Imul, &[first, Operand::Immediate(_)]) => operands.insert(0, first),
        (Blendvps | Blendvpd | Pblendvb | Sha256rnds2, [_, _, last]) if *last == register(RegisterKind::Xmm, 0) => {
            operands.truncate(2)
        }
        (Fnstsw, []) => operands.push(register(RegisterKind::Word, 0)),
        (Int, [Operand::Immediate(3)]) => {
            *mnemonic = Int3;
            operands.clear();
        }
        (Fadd | Fmul | Fsub | Fsubr | Fdiv | Fdivr, []) => {
            *mnemonic = Mnemonic::from_name(&format!("{}p", mnemonic.name())).expect("a form that pops");
        }
        _ => {}
    }
}

impl Reading {
    fn instruction(self, operands: &[Operand], syntax: Syntax) -> Option<Instruction> {
        let operands = operands.iter().copied().chain(self.immediate.map(Operand::Immediate)).collect();
        let mut instruction =
            Instruction { mnemonic: self.mnemonic, condition: self.condition, prefix: Prefix::None, operands };
        normalize(&mut instruction);
        if syntax == Syntax::Att {
            instruction.mnemonic = exchange_reversed(instruction.mnemonic, &instruction.operands);
        }
        let fits =
            |instruction: &Instruction| fitting_forms(instruction).next().is_some() && !is_ambiguous(instruction);
        let Some(size) = self.size else { return fits(&instruction).then_some(instruction) };
        let mut sized = instruction.clone();
        let mut has_memory = false;
        let mut has_register = false;
        for operand in &mut sized.operands {
            match operand {
                Operand::Memory(memory) => {
                    memory.size = size;
                    has_memory = true;
                }
                Operand::Register(register) => {
                    has_register |=
                        register.general_size() == Some(size) || (size >= 16 && register.general_size().is_none())
                }
                _ => {}
            }
        }
        // The suffix is the size of the memory, or of a register, or the `q` of the stack.
        let is_stack_size = size == 8 && matches!(self.mnemonic, Push | Call | Jmp | Ret | Leave | Pushfq | Popfq);
        if has_memory && fits(&sized) {
            Some(sized)
        } else {
            ((has_register || is_stack_size) && fits(&instruction)).then_some(instruction)
        }
    }
}

impl Reader<'_, '_> {
    pub(super) fn instruction(&mut self, name: &str, cursor: &mut Cursor) -> Parsed {
        let mut name = name.to_owned();
        while let Some(&(_, byte)) = PREFIXES.iter().find(|entry| entry.0 == name) {
            self.unit.piece().bytes.push(byte);
            let Some(next) = cursor.word() else { return Ok(()) };
            name = lower_case(next);
        }
        if let Some(&(_, rest)) = WAITING.iter().find(|entry| entry.0 == name) {
            self.unit.piece().bytes.push(0x9b);
            name = rest.to_owned();
        }
        let readings = readings(&name, self.syntax);
        let first = readings.first().ok_or_else(|| format!("the instruction {name}"))?;
        let is_branch = matches!(first.mnemonic, Jmp | Jcc | Call | Jrcxz | Loop | Loope | Loopne | Xbegin);
        let operands = self.operands(cursor, if is_branch { Bare::Target } else { Bare::Memory })?;
        let instruction = readings.iter().find_map(|reading| reading.instruction(&operands, self.syntax));
        let instruction =
            instruction.ok_or_else(|| format!("these operands of {name}, or an access of unstated size,"))?;
        self.unit.instruction(&instruction).map_err(|refusal| refusal.what().to_owned())
    }
}
