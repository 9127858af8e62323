//! Compiles the text of a section into steps.

use std::ops::Range;

use super::Slip;
use super::operator::{Comparison, Function, Substitution};
use super::reference::{self, Reference};
use super::scan::One;
use super::step::{Content, LoopTest, Operands, Step};
use super::tag::{self, Attribute, Tag};

/// A block whose end has not been read yet.
struct Block {
    /// The operator that ends it.
    closer: &'static str,
    offset: usize,
    /// The step that skips what is being read now; none after `ELSE`.
    guard: Option<usize>,
    /// The jumps from the ends of earlier branches.
    jumps: Vec<usize>,
}

pub(super) struct Compiler<'s> {
    /// The template, up to the end of the part being read.
    source: &'s str,
    steps: Vec<Step>,
    blocks: Vec<Block>,
    /// Where the text starts that has no step yet.
    pending: usize,
    slips: &'s mut Vec<Slip>,
}

impl<'s> Compiler<'s> {
    /// Fails if the blocks don't balance. Lesser faults go to `slips`.
    pub fn compile(
        source: &'s str,
        parts: &[Range<usize>],
        slips: &'s mut Vec<Slip>,
    ) -> Result<Vec<Step>, Slip> {
        let mut compiler = Self { source, steps: Vec::new(), blocks: Vec::new(), pending: 0, slips };
        for part in parts {
            (compiler.source, compiler.pending) = (&source[..part.end], part.start);
            let mut at = part.start;
            while let Some(start) = compiler.find(at, b'<') {
                at = compiler.read_markup(start)?;
            }
            compiler.replace(part.end..part.end);
        }
        match compiler.blocks.pop() {
            Some(block) => Err(Slip::new(block.offset, format!("Missing {}", block.closer))),
            None => Ok(compiler.steps),
        }
    }

    fn find(&self, from: usize, byte: u8) -> Option<usize> {
        One::new(byte).find(&self.source.as_bytes()[from..]).map(|offset| from + offset)
    }

    /// Reads what the `<` at `start` opens, and returns where operators may stand again.
    fn read_markup(&mut self, start: usize) -> Result<usize, Slip> {
        let end = self.source.len();
        let matters = |name: &[u8]| {
            ["option", "input", "script"].iter().any(|it| name.eq_ignore_ascii_case(it.as_bytes()))
        };
        if let Some((_, length)) =
            tag::plain(&self.source.as_bytes()[start..]).filter(|(name, _)| !matters(name))
        {
            return Ok(start + length);
        }
        match &self.source.as_bytes()[start + 1..] {
            [b'!', b'-', b'-', ..] => {
                Ok(self.source[start + 2..].find("-->").map_or(end, |at| start + 2 + at))
            }
            [b'!', letter, ..] if letter.is_ascii_alphabetic() => {
                let tag = Tag::read(self.source, start);
                self.read_operator(&tag, start).map(|()| tag.end)
            }
            [letter, ..] if letter.is_ascii_alphabetic() => {
                let tag = Tag::read(self.source, start);
                if tag.is("option") || tag.is("input") {
                    self.read_form_state(&tag);
                }
                Ok(if tag.is("script") { self.script_end(tag.end).unwrap_or(end) } else { tag.end })
            }
            _ => Ok(start + 1),
        }
    }

    fn script_end(&self, from: usize) -> Option<usize> {
        let rest = &self.source.as_bytes()[from..];
        let closes =
            |at: &usize| rest.get(*at..at + 8).is_some_and(|tag| tag.eq_ignore_ascii_case(b"</script"));
        One::new(b'<').iter(rest).find(closes).map(|at| from + at)
    }

    /// Prints the text before `span`, and leaves `span` out. Later steps stand in its place.
    fn replace(&mut self, span: Range<usize>) {
        reference::split(self.source, self.pending..span.start, |part| self.steps.push(Step::Print(part)));
        self.pending = span.end;
    }

    fn content(&self, tag: &Tag, attribute: &str) -> Content {
        let mut content = Vec::new();
        reference::split(self.source, tag.span(attribute).unwrap_or_default(), |part| content.push(part));
        content
    }

    fn operands(&self, tag: &Tag, content: &str) -> Operands {
        Operands { name: tag.value("name").to_ascii_lowercase().into(), content: self.content(tag, content) }
    }

    fn read_form_state(&mut self, tag: &Tag) {
        let mut states = Vec::new();
        for attribute in &tag.attributes {
            if let Some((name, addition)) = form_state(attribute, self.source) {
                self.replace(self.span_to_drop(attribute));
                states
                    .push(Step::FormState(Operands { name, content: self.content(tag, "value") }, addition));
            }
        }
        if !states.is_empty() {
            self.replace(tag.attributes_end..tag.attributes_end);
            self.steps.extend(states);
        }
    }

    /// What to leave out for an attribute. Its leading space stays if an unquoted value would
    /// otherwise run on into what follows, as in `value=a checked="$(x)"/>`.
    fn span_to_drop(&self, attribute: &Attribute) -> Range<usize> {
        let Range { start, end } = attribute.whole;
        let would_run_on = !self.source[..start].ends_with(['"', '\''])
            && self.source[end..].starts_with(|c: char| !c.is_ascii_whitespace() && c != '>');
        start + usize::from(would_run_on)..end
    }

    fn read_operator(&mut self, tag: &Tag, offset: usize) -> Result<(), Slip> {
        let word = tag.name[1..].to_ascii_uppercase();
        let (printed, steps_before) = (self.pending, self.steps.len());
        self.replace(offset..tag.end);
        let operands = self.operands(tag, "content");
        let unexpected = |word: &str| Slip::new(offset, format!("Unexpected '<!{word}>'"));
        if let Some(comparison) = Comparison::named(&word) {
            self.open("ENDIF", offset, Step::If { comparison, operands, otherwise: 0 });
        } else if let Some(function) = Function::named(&word) {
            self.steps.push(Step::Assign(function, operands));
        } else {
            match word.as_str() {
                "ELSEIF" | "ELIF" => {
                    self.branch(Some((Comparison::Equal, operands))).ok_or_else(|| unexpected("ELSEIF"))?
                }
                "ELSELIKE" | "ELIKE" => {
                    self.branch(Some((Comparison::Like, operands))).ok_or_else(|| unexpected("ELSELIKE"))?
                }
                "ELSE" => self.branch(None).ok_or_else(|| unexpected("ELSE"))?,
                "ENDIF" | "ENDFOR" | "ENDWHILE" => self.close(&word).ok_or_else(|| unexpected(&word))?,
                "WHILE" => self.open_while(Comparison::Equal, operands, offset),
                "WHILENOT" => self.open_while(Comparison::Different, operands, offset),
                "FOR" => {
                    self.steps.push(Step::For {
                        operands: self.operands(tag, "from"),
                        to: self.content(tag, "to"),
                    });
                    self.open(
                        "ENDFOR",
                        offset,
                        Step::Round { test: LoopTest::Counts(operands.name), exit: 0 },
                    );
                }
                "EREG" => {
                    let substitution = Substitution::new(tag.value("match"), tag.value("result"), offset);
                    self.steps.push(Step::Assign(Function::Substitute(Box::new(substitution)), operands));
                }
                "PUT" => self.steps.push(Step::Put(operands)),
                "COPY" => self.steps.push(Step::Copy(operands)),
                "INCLUDE" => self.steps.push(Step::Include(operands.content)),
                "UDMENV" | "UDMRESULT" => {
                    self.slips.push(Slip::new(offset, format!("<!{word}> has no effect")))
                }
                _ if tag.span("name").is_some() => {
                    self.slips.push(Slip::new(offset, format!("Unknown operator <!{word}>")));
                }
                // A declaration such as <!DOCTYPE html> is text after all.
                _ => {
                    self.steps.truncate(steps_before);
                    self.pending = printed;
                }
            }
        }
        Ok(())
    }

    fn open(&mut self, closer: &'static str, offset: usize, guard: Step) {
        self.blocks.push(Block { closer, offset, guard: Some(self.steps.len()), jumps: Vec::new() });
        self.steps.push(guard);
    }

    fn open_while(&mut self, comparison: Comparison, operands: Operands, offset: usize) {
        self.steps.push(Step::While);
        self.open("ENDWHILE", offset, Step::Round { test: LoopTest::Holds(comparison, operands), exit: 0 });
    }

    /// Starts a further branch of the innermost block, if that can have one.
    fn branch(&mut self, condition: Option<(Comparison, Operands)>) -> Option<()> {
        let mut block = self.blocks.pop_if(|block| block.closer == "ENDIF")?;
        block.jumps.push(self.steps.len());
        self.steps.push(Step::Jump(0));
        self.lead_here(block.guard.take()?);
        if let Some((comparison, operands)) = condition {
            block.guard = Some(self.steps.len());
            self.steps.push(Step::If { comparison, operands, otherwise: 0 });
        }
        self.blocks.push(block);
        Some(())
    }

    /// Ends the innermost block, if `closer` is what ends it.
    fn close(&mut self, closer: &str) -> Option<()> {
        let block = self.blocks.pop_if(|block| block.closer == closer)?;
        if closer != "ENDIF" {
            let round = block.guard?;
            if let Step::Round { test: LoopTest::Counts(name), .. } = &self.steps[round] {
                let counter = Operands { name: name.clone(), content: Vec::new() };
                self.steps.push(Step::Assign(Function::Increment, counter));
            }
            self.steps.push(Step::Jump(round));
        }
        block.guard.into_iter().chain(block.jumps).for_each(|step| self.lead_here(step));
        Some(())
    }

    /// Makes an earlier step jump to the one that comes next.
    fn lead_here(&mut self, step: usize) {
        let here = self.steps.len();
        if let Step::If { otherwise: to, .. } | Step::Round { exit: to, .. } | Step::Jump(to) =
            &mut self.steps[step]
        {
            *to = here;
        }
    }
}

/// The variable that a `SELECTED` or `CHECKED` attribute names, and what to add when it matches.
fn form_state(attribute: &Attribute, source: &str) -> Option<(Box<str>, &'static str)> {
    let value = &source[attribute.value.clone()?];
    let addition = if attribute.name.eq_ignore_ascii_case("selected") {
        (!value.is_empty() && !value.eq_ignore_ascii_case("selected")).then_some(" selected=\"selected\"")
    } else {
        (attribute.name.eq_ignore_ascii_case("checked") && value.starts_with('$'))
            .then_some(" checked=\"checked\"")
    }?;
    let bare = || value.trim_start_matches('$').to_ascii_lowercase().into();
    Some((Reference::read(value).map_or_else(bare, |(reference, _)| reference.name), addition))
}
