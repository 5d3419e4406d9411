//! A store with damaged bytes. Each six bytes of input change one word of a sound, full store,
//! which must then give answers or errors, and work again after `verify`.

use crate::Target;
use crate::sample::{Site, call, populate, use_everything};
use larder::{Buffer, Expiry, Owner, Result, Store};

const FILLER: u8 = 0xf7;
/// The fields that identify a store, whose damage is an error on opening it.
const PREFACE_WORDS: usize = 5;
/// The fixed tables of the smallest store, in which even zeros mean something.
const TABLE_WORDS: usize = 1024;

pub struct DamagedStore {
    site: Site,
    sound: Vec<[u8; 8]>,
    /// The positions of the words that are neither unused nor the inside of a value.
    meaningful: Vec<usize>,
}

/// Writes, reads and deletes enough to make the store evict. Gives the first error.
fn churn(store: &Store, steps: usize) -> Result<()> {
    let (cache, filler, buffer) = (store.cache(), vec![FILLER; 30_000], &mut Buffer::new());
    let step = |number: usize| {
        let key = (number * 7 % 400).to_string().into_bytes();
        match number % 16 {
            0 => cache.attempt(&key, Owner::unique()).begin(buffer).map(drop),
            1 => cache.delete(&key).map(drop),
            2 => cache.set(&key, &filler, Expiry::Never),
            3..9 => cache.set(&key, &filler[..number % 97 * 20], Expiry::AtMs(1 << 42)),
            _ => cache.fetch(&key, buffer).map(drop),
        }
    };
    (0..steps).map(step).fold(Ok(()), Result::and)
}

impl DamagedStore {
    pub fn new() -> Self {
        let site = Site::new();
        let store = site.open();
        churn(&store, 1500).and_then(|()| populate(&store, 40)).unwrap();
        drop(store);
        let sound = site.bytes().as_chunks().0.to_vec();
        let means_something = |&at: &usize| sound[at] != [0; 8] && sound[at] != [FILLER; 8];
        let meaningful = (PREFACE_WORDS..sound.len()).filter(means_something).collect();
        Self { site, sound, meaningful }
    }

    fn damage(&self, words: &mut [[u8; 8]], [kind, half, a, b, c, d]: [u8; 6]) {
        let [first, second] = [[a, b], [c, d]].map(|bytes| usize::from(u16::from_le_bytes(bytes)));
        let meaningful = |number| self.meaningful[number % self.meaningful.len()];
        let at = if kind >= 0xe0 { PREFACE_WORDS + first % TABLE_WORDS } else { meaningful(first) };
        let old = u64::from_le_bytes(words[at]);
        let new = match kind % 6 {
            0 => 0,
            1 => u64::MAX,
            2 => old ^ 1 << (second % 64),
            3 => old.wrapping_add((c as i8 as u64) << (d % 8 * 8)),
            4 => (second as u64 % 300) * 0x1_0000_0001,
            // A value that is right elsewhere makes cycles, and things with two owners.
            _ => u64::from_le_bytes(
                self.sound[meaningful(if half >= 0x80 { first + second % 16 } else { second })],
            ),
        };
        let mask = [u64::MAX, u32::MAX.into(), u64::MAX << 32][usize::from(half) % 3];
        words[at] = (old & !mask | new & mask).to_le_bytes();
    }
}

impl Target for DamagedStore {
    fn seeds(&self) -> Vec<Vec<u8>> {
        let mut rng = fastrand::Rng::with_seed(1);
        (0..100).map(|changes| (0..6 * (1 + changes / 4)).map(|_| rng.u8(..)).collect()).collect()
    }

    fn run(&mut self, input: &[u8]) -> bool {
        let mut words = self.sound.clone();
        input.as_chunks().0.iter().for_each(|&change| self.damage(&mut words, change));
        self.site.replace(words.as_flattened());
        let Ok(store) = Store::open(&self.site.settings) else { return false };
        let saved =
            store.save(&mut std::io::sink(), larder::SaveOptions { cache: true, sessions: true });
        let is_unharmed = use_everything(&store).and(churn(&store, 200)).and(saved).is_ok();

        // A lock that damage has put in this process's name is free once the process has left.
        drop(store);
        let store = self.site.open();
        store.verify().unwrap();
        store.cache().clear().unwrap();
        call(&store, "flushall").unwrap();
        store.lists().delete(b"list").unwrap();
        populate(&store, 4)
            .and_then(|()| use_everything(&store))
            .and_then(|()| churn(&store, 50))
            .unwrap();
        assert_eq!(store.verify().unwrap().problems, [""; 0]);
        is_unharmed
    }
}
