//! The parts of a site: its top-level folders.

use std::collections::HashSet;

use crate::config::{Config, ServerKind};
use crate::url::origin_of;

/// The folders in which the operator's `Server` lines start.
pub struct Roots(HashSet<String>);

/// Where an address lies. Both are prefixes of it that end in `/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area<'a> {
    /// The outermost `Server` folder around it, else the top of its host.
    pub root: &'a str,
    /// The first folder under the root; the root itself for a page that lies there.
    pub folder: &'a str,
}

impl Roots {
    pub fn new(config: &Config) -> Self {
        let folders = config.servers.iter().filter_map(|server| match &server.kind {
            ServerKind::Url { url, .. } => Some(url.as_str()).zip(folder_ends(url.as_str()).last()),
            _ => None,
        });
        Self(folders.map(|(url, end)| url[..end].to_owned()).collect())
    }

    pub fn area<'a>(&self, url: &'a str) -> Area<'a> {
        let root =
            folder_ends(url).find(|&end| self.0.contains(&url[..end])).or_else(|| folder_ends(url).next());
        let root = root.unwrap_or(url.len());
        Area { root: &url[..root], folder: &url[..folder_ends(url).find(|&end| end > root).unwrap_or(root)] }
    }
}

/// Just past each `/` of the path.
fn folder_ends(url: &str) -> impl Iterator<Item = usize> {
    let address = url.split('?').next().unwrap_or(url);
    let host = origin_of(address).len();
    address[host..].match_indices('/').map(move |(at, _)| host + at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Program;

    #[test]
    fn an_area_is_the_first_folder_under_the_server() {
        let config =
            Config::parse("Server http://h/docs/index.html\nServer file:///srv/www/", Program::Indexer)
                .unwrap();
        let roots = Roots::new(&config);
        for (url, root, folder) in [
            ("http://h/docs/api/a/b.html", "http://h/docs/", "http://h/docs/api/"),
            ("http://h/docs/a?next=/x/", "http://h/docs/", "http://h/docs/"),
            ("http://other/news/1", "http://other/", "http://other/news/"),
            ("file:///srv/www/a.html", "file:///srv/www/", "file:///srv/www/"),
            ("htdb:/7", "htdb:/", "htdb:/"),
        ] {
            assert_eq!(roots.area(url), Area { root, folder });
        }
    }
}
