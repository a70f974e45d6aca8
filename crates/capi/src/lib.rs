//! The C API. `include/inbounds.h` describes each function, and what its caller answers for.

#![expect(unsafe_code, reason = "C passes raw pointers")]
#![expect(clippy::missing_safety_doc, reason = "the header is the documentation")]

#[cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
mod jit;

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int};

use inbounds::{CodeOptions, Error, Module, Pipeline, Result};

/// With a zero at its end.
pub struct Buffer(Vec<u8>);

thread_local! {
    static ERROR: RefCell<CString> = RefCell::default();
}

/// Keeps the message of a failure, and then gives C's zero of the result's type.
fn reported<T: Default>(work: impl FnOnce() -> Result<T>) -> T {
    work().unwrap_or_else(|error| {
        let message = CString::new(error.to_string().replace('\0', "\\00")).unwrap_or_default();
        // A handler of `exit` may come after the thread's variables.
        let _ = ERROR.try_with(|latest| latest.replace(message));
        T::default()
    })
}

fn given<T>(pointer: Option<T>, what: &str) -> Result<T> {
    pointer.ok_or_else(|| Error::new(format_args!("the {what} is NULL")))
}

unsafe fn string<'a>(pointer: *const c_char, what: &str) -> Result<&'a str> {
    // SAFETY: the caller passes null or a C string.
    let text = unsafe { CStr::from_ptr(given(pointer.as_ref().map(|_| pointer), what)?) };
    text.to_str().map_err(|_| Error::new(format_args!("the {what} is not UTF-8")))
}

unsafe fn array<'a, T>(pointer: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    given((!pointer.is_null()).then_some(()), what)?;
    // SAFETY: the caller passes so many.
    Ok(unsafe { std::slice::from_raw_parts(pointer, count) })
}

#[unsafe(no_mangle)]
pub extern "C" fn inbounds_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
pub extern "C" fn inbounds_error() -> *const c_char {
    ERROR.try_with(|latest| latest.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn inbounds_module_read(
    name: *const c_char,
    data: *const u8,
    size: usize,
) -> Option<Box<Module>> {
    reported(|| Ok(Some(unsafe { Module::read(string(name, "name")?, array(data, size, "data")?) }?.into())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn inbounds_module_link(modules: *const Option<&Module>, count: usize) -> Option<Box<Module>> {
    reported(|| {
        let modules =
            unsafe { array(modules, count, "list of modules") }?.iter().map(|&module| given(module, "module"));
        Ok(Some(Module::link_modules(&modules.collect::<Result<Vec<_>>>()?)?.into()))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn inbounds_module_set_processor(
    module: Option<&mut Module>,
    name: *const c_char,
    features: *const c_char,
) -> bool {
    reported(|| {
        let (name, features) = unsafe { (string(name, "name")?, string(features, "list of features")?) };
        given(module, "module")?.set_processor(name, &features.split(',').collect::<Vec<_>>()).map(|()| true)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn inbounds_module_set_dialect(module: Option<&mut Module>, release: *const c_char) -> bool {
    reported(|| given(module, "module")?.set_dialect(unsafe { string(release, "release") }?).map(|()| true))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn inbounds_module_optimize(module: Option<&mut Module>, passes: *const c_char) -> bool {
    reported(|| {
        Pipeline::new().add(unsafe { string(passes, "list of passes") }?)?.run(given(module, "module")?).map(|_| true)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn inbounds_module_free(_: Option<Box<Module>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn inbounds_module_write(module: Option<&Module>, format: c_int) -> Option<Box<Buffer>> {
    reported(|| {
        let module = given(module, "module")?;
        let mut bytes = match format {
            0 => module.to_text()?.into_bytes(),
            1 => module.to_bitcode()?,
            2 => module.to_object()?,
            3 => module.to_assembly(&CodeOptions::new())?.into_bytes(),
            _ => return Err(Error::new(format_args!("{format} is not a format"))),
        };
        bytes.push(0);
        Ok(Some(Box::new(Buffer(bytes))))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn inbounds_buffer_data(buffer: Option<&Buffer>) -> *const c_char {
    reported(|| Ok(given(buffer, "buffer")?.0.as_ptr().cast()))
}

#[unsafe(no_mangle)]
pub extern "C" fn inbounds_buffer_size(buffer: Option<&Buffer>) -> usize {
    reported(|| Ok(given(buffer, "buffer")?.0.len() - 1))
}

#[unsafe(no_mangle)]
pub extern "C" fn inbounds_buffer_free(_: Option<Box<Buffer>>) {}
