//! Leaves no temporary file and no child behind when a signal asks the program to end.
//!
//! A thread waits for the signal, from the first time that there is something to clean up. It stops the children, removes
//! the files, and then lets the signal have its usual effect, so that the parent sees what has happened.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::{fs, io};

struct Leftovers {
    paths: Vec<PathBuf>,
    children: Vec<u32>,
    /// Whether a [`Postponement`] lets the program wind down by itself.
    is_postponed: bool,
    postponed_signal: Option<i32>,
}

static LEFTOVERS: Mutex<Leftovers> =
    Mutex::new(Leftovers { paths: Vec::new(), children: Vec::new(), is_postponed: false, postponed_signal: None });

/// Set by the signal's handler itself, and so before a child that got the same signal is seen to end.
static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let flag = Arc::default();
    // Without handlers the program still works, and only ends less tidily.
    #[cfg(unix)]
    let _ = signals::watch(&flag);
    flag
});

fn leftovers() -> MutexGuard<'static, Leftovers> {
    LazyLock::force(&IS_INTERRUPTED);
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A signal has no effect until the result is dropped.
pub(crate) fn hold() -> impl Drop {
    leftovers()
}

fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// For a panic, after which no destructor runs.
pub(crate) fn remove_temporaries() {
    if let Ok(leftovers) = LEFTOVERS.try_lock() {
        leftovers.paths.iter().for_each(|path| remove(path));
    }
}

/// A file or a folder that is removed when this is dropped, or at a signal.
pub struct Temporary(PathBuf);

impl Temporary {
    /// No signal comes between the making of the file and its being known here.
    pub fn create<T>(make: impl FnOnce() -> io::Result<(T, PathBuf)>) -> io::Result<(T, Temporary)> {
        let mut leftovers = leftovers();
        let (made, path) = make()?;
        leftovers.paths.push(path.clone());
        Ok((made, Temporary(path)))
    }

    pub fn folder(prefix: &str) -> io::Result<Temporary> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let ((), folder) = Temporary::create(|| Ok(((), builder.prefix(prefix).tempdir()?.keep())))?;
        Ok(folder)
    }

    /// For a file that other code is about to make.
    pub fn at(path: PathBuf) -> Temporary {
        leftovers().paths.push(path.clone());
        Temporary(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut leftovers = leftovers();
        remove(&self.0);
        leftovers.paths.retain(|path| *path != self.0);
    }
}

/// Runs a child, which a signal ends too. `wait` gets the child, and must wait for it.
pub(crate) fn supervise(command: &mut Command, wait: impl FnOnce(Child) -> io::Result<Output>) -> io::Result<Output> {
    let mut known = leftovers();
    let child = command.spawn()?;
    let id = child.id();
    known.children.push(id);
    drop(known);
    let output = wait(child);
    leftovers().children.retain(|&other| other != id);
    // The child has not failed, and the other thread is about to end the program.
    while IS_INTERRUPTED.load(Ordering::SeqCst) {
        std::thread::park();
    }
    output
}

/// While this lives, a first signal only sets a flag, and takes effect when this is dropped. A second one does so at once.
pub struct Postponement(());

impl Postponement {
    pub fn start() -> Postponement {
        leftovers().is_postponed = true;
        Postponement(())
    }

    pub fn flag(&self) -> Arc<AtomicBool> {
        IS_INTERRUPTED.clone()
    }
}

impl Drop for Postponement {
    fn drop(&mut self) {
        let mut leftovers = leftovers();
        leftovers.is_postponed = false;
        #[cfg(unix)]
        if let Some(signal) = leftovers.postponed_signal {
            signals::end(&leftovers, signal);
        }
        drop(leftovers);
        while IS_INTERRUPTED.load(Ordering::SeqCst) {
            std::thread::park();
        }
    }
}

#[cfg(unix)]
mod signals {
    use std::io;
    use std::sync::Arc;
    use std::sync::atomic::AtomicBool;
    use std::time::{Duration, Instant};

    use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;

    use super::{Leftovers, leftovers, remove};

    /// How long a child has to remove its own files.
    const GRACE: Duration = Duration::from_secs(1);

    pub fn watch(flag: &Arc<AtomicBool>) -> io::Result<()> {
        let mut signals = Signals::new::<_, i32>([])?;
        let handle = signals.handle();
        std::thread::Builder::new().spawn(move || {
            for signal in signals.forever() {
                let mut leftovers = leftovers();
                if !leftovers.is_postponed || leftovers.postponed_signal.replace(signal).is_some() {
                    end(&leftovers, signal);
                }
            }
        })?;
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
            if !is_ignored(signal) {
                handle.add_signal(signal)?;
                signal_hook::flag::register(signal, flag.clone())?;
            }
        }
        Ok(())
    }

    /// As under `nohup`, or in a script's background job.
    #[expect(unsafe_code, reason = "no safe interface tells how a signal is handled")]
    fn is_ignored(signal: i32) -> bool {
        // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills in the current one.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
        }
    }

    pub fn end(leftovers: &Leftovers, signal: i32) -> ! {
        for child in leftovers.children.iter().filter_map(|&id| Pid::from_raw(id as i32)) {
            stop(child);
        }
        leftovers.paths.iter().for_each(|path| remove(path));
        let _ = signal_hook::low_level::emulate_default_handler(signal);
        std::process::exit(128 + signal)
    }

    fn stop(child: Pid) {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let is_running = || matches!(waitid(WaitId::Pid(child), options), Ok(None));
        for signal in [Signal::TERM, Signal::KILL] {
            let start = Instant::now();
            if is_running() {
                // Only some children lead a group.
                let _ = kill_process_group(child, signal).or_else(|_| kill_process(child, signal));
            }
            while is_running() && start.elapsed() < GRACE {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }
}
