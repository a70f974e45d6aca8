//! GDB's interface for compilers: a list of object files in memory, and a function on which it sets a breakpoint.

use std::ptr::null_mut;

use parking_lot::Mutex;

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    object: *const u8,
    size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut Entry,
    first: *mut Entry,
}

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

// Weak, which Rust cannot say, so that a program can link LLVM or another JIT as well.
std::arch::global_asm!(
    ".pushsection .text.__jit_debug_register_code,\"ax\",@progbits",
    ".weak __jit_debug_register_code",
    ".type __jit_debug_register_code,@function",
    "__jit_debug_register_code: ret",
    ".size __jit_debug_register_code,1",
    ".section .data.__jit_debug_descriptor,\"aw\",@progbits",
    ".weak __jit_debug_descriptor",
    ".type __jit_debug_descriptor,@object",
    ".balign 8",
    "__jit_debug_descriptor: .long 1, 0",
    ".quad 0, 0",
    ".size __jit_debug_descriptor,24",
    ".popsection",
);

unsafe extern "C" {
    static mut __jit_debug_descriptor: Descriptor;
    fn __jit_debug_register_code();
}

static LIST: Mutex<()> = Mutex::new(());

/// An object file that a debugger can read, for as long as this lives.
pub struct Registration {
    entry: *mut Entry,
    _object: Vec<u8>,
}

// SAFETY: the entry is only touched under the lock.
unsafe impl Send for Registration {}

impl Registration {
    /// The headers of the object's sections hold their addresses.
    pub fn new(object: Vec<u8>) -> Registration {
        let _lock = LIST.lock();
        // SAFETY: the lock guards the list, all of whose entries are alive.
        unsafe {
            let next = __jit_debug_descriptor.first;
            let entry = Entry { next, previous: null_mut(), object: object.as_ptr(), size: object.len() as u64 };
            let entry = Box::into_raw(Box::new(entry));
            if !next.is_null() {
                (*next).previous = entry;
            }
            __jit_debug_descriptor.first = entry;
            announce(REGISTER, entry);
            Registration { entry, _object: object }
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _lock = LIST.lock();
        // SAFETY: as above. The entry is freed once the list and the debugger are done with it.
        unsafe {
            let Entry { next, previous, .. } = *self.entry;
            if !next.is_null() {
                (*next).previous = previous;
            }
            if previous.is_null() {
                __jit_debug_descriptor.first = next;
            } else {
                (*previous).next = next;
            }
            announce(UNREGISTER, self.entry);
            drop(Box::from_raw(self.entry));
        }
    }
}

/// For one who holds the lock.
unsafe fn announce(action: u32, entry: *mut Entry) {
    // SAFETY: the caller's promise.
    unsafe {
        __jit_debug_descriptor.action = action;
        __jit_debug_descriptor.relevant = entry;
        __jit_debug_register_code();
    }
}
