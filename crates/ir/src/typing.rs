//! The typing rules that instructions and constant expressions share. An `Err` says which rule is broken.

use crate::{Constant, Module, Opcode, Type, TypeKind, Value};

pub type Typed = (Type, Value);

fn lanes(module: &Module, ty: Type) -> Option<(u32, bool)> {
    if !ty.is_vector() {
        return None;
    }
    match module.kind(ty) {
        TypeKind::Vector { len, scalable, .. } => Some((len, scalable)),
        _ => None,
    }
}

fn scalar_bits(ty: Type) -> Option<u64> {
    let bits = ty.int_width().or(ty.float_kind().map(|kind| kind.bits())).or((ty == Type::X86_AMX).then_some(8192));
    bits.map(u64::from)
}

pub fn is_valid_cast(module: &Module, opcode: Opcode, from: Type, to: Type) -> bool {
    use Opcode::*;
    let a = module.scalar_type(from);
    let b = module.scalar_type(to);
    let shapes = [lanes(module, from), lanes(module, to)];
    if opcode == BitCast {
        let [(a_len, a_scalable), (b_len, b_scalable)] = shapes.map(|shape| shape.unwrap_or((1, false)));
        let total = |ty, len| scalar_bits(ty).map(|bits| bits * u64::from(len));
        let same_size = match a.is_ptr() {
            true => b.is_ptr() && module.pointer_space(a) == module.pointer_space(b) && a_len == b_len,
            false => total(a, a_len).is_some() && total(a, a_len) == total(b, b_len),
        };
        return (same_size && a_scalable == b_scalable) || (from == to && from.is_target());
    }
    shapes[0] == shapes[1]
        && match opcode {
            Trunc => a.is_int() && b.is_int() && a.int_width() > b.int_width(),
            ZExt | SExt => a.is_int() && b.is_int() && a.int_width() < b.int_width(),
            FpTrunc => a.is_float() && b.is_float() && scalar_bits(a) > scalar_bits(b),
            FpExt => a.is_float() && b.is_float() && scalar_bits(a) < scalar_bits(b),
            UiToFp | SiToFp => a.is_int() && b.is_float(),
            FpToUi | FpToSi => a.is_float() && b.is_int(),
            PtrToInt | PtrToAddr => a.is_ptr() && b.is_int(),
            IntToPtr => a.is_int() && b.is_ptr(),
            _ => a.is_ptr() && b.is_ptr() && module.pointer_space(a) != module.pointer_space(b),
        }
}

/// Whether an instruction with this result may have fast-math flags.
pub fn takes_fast_math(module: &Module, mut ty: Type) -> bool {
    if let TypeKind::Struct(data) = module.kind(ty) {
        match data.fields() {
            [first, rest @ ..] if data.name.is_none() && rest.iter().all(|field| field == first) => ty = *first,
            _ => return false,
        }
    } else {
        while let TypeKind::Array { element, .. } = module.kind(ty) {
            ty = element;
        }
    }
    module.scalar_type(ty).is_float()
}

/// Follows the indices of a `getelementptr` one by one.
pub struct GepWalk {
    indexed: Type,
    is_first: bool,
    pub result: Type,
}

impl GepWalk {
    #[inline]
    pub fn new(module: &Module, source: Type, base: Type) -> Result<GepWalk, &'static str> {
        match module.scalar_type(base).is_ptr() {
            true => Ok(GepWalk { indexed: source, is_first: true, result: base }),
            false => Err("the base of 'getelementptr' must be a pointer"),
        }
    }

    /// The type of the whole operation, after its last index.
    #[inline]
    pub fn finish(&self, module: &Module) -> Type {
        if !module.form.typed_pointers {
            return self.result;
        }
        let space = module.pointer_space(module.scalar_type(self.result));
        module.with_scalar_type(self.result, module.typed_pointer(self.indexed, space))
    }

    #[inline]
    pub fn step(&mut self, module: &Module, (ty, index): Typed) -> Result<(), &'static str> {
        let scalar = module.scalar_type(ty);
        if !scalar.is_int() {
            return Err("an index must be an integer");
        }
        if ty.is_vector() {
            if self.result.is_vector() && lanes(module, self.result) != lanes(module, ty) {
                return Err("the vectors of 'getelementptr' must have one length");
            }
            self.result = module.with_scalar_type(ty, module.scalar_type(self.result));
        }
        if std::mem::take(&mut self.is_first) {
            if self.indexed.is_struct()
                && module.bit_size(self.indexed).is_none()
                && module.type_parts(self.indexed).any(Type::is_scalable_vector)
            {
                return Err("'getelementptr' cannot index a struct that holds a scalable vector");
            }
            let is_sized = self.indexed.is_int() || module.is_sized(self.indexed);
            return if is_sized { Ok(()) } else { Err("'getelementptr' needs a type that has a size") };
        }
        let field = match self.indexed.is_struct() {
            true if scalar != Type::I32 || ty.is_scalable_vector() => None,
            true => module.as_u64(if ty.is_vector() { module.splat_lane(index) } else { index }),
            false => Some(0),
        };
        let member = field.and_then(|field| module.member_type(self.indexed, field));
        self.indexed = member.ok_or("this index selects no member; a struct's index is a constant 'i32'")?;
        Ok(())
    }
}

/// The result of `extractelement`, `insertelement` or `shufflevector`.
pub fn vector_operation(module: &Module, opcode: Opcode, operands: &[Typed]) -> Result<Type, &'static str> {
    match (opcode, operands) {
        (Opcode::ExtractElement, &[(vector, _), (index, _)]) if vector.is_vector() && index.is_int() => {
            Ok(module.scalar_type(vector))
        }
        (Opcode::ExtractElement, _) => Err("'extractelement' takes a vector and an integer"),
        (Opcode::InsertElement, &[(vector, _), (element, _), (index, _)])
            if vector.is_vector() && module.scalar_type(vector) == element && index.is_int() =>
        {
            Ok(vector)
        }
        (Opcode::InsertElement, _) => Err("'insertelement' takes a vector, an element of it and an integer"),
        (_, &[(first, _), (second, _), mask]) if first == second && is_shuffle_mask(module, first, mask) => {
            Ok(module.with_scalar_type(mask.0, module.scalar_type(first)))
        }
        _ => Err("'shufflevector' takes two vectors of one type and a constant mask of 'i32' that is in range"),
    }
}

fn is_shuffle_mask(module: &Module, source: Type, (ty, mask): Typed) -> bool {
    let (Some((len, scalable)), Some((_, mask_scalable))) = (lanes(module, source), lanes(module, ty)) else {
        return false;
    };
    let in_range =
        |lane: &Value| lane.is_undef_or_poison() || module.as_u64(*lane).is_some_and(|lane| lane < 2 * u64::from(len));
    module.scalar_type(ty) == Type::I32
        && scalable == mask_scalable
        && match module.constant(mask) {
            Some(Constant::Zero | Constant::Undef | Constant::Poison) => true,
            Some(Constant::Splat(lane)) => !scalable && in_range(&lane),
            Some(Constant::Aggregate(lanes)) => lanes.iter().all(in_range),
            _ => false,
        }
}

/// A mask says "any lane" with `poison`, though it may be written with `undef`.
pub fn canonical_mask(module: &Module, (ty, mask): Typed) -> Value {
    match module.constant(mask) {
        Some(Constant::Undef) => module.poison(ty),
        Some(Constant::Aggregate(lanes)) if lanes.iter().any(|lane| lane.is_undef()) => {
            let poisoned = |&lane: &Value| if lane.is_undef() { module.poison(Type::I32) } else { lane };
            module.aggregate(ty, &lanes.iter().map(poisoned).collect::<Vec<_>>())
        }
        _ => mask,
    }
}
