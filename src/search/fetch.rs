//! Blocking reads of `http:`, `https:` and `file:` addresses that the operator named.
//! No redirect is followed, since it could lead anywhere.

use std::io::Read;
use std::sync::OnceLock;
use std::time::Duration;

use url::Url;

use crate::cause::innermost;
use crate::config::{Config, Login};

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("only http:, https: and local file: addresses can be read")]
    Scheme,
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("{}", innermost(.0))]
    Http(#[from] reqwest::Error),
    #[error("the answer has status {0}")]
    Status(u16),
    #[error("the answer is longer than MaxDocSize, {0} bytes")]
    TooLong(usize),
}

/// How much one read may take.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub time: Duration,
    pub bytes: usize,
}

impl Bounds {
    pub fn of(config: &Config) -> Self {
        Self { time: config.search.read_timeout, bytes: config.indexer.max_doc_size }
    }
}

/// The body at `url`, within `ReadTimeOut` and `MaxDocSize`.
pub fn fetch(url: &Url, config: &Config) -> Result<Vec<u8>, FetchError> {
    fetch_all(&[(url, None)], Bounds::of(config)).remove(0)
}

/// Reads them all at once. Files alone start no runtime.
pub(super) fn fetch_all(
    addresses: &[(&Url, Option<&Login>)],
    bounds: Bounds,
) -> Vec<Result<Vec<u8>, FetchError>> {
    if !addresses.iter().any(|(url, _)| is_http(url)) {
        return addresses.iter().map(|(url, _)| read_file(url, bounds)).collect();
    }
    let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => return addresses.iter().map(|_| Err(FetchError::Io(error.kind().into()))).collect(),
    };
    let reads = addresses.iter().map(|&(url, login)| async move {
        if is_http(url) { get(url, login, bounds).await } else { read_file(url, bounds) }
    });
    // The HTTP server searches on its own runtime's workers.
    let bodies = tokio::task::block_in_place(|| runtime.block_on(futures_util::future::join_all(reads)));
    // Dropping it would wait for a name look-up that has timed out.
    runtime.shutdown_background();
    bodies
}

fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

fn read_file(url: &Url, bounds: Bounds) -> Result<Vec<u8>, FetchError> {
    let path = url.to_file_path().ok().filter(|_| url.scheme() == "file").ok_or(FetchError::Scheme)?;
    let mut body = Vec::new();
    std::fs::File::open(path)?.take((bounds.bytes as u64).saturating_add(1)).read_to_end(&mut body)?;
    if body.len() > bounds.bytes { Err(FetchError::TooLong(bounds.bytes)) } else { Ok(body) }
}

async fn get(url: &Url, login: Option<&Login>, bounds: Bounds) -> Result<Vec<u8>, FetchError> {
    let mut request = client(url.scheme() == "https")?.get(url.clone());
    if !bounds.time.is_zero() {
        request = request.timeout(bounds.time);
    }
    if let Some(login) = login {
        request = request.basic_auth(&login.user, Some(login.password.expose()));
    }
    let mut response = request.send().await.map_err(reqwest::Error::without_url)?;
    if !response.status().is_success() {
        return Err(FetchError::Status(response.status().as_u16()));
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        if body.len() + chunk.len() > bounds.bytes {
            return Err(FetchError::TooLong(bounds.bytes));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// Plain HTTP has a client of its own, which spares it the loading of the system's certificates.
fn client(secure: bool) -> reqwest::Result<&'static reqwest::Client> {
    static CLIENTS: [OnceLock<reqwest::Client>; 2] = [OnceLock::new(), OnceLock::new()];
    let cell = &CLIENTS[usize::from(secure)];
    if let Some(client) = cell.get() {
        return Ok(client);
    }
    let builder = reqwest::Client::builder()
        .user_agent(concat!("Poisk/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .no_proxy()
        // A connection doesn't outlive the runtime that made it.
        .pool_max_idle_per_host(0);
    let client = if secure { builder } else { builder.tls_certs_only([]) }.build()?;
    Ok(cell.get_or_init(|| client))
}
