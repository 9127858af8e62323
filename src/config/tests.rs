//! Whole files, loaded.

use std::path::Path;
use std::time::Duration;

use proptest::prelude::*;

use super::*;

fn indexer(text: &str) -> Config {
    Config::parse(text, Program::Indexer).unwrap()
}

fn template(text: &str) -> Config {
    let environment = |name: &str| match name {
        "SITE" => Some("fen".into()),
        "HTTP_HOST" | "REDIRECT_QUERY_STRING" => Some("visitor".into()),
        _ => None,
    };
    let loader = Loader::new(Program::Search).environment(&environment);
    loader.load_blocks(Path::new("/etc/search.htm"), &[(2, text.as_bytes())]).unwrap()
}

fn error(text: &str) -> String {
    Config::parse(text, Program::Indexer).unwrap_err().to_string()
}

/// Loads the first of some files, which stand in a new `ConfDir`.
fn files(files: &[(&str, &[u8])]) -> Checked {
    let dir = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(dir.path().join(name), bytes).unwrap();
    }
    let environment = |name: &str| (name == "UDM_CONF_DIR").then(|| dir.path().display().to_string());
    Loader::new(Program::Indexer).environment(&environment).check_file(&dir.path().join(files[0].0))
}

#[test]
fn settings_bind_to_later_servers_and_logins_to_the_next_alone() {
    let config = indexer(
        "Server http://a/\nPeriod 1d\nAuthBasic ann:pw\nHTTPHeader 'Cookie: k=v'\nHTTPHeader X-Note: hi\n\
         Realm http://b/*\nSubnet 10.*\nServer http://bob:p%40@c/\nServer http://d/",
    );
    let each = |of: fn(&ServerSettings) -> usize| {
        config.servers.iter().map(|it| of(&it.settings)).collect::<Vec<_>>()
    };
    assert_eq!(each(|it| it.period.as_secs() as usize / 86_400), [7, 1, 1, 1, 1]);
    assert_eq!(each(|it| it.login.iter().len()), [0, 1, 0, 1, 0]);
    assert_eq!(each(|it| it.headers.len()), [0, 2, 1, 1, 1]);
    assert_eq!(config.servers[3].settings.login, Some(Login::new("bob:p@")));
    assert_eq!(&*config.servers[3].origin.text, "Server http://bob:***@c/");
}

#[test]
fn the_words_of_a_server_line_come_in_any_order() {
    let config = indexer("server NoCase PAGE hrefonly HTTP://H/a /srv/a\nRealm http://h/* file:///ignored/");
    let Server { kind: ServerKind::Url { url, ignore_case: false }, method, extent, alias, .. } =
        &config.servers[0]
    else {
        panic!("{config:?}");
    };
    assert_eq!((url.as_str(), *method, *extent), ("http://h/a", Method::HrefOnly, Extent::Page));
    assert_eq!((alias.as_deref(), config.servers[1].alias.as_deref()), (Some("file:///srv/a"), None));
}

#[test]
fn keywords_apply_to_the_patterns_after_them() {
    let config = indexer(r"Disallow *.a NoCase *.B Regex \.c$");
    let refused = |url| config.filter(url, 0).is_some();
    assert!(refused("x.A") && refused("x.B") && refused("x.c"));
    assert!(!refused("x.b") && !refused("x.C"));
}

#[test]
fn the_arguments_after_a_sections_flags_are_told_by_their_number() {
    let config = indexer("Section a 1 9 html ,\nSection b 2 9 noindex x $1\nSection A 3 9 ; ${URL} x $1");
    let [a, b] = &config.sections[..] else { panic!("{config:?}") };
    assert_eq!((a.number, &*a.separator, a.markup), (3, ";", Markup::Text));
    assert_eq!(a.pattern.as_ref().unwrap().source, Some(Fillable::with_variables("${URL}")));
    assert_eq!((b.number, &*b.separator, b.pattern.as_ref().unwrap().pattern.text()), (0, " ", "x"));
}

#[test]
fn var_dir_counts_wherever_it_stands() {
    let config = indexer("MirrorRoot copies\nServer http://h/\nVarDir /srv/v");
    assert_eq!(config.servers[0].settings.mirror.root.as_deref(), Some(Path::new("/srv/v/copies")));
    assert_eq!(config.databases[0].backend, Backend::Sqlite("/srv/v/poisk.db".into()));
}

#[test]
fn a_relative_var_dir_starts_in_conf_dir_also_as_a_variable() {
    let config = indexer("VarDir var\nDBAddr sqlite3://$(VarDir)/a.db/");
    assert_eq!(config.databases[0].backend, Backend::Sqlite(config.conf_dir.join("var/a.db")));
}

#[test]
fn a_time_out_of_zero_is_no_limit() {
    assert!(indexer("ParserTimeOut 0").indexer.parser_timeout > Duration::from_hours(24));
}

#[test]
fn a_variable_is_replaced_once_and_stays_one_argument() {
    let set = [("a".into(), "x $(MaxDocSize)".into())];
    let text = b"MaxDocSize 9\nUseCookie YES\nTag $(A)-$(maxdocsize)$(UseCookie)$(unset)\nServer http://h/";
    let config =
        Loader::new(Program::Indexer).variables(&set).load_blocks(Path::new("f"), &[(1, text)]).unwrap();
    assert_eq!(config.servers[0].settings.tag, "x $(MaxDocSize)-91");
}

#[test]
fn a_visitors_text_reaches_only_the_value_of_replace_var() {
    let config = template(
        "ReplaceVar ul /$(ENV.HTTP_HOST)/$(q)\nImportEnv HTTP_HOST\nReplaceVar HlEnd $(q)\n\
         HlBeg [$(ul)$(HTTP_HOST)$(env.redirect_query_string)$(ENV.SITE)]",
    );
    assert_eq!((&*config.search.highlight_begin, &*config.search.highlight_end), ("[//fen]", ""));
    let (slash, request) = (ValuePart::Text("/".into()), |name: &str| ValuePart::Request(name.into()));
    assert_eq!(
        config.variables.get("UL").unwrap().value,
        [slash.clone(), request("ENV.HTTP_HOST"), slash, request("q")]
    );
    assert_eq!(config.environment, [("SITE".into(), Some("fen".into()))]);
}

#[test]
fn a_template_keeps_defaults_for_empty_values_and_skips_the_indexers_commands() {
    let config =
        template("ExcerptSize $(unset)\nDBAddr $(unset)\nDisallow Regex (\nHlBeg <b class=\"a b\">\nR3 7");
    assert_eq!((config.search.excerpt_size, config.random_bounds[3]), (256, Some(7)));
    assert_eq!(config.search.highlight_begin, "<b class=\"a b\">");
    assert!(config.filters.is_empty() && config.sections.is_empty() && config.databases.len() == 1);
}

#[test]
fn an_operator_block_can_change_settings_but_never_sql() {
    let mut settings = SearchSettings::default();
    assert_eq!(settings.set("excerptsize", "9"), Ok(true));
    assert_eq!(settings.excerpt_size, 9);
    assert!(settings.set("ResultContentType", "text/html\r\nSet-Cookie: a").is_err());
    for name in ["UserCacheQuery", "SQLWordForms", "DBAddr", "q"] {
        assert_eq!(settings.set(name, "x"), Ok(false));
    }
}

#[test]
fn an_error_gives_the_line_the_word_and_the_next_step() {
    for (text, expected) in [
        ("\nSevrer http://h/", "text:2: unknown command 'Sevrer'; did you mean Server?"),
        ("Clones yes", "before 3.2, which Poisk doesn't read: write DetectClones"),
        ("DoStore yes", "from DataparkSearch"),
        ("Period 1d # daily", "from '#' on; a comment needs a line of its own"),
        ("Server http://h/ # ours", "a comment needs a line of its own"),
        ("Server sight http://h/ /srv/", "'sight' is not a keyword here"),
        ("Server www.example.org", "it has no scheme"),
        ("Disallow Regex", "too few arguments"),
        ("Section body 256 0", "'256' is not a number from 0 to 255"),
        ("Tag $(a", "no closing"),
        ("DBAddr http://h/node.xml", "only a template"),
        ("Mime a/b text/plain;klingon", "'klingon' is not a known charset"),
    ] {
        assert!(error(text).contains(expected), "{}", error(text));
    }
}

#[test]
fn no_error_or_origin_shows_a_password() {
    for text in [
        "AuthBasic ann: secret",
        "AuthBasic=ann:secret",
        "AuthBasc ann:secret",
        "ann:secret",
        "DBAddr mysql://ann:secret@h/d/ mysql://ann:secret@h/d/",
        "HTTPHeader 'Authorization secret'",
        "Server http://ann:secret@h:port/",
        "Server 'http://ann:my secret@h:port/'",
        "Server http://ann:secret word@h/",
        "URL http://ann:my secret word@h/",
        "Proxy ann:secret@h",
        "ServerTable mysql://ann:secret@h/",
    ] {
        let error = Config::parse(text, Program::Indexer).unwrap_err();
        assert!(!format!("{error} {error:?} {}", error.for_visitor()).contains("secret"), "{error:?}");
    }
}

#[test]
fn a_visitor_is_told_no_folder() {
    let message = |text| Config::parse(text, Program::Search).unwrap_err().for_visitor();
    assert_eq!(message("Bogus 1"), "Unknown command: Bogus");
    assert!(message("Synonym /no/where.syn").starts_with("Unable to open 'where.syn': "));
    assert!(!message("Include /no/a /no/b").contains("/no"));
}

#[test]
fn an_include_is_sought_beside_its_file_and_then_in_conf_dir() {
    let Checked { config, errors } = files(&[
        ("sub/main.conf", b"Include a.conf\nInclude b.conf\nInclude loop.conf"),
        ("sub/a.conf", b"Server http://beside/"),
        ("a.conf", b"Server http://shadowed/"),
        ("b.conf", b"Server http://conf-dir/\nMaxHops many"),
        ("loop.conf", b"Include loop.conf"),
    ]);
    let servers: Vec<_> = config.servers.iter().map(|server| &*server.origin.text).collect();
    assert_eq!(servers, ["Server http://beside/", "Server http://conf-dir/"]);
    assert!(errors[0].to_string().contains("/b.conf:2: 'many'") && errors[1].to_string().contains("5 deep"));
}

#[test]
fn a_file_is_read_in_its_own_charset_however_it_was_saved() {
    let tag = |bytes: &[u8]| {
        let Checked { config, errors } = files(&[("a.conf", bytes)]);
        errors
            .first()
            .map_or_else(|| config.servers[0].settings.tag.clone(), |error| error.problem.to_string())
    };
    let utf16: Vec<u8> =
        "\u{feff}Tag ёж\r\nServer http://h/".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(tag(&utf16), "ёж");
    assert_eq!(tag("\u{feff}\tTAG\tёж \r\nserver http://h/\r\n".as_bytes()), "ёж");
    assert_eq!(tag(b"Tag \xb8\xe6\nServer http://h/\nLocalCharset cp1251"), "ёж");
    assert_eq!(tag(b"# caf\xe9\nTag a\nServer http://h/"), "a");
    assert!(tag(b"Tag caf\xe9\nServer http://h/").contains("LocalCharset"));
}

#[test]
fn stopwords_are_kept_by_language() {
    let Checked { config, .. } = files(&[
        ("a.conf", b"StopwordFile en.sl\nStopwordFile ru.sl"),
        ("en.sl", b"\xef\xbb\xbfLanguage: en\r\n# c\r\nthe\r\n"),
        ("ru.sl", b"Language: ru\nCharset: koi8-r\n\xc9\n"),
    ]);
    let words = |language| Vec::from_iter(config.text_settings(language).stopwords);
    assert_eq!(words(None), ["the", "и"]);
    assert_eq!(words(Some("RU")), ["и"]);
}

#[test]
fn the_rows_of_a_server_table_take_its_place() {
    let mut config = indexer(
        "Server http://a/\nPeriod 1h\nServerTable sqlite3:///s.db/sites?srvinfo=more\nServer http://z/",
    );
    let row = |command: &str, url: &str, settings: &[(&str, &str)]| TableRow {
        command: command.into(),
        url: url.into(),
        settings: settings.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
    };
    let rows = |table: &ServerTable| {
        assert_eq!(
            (&table.database.backend, &*table.table, &*table.info_table),
            (&Backend::Sqlite("/s.db".into()), "sites", "more")
        );
        Ok::<_, Error>(vec![
            row(
                "S",
                "http://b/",
                &[("period", "2h"), ("Follow", "2"), ("Access", "bob ann"), ("Include", "/etc/passwd")],
            ),
            row("S", "^http://c", &[("match_type", "4")]),
            row("F", "*.tmp", &[("Arg", "Disallow")]),
        ])
    };
    config.load_server_tables(rows).unwrap();
    let periods: Vec<_> = config.servers.iter().map(|server| server.settings.period).collect();
    assert_eq!(periods, [7 * 24, 2, 1, 1].map(Duration::from_hours));
    assert_eq!((config.servers[1].extent, &*config.servers[1].settings.access), (Extent::Site, "ann\nbob"));
    assert!(matches!(&config.servers[2].kind, ServerKind::Realm(pattern) if pattern.matches("http://c/")));
    assert_eq!(config.filter("a.TMP", 0).unwrap().method, Method::Disallow);
}

#[test]
fn access_binds_forward_in_one_spelling() {
    let config = indexer(
        "Access bob, '@domain users' ann bob\nServer http://a/\nServer http://b/\nAccess PUBLIC\nServer http://c/",
    );
    let access: Vec<_> = config.servers.iter().map(|server| &*server.settings.access).collect();
    assert_eq!(access, ["@domain users\nann\nbob", "@domain users\nann\nbob", ""]);
}

#[test]
fn unclear_access_is_an_error_rather_than_public() {
    for (text, expected) in [
        ("Access $(unset)", "a name is empty"),
        ("Access ,", "too few arguments"),
        ("Access public ann", "either public or names"),
        ("Access ann # and bob", "'#' is not a user"),
        ("Server http://h/\nAccess ann", "text:2: Access applies to the servers below it"),
        ("Realm IMAP://h/*", "text:1: this source is private"),
        ("Realm Regex ^http://h/(.*) smb://h/share/$1", "this source is private"),
        ("Realm webdavs://h/*", "text:1: this source is private"),
        ("Server webdav://h/", "text:1: this source is private"),
        (
            "Server http://h/\nAlias http://h/ smb://h/share/",
            "text:1: text:2 may lead this server to a mailbox or share",
        ),
    ] {
        assert!(error(text).contains(expected), "{}", error(text));
    }
    assert_eq!(indexer("Access public\nRealm imap://h/*\nAccess public").servers.len(), 1);
}

#[test]
fn a_secret_comes_from_a_file_and_can_be_escaped_for_a_url() {
    let Checked { config, errors } = files(&[
        ("a.conf", b"DBAddr pgsql://ann:$%(FILE:pw)@h/d\nAuthBasic ann:$(file:pw)\nServer http://h/\nTag $(FILE:none)\nTag $(FILE:empty)"),
        ("pw", b"\xef\xbb\xbf$(a)/?@ %41 \r\nmore\n"),
        ("empty", b"\n"),
    ]);
    let Backend::Postgres(server) = &config.databases[0].backend else { panic!("{config:?}") };
    let login = Some(Login::new("ann:$(a)/?@ %41 "));
    assert_eq!((&server.login, &config.servers[0].settings.login), (&login, &login));
    assert_eq!(errors.iter().map(|error| error.origin.line).collect::<Vec<_>>(), [4, 5]);
}

#[test]
fn a_template_does_not_read_the_crawlers_secrets() {
    assert!(template("AuthBasic ann:$(FILE:/no/where)").files.is_empty());
}

#[test]
fn the_shipped_configuration_loads_with_every_line_turned_on() {
    let etc = Path::new(env!("CARGO_MANIFEST_DIR")).join("etc");
    let shipped = std::fs::read_to_string(etc.join("indexer.conf-dist")).unwrap();
    let is_command = |line: &&str| line.starts_with(char::is_alphabetic);
    let lines: Vec<_> = shipped.lines().map(|line| line.trim_start_matches('#')).filter(is_command).collect();
    let environment = |name: &str| (name == "UDM_CONF_DIR").then(|| etc.display().to_string());
    let loader = Loader::new(Program::Indexer).environment(&environment);
    let config = loader.load_blocks(Path::new("dist"), &[(1, lines.join("\n").as_bytes())]).unwrap();
    assert!(config.indexer.guess_language && config.text_settings(Some("en")).stopwords.contains("the"));
    for list in std::fs::read_dir(etc.join("stopwords")).unwrap() {
        let list = list.unwrap().path();
        let loaded = indexer(&format!("StopwordFile '{}'", list.display())).stopwords;
        assert!(list.file_name().unwrap().to_str().unwrap().starts_with(&format!("{}.", loaded[0].language)));
    }
}

proptest! {
    #![proptest_config(crate::fuzz::seeded(2000))]

    #[test]
    fn a_damaged_file_means_the_same_as_windows_saves_it(
        file in crate::fuzz::mutated(
            "Section body 1 256\nPeriod 1d2h\nReplaceVar a \"b c\"\nDisallow *.gif \\\n *.a\n\
             Alias http://h/ /srv/$(a)\nAccess ann @staff\nAuthBasic a:b\nServer site http://h:81/a/\n",
            "\"|'|\\\n|#|$(|$%(|)|*|@|NoMatch |Realm |LocalCharset utf-8\n",
        ),
    ) {
        let outcome = |text: String| {
            let Checked { config, errors } = Loader::new(Program::Indexer).check_blocks(Path::new("a"), &[(1, text.as_bytes())]);
            let commands = config.statements.iter().map(|it| format!("{} {}", it.origin, it.origin.text));
            commands.chain(errors.iter().map(Error::to_string)).collect::<Vec<_>>()
        };
        let text = file.text().replace(['\r', '\u{FEFF}'], "");
        prop_assert_eq!(outcome(format!("\u{FEFF}{}", text.replace('\n', "\r\n"))), outcome(text));
    }

    #[test]
    fn no_line_panics_and_an_error_is_one_line(
        command in prop::sample::select(Command::all().collect::<Vec<_>>()),
        words in prop::collection::vec(r#"Regex|http://|sqlite3:///|[0-9]{1,20}|[aé1d$(){}\[\]"'\\*?:;@/=#^-]{0,6}"#, 0..7),
        program in prop::sample::select(&[Program::Indexer, Program::Search][..]),
    ) {
        if let Err(error) = Config::parse(&format!("{} {}", command.name, words.join(" ")), program) {
            let message = error.to_string();
            prop_assert!(message.starts_with("text:1: ") && !message.contains('\n'), "{}", message);
        }
    }
}

#[test]
fn nothing_leaks_out_of_an_archive() {
    let config = indexer(
        "Period 1d\nReplaceVar A out\nAuthBasic ann:pw\nArchive News 'The news'\nPeriod 1h\nReplaceVar A in\n\
         KeepVersions yes\nRunMaxBytes 2M\nDisallow *.txt\nServer http://$(A)/\nAuthBasic bob:pw\nEndArchive\n\
         Server http://$(A)/",
    );
    let (news, [inside, outside]) = (config.archive("NEWS").unwrap(), &config.servers[..]) else { panic!() };
    assert_eq!((news.keep_versions, news.run.bytes, &*news.description), (true, Some(2 << 20), "The news"));
    assert!(!config.archives[0].keep_versions);
    assert_eq!((inside.settings.period.as_secs(), &inside.settings.login), (3600, &None));
    assert_eq!(outside.settings.period.as_secs(), 86_400);
    assert_eq!(outside.settings.login, Some(Login::new("ann:pw")));
    assert!(matches!(&outside.kind, ServerKind::Url { url, .. } if url.host() == "out"));
    assert!(
        config.filter("http://h/a.txt", news.id).is_some() && config.filter("http://h/a.txt", 0).is_none()
    );
}

#[test]
fn what_an_archive_cannot_hold_is_an_error() {
    for (text, message) in [
        ("Archive a\nMaxDocSize 5", "text:2: MaxDocSize applies to every archive"),
        ("Archive a\nArchive A", "the archive at text:1 has this name"),
        ("Archive ../a", "is not a name"),
        ("Archive default", "is not a name"),
        ("EndArchive", "no Archive stands above"),
        (
            "Archive a\nServer http://h/\nAccess ann\nEndArchive",
            "text:3: Access applies to the servers below",
        ),
        ("CollectVersions age", "is not age PERIOD"),
        ("RunMaxBytes 99999999999T", "is not a size"),
        ("Server http://h/\nArchive a\nServer http://h/x", "text:3: the archive default has this source too"),
    ] {
        assert!(error(text).contains(message), "{}", error(text));
    }
}

#[test]
fn archives_of_one_source_have_a_database_each() {
    let config = indexer(
        "Access public\nArchive a\nServer imap://ann:pw@h/\nArchive b\nDBAddr sqlite3:///b.db/\nServer imap://bob:pw@h/",
    );
    let each = config
        .by_database()
        .map(|it| (it.databases[0].to_string(), it.servers[0].origin.line, it.servers.len()));
    let main = config.databases[0].to_string();
    assert_eq!(Vec::from_iter(each), [(main, 3, 1), ("sqlite3:///b.db/".into(), 6, 1)]);
}

#[test]
fn a_wildcard_includes_files_in_order_and_each_ends_its_archive() {
    let Checked { config, errors } = files(&[
        ("indexer.conf", b"Include none/*.conf\nInclude d/*.conf\nServer http://c/"),
        ("d/b.conf", b"Archive b\nServer http://b/"),
        ("d/a.conf", b"Archive a\nServer http://a/"),
        ("d/.a.conf", b"faulty"),
        ("d/a.conf~", b"faulty"),
    ]);
    assert!(errors.is_empty(), "{errors:?}");
    let archives = config.servers.iter().map(|server| &*config.archive_of(&server.settings).name);
    assert_eq!(Vec::from_iter(archives), ["a", "b", "default"]);
}

#[test]
fn a_draft_is_read_as_if_it_were_saved() {
    let loader = Loader::new(Program::Indexer).draft(Path::new("/nowhere/d/new.conf"), "Archive new");
    let config = loader.load_blocks(Path::new("/nowhere/indexer.conf"), &[(1, b"Include d/*.conf")]).unwrap();
    assert_eq!(config.archive("new").unwrap().origin.to_string(), "/nowhere/d/new.conf:1");
}
