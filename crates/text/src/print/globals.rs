//! The top of a module, and the globals that are not functions.

use std::collections::HashSet;

use inbounds_ir::{
    ComdatKind, DllStorage, Global, GlobalId, GlobalKind, Linkage, Sym, ThreadLocal, TypeKind, Variable, Visibility,
};

use super::writer::Writer;
use crate::keywords::{SANITIZERS, is_implicitly_dso_local};

impl Writer<'_> {
    /// All that comes before the variables.
    pub fn preamble(&mut self) {
        let module = self.module;
        if !module.id.is_empty() && !module.id.contains(['\n', '\r']) {
            self.out.text(&format!("; ModuleID = '{}'\n", module.id));
        }
        let layout = inbounds_dialect::layout_text(module.stated_layout(), self.release);
        let properties = [
            ("source_filename = ", module.source_filename.as_slice()),
            ("target datalayout = ", layout.as_bytes()),
            ("target triple = ", module.triple.as_bytes()),
        ];
        for (key, value) in properties.into_iter().filter(|property| !property.1.is_empty()) {
            self.string_line(key, value);
        }
        self.out.text_if(!module.inline_asm.is_empty(), "\n");
        for line in module.inline_asm.split_inclusive(|&byte| byte == b'\n') {
            self.string_line("module asm ", line.strip_suffix(b"\n").unwrap_or(line));
        }
        self.struct_definitions();

        let (functions, others): (Vec<&Global>, _) =
            module.globals().iter().map(|&id| module.global(id)).partition(|global| global.as_function().is_some());
        let mut seen = HashSet::<_, foldhash::fast::RandomState>::default();
        for comdat in
            functions.iter().chain(&others).filter_map(|global| global.comdat).filter(|comdat| seen.insert(comdat.name))
        {
            self.out.text("\n$");
            self.out.name(module.text(comdat.name));
            self.out.text(" = comdat ");
            let is_renamed = comdat.kind == ComdatKind::NoDeduplicate && self.before(13);
            self.out.text(if is_renamed { "noduplicates" } else { comdat.kind.name() });
            self.out.byte(b'\n');
        }
    }

    fn string_line(&mut self, key: &str, value: &[u8]) {
        self.out.text(key);
        self.out.string(value);
        self.out.byte(b'\n');
    }

    fn struct_definitions(&mut self) {
        let mut structs = self.survey.structs.clone();
        structs.sort_by_key(|ty| !self.survey.struct_numbers.contains_key(ty));
        self.out.text_if(!structs.is_empty(), "\n");
        for ty in structs {
            self.ty(ty);
            self.out.text(" = type ");
            if let TypeKind::Struct(data) = self.module.kind(ty) {
                self.struct_body(data);
            }
            self.out.byte(b'\n');
        }
    }

    pub fn linkage(&mut self, global: &Global) {
        if global.linkage != Linkage::External {
            self.out.word(global.linkage.name());
        }
        self.storage(global);
    }

    fn storage(&mut self, global: &Global) {
        self.out.text_if(global.dso_local && !is_implicitly_dso_local(global), "dso_local ");
        if global.visibility != Visibility::Default {
            self.out.word(global.visibility.name());
        }
        self.out.word(global.dll_storage.name());
    }

    /// `key` and a string, unless that is empty.
    pub fn string_property(&mut self, key: &str, value: Sym) {
        if !value.is_empty() {
            self.out.text(key);
            self.out.string(self.module.text(value));
        }
    }

    /// The comdat and the alignment, each after `separator`.
    pub fn comdat_and_alignment(&mut self, global: &Global, separator: &str) {
        if let Some(comdat) = global.comdat {
            self.out.text(separator);
            self.out.text("comdat");
            if self.before_3(6) {
                self.out.text(" $");
                self.out.name(self.module.text(comdat.name));
            } else if comdat.name != global.name {
                self.out.text("($");
                self.out.name(self.module.text(comdat.name));
                self.out.byte(b')');
            }
        }
        if let Some(align) = global.align {
            self.out.text(separator);
            self.enclosed("align ", align.bytes(), "");
        }
    }

    pub fn variable_or_alias(&mut self, id: GlobalId) {
        let global = self.module.global(id);
        self.global_name(id);
        self.out.text(" = ");
        let is_import_linkage = global.dll_storage == DllStorage::Import && self.before_3(5);
        self.out
            .text_if(global.is_declaration() && global.linkage == Linkage::External && !is_import_linkage, "external ");
        // Before 3.6, the linkage of an alias came last.
        let is_linkage_late =
            matches!(global.kind, GlobalKind::Alias(_)) && global.linkage != Linkage::External && self.before_3(6);
        if is_linkage_late {
            self.storage(global)
        } else {
            self.linkage(global)
        }
        if !matches!(global.kind, GlobalKind::IFunc(_)) {
            match global.thread_local {
                ThreadLocal::No => {}
                ThreadLocal::GeneralDynamic => self.out.text("thread_local "),
                model => self.out.text(&format!("thread_local({}) ", model.name())),
            }
            if !self.before_3(5) {
                self.out.word(global.unnamed_addr.name());
            }
        }
        match global.kind {
            GlobalKind::Variable(ref variable) => self.variable(global, variable),
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                self.out.text(if matches!(global.kind, GlobalKind::Alias(_)) { "alias " } else { "ifunc " });
                if is_linkage_late {
                    self.out.word(global.linkage.name());
                }
                if !self.before_3(8) {
                    self.ty(global.value_type);
                    self.out.text(", ");
                }
                if self.module.as_expr(target).is_some() {
                    self.value(target)
                } else {
                    self.typed_constant(target)
                }
                self.string_property(", partition ", global.partition);
                self.attachments(&global.metadata, ", ");
            }
            GlobalKind::Function(_) | GlobalKind::Erased => unreachable!("not a variable or an alias"),
        }
        self.out.byte(b'\n');
    }

    fn variable(&mut self, global: &Global, variable: &Variable) {
        if global.address_space != 0 {
            self.enclosed("addrspace(", global.address_space, ") ");
        }
        if self.before_3(5) {
            self.out.word(global.unnamed_addr.name());
        }
        self.out.text_if(variable.externally_initialized, "externally_initialized ");
        self.out.text(if variable.is_constant { "constant " } else { "global " });
        self.ty(global.value_type);
        if let Some(initializer) = variable.initializer {
            self.out.byte(b' ');
            self.value(initializer);
        }
        self.string_property(", section ", global.section);
        self.string_property(", partition ", global.partition);
        self.string_property(", code_model ", variable.code_model);
        for (name, _) in SANITIZERS.iter().filter(|entry| variable.sanitizer.contains(entry.1)) {
            self.out.text(", ");
            self.out.text(name);
        }
        self.comdat_and_alignment(global, ", ");
        self.attachments(&global.metadata, ", ");
        self.group_reference(variable.attrs);
    }
}
