//! The threads that work on a module.

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use inbounds_formats::STACK_BYTES;
use rayon::{ThreadPool, ThreadPoolBuilder};

#[derive(clap::Args)]
pub struct Threads {
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    pub fn count(&self) -> Option<NonZeroUsize> {
        NonZeroUsize::new(self.threads?.into())
    }
}

/// Runs `work` in a pool of so many threads, or of one for each core.
pub fn with_threads<T: Send>(count: Option<NonZeroUsize>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    /// The pool of the last command, which a resident's next one mostly wants too.
    static LAST: Mutex<Option<(Option<NonZeroUsize>, ThreadPool)>> = Mutex::new(None);
    // The test runner keeps every core busy already.
    let is_resident = super::IS_RESIDENT.load(Ordering::Relaxed);
    let deep_stack = (!is_resident).then(deepen_main_stack).flatten();
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    let pool = match last.take().filter(|(asked, _)| *asked == count) {
        Some((_, pool)) => pool,
        None => {
            let cores = || std::thread::available_parallelism().ok().filter(|_| !is_resident);
            let mut builder = ThreadPoolBuilder::new().num_threads(count.or_else(cores).map_or(1, NonZeroUsize::get));
            // On a small module, starting a thread and waking it would be a tenth of the time.
            if deep_stack.is_some() && rayon::current_thread_index().is_none() {
                builder = builder.use_current_thread();
            }
            builder.stack_size(STACK_BYTES).build().context("cannot start threads")?
        }
    };
    last.insert((count, pool)).1.install(work)
}

/// Lets the main thread's stack grow as far as a worker's, until the result is dropped. Linux keeps 128 MiB free for it.
#[cfg(target_os = "linux")]
fn deepen_main_stack() -> Option<impl Drop> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    /// Programs that are started later should not inherit the limit.
    struct Restore(Rlimit);
    impl Drop for Restore {
        fn drop(&mut self) {
            let _ = setrlimit(Resource::Stack, self.0);
        }
    }

    let old = Some(getrlimit(Resource::Stack)).filter(|_| std::thread::current().name() == Some("main"))?;
    let current = old.current.map(|bytes| bytes.max(STACK_BYTES as u64));
    setrlimit(Resource::Stack, Rlimit { current, ..old }).ok().map(|()| Restore(old))
}

#[cfg(not(target_os = "linux"))]
fn deepen_main_stack() -> Option<()> {
    None
}
