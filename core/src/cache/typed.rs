//! The cache for Rust callers' own types, through serde.

use super::{Buffer, Cache, Condition, WriteOptions};
use crate::Result;
use crate::value::{self, Encoder};
use serde::Serialize;
use serde::de::DeserializeOwned;

impl Cache<'_> {
    /// Reads a value as a `T`. One that only PHP or only Ruby can read is a miss, and one of
    /// another form than `T` is an error.
    ///
    /// ```
    /// use larder::{Expiry, Settings, Store};
    ///
    /// let store = Store::temporary(&Settings::default())?;
    /// store.cache().set_value("sizes", &[38, 40], Expiry::Never)?;
    /// assert_eq!(store.cache().get_value("sizes")?, Some(vec![38, 40]));
    /// # Ok::<(), larder::Error>(())
    /// ```
    pub fn get_value<T: DeserializeOwned>(&self, key: impl AsRef<[u8]>) -> Result<Option<T>> {
        let mut buffer = Buffer::new();
        let Some(encoded) = self.get(key.as_ref(), &mut buffer)? else { return Ok(None) };
        match value::from_slice(encoded) {
            Err(_) if value::is_foreign(encoded) => Ok(None),
            decoded => decoded.map(Some),
        }
    }

    /// [`set`](Self::set) for a Rust value. If it cannot be encoded, the old entry stays.
    pub fn set_value<'v, T: Serialize + ?Sized>(
        &self,
        key: impl AsRef<[u8]>,
        value: &T,
        options: impl Into<WriteOptions<'v>>,
    ) -> Result<()> {
        self.write_value(key.as_ref(), value, options.into(), Condition::Always).map(drop)
    }

    /// [`add`](Self::add) for a Rust value.
    pub fn add_value<'v, T: Serialize + ?Sized>(
        &self,
        key: impl AsRef<[u8]>,
        value: &T,
        options: impl Into<WriteOptions<'v>>,
    ) -> Result<bool> {
        self.write_value(key.as_ref(), value, options.into(), Condition::IfAbsent)
    }

    /// [`replace`](Self::replace) for a Rust value.
    pub fn replace_value<'v, T: Serialize + ?Sized>(
        &self,
        key: impl AsRef<[u8]>,
        value: &T,
        options: impl Into<WriteOptions<'v>>,
    ) -> Result<bool> {
        self.write_value(key.as_ref(), value, options.into(), Condition::IfPresent)
    }

    /// [`compare_and_swap`](Self::compare_and_swap) for Rust values.
    pub fn compare_and_swap_value<T: Serialize + ?Sized>(
        &self,
        key: impl AsRef<[u8]>,
        expected: &T,
        new: &T,
    ) -> Result<bool> {
        self.compare_and_swap(key.as_ref(), &value::to_vec(expected)?, &value::to_vec(new)?)
    }

    fn write_value<T: Serialize + ?Sized>(
        &self,
        key: &[u8],
        value: &T,
        options: WriteOptions,
        condition: Condition,
    ) -> Result<bool> {
        match Encoder::new().encode(value) {
            Ok(encoded) => self.put(key, encoded.into(), options, condition),
            Err(error) => self.refuse(key, condition, error),
        }
    }
}
