//! The files behind stores: creation, committing memory, and the byte locks that prove life.

use super::system;
use nix::errno::Errno;
use nix::sys::resource::{Resource, getrlimit};
use std::fs::{File, OpenOptions, Permissions};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

pub use super::draft::remove_abandoned as remove_abandoned_drafts;
pub use system::{commit, link};

/// A file in `directory` that no search for stores finds until [`link`] names it.
pub fn unnamed_in(directory: &Path) -> io::Result<File> {
    system::unnamed_in(directory).and_then(off_standard_streams)
}

/// A file with no name, which no filesystem's size limits.
pub fn anonymous() -> io::Result<File> {
    let file = off_standard_streams(system::nameless_file()?)?;
    // Otherwise it could be reopened through `/proc`, from a process that has yet to close it.
    file.set_permissions(Permissions::from_mode(0o000))?;
    Ok(file)
}

/// Never creates, and follows no link: anybody may plant one in a shared directory.
pub fn open(path: &Path) -> io::Result<File> {
    read_write(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path).and_then(off_standard_streams)
}

/// A program that has closed its standard streams gets their numbers for the next things that it
/// opens. Whatever it printed would then go into our file or socket, and reopening a stream would
/// close ours.
pub(super) fn off_standard_streams<T: AsFd + From<OwnedFd>>(opened: T) -> io::Result<T> {
    if opened.as_fd().as_raw_fd() > libc::STDERR_FILENO {
        return Ok(opened);
    }
    // The standard library never gives a copy one of those numbers.
    opened.as_fd().try_clone_to_owned().map(T::from)
}

pub(super) fn read_write(flags: i32) -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true).custom_flags(flags);
    options
}

/// Tells one file from another of the same name.
pub fn identity(metadata: &std::fs::Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

/// The total size of the filesystem holding `directory`, if it has a limit.
pub fn filesystem_size(directory: &Path) -> io::Result<Option<u64>> {
    let filesystem = nix::sys::statvfs::statvfs(directory)?;
    #[allow(clippy::useless_conversion, reason = "macOS counts blocks in 32 bits")]
    Ok(Some(u64::from(filesystem.blocks()) * filesystem.fragment_size()).filter(|&size| size > 0))
}

/// Sets the length, refusing one for which the kernel would send `SIGXFSZ`.
pub fn set_len(file: &File, len: u64) -> io::Result<()> {
    if len > getrlimit(Resource::RLIMIT_FSIZE)?.0 {
        return Err(io::Error::other("it exceeds this process's file size limit (`ulimit -f`)"));
    }
    file.set_len(len)
}

/// Points the descriptor at an empty file, so that the old file's memory can be freed.
pub fn hollow(file: &File) {
    if let Ok(empty) = anonymous() {
        system::redirect(file, &empty);
    }
}

/// Whose end releases a byte lock.
#[derive(Clone, Copy)]
pub enum LockHolder {
    /// The open file description. Other code opening and closing the file does not disturb it.
    Description,
    /// The process. It needs no description of its own, but closing any descriptor of the file
    /// releases it, so it suits only files that nothing else opens.
    Process,
}

impl LockHolder {
    /// Answers false if somebody else holds the byte.
    pub fn try_lock(self, file: &File, byte: u32) -> io::Result<bool> {
        match control_byte(file, self.command(), LOCKED, byte) {
            Ok(_) => Ok(true),
            Err(Errno::EAGAIN | Errno::EACCES) => Ok(false),
            Err(cause) => Err(cause.into()),
        }
    }

    pub fn unlock(self, file: &File, byte: u32) {
        // Removing a whole lock from an open file cannot fail.
        let _ = control_byte(file, self.command(), UNLOCKED, byte);
    }

    fn command(self) -> i32 {
        match self {
            Self::Description => libc::F_OFD_SETLK,
            Self::Process => libc::F_SETLK,
        }
    }
}

/// Sees both kinds of lock. Doubt counts as locked, since robbing the living corrupts.
pub fn is_locked(file: &File, byte: u32) -> bool {
    control_byte(file, libc::F_OFD_GETLK, LOCKED, byte) != Ok(UNLOCKED)
}

const LOCKED: i16 = libc::F_WRLCK as _;
const UNLOCKED: i16 = libc::F_UNLCK as _;

/// Runs a locking command, and returns the kind of lock that the kernel wrote back.
fn control_byte(file: &File, command: i32, l_type: i16, byte: u32) -> nix::Result<i16> {
    let l_whence = libc::SEEK_SET as i16;
    let mut range = libc::flock { l_type, l_whence, l_start: byte.into(), l_len: 1, l_pid: 0 };
    // SAFETY: each locking command takes one `flock`, which outlives the call.
    Errno::result(unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut range) })?;
    Ok(range.l_type)
}
