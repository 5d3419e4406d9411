//! Checking every structure, and rebuilding the heap from the sound ones if anything is wrong.

use super::collection::Collection;
use super::db::{Db, EXPIRIES, KEYS};
use super::elements;
use super::map::hash_of;
use super::record::{NEVER, Object, Record};
use super::sorted::indexed_score;
use super::tree::{Entry, Form, Tree};
use crate::memory::Checked;
use crate::memory::heap::{Block, Heap, expect};
use crate::table::Table;
use crate::{ErrorKind, Result};

type Blocks = Vec<(Block, usize)>;

/// Checks that each entry is where a search for it ends.
fn check_names(
    heap: &Heap,
    tree: Tree,
    form: Form,
    blocks: &mut Blocks,
    mut visit: impl FnMut(Entry, &[u8], &mut Blocks) -> Checked<()>,
) -> Checked<()> {
    tree.check(heap, form, blocks)?;
    let mut previous = None;
    for entry in tree.entries(heap) {
        let entry = entry?;
        let name = entry.name.get(heap)?;
        expect(entry.key == hash_of(heap, &name))?;
        if previous.replace(entry.key) == Some(entry.key) {
            expect(tree.find(heap, &name)?.entry.is_some())?;
        }
        visit(entry, &name, blocks)?;
    }
    Ok(())
}

fn list_blobs(heap: &Heap, entry: Entry, blocks: &mut Blocks) -> Checked<()> {
    entry.name.list_blocks(heap, blocks)?;
    entry.value.list_blocks(heap, blocks)?;
    // Damage could name the same large blob over and over.
    expect(blocks.len() < heap.size() / 32)
}

fn check_object(heap: &Heap, object: Object, blocks: &mut Blocks) -> Checked<()> {
    match object {
        Object::Text(text) => text.list_blocks(heap, blocks),
        Object::Fields(packed) => expect(Collection::Packed(packed).len(heap)? > 0),
        Object::Hash(tree) | Object::Set(tree) => {
            let form = if let Object::Hash(_) = object { Form::Unsorted } else { Form::Sorted };
            check_names(heap, tree, form, blocks, |entry, _, blocks| {
                list_blobs(heap, entry, blocks)
            })
        }
        Object::List(list) => {
            list.check(heap, Form::Packed, blocks)?;
            list.entries(heap).try_for_each(|entry| list_blobs(heap, entry?, blocks))
        }
        Object::Sorted(sorted) => {
            // Both trees are summed as sets of pairs, which spares a search for each member.
            let pair = |hash: u64, score: f64| {
                hash_of(heap, &(u128::from(hash) << 64 | u128::from(score.to_bits())).to_le_bytes())
            };
            let (mut balance, mut previous) = (0_u64, None);
            check_names(heap, sorted.index, Form::Sorted, blocks, |entry, _, _| {
                balance = balance.wrapping_add(pair(entry.key, indexed_score(heap, entry)?));
                Ok(())
            })?;
            sorted.order.check(heap, Form::Sorted, blocks)?;
            for entry in sorted.order.entries(heap) {
                let entry = entry?;
                let place = Some((entry.key, entry.name.get(heap)?));
                expect(previous < place)?;
                previous = place;
                balance = balance.wrapping_sub(pair(
                    hash_of(heap, &entry.name.get(heap)?),
                    super::sorted::score_of(entry.key),
                ));
                list_blobs(heap, entry, blocks)?;
            }
            expect(balance == 0)
        }
    }
}

impl Db<'_> {
    fn check(&mut self) -> Result<()> {
        self.heap.forget_dead_saver();
        self.drain(usize::MAX)?;
        let (heap, expiries, mut blocks, mut expiring) =
            (&self.heap, self.tree(EXPIRIES)?, Blocks::new(), 0);
        expiries.check(heap, Form::Sorted, &mut blocks)?;
        check_names(heap, self.tree(KEYS)?, Form::Sorted, &mut blocks, |entry, _, blocks| {
            let record = Record::read(heap, entry.value)?;
            if record.expires_at_ms != NEVER {
                expiring += 1;
                expect(
                    expiries
                        .find_hashed(heap, record.expires_at_ms, &entry.key.to_be_bytes())?
                        .entry
                        .is_some(),
                )?;
            }
            list_blobs(heap, entry, blocks)?;
            check_object(heap, record.object, blocks)
        })?;
        expect(expiring == expiries.len())?;
        Ok(self.heap.audit(&blocks)?)
    }

    fn salvage(&self, entry: Entry) -> Result<(Vec<u8>, Record, Vec<u8>)> {
        let (name, record) = (entry.name.get(&self.heap)?, Record::read(&self.heap, entry.value)?);
        expect(entry.key == hash_of(&self.heap, &name))?;
        check_object(&self.heap, record.object, &mut Blocks::new())?;
        Ok((name.into_owned(), record, elements::gather(&self.heap, record.object)?))
    }

    fn rebuild(&mut self) -> Result<String> {
        self.heap.roll_back();
        let keys = self.tree(KEYS).unwrap_or_default();
        // By rank, so that one bad leaf does not hide the later ones.
        let sound: Vec<_> = (0..keys.len())
            .filter_map(|rank| self.salvage(keys.at(&self.heap, rank).ok()?.1).ok())
            .collect();
        self.heap.wipe();
        // They all fitted before, though perhaps more tightly.
        self.heap.allowance = u32::MAX / 2;
        for (name, record, elements) in &sound {
            self.put_elements(
                &self.find(name)?,
                record.object.emptied(),
                elements,
                record.expires_at_ms,
            )?;
            self.heap.commit()?;
        }
        Ok(format!(
            "the structures were damaged, and were rebuilt with {} of their {} keys",
            sound.len(),
            keys.len()
        ))
    }
}

/// Answers what was wrong, and has been repaired.
pub fn verify(table: Table) -> Result<Option<String>> {
    // Finding a removal damaged calls it off, so that the second try gets further.
    let mut db = Db::lock(&table).or_else(|error| {
        if error.kind() == ErrorKind::Damaged { Db::lock(&table) } else { Err(error) }
    })?;
    match db.check() {
        Err(error) if error.kind() == ErrorKind::Damaged => db.rebuild().map(Some),
        outcome => outcome.map(|()| None),
    }
}
