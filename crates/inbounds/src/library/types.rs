//! Making types and constants.

use inbounds_ir as ir;

use super::error::require;
use super::{Error, Module, Result, Type, Value};

/// # Types and constants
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
        let fields = fields.iter().map(|&field| self.check_sized(field)).collect::<Result<Vec<_>>>()?;
        self.nest(self.ir.struct_type(&fields, false))
    }

    /// An integer constant: `value`, sign-extended or truncated to the type.
    pub fn const_int(&self, ty: Type, value: i64) -> Result<Value> {
        let ty = self.check_type(ty)?;
        require(ty.is_int(), "an integer constant needs an integer type")?;
        Ok(self.constant_handle(self.ir.int(ty, value)))
    }

    /// The constant of a float type that is nearest to `value`.
    pub fn const_float(&self, ty: Type, value: f64) -> Result<Value> {
        let kind =
            self.check_type(ty)?.float_kind().ok_or_else(|| Error::new("a float constant needs a float type"))?;
        Ok(self.constant_handle(self.ir.const_float(ir::Float::from_f64(kind, value))))
    }

    /// The constant whose bits are all zero, such as `null` or `zeroinitializer`.
    pub fn const_zero(&self, ty: Type) -> Result<Value> {
        Ok(self.constant_handle(self.ir.zero(self.check_sized(ty)?)))
    }

    /// An array of `i8`. No zero is added at its end.
    pub fn const_bytes(&self, bytes: &[u8]) -> Value {
        self.constant_handle(self.ir.bytes(bytes))
    }

    /// The poison of a type, which is what a struct or a vector is built up from.
    pub fn const_poison(&self, ty: Type) -> Result<Value> {
        Ok(self.constant_handle(self.ir.poison(self.check_sized(ty)?)))
    }

    /// A constant struct, array or vector, from all of its members.
    pub fn const_aggregate(&self, ty: Type, members: &[Value]) -> Result<Value> {
        let ty = self.check_sized(ty)?;
        let member = |(index, &member): (u64, &Value)| {
            let fits = Some(self.check_type(self.type_of(member)?)?) == self.ir.member_type(ty, index);
            let is_assembly = matches!(self.ir.constant(member.id), Some(ir::Constant::InlineAsm(_)));
            require(
                fits && member.id.is_constant() && !is_assembly,
                "each member must be a constant of its place's type",
            )
            .map(|()| member.id)
        };
        let members = (0..).zip(members).map(member).collect::<Result<Vec<_>>>()?;
        require(self.ir.member_count(ty) == Some(members.len() as u64), "the type has another number of members")?;
        Ok(self.constant_handle(self.ir.aggregate(ty, &members)))
    }

    pub(super) fn check_result(&self, ty: Type) -> Result<ir::Type> {
        if ty == Type::VOID { Ok(ir::Type::VOID) } else { self.check_sized(ty) }
    }

    pub(super) fn check_sized(&self, ty: Type) -> Result<ir::Type> {
        let ty = self.check_type(ty)?;
        require(self.ir.is_sized(ty), "the type has no size")?;
        Ok(ty)
    }

    /// Keeps types as shallow as the readers do, since the rest of the code recurses over them.
    fn nest(&mut self, ty: ir::Type) -> Result<Type> {
        let depth = 1 + self.ir.type_parts(ty).filter_map(|part| self.type_depths.get(&part)).max().unwrap_or(&0);
        require(depth < inbounds_text::MAX_NESTING, "the type is nested too deeply")?;
        self.type_depths.insert(ty, depth);
        Ok(self.type_handle(ty))
    }
}
