//! What attributes and metadata promise about values: those of parameters, results, loads and assumptions.

use inbounds_ir::{Attr, AttrKind, AttrSetData, Capture, Field, Inst, Int, Sym, Type, Value};

use super::float::Number;
use super::pointer::Place;
use super::{Argument, Encoder, Version, lane_types};
use crate::smt::Term;
use crate::world::{Byte, Contents, Lane, Origin, PARAM_BITS, Res, Side, unsupported};

fn is_in_range(value: Term, low: &Int, high: &Int) -> Term {
    (value - Term::constant(low.clone())).ult(Term::constant(high.sub(low)))
}

/// Whether it matters which parameter a pointer is based on.
fn restricts_pointers(version: Version) -> bool {
    use AttrKind::*;
    let digest = version.m.attr_digest(version.attrs());
    digest.function_has(Memory)
        || [ReadNone, ReadOnly, WriteOnly, NoAlias, Captures, Initializes, NoFree]
            .iter()
            .any(|&it| digest.any_param_has(it))
}

impl Encoder<'_> {
    pub(super) fn enter(&mut self, arguments: &[Vec<Argument>]) -> Res<()> {
        let is_tagged = restricts_pointers(Version { m: self.m, f: self.f }) || restricts_pointers(self.other);
        if is_tagged && arguments.len() > 200 {
            return unsupported("so many parameters");
        }
        let mut place = 0;
        for (index, scalars) in arguments.iter().enumerate() {
            let mut lanes = Vec::new();
            for &Argument { mut lane, is_undef, ty } in scalars {
                if is_tagged && ty.is_ptr() {
                    lane.param = Term::int(PARAM_BITS, index as u64 + 1);
                }
                if !is_undef.is_false() {
                    let any = self.world.choices.undef(self.side, Origin::Argument(place), lane.bits);
                    lane = Lane::select(is_undef, Lane { bits: any, object: lane.object.like(0), ..lane }, lane);
                }
                lanes.push(lane);
                place += 1;
            }
            let lanes = self.parameter(index, lanes)?;
            self.define(Value::arg(index), lanes);
        }
        Ok(())
    }

    fn parameter(&mut self, index: usize, lanes: Vec<Lane>) -> Res<Vec<Lane>> {
        use AttrKind::*;
        let set = self.m.param_attrs(self.attrs(), index);
        if let Some(kind) = [InAlloca, Preallocated, SwiftError].into_iter().find(|&kind| set.has(kind)) {
            return unsupported(format!("the attribute '{}'", kind.name()));
        }
        if [DeadOnReturn, DeadOnUnwind, Initializes, SRet, ByRef].iter().any(|&kind| set.has(kind)) {
            self.doubt("an attribute of a parameter is not encoded");
        }
        if let Some(ty) = set.ty(ByVal) {
            let (size, original) = (self.size(self.store_size(ty)?), self.require_defined(&lanes)[0]);
            let is_there = self.is_dereferenceable(original, size);
            self.undefined_if(!is_there);
            let align = set.align().or(self.m.abi_align(ty)).map_or(1, |align| align.bytes());
            let copy = Lane { param: original.param, ..self.allocate(Value::arg(index), Place::Stack, size, align)? };
            self.start_life(copy, Byte::uninitialized())?;
            self.write(copy, size, Contents::Copy(original))?;
            return self.apply_attributes(vec![copy], Type::PTR, &[set]);
        }
        let lanes = self.apply_attributes(lanes, self.type_of(Value::arg(index)), &[set])?;
        if set.has(Writable) && set.has(Dereferenceable) {
            self.undefined_if(!self.is_writable(lanes[0]));
        }
        Ok(lanes)
    }

    pub(super) fn result(&mut self, value: Option<Value>) -> Res<Vec<Lane>> {
        let attrs = self.attrs();
        self.undefined_if(Term::bool(self.m.function_attrs(attrs).has(AttrKind::NoReturn)));
        let Some(value) = value else { return Ok(Vec::new()) };
        let lanes = self.operand(value)?;
        let mut lanes = self.apply_attributes(lanes, self.type_of(value), &[self.m.result_attrs(attrs)])?;
        if let Some(index) = (0..self.f.arg_count()).find(|&at| self.m.param_attrs(attrs, at).has(AttrKind::Returned)) {
            if self.type_of(Value::arg(index)) != self.type_of(value) {
                return unsupported("a 'returned' argument of another type");
            }
            // Callers may use the argument in the place of the result.
            let argument = self.operand(Value::arg(index))?;
            let (argument, result) = (self.world.choices.usual(&argument), self.world.choices.usual(&lanes));
            for (argument, result) in argument.into_iter().zip(result) {
                let is_known = !(argument.poison | result.poison);
                self.undefined_if(is_known & !argument.bits.equals(result.bits));
                let is_kept = self.other.m.param_attrs(self.other.attrs(), index).has(AttrKind::Returned);
                self.fail_if(
                    !result.is_refined_by(argument) & !Term::bool(is_kept),
                    "the 'returned' argument may not be the result",
                    false,
                );
                self.doubt_if(!argument.is_same(result), "the 'returned' argument may not be the result");
            }
        }
        for lane in &mut lanes {
            self.note_return(*lane);
            self.escape_if(Term::bool(true), *lane);
            *lane = self.world.published(*lane);
        }
        Ok(lanes)
    }

    fn apply_attribute(&mut self, lane: Lane, ty: Type, attr: &Attr) -> Res<Lane> {
        Ok(match *attr {
            Attr::Flag(AttrKind::NonNull) => lane.or_poison(lane.bits.is(0)),
            Attr::Int(AttrKind::Align, align) => lane.or_poison(!self.world.is_aligned(lane, align.max(1))),
            Attr::Range(ref low, ref high) => lane.or_poison(!is_in_range(lane.bits, low, high)),
            Attr::Int(AttrKind::NoFpClass, classes) => lane.or_poison(Number::of(lane.bits, ty)?.is_in(classes)),
            Attr::Int(kind @ (AttrKind::Dereferenceable | AttrKind::DereferenceableOrNull), size) => {
                let lane = self.require_defined(&[lane])[0];
                let is_excused = Term::bool(kind == AttrKind::DereferenceableOrNull) & lane.bits.is(0);
                let is_there = self.is_dereferenceable(lane, self.size(size));
                self.undefined_if(!is_there & !is_excused);
                self.world.promises_dereferenceable = true;
                lane
            }
            _ => lane,
        })
    }

    fn apply_all<'x>(
        &mut self,
        mut lanes: Vec<Lane>,
        ty: Type,
        attrs: impl Iterator<Item = &'x Attr> + Clone,
    ) -> Res<Vec<Lane>> {
        let is_about_memory =
            |attr: &&Attr| matches!(attr.kind(), Some(AttrKind::Dereferenceable | AttrKind::DereferenceableOrNull));
        let in_order = attrs.clone().filter(|attr| !is_about_memory(attr)).chain(attrs.clone().filter(is_about_memory));
        for attr in in_order {
            for (lane, ty) in lanes.iter_mut().zip(lane_types(self.m, ty)?) {
                *lane = self.apply_attribute(*lane, ty, attr)?;
            }
        }
        let is_defined = attrs.into_iter().any(|attr| attr.kind() == Some(AttrKind::NoUndef));
        Ok(if is_defined { self.require_defined(&lanes) } else { lanes })
    }

    pub(super) fn apply_attributes(&mut self, lanes: Vec<Lane>, ty: Type, sets: &[&AttrSetData]) -> Res<Vec<Lane>> {
        self.apply_all(lanes, ty, sets.iter().flat_map(|set| set.all()))
    }

    /// Applies the metadata of a load or a call to its result.
    pub(super) fn apply_metadata(&mut self, inst: Inst, mut lanes: Vec<Lane>) -> Res<Vec<Lane>> {
        let m = self.m;
        let mut attrs = Vec::new();
        for &(kind, node) in m.attached(self.f.attachments(inst)) {
            let fields = &m.node(node).fields;
            let number = fields.first().and_then(|&field| m.field_u64(field)).unwrap_or(0);
            match kind {
                Sym::NONNULL => attrs.push(Attr::Flag(AttrKind::NonNull)),
                Sym::NOUNDEF => attrs.push(Attr::Flag(AttrKind::NoUndef)),
                Sym::ALIGN => attrs.push(Attr::Int(AttrKind::Align, number)),
                Sym::DEREFERENCEABLE => attrs.push(Attr::Int(AttrKind::Dereferenceable, number)),
                Sym::DEREFERENCEABLE_OR_NULL => attrs.push(Attr::Int(AttrKind::DereferenceableOrNull, number)),
                Sym::RANGE => {
                    let bound = |field: &Field| m.as_int(field.as_value()?);
                    let bounds: Vec<Int> = fields.iter().filter_map(bound).collect();
                    for lane in &mut lanes {
                        let ranges = bounds.chunks_exact(2).map(|pair| is_in_range(lane.bits, &pair[0], &pair[1]));
                        *lane = lane.or_poison(!Term::any(ranges));
                    }
                }
                Sym::CALLEES | Sym::FPMATH | Sym::NOALIAS_ADDRSPACE | Sym::NOFREE => {
                    return unsupported(format!("!{}", m.text(kind).escape_ascii()));
                }
                _ if m.text(kind) == b"nofpclass" => attrs.push(Attr::Int(AttrKind::NoFpClass, number)),
                _ => {}
            }
        }
        self.apply_all(lanes, self.f.result_type(inst), attrs.iter())
    }

    /// One operand bundle of `llvm.assume`.
    pub(super) fn assume_bundle(&mut self, tag: &[u8], operands: &[Value]) -> Res<()> {
        if matches!(tag, b"ignore" | b"cold") {
            return Ok(());
        } else if let (b"noundef", &[value]) = (tag, operands) {
            let lanes = self.operand(value)?;
            self.require_defined(&lanes);
            return Ok(());
        }
        let lanes = operands.iter().map(|&value| self.definite_operand(value)).collect::<Res<Vec<_>>>()?;
        let width = self.world.pointer_bits;
        let holds = match (tag, &lanes[..]) {
            (b"nonnull", [pointer]) => !pointer.bits.is(0),
            (b"dereferenceable", &[pointer, size]) => {
                size.bits.is(0) | self.is_dereferenceable(pointer, size.bits.zext(width))
            }
            (b"align", [pointer, align, offset @ ..]) => {
                let address = offset.first().map_or(pointer.bits, |offset| pointer.bits - offset.bits.sext(width));
                let mask = align.bits.zext(width).plus(u64::MAX);
                let is_power_of_two = !align.bits.is(0) & (align.bits.zext(width) & mask).is(0);
                is_power_of_two.select((address & mask).is(0), address.is(0))
            }
            _ => return unsupported(format!("the assumption \"{}\"", tag.escape_ascii())),
        };
        self.undefined_if(!holds);
        Ok(())
    }

    fn note_return(&mut self, pointer: Lane) {
        for index in 0..self.f.arg_count() {
            if self.m.param_attrs(self.attrs(), index).captures().returned != Capture::all() {
                self.note_broken_captures(index, pointer.param.is(index as i64 + 1) & !pointer.poison, true);
            }
        }
        if self.side == Side::Source && self.m.result_attrs(self.attrs()).has(AttrKind::NoAlias) {
            self.doubt("a 'noalias' result is not encoded");
        }
    }
}
