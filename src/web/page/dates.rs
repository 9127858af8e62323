//! Unix times as a page shows them.

use std::borrow::Cow;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::locales::Names;
use crate::config;

/// In local time, by a `strftime` format.
pub(super) fn local(time: i64, format: &str, locale: &str) -> Option<String> {
    in_zone(time, config::local_zone(), format, locale)
}

pub(super) fn iso(time: i64) -> Option<Timestamp> {
    Timestamp::from_second(time).ok()
}

pub(super) fn http(time: i64) -> Option<String> {
    in_zone(time, &TimeZone::UTC, "%a, %d %b %Y %H:%M:%S GMT", "C")
}

fn in_zone(time: i64, zone: &TimeZone, format: &str, locale: &str) -> Option<String> {
    let time = iso(time)?.to_zoned_datetime(zone.clone());
    let (weekday, month) = (time.weekday().to_sunday_zero_offset() as usize, time.month() as usize - 1);
    let format =
        Names::of(locale).map_or(Cow::from(format), |names| with_names(format, names, weekday, month).into());
    config::strftime(&time, &format)
}

/// The format with a locale's names in the place of the directives for them.
fn with_names(format: &str, names: Names, weekday: usize, month: usize) -> String {
    let mut filled = String::new();
    let mut characters = format.chars();
    while let Some(character) = characters.next() {
        let directive = if character == '%' { characters.next() } else { None };
        match directive {
            Some('a') => filled.push_str(names.short_day(weekday)),
            Some('A') => filled.push_str(names.day(weekday)),
            Some('b' | 'h') => filled.push_str(names.short_month(month)),
            Some('B') => filled.push_str(names.month(month)),
            Some('c') => filled.push_str(&with_names("%a %b %e %H:%M:%S %Y", names, weekday, month)),
            _ => filled.extend([character].into_iter().chain(directive)),
        }
    }
    filled
}

#[cfg(test)]
mod tests {
    use super::{TimeZone, http, in_zone, iso};

    const TIME: i64 = 1_583_020_800;

    #[test]
    fn names_are_those_of_the_locale() {
        let moscow = TimeZone::posix("MSK-3").unwrap();
        let date = |locale| in_zone(TIME, &moscow, "%a %A %e %b %B %%B %X %Z", locale).unwrap();
        assert_eq!(date("de_CH.ISO8859-1"), "So Sonntag  1 Mär März %B 03:00:00 MSK");
        assert_eq!(date("ru"), "Вс Воскресенье  1 мар марта %B 03:00:00 MSK");
        assert_eq!(date("tlh"), "Sun Sunday  1 Mar March %B 03:00:00 MSK");
        assert_eq!(date("C"), date("tlh"));
    }

    #[test]
    fn dates_for_programs_are_in_utc() {
        assert_eq!(iso(TIME).unwrap().to_string(), "2020-03-01T00:00:00Z");
        assert_eq!(http(TIME).unwrap(), "Sun, 01 Mar 2020 00:00:00 GMT");
        assert_eq!(http(i64::MAX), None);
    }
}
