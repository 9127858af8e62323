//! What only a SQLite file needs.

use std::os::unix::process::CommandExt;
use std::process::Command;

use poisk::store::{Monitor, ServerRow};

use super::fixture::Fixture;
use super::servers::{NOBODY, Server};
use crate::support::{SEARCH_CGI, Scratch, succeeded, wait_until};

#[tokio::test]
async fn at_rest_the_database_is_one_file_without_a_write_ahead_log() {
    let server = Server::sqlite();
    Fixture::new(&server).await.crawl(ServerRow::default(), &[("h:/a", "a")]).await;
    let files: Vec<_> =
        std::fs::read_dir(server.scratch.dir()).unwrap().map(|file| file.unwrap().path()).collect();
    let [file] = &files[..] else { panic!("{files:?}") };
    // The header's versions for writing and reading are 2 in WAL mode.
    assert_eq!(std::fs::read(file).unwrap()[18..20], [1, 1]);
}

#[tokio::test]
#[ignore = "needs root, to search as another user"]
async fn another_user_reads_it_during_a_crawl_and_at_rest() {
    let (server, scratch) = (Server::sqlite(), Scratch::new());
    let address = server.new_database();
    let (program, template) = (scratch.dir().join("search.cgi"), "<!--res-->\n$(URL)\n<!--/res-->\n");
    std::fs::copy(SEARCH_CGI, &program).unwrap();
    let limit = "Limit second \"SELECT rec_id FROM url WHERE url = 'h:/b'\"";
    scratch.write("search.htm", &format!("<!--variables\nDBAddr {address}\n{limit}\n-->\n{template}"));
    let search = || {
        let mut command = scratch.command(program.to_str().unwrap());
        command.uid(NOBODY).gid(NOBODY).env("REQUEST_METHOD", "GET").env("QUERY_STRING", "q=reed&fl=second");
        wait_for_output(&mut command)
    };

    let fixture = Fixture::open(&server, &[&address], "").await;
    fixture.crawl(ServerRow::default(), &[("h:/a", "reed"), ("h:/b", "reed")]).await;
    poisk::index::update(&fixture.config, fixture.store()).await.unwrap();
    let run = fixture.begin().await;
    assert_eq!(search(), "h:/b");
    let config = fixture.config.clone();
    drop((run, fixture));
    assert_eq!(search(), "h:/b");

    let mut monitor = Monitor::new(&config, 0, false);
    monitor.execute("PRAGMA journal_mode = WAL", &mut Vec::new()).await.unwrap();
    monitor.finish().await.unwrap();
    assert_eq!(search(), "h:/b", "in WAL mode, with no log");
}

/// The page's text. A program that was just copied is busy while another test's child inherits the file.
fn wait_for_output(command: &mut Command) -> String {
    let mut output = None;
    wait_until("the program to start", || {
        output = command.output().ok();
        output.is_some()
    });
    succeeded(output.unwrap()).split_once("\r\n\r\n").unwrap().1.trim().to_owned()
}
