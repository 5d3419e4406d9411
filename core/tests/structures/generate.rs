//! Random commands, from templates.
//!
//! In a template `a|b` is a choice, `(…)` may be left out, `{…}` repeats, and a capital letter
//! stands for a random argument: see [`Generator::argument`].

use fastrand::Rng;

const TEMPLATES: &str = "
    copy K K (replace) (db 0|1); del|unlink K (K); exists|touch {K}; type|persist|ttl|pttl|expiretime|pexpiretime K
    expire|pexpire K E (nx|xx|gt|lt) (xx|gt|lt); expireat|pexpireat K A (nx|xx|gt|lt); rename|renamenx K K
    keys G; scan 0 (match G) (count C) (type string|zset|LIST); randomkey; dbsize; ping (V); echo V; select 0|1; time; info (server)
    get|strlen|incr|decr T; getdel T; append|getset|setnx T V; set T V (nx|xx) (get) (keepttl); set T V ex|px E (nx|get)
    set T V exat|pxat A; set T I; getex T (persist); getex T ex|px E; getex T exat|pxat A; setex|psetex T E V
    incrby|decrby T I; incrbyfloat T F; getrange|substr T O O; setrange T O V; mget {T}; mset|msetnx T V (T V)
    setbit T O 0|1; getbit T O; bitcount T (O O (bit|byte)); bitpos T 0|1 (O (O (bit|byte))); bitop and|or|xor T {T}; bitop not T T
    bitfield T (overflow wrap|sat|fail) set|incrby B O I (get B O) (incrby B #1 I); bitfield_ro T (get B O) (set u8 0 1)
    lpush|rpush L {M}; lpush|rpush L {M}; lpushx|rpushx L {M}; lpop|rpop L (C); llen L; lindex L R; lset L R V; lrange L R R; ltrim L C -1|-2|-30|R
    linsert L before|after M V; lrem L 0|1|-1|2 M; lpos L M (rank 1|2|-1|-2|0) (count C) (maxlen R); rpoplpush L L
    lmove L L left|right left|right; blmove L L left|right left|right 0.001; brpoplpush L L 0.001; blpop|brpop L (L) 0.001
    lmpop 2 L L left|right (count C); blmpop 0.001 2 L L left|right (count C)
    hset|hmset H {M V}; hset H {M I}; hsetnx H M V; hget|hexists|hstrlen H M; hmget|hdel H {M}; hlen|hkeys|hvals|hgetall H
    hincrby H M I; hincrbyfloat H M F; hrandfield H (C|-3 (withvalues)); hscan H 0 (match G) (count C)
    sadd S {M}; sadd S {M}; srem|smismember S {M}; sismember S M; scard|smembers S; smove S S M; spop S (C); srandmember S (C|-3)
    sinter|sunion|sdiff S (S) (S); sinterstore|sunionstore|sdiffstore S S (S) (S); sintercard 2 S S (limit C); sscan S 0 (match G) (count C)
    zadd Z {F M}; zadd Z (nx|xx) (gt|lt) (ch) {F M}; zadd Z (nx|xx|gt|lt) incr F M; zincrby Z F M; zadd X {0 M}; zrem|zmscore Z {M}
    zscore|zrank|zrevrank Z|X M; zcard Z; zcount|zremrangebyscore Z Q Q; zremrangebyrank Z|X R R; zlexcount|zremrangebylex X W W
    zrange Z|X R R (rev) (withscores); zrange Z Q Q byscore (rev) (limit R R) (withscores); zrange X W W bylex (rev) (limit R R)
    zrevrange Z R R (withscores); zrangebyscore|zrevrangebyscore Z Q Q (withscores) (limit R R); zrangebylex|zrevrangebylex X W W (limit R R)
    zrangestore Z Z R R (rev); zrangestore Z Z Q Q byscore (limit R R); zrandmember Z (C|-3 (withscores)); zscan Z 0 (match G) (count C)
    zpopmin|zpopmax Z (C); bzpopmin|bzpopmax Z (Z) 0.001; zmpop 2 Z Z min|max (count C); bzmpop 0.001 1 Z min|max (count C)
    zunion|zinter 2 Z Z|S (weights F F) (aggregate sum|min|max) (withscores); zdiff 2 Z|S Z (withscores); zintercard 2 Z Z|S (limit C)
    zunionstore|zinterstore Z 2 Z Z|S (weights F F) (aggregate sum|min|max); zdiffstore Z 2 Z Z|S
    pfadd P {M}; pfadd P (U); pfcount P (P); pfmerge P (P) (P); nonsense (C)";

const JUNK: [&str; 24] = [
    "",
    " ",
    "x",
    "-1",
    "0",
    "1",
    "2",
    "+1",
    "01",
    "-0",
    "1.5",
    "1e400",
    "nan",
    "inf",
    "-inf",
    "(",
    "[",
    "nx",
    "count",
    "withscores",
    "4294967296",
    "9223372036854775807",
    "9223372036854775808",
    "-9223372036854775807",
];

pub struct Generator {
    pub random: Rng,
    /// How many different members there are, which decides how large collections grow.
    members: usize,
    templates: Vec<&'static str>,
}

impl Generator {
    pub fn new(seed: u64, members: usize) -> Self {
        let templates = TEMPLATES.trim().split([';', '\n']).collect();
        Self { random: Rng::with_seed(seed), members, templates }
    }

    pub fn sound_command(&mut self) -> Vec<Vec<u8>> {
        let template = *self.random.choice(&self.templates).unwrap();
        self.expand(template)
    }

    /// One in eight is spoiled.
    pub fn command(&mut self) -> Vec<Vec<u8>> {
        let mut argv = self.sound_command();
        let (at, junk) = (self.random.usize(1..=argv.len()), self.pick(&JUNK));
        match self.random.u8(..32) {
            0 | 1 if at < argv.len() => argv[at] = junk,
            2 if at < argv.len() => drop(argv.remove(at)),
            3 => argv.insert(at, junk),
            _ => {}
        }
        argv
    }

    pub fn expand(&mut self, template: &str) -> Vec<Vec<u8>> {
        let template = template.trim();
        let Some(opening) = template.chars().next() else { return Vec::new() };
        let (mut argv, mut depth) = (Vec::new(), 0);
        let end = template.find(|letter| {
            depth +=
                i32::from(matches!(letter, '(' | '{')) - i32::from(matches!(letter, ')' | '}'));
            depth == 0 && letter == ' '
        });
        let (part, rest) = template.split_at(end.unwrap_or(template.len()));
        let most = if self.random.u8(..4) == 0 { self.members / 4 } else { 3 };
        let times = match opening {
            '(' => self.random.usize(..2),
            '{' => self.random.usize(1..=if part.len() > 3 || part == "{M}" { most } else { 3 }),
            _ => {
                let choice = self.random.choice(Vec::from_iter(part.split('|'))).unwrap();
                argv.push(self.argument(choice));
                0
            }
        };
        (0..times).for_each(|_| argv.extend(self.expand(&part[1..part.len() - 1])));
        argv.extend(self.expand(rest));
        argv
    }

    fn pick(&mut self, choices: &[&str]) -> Vec<u8> {
        self.random.choice(choices).unwrap().as_bytes().to_vec()
    }

    /// Of every length at which the way of storing it changes.
    fn member(&mut self) -> Vec<u8> {
        let number = self.random.usize(..self.members);
        let len =
            [56, 57, 254, 255, 2016, 2017, 5000].get(number % 97).copied().unwrap_or(number % 20);
        match number % 3 {
            0 if len < 20 => number.to_string().into(),
            _ => format!("m{number}\0\u{e9}")
                .bytes()
                .chain(std::iter::repeat(b'.'))
                .take(len.max(8))
                .collect(),
        }
    }

    fn argument(&mut self, word: &str) -> Vec<u8> {
        let reach = self.members as i64;
        let text = match word {
            // Keys: a string, list, hash, set or sorted set, and now and then of another type.
            "T" | "L" | "H" | "S" | "Z" if self.random.u8(..40) > 0 => {
                format!("{word}{}", self.random.u8(..3))
            }
            "K" | "T" | "L" | "H" | "S" | "Z" => format!(
                "{}{}",
                self.random.choice("TLHSZ".chars().collect::<Vec<_>>()).unwrap(),
                self.random.u8(..5)
            ),
            // A sorted set whose scores are equal, and a HyperLogLog.
            "X" | "P" => format!("{word}{}", self.random.u8(..3)),
            "M" => return self.member(),
            "U" => self.random.u64(..).to_string(),
            "V" => match self.random.u8(..8) {
                0 => return vec![self.random.u8(..); self.random.usize(230..260)],
                1 => return (0..self.random.usize(..9000)).map(|at| (at % 251) as u8).collect(),
                2 => String::new(),
                _ => return self.member(),
            },
            "I" if self.random.u8(..8) == 0 => self.random.i64(..).to_string(),
            "I" => self.random.i64(-300..300).to_string(),
            "F" if self.random.u8(..12) == 0 => {
                return self.pick(&["inf", "-inf", "+inf", "0.1", "1e30", "-1e-7", "1.", "3.3e3"]);
            }
            "F" => (self.random.i64(-reach..reach) as f64 / 16.0)
                .round()
                .mul_add(0.25, 0.0)
                .to_string(),
            // A count, a rank, an offset.
            "C" => self.random.i64(0..if reach > 100 { 40 } else { 4 }).to_string(),
            "R" if self.random.bool() => self.random.i64(-3..4).to_string(),
            "R" => self.random.i64(-reach / 2..reach / 2).to_string(),
            "O" if self.random.u8(..4) == 0 => self.random.i64(-3000..40_000).to_string(),
            "O" => self.random.i64(-10..70).to_string(),
            // An expiry that no test lives to see, and a time that is far away or long past.
            "E" => (self.random.u64(1..1 << 20) * 10_000_000).to_string(),
            "A" if self.random.u8(..8) == 0 => "1000".into(),
            "A" => (self.random.u64(400..1 << 16) * 10_000_000_000).to_string(),
            // Bounds by score and by member.
            "Q" => return [self.pick(&["", "", "("]), self.argument("F")].concat(),
            "W" if self.random.u8(..6) == 0 => return self.pick(&["-", "+"]),
            "W" => return [self.pick(&["[", "("]), self.member()].concat(),
            "B" => return self.pick(&["u1", "i5", "u8", "i16", "u33", "u63", "i64", "u64"]),
            "G" => {
                let pieces = [
                    "*", "*", "*", "?", "m", "1", "[0-2]", "[^1]", "[LZ]", "[3-1", "\\*", "[]",
                    "[\\]1]", "\\",
                ];
                return (0..self.random.u8(1..5)).flat_map(|_| self.pick(&pieces)).collect();
            }
            _ => word.into(),
        };
        text.into()
    }
}
