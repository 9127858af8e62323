//! A health check and Prometheus metrics, served on an address of their own.

mod metrics;
mod requests;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};

use super::page::failure;
use super::transport::{Error, http};
pub use metrics::Metrics;
pub use requests::Requests;

/// So that a check which hangs leaves one for the next.
const THREADS: usize = 2;

/// What is monitored.
pub trait Subject: Send + Sync {
    /// Adds its metrics. The error says why it is not healthy.
    fn report(&self, metrics: &mut Metrics) -> Result<(), String>;
}

/// Serves `/health` and `/metrics` on `HOST:PORT`, until SIGTERM or SIGINT.
pub fn serve(address: &str, subject: Arc<dyn Subject>) -> Result<http::Server, Error> {
    http::Server::with_threads(http::bind(address)?.0, Arc::new(Endpoints(subject)), THREADS)
}

struct Endpoints(Arc<dyn Subject>);

impl http::Handler for Endpoints {
    fn get(&self, request: &Parts, _: SocketAddr) -> Response {
        let mut metrics = Metrics::default();
        let response = match request.uri.path() {
            "/health" => match self.0.report(&mut metrics) {
                Ok(()) => super::Response::new(200, "text/plain", "ok\n"),
                Err(why) => failure(503, &why),
            },
            "/metrics" => {
                let is_healthy = self.0.report(&mut metrics).is_ok();
                metrics.gauge("poisk_healthy", "1 if /health answers 200, else 0.", i64::from(is_healthy));
                super::Response::new(200, "text/plain; version=0.0.4", metrics.into_text())
            }
            _ => failure(404, "This address has only /health and /metrics"),
        };
        response.into_response()
    }
}
