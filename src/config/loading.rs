//! One reading of a file: the state that commands change, and the running of each.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use super::archive::Block;
use super::commands::{Handler, Line, unknown_command};
use super::secret::{spells_password, splits_password};
use super::{
    ArchiveSettings, BadValue, Checked, Command, Config, DbAddr, Error, Loader, Origin, Problem, Program,
    Section, ServerSettings, Statement, ValuePart, access, flag, syntax,
};

const USUAL_SECTIONS: [(&str, u8, usize); 4] =
    [("body", 1, 256), ("title", 2, 128), ("meta.keywords", 3, 128), ("meta.description", 4, 128)];

pub(super) struct Loading<'a> {
    pub config: Config,
    /// What the next server will take. Servers share it until a command changes it.
    pub next_server: Arc<ServerSettings>,
    pub errors: Vec<Error>,
    pub loader: Loader<'a>,
    charset: &'static Encoding,
    saw_non_ascii: bool,
    saw_undecodable: bool,
    /// How many `Include` lines lead to the present file.
    pub depth: usize,
    pub block: Option<Block>,
    /// An `IndexAddr` with no `DBAddr` above it, which the first database gets.
    pub first_index: Option<super::IndexAddr>,
}

impl<'a> Loading<'a> {
    pub fn new(loader: Loader<'a>, charset: &'static Encoding) -> Self {
        let mut config =
            Config { conf_dir: loader.conf_dir(), var_dir: loader.var_dir(), ..Config::default() };
        config.archives.push(ArchiveSettings::unnamed());
        for (name, value) in loader.variables {
            config.variables.set(name, vec![ValuePart::Text(value.clone())], true);
        }
        Self {
            config,
            next_server: Arc::default(),
            errors: Vec::new(),
            loader,
            charset,
            saw_non_ascii: false,
            saw_undecodable: false,
            depth: 0,
            block: None,
            first_index: None,
        }
    }

    pub fn program(&self) -> Program {
        self.loader.program
    }

    pub fn server_settings(&mut self) -> &mut ServerSettings {
        Arc::make_mut(&mut self.next_server)
    }

    /// Runs the commands of a file, or of a block in it, and notes each error.
    pub fn read(&mut self, path: &Path, first_line: usize, bytes: &[u8]) {
        let file: Arc<Path> = path.into();
        let (text, _, had_errors) = self.charset.decode(bytes);
        for (line, text) in syntax::commands(&text, first_line) {
            let (name, rest) = syntax::split_name(&text);
            let command = Command::find(name);
            let shown = command.map(|command| command.shown(&text).into()).unwrap_or_default();
            let origin = Origin { file: file.clone(), line, text: shown };
            self.saw_non_ascii |= !text.is_ascii();
            let result = match command {
                _ if name.is_empty() => Ok(()),
                _ if had_errors && text.contains(char::REPLACEMENT_CHARACTER) => Err(self.undecodable()),
                Some(command) => self.run_text(command, rest, &origin).map_err(|problem| {
                    // Its halves no longer look like a password, and would be quoted.
                    let is_split = splits_password(&syntax::arguments(rest));
                    if is_split {
                        BadValue("write a space in a password as %20".into()).into()
                    } else {
                        problem
                    }
                }),
                None => Err(unknown_command(name)),
            };
            self.errors.extend(result.err().map(|problem| Error { origin, problem }));
        }
        self.end_archive();
    }

    fn undecodable(&mut self) -> Problem {
        self.saw_undecodable = true;
        let charset = self.charset.name();
        BadValue(format!("this line is not in {charset}; name the file's charset with LocalCharset")).into()
    }

    /// The charset to read the text in again, if it has turned out not to be UTF-8.
    pub fn other_charset(&self) -> Option<&'static Encoding> {
        let charset = match (&self.config.local_charset, &self.config.search.browser_charset) {
            (Some(local), _) => local.encoding,
            // The rest of a template is in the charset of its pages.
            (None, browser) if self.saw_undecodable && self.program() == Program::Search => {
                browser.as_ref().map_or(WINDOWS_1252, |browser| browser.encoding)
            }
            (None, _) => UTF_8,
        };
        Some(charset.output_encoding()).filter(|&charset| charset != UTF_8 && self.saw_non_ascii)
    }

    fn run_text(&mut self, command: &'static Command, text: &str, origin: &Origin) -> Result<(), Problem> {
        self.config.statements.push(Statement {
            command,
            origin: origin.clone(),
            archive: self.next_server.archive,
        });
        let mut words = if command.takes_rest_of_line() {
            vec![syntax::rest_of_line(text)]
        } else {
            syntax::arguments(text)
        };
        command.check_count(&words)?;
        if spells_password(command.name, &words) {
            self.config.secret_files.push(origin.file.to_path_buf());
        }
        if !command.acts.includes(self.program()) && command.setting.is_none() {
            return Ok(());
        }
        let expanded;
        if !command.expands_itself && text.contains('$') {
            expanded = words.iter().map(|word| self.expand(word)).collect::<Result<Vec<_>, _>>()?;
            words = expanded.iter().map(AsRef::as_ref).collect();
        }
        if self.program() == Program::Search && words == [""] {
            return Ok(());
        }
        self.run(&Line { command, words: &words, origin })
    }

    /// Runs a command whose arguments are expanded, and as many as it takes.
    pub fn run(&mut self, line: &Line) -> Result<(), Problem> {
        let (command, value) = (line.command, line.word(0));
        self.check_place(line)?;
        if command.sets_variable() {
            let as_flag = flag(value).filter(|_| command.arguments == "FLAG");
            let shown = as_flag.map_or(value, |yes| if yes { "1" } else { "0" });
            self.config.variables.set(command.name, vec![ValuePart::Text(shown.into())], false);
        }
        if let Some(setting) = command.setting {
            setting(&mut self.config.search, value)?;
        }
        match command.handler {
            Handler::None => {}
            Handler::Global(handler) => handler(&mut self.config, value)?,
            Handler::Forward(handler) => handler(self.server_settings(), value)?,
            Handler::Line(handler) => handler(self, line)?,
        }
        Ok(())
    }

    /// Opens a file that a command names, and notes that the configuration depends on it.
    pub fn use_file<T>(
        &mut self,
        name: &str,
        open: fn(&Path) -> std::io::Result<T>,
    ) -> Result<(PathBuf, T), Problem> {
        self.use_path(self.config.conf_dir.join(name), open)
    }

    pub fn use_path<T>(
        &mut self,
        path: PathBuf,
        open: fn(&Path) -> std::io::Result<T>,
    ) -> Result<(PathBuf, T), Problem> {
        self.config.files.push(path.clone());
        match open(&path) {
            Ok(opened) => Ok((path, opened)),
            Err(cause) => Err(Problem::File { path, cause }),
        }
    }

    /// Fills in what depends on the last value of a global command.
    pub fn finish(mut self) -> Checked {
        let misplaced = access::misplaced(&self);
        self.errors.extend(self.config.access_errors().into_iter().chain(misplaced));
        let Self { mut config, mut errors, loader, first_index, .. } = self;
        if config.databases.is_empty() {
            config.databases.push(DbAddr::sqlite(config.var_dir.join("poisk.db")));
        }
        config.databases[0].index = config.databases[0].index.take().or(first_index);
        if config.sections.is_empty() && loader.program == Program::Indexer {
            config.sections =
                USUAL_SECTIONS.map(|(name, number, length)| Section::new(name, number, length)).into();
        }
        config.anchor_mirrors();
        errors.extend(config.archive_errors());
        Checked { config, errors }
    }
}

impl Config {
    /// Starts each relative mirror in `VarDir`.
    pub(super) fn anchor_mirrors(&mut self) {
        for server in &mut self.servers {
            let mirror = &server.settings.mirror;
            if mirror.root.iter().chain(&mirror.headers_root).any(|root| root.is_relative()) {
                let mirror = &mut Arc::make_mut(&mut server.settings).mirror;
                mirror
                    .root
                    .iter_mut()
                    .chain(&mut mirror.headers_root)
                    .for_each(|root| *root = self.var_dir.join(&root));
            }
        }
    }
}
