//! Places object files in this process's memory, links them to each other and to the host, and frees them.
//!
//! An object gets its addresses when it is added, and is linked when it is first needed, so objects may refer to each
//! other in any order. Its pages are writable until then, and executable only from then on.

#![cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
#![expect(unsafe_code, reason = "a JIT maps memory, and calls the code in it")]

mod compile;
mod debugger;
mod host;
mod image;
mod memory;
mod perf;
mod program;
mod thread_locals;

use std::cell::RefCell;
use std::ffi::OsStr;

pub use compile::compile;
pub use host::load_library;
use image::Image;
use parking_lot::ReentrantMutex;
use program::Program;
pub use program::UnitId;

/// An error is a complete message.
pub type Result<T> = std::result::Result<T, String>;

/// Objects that share one space of names. Dropping it frees them all.
#[derive(Default)]
pub struct Jit {
    /// Held while constructors and destructors run, so that no other thread sees them half done. They may call back.
    program: ReentrantMutex<RefCell<Program>>,
}

impl Jit {
    /// `name` stands for the object in messages.
    pub fn add_object(&self, name: &str, object: Vec<u8>) -> Result<UnitId> {
        let image = Image::place(name, object)?;
        self.program.lock().borrow_mut().add(image)
    }

    /// A member is added when one of its symbols is needed.
    pub fn add_archive(&self, name: &str, archive: &[u8]) -> Result<()> {
        self.program.lock().borrow_mut().add_archive(name, archive)
    }

    pub fn define(&self, name: &[u8], address: usize) -> Result<()> {
        self.program.lock().borrow_mut().define(name, address)
    }

    /// Whether a name that nothing here defines is looked for in the process's libraries, as it is at first.
    pub fn use_process_symbols(&self, is_used: bool) {
        self.program.lock().borrow_mut().ignores_process = !is_used;
    }

    /// Links these objects and what they need, and runs their constructors.
    ///
    /// # Safety
    /// It runs the objects' code.
    pub unsafe fn initialize(&self, units: &[UnitId]) -> Result<()> {
        let program = self.program.lock();
        let startup = program.borrow_mut().link(units)?;
        // SAFETY: the objects are linked, and the caller answers for their code.
        unsafe { startup.run() };
        Ok(())
    }

    /// The address of a symbol, or of the calling thread's copy of it. Its object is initialized first.
    ///
    /// # Safety
    /// As for [`Jit::initialize`].
    pub unsafe fn lookup(&self, name: &[u8]) -> Result<usize> {
        let program = self.program.lock();
        let unit = program.borrow_mut().owner(name)?;
        // SAFETY: the caller's promise.
        unsafe { self.initialize(unit.as_slice())? };
        program.borrow().address(name)
    }

    /// Takes an object's names away. It is destroyed and freed once no other object is linked to it.
    pub fn remove(&self, unit: UnitId) -> Result<()> {
        let program = self.program.lock();
        let unused = program.borrow_mut().remove(unit)?;
        destroy(unused);
        Ok(())
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        destroy(self.program.get_mut().get_mut().remove_all());
    }
}

/// A destructor may call into any of the others, so no memory goes before all have run.
fn destroy(images: Vec<Image>) {
    images.iter().for_each(Image::finalize);
}

fn shown(name: &[u8]) -> impl std::fmt::Display {
    <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name).display()
}
