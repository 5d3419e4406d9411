//! Tags, and values that follow what they were computed from.

mod support;

use larder::lists::ListOptions;
use larder::value::{Head, Writer, as_integer, from_json};
use larder::{Begin, Buffer, Expiry, Frame, Owner, Store, Tracking, WriteOptions};
use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use support::{Child, MB, assert_clean, get, set, temporary};

fn tagged(tags: &[&str]) -> WriteOptions<'static> {
    let tags = tags.iter().map(|&tag| tag.into()).collect::<Vec<_>>().leak();
    WriteOptions { tags, ..WriteOptions::default() }
}

fn computed_in(frame: &Frame) -> WriteOptions<'_> {
    WriteOptions { computed_in: Some(frame), ..WriteOptions::default() }
}

fn set_tagged(store: &Store, key: &str, value: &[u8], tag: &str) {
    store.cache().set(key.as_bytes(), value, tagged(&[tag])).unwrap();
}

fn invalidate(store: &Store, tag: &str) {
    store.cache().invalidate(tag.as_bytes()).unwrap();
}

fn read(store: &Store, frame: &Frame, key: &str) -> Option<Vec<u8>> {
    let cache = store.cache().within(Some(frame));
    cache.get(key.as_bytes(), &mut Buffer::new()).unwrap().map(<[u8]>::to_vec)
}

fn remember_as(
    tracking: Tracking,
    (store, outer): (&Store, Option<&Frame>),
    key: &str,
    compute: impl FnOnce(&Frame) -> Vec<u8>,
) -> Vec<u8> {
    let mut attempt = store.cache().within(outer).attempt(key.as_bytes(), Owner::unique());
    loop {
        match attempt.begin(&mut Buffer::new()).unwrap() {
            Begin::Hit(entry) | Begin::Stale(entry) => return entry.value.to_vec(),
            Begin::Wait => attempt.wait(),
            Begin::Yours(lease) => {
                let frame = Frame::open(store, tracking, outer).unwrap();
                let value = compute(&frame);
                lease.commit(&value, computed_in(&frame)).unwrap();
                return value;
            }
        }
    }
}

/// Computes `outer` with `work`, and checks that it is then served.
fn remember_outer(store: &Store, work: impl FnOnce(&Frame)) {
    remember_as(Tracking::Reads, (store, None), "outer", |frame| {
        work(frame);
        b"page".to_vec()
    });
    assert!(has(store, "outer"));
}

fn has(store: &Store, key: &str) -> bool {
    let has = store.cache().has(key.as_bytes()).unwrap();
    assert_eq!(has, get(store, key).is_some());
    assert_eq!(has, store.cache().info(key.as_bytes()).unwrap().is_some());
    has
}

#[test]
fn an_invalidated_entry_is_missing_for_every_call() {
    let store = temporary(8 * MB);
    let (cache, one) = (store.cache(), Head::integer(1));
    let invalidated = |value: &[u8]| {
        set_tagged(&store, "k", value, "t");
        assert_eq!(get(&store, "k").as_deref(), Some(value));
        invalidate(&store, "t");
    };
    for len in [1, 100, 5000, MB] {
        invalidated(&vec![7; len]);
        assert!(!has(&store, "k") && cache.keys(b"").unwrap().is_empty());
    }
    assert!(!cache.replace(b"k", one.as_bytes(), Expiry::Never).unwrap());
    assert!(!cache.touch(b"k", Expiry::Never).unwrap());
    assert!(!cache.delete(b"k").unwrap());
    invalidated(one.as_bytes());
    assert!(!cache.compare_and_swap(b"k", one.as_bytes(), one.as_bytes()).unwrap());
    assert!(!cache.compare_and_swap_integer(b"k", 1, 2).unwrap());
    assert_eq!(cache.increment(b"k", 5, Expiry::Never).unwrap(), 5);
    invalidated(one.as_bytes());
    assert!(cache.add(b"k", one.as_bytes(), Expiry::Never).unwrap() && has(&store, "k"));
    assert_clean(&store);
}

#[test]
fn changing_an_entry_in_place_keeps_its_tags() {
    let store = temporary(MB);
    let cache = store.cache();
    let options = WriteOptions { version: Some(b"v1"), ..tagged(&["a", "b"]) };
    cache.set(b"k", Head::integer(1).as_bytes(), options).unwrap();
    assert_eq!(cache.entry(b"k", &mut Buffer::new()).unwrap().unwrap().version, Some(&b"v1"[..]));
    assert_eq!(cache.increment(b"k", 1, Expiry::Never).unwrap(), 2);
    let [two, three] = [2, 3].map(Head::integer);
    assert!(cache.compare_and_swap(b"k", two.as_bytes(), three.as_bytes()).unwrap());
    assert!(cache.touch(b"k", Expiry::InMs(60_000)).unwrap());
    assert_eq!(cache.get_integer(b"k").unwrap(), Some(3));
    store.with_release(Some("other")).cache().invalidate(b"b").unwrap();
    assert!(!has(&store, "k"));
}

#[test]
fn an_invalidation_during_the_computation_wins() {
    for is_named_first in [true, false] {
        for is_evicted in [true, false] {
            let store = temporary(MB);
            remember_as(Tracking::Tags, (&store, None), "k", |frame| {
                frame.add_tags(is_named_first.then_some("t")).unwrap();
                invalidate(&store, "t");
                if is_evicted {
                    flood(&store);
                }
                frame.add_tags(["t"]).unwrap();
                b"old".to_vec()
            });
            assert!(!has(&store, "k"));
            remember_as(Tracking::Tags, (&store, None), "k", |frame| {
                invalidate(&store, "another");
                frame.add_tags(["t", "new"]).unwrap();
                b"new".to_vec()
            });
            assert!(has(&store, "k"));
        }
    }
}

/// Fills the store several times over with entries that are all read.
fn flood(store: &Store) {
    for number in 0..8000 {
        let key = format!("flood {number}");
        set(store, &key, [0; 1000]);
        assert!(has(store, &key));
    }
}

#[test]
fn evicting_a_tag_never_revives_an_entry() {
    let store = temporary(MB);
    set_tagged(&store, "k", b"old", "t");
    let frame = Frame::open(&store, Tracking::Tags, None).unwrap();
    read(&store, &frame, "k").unwrap();
    invalidate(&store, "t");
    flood(&store);
    set_tagged(&store, "other", b"new", "t");
    // The frame has kept the dependency that eviction may have taken along with the entry.
    store.cache().set(b"copy", &b"old"[..], computed_in(&frame)).unwrap();
    assert!(!has(&store, "k") && !has(&store, "copy") && has(&store, "other"));
}

#[test]
fn reading_an_entry_keeps_what_it_rests_on_from_eviction() {
    let store = temporary(MB);
    set_tagged(&store, "inner", b"1", "t");
    remember_outer(&store, |frame| {
        assert!(read(&store, frame, "inner").is_some() && read(&store, frame, "none").is_none());
    });
    for number in 0..20_000 {
        set_tagged(&store, &number.to_string(), &[0; 500], &format!("tag {number}"));
        assert!(has(&store, "outer"), "at {number}");
        assert!(
            store.cache().info(number.to_string().as_bytes()).unwrap().is_some(),
            "at {number}"
        );
    }
}

#[test]
fn a_miss_is_a_dependency_unless_the_computation_fills_it() {
    let store = temporary(MB);
    let cache = store.cache();
    let changes: [&dyn Fn(); 5] = [
        &|| assert!(!cache.delete(b"k").unwrap()),
        &|| assert_eq!(cache.delete_prefix(b"k").unwrap(), 0),
        &|| {
            assert!(
                cache.set_integer_at_once(b"k", 1)
                    || cache.increment(b"k", 1, Expiry::Never).is_ok()
            )
        },
        &|| set(&store, "k", "1"),
        &|| drop(remember_as(Tracking::Reads, (&store, None), "k", |_| b"1".to_vec())),
    ];
    for change in changes {
        remember_outer(&store, |frame| assert_eq!(read(&store, frame, "k"), None));
        change();
        assert!(!has(&store, "outer"));
        cache.touch(b"k", Expiry::InMs(0)).unwrap();
        assert!(!has(&store, "outer"));
    }
    remember_outer(&store, |frame| {
        assert_eq!([read(&store, frame, "outer"), read(&store, frame, "k")], [None, None]);
        cache.within(Some(frame)).set(b"k", &b"1"[..], tagged(&["t"])).unwrap();
    });
    invalidate(&store, "t");
    assert!(!has(&store, "outer"));
}

#[test]
fn an_outer_value_ends_with_an_inner_one() {
    let store = temporary(MB);
    let cache = store.cache();
    cache.set(b"k", &b"1"[..], Expiry::InMs(60_000)).unwrap();
    remember_outer(&store, |frame| drop(read(&store, frame, "k")));
    let expires_at_ms = cache.info(b"k").unwrap().unwrap().expires_at_ms.unwrap();
    assert!(!cache.at(expires_at_ms).has(b"outer").unwrap());

    cache.delete(b"k").unwrap();
    remember_as(Tracking::Reads, (&store, None), "outer", |outer| {
        remember_as(Tracking::Reads, (&store, Some(outer)), "k", |_| {
            cache.delete(b"k").unwrap();
            b"outdated".to_vec()
        })
    });
    assert!(!has(&store, "outer"));
}

#[test]
fn an_entry_counts_when_it_is_deleted_with_what_it_rests_on() {
    let store = temporary(MB);
    set(&store, "part", "v");
    remember_outer(&store, |frame| drop(read(&store, frame, "part")));
    assert_eq!(store.cache().delete_many(&["outer".into(), "part".into()]).unwrap(), 2);
}

#[test]
fn an_invalidated_value_is_never_served_stale() {
    let store = temporary(MB);
    let options = WriteOptions { expiry: Expiry::InMs(60_000), stale_ms: 60_000, ..tagged(&["t"]) };
    store.cache().set(b"k", &b"old"[..], options).unwrap();
    let later = store.cache().at(store.cache().info(b"k").unwrap().unwrap().expires_at_ms.unwrap());
    let attempt = || later.attempt(b"k", Owner::unique()).accept_stale(60_000);
    let mut buffer = Buffer::new();
    let Begin::Yours(_lease) = attempt().begin(&mut buffer).unwrap() else { panic!("not ours") };
    assert!(matches!(attempt().begin(&mut buffer).unwrap(), Begin::Stale(_)));
    invalidate(&store, "t");
    assert!(matches!(attempt().begin(&mut buffer).unwrap(), Begin::Wait));
}

#[test]
fn every_change_to_a_list_ends_what_was_computed_from_it() {
    let store = temporary(4 * MB);
    let (lists, record) = (store.lists(), from_json(b"{}").unwrap());
    let create = || drop(lists.create(b"l", &ListOptions::default()).unwrap().finish().unwrap());
    let push =
        || assert!(lists.open(b"l").unwrap().unwrap().push(&record, &mut Writer::new()).is_ok());
    let changes: [&dyn Fn(); 5] =
        [&create, &push, &push, &create, &|| assert!(lists.delete(b"l").unwrap())];
    for change in changes {
        remember_outer(&store, |frame| drop(lists.within(Some(frame)).open(b"l").unwrap()));
        set(&store, "l", "another keyspace");
        assert!(has(&store, "outer"));
        change();
        assert!(!has(&store, "outer"));
    }
}

#[test]
fn a_frame_of_tags_ignores_reads_and_any_frame_ignores_other_stores() {
    let (store, other) = (temporary(MB), temporary(MB));
    set_tagged(&store, "inner", b"1", "t");
    set_tagged(&other, "inner", b"1", "u");
    remember_as(Tracking::Tags, (&store, None), "outer", |frame| {
        [read(&store, frame, "inner").unwrap(), read(&other, frame, "inner").unwrap()].concat()
    });
    set(&store, "inner", "2");
    invalidate(&other, "u");
    assert!(has(&store, "outer"));
    invalidate(&store, "t");
    assert!(!has(&store, "outer"));
}

/// As in an event loop, where each computation begins before the last has ended.
#[test]
fn frames_that_have_ended_are_not_kept_by_later_ones() {
    let store = temporary(MB);
    remember_outer(&store, |outer| {
        let mut frame = outer.clone();
        for _ in 0..5000 {
            frame = Frame::open(&store, Tracking::Reads, Some(&frame)).unwrap();
        }
        frame.add_tags(["t"]).unwrap();
        // A chain of them would overflow this stack.
        let ending = std::thread::Builder::new().stack_size(128 << 10).spawn(|| drop(frame));
        ending.unwrap().join().unwrap();
    });
    invalidate(&store, "t");
    assert!(!has(&store, "outer"));
}

/// Fragment `n` is made of the leaf `n`, its own tag, and fragments with higher numbers.
struct Site<'a> {
    store: &'a Store,
    parts: Vec<Vec<usize>>,
    /// What each tag stands for in the database.
    rows: Vec<Cell<u8>>,
    computed: Cell<usize>,
}

impl Site<'_> {
    fn render(&self, number: usize, outer: Option<&Frame>) -> Vec<u8> {
        remember_as(Tracking::Reads, (self.store, outer), &format!("fragment {number}"), |frame| {
            self.computed.set(self.computed.get() + 1);
            frame.add_tags([number.to_string()]).unwrap();
            let leaf = read(self.store, frame, &format!("leaf {number}"));
            self.compose(number, leaf, |part| self.render(part, Some(frame)))
        })
    }

    fn expected(&self, number: usize, leaves: &HashMap<usize, Vec<u8>>) -> Vec<u8> {
        self.compose(number, leaves.get(&number).cloned(), |part| self.expected(part, leaves))
    }

    fn compose(
        &self,
        number: usize,
        leaf: Option<Vec<u8>>,
        part: impl Fn(usize) -> Vec<u8>,
    ) -> Vec<u8> {
        let parts = self.parts[number].iter().flat_map(|&number| part(number));
        parts.chain(leaf.unwrap_or_default()).chain([self.rows[number].get()]).collect()
    }

    fn reach(&self, number: usize) -> HashSet<usize> {
        self.parts[number].iter().flat_map(|&part| self.reach(part)).chain([number]).collect()
    }
}

#[test]
fn nested_fragments_are_computed_exactly_when_a_part_has_changed() {
    const FRAGMENTS: usize = 12;
    for seed in 0..20 {
        let (store, mut rng) = (temporary(8 * MB), fastrand::Rng::with_seed(seed));
        let parts =
            (0..FRAGMENTS).map(|n| (n + 1..FRAGMENTS).filter(|_| rng.u8(..4) == 0).collect());
        let (parts, rows) = (parts.collect(), vec![Cell::new(0); FRAGMENTS]);
        let site = Site { store: &store, parts, rows, computed: Cell::new(0) };
        let (mut leaves, mut cached) = (HashMap::new(), HashSet::new());
        for step in 0..300 {
            let number = rng.usize(..FRAGMENTS);
            let leaf = format!("leaf {number}");
            match rng.u8(..8) {
                0 => set(&store, leaf, leaves.entry(number).insert_entry(vec![step as u8]).get()),
                1 => assert_eq!(
                    store.cache().delete(leaf.as_bytes()).unwrap(),
                    leaves.remove(&number).is_some()
                ),
                2 => {
                    site.rows[number].set(step as u8);
                    invalidate(&store, &number.to_string());
                }
                3 => drop(store.cache().delete(format!("fragment {number}").as_bytes())),
                _ => {
                    assert_eq!(site.render(number, None), site.expected(number, &leaves));
                    let needed = site.reach(number);
                    assert_eq!(
                        site.computed.take(),
                        needed.difference(&cached).count(),
                        "seed {seed}"
                    );
                    cached.extend(needed);
                    continue;
                }
            }
            cached.retain(|&fragment| !site.reach(fragment).contains(&number));
        }
        assert_clean(&store);
    }
}

/// The "database" is a counter in another store. Once `invalidate` has returned, nobody may be
/// served a value from before the change.
#[test]
fn no_invalidation_is_lost_among_racing_processes() {
    let (store, database) = (temporary(MB), temporary(MB));
    let figure = |key: &[u8]| database.cache().get_integer(key).unwrap().unwrap_or(0);
    let render = |is_named_first: bool| {
        let page = remember_as(Tracking::Reads, (&store, None), "page", |outer| {
            remember_as(Tracking::Reads, (&store, Some(outer)), "row", |frame| {
                frame.add_tags(is_named_first.then_some("t")).unwrap();
                let row = figure(b"row");
                std::thread::yield_now();
                frame.add_tags(["t"]).unwrap();
                Head::integer(row).as_bytes().to_vec()
            })
        });
        as_integer(&page).unwrap()
    };
    let readers = [true, false].map(|is_named_first| {
        Child::spawn(|| {
            for number in (0..).take_while(|_| figure(b"done") == 0) {
                let announced = figure(b"announced");
                assert!(render(is_named_first) >= announced);
                set(&store, number.to_string(), [0; 2000]);
            }
        })
    });
    for row in 1..=3000 {
        database.cache().increment(b"row", 1, Expiry::Never).unwrap();
        invalidate(&store, "t");
        database.cache().increment(b"announced", 1, Expiry::Never).unwrap();
        assert_eq!(render(true), row);
    }
    database.cache().increment(b"done", 1, Expiry::Never).unwrap();
    readers.into_iter().for_each(Child::join);
    assert_clean(&store);
}
