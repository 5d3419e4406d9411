//! The index from ids to positions: a tree of buckets, each holding `hash:32 | position:32` words.

use super::cell::{Cell, Number, Value};
use super::kernels::prefetch;
use super::source::{Extent, Source};
use super::tree::{Branch, Tree};
use super::{damaged, hash_short, invalid};
use crate::Result;
use crate::volumes::Append;
use bytemuck::{Pod, Zeroable};
use rapidhash::v3::rapidhash_v3;

/// The most words in a bucket, on average, when the index is written.
const BUCKET_WORDS: usize = 32;
/// Pushes may fill the buckets this many times over before the index is written again.
const OVERFILL: usize = 4;

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct IdIndex {
    seed: u64,
    buckets: Tree,
    bucket_count: u64,
}

fn word(hash: u32, position: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(position)
}

/// Which of `count` equal parts of all hashes the word's falls in.
#[inline(always)]
fn part(word: u64, count: u64) -> usize {
    ((word >> 32).wrapping_mul(count) >> 32) as usize
}

fn words_of(bucket: &[u8]) -> impl Iterator<Item = u64> {
    bucket.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word))
}

impl IdIndex {
    pub fn new() -> Self {
        use std::hash::BuildHasher;
        Self { seed: std::hash::RandomState::new().hash_one(0), ..Self::default() }
    }

    /// Equal ids have equal hashes. `None` for what cannot be an id.
    #[inline(always)]
    pub fn hash(&self, id: Value) -> Option<u32> {
        let of_number = |number: Number| number.as_integer().map_or(number, Number::Integer).key();
        let key = match id {
            Value::Number(number) => of_number(number),
            Value::Bool(flag) => of_number(Number::Integer(flag.into())),
            // Long runs of digits would all round to the same few floats.
            Value::Text(text) => match id.number() {
                Some(number @ Number::Integer(_)) => number.key(),
                Some(number) if text.bytes.len() <= 24 && number.as_float().abs() < 9e18 => {
                    of_number(number)
                }
                _ => id.instant().map_or_else(|| rapidhash_v3(text.bytes), |time| time as u64),
            },
            Value::Instant(time) => time as u64,
            _ => return None,
        };
        Some(hash_short(&(key ^ self.seed).to_le_bytes()) as u32)
    }

    /// The same for an id that is to be stored.
    #[inline(always)]
    pub fn hash_to_store(&self, id: Value) -> Result<u32> {
        self.hash(id).ok_or_else(|| {
            invalid(match id {
                Value::Null => "its id is missing; give every record one".into(),
                _ => format!("its id is {}; use a number or a string", id.describe()),
            })
        })
    }

    /// The positions of the records whose ids may have this hash.
    #[inline]
    pub fn candidates(&self, source: Source, hash: u32) -> Result<impl Iterator<Item = u32>> {
        let bucket: Extent = self.buckets.get(source, self.bucket_of(hash))?;
        let words = words_of(bucket.bytes(source)?);
        Ok(words.filter(move |word| (word >> 32) as u32 == hash).map(|word| word as u32))
    }

    fn bucket_of(&self, hash: u32) -> u32 {
        part(word(hash, 0), self.bucket_count) as u32
    }

    /// In order.
    pub fn all_words(&self, source: Source) -> Result<Vec<u64>> {
        let (mut words, mut buckets) = (Vec::new(), self.buckets.walk::<Extent>(source, 0));
        while let Some((_, bucket)) = buckets.next()? {
            words.extend(words_of(bucket.bytes(source)?));
            if words.len() as u64 * 8 > source.volume.len() {
                return Err(damaged());
            }
        }
        words.sort_unstable();
        Ok(words)
    }

    /// Writes a whole index with this one's seed.
    pub fn write(self, out: &mut dyn Append, mut words: Vec<u64>) -> Result<Self> {
        let bucket_count = words.len().div_ceil(BUCKET_WORDS).max(1) as u64;
        // The words come in order but for near neighbours, so this moves each a short way.
        for next in 1..words.len() {
            let (word, mut at) = (words[next], next);
            while at > 0 && part(words[at - 1], bucket_count) > part(word, bucket_count) {
                (words[at], at) = (words[at - 1], at - 1);
            }
            words[at] = word;
        }
        let mut offset = Extent::append(out, bytemuck::cast_slice(&words))?.offset;
        let buckets = words.chunk_by(|&a, &b| part(a, bucket_count) == part(b, bucket_count));
        let extent = |bucket: &[u64]| {
            let extent = Extent { offset, len: size_of_val(bucket) as u32 };
            offset = offset.wrapping_add(extent.len);
            (part(bucket[0], bucket_count) as u32, extent)
        };
        let buckets = Tree::build(out, &buckets.map(extent).collect::<Vec<_>>())?;
        Ok(Self { buckets, bucket_count, ..self })
    }

    pub fn adding(
        self,
        source: Source,
        hash: u32,
        position: u32,
        records: u32,
    ) -> Result<IdChange> {
        let is_crowded = u64::from(records) / (BUCKET_WORDS * OVERFILL) as u64 >= self.bucket_count;
        let mut change = match is_crowded {
            true => IdChange { index: self, branch: None, words: self.all_words(source)? },
            false => self.changing(source, hash)?,
        };
        change.words.push(word(hash, position));
        Ok(change)
    }

    pub fn removing(self, source: Source, hash: u32, position: u32) -> Result<IdChange> {
        let mut change = self.changing(source, hash)?;
        change.words.retain(|&other| other != word(hash, position));
        Ok(change)
    }

    fn changing(self, source: Source, hash: u32) -> Result<IdChange> {
        let bucket: Extent = self.buckets.get(source, self.bucket_of(hash))?;
        let branch = Some(self.buckets.branch(source, self.bucket_of(hash))?);
        Ok(IdChange { index: self, branch, words: words_of(bucket.bytes(source)?).collect() })
    }
}

/// One bucket's new words, or with no branch the whole index's.
pub struct IdChange {
    index: IdIndex,
    branch: Option<Branch<Extent>>,
    words: Vec<u64>,
}

impl IdChange {
    pub fn write(self, out: &mut dyn Append) -> Result<IdIndex> {
        let Some(branch) = self.branch else { return self.index.write(out, self.words) };
        let bucket = Extent::append(out, bytemuck::cast_slice(&self.words))?;
        Ok(IdIndex { buckets: branch.set(out, bucket)?, ..self.index })
    }
}

/// The ids of a list being created, in an open-addressed table that is nearly sorted by hash.
#[derive(Default)]
pub struct IdSet {
    /// Words, or [`FREE`]. A run may spill past the last home slot.
    slots: Vec<u64>,
    homes: usize,
    cells: Vec<u8>,
    /// Where each record's cell starts.
    starts: Vec<u32>,
    /// The words that are not in the table yet.
    pending: Vec<u64>,
}

/// No record has the last position. Unlike zero, it faults each new page in once and not twice.
const FREE: u64 = u64::MAX;

impl IdSet {
    /// Takes the next record's id, which [`IdSet::settle`] will check.
    #[inline(always)]
    pub fn note(&mut self, hash: u32, id: Cell) {
        let new = word(hash, self.starts.len() as u32);
        self.slots.get(part(new, self.homes as u64)).into_iter().for_each(prefetch);
        self.pending.push(new);
        self.starts.push(self.cells.len() as u32);
        id.append_to(&mut self.cells);
    }

    /// Enters the ids noted since last time, whose slots are in the processor's cache by now. For
    /// a duplicate it gives the position, and then that of the record that had the id first.
    pub fn settle(&mut self) -> Result<Option<(u32, u32)>> {
        while 5 * self.starts.len() > 4 * self.homes {
            self.grow();
        }
        let mut pending = std::mem::take(&mut self.pending);
        for new in pending.drain(..) {
            let mut slot = part(new, self.homes as u64);
            while let Some(other) = self.slots.get(slot).copied().filter(|&taken| taken != FREE) {
                if other >> 32 == new >> 32
                    && self.id(other as u32).value()?.equals(self.id(new as u32).value()?)
                {
                    return Ok(Some((new as u32, other as u32)));
                }
                slot += 1;
            }
            self.put(slot, new);
        }
        self.pending = pending;
        Ok(None)
    }

    pub fn id(&self, position: u32) -> Cell<'_> {
        let end =
            self.starts.get(position as usize + 1).map_or(self.cells.len(), |&end| end as usize);
        Cell::Stored(&self.cells[self.starts[position as usize] as usize..end])
    }

    #[inline(always)]
    fn put(&mut self, slot: usize, word: u64) {
        match self.slots.get_mut(slot) {
            Some(free) => *free = word,
            None => self.slots.push(word),
        }
    }

    #[inline(never)]
    fn grow(&mut self) {
        self.homes = (self.homes * if self.homes < 1 << 16 { 4 } else { 2 }).max(256);
        let old = Self::take_words(std::mem::replace(&mut self.slots, vec![FREE; self.homes + 64]));
        for word in old {
            let home = part(word, self.homes as u64);
            let run = self.slots[home..].iter().take_while(|&&taken| taken != FREE).count();
            self.put(home + run, word);
        }
    }

    fn take_words(mut slots: Vec<u64>) -> Vec<u64> {
        let mut len = 0;
        for slot in 0..slots.len() {
            slots[len] = slots[slot];
            len += usize::from(slots[len] != FREE);
        }
        slots.truncate(len);
        slots
    }

    pub fn into_words(self) -> Vec<u64> {
        Self::take_words(self.slots)
    }
}
