//! Types. Scalars are encoded in the handle itself, so most questions about them need no table.

use std::sync::{OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use crate::layout::TypeLayout;
use crate::{Context, FloatKind, Sym};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Type(pub(crate) u32);

const TAG_SHIFT: u32 = 28;
const PRIMITIVE: u32 = 0;
const INT: u32 = 1;
const PTR: u32 = 2;
const FLOAT: u32 = 3;
const STRUCT: u32 = 4;
const ARRAY: u32 = 5;
const VECTOR: u32 = 6;
const SCALABLE_VECTOR: u32 = 7;
const FUNCTION: u32 = 8;
const TARGET: u32 = 9;
/// Set in a typed pointer, whose other bits index the table of types.
const TYPED: u32 = 1 << 27;

const FLOAT_KINDS: [FloatKind; 7] = {
    use FloatKind::*;
    [Half, BFloat, Single, Double, X87, Quad, PpcDoubleDouble]
};

#[derive(Clone, Copy, Debug)]
pub enum TypeKind<'a> {
    Void,
    Label,
    Metadata,
    Token,
    X86Amx,
    /// Only in a module that has been lowered for a release before 20.
    X86Mmx,
    Int(u32),
    Float(FloatKind),
    Ptr {
        address_space: u32,
    },
    Array {
        element: Type,
        len: u64,
    },
    Vector {
        element: Type,
        len: u32,
        scalable: bool,
    },
    Struct(&'a StructType),
    Function(&'a FunctionType),
    Target(&'a TargetType),
}

#[derive(Debug)]
pub struct StructType {
    /// `None` for a literal struct; empty for an identified struct that is only numbered.
    pub name: Option<Sym>,
    body: OnceLock<StructBody>,
}

/// The fields, and whether they are packed.
type StructBody = (Box<[Type]>, bool);

/// The named structs that the modules of a context have in common.
#[derive(Default)]
pub(crate) struct StructNames {
    by_definition: FxHashMap<(Sym, Option<StructBody>), Type>,
    /// Each name that is taken, with the suffix to try next for a struct that clashes with it.
    next_suffix: FxHashMap<Sym, u32>,
}

impl StructType {
    /// Empty if the struct is opaque.
    pub fn fields(&self) -> &[Type] {
        self.body.get().map_or(&[], |(fields, _)| fields)
    }

    pub fn is_packed(&self) -> bool {
        self.body.get().is_some_and(|&(_, packed)| packed)
    }

    pub fn is_opaque(&self) -> bool {
        self.body.get().is_none()
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct FunctionType {
    pub result: Type,
    pub params: Box<[Type]>,
    pub variadic: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct TargetType {
    pub name: Sym,
    pub types: Box<[Type]>,
    pub ints: Box<[u32]>,
}

enum Compound {
    Sequence { tag: u32, element: Type, len: u64 },
    Struct(StructType),
    Function(FunctionType),
    Target(TargetType),
}

pub(crate) struct TypeEntry {
    compound: Compound,
    pub layout: OnceLock<Option<TypeLayout>>,
}

impl From<Compound> for TypeEntry {
    fn from(compound: Compound) -> TypeEntry {
        TypeEntry { compound, layout: OnceLock::new() }
    }
}

impl Type {
    pub const VOID: Type = Type::new(PRIMITIVE, 0);
    pub const LABEL: Type = Type::new(PRIMITIVE, 1);
    pub const METADATA: Type = Type::new(PRIMITIVE, 2);
    pub const TOKEN: Type = Type::new(PRIMITIVE, 3);
    pub const X86_AMX: Type = Type::new(PRIMITIVE, 4);
    pub const X86_MMX: Type = Type::new(PRIMITIVE, 5);
    pub const I1: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I16: Type = Type::int(16);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const PTR: Type = Type::ptr(0);
    pub const MAX_INT_WIDTH: u32 = 1 << 23;
    pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

    const fn new(tag: u32, payload: u32) -> Type {
        Type(tag << TAG_SHIFT | payload)
    }

    #[inline]
    const fn tag(self) -> u32 {
        self.0 >> TAG_SHIFT
    }

    #[inline]
    const fn payload(self) -> u32 {
        self.0 & ((1 << TAG_SHIFT) - 1)
    }

    #[inline]
    pub const fn int(width: u32) -> Type {
        Type::new(INT, width)
    }

    #[inline]
    pub const fn ptr(address_space: u32) -> Type {
        Type::new(PTR, address_space)
    }

    pub const fn float(kind: FloatKind) -> Type {
        let mut index = 0;
        while FLOAT_KINDS[index] as u8 != kind as u8 {
            index += 1;
        }
        Type::new(FLOAT, index as u32)
    }

    #[inline]
    pub fn int_width(self) -> Option<u32> {
        self.is_int().then_some(self.payload())
    }

    /// Of an opaque pointer. [`Context::pointer_space`] also takes typed ones.
    #[inline]
    pub fn address_space(self) -> Option<u32> {
        debug_assert!(!self.is_typed_ptr());
        self.is_ptr().then_some(self.payload())
    }

    #[inline]
    pub fn float_kind(self) -> Option<FloatKind> {
        self.is_float().then(|| FLOAT_KINDS[self.payload() as usize])
    }

    #[inline]
    pub fn is_void(self) -> bool {
        self == Type::VOID
    }

    #[inline]
    pub fn is_int(self) -> bool {
        self.tag() == INT
    }

    #[inline]
    pub fn is_ptr(self) -> bool {
        self.tag() == PTR
    }

    /// Typed pointers exist only between a reader or a writer and the `dialect` crate. No pass sees one.
    #[inline]
    pub fn is_typed_ptr(self) -> bool {
        self.0 >> 27 == (PTR << 1 | 1)
    }

    #[inline]
    pub fn is_float(self) -> bool {
        self.tag() == FLOAT
    }

    #[inline]
    pub fn is_struct(self) -> bool {
        self.tag() == STRUCT
    }

    #[inline]
    pub fn is_array(self) -> bool {
        self.tag() == ARRAY
    }

    #[inline]
    pub fn is_aggregate(self) -> bool {
        self.is_struct() || self.is_array()
    }

    /// Fixed or scalable.
    #[inline]
    pub fn is_vector(self) -> bool {
        self.tag() == VECTOR || self.is_scalable_vector()
    }

    #[inline]
    pub fn is_scalable_vector(self) -> bool {
        self.tag() == SCALABLE_VECTOR
    }

    #[inline]
    pub fn is_function(self) -> bool {
        self.tag() == FUNCTION
    }

    #[inline]
    pub fn is_target(self) -> bool {
        self.tag() == TARGET
    }
}

impl Context {
    #[inline]
    pub(crate) fn type_entry(&self, ty: Type) -> &TypeEntry {
        self.types.get(ty.payload())
    }

    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind<'_> {
        use TypeKind::*;
        match ty.tag() {
            PRIMITIVE => [Void, Label, Metadata, Token, X86Amx, X86Mmx][ty.payload() as usize],
            INT => Int(ty.payload()),
            PTR => Ptr { address_space: self.pointer_space(ty) },
            FLOAT => Float(FLOAT_KINDS[ty.payload() as usize]),
            _ => match &self.type_entry(ty).compound {
                &Compound::Sequence { tag: ARRAY, element, len } => Array { element, len },
                &Compound::Sequence { tag, element, len } => {
                    Vector { element, len: len as u32, scalable: tag == SCALABLE_VECTOR }
                }
                Compound::Struct(data) => Struct(data),
                Compound::Function(data) => Function(data),
                Compound::Target(data) => Target(data),
            },
        }
    }

    fn sequence_type(&self, tag: u32, element: Type, len: u64) -> Type {
        let key = (tag, element, len);
        let is_same = |entry: &TypeEntry| matches!(entry.compound, Compound::Sequence { tag, element, len } if (tag, element, len) == key);
        Type::new(tag, self.types.intern_with(key, is_same, || Compound::Sequence { tag, element, len }.into()))
    }

    pub fn array_type(&self, element: Type, len: u64) -> Type {
        self.sequence_type(ARRAY, element, len)
    }

    pub fn vector_type(&self, element: Type, len: u32, scalable: bool) -> Type {
        self.sequence_type(if scalable { SCALABLE_VECTOR } else { VECTOR }, element, len.into())
    }

    pub fn typed_pointer(&self, pointee: Type, address_space: u32) -> Type {
        Type(self.sequence_type(PTR, pointee, address_space.into()).0 | TYPED)
    }

    #[cold]
    fn typed_pointer_parts(&self, ty: Type) -> (Type, u32) {
        match self.types.get(ty.payload() & !TYPED).compound {
            Compound::Sequence { element, len, .. } => (element, len as u32),
            _ => unreachable!("a typed pointer is stored as a sequence"),
        }
    }

    /// What a typed pointer points to.
    #[inline]
    pub fn pointee(&self, ty: Type) -> Option<Type> {
        ty.is_typed_ptr().then(|| self.typed_pointer_parts(ty).0)
    }

    /// The address space of a type that is known to be a pointer, typed or not.
    #[inline]
    pub fn pointer_space(&self, ty: Type) -> u32 {
        if ty.is_typed_ptr() { self.typed_pointer_parts(ty).1 } else { ty.payload() }
    }

    /// A literal struct.
    pub fn struct_type(&self, fields: &[Type], packed: bool) -> Type {
        let is_same = |entry: &TypeEntry| matches!(&entry.compound, Compound::Struct(data) if data.fields() == fields && data.is_packed() == packed);
        let make = || Compound::Struct(StructType { name: None, body: (fields.into(), packed).into() }).into();
        Type::new(STRUCT, self.types.intern_with((fields, packed), is_same, make))
    }

    /// A new identified struct, opaque until [`Context::set_struct_body`].
    pub fn named_struct_type(&self, name: Sym) -> Type {
        let data = StructType { name: Some(name), body: OnceLock::new() };
        Type::new(STRUCT, self.types.push_distinct(Compound::Struct(data).into()))
    }

    /// The identified structs, in no order that output may depend on. No other thread may be adding types.
    pub fn named_struct_types(&self) -> impl Iterator<Item = (Sym, Type)> {
        (0..self.types.len() as u32).filter_map(|index| match &self.types.get(index).compound {
            Compound::Struct(data) => Some((data.name?, Type::new(STRUCT, index))),
            _ => None,
        })
    }

    /// Sizes are cached, so the body comes before any query of a type that holds `ty`. False if `ty` already has a body.
    pub fn set_struct_body(&self, ty: Type, fields: &[Type], packed: bool) -> bool {
        matches!(self.kind(ty), TypeKind::Struct(data) if data.body.set((fields.into(), packed)).is_ok())
    }

    /// The context's one struct that has the name of the identified struct `ty`, and `fields` in place of its own.
    ///
    /// If the name is taken by a struct with another body, it gets a suffix: `S.0`, `S.1`. A struct that is only
    /// numbered is shared with none. The result is `ty` itself where that will do.
    pub fn shared_struct_type(&self, ty: Type, fields: &[Type]) -> Type {
        let TypeKind::Struct(data @ &StructType { name: Some(stated), .. }) = self.kind(ty) else {
            panic!("not an identified struct");
        };
        let body: Option<StructBody> = data.body.get().map(|&(_, packed)| (fields.into(), packed));
        let make = |name: Sym| {
            if name == stated && fields == data.fields() {
                return ty;
            }
            let twin = self.named_struct_type(name);
            if let Some((fields, packed)) = &body {
                self.set_struct_body(twin, fields, *packed);
            }
            twin
        };
        if stated.is_empty() {
            return make(stated);
        }
        let mut names = self.struct_names.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&known) = names.by_definition.get(&(stated, body.clone())) {
            return known;
        }
        let mut name = stated;
        while names.next_suffix.contains_key(&name) {
            let suffix = names.next_suffix.entry(stated).or_default();
            name = self.sym([self.text(stated), format!(".{suffix}").as_bytes()].concat());
            *suffix += 1;
        }
        let shared = make(name);
        names.next_suffix.insert(name, 0);
        names.by_definition.insert((stated, body.clone()), shared);
        names.by_definition.insert((name, body), shared);
        shared
    }

    pub fn function_type(&self, result: Type, params: &[Type], variadic: bool) -> Type {
        let key = (result, params, variadic);
        let is_same = |entry: &TypeEntry| matches!(&entry.compound, Compound::Function(data) if (data.result, &*data.params, data.variadic) == key);
        let make = || Compound::Function(FunctionType { result, params: params.into(), variadic }).into();
        Type::new(FUNCTION, self.types.intern_with(key, is_same, make))
    }

    pub fn target_type(&self, data: TargetType) -> Type {
        let is_same = |entry: &TypeEntry| matches!(&entry.compound, Compound::Target(other) if *other == data);
        Type::new(TARGET, self.types.intern_with(&data, is_same, || Compound::Target(data.clone()).into()))
    }

    /// The parts of a type that is known to be a function type.
    pub fn signature(&self, ty: Type) -> &FunctionType {
        match self.kind(ty) {
            TypeKind::Function(data) => data,
            _ => panic!("not a function type"),
        }
    }

    /// The types that `ty` is directly made of. A pointee is not among them.
    pub fn type_parts(&self, ty: Type) -> impl DoubleEndedIterator<Item = Type> {
        let (first, rest): (_, &[Type]) = match self.kind(ty) {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => (Some(element), &[]),
            TypeKind::Struct(data) => (None, data.fields()),
            TypeKind::Function(data) => (Some(data.result), &data.params),
            TypeKind::Target(data) => (None, &data.types),
            _ => (None, &[]),
        };
        first.into_iter().chain(rest.iter().copied())
    }

    /// The element of a vector, and any other type itself.
    #[inline]
    pub fn scalar_type(&self, ty: Type) -> Type {
        if !ty.is_vector() {
            return ty;
        }
        self.member_type(ty, 0).unwrap_or(ty)
    }

    /// `scalar`, as a vector of the same length if `shape` is a vector.
    #[inline]
    pub fn with_scalar_type(&self, shape: Type, scalar: Type) -> Type {
        if !shape.is_vector() {
            return scalar;
        }
        match self.kind(shape) {
            TypeKind::Vector { len, scalable, .. } => self.vector_type(scalar, len, scalable),
            _ => scalar,
        }
    }

    /// The number of members of a struct, an array or a fixed vector.
    pub fn member_count(&self, ty: Type) -> Option<u64> {
        match self.kind(ty) {
            TypeKind::Struct(data) if !data.is_opaque() => Some(data.fields().len() as u64),
            TypeKind::Array { len, .. } => Some(len),
            TypeKind::Vector { len, scalable: false, .. } => Some(len.into()),
            _ => None,
        }
    }

    /// The type of a member. Only a struct's index is checked against its length.
    #[inline]
    pub fn member_type(&self, ty: Type, index: u64) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Struct(data) => data.fields().get(usize::try_from(index).ok()?).copied(),
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Some(element),
            _ => None,
        }
    }
}
