//! Runs the operator's programs: values stay literal, time is limited and output is capped.

mod line;
mod process;

pub use line::command;
pub use process::{Error, Group, Limits, Output, kill_running, run};
