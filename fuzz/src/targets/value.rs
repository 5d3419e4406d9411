//! The encoding of values, and JSON's way into it.

use crate::Target;
use crate::sample::{QUERIES, Site, ask, json, record};
use larder::lists::{ListOptions, Query};
use larder::value::{self, Depth, Key, Language, Reader, ShapeTable, StandIn, StringKind, Writer};
use larder::{Result, Store};

const DOCUMENTS: [&str; 4] = [
    r#"[{"id":1,"a":null},{"id":2,"a":[true,false,-0.0,1e100]},{"id":-9223372036854775808,"a":{}}]"#,
    r#"{"text":"\u00e9\ud83d\ude00\n\"","in":{"x":{"y":[[[]]]}},"12":0.1,"":""}"#,
    r#""2024-01-15T10:00:00+02:00""#,
    "1234567890123",
];

/// What JSON cannot express.
fn language_values() -> Result<Vec<u8>> {
    let (mut writer, key) = (Writer::new(), |name| Key::String(StringKind::Utf8, name));
    writer.shaped_map([&b"id"[..], b"in", b"n", b"x", b"day", b"text", b"tags"].map(key))?;
    writer.enum_case(b"Suit", b"Hearts");
    writer.object(b"Point", [key(b"x")])?;
    writer.same_object(0);
    writer.stand_in(StandIn::Decimal(b"1.50e3"));
    writer.foreign(Language::Ruby, b"\x04\x08i\x06");
    writer.map(1)?;
    writer.key(Key::Integer(-1));
    writer.float(f64::NAN);
    writer.stand_in(StandIn::Date { year: 2024, month: 2, day: 29 });
    writer.foreign(Language::Php, b"i:1;\0");
    writer.string(StringKind::Binary, b"\xff\x00");
    writer.stand_in(StandIn::Instant { seconds: 1 << 31, nanoseconds: 5 });
    writer.null();
    writer.finish().map(Vec::from)
}

/// Every reader of the encoding, including the one that takes a record apart for a list.
pub struct Value {
    store: Store,
    queries: [Query; 8],
    _site: Site,
}

impl Value {
    pub fn new() -> Self {
        let (site, queries) = (Site::new(), QUERIES.map(|query| Query::from_json(query).unwrap()));
        Self { store: site.open(), queries, _site: site }
    }

    fn keep_in_a_list(&self, record: &[u8]) -> Result<()> {
        let mut builder = self.store.lists().create(b"list", &ListOptions::default())?;
        builder.push(record)?;
        let list = builder.finish()?;
        self.queries.iter().for_each(|query| _ = ask(&list, query));
        _ = list.find(record, &mut Writer::new());
        _ = list.update(&json("0"), record);
        Ok(())
    }
}

impl Target for Value {
    fn seeds(&self) -> Vec<Vec<u8>> {
        DOCUMENTS.map(json).into_iter().chain([record(1), language_values().unwrap()]).collect()
    }

    fn run(&mut self, input: &[u8]) -> bool {
        let mut shapes = ShapeTable::new();
        let mut reader = Reader::new(input, &mut shapes);
        let is_well_formed = reader.skip(Depth::TOP).and_then(|()| reader.finish()).is_ok();
        if let Ok(text) = value::to_json(input) {
            assert!(is_well_formed && value::equal(input, input), "the readers disagree on {text}");
        }
        _ = (value::is_foreign(input), value::equal(input, &record(1)));
        _ = value::from_slice::<serde_json::Value>(input);
        self.keep_in_a_list(input).is_ok() || is_well_formed
    }
}

/// Whatever is accepted must come back the same.
pub struct Json;

impl Target for Json {
    fn seeds(&self) -> Vec<Vec<u8>> {
        super::texts(DOCUMENTS)
    }

    fn run(&mut self, input: &[u8]) -> bool {
        let Ok(encoded) = value::from_json(input) else { return false };
        let again = json(&value::to_json(&encoded).unwrap());
        assert!(value::equal(&encoded, &again), "the value changed on its way through JSON");
        true
    }
}
