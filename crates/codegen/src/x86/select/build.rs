//! Making machine instructions.

use smallvec::SmallVec;

use super::Selector;
use crate::machine::{Address, Class, Inst, Memory, Op, Operand, Position, Reg, RegSet, Role, Traits, Var};
use crate::x86::instruction::{Condition, Mnemonic};

/// What an instruction can read.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Source {
    Var(Var),
    Memory(Address),
    Immediate(i64),
}

impl From<Var> for Source {
    fn from(var: Var) -> Source {
        Source::Var(var)
    }
}

impl From<Address> for Source {
    fn from(address: Address) -> Source {
        Source::Memory(address)
    }
}

impl From<i64> for Source {
    fn from(number: i64) -> Source {
        Source::Immediate(number)
    }
}

/// An instruction whose operands are being given, in Intel's order. Widths are in bytes.
#[must_use]
pub struct Building<'s, 'a> {
    selector: &'s mut Selector<'a>,
    inst: Inst,
    explicit_count: u8,
    results: SmallVec<[Var; 2]>,
}

impl Building<'_, '_> {
    /// Adds any operand.
    #[inline]
    pub fn operand(mut self, operand: Operand) -> Self {
        self.explicit_count += u8::from(matches!(operand.position, Position::Explicit | Position::RegisterOrMemory));
        self.selector.out.code.operands.push(operand);
        self.inst.operand_count += 1;
        self
    }

    #[inline]
    fn result(mut self, class: Class, width: u8, role: Role, position: Position, reg: Reg) -> Self {
        let var = self.selector.out.code.add_var(class, width.max(4));
        self.results.push(var);
        self.operand(Operand { reg, ..Operand::new(var, role, position, width) })
    }

    /// A register that is only written.
    #[inline]
    pub fn def(self, class: Class, width: u8) -> Self {
        self.result(class, width, Role::Def, Position::Explicit, Reg::NONE)
    }

    /// A register that holds `var`, and then the result.
    #[inline]
    pub fn update(self, var: Var, width: u8) -> Self {
        let class = self.selector.out.code.vars[var].class;
        let tie = Role::Tied(self.inst.operand_count as u8 + 1);
        self.result(class, width, tie, Position::Explicit, Reg::NONE).operand(Operand::new(
            var,
            Role::Use,
            Position::Implicit,
            width,
        ))
    }

    /// An operand that must be a register.
    #[inline]
    pub fn read(self, var: Var, width: u8) -> Self {
        self.operand(Operand::new(var, Role::Use, Position::Explicit, width))
    }

    /// An operand that may be a register or memory, or else an immediate.
    #[inline]
    pub fn source(self, source: impl Into<Source>, width: u8) -> Self {
        match source.into() {
            Source::Var(var) => self.operand(Operand::new(var, Role::Use, Position::RegisterOrMemory, width)),
            Source::Memory(address) => self.memory(address, width),
            Source::Immediate(number) => self.immediate(number),
        }
    }

    #[inline]
    pub fn memory(mut self, address: Address, width: u8) -> Self {
        self.inst.memory = Some(Memory { address, width, position: self.explicit_count });
        for (var, position) in [(address.base, Position::Base), (address.index, Position::Index)] {
            if var != Var::NONE {
                self = self.operand(Operand::new(var, Role::Use, position, 8));
            }
        }
        self
    }

    #[inline]
    pub fn immediate(mut self, number: i64) -> Self {
        self.inst.immediate = Some(number);
        self
    }

    /// A register that the instruction reads without naming it.
    #[inline]
    pub fn fixed_use(self, var: Var, reg: Reg) -> Self {
        let width = self.selector.out.code.vars[var].width;
        self.operand(Operand { reg, ..Operand::new(var, Role::Use, Position::Implicit, width) })
    }

    /// One that it writes so.
    #[inline]
    pub fn fixed_def(self, class: Class, width: u8, reg: Reg) -> Self {
        self.result(class, width, Role::Def, Position::Implicit, reg)
    }

    pub fn clobber(mut self, regs: RegSet) -> Self {
        self.inst.clobbers |= regs;
        self
    }

    #[inline]
    pub fn when(mut self, condition: Condition) -> Self {
        self.inst.condition = condition;
        self
    }

    #[inline]
    pub fn traits(mut self, traits: Traits) -> Self {
        self.inst.traits |= traits;
        self
    }

    /// Adds the instruction, and returns what it defines.
    #[inline]
    pub fn emit_all(mut self) -> SmallVec<[Var; 2]> {
        if self.inst.memory.is_some() || self.inst.operand_count < 3 {
            self.inst.traits -= Traits::COMMUTES;
        }
        if self.inst.memory.is_some() {
            self.inst.traits -= Traits::UNTIES;
        }
        self.selector.pending.push(self.inst);
        self.results
    }

    /// The same for one result or none.
    #[inline]
    pub fn emit(self) -> Var {
        self.emit_all().first().copied().unwrap_or(Var::NONE)
    }
}

impl<'a> Selector<'a> {
    #[inline]
    pub(super) fn build(&mut self, op: Op) -> Building<'_, 'a> {
        let inst =
            Inst { first_operand: self.out.code.operands.len() as u32, origin: Some(self.root), ..Inst::new(op) };
        Building { selector: self, inst, explicit_count: 0, results: SmallVec::new() }
    }

    #[inline]
    pub(super) fn op(&mut self, mnemonic: Mnemonic) -> Building<'_, 'a> {
        self.build(Op::Machine(mnemonic))
    }

    /// An SSE instruction, or its VEX form if the function may use AVX.
    #[inline]
    pub(super) fn sse(&mut self, mnemonic: Mnemonic) -> Building<'_, 'a> {
        self.op(if self.cpu.avx { mnemonic.vex().unwrap_or(mnemonic) } else { mnemonic })
    }

    /// Begins an SSE instruction that combines `first` with a further operand. Only the older form overwrites it.
    #[inline]
    pub(super) fn sse_update(&mut self, mnemonic: Mnemonic, first: Var, width: u8) -> Building<'_, 'a> {
        if self.cpu.avx {
            self.sse(mnemonic).def(Class::Vector, width).read(first, width)
        } else {
            self.op(mnemonic).update(first, width)
        }
    }

    /// An operation of two general operands.
    #[inline]
    pub(super) fn alu(&mut self, mnemonic: Mnemonic, width: u8, first: Var, second: impl Into<Source>) -> Var {
        use Mnemonic::*;
        let traits = match mnemonic {
            Add => Traits::COMMUTES | Traits::UNTIES,
            And | Or | Xor | Imul | Adc => Traits::COMMUTES,
            _ => Traits::empty(),
        };
        self.op(mnemonic).update(first, width).source(second, width).traits(traits).emit()
    }

    pub(super) fn unary(&mut self, mnemonic: Mnemonic, width: u8, var: Var) -> Var {
        self.op(mnemonic).update(var, width).emit()
    }

    pub(super) fn lea(&mut self, width: u8, address: Address) -> Var {
        self.op(Mnemonic::Lea).def(Class::General, width).memory(address, 0).emit()
    }

    /// `if_true` where the flags meet the condition.
    pub(super) fn move_if(&mut self, condition: Condition, width: u8, if_true: Var, if_false: Var) -> Var {
        self.op(Mnemonic::Cmovcc)
            .when(condition)
            .update(if_false, width)
            .source(if_true, width)
            .traits(Traits::COMMUTES | Traits::CHOOSES)
            .emit()
    }

    pub(super) fn set_if(&mut self, condition: Condition) -> Var {
        self.op(Mnemonic::Setcc).when(condition).def(Class::General, 1).emit()
    }

    /// A variable of its own with the same contents. It costs a move only if the other is still needed.
    pub(super) fn copy(&mut self, var: Var) -> Var {
        let width = self.out.code.vars[var].width;
        self.build(Op::Define).update(var, width).emit()
    }
}
