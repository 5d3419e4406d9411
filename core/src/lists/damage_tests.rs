//! Whatever bytes a list holds, using it gives an answer or an error.

use super::{Aggregate, List, ListOptions, Query};
use crate::value::{Writer, from_json};
use crate::volumes::Append;
use crate::{Expiry, Result, Settings, Store};

const QUERIES: [&str; 10] = [
    r#"{}"#,
    r#"{"where":[["n",">",3],["text","CONTAINS","é"]],"orderBy":["text"],"limit":5}"#,
    r#"{"where":[["text","MATCH","cafe 1"]],"select":["in.x","tags.0"]}"#,
    r#"{"where":[["n","IN",[1,2,3,4,5]],["text","!=","Café 1"]],"orderBy":[["x","DESC"]]}"#,
    r#"{"where":[["day","GT_DATE","2024-01-15"],["tags","ARRAY_MATCH",["a",1]]]}"#,
    r#"{"where":[{"anyOf":[[["day","<","2024-01-15"]],[["text","STARTS_WITH","Ca"]]]}]}"#,
    r#"{"orderBy":["n","text"],"offset":90,"limit":2}"#,
    r#"{"orderBy":[["n","DESC"],"in.x","day","id"],"limit":9}"#,
    r#"{"where":[["text","IN",["Café 1","Café 5"]],["day","LT_DATE","2024-01-25"]],"orderBy":["id"],"limit":3}"#,
    r#"{"near":{"latField":"x","lngField":"n","lat":1,"lng":1,"metres":900000},"limit":1}"#,
];

fn record(id: usize) -> Vec<u8> {
    let (n, day) = (id % 7, id % 20 + 10);
    let json = format!(
        r#"{{"id":{id},"n":{n},"x":{n}.5,"text":"Café {n}","day":"2024-01-{day}","tags":["a",{n}],"in":{{"x":true}}}}"#
    );
    from_json(json.as_bytes()).unwrap()
}

/// Gives how many of the uses failed.
fn use_in_every_way(list: &List, queries: &[Query]) -> usize {
    let (out, id) = (&mut Writer::new(), from_json(b"3").unwrap());
    let mut results: Vec<Result<()>> = vec![list.info().map(drop), list.headers(out).map(drop)];
    for query in queries {
        results.push(list.rows(query, out).map(drop));
        results.push(list.aggregate(query, Aggregate::Max, b"x", out).map(drop));
    }
    results.push(list.page(&queries[0], &[b"n", b"tags", b"text"], out).map(drop));
    results.push(list.aggregate(&queries[0], Aggregate::Sum, b"x", out).map(drop));
    results.push(list.cursor(&queries[0]).and_then(|mut cursor| {
        while cursor.next(out)?.is_some() {
            cursor.ids(out)?;
        }
        Ok(())
    }));
    results.push(list.find(&id, out).map(drop));
    results.push(list.update(&id, &record(3)).map(drop));
    results.push(
        list.update(&from_json(b"4").unwrap(), &from_json(br#"{"n":"x"}"#).unwrap()).map(drop),
    );
    results.push(list.push(&record(999), out).map(drop));
    results.push(list.remove(&id).map(drop));
    results.iter().filter(|result| result.is_err()).count()
}

#[test]
fn damaged_bytes_never_cause_a_panic_or_a_hang() -> Result<()> {
    damage(120)
}

/// With this many chunks a list has grades, and an edit soon rewrites a base.
#[test]
fn nor_do_they_among_many_chunks() -> Result<()> {
    damage(3)
}

fn damage(chunk_size: usize) -> Result<()> {
    let store = Store::temporary(&Settings { size: Some(16 << 20), ..Settings::default() })?;
    let options = ListOptions {
        id: Some("id".into()),
        chunk_size: Some(chunk_size),
        ..ListOptions::default()
    };
    let mut builder = store.lists().create(b"list", &options)?;
    (0..200.min(10 * chunk_size)).try_for_each(|id| builder.push(&record(id)))?;
    let list = builder.finish()?;
    list.update(&from_json(b"7")?, &record(7))?;
    let volume = store.volumes().read(b"list")?.unwrap();
    let mut sound = vec![0; volume.len() as usize];
    volume.copy_to(0, &mut sound)?;
    let queries = QUERIES.map(|query| Query::from_json(query).unwrap());

    let (mut rng, mut failures) = (fastrand::Rng::with_seed(5), 0);
    let seeds = std::env::var("LARDER_SEEDS").map_or(40, |count| count.parse().unwrap());
    for round in 0..50 * seeds {
        let mut bytes = sound.clone();
        for _ in 0..round % 12 {
            let (at, len) = (rng.usize(..bytes.len() - 8), [1, 1, 2, 4, 8][rng.usize(..5)]);
            bytes[at..at + len].fill([0, 1, 0x7f, 0xff, rng.u8(..)][rng.usize(..5)]);
        }
        let mut copy = store.volumes().create(b"list")?;
        assert_eq!(copy.append(&bytes[8..])?, 8);
        copy.publish(volume.root(), Expiry::Never, 0, None)?;
        let failed = use_in_every_way(&list, &queries);
        assert!(failed == 0 || bytes != sound);
        failures += failed;
    }
    assert!(failures > 0);
    Ok(())
}
