//! Translates between HTTP messages and their CGI form (RFC 3875).

use std::net::IpAddr;

use axum::http::StatusCode;
use percent_encoding::percent_decode;

use super::front::Variables;
use crate::web::Response;

/// The variables that a web server would set for a GET of `target`, a path with its query.
pub fn variables<'a>(
    target: &[u8],
    headers: impl Iterator<Item = (&'a str, &'a [u8])>,
    visitor: Option<IpAddr>,
) -> Variables {
    let mut parts = target.splitn(2, |&byte| byte == b'?');
    let path: Vec<u8> = percent_decode(parts.next().unwrap_or_default()).collect();
    // `/search.cgi` is the program, as it is under a web server; other paths name a template.
    let names_program = path == b"/" || path.ends_with(b".cgi");
    let mut variables: Variables = vec![
        ("QUERY_STRING".into(), parts.next().unwrap_or_default().into()),
        ("REQUEST_METHOD".into(), "GET".into()),
        ("REQUEST_URI".into(), target.into()),
        (if names_program { "SCRIPT_NAME" } else { "PATH_INFO" }.into(), path),
    ];
    variables.extend(visitor.map(|ip| ("REMOTE_ADDR".into(), ip.to_canonical().to_string().into())));
    variables.extend(headers.filter_map(|(name, value)| Some((header_variable(name)?, value.into()))));
    variables
}

/// As web servers do, this withholds credentials, and names that could pass for another header's.
fn header_variable(name: &str) -> Option<String> {
    let withheld = ["authorization", "proxy-authorization", "proxy"];
    if name.contains('_') || withheld.iter().any(|other| other.eq_ignore_ascii_case(name)) {
        return None;
    }
    let letters = name.chars().map(|letter| if letter == '-' { '_' } else { letter.to_ascii_uppercase() });
    Some("HTTP_".chars().chain(letters).collect())
}

/// A whole CGI reply, to be sent in one write.
pub fn cgi_reply(response: Response) -> Vec<u8> {
    let status_line = (response.status != 200).then(|| format!("Status: {}\r\n", status(&response)));
    with_head(status_line.unwrap_or_default(), response)
}

/// A whole HTTP/1.0 reply.
pub fn http_reply(response: Response) -> Vec<u8> {
    let status_line = format!("HTTP/1.0 {}\r\n", status(&response));
    if response.headers.is_empty() {
        return [status_line.as_bytes(), &response.body].concat();
    }
    with_head(status_line, response)
}

pub fn status(response: &Response) -> StatusCode {
    StatusCode::from_u16(response.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

fn with_head(mut head: String, response: Response) -> Vec<u8> {
    // Under `ResultContentType none` the template prints the head.
    if response.headers.is_empty() {
        return response.body;
    }
    for (name, value) in &response.headers {
        head.extend([name, ": ", value, "\r\n"]);
    }
    head.extend(["Content-Length: ", &response.body.len().to_string(), "\r\n\r\n"]);
    [head.as_bytes(), &response.body].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::web::Request;

    fn request(target: &str, headers: &[(&'static str, &'static str)]) -> Request {
        let headers = headers.iter().map(|(name, value)| (*name, value.as_bytes()));
        Request { variables: variables(target.as_bytes(), headers, None), ..Request::default() }
    }

    #[test]
    fn a_path_names_a_template_unless_it_names_the_program() {
        let feed = request("/my%20feed.xml?q=a%20b?", &[]);
        assert_eq!(feed.variable("PATH_INFO"), Some(&b"/my feed.xml"[..]));
        assert_eq!(feed.variable("QUERY_STRING"), Some(&b"q=a%20b?"[..]));
        assert_eq!(request("/", &[]).variable("PATH_INFO"), None);
        assert_eq!(request("/cgi-bin/search.cgi?q=a", &[]).variable("PATH_INFO"), None);
    }

    #[test]
    fn credentials_and_lookalike_headers_are_withheld() {
        let request = request("/", &[("User_Agent", "x"), ("user-agent", "y"), ("Authorization", "z")]);
        assert_eq!(request.variable("HTTP_USER_AGENT"), Some(&b"y"[..]));
        assert_eq!(request.variable("HTTP_AUTHORIZATION"), None);
    }

    #[test]
    fn only_a_failure_states_its_status() {
        let reply = |status| {
            let headers = vec![("Content-type", "text/plain".into())];
            String::from_utf8(cgi_reply(Response { status, headers, body: "hi".into() })).unwrap()
        };
        assert_eq!(reply(200), "Content-type: text/plain\r\nContent-Length: 2\r\n\r\nhi");
        assert_eq!(reply(404), format!("Status: 404 Not Found\r\n{}", reply(200)));
    }
}
