//! Lists that have been edited many times.

use crate::{assert_refused, by_id, create, find, json, numbered, push, rows};
use larder::lists::{ListOptions, Query};
use larder::value::{Writer, to_json};

/// A page with its total filters every chunk, and the same rows alone pass over most of them.
#[test]
fn early_pages_of_many_chunks_lose_no_row() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut fields = || {
        let mixed = ["null", "7", "7.0", r#""7""#, r#""07""#, r#""é""#, r#""E""#, "true", "[1]"];
        let (mixed, rate, any) = (mixed[rng.usize(..mixed.len())], rng.u8(..3), rng.u16(..));
        format!(r#""mixed":{mixed},"rate":{rate},"title":"t{any}","pair":[{any},{rate}]"#)
    };
    let fields: Vec<String> = (0..1000).map(|_| fields()).collect();
    let record = |id: usize| format!(r#"{{"id":{id},"day":"d{:03}",{}}}"#, id / 9, fields[id]);
    let list = create(&ListOptions { chunk_size: Some(6), ..by_id() }, &numbered(600, record));
    for (step, changes) in fields.iter().enumerate().skip(600) {
        let id = json(&rng.usize(..600).to_string());
        match step % 4 {
            0 => drop(push(&list, &record(step)).unwrap()),
            1 => drop(list.remove(&id).unwrap()),
            _ => drop(list.update(&id, &json(&format!("{{{changes}}}"))).unwrap()),
        }
    }
    let filters = ["", r#"["rate",">",0]"#, r#"["mixed","=",7]"#, r#"["id","<",4]"#];
    let paths = ["id", "day", "mixed", "rate", "title", "pair.0", "pair.1", "absent"];
    for _ in 0..400 {
        let keys = (0..rng.usize(1..4)).map(|_| {
            format!(
                r#"["{}","{}"]"#,
                paths[rng.usize(..paths.len())],
                ["ASC", "DESC"][rng.usize(..2)]
            )
        });
        let keys = keys.collect::<Vec<_>>().join(",");
        let (filter, offset, limit) = (filters[rng.usize(..4)], rng.u8(..3), rng.u8(1..10));
        let query = format!(
            r#"{{"where":[{filter}],"orderBy":[{keys}],"offset":{offset},"limit":{limit}}}"#
        );
        let mut writer = Writer::new();
        let page = list.page(&Query::from_json(&query).unwrap(), &[], &mut writer).unwrap();
        let expected = to_json(page).unwrap();
        assert!(expected.starts_with(&format!("[{},", rows(&list, &query))), "{query}");
    }
}

/// Only the first maps of a segment get columns when keys keep changing, so edits move maps in and out.
#[test]
fn maps_keep_their_values_when_they_gain_or_lose_columns() {
    let record = |id: usize, keys: usize| {
        let key = |key| format!(r#""k{id}_{key}":{{"name":"Città {id}","n":{key},"x":0.5}}"#);
        format!(r#"{{"id":{id},"by":{{{}}}}}"#, (0..keys).map(key).collect::<Vec<_>>().join(","))
    };
    let mut records: Vec<String> = (0..100).map(|id| record(id, 1)).collect();
    let list = create(&by_id(), &format!("[{}]", records.join(",")));
    for (ids, keys) in [(0..40, 3), (0..70, 0)] {
        for id in ids.rev() {
            records[id] = record(id, keys);
            assert!(list.update(&json(&id.to_string()), &json(&records[id])).unwrap());
            assert_eq!(rows(&list, "{}"), format!("[{}]", records.join(",")));
        }
        for id in [70, 99] {
            let query = format!(r#"{{"where":[["by.k{id}_0.name","CONTAINS","CITTÀ"]]}}"#);
            assert_eq!(rows(&list, &query), format!("[{}]", records[id]));
        }
    }
}

#[test]
fn the_deepest_record_survives_edits_beside_it() {
    let deep = format!(r#"{{"id":0,"a":{}1{}}}"#, r#"{"a":"#.repeat(63), "}".repeat(63));
    let list = create(&by_id(), &format!("[{deep}]"));
    (1..4).for_each(|id| drop(push(&list, &format!(r#"{{"id":{id}}}"#)).unwrap()));
    assert_eq!(rows(&list, r#"{"limit":1}"#), format!("[{deep}]"));
}

#[test]
fn an_update_cannot_make_an_id_equal_to_another() {
    for (id, other, new) in [(r#""7""#, r#""007""#, "7"), (r#""1""#, r#""1.0""#, "1.0")] {
        let list = create(&by_id(), &format!(r#"[{{"id":{id}}},{{"id":{other}}}]"#));
        let update = |new: &str| list.update(&json(id), &json(&format!(r#"{{"id":{new}}}"#)));
        assert_refused(update(new), "cannot change the id");
        assert_eq!(find(&list, other), Some(format!(r#"{{"id":{other}}}"#)));
        assert!(update(id).unwrap());
        assert!(list.remove(&json(other)).unwrap() && update(new).unwrap());
    }
}
