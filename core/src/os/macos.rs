//! What `linux.rs` offers, for development on macOS 14.4 or later.
//!
//! Its POSIX shared memory can be neither locked nor listed, so stores are ordinary files.

use super::{Word32, draft};
use mach2::vm_inherit::VM_INHERIT_COPY;
use mach2::vm_statistics::{VM_FLAGS_FIXED, VM_FLAGS_OVERWRITE};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use std::ffi::c_void;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::time::Duration;

pub use draft::{create_in as unnamed_in, link};

/// Unlike `$TMPDIR`, it is the same for every user and every way of starting a process.
pub const DEFAULT_DIRECTORY: &str = "/tmp";
pub const COARSE_CLOCK: libc::clockid_t = libc::CLOCK_REALTIME;
pub const POPULATE_ADVICE: i32 = libc::MADV_WILLNEED;
pub const SMALL_PAGES_ADVICE: i32 = libc::MADV_NORMAL;

pub fn nameless_file() -> io::Result<File> {
    let directory = Path::new(DEFAULT_DIRECTORY);
    let file = draft::create_in(directory)?;
    fs::remove_file(draft::path_of(&file, directory)?).map(|()| file)
}

/// APFS copies on write, so no range can be reserved. This refuses one for which there is no room.
pub fn commit(file: &File, _offset: usize, len: usize) -> io::Result<()> {
    let filesystem = nix::sys::statvfs::fstatvfs(file)?;
    if u64::from(filesystem.blocks_available()) * filesystem.fragment_size() < len as u64 {
        return Err(io::Error::from_raw_os_error(libc::ENOSPC));
    }
    Ok(())
}

/// Makes the descriptor of `file` refer to `other`.
pub fn redirect(file: &File, other: &File) {
    // SAFETY: the descriptor stays open and ours; only what it refers to changes.
    unsafe { libc::dup2(other.as_raw_fd(), file.as_raw_fd()) };
    // This cannot fail on an open descriptor.
    let _ = fcntl(file, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC));
}

/// Moves a mapping onto another in one step. After a failure both are as they were.
///
/// # Safety
/// Both ranges must be the caller's own mappings, and nothing may refer to `from` afterwards.
pub unsafe fn move_mapping(from: *mut c_void, to: usize, len: usize) -> bool {
    let (mut to, mut protection, mut most_protection) = (to as u64, 0, 0);
    let (alignment_mask, copy) = (0, true);
    // SAFETY: the caller's promise; the three results are written to locals.
    unsafe {
        let task = mach2::traps::mach_task_self();
        let is_moved = mach2::vm::mach_vm_remap(
            task,
            &raw mut to,
            len as u64,
            alignment_mask,
            VM_FLAGS_FIXED | VM_FLAGS_OVERWRITE,
            task,
            from as u64,
            copy.into(),
            &raw mut protection,
            &raw mut most_protection,
            VM_INHERIT_COPY,
        ) == libc::KERN_SUCCESS;
        if is_moved {
            libc::munmap(from, len);
        }
        is_moved
    }
}

/// Sleeps while `word` holds `expected`, for at most `limit`.
pub fn wait(word: &Word32, expected: u32, limit: Duration) {
    // SAFETY: the address is valid during the call, and the kernel only reads it.
    unsafe {
        libc::os_sync_wait_on_address_with_timeout(
            word.as_ptr().cast(),
            expected.into(),
            size_of::<u32>(),
            libc::OS_SYNC_WAIT_ON_ADDRESS_SHARED,
            libc::OS_CLOCK_MACH_ABSOLUTE_TIME,
            limit.as_nanos().try_into().unwrap_or(u64::MAX),
        )
    };
}

/// Wakes one thread, of any process, or all of them if `sleepers` is more.
#[cold]
pub fn wake(word: &Word32, sleepers: i32) {
    let wake = match sleepers {
        1 => libc::os_sync_wake_by_address_any,
        _ => libc::os_sync_wake_by_address_all,
    };
    // SAFETY: the kernel uses the address only as a key.
    unsafe { wake(word.as_ptr().cast(), size_of::<u32>(), libc::OS_SYNC_WAKE_BY_ADDRESS_SHARED) };
}
