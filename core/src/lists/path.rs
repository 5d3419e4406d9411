//! Paths such as `address.city`, and the hashes by which columns are found.

use super::cell::{Cell, Items, MAX_DEPTH, Record, Value, text};
use super::damaged;
use crate::Result;
use rapidhash::v3::rapidhash_v3;
use smallvec::SmallVec;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    text: SmallVec<[u8; 24]>,
    ancestors: SmallVec<[u64; 2]>,
    pub hash: u64,
}

impl Path {
    /// The hash of the empty path, which names the record itself.
    pub const ROOT: u64 = 0;

    pub fn new(text: &[u8]) -> Self {
        let (mut hash, mut ancestors) = (Self::ROOT, SmallVec::new());
        for part in text.split(|&byte| byte == b'.').filter(|_| !text.is_empty()) {
            ancestors.push(hash);
            hash = Self::child(hash, part);
        }
        Self { text: SmallVec::from_slice(text), ancestors, hash }
    }

    /// A key with a dot in it has the hash of the path that reads the same.
    pub fn child(parent: u64, name: &[u8]) -> u64 {
        name.split(|&byte| byte == b'.').fold(parent, |hash, part| {
            hash.rotate_left(23).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ rapidhash_v3(part)
        })
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.text
    }

    /// The hashes of the paths that lead to this one.
    pub fn ancestors(&self) -> &[u64] {
        &self.ancestors
    }

    /// Whether this is the field `name`, or is inside it.
    pub fn is_within(&self, name: &[u8]) -> bool {
        matches!(self.text.strip_prefix(name), Some([] | [b'.', ..]))
    }

    /// Follows the path from a record's cell. It stops early at an opaque value, and gives that.
    pub fn follow<'a>(&self, root: Cell<'a>, record: &impl Record<'a>) -> Result<Found<'a>> {
        if self.text.is_empty() {
            Ok(Found::Cell(root))
        } else {
            descend(root, &self.text, record, 0)
        }
    }
}

pub enum Found<'a> {
    Cell(Cell<'a>),
    Missing,
    /// The path leads into this value.
    Opaque(Cell<'a>),
}

impl<'a> Found<'a> {
    pub fn or_null(self) -> Cell<'a> {
        if let Self::Cell(cell) = self { cell } else { Cell::NULL }
    }
}

fn descend<'a>(
    cell: Cell<'a>,
    path: &[u8],
    record: &impl Record<'a>,
    depth: usize,
) -> Result<Found<'a>> {
    let step = |name: &[u8], child: Cell<'a>| match path.strip_prefix(name) {
        Some([]) => Ok(Found::Cell(child)),
        Some([b'.', ..]) if depth > MAX_DEPTH => Err(damaged()),
        Some([b'.', rest @ ..]) => descend(child, rest, record, depth + 1),
        _ => Ok(Found::Missing),
    };
    match cell.value()? {
        Value::Map(mut map) => {
            for name in map.fields.names() {
                match step(&name, map.children.next(record)?)? {
                    Found::Missing => {}
                    found => return Ok(found),
                }
            }
            Ok(Found::Missing)
        }
        Value::List(items) => match element(items, path) {
            Some((index, item)) => {
                step(itoa::Buffer::new().format(index).as_bytes(), Cell::Stored(item))
            }
            None => Ok(Found::Missing),
        },
        Value::Opaque => Ok(Found::Opaque(cell)),
        _ => Ok(Found::Missing),
    }
}

fn element<'a>(mut items: Items<'a>, path: &[u8]) -> Option<(usize, &'a [u8])> {
    let index = str::from_utf8(path.split(|&byte| byte == b'.').next()?).ok()?.parse().ok()?;
    Some((index, items.nth(index)?))
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&text::quote(&self.text))
    }
}
