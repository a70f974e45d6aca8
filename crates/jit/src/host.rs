//! What the process offers: its libraries, its unwinder and its handlers of `exit`.

use std::ffi::{CStr, CString, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;

use crate::{Result, thread_locals};

unsafe extern "C" {
    fn __register_frame(table: *const c_void);
    fn __deregister_frame(table: *const c_void);
    pub fn __cxa_atexit(function: usize, argument: usize, handle: usize) -> c_int;
    pub fn __cxa_finalize(handle: usize);
    fn __cxa_at_quick_exit(function: usize, handle: usize) -> c_int;
    fn __register_atfork(prepare: usize, parent: usize, child: usize, handle: usize) -> c_int;
}

/// What compilers call without being told to. Each is loaded when a name is found nowhere before it.
const RUNTIME_LIBRARIES: [&CStr; 4] = [c"libm.so.6", c"libgcc_s.so.1", c"libstdc++.so.6", c"libatomic.so.1"];

/// Makes the symbols of a shared library those of the process, for as long as that runs.
///
/// # Safety
/// It runs the library's constructors.
pub unsafe fn load_library(path: &OsStr) -> Result<()> {
    let name = CString::new(path.as_bytes()).map_err(|_| "a path cannot hold a zero byte")?;
    // SAFETY: the name is a C string, and so is the message that follows a failure.
    unsafe {
        if libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL).is_null() {
            return Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned());
        }
    }
    Ok(())
}

/// `name@version` asks for that version.
fn symbol_in(library: *mut c_void, name: &[u8]) -> Option<usize> {
    let mut parts = name.split(|&byte| byte == b'@').map(CString::new);
    let name = parts.next()?.ok()?;
    // SAFETY: the library is open, and the names are C strings.
    let address = match parts.next_back() {
        Some(version) => unsafe { libc::dlvsym(library, name.as_ptr(), version.ok()?.as_ptr()) },
        None => unsafe { libc::dlsym(library, name.as_ptr()) },
    };
    (!address.is_null()).then_some(address as usize)
}

pub fn symbol(name: &[u8]) -> Option<usize> {
    static HANDLES: [OnceLock<usize>; RUNTIME_LIBRARIES.len()] = [const { OnceLock::new() }; _];
    let in_runtime = |(library, handle): (&&CStr, &OnceLock<usize>)| {
        // SAFETY: these are the system's own libraries.
        let handle = *handle.get_or_init(|| unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_LAZY) } as usize);
        if handle == 0 { None } else { symbol_in(handle as _, name) }
    };
    symbol_in(libc::RTLD_DEFAULT, name).or_else(|| RUNTIME_LIBRARIES.iter().zip(&HANDLES).find_map(in_runtime))
}

/// A function that has to know which object calls it. A linker takes most of these from `libc_nonshared.a`.
#[derive(Clone, Copy)]
pub struct Forwarded {
    pub address: usize,
    /// Which argument is the object's `__dso_handle`, counted from 0.
    pub handle_argument: usize,
}

pub fn forwarded(name: &[u8]) -> Option<Forwarded> {
    let (function, handle_argument) = match name {
        // The second argument is whatever its register holds, and the handler ignores it.
        b"atexit" => (__cxa_atexit as *const (), 2),
        b"at_quick_exit" => (__cxa_at_quick_exit as *const (), 1),
        b"pthread_atfork" => (__register_atfork as *const (), 3),
        b"__cxa_thread_atexit" | b"__cxa_thread_atexit_impl" => (thread_locals::at_thread_exit as *const (), 2),
        _ => return None,
    };
    Some(Forwarded { address: function as usize, handle_argument })
}

/// An `.eh_frame` that the unwinder knows of.
pub struct Frames(usize);

impl Frames {
    /// # Safety
    /// The table is linked, ends with a zero word, and outlives the result.
    pub unsafe fn register(table: usize) -> Frames {
        // SAFETY: the caller's promise.
        unsafe { __register_frame(table as _) };
        Frames(table)
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        // SAFETY: it was registered once.
        unsafe { __deregister_frame(self.0 as _) };
    }
}
