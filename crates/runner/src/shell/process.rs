//! The little that differs between systems, and waiting for a process until a deadline.

use std::fs::File;
use std::io::{self, Read};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

#[cfg(unix)]
use std::os::fd::OwnedFd as Handle;
#[cfg(windows)]
use std::os::windows::io::OwnedHandle as Handle;

pub const NULL_DEVICE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Exited(i32),
    Crashed,
    NotStarted,
}

impl Status {
    pub const SUCCESS: Self = Self::Exited(0);
}

/// The end for reading, and the end for writing.
pub fn pipe() -> io::Result<(File, File)> {
    io::pipe().map(|(reader, writer)| (Handle::from(reader).into(), Handle::from(writer).into()))
}

#[derive(Clone, Copy)]
pub struct Deadline<'a> {
    pub time: Option<Instant>,
    pub interrupted: &'a AtomicBool,
}

impl Deadline<'_> {
    pub fn has_passed(self) -> bool {
        self.interrupted.load(Ordering::Relaxed) || self.time.is_some_and(|time| Instant::now() >= time)
    }

    pub fn spawn(self, command: &mut Command) -> io::Result<Child> {
        // A group of its own lets a timeout or a signal end the process's children too.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        command.spawn()
    }

    pub fn wait(self, mut child: Child) -> io::Result<Status> {
        let mut pause = Duration::from_micros(100);
        while child.try_wait()?.is_none() {
            if self.has_passed() {
                #[cfg(unix)]
                stop_group(&child);
                child.kill()?;
                break;
            }
            std::thread::sleep(pause);
            pause = (pause * 5 / 4).min(Duration::from_millis(20));
        }
        // Windows reports an exception as a negative code.
        Ok(child.wait()?.code().filter(|code| *code >= 0).map_or(Status::Crashed, Status::Exited))
    }
}

/// The child gets a moment to remove its files and to stop children in other groups.
#[cfg(unix)]
fn stop_group(child: &Child) {
    use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

    const GRACE: Duration = Duration::from_millis(500);
    let leader = Pid::from_child(child);
    // It is not reaped, so that the group's number cannot pass to another.
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let _ = kill_process_group(leader, Signal::TERM);
    let start = Instant::now();
    while matches!(waitid(WaitId::Pid(leader), options), Ok(None)) && start.elapsed() < GRACE {
        std::thread::sleep(Duration::from_millis(1));
    }
    let _ = kill_process_group(leader, Signal::KILL);
}

/// Lets a built-in command that reads an endless file time out like a process.
pub struct Limited<'a>(pub File, pub Deadline<'a>);

impl Read for Limited<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.has_passed() { Err(io::ErrorKind::TimedOut.into()) } else { self.0.read(buffer) }
    }
}
