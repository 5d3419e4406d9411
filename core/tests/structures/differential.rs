//! The same random commands go to Larder and to a real Redis, and must get the same replies.

use crate::generate::Generator;
use crate::support::{MB, assert_clean, temporary};
use crate::wire::{Redis, Resp};
use crate::{contents, contents_of, words};
use larder::Store;
use larder::structures::{Command, Connection, Reply, Shape, commands};
use std::collections::BTreeSet;

type Argv<'a> = &'a [&'a [u8]];

const SCANS: [&str; 4] = ["scan", "hscan", "sscan", "zscan"];
const SAMPLES: [&str; 5] = ["randomkey", "spop", "srandmember", "hrandfield", "zrandmember"];
/// With a remote, a transaction refuses these.
const ON_ALL_KEYS: [&[u8]; 4] = [b"info", b"keys", b"flushdb", b"flushall"];

struct Pair {
    store: Store,
    larder: Connection,
    redis: Redis,
    succeeded: BTreeSet<String>,
    mismatches: Vec<String>,
}

fn name_of<'a>(argv: Argv<'a>) -> &'a str {
    str::from_utf8(argv[0]).unwrap()
}

fn shape_of(argv: Argv) -> Option<Shape> {
    Command::find(argv[0]).map(|command| command.shape_for(&argv[1..]))
}

/// Removes what Redis leaves unspecified.
fn normalised(argv: Argv, reply: Resp) -> Resp {
    match (name_of(argv), reply) {
        ("keys" | "hkeys" | "hvals" | "smembers" | "sinter" | "sunion" | "sdiff", reply) => {
            reply.sorted(1)
        }
        ("hgetall", reply) => reply.sorted(2),
        ("time", Resp::Array(items)) => Resp::Integer(items.len() as i64),
        ("info", Resp::Bulk(_)) => Resp::Nil,
        (name, reply) if name.starts_with('z') || name.starts_with("bz") => {
            reply.with_plain_floats()
        }
        (_, reply) => reply,
    }
}

fn agree(argv: Argv, ours: &Resp, theirs: &Resp) -> bool {
    let leeway = match name_of(argv) {
        "ttl" | "expiretime" => 300,
        "pttl" | "pexpiretime" => 300_000,
        _ => 0,
    };
    match (normalised(argv, ours.clone()), normalised(argv, theirs.clone())) {
        (Resp::Integer(ours @ 0..), Resp::Integer(theirs @ 0..)) => ours.abs_diff(theirs) <= leeway,
        (ours, theirs) => ours == theirs,
    }
}

fn fits(shape: Shape, reply: &Resp) -> bool {
    let all =
        |shape, items: &[Resp]| items.iter().all(|item| *item == Resp::Nil || fits(shape, item));
    match (shape, reply) {
        (Shape::Mixed, _) | (_, Resp::Error(_)) => true,
        (Shape::Status, Resp::Status(_)) | (Shape::Text, Resp::Bulk(_)) => true,
        (Shape::Integer, Resp::Integer(_)) | (Shape::Boolean, Resp::Integer(0 | 1)) => true,
        (Shape::Float, Resp::Bulk(text)) => String::from_utf8_lossy(text).parse::<f64>().is_ok(),
        (Shape::List, Resp::Array(items)) => all(Shape::Text, items),
        (Shape::Integers, Resp::Array(items)) => all(Shape::Integer, items),
        (Shape::Booleans, Resp::Array(items)) => all(Shape::Boolean, items),
        (Shape::Floats, Resp::Array(items)) => all(Shape::Float, items),
        (Shape::Map, Resp::Array(items)) => items.len() % 2 == 0,
        (Shape::Scores, Resp::Array(items)) => {
            items.chunks(2).all(|pair| fits(Shape::Float, &pair[1]))
        }
        _ => false,
    }
}

/// Follows a scan's cursor to the end.
fn scan_all(argv: Argv, mut ask: impl FnMut(Argv) -> Resp) -> Resp {
    let (at, width) = (usize::from(argv[0] != b"scan") + 1, if argv[0][0] == b's' { 1 } else { 2 });
    let (mut reply, mut found) = (ask(argv), BTreeSet::new());
    loop {
        let Resp::Array(parts) = reply else { return reply };
        let [cursor, items] = parts.try_into().unwrap();
        found.extend(items.with_plain_floats().into_items().chunks(width).map(<[_]>::to_vec));
        let cursor = cursor.into_bytes();
        if cursor == b"0" {
            return Resp::Array(found.into_iter().flatten().collect());
        }
        reply = ask(&[&argv[..at], &[&cursor], &argv[at + 1..]].concat());
    }
}

impl Pair {
    fn new() -> Self {
        let store = temporary(128 * MB);
        let larder = Connection::new(store.clone());
        Self {
            store,
            larder,
            redis: Redis::start(),
            succeeded: BTreeSet::new(),
            mismatches: Vec::new(),
        }
    }

    fn ask_larder(&mut self, argv: Argv) -> Resp {
        let mut reply = Reply::new();
        self.larder
            .call(argv, &mut reply)
            .unwrap_or_else(|error| panic!("{}: {error}", name_of(argv)));
        Resp::of(&reply)
    }

    fn judge(&mut self, argv: Argv, ours: &Resp, theirs: &Resp) {
        if !agree(argv, ours, theirs) {
            let shown =
                Resp::Array(argv.iter().map(|argument| Resp::Bulk(argument.to_vec())).collect());
            self.mismatches.push(format!("{shown:?}\n   Larder {ours:?}\n   Redis  {theirs:?}"));
            assert!(self.mismatches.len() < 20, "{}", self.mismatches.join("\n"));
            // They may hold different things now, which would make every later reply differ.
            if !self.larder.is_in_transaction() {
                self.both(&words("flushall"));
            }
        } else if !matches!(ours, Resp::Error(_)) {
            self.succeeded.insert(name_of(argv).into());
        }
    }

    fn both(&mut self, argv: Argv) -> Resp {
        let (ours, theirs) = (self.ask_larder(argv), self.redis.call(argv));
        self.judge(argv, &ours, &theirs);
        ours
    }

    /// Whether Redis would wait, or answer by chance or by the clock.
    fn is_unfair(&mut self, argv: Argv) -> bool {
        let (name, has) = (name_of(argv), |word: &str| argv.contains(&word.as_bytes()));
        let is_relative =
            matches!(name, "expire" | "pexpire" | "setex" | "psetex") || has("ex") || has("px");
        let timeout = if name.ends_with("mpop") { argv.get(1) } else { argv.last() };
        let seconds = timeout.and_then(|text| String::from_utf8_lossy(text).parse::<f64>().ok());
        let has_mixed_scores = |this: &mut Self| {
            let score = |rank: &[u8]| {
                this.redis.call(&[b"zrange", argv[1], rank, rank, b"withscores"]).into_items().pop()
            };
            let [lowest, highest] = [&b"0"[..], b"-1"].map(score);
            lowest != highest
        };
        is_relative && ["1", "2", "4294967296"].into_iter().any(has)
            || Command::find(argv[0]).is_some_and(Command::is_blocking)
                && seconds.is_some_and(|seconds| seconds >= 0.0 && seconds != 0.001)
            // With a remote, a bad timeout is named before any other bad argument.
            || self.store.is_remote() && matches!(name, "blmpop" | "bzmpop") && seconds.is_none()
            || SCANS.contains(&name)
                && argv
                    .get(usize::from(name != "scan") + 1)
                    .is_some_and(|cursor| *cursor != b"0" && *cursor != b"x")
            || SAMPLES.contains(&name) && has("-9223372036854775807")
            || name.starts_with("pf") && argv.get(1).is_some_and(|key| !key.starts_with(b"P"))
            || (name.contains("lex") || has("bylex")) && argv.len() > 1 && has_mixed_scores(self)
    }

    fn sample(&mut self, argv: Argv) {
        let (name, ours) = (name_of(argv), self.ask_larder(argv));
        let asked = if name == "spop" && matches!(ours, Resp::Array(_) | Resp::Bulk(_)) {
            &[&[&b"srandmember"[..]], &argv[1..]].concat()
        } else {
            argv
        };
        let (theirs, width) = (self.redis.call(asked), if argv.len() == 4 { 2 } else { 1 });
        if !matches!(ours, Resp::Array(_) | Resp::Bulk(_)) {
            return self.judge(argv, &ours, &theirs);
        }
        let (ours, mut seen) = (ours.into_items(), BTreeSet::new());
        self.judge(
            argv,
            &Resp::Integer(ours.len() as i64),
            &Resp::Integer(theirs.into_items().len() as i64),
        );
        for picked in ours.chunks(width) {
            let member = picked[0].clone().into_bytes();
            let found = self.redis.call(&match name {
                "randomkey" => vec![&b"exists"[..], &member],
                "spop" => vec![b"srem", argv[1], &member],
                "srandmember" => vec![b"sismember", argv[1], &member],
                "hrandfield" => vec![b"hget", argv[1], &member],
                _ => vec![b"zscore", argv[1], &member],
            });
            assert!(!matches!(found, Resp::Nil | Resp::Integer(0)), "{name} made up {picked:?}");
            assert!(width == 1 || agree(argv, &picked[1], &found), "{name}: {picked:?}");
            assert!(seen.insert(member) || argv[2][0] == b'-', "{name} repeated {picked:?}");
        }
    }

    fn command(&mut self, argv: Argv) {
        if name_of(argv) == "dbsize" {
            // Redis counts expired keys until something looks at them.
            self.redis.call(&words("scan 0 count 100000"));
        }
        if SAMPLES.contains(&name_of(argv)) {
            self.sample(argv);
        } else if SCANS.contains(&name_of(argv)) {
            let (ours, theirs) = (
                scan_all(argv, |argv| self.ask_larder(argv)),
                scan_all(argv, |argv| self.redis.call(argv)),
            );
            self.judge(argv, &ours, &theirs);
        } else if let (reply, Some(shape)) = (self.both(argv), shape_of(argv)) {
            let may_be_nil = Command::find(argv[0]).unwrap().is_nullable();
            assert!(
                fits(shape, &reply) || may_be_nil && reply <= Resp::NilArray,
                "{}: {reply:?} is no {shape:?}",
                name_of(argv)
            );
        }
    }

    fn fair_command(&mut self, generator: &mut Generator) -> Vec<Vec<u8>> {
        std::iter::repeat_with(|| generator.command())
            .find(|argv| !self.is_unfair(&slices(argv)))
            .unwrap()
    }

    fn transaction(&mut self, generator: &mut Generator) {
        let watch = generator.expand("watch T|L|H|S|Z T|L|H|S|Z T|L|H|S|Z");
        let watches_missing_key =
            self.both(&slices(&[&[b"exists".to_vec()], &watch[1..]].concat())) != Resp::Integer(3);
        self.both(&slices(&watch));
        for _ in 0..generator.random.u8(..6) {
            let argv = self.fair_command(generator);
            self.command(&slices(&argv));
        }
        let mut queued =
            Vec::from_iter((0..generator.random.u8(..8)).map(|_| self.fair_command(generator)));
        queued.retain(|argv| {
            ![&SCANS[..], &SAMPLES, &["dbsize"]].concat().contains(&name_of(&slices(argv)))
                && !argv.concat().windows(3).any(|word| word == b"lex")
        });
        queued.retain(|argv| !self.store.is_remote() || !ON_ALL_KEYS.contains(&&argv[0][..]));
        self.both(&words("multi"));
        queued.retain(|argv| self.both(&slices(argv)) == Resp::Status("QUEUED".into()));
        let ours = self.ask_larder(&words("exec"));
        // Once in a while, missing keys displace each other's claims.
        if ours == Resp::NilArray && watches_missing_key {
            return drop(self.redis.call(&words("discard")));
        }
        match (ours, self.redis.call(&words("exec"))) {
            (Resp::Array(ours), Resp::Array(theirs)) => {
                assert_eq!((ours.len(), theirs.len()), (queued.len(), queued.len()));
                (0..queued.len())
                    .for_each(|at| self.judge(&slices(&queued[at]), &ours[at], &theirs[at]));
            }
            (ours, theirs) => self.judge(&words("exec"), &ours, &theirs),
        }
    }

    fn run(&mut self, seed: u64, members: usize, steps: usize) {
        let mut generator = Generator::new(seed, members);
        for step in 1..=steps {
            if step % 25 == 0 {
                self.transaction(&mut generator);
            }
            let argv = self.fair_command(&mut generator);
            self.command(&slices(&argv));
            if step % 1000 == 0 {
                assert_clean(&self.store);
                assert!(
                    contents_of(&self.store) == contents(|argv| self.redis.call(argv)),
                    "seed {seed}, step {step}: {:#?}",
                    self.mismatches
                );
            }
        }
        assert!(self.mismatches.is_empty(), "seed {seed}:\n{}", self.mismatches.join("\n"));
    }
}

fn slices(argv: &[Vec<u8>]) -> Vec<&[u8]> {
    argv.iter().map(Vec::as_slice).collect()
}

fn seed() -> u64 {
    std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap())
}

#[test]
fn small_collections_answer_as_redis_does_to_every_command() {
    let mut pair = Pair::new();
    let script = "exec; discard; multi; multi; watch a; unwatch; set a 1; exec; multi; set a 2; discard; get a; watch a; unwatch
        set a 3; multi; incr a; exec; multi; get; exec; client getname; client setname me; client getname; reset; client getname
        hello 4; hello x; hello 2 what; set p HYLLx; pfadd p a; rpush q a; pfcount q; flushdb x; flushdb async; flushall";
    script.split([';', '\n']).for_each(|line| drop(pair.both(&words(line))));
    pair.run(seed(), 12, 30_000);

    // These have no counterpart to compare with, and `behaviour` tests them.
    pair.succeeded.extend(["auth", "hello", "quit"].map(String::from));
    assert_eq!(pair.succeeded, commands().map(|command| command.name.to_owned()).collect());
}

#[test]
fn large_collections_answer_as_redis_does() {
    Pair::new().run(seed(), 3000, 8000);
}

#[test]
fn the_table_has_the_arities_and_keys_that_redis_has() {
    let (mut redis, mut generator) = (Redis::start(), Generator::new(seed(), 12));
    for command in commands() {
        let info = redis
            .call(&[b"command", b"info", command.name.as_bytes()])
            .into_items()
            .remove(0)
            .into_items();
        assert_eq!(info[1], Resp::Integer(command.arity.into()), "{command:?}");
        let flags = info[2].clone().into_items();
        assert_eq!(
            flags.contains(&Resp::Status("write".into())),
            command.is_write(),
            "{command:?}"
        );
        assert_eq!(
            flags.contains(&Resp::Status("blocking".into())),
            command.is_blocking(),
            "{command:?}"
        );
        let required = command.parameters().filter(|parameter| !parameter.is_optional).count();
        assert!(required < command.arity.unsigned_abs() as usize, "{command:?}");
    }
    for argv in (0..5000).map(|_| generator.sound_command()) {
        let argv = slices(&argv);
        if let Resp::Array(theirs) = redis.call(&[&words("command getkeys"), &argv[..]].concat()) {
            let ours = Command::find(argv[0])
                .unwrap()
                .keys(&argv[1..])
                .map(|at| Resp::Bulk(argv[at + 1].to_vec()));
            assert_eq!(Vec::from_iter(ours), theirs, "{}", name_of(&argv));
        }
    }
}

#[test]
fn hyperloglogs_can_be_copied_to_and_from_redis() {
    let mut pair = Pair::new();
    for count in [0, 10, 500, 5000] {
        let elements = Vec::from_iter((0..count).map(|number| number.to_string())).join(" ");
        pair.both(&words(&format!("pfadd p {elements}")));
        let (ours, theirs) = (pair.ask_larder(&words("get p")), pair.redis.call(&words("get p")));
        pair.ask_larder(&[b"set", b"p", &theirs.into_bytes()]);
        pair.redis.call(&[b"set", b"p", &ours.into_bytes()]);
        for line in ["pfcount p", "pfadd p one more", "pfcount p"] {
            pair.both(&words(line));
        }
    }
    assert_eq!(pair.mismatches, [""; 0]);
}
