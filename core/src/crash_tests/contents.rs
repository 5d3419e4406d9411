//! All that a store holds, as a reader finds it, and the checks of what is left without it.

use crate::lists::Query;
use crate::memory::{Holder, PAGE_SIZE};
use crate::table::Clock;
use crate::value::Writer;
use crate::{Buffer, Store};
use rapidhash::v3::rapidhash_v3;
use std::collections::BTreeMap;

/// The lists that scenes use. Asking the store for their names would take locks.
pub const LISTS: [&[u8]; 2] = [b"list", b"other"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Entry,
    List,
}

/// The hash of each thing, by its kind and name.
pub type Contents = BTreeMap<(Kind, String), u64>;

/// Takes no lock, so it recovers nothing and sees the store as a death or a stop left it.
pub fn read(store: &Store) -> Contents {
    let (cache, mut buffer, mut contents) = (store.cache(), Buffer::new(), Contents::new());
    let mut note = |kind, name: &[u8], bytes: &[u8]| {
        let name = String::from_utf8_lossy(name).into_owned();
        assert_eq!(contents.insert((kind, name), rapidhash_v3(bytes)), None, "listed twice");
    };
    for key in cache.keys(b"").unwrap() {
        note(
            Kind::Entry,
            &key,
            cache.peek(&key, &mut buffer).unwrap().expect("a false miss").value,
        );
    }
    for name in LISTS {
        if let Some(list) = store.lists().open(name).unwrap() {
            note(Kind::List, name, list.rows(&Query::new(), &mut Writer::new()).unwrap());
        }
    }
    contents
}

/// Does what later writers would, with no call of `verify`: takes each lock, and reaps the dead.
pub fn recover(store: &Store) {
    store.table(Clock::default()).unwrap().remove_where(|_| false).unwrap();
    store.lists().index().unwrap();
    store.attachment.member().unwrap().region.reap_all();
}

/// Every page must be on offer, or belong to a shard or to a living process.
pub fn assert_no_page_is_lost(store: &Store) {
    let region = store.attachment.member().unwrap().region;
    let holders = || region.committed().map(|page| region.holder(page));
    assert!(
        !holders()
            .any(|holder| matches!(holder, Some(Holder::Process(id)) if !region.is_alive(id)))
    );
    assert_eq!(region.free_pages(u32::MAX) as usize, holders().filter(Option::is_none).count());
}

/// Empties the store, after which only its index may hold pages.
pub fn assert_nothing_leaked(store: &Store) {
    store.cache().clear().unwrap();
    LISTS.iter().for_each(|name| _ = store.lists().delete(name).unwrap());
    assert_eq!(store.verify().unwrap().problems, [""; 0]);
    let (stats, region) = (store.stats().unwrap(), store.attachment.member().unwrap().region);
    let held = region.committed().filter(|&page| region.holder(page).is_some()).count();
    assert_eq!((held * PAGE_SIZE) as u64, stats.index_bytes, "{stats:?}");
}
