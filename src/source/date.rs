//! The dates that headers, properties and `User.Date` sections may hold.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Timestamp, fmt::rfc2822};

/// Unix time from an HTTP or mail date, an ISO 8601 one, `DD.MM.YYYY` or Unix time. UTC unless it says.
pub fn parse(text: &str) -> Option<i64> {
    let http = || Timestamp::try_from(httpdate::parse_http_date(text).ok()?).ok();
    let mail = || rfc2822::DateTimeParser::new().relaxed_weekday(true).parse_timestamp(text).ok();
    let civil = || {
        let dotted = || Date::strptime("%d.%m.%Y", text).map(DateTime::from);
        TimeZone::UTC.to_timestamp(text.parse().or_else(|_| dotted()).ok()?).ok()
    };
    let time = match text.parse() {
        Ok(seconds) => Timestamp::from_second(seconds).ok(),
        Err(_) => text.parse().ok().or_else(http).or_else(mail).or_else(civil),
    };
    time.map(Timestamp::as_second)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn every_form_gives_the_same_moment() {
        for text in [
            "2021-07-09",
            "09.07.2021",
            "9.7.2021",
            "1625788800",
            "2021-07-09 00:00:00",
            "2021-07-09T02:00:00+02:00",
            "Fri, 09 Jul 2021 00:00:00 GMT",
            "Friday, 09-Jul-21 00:00:00 GMT",
            "Fri Jul  9 00:00:00 2021",
            "9 Jul 2021 03:00 +0300",
        ] {
            assert_eq!(parse(text), Some(1_625_788_800), "{text}");
        }
    }

    #[test]
    fn other_text_is_no_date() {
        for text in ["", "yesterday", "2021-02-30", "99999999999999999"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
