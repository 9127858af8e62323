//! The commands that act in a template.

use std::fs::File;

use super::{Acts, Command, Line, Scope, command};
use crate::config::loading::Loading;
use crate::config::value::{Value, put, put_fillable, set};
use crate::config::{BadValue, BestBet, Facet, Fillable, IspellFile, Problem};
use crate::url::Url;

/// The synopsis of a command whose one argument needs no quotes.
pub(super) const REST_OF_LINE: &str = "MARKUP";

const FACET_SIZE: usize = 10;

#[rustfmt::skip]
pub(super) const QUERIES: &[Command] = &[
    command("wf", "DIGITS", "all 1", "The weights of sections, unless the request gives its own.")
        .setting(|s, v| put(&mut s.weights, v)),
    command("WebSyntax", "FLAG", "no", "Understands `-word`, `OR` and `word*`.")
        .setting(|s, v| put(&mut s.web_syntax, v)),
    command("UseNumericOperators", "FLAG", "no", "Understands `<N` and `>N`.")
        .setting(|s, v| put(&mut s.numeric_operators, v)),
    command("UseRangeOperators", "FLAG", "no", "Understands `[a TO b]`.")
        .setting(|s, v| put(&mut s.range_operators, v)),
    command("SubstringMatchMinWordLength", "N", "0", "Shorter words match whole, whatever `wm` says.")
        .setting(|s, v| put(&mut s.substring_min_word_length, v)),
    command("AlwaysFoundWord", "WORD", "", "A word that finds every document that the limits allow.")
        .setting(|s, v| put(&mut s.always_found_word, v)),
    command("Stemming", "FLAG", "no", "Finds the other forms of a word, by its stem.")
        .setting(|s, v| put(&mut s.stemming, v)),
    command("FoldAccents", "FLAG", "no", "Finds a word with or without its accents.")
        .setting(|s, v| put(&mut s.fold_accents, v)),
    command("Affix", "LANGUAGE CHARSET FILE", "", "Ispell rules for word forms. Turns on stemming for the language.")
        .list(|loading, line| ispell_file(loading, line).map(|file| loading.config.affix_files.push(file))).acts(Acts::Search),
    command("Spell", "LANGUAGE CHARSET FILE", "", "The Ispell dictionary for those rules.")
        .list(|loading, line| ispell_file(loading, line).map(|file| loading.config.spell_files.push(file))).acts(Acts::Search),
    command("IspellUsePrefixes", "FLAG", "no", "Uses Ispell's prefix rules too.")
        .setting(|s, v| put(&mut s.ispell_prefixes, v)),
    command("Synonym", "FILE", "", "A file of synonyms.")
        .list(synonym_file).acts(Acts::Search),
    command("ComplexSynonyms", "FLAG", "no", "Adjacent query words find the synonyms of their phrase.")
        .setting(|s, v| put(&mut s.complex_synonyms, v)),
    command("Dehyphenate", "FLAG", "no", "`king-fisher` also finds `kingfisher`.")
        .setting(|s, v| put(&mut s.dehyphenate, v)),
    command("HyphenateNumbers", "FLAG", "no", "`mk4` also finds `mk 4`.")
        .setting(|s, v| put(&mut s.hyphenate_numbers, v)),
    command("SQLWordForms", "SQL", "", "Lists further forms of the word `$1`.")
        .global(|c, v| put_fillable(&mut c.search.sql_word_forms, v, Fillable::with_groups)).acts(Acts::Search),
    command("Suggest", "FLAG", "no", "Offers another spelling in `$(WS)` when nothing is found.")
        .setting(|s, v| put(&mut s.suggest, v)),
    command("CorrectTypos", "FLAG", "no", "Searches for that spelling at once, and says so.")
        .setting(|s, v| put(&mut s.correct_typos, v)),
    command("RelaxQueries", "FLAG", "no", "A long question that matches nothing falls back to its best words.")
        .setting(|s, v| put(&mut s.relax_queries, v)),
    command("StrictModeThreshold", "N", "0", "With fewer results, a search for all words becomes one for any.")
        .setting(|s, v| put(&mut s.strict_mode_threshold, v)),
];

#[rustfmt::skip]
pub(super) const RESULTS: &[Command] = &[
    command("ResultsLimit", "N", "1000", "Results beyond this number are counted but never shown; 0 is no limit.")
        .setting(|s, v| put(&mut s.results_limit, v)),
    command("GroupBySite", "yes|no|rank", "no", "Keeps each site's best document or, with `rank`, lowers its others.")
        .setting(|s, v| put(&mut s.group_by_site, v)),
    command("UserScoreFactor", "N", "0", "The strength of `UserScore` and `UserSiteScore`, from 0 to 255.")
        .setting(|s, v| put(&mut s.user_score_factor, v)),
    command("Facet", "NAME [SIZE]", "10 values", "Counts results by `area`, `type`, `language`, `year`, `tag` or a stored section.")
        .list(facet).acts(Acts::Search),
    command("BestBet", "QUERY URL [TITLE [TEXT]]", "", "Shows this page first for that query.")
        .list(best_bet).acts(Acts::Search),
    command("ExcerptSize", "N", "256", "About how many characters an excerpt has.")
        .setting(|s, v| put(&mut s.excerpt_size, v)),
    command("ExcerptPadding", "N", "40", "About how many stand on each side of a match.")
        .setting(|s, v| put(&mut s.excerpt_padding, v)),
    command("ExcerptStopword", "FLAG", "yes", "Highlights the query's stopwords too.")
        .setting(|s, v| put(&mut s.excerpt_stopword, v)),
    command("ExcerptWholeText", "FLAG", "no", "Takes excerpts from the whole text, with no need for `Section CachedCopy`.")
        .setting(|s, v| put(&mut s.excerpt_whole_text, v)),
    command("UseLocalCachedCopy", "FLAG", "no", "Takes excerpts and cached copies from the document's own address, if it can be read.")
        .global(|c, v| put(&mut c.search.use_local_cached_copy, v)).acts(Acts::Search),
    command("LoadTagInfo", "FLAG", "no", "Gives each result its `$(tag)`.")
        .setting(|s, v| put(&mut s.load_tag_info, v)),
    command("TrackQuery", "yes|no|anonymous", "no", "Records each search; with `anonymous`, without the visitor's address or parameters.")
        .setting(|s, v| put(&mut s.track_query, v)),
    command("ExpireQueries", "PERIOD", "for ever", "How long recorded queries are kept.")
        .global(|c, v| put(&mut c.indexer.expire_queries, v)).acts(Acts::Indexer),
    command("UserCacheQuery", "SQL", "", "Runs for each document found, with `${url_id}`, `${score}`, `${rank}` and `${total}`.")
        .global(|c, v| put_fillable(&mut c.search.user_cache_query, v, Fillable::with_variables)).acts(Acts::Search),
];

#[rustfmt::skip]
pub(super) const PAGES: &[Command] = &[
    command("BrowserCharset", "CHARSET", "UTF-8", "The charset of the request, the template and the page.")
        .setting(|s, v| put(&mut s.browser_charset, v)),
    command("ResultContentType", "TYPE", "`text/html`", "The type of the page; `none` prints no headers.")
        .setting(|s, v| set(&mut s.result_content_type, header_value(v)?)),
    command("DefaultContentType", "TYPE", "`text/plain`", "The type of a cached copy that has none.")
        .setting(|s, v| set(&mut s.default_content_type, header_value(v)?)),
    command("HlBeg", REST_OF_LINE, "", "What stands before a highlighted word: the rest of the line.")
        .setting(|s, v| put(&mut s.highlight_begin, v)),
    command("HlEnd", REST_OF_LINE, "", "What stands after it.")
        .setting(|s, v| put(&mut s.highlight_end, v)),
    command("DateFormat", "FORMAT", "`%a, %d %b %Y, %X %Z`", "The `strftime` format of `$(Last-Modified)`, and of `${CurrentTime}` in `CustomLog`.")
        .setting(|s, v| put(&mut s.date_format, v)).acts(Acts::Both),
    command("Locale", "NAME", "C", "The language of the names of days and months.")
        .setting(|s, v| put(&mut s.locale, v)),
    command("PagesPerScreen", "N", "10", "How many page numbers the navigation shows.")
        .setting(|s, v| put(&mut s.pages_per_screen, v)),
    command("JSONAPI", "FLAG", "no", "Also answers in JSON.")
        .setting(|s, v| put(&mut s.json_api, v)),
    command("AllowOrigin", "ORIGIN...", "", "Lets the scripts of these sites, or of all with `*`, read the JSON.")
        .list(allow_origins).acts(Acts::Search),
    random("R0"), random("R1"), random("R2"), random("R3"), random("R4"),
    random("R5"), random("R6"), random("R7"), random("R8"), random("R9"),
];

const fn random(name: &'static str) -> Command {
    let handler = |loading: &mut Loading, line: &Line| {
        let digit = line.command.name.as_bytes()[1] - b'0';
        Ok(put(&mut loading.config.random_bounds[usize::from(digit)], line.word(0))?)
    };
    let doc = "The variable of this name is a random number from 0 to N.";
    command(name, "N", "", doc).line(Scope::Global, handler).acts(Acts::Search)
}

fn header_value(text: &str) -> Result<String, BadValue> {
    match text.chars().all(|c| c.is_ascii() && !c.is_ascii_control()) {
        true => Ok(text.into()),
        false => Err(BadValue::is_not(&text.escape_debug().to_string(), "a media type")),
    }
}

fn ispell_file(loading: &mut Loading, line: &Line) -> Result<IspellFile, Problem> {
    let charset = Value::read(line.word(1))?;
    let (path, _) = loading.use_file(line.word(2), |path| File::open(path))?;
    Ok(IspellFile { language: line.word(0).to_ascii_lowercase(), charset, path, origin: line.origin.clone() })
}

fn synonym_file(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let (path, _) = loading.use_file(line.word(0), |path| File::open(path))?;
    loading.config.synonym_files.push(path);
    Ok(())
}

fn facet(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let (name, size) = (line.word(0), Option::read(line.word(1))?.unwrap_or(FACET_SIZE));
    loading.config.facets.retain(|earlier| !earlier.name.eq_ignore_ascii_case(name));
    loading.config.facets.push(Facet { name: name.into(), size, origin: line.origin.clone() });
    Ok(())
}

fn best_bet(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let (query, url) = (line.word(0), line.word(1));
    if !url.contains([':', '/']) {
        return Err(BadValue::is_not(url, "a URL; a query of several words needs quotes").into());
    }
    let (title, text) = (Value::read(line.word(2))?, Value::read(line.word(3))?);
    loading.config.best_bets.push(BestBet { query: query.into(), url: url.into(), title, text });
    Ok(())
}

fn allow_origins(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    for &word in line.words {
        let site = Url::parse(word).ok().filter(|url| url.scheme().is_web() && url.path_and_query() == "/");
        let origin = site.as_ref().map(Url::origin).or(Some(word).filter(|&word| word == "*"));
        let origin =
            origin.ok_or_else(|| BadValue::is_not(word, "an origin, such as https://www.example.org"))?;
        loading.config.allowed_origins.push(origin.into());
    }
    Ok(())
}
