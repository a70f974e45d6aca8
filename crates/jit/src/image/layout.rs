//! Reads an object file, and decides where everything goes.

use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};

use crate::host::{self, Forwarded};
use crate::memory::PAGE;
use crate::{Result, thread_locals};

type Header = FileHeader64<LE>;

/// Code reaches all of its own object with 32 bits.
const SIZE_LIMIT: usize = i32::MAX as usize;
const ENTRY_SIZE: usize = 32;
const DEFAULT_PRIORITY: u32 = 65535;

/// In the order of their addresses. Each starts at a page.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Segment {
    /// With the tables that nearly all code has, so that a small function takes one page.
    Code,
    Constants,
    /// The initial contents.
    ThreadLocal,
    Variables,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub segment: Segment,
    pub offset: usize,
}

impl Place {
    pub fn plus(self, bytes: usize) -> Place {
        Place { offset: self.offset + bytes, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    Frames,
    Constructors(u32),
    Destructors(u32),
}

pub struct Section {
    pub place: Place,
    pub size: usize,
    pub role: Role,
    /// These three are offsets in the file.
    pub name: Range<usize>,
    pub contents: Range<usize>,
    pub address_field: usize,
}

#[derive(Clone, Copy)]
pub enum SymbolKind {
    Undefined,
    Absolute(usize),
    At(Place),
    /// An ifunc, whose stub jumps to where the slot says.
    Indirect {
        resolver: Place,
        slot: Place,
    },
    Forwarded(Forwarded),
}

pub struct Symbol {
    pub name: Range<usize>,
    pub kind: SymbolKind,
    pub size: usize,
    /// Whether other objects know it by this name.
    pub is_global: bool,
    pub is_weak: bool,
    pub is_function: bool,
    pub is_thread_local: bool,
    pub is_used: bool,
    /// Two words and a stub, which stand for the global offset table and the procedure linkage table.
    pub entry: Option<Place>,
}

pub struct Relocation {
    pub place: Place,
    /// The bytes from there to the end of the section.
    pub room: usize,
    pub kind: u32,
    pub symbol: usize,
    pub addend: i64,
}

#[derive(Default)]
pub struct Layout {
    /// `None` for those that are not loaded.
    pub sections: Vec<Option<Section>>,
    pub symbols: Vec<Symbol>,
    pub relocations: Vec<Relocation>,
    pub align: usize,
    pub thread_local_align: usize,
    pub needs_template: bool,
    pub has_exit_handlers: bool,
    starts: [usize; 4],
    sizes: [usize; 4],
}

fn damaged(error: impl std::fmt::Display) -> String {
    format!("the object file is damaged: {error}")
}

/// Where a part of `whole` lies in it.
fn span(whole: &[u8], part: &[u8]) -> Range<usize> {
    let start = if part.is_empty() { 0 } else { part.as_ptr().addr() - whole.as_ptr().addr() };
    start..start + part.len()
}

fn tables(object: &[u8]) -> Result<(SectionTable<'_, Header>, SymbolTable<'_, Header>)> {
    let is_suitable = |header: &&Header| {
        header.is_little_endian() && header.e_type(LE) == elf::ET_REL && header.e_machine(LE) == elf::EM_X86_64
    };
    let header = Header::parse(object).ok().filter(is_suitable).ok_or("not a relocatable ELF object for x86-64")?;
    let sections = header.sections(LE, object).map_err(damaged)?;
    Ok((sections, sections.symbols(LE, object, elf::SHT_SYMTAB).map_err(damaged)?))
}

/// The symbols that an object offers to others.
pub fn defined_names(object: &[u8]) -> Result<Vec<&[u8]>> {
    let (_, symbols) = tables(object)?;
    let defined = symbols.iter().filter(|symbol| !symbol.is_local() && !symbol.is_undefined(LE));
    defined.map(|symbol| symbols.symbol_name(LE, symbol).map_err(damaged)).collect()
}

fn role(header: &SectionHeader64<LE>, name: &[u8]) -> Role {
    let suffix = name.rsplit(|&byte| byte == b'.').next().and_then(|digits| str::from_utf8(digits).ok());
    let priority = || suffix.and_then(|digits| digits.parse().ok()).unwrap_or(DEFAULT_PRIORITY);
    match header.sh_type(LE) {
        elf::SHT_INIT_ARRAY => Role::Constructors(priority()),
        elf::SHT_PREINIT_ARRAY => Role::Constructors(0),
        elf::SHT_FINI_ARRAY => Role::Destructors(priority()),
        _ if name == b".eh_frame" => Role::Frames,
        _ => Role::Plain,
    }
}

fn segment(flags: u32, name: &[u8], role: Role) -> Result<Segment> {
    let is_writable = flags & elf::SHF_WRITE != 0;
    Ok(if flags & elf::SHF_TLS != 0 {
        Segment::ThreadLocal
    } else if flags & elf::SHF_EXECINSTR != 0 {
        if is_writable {
            return Err(format!("the section '{}' is both writable and executable", crate::shown(name)));
        }
        Segment::Code
    } else if role != Role::Plain || name.starts_with(b".gcc_except_table") || name.starts_with(b".rodata.cst") {
        Segment::Code
    } else if !is_writable || name.starts_with(b".data.rel.ro") {
        Segment::Constants
    } else {
        Segment::Variables
    })
}

impl Layout {
    /// Holds the address of the object's template and a zero, and so also serves as the index of its first variable.
    pub const HANDLE: Place = Place { segment: Segment::Code, offset: 0 };

    pub fn of(object: &[u8]) -> Result<Layout> {
        let (sections, symbols) = tables(object)?;
        let mut layout = Layout { align: PAGE, thread_local_align: 1, ..Layout::default() };
        layout.allot(Segment::Code, 16, 16)?;
        for header in sections.iter() {
            let name = sections.section_name(LE, header).map_err(damaged)?;
            let section = layout.read_section(object, header, name)?;
            layout.sections.push(section);
        }
        for (index, symbol) in symbols.enumerate() {
            let name = symbols.symbol_name(LE, symbol).map_err(damaged)?;
            let section = symbols.symbol_section(LE, symbol, index).map_err(damaged)?;
            let header = section.map(|section| sections.section(section)).transpose().map_err(damaged)?;
            let is_in_group = header.is_some_and(|header| header.sh_flags(LE) as u32 & elf::SHF_GROUP != 0);
            let kind = match section {
                Some(section) => layout.place_symbol(symbol, section.0)?,
                None => layout.sectionless_symbol(object, symbol, name)?,
            };
            let is_provided = symbol.is_undefined(LE) && !matches!(kind, SymbolKind::Undefined);
            // The unwind table finds its personality through one of these, which has to be near.
            let is_private = is_provided || name.starts_with(b"DW.ref.");
            let needs_stub = matches!(kind, SymbolKind::Indirect { .. } | SymbolKind::Forwarded(_));
            let entry = needs_stub.then(|| layout.allot_entry()).transpose()?;
            layout.symbols.push(Symbol {
                name: span(object, name),
                kind,
                size: symbol.st_size(LE) as usize,
                is_global: !symbol.is_local() && !is_private,
                is_weak: symbol.is_weak() || symbol.is_common(LE) || is_in_group,
                is_function: symbol.st_type() == elf::STT_FUNC,
                is_thread_local: symbol.st_type() == elf::STT_TLS,
                is_used: false,
                entry,
            });
        }
        sections.iter().try_for_each(|header| layout.read_relocations(object, header))?;
        layout.finish()
    }

    fn allot(&mut self, segment: Segment, size: u64, align: u64) -> Result<Place> {
        let align = align.max(1) as usize;
        if !align.is_power_of_two() || align > SIZE_LIMIT {
            return Err(format!("the alignment {align} is not supported"));
        }
        let offset = self.sizes[segment as usize].next_multiple_of(align);
        self.sizes[segment as usize] = offset.saturating_add(size as usize).min(SIZE_LIMIT + 1);
        self.align = self.align.max(align);
        if segment == Segment::ThreadLocal {
            self.thread_local_align = self.thread_local_align.max(align);
            self.needs_template = true;
        }
        Ok(Place { segment, offset })
    }

    fn allot_entry(&mut self) -> Result<Place> {
        self.allot(Segment::Code, ENTRY_SIZE as u64, 16)
    }

    fn read_section(&mut self, object: &[u8], header: &SectionHeader64<LE>, name: &[u8]) -> Result<Option<Section>> {
        let flags = header.sh_flags(LE) as u32;
        if flags & elf::SHF_ALLOC == 0 || header.sh_type(LE) == elf::SHT_NOTE {
            return Ok(None);
        }
        let role = role(header, name);
        self.has_exit_handlers |= matches!(role, Role::Destructors(_));
        let size = header.sh_size(LE);
        let terminator = if role == Role::Frames { 4 } else { 0 };
        let place =
            self.allot(segment(flags, name, role)?, size.saturating_add(terminator), header.sh_addralign(LE))?;
        Ok(Some(Section {
            place,
            size: (size as usize).min(SIZE_LIMIT),
            role,
            name: span(object, name),
            contents: span(object, header.data(LE, object).map_err(damaged)?),
            address_field: span(object, object::bytes_of(&header.sh_addr)).start,
        }))
    }

    fn place_symbol(&mut self, symbol: &Sym64<LE>, section: usize) -> Result<SymbolKind> {
        let Some(section) = &self.sections[section] else { return Ok(SymbolKind::Absolute(0)) };
        // An alias may lie outside its section.
        let place = Place { offset: section.place.offset.wrapping_add(symbol.st_value(LE) as usize), ..section.place };
        if symbol.st_type() == elf::STT_GNU_IFUNC {
            return Ok(SymbolKind::Indirect { resolver: place, slot: self.allot(Segment::Variables, 8, 8)? });
        }
        Ok(SymbolKind::At(place))
    }

    fn sectionless_symbol(&mut self, object: &[u8], symbol: &Sym64<LE>, name: &[u8]) -> Result<SymbolKind> {
        if symbol.is_common(LE) {
            return self.allot(Segment::Variables, symbol.st_size(LE), symbol.st_value(LE)).map(SymbolKind::At);
        } else if symbol.is_absolute(LE) || name.is_empty() {
            return Ok(SymbolKind::Absolute(symbol.st_value(LE) as usize));
        } else if name == b"__tls_get_addr" {
            return Ok(SymbolKind::Absolute(thread_locals::address as *const () as usize));
        } else if name == b"__dso_handle" {
            self.has_exit_handlers = true;
            return Ok(SymbolKind::At(Layout::HANDLE));
        } else if let Some(function) = host::forwarded(name) {
            self.has_exit_handlers = true;
            self.needs_template |= name.starts_with(b"__cxa_thread_atexit");
            return Ok(SymbolKind::Forwarded(function));
        }
        let section = |prefix: &[u8]| {
            let wanted = name.strip_prefix(prefix)?;
            self.sections.iter().flatten().find(|section| object[section.name.clone()] == *wanted)
        };
        let start = section(b"__start_").map(|section| section.place);
        let stop = section(b"__stop_").map(|section| section.place.plus(section.size));
        Ok(start.or(stop).map_or(SymbolKind::Undefined, SymbolKind::At))
    }

    fn read_relocations(&mut self, object: &[u8], header: &SectionHeader64<LE>) -> Result<()> {
        let Some((relocations, _)) = header.rela(LE, object).map_err(damaged)? else { return Ok(()) };
        let Some(Some(section)) = self.sections.get(header.sh_info(LE) as usize) else { return Ok(()) };
        let (start, size) = (section.place, section.size);
        self.relocations.reserve(relocations.len());
        for relocation in relocations {
            let (kind, index) = (relocation.r_type(LE, false), relocation.r_sym(LE, false) as usize);
            let offset = relocation.r_offset(LE) as usize;
            let room = size.checked_sub(offset).ok_or_else(|| damaged("a relocation is outside its section"))?;
            let symbol = self.symbols.get_mut(index).ok_or_else(|| damaged("a relocation has no symbol"))?;
            symbol.is_used = true;
            let is_near = matches!(symbol.kind, SymbolKind::At(_)) && !symbol.is_weak;
            let needs_entry = match kind {
                elf::R_X86_64_PLT32 => !is_near,
                elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => true,
                _ => kind == elf::R_X86_64_TLSGD,
            };
            if needs_entry && symbol.entry.is_none() {
                self.symbols[index].entry = Some(self.allot_entry()?);
            }
            let addend = relocation.r_addend(LE);
            self.relocations.push(Relocation { place: start.plus(offset), room, kind, symbol: index, addend });
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Layout> {
        if self.needs_template {
            // Nothing can be allocated without a size.
            self.allot(Segment::ThreadLocal, 1, 1)?;
        }
        for index in 1..self.starts.len() {
            self.starts[index] = (self.starts[index - 1] + self.sizes[index - 1]).next_multiple_of(self.align);
        }
        if self.size() > SIZE_LIMIT { Err("it takes 2 GiB or more".to_owned()) } else { Ok(self) }
    }

    pub fn size(&self) -> usize {
        self.range(Segment::Variables).end
    }

    pub fn range(&self, segment: Segment) -> Range<usize> {
        let start = self.starts[segment as usize];
        start..start + self.sizes[segment as usize]
    }

    pub fn offset(&self, place: Place) -> usize {
        self.starts[place.segment as usize].wrapping_add(place.offset)
    }

    /// Frees what only linking needs.
    pub fn forget_details(&mut self) {
        (self.sections, self.symbols, self.relocations) = Default::default();
    }
}
