//! Includes, variables, databases and the log.

use super::{Acts::Both, Command, Line, Scope, command};
use crate::config::loading::Loading;
use crate::config::value::{Value, facility, put, put_fillable, set};
use crate::config::{BadValue, Config, Fillable, ListKind, NamedList, Problem, Program, ValuePart};

#[rustfmt::skip]
pub(super) const BASICS: &[Command] = &[
    command("Include", "FILE", "", "Reads the commands of another file here, at most 5 deep. With `*` or `?` in its name, those of each file that matches.")
        .line(Scope::Here, |loading, line| loading.include(line.word(0), line.origin)).acts(Both),
    Command {
        expands_itself: true,
        ..command("ReplaceVar", "NAME VALUE", "", "Sets `$(NAME)`. In a template it also fixes the parameter of that name.")
            .line(Scope::Here, replace_variable).acts(Both).secret()
    },
    command("ImportEnv", "NAME", "", "Sets `$(NAME)` from the environment, which must have it.")
        .line(Scope::Here, import_environment).acts(Both),
    command("DBAddr", "ADDRESS", "`poisk.db` in `VarDir`", "Adds a database; in an archive, its own; in a template, also a cluster node.")
        .list(add_database).acts(Both).secret(),
    command("IndexAddr", "ADDRESS", "the embedded index", "Keeps the index of the `DBAddr` above, or else of the first, in OpenSearch.")
        .list(crate::config::index_addr::assign).acts(Both).secret(),
    command("DBListFree", "", "", "Forgets the `DBAddr` lines so far.")
        .line(Scope::Here, forget_databases).acts(Both),
    command("VarDir", "FOLDER", "`/var/lib/poisk`", "The folder for working files, and for the index of a database on a server.")
        .global(set_var_dir).acts(Both),
    command("LocalCharset", "CHARSET", "UTF-8", "The charset of this file's own text. SQL text is always Unicode.")
        .global(|c, v| put(&mut c.local_charset, v)).acts(Both),
    command("Limit", "NAME [SQL]", "", "Names a list of `url.rec_id` for the `fl` parameter and for `--fl`.")
        .list(|loading, line| add_list(&mut loading.config, line, ListKind::Limit)).acts(Both),
    command("UserScore", "NAME SQL", "", "Names rows of `url.rec_id` and a score from -255 to 255, for the `us` parameter.")
        .list(|loading, line| add_list(&mut loading.config, line, ListKind::UserScore)).acts(Both),
    command("UserSiteScore", "NAME SQL", "", "The same with `url.site_id`, for the `ss` parameter.")
        .list(|loading, line| add_list(&mut loading.config, line, ListKind::UserSiteScore)).acts(Both),
    command("UserOrder", "NAME SQL", "", "Names an order of `url.rec_id` for the `su` parameter.")
        .list(|loading, line| add_list(&mut loading.config, line, ListKind::UserOrder)),
    command("LogLevel", "N", "", "How much is logged, from 0 to 6, as with `indexer -v`.")
        .global(|c, v| put(&mut c.log.level, v)).acts(Both),
    command("Log2stderr", "FLAG", "yes; no under CGI", "Logs to standard error.")
        .global(|c, v| put(&mut c.log.to_stderr, v)).acts(Both),
    command("SyslogFacility", "NAME", "none", "Also logs to syslog, as `daemon`, `local7` or the like.")
        .global(|c, v| set(&mut c.log.syslog, facility(v)?)).acts(Both),
    command("CustomLog", "FORMAT", "", "Prints a line for each document, with its variables, `${PID}` and `${CurrentTime}` filled in.")
        .global(|c, v| put_fillable(&mut c.indexer.custom_log, v, Fillable::with_variables)),
];

fn replace_variable(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let name = loading.expand(line.word(0))?;
    let value = match loading.program() {
        Program::Indexer => vec![ValuePart::Text(loading.expand(line.word(1))?.into())],
        Program::Search => loading.expand_for_requests(line.word(1))?,
    };
    // A visitor's text never becomes a setting.
    let own_text = value.iter().map(|part| match part {
        ValuePart::Text(text) => Some(text.as_str()),
        ValuePart::Request(_) => None,
    });
    if let (Program::Search, Some(text)) = (loading.program(), own_text.collect::<Option<String>>()) {
        loading.config.search.set(&name, &text)?;
    }
    loading.config.variables.set(&name, value, true);
    Ok(())
}

fn import_environment(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let name = line.word(0);
    let value = loading.environment(name).ok_or_else(|| BadValue::is_not(name, "set in the environment"))?;
    let value = match loading.program() {
        Program::Indexer => ValuePart::Text(value),
        Program::Search => ValuePart::Request(format!("ENV.{name}")),
    };
    loading.config.variables.set(name, vec![value], true);
    Ok(())
}

fn add_database(loading: &mut Loading, line: &Line) -> Result<(), Problem> {
    let address = match loading.program() {
        Program::Indexer => Value::read(line.word(0))?,
        Program::Search => line.word(0).parse()?,
    };
    match loading.block {
        Some(_) => loading.archive().databases.push(address),
        None => loading.config.databases.push(address),
    }
    Ok(())
}

fn forget_databases(loading: &mut Loading, _: &Line) -> Result<(), Problem> {
    loading.config.databases.clear();
    Ok(())
}

fn set_var_dir(config: &mut Config, folder: &str) -> Result<(), BadValue> {
    config.var_dir = config.conf_dir.join(folder);
    // `$(VarDir)` is whole even if the argument is relative.
    config.variables.set("VarDir", vec![ValuePart::Text(config.var_dir.display().to_string())], false);
    Ok(())
}

fn add_list(config: &mut Config, line: &Line, kind: ListKind) -> Result<(), Problem> {
    match *line.words {
        // The old form, `NAME:KIND`, asked for what every index now has.
        [name] if name.contains(':') => {}
        [name, sql] => {
            config.lists.retain(|list| list.kind != kind || !list.name.eq_ignore_ascii_case(name));
            config.lists.push(NamedList {
                kind,
                name: name.into(),
                sql: sql.into(),
                origin: line.origin.clone(),
            });
        }
        _ => return Err(BadValue::is_not(line.word(0), "followed by its SQL").into()),
    }
    Ok(())
}
