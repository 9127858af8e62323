//! A commit as one visitor may see it. Every read goes through a view, so that a hidden document
//! leaves no trace in results, counts, suggestions or clones.

use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use fixedbitset::FixedBitSet;

use super::segment::Segment;
use super::snapshot::Snapshot;
use crate::index::Visitor;
use crate::index::embedded::schema::ACCESS_ATTRIBUTE;
use crate::index::error::{Error, Result};

/// How many different sets of hidden documents a commit keeps.
const MAX_KEPT: usize = 32;

#[derive(Clone)]
pub struct View {
    snapshot: Arc<Snapshot>,
    /// `None` if all documents are public.
    screen: Option<Arc<Screen>>,
}

/// What follows from one answer to each `Access` rule.
struct Screen {
    /// For each segment, whether each of its rules admits the visitor.
    admitted: Vec<Vec<bool>>,
    /// For each segment that has rules, its hidden and deleted documents.
    omitted: Vec<Option<FixedBitSet>>,
    /// Of the live documents.
    hidden_count: u64,
    restricted_shown: u64,
}

/// The screens of recent visitors, since making one reads a column.
#[derive(Default)]
pub struct Screens(Mutex<Vec<Arc<Screen>>>);

impl Deref for View {
    type Target = Snapshot;

    fn deref(&self) -> &Snapshot {
        &self.snapshot
    }
}

impl View {
    pub fn new(snapshot: Arc<Snapshot>, visitor: &Visitor) -> Result<Self> {
        if !snapshot.segments.iter().any(|segment| segment.tables.summary.has_restricted) {
            return Ok(Self { snapshot, screen: None });
        }
        let admitted = snapshot.segments.iter().map(|segment| admitted_by_rules(segment, visitor));
        let admitted: Vec<_> = admitted.collect::<Result<_>>()?;
        let kept = || snapshot.screens.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut screen = kept().iter().find(|screen| screen.admitted == admitted).cloned();
        if screen.is_none() {
            let made = screen.insert(Arc::new(Screen::new(&snapshot, admitted)?));
            let mut kept = kept();
            kept.insert(0, made.clone());
            kept.truncate(MAX_KEPT);
        }
        Ok(Self { snapshot, screen })
    }

    /// Whether any document that the index's files still hold is deleted or hidden.
    pub fn omits_any(&self) -> bool {
        self.shown() < self.span as u64
    }

    /// Those of one segment, by their numbers there.
    pub fn omitted(&self, segment: usize) -> &FixedBitSet {
        let screened = self.screen.as_ref().and_then(|screen| screen.omitted[segment].as_ref());
        screened.unwrap_or(&self.segments[segment].deleted)
    }

    pub fn hides_any(&self) -> bool {
        self.screen.as_ref().is_some_and(|screen| screen.hidden_count > 0)
    }

    pub fn shows(&self, number: u32) -> bool {
        let at = self.segments.partition_point(|segment| segment.numbers.end <= number);
        self.segments
            .get(at)
            .is_some_and(|it| !self.omitted(at).contains((number - it.numbers.start) as usize))
    }

    /// The numbers of all that it omits.
    pub fn all_omitted(&self) -> impl Iterator<Item = usize> {
        self.segments
            .iter()
            .enumerate()
            .flat_map(|(at, segment)| self.omitted(at).ones().map(|doc| segment.numbers.start as usize + doc))
    }

    /// The indexed documents that it shows.
    pub fn shown(&self) -> u64 {
        self.live - self.screen.as_ref().map_or(0, |screen| screen.hidden_count)
    }

    /// Those of the database, with words or without, that the visitor may know of.
    pub fn known(&self) -> u64 {
        self.commit.public_rows + self.screen.as_ref().map_or(0, |screen| screen.restricted_shown)
    }

    /// The documents that have a mark.
    pub fn with_mark(&self, mark: &str) -> Result<Vec<u32>> {
        let mut numbers = Vec::new();
        for segment in &self.segments {
            let Some(list) = segment.mark(mark)? else { continue };
            list.for_each(|doc, _, _| {
                if segment.docs().contains(&doc) && self.shows(segment.numbers.start + doc) {
                    numbers.push(segment.numbers.start + doc);
                }
            });
        }
        Ok(numbers)
    }
}

fn admitted_by_rules(segment: &Segment, visitor: &Visitor) -> Result<Vec<bool>> {
    let mut admitted = Vec::new();
    if let Some(column) = segment.attribute(ACCESS_ATTRIBUTE)? {
        let mut rules = column.dictionary().stream()?;
        while rules.advance() {
            admitted.push(std::str::from_utf8(rules.key()).is_ok_and(|rule| visitor.may_see(rule)));
        }
    }
    Ok(admitted)
}

impl Screen {
    fn new(snapshot: &Snapshot, admitted: Vec<Vec<bool>>) -> Result<Self> {
        let (mut omitted, mut hidden_count, mut restricted_shown) = (vec![None; admitted.len()], 0, 0);
        for ((segment, admitted), omitted) in snapshot.segments.iter().zip(&admitted).zip(&mut omitted) {
            let Some(column) = segment.attribute(ACCESS_ATTRIBUTE)? else { continue };
            if !admitted.contains(&false) && segment.deleted.is_empty() {
                restricted_shown += u64::from(column.ords().values.num_vals());
                continue;
            }
            // A CGI run pays for this each time, so only the documents that have a rule are read.
            // Each has one, and the column has the rules in the order of the documents.
            let mut docs = Vec::new();
            column.ords().get_docids_for_value_range(
                0..=column.ords().max_value(),
                segment.docs(),
                &mut docs,
            );
            if docs.len() != column.ords().values.num_vals() as usize {
                return Err(Error::Damaged("the rules of Access don't match their documents".into()));
            }
            let omitted = omitted.insert(segment.deleted.clone());
            omitted.grow(segment.docs().len());
            for (doc, rule) in docs.into_iter().zip(column.ords().values.iter()) {
                match admitted.get(rule as usize) {
                    _ if segment.deleted.contains(doc as usize) => {}
                    Some(true) => restricted_shown += 1,
                    _ => hidden_count += u64::from(!omitted.put(doc as usize)),
                }
            }
        }
        Ok(Self { admitted, omitted, hidden_count, restricted_shown })
    }
}
