//! Reading a list, or else being the one process that loads it.

use super::storage::Storage;
use super::{List, ListBuilder, ListOptions};
use crate::remote::RemoteList;
use crate::{Attempt, Begin, Buffer, Frame, Lease, Owner, Result};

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
    wanted: Wanted,
}

/// A list that was asked for within a frame. Dropped before it is met, it counts as a miss there.
#[derive(Default)]
pub(super) struct Wanted(Option<(List, Frame)>);

impl Wanted {
    pub fn meet(&mut self) {
        self.0 = None;
    }
}

impl Drop for Wanted {
    fn drop(&mut self) {
        if let Some((List { store, name, .. }, frame)) = &self.0 {
            frame.note_failure(store, || {
                Ok(store.lists().within(Some(frame)).open(name)?.is_some())
            });
        }
    }
}

impl Loader {
    pub(super) fn new(
        mut list: List,
        options: &ListOptions,
        owner: Owner,
        frame: Option<&Frame>,
    ) -> Self {
        let attempt = match list.store.is_remote() {
            true => RemoteList::attempt(&list.store, &list.name, owner),
            false => list.store.volumes().attempt(&list.name, owner).accept_stale(options.stale_ms),
        };
        list.stale_ms = options.stale_ms.saturating_add(GRACE_MS);
        let wanted = Wanted(frame.map(|frame| (list.clone(), frame.clone())));
        Self { list, options: options.clone(), attempt, wanted }
    }

    /// Finds the list or claims the right to load it. It never sleeps for another loader.
    pub fn begin(&mut self) -> Result<Load> {
        if let Storage::Remote(remote) = self.list.clone().storage()? {
            if remote.exists(0)? {
                return Ok(self.ready());
            }
            return Ok(match self.attempt.begin(&mut Buffer::new())? {
                Begin::Yours(_) if remote.exists_now()? => self.ready(),
                Begin::Yours(lease) => self.load(lease)?,
                _ if remote.exists(self.options.stale_ms)? => self.ready(),
                _ => Load::Wait,
            });
        }
        Ok(match self.attempt.begin(&mut Buffer::new())? {
            Begin::Hit(_) | Begin::Stale(_) => self.ready(),
            Begin::Yours(lease) => self.load(lease)?,
            Begin::Wait => Load::Wait,
        })
    }

    fn ready(&mut self) -> Load {
        self.wanted.meet();
        Load::Ready(self.list.clone())
    }

    fn load(&mut self, lease: Lease) -> Result<Load> {
        let mut builder = ListBuilder::start(self.list.clone(), &self.options, Some(lease))?;
        builder.wanted = std::mem::take(&mut self.wanted);
        Ok(Load::Yours(builder))
    }

    /// Sleeps until a load ends, or for 10 ms, so that the caller can check for interrupts.
    pub fn wait(&self) {
        self.attempt.wait();
    }
}
