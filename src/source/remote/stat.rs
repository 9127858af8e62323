//! A file's size and time, and what a request needs of it given those.

use crate::source::{Body, Part, Reply, Request, http_date};

/// Old servers tell neither.
pub struct Stat {
    pub size: Option<u64>,
    /// Nanoseconds of Unix time.
    pub modified: Option<i128>,
}

pub enum Plan {
    /// Nothing has to be read.
    Answer(Reply),
    Read {
        start: u64,
        length: usize,
    },
}

impl Stat {
    pub fn plan(&self, request: &Request) -> Plan {
        if self.tag().is_some_and(|tag| request.holds(&tag)) {
            return Plan::Answer(Reply::new(304, Body::None));
        }
        match (request.part, self.size) {
            (Part::Headers, _) => Plan::Answer(self.described(Reply::new(200, Body::None))),
            (Part::First(0), Some(_)) => Plan::Answer(self.reply(Vec::new())),
            (Part::First(length), Some(_)) => Plan::Read { start: 0, length },
            (Part::Last(length), Some(size)) => {
                Plan::Read { start: size.saturating_sub(length as u64), length }
            }
            // The further byte shows that there is more.
            _ => Plan::Read { start: 0, length: request.limit.saturating_add(1) },
        }
    }

    pub fn reply(&self, bytes: Vec<u8>) -> Reply {
        let is_partial = self.size.is_some_and(|size| size > bytes.len() as u64);
        self.described(Reply::new(if is_partial { 206 } else { 200 }, Body::Bytes(bytes)))
    }

    fn described(&self, mut reply: Reply) -> Reply {
        let date = self.modified.and_then(|time| http_date((time / 1_000_000_000) as i64));
        let size = self.size.map(|size| size.to_string());
        let headers = [("Content-Length", size), ("Last-Modified", date), ("ETag", self.tag())];
        reply.headers.extend(headers.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))));
        reply
    }

    fn tag(&self) -> Option<String> {
        Some(format!("\"{:x}-{:x}\"", self.modified?, self.size.unwrap_or(0)))
    }
}
