//! Making PHP arrays whose size is not known beforehand.

use std::{mem, ptr};

use super::{Array, OwnedStr, Value, Zval, sys};

/// A new array, which nothing else can see yet.
pub struct ArrayBuilder(pub(super) *mut sys::HashTable);

impl ArrayBuilder {
    pub fn new() -> Self {
        Self::sized(0)
    }

    #[inline(always)]
    pub fn sized(len: usize) -> Self {
        // SAFETY: PHP returns a new table, or ends the request.
        Self(unsafe { sys::_zend_new_array(u32::try_from(len).unwrap_or(u32::MAX)) })
    }

    pub fn push(&mut self, value: impl Into<Value>) {
        // SAFETY: the table is ours, and takes over the value.
        unsafe { sys::zend_hash_next_index_insert(self.0, raw(&Zval::holding(value.into()))) };
    }

    /// Does `$array[$key] = $value`, so a key such as "12" becomes an integer.
    pub fn set(&mut self, key: OwnedStr, value: Value) {
        let value = Zval::holding(value);
        // SAFETY: the table is ours. It takes over the value, and counts the key itself.
        unsafe {
            match key.as_str().as_index() {
                Some(index) => sys::zend_hash_index_update(self.0, index as u64, raw(&value)),
                None => sys::zend_hash_update(self.0, key.as_str().as_ptr(), raw(&value)),
            }
        };
    }

    /// Adds a field, for results with fixed keys.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.set(OwnedStr::name(key.as_bytes()), value.into());
        self
    }

    #[inline(always)]
    pub(super) fn as_array(&self) -> Array<'_> {
        // SAFETY: the table is ours, and changing it takes `&mut self`.
        unsafe { Array::from_raw(self.0) }
    }
}

impl Drop for ArrayBuilder {
    fn drop(&mut self) {
        // SAFETY: nothing else counts the table.
        unsafe { sys::rc_dtor_func(self.0.cast()) }
    }
}

impl From<ArrayBuilder> for Value {
    #[inline(always)]
    fn from(builder: ArrayBuilder) -> Value {
        // SAFETY: the table's count moves into the value.
        unsafe { Value::from_raw(mem::ManuallyDrop::new(builder).0, sys::IS_ARRAY_EX) }
    }
}

#[inline(always)]
pub(super) fn raw(zval: &Zval) -> *mut sys::zval {
    ptr::from_ref(zval).cast_mut().cast()
}
