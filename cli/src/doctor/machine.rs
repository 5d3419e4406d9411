//! The checks of what surrounds the stores: their filesystem, systemd, and other processes.

use super::{Findings, Level};
use crate::output::bytes;
use crate::processes::{self, Mapped, user_name};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// Below this, a new store gets less than the default size.
const ROOMY_FILESYSTEM: u64 = 512 << 20;
const LAST_SYSTEM_USER: u32 = 999;
const ENLARGE: &str =
    "enlarge it (Docker: --shm-size; Kubernetes: an emptyDir with medium: Memory)";

/// The stores there may take `room_to_grow` bytes more than they have.
pub fn check_directory(directory: &Path, room_to_grow: u64, findings: &mut Findings) {
    let name = directory.display();
    let filesystem = match nix::sys::statvfs::statvfs(directory) {
        Ok(filesystem) => filesystem,
        Err(cause) => {
            return findings.add(
                Level::Problem,
                "space",
                format!("cannot examine {name}: {cause}"),
            );
        }
    };
    #[allow(clippy::useless_conversion, reason = "the type of a count differs between systems")]
    let [size, free] = [filesystem.blocks(), filesystem.blocks_available()]
        .map(|blocks| u64::from(blocks) * filesystem.fragment_size());
    let has = format!("{name} has {} free of {}", bytes(free), bytes(size));
    let (level, message) = match size {
        0 => (Level::Ok, format!("{name} has no limit of size")),
        _ if room_to_grow > free => (
            Level::Problem,
            format!(
                "{has}, but stores may grow by {}, so they will evict and refuse writes before they \
                 reach their `size`; {ENLARGE}, or shrink them with `larder resize`",
                bytes(room_to_grow)
            ),
        ),
        1..ROOMY_FILESYSTEM => (
            Level::Note,
            format!(
                "{has}, so a new store gets {} rather than 256 MiB; {ENLARGE}",
                bytes(size / 2)
            ),
        ),
        _ => (Level::Ok, has),
    };
    findings.add(level, "space", message);

    #[cfg(target_os = "linux")]
    if nix::sys::statfs::statfs(directory)
        .is_ok_and(|filesystem| filesystem.filesystem_type() != nix::sys::statfs::TMPFS_MAGIC)
    {
        let message = format!(
            "{name} is not a tmpfs, so stores there are written to disk and may be damaged after a \
             power cut; set `directory` to one, and keep data with `larder save`"
        );
        findings.add(Level::Note, "filesystem", message);
    }
}

/// systemd-logind empties `/dev/shm` of an ordinary user's files when that user logs out.
pub fn check_remove_ipc(root: &Path, name: &str, path: &Path, owner: u32, findings: &mut Findings) {
    let user = user_name(owner);
    let is_exposed = path.canonicalize().is_ok_and(|path| path.starts_with("/dev/shm"))
        && owner > LAST_SYSTEM_USER
        && root.join("run/systemd/seats").exists()
        && !root.join("var/lib/systemd/linger").join(&user).exists();
    if is_exposed && removes_ipc(root) {
        let message = format!(
            "systemd removes {name} whenever the last login of {user} ends, and its data is lost unless \
             an application is using it then; run `loginctl enable-linger {user}`, set RemoveIPC=no \
             in /etc/systemd/logind.conf, or run the application as a system user"
        );
        findings.add(Level::Problem, "RemoveIPC", message);
    }
}

/// Reads logind's files in its order: the first main file, then the drop-ins by name.
fn removes_ipc(root: &Path) -> bool {
    let folders =
        ["etc", "run", "usr/local/lib", "usr/lib"].map(|top| root.join(top).join("systemd"));
    let main = folders.iter().map(|folder| folder.join("logind.conf")).find(|file| file.exists());
    let mut drop_ins = BTreeMap::new();
    for folder in &folders {
        for entry in fs::read_dir(folder.join("logind.conf.d")).into_iter().flatten().flatten() {
            drop_ins.entry(entry.file_name()).or_insert(entry.path());
        }
    }
    let drop_ins = drop_ins.into_values().filter(|file| file.extension() == Some("conf".as_ref()));
    let files: Vec<_> = main.into_iter().chain(drop_ins).flat_map(fs::read_to_string).collect();
    let last = |key: &str| {
        let settings =
            files.iter().flat_map(|file| file.lines()).filter_map(|line| line.split_once('='));
        settings
            .rev()
            .find(|(name, _)| name.trim() == key)
            .map(|(_, value)| value.trim().to_lowercase())
    };
    // A distribution shows the default that it was built with as a comment.
    let setting = last("RemoveIPC").or_else(|| last("#RemoveIPC"));
    !matches!(setting.as_deref(), Some("no" | "n" | "false" | "f" | "off" | "0"))
}

/// Processes that hold on to a store or a library that has been replaced.
pub fn check_stragglers(directory: &Path, findings: &mut Findings) {
    let directory = directory.canonicalize().unwrap_or_default();
    let name = |file: &Mapped| file.path.file_name().unwrap_or_default().display().to_string();
    let mut report = |check, is_it: &dyn Fn(&Mapped) -> bool, what: &str| {
        let holders = processes::mapping(|file| file.is_deleted && is_it(file));
        let shown =
            holders.iter().take(10).map(|holder| format!("{} ({})", holder.pid, holder.command));
        if !holders.is_empty() {
            let more = if holders.len() > 10 { ", …" } else { "" };
            let message = format!("{what}: {}{more}", shown.collect::<Vec<_>>().join(", "));
            findings.add(Level::Note, check, message);
        }
    };
    report(
        "old stores",
        &|file| file.path.parent() == Some(&directory) && name(file).starts_with("larder-"),
        "the memory of a resized or removed store is freed once these processes use Larder again, or end",
    );
    report(
        "version",
        &|file| name(file).contains("larder") && name(file).contains(".so"),
        "Larder has been replaced on disk, and these processes run the earlier release until restarted",
    );
}
