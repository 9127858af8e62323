//! The local time zone, and times as `DateFormat` shows them.

use std::path::Path;
use std::sync::LazyLock;

use jiff::ZonedDateTime;
use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::TimeZone;

/// The zone that `TZ` names, else the system's, else UTC. Unlike `TimeZone::system`, this doesn't
/// list the whole zone database first, which would take longer than a search.
pub fn local_zone() -> &'static TimeZone {
    static ZONE: LazyLock<TimeZone> = LazyLock::new(|| {
        let name = std::env::var("TZ").unwrap_or_else(|_| "/etc/localtime".into());
        zone(name.trim_start_matches(':')).unwrap_or(TimeZone::UTC)
    });
    &ZONE
}

/// As the C library would write it.
pub fn strftime(time: &ZonedDateTime, format: &str) -> Option<String> {
    let like_libc = Config::new().custom(PosixCustom::new()).lenient(true);
    BrokenDownTime::from(time).to_string_with_config(&like_libc, format).ok()
}

/// A zone by its name, its file or a POSIX rule.
fn zone(name: &str) -> Option<TimeZone> {
    match std::fs::read(Path::new("/usr/share/zoneinfo").join(name)) {
        Ok(rules) => TimeZone::tzif(name, &rules).ok(),
        Err(_) => TimeZone::posix(name).ok(),
    }
}
