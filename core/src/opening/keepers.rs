//! Tells the lower layers what they need to know of kept data: how to move it, and how to free it.

use crate::store::kept::{Keeper, KeeperOf, Kind};
use crate::{locks, sessions, structures, table, volumes};

impl Kind {
    pub fn keeper(self) -> &'static dyn Keeper {
        match self {
            Self::Lists => &volumes::VolumeKeeper,
            Self::Structures => &structures::StructureKeeper,
            Self::Sessions => &sessions::SessionKeeper,
            Self::Locks => &locks::LockKeeper,
        }
    }
}

/// To be called before any store is used.
pub(super) fn enlist() -> KeeperOf {
    table::set_structures_drain(structures::drain);
    Kind::keeper
}
