//! Times and amounts, as pages show them.

use jiff::Timestamp;

use crate::config::local_zone;

/// Unix seconds, in the server's time zone.
pub fn time(seconds: impl std::borrow::Borrow<i64>) -> String {
    let local =
        Timestamp::from_second(*seconds.borrow()).unwrap_or_default().to_zoned_datetime(local_zone().clone());
    local.strftime("%Y-%m-%d %H:%M").to_string()
}

/// A whole number, with commas between the thousands.
pub fn count(number: impl ToString) -> String {
    let mut text = number.to_string();
    let digits = text.trim_start_matches('-').len();
    let end = text.len();
    (3..digits).step_by(3).for_each(|from_end| text.insert(end - from_end, ','));
    text
}

pub fn bytes(size: impl std::borrow::Borrow<u64>) -> String {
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
