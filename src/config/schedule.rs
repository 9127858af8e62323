//! `Schedule`: when an archive is gathered.

use std::fmt;
use std::str::FromStr;

use croner::Cron;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use super::BadValue;

const WEEKDAYS: [&str; 7] = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const FORMS: &str = "a schedule, such as every 8 hours, every 2 days at 03:00, weekly monday at 03:00, \
                     or monthly 1 at 03:00 (the day is 1 to 28, or last)";

/// It is read from, and displayed as, the arguments of its command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    Hours(u16),
    Days {
        every: u16,
        at: TimeOfDay,
    },
    /// Day 0 is Sunday.
    Weekly {
        day: u8,
        at: TimeOfDay,
    },
    /// `None` is the last day.
    Monthly {
        day: Option<u8>,
        at: TimeOfDay,
    },
}

/// By the local clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeOfDay {
    pub hour: u8,
    pub minute: u8,
}

impl Schedule {
    /// When a run is due after one that began at `last`, both in Unix seconds. However many
    /// were missed since, there is one such time.
    pub fn after(self, last: i64, zone: &TimeZone) -> Option<i64> {
        let (at, days, days_between) = match self {
            Self::Hours(hours) => return last.checked_add(i64::from(hours) * 3600),
            Self::Days { every, at } => (at, "* * *".to_owned(), i32::from(every) - 1),
            Self::Weekly { day, at } => (at, format!("* * {day}"), 0),
            Self::Monthly { day: Some(day), at } => (at, format!("{day} * *"), 0),
            Self::Monthly { day: None, at } => (at, "L * *".to_owned(), 0),
        };
        let cron: Cron = format!("{} {} {days}", at.minute, at.hour).parse().ok()?;
        let last = Timestamp::from_second(last).ok()?.to_zoned_datetime(zone.clone());
        let from = last.checked_add(days_between.days()).ok()?;
        Some(cron.find_next_occurrence(&from, false).ok()?.timestamp().as_second())
    }

    fn from_words(words: &[&str]) -> Option<Self> {
        let (words, at) = match words {
            [before @ .., "at", time] => (before, Some(TimeOfDay::read(time)?)),
            _ => (words, None),
        };
        let count = |word: &str| word.parse().ok().filter(|&count| count > 0);
        let is_day = |name: &str, word: &str| word.len() >= 3 && name.starts_with(word);
        let (has_time, at) = (at.is_some(), at.unwrap_or_default());
        Some(match *words {
            ["hourly"] | ["every", "hour"] if !has_time => Self::Hours(1),
            ["every", hours, "hour" | "hours"] if !has_time => Self::Hours(count(hours)?),
            ["daily"] | ["every", "day"] => Self::Days { every: 1, at },
            ["every", days, "day" | "days"] => Self::Days { every: count(days)?, at },
            ["weekly", day] => {
                Self::Weekly { day: WEEKDAYS.iter().position(|it| is_day(it, day))? as u8, at }
            }
            ["monthly", "last"] => Self::Monthly { day: None, at },
            ["monthly", day] => Self::Monthly { day: Some(count(day).filter(|&day| day <= 28)? as u8), at },
            _ => return None,
        })
    }
}

impl FromStr for Schedule {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        let lower = text.to_ascii_lowercase();
        Self::from_words(&Vec::from_iter(lower.split_whitespace()))
            .ok_or_else(|| BadValue::is_not(text, FORMS))
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Hours(1) => write!(out, "every hour"),
            Self::Hours(hours) => write!(out, "every {hours} hours"),
            Self::Days { every: 1, at } => write!(out, "every day at {at}"),
            Self::Days { every, at } => write!(out, "every {every} days at {at}"),
            Self::Weekly { day, at } => write!(out, "weekly {} at {at}", WEEKDAYS[usize::from(day % 7)]),
            Self::Monthly { day: Some(day), at } => write!(out, "monthly {day} at {at}"),
            Self::Monthly { day: None, at } => write!(out, "monthly last at {at}"),
        }
    }
}

impl TimeOfDay {
    fn read(text: &str) -> Option<Self> {
        let (hour, minute) = text.split_once(':')?;
        Some(Self { hour: hour.parse().ok()?, minute: minute.parse().ok()? })
            .filter(|time| time.hour < 24 && time.minute < 60)
    }
}

impl fmt::Display for TimeOfDay {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:02}:{:02}", self.hour, self.minute)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In Berlin, where the clocks went forward on 29 March 2026 and back on 25 October.
    fn after(schedule: &str, last: &str) -> String {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let last = last.parse::<Timestamp>().unwrap().as_second();
        let next = schedule.parse::<Schedule>().unwrap().after(last, &zone).unwrap();
        Timestamp::from_second(next)
            .unwrap()
            .display_with_offset(zone.to_offset(Timestamp::from_second(next).unwrap()))
            .to_string()
    }

    #[test]
    fn the_next_run_follows_the_last_by_the_local_clock() {
        for (schedule, last, next) in [
            ("every 8 hours", "2026-01-05T20:10+01", "2026-01-06T04:10:00+01:00"),
            ("daily", "2026-01-05T00:00+01", "2026-01-06T00:00:00+01:00"),
            ("every 3 days at 4:30", "2026-03-27T04:30:02+01", "2026-03-30T04:30:00+02:00"),
            ("Weekly Mon at 03:00", "2026-01-05T03:00:01+01", "2026-01-12T03:00:00+01:00"),
            ("weekly sunday", "2026-01-05T03:00+01", "2026-01-11T00:00:00+01:00"),
            ("monthly 15 at 23:59", "2026-01-20T12:00+01", "2026-02-15T23:59:00+01:00"),
            ("monthly last", "2026-01-31T00:00+01", "2026-02-28T00:00:00+01:00"),
        ] {
            assert_eq!(after(schedule, last), next, "{schedule}");
        }
    }

    #[test]
    fn a_change_of_the_clocks_neither_skips_nor_repeats_a_run() {
        assert_eq!(after("daily at 02:30", "2026-03-28T02:30+01"), "2026-03-29T03:00:00+02:00");
        assert_eq!(after("daily at 02:30", "2026-10-25T02:30:01+02"), "2026-10-26T02:30:00+01:00");
    }

    #[test]
    fn a_schedule_is_shown_as_it_is_read() {
        for text in ["every hour", "every 2 days at 03:05", "weekly friday at 00:00", "monthly last at 12:00"]
        {
            assert_eq!(text.parse::<Schedule>().unwrap().to_string(), text);
        }
        for bad in ["", "every 0 days", "hourly at 1:00", "weekly s", "monthly 29", "daily at 24:00"] {
            assert!(bad.parse::<Schedule>().is_err(), "{bad}");
        }
    }
}
