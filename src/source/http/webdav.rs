//! `webdav:` and `webdavs:` (RFC 4918): HTTP, but that a folder is listed with `PROPFIND`.

use percent_encoding::percent_decode_str;
use quick_xml::NsReader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use quick_xml::name::{Namespace, ResolveResult};
use reqwest::Method;
use reqwest::header::{self, HeaderMap, HeaderValue};

use super::{Http, failure, prepare};
use crate::source::remote::{file_path, link, refused};
use crate::source::{Body, Failure, MAX_LIST, Part, Reply, Request, list_too_long};
use crate::url::Url;

const QUESTION: &str =
    r#"<?xml version="1.0"?><propfind xmlns="DAV:"><prop><resourcetype/></prop></propfind>"#;

#[derive(Debug, Default, PartialEq)]
struct Entry {
    href: String,
    is_folder: bool,
}

impl Http {
    /// Fails if the server refuses the request's login.
    pub async fn try_webdav_login(&self, request: &Request<'_>) -> Result<(), Failure> {
        let url = over_http(request.url)?;
        match self.propfind(&Request { url: &url, ..*request }, "0").await?.status {
            401 => Err(refused(request.login, "401 Unauthorized")),
            _ => Ok(()),
        }
    }

    pub async fn fetch_webdav(&self, request: &Request<'_>) -> Result<Reply, Failure> {
        let url = over_http(request.url)?;
        let request = &Request { url: &url, ..*request };
        if url.path().ends_with('/') {
            return self.list_folder(request).await;
        }
        // Uncompressed, so that its ETag can be relied on.
        let coding = HeaderMap::from_iter([(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"))]);
        let response = prepare(&self.client(request, true)?, request).headers(coding).send().await;
        let reply = self.receive(response.map_err(failure)?, request).await.map_err(failure)?;
        // Servers refuse GET on a folder in different ways.
        if matches!(reply.status, 403..=405) && request.lacks_slash() && self.is_folder(request).await? {
            return Ok(request.redirect_to_folder());
        }
        Ok(reply)
    }

    async fn is_folder(&self, request: &Request<'_>) -> Result<bool, Failure> {
        let Body::Bytes(xml) = self.propfind(request, "0").await?.body else { return Ok(false) };
        Ok(entries(&xml).is_some_and(|entries| entries.iter().any(|entry| entry.is_folder)))
    }

    async fn list_folder(&self, request: &Request<'_>) -> Result<Reply, Failure> {
        let reply = self.propfind(request, "1").await?;
        let no_listing = || Failure::unavailable("the server gave no WebDAV listing");
        match &reply.body {
            Body::Bytes(xml) if xml.len() > MAX_LIST => Err(list_too_long()),
            Body::Bytes(xml) => Ok(Reply::list(links(&entries(xml).ok_or_else(no_listing)?, request.url))),
            _ if matches!(reply.status, 200 | 405) => Err(no_listing()),
            _ => Ok(reply),
        }
    }

    /// The reply has a body only if its status is 207.
    async fn propfind(&self, request: &Request<'_>, depth: &str) -> Result<Reply, Failure> {
        // As for HEAD, no coding or range is asked for.
        let request = &Request { part: Part::Headers, held: None, ..*request };
        let client = self.client(request, true)?;
        let builder = prepare(&client, request).header("Depth", depth);
        let builder = builder.header(header::CONTENT_TYPE, "application/xml").body(QUESTION);
        let mut message = builder.build().map_err(failure)?;
        *message.method_mut() = Method::from_bytes(b"PROPFIND").map_err(Failure::unavailable)?;
        let mut response = client.execute(message).await.map_err(failure)?;
        if response.status() != 207 {
            return self.receive(response, request).await.map_err(failure);
        }
        Ok(Reply::new(
            207,
            Body::Bytes(self.read_past(&mut response, Vec::new(), MAX_LIST).await.map_err(failure)?),
        ))
    }
}

fn over_http(url: &Url) -> Result<Url, Failure> {
    file_path(url)?;
    Ok(url.over_http().unwrap_or_else(|| url.clone()))
}

/// Only an entry's last name is used, so that none leads out of `folder`.
fn links(entries: &[Entry], folder: &Url) -> Vec<String> {
    let decoded = |text: &str| -> Vec<u8> { percent_decode_str(text).collect() };
    let own_path = decoded(folder.path().trim_end_matches('/'));
    let link_to = |entry: &Entry| {
        let url = folder.join(&entry.href).ok()?;
        let path = Some(url.path().trim_end_matches('/')).filter(|path| decoded(path) != own_path)?;
        link(&decoded(path.rsplit('/').next()?), entry.is_folder)
    };
    entries.iter().filter_map(link_to).collect()
}

/// `None` unless it is a whole `multistatus`.
fn entries(xml: &[u8]) -> Option<Vec<Entry>> {
    let xml = encoding_rs::UTF_8.decode(xml).0;
    let mut reader = NsReader::from_str(&xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut entries, mut entry, mut in_href) = (Vec::new(), Entry::default(), false);
    loop {
        let (namespace, event) = reader.read_resolved_event().ok()?;
        let is_dav = matches!(namespace, ResolveResult::Bound(Namespace("DAV:")));
        match event {
            Event::Start(element) if is_dav => match element.local_name().into_inner() {
                "href" => in_href = entry.href.is_empty(),
                "collection" => entry.is_folder = true,
                _ => {}
            },
            Event::End(element) if is_dav => match element.local_name().into_inner() {
                "response" => entries.push(std::mem::take(&mut entry)),
                "multistatus" => return Some(entries),
                _ => in_href = false,
            },
            Event::Text(text) if in_href => entry.href += &text.into_inner(),
            Event::CData(text) if in_href => entry.href += &text.into_inner(),
            Event::GeneralRef(name) if in_href => entry.href += &unescape(&format!("&{};", &*name)).ok()?,
            Event::Eof => return None,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const LISTING: &str = r#"<x:multistatus xmlns:x="DAV:" xmlns:D="urn:other">
        <x:response><x:href>/my%20dav/caf%c3%a9</x:href><x:collection/></x:response>
        <x:response><x:href>http://inner/my%20dav/caf%C3%A9/R&amp;D%3F.txt</x:href><D:collection/></x:response>
        <response xmlns="DAV:"><href> sub </href><prop><resourcetype><collection/></resourcetype></prop></response>
        <x:response><x:href>/private/a.txt</x:href></x:response>
        </x:multistatus>"#;

    #[test]
    fn a_listing_is_read_by_namespace_and_stays_in_its_folder() {
        let folder = Url::parse("http://h/my dav/café/").unwrap();
        let entries = entries(LISTING.as_bytes()).unwrap();
        assert_eq!(links(&entries, &folder), ["./R&D%3F.txt", "./sub/", "./a.txt"]);
    }

    proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn a_part_of_a_listing_is_none(length in 0..LISTING.len()) {
            prop_assert_eq!(entries(&LISTING.as_bytes()[..length]), None);
        }

        #[test]
        fn no_damaged_listing_leads_out_of_its_folder(
            xml in crate::fuzz::mutated(LISTING, "..|/|%2e%2e|%2f|\\|//h|?|#|&#10;|&a;|<x:href>|</x:response>|<![CDATA["),
        ) {
            let folder = Url::parse("http://h/my dav/café/").unwrap();
            for link in links(&entries(&xml).unwrap_or_default(), &folder) {
                prop_assert!(folder.join(&link).ok().is_none_or(|url| url.as_str().starts_with(folder.as_str())), "{}", link);
            }
        }
    }
}
