//! A store's cache, holding PHP values. `apcu_*` and `Larder\Store` differ only in how they report its failures.

use larder::{
    Cache, Condition, Encoded, Error, ErrorKind, Expiry, Fetched, Frame, Glance, Large, Next,
    Recipe, Remembering, Uncopied, WriteOptions,
};

use crate::codec::{self, Decoder, Scratch};
use crate::image;
use crate::request::Request;
use crate::zend::{ArrayBuilder, Held, OwnedStr, Result, Value, View, Zval, runtime};

/// The outer error is an exception from PHP code. The inner one is the engine's, for the caller to throw or to soften.
pub type Outcome<T> = Result<larder::Result<T>>;

/// A value, its expiry unless it is not to be stored, and the frame that it was computed in.
pub type Computed = (Value, Option<Expiry>, Option<Held<Frame>>);

#[derive(Clone, Copy)]
pub struct PhpCache<'a> {
    pub engine: Cache<'a>,
}

impl<'a> PhpCache<'a> {
    #[inline(always)]
    pub fn new(engine: Cache<'a>) -> Self {
        Self { engine }
    }

    /// Encoding gives up beyond this many bytes.
    #[inline(always)]
    fn limit(&self) -> usize {
        self.engine.store().size()
    }

    #[inline(always)]
    pub fn within(self, frame: Option<&'a Frame>) -> Self {
        Self::new(self.engine.within(frame))
    }

    /// A value that PHP cannot read, such as another language's object, is a miss.
    #[inline(always)]
    pub fn get(&self, key: &[u8]) -> Result<Option<Value>> {
        match self.engine.glance(key) {
            Glance::Missing => Ok(None),
            Glance::Integer(integer) => Ok(Some(integer.into())),
            Glance::LongString(string) => match OwnedStr::filled(
                string.len(),
                #[inline(always)]
                |room| string.copy_to(room),
            )? {
                Some(copy) => Ok(Some(copy.into())),
                None => self.get_changing(key),
            },
            Glance::Large(large) => self.get_large(key, &large),
            Glance::Other(value) => self.decode(key, value),
            Glance::Unsure => self.get_unsure(key),
        }
    }

    #[inline(never)]
    fn get_unsure(&self, key: &[u8]) -> Result<Option<Value>> {
        match self.engine.glance_again(key)? {
            Glance::Missing => Ok(None),
            Glance::Large(large) => self.get_large(key, &large),
            _ => self.get_slowly(key),
        }
    }

    #[inline(never)]
    fn get_large(&self, key: &[u8], large: &Large) -> Result<Option<Value>> {
        image::read(&self.engine, key, large, || {
            let mut scratch = Scratch::take();
            let (buffer, decoder) = scratch.for_reading();
            match large.fetch(buffer) {
                None => self.get_changing(key),
                fetched => self.finish(key, fetched, decoder),
            }
        })
    }

    #[inline(never)]
    fn decode(&self, key: &[u8], value: Uncopied) -> Result<Option<Value>> {
        let mut scratch = Scratch::take();
        let (buffer, decoder) = scratch.for_reading();
        match value.copy_into(buffer) {
            Some(bytes) => decoder.decode(bytes),
            None => self.get_changing(key),
        }
    }

    #[inline(never)]
    fn get_slowly(&self, key: &[u8]) -> Result<Option<Value>> {
        let mut scratch = Scratch::take();
        let (buffer, decoder) = scratch.for_reading();
        self.finish(key, self.engine.fetch(key, buffer)?, decoder)
    }

    #[inline(always)]
    fn finish(
        &self,
        key: &[u8],
        fetched: Option<Fetched>,
        decoder: &mut Decoder,
    ) -> Result<Option<Value>> {
        match fetched {
            None => Ok(None),
            Some(Fetched::Encoded(bytes)) => decoder.decode(bytes),
            Some(Fetched::LongString(string)) => {
                match OwnedStr::filled(string.len(), |room| string.copy_to(room))? {
                    Some(copy) => Ok(Some(copy.into())),
                    None => self.get_changing(key),
                }
            }
        }
    }

    /// For a value that was replaced while it was being copied.
    #[cold]
    fn get_changing(&self, key: &[u8]) -> Result<Option<Value>> {
        let mut scratch = Scratch::take();
        let (buffer, decoder) = scratch.for_reading();
        self.engine.get_again(key, buffer)?.map_or(Ok(None), |bytes| decoder.decode(bytes))
    }

    /// The hits, by key.
    pub fn get_many(&self, keys: &[Vec<u8>]) -> Result<Value> {
        let (entries, mut hits) = (Held::new(self.engine.get_many(keys)?), ArrayBuilder::new());
        for (key, entry) in keys.iter().zip(entries.iter()) {
            let Some(entry) = entry else { continue };
            if let Some(value) = Scratch::take().for_reading().1.decode(&entry.value)? {
                hits.set(OwnedStr::new(key), value);
            }
        }
        Ok(hits.into())
    }

    /// Encodes a value that is to be stored under `key` later.
    pub fn encode_for(&self, key: &[u8], value: &Zval) -> Outcome<Vec<u8>> {
        let encoded = codec::encode(value, self.limit(), |encoded| encoded.to_vec())?;
        Ok(encoded
            .or_else(|error| self.engine.refuse(key, Condition::Always, error).map(|_| Vec::new())))
    }

    /// Reads without counting a hit. The inner `None` is an entry that PHP cannot read.
    pub fn peek(&self, key: &[u8]) -> Result<Option<(Option<Value>, larder::Info)>> {
        let mut scratch = Scratch::take();
        let (buffer, decoder) = scratch.for_reading();
        let Some(entry) = self.engine.peek(key, buffer)? else { return Ok(None) };
        Ok(Some((decoder.decode(entry.value)?, entry.info)))
    }

    #[inline(always)]
    pub fn put(
        &self,
        key: &[u8],
        value: &Zval,
        expiry: Expiry,
        condition: Condition,
    ) -> Outcome<bool> {
        match condition {
            Condition::Always if self.set_scalar_at_once(key, value, expiry) => Ok(Ok(true)),
            Condition::Always => {
                self.set(key, value, expiry)?.map_or(Ok(Ok(true)), |error| Ok(Err(error)))
            }
            _ => self.put_with(key, value, expiry.into(), condition),
        }
    }

    /// Answers the engine's error, if any. Unlike [`Outcome`], that travels in registers.
    #[inline(never)]
    fn set(&self, key: &[u8], value: &Zval, expiry: Expiry) -> Result<Option<Error>> {
        let set = |encoded: Encoded| self.engine.set(key, encoded, expiry).err();
        let failure = codec::encode(value, self.limit(), set)?;
        Ok(failure.unwrap_or_else(|error| self.engine.refuse(key, Condition::Always, error).err()))
    }

    #[inline(always)]
    fn set_scalar_at_once(&self, key: &[u8], value: &Zval, expiry: Expiry) -> bool {
        if let (Some(View::Integer(integer)), Expiry::Never) = (value.scalar(), expiry) {
            return self.engine.set_integer_at_once(key, integer);
        }
        let Some((head, tail)) = codec::scalar(value) else { return false };
        self.engine.set_at_once(key, Encoded { head: head.as_bytes(), tail }, expiry)
    }

    #[inline(never)]
    pub fn put_with(
        &self,
        key: &[u8],
        value: &Zval,
        options: WriteOptions,
        condition: Condition,
    ) -> Outcome<bool> {
        let put = |encoded: Encoded| self.engine.put(key, encoded, options, condition);
        let written = codec::encode(value, self.limit(), put)?;
        Ok(written.unwrap_or_else(|error| self.engine.refuse(key, condition, error)))
    }

    pub fn compare_and_swap(&self, key: &[u8], expected: &Zval, value: &Zval) -> Outcome<bool> {
        let expected = match codec::encode(expected, self.limit(), |encoded| encoded.to_vec())? {
            Ok(bytes) => Held::new(bytes),
            Err(error) if error.kind() == ErrorKind::Full => return Ok(Ok(false)),
            Err(error) => return Ok(Err(error)),
        };
        let swapped = codec::encode(value, self.limit(), |encoded| {
            self.engine.compare_and_swap(key, &expected, encoded)
        })?;
        Ok(swapped.unwrap_or_else(|error| self.engine.refuse(key, Condition::IfPresent, error)))
    }

    /// Reads `key`, or computes it while every other process that asks for it waits.
    ///
    /// The value is returned even when it could not be stored; the second part says why.
    #[inline(always)]
    pub fn get_or_compute(
        &self,
        key: &[u8],
        recipe: Recipe,
        compute: impl FnOnce() -> Result<Computed>,
    ) -> Result<(Value, larder::Result<()>)> {
        let looks_first = self.engine.may_look_first(recipe);
        if looks_first && let Some(value) = self.get(key)? {
            return Ok((value, Ok(())));
        }
        self.remember(key, recipe, looks_first, compute)
    }

    #[inline(never)]
    fn remember(
        &self,
        key: &[u8],
        recipe: Recipe,
        has_missed: bool,
        compute: impl FnOnce() -> Result<Computed>,
    ) -> Result<(Value, larder::Result<()>)> {
        let owner = Request::current().lease_owner();
        let mut call = Held::new(self.engine.remember(key, owner, recipe, has_missed));
        if let Some(value) = read_or_wait(&mut call)? {
            return Ok((value, Ok(())));
        }
        let (value, expiry, frame) = compute()?;
        let Some(expiry) = expiry else { return Ok((value, Ok(()))) };
        let commit = |encoded: Encoded| call.commit(encoded, expiry, frame.as_deref());
        let stored = value.with_zval(|value| codec::encode(value, self.limit(), commit))?;
        Ok((value, stored.unwrap_or_else(|error| call.refuse(error)).map(drop)))
    }
}

/// Answers `None` once the value is ours to compute.
fn read_or_wait(call: &mut Remembering) -> Result<Option<Value>> {
    let mut scratch = Scratch::take();
    let (buffer, decoder) = scratch.for_reading();
    loop {
        match call.step(buffer)? {
            Next::Read(entry) => {
                if let Some(value) = decoder.decode(entry.value)? {
                    return Ok(Some(value));
                }
            }
            Next::Wait => {
                call.wait();
                runtime::handle_interrupts()?;
            }
            Next::Compute => return Ok(None),
        }
    }
}
