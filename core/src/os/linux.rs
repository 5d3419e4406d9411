//! The calls that only Linux has. `macos.rs` offers the same names.

use super::{Word32, draft};
use nix::errno::Errno;
use nix::fcntl::{self, AT_FDCWD, AtFlags, FallocateFlags};
use nix::sys::memfd::{MFdFlags, memfd_create};
use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const DEFAULT_DIRECTORY: &str = "/dev/shm";
pub const COARSE_CLOCK: libc::clockid_t = libc::CLOCK_REALTIME_COARSE;
pub const POPULATE_ADVICE: i32 = libc::MADV_POPULATE_WRITE;
pub const SMALL_PAGES_ADVICE: i32 = libc::MADV_NOHUGEPAGE;

pub fn nameless_file() -> io::Result<File> {
    Ok(memfd_create("larder", MFdFlags::MFD_CLOEXEC)?.into())
}

/// gVisor and some filesystems lack `O_TMPFILE`, and a chroot may lack the `/proc` that naming such
/// a file takes. They get a draft.
pub fn unnamed_in(directory: &Path) -> io::Result<File> {
    match super::file::read_write(libc::O_TMPFILE).mode(0o600).open(directory) {
        Ok(file) if path_in_proc(&file).exists() => Ok(file),
        _ => draft::create_in(directory),
    }
}

/// Fails with `AlreadyExists` rather than replace a file.
pub fn link(file: &File, path: &Path) -> io::Result<()> {
    if file.metadata()?.nlink() > 0 {
        return draft::link(file, path);
    }
    let source = path_in_proc(file);
    Ok(nix::unistd::linkat(AT_FDCWD, &source, AT_FDCWD, path, AtFlags::AT_SYMLINK_FOLLOW)?)
}

fn path_in_proc(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Backs a range with memory, so that touching it cannot raise `SIGBUS`.
pub fn commit(file: &File, offset: usize, len: usize) -> io::Result<()> {
    let allocate = || fcntl::fallocate(file, FallocateFlags::empty(), offset as i64, len as i64);
    let mut outcome = allocate();
    // Older kernels undo the whole range at any signal, so a profiler's timer could stop every try.
    while outcome == Err(Errno::EINTR) {
        outcome = super::unshared::without_signals(allocate);
    }
    Ok(outcome?)
}

/// Makes the descriptor of `file` refer to `other`.
pub fn redirect(file: &File, other: &File) {
    // SAFETY: the descriptor stays open and ours; only what it refers to changes.
    unsafe { libc::dup3(other.as_raw_fd(), file.as_raw_fd(), libc::O_CLOEXEC) };
}

/// Moves a mapping onto another in one step. After a failure both are as they were.
///
/// # Safety
/// Both ranges must be the caller's own mappings, and nothing may refer to `from` afterwards.
pub unsafe fn move_mapping(from: *mut c_void, to: usize, len: usize) -> bool {
    let how = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
    // SAFETY: the caller's promise.
    unsafe { libc::mremap(from, len, len, how, to) != libc::MAP_FAILED }
}

/// Sleeps while `word` holds `expected`, for at most `limit`.
pub fn wait(word: &Word32, expected: u32, limit: Duration) {
    let limit =
        libc::timespec { tv_sec: limit.as_secs() as _, tv_nsec: limit.subsec_nanos().into() };
    // SAFETY: both pointers are valid during the call, and the kernel only reads them.
    unsafe {
        libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAIT, expected, &raw const limit)
    };
}

/// Wakes up to `sleepers` threads, of any process.
#[cold]
pub fn wake(word: &Word32, sleepers: i32) {
    // SAFETY: the kernel uses the address only as a key.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAKE, sleepers) };
}
