//! The modules depend one way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// The way that data flows. None of these may use a later one.
const FLOW: [&str; 7] = ["config", "source", "extract", "store", "index", "search", "web"];

/// Each file in `src/`: its path from there, and its text.
pub fn sources() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut unread, mut files) = (vec![root.clone()], Vec::new());
    while let Some(path) = unread.pop() {
        if path.is_dir() {
            unread.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "rs") {
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            files.push((name, fs::read_to_string(path).unwrap()));
        }
    }
    files
}

/// The top-level modules that each one names, outside its tests.
fn uses() -> BTreeMap<String, BTreeSet<String>> {
    let path = Regex::new(r"crate::(\w+|\{[^;]*\})").unwrap();
    let nested = Regex::new(r"::(\w+|\{[^{}]*\})").unwrap();
    let mut uses = BTreeMap::<_, BTreeSet<_>>::new();
    for (file, text) in
        sources().iter().filter(|(file, _)| !file.contains("tests") && !file.ends_with("manual.rs"))
    {
        let module = file.split(['/', '.']).next().unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code: String = code.filter(|line| !line.trim_start().starts_with("//")).collect();
        for found in path.captures_iter(&code) {
            let names = nested.replace_all(&found[1], "");
            let names = names.split(['{', '}', ',', ' ']).filter(|name| !name.is_empty() && *name != module);
            uses.entry(module.to_owned()).or_default().extend(names.map(String::from));
        }
    }
    uses
}

#[test]
fn no_module_uses_one_that_uses_it() {
    let mut left = uses();
    assert!(left["crawl"].contains("source"));
    while let Some(leaf) = left.iter().find(|(_, used)| used.iter().all(|it| !left.contains_key(it))) {
        left.remove(&leaf.0.clone());
    }
    assert!(left.is_empty(), "these are in a cycle, or use one: {left:#?}");
}

#[test]
fn no_module_uses_one_that_is_later_in_the_flow() {
    let uses = uses();
    for (place, module) in FLOW.iter().enumerate() {
        assert_eq!(FLOW[place..].iter().find(|later| uses[*module].contains(**later)), None, "{module}");
    }
}
