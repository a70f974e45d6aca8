//! Running modules in this process.

#![expect(unsafe_code, reason = "only the caller knows that the code is sound, and what its types are")]

use std::ffi::{OsStr, c_void};
use std::fmt;

use inbounds_target::processor;

use super::module::in_pool;
use super::{CodeOptions, Error, Module, Result};

/// Compiles modules into this process's memory. Any thread may use it, and dropping it frees all of its code.
///
/// ```
/// use inbounds::{Jit, Module};
///
/// let module = Module::read("twice.ll", "define i64 @twice(i64 %x) {\n %y = shl i64 %x, 1\n ret i64 %y\n}")?;
/// let jit = Jit::new();
/// let code = jit.add(&module)?;
/// // SAFETY: the function has this type, and is not called once it is removed.
/// let twice = unsafe { jit.function::<extern "C" fn(i64) -> i64>("twice")? };
/// assert_eq!(twice(21), 42);
/// jit.remove(code)?;
/// # Ok::<(), inbounds::Error>(())
/// ```
///
/// A module is linked, and its constructors run, when one of its symbols is first looked up or another such module
/// needs it. So modules may refer to each other in any order. A name is sought among the modules and the
/// [definitions](Jit::define), then in archives, and then in the libraries of the process.
#[derive(Default)]
pub struct Jit {
    inner: inbounds_jit::Jit,
    options: CodeOptions,
}

/// A module or an object file in a [`Jit`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Code(inbounds_jit::UnitId);

impl Code {
    /// A number that is never 0, and that no other code in this process has had.
    pub fn to_raw(self) -> u64 {
        self.0.0
    }

    /// The inverse of [`Code::to_raw`]. A [`Jit`] refuses a number that is not of its own.
    pub fn from_raw(number: u64) -> Code {
        Code(inbounds_jit::UnitId(number))
    }
}

impl fmt::Debug for Jit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Jit").finish_non_exhaustive()
    }
}

impl Jit {
    /// A JIT without code.
    pub fn new() -> Jit {
        Jit::default()
    }

    /// The same, with other options for the code generator.
    pub fn with_options(options: CodeOptions) -> Jit {
        Jit { options, ..Jit::default() }
    }

    /// Compiles a module, for this machine's processor unless it names another. It runs no passes. A symbol that is
    /// defined already is an error, unless one of the two definitions is weak.
    pub fn add(&self, module: &Module) -> Result<Code> {
        let object = in_pool(|| {
            let mut m = module.valid_copy()?;
            processor::choose(&mut m, Some(processor::default_for_host()), &[], None);
            inbounds_jit::compile(&mut m, &self.options.0).map_err(Error::new)
        })?;
        self.add_object(&module.ir.id, object)
    }

    /// Adds an ELF object file that was compiled with `-fPIC`. `name` stands for it in messages.
    pub fn add_object(&self, name: &str, object: impl Into<Vec<u8>>) -> Result<Code> {
        self.inner.add_object(name, object.into()).map(Code).map_err(Error::new)
    }

    /// Adds an archive of such files. Each is loaded once one of its symbols is needed, and stays.
    pub fn add_archive(&self, name: &str, archive: &[u8]) -> Result<()> {
        self.inner.add_archive(name, archive).map_err(Error::new)
    }

    /// Gives a name to a function or a variable of the host.
    pub fn define(&self, name: &str, address: *const c_void) -> Result<()> {
        self.inner.define(name.as_bytes(), address as usize).map_err(Error::new)
    }

    /// Says whether code that is linked from now on may use the libraries of the process. At first it may.
    pub fn use_process_symbols(&self, may_use_them: bool) {
        self.inner.use_process_symbols(may_use_them);
    }

    /// Adds a shared library to those of the process, for good.
    ///
    /// # Safety
    /// It runs the library's constructors.
    pub unsafe fn load_library(&self, path: impl AsRef<OsStr>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { inbounds_jit::load_library(path.as_ref()) }.map_err(Error::new)
    }

    /// Links code and runs its constructors now, unless that has happened. If a symbol is missing, nothing changes.
    ///
    /// # Safety
    /// The constructors, and later the destructors, of this code and of all that it needs must be sound.
    pub unsafe fn initialize(&self, code: Code) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.inner.initialize(&[code.0]) }.map_err(Error::new)
    }

    /// The address of a function, of a variable, or of the calling thread's copy of a thread-local one.
    ///
    /// # Safety
    /// As for [`Jit::initialize`], which it calls.
    pub unsafe fn address(&self, name: &str) -> Result<*mut c_void> {
        // SAFETY: the caller's promise.
        unsafe { self.inner.lookup(name.as_bytes()) }.map(|address| address as *mut c_void).map_err(Error::new)
    }

    /// A function, as a pointer such as `extern "C" fn(f64) -> f64`. One that may unwind needs `extern "C-unwind"`.
    ///
    /// # Safety
    /// As for [`Jit::initialize`]. `F` is the function's type, and the pointer is not called once the code is removed
    /// or the JIT is dropped.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        const { assert!(size_of::<F>() == size_of::<usize>(), "F must be a function pointer") };
        // SAFETY: the caller's promise.
        unsafe {
            let address = self.address(name)?;
            super::error::require(!address.is_null(), "the function's address is null")?;
            Ok(std::mem::transmute_copy(&address))
        }
    }

    /// Frees the names of some code at once. Its destructors run, and its memory is freed, as soon as no other code is
    /// linked to it. No thread may be running it then.
    pub fn remove(&self, code: Code) -> Result<()> {
        self.inner.remove(code.0).map_err(Error::new)
    }
}
