//! The sweep over an operation's writes, and what must hold after each blow.

use super::contents::{self, Contents, Kind};
use super::{is_soaking, structures};
use crate::os::crash::{self, Blow};
use crate::{Buffer, ErrorKind, Expiry, Settings, Store};
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

const SIZE: usize = 1 << 20;
/// Outside the soak, an operation with more writes than this is struck at evenly spaced ones.
const MOST_BLOWS: u64 = 40;
/// About as many writes as it takes to undo a command, and to rebuild a scene's shard.
const RECOVERY_WRITES: [u64; 2] = [60, 1000];
const RIVAL: &[u8] = b"rival";

/// A store whose memory can be saved and put back.
pub struct Scene {
    pub store: Store,
    /// Whether entries may be evicted.
    pub is_full: bool,
}

/// An operation, with the store as it finds it and as it leaves it.
struct Step<'a> {
    work: &'a dyn Fn(&Store),
    memory: Vec<u8>,
    before: Contents,
    after: Contents,
    /// The digests of the structures, before and after.
    digests: [u64; 2],
    writes: u64,
}

impl Scene {
    pub fn new(prepare: impl FnOnce(&Store)) -> Self {
        // Nobody but a stopped process holds a lock for long, and waiting for it proves no more.
        let timeout = Duration::from_micros(200);
        let settings = Settings { size: Some(SIZE as u64), timeout, ..Settings::default() };
        let store = Store::temporary(&settings).unwrap();
        prepare(&store);
        Self { is_full: store.stats().unwrap().evictions > 0, store }
    }

    fn file(&self) -> &std::fs::File {
        &self.store.attachment.member().unwrap().region.file
    }

    fn save(&self) -> Vec<u8> {
        let mut memory = vec![0; SIZE];
        self.file().read_exact_at(&mut memory, 0).unwrap();
        memory
    }

    fn restore(&self, memory: &[u8]) {
        self.file().write_all_at(memory, 0).unwrap();
    }

    fn strike(&self, step: &Step, blow: Blow, write: u64, meanwhile: impl FnOnce()) -> bool {
        self.restore(&step.memory);
        crash::strike(blow, write, || (step.work)(&self.store), meanwhile)
    }

    /// Runs `work` undisturbed. Gives the step, and the memory that it leaves.
    fn rehearse<'a>(&self, work: &'a dyn Fn(&Store)) -> (Step<'a>, Vec<u8>) {
        let (memory, before) = (self.save(), contents::read(&self.store));
        let digests = [structures::digest(&self.store).unwrap(); 2];
        let mut step = Step { work, memory, before, after: Contents::new(), digests, writes: 0 };
        for bit in (0..16).rev().map(|bit| 1 << bit) {
            step.writes +=
                bit * u64::from(self.strike(&step, Blow::Kill, step.writes + bit, || {}));
        }
        self.strike(&step, Blow::Kill, 0, || {});
        let outcome = self.save();
        step.after = contents::read(&self.store);
        step.digests[1] = structures::digest(&self.store).unwrap();
        (step, outcome)
    }

    /// Kills and stops `work` at each of its writes, and then lets it happen.
    pub fn sweep(&self, name: &str, work: impl Fn(&Store)) {
        let (step, outcome) = self.rehearse(&work);
        let stride = if is_soaking() { 1 } else { step.writes.div_ceil(MOST_BLOWS) };
        let (mut blows, recoveries) = (0, if is_soaking() { 2 } else { 1 });
        for write in (1..=step.writes).step_by(stride as usize) {
            let checks = || {
                for round in 0..recoveries {
                    let in_recovery =
                        1 + write * 37 % RECOVERY_WRITES[((write + round) % 2) as usize];
                    self.kill_at(&step, Blow::Kill, write, in_recovery);
                }
                self.stop_at(&step, write);
            };
            if let Err(panic) = catch_unwind(AssertUnwindSafe(checks)) {
                println!("{name}: failed at write {write} of {}", step.writes);
                resume_unwind(panic);
            }
            blows += 1;
        }
        println!("{name}: struck at {blows} of {} writes", step.writes);
        self.restore(&outcome);
    }

    /// Requires the sweep of `work` to fail once a write is out of order. It changes nothing.
    pub fn assert_notices_disorder(&self, work: impl Fn(&Store)) {
        let (step, _) = self.rehearse(&work);
        let fails = |write| {
            catch_unwind(AssertUnwindSafe(|| self.kill_at(&step, Blow::KillOutOfOrder, write, 0)))
                .is_err()
        };
        assert!((1..=step.writes).rev().any(fails), "a broken ordering went unnoticed");
        self.restore(&step.memory);
    }

    /// The process that recovers is killed too, at write `in_recovery`.
    fn kill_at(&self, step: &Step, blow: Blow, write: u64, in_recovery: u64) {
        let store = &self.store;
        self.strike(step, blow, write, || {});
        let left = contents::read(store);
        self.assert_between(&step.before, &left, &step.after);

        if in_recovery > 0 {
            crash::before_write(in_recovery, || contents::recover(store));
            assert!(contents::read(store) == left, "a recovery cut short changed the contents");
        }
        contents::recover(store);
        assert!(contents::read(store) == left, "recovery changed the contents");
        assert!(
            step.digests.contains(&structures::digest(store).unwrap()),
            "half a command stayed"
        );
        contents::assert_no_page_is_lost(store);
        assert_eq!(store.verify().unwrap().problems, [""; 0]);
        contents::assert_nothing_leaked(store);
    }

    /// While the process is stopped readers must finish, and a rival writer must either succeed or
    /// time out with nothing changed. Then the operation must end as if it had been alone.
    fn stop_at(&self, step: &Step, write: u64) {
        let (store, value) = (&self.store, [9; 9000]);
        self.strike(step, Blow::Stop, write, || {
            self.assert_between(&step.before, &contents::read(store), &step.after);
            match structures::digest(store) {
                Ok(digest) => assert!(step.digests.contains(&digest), "half a command showed"),
                Err(error) => assert_eq!(error.kind(), ErrorKind::Timeout),
            }
            let outcome =
                store.cache().set(RIVAL, &value[..], Expiry::Never).map_err(|error| error.kind());
            let stored =
                store.cache().get(RIVAL, &mut Buffer::new()).unwrap().map(|stored| stored == value);
            assert!(matches!(
                (outcome, stored),
                (Ok(()), Some(true)) | (Err(ErrorKind::Timeout), None)
            ));
        });
        store.cache().delete(RIVAL).unwrap();
        assert_eq!(structures::digest(store).unwrap(), step.digests[1]);
        let mut left = contents::read(store);
        // The rival's evictions may have spared entries that the operation evicts when it is alone.
        let is_spared = |name: &_, hash: &u64| {
            !step.after.contains_key(name) && step.before.get(name) == Some(hash)
        };
        left.retain(|name, hash| !(self.is_full && name.0 == Kind::Entry && is_spared(name, hash)));
        self.assert_between(&step.after, &left, &step.after);
        assert_eq!(store.verify().unwrap().problems, [""; 0]);
        contents::assert_nothing_leaked(store);
    }

    /// Each thing must be as it was before or as it will be after, unless it could be evicted.
    fn assert_between(&self, before: &Contents, now: &Contents, after: &Contents) {
        for name in before.keys().chain(now.keys()).chain(after.keys()) {
            let [old, current, new] = [before, now, after].map(|contents| contents.get(name));
            let is_evicted = self.is_full && name.0 == Kind::Entry && current.is_none();
            assert!(
                current == old || current == new || is_evicted,
                "{name:?} is neither old nor new"
            );
        }
    }
}
