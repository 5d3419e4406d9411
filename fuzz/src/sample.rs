//! Stores with something of everything in them, and ways to use all of it.

use larder::lists::{Aggregate, List, ListOptions, Query};
use larder::structures::Reply;
use larder::value::{Writer, from_json};
use larder::{Buffer, Expiry, Result, Settings, Store, WriteOptions};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

const SIZE: u64 = 1 << 20;
/// Where a store's header has the seed of its hash.
const SEED_OFFSET: u64 = 32;

pub const QUERIES: [&str; 8] = [
    r#"{"where":[["n",">",3],["text","CONTAINS","é"]],"orderBy":["text"],"limit":5}"#,
    r#"{"where":[["text","MATCH","cafe 1"]],"select":["in.x","tags.0"]}"#,
    r#"{"where":[["n","IN",[1,2,"3",4.5,null]],["text","!=","Café 1"]],"orderBy":[["x","DESC"]]}"#,
    r#"{"where":[["day","GT_DATE","2024-01-15"],["tags","ARRAY_MATCH",["a",1]]]}"#,
    r#"{"where":[{"anyOf":[[["day","<","2024-01-15"]],[["text","STARTS_WITH","Ca"]]]}]}"#,
    r#"{"where":[["x","BETWEEN",[1,"4.5"]]],"orderBy":["n","text"],"offset":9,"limit":2}"#,
    r#"{"near":{"latField":"x","lngField":"n","lat":1,"lng":1,"metres":900000},"limit":1}"#,
    r#"{}"#,
];

/// A named store in a folder of its own, whose file can be read and replaced while it is closed.
pub struct Site {
    pub settings: Settings,
    pub folder: tempfile::TempDir,
}

impl Site {
    pub fn new() -> Self {
        let folder = tempfile::tempdir_in(Settings::default().directory).unwrap();
        let settings = Settings {
            store: Some("fuzz".into()),
            size: Some(SIZE),
            directory: folder.path().into(),
            // Nothing else uses the store, so only damage can make a lock seem held.
            timeout: Duration::from_micros(100),
            ..Settings::default()
        };
        let site = Self { settings, folder };
        drop(site.open());
        // A known seed puts everything in the same place in each run.
        let file = std::fs::OpenOptions::new().write(true).open(site.file()).unwrap();
        file.write_all_at(&[1; 8], SEED_OFFSET).unwrap();
        site
    }

    pub fn open(&self) -> Store {
        Store::open(&self.settings).unwrap()
    }

    fn file(&self) -> PathBuf {
        self.folder.path().join("larder-fuzz")
    }

    pub fn bytes(&self) -> Vec<u8> {
        std::fs::read(self.file()).unwrap()
    }

    pub fn replace(&self, bytes: &[u8]) {
        let file = std::fs::OpenOptions::new().write(true).open(self.file()).unwrap();
        file.write_all_at(bytes, 0).unwrap();
    }
}

pub fn json(text: &str) -> Vec<u8> {
    from_json(text.as_bytes()).unwrap()
}

pub fn record(id: usize) -> Vec<u8> {
    let (n, day) = (id % 7, id % 20 + 10);
    json(&format!(
        r#"{{"id":{id},"n":{n},"x":{n}.5,"text":"Café {n}","day":"2024-01-{day}","tags":["a",{n}],"in":{{"x":true}}}}"#
    ))
}

pub fn create_list(store: &Store, records: usize) -> Result<List> {
    let options =
        ListOptions { id: Some("id".into()), chunk_size: Some(32), ..ListOptions::default() };
    let mut builder = store.lists().create(b"list", &options)?;
    (0..records).try_for_each(|id| builder.push(&record(id)))?;
    builder.finish()
}

/// Stores one thing of each kind, the list having `records` records.
pub fn populate(store: &Store, records: usize) -> Result<()> {
    let (cache, tags) = (store.cache(), &[b"tag".to_vec()]);
    let options =
        WriteOptions { tags, stale_ms: 5, version: Some(b"v1"), ..Expiry::AtMs(1 << 42).into() };
    cache.set(b"plain", &json("[1]"), Expiry::Never)?;
    cache.set(b"tagged", &json("[2]"), options)?;
    cache.increment(b"counter", 1, Expiry::Never)?;
    use_session(store)?;
    populate_structures(store, records)?;
    create_list(store, records).map(drop)
}

pub fn call(store: &Store, line: &str) -> Result<()> {
    let words: Vec<_> = line.split(' ').map(str::as_bytes).collect();
    store.structures().call(&words, &mut Reply::new())
}

pub fn populate_structures(store: &Store, members: usize) -> Result<()> {
    call(store, "set string 12345 pxat 4000000000000")?;
    let lines = ["rpush list mN", "hset hash mN N", "sadd set mN", "zadd zset N mN"];
    (0..members).try_for_each(|n| {
        lines.iter().try_for_each(|line| call(store, &line.replace('N', &n.to_string())))
    })
}

fn use_session(store: &Store) -> Result<()> {
    let mut session = store.session(b"session")?;
    if session.try_lock()? {
        let data = [session.data().unwrap_or_default(), b"more"].concat();
        session.write(&data, Expiry::AtMs(1 << 42))?;
    }
    Ok(())
}

pub fn ask(list: &List, query: &Query) -> Result<()> {
    let out = &mut Writer::new();
    list.page(query, &[b"n", b"tags"], out)?;
    list.aggregate(query, Aggregate::Max, b"x", out)?;
    let mut cursor = list.cursor(query)?;
    while cursor.next(out)?.is_some() {}
    Ok(())
}

/// Reads and changes what [`populate`] stores, going on after errors. Gives the first.
pub fn use_everything(store: &Store) -> Result<()> {
    let (cache, buffer, out) = (store.cache(), &mut Buffer::new(), &mut Writer::new());
    let mut outcomes = vec![
        cache.keys(b"").map(drop),
        cache.get(b"tagged", buffer).map(drop),
        cache.fetch(b"plain", buffer).map(drop),
        cache.increment(b"counter", 1, Expiry::Never).map(drop),
        cache.invalidate(b"tag"),
        store.lists().index().map(drop),
        store.stats().map(drop),
        use_session(store),
        store.lock(b"lock").and_then(|mut lock| lock.try_acquire(Expiry::Never)).map(drop),
    ];
    let lines = [
        "keys *",
        "append string 6",
        "lrange list 0 -1",
        "lrem list 0 m2",
        "hgetall hash",
        "hset hash new value",
        "sunionstore union set set",
        "spop set",
        "zincrby zset 9 m1",
        "zrange zset 0 -1 rev withscores",
        "zremrangebyrank zset 1 20",
        "del hash",
    ];
    outcomes.extend(lines.map(|line| call(store, line)));
    match store.lists().open(b"list") {
        Ok(Some(list)) => {
            outcomes.extend(QUERIES.map(|query| ask(&list, &Query::from_json(query).unwrap())));
            outcomes.push(list.update(&json("1"), &record(1)).map(drop));
            outcomes.push(list.push(&record(999), out).map(drop));
            outcomes.push(list.remove(&json("999")).map(drop));
        }
        other => outcomes.push(other.map(drop)),
    }
    outcomes.into_iter().collect()
}
