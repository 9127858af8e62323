//! Sections, formats and operators.

use super::*;
use crate::template::command_blocks;
use Section::{Bottom, Error, NavBar1, NoQuery, Res, Top};

fn page(file: &str, sections: &[Section]) -> String {
    print_sections(file, sections, &Table::outside(&[]))
}

#[test]
fn a_marker_is_a_whole_line_in_any_case() {
    let file = "\u{FEFF} <!--TOP--> \r\na\r\n\t<!--/top-->\n<!-- bottom -->\n<!--/res-->\n<!--logo-->\n<!--/Top-->\nlost";
    assert_eq!(page(file, &[Top, Bottom]), "a\r\n\t<!--/top-->\n<!-- bottom -->\n<!--/res-->\n<!--logo-->\n");
}

#[test]
fn an_opening_marker_ends_an_unclosed_section() {
    let file = "<!--error-->\nbad\n<!--error-->\n\n<!--noquery-->\nask\n<!--bottom-->\nend";
    assert_eq!(
        print_sections(file, &[Error, NoQuery, Bottom], &Table::outside(&[("o", "1")])),
        "bad\nask\nend"
    );
}

#[test]
fn o_picks_a_definition_or_else_the_first() {
    let file = "<!--top-->\na\n<!--/top-->\n<!--top-->\nb\n<!--/top-->\n<!--top-->\nc\n<!--/top-->\n";
    let picked =
        ["", "1", "2", "3", "-1"].map(|o| print_sections(file, &[Top], &Table::outside(&[("o", o)])));
    assert_eq!(picked.concat(), "a\nb\nc\na\na\n");
}

#[test]
fn a_command_block_inside_a_section_is_not_printed() {
    let file = "<!--top-->\na\n<!--variables\nDBAddr secret\n-->\nb\n<!--/top-->\n<!--variables\r\nR0 5";
    assert_eq!(page(file, &[Top]), "a\nb\n");
    assert_eq!(command_blocks(file.as_bytes()), [(4, &b"DBAddr secret\n"[..]), (9, b"R0 5")]);
}

#[test]
fn only_res_forgets_what_it_set() {
    let file = "<!--top-->\n<!SET NAME=n CONTENT=5>\n<!--res-->\n<!INC NAME=n>$(n)\n<!--bottom-->\n$(n)";
    assert_eq!(page(file, &[Top, Res, Res, Bottom]), "\n6\n6\n5");
}

#[test]
fn only_whole_references_are_expanded_and_only_once() {
    assert_eq!(
        print("$$(V) $v ${v} $x(v) $(none:text)| $(v\n)", &[("v", "$(v)")]),
        "$$(v) $v ${v} $x(v) | $(v\n)"
    );
    assert_eq!(print("$('<p>')", &[]), "$('<p>')");
}

#[test]
fn formats_encode_the_value() {
    assert_eq!(print("$%(v) $base64(v)", &[("v", "é /:=`\n~")]), "%C3%A9+%2F:=%60%0A~ w6kgLzo9YAp+");
    let set = "<!SET NAME=v CONTENT='<i>&copy; &#1; & \"'>";
    assert_eq!(print(&format!("{set}$&(v)"), &[]), "&lt;i&gt;&copy; &#1; &amp; &quot;");
}

#[test]
fn cutting_counts_characters_and_closes_a_highlight() {
    let table = Table::of([("v", matched("<цапля> ест", "цапля"))]);
    assert_eq!(
        print_as("text/html", "$&(v:3) $(v:-5) $(v:11) $(v:-11)", &table).split(' ').next(),
        Some("&lt;<b>ца</b>...")
    );
    assert_eq!(
        print_as("text/plain", "$(v:-5)|$(v:11)|$(v:-12)|$(v:10)", &table),
        "> ест|<цапля> ест|<цапля> ест|<цапля> ес..."
    );
}

#[test]
fn copy_keeps_highlights_and_set_does_not() {
    let text = "<!COPY NAME=a CONTENT='T$(n)'><!SET NAME=b CONTENT='$^(t1)'>$^(a) $^(b) $(a)";
    let table = Table::of([("t1", matched("a reed", "reed")), ("n", Value::outside("1"))]);
    assert_eq!(print_as("text/html", text, &table), "a <b>reed</b> a reed a reed");
}

#[test]
fn branches_are_tried_in_order() {
    let text = "<!IFCS NAME=v CONTENT=A>1<!elif content='a' name='V'>2<!ELIKE NAME=v CONTENT='b?*'>\
                <!IFGE NAME=n CONTENT=2.5>3<!ELSE>4<!ENDIF><!ELSE>5<!ENDIF>";
    let cases = [("A", ""), ("a", ""), ("Bc", "2.5%"), ("bcd", "2"), ("b", "9")];
    assert_eq!(cases.map(|(v, n)| print(text, &[("v", v), ("n", n)])).concat(), "12345");
}

#[test]
fn loops_nest_and_count_both_ends() {
    let text = "<!FOR NAME=i FROM=1 TO=3><!FOR NAME=j FROM=2 TO=$(i)>$(i)$(j) <!ENDFOR><!ENDFOR>$(i)";
    assert_eq!(print(text, &[]), "22 32 33 4");
    assert_eq!(print("<!WHILENOT NAME=n CONTENT=0>$(n)<!DEC NAME=n><!ENDWHILE>", &[("n", "3")]), "321");
}

#[test]
fn loops_values_and_numbers_are_bounded() {
    assert_eq!(print("<!WHILE NAME=x><!INC NAME=n><!ENDWHILE>$(n)", &[]), "10000");
    assert_eq!(print("<!WHILE NAME=x><!WHILE NAME=x><!ENDWHILE><!INC NAME=n><!ENDWHILE>$(n)", &[]), "100");
    let doubling = "<!FOR NAME=i FROM=1 TO=30><!SET NAME=v CONTENT='$(v)$(v)'><!ENDFOR>$(v)";
    assert_eq!(print(doubling, &[("v", "€")]).len(), (1 << 20) - 1);
    let huge = [("n", "-99999999999999999999")];
    assert_eq!(
        print("<!MUL NAME=n CONTENT=-2>$(n) <!SUB NAME=n CONTENT=7x>$(n)", &huge),
        "9223372036854775807 9223372036854775800"
    );
}

#[test]
fn blocks_nest_to_any_depth() {
    let text = format!("{}deep{}", "<!IF NAME=x>".repeat(20_000), "<!ENDIF>".repeat(20_000));
    assert_eq!(print(&text, &[]), "deep");
}

#[test]
fn string_operators_work_on_characters() {
    let apply = |operator: &str, v| print(&format!("<!{operator} NAME=r CONTENT='$(v)'>$(r)"), &[("v", v)]);
    let results = ["STRLCASE", "STRPCASE", "STRLEFT", "STRBCUT"].map(|operator| apply(operator, "éTÉ"));
    assert_eq!(results, ["été", "Été", "é", "TÉ"]);
    assert_eq!(apply("STRPCASE", ""), "");
    assert_eq!(apply("URLDECODE", "a+%C3%A9%zz"), "a é%zz");
    assert_eq!(
        apply("EREG MATCH='([a-z]+)-(x)?([0-9]+)' RESULT='$3$2 $1 $0 $(v)'", "A map-12."),
        "12 map map-12 $(v)"
    );
    assert_eq!(apply("EREG MATCH='(' RESULT='x'", "("), "");
}

#[test]
fn an_unbalanced_section_prints_one_line() {
    for (text, error) in [
        ("a<!IF NAME=v>", "Missing ENDIF"),
        ("<!WHILE NAME=v><!FOR NAME=i><!ENDFOR>", "Missing ENDWHILE"),
        ("<!FOR NAME=i><!ENDIF>", "Unexpected '<!ENDIF>'"),
        ("<!IF NAME=v><!ELSE><!ELIF NAME=v><!ENDIF>", "Unexpected '<!ELSEIF>'"),
    ] {
        assert_eq!(print(text, &[]), format!("Template error: {error}\n"));
    }
}

#[test]
fn a_captured_section_neither_includes_nor_reports_errors() {
    for text in ["<!INCLUDE CONTENT='http://h/'>", "a<!ENDIF>"] {
        let template = Template::parse(format!("<!--navbar1-->\n{text}").as_bytes(), Charset::UTF_8);
        let mut captured = Value::default();
        Renderer::new(&template).capture(NavBar1, &Table::outside(&[]), None, &mut captured);
        assert_eq!(captured.text(), "");
    }
}

#[test]
fn operators_are_not_seen_in_comments_values_or_scripts() {
    let hidden = "<!DOCTYPE html><!-- <!ELSE> --><a title='<!ELSE>'><SCRIPT>a<b; <!ELSE></Script>";
    assert_eq!(print(&format!("{hidden}<!X NAME=y><!UDMENV>"), &[]), hidden);
    assert_eq!(print("<td <!IF NAME=v\n<!IF NAME=w>nowrap<!ENDIF><!ENDIF>>", &[]), "<td nowrap>");
}

#[test]
fn form_state_follows_every_value_of_a_variable() {
    let option = |tag: &str| print(tag, &[("ul", "/a/"), ("ul", "/Б/"), ("e", "")]);
    assert_eq!(
        option("<OPTION SELECTED=\"$&(UL)\" value='/б/'>"),
        "<OPTION value='/б/' selected=\"selected\">"
    );
    assert_eq!(
        option("<input value=\"$(ul)\" checked='$ul' />"),
        "<input value=\"/a/\" checked=\"checked\" />"
    );
    assert_eq!(
        option("<option selected=e><option selected=unset>"),
        "<option selected=\"selected\"><option>"
    );
    assert_eq!(
        option("<!PUT NAME=ul CONTENT=c><option value=c selected=ul><option value=/a/ selected=ul>")
            .matches("selected=")
            .count(),
        2
    );
    assert_eq!(
        option("<input value=z checked='$ul'/><option value=z selected='ul'id=b>"),
        "<input value=z /><option value=z id=b>"
    );
    let literal = "<option selected><option selected='selected'><input checked=ul><p selected=ul>";
    assert_eq!(option(literal), literal);
}

#[test]
fn faults_come_with_their_lines() {
    let file = "<!--top-->\n<!IF NAME=a>\n<!--/top-->\n<!--clone-->\n<!--/clone-->\n\
                <!--res-->\n<!SETT NAME=a>\n<!EREG NAME=a MATCH='('>\n$DU\n";
    let faults = Template::parse(file.as_bytes(), Charset::UTF_8).faults();
    let found: Vec<_> = faults.iter().map(|fault| format!("{} {:.21}", fault.line, fault.message)).collect();
    let expected = [
        "2 Missing ENDIF",
        "5 The section 'clone' i",
        "6 Missing <!--/res--> o",
        "7 Unknown operator <!SE",
        "8 '(' is not a regular ",
        "9 $DU is of a dialect b",
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_template_knows_which_variables_it_cannot_read() {
    let reads_clones = |text: &str| {
        Template::parse(format!("<!--res-->\n{text}").as_bytes(), Charset::UTF_8).may_read("clone")
    };
    for text in [
        "$(Clone0.URL)",
        "<!IF NAME=clone1.id><!ENDIF>",
        "<!COPY NAME=a CONTENT='CL$(x)'>",
        "<!COPY NAME=a CONTENT=$(x)>",
    ] {
        assert!(reads_clones(text), "{text}");
    }
    assert!(!reads_clones("clone $(title) <!COPY NAME=a CONTENT='word$(i)'>"));
}
