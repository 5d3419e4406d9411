//! Turns PHP values into Larder's encoding and back, with the results of `unserialize(serialize($value))`.
//!
//! Scalars, arrays, enums and plain objects are encoded natively. A value that holds anything else (a shared reference,
//! an object with serialization hooks, too much nesting) goes through PHP's serializer as a whole.

mod decode;
mod encode;
mod nesting;
mod plan;
mod record;
mod transcode;

use std::cell::Cell;

use larder::value::{Head, Language, StringKind, Writer};
use larder::{Buffer, Encoded, Error, ErrorKind};

pub use self::decode::Decoder;
use self::encode::Encoder;
use self::record::RecordEncoder;
use crate::cache::Outcome;
use crate::frameworks::REFUSE_CLASS;
use crate::request::Request;
use crate::zend::{self, Held, Value, View, Zval, ini, runtime};

/// What the codec keeps during a request.
#[derive(Default)]
pub struct State {
    spare: Cell<Option<Held<Tools>>>,
    refuses_missing_classes: Cell<bool>,
}

impl State {
    pub fn clear(&self) {
        self.spare.take();
        self.refuses_missing_classes.set(false);
    }

    /// While `read` runs, an object whose class has gone is an error, not a `__PHP_Incomplete_Class`.
    #[inline(always)]
    pub fn refusing_missing_classes<R>(&self, read: impl FnOnce() -> R) -> R {
        let before = self.refuses_missing_classes.replace(true);
        let result = read();
        self.refuses_missing_classes.set(before);
        result
    }
}

/// Changes PHP's setting only here, so that the many values which never reach its serializer pay nothing for it.
fn unserialize(text_with_nul: &[u8]) -> zend::Result<Option<Value>> {
    let parse = || runtime::unserialize(text_with_nul);
    match Request::current().codec.refuses_missing_classes.get() {
        true => ini::while_set("unserialize_callback_func", REFUSE_CLASS, parse),
        false => parse(),
    }
}

#[derive(Default)]
struct Tools {
    buffer: Buffer,
    decoder: Decoder,
    encoder: Encoder,
    record_encoder: RecordEncoder,
    list_output: Writer,
}

/// What a call on a list uses. Dropping it gives back what a large value took.
pub struct ListTools<'s> {
    pub encoder: &'s mut RecordEncoder,
    pub out: &'s mut Writer,
    pub decoder: &'s mut Decoder,
}

impl Drop for ListTools<'_> {
    fn drop(&mut self) {
        self.encoder.trim();
        self.out.trim();
    }
}

/// Working memory for one call. PHP code that runs meanwhile (`__wakeup`, another fiber) gets its own.
pub struct Scratch(Option<Held<Tools>>);

impl Scratch {
    #[inline(always)]
    pub fn take() -> Self {
        Scratch(Some(Request::current().codec.spare.take().unwrap_or_else(Self::new_tools)))
    }

    #[inline(always)]
    pub fn for_reading(&mut self) -> (&mut Buffer, &mut Decoder) {
        let tools = self.tools();
        (&mut tools.buffer, &mut tools.decoder)
    }

    pub fn for_lists(&mut self) -> ListTools<'_> {
        let Tools { record_encoder, list_output, decoder, .. } = self.tools();
        ListTools { encoder: record_encoder, out: list_output, decoder }
    }

    #[inline(always)]
    fn tools(&mut self) -> &mut Tools {
        self.0.as_mut().expect("taken only by drop")
    }

    #[cold]
    fn new_tools() -> Held<Tools> {
        Held::new(Tools::default())
    }
}

impl Drop for Scratch {
    #[inline(always)]
    fn drop(&mut self) {
        self.tools().buffer.trim();
        Request::current().codec.spare.set(self.0.take());
    }
}

/// The encoding of an integer or a string, which needs no working memory.
#[inline(always)]
pub fn scalar(value: &Zval) -> Option<(Head, &[u8])> {
    match value.scalar()? {
        View::Integer(n) => Some((Head::integer(n), &[])),
        View::String(string) => {
            Some((Head::string(StringKind::Unlabelled, string.bytes().len()), string.bytes()))
        }
        _ => None,
    }
}

/// Lends the encoding of `value` to `write`. Arrays and objects beyond `limit` bytes are refused as too large.
#[inline(always)]
pub fn encode<R>(value: &Zval, limit: usize, write: impl FnOnce(Encoded) -> R) -> Outcome<R> {
    let Some((head, tail)) = scalar(value) else { return encode_other(value, limit, write) };
    Ok(Ok(write(Encoded { head: head.as_bytes(), tail })))
}

#[inline(never)]
fn encode_other<R>(value: &Zval, limit: usize, write: impl FnOnce(Encoded) -> R) -> Outcome<R> {
    if let View::Resource = value.view() {
        return Ok(Err(Error::new(
            ErrorKind::Value,
            "a resource cannot be stored; store what it holds instead",
        )));
    }
    let mut scratch = Scratch::take();
    let encoder = Trimmed(&mut scratch.tools().encoder);
    match encoder.0.encode(value, limit) {
        Ok(Some(bytes)) => Ok(Ok(write(bytes.into()))),
        Ok(None) => {
            let text = runtime::serialize(value)?;
            let tail = text.as_str().bytes_with_nul();
            Ok(Ok(write(Encoded {
                head: Head::foreign(Language::Php, tail.len()).as_bytes(),
                tail,
            })))
        }
        Err(error) => Ok(Err(error)),
    }
}

/// Gives back what a large value took, once it is stored.
struct Trimmed<'e>(&'e mut Encoder);

impl Drop for Trimmed<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.trim();
    }
}
