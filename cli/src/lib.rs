//! The `larder` command.

#![forbid(unsafe_code)]

mod arguments;
mod cache;
mod call;
mod dashboard;
mod doctor;
mod escape;
mod failure;
mod import;
mod keys;
mod legible;
mod lists;
mod output;
mod processes;
mod query;
mod records;
mod reply;
mod settings;
mod snapshots;
mod sorted_keys;
mod stats;
mod stores;

use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use failure::{Failure, Outcome};
use output::Output;
use std::io::Write;
use std::process::ExitCode;

/// Does what this process's arguments say.
pub fn main() -> ExitCode {
    let parsed = Arguments::try_parse().or_else(|fault| call::parse_with_infinity().ok_or(fault));
    let outcome = match parsed {
        Ok(arguments) => {
            let mut output = Output::new(arguments.json);
            let outcome = run(arguments, &mut output);
            // A reader that has gone must not turn a failure into a success.
            let flushed = output.flush();
            outcome.and(flushed.map_err(Failure::from))
        }
        Err(help) if !help.use_stderr() => help.print().map_err(Failure::from),
        Err(mistake) => Err(Failure::Arguments(mistake)),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

/// Runs one command line with its output thrown away, and answers whether it succeeded.
pub fn succeeds(line: &[&str]) -> bool {
    Arguments::try_parse_from(line).is_ok_and(|arguments| {
        let mut output = Output::to(Box::new(std::io::sink()), arguments.json, false);
        run(arguments, &mut output).is_ok()
    })
}

fn run(arguments: Arguments, output: &mut Output) -> Outcome {
    let settings = arguments.settings.parse()?;
    let store = || stores::open(&settings);
    match arguments.command {
        Command::Stores => stores::list(&settings, output),
        Command::Create { name, owner, if_absent } => {
            stores::create(stores::named(settings, name)?, owner, if_absent, output)
        }
        Command::Destroy { name } => stores::destroy(settings, name, output),
        Command::Stats(stats) => stats.run(&store()?, output),
        Command::Dashboard(dashboard) => dashboard.run(&store()?, output),
        Command::Doctor(doctor) => doctor.run(&settings, output),
        Command::Save(save) => save.run(&stores::named(settings, None)?, output),
        Command::Load(load) => load.run(&stores::named(settings, None)?, output),
        Command::Resize(resize) => resize.run(stores::named(settings, None)?, output),
        Command::Verify => stores::verify(&store()?, output),
        Command::Get(get) => get.run(&store()?, output),
        Command::Set(set) => set.run(&store()?, output),
        Command::Delete(delete) => delete.run(&store()?, output),
        Command::Keys(keys) => keys.run(&store()?, output),
        Command::Clear(clear) => clear.run(&store()?, output),
        Command::Invalidate(invalidate) => invalidate.run(&store()?, output),
        Command::List(command) => command.run(&store()?, output),
        Command::Call(call) => call.run(&store()?, output),
        Command::Completions { shell } => {
            // The generator panics if a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "larder", &mut script);
            Ok(output.write_all(&script)?)
        }
    }
}
