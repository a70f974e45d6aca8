//! The typed forms of types, and the members that an address can name.

use inbounds_ir::{Module, Type, TypeKind, Value};

use super::Typer;
use super::wishes::Slot;
use crate::erase::with_type_parts;

impl Typer<'_> {
    /// `ty` with `i8*` for each opaque pointer, unless that is a field about which more is known.
    pub(super) fn ty(&mut self, ty: Type) -> Type {
        let typed = self.without_fields(ty);
        // Structs may point to each other in a chain of any length.
        while let Some((opaque, twin)) = self.unfilled.pop() {
            let TypeKind::Struct(data) = self.source.kind(opaque) else { continue };
            let field = |(&field, index)| {
                self.without_fields(self.votes.refine(self.source, Slot::Field(opaque, index), field))
            };
            let fields: Vec<Type> = data.fields().iter().zip(0..).map(field).collect();
            self.source.set_struct_body(twin, &fields, data.is_packed());
        }
        typed
    }

    /// Does not look behind typed pointers, where a struct may meet itself.
    fn holds_opaque_pointer(&mut self, ty: Type) -> bool {
        if ty.is_ptr() {
            return !ty.is_typed_ptr();
        }
        let m = self.source;
        self.opaque_holders.get(&ty).copied().unwrap_or_else(|| {
            let holds = m.type_parts(ty).any(|part| self.holds_opaque_pointer(part));
            self.opaque_holders.insert(ty, holds);
            holds
        })
    }

    fn without_fields(&mut self, ty: Type) -> Type {
        let m = self.source;
        if !(ty.is_ptr() || ty.is_aggregate() || ty.is_vector() || ty.is_function()) {
            return ty;
        }
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let typed = match m.kind(ty) {
            TypeKind::Ptr { address_space } => {
                m.typed_pointer(m.pointee(ty).map_or(Type::I8, |pointee| self.without_fields(pointee)), address_space)
            }
            TypeKind::Struct(data) if data.name.is_some() => {
                let twin = data.name.filter(|_| self.holds_opaque_pointer(ty));
                twin.map_or(ty, |name| {
                    let twin = m.named_struct_type(name);
                    self.eraser.pair(twin, ty);
                    self.types.insert(twin, twin);
                    self.unfilled.push((ty, twin));
                    twin
                })
            }
            _ => with_type_parts(m, ty, |part| self.without_fields(part)),
        };
        self.types.insert(ty, typed);
        typed
    }

    /// `typed`, if it is a form of `opaque`.
    pub(super) fn fitting(&mut self, typed: Option<Type>, opaque: Type) -> Option<Type> {
        typed.filter(|&typed| self.eraser.ty(self.source, typed) == opaque)
    }

    /// What a pointer or a vector of pointers points to.
    pub(super) fn pointee(&self, pointer: Type) -> Option<Type> {
        self.m.pointee(self.m.scalar_type(pointer))
    }

    /// A pointer or a vector of pointers like `shape`, to `pointee`.
    pub(super) fn pointing_to(&self, shape: Type, pointee: Type) -> Type {
        let m = self.source;
        m.with_scalar_type(shape, m.typed_pointer(pointee, m.pointer_space(m.scalar_type(shape))))
    }

    /// The type of a `getelementptr` over `source` whose opaque type is `shape`.
    pub(super) fn gep_type(&self, shape: Type, source: Type, indices: &[Value]) -> Type {
        let m = self.source;
        let step = |ty: Type, &index: &Value| {
            let field = if ty.is_struct() { m.as_u64(m.splat_lane(index)).unwrap_or(0) } else { 0 };
            m.member_type(ty, field).unwrap_or(ty)
        };
        self.pointing_to(shape, indices.iter().skip(1).fold(source, step))
    }

    /// The indices that lead `offset` bytes into an array of `ty`: to `wanted` if that starts there, and otherwise to the
    /// largest member that does. No step goes beyond the offset, so `inbounds` still holds.
    pub(super) fn path(
        &mut self,
        mut ty: Type,
        offset: u64,
        wanted: Option<Type>,
        index_type: Type,
    ) -> Option<(Vec<Value>, Type)> {
        let m = self.source;
        let mut opaque = self.eraser.ty(m, ty);
        let size = if offset == 0 { 1 } else { m.alloc_size(opaque).filter(|&size| size > 0)? };
        let (mut indices, mut rest) = (vec![m.int(index_type, (offset / size) as i64)], offset % size);
        let mut outermost = None;
        while m.is_sized(opaque) {
            if rest == 0 && Some(ty) == wanted {
                return Some((indices, ty));
            }
            outermost = outermost.or((rest == 0).then_some((indices.len(), ty)));
            let Some((index, start)) = member_at(m, opaque, rest) else { break };
            indices.push(m.int(if ty.is_struct() { Type::I32 } else { index_type }, index as i64));
            (ty, opaque, rest) = (m.member_type(ty, index)?, m.member_type(opaque, index)?, rest - start);
        }
        let (len, reached) = outermost?;
        indices.truncate(len);
        Some((indices, reached))
    }
}

/// The member of a struct or an array that holds the byte at `offset`, and where it starts.
fn member_at(m: &Module, ty: Type, offset: u64) -> Option<(u64, u64)> {
    let count = m.member_count(ty).filter(|&count| count > 0 && ty.is_aggregate())?;
    let index = match offset {
        0 => return Some((0, 0)),
        _ if ty.is_struct() => m.field_offsets(ty).partition_point(|&start| start <= offset).checked_sub(1)? as u64,
        _ => offset.checked_div(m.alloc_size(m.member_type(ty, 0)?)?)?,
    };
    Some((index, m.member_offset(ty, index).filter(|_| index < count)?))
}
