//! A document's versions, and what changed from one to another.

use askama::Template;

use super::document::{Opened, no_version};
use crate::archive::{self, Change, Diff, DiffLine, Version};
use crate::panel::format::{bytes, time};
use crate::panel::{Failure, Visit};
use crate::text::Marked;

const PAGE_SIZE: usize = 25;

#[derive(Template)]
#[template(path = "panel/browse/versions.html")]
struct Versions<'a> {
    opened: &'a Opened,
    rows: Vec<Row>,
    /// From one version to another.
    diff: Option<(i64, i64, Diff)>,
    newest: Option<String>,
    older: Option<String>,
}

struct Row {
    version: Version,
    address: String,
    /// The address of its difference from the one before, and from it to the latest.
    changes: Option<String>,
    since: Option<String>,
}

pub fn versions(visit: &Visit, opened: &Opened) -> Result<String, Failure> {
    let (archive, url, before) = (&opened.archive, &opened.url, visit.number("before"));
    let latest = visit.wait(archive.versions(url, None, 1))?.pop().map_or(0, |version| version.number);
    let versions = visit.wait(archive.versions(url, before, PAGE_SIZE + 1))?;
    let compare = |from: i64, to: i64| {
        opened.link("document", &[("view", "versions"), ("from", &from.to_string()), ("to", &to.to_string())])
    };
    let row = |(place, &version): (usize, &Version)| Row {
        version,
        address: opened.link("document", &[("version", &version.number.to_string())]),
        changes: versions.get(place + 1).map(|earlier| compare(earlier.number, version.number)),
        since: (version.number < latest).then(|| compare(version.number, latest)),
    };
    let page = |before: &str| opened.link("document", &[("view", "versions"), ("before", before)]);
    let diff = match visit.number("from").zip(visit.number("to")) {
        Some((from, to)) => match visit.wait(archive.diff(url, from, to)) {
            Err(archive::Error::NoVersion { .. }) => return Err(no_version()),
            diff => Some((from, to, diff?)),
        },
        None => None,
    };
    let view = Versions {
        opened,
        rows: versions.iter().enumerate().take(PAGE_SIZE).map(row).collect(),
        diff,
        newest: before.map(|_| page("")),
        older: (versions.len() > PAGE_SIZE).then(|| page(&versions[PAGE_SIZE - 1].number.to_string())),
    };
    Ok(view.render()?)
}

/// A hunk's lines. Where one line replaces one other, the words in which they differ are marked.
fn marked(hunk: &[DiffLine]) -> Vec<(Change, Marked)> {
    let mut lines = Vec::from_iter(hunk.iter().map(|line| (line.change, Marked::plain(&line.text))));
    for run in lines.chunk_by_mut(|a, b| a.0 != Change::Same && b.0 != Change::Same) {
        if let [(Change::Removed, old), (Change::Added, new)] = run {
            let head = shared_bytes(old.text.split_inclusive(' '), new.text.split_inclusive(' '));
            let [old_rest, new_rest] = [&old, &new].map(|line| line.text[head..].split_inclusive(' ').rev());
            let tail = shared_bytes(old_rest, new_rest);
            for line in [old, new] {
                line.marks.extend(Some(head..line.text.len() - tail).filter(|it| !it.is_empty()));
            }
        }
    }
    lines
}

fn shared_bytes<'a>(one: impl Iterator<Item = &'a str>, other: impl Iterator<Item = &'a str>) -> usize {
    one.zip(other).take_while(|(a, b)| a == b).map(|(word, _)| word.len()).sum()
}
