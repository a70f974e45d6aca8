//! Constants. Each has exactly one representation, so equal constants are equal handles.

use crate::value::tag;
use crate::{Context, Float, GlobalId, Int, Operation, Sym, Type, TypeKind, Value};

/// A view of a constant.
#[derive(Clone, Debug)]
pub enum Constant<'a> {
    Int(Int),
    Float(Float),
    /// `null`, `none` or `zeroinitializer`. A scalar zero is an `Int` or a `Float`.
    Zero,
    Undef,
    Poison,
    Global(GlobalId),
    /// A struct, an array or a vector that has no shorter form below.
    Aggregate(&'a [Value]),
    /// An array of `i8`.
    Bytes(&'a [u8]),
    /// A vector with one value in every lane.
    Splat(Value),
    Expr(&'a ConstExpr),
    InlineAsm(&'a InlineAsm),
    /// The block of `function` whose [`crate::Function::address_label`] is `label`.
    BlockAddress {
        function: GlobalId,
        label: Sym,
    },
    DsoLocalEquivalent(GlobalId),
    NoCfi(GlobalId),
    /// Pointer, key, discriminator, address discriminator and deactivation symbol, as far as they are given.
    PtrAuth(&'a [Value]),
}

/// An instruction on constants. Its operands are laid out as the instruction's are.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct ConstExpr {
    pub operation: Operation,
    pub operands: Box<[Value]>,
    pub in_range: Option<(Int, Int)>,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct InlineAsm {
    pub text: Sym,
    pub constraints: Sym,
    pub side_effects: bool,
    pub align_stack: bool,
    pub intel_dialect: bool,
    pub can_unwind: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum StoredConstant {
    Int(Int),
    Float(Box<Float>),
    Zero,
    Undef,
    Poison,
    Aggregate(Box<[Value]>),
    Bytes(Box<[u8]>),
    Splat(Value),
    Expr(Box<ConstExpr>),
    InlineAsm(InlineAsm),
    BlockAddress(GlobalId, Sym),
    DsoLocalEquivalent(GlobalId),
    NoCfi(GlobalId),
    PtrAuth(Box<[Value]>),
}

impl Context {
    fn stored(&self, tag: u32, ty: Type, constant: StoredConstant) -> Value {
        Value::new(tag, self.constants.intern((ty, constant)))
    }

    #[inline]
    pub(crate) fn stored_entry(&self, value: Value) -> Option<&(Type, StoredConstant)> {
        (tag::CONSTANT..=tag::POISON).contains(&value.tag()).then(|| self.constants.get(value.payload()))
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<Constant<'_>> {
        if let Some((ty, small)) = value.decode_small_int() {
            return Some(Constant::Int(Int::from_i64(ty.int_width()?, small)));
        }
        if let Some(global) = value.as_global() {
            return Some(Constant::Global(global));
        }
        Some(match &self.stored_entry(value)?.1 {
            StoredConstant::Int(int) => Constant::Int(int.clone()),
            StoredConstant::Float(float) => Constant::Float(**float),
            StoredConstant::Zero => Constant::Zero,
            StoredConstant::Undef => Constant::Undef,
            StoredConstant::Poison => Constant::Poison,
            StoredConstant::Aggregate(members) => Constant::Aggregate(members),
            StoredConstant::Bytes(bytes) => Constant::Bytes(bytes),
            StoredConstant::Splat(lane) => Constant::Splat(*lane),
            StoredConstant::Expr(expr) => Constant::Expr(expr),
            StoredConstant::InlineAsm(asm) => Constant::InlineAsm(asm),
            &StoredConstant::BlockAddress(function, label) => Constant::BlockAddress { function, label },
            StoredConstant::DsoLocalEquivalent(global) => Constant::DsoLocalEquivalent(*global),
            StoredConstant::NoCfi(global) => Constant::NoCfi(*global),
            StoredConstant::PtrAuth(parts) => Constant::PtrAuth(parts),
        })
    }

    #[inline]
    pub fn const_int(&self, int: Int) -> Value {
        if let Some(small) = int.to_i64().and_then(|value| Value::encode_small_int(int.width(), value)) {
            return small;
        }
        let tag = if int.is_zero() { tag::ZERO } else { tag::CONSTANT };
        self.stored(tag, Type::int(int.width()), StoredConstant::Int(int))
    }

    /// `value`, sign-extended or truncated to an integer type, in every lane if the type is a vector.
    #[inline]
    pub fn int(&self, ty: Type, value: i64) -> Value {
        let width = self.scalar_type(ty).int_width().expect("an integer type");
        self.int_like(ty, Int::from_i64(width, value))
    }

    /// `int`, in every lane if `ty` is a vector.
    #[inline]
    pub fn int_like(&self, ty: Type, int: Int) -> Value {
        self.splat(ty, self.const_int(int))
    }

    pub fn const_float(&self, float: Float) -> Value {
        let tag = if float.to_bits() == 0 { tag::ZERO } else { tag::CONSTANT };
        self.stored(tag, Type::float(float.kind()), StoredConstant::Float(Box::new(float)))
    }

    pub fn zero(&self, ty: Type) -> Value {
        match self.kind(ty) {
            TypeKind::Int(width) => self.const_int(Int::zero(width)),
            TypeKind::Float(kind) => self.const_float(Float::from_bits(kind, 0)),
            _ => self.stored(tag::ZERO, ty, StoredConstant::Zero),
        }
    }

    pub fn undef(&self, ty: Type) -> Value {
        self.stored(tag::UNDEF, ty, StoredConstant::Undef)
    }

    pub fn poison(&self, ty: Type) -> Value {
        self.stored(tag::POISON, ty, StoredConstant::Poison)
    }

    /// `lane` in every lane if `ty` is a vector, and otherwise `lane` itself.
    #[inline]
    pub fn splat(&self, ty: Type, lane: Value) -> Value {
        if !ty.is_vector() {
            return lane;
        }
        self.uniform(ty, &[lane]).unwrap_or_else(|| self.stored(tag::CONSTANT, ty, StoredConstant::Splat(lane)))
    }

    fn uniform(&self, ty: Type, members: &[Value]) -> Option<Value> {
        if members.iter().all(|member| member.is_zero()) {
            Some(self.zero(ty))
        } else if members.iter().all(|member| member.is_poison()) {
            Some(self.poison(ty))
        } else {
            members.iter().all(|member| member.is_undef()).then(|| self.undef(ty))
        }
    }

    /// A struct, an array or a fixed vector.
    pub fn aggregate(&self, ty: Type, members: &[Value]) -> Value {
        if let Some(uniform) = self.uniform(ty, members) {
            return uniform;
        }
        if ty.is_vector() && members.iter().all(|&member| member == members[0]) {
            return self.splat(ty, members[0]);
        }
        let byte =
            |member: &Value| member.decode_small_int().filter(|small| small.0 == Type::I8).map(|small| small.1 as u8);
        if ty.is_array()
            && let Some(bytes) = members.iter().map(byte).collect::<Option<Box<[u8]>>>()
        {
            return self.stored(tag::CONSTANT, ty, StoredConstant::Bytes(bytes));
        }
        self.stored(tag::CONSTANT, ty, StoredConstant::Aggregate(members.into()))
    }

    /// An array of `i8`.
    pub fn bytes(&self, bytes: &[u8]) -> Value {
        let ty = self.array_type(Type::I8, bytes.len() as u64);
        if bytes.iter().all(|&byte| byte == 0) {
            return self.zero(ty);
        }
        self.stored(tag::CONSTANT, ty, StoredConstant::Bytes(bytes.into()))
    }

    /// The expression as given, with no folding.
    pub fn const_expr(&self, expr: ConstExpr) -> Value {
        self.stored(tag::CONSTANT, expr.operation.ty, StoredConstant::Expr(Box::new(expr)))
    }

    pub fn inline_asm(&self, asm: InlineAsm) -> Value {
        self.stored(tag::CONSTANT, Type::PTR, StoredConstant::InlineAsm(asm))
    }

    pub fn block_address(&self, ty: Type, function: GlobalId, label: Sym) -> Value {
        self.stored(tag::CONSTANT, ty, StoredConstant::BlockAddress(function, label))
    }

    pub fn dso_local_equivalent(&self, ty: Type, global: GlobalId) -> Value {
        self.stored(tag::CONSTANT, ty, StoredConstant::DsoLocalEquivalent(global))
    }

    pub fn no_cfi(&self, ty: Type, global: GlobalId) -> Value {
        self.stored(tag::CONSTANT, ty, StoredConstant::NoCfi(global))
    }

    pub fn ptr_auth(&self, ty: Type, parts: &[Value]) -> Value {
        self.stored(tag::CONSTANT, ty, StoredConstant::PtrAuth(parts.into()))
    }

    /// The value of a scalar integer constant.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<Int> {
        if let Some((ty, small)) = value.decode_small_int() {
            return Some(Int::from_i64(ty.int_width()?, small));
        }
        match &self.stored_entry(value)?.1 {
            StoredConstant::Int(int) => Some(int.clone()),
            _ => None,
        }
    }

    /// The signed value of a scalar integer constant, if it fits.
    #[inline]
    pub fn as_i64(&self, value: Value) -> Option<i64> {
        match value.decode_small_int() {
            Some((_, small)) => Some(small),
            None => self.as_int(value)?.to_i64(),
        }
    }

    /// The unsigned value of a scalar integer constant, if it fits.
    #[inline]
    pub fn as_u64(&self, value: Value) -> Option<u64> {
        self.as_int(value)?.to_u64()
    }

    /// The constant in every lane of a vector constant; any other value is returned as it is.
    #[inline]
    pub fn splat_lane(&self, value: Value) -> Value {
        match self.stored_entry(value) {
            Some((_, StoredConstant::Splat(lane))) => *lane,
            Some((ty, StoredConstant::Zero)) if ty.is_vector() => self.zero(self.scalar_type(*ty)),
            _ => value,
        }
    }

    /// The value of an integer constant, or of each lane of a vector that has only one.
    #[inline]
    pub fn as_splat_int(&self, value: Value) -> Option<Int> {
        if value.is_local() { None } else { self.as_int(self.splat_lane(value)) }
    }

    pub fn as_float(&self, value: Value) -> Option<Float> {
        match &self.stored_entry(value)?.1 {
            StoredConstant::Float(float) => Some(**float),
            _ => None,
        }
    }

    #[inline]
    pub fn as_expr(&self, value: Value) -> Option<&ConstExpr> {
        match &self.stored_entry(value)?.1 {
            StoredConstant::Expr(expr) => Some(expr),
            _ => None,
        }
    }

    /// A member of a constant struct, array or vector. `None` if it is out of range or not known.
    pub fn member(&self, value: Value, index: u64) -> Option<Value> {
        let (ty, constant) = self.stored_entry(value)?;
        let len = match self.kind(*ty) {
            TypeKind::Vector { len, .. } => len.into(),
            _ => self.member_count(*ty)?,
        };
        let member = self.member_type(*ty, index).filter(|_| index < len)?;
        match constant {
            StoredConstant::Zero => Some(self.zero(member)),
            StoredConstant::Undef => Some(self.undef(member)),
            StoredConstant::Poison => Some(self.poison(member)),
            StoredConstant::Aggregate(members) => Some(members[index as usize]),
            StoredConstant::Bytes(bytes) => Some(self.int(Type::I8, bytes[index as usize].into())),
            StoredConstant::Splat(lane) => Some(*lane),
            _ => None,
        }
    }

    /// Whether a constant is a vector or has one among its parts, at any depth.
    pub fn involves_vector(&self, value: Value) -> bool {
        let mut found = self.stored_entry(value).is_some_and(|entry| entry.0.is_vector());
        self.for_each_part(value, |part| found = found || self.involves_vector(part));
        found
    }

    /// Calls `visit` on each constant that `value` is directly made of.
    pub fn for_each_part(&self, value: Value, mut visit: impl FnMut(Value)) {
        match self.stored_entry(value).map(|entry| &entry.1) {
            Some(StoredConstant::Aggregate(parts) | StoredConstant::PtrAuth(parts)) => {
                parts.iter().copied().for_each(visit)
            }
            Some(StoredConstant::Expr(expr)) => expr.operands.iter().copied().for_each(visit),
            Some(StoredConstant::Splat(lane)) => visit(*lane),
            Some(
                StoredConstant::BlockAddress(global, _)
                | StoredConstant::DsoLocalEquivalent(global)
                | StoredConstant::NoCfi(global),
            ) => visit((*global).into()),
            _ => {}
        }
    }
}
