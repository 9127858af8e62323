//! `http:` and `https:`. Redirects are replies like any other, so that each hop passes the rules.

mod form;
pub(super) mod ftp_proxy;
mod session;
mod webdav;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use foldhash::HashMap;
use percent_encoding::{CONTROLS, percent_encode};
use reqwest::cookie::Jar;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Client, Identity, Method, Proxy, RequestBuilder, Response, redirect};

use tokio::sync::Semaphore;

use self::session::Session;
use super::reach::{PublicResolver, check_literal};
use super::{Body, Failure, Part, Reply, Request, http_date};
use crate::cause::innermost;
use crate::config::{Config, FormLogin, Login, Secret};
use crate::url::Scheme;

const USER_AGENT: &str = concat!("Poisk/", env!("CARGO_PKG_VERSION"));
/// The codings that the reader of a reply can unpack.
const ACCEPT_ENCODING: &str = "gzip, deflate, br";

/// Sites that set many cookies, or name all that a page will load, pass the library's own 100.
const MAX_HEADERS: usize = 1000;

/// An unwanted body is read this far, so that its connection can be used again.
const MAX_DISCARDED: usize = 32 << 10;

/// Only a few bodies grow past this size at a time, so that a generous `MaxDocSize` can't exhaust memory.
const LARGE: usize = 2 << 20;
const MAX_LARGE_BODIES: usize = 4;

pub struct Http {
    large_bodies: Semaphore,
    use_cookie: bool,
    /// One for each `Access`, lest a restricted server's session show more of a public one's pages.
    jars: Mutex<HashMap<String, Arc<Jar>>>,
    clients: Mutex<Vec<(Connection, Client)>>,
    sessions: Mutex<Vec<Arc<Session>>>,
}

/// What reqwest fixes when a client is built.
#[derive(PartialEq)]
struct Connection {
    tls: bool,
    /// The `Access` whose cookies it has.
    jar: Option<String>,
    client_certificate: Option<Arc<Secret>>,
    authorities: Option<Arc<Secret>>,
    named_host: bool,
    proxy: Option<String>,
    proxy_login: Option<Login>,
    read_timeout: Duration,
}

impl Http {
    pub fn new(config: &Config) -> Self {
        Self {
            large_bodies: Semaphore::new(MAX_LARGE_BODIES),
            use_cookie: config.indexer.use_cookie,
            jars: Mutex::default(),
            clients: Mutex::default(),
            sessions: Mutex::default(),
        }
    }

    pub async fn fetch(&self, request: &Request<'_>) -> Result<Reply, Failure> {
        let logs_in = request.with_credentials && request.url.path() != "/robots.txt";
        if let Some(login) = request.settings.form_login.as_ref().filter(|_| logs_in) {
            return Box::pin(self.session(login).fetch(self, request)).await;
        }
        let client = self.client(request, true)?;
        let response = prepare(&client, request).send().await.map_err(failure)?;
        self.receive(response, request).await.map_err(failure)
    }

    async fn receive(&self, mut response: Response, request: &Request<'_>) -> reqwest::Result<Reply> {
        let headers = response.headers().iter().map(header_text).collect();
        let status = response.status().as_u16();
        if !matches!(status, 200 | 206) || request.part == Part::Headers {
            // The status stands even if the rest of the reply never comes.
            let _ = self.read_past(&mut response, Vec::new(), MAX_DISCARDED).await;
            return Ok(Reply { status, headers, body: Body::None });
        }
        let (mut head, mut bytes) = (Reply { status, headers, body: Body::None }, Vec::new());
        if !request.wants_body(&head) {
            bytes = self.read_past(&mut response, bytes, MAX_DISCARDED).await?;
            // Its start may tell more than its headers did.
            head.body = Body::Bytes(bytes.clone());
            if !request.wants_body(&head) {
                return Ok(head);
            }
        }
        Ok(Reply { body: Body::Bytes(self.read_past(&mut response, bytes, request.limit).await?), ..head })
    }

    /// Adds the body to `bytes`, to its end or until it is longer than `limit`.
    async fn read_past(
        &self,
        response: &mut Response,
        mut bytes: Vec<u8>,
        limit: usize,
    ) -> reqwest::Result<Vec<u8>> {
        let expected = response.content_length().unwrap_or(0).min(limit.min(LARGE) as u64);
        bytes.reserve_exact(expected as usize);
        let mut permit = None;
        while bytes.len() <= limit {
            if bytes.len() > LARGE && permit.is_none() {
                permit = self.large_bodies.acquire().await.ok();
            }
            let Some(chunk) = response.chunk().await? else { break };
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    fn session(&self, login: &Arc<FormLogin>) -> Arc<Session> {
        let mut sessions = self.sessions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(session) = sessions.iter().find(|session| Arc::ptr_eq(&session.login, login)) {
            return Arc::clone(session);
        }
        Arc::clone(sessions.push_mut(Arc::new(Session::new(Arc::clone(login)))))
    }

    /// `shares_cookies` says whether it has a jar of `UseCookie`.
    fn client(&self, request: &Request, shares_cookies: bool) -> Result<Client, Failure> {
        if !request.named_host {
            check_literal(request.url.host()).map_err(Failure::unavailable)?;
        }
        let wanted = Connection {
            jar: (shares_cookies && self.use_cookie).then(|| request.settings.access.clone()),
            client_certificate: request.client_certificate().cloned(),
            authorities: request.settings.authorities.clone(),
            tls: request.url.scheme() == Scheme::Https,
            named_host: request.named_host,
            proxy: request.settings.proxy.clone(),
            proxy_login: request.settings.proxy_login.clone(),
            read_timeout: request.settings.read_timeout,
        };
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, client)) = clients.iter().find(|(connection, _)| *connection == wanted) {
            return Ok(client.clone());
        }
        let client = self.build(&wanted).map_err(failure)?;
        clients.push((wanted, client.clone()));
        Ok(client)
    }

    fn build(&self, connection: &Connection) -> reqwest::Result<Client> {
        let mut builder = Client::builder()
            .user_agent(USER_AGENT)
            .redirect(redirect::Policy::none())
            .no_proxy()
            .connect_timeout(connection.read_timeout)
            .read_timeout(connection.read_timeout)
            .pool_idle_timeout(Duration::from_secs(15))
            .http1_max_headers(MAX_HEADERS)
            .http1_title_case_headers()
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true);
        if !connection.tls {
            // Loading the system's roots is slow, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
        if let Some(pem) = &connection.authorities {
            builder = builder.tls_certs_merge(Certificate::from_pem_bundle(pem.expose().as_bytes())?);
        }
        if let Some(pem) = &connection.client_certificate {
            builder = builder.identity(Identity::from_pem(pem.expose().as_bytes())?);
        }
        if let Some(access) = &connection.jar {
            let mut jars = self.jars.lock().unwrap_or_else(PoisonError::into_inner);
            builder = builder.cookie_provider(Arc::clone(jars.entry(access.clone()).or_default()));
        }
        if let Some(address) = &connection.proxy {
            let mut proxy = Proxy::all(format!("http://{address}"))?;
            if let Some(login) = &connection.proxy_login {
                proxy = proxy.basic_auth(&login.user, login.password.expose());
            }
            builder = builder.proxy(proxy);
        } else if !connection.named_host {
            builder = builder.dns_resolver(PublicResolver);
        }
        builder.build()
    }
}

fn prepare(client: &Client, request: &Request) -> RequestBuilder {
    let method = if request.part == Part::Headers { Method::HEAD } else { Method::GET };
    let mut builder = client.request(method, request.url.as_str()).timeout(request.settings.doc_timeout);
    if let Some(login) = request.login {
        builder = builder.basic_auth(&login.user, Some(login.password.expose()));
    }
    builder.headers(request_headers(request))
}

fn request_headers(request: &Request) -> HeaderMap {
    let mut headers = HeaderMap::new();
    let mut set = |name: HeaderName, value: &str| {
        if let Ok(value) = HeaderValue::from_bytes(value.as_bytes()) {
            headers.insert(name, value);
        }
    };
    match request.part {
        Part::Whole => set(header::ACCEPT_ENCODING, ACCEPT_ENCODING),
        Part::Headers => {}
        Part::First(length) => set(header::RANGE, &format!("bytes=0-{}", length.saturating_sub(1))),
        Part::Last(length) => set(header::RANGE, &format!("bytes=-{length}")),
    }
    if let Some(held) = request.held {
        if let Some(date) = http_date(held.modified) {
            set(header::IF_MODIFIED_SINCE, &date);
        }
        if !held.tag.is_empty() {
            set(header::IF_NONE_MATCH, held.tag);
        }
    }
    for own in request.settings.headers.iter().filter(|own| request.with_credentials || !own.is_credential())
    {
        if let Ok(name) = own.name.parse() {
            set(name, own.value.expose());
        }
    }
    if let Some(language) = request.language {
        set(header::ACCEPT_LANGUAGE, language);
    }
    headers
}

/// An address in a legacy charset must keep its bytes, or it would name another document.
fn header_text((name, value): (&HeaderName, &HeaderValue)) -> (String, String) {
    let text = match str::from_utf8(value.as_bytes()) {
        Err(_) if name == header::LOCATION => percent_encode(value.as_bytes(), CONTROLS).to_string(),
        _ => String::from_utf8_lossy(value.as_bytes()).into_owned(),
    };
    (name.to_string(), text)
}

fn failure(error: reqwest::Error) -> Failure {
    if error.is_timeout() {
        return Failure::too_slow();
    }
    Failure::unavailable(innermost(&error))
}
