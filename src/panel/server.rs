//! Starts the panel, and the public search page beside it.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{ConnectInfo, Request};
use axum::handler::HandlerWithoutStateExt;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use tokio::signal::unix::{SignalKind, signal};
use url::Url;

use super::jobs::Jobs;
use super::password::{Password, State};
use super::sessions::Sessions;
use super::{Error, Panel, gate, indexer_conf, link, schedule};
use crate::setup;
use crate::web::page::failure;
use crate::web::transport::{Connections, Front, http};

const DEFAULT_LISTEN: &str = "127.0.0.1:8081";
/// Long enough to send a file.
const PATIENCE: Duration = Duration::from_mins(5);
const PAGES_AT_ONCE: usize = 32;

/// What the command line says.
pub struct Options {
    pub dir: PathBuf,
    pub listen: Option<String>,
    /// Where a proxy offers the panel.
    pub url: Option<String>,
    /// `HOST:PORT` to serve the public page on, or the address where it is served already.
    pub search: Option<String>,
}

impl Options {
    fn listen(&self) -> &str {
        self.listen.as_deref().unwrap_or(DEFAULT_LISTEN)
    }

    fn public_url(&self) -> Result<Option<Url>, Error> {
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.password().or(url.query()).or(url.fragment()).is_none()
        };
        let parse =
            |text: &String| Url::parse(&format!("{}/", text.trim_end_matches('/'))).ok().filter(is_plain);
        self.url.as_ref().map(|text| parse(text).ok_or(Error::BadUrl)).transpose()
    }
}

/// A panel that listens, but doesn't answer yet.
pub struct Server {
    panel: Arc<Panel>,
    listener: TcpListener,
    _search: Option<http::Server>,
    /// What the operator is to be told.
    pub greeting: String,
}

impl Server {
    /// Writes a set-up into the folder if it has none.
    pub fn bind(options: &Options) -> Result<Self, Error> {
        let public_url = options.public_url()?;
        let (listener, address) = http::bind(options.listen())?;
        let mut greeting = String::new();
        if !indexer_conf(&options.dir).exists() {
            setup::init_without_site(&options.dir)?;
            greeting += &format!("Poisk is set up in {}.\n", options.dir.display());
        }
        let dir = options.dir.canonicalize()?;
        let (search, search_url) = match serve_search(&dir, options.search.as_deref()) {
            Err(error) if options.search.is_none() => {
                greeting += &format!("The search page is not served: {error}; see --search.\n");
                (None, None)
            }
            served => served.map(|(server, url)| (server, Some(url)))?,
        };
        let url = public_url.as_ref().map_or_else(|| local_url(address), Url::to_string);
        greeting.extend(search_url.iter().map(|url| format!("Search page:   {url}\n")));
        greeting += &format!("Control panel: {url}\n");
        if !address.ip().is_loopback() && !url.starts_with("https:") {
            greeting +=
                "Its password will cross the network in the clear; put it behind a TLS proxy, with --url.\n";
        }
        let password = Password::of(&dir);
        if !matches!(password.state()?, State::Set(_)) {
            greeting += &invitation(&password, &url)?;
        }
        let sessions = Sessions::new(address.port());
        let (throttle, editing) = (Mutex::default(), Mutex::default());
        let jobs = Jobs::new(indexer_conf(&dir))?;
        let (engines, indexes) = Default::default();
        let panel = Panel {
            jobs,
            dir,
            public_url,
            search_url,
            password,
            sessions,
            throttle,
            editing,
            engines,
            indexes,
        };
        Ok(Self { panel: panel.into(), listener, _search: search, greeting })
    }

    /// Returns after SIGTERM or SIGINT, once its runs have stopped.
    pub fn run(self) -> Result<(), Error> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).max_blocking_threads(PAGES_AT_ONCE).enable_all().build()?;
        let served = runtime.block_on(serve(self.panel.clone(), self.listener));
        // It waits for the pages in hand, one of which may still start a job.
        runtime.shutdown_timeout(PATIENCE);
        self.panel.jobs.stop_all();
        served
    }
}

async fn serve(panel: Arc<Panel>, listener: TcpListener) -> Result<(), Error> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    tokio::spawn(schedule::keep(panel.clone()));
    listener.set_nonblocking(true)?;
    let connections = Connections { listener: listener.try_into()?, patience: PATIENCE };
    let connections = connections.tap_io(|connection| drop(connection.stream.set_nodelay(true)));
    let answer = move |ConnectInfo(peer): ConnectInfo<SocketAddr>, request: Request| async move {
        let answered = gate::answer(panel, peer.ip(), request).await;
        // The panic hook has logged the cause.
        answered.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    };
    tokio::select! {
        served = axum::serve(connections, answer.into_make_service_with_connect_info::<SocketAddr>()) => served?,
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    Ok(())
}

/// Forgets the password, which logs everyone out, and returns what the operator is to be told.
pub fn reset_password(options: &Options) -> Result<String, Error> {
    if !indexer_conf(&options.dir).exists() {
        return Err(Error::NotSetUp(options.dir.clone()));
    }
    let local =
        || options.listen().parse().map_or_else(|_| format!("http://{}/", options.listen()), local_url);
    invitation(&Password::of(&options.dir), &options.public_url()?.map_or_else(local, String::from))
}

fn invitation(password: &Password, panel_url: &str) -> Result<String, Error> {
    let page = link("welcome", &[("key", &password.invite()?)]);
    Ok(format!(
        "Choose the panel's password at this link, which works once, within a day:\n  {panel_url}{page}\n"
    ))
}

fn local_url(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}/")
}

/// The public page has a port of its own, so that no script of a template can act in the panel.
fn serve_search(dir: &Path, place: Option<&str>) -> Result<(Option<http::Server>, String), Error> {
    if let Some(url) = place.filter(|place| place.contains("://")) {
        return Ok((None, url.into()));
    }
    let (listener, address) = http::bind(place.unwrap_or(setup::DEFAULT_LISTEN))?;
    let page = SearchPage { front: Front::in_folder(dir.into()), is_private: place.is_none() };
    Ok((Some(http::Server::start(listener, Arc::new(page))?), local_url(address)))
}

struct SearchPage {
    front: Front,
    /// Nobody asked for it, so it is for this machine alone.
    is_private: bool,
}

impl http::Handler for SearchPage {
    fn get(&self, request: &Parts, visitor: SocketAddr) -> Response {
        if self.is_private && !http::names_this_host(&request.headers, None) {
            return failure(403, "Open this page as localhost, or start the panel with --search")
                .into_response();
        }
        self.front.get(request, visitor)
    }
}
