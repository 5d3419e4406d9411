//! Opening, creating, resizing and removing stores.

mod derived_name;
mod keepers;
mod private;

pub use derived_name::derived_name;
pub use private::PrivateStores;

use crate::remote::Remote;
use crate::store::{self, Access, Attachment, Change, Named, hand_over};
use crate::table::Table;
use crate::{Result, Settings, Store, snapshot};
use std::path::Path;

/// Puts something into an empty store. The second argument is to be called as the work advances.
type Fill<'a> = dyn FnMut(Table, &dyn Fn()) -> Result<()> + 'a;

fn named(settings: &Settings, access: Access) -> Result<Named> {
    Named::new(settings, access, keepers::enlist())
}

impl Store {
    /// Opens the store that `settings.store` names, creating it if there is none.
    pub fn open(settings: &Settings) -> Result<Self> {
        Self::open_as(settings, Access::Application)
    }

    /// As [`open`](Self::open), except that root creates a missing store for the user with the id
    /// `owner`, and trusts one that is theirs. A console run as root then shares the application's.
    pub fn open_for(settings: &Settings, owner: u32) -> Result<Self> {
        let is_root = crate::os::users::effective_user() == crate::os::users::ROOT;
        Self::open_as(
            settings,
            if is_root { Access::OnBehalfOf(owner) } else { Access::Application },
        )
    }

    /// Opens a store for an operator: it is never created, and may be anybody's that the operating
    /// system lets this user open.
    pub fn open_existing(settings: &Settings) -> Result<Self> {
        Self::open_as(settings, Access::Operator)
    }

    /// As [`open_existing`](Self::open_existing), for saving alone. The store may still have an
    /// older layout, as it does at the shutdown that follows installing a new release.
    pub fn open_to_save(settings: &Settings) -> Result<Self> {
        Self::open_as(settings, Access::Saver)
    }

    /// Creates a named store, which must not exist yet. Only root may name another `owner`.
    pub fn create(settings: &Settings, owner: Option<&str>) -> Result<Self> {
        named(settings, Access::Operator)?.create_for(owner)?;
        Self::open_existing(settings)
    }

    /// Creates a store with no name, shared by this process and the children it forks from now on.
    pub fn temporary(settings: &Settings) -> Result<Self> {
        PrivateStores::new(1)?.open(settings)
    }

    /// Removes a named store. Applications that have it open go on with a new, empty one.
    pub fn destroy(settings: &Settings) -> Result<()> {
        named(settings, Access::Operator)?.destroy()
    }

    /// Gives a named store a new size, and this release's layout, while it stays in use. Kept data,
    /// the owner and the mode stay; the cache starts empty. On an error nothing has changed.
    pub fn resize(settings: &Settings, size: u64) -> Result<()> {
        let named = named(settings, Access::Operator)?;
        hand_over(&named, Change::Resize(named.checked_size(Some(size))?))
    }

    /// Replaces a named store by one that has what `fill` gives it, and the rest of its kept data.
    pub(crate) fn refill(settings: &Settings, fill: &mut Fill, sources_size: u64) -> Result<()> {
        let mut fill = |from: Table, to: Table, tick: &dyn Fn()| {
            snapshot::check_is_local(from).and_then(|()| fill(to, tick))
        };
        hand_over(&named(settings, Access::Operator)?, Change::Load(&mut fill, sources_size))
    }

    /// The names of the stores in `directory`, sorted.
    pub fn names(directory: &Path) -> Result<Vec<String>> {
        store::names(directory)
    }

    fn open_as(settings: &Settings, access: Access) -> Result<Self> {
        Remote::check(settings)?;
        Self::new(Attachment::named(named(settings, access)?)?, settings, access)
    }
}
