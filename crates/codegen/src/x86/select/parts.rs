//! How a value is split among registers.
//!
//! An integer of up to 64 bits is one part, in which the bits above its own are unknown. A wider one has a part for each
//! 64 bits, the lowest first. An aggregate has the parts of its members. Floats and vectors go into vector registers,
//! and so do the 80 bits of an `x86_fp80`.

use inbounds_ir::{FloatKind, Module, Type, TypeKind};
use smallvec::SmallVec;

use crate::Refusal;
use crate::machine::Class;
use crate::x86::cpu::Cpu;

/// The most registers that one value may need.
const PART_LIMIT: usize = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub ty: Type,
    /// Where it lies when the whole value is in memory.
    pub offset: u32,
    pub class: Class,
    /// The width of its variable: 4 or 8, or for a vector register also 16 or 32.
    pub width: u8,
}

pub type Parts = SmallVec<[Part; 2]>;

impl Part {
    /// For a pointer, a float, or an integer of up to 64 bits.
    #[inline]
    pub fn scalar(ty: Type) -> Part {
        let (class, bits) = match ty.float_kind() {
            Some(kind) => (Class::Vector, kind.bits()),
            None => (Class::General, ty.int_width().unwrap_or(64)),
        };
        Part {
            ty,
            offset: 0,
            class,
            width: if bits <= 32 {
                4
            } else if bits <= 64 {
                8
            } else {
                16
            },
        }
    }

    pub fn is_x87(self) -> bool {
        self.ty.float_kind() == Some(FloatKind::X87)
    }
}

#[inline]
pub fn is_scalar(ty: Type) -> bool {
    ty == Type::PTR
        || ty.int_width().is_some_and(|width| width <= 64)
        || ty.float_kind().is_some_and(|kind| kind != FloatKind::PpcDoubleDouble)
}

#[inline]
pub fn parts_of(m: &Module, cpu: Cpu, ty: Type) -> Result<Parts, Refusal> {
    let mut parts = Parts::new();
    if is_scalar(ty) {
        parts.push(Part::scalar(ty));
    } else {
        add_parts(m, cpu, ty, 0, &mut parts)?;
    }
    Ok(parts)
}

fn add_parts(m: &Module, cpu: Cpu, ty: Type, offset: u32, parts: &mut Parts) -> Result<(), Refusal> {
    if parts.len() > PART_LIMIT || m.alloc_size(ty).is_some_and(|size| size > 8 * PART_LIMIT as u64) {
        return Err(Refusal::new("a value of more than 65,536 registers"));
    }
    match m.kind(ty) {
        _ if is_scalar(ty) => parts.push(Part { offset, ..Part::scalar(ty) }),
        TypeKind::Void | TypeKind::Token | TypeKind::Label | TypeKind::Metadata => {}
        TypeKind::Ptr { .. } if m.bit_size(ty) == Some(64) => parts.push(Part { offset, ..Part::scalar(ty) }),
        TypeKind::Int(width) => {
            let limb = |index: u32| Part {
                offset: offset + 8 * index,
                ..Part::scalar(Type::int((width - 64 * index).min(64)))
            };
            parts.extend((0..width.div_ceil(64)).map(limb));
        }
        TypeKind::Vector { scalable: false, .. } => {
            parts.extend(
                super::vector::parts_of(m, cpu, ty)?
                    .into_iter()
                    .map(|part| Part { offset: offset + part.offset, ..part }),
            );
        }
        TypeKind::Array { .. } | TypeKind::Struct(_) if m.alloc_size(ty) == Some(0) => {}
        TypeKind::Array { .. } | TypeKind::Struct(_) if m.is_sized(ty) => {
            for index in 0..m.member_count(ty).unwrap_or(0) {
                let (Some(member), Some(start)) = (m.member_type(ty, index), m.member_offset(ty, index)) else {
                    return Err(Refusal::new("scalable vectors"));
                };
                add_parts(m, cpu, member, offset + start as u32, parts)?;
            }
        }
        TypeKind::Vector { .. } => return Err(Refusal::new("scalable vectors")),
        TypeKind::Ptr { .. } => return Err(Refusal::new("pointers of 32 bits")),
        _ => return Err(Refusal::new("ppc_fp128, x86_amx and target extension types")),
    }
    Ok(())
}
