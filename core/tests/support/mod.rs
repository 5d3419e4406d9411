//! Helpers shared by the integration tests.

#![allow(dead_code, reason = "each test program uses some of them")]

pub mod servers;

use larder::value::Head;
use larder::{Buffer, Cache, Expiry, Fetched, Glance, LongString, Settings, Store};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, fork};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

pub const MB: usize = 1 << 20;

/// A long timeout, so that a loaded machine cannot fail a test.
pub fn settings(size: usize) -> Settings {
    servers::as_configured(Settings {
        size: Some(size as u64),
        timeout: Duration::from_secs(20),
        ..Settings::default()
    })
}

pub fn temporary(size: usize) -> Store {
    Store::temporary(&settings(size)).unwrap()
}

/// Settings for a named store in a directory that goes when the guard does.
pub fn named(size: usize) -> (Settings, tempfile::TempDir) {
    let directory = tempfile::tempdir_in("/dev/shm").unwrap();
    let settings = Settings { directory: directory.path().into(), ..settings(size) };
    (Settings { store: settings.store.clone().or(Some("test".into())), ..settings }, directory)
}

/// The value, unless it takes more than a glance.
pub fn glance(cache: Cache, key: &[u8]) -> Option<Option<Vec<u8>>> {
    match cache.glance(key) {
        Glance::Missing => Some(None),
        Glance::Integer(integer) => Some(Some(Head::integer(integer).as_bytes().to_vec())),
        Glance::Other(value) => {
            value.copy_into(&mut Buffer::new()).map(|value| Some(value.to_vec()))
        }
        Glance::LongString(string) => encoded(string).map(Some),
        Glance::Large(large) => match large.fetch(&mut Buffer::new())? {
            Fetched::Encoded(value) => Some(Some(value.to_vec())),
            Fetched::LongString(string) => encoded(string).map(Some),
        },
        Glance::Unsure => None,
    }
}

fn encoded(string: LongString) -> Option<Vec<u8>> {
    let mut bytes = Box::new_uninit_slice(string.len());
    // SAFETY: `copy_to` answered that it filled them.
    let bytes = string.copy_to(&mut bytes).then(|| unsafe { bytes.assume_init() })?;
    Some([Head::string(string.kind(), bytes.len()).as_bytes(), &bytes].concat())
}

/// Reads as a binding does: at a glance if it can.
pub fn get(store: &Store, key: impl AsRef<[u8]>) -> Option<Vec<u8>> {
    let (cache, key) = (store.cache(), key.as_ref());
    glance(cache, key)
        .unwrap_or_else(|| cache.get(key, &mut Buffer::new()).unwrap().map(<[u8]>::to_vec))
}

pub fn set(store: &Store, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) {
    store.cache().set(key.as_ref(), value.as_ref(), Expiry::Never).unwrap();
}

/// A value of at least nine bytes that shows whether it is whole, and whose it is.
pub fn checkable(owner: u32, filler: u8, len: usize) -> Vec<u8> {
    let mut value = vec![filler; len.max(9)];
    let len = value.len() as u32;
    value[..4].copy_from_slice(&owner.to_le_bytes());
    value[4..8].copy_from_slice(&len.to_le_bytes());
    value
}

pub fn is_whole(owner: u32, value: &[u8]) -> bool {
    value.len() > 8 && value == checkable(owner, value[8], value.len())
}

pub fn assert_clean(store: &Store) {
    assert_eq!(store.verify().unwrap().problems, Vec::<String>::new());
}

/// Empties the store, and checks that only the fixed tables and the index still take memory.
pub fn assert_nothing_leaked(store: &Store) {
    assert_clean(store);
    store.cache().clear().unwrap();
    assert_clean(store);
    // Copies and mirrors stay until their memory is needed.
    if store.is_remote() {
        return;
    }
    let stats = store.stats().unwrap();
    assert_eq!((stats.entries, stats.entry_bytes), (0, 0));
    assert_eq!(
        stats.used,
        temporary(stats.size as usize).stats().unwrap().used + stats.index_bytes
    );
}

pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(300), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_micros(200));
    }
}

/// A process that is stopped under the lock of a store's only shard. The store's `timeout` should be short.
pub fn stopped_writer(store: &Store) -> Child {
    let writer = Child::spawn(|| {
        loop {
            let _ = store.cache().set(b"busy", &[0; 5000][..], Expiry::Never);
        }
    });
    wait_until("the writer is stopped under the lock", || {
        writer.resume();
        std::thread::sleep(Duration::from_millis(1));
        writer.stop();
        store.cache().delete(b"probe").is_err()
    });
    writer
}

pub fn can_list_keys() -> bool {
    std::env::var("TEST_REMOTE").as_deref() != Ok("memcached")
}

pub fn is_root() -> bool {
    let is_root = nix::unistd::geteuid().is_root();
    if !is_root {
        eprintln!("skipped: this test needs root");
    }
    is_root
}

/// A forked process, killed if it is dropped unfinished.
pub struct Child(Option<Pid>);

impl Child {
    pub fn spawn(work: impl FnOnce()) -> Self {
        // SAFETY: the child uses only Larder and the allocator, both safe after a fork, and never
        // returns into the test harness.
        match unsafe { fork() }.unwrap() {
            ForkResult::Parent { child } => Self(Some(child)),
            ForkResult::Child => {
                let failure = catch_unwind(AssertUnwindSafe(work)).err();
                if let Some(panic) = &failure {
                    let text = panic.downcast_ref::<String>().map(String::as_str);
                    let text = format!(
                        "child: {}\n",
                        text.or(panic.downcast_ref().copied()).unwrap_or("failed")
                    );
                    let _ = nix::unistd::write(std::io::stderr(), text.as_bytes());
                }
                // SAFETY: ending the process is always sound.
                unsafe { libc::_exit(failure.is_some().into()) }
            }
        }
    }

    /// Waits for a successful end.
    pub fn join(mut self) {
        let status = waitpid(self.0.take(), None).unwrap();
        assert!(matches!(status, WaitStatus::Exited(_, 0)), "{status:?}");
    }

    /// Kills it, checking that it had not failed before.
    pub fn kill(mut self) {
        let pid = self.0.take().unwrap();
        kill(pid, Signal::SIGKILL).unwrap();
        assert_eq!(waitpid(pid, None).unwrap(), WaitStatus::Signaled(pid, Signal::SIGKILL, false));
    }

    pub fn stop(&self) {
        kill(self.0.unwrap(), Signal::SIGSTOP).unwrap();
        let status = waitpid(self.0, Some(WaitPidFlag::WUNTRACED)).unwrap();
        assert!(matches!(status, WaitStatus::Stopped(..)), "{status:?}");
    }

    pub fn resume(&self) {
        kill(self.0.unwrap(), Signal::SIGCONT).unwrap();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(pid) = self.0 {
            let _ = kill(pid, Signal::SIGKILL);
            let _ = waitpid(pid, None);
        }
    }
}
