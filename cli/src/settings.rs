//! One option for each of the engine's settings, which alone parses their values.

use crate::failure::Outcome;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, ValueHint};
use larder::Settings;

pub struct SettingArguments(Vec<(&'static str, String)>);

impl SettingArguments {
    pub fn parse(&self) -> Outcome<Settings> {
        let mut settings = Settings::default();
        self.0.iter().try_for_each(|(name, value)| settings.set(name, value))?;
        Ok(settings)
    }
}

fn option(name: &'static str) -> Arg {
    let option = Arg::new(name)
        .long(if name == "local_ttl" { "local-ttl" } else { name })
        .global(true)
        .help_heading("Settings");
    let described = |value: &'static str, help: &'static str| option.value_name(value).help(help);
    match name {
        "store" => described("NAME", "The store to use").env("LARDER_STORE").short('s'),
        "size" => described("SIZE", "The most memory that a new store may use [default: 256M]"),
        "directory" => described("PATH", "Where stores live [default: /dev/shm]")
            .env("LARDER_DIRECTORY")
            .value_hint(ValueHint::DirPath),
        "group" => described("GROUP", "The OS group that may also use a new store"),
        "release" => described("ID", "The deploy whose cache keys to use").env("LARDER_RELEASE"),
        "timeout" => described("TIME", "The longest wait for a lock or the server [default: 1s]"),
        "wait" => described("TIME", "The longest wait for another's computation [default: 30s]"),
        "remote" => described("URL", "The servers behind the store").env("LARDER_REMOTE"),
        "local_ttl" => described("TIME", "How long to keep copies of Memcached's values"),
        _ => described("VALUE", ""),
    }
    .hide_env_values(true)
}

impl Args for SettingArguments {
    fn augment_args(command: Command) -> Command {
        command.args(Settings::NAMES.map(option))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SettingArguments {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |name| Some((name, matches.get_one::<String>(name)?.clone()));
        Ok(Self(Settings::NAMES.into_iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
