//! The files behind stores: creation, committing memory, and the byte locks that prove life.

use nix::errno::Errno;
use nix::fcntl::{self, AT_FDCWD, AtFlags, FallocateFlags, FcntlArg};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::resource::{Resource, getrlimit};
use std::fs::{File, OpenOptions, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

/// A file with no name, which no filesystem's size limits.
pub fn anonymous() -> io::Result<File> {
    let file = File::from(memfd_create("larder", MFdFlags::MFD_CLOEXEC)?);
    // Otherwise it could be reopened through `/proc`, from a process that has yet to close it.
    file.set_permissions(Permissions::from_mode(0o000))?;
    Ok(file)
}

/// A file in `directory` that nobody sees until [`link`] names it.
pub fn unnamed_in(directory: &Path) -> io::Result<File> {
    read_write(libc::O_TMPFILE).mode(0o600).open(directory)
}

/// Fails with `AlreadyExists` rather than replace a file.
pub fn link(file: &File, path: &Path) -> io::Result<()> {
    let source = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(nix::unistd::linkat(AT_FDCWD, source.as_str(), AT_FDCWD, path, AtFlags::AT_SYMLINK_FOLLOW)?)
}

/// Never creates, and follows no link: anybody may plant one in a shared directory.
pub fn open(path: &Path) -> io::Result<File> {
    read_write(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
}

fn read_write(flags: i32) -> OpenOptions {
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
    Ok(Some(filesystem.blocks() * filesystem.fragment_size()).filter(|&size| size > 0))
}

/// Sets the length, refusing one for which the kernel would send `SIGXFSZ`.
pub fn set_len(file: &File, len: u64) -> io::Result<()> {
    if len > getrlimit(Resource::RLIMIT_FSIZE)?.0 {
        return Err(io::Error::other("it exceeds this process's file size limit (`ulimit -f`)"));
    }
    file.set_len(len)
}

/// Backs a range with memory, so that touching it cannot raise `SIGBUS`.
pub fn commit(file: &File, offset: usize, len: usize) -> io::Result<()> {
    loop {
        match fcntl::fallocate(file, FallocateFlags::empty(), offset as i64, len as i64) {
            Err(Errno::EINTR) => {}
            outcome => return Ok(outcome?),
        }
    }
}

/// Points the descriptor at an empty file, so that the old file's memory can be freed.
pub fn hollow(file: &File) {
    if let Ok(empty) = anonymous() {
        // SAFETY: the descriptor stays open and ours; only what it refers to changes.
        unsafe { libc::dup3(empty.as_raw_fd(), file.as_raw_fd(), libc::O_CLOEXEC) };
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
        match self.set(file, &byte_range(libc::F_WRLCK, byte)) {
            Ok(_) => Ok(true),
            Err(Errno::EAGAIN | Errno::EACCES) => Ok(false),
            Err(cause) => Err(cause.into()),
        }
    }

    pub fn unlock(self, file: &File, byte: u32) {
        // Removing a whole lock from an open file cannot fail.
        let _ = self.set(file, &byte_range(libc::F_UNLCK, byte));
    }

    fn set(self, file: &File, range: &libc::flock) -> nix::Result<i32> {
        let command = match self {
            Self::Description => FcntlArg::F_OFD_SETLK(range),
            Self::Process => FcntlArg::F_SETLK(range),
        };
        fcntl::fcntl(file, command)
    }
}

/// Sees both kinds of lock. Doubt counts as locked, since robbing the living corrupts.
pub fn is_locked(file: &File, byte: u32) -> bool {
    let mut range = byte_range(libc::F_WRLCK, byte);
    fcntl::fcntl(file, FcntlArg::F_OFD_GETLK(&mut range)).is_err()
        || range.l_type != libc::F_UNLCK as i16
}

fn byte_range(kind: i32, byte: u32) -> libc::flock {
    let (l_type, l_whence) = (kind as i16, libc::SEEK_SET as i16);
    libc::flock { l_type, l_whence, l_start: byte.into(), l_len: 1, l_pid: 0 }
}
