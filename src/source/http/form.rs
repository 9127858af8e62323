//! Finds a site's login form in a page.

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use crate::config::FormLogin;
use crate::source::{Body, Reply};
use crate::url::Url;

#[derive(Debug, Default)]
pub struct Form {
    action: Option<String>,
    names: Vec<String>,
    passwords: Vec<String>,
    /// Names and values.
    pub hidden: Vec<(String, String)>,
}

impl Form {
    /// The form in a reply from `url` that `login` is meant for.
    pub fn find(login: &FormLogin, url: &Url, reply: &Reply) -> Option<Self> {
        let Body::Bytes(page) = &reply.body else { return None };
        let has = |word: &[u8]| memchr::memmem::find(page, word).is_some();
        if !reply.has_type("text/html") && !reply.has_type("application/xhtml+xml") {
            return None;
        }
        (has(b"assword") || has(b"ASSWORD"))
            .then(|| forms(page).into_iter().find(|form| form.is_for(login, url)))?
    }

    /// A form for changing the password has more than one such field, or goes elsewhere and asks for no name.
    fn is_for(&self, login: &FormLogin, url: &Url) -> bool {
        let [password] = &self.passwords[..] else { return false };
        let given = |name: &String| login.fields.iter().any(|(field, _)| field == name);
        let action = url.join(self.action.as_deref().unwrap_or_default()).ok();
        let goes_there = action.zip(login.action.as_ref()).is_some_and(|(a, b)| a.path() == b.path());
        given(password) && (goes_there || self.names.iter().any(given))
    }

    fn add_input(&mut self, tag: &StartTag<()>) {
        let Some(name) = attribute(tag, "name") else { return };
        match &*attribute(tag, "type").unwrap_or_default().to_ascii_lowercase() {
            "password" => self.passwords.push(name),
            "hidden" => self.hidden.push((name, attribute(tag, "value").unwrap_or_default())),
            "" | "text" | "email" => self.names.push(name),
            _ => {}
        }
    }
}

fn forms(page: &[u8]) -> Vec<Form> {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let mut forms = vec![Form::default()];
    for token in Tokenizer::new_with_emitter(page, emitter).flatten() {
        match (token, forms.last_mut()) {
            (Token::StartTag(tag), Some(form)) if *tag.name == *b"input" => form.add_input(&tag),
            (Token::StartTag(tag), _) if *tag.name == *b"form" => {
                forms.push(Form { action: attribute(&tag, "action"), ..Form::default() });
            }
            (Token::EndTag(tag), _) if *tag.name == *b"form" => forms.push(Form::default()),
            _ => {}
        }
    }
    forms
}

fn attribute(tag: &StartTag<()>, name: &str) -> Option<String> {
    tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(value).into_owned())
}
