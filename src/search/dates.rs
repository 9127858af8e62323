//! The limit by modification time: `dt` and its companions. Days are in local time.

use std::ops::RangeInclusive;

use jiff::civil::Date;
use jiff::{Span, ZonedDateTime};

use super::Parameters;
use crate::config;

/// The Unix times that are let through; `None` is no limit.
pub(super) fn modified(parameters: &Parameters, now: &ZonedDateTime) -> Option<RangeInclusive<i64>> {
    let start_of =
        |day: Date| Some(day.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp().as_second());
    let now = now.timestamp().as_second();
    match parameters.text("dt").to_ascii_lowercase().as_str() {
        "back" => {
            let period = config::period(parameters.text("dp")).filter(|period| !period.is_zero())?;
            Some(now.saturating_sub_unsigned(period.as_secs())..=i64::MAX)
        }
        "er" => {
            let [year, month, day, stamp] = ["dy", "dm", "dd", "dstmp"].map(|name| parameters.number(name));
            let moment = if stamp != 0 { stamp } else { start_of(date(year, month, day)?)? };
            Some(if parameters.number("dx") < 0 { i64::MIN..=moment } else { moment..=i64::MAX })
        }
        "range" => {
            let first = parse_day(parameters.text("db")).and_then(start_of).unwrap_or(0);
            let after_last = parse_day(parameters.text("de")).and_then(|day| start_of(day.tomorrow().ok()?));
            Some(first..=after_last.map_or(now, |midnight| midnight - 1))
        }
        _ => None,
    }
}

/// `dd/mm/yyyy`.
fn parse_day(text: &str) -> Option<Date> {
    let mut parts = text.split('/').map(|part| part.trim().parse::<i16>().ok().map(i64::from));
    let (day, month, year) = (parts.next()??, parts.next()??, parts.next()??);
    date(year, month - 1, day)
}

/// January is 0. A day past the month's end runs into the next, as a form's menus allow 31 February.
fn date(year: i64, month: i64, day: i64) -> Option<Date> {
    let new_year = Date::new(year.try_into().ok()?, 1, 1).ok()?;
    let first = new_year.checked_add(Span::new().try_months(month).ok()?).ok()?;
    first.checked_add(Span::new().try_days(day.checked_sub(1)?).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: i64 = 1_700_000_000;
    /// 10 March 2022, 00:00 at UTC+3.
    const MIDNIGHT: i64 = 1_646_859_600;

    fn range(query: &str) -> Option<RangeInclusive<i64>> {
        let now =
            jiff::Timestamp::from_second(NOW).unwrap().to_zoned_datetime(jiff::tz::offset(3).to_time_zone());
        modified(&query.split('&').filter_map(|pair| pair.split_once('=')).collect(), &now)
    }

    #[test]
    fn days_are_local_and_included() {
        assert_eq!(range("dt=er&dy=2022&dm=2&dd=10"), Some(MIDNIGHT..=i64::MAX));
        assert_eq!(range("dt=er&dy=2022&dm=1&dd=38&dx=-1"), Some(i64::MIN..=MIDNIGHT));
        assert_eq!(range("dt=er&dy=2022&dstmp=77"), Some(77..=i64::MAX));
        assert_eq!(range("dt=range&db=10/03/2022&de=10/3/2022"), Some(MIDNIGHT..=MIDNIGHT + 86_399));
        assert_eq!(range("dt=back&dp=2h"), Some(NOW - 7200..=i64::MAX));
    }

    #[test]
    fn what_is_no_date_is_no_limit() {
        for query in ["dp=1d", "dt=back&dp=0", "dt=back&dp=soon", "dt=er&dy=99999999999", "dt=x"] {
            assert_eq!(range(query), None, "{query}");
        }
        assert_eq!(range("dt=range&db=spring&de=1/1/-32768"), Some(0..=NOW));
    }
}
