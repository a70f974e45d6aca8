//! The properties of globals that a release lacks.

use inbounds_ir::{
    Align, AttrSet, ComdatKind, Constant, Global, GlobalId, GlobalKind, Module, Release, Sanitizer, Sym, ThreadLocal,
    UnnamedAddr,
};

use super::{Lowered, Lowering};

impl Lowering {
    pub(super) fn global(&mut self, m: &Module, id: GlobalId) -> Lowered<Global> {
        let (mut global, v, v3) = (m.global(id).clone(), Release::v, Release::v3);
        self.check_type(m, global.value_type)?;
        for operand in global.operands_mut() {
            *operand = self.constant(m, *operand)?;
        }
        self.needs_if(!global.partition.is_empty(), v(9), "a partition")?;
        self.needs_if(global.align.map(Align::bytes) > Some(self.max_align()), v(14), "so large an alignment")?;
        self.needs_if(
            global.comdat.is_some_and(|comdat| comdat.kind != ComdatKind::Any),
            v3(5),
            "this kind of comdat",
        )?;
        global.comdat = global.comdat.filter(|_| !self.before_3(5));
        global.dso_local &= !self.before(6);
        if global.unnamed_addr == UnnamedAddr::Local && self.before_3(9) {
            global.unnamed_addr = UnnamedAddr::No;
        }
        if global.thread_local != ThreadLocal::No && self.before_3(2) {
            global.thread_local = ThreadLocal::GeneralDynamic;
        }
        let mut metadata_since = v3(9);
        match &mut global.kind {
            GlobalKind::Function(info) => {
                info.attrs = self.attribute_list(m, info.attrs)?;
                self.check_convention(info.convention)?;
                self.needs_if(global.address_space != 0, v(8), "a function in an address space")?;
                self.needs_if(info.prefix.is_some() || info.prologue.is_some(), v3(6), "prefix or prologue data")?;
                metadata_since = if info.is_defined { v3(7) } else { v3(9) };
            }
            GlobalKind::Variable(variable) => {
                self.needs_if(variable.externally_initialized, v3(3), "'externally_initialized'")?;
                self.needs_if(!variable.code_model.is_empty(), v(18), "a variable's code model")?;
                if self.before(15) {
                    variable.sanitizer = Sanitizer::empty();
                }
                variable.attrs =
                    if self.before(5) { AttrSet::EMPTY } else { self.attribute_set(m, variable.attrs, true)? };
            }
            GlobalKind::IFunc(_) => {
                self.needs(v3(9), "an ifunc")?;
                metadata_since = v(22);
            }
            GlobalKind::Alias(_) if self.before_3(5) => {
                (global.unnamed_addr, global.thread_local) = (UnnamedAddr::No, ThreadLocal::No);
            }
            GlobalKind::Alias(_) | GlobalKind::Erased => {}
        }
        let is_declared_function = global.as_function().is_some_and(|info| !info.is_defined);
        // Declarations had no subprograms before call sites were described.
        global.metadata.retain(|entry| {
            self.release >= metadata_since && !(is_declared_function && entry.0 == Sym::DBG && self.before(9))
        });
        if self.before_3(5) && matches!(m.name(id), b"llvm.global_ctors" | b"llvm.global_dtors") {
            drop_associated_data(m, &mut global);
        }
        Ok(global)
    }
}

fn drop_associated_data(m: &Module, global: &mut Global) -> Option<()> {
    let entry = m.member_type(global.value_type, 0)?;
    let entry = m.struct_type(&[m.member_type(entry, 0)?, m.member_type(entry, 1)?], false);
    let ty = m.array_type(entry, m.member_count(global.value_type)?);
    let list = global.as_variable_mut()?.initializer.as_mut()?;
    let narrowed = |&old| Some(m.aggregate(entry, &[m.member(old, 0)?, m.member(old, 1)?]));
    *list = match m.constant(*list)? {
        Constant::Aggregate(entries) => m.aggregate(ty, &entries.iter().map(narrowed).collect::<Option<Vec<_>>>()?),
        _ => m.zero(ty),
    };
    global.value_type = ty;
    Some(())
}
