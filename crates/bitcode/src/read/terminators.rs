//! Terminators, and the pads of exception handling.

use inbounds_ir::{Int, Mark, Opcode, Operation, Type};

use super::constants::wide_int;
use super::function::BodyReader;
use super::stream::{Ops, unknown};
use crate::codes::inst::*;
use crate::error::{Result, require};

/// Marks a `switch` of 3.2 and 3.3, whose cases were ranges.
const SWITCH_WITH_RANGES: u64 = 0x4b5;
/// No front end made use of those ranges, and each becomes its members.
const MAX_CASE_RANGE: u64 = 256;

impl BodyReader<'_> {
    fn targets(&mut self, mut ops: Ops) -> Result {
        (0..ops.0.len()).try_for_each(|_| self.target(&mut ops))
    }

    #[inline]
    pub fn control(&mut self, code: u32, ops: &mut Ops) -> Result<Operation> {
        Ok(Operation::void(match code {
            BR if ops.0.len() == 1 => self.target(ops).map(|()| Opcode::Br)?,
            BR => {
                let targets = ops.take(2)?;
                self.operand_of(ops, Type::I1)?;
                self.targets(targets).map(|()| Opcode::CondBr)?
            }
            RET if ops.has_more() => self.operand(ops).map(|_| Opcode::Ret)?,
            RET => Opcode::Ret,
            UNREACHABLE => Opcode::Unreachable,
            RESUME => self.operand(ops).map(|_| Opcode::Resume)?,
            SWITCH => self.switch(ops).map(|()| Opcode::Switch)?,
            INDIRECT_BR => {
                let ty = self.ty(ops)?;
                require!(ty.is_ptr(), "'indirectbr' needs a pointer");
                self.operand_of(ops, ty)?;
                self.targets(*ops).map(|()| Opcode::IndirectBr)?
            }
            CLEANUP_RET | CATCH_RET => {
                self.operand_of(ops, Type::TOKEN)?;
                self.targets(ops.take((code == CATCH_RET || ops.has_more()).into())?)?;
                if code == CATCH_RET { Opcode::CatchRet } else { Opcode::CleanupRet }
            }
            _ => return self.pad(code, ops),
        }))
    }

    fn switch(&mut self, ops: &mut Ops) -> Result {
        let has_ranges = ops.0.first().is_some_and(|first| first >> 16 == SWITCH_WITH_RANGES);
        ops.take(has_ranges.into())?;
        let ty = self.ty(ops)?;
        let width = ty.int_width().ok_or("'switch' needs an integer")?;
        self.operand_of(ops, ty)?;
        self.target(ops)?;
        if has_ranges {
            return (0..ops.next()?).try_for_each(|_| self.case_ranges(ops, width));
        }
        while let Some(id) = ops.optional() {
            let (found, case) = self.values.constant(id)?;
            require!(found == ty && self.m.as_int(case).is_some(), "a case is not an integer of the tested type");
            self.operands.push(case);
            self.target(ops)?;
        }
        Ok(())
    }

    #[cold]
    fn case_ranges(&mut self, ops: &mut Ops, width: u32) -> Result {
        let bound = |ops: &mut Ops| wide_int(width.into(), if width > 64 { ops.counted()? } else { ops.take(1)? });
        let mut cases = Vec::new();
        for _ in 0..ops.next()? {
            let (is_single, low) = (ops.next()? != 0, bound(ops)?);
            let more = if is_single { Some(0) } else { bound(ops)?.sub(&low).to_u64() };
            let more = more.filter(|&more| more < MAX_CASE_RANGE).ok_or("a range of cases is too long")?;
            cases.extend((0..=more).map(|step| self.m.const_int(low.add(&Int::new(width, step)))));
        }
        let target = self.block_numbered(ops.next()?)?;
        self.operands.extend(cases.into_iter().flat_map(|case| [case, target]));
        Ok(())
    }

    fn pad(&mut self, code: u32, ops: &mut Ops) -> Result<Operation> {
        match code {
            LANDING_PAD | OLD_LANDING_PAD => {
                let ty = self.value_type(ops)?;
                if code == OLD_LANDING_PAD {
                    self.body.personality = Some(self.values.constant(self.id(ops.next()?).into())?.1);
                }
                let marks = if ops.next()? != 0 { Mark::CLEANUP } else { Mark::empty() };
                for _ in 0..ops.next()? {
                    let (is_filter, (found, clause)) = (ops.next()? != 0, self.operand(ops)?);
                    require!(
                        clause.is_constant() && found.is_array() == is_filter,
                        "a clause of 'landingpad' is invalid"
                    );
                }
                Ok(Operation::new(Opcode::LandingPad, ty).with_marks(marks))
            }
            CATCH_PAD | CLEANUP_PAD => {
                self.operand_of(ops, Type::TOKEN)?;
                (0..ops.next()?).try_for_each(|_| self.operand(ops).map(drop))?;
                Ok(Operation::new(if code == CATCH_PAD { Opcode::CatchPad } else { Opcode::CleanupPad }, Type::TOKEN))
            }
            CATCH_SWITCH => {
                self.operand_of(ops, Type::TOKEN)?;
                self.targets(ops.counted()?)?;
                require!(self.operands.len() > 1, "'catchswitch' needs a handler");
                let marks =
                    if ops.has_more() { self.target(ops).map(|()| Mark::UNWINDS_TO_BLOCK)? } else { Mark::empty() };
                Ok(Operation::new(Opcode::CatchSwitch, Type::TOKEN).with_marks(marks))
            }
            _ => Err(unknown("kind of instruction", code.into())),
        }
    }
}
