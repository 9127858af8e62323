//! A source's options, and its archive's: what is kept, the limits, the schedule and garbage collection.

use super::Kind;
use super::commands::Commands;
use super::form::{Form, Problem};
use crate::config::{Backend, Config, Schedule};
use crate::setup::folder_url;

#[rustfmt::skip]
pub const WEEKDAYS: [(&str, &str); 7] = [
    ("monday", "Monday"), ("tuesday", "Tuesday"), ("wednesday", "Wednesday"), ("thursday", "Thursday"),
    ("friday", "Friday"), ("saturday", "Saturday"), ("sunday", "Sunday"),
];

/// A field, its command, and whether a type of source has it.
type Flag = (&'static str, &'static str, fn(Kind) -> bool);

const FLAGS: [Flag; 4] = [
    ("robots", "Robots", |kind| kind == Kind::Web),
    ("side_files", "UseSideFiles", Kind::has_files),
    ("originals", "KeepOriginals", |_| true),
    ("versions", "KeepVersions", |_| true),
];

/// A field, its command, and the unit that follows its number.
const NUMBERS: [(&str, &str, &str); 5] = [
    ("depth", "MaxHops", ""),
    ("throttle", "CrawlDelay", ""),
    ("max_documents", "RunMaxDocuments", ""),
    ("max_megabytes", "RunMaxBytes", "M"),
    ("max_minutes", "RunMaxTime", "M"),
];

/// The keyword and unit of each bound of garbage collection, and each command's fields for them.
const BOUNDS: [(&str, &str); 3] = [("age", "d"), ("count", ""), ("size", "M")];
pub const COLLECTIONS: [(&str, [&str; 3]); 2] = [
    ("CollectVersions", ["versions_days", "versions_count", "versions_megabytes"]),
    ("CollectDocuments", ["documents_days", "documents_count", "documents_megabytes"]),
];

pub fn write(form: &Form, config: &Config, out: &mut Commands) -> Vec<Problem> {
    if form.has("own_database") {
        out.add("own_database", "DBAddr", &[&own_database(config, form.get("name"))]);
    }
    for (field, command, _) in FLAGS.into_iter().filter(|(.., applies)| applies(form.kind)) {
        out.add(field, command, &[if form.has(field) { "yes" } else { "no" }]);
    }
    for (field, command, unit) in NUMBERS.into_iter().filter(|(field, ..)| form.has(field)) {
        out.add(field, command, &[&[form.get(field), unit].concat()]);
    }
    if form.has("user_agent") {
        out.add("user_agent", "HTTPHeader", &["User-Agent:", form.get("user_agent")]);
    }
    out.add("plugin", "UsePlugin", &Vec::from_iter(form.lines("plugin").take(1)));
    write_collections(form, out);
    let results = [
        check_numbers(form),
        write_excluded_text(form, out),
        write_access(form, out),
        write_schedule(form, out),
    ];
    results.into_iter().filter_map(Result::err).collect()
}

/// The panel chooses the file: beside the main one, or else in `VarDir`.
fn own_database(config: &Config, name: &str) -> String {
    let file = format!("archive-{name}.db");
    let path = match config.databases.first().map(|address| &address.backend) {
        Some(Backend::Sqlite(main)) => main.with_file_name(file),
        _ => config.var_dir.join(file),
    };
    folder_url("sqlite3://", &path)
}

/// Else a unit that was typed would be read together with the field's own.
fn check_numbers(form: &Form) -> Result<(), Problem> {
    let bounds = COLLECTIONS.into_iter().flat_map(|(_, fields)| fields);
    let mut fields = NUMBERS.into_iter().map(|(field, ..)| field).chain(bounds).chain(["form_minutes"]);
    let is_number = |field, c: char| c.is_ascii_digit() || (c == '.' && field == "throttle");
    let faulty = fields.find(|field| !form.get(field).chars().all(|c| is_number(*field, c)));
    faulty.map_or(Ok(()), |field| Err(Problem::new(field, "Give a whole number, or nothing.")))
}

fn write_collections(form: &Form, out: &mut Commands) {
    for (command, fields) in COLLECTIONS {
        let given = fields.into_iter().zip(BOUNDS).filter(|(field, _)| form.has(field));
        let words =
            given.flat_map(|(field, (keyword, unit))| [keyword.into(), [form.get(field), unit].concat()]);
        let words: Vec<String> = words.collect();
        if !words.is_empty() {
            out.add(fields[0], command, &Vec::from_iter(words.iter().map(String::as_str)));
        }
    }
}

fn write_excluded_text(form: &Form, out: &mut Commands) -> Result<(), Problem> {
    if form.has("exclude_from") || form.has("exclude_to") {
        out.add(
            "exclude_from",
            "ExcludeBetween",
            &[form.required("exclude_from")?, form.required("exclude_to")?],
        );
    }
    Ok(())
}

/// What needs a login is never made public by saying nothing.
fn write_access(form: &Form, out: &mut Commands) -> Result<(), Problem> {
    if form.has("access") {
        out.add("access", "Access", &Vec::from_iter(form.lines("access")));
    } else if form.kind.is_private() || form.has("login") {
        return Err(Problem::new(
            "access",
            "This source is private. Name who may find it, or write “public”.",
        ));
    }
    Ok(())
}

fn write_schedule(form: &Form, out: &mut Commands) -> Result<(), Problem> {
    let (every, at) = (form.get("every"), form.get("at"));
    let text = match form.get("schedule") {
        "hours" => format!("every {every} hours"),
        "days" => format!("every {every} days at {at}"),
        "weekly" => format!("weekly {} at {at}", form.get("weekday")),
        "monthly" => format!("monthly {} at {at}", form.get("monthday")),
        _ => "never".into(),
    };
    if text != "never" && text.parse::<Schedule>().is_err() {
        return Err(Problem::new(
            "schedule",
            "Fill in the fields beside this. A month’s day is 1 to 28, or “last”.",
        ));
    }
    out.add("schedule", "Schedule", &Vec::from_iter(text.split_whitespace()));
    Ok(())
}

pub fn read(form: &mut Form, command: &str, words: &[&str]) {
    let first = words.first().copied().unwrap_or_default();
    for (field, ..) in FLAGS.into_iter().filter(|(_, own, _)| *own == command) {
        form.set(field, if first == "yes" { "yes" } else { "" });
    }
    for (field, _, unit) in NUMBERS.into_iter().filter(|(_, own, _)| *own == command) {
        form.set(field, first.strip_suffix(unit).unwrap_or(first));
    }
    let collection = COLLECTIONS.into_iter().filter(|(own, _)| *own == command);
    for (field, (keyword, unit)) in collection.flat_map(|(_, fields)| fields.into_iter().zip(BOUNDS)) {
        let value = words.iter().skip_while(|word| **word != keyword).nth(1);
        form.set(field, value.and_then(|value| value.strip_suffix(unit)).unwrap_or_default());
    }
    let fields: &[(&str, &str)] = match (command, words) {
        ("DBAddr", _) => &[("own_database", "yes")],
        ("HTTPHeader", ["User-Agent:", agent]) => &[("user_agent", agent)],
        ("UsePlugin", _) => &[("plugin", first)],
        ("ExcludeBetween", [from, to]) => &[("exclude_from", from), ("exclude_to", to)],
        ("Access", _) => &[("access", &words.join("\n"))],
        ("Schedule", ["every", every, "hours"]) => &[("schedule", "hours"), ("every", every)],
        ("Schedule", ["every", every, _, _, at]) => &[("schedule", "days"), ("every", every), ("at", at)],
        ("Schedule", ["weekly", day, _, at]) => &[("schedule", first), ("weekday", day), ("at", at)],
        ("Schedule", ["monthly", day, _, at]) => &[("schedule", first), ("monthday", day), ("at", at)],
        ("Schedule", _) => &[("schedule", "never")],
        _ => &[],
    };
    fields.iter().for_each(|(name, value)| form.set(name, *value));
}
