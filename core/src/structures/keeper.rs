//! Taking the structures out of a store, and putting them into one that nobody sees yet.

use super::bulk::KeyspaceBuilder;
use super::db::Db;
use super::merge::merge;
use super::pieces::{self, Joiner, Piece, secrets_in};
use crate::memory::heap::Image;
use crate::store::kept::{Emit, Keeper, Restore};
use crate::table::{Table, timed_out};
use crate::{Error, ErrorKind, Result};
use std::time::{Duration, Instant};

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

impl Keeper for StructureKeeper {
    fn dump(&self, from: Table, emit: &mut Emit) -> Result<u64> {
        let (image, now_ms, source) = take_image(&from)?;
        pieces::write(&image, now_ms, source, emit)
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
        merge(self, from, to)
    }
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
            let Some(secrets) = secrets_in(record)? else {
                return joiner.for_each_key(record, |whole| add(db, in_order, whole));
            };
            if in_order.is_none() && db.adopt_secrets(secrets)? {
                *in_order = Some(KeyspaceBuilder::new());
            }
            Ok(())
        })
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.joiner.check_is_complete()?;
        match &mut self.in_order {
            Some(keyspace) => change_unseen(&self.table, |db| keyspace.finish(db)),
            None => Ok(()),
        }
    }
}
