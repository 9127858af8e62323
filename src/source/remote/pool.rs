//! Sessions, kept for reuse. Logins take turns, so a wrong password is sent once a run.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use tokio::sync::{Mutex, Semaphore};

use super::dialer::Dialer;
use super::{BUSY, Session};
use crate::config::{Login, Secret};
use crate::source::http::Http;
use crate::source::{Failure, Reply, Request};

/// Only so many accounts keep their idle sessions, or a crawl of many hosts would run out of files.
const MAX_RECENT: usize = 32;

#[derive(Default)]
pub struct Pool {
    /// By origin.
    accounts: RefCell<HashMap<String, Vec<Rc<Account>>>>,
    /// Those that were used last, at the back.
    recent: RefCell<VecDeque<Rc<Account>>>,
}

/// What requests to one origin must have in common to share a session.
#[derive(PartialEq)]
struct Terms {
    login: Option<Login>,
    client_certificate: Option<Arc<Secret>>,
    authorities: Option<Arc<Secret>>,
    named_host: bool,
    read_timeout: Duration,
}

struct Account {
    terms: Terms,
    dialer: Dialer,
    /// One for each session that there may be.
    places: Semaphore,
    idle: RefCell<Vec<Open>>,
    /// Each session has a clone, which counts them.
    token: Rc<()>,
    /// Held while logging in.
    refusal: Mutex<Option<Failure>>,
}

struct Open {
    session: Session,
    has_served: bool,
    _token: Rc<()>,
}

impl Pool {
    pub async fn fetch(&self, http: &Http, request: &Request<'_>) -> Result<Reply, Failure> {
        let account = self.account(request);
        let answer = account.fetch(http, request).await;
        self.note_use(account);
        answer
    }

    fn note_use(&self, account: Rc<Account>) {
        let mut recent = self.recent.borrow_mut();
        recent.retain(|other| !Rc::ptr_eq(other, &account));
        recent.push_back(account);
        if recent.len() > MAX_RECENT
            && let Some(oldest) = recent.pop_front()
        {
            oldest.idle.take();
        }
    }

    fn account(&self, request: &Request) -> Rc<Account> {
        let settings = request.settings;
        let terms = Terms {
            login: request.login.cloned(),
            client_certificate: request.client_certificate().cloned(),
            authorities: settings.authorities.clone(),
            named_host: request.named_host,
            read_timeout: settings.read_timeout,
        };
        let mut accounts = self.accounts.borrow_mut();
        let accounts = accounts.entry(request.url.origin().to_owned()).or_default();
        if let Some(account) = accounts.iter().find(|account| account.terms == terms) {
            return Rc::clone(account);
        }
        Rc::clone(accounts.push_mut(Rc::new(Account {
            terms,
            dialer: Dialer::new(request),
            places: Semaphore::new(Session::limit(request.url.scheme())),
            idle: RefCell::default(),
            token: Rc::default(),
            refusal: Mutex::default(),
        })))
    }
}

impl Account {
    async fn fetch(&self, http: &Http, request: &Request<'_>) -> Result<Reply, Failure> {
        loop {
            let place = self.places.acquire().await.map_err(Failure::unavailable)?;
            let Some(mut open) = self.take(http, request).await? else {
                place.forget();
                continue;
            };
            let answer = request.in_time(open.session.fetch(http, &self.dialer, request)).await;
            match &answer {
                Ok(_) | Err(Failure { status: 403 | 404 | BUSY, .. }) => {
                    self.idle.borrow_mut().push(Open { has_served: true, ..open });
                }
                // Servers hang up on idle sessions, and on busy ones after so many commands.
                Err(Failure { status: 503, .. }) if open.has_served => continue,
                Err(_) => {}
            }
            return answer;
        }
    }

    /// An idle session or a new one. `None` if the server allows no more than there are.
    async fn take(&self, http: &Http, request: &Request<'_>) -> Result<Option<Open>, Failure> {
        let idle = || self.idle.borrow_mut().pop();
        if let Some(open) = idle() {
            return Ok(Some(open));
        }
        let mut refusal = self.refusal.lock().await;
        if let Some(open) = idle() {
            return Ok(Some(open));
        }
        if let Some(failure) = &*refusal {
            return Err(failure.clone());
        }
        match request.in_time(Box::pin(self.open(http, request))).await {
            Ok(session) => Ok(Some(Open { session, has_served: false, _token: Rc::clone(&self.token) })),
            Err(_) if Rc::strong_count(&self.token) > 1 => Ok(None),
            Err(failure) if failure.status == 401 => Err(refusal.insert(failure).clone()),
            Err(failure) => Err(failure),
        }
    }

    async fn open(&self, http: &Http, request: &Request<'_>) -> Result<Session, Failure> {
        let tried_tls = !self.dialer.has_given_up_tls();
        match Session::open(http, &self.dialer, request).await {
            Err(_) if tried_tls && self.dialer.has_given_up_tls() => {
                Session::open(http, &self.dialer, request).await
            }
            session => session,
        }
    }
}
