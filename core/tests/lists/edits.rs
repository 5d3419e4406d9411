//! Lists that have been edited many times.

use crate::{assert_refused, by_id, create, find, json, push, rows};
use larder::lists::ListOptions;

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

/// Records with the same fields are merged column by column, whatever each column holds.
#[test]
fn columns_keep_their_values_and_order_as_their_kinds_change() {
    let kinds: [&[&str]; 6] = [
        &["1", "2", "300", "-70000"],
        &["null"],
        &["0.5", "2.0", "null"],
        &[r#""b""#, r#""B""#, r#""é""#, r#""2""#, "2", "true", "null"],
        &["[1]", "[2]", "[]", r#""a""#],
        &[r#""2024-03-01""#, r#""2024-03-02T01:00:00+02:00""#, r#""2024-03-01T23:30:00Z""#],
    ];
    let queries = [
        "{}",
        r#"{"orderBy":["v"],"limit":30}"#,
        r#"{"orderBy":[["v","DESC"],["id","DESC"]],"limit":30}"#,
        r#"{"where":[["v","IN",[2,"b",null]]]}"#,
        r#"{"where":[["v",">","a"]]}"#,
        r#"{"where":[["v","GTE_DATE","2024-03-01T23:10:00Z"],["v","LT_DATE","2024-03-02"]]}"#,
    ];
    let (mut rng, options) =
        (fastrand::Rng::with_seed(3), ListOptions { chunk_size: Some(90), ..by_id() });
    let mut records: Vec<String> = (0..100).map(|id| format!(r#"{{"id":{id},"v":1}}"#)).collect();
    let list = create(&options, &format!("[{}]", records.join(",")));
    for _ in 0..30 {
        let values = kinds[rng.usize(..kinds.len())];
        for _ in 0..rng.usize(..150) {
            let id = rng.usize(..records.len());
            records[id] = format!(r#"{{"id":{id},"v":{}}}"#, values[rng.usize(..values.len())]);
            assert!(list.update(&json(&id.to_string()), &json(&records[id])).unwrap());
        }
        let fresh = create(&options, &format!("[{}]", records.join(",")));
        for query in queries {
            assert_eq!(rows(&list, query), rows(&fresh, query), "{query}");
        }
    }
}
