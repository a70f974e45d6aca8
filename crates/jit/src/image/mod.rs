//! One object file in memory.

mod layout;
mod relocate;
mod startup;

use std::alloc::Layout as Allocation;
use std::ops::Range;
use std::sync::Arc;

use layout::{Layout, Place, Segment};
pub use layout::{Symbol, SymbolKind, defined_names};
pub use startup::Startup;

use crate::debugger::Registration;
use crate::host::{self, Frames};
use crate::memory::{Access, Pages};
use crate::thread_locals::{Source, Template};
use crate::{Result, perf};

/// What a symbol stands for.
#[derive(Clone)]
pub enum Target {
    Address(usize),
    ThreadLocal(Arc<Template>, usize),
}

pub struct Image {
    pub name: String,
    /// The file, until the debugger gets it.
    object: Vec<u8>,
    layout: Layout,
    template: Option<Arc<Template>>,
    /// The templates of others that its code refers to.
    foreign_templates: Vec<Arc<Template>>,
    is_protected: bool,
    /// These two must go before the pages do.
    frames: Vec<Frames>,
    registration: Option<Registration>,
    pages: Pages,
}

impl Image {
    /// Gives every section its address and its contents.
    pub fn place(name: &str, object: Vec<u8>) -> Result<Image> {
        let layout = Layout::of(&object).map_err(|cause| format!("{name}: {cause}"))?;
        let mut pages = Pages::new(layout.size(), layout.align)
            .map_err(|error| format!("{name}: cannot get {} bytes of memory: {error}", layout.size()))?;
        // SAFETY: the pages are new.
        let bytes = unsafe { pages.bytes() };
        for section in layout.sections.iter().flatten() {
            let contents = &object[section.contents.clone()];
            bytes[layout.offset(section.place)..][..contents.len()].copy_from_slice(contents);
        }
        let template = layout.needs_template.then(|| {
            let variables = layout.range(Segment::ThreadLocal);
            let layout = Allocation::from_size_align(variables.len(), layout.thread_local_align);
            let layout = layout.expect("sizes and alignments are limited");
            Template::new(Source::Image { address: pages.start() + variables.start, layout })
        });
        Ok(Image {
            name: name.to_owned(),
            object,
            layout,
            template,
            foreign_templates: Vec::new(),
            is_protected: false,
            frames: Vec::new(),
            registration: None,
            pages,
        })
    }

    fn address(&self, place: Place) -> usize {
        self.pages.start().wrapping_add(self.layout.offset(place))
    }

    /// The object's `__dso_handle`.
    fn handle(&self) -> usize {
        self.address(Layout::HANDLE)
    }

    pub fn is_linked(&self) -> bool {
        self.registration.is_some()
    }

    /// Empty once it is linked.
    pub fn symbols(&self) -> &[Symbol] {
        &self.layout.symbols
    }

    pub fn symbol_name(&self, symbol: &Symbol) -> &[u8] {
        &self.object[symbol.name.clone()]
    }

    /// What the object itself has for a symbol.
    pub fn definition(&self, symbol: &Symbol) -> Option<Target> {
        Some(match symbol.kind {
            SymbolKind::Undefined => return None,
            SymbolKind::Absolute(address) => Target::Address(address),
            SymbolKind::At(Place { segment: Segment::ThreadLocal, offset }) => {
                Target::ThreadLocal(self.template.clone()?, offset)
            }
            SymbolKind::At(place) => Target::Address(self.address(place)),
            SymbolKind::Indirect { .. } | SymbolKind::Forwarded(_) => {
                Target::Address(self.address(symbol.entry?) + relocate::STUB_OFFSET)
            }
        })
    }

    /// Makes the relocated code executable.
    pub fn protect(&mut self) -> Result<()> {
        self.is_protected = true;
        let constants = self.layout.range(Segment::Constants).start..self.layout.range(Segment::ThreadLocal).end;
        self.set_access(self.layout.range(Segment::Code), Access::Execute)?;
        self.set_access(constants, Access::Read)?;
        if *perf::IS_WANTED {
            let function = |symbol: &Symbol| match symbol.kind {
                SymbolKind::At(place) if symbol.is_function => {
                    Some((self.address(place), symbol.size, self.symbol_name(symbol)))
                }
                _ => None,
            };
            perf::record(self.symbols().iter().filter_map(function))?;
        }
        Ok(())
    }

    fn set_access(&mut self, offsets: Range<usize>, access: Access) -> Result<()> {
        self.pages
            .protect(offsets, access)
            .map_err(|error| format!("{}: cannot protect its memory: {error}", self.name))
    }

    /// Tells the unwinder and the debugger of the protected code, and notes what has to run before it is used.
    pub fn publish(&mut self, startup: &mut Startup) {
        startup.add(self);
        let mut object = std::mem::take(&mut self.object);
        for section in self.layout.sections.iter().flatten() {
            let address = self.address(section.place);
            object[section.address_field..][..8].copy_from_slice(&address.to_le_bytes());
            if section.role == layout::Role::Frames && !section.contents.is_empty() {
                // SAFETY: it is relocated, the layout leaves a zero word after it, and the pages are dropped later.
                self.frames.push(unsafe { Frames::register(address) });
            }
        }
        self.registration = Some(Registration::new(object));
        self.layout.forget_details();
    }

    /// Runs the destructors, if the constructors have run.
    pub fn finalize(&self) {
        if !self.is_linked() {
            return;
        }
        if let Some(template) = &self.template {
            template.finalize();
        }
        if self.layout.has_exit_handlers {
            // SAFETY: whoever linked the object has answered for its code.
            unsafe { host::__cxa_finalize(self.handle()) };
        }
    }
}
