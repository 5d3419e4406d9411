//! The checks of one store.

use super::{Doctor, Findings, Level, machine};
use crate::output::bytes;
use crate::processes::user_name;
use larder::{ErrorKind, Settings, Store};
use nix::unistd::{Gid, Group, User};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Kept data is refused at 70%, and a list needs room to be replaced.
const CROWDED_PERCENT: u64 = 60;
/// Sessions are refused at 80%.
const CROWDED_WITH_SESSIONS_PERCENT: u64 = 70;

/// Answers how much more memory the store may take.
pub fn examine(settings: &Settings, doctor: &Doctor, findings: &mut Findings) -> u64 {
    let name = settings.store.as_deref().unwrap_or_default();
    let opened = Store::open_existing(settings).and_then(|store| Ok((store.stats()?, store)));
    let (stats, store) = match opened {
        Ok(opened) => opened,
        Err(error) => {
            let check = match error.kind() {
                ErrorKind::Version => "version",
                ErrorKind::Denied => "owner",
                _ => "store",
            };
            findings.add(Level::Problem, check, error);
            return 0;
        }
    };
    let (size, used) = (bytes(stats.size), bytes(stats.used));
    let message = format!("{name} has this release's layout, and uses {used} of {size}");
    findings.add(Level::Ok, "version", message);
    if let Some((path, Ok(file))) = store.path().map(|path| (path, path.metadata())) {
        check_owner(name, path, &file, doctor.user.as_ref(), findings);
        machine::check_remove_ipc(&doctor.host_root, name, path, file.uid(), findings);
    }
    let percent = |bytes: u64| bytes / (stats.size / 100);
    let kept = percent(stats.kept_bytes);
    let crowding = match percent(stats.kept_bytes.saturating_add(stats.session_bytes)) {
        _ if kept >= CROWDED_PERCENT => Some(("lists and structures", kept, 70)),
        all @ CROWDED_WITH_SESSIONS_PERCENT.. => Some(("sessions and other kept data", all, 80)),
        _ => None,
    };
    if let Some((what, taken, limit)) = crowding {
        let message = format!(
            "{what} take {taken}% of {name}, and writes to them fail at {limit}%; give it more \
             room with `larder resize`"
        );
        findings.add(Level::Problem, "kept data", message);
    }
    stats.size.saturating_sub(stats.committed)
}

fn check_owner(
    name: &str,
    path: &Path,
    file: &Metadata,
    user: Option<&User>,
    findings: &mut Findings,
) {
    let (owner, path) = (user_name(file.uid()), path.display());
    let group = Group::from_gid(Gid::from_raw(file.gid())).ok().flatten();
    let group = group.filter(|_| file.mode() & 0o060 == 0o060);
    let is_member =
        |user: &User, group: &Group| user.gid == group.gid || group.mem.contains(&user.name);
    let may_open = |user: &User| {
        user.uid.as_raw() == file.uid()
            || group.as_ref().is_some_and(|group| is_member(user, group))
    };
    let (level, message) = match (user, &group) {
        _ if file.mode() & 0o007 != 0 => (
            Level::Problem,
            format!(
                "{name} is open to every user, so applications refuse it; run `chmod o-rwx {path}`"
            ),
        ),
        (Some(user), _) if !may_open(user) => (
            Level::Problem,
            format!(
                "{name} belongs to {owner}, and {user} cannot open it; hand it over with `chown {user} \
                 {path}`, or give both users the same `group` setting",
                user = user.name
            ),
        ),
        (None, None) if file.uid() == 0 => (
            Level::Note,
            format!(
                "only root can open {name}. If the application runs as another user, a command run \
                 as root got there first; hand it over with `chown USER {path}`"
            ),
        ),
        (_, Some(group)) => (
            Level::Ok,
            format!("{name} belongs to {owner}, and is shared with the group {}", group.name),
        ),
        (_, None) => (Level::Ok, format!("{name} belongs to {owner}")),
    };
    findings.add(level, "owner", message);
}
