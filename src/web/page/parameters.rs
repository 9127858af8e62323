//! The query string: its parameters, and links that repeat them.

use percent_encoding::percent_encode_byte;

use crate::template::{Charset, Trust, Value, escape};

/// A query string as it was sent.
#[derive(Clone, Copy)]
pub(super) struct QueryString<'r>(pub &'r [u8]);

impl<'r> QueryString<'r> {
    /// Each name and value, still encoded.
    fn pairs(self) -> impl Iterator<Item = (&'r [u8], &'r [u8])> {
        let parts = self.0.split(|byte| *byte == b'&').map(|part| part.strip_prefix(b"amp;").unwrap_or(part));
        parts.filter(|part| !part.is_empty()).map(|part| match part.iter().position(|&byte| byte == b'=') {
            Some(at) => (&part[..at], &part[at + 1..]),
            None => (part, &b""[..]),
        })
    }

    /// A parameter that is needed before the charset is known.
    pub fn bytes_of(self, name: &str) -> Option<Vec<u8>> {
        let (_, value) = self.pairs().find(|(known, _)| known.eq_ignore_ascii_case(name.as_bytes()))?;
        Some(escape::url_decode(value))
    }
}

pub(super) struct Parameter<'r> {
    pub name: String,
    /// The name in lower case.
    pub key: String,
    pub value: String,
    encoded: (&'r [u8], &'r [u8]),
}

/// The request's own parameters, sorted by name. Repeats keep their order.
pub(super) struct Sent<'r> {
    list: Vec<Parameter<'r>>,
    charset: Charset,
}

impl<'r> Sent<'r> {
    pub fn decode(query_string: QueryString<'r>, charset: Charset) -> Self {
        let decode = |encoded| charset.decode(&escape::url_decode(encoded)).into_owned();
        let parameter = |encoded: (&'r [u8], &'r [u8])| {
            let (name, value) = (decode(encoded.0), decode(encoded.1));
            let key = name.to_ascii_lowercase();
            Parameter { value: if key == "q" { with_characters(&value) } else { value }, name, key, encoded }
        };
        let mut list: Vec<_> = query_string.pairs().map(parameter).collect();
        list.sort_by(|a, b| a.key.cmp(&b.key));
        Self { list, charset }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Parameter<'r>> {
        self.list.iter()
    }

    /// The values of the parameter with this lower-case name.
    pub fn values(&self, key: &str) -> impl Iterator<Item = &str> {
        let from = &self.list[self.list.partition_point(|parameter| *parameter.key < *key)..];
        from[..from.partition_point(|parameter| parameter.key == key)]
            .iter()
            .map(|parameter| &*parameter.value)
    }

    /// A link to the first page of the same search, less what `leave_out` picks, and with `added`
    /// in its sorted place.
    pub fn link(&self, leave_out: impl Fn(&Parameter) -> bool, added: Option<(&str, &str)>) -> Value {
        let kept =
            |parameter: &&Parameter| !matches!(&*parameter.key, "np" | "offs") && !leave_out(parameter);
        let key = added.map(|(name, _)| name.to_ascii_lowercase()).unwrap_or_default();
        let (before, after) = self.list.split_at(self.list.partition_point(|parameter| parameter.key <= key));
        let added =
            added.map(|(name, value)| (escape::url(name, self.charset), escape::url(value, self.charset)));
        let pairs = (before.iter().filter(kept).map(|parameter| parameter.encoded))
            .chain(added.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes())))
            .chain(after.iter().filter(kept).map(|parameter| parameter.encoded));
        let mut link = String::with_capacity(128) + "?";
        for (index, (name, value)) in pairs.enumerate() {
            link.push_str(if index > 0 { "&amp;" } else { "" });
            push_inert(&mut link, name);
            link.push('=');
            push_inert(&mut link, value);
        }
        Value::new(link, Trust::Link)
    }

    /// A link to a page of the same search, counted from 0.
    pub fn link_to_page(&self, number: usize) -> Value {
        self.link(|_| false, (number > 0).then_some(("np", &number.to_string())))
    }
}

/// Appends encoded text so that it means the same, and is harmless in any attribute.
fn push_inert(link: &mut String, encoded: &[u8]) {
    for (at, &byte) in encoded.iter().enumerate() {
        let is_inert = match byte {
            b'%' => {
                encoded.get(at + 1..at + 3).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
            }
            _ => byte.is_ascii_alphanumeric() || b"+-._~!*,/:=@".contains(&byte),
        };
        if is_inert { link.push(byte.into()) } else { link.push_str(percent_encode_byte(byte)) }
    }
}

/// Reads `&#N;`, which a browser sends for a character that the form's charset lacks.
fn with_characters(query: &str) -> String {
    let mut parts = query.split("&#");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (digits, rest) = part.split_at(part.bytes().take_while(u8::is_ascii_digit).count());
        match digits.parse().ok().and_then(char::from_u32).zip(rest.strip_prefix(';')) {
            Some((character, rest)) => text.extend([character.encode_utf8(&mut [0; 4]), rest]),
            None => text.extend(["&#", part]),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{Charset, QueryString, Sent};
    use crate::template::tests::structure::hostile_text;

    fn sent(query_string: &str) -> Sent<'_> {
        Sent::decode(QueryString(query_string.as_bytes()), Charset::UTF_8)
    }

    #[test]
    fn names_ignore_case_and_repeats_keep_their_order() {
        let sent = sent("ul=b;c&amp;flag&&UL=a+%2B&q=%26%231094;%26%23x;");
        assert_eq!(sent.values("ul").collect::<Vec<_>>(), ["b;c", "a +"]);
        assert_eq!(sent.values("flag").collect::<Vec<_>>(), [""]);
        assert_eq!(sent.values("q").next(), Some("ц&#x;"));
    }

    #[test]
    fn a_link_is_sorted_and_keeps_the_requests_own_encoding() {
        let sent = sent("q=a+%c3%a9 \"é%&NP=7&offs=3&Z&b=");
        assert_eq!(sent.link_to_page(2).text(), "?b=&amp;np=2&amp;q=a+%c3%a9%20%22%C3%A9%25&amp;Z=");
        assert_eq!(sent.link(|parameter| parameter.key != "b", None).text(), "?b=");
    }

    proptest! {
        #![proptest_config(crate::fuzz::seeded(500))]

        #[test]
        fn a_link_repeats_the_same_parameters(query_string in hostile_text()) {
            let pairs =
                |sent: &Sent| sent.iter().map(|it| (it.name.clone(), it.value.clone())).collect::<Vec<_>>();
            let link = sent(&query_string).link_to_page(0);
            prop_assert!(!link.text().contains(['<', '>', '"', '\'', '`', ' ', '\\', '#']));
            prop_assert_eq!(pairs(&sent(&link.text()[1..])), pairs(&sent(&query_string)));
        }
    }
}
