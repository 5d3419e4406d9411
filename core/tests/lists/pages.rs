//! Early pages, which pass over most chunks and merge the rest, against a sort of all the matches.

use crate::{by_id, create, json, numbered, push, rows};
use fastrand::Rng;
use larder::lists::{List, ListOptions};
use serde_json::Value;

const PATHS: [&str; 11] =
    ["id", "day", "mixed", "rate", "title", "pair.0", "in.x", "late", "long", "absent", ""];
const FILTERS: [&str; 5] = [
    "",
    r#"["rate",">",0]"#,
    r#"["mixed","=",7]"#,
    r#"["id","<",4]"#,
    r#"["title","CONTAINS","1"]"#,
];

/// `in` is sometimes no map, `late` is missing from the first chunks, and `long` differs only at its end.
fn fields(rng: &mut Rng, id: usize) -> String {
    let mixed = ["null", "7", "7.0", r#""7""#, r#""07""#, r#""é""#, r#""E""#, "true", "-1.5"];
    let (mixed, rate, any) = (mixed[rng.usize(..mixed.len())], rng.u8(..3), rng.u16(..));
    let inner = match rng.u16(..900) {
        ..90 => "3".into(),
        _ => format!(r#"{{"x":{}}}"#, any % 50),
    };
    let late = if id > 90 { format!(r#","late":{}"#, rng.i8(..)) } else { String::new() };
    format!(
        r#""mixed":{mixed},"rate":{rate},"title":"t{any}","pair":[{any}],"in":{inner},"long":"{:040}x"{late}"#,
        any % 99
    )
}

fn record(rng: &mut Rng, id: usize) -> String {
    format!(r#"{{"id":{id},"day":"d{:03}",{}}}"#, id / 9, fields(rng, id))
}

fn check_pages(list: &List, rng: &mut Rng) {
    for _ in 0..25 {
        let keys = (0..rng.usize(1..6)).map(|_| {
            let (path, direction) =
                (PATHS[rng.usize(..PATHS.len())], ["ASC", "DESC"][rng.usize(..2)]);
            format!(r#"["{path}","{direction}"]"#)
        });
        let (keys, filter) = (keys.collect::<Vec<_>>().join(","), FILTERS[rng.usize(..5)]);
        let query = format!(r#""where":[{filter}],"orderBy":[{keys}],"select":["id"]"#);
        let ids = |window: &str| -> Vec<Value> {
            serde_json::from_str(&rows(list, &format!("{{{query}{window}}}"))).unwrap()
        };
        let all = ids("");
        for (offset, limit) in [(0, 1), (rng.usize(..3), rng.usize(1..10)), (rng.usize(..200), 40)]
        {
            let page = ids(&format!(r#","offset":{offset},"limit":{limit}"#));
            assert!(
                page.iter().eq(all.iter().skip(offset).take(limit)),
                "{query} {offset} {limit}"
            );
        }
    }
}

/// The edits are enough to replace bases, to empty the first chunks and to compact the list.
#[test]
fn early_pages_lose_no_row_before_or_after_edits() {
    for (seed, chunk_size) in [(1, 1), (2, 6), (3, 70), (4, 1000)] {
        let mut rng = Rng::with_seed(seed);
        let records: Vec<String> = (0..600).map(|id| record(&mut rng, id)).collect();
        let options = ListOptions { chunk_size: Some(chunk_size), ..by_id() };
        let list = create(&options, &numbered(600, |id| records[id].clone()));
        for step in 0..600 {
            if [0, 10, 100, 300, 599].contains(&step) {
                check_pages(&list, &mut rng);
            }
            let id = rng.usize(..600);
            match step % 4 {
                0 => drop(push(&list, &record(&mut rng, 600 + step)).unwrap()),
                1 => drop(list.remove(&json(&(step / 4).to_string())).unwrap()),
                _ => {
                    let changes = json(&format!("{{{}}}", fields(&mut rng, id)));
                    list.update(&json(&id.to_string()), &changes).unwrap();
                }
            }
        }
    }
}

/// In all chunks but one, `a.0` has a column.
#[test]
fn a_value_inside_a_whole_cell_is_not_passed_over() {
    let record = |id: usize| match id {
        37 => r#"{"id":37,"a":[-1]}"#.into(),
        _ => format!(r#"{{"id":{id},"a":{{"k":0,"0":{id}}}}}"#),
    };
    let list = create(&ListOptions { chunk_size: Some(1), ..by_id() }, &numbered(50, record));
    let first = |direction| {
        rows(&list, &format!(r#"{{"orderBy":[["a.0","{direction}"]],"limit":1,"select":["id"]}}"#))
    };
    assert_eq!([first("ASC"), first("DESC")], [r#"[{"id":37}]"#, r#"[{"id":49}]"#]);
    list.update(&json("37"), &json(r#"{"a":[99]}"#)).unwrap();
    assert_eq!([first("ASC"), first("DESC")], [r#"[{"id":0}]"#, r#"[{"id":37}]"#]);
}

/// Sorted dates are searched from where an even spread would put them.
#[test]
fn periods_are_found_however_the_dates_are_spread() {
    let spreads: [fn(usize) -> usize; 4] =
        [|id| id, |id| id * id / 900, |id| 899 - id * id / 900, |id| id / 800 * 9 + id % 700];
    for spread in spreads {
        let year = |id: usize| {
            (id != 5).then(|| 1100 + spread(id * 7 % 900) * if id == 9 { 8 } else { 1 })
        };
        let day = |year: usize| format!(r#""{year}-01-01""#);
        let record = |id| format!(r#"{{"id":{id},"day":{}}}"#, year(id).map_or("null".into(), day));
        let list = create(&by_id(), &numbered(900, record));
        for first in (1090..2020).step_by(23) {
            let last = first + first % 40;
            let period =
                format!(r#"["day","GTE_DATE",{}],["day","LTE_DATE",{}]"#, day(first), day(last));
            let ids =
                (0..900).filter(|&id| year(id).is_some_and(|it| (first..=last).contains(&it)));
            let expected = ids.map(record).collect::<Vec<_>>().join(",");
            assert_eq!(rows(&list, &format!(r#"{{"where":[{period}]}}"#)), format!("[{expected}]"));
        }
    }
}
