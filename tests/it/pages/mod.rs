//! Pages through the real programs: a site is indexed, and templates print what is found.

mod loading;
mod results;
mod safety;

use poisk::web::page::Pages;
use poisk::web::{Request, Response};

use crate::support::Scratch;

const DATABASE: &str = "DBAddr sqlite3://@DIR@/site.db/";

/// An installation that has indexed these files of `http://fen.example/`.
fn indexed(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    let sections =
        "Section body 1 256\nSection title 2 256\nSection meta.link 3 256\nSection CachedCopy 0 64000";
    let mut commands = format!("{DATABASE}\n{sections}\nDetectClones yes\n");
    for (name, text) in files {
        scratch.write(&format!("site/{name}"), text);
        commands += &format!("Server page http://fen.example/{name} file://@DIR@/site/{name}\n");
    }
    scratch.write("indexer.conf", &commands);
    scratch.indexer(&["-Ecreate"]);
    scratch.indexer(&[]);
    scratch
}

/// Writes `search.htm`.
fn template(scratch: &Scratch, commands: &str, sections: &[(&str, &str)]) {
    let sections: String =
        sections.iter().map(|(name, text)| format!("<!--{name}-->\n{text}\n<!--/{name}-->\n")).collect();
    scratch.write("search.htm", &format!("<!--variables\n{DATABASE}\n{commands}\n-->\n{sections}"));
}

/// Asks as a running server does.
fn ask(pages: &Pages, scratch: &Scratch, variables: &[(&str, &str)]) -> Response {
    let variables =
        variables.iter().map(|(name, value)| (name.to_string(), value.as_bytes().to_vec())).collect();
    pages.answer(&Request { variables, conf_dir: Some(scratch.dir().into()), ..Request::default() }).response
}

fn text(response: &Response) -> String {
    String::from_utf8_lossy(&response.body).trim().into()
}
