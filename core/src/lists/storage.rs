//! Where a list's volume is: in this store, or on its remote.

use crate::os::interrupt;
use crate::remote::RemoteList;
use crate::volumes::{NewVolume, Volume, VolumeEdit, Volumes};
use crate::{Expiry, Lease, Result, Store};

/// One name among a store's lists.
pub enum Storage<'a> {
    Local(Volumes<'a>, &'a [u8]),
    Remote(RemoteList<'a>),
}

impl<'a> Storage<'a> {
    #[inline]
    pub fn of(store: &'a Store, name: &'a [u8]) -> Result<Self> {
        match store.remote() {
            None => Ok(Self::Local(store.volumes(), name)),
            Some(remote) => RemoteList::new(store, remote, name).map(Self::Remote),
        }
    }

    /// Every name, sorted, including those of lists that may only be served stale.
    pub fn names(store: &Store) -> Result<Vec<Vec<u8>>> {
        store.remote().map_or_else(|| store.volumes().names(), |remote| remote.list_names())
    }

    /// The current version, if it expired at most `stale_ms` ago.
    #[inline]
    pub fn read(&self, stale_ms: u64) -> Result<Option<Volume>> {
        match self {
            Self::Local(volumes, name) => volumes.read_stale(name, stale_ms),
            Self::Remote(list) => list.read(stale_ms),
        }
    }

    pub fn create(&self) -> Result<NewVolume> {
        match self {
            Self::Local(volumes, name) => volumes.create(name),
            Self::Remote(list) => list.create(),
        }
    }

    /// `terms` are the root, the expiry and the stale time. It may be repeated after a timeout,
    /// but an upload is made only once, and leaves its error in place of the volume.
    pub fn publish(
        &self,
        volume: &mut Result<NewVolume>,
        terms: (u64, Expiry, u64),
        lease: &mut Option<Lease>,
    ) -> Result<bool> {
        match (self, &mut *volume) {
            (_, Err(error)) => Err(error.clone()),
            (Self::Local(..), Ok(new)) => new.try_publish(terms, lease.as_ref()),
            (Self::Remote(list), Ok(_)) => {
                let new = std::mem::replace(volume, Err(super::damaged()))?;
                interrupt::deferred(|| list.publish(new, terms, lease.take()))
                    .inspect_err(|error| *volume = Err(error.clone()))
            }
        }
    }

    pub fn edit(&self) -> Result<Option<VolumeEdit>> {
        match self {
            Self::Local(volumes, name) => volumes.edit(name),
            Self::Remote(list) => list.edit(),
        }
    }

    /// Answers false, changing nothing, if another host's change has come first.
    pub fn commit(&self, edit: VolumeEdit, root: u64) -> Result<bool> {
        match self {
            Self::Local(..) => edit.commit(root).map(|()| true),
            Self::Remote(list) => list.commit(edit, root),
        }
    }

    pub fn replace(&self, edit: VolumeEdit, successor: NewVolume, root: u64) -> Result<()> {
        match self {
            Self::Local(..) => edit.replace(successor, root),
            Self::Remote(list) => list.replace(edit, successor, root),
        }
    }

    /// Gives the list a new expiry, and answers whether there was one.
    pub fn touch(&self, expiry: Expiry) -> Result<bool> {
        match self {
            Self::Local(volumes, name) => volumes.touch(name, expiry),
            Self::Remote(list) => list.touch(expiry),
        }
    }

    pub fn delete(&self) -> Result<bool> {
        self.touch(Expiry::InMs(0))
    }
}
