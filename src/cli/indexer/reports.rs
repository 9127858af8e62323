//! What `-S`, `-I`, `-F` and `--dumpconf` print. Scripts read the first three, so their form is fixed.

use std::io::{self, Write};

use jiff::Timestamp;
use jiff::civil::DateTime;

use crate::config::{BadValue, Config, DbAddr, local_zone, period};
use crate::store::StatusCount;
use crate::text::Wildcard;
use crate::url::Url;

pub(super) const REFERRERS_HEAD: &str = "\n          URLs and referers \n\n";

/// Reads the time of `-j`: a local date, or a period from now.
pub(super) fn time(text: &str) -> Result<Timestamp, BadValue> {
    let date = || {
        let numbers: Option<Vec<i16>> = text.split(['-', ' ', ':']).map(|part| part.parse().ok()).collect();
        let numbers = numbers.filter(|numbers| (2..=6).contains(&numbers.len()))?;
        let part =
            |index: usize, default| numbers.get(index).map_or(Some(default), |&n| i8::try_from(n).ok());
        let date =
            DateTime::new(numbers[0], part(1, 1)?, part(2, 1)?, part(3, 0)?, part(4, 0)?, part(5, 0)?, 0);
        local_zone().to_timestamp(date.ok()?).ok()
    };
    let later = period(text).and_then(|period| Timestamp::now().checked_add(period).ok());
    later
        .or_else(date)
        .ok_or_else(|| BadValue::is_not(text, "a period or a time, such as 7d or '2031-05-06 07:08'"))
}

pub(super) fn statistics(out: &mut dyn Write, counts: &[StatusCount], time: Timestamp) -> io::Result<()> {
    const RULE: &str = "   -----------------------------";
    let time = local_zone().to_datetime(time).strftime("%Y-%m-%d %H:%M:%S");
    writeln!(out, "\n          Database statistics [{time}]\n")?;
    writeln!(out, "{:>10} {:>10} {:>10}\n{RULE}", "Status", "Expired", "Total")?;
    for StatusCount { status, expired, total } in counts {
        writeln!(out, "{status:>10} {expired:>10} {total:>10} {}", status_name(*status))?;
    }
    let sum = |of: fn(&StatusCount) -> u64| counts.iter().map(of).sum::<u64>();
    writeln!(
        out,
        "{RULE}\n{:>10} {:>10} {:>10}\n",
        "Total",
        sum(|count| count.expired),
        sum(|count| count.total)
    )
}

fn status_name(status: u16) -> &'static str {
    match status {
        0 => "Not indexed yet",
        206 => "Partial OK",
        302 => "Moved Temporarily",
        404 => "Not found",
        _ => reqwest::StatusCode::from_u16(status)
            .ok()
            .and_then(|code| code.canonical_reason())
            .unwrap_or("Unknown status"),
    }
}

/// The features whose names match, under mnoGoSearch's names.
pub(super) fn features(out: &mut dyn Write, pattern: &str) -> io::Result<()> {
    let databases = ["sqlite3", "pgsql", "mysql", "oracle", "mssql", "sybase", "ibase", "db2"]
        .map(|kind| (format!("HAVE_{kind}"), format!("{kind}://localhost/name/").parse::<DbAddr>().is_ok()));
    let schemes = ["http", "https", "file", "ftp", "news", "htdb"]
        .map(|scheme| (format!("USE_{scheme}"), Url::parse(&format!("{scheme}://localhost/")).is_ok()));
    let always =
        ["HAVE_PTHREAD", "HAVE_ZLIB", "USE_MP3", "USE_PARSER", "USE_SYSLOG"].map(|name| (name.into(), true));
    let pattern = Wildcard::glob(pattern, true);
    let mut features = databases
        .into_iter()
        .chain([("HAVE_ODBC".into(), cfg!(feature = "odbc"))])
        .chain(schemes)
        .chain(always)
        .filter(|(name, _)| pattern.matches(name));
    features.try_for_each(|(name, has)| {
        writeln!(out, "{}:{}", name.to_uppercase(), if has { "yes" } else { "no" })
    })
}

pub(super) fn configuration(out: &mut dyn Write, config: &Config) -> io::Result<()> {
    writeln!(out, "# ConfDir: {}\n# VarDir: {}", config.conf_dir.display(), config.var_dir.display())?;
    for database in &config.databases {
        writeln!(out, "# Database: {database}\n# Index: {}", database.index_place(&config.var_dir))?;
    }
    for run in config.statements.chunk_by(|one, next| one.origin.file == next.origin.file) {
        writeln!(out, "\n# {}", run[0].origin)?;
        run.iter().try_for_each(|statement| writeln!(out, "{}", statement.origin.text))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{local_zone, time};

    #[test]
    fn a_time_may_stop_after_any_part() {
        let shown = |text| time(text).ok().map(|time| local_zone().to_datetime(time).to_string());
        assert_eq!(shown("2031-05").unwrap(), "2031-05-01T00:00:00");
        assert_eq!(shown("2031-05-06 07:08").unwrap(), "2031-05-06T07:08:00");
        assert_eq!(shown("2031-13"), None);
        assert_eq!(shown("soon"), None);
    }
}
