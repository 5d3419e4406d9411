//! Services of the running PHP: its serializer, regular expressions, interrupts and environment.

use std::ffi::CStr;

use super::errors::c_text;
use super::{OwnedStr, Result, Str, Value, Zval, check_exception, sys};

/// Does `serialize($value)`.
pub fn serialize(value: &Zval) -> Result<OwnedStr> {
    // SAFETY: the value is valid, and we own the string that comes back.
    let text = unsafe { OwnedStr::from_raw(sys::larder_serialize(value)) };
    check_exception().map(|()| text)
}

/// Does `unserialize($text)`, or gives none for bad text. The text must end with a NUL, where PHP's scanner stops.
pub fn unserialize(text_with_nul: &[u8]) -> Result<Option<Value>> {
    let [text @ .., 0] = text_with_nul else { return Ok(None) };
    let result = Zval::default();
    // SAFETY: a NUL follows the text, and the zval is ours to release even when parsing failed.
    let parsed = unsafe { sys::larder_unserialize(text.as_ptr(), text.len(), &result) };
    let value = result.take().filter(|_| parsed);
    check_exception().map(|()| value)
}

/// Whether `subject` matches a pattern as `preg_match` takes it; none, after a warning, for a bad pattern.
pub fn regex_matches(pattern: Str, subject: &[u8]) -> Option<bool> {
    // SAFETY: the pattern and the subject are valid.
    let result =
        unsafe { sys::larder_regex_match(pattern.as_ptr(), subject.as_ptr(), subject.len()) };
    (result >= 0).then_some(result > 0)
}

/// Lets a time limit end the request, and signal handlers run. Call it while waiting.
pub fn handle_interrupts() -> Result<()> {
    // SAFETY: a function is running.
    unsafe { sys::larder_handle_interrupts() };
    check_exception()
}

/// Tells the running fiber from every other that exists.
pub fn current_fiber() -> usize {
    // SAFETY: a request is running.
    unsafe { (*sys::ext_php_rs_executor_globals()).current_fiber_context.addr() }
}

/// The bytes of the running fiber's stack. None outside a fiber.
pub fn fiber_stack_size() -> Option<usize> {
    // SAFETY: a request is running.
    Some(unsafe { sys::larder_fiber_stack_size() }).filter(|&size| size > 0)
}

pub fn request_time_ms() -> u64 {
    // SAFETY: a request is running.
    (unsafe { sys::sapi_get_request_time() } * 1000.0) as u64
}

/// What `PHP_SAPI` holds.
pub fn sapi_name() -> &'static [u8] {
    // SAFETY: the server sets its name before any extension starts.
    unsafe { CStr::from_ptr((*sys::ext_php_rs_sapi_module()).name) }.to_bytes()
}

pub fn open_basedir_allows(path: &str) -> bool {
    // SAFETY: the path ends with a NUL.
    unsafe { sys::php_check_open_basedir_ex(c_text(path).as_ptr().cast(), 0) == 0 }
}
