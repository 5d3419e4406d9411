//! Redis's commands, one a line, on a connection to a store that has a key of each type.

use crate::Target;
use crate::sample::{Site, populate_structures};
use larder::structures::{Command, Connection, Kind, Parameter, Reply, Value, Wait, commands};

const WITH_OPTIONS: [&str; 14] = [
    "set string 5 xx get px 100000\nincrbyfloat string 1.5\ngetex string exat 4000000000",
    "zadd zset gt ch incr 2 m1\nzrange zset (1 +inf byscore limit 1 5 withscores",
    "zrange zset [m9 - bylex rev limit 0 3\nzremrangebylex zset [m1 (m5",
    "zunionstore out 2 zset set weights 2 3 aggregate max\nzinter 2 zset out withscores",
    "bitfield string overflow sat incrby i5 100 1 get u4 #3 set i64 7 5",
    "bitcount string 0 5 bit\nbitpos string 1 2 -1 byte\nbitop xor out string string",
    "lpos list m3 rank -1 count 2 maxlen 50\nlinsert list before m3 x\nlmove list out left right",
    "blmpop 1 2 none list left count 3\nbzmpop 1 1 zset max count 2",
    "scan 0 match *[a-m]?\\s* count 10 type list\nhscan hash 0 match m1* count 5",
    "srandmember set -5\nhrandfield hash -3 withvalues\nzrandmember zset -4 withscores",
    "watch list\nmulti\nlpush list a\nrename list hash\nexpire hash 10 nx\nexec",
    "pfadd log a b c\npfmerge out log\nsetrange log 17 xyz\npfcount log out",
    "sintercard 2 set set limit 3\ncopy zset out replace\nspop set 30",
    "hello 2\nclient setname a\nselect 0\ninfo keyspace",
];

pub struct Commands {
    site: Site,
    store: Vec<u8>,
}

impl Commands {
    pub fn new() -> Self {
        let site = Site::new();
        populate_structures(&site.open(), 60).unwrap();
        Self { store: site.bytes(), site }
    }
}

/// A call with an argument of the right kind for each parameter.
fn example(command: &Command) -> Vec<u8> {
    let key = match command.group {
        "lists" => "list",
        "hashes" => "hash",
        "sets" => "set",
        "sorted sets" => "zset",
        _ => "string",
    };
    let argument = |parameter: Parameter| match parameter.kind {
        Kind::Text if parameter.name.contains("key") || parameter.name == "source" => key,
        Kind::Text
            if parameter.name.starts_with(['f', 'e']) || parameter.name.contains("member") =>
        {
            "m1"
        }
        _ => "1",
    };
    let parameters = command.parameters().filter(|parameter| !parameter.name.contains("option"));
    [command.name].into_iter().chain(parameters.map(argument)).collect::<Vec<_>>().join(" ").into()
}

/// Such a reply is rightly larger than the allocations that count as a fault.
fn asks_for_a_huge_sample(words: &[&[u8]]) -> bool {
    let [name, _, count, ..] = words else { return false };
    let count = str::from_utf8(count).ok().and_then(|count| count.parse::<i64>().ok());
    name.get(1..5).is_some_and(|part| part.eq_ignore_ascii_case(b"rand"))
        && count.is_some_and(|count| count < -100_000)
}

impl Target for Commands {
    fn seeds(&self) -> Vec<Vec<u8>> {
        let with_options = std::iter::repeat_n(super::texts(WITH_OPTIONS), 5).flatten();
        commands().map(example).chain(with_options).collect()
    }

    fn run(&mut self, input: &[u8]) -> bool {
        self.site.replace(&self.store);
        let (store, mut reply, mut is_accepted) = (self.site.open(), Reply::new(), true);
        let mut connection = Connection::new(store.clone());
        for line in input.split(|&byte| byte == b'\n') {
            let words: Vec<_> = line.split(|&byte| byte == b' ').collect();
            if asks_for_a_huge_sample(&words) {
                continue;
            }
            // One step never sleeps, even for a command that blocks.
            connection.step(&words, &mut Wait::new(), &mut reply).unwrap();
            is_accepted &= !matches!(reply.value(), Value::Error(_));
        }
        assert_eq!(store.verify().unwrap().problems, [""; 0]);
        is_accepted
    }
}
