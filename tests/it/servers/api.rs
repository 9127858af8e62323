use std::process::Command;

use serde_json::{Value, json};

use super::{PUBLIC_URL, edit, fen, send, serve, shipped_file};
use crate::support::{Scratch, succeeded};

fn specification() -> Value {
    serde_json::from_str(&shipped_file("htdocs/openapi.json")).unwrap()
}

/// Every answer is checked against the OpenAPI file.
fn ask(scratch: &Scratch, query: &str) -> Value {
    let (headers, body) = scratch.cgi(&format!("format=json&{query}"));
    assert!(headers.contains("application/json"), "{headers}");
    let answer = serde_json::from_str(&body).unwrap();
    let name = if headers.starts_with("Status: 5") { "Failure" } else { "Answer" };
    let specification = specification();
    assert_conforms(&answer, &specification["components"]["schemas"][name], &specification);
    answer
}

/// Stricter than JSON Schema: a property that is not described fails.
fn assert_conforms(value: &Value, schema: &Value, root: &Value) {
    let schema = schema["$ref"].as_str().map_or(schema, |path| root.pointer(&path[1..]).unwrap());
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    assert!(schema["type"] == kind || list(&schema["type"]).contains(&kind.into()), "{value} is no {schema}");
    for name in list(&schema["required"]) {
        assert!(value.get(name.as_str().unwrap()).is_some(), "{value} lacks {name}");
    }
    list(value).iter().for_each(|item| assert_conforms(item, &schema["items"], root));
    for (name, property) in value.as_object().into_iter().flatten() {
        assert_conforms(
            property,
            schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]),
            root,
        );
    }
}

#[test]
fn results_come_as_plain_text_with_their_highlights() {
    let scratch = fen();
    edit(&scratch, "search.htm", "#BestBet", "Alias http://fen.example/ /fen/\nBestBet");
    let heron = &ask(&scratch, "q=sticks")["results"][0];
    assert_eq!(heron["url"], format!("{PUBLIC_URL}birds/heron.html"));
    assert_eq!(
        (&heron["link"], &heron["heading"]),
        (&json!("/fen/birds/heron.html#nest"), &json!("Nesting"))
    );
    let parts = json!([{"text": "Otter", "match": true}, {"text": " <img src=x>", "match": false}]);
    assert_eq!(ask(&scratch, "q=otter")["results"][0]["title_parts"], parts);

    let last = ask(&scratch, "q=marsh&np=2");
    assert_eq!([&last["total"], &last["pages"], &last["results"][0]["rank"]], [25, 3, 21]);
    assert_eq!(ask(&scratch, "q=bitern")["corrected"], "bittern");
    assert_eq!(ask(&scratch, "q=opening+hours")["best_bets"][0]["title"], "Plan your visit");
    let empty = ask(&scratch, "q=&ps=5");
    assert_eq!([&empty["total"], &empty["pages"], &empty["page_size"]], [0, 0, 5]);

    let facet = &ask(&scratch, "q=heron")["facets"][0];
    let (parameter, first) = (facet["parameter"].as_str().unwrap(), &facet["values"][0]);
    assert_eq!(
        ask(&scratch, &format!("q=heron&{parameter}={}", first["value"].as_str().unwrap()))["total"],
        2
    );
}

#[test]
fn each_described_parameter_changes_the_answer() {
    let scratch = fen();
    let specification = specification();
    let parameters = specification["paths"]["/search.cgi"]["get"]["parameters"].as_array().unwrap();
    for parameter in parameters.iter().filter(|parameter| parameter.get("example").is_some()) {
        let name = parameter["name"].as_str().unwrap();
        let example = parameter["example"].to_string().replace(['"', '[', ']'], "");
        let changes = |query| ask(&scratch, &format!("{name}={example}&{query}")) != ask(&scratch, query);
        assert!(["q=heron+reed", "q=heron", "q=bitern", "q=marsh"].into_iter().any(changes), "{name}");
    }
}

#[test]
fn a_query_being_typed_is_completed_and_searched() {
    let answer = ask(&fen(), "q=shy+bitt&complete=5");
    assert_eq!((&answer["completions"], &answer["query"]), (&json!(["shy bittern"]), &json!("shy bittern")));
    assert_eq!(answer["results"][0]["title"], "Bittern");
}

#[test]
fn the_template_decides_whether_there_is_json_and_what_it_may_show() {
    let scratch = fen();
    let limit = "<!--variables-->\n<!SET NAME=ul CONTENT=/plants/>\n<!--/variables-->\n<!--top-->";
    edit(&scratch, "search.htm", "<!--top-->", limit);
    assert_eq!(ask(&scratch, "q=heron&ul=/birds/")["total"], 1);
    assert_eq!(ask(&scratch, "q=bitt&complete=5")["completions"], json!([]));
    edit(&scratch, "search.htm", "JSONAPI yes", "");
    assert!(scratch.cgi("format=json&q=heron").0.contains("text/html"));
}

#[test]
fn a_failure_is_json_too_and_names_no_folder() {
    let scratch = fen();
    edit(&scratch, "search.htm", "poisk.db", "never-made.db");
    let message = ask(&scratch, "q=heron")["error"].to_string();
    assert!(!message.contains(scratch.dir().to_str().unwrap()), "{message}");
}

#[test]
fn only_listed_origins_may_read_it() {
    let scratch = fen();
    edit(&scratch, "search.htm", "#AllowOrigin", "AllowOrigin");
    let (_server, port) = serve(&scratch, "--http");
    let head = |origin| {
        send(port, format!("GET /?format=json HTTP/1.0\r\nOrigin: {origin}\r\n\r\n").as_bytes()).head
    };
    assert!(head("https://www.example.org").contains("access-control-allow-origin: https://www.example.org"));
    for other in ["http://www.example.org", "https://www.example.org.other.example", "null"] {
        assert!(!head(other).contains("access-control") && head(other).contains("vary: origin"));
    }
}

#[test]
#[ignore = "needs PHP"]
fn the_php_sample_prints_escaped_results() {
    let scratch = fen();
    let (_server, port) = serve(&scratch, "--http");
    let mut php = Command::new("php");
    php.args([concat!(env!("CARGO_MANIFEST_DIR"), "/etc/samples/search.php"), "otter"]);
    let html = succeeded(php.env("POISK_URL", format!("http://127.0.0.1:{port}/")).output().unwrap());
    assert!(html.contains("<mark>Otter</mark> &lt;img src=x&gt;</a>"), "{html}");
}
