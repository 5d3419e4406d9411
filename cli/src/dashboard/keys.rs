//! Walks over the cache's keys, each within a budget, since the machine is serving an application.

use crate::escape;
use crate::output::time_left;
use larder::{Result, Scan, Store};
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
    format!("{}… ({} bytes in all)", escape(&bytes[..end]), bytes.len())
}

/// The first keys, in order, that follow `after` and contain `part`.
pub fn page(store: &Store, part: &[u8], after: Option<&[u8]>) -> Result<Value> {
    let (mut scan, mut first) = (Scan::default(), BTreeMap::<Vec<u8>, _>::new());
    let (finder, mut searched, mut matches) = (memchr::memmem::Finder::new(part), 0, 0_u64);
    let mut has_more = false;
    while searched < MOST_KEYS_SEARCHED
        && let Some((key, info)) = scan.next(&store.cache())?
    {
        searched += 1;
        if finder.find(key).is_none() {
            continue;
        }
        matches += 1;
        if after.is_some_and(|after| key <= after) {
            continue;
        }
        let is_full = first.len() == KEYS_ON_A_PAGE;
        has_more |= is_full;
        if !is_full || first.last_key_value().is_some_and(|(last, _)| key < last.as_slice()) {
            is_full.then(|| first.pop_last());
            first.insert(key.to_vec(), info);
        }
    }
    let keys = first.into_iter().map(|(key, info)| {
        let text = abridged(&key, LONGEST_KEY_SHOWN, escape::word);
        json!({ "key": key, "text": text, "bytes": info.size, "expires": time_left(info.expires_at_ms) })
    });
    Ok(json!({
        "keys": keys.collect::<Vec<_>>(),
        "matches": matches,
        "has_more": has_more,
        "stopped_after": (searched == MOST_KEYS_SEARCHED).then_some(searched),
    }))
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
