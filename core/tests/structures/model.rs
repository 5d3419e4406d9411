//! Long runs of insertions and removals, in deep trees and in full stores, against plain collections.

use crate::support::*;
use crate::wire::Resp;
use crate::{call, fill, transaction};
use larder::structures::Reply;
use larder::{ErrorKind, Store};
use std::collections::BTreeMap;
use std::ops::Range;

/// On both sides of each length at which an element is stored differently.
const WIDTHS: [usize; 12] = [1, 8, 56, 56, 56, 57, 238, 239, 254, 255, 2017, 9000];
/// Stands for the empty string, in a command's line.
const EMPTY: &str = "_";

struct Model {
    store: Store,
    random: fastrand::Rng,
    made: usize,
    refusals: usize,
    list: Vec<String>,
    /// In order.
    sorted: Vec<(i64, String)>,
    hash: BTreeMap<String, String>,
    /// Keys, the first to expire first.
    expiring: Vec<(i64, String)>,
}

fn bytes(word: &str) -> &[u8] {
    if word == EMPTY { b"" } else { word.as_bytes() }
}

fn joined(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().fold(String::new(), |line, word| line + " " + word.as_ref())
}

impl Model {
    /// Answers false if the store had no room.
    fn run(&mut self, line: &str) -> bool {
        let argv = Vec::from_iter(line.split_whitespace().map(bytes));
        let Err(error) = self.store.structures().call(&argv, &mut Reply::new()) else {
            return true;
        };
        assert_eq!(error.kind(), ErrorKind::Full, "{line:.60}: {error}");
        self.refusals += 1;
        false
    }

    /// New elements of one width, whose numbers rise, fall, stay or scatter.
    fn series(&mut self) -> Vec<(i64, String)> {
        let width = self.random.choice(WIDTHS).unwrap();
        let len =
            self.random.usize(1..=(600_000 / width).min(9000)) >> (self.random.u8(..3) / 2 * 5);
        let (first, step) = (self.random.i64(-3..3) * 2000, self.random.choice([-1, 0, 1, 7919]));
        self.made += len + 1;
        let element = |at: usize| {
            let digits = (self.made - at).to_string();
            let padding = "0".repeat(width.saturating_sub(digits.len()));
            (first + step.unwrap() * at as i64 % 10_007, padding + &digits)
        };
        (0..=len).map(element).collect()
    }

    /// Ranks at either end or in the middle: a few, many or nearly all.
    fn ranks(&mut self, len: usize) -> Range<usize> {
        let count = self.random.usize(1..=len).div_ceil(self.random.choice([1, 4, 30]).unwrap());
        let starts = [0, len - count, self.random.usize(..=len - count)];
        let start = self.random.choice(starts).unwrap();
        start..start + count
    }

    fn grow(&mut self) {
        let mut series = self.series();
        let names = Vec::from_iter(series.iter().map(|(_, name)| name.clone()));
        let pairs = |series: &[(i64, String)]| {
            joined(series.iter().map(|(number, name)| format!("{number} {name}")))
        };
        match self.random.u8(..8) {
            0 if self.run(&format!("rpush l {} {EMPTY}", joined(&names))) => {
                self.list.extend(names.into_iter().chain([EMPTY.into()]));
            }
            1 if self.run(&format!("lpush l {}", joined(&names))) => {
                self.list.splice(..0, names.into_iter().rev());
            }
            2 if self.run(&format!("hset h {}", pairs(&series))) => {
                self.hash
                    .extend(series.into_iter().map(|(number, name)| (number.to_string(), name)));
            }
            3 => {
                for (number, name) in series.into_iter().take(1500) {
                    if self.run(&format!("set {name} {name} exat {}", 9_000_000_000 + number)) {
                        self.expiring.push((number, name));
                    }
                }
                self.expiring.sort();
            }
            4 if !self.sorted.is_empty() => {
                let ranks = self.ranks(self.sorted.len());
                series.truncate(ranks.len());
                let ranks = ranks.start..ranks.start + series.len();
                for (moved, old) in series.iter_mut().zip(&self.sorted[ranks.clone()]) {
                    moved.1.clone_from(&old.1);
                }
                if self.run(&format!("zadd z {}", pairs(&series))) {
                    self.sorted.splice(ranks, series);
                }
            }
            5.. if self.run(&format!("zadd z {}", pairs(&series))) => self.sorted.extend(series),
            _ => {}
        }
        self.sorted.sort();
    }

    fn shrink(&mut self) {
        match self.random.u8(..5) {
            0 if !self.list.is_empty() => {
                let Range { start, end } = self.ranks(self.list.len());
                assert!(self.run(&format!("ltrim l {start} {}", end - 1)));
                self.list = self.list[start..end].to_vec();
            }
            1 if !self.hash.is_empty() => {
                let ranks = self.ranks(self.hash.len());
                let gone =
                    Vec::from_iter(self.hash.keys().take(ranks.end).skip(ranks.start).cloned());
                if self.run(&format!("hdel h {}", joined(&gone))) {
                    gone.iter().for_each(|field| drop(self.hash.remove(field)));
                }
            }
            2 if !self.expiring.is_empty() => {
                let ranks = self.ranks(self.expiring.len());
                let is_deleted = self.random.bool();
                for (_, name) in Vec::from_iter(self.expiring.drain(ranks)) {
                    if is_deleted || !self.run(&format!("pexpire {name} 1")) {
                        assert!(self.store.structures().del(name).unwrap());
                    }
                }
            }
            3.. if !self.sorted.is_empty() => {
                let ranks = self.ranks(self.sorted.len());
                let line = format!("zremrangebyrank z {} {}", ranks.start, ranks.end - 1);
                // In a transaction it is all one change, for which there may be no room.
                if self.random.bool() {
                    assert!(self.run(&line));
                } else if let Err(error) =
                    self.store.structures().exec(&transaction(&[line]), &mut Reply::new())
                {
                    return assert_eq!(error.kind(), ErrorKind::Full);
                }
                self.sorted.drain(ranks);
            }
            _ => {}
        }
    }

    /// Replaces a collection with a copy of itself, which later steps go on changing.
    fn rebuild(&mut self) {
        let (line, key) = self
            .random
            .choice([
                ("copy l new", "l"),
                ("copy h new", "h"),
                ("copy z new", "z"),
                ("zunionstore new 2 z z aggregate max", "z"),
                ("zrangestore new z 0 -1", "z"),
            ])
            .unwrap();
        if self.run(line) && self.store.structures().exists("new").unwrap() {
            call(&self.store, &format!("rename new {key}"));
        }
    }

    fn check(&self) {
        assert_clean(&self.store);
        let db = self.store.structures();
        let list = db.lrange::<Vec<u8>>("l", 0, -1).unwrap();
        assert!(list.iter().eq(self.list.iter().map(|element| bytes(element))));
        let members = db.zrange::<String>("z", 0, -1).unwrap();
        assert!(members.iter().eq(self.sorted.iter().map(|(_, member)| member)));
        for (rank, (score, member)) in (0..).zip(&self.sorted).step_by(13) {
            assert_eq!(db.zrank("z", member).unwrap(), Some(rank));
            assert_eq!(db.zscore("z", member).unwrap(), Some(*score as f64));
        }
        assert_eq!(db.hlen("h").unwrap() as usize, self.hash.len());
        for (field, value) in &self.hash {
            assert_eq!(db.hget::<String>("h", field).unwrap().as_ref(), Some(value));
        }
        assert!(self.expiring.iter().all(|(_, name)| db.exists(name).unwrap()));
    }
}

#[test]
fn runs_of_every_shape_agree_with_a_model() {
    let first = std::env::var("SEED").map_or(0, |seed| seed.parse().unwrap());
    for (seed, size) in (first..).zip([2 * MB, 6 * MB, 64 * MB]) {
        println!("seed {seed}");
        let mut model = Model {
            store: temporary(size),
            random: fastrand::Rng::with_seed(seed),
            made: 0,
            refusals: 0,
            list: Vec::new(),
            sorted: Vec::new(),
            hash: BTreeMap::new(),
            expiring: Vec::new(),
        };
        for step in 1..=400 {
            // Tides, so that trees gain levels and lose them again.
            match model.random.u8(..10) {
                0 => model.rebuild(),
                roll if (roll < 9) == (step % 100 < 60) => model.grow(),
                _ => model.shrink(),
            }
            if step % 20 == 0 {
                model.check();
            }
        }
        assert!(size > 2 * MB || model.refusals > 0);
        call(&model.store, "flushall");
        assert_nothing_leaked(&model.store);
    }
}

#[test]
fn a_stored_set_of_any_size_owns_its_members() {
    let store = temporary(32 * MB);
    for (len, width) in [(1, 1), (15, 254), (16, 254), (4000, 254), (300, 255), (9, 5000)] {
        fill(&store, "sadd a", 0..len, |number| format!("{number:0>width$}"));
        let members = call(&store, "smembers a");
        for line in ["sunionstore a a", "zinterstore z 1 a", "copy a b", "del a"] {
            call(&store, line);
        }
        assert_clean(&store);
        assert!(call(&store, "smembers b") == members);
        assert_eq!(call(&store, "zintercard 2 z b"), Resp::Integer(len as i64));
        call(&store, "flushall");
    }
}

#[test]
fn a_count_is_cached_until_the_sketch_changes() {
    let store = temporary(MB);
    let header = || call(&store, "getrange p 8 15").into_bytes();
    for round in 0..3 {
        fill(&store, "pfadd p", round * 2000..round * 2000 + 2000, |number| number.to_string());
        assert_eq!(header()[7], 0x80);
        let (recounted, mut watching) = (call(&store, "pfcount p p"), transaction(&["ping"]));
        store.structures().watch(&mut watching, &[b"p"]).unwrap();
        assert_eq!(call(&store, "pfcount p"), recounted);
        assert_eq!(Resp::Integer(i64::from_le_bytes(header().try_into().unwrap())), recounted);
        assert_eq!(call(&store, "pfcount p"), recounted);
        assert!(store.structures().exec(&watching, &mut Reply::new()).unwrap());
    }
}
