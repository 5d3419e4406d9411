//! A store with some of every kind of data, and the check that it is all there.

use crate::columns;
use crate::support::{assert_clean, get};
use larder::lists::{Criterion, ListOptions, Query};
use larder::structures::Reply;
use larder::value::{Writer, from_json, to_json};
use larder::{Buffer, Expiry, SaveOptions, Store, WriteOptions};

pub const EVERYTHING: SaveOptions = SaveOptions { cache: true, sessions: true };
/// The year 2200.
const LATE_MS: u64 = 7_258_118_400_000;
const LATE: Expiry = Expiry::AtMs(LATE_MS);
const VALUE: &str = r#"{"a":[null,true,-1,2.5,"città"],"rows":[{"x":1},{"x":2}]}"#;

/// A command's reply, as Redis would send it but on one line.
pub fn call(store: &Store, command: &str) -> String {
    let (mut reply, mut wire) = (Reply::new(), Vec::new());
    let words: Vec<_> = command.split(' ').map(str::as_bytes).collect();
    store.structures().call(&words, &mut reply).unwrap();
    reply.write_resp(&mut wire);
    let wire = String::from_utf8_lossy(&wire);
    let lines = wire.lines().filter(|line| !line.starts_with(['*', '$']));
    lines.map(|line| line.trim_start_matches([':', '+'])).collect::<Vec<_>>().join(" ")
}

pub fn create_list(store: &Store, name: &str, options: &ListOptions, records: &str) {
    let mut list = store.lists().create(name.as_bytes(), options).unwrap();
    list.push_all(&from_json(records.as_bytes()).unwrap()).unwrap();
    list.finish().unwrap();
}

pub fn rows(store: &Store, name: &str, query: &Query) -> Option<String> {
    let list = store.lists().open(name.as_bytes()).unwrap()?;
    Some(to_json(list.rows(query, &mut Writer::new()).unwrap()).unwrap())
}

pub fn write_session(store: &Store, id: &str, data: &[u8]) {
    let mut session = store.session(id.as_bytes()).unwrap();
    session.lock().unwrap();
    session.write(data, LATE).unwrap();
}

pub fn read_session(store: &Store, id: &str) -> Option<Vec<u8>> {
    let mut session = store.session(id.as_bytes()).unwrap();
    session.lock().unwrap();
    session.data().map(<[u8]>::to_vec)
}

fn place(id: u32) -> String {
    let (rate, day) = (f64::from(id) / 2.0, id % 9 + 1);
    format!(
        r#"{{"id":"p{id}","title":"Caffè {id}","rate":{rate:?},"at":{{"day":"2026-01-0{day}"}},"tags":[{id}]}}"#
    )
}

pub fn fill(store: &Store) {
    let options = ListOptions {
        id: Some("id".into()),
        expiry: LATE,
        headers: Some(from_json(br#"{"etag":"x"}"#).unwrap()),
        chunk_size: Some(16),
        ..ListOptions::default()
    };
    create_list(
        store,
        "places",
        &options,
        &format!("[{}]", (0..40).map(place).collect::<Vec<_>>().join(",")),
    );
    let places = store.lists().open(b"places").unwrap().unwrap();
    places.push(&from_json(place(40).as_bytes()).unwrap(), &mut Writer::new()).unwrap();
    places.remove(&from_json(br#""p3""#).unwrap()).unwrap();
    create_list(store, "scalars", &ListOptions::default(), r#"[1,"two",null]"#);
    columns::create(store);

    for command in ["SET text hello", "INCRBY number 7", "SETBIT bits 9 1", "PFADD unique a b c"] {
        call(store, command);
    }
    call(store, &format!("PEXPIREAT text {LATE_MS}"));
    // Small collections are packed, and large ones are not.
    for (size, count) in [("small", 2), ("large", 300)] {
        for n in 0..count {
            call(store, &format!("RPUSH {size}-list {n}"));
            call(store, &format!("HSET {size}-hash f{n} {n}"));
            call(store, &format!("SADD {size}-set m{n}"));
            call(store, &format!("ZADD {size}-board {n}.5 m{n}"));
        }
    }
    write_session(store, "3f9a", b"user|i:7;");

    let (cache, tags) = (store.cache(), ["catalog".into()]);
    let options = WriteOptions { tags: &tags, version: Some(b"v1"), stale_ms: 5, ..LATE.into() };
    cache.set(b"tagged\xff", &from_json(VALUE.as_bytes()).unwrap(), options).unwrap();
    cache.increment(b"counter", 41, Expiry::Never).unwrap();
    store.with_release(Some("r1")).cache().set_value("counter", "r1's", Expiry::Never).unwrap();
}

pub fn assert_has_kept_data(store: &Store) {
    let expected: Vec<_> = (0..=40).filter(|&id| id != 3).map(place).collect();
    assert_eq!(rows(store, "places", &Query::new()).unwrap(), format!("[{}]", expected.join(",")));
    let criteria = ["title contains CAFFÈ", "rate > 15", "at.day equals_date 2026-01-05"];
    let query = criteria
        .map(|text| Criterion::parse(text).unwrap())
        .into_iter()
        .fold(Query::new(), Query::filter);
    assert_eq!(
        rows(store, "places", &query.select(["id"])).unwrap(),
        r#"[{"id":"p31"},{"id":"p40"}]"#
    );
    let places = store.lists().open(b"places").unwrap().unwrap();
    assert!(places.has(&from_json(br#""p17""#).unwrap()).unwrap());
    assert_eq!(to_json(places.headers(&mut Writer::new()).unwrap()).unwrap(), r#"{"etag":"x"}"#);
    assert_eq!(places.info().unwrap().expires_at_ms, Some(LATE_MS));
    assert_eq!(rows(store, "scalars", &Query::new()).unwrap(), r#"[1,"two",null]"#);
    columns::assert_is_intact(store);

    for (command, expected) in [
        ("MGET text number", "hello 7"),
        ("PEXPIRETIME text", &LATE_MS.to_string()),
        ("TTL number", "-1"),
        ("BITPOS bits 1", "9"),
        ("PFADD unique a", "0"),
        ("PFCOUNT unique", "3"),
    ] {
        assert_eq!(call(store, command), expected, "{command}");
    }
    for (size, count) in [("small", 2), ("large", 300)] {
        let each = |text: fn(u32) -> String| (0..count).map(text).collect::<Vec<_>>().join(" ");
        let (numbers, members) = (each(|n| n.to_string()), each(|n| format!("m{n}")));
        assert_eq!(call(store, &format!("LRANGE {size}-list 0 -1")), numbers);
        assert_eq!(
            call(store, &format!("HMGET {size}-hash {}", each(|n| format!("f{n}")))),
            numbers
        );
        assert_eq!(call(store, &format!("SMISMEMBER {size}-set {members}")), each(|_| "1".into()));
        let board = call(store, &format!("ZRANGE {size}-board 0 -1 WITHSCORES"));
        assert_eq!(board, each(|n| format!("m{n} {n}.5")));
    }
    assert_clean(store);
}

pub fn assert_has_everything(store: &Store) {
    assert_has_kept_data(store);
    assert_eq!(read_session(store, "3f9a").unwrap(), b"user|i:7;");

    let (cache, mut buffer) = (store.cache(), Buffer::new());
    let entry = cache.entry(b"tagged\xff", &mut buffer).unwrap().unwrap();
    assert_eq!(to_json(entry.value).unwrap(), VALUE);
    assert_eq!((entry.version, entry.info.expires_at_ms), (Some(&b"v1"[..]), Some(LATE_MS)));
    cache.invalidate(b"catalog").unwrap();
    assert_eq!(get(store, b"tagged\xff"), None);
    assert_eq!(cache.increment(b"counter", 1, Expiry::Never).unwrap(), 42);
    let of_release = store.with_release(Some("r1")).cache().get_value::<String>("counter");
    assert_eq!(of_release.unwrap().unwrap(), "r1's");
}
