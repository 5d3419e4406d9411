//! `larder list`.

use crate::escape;
use crate::failure::{Failure, Outcome};
use crate::import::Import;
use crate::output::{Output, bytes, time, time_left};
use crate::query::ListQuery;
use clap::Subcommand;
use larder::Store;
use serde_json::json;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum ListCommand {
    /// Create or replace a list from JSON, JSON Lines or CSV
    Import(Import),
    /// Filter, sort and print a list's records
    Query(ListQuery),
    /// Show the lists there are
    Index,
    /// Delete a list
    Drop {
        /// The list
        name: OsString,
    },
}

impl ListCommand {
    pub fn run(self, store: &Store, output: &mut Output) -> Outcome {
        match self {
            Self::Import(import) => import.run(store, output),
            Self::Query(query) => query.run(store, output),
            Self::Index => index(store, output),
            Self::Drop { name } if store.lists().delete(name.as_bytes())? => {
                let sentence = format!("Dropped {}.", escape::word(name.as_bytes()));
                output.report(&json!({ "dropped": name.to_string_lossy() }), sentence)
            }
            Self::Drop { name } => Err(no_list(store, name.as_bytes())?),
        }
    }
}

pub fn no_list(store: &Store, name: &[u8]) -> Outcome<Failure> {
    let lists = store.lists().index()?;
    let names: Vec<_> = lists.iter().take(20).map(|list| escape::word(&list.name)).collect();
    let others = match lists.len() {
        0 => "the store has no lists".to_owned(),
        1..=20 => format!("the lists are {}", names.join(", ")),
        _ => "see `larder list index`".to_owned(),
    };
    Ok(Failure::No(format!("there is no list {}; {others}", escape::word(name))))
}

fn index(store: &Store, output: &mut Output) -> Outcome {
    let lists = store.lists().index()?;
    if output.wants_json || lists.is_empty() {
        return output.report(&lists, "The store has no lists.");
    }
    let rows = lists.iter().map(|list| {
        [
            escape::word(&list.name).into(),
            list.records.to_string(),
            bytes(list.bytes),
            escape::word(list.id.as_deref().unwrap_or_default().as_bytes()).into(),
            time(list.modified_at_ms),
            time_left(list.expires_at_ms),
        ]
    });
    let heading = ["LIST", "RECORDS", "SIZE", "ID", "MODIFIED", "EXPIRES"].map(String::from);
    output.table(std::iter::once(heading).chain(rows))
}
