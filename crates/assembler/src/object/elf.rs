//! Writes the object as a relocatable ELF file.

use inbounds_ir::{Comdat, ComdatKind};
use object::Endianness;
use object::elf::*;
use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, SymbolIndex, Writer};
use rustc_hash::FxHashMap;

use super::relocate::Relocation;
use super::{Definition, Object, SectionId, SymbolId};
use crate::Refusal;

/// No linker maps a relocatable file, so nothing gains from more alignment within it.
const FILE_ALIGN_LIMIT: u64 = 16;

struct Group {
    comdat: Comdat,
    signature: SymbolId,
    members: Vec<usize>,
}

impl Object<'_> {
    pub fn into_elf(mut self) -> Result<Vec<u8>, Refusal> {
        if self.sections.iter().any(|section| section.bytes.len() > i32::MAX as usize) {
            return Err(Refusal::new("a section of 2 GiB or more"));
        }
        self.apply_versions()?;
        self.settle_aliases()?;
        let ids = (0..self.sections.len() as u32).map(SectionId);
        let relocations = ids.map(|id| self.relocate(id)).collect::<Result<Vec<_>, _>>()?;
        let links = self.links();
        let groups = self.groups();
        let symbols = self.listed_symbols(&relocations, &groups);
        self.write(&relocations, &links, &groups, &symbols)
    }

    fn links(&mut self) -> Vec<Option<SectionId>> {
        let names: Vec<_> = self.sections.iter().map(|section| section.spec.link).collect();
        let mut section_of = |name| {
            let symbol = self.named(name);
            if let Definition::At(section, _) = self[symbol].definition { Some(section) } else { None }
        };
        names.into_iter().map(|name| section_of(name?)).collect()
    }

    fn groups(&mut self) -> Vec<Group> {
        let mut groups = Vec::new();
        let mut positions = FxHashMap::default();
        for index in 0..self.sections.len() {
            let Some(comdat) = self.sections[index].spec.group else { continue };
            let position = *positions.entry(comdat.name).or_insert_with(|| {
                groups.push(Group { comdat, signature: self.named(comdat.name), members: Vec::new() });
                groups.len() - 1
            });
            groups[position].members.push(index);
        }
        groups
    }

    /// Those of the symbol table, the local ones first.
    fn listed_symbols(&mut self, relocations: &[Vec<Relocation>], groups: &[Group]) -> Vec<SymbolId> {
        let mut is_used = vec![false; self.symbols.len()];
        relocations.iter().flatten().for_each(|relocation| is_used[relocation.symbol.0 as usize] = true);
        for group in groups {
            // A name that only the group has must not become a reference to another file.
            if !std::mem::replace(&mut is_used[group.signature.0 as usize], true) && !self[group.signature].is_defined()
            {
                self[group.signature].definition = Definition::At(SectionId(group.members[0] as u32), 0);
                self[group.signature].binding = None;
            }
        }
        let is_listed = |&id: &SymbolId| {
            let symbol = &self[id];
            let is_stated = match symbol.definition {
                Definition::Undefined => symbol.global.is_none() && symbol.binding == Some(STB_GLOBAL),
                Definition::Equal(sum) => self.evaluate(sum).is_ok_and(|sum| sum.as_number().is_some()),
                _ => true,
            };
            is_used[id.0 as usize] || (is_stated && !(symbol.is_private && symbol.is_local()))
        };
        let listed = (0..self.symbols.len() as u32).map(SymbolId).filter(is_listed);
        let (mut symbols, others): (Vec<_>, Vec<_>) = listed.partition(|&id| self[id].is_local());
        symbols.extend(others);
        symbols
    }

    fn write(
        &self,
        relocations: &[Vec<Relocation>],
        links: &[Option<SectionId>],
        groups: &[Group],
        symbols: &[SymbolId],
    ) -> Result<Vec<u8>, Refusal> {
        let m = self.m;
        let has_nul = |name: &[u8]| name.contains(&0);
        if self.sections.iter().any(|section| has_nul(m.text(section.spec.name)))
            || symbols.iter().any(|&id| has_nul(m.text(self[id].name)))
        {
            return Err(Refusal::new("a name with a null character"));
        }
        let relocation_name = |(section, list): (&super::Section, &Vec<Relocation>)| {
            if list.is_empty() { Vec::new() } else { [b".rela", m.text(section.spec.name)].concat() }
        };
        let relocation_names: Vec<Vec<u8>> = self.sections.iter().zip(relocations).map(relocation_name).collect();
        let mut out = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut out);
        writer.reserve_file_header();

        let group_name = (!groups.is_empty()).then(|| writer.add_section_name(b".group"));
        groups.iter().for_each(|_| _ = writer.reserve_section_index());
        // In the file, each section has its relocations behind it.
        let mut numbers = Vec::new();
        let members = |group: &Group, numbers: &[SectionIndex]| -> Vec<SectionIndex> {
            let with_relocations = |&member: &usize| {
                let first = numbers[member].0;
                (first..=first + u32::from(!relocations[member].is_empty())).map(SectionIndex)
            };
            group.members.iter().flat_map(with_relocations).collect()
        };
        let mut names = Vec::new();
        for (section, relocation_name) in self.sections.iter().zip(&relocation_names) {
            numbers.push(writer.reserve_section_index());
            let name = writer.add_section_name(m.text(section.spec.name));
            let relocation_name = (!relocation_name.is_empty()).then(|| {
                writer.reserve_section_index();
                writer.add_section_name(relocation_name)
            });
            names.push((name, relocation_name));
        }
        let group_members: Vec<_> = groups.iter().map(|group| members(group, &numbers)).collect();
        let group_offsets: Vec<_> = group_members.iter().map(|members| writer.reserve_comdat(members.len())).collect();
        let file_align = |section: &super::Section| section.align.min(FILE_ALIGN_LIMIT) as usize;
        let offsets: Vec<_> =
            self.sections.iter().map(|section| writer.reserve(section.bytes.len(), file_align(section))).collect();

        let mut entries = Vec::with_capacity(symbols.len() + 1);
        let mut indices = vec![SymbolIndex(0); self.symbols.len()];
        let file = m.source_filename.rsplit(|&byte| byte == b'/' || byte == 0).next().filter(|name| !name.is_empty());
        writer.reserve_null_symbol_index();
        if let Some(file) = file {
            writer.reserve_symbol_index(None);
            let name = Some(writer.add_string(file));
            entries.push(Sym {
                name,
                section: None,
                st_info: STT_FILE,
                st_other: 0,
                st_shndx: SHN_ABS,
                st_value: 0,
                st_size: 0,
            });
        }
        for &id in symbols {
            let (mut entry, name) = self.entry(id, &numbers)?;
            entry.name = (!name.is_empty()).then(|| writer.add_string(name));
            indices[id.0 as usize] = writer.reserve_symbol_index(entry.section);
            entries.push(entry);
        }
        let symbol_table = writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        if writer.symtab_shndx_needed() {
            writer.reserve_symtab_shndx_section_index();
        }
        writer.reserve_symtab_shndx();
        writer.reserve_strtab_section_index();
        writer.reserve_strtab();
        let relocation_offsets: Vec<_> = relocations
            .iter()
            .map(|list| if list.is_empty() { 0 } else { writer.reserve_relocations(list.len(), true) })
            .collect();
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();

        let header = FileHeader {
            os_abi: self.os_abi(),
            abi_version: 0,
            e_type: ET_REL,
            e_machine: EM_X86_64,
            e_entry: 0,
            e_flags: 0,
        };
        writer.write_file_header(&header).map_err(Refusal::new)?;
        for (group, members) in groups.iter().zip(&group_members) {
            writer.write_align(4);
            let flags = if group.comdat.kind == ComdatKind::NoDeduplicate { 0 } else { GRP_COMDAT };
            writer.write(&flags.to_le_bytes());
            members.iter().for_each(|&member| writer.write_comdat_entry(member));
        }
        for (section, &offset) in self.sections.iter().zip(&offsets) {
            writer.pad_until(offset);
            writer.write(&section.bytes);
        }
        writer.write_null_symbol();
        entries.iter().for_each(|entry| writer.write_symbol(entry));
        writer.write_symtab_shndx();
        writer.write_strtab();
        for list in relocations.iter().filter(|list| !list.is_empty()) {
            writer.write_align_relocation();
            for &Relocation { offset, kind, symbol, addend } in list {
                let r_sym = indices[symbol.0 as usize].0;
                writer.write_relocation(true, &Rel { r_offset: offset.into(), r_sym, r_type: kind, r_addend: addend });
            }
        }
        writer.write_shstrtab();

        writer.write_null_section_header();
        for (index, group) in groups.iter().enumerate() {
            let name = group_name.expect("there are groups");
            let signature = indices[group.signature.0 as usize];
            writer.write_comdat_section_header(
                name,
                symbol_table,
                signature,
                group_offsets[index],
                group_members[index].len(),
            );
        }
        for (index, section) in self.sections.iter().enumerate() {
            let spec = section.spec;
            let group_flag = if spec.group.is_some() { SHF_GROUP } else { 0 };
            let header = SectionHeader {
                name: Some(names[index].0),
                sh_type: spec.kind,
                sh_flags: (spec.flags | group_flag).into(),
                sh_addr: 0,
                sh_offset: offsets[index] as u64,
                sh_size: section.size(),
                sh_link: links[index].map_or(0, |link| numbers[link.0 as usize].0),
                sh_info: 0,
                sh_addralign: section.align,
                sh_entsize: spec.entry_size.into(),
            };
            writer.write_section_header(&header);
            if let name @ Some(_) = names[index].1 {
                let entry_size = size_of::<Rela64<Endianness>>() as u64;
                writer.write_section_header(&SectionHeader {
                    name,
                    sh_type: SHT_RELA,
                    sh_flags: (SHF_INFO_LINK | group_flag).into(),
                    sh_addr: 0,
                    sh_offset: relocation_offsets[index] as u64,
                    sh_size: relocations[index].len() as u64 * entry_size,
                    sh_link: symbol_table.0,
                    sh_info: numbers[index].0,
                    sh_addralign: 8,
                    sh_entsize: entry_size,
                });
            }
        }
        let local_count = entries.iter().filter(|entry| entry.st_info >> 4 == STB_LOCAL).count();
        writer.write_symtab_section_header(local_count as u32 + 1);
        writer.write_symtab_shndx_section_header();
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(out)
    }

    /// A symbol's entry in the table, and the name that it still needs.
    fn entry(&self, id: SymbolId, numbers: &[SectionIndex]) -> Result<(Sym, &[u8]), Refusal> {
        let symbol = &self[id];
        let binding = match symbol.binding {
            _ if symbol.is_local() => STB_LOCAL,
            None | Some(STB_LOCAL) => STB_GLOBAL,
            Some(binding) => binding,
        };
        let st_info = binding << 4 | symbol.kind;
        let mut entry = Sym {
            name: None,
            section: None,
            st_info,
            st_other: symbol.visibility,
            st_shndx: SHN_UNDEF,
            st_value: 0,
            st_size: symbol.size,
        };
        match symbol.definition {
            Definition::Undefined | Definition::InText => {}
            Definition::At(section, offset) => {
                entry.section = Some(numbers[section.0 as usize]);
                entry.st_value = offset;
                if self[section].start == id {
                    return Ok((Sym { st_info: STT_SECTION, ..entry }, b""));
                }
            }
            Definition::Common { align } => {
                entry.st_shndx = SHN_COMMON;
                entry.st_value = align;
            }
            Definition::Equal(sum) => {
                entry.st_shndx = SHN_ABS;
                entry.st_value = self.evaluate(sum)?.addend as u64;
            }
        }
        // Linkers leave out names of this kind.
        Ok((entry, if symbol.name.is_empty() { b".Lprivate" } else { self.m.text(symbol.name) }))
    }

    fn os_abi(&self) -> u8 {
        let has_ifunc = self.symbols.iter().any(|symbol| symbol.kind == STT_GNU_IFUNC);
        let retains = self.sections.iter().any(|section| section.spec.flags & SHF_GNU_RETAIN != 0);
        if has_ifunc || retains { ELFOSABI_GNU } else { ELFOSABI_NONE }
    }
}
