//! Listing keys, and the scans.
//!
//! A cursor is the hash of the next name, with a tag of the store's secrets for its lowest bits. After
//! a load or an unlink the names may be in another order, and the scan then starts again.

use super::{Arguments, Call, Options, is};
use crate::Result;
use crate::memory::Checked;
use crate::structures::collection::Collection;
use crate::structures::db::{Db, KEYS, Key};
use crate::structures::errors::{ensure_syntax, refusal, syntax};
use crate::structures::glob;
use crate::structures::map::hash_of;
use crate::structures::numbers::integer;
use crate::structures::record::{Object, Record};
use crate::structures::reply::Reply;
use crate::structures::sorted::indexed_score;
use crate::structures::tree::{Entry, Tree};

/// A collection up to this long comes whole, as Redis's packed ones do.
const SMALL: usize = 128;
const TAG_BITS: u64 = (1 << 20) - 1;

pub struct Scan<'a> {
    pub cursor: u64,
    pub count: usize,
    pub pattern: Option<&'a [u8]>,
    pub type_name: Option<&'a [u8]>,
}

fn cursor(text: &[u8]) -> Result<u64> {
    let number = || {
        str::from_utf8(text)
            .ok()?
            .parse::<i128>()
            .ok()
            .filter(|number| number.unsigned_abs() <= u64::MAX.into())
    };
    (if text.is_empty() { Some(0) } else { number() })
        .map(|number| number as u64)
        .ok_or_else(|| refusal("invalid cursor"))
}

impl<'a> Scan<'a> {
    /// From the arguments of `SCAN`.
    pub fn of_keys(args: Arguments<'a>) -> Result<Self> {
        Self::new(cursor(args[0])?, &args[1..], true)
    }

    fn new(cursor: u64, options: Arguments<'a>, takes_type: bool) -> Result<Self> {
        let (mut scan, mut options) =
            (Self { cursor, count: 10, pattern: None, type_name: None }, Options(options));
        while options.remain() {
            if let Some(count) = options.value("count") {
                scan.count = integer(count)?.max(0) as usize;
                ensure_syntax(scan.count > 0)?;
            } else if let Some(pattern) = options.value("match") {
                scan.pattern = Some(pattern);
            } else {
                scan.type_name =
                    Some(options.value("type").filter(|_| takes_type).ok_or_else(syntax)?);
            }
        }
        Ok(scan)
    }

    /// The next cursor, and the entries before it that match.
    fn advance(&self, db: &Db, tree: Tree) -> Checked<(u64, Vec<Entry>)> {
        let tag = hash_of(&db.heap, b"cursor") & TAG_BITS;
        let mut reached = if self.cursor & TAG_BITS == tag { self.cursor & !TAG_BITS } else { 0 };
        let (start, mut found) = (tree.rank_of_key(&db.heap, reached)?, Vec::new());
        for (seen, entry) in tree.range(&db.heap, start..tree.len(), false).enumerate() {
            let entry = entry?;
            let place = entry.key & !TAG_BITS;
            if seen >= self.count && place > reached {
                return Ok((place | tag, found));
            }
            reached = reached.max(place);
            self.consider(db, entry, &mut found)?;
        }
        Ok((0, found))
    }

    fn all(&self, db: &Db, collection: Collection) -> Checked<Vec<Entry>> {
        let mut found = Vec::new();
        collection.for_each(&db.heap, |entry| self.consider(db, entry, &mut found))?;
        Ok(found)
    }

    #[inline(always)]
    fn consider(&self, db: &Db, entry: Entry, found: &mut Vec<Entry>) -> Checked<()> {
        let name = entry.name.get(&db.heap)?;
        found.extend(self.pattern.is_none_or(|it| glob::matches(it, &name)).then_some(entry));
        Ok(())
    }

    fn push_keys(&self, call: &mut Call, entries: Vec<Entry>) -> Result<()> {
        let (heap, now_ms) = (&call.db.heap, call.db.now_ms);
        call.reply.push_flat(|reply| {
            for entry in entries {
                let record = Record::read(heap, entry.value)?;
                if record.expires_at_ms > now_ms
                    && self.type_name.is_none_or(|name| is(name, record.object.type_name()))
                {
                    reply.push_stored(heap, entry.name)?;
                }
            }
            Ok(())
        })
    }
}

pub fn push_cursor(reply: &mut Reply, cursor: u64) {
    reply.push_array(2);
    reply.push_bulk(itoa::Buffer::new().format(cursor).as_bytes());
}

pub fn keys(call: &mut Call) -> Result<()> {
    let scan = Scan { cursor: 0, count: 0, pattern: Some(call.args[0]), type_name: None };
    let entries = scan.all(call.db, Collection::Tree(call.db.tree(KEYS)?))?;
    scan.push_keys(call, entries)
}

pub fn scan(call: &mut Call) -> Result<()> {
    let scan = Scan::of_keys(call.args)?;
    let (next, entries) = scan.advance(call.db, call.db.tree(KEYS)?)?;
    push_cursor(call.reply, next);
    scan.push_keys(call, entries)
}

/// `names` picks the collection to scan, and refuses other types.
pub fn collection(call: &mut Call, names: fn(&Key) -> Result<Collection>) -> Result<()> {
    let (cursor, key) = (cursor(call.args[1])?, call.key(0)?);
    let collection = names(&key)?;
    let scan = Scan::new(cursor, if key.exists() { &call.args[2..] } else { &[] }, false)?;
    let (next, entries) = match collection {
        Collection::Tree(tree) if tree.len() > SMALL => scan.advance(call.db, tree)?,
        _ => (0, scan.all(call.db, collection)?),
    };
    push_cursor(call.reply, next);
    let heap = &call.db.heap;
    call.reply.push_flat(|reply| {
        for entry in entries {
            reply.push_stored(heap, entry.name)?;
            match key.object() {
                Some(Object::Hash(_) | Object::Fields(_)) => {
                    reply.push_stored(heap, entry.value)?
                }
                Some(Object::Sorted(_)) => reply.push_float(indexed_score(heap, entry)?),
                _ => {}
            }
        }
        Ok(())
    })
}
