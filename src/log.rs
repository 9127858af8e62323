//! The log: one line an event, on standard error and in syslog.

use std::ffi::CStr;
use std::fmt::{self, Write as _};
use std::io::{self, IsTerminal, Write as _};

use syslog_tracing::Syslog;
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Metadata, Subscriber, span};
use tracing_subscriber::fmt::MakeWriter;

use crate::config::{LogSettings, without_passwords};

/// Wipes a progress bar off the terminal's line; the bar draws itself again below.
const CLEAR_LINE: &str = "\r\x1b[2K";

/// The target of an event that standard error gets in another way.
pub const SYSLOG_ONLY: &str = "poisk::syslog";

/// What a program does about the log when its file says nothing.
pub struct Defaults {
    pub program: &'static CStr,
    pub level: u8,
    pub to_stderr: bool,
}

/// Starts the log. The first call that asks for one wins; with none, events cost nothing.
pub fn init(settings: &LogSettings, defaults: Defaults) {
    let level = match settings.level.unwrap_or(defaults.level) {
        0 => return,
        1 => Level::ERROR,
        2 => Level::WARN,
        3 => Level::INFO,
        4 | 5 => Level::DEBUG,
        _ => Level::TRACE,
    };
    let to_stderr = settings.to_stderr.unwrap_or(defaults.to_stderr);
    if tracing::dispatcher::has_been_set() || (!to_stderr && settings.syslog.is_none()) {
        return;
    }
    let start = if to_stderr && io::stderr().is_terminal() { CLEAR_LINE } else { "" };
    let log = Log {
        level,
        stderr_prefix: to_stderr.then(|| format!("{start}{}: ", defaults.program.to_string_lossy())),
        syslog: settings
            .syslog
            .and_then(|to| Syslog::new(defaults.program, syslog_tracing::Options::LOG_PID, to)),
    };
    // Another thread may have been first, and then its log serves.
    let _ = tracing::subscriber::set_global_default(log);
}

struct Log {
    level: Level,
    stderr_prefix: Option<String>,
    syslog: Option<Syslog>,
}

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata) -> bool {
        // The events of libraries may hold headers and logins.
        metadata.is_event() && *metadata.level() <= self.level && metadata.target().starts_with("poisk")
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.level.into())
    }

    fn event(&self, event: &Event) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(text, "{value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        let line = printable(&text);
        // A log that can't be written has nowhere to say so.
        if let Some(prefix) = &self.stderr_prefix
            && event.metadata().target() != SYSLOG_ONLY
        {
            let _ = io::stderr().write_all(format!("{prefix}{line}\n").as_bytes());
        }
        if let Some(syslog) = &self.syslog {
            let _ = syslog.make_writer_for(event.metadata()).write_all(line.as_bytes());
        }
    }

    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

/// Outside text as one line, which has no password and can't steer a terminal.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in without_passwords(text).chars() {
        if c.is_control() { line.extend(c.escape_default()) } else { line.push(c) }
    }
    line
}

#[cfg(test)]
mod tests {
    #[test]
    fn outside_text_can_neither_forge_a_line_nor_show_a_password() {
        let line = super::printable("http://ann:pw@h/ é\nindexer: \x1b[2J");
        assert_eq!(line, r"http://ann:***@h/ é\nindexer: \u{1b}[2J");
    }
}
