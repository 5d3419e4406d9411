//! Making a named store's file, and putting it in another's place.

use super::sharing::GROUP_ACCESS;
use super::{Named, PREFIX};
use crate::memory::{Fate, Geometry, MIN_SIZE, Region};
use crate::os::{file, users};
use crate::settings::bad_value;
use crate::store::{DEFAULT_SIZE, geometry_of};
use crate::{Error, ErrorKind, Result};
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

const TURN_PATIENCE: Duration = Duration::from_millis(250);

impl Named {
    /// The size for a new store, which must fit in the directory.
    pub fn checked_size(&self, size: Option<u64>) -> Result<u64> {
        let directory = self.directory.display();
        let limit = file::filesystem_size(&self.directory).map_err(|cause| {
            Error::new(ErrorKind::Setting, format!("`directory` cannot be {directory}: {cause}"))
        })?;
        let limit = limit.unwrap_or(u64::MAX);
        let size = size.unwrap_or(DEFAULT_SIZE.min(limit / 2).max(MIN_SIZE));
        if size > limit {
            let message = format!(
                "a `size` of {size} bytes does not fit in {directory}, which holds {limit}; enlarge it \
                 (Docker: --shm-size), set `directory` to a larger tmpfs, or lower `size`"
            );
            return Err(Error::new(ErrorKind::Setting, message));
        }
        Ok(size)
    }

    /// The store appears whole or not at all. Answers false if another process got there first.
    fn create(&self, size: u64, owner: Option<u32>, group: Option<u32>) -> Result<bool> {
        let (geometry, failed) = (geometry_of(size)?, |cause| self.failed("create", cause));
        let _turn = self.wait_for_turn();
        if self.path.exists() {
            return Ok(false);
        }
        let file = file::unnamed_in(&self.directory).map_err(failed)?;
        Region::format(&file, &geometry).map_err(failed)?;
        self.share(&file, owner, group)?;
        match file::link(&file, &self.path) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            outcome => outcome.map(|()| true).map_err(failed),
        }
    }

    /// Keeps workers that start together from each committing a store's tables. Anybody can lock a
    /// shared directory, so this gives up soon.
    fn wait_for_turn(&self) -> Option<File> {
        let (directory, started) = (File::open(&self.directory).ok()?, Instant::now());
        while matches!(directory.try_lock(), Err(TryLockError::WouldBlock))
            && started.elapsed() < TURN_PATIENCE
        {
            std::thread::sleep(Duration::from_micros(200));
        }
        Some(directory)
    }

    pub(super) fn create_like(&self, previous: &Region) -> Result<bool> {
        let metadata = self.examine(&previous.file)?;
        let owner = (users::effective_user() == users::ROOT).then_some(metadata.uid());
        let group = (metadata.mode() & GROUP_ACCESS != 0).then_some(metadata.gid());
        self.create(previous.geometry.size as u64, owner, self.group.or(group))
    }

    pub fn create_for(&self, owner: Option<&str>) -> Result<()> {
        let user_id = |name| {
            users::user_id(name).ok_or_else(|| bad_value("owner", name, "a user that exists"))
        };
        if self.create(
            self.checked_size(self.size)?,
            owner.map(user_id).transpose()?,
            self.group,
        )? {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Argument,
            format!("{} exists already; to change its size, use `larder resize`", self.label()),
        ))
    }

    /// A directory of one user's own says who the application is, and root must not shut it out.
    pub(super) fn create_on_demand(&self) -> Result<bool> {
        let size = self.checked_size(self.size)?;
        if let Some(user) = self.principal().filter(|&user| user != users::ROOT) {
            return self.create(size, Some(user), self.group);
        }
        let owner = fs::metadata(&self.directory).map_or(users::ROOT, |directory| directory.uid());
        if users::effective_user() == users::ROOT && owner != users::ROOT && self.group.is_none() {
            let message = format!(
                "root may not create {}, because {user}, who owns the directory, could not open it; \
                 run this as {user}, or give both the same `group` setting",
                self.label(),
                user = users::user_name(owner)
            );
            return Err(Error::new(ErrorKind::Denied, message));
        }
        self.create(size, None, self.group)
    }

    /// An empty store with no name yet, and with the owner, group and mode of `model`.
    pub fn unnamed_like(&self, model: &File, geometry: &Geometry) -> Result<File> {
        let failed = |cause| self.failed("make a successor for", cause);
        let file = file::unnamed_in(&self.directory).map_err(failed)?;
        self.share_like(&file, model)?;
        Region::format(&file, geometry).map_err(failed)?;
        Ok(file)
    }

    /// Only a file that has a name can be renamed, so a successor has a spare one for a moment.
    fn spare_prefix(&self) -> String {
        format!("{PREFIX}{}~", self.name)
    }

    /// Makes the name lead from `old` to `successor`, in one step.
    pub fn replace(&self, old: &Region, successor: &File) -> Result<()> {
        let failed = |cause| self.failed("replace", cause);
        let number = getrandom::u64().map_err(|cause| failed(io::Error::other(cause)))?;
        let spare = self.directory.join(format!("{}{number:x}", self.spare_prefix()));
        file::link(successor, &spare).map_err(failed)?;
        old.header().succession_progress.add(1);
        let renamed = match self.leads_to(old) && !old.header().has_met(Fate::Destroyed) {
            true => fs::rename(&spare, &self.path),
            false => Err(io::Error::other("it was removed meanwhile")),
        };
        renamed.inspect_err(|_| _ = fs::remove_file(&spare)).map_err(failed)
    }

    /// Removes what a process left that died within [`Self::replace`].
    pub fn remove_spares(&self) {
        file::remove_abandoned_drafts(&self.directory);
        let prefix = self.spare_prefix();
        for entry in fs::read_dir(&self.directory).into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
