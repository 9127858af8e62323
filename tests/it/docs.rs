//! The manual's links, and the paths that the architecture names.

use std::path::{Path, PathBuf};

use regex::Regex;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn first_groups(pattern: &str, file: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(file).unwrap();
    Regex::new(pattern).unwrap().captures_iter(&text).map(|found| found[1].to_owned()).collect()
}

#[test]
fn the_architecture_names_only_paths_that_exist() {
    let paths = first_groups(r"`((?:src|tests|etc)/[^`]*)`", &root().join("ARCHITECTURE.md"));
    assert!(paths.len() > 20);
    for path in paths {
        assert!(root().join(&path).exists(), "{path}");
    }
}

#[test]
fn the_readme_lists_every_page_and_every_link_leads_to_a_file() {
    let files = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> = files.filter(|path| path.extension().is_some_and(|it| it == "md")).collect();
    let links = |file: &Path| -> Vec<PathBuf> {
        let targets = first_groups(r"\]\(([^):#]+)(?:#[^)]*)?\)", file);
        targets.iter().map(|target| file.with_file_name(target)).collect()
    };
    let listed = links(&root().join("README.md"));
    for page in &pages {
        assert!(listed.contains(page), "{} is not in the README", page.display());
    }
    for target in pages.iter().flat_map(|page| links(page)).chain(listed.clone()) {
        assert!(target.exists(), "{}", target.display());
    }
}
