//! Snapshots. Each input gets a correct checksum, or no mutation would reach the records' parsers.

use crate::Target;
use crate::sample::{Site, json, populate, use_everything};
use larder::{Buffer, Expiry, SaveOptions, Store};
use rapidhash::v3::rapidhash_v3;

const PREAMBLE_LEN: usize = 16;
const CHECKSUM_LEN: usize = 8;

pub struct Snapshot {
    site: Site,
    /// A store that has only the entry `before`.
    store: Vec<u8>,
}

impl Snapshot {
    pub fn new() -> Self {
        let site = Site::new();
        site.open().cache().set(b"before", &json("1"), Expiry::Never).unwrap();
        Self { store: site.bytes(), site }
    }
}

fn sealed(input: &[u8]) -> Vec<u8> {
    let (preamble, block) = input.split_at(input.len().min(PREAMBLE_LEN));
    let chain = |previous, bytes| {
        rapidhash_v3([previous, rapidhash_v3(bytes)].map(u64::to_le_bytes).as_flattened())
    };
    [input, &chain(chain(0, preamble), block).to_le_bytes()].concat()
}

impl Target for Snapshot {
    fn seeds(&self) -> Vec<Vec<u8>> {
        let (site, mut file) = (Site::new(), Vec::new());
        let store = site.open();
        populate(&store, 3).unwrap();
        store.save(&mut file, SaveOptions { cache: true, sessions: true }).unwrap();
        file.truncate(file.len() - CHECKSUM_LEN);
        vec![file]
    }

    fn run(&mut self, input: &[u8]) -> bool {
        self.site.replace(&self.store);
        let is_loaded = Store::load(&self.site.settings, &mut &sealed(input)[..]).is_ok();
        let store = self.site.open();
        if is_loaded {
            _ = use_everything(&store);
        } else {
            let is_there = store.cache().get(b"before", &mut Buffer::new()).unwrap().is_some();
            assert!(
                is_there && store.stats().unwrap().kept_bytes == 0,
                "a refused file changed the store"
            );
        }
        assert_eq!(store.verify().unwrap().problems, [""; 0]);
        is_loaded
    }
}
