//! The intrinsics whose meaning is encoded.

use inbounds_ir::{Call, Flags, Inst, Intrinsic, IntrinsicSpec, Opcode, Operation, Type};

use super::operation::{any_poison, lanes_at};
use super::{Encoder, int, lane_types};
use crate::smt::Term;
use crate::world::{Byte, Lane, Res, unsupported};

/// Intrinsics that look like pure functions, but whose result depends on where they stand or on what a pass knows.
const CONTEXTUAL: [Intrinsic; 4] =
    [Intrinsic::IsConstant, Intrinsic::ObjectSize, Intrinsic::WidenableCondition, Intrinsic::VScale];

impl Encoder<'_> {
    /// `None` for one that is to be treated as any external function.
    pub(super) fn intrinsic(
        &mut self,
        which: Intrinsic,
        inst: Inst,
        call: &Call,
        args: &[Vec<Lane>],
    ) -> Res<Option<Vec<Lane>>> {
        use Intrinsic::*;
        let scalars = args.concat();
        let operation = self.f.operation(inst);
        match which {
            MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline if !scalars[3].bits.is_false() => {
                return unsupported("a volatile or atomic access");
            }
            MemCpy | MemCpyInline | MemMove => self.copy(inst, &scalars, which == MemMove)?,
            MemSet | MemSetInline => self.fill(inst, &scalars)?,
            LifetimeStart | LifetimeEnd if scalars[0].poison.is_true() => {}
            LifetimeStart => self.start_life(scalars[0], Byte::uninitialized())?,
            LifetimeEnd => self.end_life(scalars[0])?,
            Assume => {
                let condition = self.require_defined(&scalars)[0].bits;
                self.undefined_if(!condition);
                for (tag, operands) in call.bundles() {
                    self.assume_bundle(self.m.text(tag), operands)?;
                }
            }
            DoNothing => {}
            Trap | DebugTrap | UbsanTrap | SideEffect => return Ok(None),
            Expect | ExpectWithProbability | ThreadLocalAddress => return Ok(Some(args[0].clone())),
            _ => {
                let from = call.args.first().map_or(Type::VOID, |&arg| self.m.scalar_type(self.type_of(arg)));
                if let Some(result) = self.pure_intrinsic(which, operation, from, args)? {
                    return Ok(Some(result));
                }
                let name = self.m.name(call.target.expect("an intrinsic is called by name"));
                let has_pointers = scalars.iter().any(|lane| !lane.object.is_false()) || operation.ty.is_ptr();
                let is_function =
                    call.memory() == inbounds_ir::MemoryEffects::NONE && IntrinsicSpec::find(name).is_some();
                if !is_function || has_pointers || args.is_empty() || CONTEXTUAL.contains(&which) {
                    return unsupported(format!("the intrinsic @{}", name.escape_ascii()));
                }
                return Ok(None);
            }
        }
        Ok(Some(Vec::new()))
    }

    pub(super) fn pure_intrinsic(
        &mut self,
        which: Intrinsic,
        operation: &Operation,
        from: Type,
        args: &[Vec<Lane>],
    ) -> Res<Option<Vec<Lane>>> {
        use Intrinsic::*;
        let types = lane_types(self.m, operation.ty)?;
        let Some(first) = args.first() else { return Ok(None) };
        match which {
            VectorReverse => return Ok(Some(first.iter().rev().copied().collect())),
            PtrMask => {
                let mask = |(pointer, mask): (&Lane, &Lane)| Lane {
                    bits: pointer.bits & mask.bits,
                    ..pointer.or_poison(mask.poison)
                };
                return Ok(Some(first.iter().zip(&args[1]).map(mask).collect()));
            }
            SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow | SMulWithOverflow
            | UMulWithOverflow => {
                let both = |(a, b): (&Lane, &Lane)| {
                    let (result, overflows) = int::with_overflow(which, a.bits, b.bits)?;
                    Some((Lane::new(result, a.poison | b.poison), Lane::new(overflows, a.poison | b.poison)))
                };
                let (results, flags): (Vec<Lane>, Vec<Lane>) = first.iter().zip(&args[1]).filter_map(both).unzip();
                return Ok(Some([results, flags].concat()));
            }
            ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMax | ReduceSMin | ReduceUMax
            | ReduceUMin | ReduceFAdd | ReduceFMul => {
                return self.reduce(which, operation, &args.concat()).map(|lane| Some(vec![lane]));
            }
            _ if types.len() != first.len() || args.iter().any(|arg| arg.len() != 1 && arg.len() != first.len()) => {
                return Ok(None);
            }
            _ => {}
        }
        let mut result = Vec::new();
        for (index, &to) in types.iter().enumerate() {
            let lanes = lanes_at(args, index);
            let bits: Vec<Term> = lanes.iter().map(|lane| lane.bits).collect();
            let computed = if from.is_float() {
                self.float_intrinsic(which, operation.flags, (from, to), &bits)?
            } else {
                int::intrinsic(which, self.width(to), &bits)
            };
            let Some((bits, is_broken)) = computed else { return Ok(None) };
            result.push(Lane::new(bits, any_poison(&lanes) | is_broken));
        }
        Ok(Some(result))
    }

    fn reduce(&mut self, which: Intrinsic, operation: &Operation, lanes: &[Lane]) -> Res<Lane> {
        use Intrinsic::*;
        let (ty, mut result) = (operation.ty, lanes[0]);
        for lane in &lanes[1..] {
            let (a, b) = (result.bits, lane.bits);
            let binary = |opcode| int::binary(opcode, Flags::empty(), a, b);
            let extreme = |which| int::intrinsic(which, a.width(), &[a, b]).expect("an intrinsic on integers");
            let mut float =
                |opcode| self.float_operation(&Operation::new(opcode, ty).with_flags(operation.flags), ty, ty, a, b);
            let (bits, is_broken) = match which {
                ReduceAdd => binary(Opcode::Add),
                ReduceMul => binary(Opcode::Mul),
                ReduceAnd => binary(Opcode::And),
                ReduceOr => binary(Opcode::Or),
                ReduceXor => binary(Opcode::Xor),
                ReduceSMax => extreme(SMax),
                ReduceSMin => extreme(SMin),
                ReduceUMax => extreme(UMax),
                ReduceUMin => extreme(UMin),
                ReduceFAdd => float(Opcode::FAdd)?,
                _ => float(Opcode::FMul)?,
            };
            result = Lane::new(bits, result.poison | lane.poison | is_broken);
        }
        Ok(result)
    }
}
