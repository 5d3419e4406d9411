//! PHP strings.

use std::{marker::PhantomData, mem, mem::MaybeUninit, ptr::NonNull, slice};

use super::memory::allocate;
use super::{MemoryWatch, Result, Value, string_hash, sys};

pub(super) const BYTES_AT: usize = mem::offset_of!(sys::zend_string, val);
/// `GC_STRING`: the type, and "not collectable".
const GC_STRING: u32 = sys::IS_STRING | 1 << 4;

/// A borrowed string.
#[derive(Clone, Copy)]
pub struct Str<'a>(NonNull<sys::zend_string>, PhantomData<&'a ()>);

impl<'a> Str<'a> {
    /// # Safety
    /// `string` must be valid for `'a`.
    #[inline(always)]
    pub(super) unsafe fn from_raw(string: *mut sys::zend_string) -> Self {
        // SAFETY: a valid string is not null.
        Str(unsafe { NonNull::new_unchecked(string) }, PhantomData)
    }

    #[inline(always)]
    pub(super) fn as_ptr(self) -> *mut sys::zend_string {
        self.0.as_ptr()
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        // SAFETY: `len` bytes follow the header, and do not change while the string is shared.
        unsafe {
            slice::from_raw_parts(self.as_ptr().cast::<u8>().add(BYTES_AT), (*self.as_ptr()).len)
        }
    }

    pub fn bytes_with_nul(self) -> &'a [u8] {
        // SAFETY: PHP ends every string with a NUL, which `len` leaves out.
        unsafe {
            slice::from_raw_parts(
                self.as_ptr().cast::<u8>().add(BYTES_AT),
                (*self.as_ptr()).len + 1,
            )
        }
    }

    #[inline(always)]
    pub fn to_owned(self) -> OwnedStr {
        if !self.is_interned() {
            // SAFETY: the string is valid, and counted since it is not interned.
            unsafe { (*self.as_ptr()).gc.refcount += 1 };
        }
        OwnedStr(self.0)
    }

    /// The integer that this string stands for as an array's key, if any.
    #[inline(always)]
    pub(super) fn as_index(self) -> Option<i64> {
        let (key, mut index) = (self.bytes(), 0);
        // SAFETY: PHP reads no further than the NUL that follows the bytes.
        let numeric = matches!(key, [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..])
            && unsafe {
                sys::_zend_handle_numeric_str_ex(key.as_ptr().cast(), key.len(), &mut index)
            };
        numeric.then_some(index)
    }

    /// 0 until something has computed it.
    #[inline(always)]
    pub(super) fn known_hash(self) -> u64 {
        // SAFETY: the string is valid.
        unsafe { (*self.as_ptr()).h }
    }

    #[inline(always)]
    pub(super) fn is_interned(self) -> bool {
        // SAFETY: the string is valid.
        unsafe { (*self.as_ptr()).gc.u.type_info & sys::GC_IMMUTABLE != 0 }
    }
}

/// An owned string.
pub struct OwnedStr(NonNull<sys::zend_string>);

impl OwnedStr {
    #[inline(always)]
    pub fn new(bytes: &[u8]) -> Self {
        // SAFETY: PHP's shortest strings are interned at startup.
        unsafe {
            match *bytes {
                [] => Self::from_raw(sys::zend_empty_string),
                [byte] => Self::from_raw(sys::zend_one_char_string[usize::from(byte)]),
                _ => Self::counted(bytes),
            }
        }
    }

    /// `new`, for a value. Knowing which kind of string it made saves reading its flags back.
    #[inline(always)]
    pub(super) fn new_value(bytes: &[u8]) -> Value {
        if bytes.len() < 2 {
            return Self::new(bytes).into();
        }
        // SAFETY: there are two bytes or more, and the new string's count moves into the value.
        unsafe { Value::from_raw(Self::counted(bytes).into_raw(), sys::IS_STRING_EX) }
    }

    /// # Safety
    /// There must be two bytes or more.
    #[inline(always)]
    unsafe fn counted(bytes: &[u8]) -> Self {
        // SAFETY: the new string has room for the bytes.
        unsafe {
            let (string, room) = Self::allocate(bytes.len());
            copy(bytes, room);
            string
        }
    }

    /// A new string whose hash is usually known.
    #[inline(always)]
    pub fn key(bytes: &[u8]) -> Self {
        let string = Self::new(bytes);
        if bytes.len() >= 2 {
            // SAFETY: such a string is new.
            unsafe { (*string.0.as_ptr()).h = string_hash::hash(bytes) };
        }
        string
    }

    /// The interned string with these bytes if the program has one, which makes it a faster key; otherwise a new one.
    pub fn name(bytes: &[u8]) -> Self {
        // SAFETY: PHP copies the bytes, and returns a string that we then own.
        unsafe {
            Self::from_raw((sys::zend_string_init_existing_interned)(
                bytes.as_ptr().cast(),
                bytes.len(),
                false,
            ))
        }
    }

    /// A string that `fill` writes in place. It must write every byte, or return false.
    #[inline(always)]
    pub fn filled(
        len: usize,
        fill: impl FnOnce(&mut [MaybeUninit<u8>]) -> bool,
    ) -> Result<Option<Self>> {
        MemoryWatch::foresee(len)?;
        // SAFETY: the new string has room for `len` bytes, and is only kept once they are written.
        unsafe {
            let (string, room) = Self::allocate(len);
            Ok(fill(slice::from_raw_parts_mut(room.cast(), len)).then_some(string))
        }
    }

    #[inline(always)]
    pub fn as_str(&self) -> Str<'_> {
        Str(self.0, PhantomData)
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        self.as_str().bytes()
    }

    /// # Safety
    /// `string` must be valid. The result takes over one count of it.
    #[inline(always)]
    pub(super) unsafe fn from_raw(string: *mut sys::zend_string) -> Self {
        // SAFETY: a valid string is not null.
        OwnedStr(unsafe { NonNull::new_unchecked(string) })
    }

    #[inline(always)]
    pub(super) fn into_raw(self) -> *mut sys::zend_string {
        mem::ManuallyDrop::new(self).0.as_ptr()
    }

    /// # Safety
    /// The caller must write `len` bytes at the returned address before the string is read.
    #[inline(always)]
    unsafe fn allocate(len: usize) -> (Self, *mut u8) {
        // SAFETY: the block holds the header, the bytes and the final NUL.
        unsafe {
            let string = allocate((BYTES_AT + len + 8) & !7).cast::<sys::zend_string>();
            (*string).gc.refcount = 1;
            (*string).gc.u.type_info = GC_STRING;
            (*string).h = 0;
            (*string).len = len;
            let room = string.cast::<u8>().add(BYTES_AT);
            room.add(len).write(0);
            (Self::from_raw(string), room)
        }
    }
}

impl Drop for OwnedStr {
    #[inline]
    fn drop(&mut self) {
        if !self.as_str().is_interned() {
            // SAFETY: gives up the one count that we own.
            unsafe {
                match &mut (*self.0.as_ptr()).gc.refcount {
                    1 => sys::ext_php_rs_zend_string_release(self.0.as_ptr()),
                    count => *count -= 1,
                }
            }
        }
    }
}

impl From<OwnedStr> for Value {
    #[inline(always)]
    fn from(string: OwnedStr) -> Value {
        let type_info = if string.as_str().is_interned() {
            sys::IS_INTERNED_STRING_EX
        } else {
            sys::IS_STRING_EX
        };
        // SAFETY: the string's count moves into the value.
        unsafe { Value::from_raw(string.into_raw(), type_info) }
    }
}

/// Copies two or more bytes. Most strings are short enough for two overlapping moves, which beat a call to `memcpy`.
///
/// # Safety
/// `room` must have room for the bytes.
#[inline(always)]
unsafe fn copy(bytes: &[u8], room: *mut u8) {
    let len = bytes.len();
    // SAFETY: both moves lie inside the first `len` bytes.
    let ends = |width: usize| unsafe {
        room.copy_from_nonoverlapping(bytes.as_ptr(), width);
        room.add(len - width).copy_from_nonoverlapping(bytes.as_ptr().add(len - width), width);
    };
    match len {
        8..=16 => ends(8),
        4..8 => ends(4),
        17..=32 => ends(16),
        33..=64 => ends(32),
        ..4 => ends(2),
        // SAFETY: the caller has made room.
        65..=PIECE => unsafe { room.copy_from_nonoverlapping(bytes.as_ptr(), len) },
        // SAFETY: as above.
        _ => copy_long(bytes, unsafe { slice::from_raw_parts_mut(room.cast(), len) }),
    }
}

/// Above this size glibc copies with `rep movsb`, which at some offsets is 15 times slower on AMD's processors.
const PIECE: usize = 2048;

#[inline(never)]
fn copy_long(bytes: &[u8], room: &mut [MaybeUninit<u8>]) {
    for (piece, room) in bytes.chunks(PIECE).zip(room.chunks_mut(PIECE)) {
        // SAFETY: both slices have the same length, so their pieces do too.
        unsafe { room.as_mut_ptr().copy_from_nonoverlapping(piece.as_ptr().cast(), piece.len()) };
    }
}
