//! Measures the engine through its Rust API, and prints one JSON row a line for `scripts/bench`.
//!
//! Arguments: a scratch directory for stores, whose `*.trace` files are replayed; then row filters.

mod memory;
mod policies;
mod speed;
mod structures;
mod traces;

use larder::{Settings, Store};
use serde_json::Value;
use std::path::PathBuf;

const MB: usize = 1 << 20;
const ROUNDS: usize = 7;

struct Bench {
    directory: PathBuf,
    filters: Vec<String>,
}

impl Bench {
    /// Measures and prints a row, if it was asked for.
    fn row(&self, group: &str, name: &str, measure: impl FnOnce() -> Value) {
        if self.filters.is_empty()
            || self.filters.iter().any(|filter| name.contains(filter) || group == filter)
        {
            let mut row = measure();
            (row["group"], row["name"]) = (group.into(), name.into());
            println!("{row}");
        }
    }
}

fn temporary(size: usize) -> Store {
    Store::temporary(&Settings { size: Some(size as u64), ..Settings::default() }).unwrap()
}

fn rounds(measure: impl FnMut(usize) -> f64) -> Vec<f64> {
    (0..ROUNDS).map(measure).collect()
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let directory = arguments.next().expect("the first argument is a scratch directory").into();
    let bench = Bench { directory, filters: arguments.collect() };
    memory::run(&bench);
    traces::run(&bench);
    speed::run(&bench);
    structures::run(&bench);
}
