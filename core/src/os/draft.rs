//! Files that get their real name once they are complete, where they cannot do without one.
//!
//! A draft has a hidden name, and its maker holds a lock on it. One with no lock was abandoned.

use super::file::{self, LockHolder};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

const PREFIX: &str = ".larder-draft-";
/// Beyond the bytes that prove processes alive.
const MAKERS_BYTE: u32 = u32::MAX;

pub fn create_in(directory: &Path) -> io::Result<File> {
    remove_abandoned(directory);
    loop {
        let number = getrandom::u64().map_err(|cause| io::Error::other(cause.to_string()))?;
        let path = directory.join(format!("{PREFIX}{number:016x}"));
        let draft = file::read_write(0).create_new(true).mode(0o600).open(path)?;
        // Until it is locked, another process may take it for abandoned.
        if take(&draft)? && draft.metadata()?.nlink() > 0 {
            return Ok(draft);
        }
    }
}

/// Fails with `AlreadyExists` rather than replace a file. Either way the draft's name goes.
pub fn link(draft: &File, path: &Path) -> io::Result<()> {
    let hidden = path_of(draft, path.parent().unwrap_or(path))?;
    let outcome = fs::hard_link(&hidden, path);
    // It counts as abandoned otherwise.
    let _ = fs::remove_file(hidden);
    LockHolder::Description.unlock(draft, MAKERS_BYTE);
    outcome
}

pub fn path_of(draft: &File, directory: &Path) -> io::Result<PathBuf> {
    let ours = file::identity(&draft.metadata()?);
    drafts_in(directory)
        .find(|path| fs::symlink_metadata(path).is_ok_and(|found| file::identity(&found) == ours))
        .ok_or_else(|| io::Error::other("its unfinished file was removed meanwhile"))
}

fn take(draft: &File) -> io::Result<bool> {
    LockHolder::Description.try_lock(draft, MAKERS_BYTE)
}

fn drafts_in(directory: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()))
        .map(|entry| entry.path())
}

/// Another user's are theirs to remove.
pub fn remove_abandoned(directory: &Path) {
    for path in drafts_in(directory) {
        if let Ok(draft) = file::open(&path)
            && take(&draft).unwrap_or(false)
        {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_abandoned_drafts_are_removed_and_no_file_is_replaced() {
        let directory = tempfile::tempdir().unwrap();
        let (directory, name) = (directory.path(), directory.path().join("store"));
        fs::write(directory.join(format!("{PREFIX}of-a-dead-process")), "").unwrap();
        let [first, second] = [(); 2].map(|()| create_in(directory).unwrap());
        assert_eq!(drafts_in(directory).count(), 2);

        link(&first, &name).unwrap();
        assert_eq!(link(&second, &name).unwrap_err().kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(drafts_in(directory).count(), 0);
        assert_eq!(fs::metadata(name).unwrap().ino(), first.metadata().unwrap().ino());
    }
}
