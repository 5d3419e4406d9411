//! `larder doctor`: what is wrong with this machine's stores, and what to do about it.

mod machine;
mod store;

use crate::escape;
use crate::failure::{Failure, Outcome};
use crate::output::{Output, counted};
use clap::Args;
use larder::{Settings, Store};
use nix::unistd::{Uid, User};
use serde::Serialize;
use std::io::Write;
use std::path::PathBuf;

#[derive(Args)]
#[command(
    after_help = "It looks at every store in the directory, or at the one that --store names, \
and changes nothing. The exit status is 1 if it finds a problem."
)]
pub struct Doctor {
    /// Check that this user, the application's, can open the stores
    #[arg(long, value_name = "USER", value_parser = parse_user)]
    user: Option<User>,
    /// Where the host's /etc, /run and /var are, seen from a container
    #[arg(long, value_name = "PATH", default_value = "/")]
    host_root: PathBuf,
}

fn parse_user(name: &str) -> Result<User, &'static str> {
    let user =
        name.parse().map_or_else(|_| User::from_name(name), |id| User::from_uid(Uid::from_raw(id)));
    user.ok().flatten().ok_or("there is no such user")
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    Note,
    Problem,
}

#[derive(Serialize)]
struct Finding {
    level: Level,
    check: &'static str,
    message: String,
}

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    fn add(&mut self, level: Level, check: &'static str, message: impl ToString) {
        self.0.push(Finding { level, check, message: message.to_string() });
    }
}

impl Doctor {
    pub fn run(self, settings: &Settings, output: &mut Output) -> Outcome {
        let Findings(findings) = self.examine(settings);
        if output.wants_json {
            output.json(&findings)?;
        } else {
            for Finding { level, message, .. } in &findings {
                let level = match level {
                    Level::Ok => "ok",
                    Level::Note => "note",
                    Level::Problem => "PROBLEM",
                };
                writeln!(output, "{level:9}{}", escape::lines(message))?;
            }
        }
        match findings.iter().filter(|finding| finding.level == Level::Problem).count() {
            0 => Ok(()),
            count => {
                Err(Failure::No(format!("found {}", counted(count as u64, "problem", "problems"))))
            }
        }
    }

    fn examine(&self, settings: &Settings) -> Findings {
        let mut findings = Findings::default();
        let names = match (Store::names(&settings.directory), &settings.store) {
            (Ok(_), Some(name)) => vec![name.clone()],
            (Ok(names), None) => names,
            (Err(error), _) => {
                findings.add(
                    Level::Problem,
                    "directory",
                    format!("{error}; create it, or set `directory`"),
                );
                return findings;
            }
        };
        let mut room_to_grow = 0;
        for name in names {
            let settings = Settings { store: Some(name), ..settings.clone() };
            room_to_grow += store::examine(&settings, self, &mut findings);
        }
        machine::check_directory(&settings.directory, room_to_grow, &mut findings);
        machine::check_stragglers(&settings.directory, &mut findings);
        findings
    }
}
