//! Rust values and JSON, into the encoding and back.

use larder::value::{self, Key, Language, MAX_DEPTH, StringKind, Writer};
use larder::{ErrorKind, Expiry, Settings, Store};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Stock {
    Gone,
    Left(u32),
    Between(u8, u8),
    Due { days: i16 },
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Product {
    title: String,
    price: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<char>,
    stock: Vec<Stock>,
    sizes: BTreeMap<u16, bool>,
}

fn written(write: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut writer = Writer::new();
    write(&mut writer);
    writer.finish().unwrap().to_vec()
}

fn round_trip(json: &str) -> String {
    value::to_json(&value::from_json(json.as_bytes()).unwrap()).unwrap()
}

fn refusal(json: &str) -> String {
    value::from_json(json.as_bytes()).unwrap_err().to_string()
}

#[test]
fn rust_values_take_the_forms_of_serde_json() {
    let product = Product {
        title: "Caffè".into(),
        price: 2.0,
        note: Some('é'),
        stock: vec![Stock::Gone, Stock::Left(3), Stock::Between(1, 2), Stock::Due { days: -1 }],
        sizes: [(38, true), (40, false)].into(),
    };
    let products = vec![product, Product::default()];
    let (encoded, json) = (value::to_vec(&products).unwrap(), serde_json::to_string(&products));
    assert_eq!(value::to_json(&encoded).unwrap(), *json.as_ref().unwrap());
    for encoded in [encoded, value::from_json(json.unwrap().as_bytes()).unwrap()] {
        assert_eq!(value::from_slice::<Vec<Product>>(&encoded).unwrap(), products);
    }
}

#[test]
fn rows_store_their_keys_once() {
    let rows: Vec<_> = (0..100).map(|_| Product::default()).collect();
    let json = serde_json::to_vec(&rows).unwrap();
    for encoded in [value::to_vec(&rows).unwrap(), value::from_json(&json).unwrap()] {
        assert_eq!(encoded.windows(5).filter(|bytes| bytes == b"title").count(), 1);
    }
}

#[test]
fn php_arrays_suit_rust_maps() {
    let empty = value::from_json(b"[]").unwrap();
    assert_eq!(value::from_slice::<Product>(&empty).unwrap(), Product::default());
    let list = value::from_json(b"[7]").unwrap();
    assert_eq!(value::from_slice::<BTreeMap<String, u8>>(&list).unwrap(), [("0".into(), 7)].into());
}

#[test]
fn json_comes_back_as_it_went_in() {
    let deepest = "[".repeat(MAX_DEPTH) + &"]".repeat(MAX_DEPTH);
    for json in [
        r#"{"z":1,"a":1.0,"m":[null,true,"007",{},[]],"":-0.0}"#,
        "[9223372036854775807,-9223372036854775808,0.1,5e-324,2.2250738585072014e-308]",
        r#"[1e+30,"\"99999999999999999999","\\",true]"#,
        &deepest,
    ] {
        assert_eq!(round_trip(json), json);
    }
}

#[test]
fn json_that_would_change_is_refused() {
    for integer in ["9223372036854775808", "-9223372036854775809", "123456789012345678901234567"] {
        assert!(refusal(&format!(r#"["\\",{integer}]"#)).contains(&format!("integer {integer}")));
    }
    assert!(refusal(r#"{"a":1,"b":2,"a":3}"#).contains(r#""a" occurs twice"#));
    let many: String = (0..200).map(|n| format!(r#""k{n}":0,"#)).collect();
    assert!(refusal(&format!(r#"{{{many}"k7":1}}"#)).contains(r#""k7" occurs twice"#));
    assert!(refusal(&"[".repeat(100_000)).contains("512 levels"));
    assert!(refusal("1 2").contains("line 1 column 3"));
    assert!(refusal("1e999").contains("out of range"));
    assert!(value::to_vec(&u64::MAX).unwrap_err().to_string().contains("64 signed bits"));
}

#[test]
fn what_json_cannot_hold_is_named() {
    let no_keys: [Key; 0] = [];
    for (encoded, cause) in [
        (written(|writer| writer.float(f64::NAN)), "NaN"),
        (written(|writer| writer.float(f64::INFINITY)), "inf"),
        (written(|writer| writer.string(StringKind::Unlabelled, b"\xff")), "binary string"),
        (written(|writer| writer.foreign(Language::Ruby, b"x")), "only Ruby"),
        (written(|writer| _ = writer.object(b"Cart", no_keys)), "class Cart"),
        (vec![0, 0], "damaged"),
    ] {
        let mut output = b"kept".to_vec();
        let error = value::write_json(&encoded, &mut output).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(output, b"kept");
    }
}

fn random_json(random: &mut fastrand::Rng, depth: u8) -> Value {
    let len = if depth == 0 && random.bool() { random.usize(120..140) } else { random.usize(..4) };
    match random.u8(if depth == 0 { 5..7 } else { 0..7 - depth / 3 * 2 }) {
        0 => Value::Null,
        1 => json!(random.bool()),
        2 => json!(random.i64(..) >> random.u8(..64)),
        3 => json!(f64::from_bits(random.u64(..))),
        4 => json!((0..len * 20).map(|_| random.char(..)).collect::<String>()),
        5 => (0..len).map(|_| random_json(random, depth + 1)).collect(),
        _ => (0..len).map(|n| (format!("k{n}"), random_json(random, depth + 1))).collect(),
    }
}

#[test]
fn random_values_agree_with_serde_json() {
    for seed in 0..300 {
        let model = random_json(&mut fastrand::Rng::with_seed(seed), 0);
        let (json, encoded) = (model.to_string(), value::to_vec(&model).unwrap());
        assert_eq!(value::from_json(json.as_bytes()).unwrap(), encoded, "seed {seed}");
        assert_eq!(value::to_json(&encoded).unwrap(), json, "seed {seed}");
        assert_eq!(value::from_slice::<Value>(&encoded).unwrap(), model, "seed {seed}");
    }
}

#[test]
fn the_cache_takes_rust_values() {
    let store = Store::temporary(&Settings::default()).unwrap();
    let cache = store.cache();
    assert!(!cache.replace_value("k", &Stock::Gone, Expiry::Never).unwrap());
    assert!(cache.add_value("k", &Stock::Left(2), Expiry::Never).unwrap());
    assert!(cache.compare_and_swap_value("k", &Stock::Left(2), &Stock::Left(1)).unwrap());
    let unencodable = BTreeMap::from([((1, 2), 3)]);
    assert!(cache.set_value("k", &unencodable, Expiry::Never).is_err());
    assert_eq!(cache.get_value("k").unwrap(), Some(Stock::Left(1)));
    assert_eq!(cache.get_value::<bool>("k").unwrap_err().kind(), ErrorKind::Value);

    cache
        .set(b"k", &written(|writer| writer.foreign(Language::Php, b"N;")), Expiry::Never)
        .unwrap();
    assert_eq!(cache.get_value::<Value>("k").unwrap(), None);
}
