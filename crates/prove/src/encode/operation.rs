//! The instructions that are no terminators, and constant expressions.

use inbounds_ir::{Flags, Inst, Opcode, Operation, Type, Value};

use super::{Encoder, int, lane_types};
use crate::smt::Term;
use crate::world::{Lane, Origin, Res, unsupported};

/// The operands' lanes at `index`. A scalar takes part in every lane.
pub(super) fn lanes_at(operands: &[Vec<Lane>], index: usize) -> Vec<Lane> {
    operands.iter().map(|lanes| lanes[if lanes.len() == 1 { 0 } else { index }]).collect()
}

pub(super) fn any_poison(lanes: &[Lane]) -> Term {
    Term::any(lanes.iter().map(|lane| lane.poison))
}

/// Whether an index of any width is `place`.
fn is_at(index: Lane, place: usize) -> Term {
    let width = index.bits.width().max(32);
    index.bits.zext(width).is(place as i64)
}

fn is_beyond(index: Lane, len: usize) -> Term {
    let width = index.bits.width().max(32);
    index.poison | Term::int(width, len as u64).ule(index.bits.zext(width))
}

impl Encoder<'_> {
    pub(super) fn instruction(&mut self, inst: Inst) -> Res<Vec<Lane>> {
        let (operation, operands) = (self.f.operation(inst), self.f.operands(inst));
        match operation.opcode {
            Opcode::Load | Opcode::Store if !operation.is_simple() => unsupported("a volatile or atomic access"),
            Opcode::Load => self.load_instruction(inst),
            Opcode::Store => self.store_instruction(inst).map(|()| Vec::new()),
            Opcode::Alloca => self.alloca(inst).map(|pointer| vec![pointer]),
            Opcode::Call => self.call(inst),
            opcode if opcode.is_pure() => {
                if self.f.attachment(self.m, inst, inbounds_ir::Sym::FPMATH).is_some() {
                    return unsupported("!fpmath");
                }
                self.operation(operation, operands)
            }
            opcode => unsupported(format!("the instruction '{}'", opcode.name())),
        }
    }

    pub(super) fn operation(&mut self, operation: &Operation, operands: &[Value]) -> Res<Vec<Lane>> {
        let types = lane_types(self.m, operation.ty)?;
        let from = self.type_of(operands[0]);
        let used = if operation.opcode == Opcode::ShuffleVector { &operands[..2] } else { operands };
        let values = used.iter().map(|&value| self.operand(value)).collect::<Res<Vec<_>>>()?;
        let first = &values[0];
        Ok(match operation.opcode {
            Opcode::BitCast => self.bit_cast(first, &types),
            Opcode::Freeze => self.freeze(first),
            Opcode::ExtractElement => {
                let index = values[1][0];
                let pick = |others, (place, &lane): (usize, &Lane)| Lane::select(is_at(index, place), lane, others);
                vec![first.iter().enumerate().skip(1).fold(first[0], pick).or_poison(is_beyond(index, first.len()))]
            }
            Opcode::InsertElement => {
                let (new, index) = (values[1][0], values[2][0]);
                let put = |(place, &old)| {
                    Lane::select(is_at(index, place), new, old).or_poison(is_beyond(index, first.len()))
                };
                first.iter().enumerate().map(put).collect()
            }
            Opcode::ShuffleVector => {
                let both = values.concat();
                let pick = |place| both.get(self.m.as_u64(self.m.member(operands[2], place)?)? as usize).copied();
                (0..types.len() as u64)
                    .map(|place| pick(place).unwrap_or(Lane::poisoned(self.width(types[0]))))
                    .collect()
            }
            Opcode::ExtractValue => first[self.first_lane(from, &operands[1..])?..][..types.len()].to_vec(),
            Opcode::InsertValue => {
                let mut whole = first.clone();
                whole[self.first_lane(from, &operands[2..])?..][..values[1].len()].copy_from_slice(&values[1]);
                whole
            }
            Opcode::Select => {
                let choose = |index| {
                    let condition = first[if first.len() == 1 { 0 } else { index }];
                    Lane::select(condition.bits, values[1][index], values[2][index]).or_poison(condition.poison)
                };
                self.with_fast_math((0..types.len()).map(choose).collect(), operation)?
            }
            _ => {
                let from = self.m.scalar_type(from);
                let lane = |(index, &to)| self.scalar_operation(operation, from, to, &lanes_at(&values, index));
                types.iter().enumerate().map(lane).collect::<Res<_>>()?
            }
        })
    }

    fn scalar_operation(&mut self, operation: &Operation, from: Type, to: Type, lanes: &[Lane]) -> Res<Lane> {
        use Opcode::*;
        let Operation { opcode, flags, .. } = *operation;
        let (a, b) = (lanes[0].bits, lanes[lanes.len() - 1].bits);
        let (bits, is_broken) = match opcode {
            Gep => return self.element_pointer(operation, lanes),
            PtrToInt | PtrToAddr => return Ok(self.address_of(lanes[0], opcode, self.width(to))),
            IntToPtr => return Ok(self.forged_pointer(Lane { bits: a.zext(self.width(to)), ..lanes[0] })),
            _ if opcode.is_int_binary() => {
                if opcode.is_int_division() {
                    self.undefined_if(int::division_traps(opcode, lanes[0], lanes[1]));
                }
                int::binary(opcode, flags, a, b)
            }
            ICmp => {
                if from.is_ptr() {
                    self.note_comparison(lanes[0], lanes[1]);
                }
                let is_mixed = Term::bool(flags.contains(Flags::SAMESIGN)) & (a.sign() ^ b.sign());
                (int::compare(operation.predicate(), a, b), is_mixed)
            }
            Trunc | ZExt | SExt => int::cast(opcode, flags, a, self.width(to)),
            AddrSpaceCast => return unsupported("address spaces"),
            _ => self.float_operation(operation, from, to, a, b)?,
        };
        Ok(Lane::new(bits, any_poison(lanes) | is_broken))
    }

    /// The place among an aggregate's scalars at which a member starts.
    fn first_lane(&self, mut ty: Type, indices: &[Value]) -> Res<usize> {
        let mut start = 0;
        for index in indices.iter().filter_map(|&index| self.m.as_u64(index)) {
            let member = |index| self.m.member_type(ty, index).expect("a valid index");
            for earlier in 0..index {
                start += lane_types(self.m, member(earlier))?.len();
            }
            ty = member(index);
        }
        Ok(start)
    }

    fn freeze(&mut self, lanes: &[Lane]) -> Vec<Lane> {
        self.world.choices.has_shared_choice |= lanes.iter().flat_map(Lane::terms).any(Term::has_undef);
        let lanes = self.world.choices.fixed(lanes);
        let freeze = |lane: Lane| {
            if lane.poison.is_false() {
                return lane;
            }
            let any = Lane::defined(self.choose(Origin::Freeze, lane.bits.width()));
            Lane::select(lane.poison, any, Lane { poison: Term::bool(false), ..lane })
        };
        lanes.into_iter().map(freeze).collect()
    }

    fn bit_cast(&self, lanes: &[Lane], types: &[Type]) -> Vec<Lane> {
        if lanes.len() == types.len() {
            // The bits of a NaN count from here on.
            return lanes.iter().map(|&lane| Lane { bits: lane.bits.exact(), ..lane }).collect();
        }
        let big_endian = self.m.layout.big_endian;
        let mut lanes = lanes.to_vec();
        if big_endian {
            lanes.reverse();
        }
        let whole = lanes
            .iter()
            .map(|lane| lane.bits.exact())
            .reduce(|low, high| high.concat(low))
            .expect("a vector has a lane");
        let (old_width, width) = (lanes[0].bits.width() as usize, self.width(types[0]) as usize);
        let part = |index: usize| {
            let sources = &lanes[index * width / old_width..((index + 1) * width).div_ceil(old_width)];
            Lane::new(whole.extract((index * width) as u32, width as u32), any_poison(sources))
        };
        let mut parts: Vec<Lane> = (0..types.len()).map(part).collect();
        if big_endian {
            parts.reverse();
        }
        parts
    }
}
