//! A sparse array that is changed by copying one path: the directory of chunks, and that of id buckets.
//!
//! A node is 32 slots. A slot of zeros is empty, and so is everything under it.

use super::damaged;
use super::source::{Extent, Source};
use crate::Result;
use crate::volumes::Append;
use bytemuck::{Pod, Zeroable};
use std::marker::PhantomData;

const BITS: u32 = 5;
const FANOUT: usize = 1 << BITS;
const MAX_HEIGHT: u32 = u32::BITS / BITS;

/// A leaf holds values, and any other node the offsets of its children.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Tree {
    root: u32,
    /// The number of levels above the leaves.
    height: u32,
}

pub trait Slot: Pod + Default + PartialEq {}
impl<T: Pod + Default + PartialEq> Slot for T {}

fn digit(index: u32, level: u32) -> usize {
    (index >> (BITS * level)) as usize % FANOUT
}

fn write_node<T: Slot>(out: &mut dyn Append, node: &[T; FANOUT]) -> Result<u32> {
    let is_empty = node.iter().all(|slot| *slot == T::default());
    Ok(if is_empty { 0 } else { Extent::append(out, bytemuck::bytes_of(node))?.offset })
}

fn read_node<T: Slot>(source: Source, offset: u32) -> Result<[T; FANOUT]> {
    if offset == 0 { Ok([T::default(); FANOUT]) } else { source.read(offset) }
}

/// Writes one level, and gives the slots of the level above.
fn write_level<T: Slot>(out: &mut dyn Append, slots: &[(u32, T)]) -> Result<Vec<(u32, u32)>> {
    let write = |siblings: &[(u32, T)]| {
        let mut node = [T::default(); FANOUT];
        siblings.iter().for_each(|&(index, slot)| node[digit(index, 0)] = slot);
        Ok((siblings[0].0 >> BITS, write_node(out, &node)?))
    };
    slots.chunk_by(|a, b| a.0 >> BITS == b.0 >> BITS).map(write).collect()
}

impl Tree {
    /// `values` are in the order of their indexes.
    pub fn build<T: Slot>(out: &mut dyn Append, values: &[(u32, T)]) -> Result<Self> {
        let (mut nodes, mut height) = (write_level(out, values)?, 0);
        while nodes.last().is_some_and(|&(index, _)| index > 0) {
            (nodes, height) = (write_level(out, &nodes)?, height + 1);
        }
        Ok(Self { root: nodes.first().map_or(0, |&(_, offset)| offset), height })
    }

    fn capacity(self) -> Result<u64> {
        if self.height > MAX_HEIGHT { Err(damaged()) } else { Ok(1 << (BITS * (self.height + 1))) }
    }

    /// The leaf that holds `index`, or else the height of the empty subtree in which it falls.
    #[inline]
    fn leaf(self, source: Source, index: u32) -> Result<std::result::Result<u32, u32>> {
        let (mut node, mut level) = (self.root, self.height);
        while node != 0 && level > 0 {
            node = source.read(node.saturating_add(4 * digit(index, level) as u32))?;
            level -= 1;
        }
        Ok(if node == 0 { Err(level) } else { Ok(node) })
    }

    /// Whether the root's slots are empty from the one that `index` falls under.
    fn is_empty_after(self, source: Source, index: u32) -> Result<bool> {
        let slots: [u32; FANOUT] = read_node(source, self.root)?;
        Ok(slots[digit(index, self.height)..].iter().all(|&slot| slot == 0))
    }

    #[inline]
    pub fn get<T: Slot>(self, source: Source, index: u32) -> Result<T> {
        if u64::from(index) < self.capacity()?
            && let Ok(leaf) = self.leaf(source, index)?
        {
            return source.read(leaf.saturating_add((size_of::<T>() * digit(index, 0)) as u32));
        }
        Ok(T::default())
    }

    /// The values from index `from` on.
    pub fn walk<'a, T: Slot>(self, source: Source<'a>, from: u32) -> Walk<'a, T> {
        let steps_left = source.volume.len();
        Walk { tree: self, source, index: from.into(), leaf: &[], steps_left, slot: PhantomData }
    }

    /// Reads the nodes that setting `index` will copy.
    pub fn branch<T: Slot>(self, source: Source, index: u32) -> Result<Branch<T>> {
        let mut height = self.capacity().map(|_| self.height)?;
        while u64::from(index) >> (BITS * (height + 1)) > 0 {
            height += 1;
        }
        let (mut parents, mut node) = (Vec::new(), self.root);
        for level in (1..=height).rev() {
            // The levels added above the old root lead to it by their first slots.
            let mut parent = [0; FANOUT];
            if level <= self.height {
                parent = read_node(source, node)?;
            }
            node = parent[digit(index, level)];
            parents.push(parent);
        }
        let leaf = read_node(source, node)?;
        Ok(Branch { old: self, index, parents, leaf })
    }
}

pub struct Branch<T> {
    old: Tree,
    index: u32,
    /// From the root down.
    parents: Vec<[u32; FANOUT]>,
    leaf: [T; FANOUT],
}

impl<T: Slot> Branch<T> {
    pub fn set(mut self, out: &mut dyn Append, value: T) -> Result<Tree> {
        let height = self.parents.len() as u32;
        if height > self.old.height {
            // The old root goes under the first slots of the new levels, and `index` under none.
            let mut node = self.old.root;
            for _ in self.old.height + 1..height {
                node =
                    write_node(out, &std::array::from_fn(|slot| if slot == 0 { node } else { 0 }))?;
            }
            self.parents[0][0] = node;
        }
        self.leaf[digit(self.index, 0)] = value;
        let mut node = write_node(out, &self.leaf)?;
        for (level, mut parent) in (1..).zip(self.parents.into_iter().rev()) {
            parent[digit(self.index, level)] = node;
            node = write_node(out, &parent)?;
        }
        Ok(Tree { root: node, height })
    }
}

pub struct Walk<'a, T> {
    tree: Tree,
    source: Source<'a>,
    index: u64,
    /// The slots of the current leaf, from `index` on.
    leaf: &'a [u8],
    /// Damaged nodes may share their children, and would then seem to hold billions of values.
    steps_left: u64,
    slot: PhantomData<T>,
}

impl<T: Slot> Walk<'_, T> {
    /// The slot after the next, if it is in the same leaf.
    #[inline(always)]
    pub fn ahead(&self) -> Option<T> {
        self.leaf.get(size_of::<T>()..2 * size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<(u32, T)>> {
        loop {
            while let Some(slot) = self.leaf.split_off(..size_of::<T>()) {
                let value: T = bytemuck::pod_read_unaligned(slot);
                self.index += 1;
                if value != T::default() {
                    return Ok(Some(((self.index - 1) as u32, value)));
                }
            }
            if self.index >= self.tree.capacity()?.min(1 << u32::BITS) {
                return Ok(None);
            }
            self.descend()?;
        }
    }

    /// Goes to the leaf of `index`, or past the empty subtree in which that falls.
    #[inline(never)]
    fn descend(&mut self) -> Result<()> {
        let (index, len) = (self.index as u32, FANOUT * size_of::<T>());
        let cost = match self.tree.leaf(self.source, index)? {
            Ok(leaf) => {
                let leaf = self.source.get(leaf as usize, len)?;
                self.leaf = &leaf[size_of::<T>() * digit(index, 0)..];
                len as u64
            }
            Err(level) => {
                // Most of a root's slots come after its last value, and are passed in one step.
                let is_last = self.tree.is_empty_after(self.source, index)?;
                let level = if is_last { self.tree.height } else { level };
                self.index = (self.index + 1).next_multiple_of(1 << (BITS * (level + 1)));
                1
            }
        };
        self.steps_left = self.steps_left.checked_sub(cost).ok_or_else(damaged)?;
        Ok(())
    }
}
