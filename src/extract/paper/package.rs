//! The zipped XML formats: DOCX, XLSX, PPTX and OpenDocument.
//!
//! Their parts are read as streams, and by local names, which mean the same in all of them.

use std::collections::HashSet;
use std::io::{BufReader, Cursor, Read};

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::cells::Formats;
use super::{Fault, Paper, Property, is_heading_style};
use crate::extract::xml::push_reference;

/// A file may unpack to this many bytes of XML for each of its own, and to `LEAST_BUDGET` anyway.
const MOST_INFLATION: u64 = 100;
const LEAST_BUDGET: u64 = 64 << 20;

/// The starts of the names of the parts that hold text, in reading order.
const TEXT_PARTS: &[&str] = &[
    "content.xml",
    "word/document",
    "word/footnotes",
    "word/endnotes",
    "word/header",
    "word/footer",
    "word/diagrams/data",
    "ppt/presentation",
    "ppt/slides/slide",
    "ppt/diagrams/data",
    "ppt/notesSlides/notesSlide",
    "xl/workbook",
    "xl/worksheets/sheet",
    "xl/drawings/drawing",
];

/// Elements whose text isn't shown, or is shown elsewhere too.
const SKIPPED: &[&str] = &[
    "Fallback",
    "moveFrom",
    "rPh",
    "rt",
    "fld",
    "tracked-changes",
    "annotation",
    "note-citation",
    "ruby-text",
    "page-number",
    "binary-data",
    "title",
    "desc",
];

pub(super) fn read(bytes: &[u8], paper: &mut Paper) -> Result<(), Fault> {
    let archive = ZipArchive::new(Cursor::new(bytes)).map_err(Fault::damaged)?;
    let mut package = Package { archive, budget: LEAST_BUDGET.max(bytes.len() as u64 * MOST_INFLATION) };
    let parts = package.text_parts();
    if parts.is_empty() {
        return Err(Fault::damaged("it is an archive with no document in it"));
    }
    let mut text = Text::default();
    let mut is_encrypted = false;
    package.walk("META-INF/manifest.xml", |node| {
        is_encrypted |= matches!(node, Node::Start("encryption-data", _))
    })?;
    if is_encrypted {
        return Err(Fault::Encrypted);
    }
    for part in ["docProps/core.xml", "meta.xml"] {
        read_properties(&mut package, part, paper)?;
    }
    package.walk("word/styles.xml", |node| text.note_style(&node))?;
    package.walk("xl/styles.xml", |node| text.note_number_format(&node))?;
    package.walk("xl/sharedStrings.xml", |node| text.take(node, paper))?;
    for part in parts {
        text.is_open_document = part == "content.xml";
        if !paper.truncated {
            package.walk(&part, |node| text.take(node, paper))?;
        }
    }
    // It has the headers and footers. Those of sheets and slides are mostly placeholders.
    if text.is_letter {
        package.walk("styles.xml", |node| text.take(node, paper))?;
    }
    Ok(())
}

struct Package<'b> {
    archive: ZipArchive<Cursor<&'b [u8]>>,
    /// How many more bytes may be unpacked.
    budget: u64,
}

enum Node<'n> {
    /// With its local name.
    Start(&'n str, &'n BytesStart<'n>),
    End(&'n str),
    Text(&'n str),
}

impl Package<'_> {
    fn text_parts(&self) -> Vec<String> {
        let names = self.archive.file_names().filter_map(Result::ok).filter(|name| name.ends_with(".xml"));
        let ranked =
            names.filter_map(|name| Some((TEXT_PARTS.iter().position(|it| name.starts_with(it))?, name)));
        // By length first, so that slide 10 follows slide 9.
        let mut parts: Vec<_> = ranked.map(|(rank, name)| (rank, name.len(), name.to_string())).collect();
        parts.sort();
        parts.into_iter().map(|(_, _, name)| name).collect()
    }

    /// Visits the nodes of a part, if there is one of that name.
    fn walk(&mut self, name: &str, mut visit: impl FnMut(Node)) -> Result<(), Fault> {
        let Some(index) = self.archive.index_for_name(name) else { return Ok(()) };
        let part = self.archive.by_index(index).map_err(Fault::damaged)?;
        let mut reader = Reader::from_reader(BufReader::new(part.take(self.budget)));
        reader.config_mut().expand_empty_elements = true;
        let mut buffer = Vec::new();
        let result = loop {
            match reader.read_event_into(&mut buffer) {
                Ok(Event::Start(element)) => visit(Node::Start(element.local_name().into_inner(), &element)),
                Ok(Event::End(element)) => visit(Node::End(element.local_name().into_inner())),
                Ok(Event::Text(text)) => visit(Node::Text(&text.into_inner())),
                Ok(Event::CData(text)) => visit(Node::Text(&text.into_inner())),
                Ok(Event::GeneralRef(reference)) => {
                    let mut text = String::new();
                    push_reference(&mut text, reference);
                    visit(Node::Text(&text));
                }
                Ok(Event::Eof) => break Ok(()),
                Ok(_) => {}
                Err(cause) => break Err(Fault::damaged(format_args!("{name}: {cause}"))),
            }
            buffer.clear();
        };
        self.budget = reader.into_inner().into_inner().limit();
        if self.budget == 0 { Err(Fault::Inflates) } else { result }
    }
}

/// The value of the attribute with that local name, as written; empty if there is none.
fn attribute(element: &BytesStart, name: &str) -> String {
    let mut all = element.attributes();
    let found =
        all.with_checks(false).map_while(Result::ok).find(|it| it.key.local_name().into_inner() == name);
    found
        .map(|it| quick_xml::escape::unescape(&it.value).unwrap_or_default().into_owned())
        .unwrap_or_default()
}

fn read_properties(package: &mut Package, part: &str, paper: &mut Paper) -> Result<(), Fault> {
    let mut value = String::new();
    package.walk(part, |node| match node {
        Node::Start(..) => value.clear(),
        Node::Text(text) => value += text,
        Node::End("title") => paper.set(Property::Title, &value),
        Node::End("initial-creator") => paper.set(Property::Author, &value),
        // In OpenDocument that is whoever saved it last.
        Node::End("creator") if paper.get(Property::Author).is_none() => paper.set(Property::Author, &value),
        Node::End("subject") => paper.set(Property::Subject, &value),
        Node::End("description") if paper.get(Property::Subject).is_none() => {
            paper.set(Property::Subject, &value);
        }
        Node::End("keywords" | "keyword") => {
            paper.set(
                Property::Keywords,
                &[paper.get(Property::Keywords).unwrap_or_default(), &value].join(" "),
            );
        }
        Node::End("language") => paper.set(Property::Language, &value),
        Node::End("created" | "creation-date") => paper.set(Property::Created, &value),
        Node::End("modified" | "date") => paper.set(Property::Modified, &value),
        Node::End(_) => {}
    })
}

/// Makes paragraphs of the nodes of text parts.
#[derive(Default)]
struct Text {
    /// There all text within a paragraph counts; in Microsoft's formats only that of `t` and `v`.
    is_open_document: bool,
    /// It is an OpenDocument text.
    is_letter: bool,
    paragraph: String,
    is_heading: bool,
    /// Word's present run of text is hidden.
    is_hidden: bool,
    /// The names of OpenDocument's styles for hidden text.
    hidden_styles: HashSet<String>,
    /// The shape or frame is a slide's title.
    in_title: bool,
    /// How many open elements make text count, and how many are skipped.
    collecting: usize,
    skipping: usize,
    /// The ids of Word's heading styles, and of the style that is being read.
    heading_styles: HashSet<String>,
    style: String,
    /// A workbook's strings, which cells name by number.
    shared: Vec<String>,
    cell_is_shared: bool,
    formats: Formats,
    in_cell_styles: bool,
    /// The style of the cell that is being read, if that holds a number.
    number_style: Option<usize>,
}

impl Text {
    fn note_style(&mut self, node: &Node) {
        match node {
            Node::Start("style", element) => self.style = attribute(element, "styleId"),
            Node::Start("name", element) if is_heading_style(&attribute(element, "val")) => {
                self.heading_styles.insert(self.style.clone());
            }
            _ => {}
        }
    }

    fn note_number_format(&mut self, node: &Node) {
        let id = |element| attribute(element, "numFmtId").parse().unwrap_or(0);
        match node {
            // Those after the styles are for conditional formatting, and may use the same ids.
            Node::Start("numFmt", element) if self.formats.of_styles.is_empty() => {
                self.formats.define(id(element), &attribute(element, "formatCode"));
            }
            Node::Start("cellXfs", _) => self.in_cell_styles = true,
            Node::End("cellXfs") => self.in_cell_styles = false,
            Node::Start("xf", element) if self.in_cell_styles => self.formats.of_styles.push(id(element)),
            _ => {}
        }
    }

    fn take(&mut self, node: Node, paper: &mut Paper) {
        match node {
            Node::Start(name, element) if self.skipping > 0 || self.skips(name, element) => {
                self.skipping += 1
            }
            Node::End(_) if self.skipping > 0 => self.skipping -= 1,
            Node::Start(name, element) => self.start(name, element, paper),
            Node::End(name) => self.end(name, paper),
            Node::Text(text) if self.collecting > 0 && self.skipping == 0 => self.paragraph += text,
            Node::Text(_) => {}
        }
    }

    fn skips(&self, name: &str, element: &BytesStart) -> bool {
        match name {
            "t" => self.is_hidden,
            "section" => attribute(element, "display") == "none",
            "span" | "p" | "h" if !self.hidden_styles.is_empty() => {
                self.hidden_styles.contains(&attribute(element, "style-name"))
            }
            _ => SKIPPED.contains(&name),
        }
    }

    fn holds_text(&self, name: &str) -> bool {
        if self.is_open_document { matches!(name, "p" | "h") } else { matches!(name, "t" | "v") }
    }

    fn start(&mut self, name: &str, element: &BytesStart, paper: &mut Paper) {
        self.collecting += usize::from(self.holds_text(name));
        match name {
            "p" | "h" => {
                // A text box or a note may stand within a paragraph.
                self.end_paragraph(paper);
                let has_title_style = self.is_open_document && attribute(element, "style-name") == "Title";
                self.is_heading = name == "h" || self.in_title || has_title_style;
            }
            "r" => self.is_hidden = false,
            "vanish" => self.is_hidden = !matches!(&*attribute(element, "val"), "0" | "false" | "off"),
            "text" => self.is_letter |= self.is_open_document,
            "style" if self.is_open_document => self.style = attribute(element, "name"),
            "text-properties" if attribute(element, "display") == "none" => {
                self.hidden_styles.insert(self.style.clone());
            }
            "pStyle" => self.is_heading |= self.heading_styles.contains(&attribute(element, "val")),
            "ph" => self.in_title = matches!(&*attribute(element, "type"), "title" | "ctrTitle"),
            "frame" => self.in_title = attribute(element, "class") == "title",
            "tab" | "br" | "cr" | "s" | "line-break" => self.paragraph.push(' '),
            "noBreakHyphen" => self.paragraph.push('-'),
            "c" => {
                let kind = attribute(element, "t");
                self.cell_is_shared = kind == "s";
                let is_number = matches!(&*kind, "" | "n");
                self.number_style = is_number.then(|| attribute(element, "s").parse().unwrap_or(0));
            }
            "workbookPr" => {
                self.formats.from_1904 |= matches!(&*attribute(element, "date1904"), "1" | "true")
            }
            "sheet" => paper.add(&attribute(element, "name"), false),
            _ => {}
        }
    }

    fn end(&mut self, name: &str, paper: &mut Paper) {
        self.collecting = self.collecting.saturating_sub(usize::from(self.holds_text(name)));
        match name {
            "si" => self.shared.push(std::mem::take(&mut self.paragraph)),
            "c" if self.cell_is_shared => {
                let string =
                    self.paragraph.trim().parse().ok().and_then(|number: usize| self.shared.get(number));
                paper.add(string.map_or("", String::as_str), false);
                self.paragraph.clear();
            }
            "c" => {
                if let (Some(style), Ok(number)) = (self.number_style, self.paragraph.trim().parse()) {
                    self.paragraph = self.formats.text(style, number);
                }
                self.end_paragraph(paper);
            }
            "p" | "h" => self.end_paragraph(paper),
            "sp" | "frame" => self.in_title = false,
            _ => {}
        }
    }

    fn end_paragraph(&mut self, paper: &mut Paper) {
        paper.add(&self.paragraph, std::mem::take(&mut self.is_heading));
        self.paragraph.clear();
    }
}
