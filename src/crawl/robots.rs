//! robots.txt, as RFC 9309 defines it, with `Crawl-delay` and `Sitemap`.

use std::time::Duration;

use crate::url::normalize_escapes;

/// RFC 9309 asks that at least 500 KiB be read.
pub const MAX_SIZE: usize = 1 << 20;

#[derive(Debug, Default)]
pub struct Robots {
    groups: Vec<Group>,
    pub sitemaps: Vec<String>,
}

#[derive(Debug)]
pub struct Rule {
    allows: bool,
    pub pattern: String,
    pub line: usize,
}

#[derive(Debug, Default)]
struct Group {
    agents: Vec<String>,
    rules: Vec<Rule>,
    delay: Duration,
    /// A further `User-agent` starts the next group.
    closed: bool,
}

impl Robots {
    pub fn parse(bytes: &[u8]) -> Self {
        let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n");
        let (groups, sitemaps) = read_groups(&text);
        Self { groups, sitemaps }
    }

    /// The rule that forbids a canonical path with its query, if one does.
    pub fn forbidding(&self, names: &[&str], path: &str) -> Option<&Rule> {
        // A pattern can only name these two by their escapes.
        let path = normalize_escapes(path).replace('*', "%2A").replace('$', "%24");
        let rules = self.groups_for(names).flat_map(|group| &group.rules);
        let matching = rules.filter(|rule| matches(&rule.pattern, &path));
        matching.max_by_key(|rule| (rule.pattern.len(), rule.allows)).filter(|rule| !rule.allows)
    }

    pub fn delay(&self, names: &[&str]) -> Duration {
        self.groups_for(names).map(|group| group.delay).max().unwrap_or_default()
    }

    /// The groups for the first of the crawler's `names` that has any, else those for `*`.
    fn groups_for<'r, 'n>(&'r self, names: &[&'n str]) -> impl Iterator<Item = &'r Group> + use<'r, 'n> {
        let is_for = |group: &Group, name: &str| group.agents.iter().any(|it| it.eq_ignore_ascii_case(name));
        let name = names.iter().copied().find(|name| self.groups.iter().any(|group| is_for(group, name)));
        self.groups.iter().filter(move |group| is_for(group, name.unwrap_or("*")))
    }
}

/// The name in a `User-Agent` value.
pub fn product_name(agent: &str) -> &str {
    agent.split(['/', ' ', '\t']).next().unwrap_or_default()
}

fn read_groups(text: &str) -> (Vec<Group>, Vec<String>) {
    let (mut groups, mut sitemaps) = (Vec::new(), Vec::new());
    let mut group = Group::default();
    for (line, text) in (1..).zip(text.split(['\n', '\r'])) {
        let Some((key, value)) = text.split('#').next().and_then(|text| text.split_once(':')) else {
            continue;
        };
        let value = value.trim();
        match &*key.trim().to_ascii_lowercase() {
            "user-agent" => {
                if group.closed {
                    groups.push(std::mem::take(&mut group));
                }
                group.agents.push(product_name(value).to_owned());
            }
            key @ ("allow" | "disallow") => {
                group.closed = true;
                if !value.is_empty() {
                    group.rules.push(Rule { allows: key == "allow", pattern: pattern(value), line });
                }
            }
            "crawl-delay" => {
                group.closed = true;
                let seconds = value.parse().ok().and_then(|s| Duration::try_from_secs_f32(s).ok());
                group.delay = seconds.unwrap_or_default().min(Duration::from_secs(24 * 3600));
            }
            "sitemap" if !value.is_empty() => sitemaps.push(value.to_owned()),
            _ => {}
        }
    }
    groups.push(group);
    (groups, sitemaps)
}

/// Spells a rule's path as URLs are spelled. Only a final `$` is special.
fn pattern(value: &str) -> String {
    let (path, end) = value.strip_suffix('$').map_or((value, ""), |path| (path, "$"));
    normalize_escapes(path).replace('$', "%24") + end
}

fn matches(pattern: &str, path: &str) -> bool {
    let (pattern, anchored) = pattern.strip_suffix('$').map_or((pattern, false), |start| (start, true));
    let mut parts = pattern.split('*');
    let Some(rest) = parts.next().and_then(|first| path.strip_prefix(first)) else { return false };
    let Some(last) = parts.next_back() else { return !anchored || rest.is_empty() };
    parts
        .try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))
        .is_some_and(|rest| if anchored { rest.ends_with(last) } else { rest.contains(last) })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn forbidden<'p>(text: &str, paths: &[&'p str]) -> Vec<&'p str> {
        let robots = Robots::parse(text.as_bytes());
        paths
            .iter()
            .copied()
            .filter(|path| robots.forbidding(&["Poisk", "mnoGoSearch"], path).is_some())
            .collect()
    }

    #[test]
    fn the_longest_rule_wins_and_allow_wins_a_tie() {
        let text = "User-agent: *\nAllow: /a/b\nDisallow: /a\nDisallow: /t\nAllow: /t\nDisallow: /*.gz$";
        assert_eq!(forbidden(text, &["/a/c", "/a/b/c", "/t", "/x.gz", "/x.gz?1", "/A"]), ["/a/c", "/x.gz"]);
    }

    #[test]
    fn only_the_groups_of_the_best_name_count() {
        let paths = ["/all", "/old", "/new", "/more"];
        let older = "Disallow: /\nUser-agent: *\nDisallow: /all\nUser-agent: MNOGOSEARCH\nDisallow: /old\n";
        assert_eq!(forbidden(older, &paths), ["/old"]);
        let own = "User-agent: poisk/1\n\nUser-agent: x\nDisallow: /new\nUser-agent: Poisk\nDisallow: /more";
        assert_eq!(forbidden(&format!("{older}{own}"), &paths), ["/new", "/more"]);
        assert!(forbidden("User-agent: *\nDisallow: /\nUser-agent: Poisk\nDisallow:", &paths).is_empty());
    }

    #[test]
    fn escapes_compare_by_what_they_mean() {
        let text = "User-agent: *\nDisallow: /é\nDisallow: /%7eana\nDisallow: /a%2A\nDisallow: /*?q=%c3";
        let paths = ["/%C3%A9", "/~ana/", "/a*", "/x?q=%c3%a9"];
        assert_eq!(forbidden(text, &paths), paths);
        assert!(forbidden(text, &["/ab"]).is_empty());
    }

    #[test]
    fn a_file_is_read_as_people_save_it() {
        let text = "\u{FEFF} USER-AGENT : * # all\r\tdisallow:/a \r\nCrawl-delay: 0.5\rSitemap: http://h/m";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf16] {
            let robots = Robots::parse(bytes);
            assert_eq!(robots.forbidding(&[], "/a").map(|rule| rule.line), Some(2));
            assert_eq!(robots.delay(&[]), Duration::from_millis(500));
            assert_eq!(robots.sitemaps, ["http://h/m"]);
        }
    }

    proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn patterns_match_as_their_regular_expressions_do(pattern in "/[ab*]{0,6}[$]?", path in "/[ab]{0,8}") {
            let expression = regex::Regex::new(&format!("^{}", pattern.replace('*', ".*"))).unwrap();
            prop_assert_eq!(matches(&pattern, &path), expression.is_match(&path));
        }

        #[test]
        fn only_a_disallow_line_of_a_damaged_file_forbids(
            file in crate::fuzz::mutated(
                "User-agent: *\nDisallow: /a*b$\nAllow: /a/%7e\nCrawl-delay: 1.5\nSitemap: http://h/m\n",
                "User-agent:|Disallow:|Crawl-delay:|poisk|*|$|%|#|:|/|e99|NaN|inf",
            ),
            path in "/[ab/%*$]{0,6}",
        ) {
            let robots = Robots::parse(&file);
            prop_assert!(robots.delay(&["Poisk"]) <= Duration::from_hours(24));
            if let Some(rule) = robots.forbidding(&["Poisk"], &path) {
                let text = encoding_rs::UTF_8.decode(&file).0.replace("\r\n", "\n").to_lowercase();
                prop_assert!(text.split(['\r', '\n']).nth(rule.line - 1).unwrap().contains("disallow"));
            }
        }
    }
}
