//! Every form in the table, with random operands.

use std::sync::LazyLock;

use fastrand::Rng;
use iced_x86::{OpKind, RflagsBits};
use inbounds_assembler::names::Names;
use inbounds_assembler::x86::encode::encode;
use inbounds_assembler::x86::instruction::*;
use inbounds_assembler::x86::print;
use inbounds_assembler::x86::table::form::{Form, Place, class};
use inbounds_ir::{DataLayout, GlobalId, Module};

use crate::{code_of, decode, section};

const SAMPLES: usize = 24;
const GENERAL: [RegisterKind; 4] = [RegisterKind::Byte, RegisterKind::Word, RegisterKind::Dword, RegisterKind::Qword];

fn random_memory(rng: &mut Rng, size: u8, vector_index: Option<Register>) -> Operand {
    let general = |number| Register { kind: RegisterKind::Qword, number };
    let index = vector_index.or(Some(general(rng.u8(..16))).filter(|index| index.number != 4 && rng.bool()));
    let base = match rng.u8(..18) {
        16 => None,
        17 if index.is_none() => Some(Register { kind: RegisterKind::Rip, number: 0 }),
        number => Some(general(number % 16)),
    };
    Operand::Memory(Memory {
        segment: (rng.u8(..8) == 0).then_some(Register { kind: RegisterKind::Segment, number: 4 }),
        base,
        index,
        scale: if index.is_some() { 1 << rng.u8(..4) } else { 1 },
        displacement: [0, 1, 127, 128, -128, -129, i32::MAX, i32::MIN][rng.usize(..8)],
        reference: None,
        size,
    })
}

fn random_operand(rng: &mut Rng, form: &Form, position: usize) -> Operand {
    let bits: Vec<u32> = (0..32).map(|shift| 1 << shift).filter(|bit| form.classes[position] & bit != 0).collect();
    let register = |kind, number| Operand::Register(Register { kind, number });
    // The three vectors of a gather must differ.
    let is_gather = form.classes[1] & (class::XMM_INDEXED | class::YMM_INDEXED) != 0;
    let number = if is_gather { 3 * rng.u8(..5) + position as u8 } else { rng.u8(..16) };
    match bits[rng.usize(..bits.len())] {
        bit @ class::R8..=class::R64 => register(GENERAL[(bit / class::R8).ilog2() as usize], number),
        bit @ class::AL..class::CL => register(GENERAL[(bit / class::AL).ilog2() as usize], 0),
        class::CL => register(RegisterKind::Byte, 1),
        class::XMM => register(RegisterKind::Xmm, number),
        class::YMM => register(RegisterKind::Ymm, number),
        class::ST => register(RegisterKind::X87, rng.u8(1..8)),
        class::ST0 => register(RegisterKind::X87, 0),
        class::SEGMENT => register(RegisterKind::Segment, rng.u8(2..6)),
        class::XMM_INDEXED => random_memory(rng, 0, Some(Register { kind: RegisterKind::Xmm, number })),
        class::YMM_INDEXED => random_memory(rng, 0, Some(Register { kind: RegisterKind::Ymm, number })),
        bit if bit & class::MEMORY != 0 => random_memory(rng, form.memory_size, None),
        class::ONE => Operand::Immediate(1),
        class::UNSIGNED_32 => Operand::Immediate(rng.u32(..).into()),
        class::NUMBER if form.immediate_size == 1 => Operand::Immediate(rng.i64(4..256)),
        _ => Operand::Immediate(rng.i64(..) >> (64 - 8 * form.immediate_size)),
    }
}

/// All but the relative branches, which `text` tests.
fn samples() -> Vec<Instruction> {
    let mut rng = Rng::with_seed(1);
    let mut samples = Vec::new();
    for mnemonic in Mnemonic::all() {
        for form in mnemonic.forms().iter().filter(|form| !form.places.contains(&Place::Relative)) {
            let count = form.classes.iter().filter(|&&class| class != class::NOTHING).count();
            for _ in 0..if count == 0 { 1 } else { SAMPLES } {
                let operands = (0..count).map(|position| random_operand(&mut rng, form, position)).collect();
                let condition =
                    if form.adds_condition { Condition::ALL[rng.usize(..16)] } else { Condition::default() };
                samples.push(Instruction { mnemonic, condition, prefix: Prefix::None, operands });
            }
        }
    }
    // This one is `nop`.
    samples.retain(|sample| sample.mnemonic != Mnemonic::Xchg || sample.operands[0] != sample.operands[1]);
    samples
}

fn bytes_of(instruction: &Instruction) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(instruction, &mut bytes, &mut Vec::new()).unwrap_or_else(|refusal| panic!("{refusal}"));
    bytes
}

fn text_of(instruction: &Instruction) -> String {
    static MODULE: LazyLock<Module> = LazyLock::new(|| Module::new(DataLayout::default()));
    let mut text = String::new();
    print::instruction(&mut text, Names::for_assembly(&MODULE, GlobalId::from_index(0)), instruction);
    text
}

fn register_of(register: iced_x86::Register) -> Option<Register> {
    let name = format!("{register:?}").to_lowercase();
    match name.as_bytes() {
        [b's', b't', digit] => Some(Register { kind: RegisterKind::X87, number: digit - b'0' }),
        [b'r', b'0'..=b'9', .., b'l'] => Register::from_name(&name.replace('l', "b")),
        _ => Register::from_name(&name),
    }
}

/// Whether the decoder finds this operand at `position`.
fn agrees(decoded: &iced_x86::Instruction, position: u32, operand: &Operand) -> bool {
    match (*operand, decoded.op_kind(position)) {
        (Operand::Register(own), OpKind::Register) => {
            let other = register_of(decoded.op_register(position)).unwrap();
            // Four bytes stand for eight where the upper half is cleared or ignored anyway.
            let is_half = own.kind == RegisterKind::Qword && other.kind == RegisterKind::Dword;
            let name = format!("{:?}", decoded.mnemonic()).to_lowercase();
            let may_be_half = ["pextr", "pinsr", "extractps", "movmsk"].iter().any(|part| name.contains(part))
                && !name.ends_with('q')
                || (name == "mov" && decoded.op_kind(1) == OpKind::Immediate32)
                || (name == "mov" && (0..2).any(|position| decoded.op_register(position).is_segment_register()));
            own == other
                || (may_be_half
                    && own.number == other.number
                    && (is_half || decoded.op_register(0).is_segment_register()))
        }
        (Operand::Memory(own), OpKind::Memory) => {
            let start = if decoded.is_ip_rel_memory_operand() { decoded.next_ip() } else { 0 };
            own.base == register_of(decoded.memory_base())
                && own.index == register_of(decoded.memory_index())
                && own.segment == register_of(decoded.segment_prefix())
                && u32::from(own.scale) == decoded.memory_index_scale()
                && i64::from(own.displacement) == decoded.memory_displacement64().wrapping_sub(start) as i64
                && (own.size == 0 || usize::from(own.size) == decoded.memory_size().size())
        }
        (Operand::Immediate(own), kind) => {
            let bits = match kind {
                OpKind::Immediate8 => 8,
                OpKind::Immediate16 | OpKind::Immediate8to16 => 16,
                OpKind::Immediate32 | OpKind::Immediate8to32 => 32,
                _ => 64,
            };
            decoded.try_immediate(position).is_ok_and(|other| (other ^ own as u64) << (64 - bits) == 0)
        }
        _ => false,
    }
}

fn is_decoded_as(code: &[u8], instruction: &Instruction) -> bool {
    let [decoded] = &decode(code)[..] else { return false };
    let name = match instruction.mnemonic {
        Mnemonic::Setcc => format!("set{}", instruction.condition.name()),
        Mnemonic::Cmovcc => format!("cmov{}", instruction.condition.name()),
        Mnemonic::Movabs => "mov".to_owned(),
        other => other.name().to_owned(),
    };
    let operands = &instruction.operands;
    // The decoder also lists the `st(0)`, `xmm0` and `[rdi]` that are implied.
    let has_all = |first: u32| {
        first + operands.len() as u32 <= decoded.op_count()
            && (first..).zip(operands).all(|(position, operand)| agrees(decoded, position, operand))
    };
    let may_skip_first = name.starts_with('f') || name.ends_with("maskmovdqu");
    let is_symmetric = matches!(instruction.mnemonic, Mnemonic::Xchg | Mnemonic::Test);
    format!("{:?}", decoded.mnemonic()).to_lowercase() == name
        && (has_all(0)
            || (may_skip_first && has_all(1))
            || (is_symmetric && agrees(decoded, 0, &operands[1]) && agrees(decoded, 1, &operands[0])))
}

fn assert_all(is_right: impl Fn(usize, &Instruction) -> bool) {
    let samples = samples();
    let mut wrong: Vec<_> = samples
        .iter()
        .enumerate()
        .filter(|(index, sample)| !is_right(*index, sample))
        .map(|(_, sample)| sample)
        .collect();
    wrong.dedup_by_key(|sample| sample.mnemonic);
    let wrong: Vec<_> = wrong.into_iter().map(text_of).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_form_decodes_to_what_was_encoded() {
    assert_all(|_, sample| is_decoded_as(&bytes_of(sample), sample));
}

/// The text of all samples, each in 16 bytes of its own.
fn listing() -> String {
    samples().iter().map(|sample| format!("{}\n.balign 16, 0xcc\n", text_of(sample))).collect()
}

fn assert_listing(code: &[u8]) {
    assert_all(|index, sample| {
        let slot = &code[16 * index..][..16];
        is_decoded_as(&slot[..decode(slot)[0].len()], sample)
    });
}

#[test]
fn each_form_is_read_back_from_its_text() {
    assert_listing(&code_of(&listing()));
}

#[test]
#[ignore = "needs GNU as"]
fn gnu_as_reads_the_text_alike() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("all.s"), listing()).unwrap();
    let status = std::process::Command::new("as").args(["all.s", "-o", "all.o"]).current_dir(&folder).status();
    assert!(status.unwrap().success());
    assert_listing(&section(&std::fs::read(folder.path().join("all.o")).unwrap(), ".text"));
}

#[test]
fn the_table_knows_what_touches_the_flags() {
    assert_all(|_, sample| {
        let decoded = decode(&bytes_of(sample))[0];
        let status = RflagsBits::CF | RflagsBits::OF | RflagsBits::PF | RflagsBits::SF | RflagsBits::ZF;
        // The string instructions that share their names with SSE's are never selected.
        let is_exempt = matches!(sample.mnemonic, Mnemonic::Syscall | Mnemonic::Int | Mnemonic::Int3)
            || (sample.mnemonic == Mnemonic::Cmpsd && sample.operands.is_empty());
        is_exempt
            || ((decoded.rflags_read() & status == 0 || sample.mnemonic.reads_flags())
                && (decoded.rflags_modified() & status == 0 || sample.mnemonic.writes_flags()))
    });
}
