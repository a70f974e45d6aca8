//! Arguments, constants and operands.

use inbounds_ir::{AttrKind, Constant, Module, Type, TypeKind, Value};

use super::{Encoder, Version};
use crate::smt::{Op, Term};
use crate::world::{Lane, OBJECT_BITS, Origin, Res, World, outside_object, unsupported};

const MAX_LANES: usize = 256;
const MAX_WIDTH: u32 = 2048;

/// One scalar of an argument.
#[derive(Clone, Copy)]
pub struct Argument {
    pub lane: Lane,
    pub is_undef: Term,
    pub ty: Type,
}

/// The types of the scalars of a value.
pub fn lane_types(m: &Module, ty: Type) -> Res<Vec<Type>> {
    let (mut pending, mut lanes, mut steps) = (vec![ty], Vec::new(), 0);
    while let Some(ty) = pending.pop() {
        let count = match m.kind(ty) {
            TypeKind::Void => 0,
            TypeKind::Int(..=MAX_WIDTH) | TypeKind::Float(_) | TypeKind::Ptr { address_space: 0 } => {
                lanes.push(ty);
                0
            }
            TypeKind::Vector { len, scalable: false, .. } => len.into(),
            TypeKind::Array { .. } | TypeKind::Struct(_) => m.member_count(ty).unwrap_or(0),
            _ => return unsupported(format!("the type {}", inbounds_text::type_to_string(m, ty))),
        };
        steps = count.saturating_add(steps);
        if steps > 2 * MAX_LANES as u64 || lanes.len() > MAX_LANES {
            return unsupported("a value with so many members");
        }
        pending.extend((0..count).rev().filter_map(|index| m.member_type(ty, index)));
    }
    Ok(lanes)
}

fn width_of(world: &World, ty: Type) -> u32 {
    ty.int_width().or(ty.float_kind().map(|kind| kind.bits())).unwrap_or(world.pointer_bits)
}

/// Each scalar may be poison, and with `may_be_undef` wholly `undef`.
pub fn arguments(world: &mut World, old: Version, may_be_undef: bool) -> Res<Vec<Vec<Argument>>> {
    let mut all = Vec::new();
    for index in 0..old.f.arg_count() {
        let attrs = old.m.param_attrs(old.attrs(), index);
        let is_defined =
            [AttrKind::NoUndef, AttrKind::Dereferenceable, AttrKind::ByVal].iter().any(|&it| attrs.has(it));
        let mut lanes = Vec::new();
        for (place, ty) in lane_types(old.m, old.f.type_of(old.m, Value::arg(index)))?.into_iter().enumerate() {
            let input = |part: &str, width| Term::input(&format!("argument {index}.{place} {part}"), &[], width);
            let flag = |part, is_possible| if is_possible { input(part, 1) } else { Term::bool(false) };
            let mut lane = Lane::new(input("bits", width_of(world, ty)), flag("poison", !is_defined));
            if ty.is_ptr() {
                lane.object = outside_object(input("object", OBJECT_BITS));
            }
            lanes.push(Argument { lane, is_undef: flag("undef", may_be_undef && !is_defined), ty });
        }
        all.push(lanes);
    }
    Ok(all)
}

impl Encoder<'_> {
    pub(super) fn width(&self, scalar: Type) -> u32 {
        width_of(self.world, scalar)
    }

    pub(super) fn type_of(&self, value: Value) -> Type {
        self.f.type_of(self.m, value)
    }

    pub(super) fn choose(&mut self, origin: Origin, width: u32) -> Term {
        self.world.choices.choose(self.side, origin, width)
    }

    pub(super) fn undef(&mut self, width: u32) -> Term {
        self.world.choices.undef(self.side, Origin::Undef, Term::int(width, 0))
    }

    pub(super) fn define(&mut self, value: Value, lanes: Vec<Lane>) {
        if let Some(index) = self.f.value_index(value) {
            self.state.values[index] = Some(lanes.into());
        }
    }

    pub(super) fn operand(&mut self, value: Value) -> Res<Vec<Lane>> {
        let Some(index) = self.f.value_index(value) else { return self.constant(value) };
        let lanes = self.state.values[index].clone().expect("a definition dominates its uses");
        Ok(self.world.choices.refreshed(&lanes))
    }

    /// A scalar that must be neither poison nor `undef`.
    pub(super) fn definite_operand(&mut self, value: Value) -> Res<Lane> {
        let lanes = self.operand(value)?;
        let lanes = self.require_defined(&lanes);
        self.define(value, lanes.clone());
        Ok(lanes[0])
    }

    /// Behaviour is undefined if the value is poison or could be two things. Otherwise any use of it shows what it is.
    pub(super) fn require_defined(&mut self, lanes: &[Lane]) -> Vec<Lane> {
        let usual = self.world.choices.usual(lanes);
        for (lane, usual) in lanes.iter().zip(&usual) {
            let is_choice = |term: Term| matches!(term.node().op, Op::Choice { is_undef: true, .. });
            let varies = match lane.bits.matching(&Op::Ite) {
                _ if is_choice(lane.bits) => Term::bool(true),
                Some([is_undef, then, otherwise])
                    if is_choice(then) && !is_undef.has_undef() && !otherwise.has_undef() =>
                {
                    is_undef
                }
                _ => !lane.bits.equals(usual.bits),
            };
            self.undefined_if(lane.poison | usual.poison | varies | !lane.object.equals(usual.object));
        }
        usual.into_iter().map(|lane| Lane { poison: Term::bool(false), ..lane }).collect()
    }

    pub(super) fn constant(&mut self, value: Value) -> Res<Vec<Lane>> {
        let m = self.m;
        let ty = m.constant_type(value);
        let widths: Vec<u32> = lane_types(m, ty)?.into_iter().map(|ty| self.width(ty)).collect();
        Ok(match m.constant(value) {
            Some(Constant::Int(int)) => vec![Lane::defined(Term::constant(int))],
            Some(Constant::Float(float)) => vec![Lane::defined(Term::constant(float.to_int_bits()))],
            Some(Constant::Zero) => widths.into_iter().map(|width| Lane::defined(Term::int(width, 0))).collect(),
            Some(Constant::Undef) => widths.into_iter().map(|width| Lane::defined(self.undef(width))).collect(),
            Some(Constant::Poison) => widths.into_iter().map(Lane::poisoned).collect(),
            Some(Constant::Bytes(bytes)) => {
                bytes.iter().map(|&byte| Lane::defined(Term::int(8, byte.into()))).collect()
            }
            Some(Constant::Splat(lane)) => self.constant(lane)?.repeat(widths.len()),
            Some(Constant::Aggregate(members)) => {
                members.iter().map(|&member| self.constant(member)).collect::<Res<Vec<_>>>()?.concat()
            }
            Some(Constant::Global(id)) => vec![self.global(id)?],
            Some(Constant::Expr(expr)) if expr.in_range.is_none() => self.operation(&expr.operation, &expr.operands)?,
            _ => return unsupported("this kind of constant"),
        })
    }
}
