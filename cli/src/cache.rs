//! The commands that read and change cache entries.

use crate::arguments::parse_ttl;
use crate::escape;
use crate::failure::{Failure, Outcome};
use crate::legible;
use crate::output::{Output, bytes, counted};
use clap::Args;
use larder::value::{self, Encoder, Head, Json, StringKind};
use larder::{Buffer, Encoded, Expiry, Store, WriteOptions};
use serde_json::json;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

#[derive(Args)]
#[command(after_help = "A string is printed as text, and to a file or a pipe as its exact bytes. \
Any other value is printed as JSON.")]
pub struct Get {
    /// The key
    key: OsString,
}

impl Get {
    pub fn run(self, store: &Store, output: &mut Output) -> Outcome {
        let (key, mut buffer) = (self.key.as_bytes(), Buffer::new());
        // An operator's look should move neither the hit rate nor the order of eviction.
        let Some(entry) = store.cache().peek(key, &mut buffer)? else { return Err(no_key(key)) };
        match value::as_string(entry.value).filter(|_| !output.wants_json) {
            Some((_, bytes)) if output.is_terminal => {
                let text = escape::text(bytes);
                Ok(writeln!(output, "{}", text.strip_suffix('\n').unwrap_or(&text))?)
            }
            Some((_, bytes)) => Ok(output.write_all(bytes)?),
            None => {
                let is_for_a_person = output.is_terminal && !output.wants_json;
                let legible = is_for_a_person.then(|| legible::value(entry.value)).transpose()?;
                let printed = output.json(&Json(legible.as_deref().unwrap_or(entry.value)));
                printed.map_err(|failure| match failure {
                    Failure::Failed(cause) if value::is_foreign(entry.value) => Failure::No(cause),
                    failure => failure,
                })
            }
        }
    }
}

fn no_key(key: &[u8]) -> Failure {
    Failure::No(format!("there is no key {}", escape::word(key)))
}

#[derive(Args)]
#[command(after_help = "Examples:
  larder set greeting hello --ttl 5m
  larder set product:1 '{\"title\": \"Tea\", \"price\": 4.5}' --json
  larder set logo < logo.png")]
pub struct Set {
    /// The key
    key: OsString,
    /// A string, or with --json any JSON value [default: standard input]
    #[arg(allow_negative_numbers = true)]
    value: Option<OsString>,
    /// Expire after this long: seconds, or a time such as 5m
    #[arg(long, value_name = "TIME", value_parser = parse_ttl)]
    ttl: Option<Expiry>,
    /// A tag for `invalidate`; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<OsString>,
    /// Only if the key has no value
    #[arg(long)]
    if_absent: bool,
    /// Only if the key has a value
    #[arg(long, conflicts_with = "if_absent")]
    if_present: bool,
}

impl Set {
    pub fn run(self, store: &Store, output: &mut Output) -> Outcome {
        let given = match self.value {
            Some(value) => value.into_vec(),
            None => read_value(store, self.key.as_bytes(), self.if_absent)?,
        };
        let (head, mut encoder) =
            (Head::string(StringKind::Unlabelled, given.len()), Encoder::new());
        let value = if output.wants_json {
            encoder.encode_json(&given)?.into()
        } else {
            Encoded { head: head.as_bytes(), tail: &given }
        };
        let (cache, key) = (store.cache(), self.key.as_bytes());
        let tags: Vec<_> = self.tags.into_iter().map(OsString::into_vec).collect();
        let options = WriteOptions { tags: &tags, ..self.ttl.unwrap_or_default().into() };
        let stored = match (self.if_absent, self.if_present) {
            (true, _) => cache.add(key, value, options)?,
            (_, true) => cache.replace(key, value, options)?,
            _ => cache.set(key, value, options).map(|()| true)?,
        };
        if output.wants_json {
            output.json(&json!({ "stored": stored }))?;
        }
        match (stored, self.if_absent) {
            (true, _) => Ok(()),
            (_, true) => Err(Failure::No(format!("the key {} has a value", escape::word(key)))),
            _ => Err(no_key(key)),
        }
    }
}

/// Reads no more than the store could hold.
fn read_value(store: &Store, key: &[u8], keeps_old_value: bool) -> Outcome<Vec<u8>> {
    if io::stdin().is_terminal() {
        return Err(Failure::Usage("give a value after the key, or on standard input".into()));
    }
    let (limit, mut value) = (store.size() as u64, Vec::new());
    let unreadable = |cause| Failure::Failed(format!("cannot read standard input: {cause}"));
    if io::stdin().take(limit).read_to_end(&mut value).map_err(unreadable)? < limit as usize {
        return Ok(value);
    }
    // As with any value that does not fit, the one that it was to replace must not stay.
    if !keeps_old_value {
        store.cache().delete(key)?;
    }
    let message =
        format!("the value is larger than the store's `size`, {}; split it", bytes(limit));
    Err(Failure::Failed(message))
}

#[derive(Args)]
pub struct Delete {
    /// The keys; the status is 1 if none of them had a value
    #[arg(required = true, value_name = "KEY")]
    keys: Vec<OsString>,
}

impl Delete {
    pub fn run(self, store: &Store, output: &mut Output) -> Outcome {
        let mut deleted = 0;
        for key in &self.keys {
            deleted += u64::from(store.cache().delete(key.as_bytes())?);
        }
        if deleted > 0 || output.wants_json {
            report_deleted(deleted, "", output)?;
        }
        match self.keys.as_slice() {
            _ if deleted > 0 => Ok(()),
            [key] => Err(no_key(key.as_bytes())),
            _ => Err(Failure::No("none of those keys has a value".into())),
        }
    }
}

#[derive(Args)]
#[command(
    after_help = "A Rails record's tag is its model's plural and its id, such as products/7."
)]
pub struct Invalidate {
    /// The tags
    #[arg(required = true, value_name = "TAG")]
    tags: Vec<OsString>,
}

impl Invalidate {
    pub fn run(self, store: &Store, output: &mut Output) -> Outcome {
        self.tags.iter().try_for_each(|tag| store.cache().invalidate(tag.as_bytes()))?;
        let count = self.tags.len() as u64;
        let tags = counted(count, "tag", "tags");
        output.report(&json!({ "invalidated": count }), format_args!("Invalidated {tags}."))
    }
}

#[derive(Args)]
pub struct Clear {
    /// Only the keys that start with this
    #[arg(long)]
    prefix: Option<OsString>,
    /// Only the entries that have expired, of every release
    #[arg(long, conflicts_with = "prefix")]
    expired: bool,
}

impl Clear {
    pub fn run(self, store: &Store, output: &mut Output) -> Outcome {
        let cache = store.cache();
        match self.prefix {
            // A script's unset variable must not empty the cache.
            Some(prefix) if prefix.is_empty() => {
                Err(Failure::Usage("--prefix is empty; leave it out to delete every entry".into()))
            }
            Some(prefix) => report_deleted(cache.delete_prefix(prefix.as_bytes())?, "", output),
            None if self.expired => report_deleted(cache.cleanup()?, "", output),
            None => {
                let deleted = cache.clear()?;
                let note = match store.stats()?.entries {
                    0 => String::new(),
                    left => format!(" The store still has {left}: new, or of another --release."),
                };
                report_deleted(deleted, &note, output)
            }
        }
    }
}

fn report_deleted(deleted: u64, note: &str, output: &mut Output) -> Outcome {
    let entries = counted(deleted, "entry", "entries");
    output.report(&json!({ "deleted": deleted }), format_args!("Deleted {entries}.{note}"))
}
