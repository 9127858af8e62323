//! Times and amounts, as pages show them.

use std::borrow::Borrow;

use jiff::Timestamp;

use crate::config::local_zone;
use crate::store::now;

/// Unix seconds, in the server's time zone.
pub fn time(seconds: impl Borrow<i64>) -> String {
    local(*seconds.borrow(), "%Y-%m-%d %H:%M")
}

pub fn exact_time(seconds: impl Borrow<i64>) -> String {
    local(*seconds.borrow(), "%Y-%m-%d %H:%M:%S")
}

fn local(seconds: i64, format: &str) -> String {
    let time = Timestamp::from_second(seconds).unwrap_or_default();
    time.to_zoned_datetime(local_zone().clone()).strftime(format).to_string()
}

/// When the next run is.
pub fn due(seconds: impl Borrow<Option<i64>>) -> String {
    const SIX_DAYS: i64 = 6 * 24 * 3600;
    match seconds.borrow().map(|due| (due, due - now())) {
        None => "None".into(),
        Some((_, ..=0)) => "Now".into(),
        Some((due, 1..SIX_DAYS)) => local(due, "%a %H:%M"),
        Some((due, _)) => local(due, "%-d %b"),
    }
}

pub fn duration(seconds: impl Borrow<i64>) -> String {
    match *seconds.borrow() {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ 120..7200 => format!("{} min", seconds / 60),
        seconds => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

/// A number of things whose plural ends in s.
pub fn counted(number: impl Borrow<u64>, thing: &str) -> String {
    format!("{} {thing}{}", count(number.borrow()), if *number.borrow() == 1 { "" } else { "s" })
}

/// A whole number, with commas between the thousands.
pub fn count(number: impl ToString) -> String {
    let mut text = number.to_string();
    let digits = text.trim_start_matches('-').len();
    let end = text.len();
    (3..digits).step_by(3).for_each(|from_end| text.insert(end - from_end, ','));
    text
}

pub fn bytes(size: impl Borrow<u64>) -> String {
    let size = *size.borrow();
    match (size.max(1).ilog2() / 10).min(4) {
        0 => format!("{size} bytes"),
        power => {
            format!("{:.1} {}B", size as f64 / f64::from(power * 10).exp2(), b" KMGT"[power as usize] as char)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{bytes, count};

    #[test]
    fn amounts_are_easy_to_read() {
        assert_eq!([count(999), count(1_234_567), count(-100)], ["999", "1,234,567", "-100"]);
        assert_eq!([bytes(0), bytes(1536), bytes(5 << 30)], ["0 bytes", "1.5 KB", "5.0 GB"]);
    }
}
