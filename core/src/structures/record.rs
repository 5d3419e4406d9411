//! What the keyspace holds for a key.
//!
//! ```text
//! | stamp:56 kind:8 | expiry | a short string, a small hash, a blob's reference, or one or two trees |
//! ```

use super::sorted::Sorted;
use super::stored::Stored;
use super::tree::{Form, LONGEST_INLINE, Tree};
use crate::memory::heap::{View, expect, expect_some};
use crate::memory::{Checked, Damaged};

const HEAD_LEN: usize = 16;
/// A longer string is a blob, and a larger hash is a tree.
pub const LONGEST_SHORT: usize = LONGEST_INLINE - HEAD_LEN;
/// The expiry of a key that has none. Redis's times are signed, so none of them is as late.
pub const NEVER: u64 = u64::MAX;

const SHORT_TEXT: u8 = 1;
const LONG_TEXT: u8 = 2;
const LIST: u8 = 3;
const HASH: u8 = 4;
const SET: u8 = 5;
const SORTED: u8 = 6;
const FIELDS: u8 = 7;

#[derive(Clone, Copy)]
pub enum Object {
    Text(Stored),
    List(Tree),
    Hash(Tree),
    /// A small hash, within the record.
    Fields(Stored),
    Set(Tree),
    Sorted(Sorted),
}

impl Object {
    /// What `TYPE` answers.
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Text(_) => "string",
            Self::List(_) => "list",
            Self::Hash(_) | Self::Fields(_) => "hash",
            Self::Set(_) => "set",
            Self::Sorted(_) => "zset",
        }
    }

    /// The tree that owns a collection's blobs.
    #[inline(always)]
    pub fn tree(self) -> Option<Tree> {
        match self {
            Self::Text(_) | Self::Fields(_) => None,
            Self::List(tree) | Self::Hash(tree) | Self::Set(tree) => Some(tree),
            Self::Sorted(sorted) => Some(sorted.order),
        }
    }

    /// Whether all of it lies in its record.
    #[inline(always)]
    pub fn is_short(self) -> bool {
        matches!(self, Self::Text(bytes) | Self::Fields(bytes) if !bytes.is_blob())
    }
}

#[derive(Clone, Copy)]
pub struct Record {
    pub object: Object,
    pub expires_at_ms: u64,
    /// Changes at every write, for `WATCH`.
    pub stamp: u64,
}

#[inline(always)]
fn tree_in(view: &View, body: &[u8], index: usize, form: Form) -> Checked<Tree> {
    let word = expect_some(body.as_chunks().0.get(index))?;
    let tree = Tree::from_word(view, u64::from_le_bytes(*word), form)?;
    expect(!tree.is_empty()).map(|()| tree)
}

impl Record {
    #[inline(always)]
    pub fn read(view: &View, value: Stored) -> Checked<Self> {
        let (address, bytes) = value.in_place(view)?;
        let (head, body) = expect_some(bytes.split_first_chunk::<HEAD_LEN>())?;
        let head = u128::from_le_bytes(*head);
        let object = match head as u8 {
            SHORT_TEXT => Object::Text(Stored::inline(address + HEAD_LEN, body.len())),
            LONG_TEXT => Object::Text(Stored::from_reference(view, body)?),
            FIELDS => Object::Fields(Stored::inline(address + HEAD_LEN, body.len())),
            LIST => Object::List(tree_in(view, body, 0, Form::Packed)?),
            HASH => Object::Hash(tree_in(view, body, 0, Form::Sorted)?),
            SET => Object::Set(tree_in(view, body, 0, Form::Sorted)?),
            SORTED => Object::Sorted(Sorted {
                order: tree_in(view, body, 0, Form::Sorted)?,
                index: tree_in(view, body, 1, Form::Sorted)?,
            }),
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

    #[inline(always)]
    pub fn fields(packed: &'a [u8]) -> Self {
        Self(FIELDS, packed)
    }

    /// For a short object whose bytes have been copied out.
    pub fn like(object: Object, bytes: &'a [u8]) -> Self {
        if let Object::Fields(_) = object { Self::fields(bytes) } else { Self::short_text(bytes) }
    }

    /// For any object but a short one, whose bytes it answers as an error.
    #[inline(always)]
    pub fn of(object: Object, words: &'a mut [[u8; 8]; 2]) -> Result<Self, Stored> {
        let (kind, first, second) = match object {
            Object::Text(text) if text.is_blob() => {
                (LONG_TEXT, u64::from_le_bytes(text.reference()), None)
            }
            Object::Text(short) | Object::Fields(short) => return Err(short),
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

/// Renews the stamp in a record's first word.
#[inline(always)]
pub fn restamp(word: &mut [u8], stamp: u64) {
    let renewed = stamp << 8 | u64::from(word[0]);
    word.copy_from_slice(&renewed.to_le_bytes());
}
