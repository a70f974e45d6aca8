//! Types.

use inbounds_ir::{StructType, Type, TypeKind};

use super::writer::{Phrase, Writer};
use crate::keywords::{FLOAT_TYPES, name_of};

impl Writer<'_> {
    #[inline]
    pub fn ty(&mut self, ty: Type) {
        match ty {
            Type::PTR => self.out.text("ptr"),
            Type::I32 => self.out.text("i32"),
            Type::I64 => self.out.text("i64"),
            _ => self.other_type(ty),
        }
    }

    fn other_type(&mut self, ty: Type) {
        match ty.int_width() {
            Some(width) => self.enclosed("i", width, ""),
            None if ty.is_void() => self.out.text("void"),
            None => self.phrase(Phrase::Type(ty), |writer| writer.spell_type(ty)),
        }
    }

    fn spell_type(&mut self, ty: Type) {
        match self.module.kind(ty) {
            TypeKind::Void | TypeKind::Int(_) => self.other_type(ty),
            TypeKind::Label => self.out.text("label"),
            TypeKind::Metadata => self.out.text("metadata"),
            TypeKind::Token => self.out.text("token"),
            TypeKind::X86Amx => self.out.text("x86_amx"),
            TypeKind::X86Mmx => self.out.text("x86_mmx"),
            TypeKind::Float(kind) => self.out.text(name_of(FLOAT_TYPES, kind).unwrap_or_default()),
            TypeKind::Ptr { address_space } if let Some(pointee) = self.module.pointee(ty) => {
                self.ty(pointee);
                if address_space != 0 {
                    self.enclosed(" addrspace(", address_space, ")");
                }
                self.out.byte(b'*');
            }
            TypeKind::Ptr { address_space } => self.enclosed("ptr addrspace(", address_space, ")"),
            TypeKind::Array { element, len } => {
                self.enclosed("[", len, " x ");
                self.ty(element);
                self.out.byte(b']');
            }
            TypeKind::Vector { element, len, scalable } => {
                self.enclosed(if scalable { "<vscale x " } else { "<" }, len, " x ");
                self.ty(element);
                self.out.byte(b'>');
            }
            TypeKind::Struct(data) => match (data.name, self.survey.struct_numbers.get(&ty)) {
                (None, _) => self.struct_body(data),
                (_, Some(&number)) => self.enclosed("%", number, ""),
                (Some(name), _) if name.is_empty() => self.out.text("%?"),
                (Some(name), _) => {
                    self.out.byte(b'%');
                    self.out.name(self.module.text(name));
                }
            },
            TypeKind::Function(data) => {
                self.ty(data.result);
                self.out.text(" (");
                self.list(data.params.iter().copied(), Self::ty);
                self.close_params(data.params.len(), data.variadic);
            }
            TypeKind::Target(data) => {
                self.out.text("target(");
                self.out.string(self.module.text(data.name));
                for &part in &data.types {
                    self.out.text(", ");
                    self.ty(part);
                }
                data.ints.iter().for_each(|&int| self.enclosed(", ", int, ""));
                self.out.byte(b')');
            }
        }
    }

    pub fn close_params(&mut self, count: usize, variadic: bool) {
        self.out.text_if(variadic && count > 0, ", ");
        self.out.text_if(variadic, "...");
        self.out.byte(b')');
    }

    pub fn struct_body(&mut self, data: &StructType) {
        if data.is_opaque() {
            return self.out.text("opaque");
        }
        self.braced(data.is_packed(), data.fields(), Self::ty);
    }

    /// The fields of a struct type or constant.
    pub fn braced<T: Copy>(&mut self, packed: bool, fields: &[T], write: fn(&mut Self, T)) {
        self.out.text_if(packed, "<");
        self.out.text(if fields.is_empty() { "{" } else { "{ " });
        self.list(fields.iter().copied(), write);
        self.out.text(if fields.is_empty() { "}" } else { " }" });
        self.out.text_if(packed, ">");
    }
}
