//! What can be seen of values and memory from outside, in terms that mean the same in both modules.

use std::fmt;
use std::rc::Rc;

use inbounds_ir::{FloatKind, Int, Type, UnnamedAddr};

use crate::eval::to_float;
use crate::machine::{Machine, offset_in, whole_pointer};
use crate::memory::{Byte, Origin};
use crate::object_id::ObjectId;
use crate::stop::Res;
use crate::value::{Doubt, Scalar, Val};

/// The bytes behind an argument of an external function that are compared.
pub const SHOWN_BYTES: u64 = 256;

/// Where a pointer points, if its address may differ between the modules.
#[derive(Clone, PartialEq)]
pub enum Place {
    Global(Rc<str>, u64),
    /// An object with no identity that an optimizer must keep.
    Private,
}

#[derive(Clone)]
pub enum Cell {
    Byte(Byte),
    /// Any one byte of a pointer.
    Pointer(Place),
}

pub enum Shown {
    Poison,
    Scalar { value: Scalar, ty: Type, place: Option<Place>, contents: Vec<Cell> },
    List(Vec<Shown>),
}

impl Machine<'_> {
    fn place(&self, pointer: &Scalar) -> Option<Place> {
        if !self.is_floating(pointer.object) {
            return None;
        }
        let Some((Origin::Global(id), object)) = self.memory.get(pointer.object).map(|it| (it.origin, it)) else {
            return Some(Place::Private);
        };
        let global = self.module.global(id);
        let may_merge = global.linkage.is_local() || global.unnamed_addr != UnnamedAddr::No;
        Some(match global.name.is_empty() || may_merge && object.is_constant && global.as_variable().is_some() {
            true => Place::Private,
            false => Place::Global(self.global_name(id).into(), offset_in(object, pointer)),
        })
    }

    /// At most `limit` bytes of an object, from `start` on.
    pub fn cells(&mut self, object: ObjectId, start: u64, limit: u64) -> Res<Vec<Cell>> {
        self.fill(object)?;
        let bytes = self.memory[object].bytes.get(start as usize..).unwrap_or_default();
        let len = (bytes.len() as u64).min(limit) as usize;
        let mut cells = Vec::with_capacity(len);
        while let Some(&byte) = bytes[..len].get(cells.len()) {
            if !self.is_floating(byte.object) {
                cells.push(Cell::Byte(byte));
                continue;
            }
            let mut parts = bytes[cells.len()..].get(..usize::from(byte.part >> 4)).unwrap_or(&[byte]).to_vec();
            if self.module.layout.big_endian {
                parts.reverse();
            }
            let address = parts.iter().rev().fold(0, |word, part| word << 8 | u64::from(part.bits));
            let pointer = whole_pointer(&parts).map(|object| Scalar { object, ..Scalar::new(Int::new(64, address)) });
            match pointer.and_then(|pointer| self.place(&pointer)) {
                Some(place) => cells.extend(parts.iter().map(|_| Cell::Pointer(place.clone()))),
                None => cells.push(Cell::Byte(Byte { mask: 0xff, ..byte })),
            }
        }
        self.spend_on_bytes(len as u64)?;
        Ok(cells)
    }

    fn contents(&mut self, pointer: &Scalar, limit: u64) -> Res<Vec<Cell>> {
        match self.memory.get(pointer.object).filter(|object| object.is_alive && pointer.is_known()) {
            Some(object) => self.cells(pointer.object, offset_in(object, pointer), limit),
            None => Ok(Vec::new()),
        }
    }

    /// With at most `bytes` of what a pointer points to.
    pub fn show(&mut self, value: &Val, ty: Type, bytes: u64) -> Res<Shown> {
        Ok(match value {
            Val::Poison => Shown::Poison,
            Val::Scalar(scalar) => {
                let contents = if bytes > 0 && ty.is_ptr() { self.contents(scalar, bytes)? } else { Vec::new() };
                Shown::Scalar { value: scalar.clone(), ty, place: self.place(scalar), contents }
            }
            Val::List(members) => {
                let member = |(member, index)| self.show(member, self.module.member_type(ty, index).unwrap_or(ty), 0);
                Shown::List(members.iter().zip(0..).map(member).collect::<Res<_>>()?)
            }
        })
    }

    /// A `byval` argument, of which only the contents count.
    pub fn show_copy(&mut self, pointer: &Val, size: u64) -> Res<Shown> {
        let Val::Scalar(value) = pointer else { return Ok(Shown::Poison) };
        let contents = self.contents(value, size)?;
        Ok(Shown::Scalar { value: value.clone(), ty: Type::PTR, place: Some(Place::Private), contents })
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (value, ty) = match self {
            Shown::Poison => return write!(out, "poison"),
            Shown::List(members) => {
                return write!(out, "[{}]", members.iter().map(Shown::to_string).collect::<Vec<_>>().join(", "));
            }
            Shown::Scalar { place: Some(Place::Private), .. } => return write!(out, "a pointer to a local object"),
            Shown::Scalar { place: Some(Place::Global(name, 0)), .. } => return write!(out, "{name}"),
            Shown::Scalar { place: Some(Place::Global(name, at)), .. } => return write!(out, "{name}{:+}", *at as i64),
            Shown::Scalar { value, ty, .. } => (value, *ty),
        };
        match ty.float_kind() {
            _ if value.is_some_nan() => return write!(out, "NaN"),
            _ if value.mask().is_all_ones() => return write!(out, "any value"),
            Some(kind) if to_float(value, kind).is_nan() => {
                write!(out, "NaN ({:#x})", to_float(value, kind).to_bits())?
            }
            Some(kind @ FloatKind::Single) => write!(out, "{:?}", to_float(value, kind).to_f64() as f32)?,
            Some(kind) => write!(out, "{:?}", to_float(value, kind).to_f64())?,
            None if ty.is_ptr() && value.is_null() => write!(out, "null")?,
            None if ty.is_ptr() => write!(out, "{:#x}", value.bits.low_word())?,
            None if value.width() == 1 => write!(out, "{}", value.bits.is_one())?,
            None => write!(out, "{}", value.bits.to_signed_string())?,
        }
        if value.is_known() { Ok(()) } else { write!(out, " (with any bits in {:#x})", value.mask().low_word()) }
    }
}

/// Decides refinement. What it cannot decide, it lets pass.
#[derive(Default)]
pub struct Judge {
    /// Whether anything has passed only for lack of knowledge.
    pub was_lenient: bool,
}

impl Judge {
    fn lenient(&mut self) -> bool {
        self.was_lenient = true;
        true
    }

    /// How `new` fails to refine `old`, as the end of a sentence.
    pub fn difference(&mut self, old: &Shown, new: &Shown) -> Option<String> {
        let differs = |refines: bool| (!refines).then(|| "differs".to_owned());
        match (old, new) {
            (Shown::Poison, _) => None,
            (Shown::List(old), Shown::List(new)) => {
                old.iter().zip(new).find_map(|(old, new)| self.difference(old, new))
            }
            (Shown::Scalar { value, .. }, Shown::Poison) => {
                (!(value.doubt() >= Doubt::Undef && self.lenient())).then(|| "is more poisonous".to_owned())
            }
            (
                Shown::Scalar { value: a, place: place_a, contents: old, .. },
                Shown::Scalar { value: b, place: place_b, contents: new, .. },
            ) => differs(self.scalar_refines((a, place_a), (b, place_b))).or_else(|| {
                self.first_difference(old, new).map(|offset| format!("points to memory whose byte {offset} differs"))
            }),
            _ => differs(false),
        }
    }

    fn scalar_refines(&mut self, old: (&Scalar, &Option<Place>), new: (&Scalar, &Option<Place>)) -> bool {
        match (old, new) {
            ((_, Some(old)), (_, Some(new))) => self.place_refines(old, new),
            ((a, None), (b, None)) if a.width() == b.width() => {
                let open = a.mask().or(&b.mask());
                // A NaN is known to be one, although its payload is not known.
                self.was_lenient |= !(open.is_zero() || a.is_some_nan() && b.is_some_nan());
                a.bits.xor(&b.bits).and(&open.not()).is_zero()
            }
            ((_, Some(place)), (other, None)) | ((other, None), (_, Some(place))) => {
                (!other.is_known() || *place == Place::Private && !other.is_null()) && self.lenient()
            }
            _ => false,
        }
    }

    fn place_refines(&mut self, old: &Place, new: &Place) -> bool {
        if *old == Place::Private || *new == Place::Private { self.lenient() } else { old == new }
    }

    pub fn first_difference(&mut self, old: &[Cell], new: &[Cell]) -> Option<usize> {
        old.iter().zip(new).position(|(old, new)| !self.cell_refines(old, new))
    }

    fn cell_refines(&mut self, old: &Cell, new: &Cell) -> bool {
        match (old, new) {
            (Cell::Byte(Byte { doubt: None, .. }), _) => true,
            (Cell::Byte(old), Cell::Byte(Byte { doubt: None, .. })) => {
                old.mask != 0 && old.doubt >= Some(Doubt::Undef) && self.lenient()
            }
            (Cell::Byte(old), Cell::Byte(new)) => {
                self.was_lenient |= old.mask | new.mask != 0;
                (old.bits ^ new.bits) & !(old.mask | new.mask) == 0
            }
            (Cell::Pointer(old), Cell::Pointer(new)) => self.place_refines(old, new),
            (Cell::Pointer(place), Cell::Byte(byte)) | (Cell::Byte(byte), Cell::Pointer(place)) => {
                byte.doubt.is_some()
                    && (byte.mask != 0 || byte.object.is_some() && *place == Place::Private)
                    && self.lenient()
            }
        }
    }
}

/// Some bytes in hexadecimal: `??` is not known, `!!` is poison and `**` is part of a pointer.
pub fn show_cells(cells: &[Cell]) -> String {
    let show = |cell: &Cell| match cell {
        Cell::Pointer(_) => "**".to_owned(),
        Cell::Byte(Byte { doubt: None, .. }) => "!!".to_owned(),
        Cell::Byte(Byte { mask: 0xff, .. }) => "??".to_owned(),
        Cell::Byte(byte) => format!("{:02x}", byte.bits),
    };
    cells.iter().take(8).map(show).collect::<Vec<_>>().join(" ")
}
