//! Text for a document that comes from elsewhere: `SQLImportSection` and side files.

use super::digest::{self, Supplements};
use super::fetcher::{Fetcher, NoReply};
use super::rules::SIDE_FILE_ENDING;
use super::site::unpacked;
use super::status::Class;
use super::task::Task;
use super::visitor::Visitor;
use crate::config::{Fillable, Method, Piece, ServerSettings};
use crate::extract::Variables;
use crate::source::{Body, Failure, Part, Reply, Request};

pub fn are_wanted(settings: &ServerSettings) -> bool {
    settings.side_files || settings.sql_import_section.is_some()
}

impl<'a> Visitor<'a> {
    pub async fn supplements(
        &self,
        fetcher: Fetcher<'_>,
        task: &Task<'a>,
        reply: &Reply,
    ) -> Result<Supplements, NoReply> {
        let mut supplements = Supplements::default();
        if Class::of(reply.status) != Class::Content || matches!(reply.body, Body::List(_)) {
            return Ok(supplements);
        }
        if let Some(sql) = &task.server.settings.sql_import_section {
            supplements.imported = self.import(sql, task, reply).await?;
        }
        if task.has_side_file() && !matches!(task.method, Method::ImportOnly | Method::HrefOnly) {
            supplements.side_file = self.side_file(fetcher, task).await?;
        }
        Ok(supplements)
    }

    async fn import(
        &self,
        sql: &Fillable,
        task: &Task<'a>,
        reply: &Reply,
    ) -> Result<Vec<(String, String)>, Failure> {
        let variables = Variables::new(&digest::input(task, reply, &Supplements::default()));
        let value = |piece: &Piece| match piece {
            Piece::Variable(name) => variables.get(name).unwrap_or_default().to_owned(),
            _ => String::new(),
        };
        let imported = self.databases.import_sections(sql, &value).await;
        imported.map_err(|error| Failure::unavailable(format_args!("SQLImportSection: {error}")))
    }

    /// A passing failure of the side file is one of the document, which else would lose its metadata.
    async fn side_file(&self, fetcher: Fetcher<'_>, task: &Task<'a>) -> Result<Option<Vec<u8>>, NoReply> {
        let document = self.digester.request(task)?;
        let path = document.url.path();
        let beside = document.url.join(&format!("{path}{SIDE_FILE_ENDING}"));
        let Some(url) = beside.ok().filter(|_| !path.ends_with('/')) else { return Ok(None) };

        let request = Request { url: &url, part: Part::Whole, held: None, ..document };
        if self.ask_robots(task, &request).await.is_err() {
            return Ok(None);
        }
        match fetcher.fetch(&request).await.and_then(|reply| Ok(unpacked(&reply, request.limit)?)) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(NoReply::Failed(Failure { status, reason })) => {
                match Class::under(task.server.settings, status) {
                    Class::Temporary => {
                        Err(Failure::new(status, format_args!("its side file: {reason}")).into())
                    }
                    _ => Ok(None),
                }
            }
            Err(other) => Err(other),
        }
    }
}
