//! A command's answer, in a buffer that is read after the lock is gone and then used again.

use super::numbers::{float_text, parse_rounded};
use super::stored::Stored;
use crate::memory::Checked;
use crate::memory::heap::View;
use std::io::Write;

/// What [`Reply::trim`] leaves allocated, in bytes.
const KEPT_CAPACITY: usize = 64 << 10;

#[derive(Clone, Copy, Debug)]
enum Node {
    Nil,
    NilArray,
    Ok,
    Integer(i64),
    Float(f64),
    Status(usize, u32),
    Error(usize, u32),
    Bulk(usize, u32),
    Array(usize),
}

/// Holds one reply. Keep it from call to call, and no call allocates.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    nodes: Vec<Node>,
    bytes: Vec<u8>,
}

/// A reply, or a part of one, as Redis would send it in RESP2.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'r> {
    /// No value.
    Nil,
    /// No array.
    NilArray,
    /// A word such as `OK`.
    Status(&'r str),
    /// An error's text, in a transaction's replies or from a [`Connection`](super::Connection).
    Error(&'r str),
    /// A whole number.
    Integer(i64),
    /// A score. Redis sends it as the bulk string that [`float_text`] gives.
    Float(f64),
    /// Any bytes.
    Bulk(&'r [u8]),
    /// Values in order.
    Array(Items<'r>),
}

impl Value<'_> {
    /// A float, or a bulk string that reads as one.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Float(number) => Some(*number),
            Self::Bulk(text) => parse_rounded(text),
            _ => None,
        }
    }
}

/// The values of an array.
#[derive(Clone, Copy)]
pub struct Items<'r> {
    nodes: &'r [Node],
    bytes: &'r [u8],
    left: usize,
}

impl<'r> Items<'r> {
    /// What follows these values, and the arrays among them.
    fn nodes_after(self) -> &'r [Node] {
        let (mut nodes, mut unskipped) = (self.nodes, self.left);
        while let Some((node, rest)) = nodes.split_first().filter(|_| unskipped > 0) {
            unskipped = unskipped - 1 + if let Node::Array(len) = node { *len } else { 0 };
            nodes = rest;
        }
        nodes
    }

    #[inline(always)]
    fn peek(&self) -> Option<Value<'r>> {
        let (node, nodes) = self.nodes.split_first()?;
        let bytes = |start: usize, len: u32| &self.bytes[start..start + len as usize];
        let text = |start, len| str::from_utf8(bytes(start, len)).unwrap_or_default();
        Some(match *node {
            Node::Nil => Value::Nil,
            Node::NilArray => Value::NilArray,
            Node::Ok => Value::Status("OK"),
            Node::Integer(number) => Value::Integer(number),
            Node::Float(number) => Value::Float(number),
            Node::Status(start, len) => Value::Status(text(start, len)),
            Node::Error(start, len) => Value::Error(text(start, len)),
            Node::Bulk(start, len) => Value::Bulk(bytes(start, len)),
            Node::Array(left) => Value::Array(Items { nodes, bytes: self.bytes, left }),
        })
    }
}

impl<'r> Iterator for Items<'r> {
    type Item = Value<'r>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'r>> {
        self.left = self.left.checked_sub(1)?;
        let value = self.peek()?;
        self.nodes = &self.nodes[1..];
        if let Value::Array(items) = value {
            self.nodes = items.nodes_after();
        }
        Some(value)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Items<'_> {}

impl PartialEq for Items<'_> {
    fn eq(&self, other: &Self) -> bool {
        Iterator::eq(*self, *other)
    }
}

impl std::fmt::Debug for Items<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(*self).finish()
    }
}

impl Reply {
    /// An empty reply, which reads as nil.
    pub const fn new() -> Self {
        Self { nodes: Vec::new(), bytes: Vec::new() }
    }

    /// What the last call answered.
    #[inline]
    pub fn value(&self) -> Value<'_> {
        self.value_at(0)
    }

    #[inline(always)]
    fn value_at(&self, node: usize) -> Value<'_> {
        Items { nodes: &self.nodes[node..], bytes: &self.bytes, left: 1 }
            .peek()
            .unwrap_or(Value::Nil)
    }

    /// Empties it.
    #[inline]
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.bytes.clear();
    }

    /// Empties it, and gives back the memory that a large reply took.
    #[inline]
    pub fn trim(&mut self) {
        self.clear();
        if self.nodes.capacity() * size_of::<Node>() + self.bytes.capacity() > KEPT_CAPACITY {
            *self = Self::new();
        }
    }

    /// Appends the reply as Redis would send it, in RESP2.
    pub fn write_resp(&self, wire: &mut Vec<u8>) {
        let bulk = |wire: &mut Vec<u8>, bytes: &[u8]| {
            write!(wire, "${}\r\n", bytes.len()).and_then(|()| wire.write_all(bytes))
        };
        for node in 0..self.nodes.len() {
            let written = match self.value_at(node) {
                Value::Nil => write!(wire, "$-1"),
                Value::NilArray => write!(wire, "*-1"),
                Value::Status(text) => write!(wire, "+{text}"),
                Value::Error(text) => write!(wire, "-{text}"),
                Value::Integer(number) => write!(wire, ":{number}"),
                Value::Float(number) => bulk(wire, float_text(number).as_bytes()),
                Value::Bulk(bytes) => bulk(wire, bytes),
                Value::Array(items) => write!(wire, "*{}", items.len()),
            };
            written.expect("a vector takes any bytes");
            wire.extend_from_slice(b"\r\n");
        }
    }

    /// Appends [`Value::Nil`].
    pub fn push_nil(&mut self) {
        self.nodes.push(Node::Nil);
    }

    /// Appends [`Value::NilArray`].
    pub fn push_nil_array(&mut self) {
        self.nodes.push(Node::NilArray);
    }

    /// Appends a status.
    pub fn push_status(&mut self, text: &str) {
        self.push_text(Node::Status, text.as_bytes());
    }

    /// Appends an error.
    pub fn push_error(&mut self, text: &str) {
        self.push_text(Node::Error, text.as_bytes());
    }

    /// Appends an integer.
    #[inline]
    pub fn push_integer(&mut self, number: i64) {
        self.nodes.push(Node::Integer(number));
    }

    /// Appends a score.
    #[inline]
    pub fn push_float(&mut self, number: f64) {
        self.nodes.push(Node::Float(number));
    }

    /// Appends a bulk string.
    #[inline(always)]
    pub fn push_bulk(&mut self, bytes: &[u8]) {
        self.push_text(Node::Bulk, bytes);
    }

    /// Starts an array, whose `len` values must follow.
    #[inline]
    pub fn push_array(&mut self, len: usize) {
        self.nodes.push(Node::Array(len));
    }

    #[inline(always)]
    fn push_text(&mut self, node: fn(usize, u32) -> Node, bytes: &[u8]) {
        self.nodes.push(node(self.bytes.len(), bytes.len() as u32));
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    pub(super) fn push_ok(&mut self) {
        self.nodes.push(Node::Ok);
    }

    #[inline]
    pub(super) fn push_count(&mut self, count: impl Into<usize>) {
        self.push_integer(count.into() as i64);
    }

    #[inline(always)]
    pub(super) fn push_stored(&mut self, view: &View, stored: Stored) -> Checked<()> {
        if stored.is_blob() {
            return self.push_part(view, stored, 0..stored.len());
        }
        self.push_bulk(stored.in_place(view)?.1);
        Ok(())
    }

    pub(super) fn push_part(
        &mut self,
        view: &View,
        stored: Stored,
        range: std::ops::Range<usize>,
    ) -> Checked<()> {
        self.nodes.push(Node::Bulk(self.bytes.len(), range.len() as u32));
        self.bytes.reserve(range.len());
        stored.pieces(view, range, |piece| self.bytes.extend_from_slice(piece))
    }

    #[inline]
    pub(super) fn push_optional(&mut self, view: &View, stored: Option<Stored>) -> Checked<()> {
        match stored {
            Some(stored) => self.push_stored(view, stored)?,
            None => self.push_nil(),
        }
        Ok(())
    }

    /// Appends an array of whatever `fill` appends, none of it an array.
    pub(super) fn push_flat(
        &mut self,
        fill: impl FnOnce(&mut Self) -> crate::Result<()>,
    ) -> crate::Result<()> {
        let start = self.nodes.len();
        self.push_array(0);
        fill(self)?;
        self.nodes[start] = Node::Array(self.nodes.len() - start - 1);
        Ok(())
    }

    pub(super) fn bytes_held(&self) -> usize {
        self.bytes.len()
    }

    /// A point that [`Self::rewind`] can return to.
    pub(super) fn mark(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn rewind(&mut self, mark: usize) {
        self.nodes.truncate(mark);
    }
}
