//! The words of `<meta name="robots">` and of `X-Robots-Tag`.

/// The directives that take a value after a colon. Any other name there is a crawler's.
const WITH_VALUE: [&str; 4] = ["max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"];

/// What a document forbids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Robots {
    pub no_index: bool,
    pub no_follow: bool,
    pub no_archive: bool,
}

impl Robots {
    /// Adds what one tag or header says, but for what it tells other crawlers.
    pub fn read(&mut self, directives: &str) {
        let directives = directives.to_ascii_lowercase();
        let mut words = directives.split([',', ';', ' ', '\t', '\n']).filter(|word| !word.is_empty());
        let mut applies = true;
        while let Some(mut word) = words.next() {
            match word.split_once(':') {
                Some((name, "")) if WITH_VALUE.contains(&name) => _ = words.next(),
                Some((name, rest)) if !WITH_VALUE.contains(&name) && !name.starts_with(char::is_numeric) => {
                    (applies, word) = (matches!(name, "poisk" | "*"), rest);
                }
                _ => {}
            }
            self.no_index |= applies && matches!(word, "noindex" | "none");
            self.no_follow |= applies && matches!(word, "nofollow" | "none");
            self.no_archive |= applies && word == "noarchive";
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Robots;

    fn forbidden(directives: &str) -> [bool; 3] {
        let mut robots = Robots::default();
        robots.read(directives);
        [robots.no_index, robots.no_follow, robots.no_archive]
    }

    #[test]
    fn words_count_in_any_case_between_commas_or_spaces() {
        assert_eq!(forbidden("index,NOFOLLOW noArchive"), [false, true, true]);
        assert_eq!(forbidden("None"), [true, true, false]);
    }

    #[test]
    fn values_and_other_crawlers_rules_are_not_ours() {
        assert_eq!(forbidden("max-image-preview: none, max-snippet:none"), [false; 3]);
        assert_eq!(forbidden("otherbot: noindex, nofollow, Poisk:noarchive"), [false, false, true]);
        assert_eq!(forbidden("unavailable_after: 25 Jun 2031 15:00:00 GMT, noindex"), [true, false, false]);
    }
}
