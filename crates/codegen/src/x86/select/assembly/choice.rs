//! Chooses one of the places that its constraint allows for each operand of inline assembly.

use inbounds_analysis::pointer::strip_constant_offset;
use inbounds_ir::{AttrKind, Call, Constant, Opcode, Type, Value};

use super::constraints::{Code, Constraint, Constraints, Direction, WITH_HIGH_BYTE};
use super::template::Segment;
use crate::Refusal;
use crate::listing::{Modifier, Reference, Target};
use crate::machine::{Class, Reg, RegSet};
use crate::x86::registers::{RAX, RDX, VECTOR};
use crate::x86::select::Selector;

/// An operand's place.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    /// [`Reg::NONE`] leaves it to allocation.
    Register(Class, Reg),
    Immediate(Option<Reference>, i64),
    Other(Code),
    Label,
}

pub struct Chosen {
    pub choice: Choice,
    pub direction: Direction,
    pub is_early: bool,
    pub is_indirect: bool,
    /// `None` for a result and for a label.
    pub argument: Option<Value>,
    /// Of the operand, even if the argument is its address.
    pub ty: Type,
}

impl Selector<'_> {
    pub(super) fn choose_places(
        &mut self,
        call: &Call,
        constraints: &Constraints,
        segments: &[Segment],
    ) -> Result<Vec<Chosen>, Refusal> {
        let count = constraints.operands.iter().map(|operand| operand.alternatives.len()).max().unwrap_or(1);
        let mut outcome = self.choose_alternative(call, constraints, 0);
        for alternative in 1..count {
            outcome = outcome.or_else(|_| self.choose_alternative(call, constraints, alternative));
        }
        let mut operands = outcome?;
        for segment in segments {
            let &Segment::Operand(number, Some(b'h')) = segment else { continue };
            let number = if let Some(&Chosen { choice: Choice::Other(Code::Tie(output)), .. }) = operands.get(number) {
                output
            } else {
                number
            };
            match operands.get_mut(number).map(|operand| &mut operand.choice) {
                Some(choice @ Choice::Register(Class::General, Reg::NONE)) => {
                    *choice = Choice::Other(Code::Among(WITH_HIGH_BYTE))
                }
                Some(Choice::Register(_, reg)) if !WITH_HIGH_BYTE.contains(*reg) => {
                    return Err(Refusal::new("the high byte of this register"));
                }
                _ => {}
            }
        }
        let taken_by = |operand: &Chosen| match operand.choice {
            Choice::Register(_, reg) if reg != Reg::NONE => reg.bit(),
            Choice::Other(Code::Pair) => RAX.bit() | RDX.bit(),
            _ => RegSet::EMPTY,
        };
        let mut taken = operands.iter().map(taken_by).fold(constraints.clobbers, |all, own| all | own);
        for operand in &mut operands {
            let Choice::Other(Code::Among(regs)) = operand.choice else { continue };
            let reg = (regs - taken)
                .first()
                .ok_or_else(|| Refusal::new("inline assembly that needs more registers than there are"))?;
            taken |= reg.bit();
            operand.choice = Choice::Register(Class::General, reg);
        }
        Ok(operands)
    }

    fn choose_alternative(
        &mut self,
        call: &Call,
        constraints: &Constraints,
        alternative: usize,
    ) -> Result<Vec<Chosen>, Refusal> {
        let m = self.m;
        let result = self.f.result_type(self.root);
        let mut results =
            (0..).map(|index| if result.is_struct() { m.member_type(result, index) } else { Some(result) });
        let mut arguments = call.args.iter().copied().enumerate();
        let mut operands: Vec<Chosen> = Vec::new();
        for (number, constraint) in constraints.operands.iter().enumerate() {
            let Constraint { direction, is_early, is_indirect, .. } = *constraint;
            let argument = if direction == Direction::Input || is_indirect { arguments.next() } else { None };
            let ty = match argument {
                Some((index, _)) if is_indirect => call.param_attrs(index)[0].ty(AttrKind::ElementType),
                Some((_, value)) => Some(self.ty(value)),
                None if direction == Direction::Label => Some(Type::LABEL),
                None => results.next().flatten(),
            };
            let refuse = || {
                Refusal::new(format_args!("the constraint '{}' for this operand of inline assembly", constraint.text))
            };
            let argument = argument.map(|(_, value)| value);
            let mut operand = Chosen {
                choice: Choice::Label,
                direction,
                is_early,
                is_indirect,
                argument,
                ty: ty.ok_or_else(refuse)?,
            };
            if direction != Direction::Label {
                let is_tied =
                    constraints.operands.iter().any(|other| other.codes(alternative).contains(&Code::Tie(number)));
                let choices =
                    constraint.codes(alternative).iter().filter_map(|&code| self.meet(code, &operand, &operands));
                let rank = |choice: &Choice| match choice {
                    Choice::Other(Code::Memory) if is_tied => 4,
                    Choice::Immediate(..) => 0,
                    Choice::Other(Code::Memory) if is_indirect => 1,
                    Choice::Other(Code::Memory) => 3,
                    _ => 2,
                };
                operand.choice = choices.min_by_key(rank).ok_or_else(refuse)?;
            }
            operands.push(operand);
        }
        Ok(operands)
    }

    /// The place that a code gives an operand, if it can be there.
    fn meet(&mut self, code: Code, operand: &Chosen, earlier: &[Chosen]) -> Option<Choice> {
        let ty = operand.ty;
        let is_output = operand.direction == Direction::Output;
        let value = operand.argument.filter(|_| !operand.is_indirect);
        let is_possible = match code {
            Code::Register(class) => return self.fits_class(ty, class).then_some(Choice::Register(class, Reg::NONE)),
            Code::Among(regs) if regs.len() == 1 => {
                let reg = regs.first()?;
                let class = if VECTOR.contains(reg) { Class::Vector } else { Class::General };
                return self.fits_class(ty, class).then_some(Choice::Register(class, reg));
            }
            Code::Immediate(letter) => return self.constant_operand(value?, letter),
            Code::Anything => {
                let codes = [
                    Code::Immediate(b'i'),
                    Code::Register(if ty.is_float() || ty.is_vector() { Class::Vector } else { Class::General }),
                    Code::Memory,
                ];
                return codes[if operand.is_indirect { 2.. } else { 0.. }]
                    .iter()
                    .find_map(|&code| self.meet(code, operand, earlier));
            }
            Code::Pair if ty.int_width() != Some(128) => return self.meet(Code::Among(RAX.bit()), operand, earlier),
            Code::Pair => true,
            Code::Among(_) | Code::StackPointer => self.fits_class(ty, Class::General),
            Code::X87(position) => {
                ty.float_kind().is_some_and(|kind| matches!(kind.bits(), 32 | 64 | 80))
                    && (position.is_some() || !is_output)
            }
            Code::Flag(_) => is_output && ty.int_width().is_some_and(|width| width <= 64),
            Code::Memory => operand.argument.is_some(),
            Code::Address => value.is_some() && ty.is_ptr(),
            Code::Tie(output) => {
                match earlier.get(output).filter(|output| output.direction == Direction::Output && !is_output)?.choice {
                    Choice::Register(class, _) => self.fits_class(ty, class),
                    Choice::Other(Code::Pair) => ty.int_width() == Some(128),
                    Choice::Other(code @ (Code::Among(_) | Code::StackPointer | Code::X87(_))) => {
                        self.meet(code, operand, earlier).is_some()
                    }
                    _ => false,
                }
            }
        };
        is_possible.then_some(Choice::Other(code))
    }

    /// Whether a value fits one register, perhaps after a move from the other class.
    fn fits_class(&mut self, ty: Type, class: Class) -> bool {
        let size = self.m.store_size(ty).unwrap_or(0);
        let Ok(parts) = crate::x86::select::parts::parts_of(self.m, self.cpu, ty) else { return false };
        let has_whole_lanes = !ty.is_vector()
            || self.m.bit_size(self.m.scalar_type(ty)).is_some_and(|bits| bits >= 8 && bits.is_power_of_two());
        matches!(parts[..], [part] if has_whole_lanes && !part.is_x87() && (part.class == class || matches!(size, 2 | 4 | 8)))
    }

    fn constant_operand(&self, value: Value, letter: u8) -> Option<Choice> {
        let m = self.m;
        if let Some(expr) =
            m.as_expr(value).filter(|expr| matches!(expr.operation.opcode, Opcode::IntToPtr | Opcode::PtrToInt))
        {
            return self.constant_operand(expr.operands[0], letter);
        }
        let int = match m.constant(value)? {
            Constant::Int(int) => int,
            Constant::Zero if self.ty(value).is_ptr() => inbounds_ir::Int::zero(64),
            _ => {
                let (base, offset) = strip_constant_offset(m, self.f, value);
                let is_symbol = matches!(
                    m.constant(base)?,
                    Constant::Global(_)
                        | Constant::BlockAddress { .. }
                        | Constant::DsoLocalEquivalent(_)
                        | Constant::NoCfi(_)
                );
                let reference = Reference { target: Target::Value(base), modifier: Modifier::None };
                return (is_symbol && matches!(letter, b'i' | b's') && i32::try_from(offset).is_ok())
                    .then_some(Choice::Immediate(Some(reference), offset));
            }
        };
        let unsigned = || int.to_u64().map(|number| number as i64);
        let number = match letter {
            b'i' | b'n' if int.width() == 1 => unsigned(),
            b'i' | b'n' => int.to_i64(),
            b'e' => int.to_i64().filter(|&number| i32::try_from(number).is_ok()),
            b'K' => int.to_i64().filter(|&number| i8::try_from(number).is_ok()),
            b'L' => unsigned().filter(|number| matches!(number, 0xff | 0xffff | 0xffff_ffff)),
            b'I' => unsigned().filter(|number| (0..32).contains(number)),
            b'J' => unsigned().filter(|number| (0..64).contains(number)),
            b'M' => unsigned().filter(|number| (0..4).contains(number)),
            b'N' => unsigned().filter(|number| (0..256).contains(number)),
            b'O' => unsigned().filter(|number| (0..128).contains(number)),
            b'Z' => unsigned().filter(|&number| u32::try_from(number).is_ok()),
            _ => None,
        };
        Some(Choice::Immediate(None, number?))
    }
}
