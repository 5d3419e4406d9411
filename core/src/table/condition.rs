//! What must hold, under the lock, for a write to happen.

use super::{Editor, Found, Item, Key, Table, Tenure};
use crate::memory::Checked;

#[derive(Clone, Copy)]
pub enum Condition {
    Always,
    Absent,
    Present,
    /// The entry still has this stamp.
    Unchanged(u64),
    /// Nor have the words changed that change in place, which the stamp alone does not show.
    Identical(Observed),
    /// The key's lease has this stamp, or was taken over from the one that had.
    Leased(u64),
    /// No change has been heard of on the remote, to the keys of this stripe.
    Undisturbed {
        stripe: usize,
        count: u32,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Observed {
    pub stamp: u64,
    pub expires_at_ms: u64,
    pub count: Option<u64>,
}

impl Observed {
    pub fn of(item: Item) -> Self {
        Self {
            stamp: item.stamp(),
            expires_at_ms: item.expires_at_ms(),
            count: item.count().map(|count| count.get()),
        }
    }
}

impl Condition {
    pub fn holds(
        self,
        table: &Table,
        editor: Editor,
        key: &Key,
        old: Option<Found>,
    ) -> Checked<bool> {
        let live = || Ok(table.if_live(old)?.map(|old| old.item));
        Ok(match self {
            Self::Always => true,
            Self::Undisturbed { stripe, count } => {
                // Pairs with the fence in `Remote::forget_keys`.
                std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
                table.member.region.header().board.disturbances[stripe].get() == count
            }
            Self::Absent => live()?.is_none(),
            Self::Present => live()?.is_some(),
            Self::Unchanged(stamp) => live()?.is_some_and(|old| old.stamp() == stamp),
            Self::Identical(observed) => live()?.is_some_and(|old| Observed::of(old) == observed),
            Self::Leased(stamp) => match editor.find(&key.lease())? {
                Some(lease) if lease.item.stamp() == stamp => true,
                Some(lease) => Tenure::of(lease.item)?.first_stamp <= stamp,
                None => false,
            },
        })
    }

    /// Makes a `change` whose condition held, and ends the lease that it outdates.
    pub fn apply<E: From<crate::memory::Damaged>>(
        self,
        editor: Editor,
        key: &Key,
        change: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let Self::Leased(stamp) = self else {
            // Voided first, so that a death in between cannot let an older computation overwrite it.
            editor.void_lease(key)?;
            return change();
        };
        editor.end_vacancy(key)?;
        // The holder's lease must outlast a setback, and a successor's is the successor's to end.
        change()?;
        let own = editor.find(&key.lease())?.filter(|lease| lease.item.stamp() == stamp);
        Ok(own.map_or(Ok(()), |lease| editor.remove(lease))?)
    }
}
