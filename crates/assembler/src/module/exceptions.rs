//! The table in `.gcc_except_table` by which a personality routine finds a function's landing pads.

use inbounds_ir::{Comdat, ComdatKind, GlobalId, Module};
use object::elf::*;

use super::Builder;
use super::function::Encoded;
use super::unwind::{Handler, INDIRECT_RELATIVE};
use crate::Refusal;
use crate::leb128::Leb128;
use crate::listing::{CallSite, Label, Listing};
use crate::names::{global_behind, global_name};
use crate::object::{Address, Code, Definition, Field, SectionSpec, SymbolId};

const OMITTED: u8 = 0xff;
const ULEB128: u8 = 1;
const UDATA4: u8 = 3;

/// These do nothing for a function without landing pads.
const PASSIVE_PERSONALITIES: [&[u8]; 5] = [
    b"__gxx_personality_v0",
    b"__gcc_personality_v0",
    b"rust_eh_personality",
    b"__objc_personality_v0",
    b"__gnat_eh_personality",
];

/// The routine that the unwinder must call for this function.
pub(super) fn personality(m: &Module, id: GlobalId, listing: &Listing) -> Result<Option<GlobalId>, Refusal> {
    let Some(value) = m.function_info(id).personality.filter(|value| !value.is_zero()) else { return Ok(None) };
    let routine = global_behind(m, value).ok_or_else(|| Refusal::new("a personality that is not a global"))?;
    let is_passive = PASSIVE_PERSONALITIES.iter().any(|known| m.name(routine).ends_with(known));
    Ok(if listing.call_sites.is_empty() && is_passive { None } else { Some(routine) })
}

pub(super) fn personality_slot_name(m: &Module, routine: GlobalId) -> Vec<u8> {
    [b"DW.ref.", &*global_name(m, routine)].concat()
}

pub(super) fn table_name(function: GlobalId) -> String {
    format!(".Lexception{}", function.index())
}

/// The parts of a table that hold no addresses.
#[derive(Default)]
struct Actions {
    records: Vec<u8>,
    filters: Vec<u8>,
    /// For each pad, one more than the offset of its first record, or 0 if it only cleans up.
    firsts: Vec<u64>,
}

impl Actions {
    fn of(listing: &Listing) -> Actions {
        let mut actions = Actions::default();
        let mut filter_selectors = Vec::new();
        for filter in &listing.filters {
            filter_selectors.push(-1 - actions.filters.len() as i64);
            filter.iter().for_each(|&selector| actions.filters.push_uleb(selector as u64));
            actions.filters.push(0);
        }
        for (index, pad) in listing.pads.iter().enumerate() {
            if pad.clauses.is_empty() {
                actions.firsts.push(0);
                continue;
            } else if index > 0 && listing.pads[index - 1] == *pad {
                actions.firsts.push(actions.firsts[index - 1]);
                continue;
            }
            actions.firsts.push(actions.records.len() as u64 + 1);
            for &clause in pad.clauses.iter().chain(pad.is_cleanup.then_some(&0)) {
                actions.records.push_sleb(if clause < 0 { filter_selectors[!clause as usize] } else { clause.into() });
                // The distance from this byte to the next record.
                actions.records.push(1);
            }
            actions.records.pop();
            actions.records.push(0);
        }
        actions
    }

    fn first(&self, site: &CallSite) -> u64 {
        site.pad.map_or(0, |(_, pad)| self.firsts[pad as usize])
    }
}

/// Where a call site begins, how long it is, and where it lands, each as the distance between two labels.
fn spans(start: Label, site: &CallSite) -> [[Label; 2]; 3] {
    [[start, site.begin], [site.begin, site.end], [start, site.pad.map_or(start, |pad| pad.0)]]
}

impl Builder<'_> {
    pub(super) fn add_exception_table(&mut self, code: &Code, encoded: &Encoded) -> Result<Option<Handler>, Refusal> {
        let Some(routine) = encoded.personality else { return Ok(None) };
        let Encoded { id, ref listing, start, end, .. } = *encoded;
        let whole = [CallSite { begin: start, end, pad: None }];
        let sites = if listing.call_sites.is_empty() { &whole[..] } else { &listing.call_sites };
        let actions = Actions::of(listing);
        // Where another assembler decides the distances, they have a fixed size, and only the actions are known.
        let is_printed = self.text.is_some();
        let mut known = Vec::new();
        for site in sites {
            spans(start, site)
                .iter()
                .filter_map(|&[from, to]| code.distance(from, to))
                .for_each(|distance| known.push_uleb(distance.into()));
            known.push_uleb(actions.first(site));
        }
        let sites_size = known.len() + if is_printed { 12 * sites.len() } else { 0 };
        let mut header = vec![if is_printed { UDATA4 } else { ULEB128 }];
        header.push_uleb(sites_size as u64);

        let section = self.object.section(self.shared.companion_section(id, ".gcc_except_table"));
        let table = self.object[section].here();
        let bytes = &mut self.object[section].bytes;
        if listing.type_infos.is_empty() && listing.filters.is_empty() {
            bytes.extend_from_slice(&[OMITTED, OMITTED]);
        } else {
            bytes.extend_from_slice(&[OMITTED, INDIRECT_RELATIVE]);
            bytes.push_uleb((header.len() + sites_size + actions.records.len() + 4 * listing.type_infos.len()) as u64);
        }
        bytes.extend_from_slice(&header);
        if is_printed {
            for site in sites {
                spans(start, site).into_iter().for_each(|span| code.push_distance(&mut self.object, section, span, 4));
                self.object[section].bytes.push_uleb(actions.first(site));
            }
            let name = self.object.named(self.m.sym(table_name(id)));
            self.object.define(name, Definition::At(section, table.1 as u64))?;
        } else {
            bytes.extend_from_slice(&known);
        }
        self.object[section].bytes.extend_from_slice(&actions.records);
        for &type_info in listing.type_infos.iter().rev() {
            if type_info.is_zero() {
                self.object[section].push_u32(0);
                continue;
            }
            let global =
                global_behind(self.m, type_info).ok_or_else(|| Refusal::new("a caught type that is not a global"))?;
            let slot = self.type_slot(self.object.global(global));
            self.object[section].push_address(Field::Relative(4), slot);
        }
        self.object[section].bytes.extend_from_slice(&actions.filters);
        Ok(Some(Handler { personality: self.personality_slot(routine), table }))
    }

    fn type_slot(&mut self, symbol: SymbolId) -> Address {
        *self.type_slots.entry(symbol).or_insert_with(|| {
            let id = self.object.section_named(".data.rel.ro");
            let section = &mut self.object[id];
            section.align_to(8);
            let slot = section.here();
            section.push_address(Field::Absolute(8), Address(symbol, 0));
            slot
        })
    }

    /// All files of a program share it, so that the linker can merge their common entries.
    fn personality_slot(&mut self, routine: GlobalId) -> SymbolId {
        let m = self.m;
        let name = personality_slot_name(m, routine);
        let slot = self.object.named(m.sym(&name));
        if self.object[slot].is_defined() {
            return slot;
        }
        let is_shared = !m.global(routine).linkage.is_local();
        let group = is_shared.then(|| Comdat { name: m.sym(&name), kind: ComdatKind::Any });
        let section =
            self.object.section(SectionSpec { group, ..SectionSpec::named(m, [b".data.", &name[..]].concat()) });
        let offset = self.object[section].align_to(8);
        let routine = self.object.global(routine);
        self.object[section].push_address(Field::Absolute(8), Address(routine, 0));
        let symbol = &mut self.object[slot];
        symbol.definition = Definition::At(section, offset);
        symbol.binding = is_shared.then_some(STB_WEAK);
        symbol.visibility = STV_HIDDEN;
        symbol.kind = STT_OBJECT;
        symbol.size = 8;
        slot
    }
}
