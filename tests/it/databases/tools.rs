//! The schema, the SQL monitor, dumps, migration, and what a template asks of SQL.

use poisk::config::{Fillable, ListKind};
use poisk::store::{self, Databases, Limits, Monitor, Reader, ServerRow, Tracked};

use super::fixture::{Fixture, config};
use super::servers::{Server, sql};

/// `HEX` stands for "Привет" in windows-1251.
const MNOGOSEARCH: &str = "
    CREATE TABLE url (rec_id INT, url VARCHAR(128), status INT, docsize INT, next_index_time INT, crc32 INT, server_id INT);
    CREATE TABLE urlinfo (url_id INT, sname VARCHAR(32), sval BYTES);
    CREATE TABLE server (rec_id INT, tag VARCHAR(16), category INT);
    CREATE TABLE categories (rec_id INT, path CHAR(10), link CHAR(10), name CHAR(64));
    CREATE TABLE qtrack (rec_id INT, ip VARCHAR(16), qwords TEXT, qtime INT, wtime INT, found INT);
    CREATE TABLE qinfo (q_id INT, name VARCHAR(64), value VARCHAR(255));
    INSERT INTO url VALUES (-7, 'http://h:80/%61', 200, 9, 2000000000, -1, 5), (3, 'http://h/lost', 404, 0, 2000000000, 0, 5);
    INSERT INTO urlinfo VALUES (-7, 'title', HEX), (-7, 'body', 'reed &amp; caf&#233;');
    INSERT INTO server VALUES (5, 'docs', 2);
    INSERT INTO categories VALUES (2, '0A', '', 'Birds');
    INSERT INTO qtrack VALUES (40, '192.0.2.1', 'reed', 1, 2, 3);
    INSERT INTO qinfo VALUES (40, 'm', 'any')";

fn mnogosearch(server: &Server) -> String {
    let address = server.new_database();
    let bytes = server.pick(["TEXT", "BYTEA", "TEXT CHARSET latin1"]);
    let hex = server.pick(["X'CFF0E8E2E5F2'", r"'\xCFF0E8E2E5F2'", "X'CFF0E8E2E5F2'"]);
    sql(&address, &MNOGOSEARCH.replace("BYTES", bytes).replace("HEX", hex));
    address
}

pub async fn foreign_and_newer_tables_are_left_alone(server: &Server) {
    let (old, own, newer) = (mnogosearch(server), server.new_database(), Fixture::new(server).await.address);
    sql(&own, "CREATE TABLE links (id INT)");
    sql(&newer, "UPDATE poisk_state SET version = 999");
    for (address, advice, table) in
        [(&old, "poisk migrate", "url"), (&own, "'links'", "links"), (&newer, "999", "url")]
    {
        let config = config(server, &[address], "");
        for error in [store::create(&config).await, store::drop_tables(&config).await] {
            let error = error.unwrap_err().to_string();
            assert!(error.contains(advice) && !error.contains("p%40ss"), "{error}");
        }
        sql(address, &format!("SELECT * FROM {table}"));
    }
    assert!(
        Monitor::new(&config(server, &[&old], ""), 0, false)
            .execute("DELETE FROM url", &mut Vec::new())
            .await
            .is_err()
    );

    let Fixture { config, address, databases } = Fixture::new(server).await;
    let identity = databases.stores()[0].identity();
    drop(databases);
    sql(&address, "CREATE TABLE board (id INT)");
    for _ in 0..2 {
        store::drop_tables(&config).await.unwrap();
    }
    assert!(Databases::open_existing(&config).await.is_err());
    assert_ne!(Databases::open(&config).await.unwrap().stores()[0].identity(), identity);
    assert_eq!(sql(&address, "SELECT COUNT(*) FROM board"), ["0"]);
}

pub async fn the_index_learns_what_the_monitor_did(server: &Server) {
    let (fixture, mut seen) = (Fixture::new(server).await, 0);
    fixture.crawl(ServerRow::default(), &[("h:/a", "a"), ("h:/b", "b")]).await;
    fixture.changes(&mut seen).await;
    let script = "DELETE FROM url WHERE url = 'h:/a';\r\nSELECT x FROM nowhere;\nSELECT url, NULL AS n, 1.5 AS d\nFROM url\nGO";
    let out = fixture.monitor(script).await;
    let (error, rows) = out.split_once('\n').unwrap();
    assert!(error.starts_with("ERROR at line 2: ") && error.contains("nowhere"), "{error}");
    assert_eq!(rows, "url\tn\td\nh:/b\t\t1.5\n");
    assert_eq!(fixture.changed(&mut seen).await, ["gone"]);

    let script = "UPDATE url SET url = 'h:/moved';\nINSERT INTO url (url) VALUES ('h:/new');\n\
                  INSERT INTO urlinfo (url_id, sname, sval) VALUES (last_insert_id(), 'body', 'last_insert_id()');";
    assert_eq!(fixture.monitor(script).await, "");
    assert_eq!(fixture.changed(&mut seen).await, ["h:/moved b", "h:/new last_insert_id()"]);
}

pub async fn a_dump_loads_into_another_kind_and_number_of_databases(server: &Server) {
    let dump = async |fixture: &Fixture| {
        let mut dump = Vec::new();
        fixture.databases.dump(&Limits::default(), &mut dump).await.unwrap();
        String::from_utf8(dump).unwrap()
    };
    let sorted =
        |dump: &str| dump.split("--seed=").map(String::from).collect::<std::collections::BTreeSet<_>>();
    let sqlite = Server::sqlite();
    let original = Fixture::new(&sqlite).await;
    let pages =
        [("h:/a", "It's C:\\"), ("h:/b", "two\nlines; &amp; 🐦"), ("h:/c", "same"), ("h:/d'\\", "same")];
    original
        .crawl(
            ServerRow {
                tag: "docs".into(),
                access: "@staff\nann".into(),
                detect_clones: true,
                ..ServerRow::default()
            },
            &pages,
        )
        .await;
    let first = dump(&original).await;
    assert!(first.lines().all(|line| line.starts_with("--seed=") || line.starts_with("INSERT INTO")));

    let two = Fixture::open(server, &[&server.new_database(), &server.new_database()], "").await;
    assert_eq!(two.monitor(format!("BEGIN;\n{first}CONNECTION 0;\nCOMMIT;")).await, "");
    assert_eq!(two.sql("SELECT COUNT(*) FROM url WHERE seed >= 128"), ["0"]);
    let second = dump(&two).await;
    assert_eq!(sorted(&second), sorted(&first));
    assert_eq!(two.monitor(&first).await.matches("is known already").count(), 4);

    let back = Fixture::new(&sqlite).await;
    assert_eq!(back.monitor(&first).await, "");
    assert_eq!(back.changed(&mut 0).await, original.changed(&mut 0).await);
    assert_eq!(back.sql("SELECT DISTINCT doc_tag FROM url WHERE next_index_time > 0"), ["docs"]);
}

pub async fn a_dump_of_mnogosearch_loads(server: &Server) {
    let fixture = Fixture::open(server, &[&server.new_database()], "LocalCharset koi8-r").await;
    let dump = b"--seed=9\nINSERT INTO url (url,status,referrer,next_index_time) VALUES ('h:/a',200,4,2000000000);\n\
        INSERT INTO urlinfo (url_id,sname,sval) VALUES(last_insert_id(),'body','It\\'s &lt;\xC4\xC1&gt;');\n\
        INSERT INTO bdicti VALUES(last_insert_id(),1,'\\'');\n\
        INSERT INTO urlinfo (url_id,sname,sval) VALUES(last_insert_id(),'title','two\nlines');\n";
    assert_eq!(fixture.monitor(dump).await, "");
    assert_eq!(fixture.changed(&mut 0).await, ["h:/a It's <да> two lines"]);
    let due = fixture.begin().await.claim(9).await.unwrap();
    assert!(matches!(&due[..], [document] if !document.has_text), "it must be fetched whole: {due:?}");
}

pub async fn mnogosearchs_tables_are_copied(server: &Server) {
    let (old, new) = (config(server, &[&mnogosearch(server)], "LocalCharset cp1251"), server.new_database());
    // One that never finished is done again, and copies nothing twice.
    store::migrate(&old, &new.parse().unwrap()).await.unwrap();
    let migrated = store::migrate(&old, &new.parse().unwrap()).await.unwrap();
    migrated.finish().await.unwrap();
    assert_eq!((migrated.documents, migrated.categories, migrated.queries), (2, 1, 1));
    assert!(store::migrate(&old, &new.parse().unwrap()).await.is_err());

    let fixture = Fixture::open(server, &[&new], "").await;
    assert_eq!(fixture.changed(&mut 0).await, ["http://h/a Привет reed & café"]);
    let due = "SELECT status, doc_tag, doc_category FROM url WHERE next_index_time = 0 ORDER BY url";
    assert_eq!(fixture.sql(due), ["200 docs 0A", "404 docs 0A"]);
    assert_eq!(fixture.sql("SELECT qwords, value FROM qtrack JOIN qinfo ON q_id = rec_id"), ["reed any"]);
    assert_eq!(fixture.sql("SELECT path, name FROM categories"), ["0A Birds"]);
}

pub async fn a_template_reads_lists_and_rows_and_logs_queries(server: &Server) {
    let lists = "Limit one \"SELECT 1\"\nLimit only/2 \"SELECT 2\"\nUserScore up \"SELECT 1, -7\"\n\
                 UserOrder back \"SELECT rec_id FROM url ORDER BY url DESC\"";
    let fixture = Fixture::open(server, &[&server.new_database()], lists).await;
    fixture.crawl(ServerRow::default(), &[("h:/a", "a"), ("h:/b", "b")]).await;
    let (address, var_dir) = (&fixture.config.databases[0], &fixture.config.var_dir);
    let reader = Reader::new(address, var_dir);
    assert_eq!(reader.list(ListKind::Limit, "on%").unwrap().unwrap().len(), 2);
    assert_eq!(reader.list(ListKind::UserScore, "UP").unwrap(), Some(vec![(1, -7)]));
    assert_eq!(reader.list(ListKind::UserOrder, "back").unwrap(), Some(vec![(2, 0), (1, 1)]));
    assert_eq!(reader.list(ListKind::UserOrder, "up").unwrap(), None);

    let ask = |sql, value: &str| {
        reader.query(&Fillable::with_variables(sql), &|_| value.to_owned()).unwrap().concat()
    };
    for value in ["'", "\\", "\\'; --", "é🐦\"", "$1 ? ${q}"] {
        assert_eq!(ask("SELECT '<${q}>', \"${q}\"", value), [format!("<{value}>"), value.into()]);
    }
    assert_eq!(ask("SELECT url FROM url WHERE rec_id = ${q}", "2"), ["h:/b"]);
    assert!(ask("SELECT url FROM url WHERE rec_id = ${q}", "2 OR 1=1").is_empty());

    let query =
        Tracked { words: "it's".into(), parameters: vec![("m".into(), "any".into())], ..Tracked::default() };
    let logged = || fixture.sql("SELECT qwords, value FROM qtrack JOIN qinfo ON q_id = rec_id");
    reader.track(std::slice::from_ref(&query)).unwrap();
    std::fs::create_dir(store::spool_dir(address, var_dir)).unwrap();
    reader.track(std::slice::from_ref(&query)).unwrap();
    assert_eq!(logged(), ["it's any"]);
    for _ in 0..2 {
        fixture.store().refresh(&fixture.config).await.unwrap();
        assert_eq!(logged(), ["it's any"; 2]);
    }
}

pub async fn a_server_table_has_only_the_operators_rows(server: &Server) {
    let fixture = Fixture::new(server).await;
    fixture.sql(
        "INSERT INTO server (rec_id, url, tag, enabled, command) VALUES (1, 'http://h/', 'docs', 1, 'S')",
    );
    fixture.sql("INSERT INTO srvinfo VALUES (1, 'Period', '1d')");
    fixture.crawl(ServerRow { url: "http://other/".into(), ..ServerRow::default() }, &[]).await;
    let config = config(server, &[&fixture.address], &format!("ServerTable {}server", fixture.address));
    let [row] = &store::server_table(&config.server_tables[0]).unwrap()[..] else { panic!("not one row") };
    assert_eq!(row.url, "http://h/");
    for (name, value) in [("Tag", "docs"), ("Period", "1d")] {
        assert!(row.settings.contains(&(name.into(), value.into())), "{row:?}");
    }
}
