//! What the store needs of the configuration to tell a source's losses from those that were asked for.

use super::rules::Server;
use crate::config::Config;
use crate::store::LossLimit;

/// The commands for all servers that decide whether a reply gives text, and which.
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

pub struct LossLimits(crc32fast::Hasher);

impl LossLimits {
    pub fn new(config: &Config) -> Self {
        let mut hasher = crc32fast::Hasher::new();
        for statement in config.statements.iter().filter(|it| TEXT_COMMANDS.contains(&it.command.name)) {
            statement.origin.text.split_whitespace().for_each(|word| hasher.update(word.as_bytes()));
        }
        Self(hasher)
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
        let mut hasher = self.0.clone();
        hasher.update(format!("{own:?}").as_bytes());
        let share = settings.max_loss;
        (share < 100).then(|| LossLimit { share, commands_hash: hasher.finalize().into() })
    }
}
