//! `ExcludeBetween`. The stretches are put between hiding comments rather than cut out, so that
//! the page keeps its structure and its links.

use crate::config::Pattern;

pub(super) const COMMENTS: (&str, &str) = ("ExcludeBetween", "/ExcludeBetween");

/// Hides each stretch from a match of `start` to the next of `end`, widened to whole tags.
pub(super) fn mark(html: &str, [start, end]: &[Pattern; 2]) -> String {
    let (mut marked, mut done) = (String::with_capacity(html.len()), 0);
    while let Some(first) = start.find_at(html, done)
        && let Some(last) = end.find_at(html, first.end).filter(|last| last.end > done)
    {
        let open_tag = |before: usize| {
            html[done..before].rfind(['<', '>']).map(|at| done + at).filter(|&at| html[at..].starts_with('<'))
        };
        let from = open_tag(first.start).unwrap_or(first.start);
        let tag_end = || html[last.end..].find('>').map_or(html.len(), |at| last.end + at + 1);
        let to = if open_tag(last.end).is_some() { tag_end() } else { last.end };
        marked.extend([
            &html[done..from],
            "<!--",
            COMMENTS.0,
            "-->",
            &html[from..to],
            "<!--",
            COMMENTS.1,
            "-->",
        ]);
        done = to;
    }
    marked + &html[done..]
}
