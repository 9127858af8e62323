//! Archives and `poisk why`, through the programs, on SQLite, PostgreSQL and MariaDB.

mod by_hand;
mod gathering;
mod listing;
mod moving;
mod versions;
mod why;

use std::collections::HashMap;
use std::process::Output;
use std::sync::{Arc, Mutex};

use crate::databases::servers::Server;
use crate::support::{POISK, Scratch, Site, reply, succeeded};

/// Makes a test of each scenario on SQLite, and one test of them all on each server.
macro_rules! suite {
    ($($module:ident::$scenario:ident,)*) => {
        $(
            #[test]
            fn $scenario() {
                $module::$scenario(&Server::sqlite());
            }
        )*

        fn all_scenarios(server: &Server) {
            $(
                println!("{}", stringify!($scenario));
                $module::$scenario(server);
            )*
        }
    };
}

suite! {
    gathering::archives_share_a_database_and_a_flag_picks_one,
    gathering::two_archives_gather_one_source_with_their_own_logins,
    gathering::a_run_ends_at_its_archives_limits,
    gathering::the_log_and_progress_are_live_and_a_killed_run_shows,
    gathering::documents_follow_their_server_to_another_archive,
    versions::every_version_is_kept_and_only_the_latest_is_searched,
    versions::reprocessing_fetches_nothing,
    versions::a_text_with_no_original_still_follows_the_section_lines,
    versions::the_oldest_are_collected_and_stay_out_until_they_change,
    versions::rows_that_another_client_deleted_leave_room,
    versions::a_variant_of_another_page_gets_no_new_version_at_each_run,
    versions::an_original_of_any_size_comes_back_whole,
    by_hand::an_added_file_survives_every_run,
    by_hand::a_removed_document_stays_out_until_it_is_restored,
    by_hand::a_reset_empties_one_archive_and_asks_first,
    listing::each_order_spans_archives_and_databases_and_follows_changes,
    listing::every_order_lists_the_same_documents_within_times,
    listing::the_most_linked_come_first,
    moving::a_dump_loses_nothing_that_was_stored,
    moving::a_dump_keeps_what_links_say,
    moving::deleting_takes_the_versions_and_lets_nothing_removed_back_in,
    why::each_cause_has_its_verdict,
}

#[test]
#[ignore = "needs Debian's postgresql"]
fn archives_work_on_postgresql() {
    all_scenarios(&Server::postgresql());
}

#[test]
#[ignore = "needs Debian's mariadb-server"]
fn archives_work_on_mariadb() {
    all_scenarios(&Server::mariadb());
}

/// An installation, and a site whose replies a test can change.
struct Setup {
    scratch: Scratch,
    site: Site,
    database: String,
    replies: Arc<Mutex<HashMap<String, Vec<u8>>>>,
}

impl Setup {
    /// `@SITE@` in `commands`, in arguments and in output is the site's address.
    fn new(server: &Server, commands: &str) -> Self {
        Self::answering(server, commands, |_, _| reply(404, &[], ""))
    }

    /// `answer` serves the paths that have no set reply.
    fn answering(
        server: &Server,
        commands: &str,
        answer: impl Fn(&str, &str) -> Vec<u8> + Send + Sync + 'static,
    ) -> Self {
        let replies = Arc::<Mutex<HashMap<String, Vec<u8>>>>::default();
        let set = Arc::clone(&replies);
        let site = Site::start(move |path, head| {
            let reply = set.lock().unwrap().get(path).cloned();
            reply.unwrap_or_else(|| answer(path, head))
        });
        let setup = Self { scratch: Scratch::new(), site, database: server.new_database(), replies };
        setup.configure(commands);
        setup.search_in(&setup.database);
        setup
    }

    fn configure(&self, commands: &str) {
        let text = format!("DBAddr {}\n{commands}\n", self.database);
        self.scratch.write("indexer.conf", &text.replace("@SITE@", &self.site.url));
    }

    fn search_in(&self, database: &str) {
        self.scratch.write(
            "search.htm",
            &format!("<!--variables\nDBAddr {database}\n-->\n<!--res-->\n$(URL)\n<!--/res-->\n"),
        );
    }

    fn serve(&self, path: &str, reply: Vec<u8>) {
        self.replies.lock().unwrap().insert(path.to_owned(), reply);
    }

    fn page(&self, path: &str, text: &str, links: &[&str]) {
        let links: String = links.iter().map(|link| format!("<a href=\"{link}\"></a>")).collect();
        self.serve(path, reply(200, &["Content-Type: text/html"], format!("<p>{text}</p>{links}")));
    }

    fn output(&self, line: &str) -> Output {
        self.scratch.command(POISK).args(line.replace("@SITE@", &self.site.url).split(' ')).output().unwrap()
    }

    #[track_caller]
    fn poisk(&self, line: &str) -> String {
        succeeded(self.output(line)).replace(&self.site.url, "@SITE@")
    }

    #[track_caller]
    fn error(&self, line: &str) -> String {
        let output = self.output(line);
        assert_eq!(output.status.code(), Some(1), "{line}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// Some columns of each row of a table, with a space between them.
    #[track_caller]
    fn columns(&self, line: &str, wanted: &[usize]) -> Vec<String> {
        let cells = |row: &str| {
            let cells: Vec<_> = row.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect();
            wanted.iter().map(|&column| cells[column]).collect::<Vec<_>>().join(" ")
        };
        self.poisk(line).lines().skip(1).map(cells).collect()
    }

    /// Each archive's name, documents and earlier versions.
    fn counts(&self) -> Vec<String> {
        self.columns("archive list", &[0, 1, 2])
    }

    /// The event and the path of each entry.
    fn log(&self, arguments: &str) -> Vec<String> {
        let entry = |line: &str| {
            let parts: Vec<_> = line.split('\t').collect();
            format!("{} {}", parts[1], parts[3].replace("@SITE@", ""))
        };
        self.poisk(&format!("archive log {arguments}")).lines().map(entry).collect()
    }

    /// The paths that a search finds, sorted.
    fn found(&self, word: &str) -> Vec<String> {
        let mut urls = self.scratch.search(&format!("q={word}"));
        urls.sort();
        urls.iter().map(|url| url.replace(&self.site.url, "")).collect()
    }

    /// The paths that were asked for since the last look, sorted.
    fn asked(&self) -> Vec<String> {
        let mut paths: Vec<_> =
            self.site.take_requests().iter().map(|head| head.split(' ').nth(1).unwrap().to_owned()).collect();
        paths.sort();
        paths
    }
}
