//! Counts a server's requests by status and by time.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Metrics;

const TOTAL: &str = "poisk_requests_total";
const DURATION: &str = "poisk_request_duration_seconds";

/// The buckets' upper bounds, in seconds.
const BOUNDS: [f64; 16] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0];
/// They are listed from the start, since Prometheus sees no increase in a series' first sample.
const USUAL_STATUSES: [u16; 5] = [200, 400, 404, 500, 503];

pub struct Requests(Mutex<Counts>);

#[derive(Clone, Default)]
struct Counts {
    by_status: BTreeMap<u16, u64>,
    /// The last has no bound.
    by_time: [u64; BOUNDS.len() + 1],
    time: Duration,
}

impl Default for Requests {
    fn default() -> Self {
        Self(Mutex::new(Counts { by_status: USUAL_STATUSES.map(|it| (it, 0)).into(), ..Counts::default() }))
    }
}

impl Requests {
    pub fn count(&self, status: u16, time: Duration) {
        let bucket = BOUNDS.partition_point(|&bound| bound < time.as_secs_f64());
        let mut counts = self.lock();
        *counts.by_status.entry(status).or_default() += 1;
        counts.by_time[bucket] += 1;
        counts.time += time;
    }

    pub fn report(&self, metrics: &mut Metrics) {
        let counts = self.lock().clone();
        metrics.family(TOTAL, "counter", "Requests answered, by HTTP status.");
        for (status, count) in counts.by_status {
            metrics.sample(format_args!("{TOTAL}{{status=\"{status}\"}}"), count);
        }
        metrics.family(DURATION, "histogram", "The time to make an answer.");
        let mut so_far = 0;
        for (bound, count) in BOUNDS.iter().map(f64::to_string).chain(["+Inf".into()]).zip(counts.by_time) {
            so_far += count;
            metrics.sample(format_args!("{DURATION}_bucket{{le=\"{bound}\"}}"), so_far);
        }
        metrics.sample(format_args!("{DURATION}_sum"), counts.time.as_secs_f64());
        metrics.sample(format_args!("{DURATION}_count"), so_far);
    }

    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_counts_all_up_to_its_bound() {
        let (requests, mut metrics) = (Requests::default(), Metrics::default());
        [500, 501, 60_000].into_iter().for_each(|time| requests.count(200, Duration::from_millis(time)));
        requests.report(&mut metrics);
        let text = metrics.into_text();
        for end in
            ["\"0.25\"} 0\n", "\"0.5\"} 1\n", "\"10\"} 2\n", "\"+Inf\"} 3\n", "_sum 61.001\n", "_count 3\n"]
        {
            assert!(text.contains(end), "{end} in {text}");
        }
    }
}
