//! Lists shared by several processes, some of which are killed.

use crate::support::{
    Child, MB, assert_clean, assert_nothing_leaked, named, temporary, wait_until,
};
use crate::{by_id, json, numbered, push, rows, try_create};
use larder::lists::{List, ListOptions, Load, Query};
use larder::value::{Writer, from_slice};
use larder::{Expiry, Owner, Store};
use std::time::Duration;

const RECORDS: usize = 600;

/// Every record of a version has the same `version`, and each has `a + b == 0`.
fn replace(store: &Store, version: usize) -> List {
    let records =
        numbered(RECORDS, |id| format!(r#"{{"id":{id},"version":{version},"a":0,"b":0}}"#));
    try_create(store, &ListOptions { chunk_size: Some(50), ..by_id() }, &records).unwrap()
}

fn edit(list: &List, step: usize) {
    let changes = json(&format!(r#"{{"a":{step},"b":-{step}}}"#));
    assert!(list.update(&json(&(step * 7 % RECORDS).to_string()), &changes).unwrap());
}

#[derive(serde::Deserialize, Debug)]
struct Record {
    id: usize,
    version: usize,
    a: i64,
    b: i64,
}

fn assert_one_version(records: &[Record]) {
    assert!(records.iter().map(|record| record.id).eq(0..RECORDS));
    assert!(
        records
            .iter()
            .all(|record| record.version == records[0].version && record.a + record.b == 0)
    );
}

/// Gives the version that it saw.
fn assert_consistent(list: &List) -> usize {
    let mut writer = Writer::new();
    let page = list.page(&Query::new(), &[b"version"], &mut writer).unwrap();
    let (records, total, facets): (Vec<Record>, usize, Vec<Vec<[usize; 2]>>) =
        from_slice(page).unwrap();
    assert_one_version(&records);
    assert_eq!((total, facets), (RECORDS, vec![vec![[records[0].version, RECORDS]]]));
    records[0].version
}

#[test]
fn queries_see_one_version_while_others_edit_and_replace() {
    let store = temporary(32 * MB);
    let list = replace(&store, 0);
    let editor = Child::spawn(|| (1..usize::MAX).for_each(|step| edit(&list, step)));
    let replacer = Child::spawn(|| {
        for version in 1.. {
            replace(&store, version);
            std::thread::sleep(Duration::from_millis(3));
        }
    });
    wait_until("many versions have passed", || assert_consistent(&list) > 100);

    let (mut cursor, mut writer) = (list.cursor(&Query::new()).unwrap(), Writer::new());
    let mut records: Vec<Record> = Vec::new();
    while let Some(batch) = cursor.next(&mut writer).unwrap() {
        records.extend(from_slice::<Vec<Record>>(batch).unwrap());
        let version = assert_consistent(&list);
        wait_until("it is replaced again", || assert_consistent(&list) > version);
    }
    assert_one_version(&records);
    editor.kill();
    replacer.kill();
    assert_clean(&store);
}

#[test]
fn two_processes_push_ten_thousand_records_each() {
    let store = temporary(32 * MB);
    let list = try_create(&store, &by_id(), r#"[{"id":-1}]"#).unwrap();
    let pusher = |first: usize| {
        Child::spawn(|| {
            (first..20_000)
                .step_by(2)
                .for_each(|id| drop(push(&list, &format!(r#"{{"id":{id}}}"#)).unwrap()))
        })
    };
    [pusher(0), pusher(1)].into_iter().for_each(Child::join);
    assert_eq!(list.len().unwrap(), 20_001);
    assert_eq!(
        rows(&list, r#"{"orderBy":["id"],"offset":1}"#),
        numbered(20_000, |id| format!(r#"{{"id":{id}}}"#))
    );
    assert!((0..20_000).all(|id| list.has(&json(&id.to_string())).unwrap()));
}

#[test]
fn a_killed_creator_or_editor_leaves_a_whole_version_and_no_leak() {
    let (store, mut rng) = (temporary(16 * MB), fastrand::Rng::with_seed(4));
    let list = replace(&store, 0);
    for round in 0..200 {
        let child = Child::spawn(|| {
            for step in 1.. {
                if round % 2 == 0 { drop(replace(&store, step)) } else { edit(&list, step) }
            }
        });
        std::thread::sleep(Duration::from_micros(rng.u64(..5000)));
        child.kill();
        assert_consistent(&list);
        edit(&list, round + 1);
    }
    assert!(list.delete().unwrap());
    assert_nothing_leaked(&store);
}

#[test]
fn one_of_sixteen_loads_an_expired_list_while_the_others_query_the_old_one() {
    let store = temporary(16 * MB);
    let count =
        |name: &str, by| store.cache().increment(name.as_bytes(), by, Expiry::Never).unwrap();
    let remember = |expiry, load: &dyn Fn() -> &'static str| {
        let options = ListOptions { expiry, stale_ms: 600_000, ..ListOptions::default() };
        let mut loader = store.lists().remember(b"list", &options, Owner::unique());
        loop {
            match loader.begin().unwrap() {
                Load::Ready(list) => break rows(&list, "{}"),
                Load::Wait => loader.wait(),
                Load::Yours(mut builder) => {
                    builder.push(&json(load())).unwrap();
                    break rows(&builder.finish().unwrap(), "{}");
                }
            }
        }
    };
    assert_eq!(remember(Expiry::InMs(20), &|| "1"), "[1]");
    wait_until("it expires", || store.lists().open(b"list").unwrap().is_none());
    let load = || {
        count("loads", 1);
        wait_until("the others have been served", || count("[1]", 0) == 15);
        "2"
    };
    let children =
        [(); 16].map(|()| Child::spawn(|| _ = count(&remember(Expiry::Never, &load), 1)));
    children.into_iter().for_each(Child::join);
    assert_eq!([count("loads", 0), count("[1]", 0), count("[2]", 0)], [1, 15, 1]);
    assert_eq!(remember(Expiry::Never, &|| "3"), "[2]");
}

#[test]
fn a_list_survives_an_unlinked_store_file() {
    let (settings, _directory) = named(16 * MB);
    let store = Store::open(&settings).unwrap();
    let list = replace(&store, 7);
    std::fs::remove_file(store.path().unwrap()).unwrap();
    wait_until("the store has a file again", || {
        assert_consistent(&list) == 7 && store.path().unwrap().exists()
    });
    Child::spawn(|| {
        edit(&Store::open(&settings).unwrap().lists().open(b"list").unwrap().unwrap(), 1)
    })
    .join();
    assert_eq!(rows(&list, r#"{"where":[["a","=",1]],"select":["id"]}"#), r#"[{"id":7}]"#);
}
