//! Which entries an `APCUIterator` covers.

use larder::{Cache, Info, Scan};

use crate::zend::{Class, Held, OwnedStr, Result, View, Zval, check_exception, runtime, throw};

pub enum Search {
    Everything,
    Pattern(OwnedStr),
    /// Sorted and distinct. They are looked up one by one, so the size of the cache does not matter.
    Keys(Vec<OwnedStr>),
}

/// How far a search has come.
#[derive(Default)]
pub struct Cursor {
    scan: Scan,
    keys_tried: usize,
}

impl Search {
    pub fn new(argument: Option<&Zval>) -> Result<Search> {
        match argument.map(Zval::view) {
            Some(View::String(pattern)) if !pattern.bytes().is_empty() => {
                if runtime::regex_matches(pattern, b"").is_none() {
                    check_exception()?;
                    let pattern = pattern.bytes().escape_ascii();
                    return Err(throw(
                        Class::value_error(),
                        format_args!("Could not compile regular expression: {pattern}"),
                    ));
                }
                Ok(Search::Pattern(pattern.to_owned()))
            }
            Some(View::Array(listed)) => {
                let mut keys = Held::new(Vec::new());
                for key in listed.values().map(Zval::to_value) {
                    if let View::String(_) | View::Integer(_) = key.view() {
                        keys.push(key.to_str()?);
                    }
                }
                keys.sort_by(|a, b| a.bytes().cmp(b.bytes()));
                keys.dedup_by(|a, b| a.bytes() == b.bytes());
                Ok(Search::Keys(std::mem::take(&mut keys)))
            }
            _ => Ok(Search::Everything),
        }
    }

    /// Passes the next entry to `found`.
    pub fn next<R>(
        &self,
        cursor: &mut Cursor,
        cache: &Cache,
        found: impl FnOnce(&[u8], Info) -> R,
    ) -> larder::Result<Option<R>> {
        if let Search::Keys(keys) = self {
            for key in &keys[cursor.keys_tried..] {
                cursor.keys_tried += 1;
                if let Some(info) = cache.info(key.bytes())? {
                    return Ok(Some(found(key.bytes(), info)));
                }
            }
            return Ok(None);
        }
        while let Some((key, info)) = cursor.scan.next(cache)? {
            if self.admits(key) {
                return Ok(Some(found(key, info)));
            }
        }
        Ok(None)
    }

    pub fn delete(&self, cache: &Cache) -> larder::Result<()> {
        match self {
            Search::Keys(keys) => {
                keys.iter().try_for_each(|key| cache.delete(key.bytes()).map(drop))
            }
            _ => cache.delete_where(|key| self.admits(key)).map(drop),
        }
    }

    fn admits(&self, key: &[u8]) -> bool {
        let Search::Pattern(pattern) = self else { return true };
        runtime::regex_matches(pattern.as_str(), key) == Some(true)
    }
}
