//! An index that is deleted, cut short or overwritten, also under a running server.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::{Heronry, PAGES, redesigned};
use crate::servers::{get, serve};
use crate::support::SEARCH_CGI;

impl Heronry {
    fn index(&self) -> PathBuf {
        self.scratch.dir().join("site.db.index")
    }

    /// Those that hold anything, in an order that survives a rebuild.
    fn index_files(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(self.index()).unwrap().map(|file| file.unwrap().path());
        let mut files: Vec<_> = files.filter(|file| file.metadata().unwrap().len() > 0).collect();
        files.sort_by_key(|file| file.extension().map(ToOwned::to_owned));
        files
    }

    fn cgi_reply(&self) -> String {
        let cgi = self.scratch.command(SEARCH_CGI).env("QUERY_STRING", "q=heron").output().unwrap();
        assert!(cgi.status.code().is_some(), "{cgi:?}");
        String::from_utf8(cgi.stdout).unwrap()
    }
}

fn cut(file: &Path, length: u64) {
    File::options().write(true).open(file).unwrap().set_len(length).unwrap();
}

#[track_caller]
fn assert_whole_or_clear(reply: &str, damaged: &Path) {
    let is_whole = reply.lines().any(|line| line == PAGES.to_string());
    assert!(
        is_whole || reply.contains("run indexer") || reply.contains("run poisk check"),
        "{}: {reply}",
        damaged.display()
    );
}

#[test]
fn a_file_that_is_gone_or_cut_short_is_reported_and_made_anew_by_the_next_run() {
    let heronry = Heronry::crawled("");
    let (_server, port) = serve(&heronry.scratch, "--http");
    let damages: [fn(&Path); 3] = [
        |file| fs::remove_file(file).unwrap(),
        |file| cut(file, 0),
        |file| cut(file, file.metadata().unwrap().len() / 2),
    ];
    for damage in damages {
        for place in 0..heronry.index_files().len() {
            assert!(get(port, "/?q=heron").body.starts_with(&PAGES.to_string()));
            let file = &heronry.index_files()[place];
            damage(file);
            assert_whole_or_clear(&get(port, "/?q=heron").body, file);
            assert_whole_or_clear(&heronry.cgi_reply(), file);
            let run = heronry.run(&[]);
            let said = String::from_utf8_lossy(&run.stderr);
            assert!(
                run.status.success() && !said.contains("tantivy") && !said.contains("run indexer"),
                "{said}"
            );
            let name = file.file_name().unwrap().to_str().unwrap();
            assert!(!name.ends_with(".tables") || said.contains(&format!("the file {name} is")), "{said}");
            assert_eq!(heronry.total("heron"), PAGES, "{}", file.display());
        }
    }
}

#[test]
fn a_server_answers_from_a_deleted_index_until_there_is_a_new_one() {
    let heronry = Heronry::crawled("");
    let (_server, port) = serve(&heronry.scratch, "--http");
    let before = get(port, "/?q=heron").body;
    fs::remove_dir_all(heronry.index()).unwrap();
    assert_eq!(get(port, "/?q=heron").body, before);
    let reply = heronry.cgi_reply();
    assert!(reply.contains("Status: 503") && reply.contains("run indexer"), "{reply}");

    heronry.site.take_requests();
    heronry.scratch.indexer(&["--index"]);
    assert_eq!((heronry.total("heron"), heronry.site.take_requests().len()), (PAGES, 0));
    heronry.redesign();
    heronry.scratch.indexer(&["-a"]);
    assert!(get(port, "/?q=egret").body.starts_with(&PAGES.to_string()));
}

#[test]
fn overwritten_bytes_are_found_by_a_repair() {
    let heronry = Heronry::crawled("");
    let largest =
        heronry.index_files().into_iter().max_by_key(|file| file.metadata().unwrap().len()).unwrap();
    File::options().write(true).open(&largest).unwrap().write_all_at(&[0x55; 64], 100).unwrap();
    let repair = heronry.run(&["--index"]);
    assert!(repair.status.success() && String::from_utf8_lossy(&repair.stderr).contains("rebuilding"));
    assert_eq!(heronry.total("heron"), PAGES);
    assert!(!largest.exists());
}

#[test]
fn the_files_of_a_commit_that_never_happened_are_cleared_away() {
    let heronry = Heronry::crawled("");
    heronry.suffer(|path| redesigned(path).filter(|_| path == "/0.html"));
    let kept: Vec<_> =
        heronry.index_files().into_iter().map(|file| (fs::read(&file).unwrap(), file)).collect();
    heronry.scratch.indexer(&["-a"]);
    // As if that run had been killed just before it replaced meta.json.
    kept.iter().for_each(|(bytes, file)| fs::write(file, bytes).unwrap());
    let segment = kept.iter().find_map(|(_, file)| file.file_stem().filter(|stem| stem.len() == 32)).unwrap();
    let lists =
        (0..50).map(|stamp| heronry.index().join(segment).with_extension(format!("{}.del", PAGES + stamp)));
    lists.for_each(|list| fs::write(list, "half").unwrap());
    assert_eq!(heronry.total("egret"), 0);

    heronry.scratch.indexer(&[]);
    assert_eq!((heronry.total("heron"), heronry.total("egret")), (PAGES - 1, 1));
    assert!(heronry.index_files().iter().all(|file| fs::read(file).unwrap() != b"half"));
}

#[test]
fn a_search_logs_the_remedy_for_damage() {
    let heronry = Heronry::crawled("");
    let is_tables = |file: &&PathBuf| file.extension().is_some_and(|it| it == "tables");
    heronry.index_files().iter().filter(is_tables).for_each(|file| cut(file, 300));
    let cgi = heronry.scratch.command(SEARCH_CGI).env("QUERY_STRING", "q=heron").output().unwrap();
    let log = String::from_utf8(cgi.stderr).unwrap();
    assert!(log.contains(".tables is cut short or overwritten); run indexer --index"), "{log}");
}
