//! A list with every kind of cell and column, since a snapshot holds lists as a store does.

use crate::support::{MB, temporary};
use larder::Store;
use larder::lists::{Criterion, ListOptions, Query};
use larder::value::{Head, Key, Language, StandIn, StringKind, Writer};

const RECORDS: i64 = 70;
const FIELDS: [&str; 7] = ["id", "same", "short", "wide", "long", "text", "mixed"];

fn name(text: &str) -> Key<'_> {
    Key::String(StringKind::Utf8, text.as_bytes())
}

fn write_mixed(number: i64, writer: &mut Writer) -> larder::Result<()> {
    let stand_ins = [
        StandIn::Decimal(b"1.25"),
        StandIn::Instant { seconds: 1_800_000_000, nanoseconds: 5000 },
        StandIn::Date { year: 2026, month: 2, day: 3 },
        StandIn::Integer(3),
        StandIn::String(b"case"),
    ];
    match number % 18 {
        0 => writer.null(),
        1 => writer.bool(true),
        2 => writer.float(-0.5),
        3 => writer.string(StringKind::Binary, b"\xff\0"),
        4 => writer.string(StringKind::Symbol, b"symbol"),
        5 => writer.string(StringKind::Unlabelled, b"45"),
        6 => writer.enum_case(b"Suit", b"Hearts"),
        7 => writer.foreign(Language::Php, b"O:1:\"A\":0:{}"),
        8 => writer.object(b"stdClass", [name("x")]).map(|_| writer.integer(1))?,
        9 => writer.map(1).map(|()| (7..9).for_each(|n| writer.integer(n)))?,
        10 => writer.list(1).and_then(|()| writer.map(0))?,
        11 => writer.list(0)?,
        12 => writer.foreign(Language::Ruby, b"\x04\x080"),
        other => {
            writer.stand_in(stand_ins[other as usize - 13]);
            writer.foreign(Language::Ruby, b"\x04\x08T");
        }
    }
    Ok(())
}

pub fn create(store: &Store) {
    let options = ListOptions {
        id: Some("id".into()),
        fields: Some(FIELDS.map(Vec::from).into()),
        chunk_size: Some(32),
        ..ListOptions::default()
    };
    let (mut list, mut writer) = (store.lists().create(b"kinds", &options).unwrap(), Writer::new());
    for number in 0..RECORDS {
        writer.reset(Writer::MAX_LEN);
        writer.shaped_map(FIELDS.map(name)).unwrap();
        for integer in [number, 5, number << 8, number << 20, -number << 40] {
            writer.integer(integer);
        }
        let text = ["plain", "Éclair", "eclair", "ZOO", "東京"][number as usize % 5];
        writer.string(StringKind::Utf8, text.as_bytes());
        write_mixed(number, &mut writer).unwrap();
        list.push(writer.finish().unwrap()).unwrap();
    }
    list.finish().unwrap();
}

/// It must answer each language as a list that this release has just made does.
pub fn assert_is_intact(store: &Store) {
    let fresh = temporary(2 * MB);
    create(&fresh);
    let criteria = [
        "same = 5",
        "short > 300",
        "wide < 40000000",
        "long < -1",
        "text match ECL",
        "text contains éc",
        "text >= e",
    ];
    for language in [Language::Php, Language::Ruby] {
        let open = |store: &Store| store.lists().language(language).open(b"kinds").unwrap();
        let lists = [store, &fresh].map(|store| open(store).unwrap());
        for criterion in criteria {
            let query = Query::new().filter(Criterion::parse(criterion).unwrap());
            let rows = |at: usize| lists[at].rows(&query, &mut Writer::new()).unwrap().to_vec();
            assert!(lists[0].count(&query).unwrap() > 0 && rows(0) == rows(1), "{criterion}");
        }
        assert!((0..RECORDS).all(|id| lists[0].has(Head::integer(id).as_bytes()).unwrap()));
        let undeclared = Query::new().filter(Criterion::parse("other = 1").unwrap());
        assert!(lists[0].count(&undeclared).is_err());
    }
}
