//! What the store needs of the configuration to tell a source's losses from those that were asked for.

use std::collections::HashMap;

use crc32fast::Hasher;

use super::rules::Server;
use crate::config::Config;
use crate::store::LossLimit;

/// The commands beyond a server's own settings that decide whether a reply gives text, and which.
const TEXT_COMMANDS: &[&str] = &[
    "AddType",
    "Allow",
    "CheckMP3Only",
    "CheckOnly",
    "HrefOnly",
    "ImportOnly",
    "IndexIf",
    "Mime",
    "NoIndexIf",
    "Section",
    "UseRemoteContentType",
];

/// The hash of each archive's [`TEXT_COMMANDS`]. An edit to one archive must not leave another unguarded.
pub struct LossLimits(HashMap<i64, Hasher>);

impl LossLimits {
    pub fn new(config: &Config) -> Self {
        let statements =
            Vec::from_iter(config.statements.iter().filter(|it| TEXT_COMMANDS.contains(&it.command.name)));
        let hash_of = |archive| {
            let mut hasher = Hasher::new();
            for statement in statements.iter().filter(|it| [0, archive].contains(&it.archive)) {
                statement.origin.text.split_whitespace().for_each(|word| hasher.update(word.as_bytes()));
            }
            (archive, hasher)
        };
        Self(config.archives.iter().map(|archive| hash_of(archive.id)).collect())
    }

    /// `None` if the server may lose everything.
    pub fn of(&self, server: &Server) -> Option<LossLimit> {
        let settings = server.settings;
        let own = (
            server.line.method,
            (settings.index, settings.robots),
            (&settings.content_selector, &settings.ignore_selector),
            settings.exclude_between.as_ref().map(|[start, end]| (start.text(), end.text())),
        );
        let mut hasher = self.0.get(&settings.archive).cloned().unwrap_or_default();
        hasher.update(format!("{own:?}").as_bytes());
        let share = settings.max_loss;
        (share < 100).then(|| LossLimit { share, commands_hash: hasher.finalize().into() })
    }
}
