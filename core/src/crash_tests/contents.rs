//! All that a store holds, as a reader finds it, and the checks of what is left without it.

use crate::lists::Query;
use crate::memory::{Holder, PAGE_SIZE};
use crate::table::{Clock, Item, Key, Space};
use crate::value::Writer;
use crate::{Buffer, Store};
use rapidhash::v3::rapidhash_v3;
use std::collections::BTreeMap;

/// The lists that scenes use. Asking the store for their names would take locks.
pub const LISTS: [&[u8]; 2] = [b"list", b"other"];

pub const SESSION: &[u8] = b"session";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Entry,
    List,
    Session,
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
    let table = store.kept_table().unwrap();
    let key = Key::new(table.member.region, Space::Session, 0, SESSION);
    if let Some(copied) = table.read(&key, |seen| buffer.fill(seen.item)).unwrap() {
        note(Kind::Session, SESSION, buffer.value(copied));
    }
    contents
}

/// Does what later writers would, with no call of `verify`: takes each lock, and reaps the dead.
pub fn recover(store: &Store) {
    super::structures::call(store, "DBSIZE");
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

/// Empties the store, after which only its index may hold pages, and the heap of structures, which
/// `verify` has audited.
pub fn assert_nothing_leaked(store: &Store) {
    store.cache().clear().unwrap();
    // These outlast `clear`, until they are evicted.
    let is_trace = |item: Item| [Space::Tag, Space::Vacancy].iter().any(|&space| item.is_in(space));
    store.table(Clock::default()).unwrap().remove_where(is_trace).unwrap();
    LISTS.iter().for_each(|name| _ = store.lists().delete(name).unwrap());
    super::structures::call(store, "FLUSHALL");
    super::sessions::locked(store).destroy().unwrap();
    assert_eq!(store.verify().unwrap().problems, [""; 0]);
    let (stats, region) = (store.stats().unwrap(), store.attachment.member().unwrap().region);
    let held = region.committed().filter(|&page| region.holder(page).is_some()).count();
    assert_eq!(
        ((held - region.structure_pages()) * PAGE_SIZE) as u64,
        stats.index_bytes,
        "{stats:?}"
    );
}
