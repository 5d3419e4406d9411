//! Which processes have which files mapped, as far as `/proc` shows this user.

use nix::unistd::{Uid, User};
use serde::Serialize;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

#[derive(Serialize)]
pub struct Process {
    pub pid: u32,
    pub user: String,
    pub command: String,
}

/// One line of a process's `maps`.
pub struct Mapped<'a> {
    pub inode: u64,
    pub path: &'a Path,
    pub is_deleted: bool,
}

impl<'a> Mapped<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (inode, path) = line.splitn(5, ' ').nth(4)?.split_once(' ')?;
        let (path, deleted) = (path.trim_start(), path.trim_start().strip_suffix(" (deleted)"));
        let path = Path::new(deleted.unwrap_or(path));
        Some(Self { inode: inode.parse().ok()?, path, is_deleted: deleted.is_some() })
    }
}

pub fn user_name(id: u32) -> String {
    User::from_uid(Uid::from_raw(id))
        .ok()
        .flatten()
        .map_or_else(|| id.to_string(), |user| user.name)
}

/// The other processes that have mapped a `wanted` file, by their ids.
pub fn mapping(wanted: impl Fn(&Mapped) -> bool) -> Vec<Process> {
    let examine = |entry: fs::DirEntry| {
        let pid =
            entry.file_name().to_str()?.parse().ok().filter(|&pid| pid != std::process::id())?;
        let read = |name| fs::read(entry.path().join(name)).ok();
        let maps = read("maps")?;
        String::from_utf8_lossy(&maps).lines().filter_map(Mapped::parse).find(&wanted)?;
        // The whole command line may hold secrets.
        let command = crate::escape::word(read("comm")?.trim_ascii_end()).into();
        Some(Process { pid, user: user_name(entry.metadata().ok()?.uid()), command })
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut processes: Vec<_> = entries.filter_map(examine).collect();
    processes.sort_by_key(|process| process.pid);
    processes
}

/// Those that use the store at `path`, which another container may know by another directory.
pub fn using(path: &Path) -> Vec<Process> {
    let Ok(store) = path.metadata() else { return Vec::new() };
    mapping(|file| file.inode == store.ino() && file.path.file_name() == path.file_name())
}
