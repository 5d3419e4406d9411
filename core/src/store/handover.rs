//! Replacing a named store while it is in use: to resize it, upgrade it, or load a snapshot.
//!
//! The successor is a file with no name until it is complete, so a death or a failure before that
//! leaves nothing behind. One `rename` is the moment of change. Meanwhile the old store is *frozen*:
//! writers of kept data wait, and everything else goes on.

use super::geometry_of;
use super::kept::Kind;
use super::named::Named;
use super::turn::Turn;
use crate::memory::{Fate, Member, Region, layout, mark};
use crate::os::fork::Unforked;
use crate::table::{Clock, Table};
use crate::{Error, ErrorKind, Result};
use std::sync::Arc;
use std::time::Duration;

/// Given the old store and its successor, puts something into the latter before the kept data joins
/// it. The last argument is to be called as the work advances.
pub type Fill<'a> = dyn FnMut(Table, Table, &dyn Fn()) -> Result<()> + 'a;

/// What a successor is to be like.
pub enum Change<'a, 'f> {
    Upgrade,
    Resize(u64),
    /// With the size of the store that the data comes from.
    Load(&'a mut Fill<'f>, u64),
}

pub fn hand_over(named: &Named, mut change: Change) -> Result<()> {
    loop {
        let mut unforked = Unforked::enter();
        let region = named.map_existing(&mut unforked)?;
        if matches!(change, Change::Upgrade) && region.geometry.layout == layout::own() {
            return Ok(());
        }
        let Some(proof) = named.reopen(&region)? else { continue };
        let old = region.attach(Some(proof), &unforked)?;
        drop(unforked);

        let turn = Turn::take(old, &named.timeout)?;
        let outcome = match named.leads_to(&region) {
            true => replace(named, old, &turn, &mut change).map(|()| true),
            false => Ok(false),
        };
        settle(named, &region, &turn)?;
        if outcome? {
            return Ok(());
        }
    }
}

fn replace(named: &Named, old: Member, turn: &Turn, change: &mut Change) -> Result<()> {
    named.remove_spares();
    let old_size = old.region.geometry.size as u64;
    let (size, sources_size) = match *change {
        Change::Upgrade => (old_size, old_size),
        Change::Resize(size) => (size, old_size),
        Change::Load(_, sources_size) => (old_size, sources_size),
    };
    let file = Arc::new(named.unnamed_like(&old.region.file, &geometry_of(size)?)?);
    let mut unforked = Unforked::enter();
    let successor = Region::map(Arc::clone(&file), "the new store", &mut unforked)?;
    let id = successor.attach(None, &unforked)?.id;
    drop(unforked);

    successor.header().is_refilling.set((size >= sources_size).into());
    let timeout = &named.timeout;
    let from = Table { member: old, clock: Clock::default(), timeout };
    let to = Table { member: Member { region: &successor, id }, ..from };
    prepare(from, to, turn, change).map_err(|error| explain_misfit(error, &successor))?;
    let loaded = to.kept_pages() + to.session_pages();
    // Writers wait from here on, also while a large successor is unmapped or thrown away.
    turn.ticking(move || {
        old.region.header().frozen.swap(1);
        let to = Table { member: Member { region: &successor, id }, ..from };
        let copied = Kind::ALL.iter().try_for_each(|&kind| (named.keeper_of)(kind).copy(from, to));
        let checked = copied.and_then(|()| match loaded {
            0 => Ok(()),
            _ => to.check_merged(loaded.max(from.kept_pages() + from.session_pages())),
        });
        checked.map_err(|error| explain_misfit(error, &successor))?;
        successor.header().is_refilling.set(0);
        successor.header().inherit(old.region.header());
        drop(successor);
        named.replace(old.region, &file)?;
        old.region.header().carried_kinds.set(u32::MAX);
        Ok(())
    })
}

/// Does what needs nobody to wait.
fn prepare(from: Table, to: Table, turn: &Turn, change: &mut Change) -> Result<()> {
    if let Change::Load(fill, _) = change {
        return fill(from, to, &|| turn.tick());
    }
    // Getting memory takes longer than copying into it.
    let pages = from.kept_pages() + from.session_pages();
    while to.member.region.committed().len() < pages && to.member.region.can_grow() {
        to.member.grow();
        turn.tick();
    }
    Ok(())
}

fn explain_misfit(error: Error, successor: &Region) -> Error {
    let message = match error.kind() {
        ErrorKind::Full if successor.header().growth_refused_at_s.get() != 0 => {
            "the filesystem that holds the store has no room for a second copy of its kept data, \
             so nothing was changed; free or enlarge it (Docker: --shm-size)"
                .to_owned()
        }
        ErrorKind::Full => format!(
            "the data does not fit in a `size` of {}, so nothing was changed: {error}",
            successor.geometry.size
        ),
        _ => return error,
    };
    Error::new(ErrorKind::Full, message)
}

/// Ends a handover, the caller's own or a dead process's, according to where the name leads.
fn settle(named: &Named, region: &Region, _: &Turn) -> Result<()> {
    if named.leads_to(region) {
        named.remove_spares();
    } else {
        mark(&region.file, Fate::Superseded, true)
            .map_err(|cause| Error::system("leave the old store", cause))?;
    }
    region.header().frozen.set(0);
    Ok(())
}

/// Waits until a frozen store has a successor, or is known not to be getting one.
#[cold]
pub fn thaw(named: Option<&Named>, member: Member, patience: &Duration) -> Result<()> {
    let region = member.region;
    let Some(named) = named else {
        // Nothing succeeds a private store, so the flags are damage.
        region.header().frozen.set(0);
        return mark(&region.file, Fate::Superseded, false)
            .map_err(|cause| Error::system("repair the store", cause));
    };
    let turn = Turn::take(member, patience)?;
    if region.header().frozen.get() == 0 { Ok(()) } else { settle(named, region, &turn) }
}

/// Runs `open`, first upgrading the store if that fails for its older layout.
pub fn upgrading<T>(named: &Named, open: impl Fn() -> Result<T>) -> Result<T> {
    match open() {
        Err(error) if error.kind() == ErrorKind::Version && named.may_upgrade() => {
            hand_over(named, Change::Upgrade)?;
            open()
        }
        outcome => outcome,
    }
}
