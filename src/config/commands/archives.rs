//! Archives and their settings.

use super::{Acts::Both, Command, Line, Scope, command};
use crate::config::loading::Loading;
use crate::config::value::{Value, put, set};
use crate::config::{BadValue, Bounds, Problem, archive};

const BOUNDS: &str = "[age PERIOD] [count N] [size SIZE]";

#[rustfmt::skip]
pub(super) const ARCHIVES: &[Command] = &[
    command("Archive", "NAME [DESCRIPTION]", "", "Begins an archive: servers with their own settings, filters and perhaps `DBAddr`.")
        .line(Scope::Here, archive::begin).acts(Both),
    command("EndArchive", "", "", "Ends it, as do the next `Archive` and the end of its file.")
        .line(Scope::Here, archive::end).acts(Both),
    command("KeepOriginals", "FLAG", "no", "Keeps each document as it was fetched, beside its text.")
        .line(Scope::Archive, |loading, line| Ok(put(&mut loading.archive().keep_originals, line.word(0))?)),
    command("KeepVersions", "FLAG", "no", "Keeps the earlier versions of each document. Only the latest is searched.")
        .line(Scope::Archive, |loading, line| Ok(put(&mut loading.archive().keep_versions, line.word(0))?)),
    command("RunMaxDocuments", "N", "0", "A run ends after so many documents; 0 is no limit.")
        .line(Scope::Archive, |loading, line| Ok(set(&mut loading.archive().run.documents, limit(u64::read(line.word(0))?))?)),
    command("RunMaxBytes", "SIZE", "0", "The same for the bytes fetched, such as `500M`.")
        .line(Scope::Archive, |loading, line| Ok(set(&mut loading.archive().run.bytes, limit(size(line.word(0))?))?)),
    command("RunMaxTime", "PERIOD", "0", "The same for its time.")
        .line(Scope::Archive, |loading, line| Ok(set(&mut loading.archive().run.time, limit(Value::read(line.word(0))?))?)),
    command("Schedule", "WHEN...", "never", "When the control panel gathers it: `every 8 hours`, `every 2 days at 03:00`, `weekly monday at 03:00`, `monthly 1 at 03:00`.")
        .line(Scope::Archive, schedule),
    command("CollectVersions", BOUNDS, "", "After each run, deletes the oldest of the earlier versions until the rest are within these bounds.")
        .line(Scope::Archive, |loading, line| Ok(set(&mut loading.archive().collect_versions, bounds(line)?)?)),
    command("CollectDocuments", BOUNDS, "", "The same for documents, by their date of gathering. One comes back when it changes.")
        .line(Scope::Archive, |loading, line| Ok(set(&mut loading.archive().collect_documents, bounds(line)?)?)),
    command("PanelFolder", "FOLDER", "", "Lets the control panel name the folders, SQLite databases and certificates within this folder.")
        .list(panel_folder),
];

fn panel_folder(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    if !line.word(0).starts_with('/') {
        return Err(BadValue::is_not(line.word(0), "a whole path, such as /srv/documents").into());
    }
    loading.config.panel_folders.push(line.word(0).into());
    Ok(())
}

/// 0 is no limit.
fn limit<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}

/// Bytes, or a number of `K`, `M`, `G` or `T`.
fn size(text: &str) -> Result<u64, BadValue> {
    let upper = text.trim().to_ascii_uppercase();
    let amount = upper.strip_suffix('B').unwrap_or(&upper);
    let mut units = ['K', 'M', 'G', 'T'].into_iter().zip(1..);
    let (number, power) =
        units.find_map(|(unit, power)| Some((amount.strip_suffix(unit)?, power))).unwrap_or((amount, 0));
    let bytes = number.trim_end().parse::<u64>().ok().and_then(|it| it.checked_mul(1024_u64.pow(power)));
    bytes.ok_or_else(|| BadValue::is_not(text, "a size, such as 65536, 500M or 2G"))
}

fn schedule(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let text = line.words.join(" ");
    loading.archive().schedule = (!text.eq_ignore_ascii_case("never")).then(|| text.parse()).transpose()?;
    Ok(())
}

fn bounds(line: &Line) -> Result<Bounds, BadValue> {
    let mut bounds = Bounds::default();
    for pair in line.words.chunks(2) {
        match (&*pair[0].to_ascii_lowercase(), pair.get(1)) {
            ("age", Some(value)) => bounds.age = limit(Value::read(value)?),
            ("count", Some(value)) => bounds.count = limit(Value::read(value)?),
            ("size", Some(value)) => bounds.size = limit(size(value)?),
            _ => return Err(BadValue::is_not(&pair.join(" "), "age PERIOD, count N or size SIZE")),
        }
    }
    Ok(bounds)
}
