//! Lists on a remote. The server holds the bytes of each list's volume, and a host queries a copy.
//!
//! A volume only grows, so an edit sends the server the blocks that it wrote, and another host
//! fetches only those. An edit counts if the manifest that it started from is still the current
//! one; otherwise it is worked out again.

mod copy;
mod manifest;
mod server;

pub use manifest::{list_revision, next_list_change_ms};

use super::{Kind, Redis, Remote, hash_of, random};
use crate::os::clock;
use crate::volumes::{Append, CopyName, NewVolume, Volume, VolumeEdit, check_name, copy_name};
use crate::{Attempt, Error, ErrorKind, Expiry, Lease, Owner, Result, Store};
use manifest::Manifest;

/// The bytes of `{0123abcd}`, which puts all of a list's keys on one node of a cluster.
const TAG_LEN: usize = 10;
/// The `release` under whose cache keys the lists' loaders take their leases.
const LOADERS: &str = "\0lists";

/// One name among the lists of a remote.
pub struct RemoteList<'a> {
    store: &'a Store,
    remote: &'a Remote,
    redis: Redis<'a>,
    manifest_key: Vec<u8>,
    copy_name: CopyName,
}

impl Remote {
    /// The key of a list's manifest.
    pub fn list_key(&self, name: &[u8]) -> Vec<u8> {
        let tag = format!("{{{:08x}}}", rapidhash::v3::rapidhash_v3(name) as u32);
        self.key(Kind::List, &[tag.as_bytes(), name].concat())
    }

    /// The names of all lists, sorted.
    pub fn list_names(&self) -> Result<Vec<Vec<u8>>> {
        let keys = self.redis("lists")?.scan_all(Kind::List, b"*")?;
        let mut names: Vec<_> =
            keys.iter().filter_map(|key| Some(key.get(TAG_LEN..)?.to_vec())).collect();
        names.sort();
        Ok(names)
    }
}

/// Ends a version.
fn append_mark(volume: &mut impl Append) -> Result<([u8; 8], u64)> {
    let mark = random()?.to_le_bytes();
    Ok((mark, volume.append(&mark)? + manifest::MARK_LEN))
}

impl<'a> RemoteList<'a> {
    pub fn new(store: &'a Store, remote: &'a Remote, name: &[u8]) -> Result<Self> {
        check_name(name)?;
        Ok(Self {
            store,
            remote,
            redis: remote.redis("lists")?,
            manifest_key: remote.list_key(name),
            copy_name: copy_name(hash_of(&(remote.identity, name))),
        })
    }

    fn name(&self) -> &[u8] {
        &self.manifest_key[self.remote.prefix.len() + 2 + TAG_LEN..]
    }

    fn bytes_key(&self) -> Vec<u8> {
        self.side_key("")
    }

    /// Another key of this list's, on the same node as its manifest.
    fn side_key(&self, role: &str) -> Vec<u8> {
        let tagged_name = &self.manifest_key[self.remote.prefix.len() + 2..];
        self.remote.key(Kind::Chunk, &[role.as_bytes(), tagged_name].concat())
    }

    /// The current version, if it expired at most `stale_ms` ago.
    pub fn read(&self, stale_ms: u64) -> Result<Option<Volume>> {
        let mut manifest = self.mirrored_manifest()?;
        self.remote.until_uncontested(|| {
            let Some(current) = manifest.filter(|manifest| !manifest.is_over(stale_ms)) else {
                return Ok(Some(None));
            };
            let volume = self.version(current)?;
            if volume.is_none() {
                manifest = self.latest_manifest()?;
            }
            Ok(volume.map(Some))
        })
    }

    /// Whether [`Self::read`] finds it. A manifest alone may have outlived its bytes.
    pub fn exists(&self, stale_ms: u64) -> Result<bool> {
        Ok(self.read(stale_ms)?.is_some())
    }

    /// Like [`Self::exists`], by the server's word.
    pub fn exists_now(&self) -> Result<bool> {
        self.remote.forget_key(&self.manifest_key);
        self.exists(0)
    }

    pub fn create(&self) -> Result<NewVolume> {
        self.volumes().create(&self.copy_name)
    }

    /// Replaces the list on every host. Answers false, changing nothing, if `lease` was voided.
    pub fn publish(
        &self,
        mut volume: NewVolume,
        (root, expiry, stale_ms): (u64, Expiry, u64),
        lease: Option<Lease>,
    ) -> Result<bool> {
        let ((mark, len), expires_at_ms) =
            (append_mark(&mut volume)?, expiry.time_ms(clock::now_ms()));
        let manifest = Manifest { mark, len, root, expires_at_ms, stale_ms };
        let mut upload = self.upload(&volume, manifest)?;
        if let Some(lease) = lease {
            self.offer_as_load(&mut upload)?;
            // Until the list is there, a value in place of the lease keeps other loaders waiting.
            let briefly = Expiry::InMs(self.remote.timeout().as_millis() as i64);
            if !lease.commit(&[][..], briefly)? || !self.install(upload, None)? {
                return Ok(false);
            }
        } else if !self.void_load().and_then(|()| self.install(upload, None))? {
            let message =
                "the server (`remote`) evicted the list as it arrived; raise its maxmemory";
            return Err(Error::new(ErrorKind::Full, message));
        }
        // Failing that, it is fetched like any other host's.
        let _ = self.keep(volume, manifest, None);
        self.void_load().map(|()| true)
    }

    /// Locks this host's copy, at the server's latest version or a later one of its own.
    pub fn edit(&self) -> Result<Option<VolumeEdit>> {
        self.remote.until_uncontested(|| {
            let before = self.copy()?.map(|copy| copy.len());
            let Some(latest) = self.latest_manifest()?.filter(|latest| !latest.is_over(0)) else {
                return Ok(Some(None));
            };
            // The server has compacted the list, or has lost edits in a failover.
            if before.is_some_and(|len| len > latest.len) {
                self.volumes().delete(&self.copy_name)?;
            }
            if self.version(latest)?.is_none() {
                return Ok(None);
            }
            let edit = self.volumes().edit(&self.copy_name)?;
            let edit = edit.filter(|edit| latest.is_within(edit.volume()));
            Ok(edit.map(|edit| Some(edit.expiring_as(latest.terms()))))
        })
    }

    /// Answers false, changing nothing, if another host's change has come first.
    pub fn commit(&self, mut edit: VolumeEdit, root: u64) -> Result<bool> {
        let (old, (mark, len)) = (Manifest::of(edit.volume())?, append_mark(&mut edit)?);
        let is_first = self.advance(old, Manifest { mark, len, root, ..old }, &edit.appended()?)?;
        if is_first {
            edit.commit(root)?;
        }
        Ok(is_first)
    }

    /// Puts a compacted volume in place of the one being edited, unless that has changed.
    pub fn replace(&self, edit: VolumeEdit, mut successor: NewVolume, root: u64) -> Result<()> {
        let (old, (mark, len)) = (Manifest::of(edit.volume())?, append_mark(&mut successor)?);
        if !self.take_turn(old)? {
            return Ok(());
        }
        let upload = self.upload(&successor, Manifest { mark, len, root, ..old })?;
        if self.install(upload, Some(old))? { edit.replace(successor, root) } else { Ok(()) }
    }

    /// Gives the list a new expiry, and answers whether there was one.
    pub fn touch(&self, expiry: Expiry) -> Result<bool> {
        let (now_ms, is_live) = (clock::now_ms(), |manifest: &Manifest| !manifest.is_over(0));
        let expires_at_ms = expiry.time_ms(now_ms);
        if expires_at_ms <= now_ms {
            self.void_load()?;
            let dropped = self.drop_from_server()?;
            self.volumes().delete(&self.copy_name)?;
            return Ok(dropped.as_ref().is_some_and(is_live));
        }
        self.remote.until_uncontested(|| match self.latest_manifest()?.filter(is_live) {
            Some(old) => {
                Ok(self.advance(old, Manifest { expires_at_ms, ..old }, &[])?.then_some(true))
            }
            None => Ok(Some(false)),
        })
    }

    /// Starts an effort to be the one process, of all hosts, that loads the list.
    pub fn attempt(store: &Store, name: &[u8], owner: Owner) -> Attempt {
        store.with_release(Some(LOADERS)).cache().attempt(name, owner).uncounted()
    }

    /// What is being loaded may predate this change.
    fn void_load(&self) -> Result<()> {
        self.store.with_release(Some(LOADERS)).cache().delete(self.name())?;
        self.withdraw_load()
    }
}
