//! Many rows to a statement, in so few sizes that all the statements stay prepared.

use super::Result;
use super::{Connection, Dialect, Row, Value};

/// The numbers of rows that a statement may have.
const SIZES: [usize; 5] = [256, 64, 16, 4, 1];

/// Well under MariaDB's default `max_allowed_packet`.
const MAX_STATEMENT_BYTES: usize = 2 << 20;

impl Connection {
    /// Inserts rows. `values` has each row's `columns` in turn.
    pub async fn insert(&mut self, table: &str, columns: &str, values: &[Value<'_>]) -> Result<()> {
        self.insert_or(table, columns, values, "").await
    }

    /// Adds to the `counts` of the rows with these `keys`, and inserts those that are missing.
    pub async fn add(&mut self, table: &str, keys: &str, counts: &str, values: &[Value<'_>]) -> Result<()> {
        let is_mysql = self.dialect() == Dialect::MySql;
        let sum = |count| match is_mysql {
            true => format!("{count} = {count} + VALUES({count})"),
            false => format!("{count} = {table}.{count} + excluded.{count}"),
        };
        let sums = counts.split(", ").map(sum).collect::<Vec<_>>().join(", ");
        let on_conflict = match is_mysql {
            true => format!(" ON DUPLICATE KEY UPDATE {sums}"),
            false => format!(" ON CONFLICT ({keys}) DO UPDATE SET {sums}"),
        };
        self.insert_or(table, &format!("{keys}, {counts}"), values, &on_conflict).await
    }

    async fn insert_or(
        &mut self,
        table: &str,
        columns: &str,
        values: &[Value<'_>],
        on_conflict: &str,
    ) -> Result<()> {
        let width = columns.split(',').count();
        for chunk in chunks(values, width) {
            let tuples = tuples(chunk.len() / width, width);
            self.query(&format!("INSERT INTO {table} ({columns}) VALUES {tuples}{on_conflict}"), chunk)
                .await?;
        }
        Ok(())
    }

    /// Updates rows. The first of `columns` is the key, and `values` has each row's in turn.
    pub async fn update(&mut self, table: &str, columns: &str, values: &[Value<'_>]) -> Result<()> {
        let columns: Vec<&str> = columns.split(',').map(str::trim).collect();
        for chunk in chunks(values, columns.len()) {
            let sql = update_statement(self.dialect(), table, &columns, chunk.len() / columns.len());
            self.query(&sql, chunk).await?;
        }
        Ok(())
    }

    /// Runs a statement that ends in `IN`, for any number of distinct keys.
    pub async fn query_in(&mut self, sql: &str, keys: &[Value<'_>]) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        for chunk in keys.chunks(SIZES[0]) {
            let size = SIZES.into_iter().rfind(|&size| size >= chunk.len()).unwrap_or(SIZES[0]);
            let mut padded = chunk.to_vec();
            padded.resize(size, chunk[0]);
            rows.extend(self.query(&format!("{sql} {}", tuples(1, size)), &padded).await?);
        }
        Ok(rows)
    }

    /// [`Self::query_in`] for numbers.
    pub async fn query_ids(&mut self, sql: &str, ids: &[i64]) -> Result<Vec<Row>> {
        let keys: Vec<Value<'_>> = ids.iter().map(|&id| Value::Int(id)).collect();
        self.query_in(sql, &keys).await
    }
}

fn chunks<'a, 'v>(mut values: &'a [Value<'v>], width: usize) -> Vec<&'a [Value<'v>]> {
    let bytes = |value: &Value<'_>| match value {
        Value::Text(text) => text.len(),
        Value::Blob(bytes) => bytes.len(),
        Value::Int(_) | Value::Real(_) => 8,
    };
    let mut chunks = Vec::new();
    while !values.is_empty() {
        let mut candidates = SIZES.iter().filter_map(|rows| values.get(..rows * width));
        let fitting = candidates.find(|chunk| chunk.iter().map(bytes).sum::<usize>() <= MAX_STATEMENT_BYTES);
        let (chunk, rest) = values.split_at(fitting.map_or(width, <[_]>::len));
        chunks.push(chunk);
        values = rest;
    }
    chunks
}

fn tuples(rows: usize, width: usize) -> String {
    vec![format!("({})", placeholders(width)); rows].join(",")
}

fn placeholders(count: usize) -> String {
    vec!["?"; count].join(",")
}

/// Joins the table to the new values, whose columns are `column1` and so on.
fn update_statement(dialect: Dialect, table: &str, columns: &[&str], rows: usize) -> String {
    let pairs: Vec<String> =
        (1..).zip(columns).map(|(n, column)| format!("{column} = v.column{n}")).collect();
    let (key, assignments) = (&pairs[0], pairs[1..].join(", "));
    if dialect == Dialect::MySql {
        let first: Vec<String> = (1..=columns.len()).map(|n| format!("? AS column{n}")).collect();
        let others = format!(" UNION ALL SELECT {}", placeholders(columns.len())).repeat(rows - 1);
        let first = first.join(",");
        format!("UPDATE (SELECT {first}{others}) AS v STRAIGHT_JOIN {table} ON {key} SET {assignments}")
    } else {
        let tuples = tuples(rows, columns.len());
        format!("UPDATE {table} SET {assignments} FROM (VALUES {tuples}) AS v WHERE {key}")
    }
}
