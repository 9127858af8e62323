//! Reads an argument as the type of the setting that it is for.

use std::sync::Arc;
use std::time::Duration;

use encoding_rs::Encoding;
use syslog_tracing::Facility;

use super::secret::without_password;
use super::{BadValue, Charset, DbAddr, Fillable, GroupBySite, Login, Selector, TrackQuery, charset, period};
use crate::text::CaseFolding;
use crate::url::Url;

pub(super) trait Value: Sized {
    fn read(text: &str) -> Result<Self, BadValue>;
}

/// Reads `text` into `setting`.
pub(super) fn put<T: Value>(setting: &mut T, text: &str) -> Result<(), BadValue> {
    set(setting, T::read(text)?)
}

/// An assignment, in the shape of a command's handler.
pub(super) fn set<T>(setting: &mut T, value: T) -> Result<(), BadValue> {
    *setting = value;
    Ok(())
}

/// Sets text that has places to fill in; empty text is none.
pub(super) fn put_fillable(
    setting: &mut Option<Fillable>,
    text: &str,
    read: fn(&str) -> Fillable,
) -> Result<(), BadValue> {
    set(setting, (!text.is_empty()).then(|| read(text)))
}

/// Sets a time limit. Nothing can be done in no time, so 0 stands for a limit that is never reached.
pub(super) fn put_timeout(setting: &mut Duration, text: &str) -> Result<(), BadValue> {
    set(
        setting,
        Some(Duration::read(text)?)
            .filter(|limit| !limit.is_zero())
            .unwrap_or(Duration::from_hours(365 * 24)),
    )
}

/// The meaning of a keyword, in any letter case.
pub(super) fn keyword<T: Copy>(text: &str, keywords: &[(&str, T)]) -> Option<T> {
    keywords.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, meaning)| meaning)
}

/// Reads `yes`, `no`, `1` or `0`.
pub fn flag(text: &str) -> Option<bool> {
    keyword(text, &[("yes", true), ("no", false), ("1", true), ("0", false)])
}

impl Value for bool {
    fn read(text: &str) -> Result<Self, BadValue> {
        flag(text).ok_or_else(|| BadValue::is_not(text, "yes or no"))
    }
}

macro_rules! numbers {
    ($($number:ty: $wanted:literal),*) => {$(
        impl Value for $number {
            fn read(text: &str) -> Result<Self, BadValue> {
                text.trim().parse().map_err(|_| BadValue::is_not(text, $wanted))
            }
        }
    )*};
}

numbers!(u8: "a number from 0 to 255", u32: "a whole number", u64: "a whole number", usize: "a whole number");

impl Value for f64 {
    fn read(text: &str) -> Result<Self, BadValue> {
        text.parse()
            .ok()
            .filter(|number: &Self| number.is_finite())
            .ok_or_else(|| BadValue::is_not(text, "a number"))
    }
}

impl Value for Duration {
    fn read(text: &str) -> Result<Self, BadValue> {
        let fraction = || Self::try_from_secs_f32(text.parse().ok().filter(|seconds| *seconds < 1e6)?).ok();
        period(text).or_else(fraction).ok_or_else(|| {
            BadValue::is_not(text, "a period, such as 90, 4h30M or 7d (the units are s, M, h, d, m and y)")
        })
    }
}

impl Value for String {
    fn read(text: &str) -> Result<Self, BadValue> {
        Ok(text.into())
    }
}

/// An empty argument is none.
impl<T: Value> Value for Option<T> {
    fn read(text: &str) -> Result<Self, BadValue> {
        (!text.is_empty()).then(|| T::read(text)).transpose()
    }
}

impl Value for &'static Encoding {
    fn read(text: &str) -> Result<Self, BadValue> {
        charset(text).ok_or_else(|| BadValue::is_not(text, "a known charset, such as utf-8 or windows-1251"))
    }
}

impl Value for Charset {
    fn read(text: &str) -> Result<Self, BadValue> {
        Ok(Self { encoding: Value::read(text)?, name: text.trim().into() })
    }
}

impl Value for Login {
    fn read(text: &str) -> Result<Self, BadValue> {
        Ok(Self::new(text))
    }
}

impl Value for Url {
    fn read(text: &str) -> Result<Self, BadValue> {
        Self::parse(text)
            .map_err(|cause| BadValue(format!("can't use the URL '{}': {cause}", without_password(text))))
    }
}

impl Value for Arc<Selector> {
    fn read(text: &str) -> Result<Self, BadValue> {
        text.parse()
            .map(Self::new)
            .map_err(|cause| BadValue(format!("can't use the selector '{text}': {cause}")))
    }
}

/// A SQL database, never a node.
impl Value for DbAddr {
    fn read(text: &str) -> Result<Self, BadValue> {
        let address: Self = text.parse()?;
        if let super::Backend::Node(_) = address.backend {
            return Err(BadValue(
                "only a template can name a cluster node; use sqlite3, pgsql or mysql".into(),
            ));
        }
        Ok(address)
    }
}

impl Value for GroupBySite {
    fn read(text: &str) -> Result<Self, BadValue> {
        let grouped = flag(text).map(|yes| if yes { Self::Yes } else { Self::No });
        grouped
            .or(keyword(text, &[("rank", Self::Rank)]))
            .ok_or_else(|| BadValue::is_not(text, "yes, no or rank"))
    }
}

impl Value for TrackQuery {
    fn read(text: &str) -> Result<Self, BadValue> {
        let tracked = flag(text).map(|yes| if yes { Self::Yes } else { Self::No });
        tracked
            .or(keyword(text, &[("anonymous", Self::Anonymous)]))
            .ok_or_else(|| BadValue::is_not(text, "yes, no or anonymous"))
    }
}

impl Value for CaseFolding {
    fn read(text: &str) -> Result<Self, BadValue> {
        keyword(text, &[("default", Self::Default), ("turkish", Self::Turkish), ("turkish2", Self::Turkish)])
            .ok_or_else(|| BadValue::is_not(text, "default or turkish"))
    }
}

/// A syslog facility, with or without `LOG_`; or `none`.
pub(super) fn facility(text: &str) -> Result<Option<Facility>, BadValue> {
    use Facility::*;
    #[rustfmt::skip]
    let facilities = [
        ("user", User), ("mail", Mail), ("daemon", Daemon), ("auth", Auth), ("authpriv", AuthPriv),
        ("lpr", Lpr), ("news", News), ("uucp", Uucp), ("cron", Cron), ("ftp", Ftp),
        ("local0", Local0), ("local1", Local1), ("local2", Local2), ("local3", Local3),
        ("local4", Local4), ("local5", Local5), ("local6", Local6), ("local7", Local7),
    ];
    let name = text.to_ascii_lowercase();
    match keyword(name.trim_start_matches("log_"), &facilities) {
        None if name != "none" => Err(BadValue::is_not(text, "a syslog facility, such as daemon or local7")),
        found => Ok(found),
    }
}
