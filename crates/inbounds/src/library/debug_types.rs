//! The types that a debugger shows.

use super::error::require;
use super::{Encoding, Error, Field, Keyword, Metadata, Module, Result, Type, TypeKind};

/// # Types in debug information
///
/// Sizes and offsets are taken from the layout of a [`Type`]. For a type that refers to itself, use a
/// [placeholder](Module::metadata_placeholder).
impl Module {
    /// A number, a character or a boolean that is stored as `ty`.
    pub fn debug_basic_type(&self, name: &str, ty: Type, encoding: impl Keyword<Encoding>) -> Result<Metadata> {
        let fields = [("name", name.into()), ("size", self.bits(ty)?), ("encoding", encoding.keyword().into())];
        self.debug_node("DIBasicType", &fields)
    }

    /// A pointer. Without a pointee it is C's `void *`.
    pub fn debug_pointer_type(&self, pointee: Option<Metadata>) -> Result<Metadata> {
        self.derived("DW_TAG_pointer_type", pointee, &[("size", self.bits(Type::PTR)?)])
    }

    /// A reference, as C++ has them.
    pub fn debug_reference_type(&self, referent: Metadata) -> Result<Metadata> {
        self.derived("DW_TAG_reference_type", Some(referent), &[("size", self.bits(Type::PTR)?)])
    }

    /// Another name for a type.
    pub fn debug_typedef(&self, name: &str, base: Metadata) -> Result<Metadata> {
        self.derived("DW_TAG_typedef", Some(base), &[("name", name.into())])
    }

    /// An array that is stored as the array type `ty`.
    pub fn debug_array_type(&self, ty: Type, element: Metadata) -> Result<Metadata> {
        let TypeKind::Array { len, .. } = self.type_kind(ty)? else {
            return Err(Error::new("the type is not an array"));
        };
        let range = self.debug_node("DISubrange", &[("count", len.into())])?;
        self.composite("DW_TAG_array_type", "", ty, Some(element), &[range.into()])
    }

    /// A struct that is stored as the struct type `ty`, with a name and a type for each of its fields.
    pub fn debug_struct_type(&self, name: &str, ty: Type, members: &[(&str, Metadata)]) -> Result<Metadata> {
        let TypeKind::Struct { fields: Some(fields), .. } = self.type_kind(ty)? else {
            return Err(Error::new("the type is not a struct with fields"));
        };
        require(fields.len() == members.len(), "the struct has another number of fields")?;
        let mut elements = Vec::new();
        for (index, (&(name, described), &field)) in (0..).zip(members.iter().zip(&fields)) {
            elements.push(self.debug_member(name, described, field, self.offset_of(ty, index)?)?);
        }
        self.composite("DW_TAG_structure_type", name, ty, None, &elements)
    }

    /// A union that is stored as `ty`. Each member has a name, a type, and the type that it is stored as.
    pub fn debug_union_type(&self, name: &str, ty: Type, members: &[(&str, Metadata, Type)]) -> Result<Metadata> {
        let elements = members.iter().map(|&(name, described, stored)| self.debug_member(name, described, stored, 0));
        self.composite("DW_TAG_union_type", name, ty, None, &elements.collect::<Result<Vec<_>>>()?)
    }

    /// Names for some values of the basic type `base`, which is stored as `ty`.
    pub fn debug_enum_type(&self, name: &str, ty: Type, base: Metadata, members: &[(&str, i64)]) -> Result<Metadata> {
        let enumerator = |&(name, value): &(&str, i64)| {
            self.debug_node("DIEnumerator", &[("name", name.into()), ("value", value.into())]).map(Field::Node)
        };
        let elements = members.iter().map(enumerator).collect::<Result<Vec<_>>>()?;
        self.composite("DW_TAG_enumeration_type", name, ty, Some(base), &elements)
    }

    /// The type of a function. Without a result it returns nothing.
    pub fn debug_function_type(&self, result: Option<Metadata>, params: &[Metadata]) -> Result<Metadata> {
        let types: Vec<Field> = [result.into()].into_iter().chain(params.iter().map(|&param| param.into())).collect();
        self.debug_node("DISubroutineType", &[("types", self.metadata_tuple(&types)?.into())])
    }

    fn bits(&self, ty: Type) -> Result<Field> {
        Ok(Field::Int(i128::from(self.size_of(ty)?) * 8))
    }

    fn debug_member(&self, name: &str, described: Metadata, stored: Type, offset: u64) -> Result<Field> {
        let fields =
            [("name", name.into()), ("size", self.bits(stored)?), ("offset", Field::Int(i128::from(offset) * 8))];
        self.derived("DW_TAG_member", Some(described), &fields).map(Field::Node)
    }

    fn derived(&self, tag: &str, base: Option<Metadata>, more: &[(&str, Field)]) -> Result<Metadata> {
        self.debug_node("DIDerivedType", &[&[("tag", tag.into()), ("baseType", base.into())], more].concat())
    }

    fn composite(
        &self,
        tag: &str,
        name: &str,
        ty: Type,
        base: Option<Metadata>,
        elements: &[Field],
    ) -> Result<Metadata> {
        let fields = [
            ("tag", tag.into()),
            ("name", name.into()),
            ("size", self.bits(ty)?),
            ("baseType", base.into()),
            ("elements", self.metadata_tuple(elements)?.into()),
        ];
        self.debug_node("DICompositeType", &fields)
    }
}
