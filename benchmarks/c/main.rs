//! Usage: `larder-c-bench LOOPS LARDER DIRECTORY [ROW…]`. Prints one JSON object for each row.

mod command;
mod library;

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

fn row_json(id: usize) -> String {
    let (name, group, rate) =
        (if id.is_multiple_of(10) { "Mario" } else { "Luigi" }, id % 50, id % 5);
    let city = id * 7 % 200;
    format!(
        r#"{{"id":{id},"title":"Trattoria da {name} {id}","group_id":{group},"rate":{rate},"city":"City {city}","open":true}}"#
    )
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let [loops, larder, directory] = [(); 3].map(|()| arguments.next().expect("three arguments"));
    let bench = Bench { loops, larder, directory, filters: arguments.collect() };
    library::run(&bench);
    command::run(&bench);
}
