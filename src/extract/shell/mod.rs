//! Runs the operator's programs: values stay literal, time is limited and output is capped.

mod line;
mod process;

pub use line::command;
pub(super) use process::Group;
pub use process::{Error, Limits, Output, kill_running, run};
