//! Random records and conditions.

use crate::naive::{Condition, MARCH, field};
use crate::tree::Tree;
use fastrand::Rng;
use larder::value::StringKind;

const WORDS: [&str; 20] = [
    "Mario",
    "mario",
    "MARIO",
    "marione",
    "città",
    "CITTÀ",
    "citta",
    "Straße",
    "STRASSE",
    "Łódź",
    "lodz",
    "Москва",
    "МОСКВА",
    "東京",
    "café",
    "a",
    "b2",
    "N/A",
    "trattoria della lunga strada",
    "Zebra",
];
const NUMERALS: [&str; 12] =
    ["0", "1", "7", "007", "7.0", "-3", "2.5", "1e1", "+7", ".5", "7 ", "9007199254740993"];
/// Each is close to `1e19`, `-1e19` or an end of the 64-bit integers.
const SERIALS: [&str; 10] = [
    "9999999999999999999",
    "10000000000000000000",
    "10000000000000000001",
    "+010000000000000000001",
    "10000000000000000002",
    "1e19",
    "-10000000000000000001",
    "-10000000000000000002",
    "9223372036854775808",
    "-9223372036854775809",
];
const FLOATS: [f64; 11] =
    [0.0, -0.0, 1.0, 2.5, 7.0, -3.0, 1e19, 1e30, f64::NAN, f64::INFINITY, 9_007_199_254_740_992.0];
const INTEGERS: [i64; 5] = [i64::MIN, i64::MAX, 9_007_199_254_740_993, 70_000, -300];
pub const PATHS: [&str; 14] =
    ["a", "a", "b", "b", "c", "c", "tags", "tags.0", "in", "in.x", "in.y.z", "id", "none", ""];

/// What each field of a list holds: often one kind of value, as in real data.
pub struct Generator {
    pub rng: Rng,
    kinds: [Vec<u8>; 5],
    is_regular: bool,
    next_id: i64,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let kinds = [(); 5].map(|()| {
            let count = [1, 1, 1, 2, 3, 12][rng.usize(..6)];
            (0..count).map(|_| rng.u8(..14)).collect()
        });
        Self { kinds, is_regular: rng.bool(), rng, next_id: 0 }
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn several<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.usize(..=most)).map(|_| make(self)).collect()
    }

    fn phrase(&mut self) -> String {
        let separator = self.pick(&[" ", " ", "-", "", " — "]);
        self.several(3, |this| this.pick(&WORDS)).join(separator)
    }

    fn date(&mut self) -> Tree {
        let (day, hour) = (self.rng.i64(1..6), self.pick(&[0, 0, 1, 2, 23]));
        match self.rng.u8(..4) {
            0 => Tree::Time(MARCH + (day - 1) * 86_400 + hour * 3600),
            1 => Tree::text(&format!("2024-03-{day:02}")),
            _ => Tree::text(&format!(
                "2024-03-{day:02}T{hour:02}:00:00{}",
                self.pick(&["Z", "+02:00"])
            )),
        }
    }

    fn scalar(&mut self, kind: u8) -> Tree {
        match kind {
            0 => Tree::Null,
            1 => Tree::Bool(self.rng.bool()),
            2 => Tree::Integer(self.rng.i64(-3..10)),
            3 => Tree::Integer(self.rng.i64(-1000..1000) << self.pick(&[0, 0, 12])),
            4 => Tree::Integer(self.pick(&INTEGERS)),
            5 => Tree::float(self.pick(&FLOATS)),
            6 => Tree::float(f64::from(self.rng.i32(-40..400)) / 4.0),
            7 if self.rng.bool() => Tree::text(self.pick(&SERIALS)),
            7 => Tree::text(self.pick(&NUMERALS)),
            8 => self.date(),
            9 => Tree::Decimal(self.pick(&["7.0", "2.50", "0.1e2", "-3", "19.99"]).into()),
            10 => Tree::Enum(self.pick(&WORDS).into()),
            11 => Tree::text(&format!("{} {}", self.phrase(), self.rng.u32(..500))),
            _ => Tree::String(
                self.pick(&[StringKind::Utf8, StringKind::Symbol]),
                self.phrase().into(),
            ),
        }
    }

    fn value(&mut self, field: usize) -> Tree {
        let kind = self.pick(&self.kinds[field].clone());
        self.scalar(kind)
    }

    fn map(&mut self, mut pairs: Vec<(&str, Tree)>) -> Tree {
        let mut class = None;
        if !self.is_regular {
            pairs.retain(|&(name, _)| name == "id" || self.rng.u8(..8) > 0);
            if self.rng.u8(..8) == 0 {
                self.rng.shuffle(&mut pairs);
            }
            class = (self.rng.u8(..8) == 0).then(|| "stdClass".into());
        }
        Tree::Map(class, pairs.into_iter().map(|(name, value)| (Tree::text(name), value)).collect())
    }

    pub fn record(&mut self) -> Tree {
        self.next_id += 1;
        let id = self.next_id * 7919 % 100_003;
        let id = if self.is_regular || self.rng.bool() {
            Tree::Integer(id)
        } else {
            Tree::text(&format!("k{id}"))
        };
        let tags = self.several(3, |this| this.value(3));
        let (x, z) = (self.value(4), self.value(0));
        let y = self.map(vec![("z", z)]);
        let place =
            [self.rng.f64() * 180.0 - 90.0, self.rng.f64() * 360.0 - 180.0].map(Tree::float);
        let mut pairs =
            vec![("id", id), ("a", self.value(0)), ("b", self.value(1)), ("c", self.value(2))];
        pairs.extend([
            ("tags", Tree::List(tags.clone())),
            ("in", self.map(vec![("x", x), ("y", y)])),
        ]);
        pairs.extend(["lat", "lng"].into_iter().zip(place));
        let unique = format!("key{}", self.next_id);
        match if self.is_regular { 99 } else { self.rng.u8(..60) } {
            0 => pairs[4].1 = Tree::Map(None, (2..).map(Tree::Integer).zip(tags).collect()),
            1 => pairs[5].1 = self.value(1),
            2 => pairs.insert(0, ("in.x", self.value(4))),
            3 => pairs[6].1 = Tree::text("41.5"),
            4..10 => pairs.push((&unique, Tree::Null)),
            _ => {}
        }
        self.map(pairs)
    }

    pub fn changes(&mut self) -> Vec<(Tree, Tree)> {
        let (field, name) = self.pick(&[(0, "a"), (1, "b"), (3, "c"), (2, "added")]);
        vec![(Tree::text(name), self.value(field))]
    }

    /// Often a value that the field really has.
    fn operand(&mut self, records: &[Tree], path: &str, accepts: fn(&Tree) -> bool) -> Tree {
        loop {
            let operand = match (self.rng.u8(..28), self.rng.choice(records)) {
                (14.., Some(record)) => field(record, path).clone(),
                (kind, _) => self.scalar(kind),
            };
            if !matches!(operand, Tree::List(_) | Tree::Map(..)) && accepts(&operand) {
                return operand;
            }
        }
    }

    fn fragment(&mut self) -> String {
        let text: Vec<char> =
            if self.rng.u8(..4) == 0 { self.pick(&NUMERALS).into() } else { self.phrase() }
                .chars()
                .collect();
        let start = if self.rng.bool() { 0 } else { self.rng.usize(..=text.len()) };
        text[start..if self.rng.bool() { text.len() } else { self.rng.usize(start..=text.len()) }]
            .iter()
            .collect()
    }

    pub fn condition(&mut self, records: &[Tree]) -> Condition {
        let path = self.pick(&PATHS);
        let any = |this: &mut Self| this.operand(records, path, |_| true);
        let ordered = |this: &mut Self| {
            this.operand(records, path, |operand| !matches!(operand, Tree::Bool(_)))
        };
        let (operators, operand): (&[_], _) = match self.rng.u8(..14) {
            0..3 => (&["=", "!=", "IN_ARRAY_INVERSED"], any(self)),
            3..6 => (&[">", ">=", "<", "<="], ordered(self)),
            6 => (&["BETWEEN"], Tree::List(vec![ordered(self), ordered(self)])),
            7..9 => (&["IN", "IN", "NOT_IN", "ARRAY_MATCH"], Tree::List(self.several(9, any))),
            9..11 => (
                &["CONTAINS", "CONTAINS", "STARTS_WITH", "ENDS_WITH"],
                Tree::text(&self.fragment()),
            ),
            11 => (&["EQUALS_DATE", "GT_DATE", "GTE_DATE", "LT_DATE", "LTE_DATE"], self.date()),
            12 => return Condition::Match(vec![path, self.pick(&PATHS)], self.fragment()),
            _ => {
                return Condition::AnyOf(
                    self.several(3, |this| this.several(2, |this| this.condition(records))),
                );
            }
        };
        Condition::Compare(path, self.pick(operators), operand)
    }
}
