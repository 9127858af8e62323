//! ODBC sources. Drivers block, so each connection has a thread. Values are bound, since the
//! database's way of quoting isn't known.

use std::sync::{Arc, mpsc as blocking};

use futures_util::{StreamExt, stream};
use odbc_api::parameter::{InputParameter, VarCharBox};
use odbc_api::{ColumnDescription, ConnectionOptions, Cursor, DataType, ResultSetMetadata};
use regex::Regex;
use tokio::sync::{mpsc, oneshot};

use super::connection::{Fault, Query, Results, Row};
use crate::config::Secret;
use crate::sql::Parameter;

const LOGIN_SECONDS: u32 = 30;
const ROWS_AHEAD: usize = 256;

type Sink = mpsc::Sender<Result<Option<Row>, Fault>>;

struct Request {
    statements: Vec<(String, Vec<Parameter>)>,
    results: Sink,
}

/// Its thread ends when it is dropped, once the driver returns.
pub struct Connection(blocking::Sender<Request>);

impl Connection {
    pub async fn open(text: &Secret) -> Result<Self, Fault> {
        let (requests, waiting) = blocking::channel();
        let (opened, outcome) = oneshot::channel();
        let text = text.clone();
        let serve = move || {
            let options = ConnectionOptions { login_timeout_sec: Some(LOGIN_SECONDS), ..Default::default() };
            match odbc_api::environment()
                .and_then(|odbc| odbc.connect_with_connection_string(text.expose(), options))
            {
                Ok(connection) => {
                    let _ = opened.send(Ok(()));
                    waiting.into_iter().for_each(|request| answer(&connection, request));
                }
                Err(error) => _ = opened.send(Err(without_passwords(&Fault::from(error).message, &text))),
            }
        };
        let lost = |message| Fault { message, state: None };
        std::thread::Builder::new()
            .name("odbc".into())
            .spawn(serve)
            .map_err(|error| lost(error.to_string()))?;
        outcome.await.map_err(|_| lost("the ODBC driver failed".into()))?.map_err(lost)?;
        Ok(Self(requests))
    }

    pub fn run(&mut self, queries: &[&Query]) -> Results<'_> {
        let bind = |query: &&Query| query.template.bind(&|place| query.value_of(place).to_owned());
        let (results, mut receiver) = mpsc::channel(ROWS_AHEAD);
        let _ = self.0.send(Request { statements: queries.iter().map(bind).collect(), results });
        // Should the thread end early, its silence must not pass for an empty result.
        let mut unfinished = queries.len();
        let next = move |context: &mut std::task::Context<'_>| {
            if unfinished == 0 {
                return None.into();
            }
            receiver.poll_recv(context).map(|item| {
                unfinished -= usize::from(matches!(item, Some(Ok(None))));
                item.or_else(|| Some(Err(Fault { message: "the ODBC driver failed".into(), state: None })))
            })
        };
        stream::poll_fn(next).boxed()
    }
}

fn answer(connection: &odbc_api::Connection<'_>, Request { statements, results }: Request) {
    for (sql, parameters) in statements {
        let end = send_rows(connection, &sql, parameters, &results).map(|()| None).map_err(Fault::from);
        let failed = end.is_err();
        if results.blocking_send(end).is_err() || failed {
            return;
        }
    }
}

fn send_rows(
    connection: &odbc_api::Connection<'_>,
    sql: &str,
    parameters: Vec<Parameter>,
    results: &Sink,
) -> Result<(), odbc_api::Error> {
    let bound = |parameter| match parameter {
        Parameter::Integer(number) => Box::new(number) as Box<dyn InputParameter>,
        Parameter::Text(bytes) => Box::new(VarCharBox::from_vec(bytes)),
    };
    let parameters: Vec<_> = parameters.into_iter().map(bound).collect();
    let Some(mut cursor) = connection.execute(sql, &parameters[..], None)? else { return Ok(()) };
    let names: Arc<[String]> = cursor.column_names()?.collect::<Result<_, _>>()?;
    let mut types = Vec::new();
    for column in 1..=names.len() as u16 {
        // Some drivers report a blob as text when asked for its type alone.
        let mut description = ColumnDescription::default();
        cursor.describe_col(column, &mut description)?;
        types.push(description.data_type);
    }
    let mut buffer = Vec::new();
    while let Some(mut row) = cursor.next_row()? {
        let mut values = Vec::with_capacity(names.len());
        for (column, kind) in (1..).zip(&types) {
            let is_present = match kind {
                DataType::Binary { .. } | DataType::Varbinary { .. } | DataType::LongVarbinary { .. } => {
                    row.get_binary(column, &mut buffer)?
                }
                _ => row.get_text(column, &mut buffer)?,
            };
            values.push(is_present.then(|| buffer.clone()));
        }
        if results.blocking_send(Ok(Some(Row { names: names.clone(), values }))).is_err() {
            break;
        }
    }
    Ok(())
}

impl From<odbc_api::Error> for Fault {
    fn from(error: odbc_api::Error) -> Self {
        const CONNECTION_EXCEPTION: &str = "08";
        let odbc_api::Error::Diagnostics { record, .. } = &error else {
            return Self { message: format!("ODBC: {error}"), state: None };
        };
        let state =
            Some(record.state.as_str().to_owned()).filter(|state| !state.starts_with(CONNECTION_EXCEPTION));
        Self { message: format!("ODBC: {record}"), state }
    }
}

/// Some drivers quote the connection string when they refuse it.
fn without_passwords(message: &str, connection: &Secret) -> String {
    let password = Regex::new(r"(?i)(?:pwd|password)\s*=\s*(?:\{((?:[^}]|\}\})+)\}|([^;]+))")
        .expect("a valid expression");
    let passwords = password.captures_iter(connection.expose()).map(|found| found.extract::<1>().1[0]);
    passwords.fold(message.to_owned(), |message, password| message.replace(password, "***"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_drivers_message_loses_the_password() {
        let text = "DSN=a;Pwd={x;y};password=z9";
        assert_eq!(super::without_passwords(text, &super::Secret::new(text)), "DSN=a;Pwd={***};password=***");
    }
}
