//! The loop of a run. It keeps many visits and one SQL step going at once. It polls only for what
//! other crawlers do.

use std::rc::Rc;
use std::time::Duration;

use futures_util::future::{Fuse, FusedFuture};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep};

use super::frontier::Frontier;
use super::host::Host;
use super::ledger::Ledger;
use super::status::Class;
use super::task::{Fate, Finding, Planned, Task};
use super::variants::Variants;
use super::visitor::Visitor;
use super::{Error, Options};
use crate::store::{DocumentId, HeldBack, Known, Mates, Outcome, PackedLinks, Text, Visit, Visited, now};

/// Documents are claimed this many at a time, before those that wait run out.
const CLAIM_SIZE: usize = 2048;
/// How far the queue is searched for the documents of other hosts while a slow one is served.
const MAX_WAITING: usize = 200_000;
/// With fewer documents waiting, new links are written at once rather than with the next batch.
const RUNNING_DRY: usize = 128;
/// Each commit rewrites pages all over the index of checksums, so a large table needs large batches.
const BATCH_OUTCOMES: usize = 16_384;
pub const BATCH_BYTES: usize = 12 << 20;
/// No visit starts while bodies of this size wait for a worker.
const MAX_BYTES_IN_HAND: usize = 64 << 20;
/// The most work that a killed run loses.
const BATCH_TIME: Duration = Duration::from_secs(1);

pub struct Pipeline<'p, 'a> {
    visitor: &'p Visitor<'a>,
    ledger: &'p Ledger<'a>,
    pause: Duration,
    frontier: Frontier<Task<'a>>,
    batch: Batch,
    variants: Variants,
    /// How many more documents `-n` allows.
    allowance: usize,
    max_bytes: u64,
    may_be_due: bool,
    stopping: bool,
    sharing: Sharing,
}

/// What the run has to do for its mates, the crawlers that share its queue.
#[derive(Default)]
struct Sharing {
    is_time_to_meet: bool,
    /// Claimed, but to be left to idle mates.
    surplus: Vec<DocumentId>,
    /// Mates may yet bring work.
    is_worth_waiting: bool,
}

/// The outcomes that wait to be recorded.
#[derive(Default)]
struct Batch {
    outcomes: Vec<Outcome>,
    bytes: usize,
    overdue: bool,
}

/// One exchange with SQL. Each begins by queuing the new links, so that none is lost with its page.
enum Step {
    /// Then claims at most so many documents, if there may be any.
    Claim {
        most: usize,
        may_be_due: bool,
    },
    Record(Vec<Outcome>),
    Meet,
    GiveBack(Vec<DocumentId>),
    Rest,
}

struct Stepped<'a> {
    added: u64,
    news: Option<News<'a>>,
}

enum News<'a> {
    Claimed(Vec<Planned<'a>>),
    Met(Mates),
    Rested { is_worth_waiting: bool },
}

impl<'p, 'a> Pipeline<'p, 'a> {
    pub fn new(
        visitor: &'p Visitor<'a>,
        ledger: &'p Ledger<'a>,
        options: &Options,
        requests: Option<usize>,
    ) -> Self {
        Self {
            visitor,
            ledger,
            pause: options.pause,
            frontier: Frontier::new(requests),
            batch: Batch::default(),
            variants: Variants::default(),
            allowance: options.max_documents.map_or(usize::MAX, |most| most as usize),
            max_bytes: options.max_bytes.unwrap_or(u64::MAX),
            may_be_due: true,
            stopping: false,
            sharing: Sharing { is_worth_waiting: ledger.run().may_have_mates(), ..Sharing::default() },
        }
    }

    /// Crawls until nothing is due, or until `interrupt`, which drops the visits in hand.
    pub async fn run(mut self, interrupt: impl Future<Output = ()>) -> Result<Vec<HeldBack>, Error> {
        let mut visits = FuturesUnordered::new();
        let mut step = Box::pin(Fuse::terminated());
        let mut interrupt = Box::pin(interrupt.fuse());
        let mut ticks = interval_at(Instant::now() + BATCH_TIME, BATCH_TIME);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            self.stopping |= self.visitor.deadline.is_some_and(|deadline| deadline <= Instant::now());
            self.stopping |= self.visitor.report.bytes_fetched() >= self.max_bytes;
            while let Some((host, task)) = self.next_task() {
                visits.push(visit(self.visitor, host, task, self.pause));
            }
            if step.is_terminated() {
                match self.next_step(visits.is_empty()) {
                    Some(next) => step.set(exchange(self.visitor, self.ledger, next).fuse()),
                    None if visits.is_empty() => {
                        let held_back = self.ledger.run().settle_losses().await?;
                        self.variants.merge(self.visitor.databases, self.ledger.run()).await?;
                        return Ok(held_back);
                    }
                    None => {}
                }
            }
            tokio::select! {
                biased;
                stepped = &mut step => self.absorb(stepped?),
                () = &mut interrupt => {
                    self.stopping = true;
                    visits.clear();
                }
                _ = ticks.tick() => {
                    self.batch.overdue = true;
                    self.sharing.is_time_to_meet = self.ledger.run().may_have_mates();
                }
                Some((host, (known, fate))) = visits.next() => {
                    self.frontier.finish(&host);
                    self.settle(known, fate);
                }
                () = self.visitor.digester.links.until_filled() => {}
            }
        }
    }

    fn next_task(&mut self) -> Option<(Rc<Host>, Task<'a>)> {
        let is_full = self.batch.fills(2) || self.visitor.bytes_in_hand.get() > MAX_BYTES_IN_HAND;
        if self.stopping || is_full { None } else { self.frontier.start() }
    }

    fn next_step(&mut self, idle: bool) -> Option<Step> {
        if !self.sharing.surplus.is_empty() {
            return Some(Step::GiveBack(std::mem::take(&mut self.sharing.surplus)));
        }
        // The batch comes first, or steps that each outlast a tick would keep it waiting for good.
        if !self.batch.overdue && std::mem::take(&mut self.sharing.is_time_to_meet) {
            return Some(Step::Meet);
        }
        let links = self.visitor.digester.links;
        let waiting = self.frontier.waiting();
        let wants_more = waiting < CLAIM_SIZE / 2 || (self.frontier.is_slack() && waiting < MAX_WAITING);
        let most = if self.stopping || !wants_more { 0 } else { self.allowance.min(CLAIM_SIZE) };
        let links_pressing = links.is_full() || (links.any_waiting() && (idle || waiting < RUNNING_DRY));

        let must_record = self.batch.fills(1) || self.batch.overdue;
        if !must_record && (links_pressing || (most > 0 && self.may_be_due)) {
            return Some(Step::Claim { most, may_be_due: self.may_be_due });
        }
        // Near the end SQL is written while the workers still parse, rather than after.
        let is_near_end = self.batch.outcomes.len() >= RUNNING_DRY.max(4 * waiting) && !self.may_be_due;
        if must_record || is_near_end || (idle && !self.batch.outcomes.is_empty()) {
            return Some(Step::Record(std::mem::take(&mut self.batch).outcomes));
        }
        (idle && most > 0 && self.sharing.is_worth_waiting).then_some(Step::Rest)
    }

    fn absorb(&mut self, stepped: Stepped<'a>) {
        self.visitor.report.queued(stepped.added);
        self.may_be_due |= stepped.added > 0;
        match stepped.news {
            Some(News::Claimed(claimed)) => self.take_on(claimed),
            Some(News::Met(Mates { idle: 0, busy })) => self.may_be_due |= busy > 0,
            Some(News::Met(Mates { idle, .. })) => {
                let surplus = self.frontier.keep_one_in(idle + 1);
                self.allowance += surplus.len();
                self.sharing.surplus = surplus.iter().map(|task| task.known.id).collect();
            }
            Some(News::Rested { is_worth_waiting }) => {
                (self.may_be_due, self.sharing.is_worth_waiting) = (true, is_worth_waiting);
            }
            None => {}
        }
    }

    fn take_on(&mut self, claimed: Vec<Planned<'a>>) {
        self.may_be_due = !claimed.is_empty();
        self.sharing.is_worth_waiting |= self.may_be_due && self.ledger.run().may_have_mates();
        self.allowance -= claimed.len();
        for planned in claimed {
            match planned {
                Ok(task) => self.frontier.push(self.visitor.hosts.get(task.fetched_url(), task.server), task),
                Err(refused) => self.settle(refused.0, refused.1),
            }
        }
    }

    fn settle(&mut self, document: Known, fate: Fate) {
        self.visitor.report.document(&document, &fate);
        let outcome = match fate {
            Fate::Left => return,
            Fate::Deleted(_) => Outcome::Deleted(document.id),
            Fate::Forbidden(reason) => {
                Outcome::Withdrawn { visit: Visit { reason, ..document.visit.clone() }, document }
            }
            Fate::Recorded(finding) if self.has_lapsed(&finding) => {
                Outcome::Withdrawn { document, visit: finding.visit }
            }
            Fate::Recorded(Finding { server, visit, text, links, canonical, .. }) => {
                if let Some(canonical) = canonical.filter(|_| !matches!(text, Text::Removed)) {
                    self.variants.add(&document, server, canonical);
                }
                self.batch.bytes += text.bytes() + links.as_ref().map_or(0, PackedLinks::bytes);
                Outcome::Visited(Visited { document, server, visit, text, links })
            }
        };
        self.batch.outcomes.push(outcome);
    }

    /// Whether a document has been gone for as long as `HoldBadHrefs` keeps its row.
    fn has_lapsed(&self, finding: &Finding) -> bool {
        let hold = self.visitor.digester.rules.servers()[finding.server].settings.hold_bad_hrefs;
        finding.class == Some(Class::Gone)
            && hold.is_some_and(|hold| now().abs_diff(finding.visit.bad_since) >= hold.as_secs())
    }
}

impl Batch {
    fn fills(&self, batches: usize) -> bool {
        self.outcomes.len() >= BATCH_OUTCOMES * batches || self.bytes >= BATCH_BYTES * batches
    }
}

async fn visit<'a>(
    visitor: &Visitor<'a>,
    host: Rc<Host>,
    task: Task<'a>,
    pause: Duration,
) -> (Rc<Host>, (Known, Fate)) {
    let visited = visitor.visit(&host, task).await;
    if !pause.is_zero() {
        sleep(pause).await;
    }
    (host, visited)
}

async fn exchange<'a>(visitor: &Visitor<'a>, ledger: &Ledger<'a>, step: Step) -> Result<Stepped<'a>, Error> {
    let (rules, links) = (visitor.digester.rules, visitor.digester.links);
    let added = ledger.queue(links.take_waiting()).await?;
    let mut news = None;
    match step {
        Step::Record(outcomes) if !outcomes.is_empty() => ledger.record(outcomes).await?,
        Step::Claim { most, may_be_due } if most > 0 && (may_be_due || added > 0) => {
            let mut documents = ledger.claim(most).await?;
            if visitor.digester.keeps_originals {
                visitor.databases.look_for_originals(&mut documents).await?;
            }
            links.know(documents.iter().map(|known| &*known.url));
            let plan = move || documents.into_iter().map(|known| Task::plan(rules, known)).collect();
            let planned = if rules.looks_up_hosts() { visitor.workers.run(plan).await? } else { plan() };
            news = Some(News::Claimed(planned));
        }
        Step::Meet => news = Some(News::Met(ledger.run().mates().await?)),
        Step::GiveBack(documents) => ledger.run().give_back(&documents).await?,
        Step::Rest => news = Some(News::Rested { is_worth_waiting: ledger.run().rest().await? }),
        Step::Record(_) | Step::Claim { .. } => {}
    }
    Ok(Stepped { added, news })
}
