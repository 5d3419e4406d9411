//! The commands for whole stores.

use crate::escape;
use crate::failure::{Failure, Outcome};
use crate::output::{Output, bytes, counted};
use crate::processes::user_name;
use larder::{Settings, Stats, Store};
use nix::unistd::Uid;
use serde::Serialize;
use serde_json::json;
use std::io::Write;
use std::os::unix::fs::MetadataExt;

/// Never creates a store.
pub fn open(settings: &Settings) -> Outcome<Store> {
    Ok(Store::open_existing(&named(settings.clone(), None)?)?)
}

/// The settings, which must name a store unless `name` does.
pub fn named(mut settings: Settings, name: Option<String>) -> Outcome<Settings> {
    if let Some(name) = name {
        settings.set("store", &name)?;
    }
    if settings.store.is_some() {
        return Ok(settings);
    }
    let (directory, names) = (settings.directory.display(), Store::names(&settings.directory)?);
    let choice = match names.as_slice() {
        [] => format!("{directory} has no stores"),
        names => format!("the stores in {directory} are {}", names.join(", ")),
    };
    Err(Failure::Usage(format!("name a store with --store or LARDER_STORE; {choice}")))
}

#[derive(Serialize)]
pub struct Summary {
    pub name: String,
    pub path: String,
    pub owner: String,
    /// Besides this command.
    pub processes: usize,
    #[serde(flatten)]
    pub stats: Stats,
}

impl Summary {
    pub fn of(store: &Store) -> larder::Result<Self> {
        let path = store.path().unwrap_or("".as_ref());
        Ok(Self {
            name: store.settings().store.clone().unwrap_or_default(),
            path: path.display().to_string(),
            owner: path.metadata().map(|file| user_name(file.uid())).unwrap_or_default(),
            processes: store.processes()?.saturating_sub(1),
            stats: store.stats()?,
        })
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Listed {
    Open(Box<Summary>),
    Closed { name: String, error: String },
}

pub fn list(settings: &Settings, output: &mut Output) -> Outcome {
    let examine = |name: String| {
        let store =
            Store::open_existing(&Settings { store: Some(name.clone()), ..settings.clone() });
        match store.and_then(|store| Summary::of(&store)) {
            Ok(summary) => Listed::Open(summary.into()),
            Err(error) => Listed::Closed { name, error: error.to_string() },
        }
    };
    let stores: Vec<_> = Store::names(&settings.directory)?.into_iter().map(examine).collect();
    if output.wants_json || stores.is_empty() {
        let directory = settings.directory.display();
        let none = format_args!(
            "There are no stores in {directory}. PHP's store is private, and not shown here, \
             unless larder.store names it."
        );
        return output.report(&stores, none);
    }
    let mut rows =
        vec![["STORE", "OWNER", "SIZE", "USED", "ENTRIES", "PROCESSES"].map(String::from)];
    let mut notes = String::new();
    for store in stores {
        rows.push(match store {
            Listed::Open(store) => [
                store.name,
                store.owner,
                bytes(store.stats.size),
                bytes(store.stats.used),
                store.stats.entries.to_string(),
                store.processes.to_string(),
            ],
            Listed::Closed { name, error } => {
                notes += &format!("\n{error}\n");
                [&name, "?", "?", "?", "?", "?"].map(String::from)
            }
        });
    }
    output.table(rows.iter())?;
    Ok(output.write_all(escape::lines(&notes).as_bytes())?)
}

pub fn create(
    settings: Settings,
    owner: Option<String>,
    if_absent: bool,
    output: &mut Output,
) -> Outcome {
    if Uid::effective().is_root() && owner.is_none() && settings.group.is_none() {
        let message = "only root could open this store; name the application's user with \
                       --owner (such as --owner www-data, or --owner root), or give --group";
        return Err(Failure::Usage(message.into()));
    }
    let (created, name) =
        (Store::create(&settings, owner.as_deref()), settings.store.unwrap_or_default());
    if if_absent && created.is_err() && Store::names(&settings.directory)?.contains(&name) {
        return output.report(&(), format_args!("{name} exists already."));
    }
    let store = Summary::of(&created?)?;
    let Summary { name, path, owner, stats, .. } = &store;
    let size = bytes(stats.size);
    output.report(&store, format_args!("Created {name} ({path}): up to {size}, owned by {owner}."))
}

pub fn destroy(settings: Settings, name: Option<String>, output: &mut Output) -> Outcome {
    let settings = named(settings, name)?;
    Store::destroy(&settings)?;
    let name = settings.store.unwrap_or_default();
    output.report(&json!({ "destroyed": name }), format_args!("Destroyed {name}."))
}

pub fn verify(store: &Store, output: &mut Output) -> Outcome {
    let report = store.verify()?;
    let entries = counted(report.entries, "entry", "entries");
    if report.is_clean() {
        let used = bytes(report.used_bytes);
        return output.report(&report, format_args!("The store is sound: {entries}, {used} used."));
    }
    output.report(&report, report.problems.join("\n"))?;
    let problems = counted(report.problems.len() as u64, "problem", "problems");
    Err(Failure::No(format!("repaired {problems}; the store now has {entries}")))
}
