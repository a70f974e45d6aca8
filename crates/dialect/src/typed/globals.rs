//! The types of globals, and the attributes that must agree with a pointee.

use inbounds_ir::{Attr, AttrKind, AttrList, AttrSet, GlobalId, GlobalKind, Release, Type};

use super::Typer;
use super::wishes::Slot;
use crate::rewrite;

impl Typer<'_> {
    pub(super) fn globals(&mut self) {
        let source = self.source;
        let (aliases, objects): (Vec<GlobalId>, Vec<_>) =
            source.globals().iter().partition(|&&id| matches!(source.global(id).kind, GlobalKind::Alias(_)));
        for &id in objects.iter().chain(&aliases) {
            self.m.global_mut(id).value_type = self.global_type(id);
        }
        let written = self.written.clone();
        for &id in source.globals() {
            let mut global = self.m.global(id).clone();
            let (ty, own) = (global.value_type, self.m.constant_type(id.into()));
            let wanted = match &mut global.kind {
                GlobalKind::Variable(_) => Some(ty),
                GlobalKind::Alias(_) => Some(own),
                GlobalKind::IFunc(_) => Some(self.pointing_to(own, source.function_type(own, &[], false))),
                GlobalKind::Function(info) => {
                    info.attrs = self.attributes(info.attrs, &source.signature(ty).params);
                    None
                }
                GlobalKind::Erased => None,
            };
            for (index, operand) in global.operands_mut().enumerate() {
                let value = self.as_written(written.globals.get(&id).and_then(|entry| entry.1.get(index)), *operand);
                *operand = match wanted {
                    Some(wanted) => self.constant_as(value, wanted),
                    None => self.constant(value),
                };
            }
            *self.m.global_mut(id) = global;
        }
        self.declare_intrinsics();
    }

    fn global_type(&mut self, id: GlobalId) -> Type {
        let (m, written) = (self.source, self.written.globals.get(&id).map(|entry| entry.0));
        let (global, written) = (m.global(id), self.fitting(written, m.global(id).value_type));
        let ty = global.value_type;
        match &global.kind {
            GlobalKind::Function(info) => {
                let guess = written.unwrap_or_else(|| {
                    let signature = m.signature(ty);
                    let param = |(index, &ty)| self.votes.refine(m, Slot::Param(id, index), ty);
                    let params: Vec<Type> = signature.params.iter().enumerate().map(param).collect();
                    let result = self.votes.refine(m, Slot::Result(id), signature.result);
                    self.ty(m.function_type(result, &params, signature.variadic))
                });
                self.agreeing_signature(guess, info.attrs)
            }
            _ if let Some(written) = written => written,
            GlobalKind::Alias(target) => {
                let of_target = target.as_global().map(|target| self.m.global(target).value_type);
                let guess = self.fitting(of_target, ty).unwrap_or(ty);
                self.ty(guess)
            }
            _ if matches!(m.name(id), b"llvm.global_ctors" | b"llvm.global_dtors") && ty.is_array() => {
                let mut fields: Vec<Type> =
                    m.member_type(ty, 0).into_iter().flat_map(|entry| m.type_parts(entry)).collect();
                if let Some(constructor) = fields.get_mut(1) {
                    *constructor = self.pointing_to(*constructor, m.function_type(Type::VOID, &[], false));
                }
                self.ty(m.array_type(m.struct_type(&fields, false), m.member_count(ty).unwrap_or(0)))
            }
            _ => self.ty(self.votes.refine(m, Slot::Variable(id), ty)),
        }
    }

    /// `ty`, or a pointer to the type that the attributes name if it points to another.
    pub(super) fn agreeing(&mut self, ty: Type, set: AttrSet) -> Type {
        let attrs = self.source.attrs(set);
        let named =
            attrs.all().iter().find_map(|attr| if let Attr::Type(_, named) = attr { Some(*named) } else { None });
        match named.or(attrs.has(AttrKind::SwiftError).then_some(Type::PTR)) {
            Some(named) if ty.is_ptr() && self.fitting(self.pointee(ty), named).is_none() => {
                let pointee = self.ty(named);
                self.pointing_to(ty, pointee)
            }
            _ => ty,
        }
    }

    pub(super) fn agreeing_signature(&mut self, ty: Type, attrs: AttrList) -> Type {
        let m = self.source;
        let (signature, sets) = (m.signature(ty), m.attr_sets(attrs));
        let params: Vec<_> =
            signature.params.iter().enumerate().map(|(at, &ty)| self.agreeing(ty, sets.param(at))).collect();
        if *params == *signature.params { ty } else { m.function_type(signature.result, &params, signature.variadic) }
    }

    /// Attributes that name the pointees of `params`.
    pub(super) fn attributes(&mut self, list: AttrList, params: &[Type]) -> AttrList {
        let m = self.source;
        let typed = rewrite::map_attribute_types(m, list, |index, ty| {
            params.get(index).and_then(|&param| m.pointee(param)).unwrap_or_else(|| self.ty(ty))
        });
        let has_element_type = |&set: &AttrSet| m.attrs(set).has(AttrKind::ElementType);
        if m.output_dialect.release >= Release::v(14) || !m.attr_sets(typed).params.iter().any(has_element_type) {
            return typed;
        }
        m.edit_attr_list(typed, |sets| {
            sets.params.iter_mut().for_each(|set| *set = m.without_attrs(*set, &[AttrKind::ElementType]));
        })
    }
}
