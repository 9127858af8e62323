//! For tests: keeps the generated parts of the manual in step with the tables they come from.

use std::path::Path;

/// Fails unless a file of the repository holds `expected`; with `POISK_UPDATE_DOCS=1`, writes it.
pub fn assert_file_current(path: &str, expected: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::fs::read_to_string(&file).is_ok_and(|found| found == expected) {
        return;
    }
    assert!(
        std::env::var_os("POISK_UPDATE_DOCS").is_some(),
        "{path} is stale: run POISK_UPDATE_DOCS=1 cargo test"
    );
    std::fs::write(file, expected).unwrap();
}

/// The same for what stands between the lines `<!-- generated: NAME -->` and `<!-- end -->`.
pub fn assert_current(path: &str, name: &str, expected: &str) {
    // Two tests may rewrite parts of one page.
    static PAGES: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _guard = PAGES.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    let page = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).expect(path);
    let (start, end) = (format!("<!-- generated: {name} -->\n"), "<!-- end -->");
    let parts = page.split_once(&start).and_then(|(before, rest)| Some((before, rest.split_once(end)?.1)));
    let (before, after) = parts.unwrap_or_else(|| panic!("{path} lacks {start} or {end}"));
    assert_file_current(path, &format!("{before}{start}\n{}\n\n{end}{after}", expected.trim()));
}

/// A Markdown table.
pub fn table<Row: IntoIterator<Item: AsRef<str>>>(
    head: &[&str],
    rows: impl IntoIterator<Item = Row>,
) -> String {
    let rows = rows.into_iter().map(line).collect::<String>();
    [line(head), line(head.iter().map(|_| "---")), rows].concat()
}

fn line(cells: impl IntoIterator<Item: AsRef<str>>) -> String {
    let cells = cells.into_iter().map(|cell| match cell.as_ref() {
        "" => " |".into(),
        text => format!(" {} |", text.replace('|', "\\|")),
    });
    format!("|{}\n", cells.collect::<String>())
}
