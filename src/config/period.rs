//! Lengths of time, such as `90`, `4h30M` and `1y6m-15d`.

use std::time::Duration;

const DAY: i64 = 86_400;

/// No period is longer, so that one can be added to any time without overflow.
const LONGEST: i64 = 1000 * 365 * DAY;

/// Reads a period. One that sums to less than nothing is zero.
pub fn period(text: &str) -> Option<Duration> {
    let seconds = text.trim().parse().ok().or_else(|| sum_of_terms(text.trim()))?;
    Some(Duration::from_secs(seconds.clamp(0, LONGEST).unsigned_abs()))
}

fn sum_of_terms(text: &str) -> Option<i64> {
    let mut terms = text.split_inclusive(char::is_alphabetic).peekable();
    terms.peek()?;
    terms.try_fold(0_i64, |sum, term| {
        let mut number = term.chars();
        let unit = match number.next_back()? {
            's' => 1,
            'M' => 60,
            'h' => 3600,
            'd' => DAY,
            'm' => 30 * DAY,
            'y' => 365 * DAY,
            _ => return None,
        };
        sum.checked_add(number.as_str().trim().parse::<i64>().ok()?.checked_mul(unit)?)
    })
}

#[cfg(test)]
mod tests {
    use super::{DAY, period};

    #[test]
    fn terms_add_up_and_units_heed_case() {
        let seconds = |text| period(text).map(|period| period.as_secs() as i64);
        assert_eq!(seconds("90"), Some(90));
        assert_eq!(seconds("1 h 30 M"), Some(5400));
        assert_eq!(seconds("1h-10M+1s"), Some(3001));
        assert_eq!(seconds("1y6m-15d"), Some(530 * DAY));
        assert_eq!(seconds("-1"), Some(0));
        for bad in ["", "1h30", "h", "1H", "1.5h", "1ч", "9223372036854775807y"] {
            assert_eq!(seconds(bad), None, "{bad}");
        }
    }
}
