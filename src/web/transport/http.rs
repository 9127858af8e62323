//! The program's own HTTP server.

use std::io;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{ConnectInfo, Request};
use axum::handler::HandlerWithoutStateExt;
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use socket2::SockRef;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinHandle;

use super::connection::Connections;
use super::front::{self, Front};
use super::relief::Relief;
use super::{Error, PATIENCE, message, tracker};
use crate::web::{self, assets};

/// What answers a server's GET and HEAD requests. It may block, but may drive a runtime of its own only
/// within [`tokio::task::block_in_place`].
pub trait Handler: Send + Sync {
    fn get(&self, request: &Parts, visitor: SocketAddr) -> Response;
}

/// A running server. Dropping it stops it at once.
pub struct Server {
    runtime: Runtime,
    serving: JoinHandle<io::Result<()>>,
}

/// Binds `HOST:PORT`, and tells the address that this came to.
pub fn bind(address: &str) -> Result<(TcpListener, SocketAddr), Error> {
    let bound = TcpListener::bind(address).and_then(|socket| {
        // The usual backlog of 128 makes a burst of visitors wait a second. The system caps this one.
        SockRef::from(&socket).listen(i32::MAX)?;
        socket.local_addr().map(|at| (socket, at))
    });
    bound.map_err(|source| Error::Listen { address: address.into(), source })
}

/// Whether a request is for localhost, an IP address or `own_name`. Any web site can point a name of
/// its own at 127.0.0.1, and would then be let read the answers.
pub fn names_this_host(headers: &HeaderMap, own_name: Option<&str>) -> bool {
    let Some(host) = headers.get(header::HOST) else { return true };
    Authority::try_from(host.as_bytes()).is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        own_name.into_iter().chain(["localhost"]).any(|own| name.eq_ignore_ascii_case(own))
            || name.parse::<IpAddr>().is_ok()
    })
}

impl Server {
    pub fn start(listener: TcpListener, handler: Arc<dyn Handler>) -> Result<Self, Error> {
        Self::with_threads(listener, handler, front::concurrency())
    }

    /// A thread reads a request, answers it and sends the reply.
    pub fn with_threads(
        listener: TcpListener,
        handler: Arc<dyn Handler>,
        threads: usize,
    ) -> Result<Self, Error> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(threads).max_blocking_threads(threads).enable_all().build();
        let runtime = runtime.map_err(Error::Start)?;
        let serving = runtime.block_on(async { spawn(listener, handler) }).map_err(Error::Start)?;
        Ok(Self { runtime, serving })
    }

    /// Returns after SIGTERM or SIGINT, once the requests in hand are answered.
    pub fn wait(self) -> Result<(), Error> {
        let served = self.runtime.block_on(self.serving).map_err(io::Error::from);
        tracker::finish();
        served.flatten().map_err(Error::Start)
    }
}

/// Catches SIGTERM and SIGINT from now on, and ends at the first.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

fn spawn(listener: TcpListener, handler: Arc<dyn Handler>) -> io::Result<JoinHandle<io::Result<()>>> {
    let (stop, relief) = (stop_signal()?, Arc::new(Relief::start()?));
    listener.set_nonblocking(true)?;
    let connections = Connections { listener: listener.try_into()?, patience: PATIENCE };
    let connections = connections.tap_io(|connection| drop(connection.stream.set_nodelay(true)));
    let answer = move |ConnectInfo(visitor), request| async move {
        relief.cover(|| handle(&*handler, request, visitor))
    };
    let service = answer.into_make_service_with_connect_info::<SocketAddr>();
    Ok(tokio::spawn(axum::serve(connections, service).with_graceful_shutdown(stop).into_future()))
}

fn handle(handler: &dyn Handler, request: Request, visitor: SocketAddr) -> Response {
    let (request, _) = request.into_parts();
    if request.method != Method::GET && request.method != Method::HEAD {
        return (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "GET, HEAD")]).into_response();
    }
    handler.get(&request, visitor)
}

impl Handler for Front {
    fn get(&self, request: &Parts, visitor: SocketAddr) -> Response {
        if let Some(asset) =
            request.uri.path().strip_prefix('/').and_then(|name| assets::find(name.as_bytes()))
        {
            return asset.into_response();
        }
        let target = request.uri.path_and_query().map_or("/", |target| target.as_str());
        let headers = request.headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()));
        self.respond(message::variables(target.as_bytes(), headers, Some(visitor.ip()))).into_response()
    }
}

impl IntoResponse for web::Response {
    fn into_response(mut self) -> Response {
        let mut response = message::status(&self).into_response();
        for (name, value) in &self.headers {
            add_header(&mut response, name, value.as_bytes());
        }
        // Under `ResultContentType none` a template may print a CGI head of its own.
        if self.headers.is_empty()
            && let Ok(httparse::Status::Complete((length, headers))) =
                httparse::parse_headers(&self.body, &mut [httparse::EMPTY_HEADER; 32])
        {
            headers.iter().for_each(|header| add_header(&mut response, header.name, header.value));
            self.body.drain(..length);
        }
        response.map(|_| Body::from(self.body))
    }
}

fn add_header(response: &mut Response, name: &str, value: &[u8]) {
    if name.eq_ignore_ascii_case("Status") {
        let status = value.get(..3).and_then(|digits| StatusCode::from_bytes(digits).ok());
        *response.status_mut() = status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    } else if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::from_bytes(value)) {
        response.headers_mut().append(name, value);
    }
}
