//! What a request's query and form say.

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use axum::http::{Method, StatusCode, header};

use super::Failure;

/// The most that a stranger may send.
pub const SMALL_FORM: usize = 8 << 10;
const FORM: usize = 256 << 10;
pub const UPLOAD: usize = 64 << 20;

#[derive(Default)]
pub struct Fields {
    /// The form's come before the query's.
    pub pairs: Vec<(String, String)>,
    pub upload: Option<Upload>,
}

/// A file that came with a form.
pub struct Upload {
    pub name: String,
    /// `None` if it is too large. The rest of its form is then missing too.
    pub bytes: Option<Bytes>,
}

impl Fields {
    /// Reads at most `limit` bytes of a form.
    pub async fn read(mut request: Request, limit: usize) -> Result<Self, Failure> {
        let query = request.uri().query().unwrap_or_default().to_owned();
        let content_type = request.headers().get(header::CONTENT_TYPE);
        let mut fields = Self::default();
        if request.method() == Method::POST {
            let is_multipart =
                content_type.is_some_and(|it| it.as_bytes().starts_with(b"multipart/form-data"));
            DefaultBodyLimit::max(limit.min(if is_multipart { UPLOAD } else { FORM })).apply(&mut request);
            if is_multipart {
                let parts =
                    Multipart::from_request(request, &()).await.map_err(|it| unreadable(it.status()))?;
                fields.add_parts(parts).await.map_err(|error| unreadable(error.status()))?;
            } else {
                fields.add(&Bytes::from_request(request, &()).await.map_err(|it| unreadable(it.status()))?);
            }
        }
        fields.add(query.as_bytes());
        Ok(fields)
    }

    fn add(&mut self, encoded: &[u8]) {
        self.pairs.extend(url::form_urlencoded::parse(encoded).into_owned());
    }

    async fn add_parts(
        &mut self,
        mut parts: Multipart,
    ) -> Result<(), axum::extract::multipart::MultipartError> {
        while let Some(part) = parts.next_field().await? {
            match part.file_name().map(String::from) {
                Some(name) if name.is_empty() => {}
                Some(name) => match part.bytes().await {
                    Err(error) if error.status() == StatusCode::PAYLOAD_TOO_LARGE => {
                        self.upload = Some(Upload { name, bytes: None });
                        break;
                    }
                    bytes => self.upload = Some(Upload { name, bytes: Some(bytes?) }),
                },
                None => self.pairs.push((part.name().unwrap_or_default().into(), part.text().await?)),
            }
        }
        Ok(())
    }
}

fn unreadable(status: StatusCode) -> Failure {
    if status == StatusCode::PAYLOAD_TOO_LARGE {
        let text =
            format!("That is too large: a form may have {} KB, and a file {} MB.", FORM >> 10, UPLOAD >> 20);
        Failure::new(status, text)
    } else {
        Failure::refused("The form did not arrive whole. Go back, and send it again.")
    }
}
