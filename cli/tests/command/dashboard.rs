//! Who the dashboard answers. `tests/browser` has what the page shows.

use crate::lists::{ODD_FIELD, with_an_odd_record};
use crate::support::{Running, Shop};
use larder::Expiry;
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::TcpStream;

struct Dashboard {
    address: String,
    token: String,
    _running: Running,
}

impl Dashboard {
    fn start(shop: &Shop, options: &[&str]) -> Self {
        let mut running = Running::start(shop, &[&["dashboard", "--port", "0"], options].concat());
        let line = running.line();
        let (address, token) = line.strip_prefix("Open http://").unwrap().split_once("/#").unwrap();
        assert!(address.starts_with("127.0.0.1:") && token.len() == 32, "{line}");
        Self { address: address.into(), token: token.into(), _running: running }
    }

    /// The status, and the rest of the response.
    fn send(&self, request: &str, host: &str, token: &str, body: &str) -> (u16, String) {
        let (mut stream, mut response) =
            (TcpStream::connect(&self.address).unwrap(), String::new());
        let headers = format!("Host: {host}\r\nAuthorization: Bearer {token}\r\nConnection: close");
        let request = format!(
            "{request} HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response)
    }

    fn ask(&self, question: Value) -> (u16, Value) {
        let (status, response) =
            self.send("POST /ask", &self.address, &self.token, &question.to_string());
        (status, serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap())
    }
}

#[test]
fn data_needs_the_token_and_a_loopback_name() {
    let shop = Shop::new();
    let (dashboard, other) = (Dashboard::start(&shop, &[]), Dashboard::start(&shop, &[]));
    let status = |host, token| dashboard.send("POST /ask", host, token, r#""stats""#).0;
    for host in ["127.0.0.1:1", "localhost", "localhost:8080", "[::1]:7450", "[::1]"] {
        assert_eq!(status(host, &dashboard.token), 200, "{host}");
    }
    for host in ["", "example.test", "localhost.example.test:7450", "localhost:1@example.test"] {
        assert_eq!(
            (status(host, &dashboard.token), dashboard.send("GET /", host, "", "").0),
            (403, 403)
        );
    }
    for token in ["", &dashboard.token[..31], &other.token] {
        assert_eq!(status("localhost", token), 401);
    }
    let (status, page) = dashboard.send("GET /", "localhost", "", "");
    assert!(status == 200 && page.contains("default-src 'none'"));
    assert!(!page.contains(&dashboard.token) && !page.contains("shop"));
    assert_eq!(dashboard.ask(json!("sessions")).0, 400);
    shop.run(&["dashboard", "--port", &dashboard.address[10..]]).fails(3, "another --port");
}

#[test]
fn it_changes_nothing_unless_it_is_writable() {
    let shop = Shop::new();
    shop.store.cache().set_value("key", "value", Expiry::Never).unwrap();
    let (dashboard, delete) =
        (Dashboard::start(&shop, &[]), json!({ "delete": { "key": b"key" } }));
    assert_eq!(dashboard.ask(delete.clone()).0, 403);
    assert_eq!(
        dashboard.ask(json!({ "value": { "of": "cache", "key": b"key" } })).1["text"],
        "value"
    );
    assert_eq!(shop.store.stats().unwrap().hits, 0);
    assert_eq!(Dashboard::start(&shop, &["--writable"]).ask(delete).1["deleted"], true);
}

#[test]
fn a_binary_string_does_not_hide_the_rest_of_a_value_or_a_page() {
    let shop = with_an_odd_record();
    let dashboard = Dashboard::start(&shop, &[]);
    let query = json!({ "query": { "list": b"odd", "criteria": [], "order": "", "offset": 0 } });
    let value = json!({ "value": { "of": "cache", "key": b"odd" } });
    for (question, field) in [(query, "page"), (value, "text")] {
        let (_, answer) = dashboard.ask(question);
        assert!(answer[field].as_str().unwrap().contains(ODD_FIELD), "{answer}");
    }
}

#[test]
fn pages_of_keys_cover_each_match_once_in_order() {
    let shop = Shop::new();
    let mut expected: Vec<_> = (0..333).map(|number| format!("user:{number}")).collect();
    for key in expected.iter().map(String::as_str).chain(["page1", "page2"]) {
        shop.store.cache().set_value(key, &1, Expiry::Never).unwrap();
    }
    let (dashboard, mut seen, mut after) = (Dashboard::start(&shop, &[]), Vec::new(), Value::Null);
    loop {
        let page = dashboard
            .ask(json!({ "keys": { "of": "cache", "containing": "er:", "after": after } }))
            .1;
        let keys = page["keys"].as_array().unwrap();
        seen.extend(keys.iter().map(|key| key["text"].as_str().unwrap().to_owned()));
        after = keys.last().unwrap()["key"].clone();
        if page["has_more"] == false {
            break;
        }
    }
    expected.sort();
    assert_eq!(seen, expected);
    let prefixes = &dashboard.ask(json!("survey")).1["usage"]["prefixes"];
    assert_eq!(
        [0, 1].map(|at| json!([prefixes[at]["text"], prefixes[at]["keys"]])),
        [json!(["user:", 333]), json!(["page", 2])]
    );
}

#[test]
fn structures_can_be_looked_at_and_sessions_cannot() {
    let shop = Shop::new();
    let (db, mut session) = (shop.store.structures(), shop.store.session(b"secret").unwrap());
    session.lock().and_then(|()| session.write(b"secret", Expiry::Never)).unwrap();
    db.setex("string", 600, "a\nb").unwrap();
    db.hset("hash", "a", b"\xff").unwrap();
    db.sadd("set", "a").unwrap();
    db.zadd("zset", 1.5, "a").unwrap();
    (0..101).for_each(|_| _ = db.rpush("list", "a").unwrap());

    let dashboard = Dashboard::start(&shop, &[]);
    let keys = |of| dashboard.ask(json!({ "keys": { "of": of, "containing": "" } })).1;
    let value =
        |of, key: &str| dashboard.ask(json!({ "value": { "of": of, "key": key.as_bytes() } }));
    let long = format!("{}… of 101 in all", "a\n".repeat(100));
    let shown = [
        ("hash", r"a: $'\xff'"),
        ("list", &long),
        ("set", "a"),
        ("string", "a\nb"),
        ("zset", "a: 1.5"),
    ];
    for (at, (kind, text)) in shown.into_iter().enumerate() {
        assert_eq!(keys("structures")["keys"][at]["cells"][0], kind);
        assert_eq!(value("structures", kind).1["text"], text);
    }
    assert_eq!([&keys("cache")["matches"], &keys("structures")["matches"]], [0, 5]);
    assert_eq!(["cache", "structures"].map(|of| value(of, "secret").0), [422; 2]);
}
