//! Variables, aliases, ifuncs, and the lists of constructors and destructors.

use inbounds_ir::{
    Comdat, ComdatKind, Constant, GlobalId, GlobalKind, HandleSet, Linkage, Module, ThreadLocal, TypeKind, UnnamedAddr,
    Value, Variable,
};
use object::elf::SHT_NOBITS;

use super::Builder;
use super::constants::Image;
use super::placement::Contents;
use crate::names::{global_behind, global_name};
use crate::object::{Definition, Field, SectionSpec};
use crate::{Refusal, Relocation};

const DEFAULT_PRIORITY: u64 = 65535;
/// The psABI aligns an array of this size or more to it.
const LARGE_ALIGN: u64 = 16;
const SIZE_LIMIT: u64 = i32::MAX as u64;

fn members(m: &Module, list: Value) -> &[Value] {
    if let Some(Constant::Aggregate(members)) = m.constant(list) { members } else { &[] }
}

/// The globals that the linker must keep.
pub(super) fn retained(m: &Module) -> HandleSet<GlobalId> {
    let mut retained = m.global_set();
    if let Some(list) = m.lookup(m.sym("llvm.used")).and_then(|id| m.global(id).as_variable()?.initializer) {
        retained.extend(members(m, list).iter().filter_map(|&member| global_behind(m, member)));
    }
    retained
}

fn alignment(m: &Module, id: GlobalId, size: u64) -> u64 {
    let global = m.global(id);
    let ty = global.value_type;
    match global.align {
        Some(align) if !global.section.is_empty() => align.bytes(),
        Some(align) => align.bytes().max(m.abi_align(ty).map_or(1, |align| align.bytes())),
        None => {
            m.preferred_align(ty).map_or(1, |align| align.bytes()).max(if size > LARGE_ALIGN { LARGE_ALIGN } else { 1 })
        }
    }
}

impl Builder<'_> {
    /// Anything but a function.
    pub(super) fn add_global(&mut self, id: GlobalId) -> Result<(), Refusal> {
        let m = self.m;
        let global = m.global(id);
        if !global.partition.is_empty() {
            return Err(Refusal::new("partitions"));
        }
        match global.kind {
            GlobalKind::Variable(Variable { code_model, .. }) if !matches!(m.text(code_model), b"" | b"small") => {
                Err(Refusal::new("a code model other than the small one"))
            }
            GlobalKind::Variable(Variable { initializer: Some(initializer), is_constant, .. }) => match m.name(id) {
                b"llvm.global_ctors" => self.add_initializers(initializer, ".init_array"),
                b"llvm.global_dtors" => self.add_initializers(initializer, ".fini_array"),
                b"llvm.used" | b"llvm.compiler.used" => Ok(()),
                _ if m.text(global.section) == b"llvm.metadata" => Ok(()),
                _ if global.linkage == Linkage::Appending => Err(Refusal::new("appending linkage")),
                _ => self.add_variable(id, initializer, is_constant),
            },
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                let symbol = self.object.global(id);
                self.object[symbol].size = m.alloc_size(global.value_type).unwrap_or(0);
                let sum = self.evaluate(target)?;
                self.object.define(symbol, Definition::Equal(sum))
            }
            _ => Ok(()),
        }
    }

    fn add_variable(&mut self, id: GlobalId, initializer: Value, is_constant: bool) -> Result<(), Refusal> {
        let m = self.m;
        let global = m.global(id);
        let size = m.alloc_size(global.value_type).ok_or_else(|| Refusal::new("a variable without a fixed size"))?;
        let align = alignment(m, id, size);
        let symbol = self.object.global(id);
        self.object[symbol].size = size;
        let is_thread_local = global.thread_local != ThreadLocal::No;
        if global.linkage == Linkage::Common && !is_thread_local {
            self.object[symbol].size = size.max(1);
            return self.object.define(symbol, Definition::Common { align });
        }
        let too_large = || Refusal::new("a variable of 2 GiB or more with contents");
        let mut image = Image::default();
        if !initializer.is_zero() && !initializer.is_undef_or_poison() {
            if size > SIZE_LIMIT {
                return Err(too_large());
            }
            image.bytes = vec![0; size as usize];
            self.write_constant(&mut image, 0, initializer)?;
        }
        let is_zero = image.fixups.is_empty() && image.bytes.iter().all(|&byte| byte == 0);
        let contents = match (is_constant, is_zero) {
            (_, true) if is_thread_local => Contents::ThreadZeros,
            _ if is_thread_local => Contents::ThreadData,
            (false, true) => Contents::Zeros,
            (false, false) => Contents::Data,
            _ if image.has_addresses && self.shared.settings.relocation == Relocation::Pic => Contents::Relocated,
            _ => mergeable_contents(m, id, &image, size, align).unwrap_or(Contents::ReadOnly),
        };
        let section_id = self.object.section(self.shared.variable_section(id, contents)?);
        let section = &mut self.object[section_id];
        match section.spec.kind {
            SHT_NOBITS if !is_zero => return Err(Refusal::new("contents in a section that has none in the file")),
            SHT_NOBITS => {}
            _ if size.saturating_add(align).saturating_add(section.size()) > SIZE_LIMIT => return Err(too_large()),
            _ => {}
        }
        let offset = section.align_to(align);
        if is_zero {
            // Different variables have different addresses, but a section that is read as an array must not have gaps.
            section.push_zeros(if global.section.is_empty() { size.max(1) } else { size });
        } else {
            section.bytes.extend_from_slice(&image.bytes);
            section.fixups.extend(image.fixups.iter().map(|fixup| fixup.moved(offset as usize, fixup.target)));
        }
        self.object.define(symbol, Definition::At(section_id, offset))
    }

    fn add_initializers(&mut self, list: Value, stem: &str) -> Result<(), Refusal> {
        let m = self.m;
        for &entry in members(m, list) {
            let Some(function) = m.member(entry, 1).filter(|function| !function.is_zero()) else { break };
            let key = m.member(entry, 2).and_then(|key| global_behind(m, key));
            // The file that defines the key also initializes it.
            if key.is_some_and(|key| {
                m.global(key).is_declaration() || m.global(key).linkage == Linkage::AvailableExternally
            }) {
                continue;
            }
            let name = match m.member(entry, 0).and_then(|priority| m.as_u64(priority)) {
                Some(priority @ ..DEFAULT_PRIORITY) => format!("{stem}.{priority}"),
                _ => stem.to_owned(),
            };
            let own_group = |key| Comdat { name: m.sym(global_name(m, key)), kind: ComdatKind::Any };
            let group = key.map(|key| m.comdat_of(key).unwrap_or_else(|| own_group(key)));
            let section = self.object.section(SectionSpec { group, ..SectionSpec::named(m, name) });
            let sum = self.evaluate(function)?;
            let address = self.object.address_of(sum);
            self.object[section].align_to(8);
            self.object[section].push_address(Field::Absolute(8), address);
        }
        Ok(())
    }
}

/// For a constant whose address does not matter.
fn mergeable_contents(m: &Module, id: GlobalId, image: &Image, size: u64, align: u64) -> Option<Contents> {
    let global = m.global(id);
    if global.unnamed_addr != UnnamedAddr::Global || !global.linkage.is_local() || !image.fixups.is_empty() {
        return None;
    }
    if let TypeKind::Array { element, len } = m.kind(global.value_type)
        && let Some(bits @ (8 | 16 | 32)) = element.int_width()
    {
        let is_null = |character: &[u8]| character.iter().all(|&byte| byte == 0);
        let length = image.bytes.chunks(bits as usize / 8).position(is_null).or(image.bytes.is_empty().then_some(0));
        if length.is_some_and(|length| length as u64 + 1 == len) {
            return Some(Contents::String { character_size: bits / 8, align });
        }
    }
    (matches!(size, 4 | 8 | 16 | 32) && align <= size).then_some(Contents::Mergeable(size as u32))
}
