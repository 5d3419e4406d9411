//! `larder keys`.

use crate::escape;
use crate::failure::{Failure, Outcome};
use crate::output::{Output, bytes, time, time_left};
use crate::sorted_keys::KeySorter;
use clap::Args;
use larder::{Info, Scan, Store};
use serde::Serialize;
use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;

#[derive(Args)]
#[command(after_help = "A key with control characters or invalid UTF-8 is shown as $'…', \
which bash and zsh read back. In JSON, one that is not UTF-8 is an array of bytes.")]
pub struct Keys {
    /// Only the keys that start with this
    prefix: Option<OsString>,
    /// Also show each entry's size, last change and expiry
    #[arg(long, short)]
    long: bool,
    /// Print exact keys, each followed by NUL, for `xargs -0`
    #[arg(long, short = '0', conflicts_with_all = ["long", "json"])]
    null: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Key<'a> {
    Text(&'a str),
    Bytes(&'a [u8]),
}

impl<'a> From<&'a [u8]> for Key<'a> {
    fn from(key: &'a [u8]) -> Self {
        str::from_utf8(key).map_or(Self::Bytes(key), Self::Text)
    }
}

#[derive(Serialize)]
struct Described<'a> {
    key: Key<'a>,
    size: u64,
    modified_at_ms: u64,
    expires_at_ms: Option<u64>,
}

impl Keys {
    pub fn run(self, store: &Store, output: &mut Output) -> Outcome {
        if self.null && output.is_terminal {
            return Err(Failure::Usage("--null prints raw bytes; send them to a pipe".into()));
        }
        let mut scan = Scan::with_prefix(self.prefix.unwrap_or_default().as_bytes());
        let (mut found, mut infos) = (KeySorter::default(), Vec::<Info>::new());
        while let Some((key, info)) = scan.next(&store.cache())? {
            found.push(key);
            infos.extend(self.long.then_some(info));
        }
        let keys = found.sorted();

        if self.long {
            return describe(keys.map(|(key, index)| (key, &infos[index])), output);
        }
        if output.wants_json {
            return output.json(&keys.map(|(key, _)| key.into()).collect::<Vec<Key>>());
        }
        for (key, _) in keys {
            if !self.null {
                output.write_all(escape::word(key).as_bytes())?;
                output.write_all(b"\n")?;
            } else if key.contains(&0) {
                let key = escape::word(key);
                return Err(Failure::Failed(format!("the key {key} holds NUL itself; use --json")));
            } else {
                output.write_all(key)?;
                output.write_all(b"\0")?;
            }
        }
        Ok(())
    }
}

fn describe<'a>(
    entries: impl Iterator<Item = (&'a [u8], &'a Info)> + Clone,
    output: &mut Output,
) -> Outcome {
    if output.wants_json {
        let described = entries.map(|(key, &Info { size, modified_at_ms, expires_at_ms, .. })| {
            Described { key: key.into(), size, modified_at_ms, expires_at_ms }
        });
        return output.json(&described.collect::<Vec<_>>());
    }
    let rows = entries.map(|(key, info)| {
        let key = escape::word(key).into();
        [key, bytes(info.size), time(info.modified_at_ms), time_left(info.expires_at_ms)]
    });
    let heading = ["KEY", "SIZE", "MODIFIED", "EXPIRES"].map(String::from);
    output.table(std::iter::once(heading).chain(rows))
}
