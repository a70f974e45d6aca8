//! Executing the instructions of one frame.

use inbounds_ir::{
    Attachments, Block, Flags, Function, Inst, IntPredicate, Intrinsic, Opcode, Operation, RmwOp, Type, Value,
};
use smallvec::SmallVec;

use super::Machine;
use crate::eval::{Evaluator, compare};
use crate::memory::Origin;
use crate::stop::{Res, Stop, undefined, unsupported};
use crate::value::Val;

pub type Operands = SmallVec<[Val; 4]>;

impl<'m> Machine<'m> {
    /// Goes on from `inst` until a call, a return or an exception may have changed the frame.
    pub(super) fn run_frame(&mut self, function: &'m Function, mut inst: Inst, base: usize) -> Res<()> {
        use Opcode::*;
        loop {
            self.frame_mut().inst = inst;
            self.spend(1)?;
            let (operation, operands) = (function.operation(inst), function.operands(inst));
            let value = match operation.opcode {
                Br | CondBr | Switch | IndirectBr => {
                    let target = self.branch_target(function, inst, base)?;
                    inst = self.jump(function, base, function.block_of(inst), target)?;
                    continue;
                }
                Call | Invoke => return self.call(function, inst, base),
                Ret => {
                    let result = operands.first().map_or(Ok(Val::NOTHING), |&value| self.operand(base, value))?;
                    return self.leave(result);
                }
                Resume => {
                    let exception = self.operand(base, operands[0])?;
                    return self.resume(exception);
                }
                Unreachable => return undefined("'unreachable' is reached"),
                Load => {
                    let pointer = self.operand(base, operands[0])?;
                    let value = self.load(&pointer, operation.ty, operation.align().bytes())?;
                    if function.attachments(inst) == Attachments::NONE {
                        value
                    } else {
                        self.apply_metadata(function, inst, value)?
                    }
                }
                Store => {
                    let (value, pointer) = (self.operand(base, operands[0])?, self.operand(base, operands[1])?);
                    let ty = function.type_of(self.module, operands[0]);
                    self.store(&pointer, &value, ty, operation.align().bytes())?;
                    self.note_unchecked_metadata(function.attachments(inst));
                    Val::NOTHING
                }
                opcode
                    if opcode.is_int_binary()
                        && operation.ty.is_int()
                        && let Some(left) = self.peek(base, operands[0], &mut None)
                        && let Some(right) = self.peek(base, operands[1], &mut None) =>
                {
                    self.eval.int_binary(opcode, operation.flags, left, right)?
                }
                ICmp if function.type_of(self.module, operands[0]).is_int()
                    && let Some(left) = self.peek(base, operands[0], &mut None)
                    && let Some(right) = self.peek(base, operands[1], &mut None) =>
                {
                    compare(operation.predicate(), operation.flags, left, right)
                }
                opcode @ (Trunc | ZExt | SExt)
                    if operation.ty.is_int()
                        && let Some(value) = self.peek(base, operands[0], &mut None) =>
                {
                    self.eval.cast(
                        opcode,
                        operation.flags,
                        value,
                        function.type_of(self.module, operands[0]),
                        operation.ty,
                    )?
                }
                Alloca => self.alloca(function, inst, base)?,
                Fence => Val::NOTHING,
                LandingPad => self.landed(operation.ty)?,
                ShuffleVector => {
                    let (first, second) = (self.operand(base, operands[0])?, self.operand(base, operands[1])?);
                    let values = [first, second, self.shuffle_mask(operands[2])?];
                    self.eval.instruction(operation, &values, operation.ty)?
                }
                CallBr | CleanupRet | CatchRet | CatchSwitch | CatchPad | CleanupPad => {
                    return unsupported(format!("the instruction '{}'", operation.opcode.name()));
                }
                opcode => {
                    let values = self.operands(base, operands)?;
                    let type_of = |index: usize| function.type_of(self.module, operands[index]);
                    match opcode {
                        CmpXchg => self.compare_exchange(operation, &values, type_of(1))?,
                        AtomicRmw => self.read_modify_write(operation, &values)?,
                        VaArg => self.va_arg(&values[0], operation.ty)?,
                        _ => self.pure(operation, &values, type_of(0))?,
                    }
                }
            };
            if let Val::List(members) = &value {
                self.spend_on_bytes(members.len() as u64 * 4)?;
            }
            self.registers[base + inst.index()] = value;
            inst = function.next_inst(inst).expect("a block ends in a terminator");
        }
    }

    #[inline]
    pub(super) fn operands(&mut self, base: usize, operands: &[Value]) -> Res<Operands> {
        let mut values = Operands::new();
        for &operand in operands {
            values.push(self.operand(base, operand)?);
        }
        Ok(values)
    }

    /// An instruction or a constant expression. `from` is the first operand's type.
    pub(super) fn pure(&mut self, operation: &Operation, values: &[Val], from: Type) -> Res<Val> {
        use Opcode::*;
        let (scalar_from, scalar_to) = (self.module.scalar_type(from), self.module.scalar_type(operation.ty));
        match operation.opcode {
            Gep => Evaluator::lanewise(values, |lane| self.element_pointer(operation, scalar_to, lane)),
            ICmp if scalar_from.is_ptr() => Evaluator::lanewise(values, |lane| {
                Ok(self.compare_pointers(operation.predicate(), operation.flags, scalar_from, &lane[0], &lane[1]))
            }),
            PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast => Evaluator::lanewise(values, |lane| {
                self.cast_pointer(operation.opcode, &lane[0], scalar_from, scalar_to)
            }),
            _ => self.eval.instruction(operation, values, from),
        }
    }

    /// An `undef` lane of a mask means poison.
    fn shuffle_mask(&mut self, mask: Value) -> Res<Val> {
        let len = self.eval.len(self.module.constant_type(mask)).unwrap_or(0);
        let index = |lane| self.module.as_int(self.module.member(mask, lane)?);
        self.spend_on_bytes(len * 16)?;
        Ok(Val::List((0..len).map(|lane| index(lane).map_or(Val::Poison, Val::from)).collect()))
    }

    fn branch_target(&mut self, function: &Function, inst: Inst, base: usize) -> Res<Block> {
        let opcode = function.opcode(inst);
        if opcode == Opcode::Br {
            return Ok(function.block_operand(inst, 0));
        }
        let value = self.operand(base, function.operand(inst, 0))?;
        let value = self.eval.definite(&value, "the value that is branched on")?;
        match opcode {
            Opcode::CondBr => Ok(function.block_operand(inst, if value.bits.is_zero() { 2 } else { 1 })),
            Opcode::Switch => {
                let taken = function.cases(inst).find(|case| self.module.as_int(case.0).as_ref() == Some(&value.bits));
                Ok(taken.map_or(function.block_operand(inst, 1), |case| case.1))
            }
            _ => {
                let label = self.labels.iter().find(|label| label.2 == value.object && label.0 == function.id());
                let mut targets = function.successors(function.block_of(inst));
                let target = label.and_then(|label| targets.find(|&to| function.address_label(to) == Some(label.1)));
                target.map_or_else(|| undefined("the address is not one of the listed blocks"), Ok)
            }
        }
    }

    /// Executes the phis of `to`, and returns the instruction after them.
    pub(super) fn jump(&mut self, function: &Function, base: usize, from: Block, to: Block) -> Res<Inst> {
        for phi in function.phis(to) {
            let value = self.operand(base, function.incoming_value(phi, from))?;
            let Operation { flags, ty, .. } = *function.operation(phi);
            self.incoming.push(self.eval.with_fast_math(value, flags, ty));
        }
        if !self.incoming.is_empty() {
            for (phi, value) in function.phis(to).zip(self.incoming.drain(..)) {
                self.registers[base + phi.index()] = value;
            }
        }
        Ok(function.first_non_phi(to))
    }

    fn alloca(&mut self, function: &Function, inst: Inst, base: usize) -> Res<Val> {
        let operation = function.operation(inst);
        let count = self.operand(base, function.operand(inst, 0))?;
        let count = self.eval.definite(&count, "the number of elements")?.bits.to_u64();
        let element = self.size_of(operation.element_type())?;
        let Some(size) = count.and_then(|count| count.checked_mul(element)) else { return Stop::Limit("memory").err() };
        let object = self.allocate(Origin::Stack, size, operation.align().bytes())?;
        let starts_it = |user| function.intrinsic(self.module, user) == Some(Intrinsic::LifetimeStart);
        self.memory[object].is_alive = !function.users(inst).any(starts_it);
        self.pointer_to(object, operation.ty)
    }

    fn compare_exchange(&mut self, operation: &Operation, values: &[Val], ty: Type) -> Res<Val> {
        let old = self.load(&values[0], ty, operation.align().bytes())?;
        let equal = if ty.is_ptr() {
            self.compare_pointers(IntPredicate::Eq, Flags::empty(), ty, &old, &values[1])
        } else {
            compare(IntPredicate::Eq, Flags::empty(), &old, &values[1])
        };
        if self.eval.definite(&equal, "the comparison")?.bits.is_one() {
            self.store(&values[0], &values[2], ty, 1)?;
        }
        Ok(Val::pair(old, equal))
    }

    fn read_modify_write(&mut self, operation: &Operation, values: &[Val]) -> Res<Val> {
        let ty = operation.ty;
        let old = self.load(&values[0], ty, operation.align().bytes())?;
        let (eval, operand) = (&self.eval, &values[1]);
        let binary =
            |opcode, a: &Val, b: &Val| eval.instruction(&Operation::new(opcode, ty), &[a.clone(), b.clone()], ty);
        let plain = |opcode| binary(opcode, &old, operand);
        let intrinsic = |which| {
            let result = eval.intrinsic(which, Flags::empty(), ty, &[old.clone(), operand.clone()], ty);
            result.map(|result| result.unwrap_or(Val::Poison))
        };
        let number = |value| eval.width(ty).map(|width| Val::from(inbounds_ir::Int::from_i64(width, value)));
        let choose = |predicate, a: &Val, b: &Val, then: Val, otherwise: Val| {
            let operands = [compare(predicate, Flags::empty(), a, b), then, otherwise];
            eval.instruction(&Operation::new(Opcode::Select, ty), &operands, Type::I1)
        };
        let new = match operation.rmw_op() {
            RmwOp::Xchg => operand.clone(),
            RmwOp::Add => plain(Opcode::Add)?,
            RmwOp::Sub => plain(Opcode::Sub)?,
            RmwOp::And => plain(Opcode::And)?,
            RmwOp::Nand => binary(Opcode::Xor, &plain(Opcode::And)?, &number(-1)?)?,
            RmwOp::Or => plain(Opcode::Or)?,
            RmwOp::Xor => plain(Opcode::Xor)?,
            RmwOp::FAdd => plain(Opcode::FAdd)?,
            RmwOp::FSub => plain(Opcode::FSub)?,
            RmwOp::Max => intrinsic(Intrinsic::SMax)?,
            RmwOp::Min => intrinsic(Intrinsic::SMin)?,
            RmwOp::UMax => intrinsic(Intrinsic::UMax)?,
            RmwOp::UMin => intrinsic(Intrinsic::UMin)?,
            RmwOp::FMax => intrinsic(Intrinsic::MaxNum)?,
            RmwOp::FMin => intrinsic(Intrinsic::MinNum)?,
            RmwOp::FMaximum => intrinsic(Intrinsic::Maximum)?,
            RmwOp::FMinimum => intrinsic(Intrinsic::Minimum)?,
            RmwOp::USubSat => intrinsic(Intrinsic::USubSat)?,
            RmwOp::USubCond => choose(IntPredicate::Uge, &old, operand, plain(Opcode::Sub)?, old.clone())?,
            RmwOp::UIncWrap => {
                choose(IntPredicate::Uge, &old, operand, number(0)?, binary(Opcode::Add, &old, &number(1)?)?)?
            }
            RmwOp::UDecWrap => {
                let less = binary(Opcode::Sub, &old, &number(1)?)?;
                choose(IntPredicate::Uge, &less, operand, operand.clone(), less.clone())?
            }
        };
        self.store(&values[0], &new, ty, 1)?;
        Ok(old)
    }
}
