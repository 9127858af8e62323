//! `poisk check`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::run;
use crate::support::{INDEXER, POISK, Scratch};

/// The exit code and the lines of the report, with the folder left out of its paths.
fn check(scratch: &Scratch, arguments: &[&str]) -> (i32, Vec<String>) {
    let ended = run(scratch.command(POISK).arg("check").args(arguments), "");
    let report = ended.out.replace(&format!("{}/", scratch.dir().display()), "");
    (ended.code, report.lines().map(String::from).collect())
}

fn set_up(indexer_conf: &str, commands: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("indexer.conf", indexer_conf);
    scratch
        .write("search.htm", &format!("<!--variables\n{commands}\n-->\n<!--res-->\n$(URL)\n<!--/res-->\n"));
    scratch
}

#[track_caller]
fn assert_lines(report: &[String], starts: &[&str]) {
    let fits = report.len() == starts.len()
        && report.iter().zip(starts).all(|(line, start)| line.starts_with(start));
    assert!(fits, "{report:#?}");
}

#[test]
fn every_problem_is_listed_with_its_file_and_line() {
    let scratch = set_up("Disalow *.tmp\nFollow site\nSection body 1 256 # the text\nServer http://h/\n", "");
    scratch.write("search.htm", "<!--variables\nExcerptSize big\nDoStore yes\n-->\n<!--res-->\n<!IF NAME=\"a\" CONTENT=\"b\">\n<!--/res-->\n");
    let (code, report) = check(&scratch, &[]);
    assert_eq!(code, 1);
    assert_lines(
        &report,
        &[
            "search.htm: note: there is no index at poisk.db.index yet",
            "indexer.conf:1: unknown command 'Disalow'; did you mean Disallow?",
            "indexer.conf:2: unknown command 'Follow'; it is from mnoGoSearch before 3.2",
            "indexer.conf:3: the text from '#' on is read as arguments",
            "search.htm:2: 'big' is not a whole number",
            "search.htm:3: unknown command 'DoStore'; it is from DataparkSearch",
            "search.htm:6: ",
            "6 problems.",
        ],
    );
}

#[test]
fn synonym_files_are_read_through() {
    let scratch = set_up("Server http://h/\n", "Synonym birds.syn");
    scratch.write("birds.syn", "# No language.\nheron egret\n");
    let (code, report) = check(&scratch, &[]);
    assert!(code == 1 && report.iter().any(|line| line.contains("birds.syn:2: ")), "{report:?}");
}

#[test]
fn a_parser_that_is_not_installed_is_a_problem() {
    let parsers = ["no-such-parser $1", "cat", "if true; then cat; fi", "LANG=C cat $1", "parser-${Tag}"];
    let lines: String = parsers.iter().map(|command| format!("Mime a/b text/plain '{command}'\n")).collect();
    let (_, report) = check(&set_up(&(lines + "Server http://h/\n"), ""), &[]);
    assert_lines(&report[1..], &["indexer.conf:1: there is no program no-such-parser", "1 problem."]);
}

#[test]
fn the_two_files_must_agree() {
    let scratch = set_up(
        "DBAddr sqlite3://@DIR@/a.db/\nSection title 2 9\nSection price 3 0 decimal\nServer http://h/\n",
        "DBAddr sqlite3://@DIR@/b.db/\nSection title 1 0\nSection name 2 0\nSection cost 3 0\nSection x 9 0\nStripAccents yes\nFacet price",
    );
    assert_lines(
        &check(&scratch, &[]).1[1..],
        &[
            "search.htm:2: searches read b.db.index, but indexer.conf:1 fills a.db.index",
            "search.htm:3: section title is number 1 here, but 2 in indexer.conf:2",
            "search.htm:5: section cost must be decimal both here and in indexer.conf:3",
            "search.htm:6: indexer.conf has no section number 9",
            "search.htm:7: StripAccents differs",
            "search.htm:8: indexer.conf stores no section price",
            "6 problems.",
        ],
    );
}

#[test]
fn commands_with_no_effect_are_notes_unless_the_other_program_shares_them() {
    let scratch = set_up(
        "Include shared.conf\nIDFFactor 9\nSuggest yes\nServer http://h/\nPeriod 1d\n",
        "Include shared.conf",
    );
    scratch.write("shared.conf", "HlBeg <b>\nMaxHops 3\n");
    scratch.indexer(&["-Ecreate"]);
    let (code, report) = check(&scratch, &[]);
    assert_eq!(code, 0);
    assert_lines(
        &report,
        &[
            "indexer.conf:2: note: IDFFactor has no effect",
            "indexer.conf:3: note: Suggest has no effect here; it acts in search.htm",
            "indexer.conf:5: note: Period has no effect, since it applies to the servers below it",
            "No problems in indexer.conf and search.htm.",
        ],
    );
}

#[test]
fn access_that_an_earlier_server_overrules_stops_the_indexer() {
    for narrower in ["Server file://@DIR@/staff/", "Realm file://@DIR@/staff/*", "Realm */staff/*"] {
        let scratch = set_up(&format!("Server file://@DIR@/\nAccess @staff\n{narrower}\n"), "");
        let expected =
            "indexer.conf:3: this server's URLs belong to indexer.conf:1, which has another Access";
        assert_lines(&check(&scratch, &[]).1[1..], &[expected, "1 problem."]);
        let ended = run(&mut scratch.command(INDEXER), "");
        assert!(
            ended.code == 1
                && ended.log.contains("another Access")
                && !scratch.dir().join("poisk.db").exists()
        );

        scratch.write(
            "indexer.conf",
            &format!("Access @staff\n{narrower}\nAccess public\nServer file://@DIR@/\n"),
        );
        assert_eq!(check(&scratch, &[]).0, 0);
    }
}

#[test]
fn exposed_or_missing_secrets_and_idle_servers_are_noted() {
    let commands = "Access public\nAuthBasic $(ENV.NO_SUCH_USER):$(FILE:pw)\nServer http://h/\nServer http://h/a/\nRealm imap://h/*\n";
    let scratch = set_up(commands, "");
    fs::set_permissions(scratch.write("pw", "secret"), Permissions::from_mode(0o644)).unwrap();
    assert_lines(
        &check(&scratch, &[]).1,
        &[
            "indexer.conf: note: NO_SUCH_USER is not in the environment",
            "indexer.conf: note: every user of this machine can read pw",
            "indexer.conf:4: note: this server's settings have no effect, since its URLs belong to indexer.conf:3",
            "indexer.conf:5: note: every visitor can find this source's documents",
            "search.htm: note: there is no index",
            "No problems",
        ],
    );
}

#[test]
fn a_named_file_is_checked_with_its_neighbour_and_a_missing_one_is_a_problem() {
    let (scratch, elsewhere) = (set_up("Server http://h/\n", "Bogus 1"), Scratch::new());
    let (code, report) = check(&elsewhere, &["-d", scratch.dir().join("indexer.conf").to_str().unwrap()]);
    assert!(
        code == 1 && report.iter().any(|line| line.contains("search.htm:2: unknown command")),
        "{report:?}"
    );
    assert_lines(
        &check(&elsewhere, &[]).1,
        &["indexer.conf: can't read", "search.htm: can't read", "2 problems."],
    );
}

#[test]
fn what_the_web_servers_user_cannot_read_is_named() {
    let scratch = set_up("VarDir @DIR@/var\nServer http://h/\n", "VarDir @DIR@/var");
    scratch.indexer(&["-Ecreate"]);
    let set_mode =
        |name, mode| fs::set_permissions(scratch.dir().join(name), Permissions::from_mode(mode)).unwrap();
    set_mode("var", 0o700);
    set_mode("search.htm", 0o600);
    let (_, report) = check(&scratch, &["--user", "nobody"]);
    assert_lines(
        &report,
        &["search.htm: nobody can't read search.htm;", "search.htm: nobody can't read var;", "2 problems."],
    );
    assert_eq!(check(&scratch, &["--user", "root"]).0, 0);
    assert_eq!(check(&scratch, &["--user", "no such user"]), (1, Vec::new()));
}
