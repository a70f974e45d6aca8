//! `opt` and `FileCheck` as processes that stay, and run one command after another.
//!
//! Starting a process costs more than a typical test's work. A resident is still a process of its own, so a crash
//! fails one test and a timeout can end it. It is sent a folder, arguments and three streams, and answers with the
//! exit code.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};

use super::process::NULL_DEVICE;
use super::{Deadline, Environment, Status};

/// The only argument of a resident.
pub const RESIDENT_FLAG: &str = "--resident";

/// The program's allocator gives nothing back to the system, so a resident does not stay for ever.
const COMMANDS_IN_A_LIFE: u32 = 200;
const MAX_IDLE: usize = 256;
const DEADLINE_POLL: Duration = Duration::from_millis(20);
const STREAMS_SPACE: usize = rustix::cmsg_space!(ScmRights(3));

pub struct Resident {
    child: Child,
    socket: UnixStream,
    environment: Environment,
    commands: u32,
}

impl Drop for Resident {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The residents that wait for a command.
#[derive(Default)]
pub struct Residents(Mutex<Vec<Resident>>);

impl Residents {
    /// One whose environment is this, since a process cannot safely change its own.
    pub fn take(&self, executable: &Path, environment: Environment) -> io::Result<Resident> {
        if let Ok(mut idle) = self.0.lock()
            && let Some(index) = idle.iter().rposition(|resident| resident.environment == environment)
        {
            return Ok(idle.remove(index));
        }
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(DEADLINE_POLL))?;
        let mut command = Command::new(executable);
        command.arg(RESIDENT_FLAG).env_clear().envs(&environment);
        let child = command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Resident { child, socket, environment, commands: 0 })
    }

    pub fn wait(&self, mut resident: Resident, deadline: Deadline) -> Status {
        let mut code = [0];
        loop {
            match resident.socket.read(&mut code).map_err(|error| error.kind()) {
                Ok(1) => break,
                Err(ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted) if !deadline.has_passed() => {
                }
                _ => return Status::Crashed,
            }
        }
        if let Ok(mut idle) = self.0.lock()
            && resident.commands < COMMANDS_IN_A_LIFE
        {
            if idle.len() == MAX_IDLE {
                idle.remove(0);
            }
            idle.push(resident);
        }
        Status::Exited(code[0].into())
    }
}

impl Resident {
    pub fn start(&mut self, folder: &Path, subcommand: &str, args: &[String], streams: [File; 3]) -> io::Result<()> {
        if args.iter().any(|arg| arg.contains('\0')) {
            return Err(io::Error::new(ErrorKind::InvalidInput, "an argument holds a zero byte"));
        }
        let mut words = vec![folder.as_os_str().as_bytes(), subcommand.as_bytes()];
        words.extend(args.iter().map(String::as_bytes));
        let words = words.join(&0);
        let descriptors = streams.each_ref().map(AsFd::as_fd);
        let mut space = [MaybeUninit::uninit(); STREAMS_SPACE];
        let mut attached = SendAncillaryBuffer::new(&mut space);
        attached.push(SendAncillaryMessage::ScmRights(&descriptors));
        let length = words.len().to_ne_bytes();
        rustix::net::sendmsg(&self.socket, &[IoSlice::new(&length)], &mut attached, SendFlags::empty())?;
        self.commands += 1;
        self.socket.write_all(&words)
    }
}

fn set_streams([input, output, errors]: [impl AsFd; 3]) -> io::Result<()> {
    rustix::stdio::dup2_stdin(input)?;
    rustix::stdio::dup2_stdout(output)?;
    Ok(rustix::stdio::dup2_stderr(errors)?)
}

/// The life of a resident. `run` gets a subcommand and its arguments, and returns the exit code.
pub fn reside(run: impl Fn(Vec<OsString>) -> u8) -> io::Result<()> {
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let null = File::options().read(true).write(true).open(NULL_DEVICE)?;
    loop {
        let mut length = 0usize.to_ne_bytes();
        let mut space = [MaybeUninit::uninit(); STREAMS_SPACE];
        let mut attached = RecvAncillaryBuffer::new(&mut space);
        rustix::net::recvmsg(&socket, &mut [IoSliceMut::new(&mut length)], &mut attached, RecvFlags::WAITALL)?;
        let Some(RecvAncillaryMessage::ScmRights(streams)) = attached.drain().next() else { return Ok(()) };
        let Ok(streams) = <[OwnedFd; 3]>::try_from(streams.collect::<Vec<_>>()) else { return Ok(()) };
        let mut words = vec![0; usize::from_ne_bytes(length)];
        socket.read_exact(&mut words)?;
        let mut words = words.split(|&byte| byte == 0).map(|word| OsString::from_vec(word.into()));
        std::env::set_current_dir(words.next().unwrap_or_default())?;
        set_streams(streams)?;
        let code = run(words.collect());
        let _ = io::stdout().flush();
        // This closes the pipes, for which the other stages wait.
        set_streams([&null; 3])?;
        socket.write_all(&[code])?;
    }
}
