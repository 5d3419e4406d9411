//! A store's memory: its layout, attached processes, locks, pins, pages and the logs made of them.
//!
//! The *truth* is each page's owner, the chains between pages, and the pins. The free-page bitmap,
//! the queues and every count are *derived*, and are rebuilt after a process dies while changing
//! them.

mod board;
mod cursor;
mod geometry;
mod header;
pub mod heap;
mod interest;
pub mod layout;
pub mod lock;
mod log;
mod log_recovery;
mod members;
mod pins;
mod pool;
mod projections;
mod region;
mod reservation;
mod segment;
mod shortcuts;
mod volume;

pub use crate::os::PAGE_SIZE;
pub use board::{Board, RELEASE_MASK, is_copy};
pub use cursor::Cursor;
pub use geometry::{Geometry, MAX_SIZE, MIN_SIZE, SPACES, Shard};
pub use header::{Fate, Header, SNAPSHOT_MAGIC, mark};
pub use log::{Log, Place};
pub use log_recovery::Tally;
pub use members::{Member, ProcessId};
pub use pins::Pin;
pub use pool::{Chain, Holder, PageId, Urgency};
pub use region::Region;
pub use reservation::Reservation;
pub use segment::{Queue, RECORD_HEAD_ROOM, SEGMENT_HEADER_LEN, Segment};
pub use shortcuts::Shortcut;
pub use volume::{Control, MAX_VOLUME_LEN, VolumePages};

use crate::{Error, ErrorKind};

/// Shared memory contradicts itself. A lock-free reader may see this while racing with a writer,
/// so it believes it only after validating.
#[derive(Clone, Copy, Debug)]
pub struct Damaged;

pub type Checked<T> = Result<T, Damaged>;

/// Why a change under a lock stopped before publishing anything.
#[derive(Clone, Copy, Debug)]
pub enum Setback {
    Damaged,
    /// Unlock, free this many pages, and try again.
    NeedsPages(u32),
}

pub type Step<T> = Result<T, Setback>;

impl From<Damaged> for Setback {
    fn from(_: Damaged) -> Self {
        Self::Damaged
    }
}

impl From<Damaged> for Error {
    #[cold]
    fn from(_: Damaged) -> Self {
        Self::new(ErrorKind::Damaged, "the store's memory is damaged; `verify` repairs it")
    }
}
