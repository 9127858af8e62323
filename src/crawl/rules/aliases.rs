//! Where a public URL is fetched from.

use percent_encoding::percent_decode_str;

use super::{Server, naming};
use crate::config::{Config, Fillable, Login, Origin, Pattern, Piece, ServerKind};
use crate::shell::{self, Limits};
use crate::source::Failure;
use crate::url::Url;

/// The address that an alias gives, or the public URL itself.
#[derive(Clone, Debug)]
pub struct Target<'a> {
    pub url: Url,
    /// The `user:password@` of an alias.
    pub login: Option<Login>,
    pub rule: Option<&'a Origin>,
    /// The alias itself spells the host, which no link can then choose.
    pub names_host: bool,
}

/// An alias's result, and what it would be if the URL's own text were harmless.
struct Rewritten {
    text: String,
    skeleton: String,
    names_host: bool,
}

impl<'a> Target<'a> {
    fn parse(config: &Config, text: &str, rule: Option<&'a Origin>) -> Result<Self, Failure> {
        let (text, login) = Login::take_from(text);
        let url = config
            .url(&text)
            .map_err(|error| Failure::unavailable(format!("its alias {text:?} can't be used: {error}")))?;
        Ok(Self { url, login, rule, names_host: false })
    }
}

/// The alias on the server's own line, which comes before all others.
pub fn by_server<'a>(config: &Config, server: &Server<'a>, url: &Url) -> Option<Result<Target<'a>, Failure>> {
    let to = server.line.alias.as_ref()?;
    let rewritten = match &server.line.kind {
        ServerKind::Url { .. } => Rewritten::append(to, &url.as_str()[server.name.len()..]),
        ServerKind::Realm(pattern) => Rewritten::fill(to, pattern, url)?,
        ServerKind::Subnet(_) => return None,
    };
    Some(rewritten.into_target(config, &server.line.origin))
}

/// What `AliasProg` prints, if anything. It blocks.
pub fn by_program(
    config: &Config,
    line: &Fillable,
    server: &Server,
    url: &Url,
) -> Option<Result<Target<'static>, Failure>> {
    let mut command = shell::command(line, |piece| match piece {
        Piece::Number(1) => url.as_str(),
        Piece::Variable(name) if name.eq_ignore_ascii_case("URL") => url.as_str(),
        _ => "",
    });
    let limits = Limits { time: server.settings.doc_timeout, output: 64 << 10 };
    let output = match shell::run(&mut command, &[], limits) {
        Ok(output) => output.bytes,
        Err(error) => return Some(Err(Failure::unavailable(format!("AliasProg {error}")))),
    };
    let output = String::from_utf8_lossy(&output);
    let text = output.lines().next().map(str::trim).filter(|text| !text.is_empty())?;
    // The program's own `..` can't be told from one that it copied out of the URL.
    if climbs(text) > 0 && percent_decode_str(url.as_str()).decode_utf8_lossy().contains("..") {
        return Some(Err(Failure::new(403, "it would leave the target of AliasProg")));
    }
    let is_copied = |host: &str| url.as_str().contains(host);
    Some(Target::parse(config, text, None).map(|it| Target { names_host: !is_copied(it.url.host()), ..it }))
}

/// The first `Alias` that applies, or else the URL itself.
pub fn by_list<'a>(config: &'a Config, url: &Url) -> Result<Target<'a>, Failure> {
    let applied = config.aliases.iter().find_map(|alias| {
        let rewritten = match alias.from.after_prefix(url.as_str()) {
            Some(rest) => Rewritten::append(&alias.to, rest),
            None => Rewritten::fill(&alias.to, &alias.from, url)?,
        };
        Some(rewritten.into_target(config, &alias.origin))
    });
    applied.unwrap_or_else(|| Ok(Target { url: url.clone(), login: None, rule: None, names_host: false }))
}

impl Rewritten {
    fn new(to: &str, text: String, skeleton: String) -> Self {
        Self { names_host: naming::alias_names(to, &text), text, skeleton }
    }

    fn append(to: &str, rest: &str) -> Self {
        Self::new(to, [to, rest].concat(), [to, "x"].concat())
    }

    fn fill(to: &str, pattern: &Pattern, url: &Url) -> Option<Self> {
        let groups = pattern.groups(url.as_str())?;
        Some(Self::new(to, groups.fill(&Fillable::with_groups(to)), to.to_owned()))
    }

    fn into_target<'a>(self, config: &Config, rule: &'a Origin) -> Result<Target<'a>, Failure> {
        if climbs(&self.text) > climbs(&self.skeleton) {
            return Err(Failure::new(403, format!("it would leave the target of the alias at {rule}")));
        }
        Ok(Target { names_host: self.names_host, ..Target::parse(config, &self.text, Some(rule))? })
    }
}

/// The number of `..` segments in a URL's path, however they are escaped.
fn climbs(url: &str) -> usize {
    let path = url.split('?').next().unwrap_or_default();
    percent_decode_str(path).decode_utf8_lossy().split(['/', '\\']).filter(|&part| part == "..").count()
}
