//! Encodes values whose lengths and keys are known only at their end, as serde and JSON give them.

use super::{Depth, Key, MAX_SHAPE_KEYS, StringKind, Writer};
use crate::{Error, ErrorKind, Result};
use std::collections::HashSet;
use std::ops::Range;

/// A reusable encoder of Rust values ([`encode`](Self::encode)) and JSON ([`encode_json`](Self::encode_json)).
///
/// A [`Writer`] wants a container's length and keys first. So scalars are encoded as they come, each
/// container and key leaves a mark, and one pass at the end splices the marks in.
#[derive(Debug, Default)]
pub struct Encoder {
    pub(super) scalars: Writer,
    marks: Vec<Mark>,
    names: Vec<u8>,
    depth: Depth,
    output: Writer,
}

#[derive(Debug)]
struct Mark {
    /// The offset in `scalars` at which it belongs.
    at: usize,
    /// For a map, the mark of its first key; for a key, that of the next.
    next: usize,
    part: Part,
}

#[derive(Debug)]
enum Part {
    List(usize),
    Map(usize),
    Key { name: Name, interleaved: bool },
}

#[derive(Debug)]
enum Name {
    Integer(i64),
    String(StringKind, Range<usize>),
}

/// A container that has started and not ended.
pub(super) struct Open {
    mark: usize,
    last_key: usize,
    pub len: usize,
    outside: Depth,
}

impl Encoder {
    /// An empty encoder, which has not allocated.
    pub const fn new() -> Self {
        Self {
            scalars: Writer::new(),
            marks: Vec::new(),
            names: Vec::new(),
            depth: Depth::TOP,
            output: Writer::new(),
        }
    }

    /// Gives back the memory that a large value took.
    pub fn trim(&mut self) {
        self.scalars.trim();
        self.output.trim();
        if self.marks.capacity() > 1 << 15 || self.names.capacity() > 1 << 20 {
            (self.marks, self.names) = Default::default();
        }
    }

    pub(super) fn start(&mut self) {
        self.scalars.reset(Writer::MAX_LEN);
        self.marks.clear();
        self.names.clear();
        self.depth = Depth::TOP;
    }

    #[inline]
    pub(super) fn open(&mut self) -> Result<Open> {
        let (mark, outside) = (self.marks.len(), self.depth);
        self.depth = outside.nested()?;
        self.mark(Part::List(0))?;
        Ok(Open { mark, last_key: mark, len: 0, outside })
    }

    #[inline]
    pub(super) fn key(&mut self, map: &mut Open, key: Key) -> Result<()> {
        let name = match key {
            Key::Integer(n) => Name::Integer(n),
            Key::String(kind, bytes) => {
                self.names.extend_from_slice(bytes);
                Name::String(kind, self.names.len() - bytes.len()..self.names.len())
            }
        };
        self.marks[map.last_key].next = self.marks.len();
        map.last_key = self.marks.len();
        map.len += 1;
        self.mark(Part::Key { name, interleaved: false })
    }

    #[inline]
    pub(super) fn close_list(&mut self, list: Open) {
        self.marks[list.mark].part = Part::List(list.len);
        self.depth = list.outside;
    }

    #[inline]
    pub(super) fn close_map(&mut self, map: Open) -> Result<()> {
        self.marks[map.mark].part = Part::Map(map.len);
        self.depth = map.outside;
        if map.len > MAX_SHAPE_KEYS {
            let mut mark = map.mark;
            for _ in 0..map.len {
                mark = self.marks[mark].next;
                if let Part::Key { interleaved, .. } = &mut self.marks[mark].part {
                    *interleaved = true;
                }
            }
        }
        match repeated(keys(&self.marks, &self.names, map.mark, map.len)) {
            Some(key) => Err(repeated_key(key)),
            None => Ok(()),
        }
    }

    #[inline]
    fn mark(&mut self, part: Part) -> Result<()> {
        self.marks.push(Mark { at: self.scalars.finish()?.len(), next: 0, part });
        Ok(())
    }

    pub(super) fn finish(&mut self) -> Result<&[u8]> {
        let (scalars, output) = (self.scalars.finish()?, &mut self.output);
        if self.marks.is_empty() {
            return Ok(scalars);
        }
        output.reset(Writer::MAX_LEN);
        let mut copied = 0;
        for (index, mark) in self.marks.iter().enumerate() {
            if matches!(mark.part, Part::Key { interleaved: false, .. }) {
                continue;
            }
            output.scalars(&scalars[copied..mark.at]);
            copied = mark.at;
            match mark.part {
                Part::List(len) => output.list(len)?,
                Part::Map(len @ 1..=MAX_SHAPE_KEYS) => {
                    output.shaped_map(keys(&self.marks, &self.names, index, len))?;
                }
                Part::Map(len) => output.map(len)?,
                Part::Key { ref name, .. } => output.key(name.key(&self.names)),
            }
        }
        output.scalars(&scalars[copied..]);
        output.finish()
    }
}

impl Name {
    #[inline]
    fn key<'a>(&self, names: &'a [u8]) -> Key<'a> {
        match self {
            Name::Integer(n) => Key::Integer(*n),
            Name::String(kind, place) => Key::String(*kind, &names[place.clone()]),
        }
    }
}

#[inline]
fn keys<'a>(
    marks: &'a [Mark],
    names: &'a [u8],
    mut mark: usize,
    len: usize,
) -> impl ExactSizeIterator<Item = Key<'a>> + Clone {
    (0..len).map(move |_| {
        mark = marks[mark].next;
        match &marks[mark].part {
            Part::Key { name, .. } => name.key(names),
            _ => unreachable!("only keys are chained"),
        }
    })
}

/// Readers would disagree on which of two values such a key has.
#[inline]
fn repeated<'a>(mut keys: impl ExactSizeIterator<Item = Key<'a>> + Clone) -> Option<Key<'a>> {
    if keys.len() > 16 {
        let mut seen = HashSet::with_capacity(keys.len());
        return keys.find(|key| match *key {
            Key::Integer(n) => !seen.insert(Ok(n)),
            Key::String(_, bytes) => !seen.insert(Err(bytes)),
        });
    }
    while let Some(key) = keys.next() {
        if keys.clone().any(|later| later == key) {
            return Some(key);
        }
    }
    None
}

#[cold]
fn repeated_key(key: Key) -> Error {
    let key = match key {
        Key::Integer(n) => n.to_string(),
        Key::String(_, bytes) => format!("{:?}", String::from_utf8_lossy(bytes)),
    };
    Error::new(ErrorKind::Value, format!("the key {key} occurs twice in one map; keep one"))
}

#[cold]
pub(super) fn integer_too_large(digits: impl std::fmt::Display) -> Error {
    let message = format!("the integer {digits} needs more than 64 signed bits; make it a string");
    Error::new(ErrorKind::Value, message)
}
