//! Intrinsics fix some pointees, and have the others in their names.

use inbounds_ir::{GlobalId, IntrinsicSpec, Sym, Type, mangle_type};

use super::Typer;
use crate::Map;

fn stem(name: &[u8]) -> Option<&'static str> {
    IntrinsicSpec::find(name).map(|spec| spec.stem)
}

impl Typer<'_> {
    /// The type that an intrinsic has when nothing else is known.
    fn intrinsic_type(&mut self, id: GlobalId) -> Type {
        let m = self.source;
        let signature = m.signature(self.ty(m.global(id).value_type));
        let (mut result, mut params) = (signature.result, signature.params.to_vec());
        let (bytes, nothing) = (m.typed_pointer(Type::I8, 0), m.struct_type(&[], false));
        let first = params.first().copied().unwrap_or(result);
        let fixed: &[(usize, Type)] = match stem(m.name(id)).unwrap_or_default() {
            "masked.load" | "vp.load" => &[(0, result)],
            "masked.store" | "vp.store" => &[(1, first)],
            "masked.gather" | "vp.gather" | "masked.expandload" | "matrix.column.major.load" => {
                &[(0, m.scalar_type(result))]
            }
            "masked.scatter" | "vp.scatter" | "masked.compressstore" | "matrix.column.major.store" => {
                &[(1, m.scalar_type(first))]
            }
            _ if m.name(id) == b"llvm.x86.mmx.movnt.dq" => &[(0, Type::X86_MMX)],
            "invariant.end" => &[(0, nothing)],
            "invariant.start" => {
                result = self.pointing_to(result, nothing);
                &[]
            }
            "gcroot"
            | "objc.destroyWeak"
            | "objc.initWeak"
            | "objc.loadWeak"
            | "objc.loadWeakRetained"
            | "objc.storeStrong"
            | "objc.storeWeak" => &[(0, bytes)],
            "objc.copyWeak" | "objc.moveWeak" => &[(0, bytes), (1, bytes)],
            "stackprotector" | "gcread" => &[(1, bytes)],
            "gcwrite" => &[(2, bytes)],
            _ => &[],
        };
        for &(index, pointee) in fixed {
            if let Some(param) = params.get_mut(index).filter(|param| m.scalar_type(**param).is_ptr()) {
                *param = self.pointing_to(*param, pointee);
            }
        }
        m.function_type(result, &params, signature.variadic)
    }

    /// The name of the opaque intrinsic `id` when it has the type `ty`.
    fn intrinsic_name(&self, id: GlobalId, ty: Type) -> Sym {
        let (m, name) = (self.source, self.source.name(id));
        let spec =
            IntrinsicSpec::find(name).filter(|spec| spec.name_for(m, m.global(id).value_type).as_deref() == Some(name));
        if let Some(typed) = spec.and_then(|spec| spec.name_for(m, ty)) {
            return m.sym(typed);
        }
        // An old signature, or a target's: each pointer in the name is the next of that shape in the type.
        let mut pointers = m.type_parts(ty).zip(m.type_parts(m.global(id).value_type)).collect::<Vec<_>>().into_iter();
        let mangled = |ty| {
            let mut text = Vec::new();
            mangle_type(m, ty, &mut text);
            text
        };
        let retyped = |part: &[u8]| {
            let mut rest = pointers.clone();
            let found = rest.find(|&(_, opaque)| m.scalar_type(opaque).is_ptr() && mangled(opaque) == part);
            found.map_or_else(
                || part.to_vec(),
                |(typed, _)| {
                    pointers = rest;
                    mangled(typed)
                },
            )
        };
        m.sym(name.split(|&byte| byte == b'.').map(retyped).collect::<Vec<_>>().join(&b'.'))
    }

    /// The declaration of the opaque intrinsic `id` with the type `ty`. A name that is taken decides the type.
    pub(super) fn intrinsic_variant(&mut self, id: GlobalId, ty: Type) -> GlobalId {
        if self.m.global(id).value_type == ty {
            return id;
        }
        let name = self.intrinsic_name(id, ty);
        self.m.lookup(name).unwrap_or_else(|| {
            let mut variant = self.m.global(id).clone();
            (variant.name, variant.value_type) = (name, ty);
            self.m.add_global(variant)
        })
    }

    pub(super) fn declare_intrinsics(&mut self) {
        let (m, written) = (self.source, self.written.clone());
        let mut by_type: Map<Type, Vec<(Sym, Type)>> = Map::default();
        for &(_, name, ty) in &written.intrinsics {
            by_type.entry(self.eraser.ty(m, ty)).or_default().push((name, ty));
        }
        let is_intrinsic = |id: &GlobalId| {
            m.global(*id).as_function().is_some_and(|info| info.intrinsic.is_some() && !info.is_defined)
        };
        for id in m.globals().iter().copied().filter(is_intrinsic) {
            let is_variant = |&&(name, ty): &&(Sym, Type)| match stem(m.name(id)) {
                Some(known) => {
                    stem(m.text(name)) == Some(known)
                        && (m.text(name) != m.name(id) || self.intrinsic_name(id, ty) == name)
                }
                None => name == m.global(id).name,
            };
            let variants = by_type.get(&m.global(id).value_type).into_iter().flatten();
            let variants: Vec<Type> = variants.filter(is_variant).map(|variant| variant.1).collect();
            let ty = variants.first().copied().unwrap_or_else(|| self.intrinsic_type(id));
            let name = self.intrinsic_name(id, ty);
            self.m.global_mut(id).value_type = ty;
            if self.m.lookup(name).is_none() {
                self.m.rename(id, name);
            }
            variants.into_iter().for_each(|ty| _ = self.intrinsic_variant(id, ty));
        }
    }

    /// Upgrading moved the intrinsics to the end. This puts those back whose names are as they were.
    pub(super) fn order_intrinsics(&mut self) {
        let (m, count) = (&self.m, self.written.globals.len());
        let by_name: Map<Sym, usize> = self.written.intrinsics.iter().map(|entry| (entry.1, entry.0.index())).collect();

        let place = |&id: &GlobalId| {
            let written = by_name.get(&m.global(id).name);
            (id, written.copied().unwrap_or(id.index().min(count)))
        };
        let places: Map<GlobalId, usize> = m.globals().iter().map(place).collect();
        self.m.sort_globals_by_key(|id| places[&id]);
    }
}
