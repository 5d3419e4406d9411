//! The index from ids to positions: a tree of buckets, each holding `hash:32 | position:32` words.

mod set;

pub use set::IdSet;

use super::cell::{Cell, Detached, Number, Value};
use super::path::{Found, Path};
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
    bucket_count: u32,
    /// The [`magnitude`] of every id that has been [`rounded`].
    rounded_magnitudes: u32,
}

/// The float that an id equals, if it is a string with more digits than that keeps. Thousands of
/// serial numbers may round to one float, so such an id is hashed as text.
#[inline(always)]
pub fn rounded(id: Value) -> Option<Number> {
    const KEPT_DIGITS: usize = 17;
    let Value::Text(text) = id else { return None };
    let number = id.number().filter(|number| matches!(number, Number::Float(_)))?;
    let mantissa = text.bytes.split(|byte| byte.eq_ignore_ascii_case(&b'e')).next()?;
    let digits = mantissa.iter().filter(|byte| byte.is_ascii_digit());
    let mut beyond = digits.skip_while(|&&digit| digit == b'0').skip(KEPT_DIGITS);
    beyond.any(|&digit| digit != b'0').then_some(number)
}

/// One bit for each power of two around the end of the 64-bit integers, where rounding starts.
fn magnitude(number: Number) -> u32 {
    1 << ((number.as_float().abs() as u128 >> 48).checked_ilog2().unwrap_or(0)).min(31)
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

    /// Equal ids have equal hashes, unless one is [`rounded`]. `None` for what cannot be an id.
    #[inline(always)]
    pub fn hash(&self, id: Value) -> Option<u32> {
        let of_number = |number: Number| number.as_integer().map_or(number, Number::Integer).key();
        let key = match id {
            Value::Number(number) => of_number(number),
            Value::Bool(flag) => of_number(Number::Integer(flag.into())),
            Value::Text(text) => match id.number() {
                Some(number) if rounded(id).is_none() => of_number(number),
                _ => id.instant().map_or_else(|| rapidhash_v3(text.bytes), |time| time as u64),
            },
            Value::Instant(time) => time as u64,
            _ => return None,
        };
        Some(hash_short(&(key ^ self.seed).to_le_bytes()) as u32)
    }

    /// The id of a record that is to be stored, and its hash.
    pub fn id_to_store<'a>(&self, record: &'a [u8], path: &Path) -> Result<(Cell<'a>, u32)> {
        let found = path.follow(Cell::Stored(record), &Detached)?;
        let (is_hidden, cell) = (matches!(found, Found::Opaque(_)), found.or_null());
        let id = cell.value()?;
        self.hash(id).map(|hash| (cell, hash)).ok_or_else(|| {
            invalid(match id {
                _ if is_hidden => format!(
                    "its id {path} is inside an object that is stored whole; give a plain map, \
                     with only strings and integers as keys"
                ),
                Value::Null => format!(
                    "its id is missing; give every record the field {path}, or correct `id`"
                ),
                _ => format!("its id is {}; put a number or a string in {path}", id.describe()),
            })
        })
    }

    /// Whether some id may be [`rounded`] to this number.
    #[inline(always)]
    pub fn may_round_to(&self, number: Number) -> bool {
        self.rounded_magnitudes != 0 && self.rounded_magnitudes & magnitude(number) != 0
    }

    pub fn noting_rounded(mut self, numbers: impl IntoIterator<Item = Number>) -> Self {
        numbers.into_iter().for_each(|number| self.rounded_magnitudes |= magnitude(number));
        self
    }

    /// The positions of the records whose ids may have this hash.
    #[inline]
    pub fn candidates(&self, source: Source, hash: u32) -> Result<impl Iterator<Item = u32>> {
        let bucket: Extent = self.buckets.get(source, self.bucket_of(hash))?;
        let words = words_of(bucket.bytes(source)?);
        Ok(words.filter(move |word| (word >> 32) as u32 == hash).map(|word| word as u32))
    }

    fn bucket_of(&self, hash: u32) -> u32 {
        part(word(hash, 0), self.bucket_count.into()) as u32
    }

    /// In order.
    fn all_words(&self, source: Source) -> Result<Vec<u64>> {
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

    /// Writes the same buckets to another volume.
    pub fn copy(self, source: Source, out: &mut dyn Append) -> Result<Self> {
        let (mut bytes, mut buckets) = (Vec::new(), Vec::new());
        let mut walk = self.buckets.walk::<Extent>(source, 0);
        while let Some((number, bucket)) = walk.next()? {
            buckets.push((number, Extent { offset: bytes.len() as u32, ..bucket }));
            bytes.extend_from_slice(bucket.bytes(source)?);
            if bytes.len() as u64 > source.volume.len() {
                return Err(damaged());
            }
        }
        // Buckets that have filled up or emptied are laid out afresh.
        let needed = (bytes.len() / 8).div_ceil(BUCKET_WORDS).max(1);
        if !(needed * 3 / 4..=2 * needed).contains(&(self.bucket_count as usize)) {
            return self.write(out, self.all_words(source)?);
        }
        let start = Extent::append(out, &bytes)?.offset;
        buckets.iter_mut().for_each(|(_, bucket)| bucket.offset += start);
        Ok(Self { buckets: Tree::build(out, &buckets)?, ..self })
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
        Ok(Self { buckets, bucket_count: bucket_count as u32, ..self })
    }

    pub fn adding(
        self,
        source: Source,
        hash: u32,
        position: u32,
        records: u32,
    ) -> Result<IdChange> {
        let is_crowded = records / (BUCKET_WORDS * OVERFILL) as u32 >= self.bucket_count;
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
