//! Gathering from the panel, and the upkeep of an archive.

use std::sync::Mutex;
use std::sync::mpsc;

use super::client::{Page, Panel};
use crate::support::{INDEXER, Scratch, Site, reply, wait_until};

const NAME: (&str, &str) = ("name", "fen");

fn page(text: &str) -> Vec<u8> {
    reply(200, &["Content-Type: text/html"], text)
}

fn fen() -> Site {
    Site::start(|path, _| match path {
        "/" => page("<title>Fen</title><a href=heron>Heron</a> <a href='gone?<b>'>Gone</a>"),
        "/heron" => page("<title>Heron</title>It wades."),
        _ => reply(404, &[], ""),
    })
}

fn add(panel: &Panel, url: &str, action: &str) {
    panel.post(
        "save-source",
        &[("kind", "web"), NAME, ("addresses", url), ("originals", "yes"), ("do", action)],
    );
}

fn upload(panel: &Panel, url: &str, text: &str) -> Page {
    let part = |head: &str, text: &str| {
        format!("--cut\r\nContent-Disposition: form-data; name={head}\r\n\r\n{text}\r\n")
    };
    let body = [part("csrf", &panel.token()), part("url", url), part("file; filename=b.html", text)];
    let request =
        panel.client.post(format!("{}add-document?name=fen", panel.url)).body(body.concat() + "--cut--");
    panel.send(request.header("Content-Type", "multipart/form-data; boundary=cut"))
}

fn found(panel: &Panel, words: &str) -> Vec<String> {
    panel.search(&format!("q={words}")).texts(".results h2")
}

#[test]
fn a_fresh_install_gathers_logs_reprocesses_and_explains() {
    let (panel, site) = (Panel::start(Scratch::new()), fen());
    add(&panel, &site.url, "gather");
    assert_eq!(panel.after_runs("fen", 1).texts(".stats dd")[0], "2");
    assert_eq!(found(&panel, "wades"), ["Heron"]);
    assert_eq!(panel.get("").texts(".sources .num"), ["2 documents"]);

    assert_eq!(panel.get("log?name=fen").texts("tbody tr").len(), 3);
    let export = panel.get("log.txt?name=fen");
    assert_eq!(export.headers["content-disposition"], "attachment; filename=\"fen.log\"");
    assert_eq!(export.text.lines().filter(|line| line.contains(&site.url)).count(), 3);

    let gone = panel.get("log?name=fen").attributes("tr:has(.warn) a", "href").remove(0);
    assert!(panel.get(&gone).texts("main section")[0].contains("404"));
    assert_eq!(panel.get("why?url=nonsense").status, 200);

    site.take_requests();
    panel.post("reprocess", &[NAME]);
    panel.after_runs("fen", 2);
    assert_eq!(site.take_requests(), [""; 0]);
}

#[test]
fn a_file_is_added_by_hand_and_what_destroys_data_asks_first() {
    let (panel, site) = (Panel::start(Scratch::new()), fen());
    add(&panel, &site.url, "gather");
    panel.after_runs("fen", 1);
    let page = upload(&panel, &format!("{}/bittern.html", site.url), "<title>Bittern</title>It booms.");
    assert_eq!(page.texts("[role=status]"), ["b.html is added."]);
    assert_eq!(found(&panel, "booms"), ["Bittern"]);

    for action in ["reset", "delete-source"] {
        assert!(panel.post(action, &[NAME]).texts("form p")[0].contains("3 documents"));
    }
    assert_eq!(found(&panel, "booms"), ["Bittern"]);
    assert_eq!(panel.post("reset", &[NAME, ("confirmed", "yes")]).texts(".stats dd")[0], "0");
    assert_eq!(found(&panel, "wades"), [""; 0]);
    let overview = panel.post("delete-source", &[NAME, ("confirmed", "yes")]);
    assert_eq!(overview.texts("h2"), ["There is nothing to search yet"]);
}

#[test]
fn a_refused_file_gets_its_form_again_with_the_reason() {
    let scratch = Scratch::new();
    scratch.write("indexer.conf", "MaxDocSize 100\nArchive fen\nServer http://fen.example/");
    let panel = Panel::start(scratch);
    for (url, size, status, reason) in [
        ("<b>", 9, 400, "can't use the URL '<b>'"),
        ("http://fen.example/b.txt", 101, 400, "the file is over MaxDocSize"),
        ("http://fen.example/b.txt", 64 << 20, 413, "it is over 64 MB"),
    ] {
        let page = upload(&panel, url, &"a".repeat(size));
        let alert = page.texts("[role=alert]").concat();
        assert!(alert.starts_with(&format!("b.html is not added: {reason}")), "{alert}");
        assert_eq!((page.status, page.attributes("details[open] #url", "value")), (status, vec![url.into()]));
    }
}

#[test]
fn a_run_that_fails_or_finds_nothing_says_why() {
    let panel = Panel::start(Scratch::new());
    let site = Site::start(|path, _| match path {
        "/open/" => page("Open. <a href=broken>Broken</a>"),
        "/open/broken" => reply(500, &[], ""),
        _ => reply(404, &[], ""),
    });
    for (name, badge, notice) in [
        ("shut", "Found nothing", format!("Nothing was gathered. {}/shut/ gave status 404.", site.url)),
        (
            "open",
            "Finished, with problems",
            format!("1 document failed. {}/open/broken gave status 500.", site.url),
        ),
    ] {
        let address = format!("{}/{name}/", site.url);
        panel.post(
            "save-source",
            &[("kind", "web"), ("name", name), ("addresses", &address), ("do", "gather")],
        );
        let page = panel.after_runs(name, 1);
        assert_eq!(page.texts("h2 .badge"), [badge]);
        assert_eq!(page.texts(".notice.warn"), [format!("{notice} Read the log")]);
        assert!(panel.get("").texts(".sources .notice").contains(&notice));
    }
}

/// A site with no end, and a channel that hears of each request.
fn endless() -> (Site, mpsc::Receiver<()>) {
    let (tell, requests) = mpsc::channel();
    let tell = Mutex::new(tell);
    let site = Site::start(move |path, _| {
        let _ = tell.lock().unwrap().send(());
        page(&format!("<a href={}>next</a>", path[1..].parse().unwrap_or(0_u64) + 1))
    });
    (site, requests)
}

#[test]
fn a_run_is_stopped_and_one_from_cron_is_shown_but_left_alone() {
    let (panel, (site, requests)) = (Panel::start(Scratch::new()), endless());
    let fields = [
        ("kind", "web"),
        NAME,
        ("addresses", &site.url),
        ("throttle", "0.2"),
        ("depth", "99999"),
        ("do", "gather"),
    ];
    panel.post("save-source", &fields);
    requests.recv().unwrap();
    assert_eq!(panel.post("reset", &[NAME, ("confirmed", "yes")]).status, 400);
    assert_eq!(panel.get("").texts("progress + p").len(), 1);
    panel.post("stop", &[NAME]);
    assert_eq!(panel.after_runs("fen", 1).texts("h2 .badge"), ["Stopped"]);

    let cron = crate::support::Daemon(panel.scratch.command(INDEXER).spawn().unwrap());
    wait_until("cron's run", || panel.get("").text.contains("started outside this panel"));
    panel.post("gather", &[NAME]);
    assert_eq!(panel.get("").texts(".sources button"), [""; 0]);
    drop(cron);
    panel.after_runs("fen", 2);
}

#[test]
fn a_source_that_is_due_is_gathered_unasked() {
    let (scratch, site) = (Scratch::new(), fen());
    scratch.write("indexer.conf", &format!("Archive fen\nSchedule every 8 hours\nServer {}/", site.url));
    let panel = Panel::start(scratch);
    let stats = panel.after_runs("fen", 1).texts(".stats dd");
    assert!(stats[0] == "2" && stats[2].contains(':'), "{stats:?}");
}

#[test]
fn a_long_run_keeps_no_other_source_from_its_schedule() {
    let (scratch, site, (slow, _requests)) = (Scratch::new(), fen(), endless());
    let archive = |name: &str, lines: String| format!("Archive {name}\nSchedule every 8 hours\n{lines}\n");
    // More than run at once, and after the long one in any order.
    let short = ["b", "c", "d", "e"];
    let long = archive("a", format!("MaxHops 99999\nCrawlDelay 0.2\nServer {}/", slow.url));
    let others = short.map(|name| archive(name, format!("Server {}/{name}/", site.url)));
    scratch.write("indexer.conf", &(long + &others.concat()));
    let panel = Panel::start(scratch);
    short.iter().for_each(|name| drop(panel.after_runs(name, 1)));
    assert_eq!(panel.get("source?name=a").texts("h2 .badge"), ["Gathering"]);
}

#[test]
fn a_faulty_configuration_is_shown_with_its_line() {
    let panel = Panel::start(Scratch::new());
    panel.scratch.write("indexer.conf", "\nServre http://127.0.0.1:1/");
    assert!(
        panel.get("").texts(".bad")[0]
            .ends_with("indexer.conf:2: unknown command 'Servre'; did you mean Server?")
    );
    assert!(panel.get("new-source").texts(".warn")[0].contains("Include panel/sources/*.conf"));
}

#[test]
fn losses_that_were_held_back_are_shown_and_accepted() {
    let scratch = Scratch::new();
    (0..100).for_each(|number| drop(scratch.write(&format!("files/{number}.txt"), "heron")));
    scratch.write("indexer.conf", "Archive fen\nServer file://@DIR@/files/");
    scratch.indexer(&[]);
    std::fs::remove_dir_all(scratch.dir().join("files")).unwrap();
    let panel = Panel::start(scratch);
    panel.post("gather", &[NAME]);
    assert_eq!(panel.after_runs("fen", 2).texts(".warn button"), ["They are really gone"]);
    assert_eq!(panel.get("").texts(".sources .notice").len(), 1);
    assert_eq!(panel.post("accept-losses", &[NAME]).texts("[name=confirmed]"), ["Remove them"]);
    panel.post("accept-losses", &[NAME, ("confirmed", "yes")]);
    assert_eq!(panel.after_runs("fen", 3).texts(".stats dd")[0], "0");
}
