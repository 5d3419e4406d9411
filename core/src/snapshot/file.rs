//! A file that takes its name only when it is complete.

use crate::memory::Region;
use crate::os::{file, users};
use crate::{Error, ErrorKind, Result};
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

const PREFIX: &str = ".larder-saving-";

/// It has a hidden name beside its destination, and is locked for as long as its process lives.
pub struct Unfinished<'a> {
    file: File,
    hidden: PathBuf,
    directory: &'a Path,
    destination: &'a Path,
    written: u64,
    progress: &'a mut dyn FnMut(u64),
}

fn failed(path: &Path, cause: io::Error) -> Error {
    Error::system(format_args!("write {}", path.display()), cause)
}

impl<'a> Unfinished<'a> {
    pub fn create(destination: &'a Path, progress: &'a mut dyn FnMut(u64)) -> Result<Self> {
        check_replaceable(destination)?;
        let parent = destination.parent().filter(|parent| !parent.as_os_str().is_empty());
        let directory = parent.unwrap_or(".".as_ref());
        remove_abandoned(directory);
        let create = || {
            let number = getrandom::u64().map_err(io::Error::other)?;
            let hidden = directory.join(format!("{PREFIX}{number:x}"));
            let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&hidden)?;
            // Where files cannot be locked, none is taken for abandoned either.
            let _ = file.try_lock();
            Ok((file, hidden))
        };
        let (file, hidden) = create().map_err(|cause| failed(destination, cause))?;
        Ok(Self { file, hidden, directory, destination, written: 0, progress })
    }

    /// In a folder of the store's own user, a file of root's would be one that they cannot load.
    pub fn leave_to_owner_of(&self, store: &File) -> Result<()> {
        let hand_over = || {
            let owner = store.metadata()?.uid();
            let is_theirs = fs::metadata(self.directory)?.uid() == owner;
            if is_theirs && users::effective_user() == users::ROOT && owner != users::ROOT {
                fchown(&self.file, Some(owner), None)?;
            }
            Ok(())
        };
        hand_over().map_err(|cause| failed(self.destination, cause))
    }

    pub fn finish(self) -> Result<()> {
        let publish = || {
            self.file.sync_all()?;
            fs::rename(&self.hidden, self.destination)?;
            File::open(self.directory)?.sync_all()
        };
        publish().map_err(|cause| failed(self.destination, cause))
    }
}

/// A rename would put the snapshot in the place of a device or a link, rather than write through it.
fn check_replaceable(path: &Path) -> Result<()> {
    let what = match fs::symlink_metadata(path) {
        Ok(metadata) if !metadata.is_file() => "not a regular file",
        Ok(_) if File::open(path).is_ok_and(|file| Region::is_formatted(&file)) => "a store",
        _ => return Ok(()),
    };
    let message = format!("{} is {what}; save the snapshot under another name", path.display());
    Err(Error::new(ErrorKind::Argument, message))
}

/// Removes what killed saves have left.
fn remove_abandoned(directory: &Path) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && file::open(&entry.path()).is_ok_and(|file| {
                // An empty one may be about to be locked.
                file.metadata().is_ok_and(|file| file.len() > 0) && file.try_lock().is_ok()
            })
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

impl Write for Unfinished<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = self.file.write(bytes)?;
        self.written += len as u64;
        (self.progress)(self.written);
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        // After `finish` there is nothing under this name.
        let _ = fs::remove_file(&self.hidden);
    }
}
