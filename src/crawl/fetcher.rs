//! Requests, each in its host's turn; and the replies that take more than one.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::host::{Closed, Host, Kind};
use super::rules::Server;
use crate::extract::mp3;
use crate::source::{Body, Failure, Part, Reply, Request, Sources};
use crate::store::Turns;

/// A site that asks for more between requests gets one a run.
const MAX_SITE_DELAY: Duration = Duration::from_mins(5);

/// The requests for one document.
#[derive(Clone, Copy)]
pub struct Fetcher<'f> {
    pub sources: &'f Sources<'f>,
    pub host: &'f Host,
    pub server: &'f Server<'f>,
    /// Where crawlers on several hosts keep a site's delay together.
    pub turns: Option<&'f Turns>,
    /// The `Crawl-delay` of robots.txt.
    pub site_delay: Duration,
    /// `-c`
    pub deadline: Option<Instant>,
}

/// Why there is no reply.
pub enum NoReply {
    Failed(Failure),
    /// The site wants no request for this long.
    Later(Duration),
    /// The host's turn didn't come within the run.
    OutOfTime,
}

impl From<Failure> for NoReply {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl Fetcher<'_> {
    pub async fn fetch(&self, request: &Request<'_>) -> Result<Reply, NoReply> {
        let own_delay =
            if self.host.kind == Kind::Files { Duration::ZERO } else { self.server.settings.crawl_delay };
        let delay = own_delay.max(self.site_delay.min(MAX_SITE_DELAY));
        let is_shared = !delay.is_zero() && matches!(self.host.kind, Kind::Remote | Kind::Loopback);
        let (turns, site) = (self.turns.filter(|_| is_shared), request.url.origin());
        let turn = self.turn(delay, turns, site);
        match self.deadline {
            Some(deadline) => timeout_at(deadline, turn).await.map_err(|_| NoReply::OutOfTime)??,
            None => turn.await?,
        }
        if self.site_delay > delay {
            self.host.leave_alone(self.site_delay);
        }
        let start = Instant::now();
        let answer = self.sources.fetch(request).await;
        self.host.note(&answer, start.elapsed(), self.server);
        // A request may have been long on its way; the host still gets its whole delay.
        self.host.keep_away(delay);
        if let Some(turns) = turns {
            // The reply is good all the same, and the next turn reports what is wrong.
            let _ = Box::pin(turns.restart(site)).await;
        }
        Ok(answer?)
    }

    async fn turn(&self, delay: Duration, turns: Option<&Turns>, site: &str) -> Result<(), NoReply> {
        let max_failures = self.server.settings.max_net_errors;
        self.host.turn(delay, max_failures).await.map_err(|closed| match closed {
            Closed::For(time) => NoReply::Later(time),
            Closed::Failing => {
                let reason = format!("not asked, since its host has failed {max_failures} times in a row");
                Failure::unavailable(reason).into()
            }
        })?;
        let Some(turns) = turns else { return Ok(()) };
        Box::pin(turns.take(site, delay)).await.map_err(|error| {
            tracing::warn!("a document of {site} is left for a later run: {error}");
            NoReply::OutOfTime
        })
    }

    /// Asks for the start of a document, and if that is MP3, for just the parts that hold tags.
    pub async fn probe_mp3(&self, request: &Request<'_>) -> Result<Reply, NoReply> {
        let mut reply = self.fetch(&Request { part: Part::First(mp3::PROBE), ..*request }).await?;
        let size = reply.size();
        let Body::Bytes(head) = &mut reply.body else { return Ok(reply) };
        if !mp3::is_mp3(head) {
            return Ok(reply);
        }
        let mut head = std::mem::take(head);
        let wanted = mp3::head_length(&head).min(request.limit);
        let is_whole = |head: &[u8]| reply.status == 200 || head.len() as u64 == size;
        if wanted > head.len() && !is_whole(&head) {
            head = self.part(request, Part::First(wanted)).await?.unwrap_or(head);
        }
        let end = if is_whole(&head) { None } else { self.part(request, Part::Last(mp3::TAIL)).await? };
        let end = end.as_ref().unwrap_or(&head);
        let tail = end[end.len().saturating_sub(mp3::TAIL)..].to_vec();
        Ok(Reply { body: Body::Mp3 { head, tail }, ..reply })
    }

    async fn part(&self, request: &Request<'_>, part: Part) -> Result<Option<Vec<u8>>, NoReply> {
        let reply = self.fetch(&Request { part, held: None, ..*request }).await?;
        match (reply.status, reply.body) {
            (200 | 206, Body::Bytes(bytes)) => Ok(Some(bytes)),
            // Half its tags must not replace the whole.
            (status @ (429 | 500..), _) => Err(Failure::new(status, "a range of it was refused").into()),
            _ => Ok(None),
        }
    }

    /// `VaryLang`: the addresses that a document has in other languages.
    pub async fn translations(&self, request: &Request<'_>) -> Vec<String> {
        let mut locations = Vec::new();
        for language in &self.server.settings.vary_languages {
            if let Ok(reply) = self.fetch(&Request { language: Some(language), held: None, ..*request }).await
            {
                locations.extend(reply.header("Content-Location").map(String::from));
            }
        }
        locations
    }
}
