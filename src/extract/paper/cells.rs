//! Excel's numbers. A date is one too, a count of days, and only its cell's format tells.

use std::collections::HashMap;

use jiff::SignedDuration;
use jiff::civil::date;

const SECONDS_A_DAY: f64 = 86_400.0;

const DATE: &str = "%Y-%m-%d";
const TIME: &str = "%H:%M";
const DATE_AND_TIME: &str = "%Y-%m-%d %H:%M";

/// The number formats of a workbook.
#[derive(Default)]
pub(super) struct Formats {
    /// The id of each cell style's format.
    pub of_styles: Vec<usize>,
    /// Its days count from 1904, as old Macs did.
    pub from_1904: bool,
    /// How each of its own formats shows a moment, if it does.
    own: HashMap<usize, Option<&'static str>>,
}

impl Formats {
    pub fn define(&mut self, id: usize, code: &str) {
        self.own.insert(id, layout_of_code(code));
    }

    /// The text of `number` in a cell of that style.
    pub fn text(&self, style: usize, number: f64) -> String {
        // Excel keeps 15 digits, but may store 19.99 as 19.989999999999998.
        let rounded = || format!("{number:.14e}").parse().unwrap_or(number).to_string();
        self.moment(style, number).unwrap_or_else(rounded)
    }

    /// The date or time that `number` stands for in a cell of that style.
    fn moment(&self, style: usize, number: f64) -> Option<String> {
        let id = *self.of_styles.get(style)?;
        let layout = self.own.get(&id).copied().unwrap_or_else(|| built_in_layout(id))?;
        let start = if self.from_1904 { date(1904, 1, 1) } else { date(1899, 12, 30) };
        let passed = SignedDuration::try_from_secs_f64((number * SECONDS_A_DAY).round()).ok()?;
        Some(start.at(0, 0, 0, 0).checked_add(passed).ok()?.strftime(layout).to_string())
    }
}

fn built_in_layout(id: usize) -> Option<&'static str> {
    match id {
        14..=17 | 27..=31 | 36 | 50..=54 | 57 | 58 => Some(DATE),
        18..=21 | 32 | 33 => Some(TIME),
        22 => Some(DATE_AND_TIME),
        _ => None,
    }
}

/// `None` for a plain number, and for a length of time such as `[h]:mm`.
fn layout_of_code(code: &str) -> Option<&'static str> {
    let code = code.to_ascii_lowercase();
    if code.contains("[h") {
        return None;
    }
    let (mut chars, mut has_date, mut has_hour) = (code.chars(), false, false);
    while let Some(c) = chars.next() {
        match c {
            '"' => _ = chars.find(|&c| c == '"'),
            '[' => _ = chars.find(|&c| c == ']'),
            '\\' | '_' | '*' => _ = chars.next(),
            '0' | '#' if !has_hour => return None,
            'y' | 'd' => has_date = true,
            'h' => has_hour = true,
            _ => {}
        }
    }
    match (has_date, has_hour) {
        (true, true) => Some(DATE_AND_TIME),
        (true, false) => Some(DATE),
        (false, true) => Some(TIME),
        (false, false) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Formats;

    #[test]
    fn only_a_format_with_days_or_hours_makes_a_moment() {
        let moment = |code, number| {
            let mut formats = Formats { of_styles: vec![164], ..Formats::default() };
            formats.define(164, code);
            formats.moment(0, number)
        };
        assert_eq!(moment(r"[$-en-US]DD\.MM\.YYYY;@", 44386.5).unwrap(), "2021-07-09");
        assert_eq!(moment("m/d/yy h:mm:ss.00", 44386.75).unwrap(), "2021-07-09 18:00");
        assert_eq!(moment("hh:mm AM/PM", 0.354_166_666_666).unwrap(), "08:30");
        for code in ["General", "[Red]0.00", r#""day "@"#, r"\d@", "0 days", "[h]:mm"] {
            assert_eq!(moment(code, 2.0), None, "{code}");
        }
        assert_eq!(moment("yyyy", 1e300), None);
    }
}
