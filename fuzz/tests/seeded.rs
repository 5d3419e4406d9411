//! Each target under the seeded mutator. `SEED` changes the inputs, and `ROUNDS` multiplies them.

use larder_fuzz::Mutator;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

const LONGEST_RUN: Duration = Duration::from_secs(60);

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(1, |number| number.parse().unwrap())
}

/// The inputs on which the target has failed before.
fn found(name: &str) -> Vec<Vec<u8>> {
    let files = std::fs::read_dir("tests/found").unwrap().map(Result::unwrap);
    let own = files.filter(|file| file.file_name().to_string_lossy().starts_with(name));
    own.map(|file| std::fs::read(file.path()).unwrap()).collect()
}

fn fuzz(name: &'static str, inputs: u64) {
    let (inputs, (announce, announced)) = (inputs * setting("ROUNDS"), channel());
    let runner = std::thread::spawn(move || {
        let mut target = larder_fuzz::target(name);
        let mut mutator = Mutator::new(target.seeds(), setting("SEED"));
        let seeds = target.seeds();
        let mut run = |input: &Vec<u8>| {
            announce.send(input.clone()).unwrap();
            larder_fuzz::run(target.as_mut(), input)
        };
        // The seeds of `store` are damage already, and some of `commands` are guesses.
        seeds.iter().for_each(|seed| {
            assert!(run(seed) || ["store", "commands"].contains(&name), "a seed was refused")
        });
        found(name).iter().for_each(|input| _ = run(input));
        (0..inputs).filter(|_| run(&mutator.next_input())).count() as u64
    });
    let mut latest = Vec::new();
    let failure = loop {
        match announced.recv_timeout(LONGEST_RUN) {
            Ok(input) => latest = input,
            Err(RecvTimeoutError::Timeout) => break "hangs",
            Err(RecvTimeoutError::Disconnected) => {
                let Ok(accepted) = runner.join() else { break "fails" };
                println!("{name}: {accepted} of {inputs} inputs accepted");
                return assert!((inputs / 100..inputs).contains(&accepted), "{accepted} accepted");
            }
        }
    };
    panic!("{name} {failure} on b\"{}\"", latest.escape_ascii());
}

macro_rules! targets {
    ($($name:ident: $inputs:expr,)*) => {
        $(#[test]
        fn $name() {
            fuzz(stringify!($name), $inputs);
        })*
    };
}

targets! {
    value: 10_000,
    json: 20_000,
    query: 10_000,
    commands: 2000,
    settings: 20_000,
    snapshot: 500,
    import: 300,
    store: 300,
}
