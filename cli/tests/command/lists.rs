use crate::support::Shop;
use crate::terminal::{HOSTILE, shown_safely};
use larder::value::{Key, StringKind, Writer};
use serde_json::json;

const PLACES: &str = "id,title,rate,lat,lng
1,Da Mario,4,41.9,12.5
2,東京,2,41.901,12.5
3,Chez MARIO,5,48.8,2.3
";

fn places() -> Shop {
    let shop = Shop::new();
    let said =
        shop.feed(&["list", "import", "places", "-", "--id", "id", "--ttl", "2h"], PLACES).text();
    assert!(said.ends_with("\nNumbers: id, rate, lat, lng\nText: title\n"), "{said}");
    shop
}

#[test]
fn queries() {
    let shop = places();
    for (options, printed) in [
        (
            "--select|id,title,rate",
            "id  title       rate\n1   Da Mario    4\n2   東京        2\n3   Chez MARIO  5\n",
        ),
        ("--where|rate > 3|--where|title contains mario|--order|title|--select|id", "id\n3\n1\n"),
        ("--order|rate:desc|--offset|1|--limit|1|--select|id|--json", "[{\"id\":1}]\n"),
        ("--near|lat,lng,41.902,12.5,500|--select|id", "id\n2\n1\n"),
        (r#"--query|{"where":[["id","in",[1,2]]]}|--where|rate < 3|--select|id"#, "id\n2\n"),
        ("--where|rate > 5|--json", "[]\n"),
        ("--where|rate > 3|--limit|1|--count", "2\n"),
        ("--where|id < 3|--facets|rate", "rate  count\n2     1\n4     1\n"),
        ("--sum|rate", "11\n"),
        ("--max|lat", "48.8\n"),
    ] {
        let arguments: Vec<_> =
            ["list", "query", "places"].into_iter().chain(options.split('|')).collect();
        assert_eq!(shop.run(&arguments).text(), printed, "{options}");
    }
    shop.run(&["list", "query", "places", "--where", "Rate > 3"]).fails(3, "rate");
    shop.run(&["list", "query", "places", "--where", "rate"]).fails(2, "--where");
    shop.run(&["list", "query", "places", "--near", "1,2"]).fails(2, "--near takes");
}

#[test]
fn any_column_s_name_can_be_queried() {
    let shop = Shop::new();
    shop.feed(&["list", "import", "l", "-", "--id", "no."], "No.,Avg. price\n1,2\n2,3\n").text();
    let found = shop.run(&["list", "query", "l", "--where", "'Avg. price' > 2", "--select", "No."]);
    assert_eq!(found.text(), "No.\n2\n");
}

#[test]
fn records_may_differ() {
    let shop = Shop::new();
    shop.feed(&["list", "import", "l", "-"], r#"[{"a":1.0}, {"b":{"c":[true]},"a":null}, "x"]"#)
        .text();
    let table = "a    b             value\n1.0\n     {\"c\":[true]}\n                   x\n";
    assert_eq!(shop.run(&["list", "query", "l"]).text(), table);
}

/// A record that JSON cannot hold, as the list `odd` and under the key `odd`.
pub fn with_an_odd_record() -> Shop {
    let (shop, mut writer) = (Shop::new(), Writer::new());
    writer.shaped_map([Key::String(StringKind::Utf8, b"a")]).unwrap();
    writer.list(3).unwrap();
    writer.string(StringKind::Binary, b"\xff");
    writer.float(f64::NAN);
    writer.integer(7);
    let record = writer.finish().unwrap();
    let mut list = shop.store.lists().create(b"odd", &Default::default()).unwrap();
    list.push(record).unwrap();
    list.finish().unwrap();
    shop.store.cache().set(b"odd", record, larder::Expiry::Never).unwrap();
    shop
}

pub const ODD_FIELD: &str = r#"["$'\\xff'","NaN",7]"#;

#[test]
fn what_json_cannot_hold_is_shown_to_people_and_refused_to_scripts() {
    let shop = with_an_odd_record();
    assert_eq!(shop.run(&["list", "query", "odd"]).text(), format!("a\n{ODD_FIELD}\n"));
    assert!(shown_safely(&shop, &["get", "odd"]).contains(ODD_FIELD));
    shop.run(&["list", "query", "odd", "--json"]).fails(3, "binary string");
    shop.run(&["get", "odd"]).fails(3, "binary string");
}

#[test]
fn lists_are_indexed_and_dropped_and_outlive_clear() {
    let shop = places();
    shop.run(&["clear"]).text();
    assert_eq!(shop.run(&["list", "index", "--json"]).json()[0]["records"], 3);
    assert!(shop.run(&["list", "index"]).text().ends_with("  in 2 hours\n"));
    shop.run(&["list", "query", "palces"]).fails(1, "the lists are places");
    assert_eq!(shop.run(&["list", "drop", "places"]).text(), "Dropped places.\n");
    shop.run(&["list", "drop", "places"]).fails(1, "the store has no lists");
    assert_eq!(shop.run(&["list", "index", "--json"]).json(), json!([]));
}

#[test]
fn names_and_records_do_not_act_on_a_terminal() {
    let shop = Shop::new();
    shop.file("f.json", json!([{ HOSTILE: HOSTILE, "nested": [HOSTILE] }]).to_string());
    shop.file("twice.csv", format!("id,b\n\"{HOSTILE}\",1\n\"{HOSTILE}\",2\n"));
    for arguments in [
        &["list", "import", HOSTILE, "f.json", "--id", HOSTILE][..],
        &["list", "import", HOSTILE, "twice.csv", "--id", "id"],
        &["list", "query", HOSTILE],
        &["list", "query", HOSTILE, "--json"],
        &["list", "query", HOSTILE, "--facets", HOSTILE],
        &["list", "query", "other"],
        &["list", "index"],
        &["list", "drop", HOSTILE],
    ] {
        shown_safely(&shop, arguments);
    }
}
