//! A process's hold on a store, renewed after a fork and when the store's name leads elsewhere.

use super::handover::{self, upgrading};
use super::named::Named;
use super::succession::Predecessors;
use crate::Result;
use crate::memory::{Fate, Member, Region};
use crate::os::fork::Unforked;
use crate::os::{Current, clock};

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

/// Lets repeated opens share a mapping and a process slot. Locked only while [`Unforked`].
static OPEN: Mutex<Vec<Weak<Attachment>>> = Mutex::new(Vec::new());

pub struct Attachment {
    region: Current<Region>,
    named: Option<Named>,
    /// The second in which the name was last seen to lead to `region`.
    checked_at_s: AtomicU64,
    pub(super) predecessors: Predecessors,
}

/// The region that was current at some moment, which saves hot calls from looking it up.
#[derive(Clone, Copy)]
pub struct View<'a> {
    region: &'a Region,
    checked_at_s: Option<&'a AtomicU64>,
}

impl<'a> View<'a> {
    pub fn header(self) -> &'a crate::memory::Header {
        self.region.header()
    }

    /// For a caller that must not renew the hold.
    pub fn member_unchecked(self) -> Option<Member<'a>> {
        self.region.member()
    }

    /// Answers `None` if the hold has to be renewed first, or the region has been superseded.
    #[inline(always)]
    pub fn member(self) -> Option<Member<'a>> {
        if let Some(checked_at_s) = self.checked_at_s
            && (self.region.header().has_met(Fate::Superseded)
                || checked_at_s.load(Relaxed) != clock::now_s())
        {
            return None;
        }
        self.region.member()
    }
}

impl Attachment {
    pub fn named(named: Named) -> Result<Arc<Self>> {
        let is_same = |open: &Self| open.named.as_ref().is_some_and(|other| other.is_same(&named));
        let attachment = upgrading(&named, || {
            let mut unforked = Unforked::enter();
            if let Some(open) = Self::find(&unforked, is_same) {
                return Ok(open);
            }
            Ok(Self::register(named.open(None, &mut unforked)?, Some(named.clone()), &unforked))
        })?;
        attachment.member_slowly()?;
        Ok(attachment)
    }

    /// `map` is called unless this process has `file` mapped already.
    pub fn private(
        file: &Arc<std::fs::File>,
        map: impl FnOnce(&mut Unforked) -> Result<Arc<Region>>,
    ) -> Result<Arc<Self>> {
        let mut unforked = Unforked::enter();
        match Self::find(&unforked, |open| Arc::ptr_eq(&open.region.get().file, file)) {
            Some(open) => Ok(open),
            None => Ok(Self::register(map(&mut unforked)?, None, &unforked)),
        }
    }

    fn find(_: &Unforked, wanted: impl Fn(&Self) -> bool) -> Option<Arc<Self>> {
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|attachment| attachment.strong_count() > 0);
        open.iter().filter_map(Weak::upgrade).find(|attachment| wanted(attachment))
    }

    fn register(region: Arc<Region>, named: Option<Named>, _: &Unforked) -> Arc<Self> {
        let region = Current::new(region);
        let attachment = Arc::new(Self {
            region,
            named,
            checked_at_s: 0.into(),
            predecessors: Predecessors::default(),
        });
        OPEN.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::downgrade(&attachment));
        attachment
    }

    pub fn path(&self) -> Option<&Path> {
        self.named.as_ref().map(Named::path)
    }

    #[inline(always)]
    pub fn member(&self) -> Result<Member<'_>> {
        self.view().member().map_or_else(|| self.member_slowly(), Ok)
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        View {
            region: self.region.get(),
            checked_at_s: self.named.as_ref().map(|_| &self.checked_at_s),
        }
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        let mut region = self.region.get();
        if region.header().has_met(Fate::Superseded) {
            region = self.member_slowly().map_or(region, |member| member.region);
        }
        region.geometry.size
    }

    #[cold]
    fn member_slowly(&self) -> Result<Member<'_>> {
        let renew = || self.renew(&mut Unforked::enter());
        let member = self.named.as_ref().map_or_else(renew, |named| upgrading(named, renew))?;
        let has_predecessors = self.predecessors.let_go(&Unforked::enter());
        if has_predecessors {
            // This may be a read, which must not wait. What is busy is tried again in a second.
            let _ = self.predecessors.carry_to(member, &Duration::ZERO);
        }
        Ok(member)
    }

    /// For kept data, which must have arrived from an earlier region before it is used.
    #[inline]
    pub fn member_with_kept_data(&self, timeout: &Duration) -> Result<Member<'_>> {
        let member = self.member()?;
        if member.region.header().frozen.get() == 0 && !self.predecessors.is_carrying() {
            return Ok(member);
        }
        self.member_amid_succession(member, timeout)
    }

    #[cold]
    fn member_amid_succession<'a>(
        &'a self,
        mut member: Member<'a>,
        timeout: &Duration,
    ) -> Result<Member<'a>> {
        if member.region.header().frozen.get() != 0 {
            // A reader waits for nobody, but the name may already lead to the successor.
            let _ = self.thaw(member, &Duration::ZERO);
            member = self.member_slowly()?;
        }
        while self.predecessors.is_carrying() {
            if member.region.header().is_frozen() {
                self.thaw(member, timeout)?;
            }
            member = self.member()?;
            self.predecessors.carry_to(member, timeout)?;
        }
        Ok(member)
    }

    pub fn thaw(&self, member: Member, patience: &Duration) -> Result<()> {
        handover::thaw(self.named.as_ref(), member, patience)
    }

    fn renew(&self, unforked: &mut Unforked) -> Result<Member<'_>> {
        let Some(named) = &self.named else {
            let region = self.region.get();
            return region.member().map_or_else(|| region.attach(None, unforked), Ok);
        };
        let now_s = clock::now_s();

        loop {
            let region = self.region.get();
            if !named.leads_to(region) {
                let successor = named.open(Some(region), unforked)?;
                self.predecessors.add(region.share(), &successor, named.keeper_of, unforked);
                self.region.replace(successor);
                continue;
            }
            let member = match region.member() {
                Some(member) => member,
                None => match named.reopen(region)? {
                    Some(proof) => region.attach(Some(proof), unforked)?,
                    None => continue,
                },
            };
            self.checked_at_s.store(now_s, Relaxed);
            return Ok(member);
        }
    }
}
