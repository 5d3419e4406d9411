//! Plain copies of memory that another process may be changing.
//!
//! In Rust such a race is undefined behaviour. Inside assembly it is what the hardware makes of
//! it: each byte is an old or a new one, as with relaxed atomic bytes, at `memcpy`'s speed.

use std::arch::asm;

/// Above this glibc uses `rep movsb`, which AMD processors run up to fifteen times slower than a
/// vector loop at some alignments.
const LONGEST_PIECE: usize = 2048;

/// # Safety
/// Both ranges must be mapped, and must not overlap.
#[inline(always)]
pub unsafe fn copy(from: *const u8, to: *mut u8, len: usize) {
    #[cfg(test)]
    if super::model::is_running() {
        // SAFETY: the caller's promise is its own.
        return unsafe { super::model::copy(from, to, len) };
    }
    // SAFETY: the caller's promise is theirs.
    unsafe {
        if len <= LONGEST_PIECE { copy_piece(from, to, len) } else { copy_long(from, to, len) }
    }
}

#[inline(never)]
unsafe fn copy_long(from: *const u8, to: *mut u8, len: usize) {
    for start in (0..len).step_by(LONGEST_PIECE) {
        // SAFETY: each piece lies within the caller's ranges.
        unsafe { copy_piece(from.add(start), to.add(start), LONGEST_PIECE.min(len - start)) };
    }
}

#[inline(always)]
unsafe fn copy_piece(from: *const u8, to: *mut u8, len: usize) {
    let memcpy = libc::memcpy as unsafe extern "C" fn(_, _, _) -> _;
    // SAFETY: this is a C call with its arguments and clobbers declared; the caller vouches for
    // the ranges.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("call {}", in(reg) memcpy, in("rdi") to, in("rsi") from, in("rdx") len, clobber_abi("C"));
        #[cfg(target_arch = "aarch64")]
        asm!("blr {}", in(reg) memcpy, in("x0") to, in("x1") from, in("x2") len, clobber_abi("C"));
    }
}

/// Reads eight bytes at any alignment.
///
/// # Safety
/// The bytes must be mapped.
#[inline(always)]
pub unsafe fn load(from: *const u8) -> u64 {
    #[cfg(test)]
    if super::model::is_running() {
        let mut bytes = [0; 8];
        // SAFETY: the caller vouches for the source.
        unsafe { copy(from, bytes.as_mut_ptr(), 8) };
        return u64::from_ne_bytes(bytes);
    }
    let word;
    // SAFETY: one load, from memory that the caller vouches for.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, [{}]", lateout(reg) word, in(reg) from, options(nostack, readonly, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("ldr {}, [{}]", lateout(reg) word, in(reg) from, options(nostack, readonly, preserves_flags));
    }
    word
}

/// Writes eight bytes at any alignment.
///
/// # Safety
/// The bytes must be mapped.
#[inline(always)]
pub unsafe fn store(to: *mut u8, word: u64) {
    #[cfg(test)]
    if super::model::is_running() {
        // SAFETY: the caller vouches for the destination.
        return unsafe { copy(word.to_ne_bytes().as_ptr(), to, 8) };
    }
    // SAFETY: one store, to memory that the caller vouches for.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov [{}], {}", in(reg) to, in(reg) word, options(nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("str {1}, [{0}]", in(reg) to, in(reg) word, options(nostack, preserves_flags));
    }
}

/// Starts loading a cache line. Any address will do.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    // SAFETY: a prefetch neither faults nor changes anything.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("prefetcht0 [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
