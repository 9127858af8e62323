//! Requests to a cluster, through whichever of its listed hosts answers. All can be repeated safely.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::cause::innermost;
use crate::config::IndexAddr;
use crate::index::error::{Error, Result};

const CONNECT_TIME: Duration = Duration::from_secs(1);
/// Longer than the minute for which OpenSearch itself waits for a shard.
const USUAL_TIME: Duration = Duration::from_secs(90);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// How long a writer waits for a cluster that says it is busy, and for one that says nothing.
const BUSY_PATIENCE: Duration = Duration::from_secs(300);
const SILENT_PATIENCE: Duration = Duration::from_secs(5);

pub struct Cluster {
    pub address: IndexAddr,
    client: reqwest::Client,
    /// The host that answered last. It starts at random, which spreads many processes over the hosts.
    preferred: AtomicUsize,
}

/// One request.
pub struct Call {
    method: Method,
    path: String,
    /// JSON, or lines of it.
    body: Vec<u8>,
    /// For each host.
    time: Duration,
}

impl Call {
    fn new(method: Method, path: String, body: Vec<u8>) -> Self {
        Self { method, path, body, time: USUAL_TIME }
    }

    pub fn get(path: String) -> Self {
        Self::new(Method::GET, path, Vec::new())
    }

    pub fn delete(path: String) -> Self {
        Self::new(Method::DELETE, path, Vec::new())
    }

    pub fn put(path: String, body: &Value) -> Self {
        Self::new(Method::PUT, path, body.to_string().into())
    }

    pub fn post(path: String, body: impl Into<Vec<u8>>) -> Self {
        Self::new(Method::POST, path, body.into())
    }

    pub fn within(self, time: Duration) -> Self {
        Self { time, ..self }
    }
}

pub struct Reply {
    pub status: u16,
    body: Vec<u8>,
}

impl Reply {
    /// The `error` of a reply that has one.
    pub fn error(&self) -> Value {
        serde_json::from_slice::<Value>(&self.body)
            .ok()
            .and_then(|it| it.get("error").cloned())
            .unwrap_or_default()
    }
}

/// Whether the same request may well succeed later, or on another host. A node that leaves the cluster
/// in the middle of a request gives 500.
pub fn is_passing(status: u16) -> bool {
    matches!(status, 429 | 500 | 502..=504)
}

impl Cluster {
    /// Opens no connection.
    pub fn new(address: &IndexAddr) -> Result<Self> {
        let builder = reqwest::Client::builder()
            .user_agent(concat!("Poisk/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy()
            .connect_timeout(CONNECT_TIME);
        // Plain HTTP is spared the loading of the system's certificates.
        let client = if address.is_secure { builder } else { builder.tls_certs_only([]) }.build();
        let client = client.map_err(|error| Error::Engine(innermost(&error).to_string()))?;
        let preferred = fastrand::usize(..address.hosts.len()).into();
        Ok(Self { address: address.clone(), client, preferred })
    }

    /// Tries each host once. A reply that [`is_passing`] is returned only if none has a better one.
    pub async fn send(&self, call: &Call) -> Result<Reply> {
        let (hosts, first) = (&self.address.hosts, self.preferred.load(Ordering::Relaxed));
        let (mut busy, mut causes) = (None, Vec::new());
        for number in (first..hosts.len()).chain(0..first) {
            match self.send_to(&hosts[number], call).await {
                Ok(reply) if is_passing(reply.status) => busy = Some(reply),
                Ok(reply) => {
                    self.preferred.store(number, Ordering::Relaxed);
                    return Ok(reply);
                }
                Err(error) => causes.push(format!("{}: {}", hosts[number], innermost(&error.without_url()))),
            }
        }
        busy.ok_or_else(|| self.unavailable(causes.join("; ")))
    }

    /// As [`Self::send`], but waits out a passing failure.
    pub async fn insist(&self, call: &Call) -> Result<Reply> {
        let mut pauses = Pauses::default();
        loop {
            let reply = self.send(call).await;
            let patience = match &reply {
                Ok(reply) if is_passing(reply.status) => BUSY_PATIENCE,
                Ok(_) => return reply,
                Err(_) => SILENT_PATIENCE,
            };
            if !pauses.pause_within(patience).await {
                return reply;
            }
        }
    }

    /// Insists on success.
    pub async fn run(&self, call: Call) -> Result<Value> {
        self.read(&self.insist(&call).await?)
    }

    /// The body of a reply that tells of success.
    pub fn read<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T> {
        if !(200..300).contains(&reply.status) {
            return Err(self.failure(reply.status, &reply.error()));
        }
        serde_json::from_slice(&reply.body)
            .map_err(|error| self.refused(format!("its answer is not OpenSearch's: {error}")))
    }

    /// What a status and an `error` object mean.
    pub fn failure(&self, status: u16, error: &Value) -> Error {
        let cause = error["root_cause"].get(0).unwrap_or(error);
        let text = |key: &str| cause[key].as_str().map(|text| format!(", {}", text.escape_debug()));
        let cause =
            format!("status {status}{}", ["type", "reason"].into_iter().flat_map(text).collect::<String>());
        match status {
            _ if is_passing(status) => self.unavailable(cause),
            401 | 403 => self.refused(format!("{cause}; check the login in IndexAddr, and its rights")),
            _ => self.refused(cause),
        }
    }

    pub fn unavailable(&self, cause: String) -> Error {
        Error::Unavailable { address: self.address.to_string(), cause }
    }

    fn refused(&self, cause: String) -> Error {
        Error::Refused { address: self.address.to_string(), cause }
    }

    async fn send_to(&self, host: &str, call: &Call) -> reqwest::Result<Reply> {
        let scheme = if self.address.is_secure { "https" } else { "http" };
        let mut request =
            self.client.request(call.method.clone(), format!("{scheme}://{host}/{}", call.path));
        if let Some(login) = &self.address.login {
            request = request.basic_auth(&login.user, Some(login.password.expose()));
        }
        if !call.body.is_empty() {
            request =
                request.header(reqwest::header::CONTENT_TYPE, "application/json").body(call.body.clone());
        }
        let response = request.timeout(call.time).send().await?;
        Ok(Reply { status: response.status().as_u16(), body: response.bytes().await?.into() })
    }
}

/// Pauses that double. They vary at random, so that several indexers don't come back together.
#[derive(Default)]
pub struct Pauses {
    since: Option<Instant>,
    last: Duration,
}

impl Pauses {
    /// Pauses and says so, unless it has waited long enough for a busy cluster.
    pub async fn pause(&mut self) -> bool {
        self.pause_within(BUSY_PATIENCE).await
    }

    pub async fn pause_briefly(&mut self) -> bool {
        self.pause_within(SILENT_PATIENCE).await
    }

    async fn pause_within(&mut self, patience: Duration) -> bool {
        let goes_on = self.since.get_or_insert_with(Instant::now).elapsed() < patience;
        if goes_on {
            self.last = (self.last * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
            tokio::time::sleep(self.last.mul_f32(0.5 + fastrand::f32() / 2.0)).await;
        }
        goes_on
    }
}
