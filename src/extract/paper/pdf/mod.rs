//! PDF. hayro interprets each page, and `layout` makes paragraphs of the glyphs that it places.

mod layout;

use std::collections::BTreeMap;

use encoding_rs::{Encoding, UTF_8};
use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::object::{self, DateTime, Dict};
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use hayro_interpret::kurbo::{Affine, BezPath};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, RectExt, SoftMask, interpret_page,
};

use super::{Fault, Paper, Property};
use layout::Layout;

/// A heading's type is at least this much larger than the text's.
const HEADING_SCALE: f64 = 1.15;
const LONGEST_HEADING: usize = 200;

/// What PDFDocEncoding has from 0x80 on, where it differs from Latin-1.
const UPPER_CHARACTERS: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž €";

pub(super) fn is_pdf(bytes: &[u8]) -> bool {
    // Viewers allow some junk before the header.
    memchr::memmem::find(&bytes[..bytes.len().min(1024)], b"%PDF-").is_some()
}

pub(super) fn read(bytes: Vec<u8>, paper: &mut Paper) -> Result<(), Fault> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Fault::Encrypted,
        LoadPdfError::Invalid => Fault::damaged("it has no readable list of pages"),
    })?;
    read_properties(&pdf, paper);

    let (cache, settings) = (InterpreterCache::new(), InterpreterSettings::default());
    let mut sizes = Vec::new();
    for (index, page) in pdf.pages().iter().enumerate() {
        let area = page.media_box().to_kurbo();
        let mut context = Context::new(Affine::IDENTITY, area, &cache, pdf.xref(), settings.clone());
        let mut glyphs = Glyphs::default();
        interpret_page(page, &mut context, &mut glyphs);
        for (text, size) in glyphs.layout.finish() {
            paper.add_on_page(&text, false, Some(index + 1));
            sizes.resize(paper.paragraphs.len(), size);
        }
        if paper.truncated {
            break;
        }
    }
    mark_headings(paper, &sizes);
    Ok(())
}

/// Short paragraphs in larger type than most of the text has are headings.
fn mark_headings(paper: &mut Paper, sizes: &[f64]) {
    let mut amounts = BTreeMap::<i64, usize>::new();
    for (paragraph, size) in paper.paragraphs.iter().zip(sizes) {
        *amounts.entry((size * 10.0).round() as i64).or_default() += paragraph.text.len();
    }
    let usual =
        amounts.into_iter().max_by_key(|&(_, amount)| amount).map_or(0.0, |(size, _)| size as f64 / 10.0);
    for (paragraph, &size) in paper.paragraphs.iter_mut().zip(sizes) {
        paragraph.is_heading = size >= usual * HEADING_SCALE
            && paragraph.text.len() <= LONGEST_HEADING
            && paragraph.text.contains(char::is_alphabetic);
    }
}

fn read_properties(pdf: &Pdf, paper: &mut Paper) {
    let info = pdf.metadata();
    for (property, value) in [
        (Property::Title, &info.title),
        (Property::Author, &info.author),
        (Property::Subject, &info.subject),
        (Property::Keywords, &info.keywords),
    ] {
        paper.set(property, &text_string(value.as_deref().unwrap_or_default()));
    }
    for (property, date) in
        [(Property::Created, info.creation_date), (Property::Modified, info.modification_date)]
    {
        paper.set(property, &date.map(iso_date).unwrap_or_default());
    }
    let catalog = pdf.xref().get::<Dict>(pdf.xref().root_id());
    if let Some(language) = catalog.and_then(|catalog| catalog.get::<object::String>(b"Lang".as_slice())) {
        paper.set(Property::Language, &text_string(language.as_bytes()));
    }
}

fn text_string(bytes: &[u8]) -> String {
    if Encoding::for_bom(bytes).is_some() {
        return UTF_8.decode(bytes).0.into_owned();
    }
    let upper = |byte: u8| UPPER_CHARACTERS.chars().nth(byte.checked_sub(0x80)?.into());
    bytes.iter().map(|&byte| upper(byte).unwrap_or(byte.into())).collect()
}

fn iso_date(date: DateTime) -> String {
    let DateTime { year, month, day, hour, minute, second, utc_offset_hour, utc_offset_minute } = date;
    format!(
        "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{utc_offset_hour:+03}:{utc_offset_minute:02}"
    )
}

/// Takes the glyphs of one page.
#[derive(Default)]
struct Glyphs {
    layout: Layout,
    /// How many marked stretches are open.
    depth: usize,
    /// The depth of the stretch that spells out its own text, and that text until it is placed.
    actual_text: Option<(usize, String)>,
}

impl Device<'_> for Glyphs {
    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict>) {
        self.depth += 1;
        let text = properties.and_then(|it| it.get::<object::String>(b"ActualText".as_slice()));
        if let (Some(text), None) = (text, &self.actual_text) {
            self.actual_text = Some((self.depth, text_string(text.as_bytes())));
        }
    }

    fn end_marked_content(&mut self) {
        self.actual_text.take_if(|(depth, _)| *depth == self.depth);
        self.depth = self.depth.saturating_sub(1);
    }

    fn draw_glyph_run(&mut self, run: &GlyphRun, props: DrawProps, _: &DrawMode) {
        let first = run.glyphs().first().map(|it| (props.transform * it.transform(), it.char_code()));
        if self.layout.repeats(first) {
            return;
        }
        for glyph in run.glyphs() {
            let (width, is_drawing) = match &**glyph {
                Glyph::Outline(glyph) => (glyph.advance_width(), false),
                Glyph::Type3(glyph) => (glyph.advance_width(), true),
            };
            // Old TeX files draw their letters and name none, but keep them at their ASCII codes.
            let by_code = || char::from_u32(glyph.char_code()).filter(|c| is_drawing && c.is_ascii_graphic());
            let mut buffer = [0; 4];
            let actual = self.actual_text.as_mut().map(|(_, text)| BfString::String(std::mem::take(text)));
            let text = actual.or_else(|| glyph.as_unicode()).or_else(|| by_code().map(BfString::Char));
            let text = match &text {
                Some(BfString::Char(c)) => c.encode_utf8(&mut buffer),
                Some(BfString::String(text)) => text.as_str(),
                None => " ",
            };
            self.layout.place(text, props.transform * glyph.transform(), width.map(f64::from));
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image, _: ImageDrawProps) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask>, _: BlendMode, _: bool, _: bool) {}
    fn pop_transparency_group(&mut self) {}
}
