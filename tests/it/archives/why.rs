//! `poisk why`.

use poisk::config::{Loader, Program};
use poisk::why::{self, Verdict};

use super::{Server, Setup};
use crate::support::{Site, reply};

pub fn each_cause_has_its_verdict(server: &Server) {
    let commands = "Disallow *.tmp\nHrefOnly */tags\nDetectClones yes\nIndexLinkText yes\nCrawlerThreads 1\nMaxHops 1\n\
                    AuthBasic ann:secret\nServer @SITE@/";
    let setup = Setup::new(server, commands);
    setup.serve("/robots.txt", reply(200, &[], "User-agent: *\nDisallow: /private"));
    setup.page("/", "home", &["a", "copy", "tags", "gone", "hidden", "moved", "private/x"]);
    setup.page("/a", "otter \x1b[2J", &["deep"]);
    setup.page("/copy", "otter \x1b[2J", &[]);
    setup.page("/tags", "tags", &[]);
    setup.page("/hidden", "<meta name=robots content=noindex>hidden", &[]);
    setup.serve("/moved", reply(301, &["Location: /a"], ""));
    assert!(setup.poisk("why @SITE@/a").starts_with("The rules admit it."));
    setup.scratch.indexer(&[]);
    setup.asked();

    for (path, verdict) in [
        ("a?utm_source=x", "Found: it is in the index."),
        ("copy", "searches show @SITE@/a, which has the same text"),
        ("x.tmp", "Not crawled: it is disallowed at"),
        ("tags", "HrefOnly keeps no text"),
        ("gone", "status 404"),
        ("hidden", "asks that it not be indexed"),
        ("moved", "it redirects"),
        ("private/x", "Not crawled: line 2 of @SITE@/robots.txt disallows /private."),
        ("deep", "see MaxHops"),
        ("orphan", "no link or sitemap"),
    ] {
        let report = setup.poisk(&format!("why @SITE@/{path}"));
        assert!(report.lines().next().unwrap().contains(verdict), "{report}");
    }
    assert!(setup.asked().iter().all(|path| path == "/robots.txt"));
    assert!(setup.poisk("why @SITE@/x.tmp").contains("indexer.conf:2: Disallow *.tmp\n"));

    let report = setup.poisk("why @SITE@/a --offline");
    for fact in [
        "indexer.conf:9: Server @SITE@/",
        "status 200",
        "Referrers     @SITE@/\n",
        "@SITE@/copy",
        "Text          otter",
    ] {
        assert!(report.contains(fact), "{fact}: {report}");
    }
    assert!(!report.contains('\x1b') && !report.contains("secret") && setup.asked().is_empty());
}

#[test]
fn nothing_is_fetched_that_the_configuration_does_not_grant() {
    let other = Site::start(|_, _| reply(200, &[], ""));
    for commands in ["Server @SITE@/", "Server world @SITE@/", "Realm *"] {
        let setup = Setup::new(&Server::sqlite(), commands);
        setup.poisk(&format!("why {}/page", other.url));
        assert!(other.take_requests().is_empty(), "{commands}");
    }
}

#[test]
fn a_source_is_tested_before_it_is_saved() {
    let setup = Setup::new(&Server::sqlite(), "Include d/*.conf");
    let (conf, draft) = (setup.scratch.dir().join("indexer.conf"), setup.scratch.dir().join("d/new.conf"));
    let text = "Archive new\nAllow */docs/*\nDisallow *\nServer https://example.invalid/";
    let config = Loader::new(Program::Indexer).draft(&draft, text).load_file(&conf).unwrap();
    let test = |path| why::rules(&config, &format!("https://example.invalid/{path}"), Some("new")).unwrap();
    assert_eq!((test("docs/a").verdict, test("docs/a").rule.unwrap().line), (Verdict::Admitted, 2));
    assert_eq!((test("shop").verdict.is_good(), test("shop").rule.unwrap().line), (false, 3));
}
