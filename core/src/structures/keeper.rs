//! Taking the structures out of a store as records, and putting them into another.
//!
//! ```text
//! first    | all ones:64 | the secrets of the hash, under which keys and members come in order |
//! record   | source:64 | key | key | …            a long key goes on in the next record
//! key      | place:64 | expiry:64 | type:8 | is whole:8 | length:32 name | length:32 elements |
//! ```
//! `source` tells one store from another, and keys come in the order of `place`. A merge notes both
//! with each key, so that it can be run again after a death and add nothing twice.

use super::bulk::KeyspaceBuilder;
use super::db::{Db, KEYS, RESTORED_PLACE, RESTORED_SOURCE};
use super::elements::{self, append_part, take_part};
use super::record::{Object, Record};
use super::tree::{Form, Tree};
use crate::memory::heap::Image;
use crate::os::clock;
use crate::store::kept::{Emit, Keeper, Restore};
use crate::table::{Table, timed_out};
use crate::{Error, ErrorKind, Result};
use std::time::{Duration, Instant};

const RECORD_LEN: usize = 256 << 10;
const SOURCE_LEN: usize = 8;
const HEAD_LEN: usize = 18;
/// No store has this number.
const SECRETS_MARK: [u8; SOURCE_LEN] = [u8::MAX; SOURCE_LEN];

pub struct StructureKeeper;

/// The heap as it is now, the time, and a number that stands for this store.
fn take_image(table: &Table) -> Result<(Image, u64, u64)> {
    let (mut image, started) = (Image::new(table.member.region.geometry.size)?, Instant::now());
    let (now_ms, source) = loop {
        let mut db = Db::lock(table)?;
        if db.heap.begin_save(&mut image) {
            break (db.now_ms, db.heap.own_hash(b"source") >> 1);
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

/// Answers where the piece starts, and where its elements will.
#[inline(always)]
fn begin_piece(
    record: &mut Vec<u8>,
    (words, object): (u128, Object),
    name: &[u8],
) -> (usize, usize) {
    let start = record.len();
    record.extend_from_slice(&words.to_le_bytes());
    record.extend_from_slice(&[object.type_number() as u8, 0]);
    append_part(record, name);
    append_part(record, b"");
    (start, record.len())
}

/// Fills in what was not known at its start, and emits the record if that is long enough.
#[inline(always)]
fn end_piece(
    record: &mut Vec<u8>,
    (start, elements): (usize, usize),
    is_last: bool,
    emit: &mut Emit,
) -> Result<()> {
    let len = ((record.len() - elements) as u32).to_le_bytes();
    record[start + HEAD_LEN - 1] = is_last.into();
    record[elements - len.len()..elements].copy_from_slice(&len);
    if record.len() >= RECORD_LEN {
        emit(record)?;
        record.truncate(SOURCE_LEN);
    }
    Ok(())
}

impl Keeper for StructureKeeper {
    fn dump(&self, from: Table, emit: &mut Emit) -> Result<u64> {
        let (image, now_ms, source) = take_image(&from)?;
        let (view, mut count) = (image.view(), 0);
        let keys = Tree::from_word(&view, image.roots[KEYS], Form::Sorted)?;
        if !keys.is_empty() {
            emit(&[&SECRETS_MARK, image.secrets.map(u64::to_le_bytes).as_flattened()].concat())?;
        }
        let mut record = source.to_le_bytes().to_vec();
        for entry in keys.entries(&view) {
            let entry = entry?;
            let (Record { object, expires_at_ms, .. }, name) =
                (Record::read(&view, entry.value)?, entry.name.get(&view)?);
            if expires_at_ms <= now_ms {
                continue;
            }
            let head = (u128::from(expires_at_ms) << 64 | u128::from(entry.key), object);
            let (mut piece, enough) = (begin_piece(&mut record, head, &name), name.len());
            elements::write(&view, object, &mut record, |record| {
                if record.len() - piece.1 >= RECORD_LEN.max(enough) {
                    end_piece(record, piece, false, emit)?;
                    piece = begin_piece(record, head, &name);
                }
                Ok(())
            })?;
            end_piece(&mut record, piece, true, emit)?;
            count += 1;
        }
        if record.len() > SOURCE_LEN {
            emit(&record)?;
        }
        Ok(count)
    }

    fn restore<'r>(&self, to: Table<'r>) -> Result<Box<dyn Restore + 'r>> {
        Ok(Box::new(Restoration { table: to, joiner: Joiner::for_store(&to), in_order: None }))
    }

    /// A merge that a death cut short goes on in the copy.
    fn copy(&self, from: Table, to: Table) -> Result<()> {
        let mut restore = self.restore(to)?;
        self.dump(from, &mut |record| restore.push(record))?;
        restore.finish()?;
        let progress = Db::lock(&from)?.progress();
        Db::lock(&to)?.attempt(&mut |db| db.note_progress(progress))
    }

    fn merge(&self, from: Table, to: Table) -> Result<()> {
        let noted_here = Db::lock(&from)?.progress();
        let noted = [noted_here, Db::lock(&to)?.progress()];
        let (mut joiner, mut reached) = (Joiner::for_store(&to), noted_here);
        let mut join_new = |whole: Piece| {
            if !noted.iter().any(|noted| noted.includes(whole.progress)) {
                join(&to, &whole)?;
            }
            if !reached.includes(whole.progress) {
                reached = whole.progress;
            }
            Ok(())
        };
        let outcome = self.dump(from, &mut |record| match record.strip_prefix(&SECRETS_MARK) {
            Some(secrets) => adopt_secrets(&mut Db::lock(&to)?, secrets).map(drop),
            None => joiner.for_each_key(record, &mut join_new),
        });
        if outcome.is_err() {
            // By the next try, `to` may have been replaced or have taken in another store.
            Db::lock(&from)?.attempt(&mut |db| db.note_progress(reached))?;
        }
        outcome.map(drop)
    }
}

/// A store, and the place of the last key that has left it.
#[derive(Clone, Copy)]
struct Progress {
    source: u64,
    place: u64,
}

impl Progress {
    fn includes(self, other: Self) -> bool {
        self.source == other.source && other.place <= self.place
    }
}

impl Db<'_> {
    fn progress(&self) -> Progress {
        Progress { source: self.heap.root(RESTORED_SOURCE), place: self.heap.root(RESTORED_PLACE) }
    }

    fn note_progress(&mut self, progress: Progress) -> Result<()> {
        self.heap.set_root(RESTORED_SOURCE, progress.source)?;
        self.heap.set_root(RESTORED_PLACE, progress.place)
    }
}

/// Some or all of one key's elements.
struct Piece<'a> {
    name: &'a [u8],
    empty: Object,
    expires_at_ms: u64,
    elements: &'a [u8],
    is_last: bool,
    progress: Progress,
}

fn malformed() -> Error {
    Error::new(ErrorKind::Damaged, "a record of the structures is damaged; use another snapshot")
}

#[inline(always)]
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
            progress: Progress { source: u64::from_le_bytes(*source), place: words as u64 },
        })?;
    }
    Ok(())
}

/// Puts the pieces of a long key together, and passes over the keys that have expired.
struct Joiner {
    now_ms: u64,
    store_size: usize,
    earlier: Option<Vec<u8>>,
    /// The least that `earlier` would take in the store.
    needed: usize,
}

impl Joiner {
    fn for_store(table: &Table) -> Self {
        let store_size = table.member.region.geometry.size;
        Self { now_ms: clock::now_ms(), store_size, earlier: None, needed: 0 }
    }

    /// Refuses a key as soon as it cannot fit, so that a large file cannot exhaust the memory.
    fn hold(&mut self, piece: &[u8]) -> Result<()> {
        for element in elements::read(piece) {
            self.needed += elements::least_stored_len(element?);
        }
        if self.needed > self.store_size {
            let message = "one key of the structures is larger than the whole store; raise `size`";
            return Err(Error::new(ErrorKind::Full, message));
        }
        self.earlier.get_or_insert_default().extend_from_slice(piece);
        Ok(())
    }

    #[inline(always)]
    fn for_each_key(
        &mut self,
        record: &[u8],
        mut visit: impl FnMut(Piece) -> Result<()>,
    ) -> Result<()> {
        for_each_piece(record, |piece| {
            if piece.expires_at_ms <= self.now_ms {
                return Ok(());
            }
            if !piece.is_last || self.earlier.is_some() {
                self.hold(piece.elements)?;
            }
            if !piece.is_last {
                return Ok(());
            }
            let joined = self.earlier.take();
            self.needed = 0;
            visit(Piece { elements: joined.as_deref().unwrap_or(piece.elements), ..piece })
        })
    }
}

/// Where both stores have a collection, the two are joined: a queue must not be lost because a
/// producer reached the new store first. Otherwise the newer key wins.
fn join(table: &Table, whole: &Piece) -> Result<()> {
    Db::lock(table)?.attempt(&mut |db| {
        // There is no other copy, so it may take whatever memory there is.
        db.heap.allowance = table.member.region.geometry.page_count;
        let key = db.find(whole.name)?;
        match key.object() {
            None => db.put_elements(&key, whole.empty, whole.elements, whole.expires_at_ms)?,
            Some(newer) if newer.type_number() == whole.empty.type_number() => {
                db.add_elements(&key, whole.elements)?;
            }
            Some(_) => {}
        }
        db.note_progress(whole.progress)
    })
}

/// Fills a store that nobody else sees, and that a failure discards.
struct Restoration<'r> {
    table: Table<'r>,
    joiner: Joiner,
    /// While the keys go into an empty keyspace that has their source's secrets.
    in_order: Option<KeyspaceBuilder>,
}

fn change_unseen(table: &Table, work: impl FnOnce(&mut Db) -> Result<()>) -> Result<()> {
    let mut db = Db::lock(table)?;
    db.heap.is_disposable = true;
    work(&mut db).and_then(|()| db.heap.commit())
}

/// Keys that arrive in order leave full leaves, and so take no more room than they did. Answers
/// false if the store has keys, which need the secrets that it has.
fn adopt_secrets(db: &mut Db, bytes: &[u8]) -> Result<bool> {
    let (words, []) = bytes.as_chunks() else { return Err(malformed()) };
    let secrets = <[_; _]>::try_from(words).map_err(|_| malformed())?.map(u64::from_le_bytes);
    let is_empty = db.tree(KEYS)?.is_empty();
    if is_empty {
        db.heap.set_secrets(secrets);
    }
    Ok(is_empty)
}

#[inline(always)]
fn add(db: &mut Db, in_order: &mut Option<KeyspaceBuilder>, whole: Piece) -> Result<()> {
    let Piece { name, empty, elements, expires_at_ms, .. } = whole;
    if let Some(keyspace) = in_order {
        if keyspace.push(db, name, (empty, elements), expires_at_ms)? {
            return Ok(());
        }
        keyspace.finish(db)?;
        *in_order = None;
    }
    let key = db.find(name)?;
    if !key.exists() {
        db.put_elements(&key, empty, elements, expires_at_ms)?;
    }
    db.heap.commit()
}

impl Restore for Restoration<'_> {
    fn push(&mut self, record: &[u8]) -> Result<()> {
        let Self { table, joiner, in_order } = self;
        change_unseen(table, |db| {
            let Some(secrets) = record.strip_prefix(&SECRETS_MARK) else {
                return joiner.for_each_key(record, |whole| add(db, in_order, whole));
            };
            if in_order.is_none() && adopt_secrets(db, secrets)? {
                *in_order = Some(KeyspaceBuilder::new());
            }
            Ok(())
        })
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        match &mut self.in_order {
            _ if self.joiner.earlier.is_some() => Err(malformed()),
            Some(keyspace) => change_unseen(&self.table, |db| keyspace.finish(db)),
            None => Ok(()),
        }
    }
}
