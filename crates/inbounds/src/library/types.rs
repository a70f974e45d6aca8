//! Making types, and asking about them and their layout.

use inbounds_ir as ir;

use super::error::require;
use super::keywords::member;
use super::{Error, FloatFormat, Keyword, Module, Result, Type};

/// What a type is made of.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are those of the IR")]
pub enum TypeKind {
    Void,
    Int {
        bits: u32,
    },
    Float(FloatFormat),
    Pointer {
        address_space: u32,
    },
    Array {
        element: Type,
        len: u64,
    },
    Vector {
        element: Type,
        len: u32,
        is_scalable: bool,
    },
    /// A literal struct has no name, and an opaque one no fields.
    Struct {
        name: Option<String>,
        fields: Option<Vec<Type>>,
        is_packed: bool,
    },
    Function {
        result: Type,
        params: Vec<Type>,
        is_variadic: bool,
    },
    Token,
    Metadata,
    /// A type of one target, such as `x86_amx`.
    Other,
}

/// In the order of [`FloatFormat`].
const FLOAT_KINDS: [ir::FloatKind; 7] = {
    use ir::FloatKind::*;
    [Half, BFloat, Single, Double, X87, Quad, PpcDoubleDouble]
};

fn fixed(size: Option<u64>) -> Result<u64> {
    size.ok_or_else(|| Error::new("the type has no fixed size"))
}

/// # Types
impl Module {
    /// An integer type of so many bits.
    pub fn int_type(&self, bits: u32) -> Result<Type> {
        require((1..=ir::Type::MAX_INT_WIDTH).contains(&bits), "no integer type has this width")?;
        Ok(self.type_handle(ir::Type::int(bits)))
    }

    /// The IEEE 754 type of 16, 32, 64 or 128 bits.
    pub fn float_type(&self, bits: u32) -> Result<Type> {
        use ir::FloatKind::{Double, Half, Quad, Single};
        let kind = [Half, Single, Double, Quad].into_iter().find(|kind| kind.bits() == bits);
        Ok(self.type_handle(ir::Type::float(kind.ok_or_else(|| Error::new("no float type has this width"))?)))
    }

    /// `[len x element]`
    pub fn array_type(&mut self, element: Type, len: u64) -> Result<Type> {
        let element = self.check_sized(element)?;
        self.nest(self.ir.array_type(element, len))
    }

    /// `<len x element>`, of integers, floats or pointers.
    pub fn vector_type(&mut self, element: Type, len: u32) -> Result<Type> {
        let element = self.check_type(element)?;
        let is_scalar = element.is_int() || element.is_float() || element.is_ptr();
        require(is_scalar && len > 0, "a vector holds one or more integers, floats or pointers")?;
        self.nest(self.ir.vector_type(element, len, false))
    }

    /// `{ fields }`
    pub fn struct_type(&mut self, fields: &[Type]) -> Result<Type> {
        self.nest(self.ir.struct_type(&self.check_all_sized(fields)?, false))
    }

    /// `<{ fields }>`, without padding.
    pub fn packed_struct_type(&mut self, fields: &[Type]) -> Result<Type> {
        self.nest(self.ir.struct_type(&self.check_all_sized(fields)?, true))
    }

    /// A new struct with a name. It is opaque until [`Module::set_fields`].
    pub fn add_struct(&mut self, name: &str) -> Result<Type> {
        require(!name.is_empty(), "the struct needs a name")?;
        let symbol = self.ir.sym(super::edit::check_name(name)?);
        if self.named_struct(name).is_some() {
            return Err(Error::new(format_args!("the name %{name} is taken")));
        }
        let ty = self.ir.named_struct_type(symbol);
        self.structs.get_mut().expect("the structs have been looked at").insert(symbol, ty);
        Ok(self.type_handle(ty))
    }

    /// The struct of this name, which is given without its `%`.
    pub fn named_struct(&self, name: &str) -> Option<Type> {
        let structs = self.structs.get_or_init(|| self.ir.named_struct_types().collect());
        structs.get(&self.ir.sym(name)).filter(|_| !name.is_empty()).map(|&ty| self.type_handle(ty))
    }

    /// Gives an opaque struct its fields, once.
    pub fn set_fields(&mut self, opaque: Type, fields: &[Type], is_packed: bool) -> Result<()> {
        let (ty, fields) = (self.check_type(opaque)?, self.check_all_sized(fields)?);
        let is_opaque = matches!(self.ir.kind(ty), ir::TypeKind::Struct(data) if data.is_opaque());
        require(is_opaque, "the type is not an opaque struct")?;
        let depth = self.depth_around(fields.iter().copied())?;
        self.ir.set_struct_body(ty, &fields, is_packed);
        self.type_depths.insert(ty, depth);
        self.is_edited = true;
        Ok(())
    }

    /// `<vscale x len x element>`
    pub fn scalable_vector_type(&mut self, element: Type, len: u32) -> Result<Type> {
        self.vector_type(element, len)?;
        self.nest(self.ir.vector_type(self.check_type(element)?, len, true))
    }

    /// A float type of any format.
    pub fn float_format_type(&self, format: impl Keyword<FloatFormat>) -> Result<Type> {
        Ok(self.type_handle(ir::Type::float(FLOAT_KINDS[member(format)? as usize])))
    }

    /// `ptr addrspace(N)`
    pub fn pointer_type(&self, address_space: u32) -> Result<Type> {
        require(address_space < 1 << 24, "an address space has 24 bits")?;
        Ok(self.type_handle(ir::Type::ptr(address_space)))
    }

    /// The integer type that is as wide as `ptr`.
    pub fn pointer_sized_int_type(&self) -> Type {
        self.type_handle(ir::Type::int(self.ir.layout.pointer_bits(0)))
    }

    /// The type of a function, as an indirect call needs it.
    pub fn function_type(&self, result: Type, params: &[Type], is_variadic: bool) -> Result<Type> {
        let passed =
            |ty| if [Type::TOKEN, Type::METADATA].contains(&ty) { self.check_type(ty) } else { self.check_sized(ty) };
        let result = if result == Type::TOKEN { ir::Type::TOKEN } else { self.check_result(result)? };
        let params = params.iter().copied().map(passed).collect::<Result<Vec<_>>>()?;
        Ok(self.type_handle(self.ir.function_type(result, &params, is_variadic)))
    }

    /// What a type is made of.
    pub fn type_kind(&self, ty: Type) -> Result<TypeKind> {
        let all = |types: &[ir::Type]| types.iter().map(|&ty| self.type_handle(ty)).collect();
        Ok(match self.ir.kind(self.check_type(ty)?) {
            ir::TypeKind::Void => TypeKind::Void,
            ir::TypeKind::Token => TypeKind::Token,
            ir::TypeKind::Metadata => TypeKind::Metadata,
            ir::TypeKind::Int(bits) => TypeKind::Int { bits },
            ir::TypeKind::Float(kind) => {
                TypeKind::Float(FloatFormat::ALL[FLOAT_KINDS.iter().take_while(|&&other| other != kind).count()])
            }
            ir::TypeKind::Ptr { address_space } => TypeKind::Pointer { address_space },
            ir::TypeKind::Array { element, len } => TypeKind::Array { element: self.type_handle(element), len },
            ir::TypeKind::Vector { element, len, scalable } => {
                TypeKind::Vector { element: self.type_handle(element), len, is_scalable: scalable }
            }
            ir::TypeKind::Struct(data) => TypeKind::Struct {
                name: data.name.map(|name| self.string(name)),
                fields: (!data.is_opaque()).then(|| all(data.fields())),
                is_packed: data.is_packed(),
            },
            ir::TypeKind::Function(data) => TypeKind::Function {
                result: self.type_handle(data.result),
                params: all(&data.params),
                is_variadic: data.variadic,
            },
            ir::TypeKind::Label | ir::TypeKind::X86Amx | ir::TypeKind::X86Mmx | ir::TypeKind::Target(_) => {
                TypeKind::Other
            }
        })
    }
}

/// # Layout
///
/// Sizes are in bytes unless the name says otherwise. A type that is opaque or scalable has none.
impl Module {
    /// What C's `sizeof` gives: the distance between the elements of an array.
    pub fn size_of(&self, ty: Type) -> Result<u64> {
        fixed(self.ir.alloc_size(self.check_sized(ty)?))
    }

    /// What a store may write: 10 for `x86_fp80`.
    pub fn store_size_of(&self, ty: Type) -> Result<u64> {
        fixed(self.ir.store_size(self.check_sized(ty)?))
    }

    /// The bits of a value: 1 for `i1`.
    pub fn bit_size_of(&self, ty: Type) -> Result<u64> {
        fixed(self.ir.bit_size(self.check_sized(ty)?))
    }

    /// The alignment that the ABI requires.
    pub fn align_of(&self, ty: Type) -> Result<u64> {
        fixed(self.ir.abi_align(self.check_sized(ty)?).map(ir::Align::bytes))
    }

    /// The alignment that the target prefers.
    pub fn preferred_align_of(&self, ty: Type) -> Result<u64> {
        fixed(self.ir.preferred_align(self.check_sized(ty)?).map(ir::Align::bytes))
    }

    /// The offset of a field of a struct, or of an element of an array.
    pub fn offset_of(&self, ty: Type, index: u64) -> Result<u64> {
        let ty = self.check_sized(ty)?;
        require(ty.is_aggregate() && Some(index) < self.ir.member_count(ty), "the type has no member at this index")?;
        fixed(self.ir.member_offset(ty, index))
    }

    /// Whether the most significant byte comes first in memory.
    pub fn is_big_endian(&self) -> bool {
        self.ir.layout.big_endian
    }

    fn check_all_sized(&self, types: &[Type]) -> Result<Vec<ir::Type>> {
        types.iter().map(|&ty| self.check_sized(ty)).collect()
    }

    fn check_result(&self, ty: Type) -> Result<ir::Type> {
        if ty == Type::VOID { Ok(ir::Type::VOID) } else { self.check_sized(ty) }
    }

    pub(super) fn check_sized(&self, ty: Type) -> Result<ir::Type> {
        let ty = self.check_type(ty)?;
        require(self.ir.is_sized(ty), "the type has no size")?;
        Ok(ty)
    }

    /// Keeps types as shallow as the readers do, since the rest of the code recurses over them.
    fn depth_around(&self, parts: impl Iterator<Item = ir::Type>) -> Result<u32> {
        let depth = 1 + parts.filter_map(|part| self.type_depths.get(&part)).max().unwrap_or(&0);
        require(depth < inbounds_text::MAX_NESTING, "the type is nested too deeply").map(|()| depth)
    }

    fn nest(&mut self, ty: ir::Type) -> Result<Type> {
        let depth = self.depth_around(self.ir.type_parts(ty))?;
        self.type_depths.insert(ty, depth);
        Ok(self.type_handle(ty))
    }
}
