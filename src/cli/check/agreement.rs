//! Where a template and the `indexer.conf` that fills its database disagree.

use std::path::PathBuf;

use super::{Loaded, Report};
use crate::config::{Backend, Config, Facet, Section};
use crate::search::facet_needs_section;

pub(super) fn check(template: &Loaded, indexers: &[&Loaded], report: &mut Report) {
    let searched = indexes(&template.config);
    let feeds = |indexer: &&&Loaded| {
        indexer.config.by_database().flat_map(|config| indexes(&config)).any(|it| searched.contains(&it))
    };
    let Some(indexer) = indexers.iter().find(feeds).or(indexers.first()).filter(|_| !searched.is_empty())
    else {
        return;
    };
    if !feeds(&indexer) {
        let (reads, writes) = (searched[0].display(), indexes(&indexer.config).swap_remove(0));
        let (other, writes) = (indexer.place_of("DBAddr"), writes.display());
        let text = format!(
            "searches read {reads}, but {other} fills {writes}; give both the same DBAddr and VarDir"
        );
        report.problem(&template.place_of("DBAddr"), text);
    }
    template.config.sections.iter().for_each(|section| check_section(section, indexer, report));
    check_words(template, indexer, report);
    check_needs(template, indexer, report);
}

fn indexes(config: &Config) -> Vec<PathBuf> {
    let own = config.databases.iter().filter(|address| !matches!(address.backend, Backend::Node(_)));
    own.map(|address| address.index_dir(&config.var_dir)).collect()
}

/// Only its number ties a template's section to the index.
fn check_section(section: &Section, indexer: &Loaded, report: &mut Report) {
    let Section { name, number, origin, .. } = section;
    let numbered = indexer.config.sections.iter().find(|it| it.number == *number);
    match indexer.config.section(name).or(numbered) {
        None if *number == 0 => {}
        None => {
            let other = indexer.path.display();
            report.problem(
                origin,
                format_args!("{other} has no section number {number}, so {name}: finds nothing"),
            );
        }
        Some(indexed) if indexed.number != *number => {
            let (other, theirs) = (&indexed.origin, indexed.number);
            report.problem(
                origin,
                format_args!("section {name} is number {number} here, but {theirs} in {other}"),
            );
        }
        Some(indexed) if indexed.decimal != section.decimal => {
            report.problem(
                origin,
                format_args!(
                    "section {name} must be decimal both here and in {}, or in neither",
                    indexed.origin
                ),
            );
        }
        Some(_) => {}
    }
}

fn check_words(template: &Loaded, indexer: &Loaded, report: &mut Report) {
    let (ours, theirs) = (template.config.text_settings(None), indexer.config.text_settings(None));
    let differences = [
        ("MinWordLength", ours.min_word_length != theirs.min_word_length),
        ("MaxWordLength", ours.max_word_length != theirs.max_word_length),
        ("StripAccents", ours.strip_accents != theirs.strip_accents),
        ("CaseFolding", ours.case_folding != theirs.case_folding),
        ("StopwordFile", ours.stopwords != theirs.stopwords),
    ];
    for (command, _) in differences.into_iter().filter(|&(_, differs)| differs) {
        let other = indexer.place_of(command);
        match template.line_of(command) {
            Some(line) => report
                .problem(line, format_args!("{command} differs from that of {other}; set it alike in both")),
            None => {
                report.note(&other, format_args!("{command} is not set in {} too", template.path.display()))
            }
        }
    }
}

/// What the template asks for and the indexer doesn't keep.
fn check_needs(template: &Loaded, indexer: &Loaded, report: &mut Report) {
    let other = indexer.path.display();
    let finds_clones = indexer.config.servers.iter().any(|server| server.settings.detect_clones);
    if template.config.search.detect_clones && !finds_clones {
        let text = format!("no clones are listed, since no server in {other} has DetectClones yes");
        report.note(&template.place_of("DetectClones"), text);
    }
    for Facet { name, origin, .. } in &template.config.facets {
        if facet_needs_section(name) && indexer.config.section(name).is_none_or(|it| it.length == 0) {
            report.problem(origin, format!("{other} stores no section {name}; give it a length above 0"));
        }
    }
}
