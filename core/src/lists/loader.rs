//! Reading a list, or else being the one process that loads it.

use super::storage::Storage;
use super::{List, ListBuilder, ListOptions};
use crate::remote::RemoteList;
use crate::{Attempt, Begin, Buffer, Owner, Result};

/// A list that was just handed out may expire before it is queried, so it is kept this much longer.
const GRACE_MS: u64 = 10_000;

/// The answer of [`Loader::begin`].
#[allow(clippy::large_enum_variant, reason = "it is matched at once")]
pub enum Load {
    /// The list is fresh, or it is stale while another owner loads.
    Ready(List),
    /// Load the records into this builder. Dropping it lets another owner load.
    Yours(ListBuilder),
    /// Another owner is loading. Call [`Loader::wait`], then begin again.
    Wait,
}

/// One caller's effort to get a list.
pub struct Loader {
    list: List,
    options: ListOptions,
    attempt: Attempt,
}

impl Loader {
    pub(super) fn new(mut list: List, options: &ListOptions, owner: Owner) -> Self {
        let attempt = match list.store.is_remote() {
            true => RemoteList::attempt(&list.store, &list.name, owner),
            false => list.store.volumes().attempt(&list.name, owner).accept_stale(options.stale_ms),
        };
        list.stale_ms = options.stale_ms.saturating_add(GRACE_MS);
        Self { list, options: options.clone(), attempt }
    }

    /// Finds the list or claims the right to load it. It never sleeps for another loader.
    pub fn begin(&mut self) -> Result<Load> {
        let list = self.list.clone();
        if let Storage::Remote(remote) = self.list.storage()? {
            if remote.exists(0)? {
                return Ok(Load::Ready(list));
            }
            return Ok(match self.attempt.begin(&mut Buffer::new())? {
                Begin::Yours(_) if remote.exists_now()? => Load::Ready(list),
                Begin::Yours(lease) => {
                    Load::Yours(ListBuilder::start(list, &self.options, Some(lease))?)
                }
                _ if remote.exists(self.options.stale_ms)? => Load::Ready(list),
                _ => Load::Wait,
            });
        }
        Ok(match self.attempt.begin(&mut Buffer::new())? {
            Begin::Hit(_) | Begin::Stale(_) => Load::Ready(list),
            Begin::Yours(lease) => {
                Load::Yours(ListBuilder::start(list, &self.options, Some(lease))?)
            }
            Begin::Wait => Load::Wait,
        })
    }

    /// Sleeps until a load ends, or for 10 ms, so that the caller can check for interrupts.
    pub fn wait(&self) {
        self.attempt.wait();
    }
}
