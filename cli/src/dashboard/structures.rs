//! The keys of structures, through commands that take little time whatever a key holds.

use super::keys::{Page, abridged};
use super::questions::LONGEST_VALUE_SHOWN;
use crate::escape;
use larder::structures::Structures;
use larder::{Result, Store};
use serde_json::Value;
use std::time::Duration;

const ELEMENTS_SHOWN: usize = 100;
const LONGEST_ELEMENT_SHOWN: usize = 300;

/// What one step of a scan answers.
type Step<T> = (Vec<u8>, Vec<T>);

pub fn page(store: &Store, mut page: Page<()>) -> Result<Value> {
    let (db, mut cursor) = (store.structures(), b"0".to_vec());
    loop {
        let (next, keys): Step<Vec<u8>> = db.query("scan", &[&cursor, &"COUNT", &200])?;
        keys.iter().for_each(|key| page.offer(key, ()));
        if next == b"0" || page.is_spent() {
            break;
        }
        cursor = next;
    }
    page.finish(|key, ()| {
        let expires = match u64::try_from(db.ttl(key)?) {
            Ok(seconds) => format!("in {}", indicatif::HumanDuration(Duration::from_secs(seconds))),
            Err(_) => "never".into(),
        };
        Ok([db.query("type", &[&key])?, expires])
    })
}

/// A string, or some elements of a collection, one on each line. `None` if there is no such key.
pub fn preview(db: Structures, key: &[u8]) -> Result<Option<String>> {
    let word = |bytes: &Vec<u8>| abridged(bytes, LONGEST_ELEMENT_SHOWN, escape::word);
    let last = ELEMENTS_SHOWN as i64 - 1;
    let (len, mut lines): (u64, Vec<String>) = match db.query::<String>("type", &[&key])?.as_str() {
        "string" => {
            let start: Vec<u8> = db.query("getrange", &[&key, &0, &(LONGEST_VALUE_SHOWN + 4)])?;
            return Ok(Some(abridged(&start, LONGEST_VALUE_SHOWN, escape::text)));
        }
        "list" => (db.llen(key)?, db.lrange(key, 0, last)?.iter().map(word).collect()),
        "set" => {
            let (_, members): Step<_> =
                db.query("sscan", &[&key, &0, &"COUNT", &ELEMENTS_SHOWN])?;
            (db.scard(key)?, members.iter().map(word).collect())
        }
        "hash" => {
            let (_, pairs): Step<(_, _)> =
                db.query("hscan", &[&key, &0, &"COUNT", &ELEMENTS_SHOWN])?;
            let line = |(field, value): &(_, _)| format!("{}: {}", word(field), word(value));
            (db.hlen(key)?, pairs.iter().map(line).collect())
        }
        "zset" => {
            let pairs: Vec<(_, f64)> = db.query("zrevrange", &[&key, &0, &last, &"WITHSCORES"])?;
            let line = |(member, score): &(_, _)| format!("{}: {score}", word(member));
            (db.zcard(key)?, pairs.iter().map(line).collect())
        }
        _ => return Ok(None),
    };
    lines.truncate(ELEMENTS_SHOWN);
    if len > lines.len() as u64 {
        lines.push(format!("… of {len} in all"));
    }
    Ok(Some(lines.join("\n")))
}
