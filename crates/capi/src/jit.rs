//! The functions of the JIT.

use std::ffi::{c_char, c_void};

use inbounds::{Code, Jit, Module};

use crate::{given, reported, string};

#[unsafe(no_mangle)]
pub extern "C" fn inbounds_jit_new() -> Box<Jit> {
    Box::default()
}

#[unsafe(no_mangle)]
pub extern "C" fn inbounds_jit_add(jit: Option<&Jit>, module: Option<&Module>) -> u64 {
    reported(|| Ok(given(jit, "JIT")?.add(given(module, "module")?)?.to_raw()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn inbounds_jit_define(jit: Option<&Jit>, name: *const c_char, address: *mut c_void) -> bool {
    reported(|| given(jit, "JIT")?.define(unsafe { string(name, "name") }?, address).map(|()| true))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn inbounds_jit_lookup(jit: Option<&Jit>, name: *const c_char) -> *mut c_void {
    reported(|| unsafe { given(jit, "JIT")?.address(string(name, "name")?) })
}

#[unsafe(no_mangle)]
pub extern "C" fn inbounds_jit_remove(jit: Option<&Jit>, code: u64) -> bool {
    reported(|| given(jit, "JIT")?.remove(Code::from_raw(code)).map(|()| true))
}

#[unsafe(no_mangle)]
pub extern "C" fn inbounds_jit_free(_: Option<Box<Jit>>) {}
