//! Replies as PHP's values.

use larder::structures::binding::Builder;

use crate::zend::{ListBuilder, MapBuilder, MemoryWatch, OwnedStr, Result, Thrown, Value, Zval};

type Wrapper<'a> = Option<&'a dyn Fn(Option<&Zval>) -> Result<Value>>;

/// Statuses and errors are strings, unless a client library has objects for them.
pub struct Replies<'a> {
    pub status: Wrapper<'a>,
    pub error: Wrapper<'a>,
}

impl Replies<'_> {
    pub const PLAIN: Replies<'static> = Replies { status: None, error: None };
}

fn wrap(text: &str, wrapper: Wrapper) -> Result<Value> {
    let text = Value::from(text);
    match wrapper {
        Some(wrapper) => text.with_zval(|text| wrapper(Some(text))),
        None => Ok(text),
    }
}

impl Builder for Replies<'_> {
    type Value = Value;
    type Error = Thrown;

    fn nil(&self) -> Result<Value> {
        Ok(Value::NULL)
    }

    fn boolean(&self, boolean: bool) -> Result<Value> {
        Ok(boolean.into())
    }

    fn integer(&self, integer: i64) -> Result<Value> {
        Ok(integer.into())
    }

    fn float(&self, float: f64) -> Result<Value> {
        Ok(float.into())
    }

    #[inline(always)]
    fn text(&self, text: &[u8]) -> Result<Value> {
        MemoryWatch::foresee(text.len())?;
        Ok(text.into())
    }

    #[inline(always)]
    fn list(&self, items: impl ExactSizeIterator<Item = Result<Value>>) -> Result<Value> {
        if items.len() == 0 {
            return Ok(Value::empty_array());
        }
        let memory = watch(items.len())?;
        let mut list = ListBuilder::new(items.len());
        for item in items {
            list.push(item?);
            memory.check()?;
        }
        Ok(list.finish())
    }

    #[inline(always)]
    fn map<'k>(
        &self,
        entries: impl ExactSizeIterator<Item = (&'k [u8], Result<Value>)>,
    ) -> Result<Value> {
        if entries.len() == 0 {
            return Ok(Value::empty_array());
        }
        let memory = watch(entries.len())?;
        let mut map = MapBuilder::new(entries.len());
        for (key, value) in entries {
            map.set(OwnedStr::key(key), value?);
            memory.check()?;
        }
        Ok(map.finish())
    }

    fn status(&self, status: &str) -> Result<Value> {
        wrap(status, self.status)
    }

    fn error(&self, message: &str) -> Result<Value> {
        wrap(message, self.error)
    }
}

/// Before making an array of `len` entries.
#[inline(always)]
fn watch(len: usize) -> Result<MemoryWatch> {
    MemoryWatch::foresee(len * size_of::<Zval>()).map(|()| MemoryWatch::new())
}
