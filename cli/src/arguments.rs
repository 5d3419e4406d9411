//! The commands. Their doc comments are the help.

use crate::settings::SettingArguments;
use crate::{cache, dashboard, doctor, keys, lists, snapshots, stats};
use clap::{Parser, Subcommand};

const AFTER_HELP: &str = "\
Examples:
  larder stores
  larder --store shop stats
  export LARDER_STORE=shop
  larder set greeting hello --ttl 5m
  larder get product:1 --json
  larder list import places places.csv --id id
  larder list query places --where 'rate > 3' --order title --limit 30

Exit status:
  0  done
  1  no: nothing found, a condition not met, or problems that `verify` or `doctor` found
  2  the command line is wrong
  3  it failed";

/// Look into and change Larder's shared-memory stores
#[derive(Parser)]
#[command(name = "larder", version, after_help = AFTER_HELP)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,

    /// Print JSON, for scripts; `set` also takes its value as JSON
    #[arg(long, global = true)]
    pub json: bool,

    #[command(flatten)]
    pub settings: SettingArguments,
}

#[derive(Subcommand)]
// Building every command's options would take longer than running one.
#[command(defer = true)]
pub enum Command {
    /// Show the stores there are
    Stores,
    /// Create a store; no other command does
    Create {
        /// Its name, in place of --store
        name: Option<String>,
        /// The user that the application runs as; root must give this or --group
        #[arg(long, value_name = "USER")]
        owner: Option<String>,
        /// Succeed, changing nothing, if the store exists
        #[arg(long)]
        if_absent: bool,
    },
    /// Show a store's size, contents and hit rate
    Stats(stats::ShowStats),
    /// Serve a page of live charts, keys and lists, to this machine alone
    Dashboard(dashboard::Dashboard),
    /// Print a key's value
    Get(cache::Get),
    /// Store a value
    Set(cache::Set),
    /// Delete keys
    Delete(cache::Delete),
    /// Show the cache's keys, sorted
    Keys(keys::Keys),
    /// Delete the cache's entries; lists stay
    Clear(cache::Clear),
    /// Make a miss of every entry that has one of the tags
    Invalidate(cache::Invalidate),
    /// Import, query and drop lists
    #[command(subcommand)]
    List(Box<lists::ListCommand>),
    /// Write a snapshot of lists and structures to a file
    Save(snapshots::Save),
    /// Load a snapshot
    Load(snapshots::Load),
    /// Give a store another size while it stays in use
    Resize(snapshots::Resize),
    /// Look for what could keep stores from working on this machine
    Doctor(doctor::Doctor),
    /// Run one of Redis's commands on the store's structures
    Call(crate::call::Call),
    /// Check and repair a store while it stays in use
    Verify,
    /// Remove a store and all that it holds
    Destroy {
        /// Its name, in place of --store
        name: Option<String>,
    },
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Seconds, or a time with units.
pub fn parse_ttl(text: &str) -> Result<larder::Expiry, &'static str> {
    larder::parse_duration(text)
        .and_then(|ttl| larder::Expiry::from_seconds(Some(ttl.as_secs_f64())).ok())
        .ok_or("give a time above zero, such as 90, 5m or 1d, or leave it out for no expiry")
}
