//! Making PHP arrays whose keys are always the same.

use std::sync::OnceLock;

use super::{MapBuilder, OwnedStr, Value, sys};

/// The keys of one kind of result. They are made and hashed once, and every request and thread shares them.
pub struct Fields(OnceLock<Box<[Lasting]>>);

struct Lasting(*mut sys::zend_string);

// SAFETY: the string is never changed, counted or freed.
unsafe impl Send for Lasting {}
// SAFETY: as above.
unsafe impl Sync for Lasting {}

impl Fields {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// An array with each value that is given under the name in its place. `names` must be the same in every call.
    #[inline(always)]
    pub fn array(
        &self,
        names: impl IntoIterator<Item = &'static str>,
        values: impl IntoIterator<Item = Option<Value>>,
    ) -> MapBuilder {
        // SAFETY: PHP copies the name, into memory that belongs to no request.
        let make =
            |name: &str| Lasting(unsafe { sys::larder_lasting_string(name.as_ptr(), name.len()) });
        let keys = self.0.get_or_init(|| names.into_iter().map(make).collect());
        let mut map = MapBuilder::new(keys.len());
        for (key, value) in keys.iter().zip(values) {
            if let Some(value) = value {
                // SAFETY: an interned string has no count to take over.
                map.set(unsafe { OwnedStr::from_raw(key.0) }, value);
            }
        }
        map
    }
}

/// Builds `['hits' => 3, …]` from `fields! { "hits" => 3_u64, … }`.
macro_rules! fields {
    ($($name:literal => $value:expr),* $(,)?) => {{
        static FIELDS: $crate::zend::Fields = $crate::zend::Fields::new();
        FIELDS.array([$($name),*], [$(Some($crate::zend::Value::from($value))),*])
    }};
}

pub(crate) use fields;
