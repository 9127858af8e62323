//! The child process in which files are parsed, with limits on its time and memory.
//!
//! It is this same program, started with [`ARGUMENT`]. Each thread keeps one for as long as it
//! answers. Requests and answers are frames on a socket: a length, then that many bytes.

use std::cell::Cell;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{self, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::{Fault, Paper};
use crate::extract::Error;
use crate::shell::Group;

const ARGUMENT: &str = "--parse-documents";

/// The address space of a child, of which its allocator reserves a good part in advance.
const MEMORY_LIMIT: u64 = 2 << 30;

thread_local! {
    static IDLE: Cell<Option<Worker>> = const { Cell::new(None) };
}

struct Worker {
    socket: UnixStream,
    /// Kills the child when it is dropped.
    _process: Group,
}

/// Parses a file in the child, keeping `limit` bytes of its text.
pub(in crate::extract) fn read(bytes: &[u8], limit: usize, time: Duration) -> Result<Paper, Error> {
    let mut worker = IDLE.take().map_or_else(Worker::start, Ok).map_err(Error::WorkerStart)?;
    let answer = worker.ask(bytes, limit, time).map_err(|error| match error.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => Error::WorkerTimedOut(time),
        _ => Error::WorkerEnded,
    })?;
    IDLE.set(Some(worker));
    Ok(answer?)
}

impl Worker {
    fn start() -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let mut command = Command::new(env::current_exe()?);
        command.arg(ARGUMENT).env_clear().stderr(Stdio::null());
        command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
        Ok(Self { socket, _process: Group::start(&mut command)? })
    }

    fn ask(&mut self, bytes: &[u8], limit: usize, time: Duration) -> io::Result<Result<Paper, Fault>> {
        let time = Some(time.max(Duration::from_millis(1)));
        self.socket.set_write_timeout(time)?;
        self.socket.set_read_timeout(time)?;
        write_number(&mut self.socket, limit)?;
        write_frame(&mut self.socket, bytes)?;
        Ok(serde_json::from_slice(&read_frame(&mut self.socket)?)?)
    }
}

/// Never returns if this process was started as a child. A program that crawls calls it first.
pub fn serve_if_asked() {
    if env::args_os().nth(1).is_some_and(|argument| argument == ARGUMENT) {
        process::exit(i32::from(serve().is_err()));
    }
}

fn serve() -> io::Result<()> {
    lower(Resource::As, MEMORY_LIMIT)?;
    lower(Resource::Core, 0)?;
    let (sender, requests) = mpsc::channel();
    // This thread sees the parent go, even while a file keeps the other one busy.
    thread::Builder::new().spawn(move || {
        let mut input = io::stdin().lock();
        while let (Ok(limit), Ok(bytes)) = (read_number(&mut input), read_frame(&mut input))
            && sender.send((bytes, limit)).is_ok()
        {}
        process::exit(0)
    })?;
    for (bytes, limit) in requests {
        write_frame(&mut io::stdout().lock(), &serde_json::to_vec(&super::read(bytes, limit))?)?;
    }
    Ok(())
}

fn lower(resource: Resource, limit: u64) -> io::Result<()> {
    let limit = Some(getrlimit(resource).current.map_or(limit, |current| current.min(limit)));
    Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}

fn write_number(output: &mut impl Write, number: usize) -> io::Result<()> {
    output.write_all(&number.to_ne_bytes())
}

fn read_number(input: &mut impl Read) -> io::Result<usize> {
    let mut bytes = [0; size_of::<usize>()];
    input.read_exact(&mut bytes)?;
    Ok(usize::from_ne_bytes(bytes))
}

fn write_frame(output: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    write_number(output, bytes.len())?;
    output.write_all(bytes)?;
    output.flush()
}

fn read_frame(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let (length, mut bytes) = (read_number(input)?, Vec::new());
    input.take(length as u64).read_to_end(&mut bytes)?;
    if bytes.len() == length { Ok(bytes) } else { Err(ErrorKind::UnexpectedEof.into()) }
}
