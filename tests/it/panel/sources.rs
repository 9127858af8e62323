//! Creating and editing sources.

use std::os::unix::fs::{PermissionsExt, symlink};

use poisk::config::Config;

use super::client::{Page, Panel};
use crate::support::Scratch;

type Fields<'a> = &'a [(&'a str, &'a str)];

/// Nothing listens there, and no source of these tests has a schedule.
const HOST: &str = "127.0.0.1:1";
const SECRET: &str = r#"s3cr3t $(ENV.HOME) "it's" \"#;

/// The operator allows the folder `shared`, and has one plugin.
fn prepared() -> Panel {
    let scratch = Scratch::new();
    scratch.write("shared/my docs/a.txt", "heron");
    scratch.write("shared/shop.db", "");
    scratch.write("private/b.db", "");
    symlink(scratch.dir().join("private"), scratch.dir().join("shared/link")).unwrap();
    scratch.write("desk", "");
    scratch.write(
        "indexer.conf",
        "PanelFolder @DIR@/shared\nFetchPlugin desk desk @DIR@/desk\nInclude panel/sources/*.conf",
    );
    Panel::start(scratch)
}

/// `@DIR@` and `@HOST@` are filled in. Of two fields with one name, the later counts.
fn save(panel: &Panel, fields: Fields) -> Page {
    let dir = panel.scratch.dir().to_str().unwrap();
    let filled: Vec<_> =
        fields.iter().map(|(_, value)| value.replace("@DIR@", dir).replace("@HOST@", HOST)).collect();
    panel.post(
        "save-source",
        &Vec::from_iter(fields.iter().zip(&filled).map(|((name, _), value)| (*name, &**value))),
    )
}

/// Sends a source's form as a browser would, with some changes.
fn edit(panel: &Panel, name: &str, changes: Fields) -> Page {
    let page = panel.get(&format!("source-settings?name={name}"));
    assert!(!page.text.contains("s3cr3t"));
    let inputs = ".editor input:is(:not([type=checkbox]), [checked])";
    let mut fields =
        Vec::from_iter(page.attributes(inputs, "name").into_iter().zip(page.attributes(inputs, "value")));
    let chosen = page.attributes("option[selected]", "value");
    fields.extend(page.attributes("select:has([selected])", "name").into_iter().zip(chosen));
    let html = scraper::Html::parse_document(&page.text);
    for area in html.select(&scraper::Selector::parse("textarea").unwrap()) {
        fields
            .push((area.attr("name").unwrap().into(), area.text().collect::<String>().replace('\n', "\r\n")));
    }
    save(
        panel,
        &Vec::from_iter(
            fields.iter().map(|(name, value)| (&**name, &**value)).chain(changes.iter().copied()),
        ),
    )
}

fn file(panel: &Panel, name: &str) -> std::path::PathBuf {
    panel.scratch.dir().join(format!("panel/sources/{name}.conf"))
}

fn config(panel: &Panel) -> Config {
    Config::load(&panel.scratch.dir().join("indexer.conf")).unwrap()
}

fn faulty_fields(page: &Page) -> Vec<String> {
    page.attributes("[aria-invalid]", "name")
}

const BASIC: Fields =
    &[("login", "basic"), ("user", "ann"), ("password", SECRET), ("access", "ann\n@Domain Users")];

#[test]
#[rustfmt::skip]
fn a_source_of_each_type_is_saved_and_its_form_gives_the_same_file_again() {
    let panel = prepared();
    let sources: [(&str, Fields, Fields, &str); 13] = [
        ("web", &[("addresses", "http://@HOST@/a/\r\nhttp://@HOST@/b/"), ("extent", "page"), ("depth", "3"), ("description", "Ёж's \"site\""),
            ("include", "/a/[0-9]+$"), ("exclude", "print\nold"), ("regex", "yes"), ("robots", "yes"), ("side_files", "yes"),
            ("exclude_from", "<!-- a"), ("exclude_to", "b -->"), ("user_agent", "Heron 1"), ("throttle", "0.5"), ("versions", "yes"),
            ("max_minutes", "5"), ("max_megabytes", "7"), ("versions_days", "30"), ("documents_count", "9"), ("own_database", "yes")],
            BASIC, "CollectVersions age 30d"),
        ("web", &[("addresses", "http://@HOST@/wiki/"), ("login", "form"), ("form_url", "http://@HOST@/in"), ("user_field", "u"),
            ("password_field", "p"), ("form_fields", "a=b=c"), ("form_pages", "http://@HOST@/"), ("form_minutes", "20")], BASIC, "LoginField a b=c"),
        ("web", &[("addresses", "http://@HOST@/api/"), ("login", "token")], BASIC, "Bearer"),
        ("folder", &[("addresses", "@DIR@/shared/my docs"), ("shown_at", "http://@HOST@/files")], &[], "/files/ file://"),
        ("sql", &[("engine", "sqlite3"), ("database", "@DIR@/shared/shop.db"), ("query", "SELECT id\nFROM t;"), ("keys", "id")], &[], "--!!!PKW!!!--"),
        ("sql", &[("engine", "pgsql"), ("host", "@HOST@"), ("database", "my shop"), ("user", "a@b"), ("password", SECRET),
            ("query", "select * from t --!!!PKW!!!--"), ("keys", "a, b:string")], &[], "pgsql://a%40b:"),
        ("mailbox", &[("addresses", "@HOST@/INBOX")], BASIC, "Server imaps://127.0.0.1:1/INBOX/"),
        ("smb", &[("addresses", r"\\@HOST@\projects")], BASIC, "Server smb://127.0.0.1:1/projects/"),
        ("webdav", &[("addresses", "https://@HOST@/dav")], BASIC, "Server webdavs://127.0.0.1:1/dav/"),
        ("ftp", &[("addresses", "@HOST@/pub"), ("include", "*.pdf")], &[], "HrefOnly */"),
        ("usenet", &[("addresses", "@HOST@/comp.lang.c")], &[], "Server news://"),
        ("gopher", &[("addresses", "@HOST@")], &[], "Server gopher://"),
        ("other", &[("addresses", "desk://sales/"), ("plugin", "desk")], &[], "UsePlugin desk"),
    ];
    for (number, (kind, fields, login, line)) in sources.into_iter().enumerate() {
        let name = format!("{kind}{number}");
        let page = save(&panel, &[&[("kind", kind), ("name", &name)], login, fields].concat());
        assert_eq!(page.path, format!("source?name={name}"), "{:?}", page.texts(".problem, .notice"));
        let written = std::fs::read_to_string(file(&panel, &name)).unwrap();
        assert!(written.contains(line), "{written}");
        let is_private = file(&panel, &name).metadata().unwrap().permissions().mode() & 0o077 == 0;
        assert!(is_private || !written.contains("s3cr3t"), "{name}");
        let page = edit(&panel, &name, &[]);
        assert_eq!(page.texts(".problem, .notice"), ["The source is saved."], "{name}");
        assert_eq!(std::fs::read_to_string(file(&panel, &name)).unwrap(), written);
    }
    let config = config(&panel);
    for server in config.servers_of(config.archive("web0").unwrap()) {
        assert_eq!(server.settings.login.as_ref().unwrap().password.expose(), SECRET);
    }
}

#[test]
#[rustfmt::skip]
fn a_source_reaches_no_program_and_no_file_that_the_operator_has_not_allowed() {
    let panel = prepared();
    let sqlite: Fields = &[("kind", "sql"), ("engine", "sqlite3"), ("database", "@DIR@/shared/shop.db"), ("query", "SELECT 1"), ("keys", "id")];
    let web: Fields = &[("kind", "web"), ("addresses", "http://@HOST@/")];
    let cases: [(Fields, Fields, &str); 19] = [
        (&[("kind", "folder")], &[("addresses", "@DIR@/private")], "addresses"),
        (&[("kind", "folder")], &[("addresses", "@DIR@/shared/../private")], "addresses"),
        (&[("kind", "folder")], &[("addresses", "@DIR@/shared/link")], "addresses"),
        (&[("kind", "folder"), ("addresses", "@DIR@/shared")], &[("shown_at", "file://@DIR@/private/")], "shown_at"),
        (web, &[("addresses", "file://@DIR@/private/")], "addresses"),
        (web, &[("addresses", "http://@HOST@/\nexec://@DIR@/desk")], "addresses"),
        (web, &[("addresses", "http://ann:s3cr3t@@HOST@/")], "addresses"),
        (&[("kind", "other"), ("addresses", "http://@HOST@/")], &[("plugin", "@DIR@/desk")], "addresses"),
        (web, &[("name", "../up")], "name"),
        (web, &[("login", "certificate"), ("certificate", "@DIR@/private/b.db"), ("access", "ann")], "certificate"),
        (&[("kind", "other"), ("plugin", "desk")], &[("addresses", "exec://@DIR@/desk")], "addresses"),
        (&[("kind", "mailbox")], &[("addresses", "@HOST@")], "access"),
        (sqlite, &[("database", "@DIR@/shared/link/b.db")], "database"),
        (sqlite, &[("query", "SELECT 1; ATTACH '@DIR@/private/b.db' AS b")], "query"),
        (sqlite, &[("query", "VACUUM INTO '@DIR@/copy' --!!!PKW!!!--")], "query"),
        (sqlite, &[("keys", "id; SELECT 2")], "keys"),
        (sqlite, &[("engine", "odbc"), ("database", "x;Driver=@DIR@/desk")], "database"),
        (sqlite, &[("engine", "odbc"), ("database", "shop"), ("user", "a};Database=@DIR@/private/b.db")], "user"),
        (sqlite, &[("engine", "pgsql"), ("user", "a"), ("password", "b"), ("host", "h/d?socket=@DIR@")], "host"),
    ];
    for (base, fields, faulty) in cases {
        let page = save(&panel, &[base, fields].concat());
        assert_eq!(page.status, 400, "{fields:?}");
        assert!(faulty_fields(&page).contains(&faulty.into()), "{fields:?}");
        assert!(!page.text.contains("s3cr3t"));
    }
    assert!(!panel.scratch.dir().join("panel/sources").exists());

    let typed = "a\"\nServer exec://@DIR@/desk\n$(FILE:@DIR@/indexer.conf)";
    save(&panel, &[web, &[("name", "site"), ("description", typed)]].concat());
    let config = config(&panel);
    assert_eq!(config.servers.len(), 1);
    assert_eq!(config.archive("site").unwrap().description, typed.replace("@DIR@", panel.scratch.dir().to_str().unwrap()));
}

#[test]
fn a_stored_password_goes_to_no_new_place_unless_it_is_typed_again() {
    let panel = prepared();
    save(&panel, &[&[("kind", "web"), ("name", "site"), ("addresses", "https://@HOST@/a/")], BASIC].concat());
    for changed in ["https://127.0.0.1:2/a/", "http://@HOST@/a/", "https://@HOST@/a/\nhttps://localhost:1/"] {
        assert_eq!(
            faulty_fields(&edit(&panel, "site", &[("addresses", changed)])),
            ["password"],
            "{changed}"
        );
    }
    assert_eq!(faulty_fields(&edit(&panel, "site", &[("login", "token")])), ["password"]);
    let password = || config(&panel).servers[0].settings.login.clone().unwrap().password.expose().to_owned();
    assert_eq!(edit(&panel, "site", &[("addresses", "https://@HOST@/b/")]).status, 200);
    assert_eq!(password(), SECRET);
    assert_eq!(
        edit(&panel, "site", &[("addresses", "https://127.0.0.1:2/"), ("password", "new")]).status,
        200
    );
    assert_eq!(password(), "new");
}

#[test]
fn what_the_loader_refuses_is_said_beside_its_field_and_not_saved() {
    let panel = prepared();
    let site: Fields = &[("kind", "web"), ("addresses", "http://@HOST@/")];
    assert_eq!(save(&panel, site).path, "source?name=127-0-0-1-1");
    let page = edit(&panel, "127-0-0-1-1", &[("exclude", "a(b"), ("regex", "yes"), ("depth", "99999999999")]);
    assert_eq!(faulty_fields(&page), ["exclude", "depth"]);
    assert_eq!(page.texts("#exclude-problem"), ["'a(b' is not a regular expression: unclosed group"]);
    assert!(config(&panel).filters.is_empty());

    let within = [site, &[("name", "docs"), ("addresses", "http://@HOST@/docs/")]].concat();
    assert_eq!(faulty_fields(&save(&panel, &within)), ["addresses"]);
    assert_eq!(save(&panel, &[&within[..], &[("own_database", "yes")]].concat()).path, "source?name=docs");
    assert_eq!(faulty_fields(&save(&panel, &within)), ["name"]);
}

#[test]
fn a_file_that_a_person_has_edited_is_only_shown() {
    let panel = prepared();
    let site = [&[("kind", "web"), ("name", "site"), ("addresses", "http://@HOST@/")], BASIC].concat();
    save(&panel, &site);
    let edited = std::fs::read_to_string(file(&panel, "site")).unwrap() + "Disallow *.tmp\n";
    std::fs::write(file(&panel, "site"), &edited).unwrap();
    let page = panel.get("source-settings?name=site");
    assert!(page.texts("pre")[0].ends_with("AuthBasic *** Server http://127.0.0.1:1/ Disallow *.tmp"));
    assert_eq!(page.texts("main form"), [""; 0]);
    assert_eq!(save(&panel, &[&site[..], &[("stored", "yes")]].concat()).status, 400);
    assert_eq!(panel.post("delete-source", &[("name", "site"), ("confirmed", "yes")]).status, 400);
    assert_eq!(std::fs::read_to_string(file(&panel, "site")).unwrap(), edited);
}

#[test]
fn an_address_is_tested_against_settings_that_are_not_saved() {
    let panel = prepared();
    let form: Fields =
        &[("kind", "web"), ("addresses", "http://@HOST@/docs/"), ("exclude", "*/old/*"), ("do", "test")];
    let test = |url| save(&panel, &[form, &[("test_url", url)]].concat());
    assert_eq!(test("http://@HOST@/docs/a").texts("#tested .good").len(), 1);
    assert_eq!(test("http://@HOST@/a").texts("#tested .warn").len(), 1);
    assert!(test("http://@HOST@/docs/old/a").texts("#tested")[0].contains("Disallow String */old/*"));
    assert!(config(&panel).servers.is_empty());
}

#[test]
fn a_folder_is_gathered_without_its_hidden_files_and_links_out_and_a_query_needs_no_marker() {
    let panel = prepared();
    panel.scratch.write("shared/{a}'s/index.html", "heron <a href=out/c.txt></a> <a href=.d.txt></a>");
    panel.scratch.write("shared/{a}'s/.d.txt", "heron");
    panel.scratch.write("private/c.txt", "heron");
    symlink(panel.scratch.dir().join("private"), panel.scratch.dir().join("shared/{a}'s/out")).unwrap();
    save(&panel, &[("kind", "folder"), ("name", "files"), ("addresses", "@DIR@/shared/{a}'s")]);
    let query = ("query", "SELECT 7 AS id, 'A \"heron\"' AS body -- costs $(1)");
    let sqlite =
        [("kind", "sql"), ("engine", "sqlite3"), ("database", "@DIR@/shared/shop.db"), query, ("keys", "id")];
    assert_eq!(save(&panel, &sqlite).path, "source?name=shop-db");
    panel.scratch.indexer(&[]);
    panel.scratch.write("search.htm", "<!--res-->\n$(URL)\n<!--/res-->\n");
    let mut found = panel.scratch.search("q=heron");
    found.sort();
    assert!(
        found.len() == 2 && found[0].ends_with("/index.html") && found[1] == "htdb:/shop-db/7",
        "{found:?}"
    );
}

#[test]
fn each_schedule_is_kept_and_new_bounds_on_what_is_kept_ask_first() {
    let panel = prepared();
    save(&panel, &[("kind", "folder"), ("name", "files"), ("addresses", "@DIR@/shared")]);
    for (kind, expected) in [
        ("hours", "every 2 hours"),
        ("days", "every 2 days at 04:30"),
        ("weekly", "weekly friday at 04:30"),
        ("monthly", "monthly last at 04:30"),
    ] {
        let fields = [
            ("schedule", kind),
            ("every", "2"),
            ("at", "04:30"),
            ("weekday", "friday"),
            ("monthday", "last"),
        ];
        edit(&panel, "files", &fields);
        edit(&panel, "files", &[]);
        assert_eq!(config(&panel).archives[1].schedule.unwrap().to_string(), expected);
    }
    assert_eq!(faulty_fields(&edit(&panel, "files", &[("monthday", "31")])), ["schedule"]);

    let count = || config(&panel).archives[1].collect_documents.count;
    assert_eq!(
        edit(&panel, "files", &[("documents_count", "5")]).texts("h1"),
        ["Collect the garbage of files?"]
    );
    assert_eq!(count(), None);
    edit(&panel, "files", &[("documents_count", "5"), ("confirmed", "yes")]);
    assert_eq!(count(), Some(5));

    save(&panel, &[&[("kind", "web"), ("name", "site"), ("addresses", "http://@HOST@/")], BASIC].concat());
    let question = edit(&panel, "site", &[("documents_count", "5"), ("password", "s3cr3t")]);
    assert_eq!(question.attributes("main [type=password]", "name"), ["password"]);
    assert!(!question.text.contains("s3cr3t"));
}

#[test]
fn poisks_own_data_is_refused_also_within_an_allowed_folder() {
    let scratch = Scratch::new();
    for file in ["keys/staff", "data/own.db", "docs/a.txt"] {
        scratch.write(&format!("shared/{file}"), "text");
    }
    let own = "Archive staff\nDBAddr sqlite3://@DIR@/shared/data/own.db/\nAuthBasic a:b$(FILE:@DIR@/shared/keys/staff)";
    let commands = format!(
        "PanelFolder @DIR@/shared\n{own}\nServer http://h/\nEndArchive\nInclude panel/sources/*.conf"
    );
    scratch.write("indexer.conf", &commands);
    let panel = Panel::start(scratch);
    let folder = |path| save(&panel, &[("kind", "folder"), ("name", "docs"), ("addresses", path)]);
    let query =
        [("kind", "sql"), ("engine", "sqlite3"), ("query", "SELECT * FROM qtrack"), ("keys", "rec_id")];
    let database = save(&panel, &[&query[..], &[("database", "@DIR@/shared/data/own.db")]].concat());
    for page in [folder("@DIR@/shared"), folder("@DIR@/shared/keys"), folder("@DIR@/shared/data"), database] {
        assert!(page.text.contains("Poisk’s own settings"), "{}", page.text);
    }
    folder("@DIR@/shared/docs");
    assert!(file(&panel, "docs").exists());
}
