//! Creating, editing and dropping lists.

use crate::support::{MB, assert_clean, assert_nothing_leaked, get, set, temporary, wait_until};
use crate::tree::Tree;
use crate::{assert_refused, by_id, create, find, json, numbered, push, rows, try_create};
use larder::lists::{ListOptions, Query};
use larder::value::{Key, Language, StandIn, StringKind, Writer, to_json};
use larder::{ErrorKind, Expiry};

#[test]
fn records_come_back_as_they_went_in() {
    let records = r#"[{"b":null,"a":1.0},{"a":1,"b":[]},7,"x",[1,{"k":{}}],{},null,{"a":{"b":-0.0},"a.b":2}]"#;
    assert_eq!(rows(&create(&ListOptions::default(), records), "{}"), records);
    assert_eq!(rows(&create(&by_id(), "[]"), r#"{"where":[["a","=",1]],"orderBy":["a"]}"#), "[]");
}

#[test]
fn ids_are_kept_as_given_across_chunks_and_compare_as_equals_does() {
    let options = ListOptions { chunk_size: Some(2), ..by_id() };
    let list =
        create(&options, r#"[{"id":30},{"id":"007"},{"id":"7"},{"id":-1},{"id":"x"},{"id":2.5}]"#);
    assert_eq!(list.info().unwrap().chunks, 3);
    for (id, found) in [
        (r#""30""#, "30"),
        ("30.0", "30"),
        ("7", r#""7""#),
        (r#""007""#, r#""007""#),
        (r#""2.50""#, "2.5"),
    ] {
        assert_eq!(find(&list, id), Some(format!(r#"{{"id":{found}}}"#)));
    }
    for id in ["0", r#""07""#, r#""X""#, "null", "[]"] {
        assert_eq!(find(&list, id), None);
    }
    let nested = ListOptions { id: Some("keys.0".into()), ..ListOptions::default() };
    assert!(find(&create(&nested, r#"[{"keys":[5]}]"#), "5").is_some());
}

#[test]
fn a_record_that_spells_its_id_path_twice_has_the_id_that_queries_see() {
    let options = ListOptions { id: Some("a.0".into()), ..ListOptions::default() };
    for record in [r#"{"a":[1],"a.0":2}"#, r#"{"a":{"k":0,"0":1},"a.0":2}"#, r#"{"a.0":1,"a":[2]}"#]
    {
        let list = create(&options, &format!("[{record}]"));
        assert_eq!(rows(&list, r#"{"select":["a.0"]}"#), r#"[{"a.0":1}]"#);
        assert_eq!(find(&list, "1").as_deref(), Some(record));
        assert_refused(push(&list, record), "duplicate");
        assert_refused(push(&list, "{}"), r#"the field "a.0""#);
    }
}

#[test]
fn numbers_and_their_strings_are_one_id_whatever_their_size() {
    let pairs = [
        ("1e19", r#""1e19""#),
        ("-1e300", r#""-1E+300""#),
        ("1e19", r#""10000000000000000000""#),
        ("1e19", r#""10000000000000000001""#),
        ("9223372036854775808.0", r#""9223372036854775808""#),
        ("1152921504606846976", r#""1152921504606846976.5""#),
        ("-1e30", r#""-1000000000000000000000000000001""#),
        ("7", r#""7.0000000000000000000000000000""#),
        ("7", r#""7.0000000000000000000000000001""#),
        ("0.1", r#""0.1000000000000000055511151231257827""#),
    ];
    let record = |id: &str| format!(r#"{{"id":{id}}}"#);
    for (id, equal) in pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
        let both = format!("[{},{},{}]", record(id), record("3"), record(equal));
        assert_refused(
            try_create(&crate::support::temporary(8 << 20), &by_id(), &both),
            "record 3",
        );
        let pushed = create(&by_id(), "[]");
        push(&pushed, &record(id)).unwrap();
        for list in [create(&by_id(), &format!("[{}]", record(id))), pushed] {
            assert!(list.has(&json(equal)).unwrap(), "{id} {equal}");
            assert_refused(push(&list, &record(equal)), "duplicate");
            assert!(list.update(&json(equal), &json(r#"{"seen":true}"#)).unwrap());
            assert!(list.remove(&json(equal)).unwrap() && !list.has(&json(id)).unwrap());
        }
    }
    // Strings still compare by their bytes, though these all round to one float.
    let serial = |n: usize| format!(r#""8939100000000000{n:04}""#);
    let list = create(&by_id(), &numbered(3000, |n| record(&serial(n))));
    assert_eq!(find(&list, &serial(1234)), Some(record(&serial(1234))));
    assert_eq!(find(&list, &serial(3000)), None);
}

#[test]
fn without_an_id_field_ids_count_up_and_are_never_reused() {
    let list = create(&ListOptions::default(), r#"["a","b"]"#);
    assert!(list.remove(&json("1")).unwrap());
    assert_eq!(push(&list, r#""c""#).unwrap(), "2");
    assert!(list.update(&json(r#""0""#), &json(r#""z""#)).unwrap());
    assert_eq!(
        (find(&list, "1"), find(&list, "-1"), rows(&list, "{}")),
        (None, None, r#"["z","c"]"#.into())
    );
}

#[test]
fn a_bad_record_is_named_and_the_old_list_stays() {
    let store = temporary(16 * MB);
    let list = try_create(&store, &by_id(), r#"[{"id":1}]"#).unwrap();
    for (records, message) in [
        (
            r#"[{"id":5},{"id":6},{"id":"5"}]"#,
            r#"record 3: its id, "5", is a duplicate of that of record 1"#,
        ),
        (
            r#"[{"id":5},{"name":6}]"#,
            r#"record 2: its id is missing; give every record the field "id""#,
        ),
        (r#"[{"id":[5]}]"#, "record 1: its id is a list"),
        (
            &format!(r#"[{{"id":1,"deep":{}{}}}]"#, "[".repeat(64), "]".repeat(64)),
            "nested more than 64",
        ),
    ] {
        assert_refused(try_create(&store, &by_id(), records), message);
    }
    let mut builder = store.lists().create(b"list", &by_id()).unwrap();
    assert_refused(builder.push(&Tree::text(&"x".repeat(17 * MB)).encode()), "more than 16 MB");
    assert_refused(builder.finish(), "record 1");
    assert_refused(push(&list, r#"{"id":"1"}"#), "duplicate");
    assert_refused(list.update(&json("1"), &json(r#"{"id":2}"#)), "cannot change the id 1 to 2");
    assert_refused(list.update(&json("1"), &json("2")), "the record is a map");
    assert_eq!(rows(&list, "{}"), r#"[{"id":1}]"#);
}

#[test]
fn an_update_leaves_the_rest_of_a_full_chunk_and_the_expiry() {
    let record = |id: usize| format!(r#"{{"id":{id},"name":"n{id}"}}"#);
    let list = create(
        &ListOptions { expiry: Expiry::InMs(3_600_000), ..by_id() },
        &numbered(1000, record),
    );
    let expiry = list.info().unwrap().expires_at_ms;
    // Enough to rewrite the chunk and compact the list several times.
    for round in 0..400 {
        assert!(
            list.update(&json("500"), &json(&format!(r#"{{"more":{round},"name":null}}"#)))
                .unwrap()
        );
        assert!(list.update(&json(&round.to_string()), &json("[]")).unwrap());
    }
    let changed =
        |id| if id == 500 { r#"{"id":500,"name":null,"more":399}"#.into() } else { record(id) };
    assert_eq!(rows(&list, "{}"), numbered(1000, changed));
    assert!(expiry.is_some() && list.info().unwrap().expires_at_ms == expiry);
    assert!(list.info().unwrap().bytes < 200_000);
    assert!(!list.update(&json("1000"), &json("{}")).unwrap());
}

#[test]
fn a_list_used_as_a_queue_stays_small() {
    let list = create(&ListOptions { chunk_size: Some(2), ..by_id() }, "[]");
    for id in 0..5000 {
        push(&list, &format!(r#"{{"id":{id}}}"#)).unwrap();
        assert_eq!(list.remove(&json(&(id - 2).to_string())).unwrap(), id >= 2);
    }
    let info = list.info().unwrap();
    assert_eq!((rows(&list, "{}").as_str(), info.chunks), (r#"[{"id":4998},{"id":4999}]"#, 1));
    assert!(info.bytes < 100_000);
}

#[test]
fn a_list_of_two_fifths_of_the_store_can_be_edited_for_ever() {
    let (store, record) =
        (temporary(16 * MB), |id: usize| format!(r#"{{"id":{id},"text":"{id:x>200}"}}"#));
    let list = try_create(&store, &by_id(), &numbered(32_700, record)).unwrap();
    assert_eq!(list.info().unwrap().bytes * 100 / (16 * MB as u64), 42);
    for id in (0..32_700).step_by(7) {
        assert!(list.update(&json(&id.to_string()), &json(&record(id))).unwrap());
    }
    assert!(rows(&list, "{}") == numbered(32_700, record));

    list.delete().unwrap();
    let list = try_create(&store, &by_id(), &numbered(48_000, record)).unwrap();
    let edits =
        (0..48_000).try_for_each(|id| list.update(&json(&id.to_string()), &json("{}")).map(drop));
    assert_refused(edits, "needs a store of at least");
    assert_eq!(find(&list, "5"), Some(record(5)));
}

#[test]
fn headers_expiry_the_index_and_dropping() {
    let store = temporary(16 * MB);
    let options = ListOptions { headers: Some(json(r#"{"etag":"x"}"#)), ..by_id() };
    let list = try_create(&store, &options, r#"[{"id":1}]"#).unwrap();
    let other =
        store.lists().create(b"another", &ListOptions::default()).unwrap().finish().unwrap();
    let headers =
        [&list, &other].map(|list| to_json(list.headers(&mut Writer::new()).unwrap()).unwrap());
    assert_eq!(headers, [r#"{"etag":"x"}"#, "{}"]);
    let index = store.lists().index().unwrap();
    let summary: Vec<_> = index
        .iter()
        .map(|info| (&info.name[..], info.records, info.id.as_deref(), info.ttl()))
        .collect();
    assert_eq!(summary, [(&b"another"[..], 0, None, None), (b"list", 1, Some("id"), None)]);

    assert!(list.expire(Expiry::InMs(20)).unwrap() && other.delete().unwrap());
    wait_until("it expires", || store.lists().open(b"list").unwrap().is_none());
    assert_eq!(list.len().unwrap_err().kind(), ErrorKind::NotFound);
    assert_refused(push(&other, "1"), r#"the list "another" has expired or been dropped"#);
    assert_eq!(store.lists().index().unwrap(), []);
    assert_nothing_leaked(&store);
}

#[test]
fn a_list_is_never_evicted_and_one_too_large_is_refused_with_its_size() {
    let (store, record) =
        (temporary(4 * MB), |id: usize| format!(r#"{{"id":{id},"text":"{id:x>1000}"}}"#));
    let list = try_create(&store, &by_id(), &numbered(1000, record)).unwrap();
    (0..20_000).for_each(|key| set(&store, key.to_string(), [0; 1000]));
    assert!(get(&store, "19999").is_some());

    let error = try_create(&store, &by_id(), &numbered(8000, record)).err().unwrap();
    let needed = create(&by_id(), &numbered(8000, record)).info().unwrap().bytes;
    let named: u64 = error.to_string().split(' ').find_map(|word| word.parse().ok()).unwrap();
    assert!(error.kind() == ErrorKind::Full && named.abs_diff(needed) < needed / 100, "{error}");
    assert_eq!(rows(&list, "{}"), numbered(1000, record));
    assert_clean(&store);
}

#[test]
fn other_languages_get_plain_forms() {
    let (store, mut writer) = (temporary(16 * MB), Writer::new());
    let names = ["\0*\0price", "at", "day", "suit", "unit", "other"];
    writer
        .object(b"Item", names.map(|name| Key::String(StringKind::Unlabelled, name.as_bytes())))
        .unwrap();
    let instant = StandIn::Instant { seconds: 86_400, nanoseconds: 500_000_000 };
    for stand_in in [
        StandIn::Decimal(b"19.90"),
        instant,
        StandIn::Date { year: 2024, month: 2, day: 29 },
        StandIn::Integer(3),
    ] {
        writer.stand_in(stand_in);
        writer.foreign(Language::Ruby, b"own");
    }
    writer.enum_case(b"Unit", b"Metre");
    writer.foreign(Language::Ruby, b"own");
    let mut builder = store.lists().create(b"list", &ListOptions::default()).unwrap();
    builder.push(writer.finish().unwrap()).unwrap();
    let list = builder.finish().unwrap();
    assert_eq!(
        rows(
            &list,
            r#"{"where":[["price",">",19],["at","EQUALS_DATE","1970-01-02"],["day","=","2024-02-29"],["suit","=",3]]}"#
        ),
        r#"[{"price":"19.90","at":"1970-01-02T00:00:00.5Z","day":"2024-02-29","suit":3,"unit":"Metre","other":null}]"#
    );
    for query in [
        r#"{"where":[["unit","=",1]]}"#,
        r#"{"where":[["other.x","=",1]]}"#,
        r#"{"orderBy":["other"]}"#,
    ] {
        assert_refused(
            list.rows(&Query::from_json(query).unwrap(), &mut writer),
            "cannot be queried",
        );
    }
}

#[test]
fn a_shared_object_is_copied_and_one_that_contains_itself_is_refused() {
    let (store, mut writer) = (temporary(16 * MB), Writer::new());
    let key = |name: &'static str| Key::String(StringKind::Unlabelled, name.as_bytes());
    writer.list(2).unwrap();
    writer.shaped_map([key("owner")]).unwrap();
    writer.object(b"stdClass", [key("name")]).unwrap();
    writer.integer(1);
    writer.shaped_map([key("owner"), key("all")]).unwrap();
    writer.same_object(0);
    writer.list(1).unwrap();
    writer.same_object(0);
    let mut builder = store.lists().create(b"list", &ListOptions::default()).unwrap();
    builder.push_all(writer.finish().unwrap()).unwrap();
    assert_eq!(
        rows(&builder.finish().unwrap(), r#"{"where":[["owner.name","=",1]]}"#),
        r#"[{"owner":{"name":1}},{"owner":{"name":1},"all":[{"name":1}]}]"#
    );

    writer.reset(MB);
    writer.object(b"stdClass", [key("a"), key("b")]).unwrap();
    (0..2).for_each(|_| writer.same_object(0));
    let mut builder = store.lists().create(b"list", &ListOptions::default()).unwrap();
    assert_refused(builder.push(writer.finish().unwrap()), "contains itself");
}
