//! Named stores: files called `larder-NAME`, and who may open them.

use super::{DEFAULT_SIZE, geometry_of};
use crate::memory::{Fate, MIN_SIZE, Region, mark};
use crate::os::fork::Unforked;
use crate::os::{file, users};
use crate::settings::{bad_value, checked_name};
use crate::{Error, ErrorKind, Result, Settings};
use std::fs::{self, File, Metadata, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

const PREFIX: &str = "larder-";
const TURN_PATIENCE: Duration = Duration::from_millis(250);
const GROUP_ACCESS: u32 = 0o060;
const WORLD_ACCESS: u32 = 0o007;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Creates a missing store, and trusts only its own user's or its group's.
    Application,
    Operator,
}

pub struct Named {
    name: String,
    directory: PathBuf,
    path: PathBuf,
    size: Option<u64>,
    group: Option<u32>,
    access: Access,
}

impl Named {
    pub fn new(settings: &Settings, access: Access) -> Result<Self> {
        let name = checked_name(settings.store.as_deref().unwrap_or_default())?;
        let directory = std::path::absolute(&settings.directory)
            .map_err(|_| bad_value("directory", &settings.directory.to_string_lossy(), "a path"))?;
        let group_id = |name: &String| {
            users::group_id(name).ok_or_else(|| bad_value("group", name, "a group that exists"))
        };
        Ok(Self {
            name: name.into(),
            path: directory.join(format!("{PREFIX}{name}")),
            directory,
            size: settings.size,
            group: settings.group.as_ref().map(group_id).transpose()?,
            access,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (&self.path, self.group, self.access) == (&other.path, other.group, other.access)
    }

    fn label(&self) -> String {
        format!("store {:?} ({})", self.name, self.path.display())
    }

    fn failed(&self, action: &str, cause: io::Error) -> Error {
        match (cause.kind(), fs::symlink_metadata(&self.path)) {
            (io::ErrorKind::PermissionDenied, Ok(metadata)) => self.denied(&metadata),
            _ => Error::system(format_args!("{action} {}", self.label()), cause),
        }
    }

    fn denied(&self, metadata: &Metadata) -> Error {
        let (owner, user) =
            (users::user_name(metadata.uid()), users::user_name(users::effective_user()));
        let sharing = match metadata.mode() & GROUP_ACCESS {
            0 if metadata.uid() == users::ROOT => format!(
                "have root destroy it and run `larder create --owner {user}`, or give both users the same `group` setting"
            ),
            0 => "give both users the same `group` setting".to_owned(),
            _ => format!(
                "join the group {} and name it in the `group` setting",
                users::group_name(metadata.gid())
            ),
        };
        let message = format!(
            "{} belongs to the user {owner}, and this process runs as {user}; to share it, {sharing}, \
             or else use another name",
            self.label()
        );
        Error::new(ErrorKind::Denied, message)
    }

    fn not_found(&self) -> Error {
        let others = match names(&self.directory) {
            Ok(names) if !names.is_empty() => format!("the stores there are {}", names.join(", ")),
            _ => "it has no stores".to_owned(),
        };
        let message =
            format!("there is no store {:?} in {}; {others}", self.name, self.directory.display());
        Error::new(ErrorKind::NotFound, message)
    }

    fn open_file(&self) -> Result<Option<File>> {
        match file::open(&self.path) {
            Ok(file) => Ok(Some(file)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(self.failed("open", cause)),
        }
    }

    /// Maps the store that the name leads to now. If `previous` has vanished, its successor is
    /// made like it, and its other users are told.
    pub fn open(&self, previous: Option<&Region>, unforked: &mut Unforked) -> Result<Arc<Region>> {
        let file = loop {
            match (self.open_file()?, previous) {
                (Some(file), _) => break file,
                _ if self.access == Access::Operator => return Err(self.not_found()),
                (None, None) => self.create(self.new_size()?, None, self.group)?,
                (None, Some(previous)) => self.create_like(previous)?,
            };
        };
        let metadata = file.metadata().map_err(|cause| self.failed("examine", cause))?;
        if self.access == Access::Application {
            self.check_owner(&file, &metadata)?;
        }
        let region = Region::map(Arc::new(file), &self.label(), unforked)?;
        // The mark is set only after the name has gone, so here it is a copy's, or damage.
        if region.header().has_met(Fate::Superseded) && self.leads_to_file(&region.file) {
            mark(&region.file, Fate::Superseded, false)
                .map_err(|cause| self.failed("repair", cause))?;
        }
        if let Some(previous) = previous.filter(|previous| !self.leads_to_file(&previous.file)) {
            mark(&previous.file, Fate::Superseded, true)
                .map_err(|cause| self.failed("leave", cause))?;
        }
        Ok(region)
    }

    /// Whoever can write a store is trusted by its users, so a stranger's file is never adopted.
    fn check_owner(&self, file: &File, metadata: &Metadata) -> Result<()> {
        let is_shared =
            self.group == Some(metadata.gid()) && metadata.mode() & GROUP_ACCESS == GROUP_ACCESS;
        if metadata.uid() != users::effective_user() && !is_shared {
            return Err(self.denied(metadata));
        }
        if metadata.mode() & WORLD_ACCESS != 0 {
            let message =
                format!("{} is open to every user; destroy it, or `chmod o-rwx` it", self.label());
            return Err(Error::new(ErrorKind::Denied, message));
        }
        if self.group.is_some() && !is_shared {
            self.share(file, None, self.group)?;
        }
        Ok(())
    }

    fn share(&self, file: &File, owner: Option<u32>, group: Option<u32>) -> Result<()> {
        fchown(file, owner, group).map_err(|cause| {
            let remedy = match group {
                Some(group) if owner.is_none() => {
                    format!("this user must be in the `group` {}", users::group_name(group))
                }
                _ => "only root can give a store to another user".to_owned(),
            };
            Error::new(
                ErrorKind::Denied,
                format!("cannot share {}: {cause}; {remedy}", self.label()),
            )
        })?;
        let mode = if group.is_some() { 0o660 } else { 0o600 };
        file.set_permissions(Permissions::from_mode(mode))
            .map_err(|cause| self.failed("share", cause))
    }

    fn leads_to_file(&self, file: &File) -> bool {
        match fs::symlink_metadata(&self.path) {
            Ok(named) => {
                file.metadata().is_ok_and(|open| file::identity(&open) == file::identity(&named))
            }
            Err(cause) => cause.kind() != io::ErrorKind::NotFound,
        }
    }

    pub fn leads_to(&self, region: &Region) -> bool {
        !region.header().has_met(Fate::Superseded) && self.leads_to_file(&region.file)
    }

    /// A second description of the region's file, unless the name has moved on.
    pub fn reopen(&self, region: &Region) -> Result<Option<File>> {
        let identity = |file: &File| file.metadata().map(|metadata| file::identity(&metadata)).ok();
        Ok(self.open_file()?.filter(|file| identity(file) == identity(&region.file)))
    }

    fn new_size(&self) -> Result<u64> {
        let directory = self.directory.display();
        let limit = file::filesystem_size(&self.directory).map_err(|cause| {
            Error::new(ErrorKind::Setting, format!("`directory` cannot be {directory}: {cause}"))
        })?;
        let limit = limit.unwrap_or(u64::MAX);
        let size = self.size.unwrap_or(DEFAULT_SIZE.min(limit / 2).max(MIN_SIZE));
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

    fn create_like(&self, previous: &Region) -> Result<bool> {
        let metadata = previous.file.metadata().map_err(|cause| self.failed("examine", cause))?;
        let owner = (users::effective_user() == users::ROOT).then_some(metadata.uid());
        let group = (metadata.mode() & GROUP_ACCESS != 0).then_some(metadata.gid());
        self.create(previous.geometry.size as u64, owner, self.group.or(group))
    }

    pub fn create_for(&self, owner: Option<&str>) -> Result<()> {
        let user_id = |name| {
            users::user_id(name).ok_or_else(|| bad_value("owner", name, "a user that exists"))
        };
        if self.create(self.new_size()?, owner.map(user_id).transpose()?, self.group)? {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Argument,
            format!("{} exists already; destroy it first", self.label()),
        ))
    }

    pub fn destroy(&self) -> Result<()> {
        let file = self.open_file()?.ok_or_else(|| self.not_found())?;
        let remove = || {
            mark(&file, Fate::Destroyed, true)?;
            fs::remove_file(&self.path)
                .or_else(|cause| mark(&file, Fate::Destroyed, false).and(Err(cause)))?;
            mark(&file, Fate::Superseded, true)
        };
        remove().map_err(|cause| self.failed("destroy", cause))
    }
}

pub fn names(directory: &Path) -> Result<Vec<String>> {
    let failed =
        |cause| Error::system(format_args!("list the `directory` {}", directory.display()), cause);
    let mut names = Vec::new();
    for entry in fs::read_dir(directory).map_err(failed)? {
        let file_name = entry.map_err(failed)?.file_name();
        let name = file_name.to_str().and_then(|file_name| file_name.strip_prefix(PREFIX));
        names.extend(name.filter(|name| checked_name(name).is_ok()).map(String::from));
    }
    names.sort();
    Ok(names)
}
