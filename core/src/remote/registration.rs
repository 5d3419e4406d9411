//! Which remote a store has. Its header records the address, since a process that wrote anywhere
//! else would go unnoticed by the others. It changes only once its last user has gone.

use super::address::Layout;
use super::keys::prefix_of;
use super::listener::{LEASE_MS, process_of};
use super::pool::Guarded;
use super::{Backend, Remote, memcached, redis};
use crate::memory::{Board, Member, ProcessId};
use crate::os::Word32;
use crate::table::{Clock, Space};
use crate::{Error, ErrorKind, Result, Settings, Store};
use rapidhash::v3::rapidhash_v3;
use std::sync::{Arc, Weak};

/// Lets repeated opens share their connections.
static OPEN: Guarded<Vec<Weak<Remote>>> = Guarded::new(Vec::new());

fn is_in_use(member: Member) -> bool {
    let board = &member.region.header().board;
    let users = board.users.iter().filter_map(|user| ProcessId::new(user.get()));
    users.chain(process_of(board.listener.get())).any(|id| member.region.is_alive(id))
}

fn user_word(member: Member<'_>) -> &Word32 {
    let users = &member.region.header().board.users;
    &users[member.id.bits() as usize % users.len()]
}

impl Remote {
    /// Refuses settings that do not go together.
    pub fn check(settings: &Settings) -> Result<()> {
        let is_memcached = |remote: &super::Address| remote.layout == Layout::Memcached;
        let problem = match &settings.remote {
            Some(_) if settings.store.is_none() => {
                "`remote` needs a `store` name, the same on every host"
            }
            Some(remote) if settings.local_ttl.is_some() && !is_memcached(remote) => {
                "`local_ttl` is for Memcached; Redis announces its changes, so remove it"
            }
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::Setting, problem))
    }

    /// The remote that `settings` name, or that `local` has in spite of them. No server is asked.
    pub fn open(
        local: &Store,
        settings: &Settings,
        is_operator: bool,
    ) -> Result<Option<Arc<Self>>> {
        let Some(address) = &settings.remote else {
            let is_free = local.attachment.view().header().board.identity.get() == 0
                || !is_operator && Self::give_up(local)?;
            return Ok((!is_free).then(|| Self::new(local, 0, true, Backend::Unnamed, 0)));
        };
        let essentials = |settings: &Settings| Settings { release: None, ..settings.clone() };
        let others = OPEN.with(|open| {
            open.retain(|remote| remote.strong_count() > 0);
            open.clone()
        });
        let known = others.iter().filter_map(Weak::upgrade).find(|other| {
            Arc::ptr_eq(&other.local.attachment, &local.attachment)
                && other.is_operator == is_operator
                && essentials(other.local.settings()) == essentials(settings)
        });
        if known.is_some() {
            return Ok(known);
        }
        let name = settings.store.as_deref().unwrap_or_default();
        let (backend, lease_ms) = match address.layout {
            Layout::Memcached => (
                Backend::Memcached(memcached::Client::new(&address.nodes, &prefix_of(name))),
                settings.local_ttl.map_or(0, |_| u64::MAX),
            ),
            _ => (Backend::Redis(Box::new(redis::Client::new(address)?)), LEASE_MS),
        };
        let identity = rapidhash_v3(format!("{name} {address}").as_bytes()).max(1);
        let remote = Self::new(local, identity, is_operator, backend, lease_ms);
        OPEN.with(|open| open.push(Arc::downgrade(&remote)));
        if remote.check_record().is_ok() {
            remote.retire_listener(None);
        }
        Ok(Some(remote))
    }

    fn new(
        local: &Store,
        identity: u64,
        is_operator: bool,
        backend: Backend,
        lease_ms: u64,
    ) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            local: local.clone(),
            this: this.clone(),
            prefix: prefix_of(local.settings().store.as_deref().unwrap_or_default()),
            identity,
            is_operator,
            backend,
            lease_ms,
            term: 0.into(),
            leases: 0.into(),
        })
    }

    /// Makes the store a local one again, unless its remote is in use.
    fn give_up(local: &Store) -> Result<bool> {
        let table = local.table(Clock::default())?;
        if is_in_use(table.member) {
            return Ok(false);
        }
        // What it held before it had a remote has missed every change since.
        table.remove_where(|item| item.is_in(Space::Cache))?;
        table.member.region.header().board.identity.set(0);
        Ok(true)
    }

    pub(super) fn is_recorded(&self, board: &Board) -> bool {
        board.identity.get() == self.identity
    }

    /// Fails if the store has another remote.
    pub(super) fn check_record(&self) -> Result<()> {
        let member = self.local.attachment.member()?;
        let board = &member.region.header().board;
        let (recorded, me) = (board.identity.get(), member.id.bits());
        let Some(address) = &self.local.settings().remote else { return Err(self.mismatch()) };
        if self.is_operator {
            return if [0, self.identity].contains(&recorded) {
                Ok(())
            } else {
                Err(self.mismatch())
            };
        }
        if recorded != self.identity
            && (recorded == 0 || !is_in_use(member))
            && board.identity.replace_if(recorded, self.identity)
        {
            board.set_address(&address.to_string());
            board.advance_epoch();
        }
        if !self.is_recorded(board) {
            return Err(self.mismatch());
        }
        if user_word(member).get() != me {
            user_word(member).set(me);
        }
        Ok(())
    }

    pub(super) fn stop_using(&self) {
        if let Some(member) = self.local.attachment.view().member_unchecked()
            && self.is_recorded(&member.region.header().board)
        {
            user_word(member).replace_if(member.id.bits(), 0);
        }
    }

    pub(super) fn mismatch(&self) -> Error {
        let recorded = self.board().map(Board::address).unwrap_or_default();
        let own =
            self.local.settings().remote.as_ref().map_or("none".into(), |own| own.to_string());
        let message = format!(
            "this store's `remote` is {recorded}, and this process has {own}; give it the same \
             `remote`, or stop the processes that use the other and then restart this one"
        );
        Error::new(ErrorKind::Denied, message)
    }
}
