//! Who may open a named store.

use super::Named;
use crate::os::users;
use crate::{Error, ErrorKind, Result};
use std::fs::{File, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

pub(super) const GROUP_ACCESS: u32 = 0o060;
const WORLD_ACCESS: u32 = 0o007;

impl Named {
    pub(super) fn examine(&self, file: &File) -> Result<Metadata> {
        file.metadata().map_err(|cause| self.failed("examine", cause))
    }

    pub(super) fn denied(&self, metadata: &Metadata) -> Error {
        let (owner, user) =
            (users::user_name(metadata.uid()), users::user_name(users::effective_user()));
        let sharing = match metadata.mode() & GROUP_ACCESS {
            0 => "give both users the same `group` setting".to_owned(),
            _ => format!(
                "join the group {} and name it in the `group` setting",
                users::group_name(metadata.gid())
            ),
        };
        // Only root's file is safe to hand over: another user may have put anything in it.
        let remedy = match metadata.uid() {
            users::ROOT => {
                format!("have root run `chown {user} {}`, or {sharing}", self.path.display())
            }
            _ => format!(
                "run this as {owner}, or {sharing}. If {owner} was not meant to have it, use \
                 another name, or have root `larder destroy` it"
            ),
        };
        let message = format!(
            "{} belongs to the user {owner}, and this process runs as {user}; {remedy}",
            self.label()
        );
        Error::new(ErrorKind::Denied, message)
    }

    /// Whoever can write a store is trusted by its users, so a stranger's file is never adopted.
    pub(super) fn check_owner(&self, file: &File) -> Result<()> {
        let metadata = &self.examine(file)?;
        let is_shared =
            self.group == Some(metadata.gid()) && metadata.mode() & GROUP_ACCESS == GROUP_ACCESS;
        let trusted = [Some(users::effective_user()), self.principal()];
        if !trusted.contains(&Some(metadata.uid())) && !is_shared {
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

    pub(super) fn share(&self, file: &File, owner: Option<u32>, group: Option<u32>) -> Result<()> {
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

    /// Gives `file` the owner, group and mode of `model`.
    pub(super) fn share_like(&self, file: &File, model: &File) -> Result<()> {
        let model = self.examine(model)?;
        // An owner need not belong to a group that has no access.
        let has_group = model.mode() & GROUP_ACCESS != 0 || users::effective_user() == users::ROOT;
        fchown(file, Some(model.uid()), has_group.then_some(model.gid())).map_err(|cause| {
            let message = format!(
                "cannot replace {}: {cause}; only root, or its owner {} as a member of its group, \
                 may resize, load or upgrade it",
                self.label(),
                users::user_name(model.uid())
            );
            Error::new(ErrorKind::Denied, message)
        })?;
        file.set_permissions(model.permissions()).map_err(|cause| self.failed("share", cause))
    }
}
