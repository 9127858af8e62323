//! The parameters of a search: the one table of them, and a request's values.

use crate::config::{self, Piece};
use crate::text::leading_integer;

/// A row of [`PARAMETERS`].
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// One that ends in `.NAME` stands for a family of names.
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub default: &'static str,
    /// In Markdown.
    pub meaning: &'static str,
    /// It may be given several times.
    pub repeats: bool,
    pub role: Role,
}

/// What a parameter decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// What the query matches.
    Query,
    /// Which documents are eligible.
    Limit,
    /// Which of the results are shown, and in what order.
    Listing,
    /// Which page is printed, and from which template.
    Page,
}

const fn row(role: Role, name: &'static str, default: &'static str, meaning: &'static str) -> Parameter {
    Parameter { name, aliases: &[], default, meaning, repeats: false, role }
}

const fn limit(name: &'static str, aliases: &'static [&'static str], meaning: &'static str) -> Parameter {
    Parameter { aliases, repeats: true, ..row(Role::Limit, name, "", meaning) }
}

/// Every parameter that acts on a search. Any other is only a variable of the template.
#[rustfmt::skip]
pub const PARAMETERS: &[Parameter] = &[
    row(Role::Query, "q", "", "The query."),
    row(Role::Query, "m", "all", "What adjacent words need: `all`, `any`, `all-minus` (all but one), `all-minus-half` (half of them) or `phrase`."),
    row(Role::Query, "wm", "wrd", "What a query word matches: a whole word (`wrd`), its beginning (`beg`), its end (`end`) or any part (`sub`)."),
    row(Role::Query, "wf", "", "A hex digit of weight for each section, the rightmost for section 1. A section of weight 0 is not searched; one without a digit weighs 1."),
    row(Role::Query, "sp", "1", "`0` turns off word forms."),
    row(Role::Query, "sy", "1", "`0` turns off synonyms."),
    row(Role::Query, "tl", "no", "`yes` also seeks each word in the other script, Cyrillic or Latin."),
    row(Role::Query, "exact", "no", "`yes` searches as typed, without `CorrectTypos` and `RelaxQueries`."),
    row(Role::Query, "pqid", "", "Search within the results whose `$(qid)` this is."),
    limit("ul", &[], "The URL contains the pattern; or starts with it, if the pattern has a scheme."),
    limit("u", &[], "The whole URL matches the pattern. An alternative to any `ul`."),
    limit("ue", &[], "The URL matches none of these, each read as for `ul`."),
    limit("t", &["tag"], "The `Tag` matches the pattern."),
    limit("cat", &[], "The `Category` is this one, or lies under it."),
    limit("g", &["lang"], "The stored section `Content-Language` matches the pattern. Also picks the stopwords and the stemmer."),
    limit("type", &["typ"], "The stored section `Content-Type` matches the pattern."),
    limit("sl.NAME", &[], "The stored section NAME matches the pattern."),
    limit("f.NAME", &[], "The `Facet` NAME has exactly this value."),
    limit("site", &[], "The document has this `$(Site_id)`. Turns grouping off."),
    limit("fl", &[], "The `Limit` of this name lists the document; after `-`, it doesn't."),
    row(Role::Limit, "dt", "", "Limit by modification time: `back`, `er` or `range`."),
    row(Role::Limit, "dp", "", "For `dt=back`: within this period before now, such as `36h`, `7d` or `1y`."),
    row(Role::Limit, "dx", "1", "For `dt=er`: at or after (`1`), or at or before (`-1`), the start of a day."),
    row(Role::Limit, "dy", "1970", "For `dt=er`: that day's year."),
    row(Role::Limit, "dm", "0", "For `dt=er`: its month, January being 0."),
    row(Role::Limit, "dd", "1", "For `dt=er`: its day of the month."),
    row(Role::Limit, "dstmp", "", "For `dt=er`: a Unix time, in place of the day."),
    row(Role::Limit, "db", "", "For `dt=range`: the first day, as `dd/mm/yyyy`."),
    row(Role::Limit, "de", "", "For `dt=range`: the last day; without it, now."),
    row(Role::Listing, "ps", "10", "Results on a page: at most 1000, or `ResultsLimit` if that is larger."),
    row(Role::Listing, "np", "0", "The page's number, from 0."),
    row(Role::Listing, "offs", "0", "The number of results to skip, in place of `np` × `ps`."),
    row(Role::Listing, "s", "R", "The order, as letters, most important first: `R` best, `P` most popular, `D` newest, `U` by URL, `S` by the section `su`. Lower case reverses a letter."),
    row(Role::Listing, "su", "", "For `s=S`: a stored section, or a `UserOrder`."),
    row(Role::Listing, "GroupBySite", "no", "`yes` keeps each site's best result; `rank` moves its others down. The command of this name overrides it."),
    row(Role::Listing, "us", "", "The `UserScore` list to apply."),
    row(Role::Listing, "ss", "", "The `UserSiteScore` list to apply."),
    row(Role::Page, "o", "0", "Which definition of each template section is printed, from 0."),
    row(Role::Page, "tmplt", "", "The template: a file name in the configuration folder."),
    row(Role::Page, "cc", "0", "`1` shows the cached copy of `URL`."),
    row(Role::Page, "URL", "", "For `cc=1`: the document's address."),
    row(Role::Page, "dbnum", "0", "For `cc=1`: its `DBAddr`, from 0."),
    row(Role::Page, "explain", "no", "`yes` fills `$(ScoreDetails)`."),
    row(Role::Page, "format", "", "With `JSONAPI`, `json` answers with [data](api.md) in place of the page."),
    row(Role::Page, "complete", "", "For `format=json`: how many completions of the query to offer."),
];

impl Parameter {
    /// Its name, and then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    fn has_name(&self, name: &str) -> bool {
        match self.name.strip_suffix("NAME") {
            Some(family) => name.starts_with(family),
            None => self.name.eq_ignore_ascii_case(name) || self.aliases.contains(&name),
        }
    }
}

/// Decoded names and values, in order. Names ignore case, and may repeat.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Parameters(Vec<(String, String)>);

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Parameters {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl Parameters {
    /// The first value of a name.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(given, _)| given.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The same search for another query.
    pub fn with_query(&self, query: &str) -> Self {
        let others = self.0.iter().filter(|(name, _)| !name.eq_ignore_ascii_case("q")).cloned();
        Self(std::iter::once(("q".to_owned(), query.to_owned())).chain(others).collect())
    }

    /// What `${NAME}` stands for in the operator's SQL.
    pub(super) fn at(&self, place: &Piece) -> String {
        let Piece::Variable(name) = place else { return String::new() };
        self.get(name).unwrap_or("").to_owned()
    }

    /// The pairs whose value is not empty.
    pub(super) fn filled(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str())).filter(|(_, v)| !v.is_empty())
    }

    /// The filled pairs that are parameters of a role.
    pub(super) fn of_role(&self, role: Role) -> impl Iterator<Item = (&str, &str)> {
        self.filled().filter(move |(name, _)| {
            let name = name.to_ascii_lowercase();
            PARAMETERS.iter().any(|parameter| parameter.role == role && parameter.has_name(&name))
        })
    }

    /// A parameter's first value; its default if that is missing or empty.
    pub(super) fn text(&self, name: &str) -> &str {
        self.get(name).filter(|value| !value.is_empty()).unwrap_or_else(|| declared(name).default)
    }

    pub(super) fn is(&self, name: &str, value: &str) -> bool {
        self.text(name).eq_ignore_ascii_case(value)
    }

    /// What is neither yes nor no leaves the default.
    pub(super) fn flag(&self, name: &str) -> bool {
        config::flag(self.text(name)).or(config::flag(declared(name).default)) == Some(true)
    }

    pub(super) fn number(&self, name: &str) -> i64 {
        leading_integer(self.text(name))
    }

    /// A number, 0 if it is negative.
    pub(super) fn count(&self, name: &str) -> usize {
        usize::try_from(self.number(name)).unwrap_or(0)
    }

    /// The filled values of a parameter that repeats, under any of its names.
    pub(super) fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        let names = declared(name).names();
        self.filled()
            .filter(move |(given, _)| names.clone().any(|n| n.eq_ignore_ascii_case(given)))
            .map(|(_, v)| v)
    }

    /// The filled values of a family such as `sl.NAME`, each with its NAME.
    pub(super) fn family(&self, name: &str) -> impl Iterator<Item = (&str, &str)> {
        let start = declared(name).name.trim_end_matches("NAME");
        self.filled().filter_map(move |(given, value)| {
            let (head, member) = given.split_at_checked(start.len())?;
            head.eq_ignore_ascii_case(start).then_some((member, value))
        })
    }
}

fn declared(name: &str) -> &'static Parameter {
    PARAMETERS.iter().find(|parameter| parameter.name == name).expect("only declared parameters are read")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::reference;

    #[test]
    fn names_ignore_case_and_empty_values_count_as_missing() {
        let parameters: Parameters =
            [("PS", ""), ("Np", "3x"), ("np", "4"), ("t", "a"), ("TAG", "b"), ("t", ""), ("SL.Title", "c")]
                .into_iter()
                .collect();
        assert_eq!((parameters.count("ps"), parameters.count("np")), (10, 3));
        assert_eq!(parameters.all("t").collect::<Vec<_>>(), ["a", "b"]);
        assert_eq!(parameters.family("sl.NAME").collect::<Vec<_>>(), [("Title", "c")]);
    }

    #[test]
    fn only_yes_or_no_changes_a_flag() {
        let parameters: Parameters =
            [("sp", "on"), ("sy", "0"), ("tl", "maybe"), ("exact", "YES")].into_iter().collect();
        assert_eq!(["sp", "sy", "tl", "exact"].map(|name| parameters.flag(name)), [true, false, false, true]);
    }

    #[test]
    fn each_name_is_declared_once() {
        for name in PARAMETERS.iter().flat_map(Parameter::names) {
            assert_eq!(PARAMETERS.iter().filter(|parameter| parameter.has_name(name)).count(), 1, "{name}");
        }
    }

    #[test]
    fn the_reference_is_current() {
        let code = |text: &str| if text.is_empty() { String::new() } else { format!("`{text}`") };
        let parts = [
            ("query", Role::Query),
            ("limits", Role::Limit),
            ("listing", Role::Listing),
            ("page", Role::Page),
        ];
        for (part, role) in parts {
            let rows = PARAMETERS.iter().filter(|parameter| parameter.role == role).map(|parameter| {
                let names: Vec<_> = parameter.names().map(code).collect();
                [names.join(", "), code(parameter.default), parameter.meaning.to_owned()]
            });
            let table = reference::table(&["Parameter", "Default", "Meaning"], rows);
            reference::assert_current("docs/parameters.md", part, &table);
        }
    }
}
