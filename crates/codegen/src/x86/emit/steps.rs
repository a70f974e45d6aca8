//! The instructions that do not leave their block, and the moves that allocation has added.

use smallvec::SmallVec;

use super::{Emitter, register, upper_halves};
use crate::listing::{Item, Modifier, Reference, Target};
use crate::machine::{self, Address, Anchor, Class, Home, Inst, Op, Position, Recipe, Reg, Role, Step, Traits, Var};
use crate::x86::Sequence;
use crate::x86::instruction::{Condition, Instruction, Memory, Mnemonic, Operand, Prefix, Register, RegisterKind};
use crate::x86::registers::{RBP, RDI, RSP, named};
use crate::x86::select::vector_move;

/// So many bytes at an offset from a register.
pub fn at(base: Reg, displacement: i32, size: u8) -> Operand {
    Operand::Memory(Memory {
        segment: None,
        base: Some(named(base, 8)),
        index: None,
        scale: 1,
        displacement,
        reference: None,
        size,
    })
}

impl Emitter<'_> {
    #[inline]
    pub(super) fn step(&mut self, step: Step, are_flags_live: bool) {
        let code = self.code;
        match step {
            Step::Move { to, from, var } => self.copy(to, from, var),
            Step::Load { to, var } => self.load(to, var, are_flags_live),
            Step::Store { from, var } => {
                let width = code.vars[var].width;
                self.put(self.transfer(var), [self.home(var, width), register(from, width)]);
            }
            Step::Inst(index) => self.inst(&code.insts[index as usize], are_flags_live),
        }
        if !self.dirty_entries.values().is_empty() {
            self.is_dirty |= upper_halves::is_wide(code, step);
        }
    }

    fn copy(&mut self, to: Reg, from: Reg, var: Var) {
        let info = self.code.vars[var];
        let mnemonic = if info.class == Class::General { Mnemonic::Mov } else { self.sse(Mnemonic::Movaps) };
        self.put(mnemonic, [register(to, info.width), register(from, info.width)]);
    }

    /// The instruction that takes a variable to memory or back.
    fn transfer(&self, var: Var) -> Mnemonic {
        let info = self.code.vars[var];
        if info.class == Class::General { Mnemonic::Mov } else { self.sse(vector_move(info.width)) }
    }

    fn home(&self, var: Var, size: u8) -> Operand {
        let address = match (self.code.vars[var].home, self.code.recipe(var)) {
            (Home::Stack(Some(slot)), _) => Address::at(Anchor::Slot(slot)),
            (_, Some(Recipe::Load(address))) => address,
            _ => unreachable!("{var:?} is not in memory"),
        };
        self.memory(address, &[], size)
    }

    fn load(&mut self, to: Reg, var: Var, are_flags_live: bool) {
        let info = self.code.vars[var];
        match self.code.recipe(var) {
            None | Some(Recipe::Load(_)) => {
                self.put(self.transfer(var), [register(to, info.width), self.home(var, info.width)])
            }
            Some(Recipe::Undefined) => {}
            Some(Recipe::Address(address)) => self.put(Mnemonic::Lea, [register(to, 8), self.memory(address, &[], 0)]),
            Some(Recipe::Integer(number)) if info.class == Class::Vector => {
                // Clearing the lower half clears it all.
                let (mnemonic, own) = if number == 0 {
                    (Mnemonic::Xorps, register(to, 16))
                } else {
                    (Mnemonic::Pcmpeqd, register(to, info.width))
                };
                if self.selection.cpu.avx {
                    self.put(self.sse(mnemonic), [own; 3])
                } else {
                    self.put(mnemonic, [own; 2])
                }
            }
            Some(Recipe::Integer(0)) if !are_flags_live => self.put(Mnemonic::Xor, [register(to, 4); 2]),
            Some(Recipe::Integer(number)) => {
                let width = if u32::try_from(number).is_ok() { 4 } else { 8 };
                self.put(Mnemonic::Mov, [register(to, width), Operand::Immediate(number)]);
            }
        }
    }

    /// `operands` are those of the instruction, with the registers of the address.
    #[inline]
    pub(super) fn memory(&self, address: Address, operands: &[machine::Operand], size: u8) -> Operand {
        let mut memory = Memory {
            segment: (address.segment != 0)
                .then_some(Register { kind: RegisterKind::Segment, number: address.segment }),
            base: None,
            index: None,
            scale: address.scale,
            displacement: address.displacement,
            reference: address.reference(),
            size,
        };
        for operand in operands {
            match operand.position {
                Position::Base => memory.base = Some(named(operand.reg, 8)),
                Position::Index => memory.index = Some(named(operand.reg, operand.width)),
                _ => {}
            }
        }
        match address.anchor {
            Anchor::None => {}
            Anchor::Symbol(..) if memory.base.or(memory.index).or(memory.segment).is_some() => {}
            Anchor::Symbol(..) => memory.base = Some(Register { kind: RegisterKind::Rip, number: 0 }),
            anchor => {
                let (base, offset) = self.frame.locate(anchor, self.framing);
                memory.base = Some(named(base, 8));
                memory.displacement += offset;
            }
        }
        Operand::Memory(memory)
    }

    /// What Intel's syntax writes after the mnemonic.
    #[inline]
    pub(super) fn operands(&self, inst: &Inst) -> SmallVec<[Operand; 3]> {
        let own = self.code.operands_of(inst);
        let mut operands = SmallVec::new();
        for operand in own {
            match operand.position {
                Position::RegisterOrMemory if operand.is_in_memory() => {
                    operands.push(self.home(operand.var, operand.width))
                }
                Position::Explicit | Position::RegisterOrMemory => operands.push(register(operand.reg, operand.width)),
                _ => {}
            }
        }
        if let Some(memory) = inst.memory {
            operands.insert(memory.position.into(), self.memory(memory.address, own, memory.width));
        }
        if let Some(number) = inst.immediate {
            operands.push(Operand::Immediate(number));
        }
        operands
    }

    pub(super) fn inst(&mut self, inst: &Inst, are_flags_live: bool) {
        if inst.op != Op::Define {
            self.locate(inst);
        }
        match inst.op {
            Op::Machine(mnemonic) => self.machine(mnemonic, inst, are_flags_live),
            Op::Define | Op::Nothing => {}
            Op::MoveIf => self.move_if(inst),
            Op::Call => self.call(inst, None),
            Op::Assembly(index) => self.assembly(index, inst, &[]),
            Op::Sequence(sequence) => self.sequence(sequence, inst),
            op => unreachable!("{op:?} ends a block"),
        }
    }

    #[inline]
    fn machine(&mut self, mut mnemonic: Mnemonic, inst: &Inst, are_flags_live: bool) {
        let mut operands = self.operands(inst);
        let own = self.code.operands_of(inst);
        if inst.traits.contains(Traits::UNTIES) && own[0].role == Role::Def && own[0].reg != own[1].reg {
            match own.get(2) {
                Some(second) if second.reg == own[0].reg => operands[1] = register(own[1].reg, own[0].width),
                second => {
                    let Operand::Memory(sum) = at(own[1].reg, inst.immediate.unwrap_or(0) as i32, 0) else {
                        unreachable!("memory")
                    };
                    mnemonic = Mnemonic::Lea;
                    operands[1] = Operand::Memory(Memory { index: second.map(|second| named(second.reg, 8)), ..sum });
                }
            }
        } else if mnemonic == Mnemonic::Add && !are_flags_live && matches!(inst.immediate, Some(1 | -1)) {
            mnemonic = if inst.immediate == Some(1) { Mnemonic::Inc } else { Mnemonic::Dec };
            operands.pop();
        }
        let prefix = match inst.traits {
            traits if traits.contains(Traits::LOCK) => Prefix::Lock,
            traits if traits.contains(Traits::REP) => Prefix::Rep,
            _ => Prefix::None,
        };
        self.listing.items.push(Item::Instruction(Instruction {
            mnemonic,
            condition: inst.condition,
            prefix,
            operands,
        }));
    }

    fn move_if(&mut self, inst: &Inst) {
        let [result, _, other] = self.code.operands_of(inst) else { unreachable!("three operands") };
        let past = self.new_label();
        if inst.traits.contains(Traits::OR_PARITY) {
            let moving = self.new_label();
            self.jump_if(Condition::Parity, moving);
            self.jump_if(inst.condition.inverse(), past);
            self.listing.items.push(Item::Label(moving));
        } else {
            self.jump_if(inst.condition.inverse(), past);
        }
        self.copy(result.reg, other.reg, result.var);
        self.listing.items.push(Item::Label(past));
    }

    fn sequence(&mut self, sequence: Sequence, inst: &Inst) {
        let own = || register(self.code.operands_of(inst)[0].reg, 8);
        let stack_pointer = register(RSP, 8);
        match sequence {
            Sequence::ReadStackPointer => self.put(Mnemonic::Mov, [own(), stack_pointer]),
            Sequence::WriteStackPointer => self.put(Mnemonic::Mov, [stack_pointer, own()]),
            Sequence::ReadFramePointer => self.put(Mnemonic::Mov, [own(), register(RBP, 8)]),
            Sequence::ProbeStack => self.probe_down_to(own()),
            Sequence::CompareX87 => {
                let [top, below] = [0, 1].map(|number| Operand::Register(Register { kind: RegisterKind::X87, number }));
                self.put(Mnemonic::Fucomip, [top, below]);
                self.put(Mnemonic::Fstp, [top]);
            }
            Sequence::ThreadLocal => {
                // Linkers rewrite the general form only if it has exactly these 16 bytes.
                let address = inst.memory.expect("a variable").address;
                let is_padded = matches!(address.anchor, Anchor::Symbol(_, Modifier::TlsGd));
                self.listing.items.extend(is_padded.then_some(Item::Bytes(&[0x66])));
                self.put(Mnemonic::Lea, [register(RDI, 8), self.memory(address, &[], 0)]);
                self.listing.items.extend(is_padded.then_some(Item::Bytes(&[0x66, 0x66, 0x48])));
                let lookup = Reference { target: Target::Named(self.m.sym("__tls_get_addr")), modifier: Modifier::Plt };
                self.put(Mnemonic::Call, [Operand::Reference(lookup, 0)]);
            }
        }
    }
}
