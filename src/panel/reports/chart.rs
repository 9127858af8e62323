//! The chart of searches by day. Across, it is laid out in per cent, so its text never stretches.

use askama::Template;
use jiff::civil::Date;

use crate::panel::format::count;
use crate::store::Tally;

/// Where the highest line and the base line lie, in pixels.
const TOP: f64 = 12.0;
const BASE: f64 = 216.0;
/// The share of a day's width that its bar takes.
const BAR: f64 = 0.72;
const STEPS: i64 = 4;
const MOST_LABELS: usize = 5;

#[derive(Template)]
#[template(path = "panel/reports/chart.svg", escape = "html")]
pub struct Chart {
    /// What it shows, for those who can't see it.
    summary: String,
    /// A height, with its number of searches.
    lines: Vec<(f64, i64)>,
    bars: Vec<Bar>,
    bar_width: f64,
}

struct Bar {
    day: String,
    tally: Tally,
    is_labelled: bool,
    x: f64,
    height: f64,
    missed_height: f64,
}

impl askama::filters::HtmlSafe for Chart {}

impl Chart {
    pub fn new(days: &[(Date, Tally)]) -> Self {
        let name = |day: Date| day.strftime("%-d %b").to_string();
        let (busiest, most) =
            days.iter().map(|(day, it)| (*day, it.searches)).max_by_key(|it| it.1).unwrap_or_default();
        let step = round_step(most);
        let height = |searches: i64| (BASE - TOP) * searches as f64 / (step * STEPS) as f64;
        let (slot, label_every) = (100.0 / days.len() as f64, days.len().div_ceil(MOST_LABELS));
        let bar = |(place, &(day, tally)): (usize, &(Date, Tally))| Bar {
            day: name(day),
            tally,
            is_labelled: place % label_every == (label_every - 1) / 2,
            x: slot * (place as f64 + (1.0 - BAR) / 2.0),
            height: height(tally.searches),
            missed_height: height(tally.misses),
        };
        Self {
            summary: format!(
                "Searches on each of {} days. The busiest was {}, with {}.",
                days.len(),
                name(busiest),
                count(most)
            ),
            lines: (0..=STEPS).map(|line| (BASE - height(line * step), line * step)).collect(),
            bars: days.iter().enumerate().map(bar).collect(),
            bar_width: slot * BAR,
        }
    }
}

/// The least round number of which [`STEPS`] reach `most`.
fn round_step(most: i64) -> i64 {
    let round = (0..18).flat_map(|power| [10, 15, 20, 30, 50].map(|tenths| tenths * 10_i64.pow(power) / 10));
    round.into_iter().find(|step| step * STEPS >= most).unwrap_or(most)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_scale_is_round_and_reaches_the_highest_bar() {
        assert_eq!([0, 4, 5, 41, 1999].map(super::round_step), [1, 1, 2, 15, 500]);
    }
}
