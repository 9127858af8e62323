//! What the store needs of the configuration to tell a source's losses from those that were asked for.

use std::collections::HashMap;

use crc32fast::Hasher;

use super::download::crawler_names;
use super::rules::Server;
use crate::config::Config;
use crate::store::{Aspect, LossLimit};

/// Those beyond a server's own settings.
fn commands(aspect: Aspect) -> &'static [&'static str] {
    match aspect {
        Aspect::Body | Aspect::Robots => &[],
        Aspect::Method => {
            &["Allow", "CheckMP3", "CheckMP3Only", "CheckOnly", "HrefOnly", "ImportOnly", "Skip"]
        }
        Aspect::Filters => &["IndexIf", "NoIndexIf", "SkipIf"],
        Aspect::Types => &["AddType", "GuessTypes", "Mime", "UseRemoteContentType"],
        Aspect::Reading => &["AddType", "GuessTypes", "Mime", "Section", "UseRemoteContentType"],
    }
}

pub struct LossLimits {
    /// The hashes of each archive's [`commands`]. An edit to one archive must not leave another unguarded.
    archives: HashMap<i64, [Hasher; Aspect::ALL.len()]>,
    /// What the `body` section's line says of which text it takes.
    body: String,
}

impl LossLimits {
    pub fn new(config: &Config) -> Self {
        let statements = Aspect::ALL.map(|aspect| {
            Vec::from_iter(config.statements.iter().filter(|it| commands(aspect).contains(&it.command.name)))
        });
        let hashes_of = |archive| {
            statements.each_ref().map(|statements| {
                let mut hasher = Hasher::new();
                for statement in statements.iter().filter(|it| [0, archive].contains(&it.archive)) {
                    statement.origin.text.split_whitespace().for_each(|word| hasher.update(word.as_bytes()));
                }
                hasher
            })
        };
        let body = config.section("body").filter(|body| body.number > 0);
        let body = body.map(|body| (body.markup, body.pattern.as_ref().map(|_| &body.origin.text)));
        Self {
            archives: config.archives.iter().map(|archive| (archive.id, hashes_of(archive.id))).collect(),
            body: format!("{body:?}"),
        }
    }

    /// `None` if the server may lose everything.
    pub fn of(&self, server: &Server) -> Option<LossLimit> {
        let (settings, share) = (server.settings, server.settings.max_loss);
        let hashers = self.archives.get(&settings.archive).cloned().unwrap_or_default();
        let commands = std::array::from_fn(|place| {
            let (aspect, mut hasher) = (Aspect::ALL[place], hashers[place].clone());
            hasher.update(self.own_settings(server, aspect).as_bytes());
            (aspect, hasher.finalize())
        });
        (share < 100).then_some(LossLimit { share, commands })
    }

    fn own_settings(&self, Server { settings, line, .. }: &Server, aspect: Aspect) -> String {
        match aspect {
            Aspect::Body => {
                let markers =
                    settings.exclude_between.as_ref().map(|[start, end]| (start.text(), end.text()));
                format!("{:?}", (&self.body, &settings.content_selector, &settings.ignore_selector, markers))
            }
            Aspect::Method => format!("{:?}", (line.method, settings.index)),
            Aspect::Robots => {
                let file = settings.robots_txt_url.as_ref().map(ToString::to_string);
                format!("{:?}", (settings.robots, file, crawler_names(settings)))
            }
            Aspect::Filters | Aspect::Types | Aspect::Reading => String::new(),
        }
    }
}
