//! A reply as it is kept under `KeepOriginals`: all that its text was made from.

use serde::{Deserialize, Serialize};

use super::digest::Supplements;
use crate::extract::{Input, unpack};
use crate::source::{Body, Reply};
use crate::store::{Error, PackedOriginal};

const ZSTD_LEVEL: i32 = 3;

/// A document as its source gave it.
#[derive(Clone, Debug)]
pub struct Original {
    /// As the source named it; empty if it didn't.
    pub content_type: String,
    /// Of a database row, a line for each column.
    pub bytes: Vec<u8>,
}

/// The body's bytes follow it, and both are one zstd frame.
#[derive(Serialize, Deserialize)]
struct Head {
    status: u16,
    headers: Vec<(String, String)>,
    shape: Shape,
    imported: Vec<(String, String)>,
    side_file: Option<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
enum Shape {
    None,
    Bytes,
    Mp3 { tail: Vec<u8> },
    Row(Vec<(String, String)>),
}

pub fn pack(input: &Input) -> PackedOriginal {
    let Reply { status, headers, body } = input.reply;
    let (shape, bytes) = match body {
        Body::None | Body::List(_) => (Shape::None, &[][..]),
        Body::Bytes(bytes) => (Shape::Bytes, &bytes[..]),
        Body::Mp3 { head, tail } => (Shape::Mp3 { tail: tail.clone() }, &head[..]),
        Body::Row(columns) => (Shape::Row(columns.clone()), &[][..]),
    };
    // A cookie may be a login.
    let headers =
        headers.iter().filter(|(name, _)| !name.eq_ignore_ascii_case("Set-Cookie")).cloned().collect();
    let (imported, side_file) = (input.imported.to_vec(), input.side_file.map(<[u8]>::to_vec));
    let head = Head { status: *status, headers, shape, imported, side_file };
    let mut all = postcard::to_stdvec(&head).expect("numbers, texts and bytes always serialise");
    all.extend_from_slice(bytes);
    PackedOriginal(zstd::bulk::compress(&all, ZSTD_LEVEL).expect("zstd packs any bytes"))
}

pub fn reply(packed: &PackedOriginal) -> Result<(Reply, Supplements), Error> {
    let all = zstd::decode_all(&packed.0[..]).map_err(|_| Error::Damaged)?;
    let (Head { status, headers, shape, imported, side_file }, bytes) =
        postcard::take_from_bytes(&all).map_err(|_| Error::Damaged)?;
    let body = match shape {
        Shape::None => Body::None,
        Shape::Bytes => Body::Bytes(bytes.to_vec()),
        Shape::Mp3 { tail } => Body::Mp3 { head: bytes.to_vec(), tail },
        Shape::Row(columns) => Body::Row(columns),
    };
    Ok((Reply { status, headers, body }, Supplements { imported, side_file }))
}

impl Original {
    /// Undoes the coding in which it travelled, up to `limit` bytes.
    pub fn unpack(packed: &PackedOriginal, limit: usize) -> Result<Self, Error> {
        let (reply, _) = reply(packed)?;
        let header = |name| reply.header(name).unwrap_or_default();
        let bytes = match &reply.body {
            Body::Bytes(bytes) => unpack(header("Content-Encoding"), bytes, limit)
                .map_err(|_| Error::Damaged)?
                .bytes
                .into_owned(),
            Body::Mp3 { head, tail } => [&head[..], tail].concat(),
            Body::Row(columns) => {
                columns.iter().flat_map(|(name, text)| format!("{name}: {text}\n").into_bytes()).collect()
            }
            Body::None | Body::List(_) => Vec::new(),
        };
        Ok(Self { content_type: header("Content-Type").to_owned(), bytes })
    }
}
