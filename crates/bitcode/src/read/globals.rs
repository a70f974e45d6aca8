//! The records that declare globals, and the comdats, sections and names that those refer to.

use inbounds_dialect::reading::{can_be_member, is_implicitly_dso_local};
use inbounds_ir::{
    Align, AttrList, Comdat, ComdatKind, DllStorage, FunctionInfo, Global, GlobalId, GlobalKind, Module, Sanitizer,
    Sym, ThreadLocal, Type, Value, Variable, Visibility,
};
use inbounds_target::{ObjectFormat, Triple};

use super::constants::Values;
use super::outline::Outline;
use super::stream::{Ops, Stream, pick, pick_optional};
use super::tables::Tables;
use super::types::address_space;
use crate::Map;
use crate::codes::{self, block, module::*, name};
use crate::error::{Result, require};

/// The constants of a global, by their ids plus one, in the order of [`Global::operands`].
pub struct Link {
    start: usize,
    ids: [u64; 3],
}

#[derive(Default)]
pub struct Declared {
    pub links: Vec<Link>,
    pub defined: Vec<GlobalId>,
}

pub fn alignment(code: u64) -> Result<Option<Align>> {
    require!(code <= u64::from(Align::MAX.log2()) + 1, "an alignment is too large");
    Ok(code.checked_sub(1).map(|log2| Align::from_log2(log2 as u32)))
}

pub fn convention(number: u64) -> Result<u16> {
    require!(number <= codes::call::MAX_CONVENTION, "the calling convention {number} is too large");
    Ok(number as u16)
}

struct Declarer<'a> {
    m: &'a Module,
    tables: &'a Tables,
    strings: &'a [u8],
    /// Before the string table, names came in a block of their own.
    old_names: Map<u64, Sym>,
    sections: Vec<Sym>,
    collectors: Vec<Sym>,
    comdats: Vec<Comdat>,
}

pub fn declare(
    m: &mut Module,
    tables: &Tables,
    stream: &Stream,
    outline: &Outline,
    strings: &[u8],
) -> Result<Declared> {
    let mut old_names = Map::default();
    for span in outline.blocks(block::NAMES).filter(|_| tables.version < 2) {
        stream.each_record(span, |code, mut ops, _| {
            let id = ops.next()?;
            ops.take((code == name::FUNCTION).into())?;
            old_names.insert(id, m.sym(ops.bytes()));
            Ok(())
        })?;
    }
    let (sections, collectors, comdats) = Default::default();
    let mut declarer = Declarer { m, tables, strings, old_names, sections, collectors, comdats };
    let (mut declared, mut globals, mut taken) = (Declared::default(), Vec::new(), Map::default());
    for record in &outline.records {
        let mut read = || {
            let Some((global, ids)) = declarer.record(record.code, Ops(&record.ops), globals.len())? else {
                return Ok(());
            };
            let name = m.text(global.name);
            require!(!name.contains(&0), "the name of a global has a zero byte");
            let is_new = name.is_empty() || taken.insert(global.name, ()).is_none();
            require!(is_new, "two globals are called '{}'", name[..name.len().min(120)].escape_ascii());
            if global.as_function().is_some_and(|info| info.is_defined) {
                declared.defined.push(GlobalId::from_index(globals.len()));
            }
            declared.links.push(Link { start: record.start, ids });
            globals.push(global);
            Result::Ok(())
        };
        read().map_err(|error| error.at(record.start))?;
    }
    globals.into_iter().for_each(|global| _ = m.add_global(global));
    Ok(declared)
}

impl Declarer<'_> {
    fn string(&self, ops: &mut Ops) -> Result<Sym> {
        let (offset, len) = (ops.or_zero() as usize, ops.or_zero() as usize);
        if len == 0 {
            return Ok(Sym::EMPTY);
        }
        let text = self.strings.get(offset..).and_then(|rest| rest.get(..len));
        Ok(self.m.sym(text.ok_or("a name is not within the string table")?))
    }

    fn record(&mut self, code: u32, mut ops: Ops, index: usize) -> Result<Option<(Global, [u64; 3])>> {
        let (m, has_table) = (self.m, self.tables.version >= 2);
        match code {
            SECTION => self.sections.push(m.sym(ops.bytes())),
            GC => self.collectors.push(m.sym(ops.bytes())),
            COMDAT => {
                let name = if has_table { self.string(&mut ops)? } else { Sym::EMPTY };
                let kind =
                    pick_optional(codes::COMDAT_KINDS, ops.next()?, "kind of comdat")?.unwrap_or(ComdatKind::Any);
                self.comdats.push(Comdat { name: if has_table { name } else { m.sym(ops.counted()?.bytes()) }, kind });
            }
            VARIABLE | FUNCTION | ALIAS | OLD_ALIAS | IFUNC => {
                let old_name = self.old_names.get(&(index as u64)).copied().unwrap_or_default();
                let name = if has_table { self.string(&mut ops)? } else { old_name };
                let mut global = Global::new(name, ops.pick(&self.tables.types, "type")?, GlobalKind::Erased);
                let ids = match code {
                    VARIABLE => self.variable(&mut global, ops)?,
                    FUNCTION => self.function(&mut global, ops)?,
                    _ => self.alias(&mut global, ops, code)?,
                };
                if global.linkage.is_local() {
                    (global.visibility, global.dll_storage) = (Visibility::Default, DllStorage::None);
                }
                global.dso_local |= is_implicitly_dso_local(&global);
                return Ok(Some((global, ids)));
            }
            _ => {}
        }
        Ok(None)
    }

    /// Old records gave the type of the global's address.
    fn take_pointee(&self, global: &mut Global) -> Result {
        let pointer = global.value_type;
        global.value_type = self.m.pointee(pointer).ok_or("a global has the wrong kind of type")?;
        global.address_space = self.m.pointer_space(pointer);
        Ok(())
    }

    fn attributes(&self, number: u64) -> Result<AttrList> {
        Ok(pick_optional(&self.tables.attribute_lists, number, "attribute list")?.unwrap_or_default())
    }

    /// The alignment, the section and the visibility.
    fn placement(&self, global: &mut Global, ops: &mut Ops) -> Result {
        global.align = alignment(ops.next()?)?;
        global.section = pick_optional(&self.sections, ops.next()?, "section")?.unwrap_or_default();
        global.visibility = pick(Visibility::ALL, ops.or_zero(), "visibility")?;
        Ok(())
    }

    /// The linkage and what it once implied, unless the record states that.
    fn linkage(&self, global: &mut Global, code: u64, storage: Option<u64>, comdat: Option<u64>) -> Result {
        global.linkage = pick(&codes::LINKAGES, code, "linkage")?;
        let implied = if matches!(code, 5 | 6) { code - 4 } else { 0 };
        global.dll_storage = pick(DllStorage::ALL, storage.unwrap_or(implied), "DLL storage")?;
        let has_comdats =
            || !matches!(Triple::new(&self.m.triple).object_format(), ObjectFormat::MachO | ObjectFormat::Xcoff);
        global.comdat = match comdat {
            Some(number) => pick_optional(&self.comdats, number, "comdat")?,
            None => (codes::LINKAGES_WITH_COMDAT.contains(&code) && !global.name.is_empty() && has_comdats())
                .then_some(Comdat { name: global.name, kind: ComdatKind::Any }),
        };
        Ok(())
    }

    fn variable(&self, global: &mut Global, mut ops: Ops) -> Result<[u64; 3]> {
        let (bits, initializer, linkage) = (ops.next()?, ops.next()?, ops.next()?);
        if bits & 2 == 0 {
            self.take_pointee(global)?
        } else {
            global.address_space = address_space(bits >> 2)?
        }
        require!(
            can_be_member(global.value_type) && global.value_type != Type::X86_AMX,
            "a variable has an invalid type"
        );
        self.placement(global, &mut ops)?;
        global.thread_local = pick(ThreadLocal::ALL, ops.or_zero(), "model of thread-local storage")?;
        global.unnamed_addr = pick(&codes::UNNAMED_ADDRS, ops.or_zero(), "kind of unnamed address")?;
        let externally_initialized = ops.or_zero() != 0;
        self.linkage(global, linkage, ops.optional(), ops.optional())?;
        let attrs = self.m.attr_sets(self.attributes(ops.or_zero())?).function;
        (global.dso_local, global.partition) = (ops.or_zero() != 0, self.string(&mut ops)?);
        global.kind = GlobalKind::Variable(Variable {
            initializer: None,
            is_constant: bits & 1 != 0,
            externally_initialized,
            sanitizer: Sanitizer::from_bits_truncate(ops.or_zero() as u8),
            code_model: self.m.sym(pick(&codes::CODE_MODELS, ops.or_zero(), "code model")?),
            attrs,
        });
        Ok([initializer, 0, 0])
    }

    fn function(&self, global: &mut Global, mut ops: Ops) -> Result<[u64; 3]> {
        if global.value_type.is_ptr() {
            self.take_pointee(global)?;
        }
        require!(global.value_type.is_function(), "a function does not have a function type");
        let (convention, is_defined, linkage) = (convention(ops.next()?)?, ops.next()? == 0, ops.next()?);
        let attrs = self.attributes(ops.next()?)?;
        let params = &self.m.signature(global.value_type).params;
        require!(self.m.attr_sets(attrs).params.len() <= params.len(), "a parameter that is not there has attributes");
        self.placement(global, &mut ops)?;
        let gc = pick_optional(&self.collectors, ops.or_zero(), "garbage collector")?.unwrap_or_default();
        global.unnamed_addr = pick(&codes::UNNAMED_ADDRS, ops.or_zero(), "kind of unnamed address")?;
        let prologue = ops.or_zero();
        self.linkage(global, linkage, ops.optional(), ops.optional())?;
        let (prefix, personality) = (ops.or_zero(), ops.or_zero());
        global.dso_local = ops.or_zero() != 0;
        global.address_space = ops.optional().map_or(Ok(self.m.layout.program_address_space), address_space)?;
        global.partition = self.string(&mut ops)?;
        global.kind =
            GlobalKind::Function(FunctionInfo { attrs, convention, gc, is_defined, ..FunctionInfo::default() });
        Ok([prefix, prologue, personality])
    }

    fn alias(&self, global: &mut Global, mut ops: Ops, code: u32) -> Result<[u64; 3]> {
        if code == OLD_ALIAS {
            self.take_pointee(global)?
        } else {
            global.address_space = address_space(ops.next()?)?
        }
        require!(can_be_member(global.value_type) || global.value_type.is_function(), "an alias has an invalid type");
        let (target, linkage) = (ops.next()?, ops.next()?);
        global.visibility = pick(Visibility::ALL, ops.or_zero(), "visibility")?;
        if code == IFUNC {
            self.linkage(global, linkage, None, Some(0))?;
            global.kind = GlobalKind::IFunc(Value::NONE);
        } else {
            self.linkage(global, linkage, ops.optional(), Some(0))?;
            global.thread_local = pick(ThreadLocal::ALL, ops.or_zero(), "model of thread-local storage")?;
            global.unnamed_addr = pick(&codes::UNNAMED_ADDRS, ops.or_zero(), "kind of unnamed address")?;
            global.kind = GlobalKind::Alias(Value::NONE);
        }
        (global.dso_local, global.partition) = (ops.or_zero() != 0, self.string(&mut ops)?);
        Ok([target.saturating_add(1), 0, 0])
    }
}

/// Gives the globals their constants.
pub fn link(m: &mut Module, links: &[Link], values: &Values) -> Result {
    for (index, link) in links.iter().enumerate() {
        let global = m.global_mut(GlobalId::from_index(index));
        let mut set = || {
            let constant = |index: usize| link.ids[index].checked_sub(1).map(|id| values.constant(id)).transpose();
            let value = |index| constant(index).map(|found| found.map(|typed| typed.1));
            match (&mut global.kind, constant(0)?) {
                (GlobalKind::Variable(variable), Some((ty, initializer))) => {
                    require!(ty == global.value_type, "an initializer does not have the type of its variable");
                    variable.initializer = Some(initializer);
                }
                (GlobalKind::Function(info), _) => {
                    (info.prefix, info.prologue, info.personality) = (value(0)?, value(1)?, value(2)?);
                }
                (GlobalKind::Alias(target) | GlobalKind::IFunc(target), Some((ty, found))) => {
                    require!(ty.is_ptr(), "the target of an alias is not a pointer");
                    *target = found;
                }
                _ => {}
            }
            Result::Ok(())
        };
        set().map_err(|error| error.at(link.start))?;
    }
    Ok(())
}
