//! A command's reply, as C reads it.

use crate::status::Status;
use larder::Result;
use larder::structures::binding::Arguments;
use larder::structures::{self, Value, float_text};
use std::ffi::c_char;
use std::ptr::null;

/// What a reply is.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
#[expect(clippy::enum_variant_names, reason = "C has one namespace")]
pub enum ReplyType {
    /// Nothing: there is no such key or element, or a wait ran out.
    LarderReplyNil = 0,
    /// `integer` holds it.
    LarderReplyInteger = 1,
    /// `data` and `len` hold it. Scores are strings too.
    LarderReplyString = 2,
    /// A string such as "OK".
    LarderReplyStatus = 3,
    /// A string that says why a command of a transaction failed.
    LarderReplyError = 4,
    /// `items` holds `len` replies.
    LarderReplyArray = 5,
}

/// Receives a command's reply. Start it as `{0}`, reuse it from call to call, and free it with
/// larder_reply_free(). Its contents stay until the next call that is given it.
#[repr(C)]
pub struct Reply {
    /// Which of the other fields hold it.
    pub kind: ReplyType,
    /// An integer.
    pub integer: i64,
    /// A string's bytes, followed by NUL; otherwise NULL.
    pub data: *const c_char,
    /// The length of a string or an array.
    pub len: usize,
    /// An array's items. Never free one of these.
    pub items: *const Reply,
    /// Larder's own.
    memory: Option<Box<ReplyMemory>>,
}

/// The memory behind a reply.
#[derive(Default)]
pub struct ReplyMemory {
    arguments: Arguments,
    answer: structures::Reply,
    tree: Tree,
}

/// Both vectors are given their whole room first, so that what points into them stays valid.
#[derive(Default)]
struct Tree {
    items: Vec<Reply>,
    texts: Vec<u8>,
}

/// The most that a float's text takes.
const FLOAT_LEN: usize = 32;

impl Reply {
    const NIL: Self = Self::of(ReplyType::LarderReplyNil);

    const fn of(kind: ReplyType) -> Self {
        Self { kind, integer: 0, data: null(), len: 0, items: null(), memory: None }
    }

    /// Shows the answer to the words that `gather` gives. After a failure it is nil.
    #[inline(always)]
    pub fn fill(
        &mut self,
        gather: impl FnOnce(&mut Arguments) -> Result<()>,
        run: impl FnOnce(&[&[u8]], &mut structures::Reply) -> Result<()>,
    ) -> Result<Status> {
        let mut memory = self.memory.take().unwrap_or_default();
        let ReplyMemory { arguments, answer, tree } = &mut *memory;
        arguments.clear();
        let outcome = gather(arguments).and_then(|()| arguments.lend(|words| run(words, answer)));
        let root = if outcome.is_ok() { tree.replace(answer.value()) } else { Self::NIL };
        *self = Self { memory: Some(memory), ..root };
        outcome.map(|()| Status::found(self.kind != ReplyType::LarderReplyNil))
    }
}

impl Tree {
    #[inline(always)]
    fn replace(&mut self, value: Value) -> Reply {
        let (items, bytes) = room_for(value);
        self.items.clear();
        self.texts.clear();
        self.items.reserve(items);
        self.texts.reserve(bytes);
        self.add(value)
    }

    fn add(&mut self, value: Value) -> Reply {
        match value {
            Value::Nil | Value::NilArray => Reply::NIL,
            Value::Integer(integer) => {
                Reply { integer, ..Reply::of(ReplyType::LarderReplyInteger) }
            }
            Value::Bulk(text) => self.text(ReplyType::LarderReplyString, text),
            Value::Float(float) => {
                self.text(ReplyType::LarderReplyString, float_text(float).as_bytes())
            }
            Value::Status(text) => self.text(ReplyType::LarderReplyStatus, text.as_bytes()),
            Value::Error(text) => self.text(ReplyType::LarderReplyError, text.as_bytes()),
            Value::Array(values) => {
                let (first, len) = (self.items.len(), values.len());
                self.items.resize_with(first + len, || Reply::NIL);
                for (index, value) in (first..).zip(values) {
                    self.items[index] = self.add(value);
                }
                let items = self.items[first..].as_ptr();
                Reply { items, len, ..Reply::of(ReplyType::LarderReplyArray) }
            }
        }
    }

    #[inline(always)]
    fn text(&mut self, kind: ReplyType, text: &[u8]) -> Reply {
        let first = self.texts.len();
        assert!(text.len() < self.texts.capacity() - first, "the room was counted");
        self.texts.extend_from_slice(text);
        self.texts.push(0);
        Reply { data: self.texts[first..].as_ptr().cast(), len: text.len(), ..Reply::of(kind) }
    }
}

/// The items and the bytes inside a value.
fn room_for(value: Value) -> (usize, usize) {
    match value {
        Value::Nil | Value::NilArray | Value::Integer(_) => (0, 0),
        Value::Float(_) => (0, FLOAT_LEN + 1),
        Value::Bulk(text) => (0, text.len() + 1),
        Value::Status(text) | Value::Error(text) => (0, text.len() + 1),
        Value::Array(values) => {
            values.map(room_for).fold((0, 0), |sum, room| (sum.0 + room.0 + 1, sum.1 + room.1))
        }
    }
}

/// Frees a reply's memory and leaves it as `{0}`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_reply_free(reply: Option<&mut Reply>) {
    if let Some(reply) = reply {
        *reply = Reply::NIL;
    }
}
