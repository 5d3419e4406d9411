//! Taking the structures out of a store as records, and putting them into another.
//!
//! ```text
//! record   | source:64 | key | key | …            a long key goes on in the next record
//! key      | place:64 | expiry:64 | type:8 | is whole:8 | length:32 name | length:32 elements |
//! ```
//! `source` tells one store from another, and keys come in the order of `place`. A restore notes
//! both with each key, so that it can be run again after a death and add nothing twice.

use super::db::{Db, KEYS, RESTORED_PLACE, RESTORED_SOURCE};
use super::elements::{self, append_part, take_part};
use super::map::hash_of;
use super::record::{Object, Record};
use super::tree::Tree;
use crate::memory::heap::Image;
use crate::store::kept::{Emit, Keeper, Restore};
use crate::table::{Table, timed_out};
use crate::{Error, ErrorKind, Result};
use std::time::{Duration, Instant};

const RECORD_LEN: usize = 256 << 10;
const SOURCE_LEN: usize = 8;
const HEAD_LEN: usize = 18;

pub struct StructureKeeper;

/// The heap as it is now, the time, and a number that stands for this store.
fn take_image(table: &Table) -> Result<(Image, u64, u64)> {
    let (mut image, started) = (Image::new(table.member.region.geometry.size)?, Instant::now());
    let (now_ms, source) = loop {
        let mut db = Db::lock(table)?;
        if db.heap.begin_save(&mut image) {
            break (db.now_ms, hash_of(&db.heap, b"source"));
        }
        drop(db);
        if started.elapsed() > *table.timeout {
            return Err(timed_out(table.timeout));
        }
        std::thread::sleep(Duration::from_millis(1));
    };
    let outcome = fill_image(table, &mut image);
    if outcome.is_err() {
        // If this fails too, the save ends with this process or the next save.
        let _ = Db::lock(table)
            .map(|mut db| db.heap.is_saving_into(&image).then(|| db.heap.cancel_save()));
    }
    outcome.map(|()| (image, now_ms, source))
}

fn fill_image(table: &Table, image: &mut Image) -> Result<()> {
    loop {
        let mut db = Db::lock(table)?;
        if !db.heap.is_saving_into(image) {
            let message = "the structures changed faster than they could be copied, and the store has no room \
                           for their earlier state; try again when it is quieter, or raise `size`";
            return Err(Error::new(ErrorKind::Full, message));
        }
        let is_complete = db.heap.continue_save(image)?;
        drop(db);
        image.absorb()?;
        if is_complete {
            return Ok(());
        }
    }
}

impl Keeper for StructureKeeper {
    fn dump(&self, from: Table, emit: &mut Emit) -> Result<u64> {
        let (image, now_ms, source) = take_image(&from)?;
        let (view, mut count) = (image.view(), 0);
        let (mut record, mut elements) = (source.to_le_bytes().to_vec(), Vec::new());
        for entry in Tree::from_word(&view, image.roots[KEYS])?.entries(&view) {
            let entry = entry?;
            let (Record { object, expires_at_ms, .. }, name) =
                (Record::read(&view, entry.value)?, entry.name.get(&view)?);
            if expires_at_ms <= now_ms {
                continue;
            }
            let mut append = |elements: &mut Vec<u8>, is_whole: bool| {
                record.extend([entry.key, expires_at_ms].map(u64::to_le_bytes).as_flattened());
                record.extend([object.type_number() as u8, is_whole.into()]);
                append_part(&mut record, &name);
                append_part(&mut record, elements);
                elements.clear();
                if record.len() >= RECORD_LEN {
                    emit(&record)?;
                    record.truncate(SOURCE_LEN);
                }
                Ok(())
            };
            let enough = RECORD_LEN.max(name.len());
            elements::write(&view, object, &mut elements, |elements| {
                if elements.len() < enough { Ok(()) } else { append(elements, false) }
            })?;
            append(&mut elements, true)?;
            count += 1;
        }
        if record.len() > SOURCE_LEN {
            emit(&record)?;
        }
        Ok(count)
    }

    fn restore<'r>(&self, to: Table<'r>) -> Result<Box<dyn Restore + 'r>> {
        let db = Db::lock(&to)?;
        let done = [RESTORED_SOURCE, RESTORED_PLACE].map(|root| db.heap.root(root));
        Ok(Box::new(Restoration { table: to, done, elements: Vec::new() }))
    }
}

struct Restoration<'r> {
    table: Table<'r>,
    /// The source and the place that an earlier restore reached.
    done: [u64; 2],
    /// Of a key that is not whole yet.
    elements: Vec<u8>,
}

fn malformed() -> Error {
    Error::new(ErrorKind::Damaged, "a record of the structures is damaged; use another snapshot")
}

impl Restoration<'_> {
    /// Where both stores have a collection, the two are joined: a queue must not be lost because a
    /// producer reached the new store first. Otherwise the newer key wins.
    fn add(
        &self,
        name: &[u8],
        empty: Object,
        expires_at_ms: u64,
        progress: [u64; 2],
    ) -> Result<()> {
        Db::lock(&self.table)?.attempt(&mut |db| {
            let key = db.find(name)?;
            match key.object() {
                _ if expires_at_ms <= db.now_ms => {}
                None => db.put_elements(&key, empty, &self.elements, expires_at_ms)?,
                Some(mut newer)
                    if newer.tree().is_some() && newer.type_name() == empty.type_name() =>
                {
                    db.add_older_elements(&mut newer, &self.elements)?;
                    db.update(&key, newer)?;
                }
                Some(_) => {}
            }
            db.heap.set_root(RESTORED_SOURCE, progress[0])?;
            db.heap.set_root(RESTORED_PLACE, progress[1])
        })
    }
}

impl Restore for Restoration<'_> {
    fn push(&mut self, record: &[u8]) -> Result<()> {
        let (source, mut rest) = record.split_first_chunk::<SOURCE_LEN>().ok_or_else(malformed)?;
        let source = u64::from_le_bytes(*source);
        while !rest.is_empty() {
            let ([words @ .., type_number, is_whole], after) =
                rest.split_first_chunk::<HEAD_LEN>().ok_or_else(malformed)?;
            let words = u128::from_le_bytes(*words);
            let (place, expires_at_ms) = (words as u64, (words >> 64) as u64);
            rest = after;
            let (name, elements) =
                take_part(&mut rest).zip(take_part(&mut rest)).ok_or_else(malformed)?;
            let empty =
                *Object::empty_ones().get(usize::from(*type_number)).ok_or_else(malformed)?;
            if source == self.done[0] && place <= self.done[1] {
                continue;
            }
            self.elements.extend_from_slice(elements);
            if *is_whole != 0 {
                self.add(name, empty, expires_at_ms, [source, place])?;
                self.elements.clear();
            }
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        if self.elements.is_empty() { Ok(()) } else { Err(malformed()) }
    }
}
