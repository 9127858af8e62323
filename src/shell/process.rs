//! One run of a program, in a process group of its own so that its children can be killed with it.

use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

/// How much of a program's standard error goes into the message.
const COMPLAINT_LENGTH: u64 = 400;
/// A child left in the background may keep standard error open for ever.
const COMPLAINT_WAIT: Duration = Duration::from_secs(1);

/// The leaders of the running groups. None is reaped while it is listed, so no id is stale.
static RUNNING: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

/// What a program may take.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// In bytes. A program that writes more is stopped, which is no failure.
    pub output: usize,
}

/// What a program wrote.
#[derive(Debug, PartialEq, Eq)]
pub struct Output {
    pub bytes: Vec<u8>,
    /// There was more than the limit.
    pub truncated: bool,
}

impl Output {
    /// Reads to the end, or to `limit`.
    pub fn read(source: impl Read, limit: usize) -> io::Result<Self> {
        let mut bytes = Vec::new();
        source.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
        let truncated = bytes.len() > limit;
        bytes.truncate(limit);
        Ok(Self { bytes, truncated })
    }
}

/// Why a program gave no output. The messages follow the program's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not be run: {0}")]
    Start(#[from] io::Error),
    #[error("failed ({status}){}{stderr}", if stderr.is_empty() { "" } else { ": " })]
    Failed {
        status: ExitStatus,
        /// The start of its standard error, as one line.
        stderr: String,
        output: Output,
    },
    #[error("was killed after {} s", .0.as_secs_f32())]
    TimedOut(Duration),
}

/// Runs `command` to its end with `input` on its standard input.
pub fn run(command: &mut Command, input: &[u8], limits: Limits) -> Result<Output, Error> {
    command.stdin(standard_input(input)?).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut group = Group::start(command)?;
    let (Some(stdout), Some(stderr)) = (group.leader.stdout.take(), group.leader.stderr.take()) else {
        unreachable!("both were piped");
    };
    let complaint = watch_errors(stderr)?;
    let progress = watch_output(stdout, group.id, limits.output)?;

    let start = Instant::now();
    let output = progress.recv_timeout(limits.time).map_err(|_| Error::TimedOut(limits.time))??;
    if output.truncated {
        return Ok(output);
    }
    if let Err(RecvTimeoutError::Timeout) = progress.recv_timeout(limits.time.saturating_sub(start.elapsed()))
    {
        return Err(Error::TimedOut(limits.time));
    }
    match group.reap()? {
        status if status.success() => Ok(output),
        status => Err(Error::Failed {
            status,
            stderr: complaint.recv_timeout(COMPLAINT_WAIT).unwrap_or_default(),
            output,
        }),
    }
}

/// Kills every program that [`run`] is waiting for. A terminal's interrupt does not reach them.
pub fn kill_running() {
    running().iter().copied().for_each(kill);
}

fn running() -> MutexGuard<'static, Vec<Pid>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn kill(group: Pid) {
    // It may have ended by itself.
    let _ = kill_process_group(group, Signal::KILL);
}

/// A file rather than a pipe: the program may seek in it, or never read it.
fn standard_input(input: &[u8]) -> io::Result<Stdio> {
    if input.is_empty() {
        return Ok(Stdio::null());
    }
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    Ok(file.into())
}

/// Sends the output, and hangs up once the program has ended.
fn watch_output(stdout: ChildStdout, id: Pid, limit: usize) -> io::Result<Receiver<io::Result<Output>>> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        if sender.send(Output::read(stdout, limit)).is_ok() {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(id), options));
        }
    })?;
    Ok(receiver)
}

/// Sends the start of standard error, and drains the rest so that the program never blocks.
fn watch_errors(mut stderr: ChildStderr) -> io::Result<Receiver<String>> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut start = Vec::new();
        let _ = stderr.by_ref().take(COMPLAINT_LENGTH).read_to_end(&mut start);
        let _ = sender.send(String::from_utf8_lossy(&start).trim().replace(char::is_control, " "));
        let _ = io::copy(&mut stderr, &mut io::sink());
    })?;
    Ok(receiver)
}

/// A program and its children, killed when dropped unless the program was reaped.
pub struct Group {
    leader: Child,
    id: Pid,
    reaped: bool,
}

impl Group {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let leader = command.process_group(0).spawn()?;
        let id = Pid::from_child(&leader);
        running().push(id);
        Ok(Self { leader, id, reaped: false })
    }

    fn reap(&mut self) -> io::Result<ExitStatus> {
        running().retain(|&id| id != self.id);
        self.reaped = true;
        self.leader.wait()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.reaped {
            kill(self.id);
            let _ = self.reap();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AMPLE: Limits = Limits { time: Duration::from_secs(180), output: 1 << 20 };

    fn shell(script: &str, input: &[u8], limits: Limits) -> Result<Output, Error> {
        run(Command::new("/bin/sh").args(["-c", script]), input, limits)
    }

    #[test]
    fn input_and_errors_larger_than_a_pipe_do_not_block() {
        let input = vec![b'x'; 300_000];
        let output = shell("head -c 200000 /dev/zero >&2; cat", &input, AMPLE).unwrap();
        assert_eq!(output, Output { bytes: input, truncated: false });
    }

    #[test]
    fn endless_output_is_cut() {
        let output = shell("yes", b"", Limits { output: 4, ..AMPLE }).unwrap();
        assert_eq!(output, Output { bytes: b"y\ny\n".to_vec(), truncated: true });
    }

    #[test]
    fn a_failure_quotes_the_program_on_one_line() {
        let error = shell("printf 'bad\\npage\\n' >&2; exit 3", b"", AMPLE).unwrap_err();
        assert_eq!(error.to_string(), "failed (exit status: 3): bad page");
        assert!(matches!(run(&mut Command::new("/no/such/program"), b"", AMPLE), Err(Error::Start(_))));
    }

    #[test]
    fn the_time_limit_holds_with_the_output_open_or_closed() {
        for script in ["sleep 600 & sleep 600", "exec >&-; sleep 600"] {
            let result = shell(script, b"", Limits { time: Duration::from_millis(50), ..AMPLE });
            assert!(matches!(result, Err(Error::TimedOut(_))), "{script}");
        }
    }
}
