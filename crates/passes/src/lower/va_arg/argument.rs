//! What the ABIs need to know about the type of an argument.

use inbounds_ir::{FloatKind, Module, Type, TypeKind};
use rustc_hash::FxHashSet;

/// No larger argument travels in registers: it is four vectors of 16 bytes.
const MAX_IN_REGISTERS: u64 = 64;
/// How many members are looked at. Only types that are made of ever more empty structs come near it.
const MEMBER_BUDGET: u32 = 1 << 16;

/// A scalar or a vector within an argument.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub ty: Type,
    pub offset: u64,
    pub size: u64,
}

pub struct Argument {
    pub ty: Type,
    pub size: u64,
    pub align: u64,
    /// In order. Empty if the argument is too large for registers.
    pub leaves: Vec<Leaf>,
    has_empty_array: bool,
}

impl Argument {
    pub const POINTER: Argument =
        Argument { ty: Type::PTR, size: 8, align: 8, leaves: Vec::new(), has_empty_array: false };

    pub fn new(m: &Module, ty: Type, is_x86: bool) -> Result<Argument, &'static str> {
        let (size, align) = m.alloc_size(ty).zip(m.abi_align(ty)).ok_or("it has no fixed size")?;
        check_parts(m, ty, is_x86)?;
        if m.layout.big_endian && ty.is_vector() && size < 8 {
            return Err("compilers disagree on where so short a vector lies in its slot");
        }
        // Old layouts give `i128` less than the ABIs do.
        let align = if ty.int_width() == Some(128) { 16 } else { align.bytes() };
        let mut argument = Argument { ty, size, align, leaves: Vec::new(), has_empty_array: false };
        if size <= MAX_IN_REGISTERS {
            argument.find_leaves(m).ok_or("it has too many members")?;
        }
        Ok(argument)
    }

    fn find_leaves(&mut self, m: &Module) -> Option<()> {
        let mut pending = vec![(self.ty, 0)];
        let mut budget = MEMBER_BUDGET;
        while let Some((ty, offset)) = pending.pop() {
            let size = m.alloc_size(ty)?;
            if !ty.is_aggregate() {
                self.leaves.push(Leaf { ty, offset, size });
            } else if ty.is_array() && size == 0 {
                self.has_empty_array |= m.member_count(ty)? == 0;
            } else {
                for index in (0..m.member_count(ty)?).rev() {
                    budget = budget.checked_sub(1)?;
                    pending.push((m.member_type(ty, index)?, offset + m.member_offset(ty, index)?));
                }
            }
        }
        Some(())
    }

    /// Whether AArch64 counts it as one to four floats, or short vectors, of one kind.
    pub fn is_homogeneous(&self) -> bool {
        let Some(first) = self.leaves.first() else { return false };
        let is_alike = |leaf: &Leaf| match first.ty.is_vector() {
            true => leaf.ty.is_vector() && leaf.size == first.size && matches!(leaf.size, 8 | 16),
            false => leaf.ty.is_float() && leaf.ty == first.ty,
        };
        let count = self.leaves.len() as u64;
        count <= 4 && self.leaves.iter().all(is_alike) && self.size == count * first.size && !self.has_empty_array
    }
}

/// Refuses what has no counterpart in the target's C.
fn check_parts(m: &Module, ty: Type, is_x86: bool) -> Result<(), &'static str> {
    let mut pending = vec![ty];
    let mut seen = FxHashSet::default();
    while let Some(ty) = pending.pop() {
        match m.kind(ty) {
            TypeKind::Int(1..=64 | 128) => {}
            TypeKind::Int(_) => return Err("an integer must have up to 64 bits, or 128"),
            TypeKind::Float(kind) if kind != FloatKind::PpcDoubleDouble && (is_x86 || kind != FloatKind::X87) => {}
            TypeKind::Vector { .. }
                if m.scalar_type(ty).is_float() && m.alloc_size(ty).is_some_and(|size| size < 8) =>
            {
                return Err("compilers disagree on how so short a vector of floats travels");
            }
            TypeKind::Ptr { .. } | TypeKind::Array { .. } | TypeKind::Vector { .. } | TypeKind::Struct(_) => {}
            _ => return Err("the target's C has no such type"),
        }
        pending.extend(m.type_parts(ty).filter(|&part| seen.insert(part)));
    }
    Ok(())
}
