use crate::support::{Running, Shop};
use larder::{Buffer, Expiry};
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

fn with_a_list() -> Shop {
    let shop = Shop::new();
    shop.feed(&["list", "import", "places", "-"], r#"[{"a": 1}, {"a": 2}]"#).text();
    shop
}

fn records(shop: &Shop) -> String {
    shop.run(&["list", "query", "places", "--count"]).text()
}

#[test]
fn a_snapshot_goes_through_a_private_file_or_a_pipe() {
    let (shop, other) = (with_a_list(), Shop::new());
    shop.run(&["set", "greeting", "hello"]).text();
    let file = shop.file("shop.snapshot", "an earlier one, which all may read");
    let abandoned = shop.file(".larder-saving-1", "a killed save's");
    assert!(
        shop.run(&["save", "shop.snapshot"]).text().starts_with("Saved 1 list to shop.snapshot")
    );
    assert_eq!((file.metadata().unwrap().mode() & 0o777, abandoned.exists()), (0o600, false));

    assert_eq!(other.run(&["load", file.to_str().unwrap(), "--json"]).json()["lists"], 1);
    assert_eq!(records(&other), "2\n");
    other.run(&["get", "greeting"]).fails(1, "no key");
    let piped = shop.run(&["save", "-", "--cache"]).stdout;
    assert!(
        other
            .feed(&["load", "-"], piped)
            .text()
            .starts_with("Loaded a snapshot of 1 list, 1 cache entry,")
    );
    assert_eq!(other.run(&["get", "greeting"]).text(), "hello");
}

#[test]
fn mistakes_in_saving_and_loading_are_named_and_harm_nothing() {
    let shop = with_a_list();
    symlink("elsewhere", shop.folder.path().join("link")).unwrap();
    shop.run(&["save", "link"]).fails(3, "not a regular file");
    shop.run(&["save", "."]).fails(3, "not a regular file");
    shop.run(&["save", "larder-shop"]).fails(3, "is a store");
    shop.run(&["save", "missing/file"]).fails(3, "cannot write missing/file");
    shop.run(&["load", "missing"]).fails(3, "cannot read missing");
    shop.run(&["load", "input"]).fails(3, "not a snapshot");

    shop.run(&["save", "good"]).text();
    assert!(shop.run(&["load", "good", "--once"]).text().starts_with("Loaded nothing"));
    let path = shop.folder.path().join("good");
    Shop::new().run(&["save", path.to_str().unwrap()]).fails(3, "neither saved nor loaded");
    shop.run(&["load", "good", "--store", "shpo"]).fails(3, "the stores there are shop");
    let good = fs::read(shop.folder.path().join("good")).unwrap();
    shop.feed(&["load", "-"], &good[..good.len() - 1]).fails(3, "cut short");
    assert_eq!(records(&shop), "2\n");
}

#[test]
fn resize_takes_its_size_either_way() {
    let shop = with_a_list();
    assert!(shop.run(&["resize", "32M"]).text().starts_with("Resized shop to 32.00 MiB"));
    assert_eq!(shop.run(&["resize", "--size", "8M", "--json"]).json()["size"], 8 << 20);
    shop.run(&["resize"]).fails(2, "give the new size");
    shop.run(&["resize", "lots"]).fails(2, "`size` cannot be");
    assert_eq!((shop.store.stats().unwrap().size, records(&shop)), (8 << 20, "2\n".into()));
}

#[test]
fn prometheus_gets_each_figure_once_with_its_type_and_help() {
    let shop = Shop::new();
    shop.store.cache().has(b"missing").unwrap();
    let text = shop.run(&["stats", "--prometheus"]).text();
    let (lines, mut names): (Vec<_>, Vec<_>) = (text.lines().collect(), Vec::new());
    for metric in lines.chunks(3) {
        let (name, value) = metric[2].split_once(r#"{store="shop"} "#).unwrap();
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        assert!(metric[0].starts_with(&format!("# HELP {name} ")) && value.parse::<u64>().is_ok());
        assert!(
            metric[1] == format!("# TYPE {name} {kind}") && !names.contains(&name),
            "{metric:?}"
        );
        names.push(name);
    }
    for (name, value) in [("misses_total", 1), ("size_bytes", 16 << 20), ("processes", 1)] {
        assert!(
            lines.contains(&format!(r#"larder_{name}{{store="shop"}} {value}"#).as_str()),
            "{name}"
        );
    }
}

#[test]
fn watching_shows_rates_and_follows_a_resize() {
    let shop = Shop::new();
    shop.store.cache().has(b"a miss before the watch began").unwrap();
    let mut watch = Running::start(&shop, &["stats", "--watch", "20ms"]);
    assert!(watch.line().contains("HIT RATE"));
    for _ in 0..2 {
        shop.store.cache().set_value("key", &1, Expiry::Never).unwrap();
        shop.store.cache().get(b"key", &mut Buffer::new()).unwrap();
        let line = (0..3000).map(|_| watch.line()).find(|line| line.contains('%')).unwrap();
        let cells: Vec<_> = line.split_whitespace().collect();
        assert_eq!((cells[2], cells[5]), ("100.0%", "1"), "{line}");
        shop.run(&["resize", "8M"]).text();
    }
    shop.run(&["stats", "--watch", "0"]).fails(2, "above zero");
}
