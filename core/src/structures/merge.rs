//! Adding the structures of a store whose file was removed to its successor, which may be in use.
//!
//! Each key is noted in the change that adds it, so a merge can be run again and add nothing twice.

use super::db::{Db, RESTORED_PLACE, RESTORED_SOURCE};
use super::pieces::{Joiner, Piece, Progress, secrets_in};
use crate::Result;
use crate::store::kept::Keeper;
use crate::table::Table;

pub fn merge(keeper: &dyn Keeper, from: Table, to: Table) -> Result<()> {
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
    let outcome = keeper.dump(from, &mut |record| match secrets_in(record)? {
        Some(secrets) => Db::lock(&to)?.adopt_secrets(secrets).map(drop).map_err(Into::into),
        None => joiner.for_each_key(record, &mut join_new),
    });
    if outcome.is_err() {
        // By the next try, `to` may have been replaced or have taken in another store.
        Db::lock(&from)?.attempt(&mut |db| db.note_progress(reached))?;
    }
    outcome.map(drop)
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

impl Db<'_> {
    pub fn progress(&self) -> Progress {
        Progress { source: self.heap.root(RESTORED_SOURCE), place: self.heap.root(RESTORED_PLACE) }
    }

    pub fn note_progress(&mut self, progress: Progress) -> Result<()> {
        self.heap.set_root(RESTORED_SOURCE, progress.source)?;
        self.heap.set_root(RESTORED_PLACE, progress.place)
    }
}
