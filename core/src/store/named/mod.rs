//! Named stores: files called `larder-NAME`, and who may open them.

mod creation;
mod sharing;

use super::kept::KeeperOf;
use crate::memory::{Fate, Region, SNAPSHOT_MAGIC, layout, mark};
use crate::os::fork::Unforked;
use crate::os::{file, users};
use crate::settings::{bad_value, checked_name};
use crate::{Error, ErrorKind, Result, Settings};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

const PREFIX: &str = "larder-";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Creates a missing store, upgrades an older one, and trusts only its own user's or its group's.
    Application,
    /// Root as an application of this user: it creates the store for that user, and trusts theirs too.
    OnBehalfOf(u32),
    Operator,
    /// An operator who only saves, which works in an older layout too.
    Saver,
}

impl Access {
    pub fn is_operator(self) -> bool {
        matches!(self, Self::Operator | Self::Saver)
    }
}

#[derive(Clone)]
pub struct Named {
    name: String,
    directory: PathBuf,
    path: PathBuf,
    size: Option<u64>,
    group: Option<u32>,
    access: Access,
    pub timeout: Duration,
    pub keeper_of: KeeperOf,
}

impl Named {
    pub fn new(settings: &Settings, access: Access, keeper_of: KeeperOf) -> Result<Self> {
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
            timeout: settings.timeout,
            keeper_of,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (&self.path, self.group, self.access) == (&other.path, other.group, other.access)
    }

    fn principal(&self) -> Option<u32> {
        if let Access::OnBehalfOf(user) = self.access { Some(user) } else { None }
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

    fn not_found(&self) -> Error {
        let others = match names(&self.directory) {
            Ok(names) if !names.is_empty() => format!("the stores there are {}", names.join(", ")),
            _ => "it has no stores".to_owned(),
        };
        let message = format!(
            "there is no store {:?} in {}; {others}. A store is made when an application first \
             uses its name, or by `larder create`",
            self.name,
            self.directory.display()
        );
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
                _ if self.access.is_operator() => return Err(self.not_found()),
                (None, None) => self.create_on_demand()?,
                (None, Some(previous)) => self.create_like(previous)?,
            };
        };
        let region = self.map(file, unforked)?;
        if region.geometry.layout != layout::own() && self.access != Access::Saver {
            let message = format!(
                "{} has the older layout version {}; an application on this release upgrades it, \
                 and so does `larder resize`",
                self.label(),
                region.geometry.layout
            );
            return Err(Error::new(ErrorKind::Version, message));
        }
        if let Some(previous) = previous.filter(|previous| !self.leads_to_file(&previous.file)) {
            mark(&previous.file, Fate::Superseded, true)
                .map_err(|cause| self.failed("leave", cause))?;
        }
        Ok(region)
    }

    /// Maps the store that the name leads to, in any layout that this release knows.
    pub fn map_existing(&self, unforked: &mut Unforked) -> Result<Arc<Region>> {
        self.map(self.open_file()?.ok_or_else(|| self.not_found())?, unforked)
    }

    fn map(&self, file: File, unforked: &mut Unforked) -> Result<Arc<Region>> {
        if !self.access.is_operator() {
            self.check_owner(&file)?;
        }
        let region = Region::map(Arc::new(file), &self.label(), unforked)?;
        // The mark is set only after the name has gone, so here it is a copy's, or damage.
        if region.header().has_met(Fate::Superseded) && self.leads_to_file(&region.file) {
            region.header().carried_kinds.set(0);
            mark(&region.file, Fate::Superseded, false)
                .map_err(|cause| self.failed("repair", cause))?;
        }
        Ok(region)
    }

    /// An operator's tool may be newer than the applications, which a look must not shut out.
    pub fn may_upgrade(&self) -> bool {
        !self.access.is_operator()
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

    pub fn destroy(&self) -> Result<()> {
        let file = self.open_file()?.ok_or_else(|| self.not_found())?;
        let mut start = [0; SNAPSHOT_MAGIC.len()];
        if file.read_exact_at(&mut start, 0).is_ok() && start == SNAPSHOT_MAGIC {
            let message =
                format!("{} is a snapshot and not a store; rename or move it", self.path.display());
            return Err(Error::new(ErrorKind::Argument, message));
        }
        self.remove_spares();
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
