//! The records that declare globals.

use inbounds_ir::{Align, Comdat, Global, GlobalKind, Linkage, Sym, Value};

use super::numbering::Numbering;
use super::plan::{Plan, list_of};
use super::stream::Writer;
use crate::codes::{self, module::*, position};

pub fn alignment(align: Align) -> u64 {
    u64::from(align.log2()) + 1
}

fn linkage(linkage: Linkage) -> u64 {
    match linkage {
        Linkage::Weak | Linkage::WeakOdr | Linkage::LinkOnce | Linkage::LinkOnceOdr => {
            16 + position(&codes::LINKAGES[16..], linkage)
        }
        _ => position(&codes::LINKAGES, linkage),
    }
}

struct Declarer<'a> {
    plan: &'a Plan<'a>,
    out: &'a mut Writer,
    strings: Vec<u8>,
    sections: Numbering<Sym>,
    collectors: Numbering<Sym>,
    comdats: Numbering<Comdat>,
}

/// Returns the string table.
pub fn write(plan: &Plan, out: &mut Writer) -> Vec<u8> {
    let (strings, sections, collectors, comdats) = Default::default();
    let mut declarer = Declarer { plan, out, strings, sections, collectors, comdats };
    let globals = || plan.m.globals().iter().map(|&id| plan.m.global(id));
    globals().for_each(|global| declarer.define_names(global));
    globals().for_each(|global| declarer.declare(global));
    declarer.strings
}

impl Declarer<'_> {
    fn string(&mut self, text: Sym) -> [u64; 2] {
        let (offset, text) = (self.strings.len(), self.plan.m.text(text));
        self.strings.extend_from_slice(text);
        [if text.is_empty() { 0 } else { offset as u64 }, text.len() as u64]
    }

    fn define_names(&mut self, global: &Global) {
        let m = self.plan.m;
        if !global.section.is_empty() && self.sections.add(global.section) {
            self.out.text(SECTION, &[], m.text(global.section));
        }
        if let Some(info) = global.as_function().filter(|info| !info.gc.is_empty() && self.collectors.add(info.gc)) {
            self.out.text(GC, &[], m.text(info.gc));
        }
        if let Some(comdat) = global.comdat.filter(|&comdat| self.comdats.add(comdat)) {
            let [offset, len] = self.string(comdat.name);
            self.out.record(COMDAT, &[offset, len, position(codes::COMDAT_KINDS, comdat.kind) + 1]);
        }
    }

    fn declare(&mut self, global: &Global) {
        let (plan, m) = (self.plan, self.plan.m);
        let (name, partition) = (self.string(global.name), self.string(global.partition));
        let constant = |value: Option<Value>| value.map_or(0, |value| plan.constants.id(plan, value) + 1);
        let number = |names: &Numbering<Sym>, name: Sym| if name.is_empty() { 0 } else { names.id(name) + 1 };
        let (linkage, space, is_local) =
            (linkage(global.linkage), u64::from(global.address_space), global.dso_local.into());
        let (visibility, storage) = (global.visibility as u64, global.dll_storage as u64);
        let (thread_local, unnamed) =
            (global.thread_local as u64, position(&codes::UNNAMED_ADDRS, global.unnamed_addr));
        let placement = [global.align.map_or(0, alignment), number(&self.sections, global.section), visibility];
        let comdat = global.comdat.map_or(0, |comdat| self.comdats.id(comdat) + 1);
        let mut ops = Vec::with_capacity(24);
        ops.extend([name[0], name[1], plan.types.id(global.value_type)]);
        let code = match &global.kind {
            GlobalKind::Variable(variable) => {
                ops.extend([space << 2 | 2 | u64::from(variable.is_constant), constant(variable.initializer), linkage]);
                ops.extend(placement);
                ops.extend([thread_local, unnamed, variable.externally_initialized.into(), storage, comdat]);
                ops.extend([plan.attribute_lists.id(list_of(m, variable.attrs)), is_local, partition[0], partition[1]]);
                let model = codes::CODE_MODELS.iter().position(|model| model.as_bytes() == m.text(variable.code_model));
                ops.extend([variable.sanitizer.bits().into(), model.unwrap_or(0) as u64]);
                VARIABLE
            }
            GlobalKind::Function(info) => {
                ops.extend([
                    info.convention.into(),
                    (!info.is_defined).into(),
                    linkage,
                    plan.attribute_lists.id(info.attrs),
                ]);
                ops.extend(placement);
                ops.extend([number(&self.collectors, info.gc), unnamed, constant(info.prologue), storage, comdat]);
                ops.extend([
                    constant(info.prefix),
                    constant(info.personality),
                    is_local,
                    space,
                    partition[0],
                    partition[1],
                ]);
                FUNCTION
            }
            &GlobalKind::Alias(target) => {
                ops.extend([
                    space,
                    plan.constants.id(plan, target),
                    linkage,
                    visibility,
                    storage,
                    thread_local,
                    unnamed,
                ]);
                ops.extend([is_local, partition[0], partition[1]]);
                ALIAS
            }
            &GlobalKind::IFunc(resolver) => {
                ops.extend([space, plan.constants.id(plan, resolver), linkage, visibility]);
                ops.extend([is_local, partition[0], partition[1]]);
                IFUNC
            }
            GlobalKind::Erased => unreachable!("an erased global is not among the module's"),
        };
        self.out.record(code, &ops);
    }
}
