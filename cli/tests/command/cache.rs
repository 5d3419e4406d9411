use crate::support::{LARDER, Ran, Shop};
use larder::Expiry;
use larder::value::{Head, Language};
use serde_json::json;

#[test]
fn strings_come_back_byte_for_byte() {
    let shop = Shop::new();
    let all_bytes: Vec<u8> = (0..=255).collect();
    assert_eq!(shop.feed(&["set", "k"], &all_bytes).text(), "");
    assert_eq!(shop.run(&["get", "k"]).stdout, all_bytes);
    shop.run(&["get", "k", "--json"]).fails(3, "binary string");
    shop.run(&["set", "k", "-007"]).text();
    assert_eq!(shop.run(&["get", "k", "--json"]).text(), "\"-007\"\n");
    assert_eq!(shop.store.stats().unwrap().hits, 0);
}

#[test]
fn json_keeps_order_and_types() {
    let (shop, value) = (Shop::new(), r#"{"z":1,"a":[1.0,null]}"#);
    assert_eq!(shop.run(&["--json", "set", "k", value]).json(), json!({ "stored": true }));
    shop.run(&["set", "k", "hello", "--json"]).fails(3, "invalid JSON");
    assert_eq!(shop.run(&["get", "k"]).text().trim_end(), value);
}

#[test]
fn a_no_has_status_1() {
    let shop = Shop::new();
    shop.run(&["get", "k"]).fails(1, "there is no key k");
    shop.run(&["delete", "k"]).fails(1, "there is no key k");
    shop.run(&["set", "k", "1", "--if-present"]).fails(1, "there is no key k");
    shop.run(&["set", "k", "2", "--if-absent"]).text();
    shop.run(&["set", "k", "3", "--if-absent"]).fails(1, "has a value");
    assert_eq!(shop.run(&["get", "k"]).text(), "2");
    assert_eq!(shop.run(&["delete", "k", "other"]).text(), "Deleted 1 entry.\n");

    let marshalled = Head::foreign(Language::Ruby, 0);
    shop.store.cache().set(b"k", marshalled.as_bytes(), Expiry::Never).unwrap();
    shop.run(&["get", "k"]).fails(1, "only Ruby can read");
}

#[test]
fn endless_input_is_refused() {
    let shop = Shop::new();
    shop.run(&["set", "k", "old"]).text();
    for arguments in [&["set", "k"][..], &["set", "k", "--json"]] {
        let mut command = shop.program(LARDER);
        command.args(arguments).stdin(std::fs::File::open("/dev/zero").unwrap());
        Ran::of(&mut command).fails(3, "`size`");
        shop.run(&["get", "k"]).fails(1, "no key");
    }
}

#[test]
fn keys_with_long_common_starts_are_sorted_by_their_bytes() {
    let shop = Shop::new();
    let ends = ["", "\0", "\0\0", "a", "a\0", "aé", "b", "bbbbbbbb", "é"];
    let with_start = |len| ends.map(|end| "a".repeat(len) + end);
    let keys: std::collections::BTreeSet<_> = (0..40).flat_map(with_start).collect();
    for key in &keys {
        shop.store.cache().set(key.as_bytes(), key.as_bytes(), Expiry::Never).unwrap();
    }
    assert_eq!(shop.run(&["keys", "--json"]).json(), json!(keys));
    let described = shop.run(&["keys", "--long", "--json"]).json();
    for (row, key) in keys.iter().enumerate() {
        let info = shop.store.cache().info(key.as_bytes()).unwrap().unwrap();
        assert_eq!(described[row]["size"], info.size);
    }
}

#[test]
fn keys_are_sorted_and_described() {
    let shop = Shop::new();
    shop.run(&["set", "b:2", "v", "--ttl", "120M"]).text();
    shop.run(&["set", "b:1", "v"]).text();
    shop.store.cache().set_value(b"a\xff", "v", Expiry::Never).unwrap();
    assert_eq!(shop.run(&["keys"]).text(), "$'a\\xff'\nb:1\nb:2\n");
    assert_eq!(shop.run(&["keys", "b", "-0"]).text(), "b:1\0b:2\0");
    assert_eq!(shop.run(&["keys", "--json"]).json(), json!([[97, 255], "b:1", "b:2"]));
    assert!(shop.run(&["keys", "--long"]).text().ends_with("  in 2 hours\n"));
    assert_eq!(shop.run(&["keys", "b", "-l", "--json"]).json()[0]["expires_at_ms"], json!(null));
    for ttl in ["0", "soon", "NaN"] {
        shop.run(&["set", "k", "v", "--ttl", ttl]).fails(2, "above zero");
    }
}

#[test]
fn clear_keeps_to_its_prefix_and_release() {
    let shop = Shop::new();
    for key in ["a:1", "a:2", "b"] {
        shop.run(&["set", key, "v"]).text();
    }
    shop.run(&["set", "a:3", "v", "--release", "42"]).text();
    shop.run(&["clear", "--prefix", ""]).fails(2, "--prefix is empty");
    assert_eq!(shop.run(&["clear", "--expired", "--json"]).json(), json!({ "deleted": 0 }));
    assert_eq!(shop.run(&["clear", "--prefix", "a:"]).text(), "Deleted 2 entries.\n");
    assert!(shop.run(&["clear"]).text().contains("another --release"));
    assert_eq!(shop.run(&["keys", "--release", "42"]).text(), "a:3\n");
}

#[test]
fn a_tag_invalidates_its_entries() {
    let shop = Shop::new();
    shop.run(&["set", "a", "1", "--tag", "x", "--tag", "y"]).text();
    shop.run(&["set", "b", "1", "--tag", "x"]).text();
    assert_eq!(shop.run(&["invalidate", "y", "z"]).text(), "Invalidated 2 tags.\n");
    shop.run(&["get", "a"]).fails(1, "there is no key a");
    assert_eq!(shop.run(&["get", "b"]).text(), "1");
    assert_eq!(shop.run(&["invalidate", "x", "--json"]).json(), json!({ "invalidated": 1 }));
    shop.run(&["get", "b"]).fails(1, "there is no key b");
}
