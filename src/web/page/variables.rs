//! The variables that every section sees.

use std::cell::OnceCell;
use std::time::{Duration, SystemTime};

use askama::Template as _;

use super::parameters::Sent;
use super::{Environment, QueryString, Setup, table};
use crate::config::{self, SearchSettings, ValuePart};
use crate::search::{self, Categories, Category, Results, WordOrigin, WordStat};
use crate::template::{Charset, Host, Trust, Value, Variables};
use crate::text::leading_integer;

/// A request, and what is known of its answer so far.
pub(super) struct Page<'a> {
    pub setup: &'a Setup,
    pub environment: Environment<'a>,
    pub query_string: QueryString<'a>,
    pub charset: &'a config::Charset,
    pub sent: Sent<'a>,
    /// The commands, and then also what the operator block made of them.
    pub settings: SearchSettings,
    /// Empty until the search has run.
    pub results: Results,
    pub search_time: Option<Duration>,
    pub error: Option<String>,
    /// `CatColumns`, and `cat`.
    pub category: Option<(usize, String)>,
    pub once: Once,
}

/// What is worked out at most once for a request.
#[derive(Default)]
pub(super) struct Once {
    documents: OnceCell<Option<u64>>,
    categories: OnceCell<Option<Categories>>,
    seed: OnceCell<u64>,
}

type Compute = fn(&Page, &str) -> Option<Value>;
type Row = table::Row<Compute>;

/// A parameter of one of these names is only reachable as `query.NAME`.
#[rustfmt::skip]
pub(super) static TABLE: table::Table<Compute> = table::Table::new(&[
    Row::new("query.*", "A parameter as the request gave it, even if the template overrides it",
        |page, name| page.sent.values(name).next().map(Value::outside)),
    Row::new("ENV.*", "An environment variable, such as `ENV.REMOTE_ADDR` or `ENV.HTTP_COOKIE`",
        |page, name| page.outside(&page.environment.in_any_case(name)?)),
    Row::new("self", "The address of the search page, for a form's `action`",
        |page, _| page.outside(&page.environment.own_address())),
    Row::new("SelfOrigin", "The scheme, host and port of the request, as in `https://example.org`",
        |page, _| page.environment.own_origin().map(Value::outside)),
    Row::new("QUERY_STRING", "The query string, as sent", |page, _| page.outside(page.query_string.0)),
    Row::new("tmplt", "The template's path",
        |page, _| Some(Value::outside(page.setup.path.to_string_lossy()))),
    Row::new("REMOTE_USER", "The user whom the web server has authenticated",
        |page, _| page.outside(&page.environment.get("REMOTE_USER")?)),
    Row::new("REMOTE_GROUP#", "That user's Unix groups",
        |page, number| nth(&page.environment.remote_groups(), number).map(Value::outside)),
    Row::new("version", "Poisk's version", |_, _| own(env!("CARGO_PKG_VERSION"))),
    Row::new("BrowserCharset", "The charset of the page", |page, _| own(&page.charset.name)),
    Row::new("HlBeg", "The text before a highlighted word", |page, _| own(&page.settings.highlight_begin)),
    Row::new("HlEnd", "The text after it", |page, _| own(&page.settings.highlight_end)),
    Row::new("ndocs", "The number of documents in the database", |page, _| own(page.documents()?)),
    Row::new("R#", "A random integer from 0 to the argument of the command of that name",
        |page, digit| own(page.random(digit)?)),
    Row::new("CurrentTimestamp", "The Unix time",
        |_, _| own(SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs())),
    Row::new("total", "The number of matching documents", |page, _| own(page.results.total)),
    Row::new("first", "The number of the page's first result, from 1; 0 if it has none",
        |page, _| own(page.results.documents.first().map_or(0, |document| document.rank))),
    Row::new("last", "Likewise its last",
        |page, _| own(page.results.documents.last().map_or(0, |document| document.rank))),
    Row::new("pn", "`np` × `ps`",
        |page, _| own(page.results.page.number.saturating_mul(page.results.page.size))),
    Row::new("SearchTime", "Seconds, as in `0.004`",
        |page, _| own(format_args!("{:.3}", page.search_time.unwrap_or_default().as_secs_f64()))),
    Row::new("W", "Each query word with its hits and those of all its forms: `reed : 3 / 5, the : stopword`",
        |page, _| Some(typed_words(&page.results.words))),
    Row::new("WE", "Each word and each form with its hits: ` reed : 3,  reeds : 2`",
        |page, _| Some(joined(page.results.words.iter().map(|word| format!(" {} : {}", word.word, hits(word)))))),
    Row::new("nwords", "The number of entries in `WE`", |page, _| own(page.results.words.len())),
    Row::new("word#.word", "One of them", |page, n| Some(Value::outside(&nth(&page.results.words, n)?.word))),
    Row::new("word#.count", "Its hits, or `stopword`", |page, n| own(hits(nth(&page.results.words, n)?))),
    Row::new("word#.doccount", "The documents that have it",
        |page, n| own(nth(&page.results.words, n)?.documents)),
    Row::new("word#.order", "The position of its query word, from 0",
        |page, n| own(nth(&page.results.words, n)?.order)),
    Row::new("word#.origin", "1 typed, 2 word form, 3 synonym, 5 stopword",
        |page, n| own(nth(&page.results.words, n)?.origin as u8)),
    Row::new("WS", "With `Suggest`, a query to try when nothing was found",
        |page, _| page.results.suggestion.as_ref().map(Value::outside)),
    Row::new("Corrected", "With `CorrectTypos`, the query that was searched in place of the one typed",
        |page, _| page.results.corrected.as_ref().map(Value::outside)),
    Row::new("Relaxed", "With `RelaxQueries`, the words that were searched because no document has them all",
        |page, _| page.results.relaxed.as_ref().map(Value::outside)),
    Row::new("Partial", "`yes` if some shards of an index in OpenSearch didn't answer, so that documents may be missing",
        |page, _| own(page.results.is_partial.then_some("yes")?)),
    Row::new("typed_href", "A link to the query as typed, neither corrected nor relaxed",
        |page, _| Some(page.sent.link(|parameter| parameter.key == "exact", Some(("exact", "1"))))),
    Row::new("StrictModeFound", "The number of documents with all the words, if `StrictModeThreshold` showed more",
        |page, _| own(page.results.strict_total?)),
    Row::new("qid", "With `qcache=yes`, the token that `pqid` takes to search within these results",
        |page, _| page.results.qid.as_ref().map(Value::outside)),
    Row::new("FirstPage", "A link to the first page in the usual order, as in `$(FirstPage)&amp;s=D`",
        |page, _| Some(page.sent.link(|parameter| parameter.key == "s", None))),
    Row::new("CP", "With the variable `CatColumns` set to N, links to the categories down to `cat`",
        |page, _| markup(CategoryPath { path: &page.categories()?.path }.render())),
    Row::new("CS", "Links to its children, in a table of N columns",
        |page, _| {
            let (children, columns) = (&page.categories()?.children, page.category.as_ref()?.0);
            markup(CategoryTable { children, columns }.render())
        }),
    Row::new("E", "In `error`, what went wrong", |page, _| page.error.as_ref().map(Value::outside)),
    Row::new("NL", "What `navleft` or `navleft_nop` printed", set_later),
    Row::new("NB", "What `navbar0` and `navbar1` printed", set_later),
    Row::new("NR", "What `navright` or `navright_nop` printed", set_later),
    Row::new("NH", "In those sections, the link to their page", set_later),
    Row::new("NN", "In those sections, the number of that page, from 1; `NP` is the same there", set_later),
    Row::new("BestBets", "What `bestbet` printed", set_later),
    Row::new("Facets", "What `facet` printed", set_later),
    Row::new("CL", "Nothing: older templates have it", |_, _| None),
]);

/// Whether the name, in lower case, is that of a variable which a parameter can't set.
pub(super) fn is_computed(name: &str) -> bool {
    TABLE.find(name).is_some()
}

fn set_later(_: &Page, _: &str) -> Option<Value> {
    None
}

/// Text of Poisk's own, which holds nothing that a visitor or a document wrote.
pub(super) fn own(text: impl ToString) -> Option<Value> {
    Some(Value::operator(text.to_string()))
}

pub(super) fn nth<'l, T>(list: &'l [T], number: &str) -> Option<&'l T> {
    list.get(number.parse::<usize>().ok()?)
}

fn hits(word: &WordStat) -> String {
    if word.origin == WordOrigin::Stopword { "stopword".into() } else { word.hits.to_string() }
}

fn typed_words(words: &[WordStat]) -> Value {
    let is_form = |word: &WordStat| matches!(word.origin, WordOrigin::Form | WordOrigin::Synonym);
    joined(words.chunk_by(|_, next| is_form(next)).map(|forms| match &forms[0] {
        word if word.origin == WordOrigin::Stopword => format!("{} : stopword", word.word),
        word => {
            format!("{} : {} / {}", word.word, word.hits, forms.iter().map(|form| form.hits).sum::<u64>())
        }
    }))
}

fn joined(entries: impl Iterator<Item = String>) -> Value {
    Value::outside(entries.collect::<Vec<_>>().join(", "))
}

#[derive(askama::Template)]
#[template(path = "category_path.html")]
struct CategoryPath<'a> {
    path: &'a [Category],
}

#[derive(askama::Template)]
#[template(path = "category_table.html")]
struct CategoryTable<'a> {
    children: &'a [Category],
    columns: usize,
}

fn markup(rendered: askama::Result<String>) -> Option<Value> {
    Some(Value::new(rendered.ok()?, Trust::Markup))
}

impl Page<'_> {
    fn outside(&self, bytes: &[u8]) -> Option<Value> {
        Some(Value::outside(Charset::new(self.charset).decode(bytes)))
    }

    fn documents(&self) -> Option<u64> {
        *self.once.documents.get_or_init(|| self.setup.engine.documents(&self.environment.visitor()).ok())
    }

    fn categories(&self) -> Option<&Categories> {
        let (_, path) = self.category.as_ref()?;
        self.once.categories.get_or_init(|| self.setup.engine.categories(path).ok()).as_ref()
    }

    /// The same throughout a page, so that a banner's picture and link agree.
    fn random(&self, digit: &str) -> Option<u32> {
        let bound = (*nth(&self.setup.config.random_bounds, digit)?)?;
        let seed = self.once.seed.get_or_init(|| fastrand::u64(..));
        Some(fastrand::Rng::with_seed(seed.wrapping_add_signed(leading_integer(digit))).u32(..=bound))
    }

    /// The value that a command gave a variable, with the request's text filled in.
    pub fn commanded(&self, variable: &config::Variable) -> Value {
        let mut value = Value::default();
        for part in &variable.value {
            match part {
                ValuePart::Text(text) => value.push(text, Trust::Operator),
                ValuePart::Request(name) => {
                    let name = name.to_ascii_lowercase();
                    let requested = match TABLE.find(&name) {
                        Some((compute, filling)) => compute(self, filling),
                        None => self.sent.values(&name).next().map(Value::outside),
                    };
                    value.push(requested.unwrap_or_default().text(), Trust::Outside);
                }
            }
        }
        value
    }

    /// The value, unless it is for the request to give.
    fn fixed(&self, name: &str) -> Option<Option<Value>> {
        match (self.setup.config.variables.get(name), TABLE.find(name)) {
            (Some(variable), _) if variable.replaced => Some(Some(self.commanded(variable))),
            (_, Some((compute, filling))) => Some(compute(self, filling)),
            // The `wf` command is only a default.
            _ if name == "wf" && self.sent.values(name).any(|weights| !weights.is_empty()) => None,
            (command, None) => command.map(|variable| Some(self.commanded(variable))),
        }
    }
}

impl Variables for Page<'_> {
    fn get(&self, name: &str) -> Option<Value> {
        self.fixed(name).unwrap_or_else(|| match self.sent.values(name).next() {
            None if name == "m" && self.search_time.is_some() => own("all"),
            value => value.map(Value::outside),
        })
    }

    fn all(&self, name: &str) -> Vec<Value> {
        let sent = name.strip_prefix("query.").or_else(|| self.fixed(name).is_none().then_some(name));
        let values: Vec<_> =
            sent.into_iter().flat_map(|name| self.sent.values(name)).map(Value::outside).collect();
        if values.is_empty() { self.get(name).into_iter().collect() } else { values }
    }
}

impl Host for Page<'_> {
    fn fetch(&self, address: &str) -> Option<Vec<u8>> {
        let fetched = search::fetch(&address.parse().ok()?, &self.setup.config);
        fetched.inspect_err(|error| tracing::warn!("INCLUDE: {error}")).ok()
    }
}
