//! Times the list engine alone, without a binding, for profiling and tuning.
//!
//! `cargo bench --bench lists -- RECORDS [NAME]…` runs the rows whose names contain a NAME. With
//! `SCATTERED=1` the store is churned first, so that the list's pages are not adjacent.

use fastrand::Rng;
use larder::lists::{Aggregate, List, ListOptions, Query};
use larder::value::{Head, Writer, to_vec};
use larder::{Expiry, Result, Settings, Store};
use serde::Serialize;
use std::time::{Duration, Instant};

const KINDS: [&str; 6] = ["Trattoria", "Pizzeria", "Bar", "Hotel", "Osteria", "Museo"];
const NAMES: [&str; 10] =
    ["Mario", "Luigi", "Anna", "Giulia", "Paolo", "Rosa", "Enzo", "Carla", "Bruno", "Lucia"];

/// In each, `@` becomes a number from 1 to 50.
const QUERIES: [(&str, &str); 14] = [
    (
        "headline",
        r#""where":[["title","CONTAINS","Mario"],["group_id","=","@"],["rate",">","3"]],"orderBy":["title"]"#,
    ),
    ("unselective", r#""where":[["rate",">",1],["group_id","!=",@]],"orderBy":["title"]"#),
    ("sort only", r#""orderBy":["title"]"#),
    ("sort by id", r#""orderBy":[["id","DESC"]]"#),
    ("two sort keys", r#""orderBy":[["rate","DESC"],"title"]"#),
    ("deep page", r#""orderBy":["title"],"offset":HALF"#),
    ("text only", r#""where":[["title","CONTAINS","mario"]],"orderBy":["id"]"#),
    ("starts with", r#""where":[["title","STARTS_WITH","Bar Rosa @"]],"orderBy":["id"]"#),
    ("match", r#""where":[[["title","city"],"MATCH","mario tratt"]],"orderBy":["id"]"#),
    ("near", r#""near":{"latField":"lat","lngField":"lng","lat":42.@,"lng":12.@,"metres":25000}"#),
    ("nested field", r#""where":[["address.zip","=","001@"]],"orderBy":["id"]"#),
    (
        "in",
        r#""where":[["city","IN",["City @","City 60","City 70","City 80","City 190"]]],"orderBy":["id"]"#,
    ),
    (
        "dates",
        r#""where":[["opened","GTE_DATE","2020-03-01"],["opened","LT_DATE","2020-06-01"]],"orderBy":["opened"]"#,
    ),
    ("tags", r#""where":[["tags","ARRAY_INVERSED","tag@"]],"orderBy":["id"]"#),
];

#[derive(Serialize)]
struct Place {
    id: u32,
    title: String,
    group_id: u8,
    rate: u8,
    city: String,
    open: bool,
}

#[derive(Serialize)]
struct DetailedPlace {
    #[serde(flatten)]
    place: Place,
    lat: f64,
    lng: f64,
    address: serde_json::Value,
    opened: String,
    tags: [String; 2],
}

fn place(rng: &mut Rng, id: u32) -> Place {
    let title =
        format!("{} {} {}", KINDS[rng.usize(..6)], NAMES[rng.usize(..10)], rng.u32(..10_000_000));
    let city = format!("City {}", rng.u8(..200));
    Place { id, title, group_id: rng.u8(1..=50), rate: rng.u8(1..=5), city, open: rng.bool() }
}

fn detailed_place(rng: &mut Rng, id: u32) -> DetailedPlace {
    DetailedPlace {
        place: place(rng, id),
        lat: 37.0 + 9.0 * rng.f64(),
        lng: 7.0 + 11.0 * rng.f64(),
        address: serde_json::json!({ "zip": format!("{:05}", rng.u16(..300)) }),
        opened: format!(
            "20{}-{:02}-{:02}T{:02}:00:00Z",
            rng.u8(15..25),
            rng.u8(1..13),
            rng.u8(1..29),
            rng.u8(..24)
        ),
        tags: [(); 2].map(|()| format!("tag{}", rng.u8(..60))),
    }
}

fn batches<T: Serialize>(ids: &[u32], make: fn(&mut Rng, u32) -> T) -> Result<Vec<Vec<u8>>> {
    let mut rng = Rng::with_seed(1);
    ids.chunks(500)
        .map(|ids| to_vec(&ids.iter().map(|&id| make(&mut rng, id)).collect::<Vec<_>>()))
        .collect()
}

fn create(store: &Store, name: &str, batches: &[Vec<u8>]) -> Result<List> {
    let options = ListOptions { id: Some("id".into()), ..ListOptions::default() };
    let mut builder = store.lists().create(name.as_bytes(), &options)?;
    batches.iter().try_for_each(|batch| builder.push_all(batch))?;
    builder.finish()
}

struct Bench {
    names: Vec<String>,
    writer: Writer,
}

impl Bench {
    /// Prints the median of several rounds. `run` gets a counter, and handles `items` things.
    fn time(
        &mut self,
        name: &str,
        items: u32,
        mut run: impl FnMut(usize, &mut Writer) -> Result<()>,
    ) -> Result<()> {
        if !self.names.is_empty() && !self.names.iter().any(|wanted| name.contains(wanted)) {
            return Ok(());
        }
        let round = Duration::from_millis(if self.names.len() == 1 { 300 } else { 30 });
        let (mut rounds, mut calls) = (Vec::new(), 0);
        for _ in 0..7 {
            let (started, before) = (Instant::now(), calls);
            while started.elapsed() < round {
                let burst = (calls - before) / 8 + 1;
                (calls..calls + burst).try_for_each(|call| run(call, &mut self.writer))?;
                calls += burst;
            }
            rounds.push(started.elapsed() / (calls - before) as u32 / items);
        }
        rounds.sort();
        println!("{name:24}{:>10.1?}", rounds[3]);
        Ok(())
    }
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let records: u32 =
        arguments.next().map_or(50_000, |count| count.parse().expect("RECORDS is a number"));
    let mut bench = Bench { names: arguments.collect(), writer: Writer::new() };
    let size = u64::from(records) * 600 + (16 << 20);
    let (store, mut rng) = (
        Store::temporary(&Settings { size: Some(size), ..Settings::default() })?,
        Rng::with_seed(2),
    );
    for _ in 0..std::env::var("SCATTERED").map_or(0, |_| size / 1000) {
        store.cache().set(
            &rng.u64(..size / 3000).to_le_bytes(),
            &vec![0; rng.usize(..9000)],
            Expiry::Never,
        )?;
    }
    let mut ids: Vec<u32> = (1..=records).collect();
    rng.shuffle(&mut ids);
    let plain = batches(&ids, place)?;
    bench.time("create, a record", records, |_, _| create(&store, "plain", &plain).map(drop))?;
    let plain = create(&store, "plain", &plain)?;
    let detailed = create(&store, "detailed", &batches(&ids, detailed_place)?)?;
    println!("{:24}{:>10}", "bytes, a record", plain.info()?.bytes / u64::from(records));

    for (index, (name, form)) in QUERIES.into_iter().enumerate() {
        let form =
            format!(r#"{{{},"limit":30}}"#, form.replace("HALF", &(records / 2).to_string()));
        let queries = (1..=50).map(|n| Query::from_json(&form.replace('@', &n.to_string())));
        let (queries, list) =
            (queries.collect::<Result<Vec<_>>>()?, if index < 9 { &plain } else { &detailed });
        bench.time(name, 1, |call, out| list.rows(&queries[call % 50], out).map(drop))?;
    }
    let (all, rated) = (Query::new(), Query::from_json(r#"{"where":[["rate",">",3]]}"#)?);
    bench.time("count", 1, |_, _| plain.count(&rated).map(drop))?;
    bench
        .time("facets of integers", 1, |_, out| plain.facets(&rated, b"group_id", out).map(drop))?;
    bench.time("facets of text", 1, |_, out| plain.facets(&rated, b"city", out).map(drop))?;
    bench.time("mean", 1, |_, out| {
        detailed.aggregate(&rated, Aggregate::Avg, b"lat", out).map(drop)
    })?;
    bench.time("read all, a record", records, |_, out| {
        let mut cursor = plain.cursor(&all)?;
        while cursor.next(out)?.is_some() {}
        Ok(())
    })?;

    let id = |call: usize| Head::integer((call * 7919 % records as usize + 1) as i64);
    bench.time("find", 1, |call, out| {
        plain.find(id(call).as_bytes(), out).map(|found| assert!(found.is_some()))
    })?;
    let changes = to_vec(&serde_json::json!({ "title": "Bar Anna 1" }))?;
    bench.time("update", 1, |call, _| {
        plain.update(id(call).as_bytes(), &changes).map(|found| assert!(found))
    })?;
    bench.time("push and remove", 2, |call, out| {
        plain.push(&to_vec(&place(&mut rng, records + 1 + call as u32))?, out)?;
        plain.remove(Head::integer(call as i64 + 1).as_bytes()).map(|found| assert!(found))
    })?;
    let headline =
        Query::from_json(&format!(r#"{{{},"limit":30}}"#, QUERIES[0].1.replace('@', "45")))?;
    bench.time("after edits", 1, |_, out| plain.rows(&headline, out).map(drop))
}
