//! Taking the structures out of a store as records, and putting them into another.
//!
//! ```text
//! record   | source:64 | key | key | …            a long key goes on in the next record
//! key      | place:64 | expiry:64 | type:8 | is whole:8 | length:32 name | length:32 elements |
//! ```
//! `source` tells one store from another, and keys come in the order of `place`. A merge notes both
//! with each key, so that it can be run again after a death and add nothing twice.

use super::db::{Db, KEYS, Old, RESTORED_PLACE, RESTORED_SOURCE};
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
        // If this fails too, the save is called off once it has stalled.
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
        Ok(Box::new(Restoration { table: to, text: Vec::new(), is_wanted: None }))
    }

    fn merge(&self, from: Table, to: Table) -> Result<()> {
        let db = Db::lock(&to)?;
        let done = [RESTORED_SOURCE, RESTORED_PLACE].map(|root| db.heap.root(root));
        drop(db);
        let mut elements = Vec::new();
        let mut join_whole = |piece: Piece| {
            if piece.progress[0] == done[0] && piece.progress[1] <= done[1] {
                return Ok(());
            }
            elements.extend_from_slice(piece.elements);
            if piece.is_last {
                join(&to, &Piece { elements: &elements, ..piece })?;
                elements.clear();
            }
            Ok(())
        };
        self.dump(from, &mut |record| for_each_piece(record, &mut join_whole)).map(drop)
    }
}

/// Some or all of one key's elements.
struct Piece<'a> {
    name: &'a [u8],
    empty: Object,
    expires_at_ms: u64,
    elements: &'a [u8],
    is_last: bool,
    /// The source and the place.
    progress: [u64; 2],
}

fn malformed() -> Error {
    Error::new(ErrorKind::Damaged, "a record of the structures is damaged; use another snapshot")
}

fn for_each_piece(record: &[u8], mut visit: impl FnMut(Piece) -> Result<()>) -> Result<()> {
    let (source, mut rest) = record.split_first_chunk::<SOURCE_LEN>().ok_or_else(malformed)?;
    while !rest.is_empty() {
        let ([words @ .., type_number, is_last], after) =
            rest.split_first_chunk::<HEAD_LEN>().ok_or_else(malformed)?;
        let words = u128::from_le_bytes(*words);
        rest = after;
        let (name, elements) =
            take_part(&mut rest).zip(take_part(&mut rest)).ok_or_else(malformed)?;
        visit(Piece {
            name,
            empty: *Object::empty_ones().get(usize::from(*type_number)).ok_or_else(malformed)?,
            expires_at_ms: (words >> 64) as u64,
            elements,
            is_last: *is_last != 0,
            progress: [u64::from_le_bytes(*source), words as u64],
        })?;
    }
    Ok(())
}

/// Where both stores have a collection, the two are joined: a queue must not be lost because a
/// producer reached the new store first. Otherwise the newer key wins.
fn join(table: &Table, whole: &Piece) -> Result<()> {
    Db::lock(table)?.attempt(&mut |db| {
        // There is no other copy, so it may take whatever memory there is.
        db.heap.allowance = table.member.region.geometry.page_count;
        let key = db.find(whole.name)?;
        match key.object() {
            _ if whole.expires_at_ms <= db.now_ms => {}
            None => db.put_elements(&key, whole.empty, whole.elements, whole.expires_at_ms)?,
            Some(mut newer)
                if newer.tree().is_some() && newer.type_name() == whole.empty.type_name() =>
            {
                db.add_elements(&mut newer, 0, whole.elements)?;
                db.update(&key, newer)?;
            }
            Some(_) => {}
        }
        db.heap.set_root(RESTORED_SOURCE, whole.progress[0])?;
        db.heap.set_root(RESTORED_PLACE, whole.progress[1])
    })
}

/// Fills a store that nobody else sees, so a collection can grow piece by piece.
struct Restoration<'r> {
    table: Table<'r>,
    /// The earlier pieces of a string.
    text: Vec<u8>,
    /// Within a collection: whether its first piece was stored.
    is_wanted: Option<bool>,
}

/// Answers whether it stored a collection's piece, which is its first unless `goes_on`.
///
/// Each element is committed by itself, since undoing a whole piece could take as much room as the
/// collection does. The key is wrong meanwhile, but a failure discards the store.
fn add(db: &mut Db, piece: &Piece, goes_on: bool) -> Result<bool> {
    let key = db.find(piece.name)?;
    let mut object = match key.object() {
        None if !goes_on && piece.expires_at_ms > db.now_ms => piece.empty,
        Some(object) if goes_on => object,
        _ => return Ok(false),
    };
    let len = object.tree().ok_or_else(malformed)?.len();
    for (rank, element) in (len..).zip(elements::read(piece.elements)) {
        db.add_element(&mut object, rank, element?)?;
        db.heap.commit()?;
    }
    db.put(&key, object, piece.expires_at_ms, Old::Reused)?;
    db.heap.commit().map(|()| true)
}

fn add_text(db: &mut Db, whole: &Piece) -> Result<()> {
    let key = db.find(whole.name)?;
    if !key.exists() && whole.expires_at_ms > db.now_ms {
        db.put_elements(&key, whole.empty, whole.elements, whole.expires_at_ms)?;
    }
    db.heap.commit()
}

impl Restore for Restoration<'_> {
    fn push(&mut self, record: &[u8]) -> Result<()> {
        let Self { table, text, is_wanted } = self;
        let mut db = Db::lock(table)?;
        for_each_piece(record, |piece| {
            if piece.empty.tree().is_some() {
                let is_stored =
                    *is_wanted != Some(false) && add(&mut db, &piece, is_wanted.is_some())?;
                *is_wanted = (!piece.is_last).then_some(is_stored);
                return Ok(());
            }
            text.extend_from_slice(piece.elements);
            if piece.is_last {
                add_text(&mut db, &Piece { elements: text, ..piece })?;
                text.clear();
            }
            Ok(())
        })
    }

    fn finish(self: Box<Self>) -> Result<()> {
        if self.text.is_empty() && self.is_wanted.is_none() { Ok(()) } else { Err(malformed()) }
    }
}
