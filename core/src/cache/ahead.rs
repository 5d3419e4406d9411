//! Fetching ahead, for a caller that goes through many keys one by one.

use super::Cache;
use crate::table::PREFETCHED_KEYS;

/// Fewer keys have too little waiting to share.
const FEWEST_KEYS: usize = 4;

impl<'a> Cache<'a> {
    /// Yields `items` unchanged, while the entries of their keys are loaded into the processor's
    /// cache ahead of them. In a large store, waiting for that memory is most of a call.
    /// With no `cache` it only yields them.
    #[inline]
    pub fn prefetching<'k, I: Iterator + Clone>(
        cache: Option<Self>,
        mut items: I,
        key_of: impl Fn(I::Item) -> Option<&'k [u8]>,
    ) -> impl Iterator<Item = I::Item> {
        let mut ready = 0;
        std::iter::from_fn(move || {
            if ready == 0 {
                ready = PREFETCHED_KEYS;
                if let Some(cache) = cache.filter(|cache| cache.is_local)
                    && items.clone().nth(FEWEST_KEYS - 1).is_some()
                    && let Some(table) = cache.table_at_once(&[])
                {
                    table.prefetch(cache.scope, items.clone().take(ready).filter_map(&key_of));
                }
            }
            ready -= 1;
            items.next()
        })
    }
}
