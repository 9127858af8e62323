//! `indexer -Edump`: `INSERT` statements without generated keys, which the SQL monitor loads into
//! any number and kind of databases.

use std::io::{self, Write};

use foldhash::HashMap;

use super::restore::{NUMBER_COLUMNS, TEXT_COLUMNS};
use super::sql::{Connection, Row, values};
use super::{Databases, Limits, Result};

const DOCUMENTS_AT_A_TIME: usize = 64;

/// What a document has in the other tables. A provisional text is left out, since loading makes it again.
const CHILDREN: [(&str, &str); 3] = [
    ("urlinfo (url_id,sname,sval)", "SELECT url_id, sname, sval FROM urlinfo WHERE url_id IN"),
    (
        "poisk_content (url_id,content)",
        "SELECT url_id, content FROM poisk_content JOIN poisk_change USING (url_id) WHERE provisional = 0 AND url_id IN",
    ),
    ("poisk_checksum (url_id,fingerprint)", "SELECT url_id, fingerprint FROM poisk_checksum WHERE url_id IN"),
];

impl Databases {
    pub async fn dump(&self, limits: &Limits, out: &mut dyn Write) -> Result<()> {
        let mut out = io::BufWriter::new(out);
        let columns = format!("{},{},pop_rank", TEXT_COLUMNS.join(","), NUMBER_COLUMNS.join(","));
        for (_, store) in self.within(limits) {
            let mut session = store.session().await?;
            let condition = limits.condition(session.dialect());
            let sql = format!(
                "SELECT rec_id, seed, {columns} FROM url WHERE rec_id > ? AND {} \
                 ORDER BY rec_id LIMIT {DOCUMENTS_AT_A_TIME}",
                condition.sql
            );
            let mut after = i64::MIN;
            loop {
                let rows = session.query(&sql, &condition.values_after(&values![after])).await?;
                let documents = rows.iter().map(|row| row.int(0)).collect::<Result<Vec<_>, _>>()?;
                let Some(&last) = documents.last() else { break };
                let children = children(&mut session, &documents).await?;
                for (row, id) in rows.iter().zip(&documents) {
                    writeln!(
                        out,
                        "--seed={}\nINSERT INTO url ({columns}) VALUES ({});",
                        row.int(1)?,
                        url_values(row)?
                    )?;
                    out.write_all(children.get(id).map_or(&[], String::as_bytes))?;
                }
                after = last;
            }
        }
        Ok(out.flush()?)
    }
}

fn url_values(row: &Row) -> Result<String> {
    let (first_number, last) = (2 + TEXT_COLUMNS.len(), row.width() - 1);
    let texts = (2..first_number).map(|column| Ok(text_literal(&row.text(column)?)));
    let numbers = (first_number..last).map(|column| Ok(row.int(column)?.to_string()));
    let literals: Result<Vec<String>> =
        texts.chain(numbers).chain([Ok(row.real(last)?.to_string())]).collect();
    Ok(literals?.join(","))
}

/// The statements that follow each document's own.
async fn children(connection: &mut Connection, documents: &[i64]) -> Result<HashMap<i64, String>> {
    let literals: [fn(&Row) -> Result<String>; 3] = [
        |row| Ok(format!("{},{}", text_literal(&row.text(1)?), text_literal(&row.text(2)?))),
        |row| Ok(hex_literal(&row.blob(1)?)),
        |row| Ok(row.int(1)?.to_string()),
    ];
    let mut statements: HashMap<i64, String> = HashMap::default();
    for ((table, sql), literals) in CHILDREN.into_iter().zip(literals) {
        for row in connection.query_ids(sql, documents).await? {
            let statement = ["INSERT INTO ", table, " VALUES(last_insert_id(),", &literals(&row)?, ");\n"];
            statements.entry(row.int(0)?).or_default().extend(statement);
        }
    }
    Ok(statements)
}

/// Standard SQL has no way to write a line end within one line, other than in hex.
pub(super) fn text_literal(text: &str) -> String {
    if text.contains(char::is_control) {
        hex_literal(text.as_bytes())
    } else {
        format!("'{}'", text.replace('\'', "''"))
    }
}

fn hex_literal(bytes: &[u8]) -> String {
    let digit = |nibble: u8| char::from(b"0123456789ABCDEF"[usize::from(nibble)]);
    "X'".chars()
        .chain(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]))
        .chain(['\''])
        .collect()
}
