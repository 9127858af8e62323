//! `ftp:` and `ftps:` (RFC 959, 2428, 3659, 4217). Transfers are passive, and paths start at the server's root.

mod listing;

use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::dialer::Dialer;
use super::names::{file_path, parameter};
use super::stat::{Plan, Stat};
use super::wire::{Wire, number, printable, words};
use super::{BUSY, busy, credentials, missing, refused, unexpected};
use crate::config::Login;
use crate::source::{Body, Failure, MAX_LIST, Reply, Request, list_too_long};

const MAX_ANSWER_LINES: usize = 1000;
/// Starts a command of Telnet, which the control connection speaks, unless it is doubled.
const IAC: u8 = 0xFF;

pub struct Ftp {
    wire: Wire,
    has_mlsd: bool,
    has_epsv: bool,
    /// A `REST` that no transfer followed may still be in force.
    may_restart: bool,
}

struct Answer {
    code: u16,
    /// The last one starts with the code.
    lines: Vec<Vec<u8>>,
}

impl Ftp {
    pub async fn open(dialer: &Dialer, login: Option<&Login>) -> Result<Self, Failure> {
        let mut ftp =
            Self { wire: dialer.connect().await?, has_mlsd: false, has_epsv: true, may_restart: false };
        let mut greeting = Answer::read(&mut ftp.wire).await?;
        // "Ready in a moment".
        while greeting.code == 120 {
            greeting = Answer::read(&mut ftp.wire).await?;
        }
        greeting.completed()?;
        if dialer.wants_tls(&ftp.wire) {
            let agreed = ftp.ask(&[b"AUTH TLS"]).await?.code == 234;
            dialer.upgrade(&mut ftp.wire, agreed).await?;
        }
        // Some servers keep TLS for those who have an account.
        ftp.log_in(login).await.inspect_err(|_| dialer.give_up_optional_tls())?;
        if ftp.wire.tls().is_some() {
            ftp.ask(&[b"PBSZ 0"]).await?;
            ftp.ask(&[b"PROT P"]).await?.completed()?;
        }
        let features = ftp.ask(&[b"FEAT"]).await?;
        ftp.has_mlsd = features.offers(b"MLST") || features.offers(b"MLSD");
        if features.offers(b"UTF8") {
            ftp.ask(&[b"OPTS UTF8 ON"]).await?;
        }
        ftp.ask(&[b"TYPE I"]).await?.completed()?;
        Ok(ftp)
    }

    async fn log_in(&mut self, login: Option<&Login>) -> Result<(), Failure> {
        let (user, password) = credentials(login);
        let mut answer = self.ask(&[b"USER ", user.as_bytes()]).await?;
        if answer.code == 331 {
            answer = self.ask(&[b"PASS ", password.as_bytes()]).await?;
        }
        match answer.code {
            200..300 => Ok(()),
            // Not in the RFC, but some servers say so of a wrong password.
            430 => Err(refused(login, &answer.text())),
            400..500 => Err(busy(login, &answer.text())),
            _ => Err(refused(login, &answer.text())),
        }
    }

    pub async fn fetch(&mut self, request: &Request<'_>) -> Result<Reply, Failure> {
        if let Some(address) = without_type_code(request.public_url.as_str()) {
            return Ok(Reply::new(301, Body::None).with_header("Location", address));
        }
        let path = file_path(request.url)?;
        let escaped = path.split(|&byte| byte == IAC).collect::<Vec<_>>().join(&[IAC, IAC][..]);
        match self.fetch_path(&escaped, request).await {
            // Many servers know nothing of Telnet.
            Err(Failure { status: 404, .. }) if escaped != path => self.fetch_path(&path, request).await,
            reply => reply,
        }
    }

    async fn fetch_path(&mut self, path: &[u8], request: &Request<'_>) -> Result<Reply, Failure> {
        if request.url.path().ends_with('/') {
            return self.list(path, request).await;
        }
        let size = self.ask(&[b"SIZE /", path]).await?;
        if size.code != 213 && self.enter(path).await? {
            return if request.lacks_slash() {
                Ok(request.redirect_to_folder())
            } else {
                self.list(path, request).await
            };
        }
        let time = self.ask(&[b"MDTM /", path]).await?;
        let stat = Stat { size: size.value().and_then(number), modified: time.value().and_then(parse_time) };
        let (start, length) = match stat.plan(request) {
            // A server may refuse both for a file that it would send, so only asking for that tells.
            Plan::Answer(reply) if size.code != 213 && time.code != 213 => {
                return self.transfer(&[b"RETR /", path], 0, 0, 404).await.and(Ok(reply));
            }
            Plan::Answer(reply) => return Ok(reply),
            Plan::Read { start, length } => (start, length),
        };
        let denied = if stat.size.is_some() { 403 } else { 404 };
        Ok(stat.reply(self.transfer(&[b"RETR /", path], start, length, denied).await?))
    }

    /// Whether there is such a folder.
    async fn enter(&mut self, path: &[u8]) -> Result<bool, Failure> {
        let answer = self.ask(&[b"CWD /", path]).await?;
        if answer.is_denial() { Ok(false) } else { answer.completed().map(|()| true) }
    }

    /// The folder is entered first, since `LIST` would take its name for a pattern or an option.
    async fn list(&mut self, path: &[u8], request: &Request<'_>) -> Result<Reply, Failure> {
        if !self.enter(path).await? {
            return Err(missing("folder"));
        }
        let command: &[u8] = if self.has_mlsd { b"MLSD" } else { b"LIST" };
        let text = self.transfer(&[command], 0, MAX_LIST, 403).await?;
        if text.len() == MAX_LIST {
            return Err(list_too_long());
        }
        Ok(Reply::list(listing::links(&text, self.has_mlsd, request.settings.follow_symlinks)))
    }

    /// At most `length` bytes from `start` on. `denied` is the status if the server won't give them.
    async fn transfer(
        &mut self,
        command: &[&[u8]],
        start: u64,
        length: usize,
        denied: u16,
    ) -> Result<Vec<u8>, Failure> {
        let port = self.passive_port().await?;
        // The address in a PASV answer is often wrong, and could be anyone's.
        let mut data = self.wire.connect_beside(port).await?;
        if (start > 0 || self.may_restart)
            && self.ask(&[format!("REST {start}").as_bytes()]).await?.code != 350
        {
            return Err(Failure::new(403, "the server gives no part of a file"));
        }
        let answer = self.ask(command).await?;
        self.may_restart = start > 0 && answer.code >= 200;
        match answer.code {
            125 | 150 => {}
            // Some servers start no transfer for an empty folder.
            226 | 250 => return Ok(Vec::new()),
            450 => return Err(Failure::new(BUSY, answer.failure())),
            _ if answer.is_denial() => return Err(Failure::new(denied, answer.failure())),
            _ => return Err(answer.failure()),
        }
        if let Some(tls) = self.wire.tls() {
            data.secure(tls.clone()).await?;
        }
        let bytes = data.up_to(length).await?;
        data.close().await;
        let end = Answer::read(&mut self.wire).await?;
        // A server complains when it is cut short.
        if bytes.len() < length {
            end.completed()?;
        }
        Ok(bytes)
    }

    async fn passive_port(&mut self) -> Result<u16, Failure> {
        if self.has_epsv {
            if let Some(port) = self.ask(&[b"EPSV"]).await?.port() {
                return Ok(port);
            }
            self.has_epsv = false;
        }
        let answer = self.ask(&[b"PASV"]).await?;
        answer.port().ok_or_else(|| answer.failure())
    }

    async fn ask(&mut self, command: &[&[u8]]) -> Result<Answer, Failure> {
        self.wire.send(command).await?;
        Answer::read(&mut self.wire).await
    }
}

impl Answer {
    async fn read(wire: &mut Wire) -> Result<Self, Failure> {
        let first = wire.line().await?;
        let code = first.get(..3).and_then(number).ok_or_else(|| unexpected(&printable(&first)))?;
        let mut lines = vec![first];
        let is_last = |line: &[u8]| {
            line.get(..3).and_then(number) == Some(code) && line.get(3).is_none_or(|&byte| byte == b' ')
        };
        while !is_last(&lines[lines.len() - 1]) {
            if lines.len() == MAX_ANSWER_LINES {
                return Err(unexpected("lines without end"));
            }
            lines.push(wire.line().await?);
        }
        Ok(Self { code, lines })
    }

    fn last_line(&self) -> &[u8] {
        self.lines.last().map_or(&[], |line| line)
    }

    fn text(&self) -> String {
        printable(self.last_line())
    }

    fn failure(&self) -> Failure {
        unexpected(&self.text())
    }

    fn completed(&self) -> Result<(), Failure> {
        if (200..300).contains(&self.code) { Ok(()) } else { Err(self.failure()) }
    }

    /// Whether it is about the name, rather than the session.
    fn is_denial(&self) -> bool {
        matches!(self.code, 501 | 550 | 553)
    }

    /// What `SIZE` or `MDTM` found.
    fn value(&self) -> Option<&[u8]> {
        words(self.last_line()).nth(1).filter(|_| self.code == 213)
    }

    fn offers(&self, feature: &[u8]) -> bool {
        self.lines.iter().filter_map(|line| words(line).next()).any(|name| name.eq_ignore_ascii_case(feature))
    }

    /// From `229 … (|||PORT|)` or `227 … (A,B,C,D,HIGH,LOW)`.
    fn port(&self) -> Option<u16> {
        let line = self.last_line();
        match self.code {
            229 => {
                let within = line.rsplit(|&byte| byte == b'(').next()?;
                number(within.split(|byte| Some(byte) == within.first()).nth(3)?)
            }
            227 => {
                let list = line.split(|byte| !byte.is_ascii_digit() && *byte != b',');
                let mut numbers = list.max_by_key(|run| run.len())?.split(|&byte| byte == b',').skip(4);
                Some(u16::from_be_bytes([number(numbers.next()?)?, number(numbers.next()?)?]))
            }
            _ => None,
        }
    }
}

/// `;type=` only says how to fetch, so the address without it names the same document.
fn without_type_code(address: &str) -> Option<&str> {
    let (rest, code) = parameter(address, "type")?;
    matches!(code, "a" | "i" | "d" | "A" | "I" | "D").then_some(rest)
}

/// `YYYYMMDDHHMMSS` in UTC, and perhaps a fraction of any length.
fn parse_time(text: &[u8]) -> Option<i128> {
    let text = &text[..text.len().min("YYYYMMDDHHMMSS.123456789".len())];
    let time = DateTime::strptime("%Y%m%d%H%M%S%.f", text).ok()?;
    Some(Offset::UTC.to_timestamp(time).ok()?.as_nanosecond())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn answer(script: &str) -> Result<Answer, Failure> {
        Wire::scripted(script.as_bytes(), async |wire| Answer::read(wire).await)
    }

    #[test]
    fn only_its_own_code_ends_a_long_answer() {
        let features =
            answer("211-Features:\r\n mlst type*;\r\n200 no end\r\n211-nor this\r\n211 End\r\n").unwrap();
        assert_eq!((features.code, features.lines.len()), (211, 5));
        assert!(features.offers(b"MLST") && !features.offers(b"UTF8"));
        assert!(answer(&"220-hello\r\n".repeat(MAX_ANSWER_LINES + 1)).is_err());
        assert!(answer("HTTP/1.1 400\r\n").is_err());
    }

    #[test]
    fn a_passive_answer_gives_only_its_port() {
        for (line, port) in [
            ("229 Entering Extended Passive Mode (|||6446|)", Some(6446)),
            ("229 ok (!!!21!).", Some(21)),
            ("227 Entering Passive Mode (10,0,0,9,19,137).", Some(5001)),
            ("227 =10,0,0,9,0,21", Some(21)),
            ("227 (10,0,0,9,256,1)", None),
            ("500 (|||6446|)", None),
        ] {
            assert_eq!(answer(&format!("{line}\r\n")).unwrap().port(), port, "{line}");
        }
    }

    #[test]
    fn a_time_may_have_a_fraction() {
        assert_eq!(parse_time(b"19700101000102"), Some(62_000_000_000));
        assert_eq!(parse_time(b"19700101000102.5"), Some(62_500_000_000));
        assert_eq!(parse_time(b"19700101000102.000000001999"), Some(62_000_000_001));
        assert_eq!(parse_time(b"19700101000060"), Some(59_000_000_000));
        assert_eq!(parse_time(b"19701301000000"), None);
    }

    proptest! {
        #![proptest_config(crate::fuzz::seeded(256))]

        #[test]
        fn any_answer_is_read_or_refused(script in "((227|229|213|2|é)[- (|,)0-9é]{0,20}\r?\n){0,3}") {
            if let Ok(answer) = answer(&script) {
                prop_assert!(answer.text().starts_with(&answer.code.to_string()) || answer.code < 100);
                prop_assert!(answer.port().is_none() || answer.value().is_none());
            }
        }
    }
}
