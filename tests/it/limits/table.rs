//! Each figure in docs/limits.md is that of the constant which the comment after it names.

use regex::Regex;

use crate::layers::sources;

/// The value of `8`, `1_000`, `2 << 20` or `Duration::from_mins(5)`, the last in seconds.
fn value(expression: &str) -> u64 {
    let number = |text: &str| -> u64 { text.trim().replace('_', "").parse().expect(expression) };
    if let Some((unit, count)) = expression.strip_prefix("Duration::from_").and_then(|it| it.split_once('('))
    {
        return factor(unit) * count.trim_end_matches(')').split('*').map(number).product::<u64>();
    }
    expression
        .split_once("<<")
        .map_or_else(|| number(expression), |(left, right)| number(left) << number(right))
}

fn factor(unit: &str) -> u64 {
    match unit {
        "KB" => 1 << 10,
        "MB" => 1 << 20,
        "GB" => 1 << 30,
        "mins" | "minutes" => 60,
        "hours" => 3600,
        "days" => 24 * 3600,
        _ => 1,
    }
}

#[test]
fn the_manual_states_the_limits_that_the_code_has() {
    let page = include_str!("../../../docs/limits.md");
    let figure = Regex::new(r"([0-9][0-9,]*) ?([A-Za-z]*)<!-- (\S+) (\w+) -->").unwrap();
    assert_eq!(figure.find_iter(page).count(), page.matches("<!--").count());
    let sources = sources();
    for (_, [number, unit, place, name]) in figure.captures_iter(page).map(|found| found.extract()) {
        let definition = Regex::new(&format!(r"const {name}: \w+ = (.*);")).unwrap();
        let texts = sources.iter().filter(|(path, _)| path.starts_with(place)).map(|(_, text)| text);
        let values: Vec<u64> = texts.filter_map(|text| Some(value(&definition.captures(text)?[1]))).collect();
        assert_eq!(values, [value(&number.replace(',', "")) * factor(unit)], "{name} in src/{place}");
    }
}
