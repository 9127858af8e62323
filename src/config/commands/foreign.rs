//! Advice on an unknown command: a slip, or one of a dialect that Poisk doesn't read.

use super::Command;
use crate::config::{Problem, did_you_mean};

/// Commands of mnoGoSearch before 3.2, and what took their place.
const BEFORE_3_2: &[(&str, &str)] = &[
    ("DBMode", "add ?dbmode=… to DBAddr"),
    ("DBType DBHost DBPort DBName DBUser DBPass", "write one DBAddr line"),
    ("Follow FollowOutside", "put page, path, site or world on the Server line"),
    ("Clones", "write DetectClones"),
    ("CharSet", "write RemoteCharset"),
    ("DeleteBad", "write HoldBadHrefs"),
    ("StopwordTable", "write StopwordFile"),
    ("IspellMode", "write Affix and Spell"),
    (
        "BodyWeight TitleWeight KeywordWeight DescWeight CrossWeight UrlWeight UrlHostWeight UrlPathWeight UrlFileWeight",
        "write Section lines, and weigh them with wf",
    ),
    (
        "DeleteNoServer Phrase NumberFactor AlnumFactor IspellCorrectFactor IspellIncorrectFactor",
        "remove the line",
    ),
];

const DATAPARKSEARCH: &str = "AccentExtensions Acronym ActionSQL AspellExtensions Bind CacheLogDels CacheLogWords \
    CategoryIf ColdVar Cookies DoStore ExpireAt GuesserBytes HrefSection LogsOnly MaxDepth MaxDocsPerServer \
    MaxHrefsPerServer OptimizeAtUpdate OptimizeInterval OptimizeRatio PopRankMethod PopRankNeoIterations \
    PreloadURLData RobotsPeriod SectionSQL SkipUnreferred StoredFiles StoredocURL TagIf TrackHops URLCharset \
    URLDataFiles WrdFiles";

pub(in crate::config) fn unknown_command(name: &str) -> Problem {
    let is_among = |names: &str| names.split(' ').any(|known| known.eq_ignore_ascii_case(name));
    let advice = match BEFORE_3_2.iter().find(|(names, _)| is_among(names)) {
        Some((_, instead)) => {
            format!("; it is from mnoGoSearch before 3.2, which Poisk doesn't read: {instead}")
        }
        None if is_among(DATAPARKSEARCH) => "; it is from DataparkSearch, which Poisk doesn't read".into(),
        None => did_you_mean(name, Command::all().map(|command| command.name)),
    };
    // In `AuthBasic=user:password`, or a login that has slipped onto its own line, the rest is secret.
    let name = match name.find([':', '=']) {
        Some(end) if end + 1 < name.len() => format!("{}***", &name[..=end]),
        _ => name.into(),
    };
    Problem::UnknownCommand { name: name.escape_debug().take(80).collect(), advice }
}
