//! Thread-local variables, which the dynamic linker offers only to the files that it loads.
//!
//! Code asks `__tls_get_addr` for the address of a variable. Here that is [`address`], which gives a thread its copy of
//! an object's variables when it first asks.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::{self, null_mut};
use std::sync::{Arc, LazyLock};

use parking_lot::{Mutex, RwLock};

use crate::host;

unsafe extern "C" {
    fn __cxa_thread_atexit_impl(function: extern "C" fn(usize), argument: usize, handle: *const c_void) -> c_int;
}

pub enum Source {
    /// The initial contents, which live as long as any code that asks for them.
    Image { address: usize, layout: Layout },
    /// A variable of one of the process's libraries.
    Host(Box<[u8]>),
}

/// What each thread has a copy of.
pub struct Template {
    source: Source,
    /// Its place in each thread's table. Places are used again, so tables stay as small as the number of live templates.
    slot: usize,
    /// Tells it from the earlier templates of that place.
    serial: u64,
    /// False once the object's code is gone, and with it the destructors.
    has_code: RwLock<bool>,
}

struct Slots {
    free: Vec<usize>,
    count: usize,
    last_serial: u64,
}

static SLOTS: Mutex<Slots> = Mutex::new(Slots { free: Vec::new(), count: 0, last_serial: 0 });

impl Template {
    pub fn new(source: Source) -> Arc<Template> {
        let mut slots = SLOTS.lock();
        if slots.free.is_empty() {
            let slot = slots.count;
            slots.count += 1;
            slots.free.push(slot);
        }
        slots.last_serial += 1;
        let slot = slots.free.pop().expect("a slot was added");
        Arc::new(Template { source, slot, serial: slots.last_serial, has_code: RwLock::new(true) })
    }

    /// The calling thread's copy.
    pub fn instance(&self) -> usize {
        let known = with_thread(|thread| {
            thread.blocks.get(self.slot).filter(|block| block.serial == self.serial).map(|block| block.address)
        });
        known.unwrap_or_else(|| self.instantiate())
    }

    #[cold]
    fn instantiate(&self) -> usize {
        let (address, owned) = match self.source {
            Source::Host(ref name) => (host::symbol(name).expect("it was found when linking"), None),
            // SAFETY: the layout has a size, and the image has so many bytes.
            Source::Image { address, layout } => unsafe {
                let copy = alloc::alloc(layout);
                if copy.is_null() {
                    alloc::handle_alloc_error(layout);
                }
                copy.copy_from_nonoverlapping(address as *const u8, layout.size());
                (copy as usize, Some(layout))
            },
        };
        with_thread(|thread| {
            if thread.blocks.len() <= self.slot {
                thread.blocks.resize_with(self.slot + 1, Block::default);
            }
            thread.blocks[self.slot] = Block { serial: self.serial, address, owned };
        });
        address
    }

    /// Runs the destructors of the calling thread's variables. Those of other threads will never run.
    pub fn finalize(&self) {
        run_destructors(|destructor| ptr::eq(&*destructor.template, self));
        *self.has_code.write() = false;
    }
}

impl Drop for Template {
    fn drop(&mut self) {
        SLOTS.lock().free.push(self.slot);
    }
}

#[derive(Default)]
struct Block {
    serial: u64,
    address: usize,
    owned: Option<Layout>,
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Some(layout) = self.owned {
            // SAFETY: it was allocated so.
            unsafe { alloc::dealloc(self.address as *mut u8, layout) };
        }
    }
}

struct Destructor {
    template: Arc<Template>,
    function: extern "C" fn(usize),
    argument: usize,
}

#[derive(Default)]
struct Thread {
    blocks: Vec<Block>,
    destructors: Vec<Destructor>,
    awaits_exit: bool,
}

thread_local! {
    /// Freed by the destructor of a key, which runs after those of C++ and Rust. They may still use the variables.
    static THREAD: Cell<*mut Thread> = const { Cell::new(null_mut()) };
}

/// `work` runs no foreign code, so nothing else borrows the thread's state meanwhile.
#[inline]
fn with_thread<T>(work: impl FnOnce(&mut Thread) -> T) -> T {
    if THREAD.get().is_null() {
        start_thread();
    }
    // SAFETY: it is this thread's own, and alive until the pointer is cleared.
    work(unsafe { &mut *THREAD.get() })
}

#[cold]
fn start_thread() {
    unsafe extern "C" fn end_thread(thread: *mut c_void) {
        THREAD.set(null_mut());
        // SAFETY: the key holds the box, and gives it up once.
        drop(unsafe { Box::from_raw(thread.cast::<Thread>()) });
    }
    static KEY: LazyLock<Option<libc::pthread_key_t>> = LazyLock::new(|| {
        let mut key = 0;
        // SAFETY: the destructor suits the values.
        (unsafe { libc::pthread_key_create(&mut key, Some(end_thread)) } == 0).then_some(key)
    });
    THREAD.set(Box::into_raw(Box::default()));
    if let Some(key) = *KEY {
        // SAFETY: the key exists.
        unsafe { libc::pthread_setspecific(key, THREAD.get().cast()) };
    }
}

/// What code passes to `__tls_get_addr`.
#[repr(C)]
pub struct Index {
    template: *const Template,
    offset: usize,
}

pub unsafe extern "C" fn address(index: &Index) -> usize {
    // SAFETY: an object keeps the templates alive that it is linked to.
    unsafe { &*index.template }.instance() + index.offset
}

/// Stands in for `__cxa_thread_atexit`. An object's handle is where it keeps the address of its template.
pub unsafe extern "C" fn at_thread_exit(
    function: extern "C" fn(usize),
    argument: usize,
    handle: &*const Template,
) -> c_int {
    extern "C" fn exit_thread(_: usize) {
        run_destructors(|_| true);
        with_thread(|thread| thread.awaits_exit = false);
    }
    // SAFETY: the calling object holds a count of its template.
    let template = unsafe {
        Arc::increment_strong_count(*handle);
        Arc::from_raw(*handle)
    };
    let awaits_exit = with_thread(|thread| {
        thread.destructors.retain(|destructor| *destructor.template.has_code.read_recursive());
        thread.destructors.push(Destructor { template, function, argument });
        std::mem::replace(&mut thread.awaits_exit, true)
    });
    // SAFETY: any address within this library serves as its handle.
    if awaits_exit { 0 } else { unsafe { __cxa_thread_atexit_impl(exit_thread, 0, exit_thread as *const c_void) } }
}

/// The latest first. One may register more.
fn run_destructors(is_due: impl Fn(&Destructor) -> bool) {
    let take = |thread: &mut Thread| Some(thread.destructors.remove(thread.destructors.iter().rposition(&is_due)?));
    while let Some(destructor) = with_thread(take) {
        let has_code = destructor.template.has_code.read_recursive();
        if *has_code {
            (destructor.function)(destructor.argument);
        }
    }
}
