//! A form login: its cookies, logging in, and noticing that it has lapsed.
//!
//! A session's cookies are its own, so a public server on the same host never sees with them.

use std::sync::Arc;
use std::time::Instant;

use reqwest::cookie::{CookieStore, Jar};
use reqwest::header::{self, HeaderValue};
use reqwest::{Client, RequestBuilder};
use tokio::sync::Mutex;
use url::form_urlencoded::Serializer;

use super::form::Form;
use super::{Http, failure, prepare};
use crate::config::FormLogin;
use crate::source::{Body, Failure, Part, Reply, Request};
use crate::url::Url;

const MAX_REDIRECTS: usize = 10;
/// Another document's request may end even a new login, so one further try is not enough.
const MAX_TRIES: usize = 3;
const MAX_LOGIN_PAGE: usize = 4 << 20;

pub struct Session {
    pub login: Arc<FormLogin>,
    state: Mutex<State>,
}

enum State {
    Out,
    In(Arc<Pass>),
    /// It is not tried again in this run, lest the account be locked.
    Refused(Failure),
}

/// What one login gave.
struct Pass {
    cookies: Jar,
    since: Instant,
    /// Where the login form was met.
    entrances: Vec<Url>,
}

impl Session {
    pub fn new(login: Arc<FormLogin>) -> Self {
        Self { login, state: Mutex::new(State::Out) }
    }

    /// Never gives the login page in a document's place.
    pub async fn fetch(&self, http: &Http, request: &Request<'_>) -> Result<Reply, Failure> {
        let mut pass = self.pass(http, request, None).await?;
        for attempt in 1..=MAX_TRIES {
            let reply = pass.send(http, request, |client| prepare(client, request)).await?;
            // Some sites say that a login has lapsed with a 403, so only the second is believed.
            let is_doubtful = reply.status == 403 && attempt == 1;
            if !is_doubtful && !self.shows_lapse(&pass, request.url, &reply) {
                return Ok(reply);
            }
            if attempt < MAX_TRIES {
                pass = self.pass(http, request, Some(&pass)).await?;
            }
        }
        if pass.entrances.iter().chain(&self.login.action).any(|entrance| entrance == request.url) {
            return Err(Failure::new(403, "it is the login page"));
        }
        Err(Failure::new(401, "the site asks for a login even after one; check LoginForm and LoginField"))
    }

    /// The present login, or a new one if that is too old or is the one that has `lapsed`.
    async fn pass(
        &self,
        http: &Http,
        request: &Request<'_>,
        lapsed: Option<&Arc<Pass>>,
    ) -> Result<Arc<Pass>, Failure> {
        let mut state = self.state.lock().await;
        let is_good = |pass: &Arc<Pass>| {
            self.login.max_age.is_none_or(|age| pass.since.elapsed() < age)
                && lapsed.is_none_or(|lapsed| !Arc::ptr_eq(lapsed, pass))
        };
        match &*state {
            State::In(pass) if is_good(pass) => return Ok(Arc::clone(pass)),
            State::Refused(failure) => return Err(failure.clone()),
            State::In(_) | State::Out => {}
        }
        let pass = self.log_in(http, request).await.map(Arc::new);
        *state = match &pass {
            Ok(pass) => State::In(Arc::clone(pass)),
            Err(failure) if failure.status == 401 => State::Refused(failure.clone()),
            Err(_) => State::Out,
        };
        pass
    }

    async fn log_in(&self, http: &Http, document: &Request<'_>) -> Result<Pass, Failure> {
        let login = &*self.login;
        let action = login.action.as_ref().ok_or_else(|| Failure::unavailable("there is no LoginForm"))?;
        let mut pass = Pass { cookies: Jar::default(), since: Instant::now(), entrances: Vec::new() };
        let hidden = self.visit_pages(http, document, &mut pass).await?;
        let fields = self.encoded_fields(&hidden);
        let (target, body) = if login.uses_get {
            (with_query(action, &fields)?, None)
        } else {
            (action.clone(), Some(fields))
        };
        let (url, reply) = self.browse(http, document, &pass, target, body).await?;
        match reply.status {
            408 | 429 | 500.. => {
                Err(Failure::unavailable(format!("the login at {action} failed with {}", reply.status)))
            }
            // The page that a good login leads to may well be missing or forbidden.
            400.. if url.path() == action.path() => Err(refused(action)),
            _ if self.shows_lapse(&pass, &url, &reply) => Err(refused(action)),
            _ => Ok(pass),
        }
    }

    /// Returns the hidden fields of the login form, if a page has it.
    async fn visit_pages(
        &self,
        http: &Http,
        document: &Request<'_>,
        pass: &mut Pass,
    ) -> Result<Vec<(String, String)>, Failure> {
        let login = &*self.login;
        // Asked for without a login, a document mostly leads to the form; else the form's own address shows it.
        let guesses = [document.url].into_iter().chain(login.action.iter().filter(|_| !login.uses_get));
        let pages: Vec<&Url> =
            if login.pages.is_empty() { guesses.collect() } else { login.pages.iter().collect() };
        let mut hidden = Vec::new();
        for page in pages {
            let (url, reply) = self.browse(http, document, pass, page.clone(), None).await?;
            let Some(form) = Form::find(login, &url, &reply) else { continue };
            hidden = form.hidden;
            if url != *page {
                pass.entrances.extend(url.join(url.path()));
            } else if url != *document.url {
                pass.entrances.push(url);
            }
            if login.pages.is_empty() {
                break;
            }
        }
        Ok(hidden)
    }

    fn encoded_fields(&self, hidden: &[(String, String)]) -> String {
        let own = self.login.fields.iter().map(|(name, value)| (&**name, value.expose()));
        let hidden = hidden.iter().filter(|(name, _)| !own.clone().any(|(given, _)| given == name));
        Serializer::new(String::new()).extend_pairs(hidden).extend_pairs(own.clone()).finish()
    }

    /// Gets a page, or posts `form` to it, and follows redirects among the sites that the operator named.
    async fn browse(
        &self,
        http: &Http,
        document: &Request<'_>,
        pass: &Pass,
        mut url: Url,
        mut form: Option<String>,
    ) -> Result<(Url, Reply), Failure> {
        for _ in 0..MAX_REDIRECTS {
            let is_home = url.origin() == document.url.origin();
            let request = Request {
                url: &url,
                part: Part::Whole,
                limit: MAX_LOGIN_PAGE,
                held: None,
                reader: None,
                login: document.login.filter(|_| is_home),
                with_credentials: is_home,
                named_host: document.named_host || !is_home,
                ..*document
            };
            let build = |client: &Client| match &form {
                Some(form) => posting(prepare(client, &request), pass.entrances.last().unwrap_or(&url), form),
                None => prepare(client, &request),
            };
            let reply = pass.send(http, &request, build).await?;
            let mut named = self.login.pages.iter().chain(&self.login.action).chain([document.url]);
            let Some(next) =
                redirect(&url, &reply).filter(|next| named.any(|it| it.origin() == next.origin()))
            else {
                return Ok((url, reply));
            };
            form = form.filter(|_| reply.status >= 307 && next.origin() == url.origin());
            url = next;
        }
        Err(Failure::unavailable("the login redirects without end"))
    }

    fn shows_lapse(&self, pass: &Pass, url: &Url, reply: &Reply) -> bool {
        let has_sign = |text: &str| self.login.lapsed.as_ref().is_some_and(|sign| sign.matches(text));
        match (redirect(url, reply), &reply.body) {
            (Some(target), _) => self.is_entrance(pass, &target) || has_sign(target.as_str()),
            (None, Body::Bytes(page)) => {
                Form::find(&self.login, url, reply).is_some()
                    || (self.login.lapsed.is_some() && has_sign(&String::from_utf8_lossy(page)))
            }
            (None, _) => reply.status == 401,
        }
    }

    /// Further parameters, such as the page to return to, don't make it another page.
    fn is_entrance(&self, pass: &Pass, url: &Url) -> bool {
        let parameters = |url: &Url| {
            url.query().unwrap_or_default().split_terminator('&').map(String::from).collect::<Vec<_>>()
        };
        pass.entrances.iter().chain(&self.login.action).any(|entrance| {
            (entrance.origin(), entrance.path()) == (url.origin(), url.path())
                && parameters(entrance).iter().all(|it| parameters(url).contains(it))
        })
    }
}

impl Pass {
    async fn send(
        &self,
        http: &Http,
        request: &Request<'_>,
        build: impl FnOnce(&Client) -> RequestBuilder,
    ) -> Result<Reply, Failure> {
        let client = http.client(request, false)?;
        let mut message = build(&client).build().map_err(failure)?;
        let url = message.url().clone();
        if message.body().is_some() {
            *message.method_mut() = reqwest::Method::POST;
        }
        // Each page is looked at for the login form before it is parsed.
        message.headers_mut().insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        message.headers_mut().extend(self.cookies.cookies(&url).map(|cookies| (header::COOKIE, cookies)));
        let response = client.execute(message).await.map_err(failure)?;
        self.cookies.set_cookies(&mut response.headers().get_all(header::SET_COOKIE).iter(), &url);
        http.receive(response, request).await.map_err(failure)
    }
}

/// Sites check where a form came from.
fn posting(builder: RequestBuilder, page: &Url, form: &str) -> RequestBuilder {
    let builder = builder.header(header::ORIGIN, page.origin()).header(header::REFERER, page.as_str());
    builder.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded").body(form.to_owned())
}

fn with_query(action: &Url, fields: &str) -> Result<Url, Failure> {
    let query = action.query().map_or_else(|| format!("?{fields}"), |own| format!("?{own}&{fields}"));
    action.join(&query).map_err(|error| Failure::unavailable(format!("the login can't be sent: {error}")))
}

fn redirect(url: &Url, reply: &Reply) -> Option<Url> {
    url.join(reply.header("Location").filter(|_| (301..=308).contains(&reply.status))?).ok()
}

fn refused(action: &Url) -> Failure {
    Failure::new(401, format!("the login at {action} was refused; check LoginField"))
}
