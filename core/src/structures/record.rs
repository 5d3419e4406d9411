//! What the keyspace holds for a key.
//!
//! ```text
//! | stamp:56 kind:8 | expiry | a short string, a blob's reference, or one or two trees |
//! ```

use super::sorted::Sorted;
use super::stored::Stored;
use super::tree::{LONGEST_INLINE, Tree};
use crate::memory::heap::View;
use crate::memory::{Checked, Damaged};

const HEAD_LEN: usize = 16;
/// A longer string is a blob.
pub const LONGEST_SHORT_TEXT: usize = LONGEST_INLINE - HEAD_LEN;
/// The expiry of a key that has none. Redis's times are signed, so none of them is as late.
pub const NEVER: u64 = u64::MAX;

const SHORT_TEXT: u8 = 1;
const LONG_TEXT: u8 = 2;
const LIST: u8 = 3;
const HASH: u8 = 4;
const SET: u8 = 5;
const SORTED: u8 = 6;

#[derive(Clone, Copy)]
pub enum Object {
    Text(Stored),
    List(Tree),
    Hash(Tree),
    Set(Tree),
    Sorted(Sorted),
}

impl Object {
    /// What `TYPE` answers.
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Text(_) => "string",
            Self::List(_) => "list",
            Self::Hash(_) => "hash",
            Self::Set(_) => "set",
            Self::Sorted(_) => "zset",
        }
    }

    /// The tree that owns a collection's blobs.
    #[inline(always)]
    pub fn tree(self) -> Option<Tree> {
        match self {
            Self::Text(_) => None,
            Self::List(tree) | Self::Hash(tree) | Self::Set(tree) => Some(tree),
            Self::Sorted(sorted) => Some(sorted.order),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Record {
    pub object: Object,
    pub expires_at_ms: u64,
    /// Changes at every write, for `WATCH`.
    pub stamp: u64,
}

impl Record {
    #[inline(always)]
    pub fn read(view: &View, value: Stored) -> Checked<Self> {
        let (address, bytes) = value.in_place(view)?;
        let (head, body) = bytes.split_first_chunk::<HEAD_LEN>().ok_or(Damaged)?;
        let head = u128::from_le_bytes(*head);
        let tree = |index: usize| {
            let word = body.as_chunks().0.get(index).ok_or(Damaged)?;
            Tree::from_word(view, u64::from_le_bytes(*word))
                .ok()
                .filter(|tree| !tree.is_empty())
                .ok_or(Damaged)
        };
        let object = match head as u8 {
            SHORT_TEXT => Object::Text(Stored::inline(address + HEAD_LEN, body.len())),
            LONG_TEXT => Object::Text(Stored::from_reference(view, body)?),
            LIST => Object::List(tree(0)?),
            HASH => Object::Hash(tree(0)?),
            SET => Object::Set(tree(0)?),
            SORTED => Object::Sorted(Sorted { order: tree(0)?, index: tree(1)? }),
            _ => return Err(Damaged),
        };
        Ok(Self { object, expires_at_ms: (head >> 64) as u64, stamp: head as u64 >> 8 })
    }
}

/// A record on its way in: its kind, and what follows the head.
#[derive(Clone, Copy)]
pub struct Draft<'a>(u8, &'a [u8]);

impl<'a> Draft<'a> {
    #[inline(always)]
    pub fn short_text(text: &'a [u8]) -> Self {
        Self(SHORT_TEXT, text)
    }

    /// For any object but a short string, which it answers as an error.
    #[inline(always)]
    pub fn of(object: Object, words: &'a mut [[u8; 8]; 2]) -> Result<Self, Stored> {
        let (kind, first, second) = match object {
            Object::Text(text) if text.is_blob() => {
                (LONG_TEXT, u64::from_le_bytes(text.reference()), None)
            }
            Object::Text(text) => return Err(text),
            Object::List(tree) => (LIST, tree.word(), None),
            Object::Hash(tree) => (HASH, tree.word(), None),
            Object::Set(tree) => (SET, tree.word(), None),
            Object::Sorted(sorted) => (SORTED, sorted.order.word(), Some(sorted.index.word())),
        };
        *words = [first, second.unwrap_or(0)].map(u64::to_le_bytes);
        Ok(Self(kind, words[..1 + usize::from(second.is_some())].as_flattened()))
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        HEAD_LEN + self.1.len()
    }

    /// Fills `len` bytes.
    #[inline(always)]
    pub fn write(self, record: &mut [u8], stamp: u64, expires_at_ms: u64) {
        record[..8].copy_from_slice(&(stamp << 8 | u64::from(self.0)).to_le_bytes());
        record[8..HEAD_LEN].copy_from_slice(&expires_at_ms.to_le_bytes());
        record[HEAD_LEN..].copy_from_slice(self.1);
    }
}
