//! A real HTML parser finds the same elements and attributes in a page, whatever its values hold.

use proptest::prelude::*;
use scraper::{Html, Node};

use super::*;
use crate::fuzz::{mutated, seeded};

/// Each `@` is a place for a value.
const PLACES: &[&str] = &[
    "<p>@</p>",
    "a <@ b",
    "<title>@ <@</title>",
    "<textarea>@@</textarea>",
    "<!--@--><!-- @@ -->",
    "<noscript><i title=\"@\"></i></noscript>",
    "<p title=\"@\" id='@' class=@ lang=x@ dir=@@>",
    "<a href=\"@\"></a><a href='@@'></a><a href=@ id=a></a><a href=\"@:x\"></a>",
    "<form action=\"@\"><button formaction=\" @\"></button><input value=\"@\" selected=\"$(none)\"></form>",
    "<iframe src=\"@\" srcdoc=\"@\">@</iframe>",
    "<script>a = '@'; b = \"@\"; // @\n</script>",
    "<script><!--\nwrite('<script>@</script>@');\n//--></script>",
    "<p onclick=\"go('@')\" onblur=@ id=a>",
    "<style>p { color: @ }</style><p style=\"color: @\">",
    "<svg><title>@</title><a xlink:href=\"@\"><text>@</text></a><style>@</style></svg>",
    "<select><option value=@>@</select><table><tr><td>@</table>",
];

/// Ways for `v` to reach a place: operators that run first, and the reference.
const ROUTES: &[(&str, &str)] = &[
    ("", "$(v)"),
    ("", "$&(v)"),
    ("", "$^(v)"),
    ("", "$%(v)"),
    ("", "$base64(v)"),
    ("", "$(v:-12)"),
    ("<!SET NAME=r CONTENT='$&(v)$(v)'>", "$^(r)"),
    ("<!COPY NAME=r CONTENT=v>", "$(r)"),
    ("<!PUT NAME=r CONTENT='$(v)'>", "$(r)"),
    ("<!STRPCASE NAME=r CONTENT='$(v)'>", "$(r)"),
    ("<!STRBCUT NAME=r CONTENT='x$(v)'>", "$(r)"),
    ("<!URLDECODE NAME=r CONTENT='$%(v)$(v)'>", "$(r)"),
    ("<!HTMLENCODE NAME=r CONTENT='$(v)'>", "$(r)"),
    ("<!EREG NAME=r CONTENT='$(v)' MATCH='(.?)(.*)' RESULT='$2$1'>", "$(r)"),
];

const FRAGMENTS: &[&str] = &[
    "<",
    ">",
    "\"",
    "'",
    "`",
    "=",
    " ",
    "\t",
    "\n",
    "\r",
    "\x0C",
    "\0",
    "/",
    "\\",
    "&",
    "#",
    ";",
    ":",
    "-",
    "!",
    "%3C",
    "%22",
    "&#58;",
    "&colon;",
    "-->",
    "--!>",
    "<!--",
    "]]>",
    "</script>",
    "/title ",
    "</style>",
    "</textarea>",
    "<img src=x>",
    " onload=x ",
    "javascript",
    "javascript:",
    "java",
    "script:",
    "data:",
    "i",
    "é",
    "\u{2028}",
    "$(v)",
    "<!ENDIF>",
];

/// Text made of what markup is made of.
pub fn hostile_text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(FRAGMENTS), 0..7).prop_map(|fragments| fragments.concat())
}

/// Whether a browser would run the address, or show it as a page of its own.
pub fn is_script_url(address: &str) -> bool {
    url::Url::parse(address).is_ok_and(|url| ["javascript", "vbscript", "data"].contains(&url.scheme()))
}

/// Each element and comment in order, with its depth and the names of its attributes.
fn structure(page: &str) -> Vec<String> {
    let mut structure = Vec::new();
    for node in Html::parse_document(page).tree.root().descendants() {
        let depth = node.ancestors().count();
        match node.value() {
            Node::Comment(_) => structure.push(format!("{depth} comment")),
            Node::Element(element) => {
                structure.push(format!("{depth} <{}>", element.name()));
                for (name, value) in element.attrs() {
                    let runs =
                        ["href", "src", "action", "formaction"].contains(&name) && is_script_url(value);
                    structure.push(format!("{name} {runs}"));
                    structure.extend(if name == "srcdoc" { self::structure(value) } else { Vec::new() });
                }
            }
            _ => {}
        }
    }
    structure
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn no_value_changes_the_elements_or_attributes(
        place in prop::sample::select(PLACES),
        (operators, reference) in prop::sample::select(ROUTES),
        value in hostile_text(),
    ) {
        let text = format!("<body>{operators}{}<hr id=end>", place.replace('@', reference));
        // With nothing between them, the template's own characters would meet.
        prop_assume!(!value.is_empty() || !place.contains("<@"));
        let page = print(&text, &[("v", &value)]);
        prop_assert_eq!(structure(&page), structure(&print(&text, &[("v", "1")])), "{}", page);
    }

    #[test]
    fn a_json_string_holds_exactly_the_value(value in hostile_text()) {
        let json = print_as("application/json", "\"$(v)\"", &Table::outside(&[("v", &value)]));
        prop_assert_eq!(serde_json::from_str::<String>(&json).unwrap(), value);
    }

    #[test]
    fn no_template_panics(pieces in prop::collection::vec(prop::sample::select(&[
        "<", "<!", "<!--", "-->", ">", "/", "=", "\"", "'", " ", "\n", "é", "$(", "$(v)", "$&(v:1)", ")", "<a href=",
        "<option selected=", "<script>", "</script", "<![CDATA[", "<!IF NAME=v", "<!ELSE>", "<!ENDIF>", "<!SET ",
        "\n<!--top-->\n", "\n<!--variables\n",
    ][..]), 0..16), value in hostile_text()) {
        for content_type in ["text/html", "application/xhtml+xml"] {
            print_as(content_type, &pieces.concat(), &Table::outside(&[("v", &value)]));
        }
    }

    #[test]
    fn no_damaged_template_prints_a_tag_of_a_value(
        // Either step ends the loop, or one case in eleven would spend all of a loop's 10,000 rounds.
        text in mutated(
            "<!SET NAME=n CONTENT=3><!WHILE NAME=n CONTENT=3><!DEC NAME=n><!MUL NAME=n CONTENT=2><!ENDWHILE>\
             <!IF NAME=\"v\" CONTENT=\"$(v)\"><a href=\"?q=$%(v)\" title='$&(v:9)'>$(v)</a><!ELSE>$^(v)<!ENDIF>\
             <script>a = \"$(v)\" /* $(v) */</script><!-- $(v) --><style>p { color: $(v) }</style>",
            "<|>|\"|'|=|$(v)|$(|)|:|<!|<!--|-->|<!ENDIF>|<!COPY NAME=n CONTENT=v>|<!PUT NAME=v CONTENT=\"$(v)\">|\
             <!MUL NAME=n CONTENT=4294967296>|<!EREG NAME=v CONTENT=\"$(v)\" MATCH=(.*) RESULT=$1>|<!URLDECODE NAME=v CONTENT=$%(v)>|<textarea>|<svg>|<![CDATA[",
        ),
    ) {
        let page = print(&text.text(), &[("v", "\"'></script><stray>")]);
        prop_assert!(!page.contains("<stray"), "{}", page);
    }
}

#[test]
fn a_carriage_return_alone_ends_a_line() {
    let file = "<!--top-->\ra\r<!--/top-->\r";
    assert_eq!(print_sections(file, &[Section::Top], &Table::outside(&[])), "a\r");
}
