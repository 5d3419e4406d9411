//! The settings, parsed once for every binding.

use crate::memory::{MAX_SIZE, MIN_SIZE};
use crate::{Address, Error, ErrorKind, Result};
use std::path::PathBuf;
use std::time::Duration;

const MAX_NAME_LEN: usize = 200;

/// How to open a store. Change fields directly, or parse text with [`Settings::set`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// The name, unique in `directory`, under which processes share a store.
    pub store: Option<String>,
    /// The most memory a new store may use, in bytes: 256 MB, or half of a smaller filesystem, if
    /// not given. An existing store keeps its size.
    pub size: Option<u64>,
    /// Where named stores live.
    pub directory: PathBuf,
    /// The OS group whose members may also use the store.
    pub group: Option<String>,
    /// A deploy's id. Each id has cache keys of its own.
    pub release: Option<String>,
    /// The longest wait for an internal lock, or for the remote server.
    pub timeout: Duration,
    /// How long a computation may hold its lease before a waiter takes over.
    pub wait: Duration,
    /// The servers that hold the data of a store that several hosts share.
    pub remote: Option<Address>,
    /// How long to keep local copies of Memcached's values, whose changes it cannot announce.
    pub local_ttl: Option<Duration>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            store: None,
            size: None,
            directory: crate::os::DEFAULT_DIRECTORY.into(),
            group: None,
            release: None,
            timeout: Duration::from_secs(1),
            wait: Duration::from_secs(30),
            remote: None,
            local_ttl: None,
        }
    }
}

impl Settings {
    /// The names that [`Settings::set`] accepts.
    pub const NAMES: [&str; 9] = [
        "store",
        "size",
        "directory",
        "group",
        "release",
        "timeout",
        "wait",
        "remote",
        "local_ttl",
    ];

    /// Sets one setting from text, such as `256M` or `1.5s`. A bare number is bytes or seconds,
    /// and empty text restores the default.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let (given, default) = (Some(value).filter(|value| !value.is_empty()), Self::default());
        let duration = |text| duration_of(name, text);
        match name {
            "store" => self.store = given.map(checked_name).transpose()?.map(String::from),
            "size" => self.size = given.map(parse_size).transpose()?,
            "directory" => self.directory = given.map_or(default.directory, PathBuf::from),
            "group" => self.group = given.map(String::from),
            "release" => self.release = given.map(String::from),
            "timeout" => self.timeout = given.map_or(Ok(default.timeout), duration)?,
            "wait" => self.wait = given.map_or(Ok(default.wait), duration)?,
            "remote" => self.remote = given.map(str::parse).transpose()?,
            "local_ttl" => self.local_ttl = given.map(duration).transpose()?,
            _ => {
                let message = format!(
                    "unknown setting {name:?}; the settings are {}",
                    Self::NAMES.join(", ")
                );
                return Err(Error::new(ErrorKind::Setting, message));
            }
        }
        Ok(())
    }
}

pub(crate) fn bad_value(name: &str, value: &str, expected: &str) -> Error {
    Error::new(ErrorKind::Setting, format!("`{name}` cannot be {value:?}: use {expected}"))
}

/// A name becomes part of a file name, so it must not lead anywhere else.
pub(crate) fn checked_name(name: &str) -> Result<&str> {
    let allowed = |letter: char| letter.is_alphanumeric() || "._-".contains(letter);
    if (1..=MAX_NAME_LEN).contains(&name.len()) && name.chars().all(allowed) {
        return Ok(name);
    }
    Err(bad_value("store", name, &format!("up to {MAX_NAME_LEN} letters, digits, `.`, `_` or `-`")))
}

pub(crate) fn bad_size(text: &str) -> Error {
    bad_value("size", text, &format!("{}M to {}G, such as 256M", MIN_SIZE >> 20, MAX_SIZE >> 30))
}

fn parse_size(text: &str) -> Result<u64> {
    // The parser overflows on a longer number.
    let short = Some(text.trim()).filter(|text| text.len() <= 20);
    let size = short.and_then(|text| parse_size::Config::new().with_binary().parse_size(text).ok());
    size.filter(|size| (MIN_SIZE..=MAX_SIZE).contains(size)).ok_or_else(|| bad_size(text))
}

/// Reads a time above zero, in seconds (`90`, `0.5`) or with units (`250ms`, `1h 30m`).
pub fn parse_duration(text: &str) -> Option<Duration> {
    let duration = match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        // To the parser, `5M` is five months.
        Err(_) => humantime::parse_duration(&text.to_lowercase()).ok(),
    };
    duration.filter(|duration| !duration.is_zero())
}

fn duration_of(name: &str, text: &str) -> Result<Duration> {
    parse_duration(text)
        .ok_or_else(|| bad_value(name, text, "a time above zero, such as 1s or 250ms"))
}
