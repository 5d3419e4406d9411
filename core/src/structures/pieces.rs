//! The records in which the structures travel between stores.
//!
//! ```text
//! first    | all ones:64 | the secrets of the hash, under which keys and members come in order |
//! record   | source:64 | piece | piece | …        a long key goes on in the next record
//! piece    | place:64 | expiry:64 | type:8 | is last:8 | length:32 name | length:32 elements |
//! ```
//! `source` tells one store from another, and keys come in the order of `place`.

use super::db::KEYS;
use super::elements::{self, append_part, take_part};
use super::record::{Object, Record};
use super::tree::{Form, Tree};
use crate::memory::heap::{Image, Secrets};
use crate::os::clock;
use crate::store::kept::Emit;
use crate::table::Table;
use crate::{Error, ErrorKind, Result};

const RECORD_LEN: usize = 256 << 10;
const SOURCE_LEN: usize = 8;
const HEAD_LEN: usize = 18;
/// No store has this number.
const SECRETS_MARK: [u8; SOURCE_LEN] = [u8::MAX; SOURCE_LEN];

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

/// Emits the keys that have not expired, and answers how many.
pub fn write(image: &Image, now_ms: u64, source: u64, emit: &mut Emit) -> Result<u64> {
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

/// A store, and the place of the last key that has left it.
#[derive(Clone, Copy)]
pub struct Progress {
    pub source: u64,
    pub place: u64,
}

impl Progress {
    pub fn includes(self, other: Self) -> bool {
        self.source == other.source && other.place <= self.place
    }
}

/// Some or all of one key's elements.
pub struct Piece<'a> {
    pub name: &'a [u8],
    pub empty: Object,
    pub expires_at_ms: u64,
    pub elements: &'a [u8],
    is_last: bool,
    pub progress: Progress,
}

fn malformed() -> Error {
    Error::new(ErrorKind::Damaged, "a record of the structures is damaged; use another snapshot")
}

/// Nothing, if the record holds keys.
pub fn secrets_in(record: &[u8]) -> Result<Option<Secrets>> {
    let Some(bytes) = record.strip_prefix(&SECRETS_MARK) else { return Ok(None) };
    let (words, []) = bytes.as_chunks() else { return Err(malformed()) };
    Ok(Some(<[_; _]>::try_from(words).map_err(|_| malformed())?.map(u64::from_le_bytes)))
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
pub struct Joiner {
    now_ms: u64,
    store_size: usize,
    earlier: Option<Vec<u8>>,
    /// The least that `earlier` would take in the store.
    needed: usize,
}

impl Joiner {
    pub fn for_store(table: &Table) -> Self {
        let store_size = table.member.region.geometry.size;
        Self { now_ms: clock::now_ms(), store_size, earlier: None, needed: 0 }
    }

    pub fn check_is_complete(&self) -> Result<()> {
        if self.earlier.is_none() { Ok(()) } else { Err(malformed()) }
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
    pub fn for_each_key(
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
