//! Trees that no key holds any more, until they are freed a node at a time.
//!
//! So deleting any amount logs a few words. The nodes form a stack, linked through their headers.

use super::db::{Db, EXPIRIES, GRAVEYARD, KEYS};
use super::record::{Object, Record};
use super::tree::{GRAVE, Node};
use crate::Result;
use crate::memory::heap::{Block, address_of};

/// What goes with the entries of a buried node.
#[derive(Clone, Copy)]
enum Remains {
    Nothing = 0,
    Blobs = 1,
    Objects = 2,
}

impl Db<'_> {
    pub fn discard(&mut self, object: Object) -> Result<()> {
        match object {
            Object::Text(text) => return Ok(text.free(&mut self.heap)?),
            Object::Sorted(sorted) => self.bury(sorted.index.root, Remains::Nothing as u8)?,
            _ => {}
        }
        self.bury(object.tree().unwrap_or_default().root, Remains::Blobs as u8)
    }

    /// Removes every key.
    pub fn flush(&mut self) -> Result<()> {
        for (root, remains) in [(KEYS, Remains::Objects), (EXPIRIES, Remains::Nothing)] {
            self.bury(self.tree(root)?.root, remains as u8)?;
            self.heap.set_root(root, 0)?;
        }
        Ok(())
    }

    fn bury(&mut self, node: Block, remains: u8) -> Result<()> {
        if node == 0 {
            return Ok(());
        }
        Node::load(&self.heap, node)?;
        self.has_buried = true;
        let grave = self.heap.root(GRAVEYARD) << 8 | u64::from(remains);
        self.heap.write(address_of(node) + GRAVE, &grave.to_le_bytes()[..5])?;
        self.heap.set_root(GRAVEYARD, node.into())
    }

    #[inline(always)]
    pub fn has_graves(&self) -> bool {
        self.heap.root(GRAVEYARD) != 0
    }

    /// Frees one node, as a change of its own. Answers false if there is none.
    pub fn free_one(&mut self) -> Result<bool> {
        let block = self.heap.root(GRAVEYARD) as Block;
        if block == 0 {
            return Ok(false);
        }
        let [remains, next @ ..] = self.heap.array::<5>(address_of(block) + GRAVE)?;
        self.heap.set_root(GRAVEYARD, u32::from_le_bytes(next).into())?;
        let mut start = 0;
        loop {
            let node = Node::load(&self.heap, block)?;
            let Some(slot) = node.next_link(start) else { break };
            start = slot + 1;
            if !node.is_leaf() {
                self.bury(node.child(slot).0, remains)?;
            } else if remains != Remains::Nothing as u8 {
                let entry = node.entry(&self.heap, slot)?;
                entry.name.free(&mut self.heap)?;
                entry.value.free(&mut self.heap)?;
                if remains == Remains::Objects as u8 {
                    self.discard(Record::read(&self.heap, entry.value)?.object)?;
                }
            }
        }
        self.heap.free(block);
        self.heap.commit().map(|()| true)
    }
}
