//! The claimed documents that wait their turn: a lane for each host, so that a slow one holds up no other.

use std::collections::VecDeque;
use std::rc::Rc;

use foldhash::HashMap;

use super::host::{Host, Kind};

/// What the documents in hand may weigh together: 64 connections, or more of what is cheaper.
const CAPACITY: usize = 1024;

pub struct Frontier<T> {
    lanes: HashMap<usize, Lane<T>>,
    /// The lanes that may have something to start, in turn.
    ready: VecDeque<usize>,
    /// `CrawlerThreads`, if it is given.
    requests: Option<usize>,
    load: usize,
    waiting: usize,
}

struct Lane<T> {
    host: Rc<Host>,
    tasks: VecDeque<T>,
    active: usize,
    is_ready: bool,
}

impl<T> Frontier<T> {
    pub fn new(requests: Option<usize>) -> Self {
        Self { lanes: HashMap::default(), ready: VecDeque::new(), requests, load: 0, waiting: 0 }
    }

    pub fn waiting(&self) -> usize {
        self.waiting
    }

    /// Whether the documents of further hosts could start at once, and are worth looking for.
    pub fn is_slack(&self) -> bool {
        self.load * 2 < self.capacity()
    }

    pub fn push(&mut self, host: Rc<Host>, task: T) {
        let id = host.id;
        let lane = || Lane { host, tasks: VecDeque::new(), active: 0, is_ready: false };
        self.lanes.entry(id).or_insert_with(lane).tasks.push_back(task);
        self.waiting += 1;
        self.wake(id);
    }

    /// A task that may start now. Its host comes back through [`Self::finish`].
    pub fn start(&mut self) -> Option<(Rc<Host>, T)> {
        while self.load < self.capacity() {
            let id = self.ready.pop_front()?;
            let lane = self.lanes.get_mut(&id)?;
            lane.is_ready = false;
            if lane.active < lane.host.window()
                && let Some(task) = lane.tasks.pop_front()
            {
                lane.active += 1;
                let host = Rc::clone(&lane.host);
                self.load += self.weight(&host);
                self.waiting -= 1;
                self.wake(id);
                return Some((host, task));
            }
        }
        None
    }

    pub fn finish(&mut self, host: &Host) {
        self.load -= self.weight(host);
        self.lanes.entry(host.id).and_modify(|lane| lane.active -= 1);
        self.wake(host.id);
    }

    /// Keeps one of each so many waiting tasks, and returns the others.
    pub fn keep_one_in(&mut self, so_many: usize) -> Vec<T> {
        let (mut places, mut others) = ((0..so_many).cycle(), Vec::new());
        for lane in self.lanes.values_mut() {
            for task in std::mem::take(&mut lane.tasks) {
                if places.next() == Some(0) { lane.tasks.push_back(task) } else { others.push(task) }
            }
        }
        self.waiting -= others.len();
        others
    }

    fn wake(&mut self, id: usize) {
        if let Some(lane) = self.lanes.get_mut(&id).filter(|lane| !lane.is_ready && !lane.tasks.is_empty()) {
            lane.is_ready = true;
            self.ready.push_back(id);
        }
    }

    fn capacity(&self) -> usize {
        self.requests.unwrap_or(CAPACITY)
    }

    fn weight(&self, host: &Host) -> usize {
        match host.kind {
            _ if self.requests.is_some() => 1,
            Kind::Remote | Kind::Loopback | Kind::Programs => 16,
            Kind::Files => 8,
            Kind::Database => 1,
        }
    }
}
