//! Connections to one server: its addresses, and whether and how they are encrypted.

use std::cell::{Cell, OnceCell};
use std::error::Error;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use rustls_platform_verifier::Verifier;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::ClientConfig;
use tokio_rustls::rustls::client::Resumption;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};

use super::wire::{Tls, Wire};
use crate::config::Secret;
use crate::source::reach::{PrivateHost, is_public};
use crate::source::{Failure, Request};
use crate::url::Scheme;

pub struct Dialer {
    /// Without the brackets of an IPv6 address.
    host: String,
    port: u16,
    named_host: bool,
    pub timeout: Duration,
    starts_with_tls: bool,
    has_password: bool,
    client_certificate: Option<Arc<Secret>>,
    authorities: Option<Arc<Secret>>,
    /// Loading the system's roots is slow, and fails where there are none.
    config: OnceCell<Result<ClientConfig, Failure>>,
    upgrade: Cell<Upgrade>,
}

/// What is known of the server's STARTTLS.
#[derive(Clone, Copy, PartialEq)]
enum Upgrade {
    Unseen,
    Offered,
    /// It failed, and there is no password to protect.
    GivenUp,
}

impl Dialer {
    pub fn new(request: &Request) -> Self {
        use Scheme::*;
        Self {
            host: request.url.host().trim_matches(['[', ']']).to_owned(),
            port: request.url.port(),
            named_host: request.named_host,
            timeout: request.settings.read_timeout,
            starts_with_tls: matches!(request.url.scheme(), Ftps | Nntps | Pop3s | Imaps),
            has_password: request.login.is_some(),
            client_certificate: request.client_certificate().cloned(),
            authorities: request.settings.authorities.clone(),
            config: OnceCell::new(),
            upgrade: Cell::new(Upgrade::Unseen),
        }
    }

    pub async fn connect(&self) -> Result<Wire, Failure> {
        let mut wire = Wire::connect(&self.addresses().await?[..], self.timeout).await?;
        if self.starts_with_tls {
            wire.secure(self.tls()?).await?;
        }
        Ok(wire)
    }

    /// `HOST:PORT`, for a client that connects by itself.
    pub async fn checked_authority(&self) -> Result<String, Failure> {
        if self.named_host && !self.host.contains(':') {
            return Ok(format!("{}:{}", self.host, self.port));
        }
        Ok(self.addresses().await?[0].to_string())
    }

    /// At least one.
    async fn addresses(&self) -> Result<Vec<SocketAddr>, Failure> {
        let all = tokio::net::lookup_host((&*self.host, self.port)).await.map_err(Failure::unavailable)?;
        let allowed: Vec<_> = all.filter(|address| self.named_host || is_public(address.ip())).collect();
        if allowed.is_empty() {
            return Err(Failure::unavailable(PrivateHost(self.host.clone())));
        }
        Ok(allowed)
    }

    /// Whether to ask for TLS on `wire`.
    pub fn wants_tls(&self, wire: &Wire) -> bool {
        wire.tls().is_none() && !self.has_given_up_tls()
    }

    pub fn has_given_up_tls(&self) -> bool {
        self.upgrade.get() == Upgrade::GivenUp
    }

    /// Has later connections do without STARTTLS, unless there is a password.
    pub fn give_up_optional_tls(&self) {
        if self.upgrade.get() == Upgrade::Offered && !self.has_password {
            self.upgrade.set(Upgrade::GivenUp);
        }
    }

    /// Starts TLS if the server has `agreed` to. Once it has, it gets no password without.
    pub async fn upgrade(&self, wire: &mut Wire, agreed: bool) -> Result<(), Failure> {
        if !agreed {
            return match self.upgrade.get() {
                Upgrade::Offered if self.has_password => {
                    Err(Failure::unavailable("the server no longer offers TLS, so the password is not sent"))
                }
                _ => Ok(()),
            };
        }
        self.upgrade.set(Upgrade::Offered);
        let secured = async { wire.secure(self.tls()?).await }.await;
        secured.inspect_err(|_| self.give_up_optional_tls())
    }

    fn tls(&self) -> Result<Tls, Failure> {
        let configure = || self.configure().map_err(|error| Failure::unavailable(format!("TLS: {error}")));
        let mut config = self.config.get_or_init(configure).clone()?;
        // FTP servers want a transfer to resume the TLS session of its own control connection.
        config.resumption = Resumption::default();
        let name = ServerName::try_from(self.host.clone()).map_err(Failure::unavailable)?;
        Ok(Tls { connector: TlsConnector::from(Arc::new(config)), name })
    }

    fn configure(&self) -> Result<ClientConfig, Box<dyn Error>> {
        let certificates = |pem: &Secret| -> Result<Vec<_>, _> {
            CertificateDer::pem_slice_iter(pem.expose().as_bytes()).collect()
        };
        let provider = Arc::new(aws_lc_rs::default_provider());
        let authorities = self.authorities.as_deref().map(certificates).transpose()?.unwrap_or_default();
        let verifier = Verifier::new_with_extra_roots(authorities, Arc::clone(&provider))?;
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let Some(pem) = &self.client_certificate else { return Ok(builder.with_no_client_auth()) };
        let key = PrivateKeyDer::from_pem_slice(pem.expose().as_bytes())?;
        Ok(builder.with_client_auth_cert(certificates(pem)?, key)?)
    }
}
