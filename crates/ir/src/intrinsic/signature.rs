//! Matching a function type against an intrinsic's signature, and the name that follows from the match.

use std::io::Write;

use smallvec::SmallVec;

use super::IntrinsicSpec;
use super::table::is_overload;
use crate::{Context, FloatKind, Type, TypeKind};

fn fits(context: &Context, pattern: &str, ty: Type, overloads: &[Type]) -> bool {
    let Some((relation, index)) = pattern.split_once('$') else {
        return match pattern {
            "I" => context.scalar_type(ty).is_int(),
            "F" => context.scalar_type(ty).is_float(),
            "V" => ty.is_vector(),
            "P" => ty.is_ptr(),
            "A" => true,
            "ptr" => ty.is_ptr() && context.pointer_space(ty) == 0,
            "token" => ty == Type::TOKEN,
            "metadata" => ty == Type::METADATA,
            "double" => ty == Type::float(FloatKind::Double),
            _ => ty.int_width() == Some(pattern[1..].parse().expect("an integer type")),
        };
    };
    let model = overloads[index.parse::<usize>().expect("the number of an overloaded type")];
    match (relation, context.kind(model)) {
        ("", _) => ty == model,
        ("mask", _) => ty == context.with_scalar_type(model, Type::I1),
        ("element", TypeKind::Vector { element, .. }) => ty == element,
        ("pointers", TypeKind::Vector { .. }) => {
            let pointer = context.scalar_type(ty);
            pointer.is_ptr() && ty == context.with_scalar_type(model, pointer)
        }
        (part, TypeKind::Vector { element, len, scalable }) => {
            let parts: u32 = part.trim_start_matches("part").parse().expect("a number of parts");
            len % parts == 0 && ty == context.vector_type(element, len / parts, scalable)
        }
        _ => false,
    }
}

impl IntrinsicSpec {
    /// The overloaded types of a declaration, or `None` if its type does not fit the intrinsic.
    pub fn overloads(&self, context: &Context, function_type: Type) -> Option<SmallVec<[Type; 4]>> {
        let signature = context.signature(function_type);
        let result_count = self.result_patterns().count();
        let results = match (result_count, context.kind(signature.result)) {
            (0, TypeKind::Void) => &[],
            (1, _) => std::slice::from_ref(&signature.result),
            (2.., TypeKind::Struct(data)) if data.name.is_none() && !data.is_packed() => data.fields(),
            _ => return None,
        };
        if (results.len(), signature.params.len(), signature.variadic)
            != (result_count, self.param_count(), self.is_variadic())
        {
            return None;
        }
        let mut pairs =
            self.result_patterns().chain(self.param_patterns()).zip(results.iter().chain(&signature.params));
        let overloads: SmallVec<_> = pairs.clone().filter(|pair| is_overload(pair.0)).map(|pair| *pair.1).collect();
        pairs.all(|(pattern, &ty)| fits(context, pattern, ty, &overloads)).then_some(overloads)
    }

    /// The full name of a declaration, or `None` if its type does not fit the intrinsic.
    pub fn name_for(&self, context: &Context, function_type: Type) -> Option<Vec<u8>> {
        let mut name = format!("llvm.{}", self.stem).into_bytes();
        for ty in self.overloads(context, function_type)? {
            name.push(b'.');
            mangle(context, ty, &mut name);
        }
        Some(name)
    }
}

/// Appends a type as it is spelt in the name of an intrinsic.
pub fn mangle(context: &Context, ty: Type, out: &mut Vec<u8>) {
    let numbered = |out: &mut Vec<u8>, prefix: &str, number: u64| write!(out, "{prefix}{number}").expect("memory");
    match context.kind(ty) {
        TypeKind::Void => out.extend(b"isVoid"),
        TypeKind::Label => out.extend(b"label"),
        TypeKind::Metadata => out.extend(b"Metadata"),
        TypeKind::Token => out.extend(b"token"),
        TypeKind::X86Amx => out.extend(b"x86amx"),
        TypeKind::X86Mmx => out.extend(b"x86mmx"),
        TypeKind::Int(width) => numbered(out, "i", width.into()),
        TypeKind::Float(FloatKind::BFloat) => out.extend(b"bf16"),
        TypeKind::Float(FloatKind::PpcDoubleDouble) => out.extend(b"ppcf128"),
        TypeKind::Float(kind) => numbered(out, "f", kind.bits().into()),
        TypeKind::Ptr { address_space } => {
            numbered(out, "p", address_space.into());
            context.pointee(ty).into_iter().for_each(|pointee| mangle(context, pointee, out));
        }
        TypeKind::Array { element, len } => {
            numbered(out, "a", len);
            mangle(context, element, out);
        }
        TypeKind::Vector { element, len, scalable } => {
            numbered(out, if scalable { "nxv" } else { "v" }, len.into());
            mangle(context, element, out);
        }
        TypeKind::Struct(data) => {
            if let Some(name) = data.name {
                out.extend(b"s_".iter().chain(context.text(name)));
            } else {
                out.extend(b"sl_");
                data.fields().iter().for_each(|&field| mangle(context, field, out));
            }
            out.push(b's');
        }
        TypeKind::Function(data) => {
            out.extend(b"f_");
            std::iter::once(&data.result).chain(&data.params).for_each(|&part| mangle(context, part, out));
            out.extend(if data.variadic { &b"varargf"[..] } else { b"f" });
        }
        TypeKind::Target(data) => {
            out.extend(b"t".iter().chain(context.text(data.name)));
            for &part in &data.types {
                out.push(b'_');
                mangle(context, part, out);
            }
            data.ints.iter().for_each(|&int| numbered(out, "_", int.into()));
            out.push(b't');
        }
    }
}
