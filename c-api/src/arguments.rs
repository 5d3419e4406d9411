//! Checks and converts what C passes.
//!
//! The header binds callers to pass pointers that are null or valid for the length of the call.
//! [`Bytes`] and [`Text`] can be made only by them, so holding one is proof enough to read it.

use larder::value::Encoder;
use larder::{Error, ErrorKind, Result, Settings};
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;

#[inline(always)]
pub fn required<T>(name: &str, argument: Option<T>) -> Result<T> {
    argument.ok_or_else(|| bad(name, "is NULL"))
}

#[cold]
pub fn bad(name: &str, problem: &str) -> Error {
    Error::new(ErrorKind::Argument, format!("the argument `{name}` {problem}"))
}

/// Writes a result that the caller may have declined with a null pointer.
#[inline(always)]
pub fn give<T>(out: Option<&mut MaybeUninit<T>>, value: T) {
    if let Some(out) = out {
        out.write(value);
    }
}

/// Prepares the place for a new handle, which is null unless the call succeeds.
pub fn handle<'a, T>(
    name: &str,
    out: Option<&'a mut MaybeUninit<Option<Box<T>>>>,
) -> Result<&'a mut Option<Box<T>>> {
    Ok(required(name, out)?.write(None))
}

/// Bytes, whose length is the next argument. NULL will do for none.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Bytes(*const c_void);

impl Bytes {
    /// `len` must be the length that C passed with them.
    #[inline(always)]
    pub fn read(&self, name: &str, len: Len) -> Result<&[u8]> {
        if self.0.is_null() || len.0 > isize::MAX as usize {
            return if len.0 == 0 { Ok(&[]) } else { Err(no_bytes(name, self.0)) };
        }
        // SAFETY: only C makes a `Bytes` and a `Len`, and the header binds it to pass that many.
        Ok(unsafe { std::slice::from_raw_parts(self.0.cast(), len.0) })
    }
}

impl From<Text> for Bytes {
    /// For text that C passed with a length.
    fn from(text: Text) -> Self {
        Self(text.0.cast())
    }
}

/// A number of bytes.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Len(usize);

#[cold]
fn no_bytes(name: &str, data: *const c_void) -> Error {
    bad(
        name,
        if data.is_null() { "is NULL, and its length is not 0" } else { "has a negative length" },
    )
}

/// Text that ends with NUL.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(*const c_char);

impl Text {
    pub fn optional(&self) -> Option<&[u8]> {
        // SAFETY: only C makes a `Text`, and the header binds it to end the text with NUL.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn bytes(&self, name: &str) -> Result<&[u8]> {
        required(name, self.optional())
    }

    pub fn utf8(&self, name: &str) -> Result<&str> {
        str::from_utf8(self.bytes(name)?).map_err(|_| bad(name, "is not UTF-8"))
    }

    /// Lends the encoding of this JSON text.
    pub fn with_encoded<T>(&self, name: &str, using: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        thread_local! {
            static SPARE: Cell<Option<Box<Encoder>>> = const { Cell::new(None) };
        }
        let mut encoder = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let outcome = encoder.encode_json(self.bytes(name)?).and_then(using);
        encoder.trim();
        _ = SPARE.try_with(|spare| spare.set(Some(encoder)));
        outcome
    }
}

/// Texts followed by NULL. NULL itself means none.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Texts(*const Text);

impl Texts {
    pub fn iter(&self) -> impl Iterator<Item = &Text> {
        // SAFETY: only C makes a `Texts`, and the header binds it to end the array with NULL,
        // past which nothing is read.
        (0..)
            .map_while(|index| (!self.0.is_null()).then(|| unsafe { &*self.0.add(index) }))
            .take_while(|text| !text.0.is_null())
    }

    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        for setting in self.iter() {
            let setting = setting.utf8("settings")?;
            let no_value = || bad("settings", &format!("holds {setting:?}; write \"NAME=VALUE\""));
            let (name, value) = setting.split_once('=').ok_or_else(no_value)?;
            settings.set(name, value)?;
        }
        Ok(settings)
    }
}
