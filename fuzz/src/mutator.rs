//! Random changes to well-formed inputs, the same for the same seed.

use crate::MAX_INPUT_LEN;
use fastrand::Rng;

const EDGE_BYTES: [u8; 6] = [0, 1, 0x7f, 0x80, 0xfe, 0xff];
const EDGE_TEXTS: [&str; 12] = [
    "0",
    "-1",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
    "1e308",
    "1e-999",
    "nan",
    "-inf",
    "ß",
    "\u{301}",
];

/// An endless supply of inputs.
pub struct Mutator {
    rng: Rng,
    seeds: Vec<Vec<u8>>,
}

impl Mutator {
    /// No seed may be empty.
    pub fn new(seeds: Vec<Vec<u8>>, random_seed: u64) -> Self {
        Self { rng: Rng::with_seed(random_seed), seeds }
    }

    /// A seed with a few changes.
    pub fn next_input(&mut self) -> Vec<u8> {
        let mut input = self.seeds[self.rng.usize(..self.seeds.len())].clone();
        for _ in 0..1 << self.rng.u8(..4) {
            self.change(&mut input);
            input.truncate(MAX_INPUT_LEN);
        }
        input
    }

    fn change(&mut self, input: &mut Vec<u8>) {
        let rng = &mut self.rng;
        let start = rng.usize(..=input.len());
        let reach = |len: usize| start..input.len().min(start + len);
        let (part, bytes) = match rng.u8(..12) {
            0 | 1 => (reach(1), vec![rng.u8(..)]),
            2 | 3 => {
                (reach(1), input[reach(1)].iter().map(|byte| byte ^ 1 << rng.u8(..8)).collect())
            }
            4 | 5 => {
                let len = 1 << rng.u8(..4);
                (reach(len), vec![EDGE_BYTES[rng.usize(..EDGE_BYTES.len())]; len])
            }
            6 => (reach(rng.usize(1..16)), Vec::new()),
            7 => (reach(0), input[reach(rng.usize(1..12))].repeat(1 << rng.u8(..11))),
            8 => {
                let other = &self.seeds[rng.usize(..self.seeds.len())];
                let piece = other[rng.usize(..other.len())..].iter().take(rng.usize(1..40));
                (reach(rng.usize(..8)), piece.copied().collect())
            }
            9 | 10 => {
                let from =
                    (start..input.len()).find(|&at| input[at].is_ascii_digit()).unwrap_or(start);
                let digits = input[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                (from..from + digits, EDGE_TEXTS[rng.usize(..EDGE_TEXTS.len())].into())
            }
            _ => (start..input.len(), Vec::new()),
        };
        input.splice(part, bytes);
    }
}
