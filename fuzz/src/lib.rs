//! Fuzz targets: whatever bytes they get, Larder must answer or give an error, with no panic, hang
//! or huge allocation. `tests/seeded.rs` and `libfuzzer.rs` drive the same targets.

mod allocations;
mod mutator;
mod sample;
mod targets;

pub use mutator::Mutator;

/// A parser under test.
pub trait Target {
    /// The inputs from which the mutations start.
    fn seeds(&self) -> Vec<Vec<u8>>;

    /// Panics on a fault. Answers whether the input was accepted, so that a driver can tell that it
    /// is getting past the first check.
    fn run(&mut self, input: &[u8]) -> bool;
}

/// Longer inputs are cut to this.
pub const MAX_INPUT_LEN: usize = 4096;

/// Sets up a target by its name.
pub fn target(name: &str) -> Box<dyn Target> {
    match name {
        "value" => Box::new(targets::Value::new()),
        "json" => Box::new(targets::Json),
        "query" => Box::new(targets::Queries::new()),
        "commands" => Box::new(targets::Commands::new()),
        "settings" => Box::new(targets::SettingsText),
        "snapshot" => Box::new(targets::Snapshot::new()),
        "import" => Box::new(targets::Import::new()),
        "store" => Box::new(targets::DamagedStore::new()),
        _ => panic!("there is no fuzz target {name:?}"),
    }
}

/// Runs one input, and checks how much memory it took.
pub fn run(target: &mut dyn Target, input: &[u8]) -> bool {
    allocations::bounded(|| target.run(&input[..input.len().min(MAX_INPUT_LEN)]))
}
