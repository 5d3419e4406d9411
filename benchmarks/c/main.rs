//! Usage: `larder-c-bench LOOPS LARDER DIRECTORY [ROW…]`. Prints one JSON object for each row.

mod command;
mod library;
mod snapshots;

use larder::{Settings, Store};
use std::process::Command;

const STORE: &str = "bench";

struct Bench {
    loops: String,
    larder: String,
    directory: String,
    filters: Vec<String>,
}

impl Bench {
    fn wants(&self, row: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| row.contains(filter))
    }

    fn fresh_store(&self) -> Store {
        let (store, directory) = (Some(STORE.into()), self.directory.as_str().into());
        let settings = Settings { store, directory, ..Settings::default() };
        _ = Store::destroy(&settings);
        Store::open(&settings).unwrap()
    }
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn key(number: usize) -> String {
    format!("key:{number:08}")
}

/// A title, a group, a rate and a city.
fn row(id: usize) -> (String, usize, usize, String) {
    let name = if id.is_multiple_of(10) { "Mario" } else { "Luigi" };
    (format!("Trattoria da {name} {id}"), id % 50, id % 5, format!("City {}", id * 7 % 200))
}

fn row_json(id: usize) -> String {
    let (title, group, rate, city) = row(id);
    format!(
        r#"{{"id":{id},"title":"{title}","group_id":{group},"rate":{rate},"city":"{city}","open":true}}"#
    )
}

fn row_csv(id: usize) -> String {
    let (title, group, rate, city) = row(id);
    format!("{id},{title},{group},{rate},{city},true\n")
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let [loops, larder, directory] = [(); 3].map(|()| arguments.next().expect("three arguments"));
    let bench = Bench { loops, larder, directory, filters: arguments.collect() };
    library::run(&bench);
    command::run(&bench);
    snapshots::run(&bench);
}
