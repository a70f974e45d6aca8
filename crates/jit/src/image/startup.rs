//! What runs between linking and the first use: the resolvers of ifuncs, and the constructors.

use std::ffi::{c_char, c_int};

use super::layout::Role;
use super::{Image, SymbolKind};
use crate::host;

unsafe extern "C" {
    static environ: *const *const c_char;
}

type Resolver = extern "C" fn() -> usize;
type Constructor = extern "C" fn(c_int, *const *const c_char, *const *const c_char);

/// For objects that were linked together.
#[derive(Default)]
#[must_use]
pub struct Startup {
    /// Each with the slot for its result.
    resolvers: Vec<(usize, usize)>,
    /// Each with its priority first.
    constructors: Vec<(u32, usize)>,
    /// The same, and the handle of its object.
    destructors: Vec<(u32, usize, usize)>,
}

impl Startup {
    pub(super) fn add(&mut self, image: &Image) {
        for symbol in image.symbols() {
            if let SymbolKind::Indirect { resolver, slot } = symbol.kind {
                self.resolvers.push((image.address(resolver), image.address(slot)));
            }
        }
        for section in image.layout.sections.iter().flatten() {
            let first = image.address(section.place) as *const usize;
            // SAFETY: the words are within the section, which can be read.
            let functions = (0..section.size / 8).map(|index| unsafe { first.add(index).read_unaligned() });
            let functions = functions.filter(|&function| function != 0);
            match section.role {
                Role::Constructors(priority) => self.constructors.extend(functions.map(|it| (priority, it))),
                Role::Destructors(priority) => {
                    self.destructors.extend(functions.map(|it| (priority, it, image.handle())))
                }
                Role::Plain | Role::Frames => {}
            }
        }
    }

    /// # Safety
    /// The objects are still there, and their code is sound.
    pub unsafe fn run(mut self) {
        self.constructors.sort_by_key(|entry| entry.0);
        self.destructors.sort_by_key(|entry| entry.0);
        // SAFETY: the caller's promise. The types are those of the ELF ABI and of glibc.
        unsafe {
            for (resolver, slot) in self.resolvers {
                (slot as *mut usize).write(std::mem::transmute::<usize, Resolver>(resolver)());
            }
            // Handlers run in reverse, so these come after all that the program registers, as in an executable.
            for (_, destructor, handle) in self.destructors {
                host::__cxa_atexit(destructor, 0, handle);
            }
            static NO_ARGUMENTS: usize = 0;
            for (_, constructor) in self.constructors {
                std::mem::transmute::<usize, Constructor>(constructor)(0, (&raw const NO_ARGUMENTS).cast(), environ);
            }
        }
    }
}
