//! Rows in aligned columns, in which outside text can't steer the terminal.

use std::fmt;

use super::log::printable;
use crate::reports::Cell;

/// A longer text pushes the rest of its own row aside, rather than every row's.
const MAX_WIDTH: usize = 60;

pub(super) struct Table {
    /// The first has the columns' names.
    rows: Vec<Vec<String>>,
    is_number: Vec<bool>,
}

impl Table {
    pub fn new(columns: &[&str]) -> Self {
        Self {
            rows: vec![columns.iter().map(|name| name.to_uppercase()).collect()],
            is_number: vec![false; columns.len()],
        }
    }

    pub fn add(&mut self, cells: &[Cell]) {
        let text = |cell: &Cell| match cell {
            Cell::Text(text) => printable(text),
            Cell::Number(number) => number.to_string(),
            Cell::Day(day) => day.to_string(),
        };
        self.is_number = cells.iter().map(|cell| matches!(cell, Cell::Number(_))).collect();
        self.rows.push(cells.iter().map(text).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let width =
            |column: usize| self.rows.iter().map(|row| row[column].chars().count().min(MAX_WIDTH)).max();
        let widths: Vec<_> = (0..self.is_number.len()).filter_map(width).collect();
        for row in &self.rows {
            let cells = row.iter().zip(&widths).zip(&self.is_number).map(|((text, &width), &is_number)| {
                if is_number { format!("{text:>width$}") } else { format!("{text:width$}") }
            });
            writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}
