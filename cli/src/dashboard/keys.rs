//! Walks over keys, each within a budget, since the machine is serving an application.

use crate::escape;
use crate::output::{bytes, time_left};
use larder::{Info, Result, Scan, Store};
use memchr::memmem::Finder;
use serde_json::{Value, json};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

const KEYS_ON_A_PAGE: usize = 50;
const MOST_KEYS_SEARCHED: u64 = 5_000_000;
/// A walk goes by hash, so its first keys are a fair sample.
const MOST_KEYS_SAMPLED: u64 = 200_000;
const PREFIXES_SHOWN: usize = 8;
const LONGEST_PREFIX: usize = 60;
const LONGEST_KEY_SHOWN: usize = 300;

/// About the first `limit` bytes, escaped.
pub fn abridged(bytes: &[u8], limit: usize, escape: fn(&[u8]) -> Cow<'_, str>) -> String {
    if bytes.len() <= limit {
        return escape(bytes).into();
    }
    let end = str::from_utf8(bytes)
        .map_or(limit, |text| (0..=limit).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0));
    format!("{}…", escape(&bytes[..end]))
}

/// The first keys, in order, that follow `after` and contain some text, of those it is offered.
pub struct Page<'a, T> {
    finder: Finder<'a>,
    after: Option<&'a [u8]>,
    first: BTreeMap<Vec<u8>, T>,
    searched: u64,
    matches: u64,
    has_more: bool,
}

impl<'a, T> Page<'a, T> {
    pub fn new(containing: &'a str, after: Option<&'a [u8]>) -> Self {
        let (finder, first) = (Finder::new(containing), BTreeMap::new());
        Self { finder, after, first, searched: 0, matches: 0, has_more: false }
    }

    pub fn is_spent(&self) -> bool {
        self.searched >= MOST_KEYS_SEARCHED
    }

    pub fn offer(&mut self, key: &[u8], details: T) {
        self.searched += 1;
        if self.finder.find(key).is_none() {
            return;
        }
        self.matches += 1;
        if self.after.is_some_and(|after| key <= after) {
            return;
        }
        if self.first.len() == KEYS_ON_A_PAGE {
            self.has_more = true;
            let Some(last) = self.first.last_entry().filter(|last| key < last.key().as_slice())
            else {
                return;
            };
            last.remove();
        }
        self.first.insert(key.to_vec(), details);
    }

    /// `describe` gives the other cells of a key's row.
    pub fn finish(self, describe: impl Fn(&[u8], &T) -> Result<[String; 2]>) -> Result<Value> {
        let keys = self.first.iter().map(|(key, details)| {
            let text = abridged(key, LONGEST_KEY_SHOWN, escape::word);
            Ok(json!({ "key": key, "text": text, "cells": describe(key, details)? }))
        });
        Ok(json!({
            "keys": keys.collect::<Result<Vec<_>>>()?,
            "matches": self.matches,
            "has_more": self.has_more,
            "stopped_after": self.is_spent().then_some(self.searched),
        }))
    }
}

pub fn page(store: &Store, mut page: Page<Info>) -> Result<Value> {
    let mut scan = Scan::default();
    while !page.is_spent()
        && let Some((key, info)) = scan.next(&store.cache())?
    {
        page.offer(key, info);
    }
    page.finish(|_, info| Ok([bytes(info.size), time_left(info.expires_at_ms)]))
}

/// Up to the first separator, or else up to the first digit.
fn prefix_of(key: &[u8]) -> &[u8] {
    let head = &key[..key.len().min(LONGEST_PREFIX)];
    let separator = head.iter().position(|byte| b":/.|".contains(byte)).map(|at| at + 1);
    separator.or_else(|| head.iter().position(u8::is_ascii_digit)).map_or(head, |end| &head[..end])
}

/// The prefixes that take the most memory.
pub fn usage(store: &Store) -> Result<Value> {
    let (mut scan, mut groups) = (Scan::default(), HashMap::<Vec<u8>, (u64, u64)>::new());
    let (mut sampled, mut all_bytes) = (0, 0);
    while sampled < MOST_KEYS_SAMPLED
        && let Some((key, info)) = scan.next(&store.cache())?
    {
        let (bytes, keys) = groups.entry(prefix_of(key).to_vec()).or_default();
        (*bytes, *keys) = (*bytes + info.size, *keys + 1);
        (sampled, all_bytes) = (sampled + 1, all_bytes + info.size);
    }
    let mut groups: Vec<_> = groups.into_iter().map(|(prefix, totals)| (totals, prefix)).collect();
    groups.sort_unstable_by(|one, other| other.cmp(one));
    let largest = groups.iter().take(PREFIXES_SHOWN).map(|((bytes, keys), prefix)| {
        json!({ "text": escape::word(prefix), "bytes": bytes, "keys": keys })
    });
    Ok(json!({
        "prefixes": largest.collect::<Vec<_>>(),
        "bytes": all_bytes,
        "keys": sampled,
        "is_sample": sampled == MOST_KEYS_SAMPLED,
    }))
}
