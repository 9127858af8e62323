//! The readers, on files that are built here. Those that an office program saves are in `tests/it`.

use std::io::{Cursor, Write};

use proptest::prelude::*;

use super::{Fault, Paper, Property};
use crate::fuzz::mutated;

fn read(bytes: impl Into<Vec<u8>>) -> Result<Paper, Fault> {
    super::read(bytes.into(), 1000)
}

/// The paragraphs between bars, as `H:heading` or `text`, each with any `@page`.
fn outline(bytes: impl Into<Vec<u8>>) -> String {
    let paragraphs = read(bytes).unwrap().paragraphs.into_iter().map(|it| {
        let page = it.page.map(|page| format!("@{page}")).unwrap_or_default();
        format!("{}{}{page}", if it.is_heading { "H:" } else { "" }, it.text)
    });
    paragraphs.collect::<Vec<_>>().join("|")
}

fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn compound(streams: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    for (name, bytes) in streams {
        file.create_stream(name).unwrap().write_all(bytes).unwrap();
    }
    file.into_inner().into_inner()
}

fn numbers(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// Without a table of offsets, which readers must be able to rebuild.
fn pdf(pages: &[&str]) -> String {
    let kids: String = (0..pages.len()).map(|index| format!("{} 0 R ", 10 + 2 * index)).collect();
    let mut file = format!(
        "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n\
         2 0 obj <</Type/Pages/Kids[{kids}]/Count {}/MediaBox[0 0 600 800]\
         /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>>> endobj\n",
        pages.len()
    );
    for (number, text) in (10..).step_by(2).zip(pages) {
        let (content, stream) = (number + 1, format!("BT /F 10 Tf 50 700 Td {text} ET"));
        file += &format!("{number} 0 obj <</Type/Page/Parent 2 0 R/Contents {content} 0 R>> endobj\n");
        file += &format!("{content} 0 obj <</Length {}>> stream\n{stream}\nendstream endobj\n", stream.len());
    }
    file + "trailer <</Root 1 0 R>>\n%%EOF\n"
}

#[test]
fn pdf_glyphs_make_words_paragraphs_and_headings_on_their_pages() {
    let first = "/F 20 Tf (Weirs) Tj /F 10 Tf 0 -24 Td [(A)-300(l)20(ow em-)] TJ 0 -12 Td (bankment) Tj 0 -30 Td (holds) Tj";
    let second = r"(bold) Tj 0.3 0 Td (bold) Tj 60 0 Td [(K\250)400(oln )] TJ /Span <</ActualText (fish)>> BDC (<><) Tj EMC";
    assert_eq!(
        outline(pdf(&[first, "", second])),
        "H:Weirs@1|A low embankment@1|holds@1|bold Ko\u{308}ln fish@3"
    );
}

#[test]
fn docx_joins_runs_and_leaves_out_what_is_not_shown() {
    let file = zip(&[
        (
            "word/styles.xml",
            "<w:styles><w:style w:styleId='Titre1'><w:name w:val='heading 1'/></w:style></w:styles>",
        ),
        ("word/footnotes.xml", "<w:p><w:t>note</w:t></w:p>"),
        (
            "word/document.xml",
            "<w:body><w:p><w:pStyle w:val='Titre1'/><w:t>We</w:t> <w:t>ir</w:t></w:p><w:p><w:t>a</w:t><w:tab/>\
          <w:delText>x</w:delText><w:instrText>x</w:instrText><mc:Fallback><w:t>x</w:t></mc:Fallback><w:t>&amp;</w:t></w:p></w:body>",
        ),
        ("docProps/core.xml", "<p><dc:title>Survey</dc:title><dc:creator>Warden</dc:creator></p>"),
    ]);
    assert_eq!(outline(file.clone()), "H:Weir|a &|note");
    let paper = read(file).unwrap();
    assert_eq!((paper.get(Property::Title), paper.get(Property::Author)), (Some("Survey"), Some("Warden")));
}

#[test]
fn sheets_slides_and_open_documents_give_their_text_in_order() {
    let workbook = zip(&[
        (
            "xl/sharedStrings.xml",
            "<sst><si><t>unused</t></si><si><r><t>re</t></r><r><t>ed</t></r><rPh><t>x</t></rPh></si></sst>",
        ),
        (
            "xl/worksheets/sheet1.xml",
            "<row><c t='s'><v>1</v></c><c><f>A1</f><v>7</v></c><c t='inlineStr'><is><t>b</t></is></c></row>",
        ),
    ]);
    assert_eq!(outline(workbook), "reed|7|b");
    let slides = zip(&[
        ("ppt/slides/slide10.xml", "<a:p><a:t>ten</a:t></a:p>"),
        ("ppt/slides/slide9.xml", "<p:sp><p:ph type='title'/><a:p><a:t>nine</a:t></a:p></p:sp>"),
    ]);
    assert_eq!(outline(slides), "H:nine|ten");
    let content = "<t><text:tracked-changes><text:p>x</text:p></text:tracked-changes><text:h>a</text:h> \
                   <text:p>b<text:s/>c<text:span>d</text:span></text:p></t>";
    assert_eq!(outline(zip(&[("content.xml", content)])), "H:a|b cd");
}

const RTF: &str = r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Courier;}{\f1\fcharset204 Arial;}{\f2\fcharset128 Mincho;}}
{\stylesheet{\s1 heading 1;}}{\info{\title Caf\'e9}{\operator x}}{\*\generator x}\s1 We{\b i}r\par\pard
caf\'e9 {\f1 \'f6} {\f2 \'93\'8c} \u1094? {\uc0\u-10178\u-8794}{\v x}{\pict\bin2 }{}
{\field{\*\fldinst x}{\fldrslt  \{a\}}}}x";

#[test]
fn rtf_follows_code_pages_fonts_and_groups() {
    assert_eq!(outline(RTF), "H:Weir|café ц 東 ц 🦦 {a}");
    assert_eq!(read(RTF).unwrap().get(Property::Title), Some("Café"));
}

fn doc(flags: u8) -> Vec<u8> {
    let [document, table] = doc_streams(flags);
    compound(&[("WordDocument", &document), ("0Table", &table)])
}

fn doc_streams(flags: u8) -> [Vec<u8>; 2] {
    let mut document = vec![0; 0x200];
    (document[2], document[0x0B], document[0x1A6]) = (0xC1, flags, 33);
    document.extend(b"F\x04\r\0a \x13x\x14b\x1Fc\x15\x07");
    let piece = |place: u32| [&[0, 0][..], &place.to_le_bytes(), &[0, 0]].concat();
    let table = [vec![2], numbers(&[28, 0, 10, 12]), piece(0x4000_0000 | (2 * 0x204)), piece(0x200)].concat();
    [document, table]
}

#[test]
fn deleted_and_hidden_text_is_left_out() {
    for (property, text) in [([0, 8, 1], "a c|ц"), ([0x3C, 8, 0x81], "a c|ц"), ([0x3C, 8, 0], "a bc|ц")] {
        let [mut document, mut table] = doc_streams(0);
        (document[0xFA], document[0xFE]) = (table.len() as u8, 12);
        table.extend(numbers(&[0, 0x400, 2]));
        document.resize(0x600, 0);
        // One run, whose format is a font size and then the property.
        document[0x400..0x408].copy_from_slice(&numbers(&[0x209, 0x20A]));
        document[0x420..0x428].copy_from_slice(&[&[7, 0x43, 0x4A, 24, 0][..], &property].concat());
        (document[0x408], document[0x5FF]) = (0x10, 1);
        assert_eq!(outline(compound(&[("WordDocument", &document), ("0Table", &table)])), text);
    }
    let word = "<w:p><w:pPr><w:vanish/></w:pPr><w:r><w:t>a</w:t></w:r><w:r><w:vanish/><w:t>x</w:t></w:r>\
                <w:r><w:vanish w:val='false'/><w:t>b</w:t></w:r></w:p>";
    assert_eq!(outline(zip(&[("word/document.xml", word)])), "ab");
    let open = "<t><s:style s:name='T1'><s:text-properties t:display='none'/></s:style>\
                <t:p>a<t:span t:style-name='T1'>x</t:span><t:span t:style-name='T2'>b</t:span></t:p>\
                <t:section t:display='none'><t:p>x</t:p></t:section></t>";
    assert_eq!(outline(zip(&[("content.xml", open)])), "ab");
}

#[test]
fn an_open_document_text_gives_its_footer_and_its_subject() {
    let meta = "<m><dc:subject>Weirs</dc:subject><dc:description>x</dc:description></m>";
    let styles = "<s:footer><t:p>footer</t:p></s:footer>";
    for (kind, text) in [("text", "a|footer"), ("presentation", "a")] {
        let content = format!("<o:{kind}><t:p>a</t:p></o:{kind}>");
        let file = zip(&[("content.xml", &content), ("styles.xml", styles), ("meta.xml", meta)]);
        assert_eq!(outline(file.clone()), text);
        assert_eq!(read(file).unwrap().get(Property::Subject), Some("Weirs"));
    }
}

#[test]
fn doc_is_its_pieces_without_the_instructions_of_fields() {
    assert_eq!(outline(doc(0)), "a bc|ц");
}

fn record(kind: u16, body: &[u8]) -> Vec<u8> {
    [&kind.to_le_bytes(), &(body.len() as u16).to_le_bytes(), body].concat()
}

#[test]
fn a_number_has_the_digits_that_were_typed() {
    let cells = ["19.989999999999998", "7.0000000000000007E-2", "123456789012345", "-3"];
    let row = cells.map(|number| format!("<c><v>{number}</v></c>")).concat();
    assert_eq!(outline(zip(&[("xl/worksheets/sheet1.xml", &row)])), "19.99|0.07|123456789012345|-3");
}

#[test]
fn a_number_in_a_date_format_is_a_date() {
    let xlsx = zip(&[
        (
            "xl/styles.xml",
            "<s><numFmt numFmtId='164' formatCode='h:mm'/><cellStyleXfs><xf numFmtId='14'/></cellStyleXfs>\
             <cellXfs><xf/><xf numFmtId='14'/><xf numFmtId='164'/></cellXfs></s>",
        ),
        ("xl/workbook.xml", "<workbookPr date1904='1'/>"),
        (
            "xl/worksheets/sheet1.xml",
            "<row><c><v>1</v></c><c s='1'><v>1</v></c><c s='2'><v>0.5</v></c><c s='1' t='str'><v>1</v></c></row>",
        ),
    ]);
    assert_eq!(outline(xlsx), "1|1904-01-02|12:00|1");
    let xls = [
        record(0x41E, b"\xA4\0\x02\0\0yy"),
        record(0xE0, b"\0\0\0\0"),
        record(0xE0, b"\0\0\xA4\0"),
        record(0x203, &[&b"\0\0\0\0\x01\0"[..], &44386_f64.to_le_bytes()].concat()),
        record(0xBD, b"\0\0\0\0\0\0\x0A\0\0\0\x01\0\x0A\0\0\0\0\0"),
    ];
    assert_eq!(outline(compound(&[("Workbook", &xls.concat())])), "2021-07-09|2|1900-01-01");
}

fn workbook() -> Vec<u8> {
    [
        record(0xFC, b"\0\0\0\0\0\0\0\0\x03\0\0ab"),
        record(0x3C, b"\x01F\x04"),
        record(0xFD, &[0; 10]),
        record(0x27E, &[&[0; 6][..], &numbers(&[1995 << 2 | 3])].concat()),
    ]
    .concat()
}

#[test]
fn an_xls_string_may_change_its_width_in_a_continuation() {
    assert_eq!(outline(compound(&[("Workbook", &workbook())])), "abц|19.95");
}

fn slides() -> Vec<u8> {
    let record = |head: u32, body: &[u8]| [&numbers(&[head, body.len() as u32]), body].concat();
    let slide = |text: &[u8]| {
        record(0x03EE_000F, &[record(0x0F9F_0000, &[0; 4]), record(0x0FA8_0000, text)].concat())
    };
    let directory = |offset| record(0x1772_0000, &numbers(&[1 << 20 | 1, offset]));
    let edit = |earlier, directory| record(0x0FF5_0000, &numbers(&[0, 0, earlier, directory]));
    [slide(b"gone"), directory(0), edit(0, 32), slide(b"kept"), directory(72), edit(48, 104)].concat()
}

fn ppt(slides: &[u8]) -> Vec<u8> {
    compound(&[("PowerPoint Document", slides), ("Current User", &numbers(&[0, 0, 0, 0, 120]))])
}

#[test]
fn ppt_gives_only_the_latest_version_of_a_slide() {
    assert_eq!(outline(ppt(&slides())), "H:kept");
}

#[test]
fn a_bad_file_says_what_is_wrong() {
    let manifest = ("META-INF/manifest.xml", "<m:encryption-data/>");
    for locked in [doc(1), compound(&[("EncryptedPackage", b"")]), zip(&[("content.xml", ""), manifest])] {
        assert_eq!(read(locked).unwrap_err(), Fault::Encrypted);
    }
    for damaged in [b"%PDF-1.4".to_vec(), b"PK".to_vec(), zip(&[("a.txt", "")]), compound(&[]), Vec::new()] {
        assert!(matches!(read(damaged), Err(Fault::Damaged(_))));
    }
}

#[test]
fn text_stops_at_the_limit() {
    let paper = read(format!(r"{{\rtf1 {}}}", r"reed\par ".repeat(1000))).unwrap();
    assert_eq!((paper.paragraphs.len(), paper.truncated), (201, true));
}

#[test]
fn a_property_stops_at_its_own_limit() {
    let keywords = format!("<m>{}</m>", "<keyword>reed</keyword>".repeat(5000));
    let paper = read(zip(&[("content.xml", ""), ("meta.xml", &keywords)])).unwrap();
    assert_eq!((paper.properties.len(), paper.properties[0].1.len()), (1, super::LONGEST_PROPERTY));
}

/// Sound containers around damaged contents, since those are what our own code reads.
fn damaged_file() -> impl Strategy<Value = Vec<u8>> {
    let records = "\0\0|\x01|\x0F\0|\x3C\0\x01\0|\x13|\x14|\x15";
    let [document, table] = doc_streams(0);
    let xml = "<w><numFmt numFmtId='164' formatCode='[$-1]d\\.m'/><cellXfs><xf numFmtId='164'/></cellXfs>\
        <si><t>a&#38;</t></si><c t='s'><v>0</v></c><c s='0'><v>44386.5</v></c><p><t>b</t><rt>c</rt></p></w>";
    let parts = ["content.xml", "xl/styles.xml", "xl/sharedStrings.xml", "xl/worksheets/sheet1.xml"];
    prop_oneof![
        mutated(RTF, r"{|}|\|\'|\u|\uc|\bin|\*|\par |\ansicpg|{\creatim\yr2021\mo7}|\v |-")
            .prop_map(|it| it.to_vec()),
        (mutated(document, records), mutated(table, records))
            .prop_map(|(document, table)| compound(&[("WordDocument", &document), ("0Table", &table)])),
        mutated(workbook(), records).prop_map(|stream| compound(&[("Workbook", &stream)])),
        mutated(slides(), records).prop_map(|stream| ppt(&stream)),
        mutated(xml, "<p>|</p>|<t>|<c/>|e99|-|[|\"|&|<title>a</title>").prop_map(move |xml| zip(&parts
            .map(|name| (name, xml.text()))
            .each_ref()
            .map(|(name, xml)| (*name, &**xml)))),
    ]
}

proptest! {
    #![proptest_config(crate::fuzz::seeded(64))]

    #[test]
    fn no_records_or_controls_panic_or_pass_the_limit(
        bytes in prop::collection::vec(prop::sample::select(b"\0\0\0\x01\x02\x04\x0F\x3C\xA8\xFC\xFF{}\\'u-1".to_vec()), 0..600),
    ) {
        let mut files = vec![[br"{\rtf", &bytes[..]].concat()];
        for name in ["WordDocument", "Workbook", "PowerPoint Document"] {
            let names = [name, "0Table", "Current User", "\u{5}SummaryInformation"];
            files.push(compound(&names.map(|name| (name, &bytes[..]))));
        }
        for paper in files.into_iter().flat_map(read) {
            prop_assert!(paper.paragraphs.iter().map(|it| it.text.len()).sum::<usize>() <= 1000);
        }
    }

    #[test]
    fn no_damaged_file_panics_or_passes_the_limit(file in damaged_file()) {
        if let Ok(paper) = read(file) {
            prop_assert!(paper.paragraphs.iter().map(|it| it.text.len()).sum::<usize>() <= 1000);
        }
    }
}
