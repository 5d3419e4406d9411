//! A value for `session.save_handler`.
//!
//! PHP may be built without its session module, so that module's functions are looked up rather than linked.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

use super::module::Startup;
use super::signature::contained;
use super::{OwnedStr, Result, Str, sys};

/// What PHP's session module calls. Each method answers false for a failure, which it has reported.
pub trait SaveHandler {
    const NAME: &CStr;

    fn open() -> Result<bool>;
    fn close() -> Result<bool>;
    /// A session that does not exist is empty; `None` is a failure.
    fn read(id: &[u8], lifetime_s: i64) -> Result<Option<OwnedStr>>;
    fn write(id: &[u8], data: &[u8], lifetime_s: i64) -> Result<bool>;
    fn destroy(id: &[u8]) -> Result<bool>;
    fn exists(id: &[u8]) -> Result<bool>;
}

type State = *mut *mut c_void;
type Text = *mut sys::zend_string;
type Write = unsafe extern "C" fn(State, Text, Text, i64) -> c_int;
type CreateId = unsafe extern "C" fn(State) -> Text;

/// `ps_module`, which has been the same since PHP 7.1.
#[repr(C)]
struct Table {
    name: *const c_char,
    open: unsafe extern "C" fn(State, *const c_char, *const c_char) -> c_int,
    close: unsafe extern "C" fn(State) -> c_int,
    read: unsafe extern "C" fn(State, Text, *mut Text, i64) -> c_int,
    write: Write,
    destroy: unsafe extern "C" fn(State, Text) -> c_int,
    collect: unsafe extern "C" fn(State, i64, *mut i64) -> i64,
    create_id: CreateId,
    validate_id: unsafe extern "C" fn(State, Text) -> c_int,
    update_timestamp: Write,
}

impl Startup {
    /// Does nothing without the session module. PHP loads every extension before it starts any, and that module's list
    /// of handlers is static, so their order makes no difference.
    pub fn save_handler<H: SaveHandler>(&self) {
        // SAFETY: the names are those of functions with these types, and the table is never freed.
        unsafe {
            let find = |name: &CStr| libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
            let register: Option<unsafe extern "C" fn(*const Table) -> c_int> =
                std::mem::transmute(find(c"php_session_register_module"));
            let create_id: Option<CreateId> = std::mem::transmute(find(c"php_session_create_id"));
            let (Some(register), Some(create_id)) = (register, create_id) else { return };
            register(Box::into_raw(Box::new(Table {
                name: H::NAME.as_ptr(),
                open: open::<H>,
                close: close::<H>,
                read: read::<H>,
                write: write::<H>,
                destroy: destroy::<H>,
                collect,
                create_id,
                validate_id: validate_id::<H>,
                update_timestamp: write::<H>,
            })));
        }
    }
}

fn status(run: impl FnOnce() -> Result<bool>) -> c_int {
    if matches!(contained(run), Ok(true)) { sys::SUCCESS } else { sys::FAILURE }
}

unsafe extern "C" fn open<H: SaveHandler>(
    state: State,
    _: *const c_char,
    _: *const c_char,
) -> c_int {
    let status = status(H::open);
    if status == sys::SUCCESS {
        // SAFETY: PHP passes its own variable. It never follows the pointer, and writes and closes only if it is set.
        unsafe { *state = ptr::dangling_mut() };
    }
    status
}

unsafe extern "C" fn close<H: SaveHandler>(state: State) -> c_int {
    // SAFETY: PHP passes its own variable.
    unsafe { *state = ptr::null_mut() };
    status(H::close)
}

unsafe extern "C" fn read<H: SaveHandler>(_: State, id: Text, data: *mut Text, ttl: i64) -> c_int {
    // SAFETY: the id is valid, and PHP takes over the string that it finds in `data`.
    status(|| unsafe {
        let id = Str::from_raw(id).to_owned();
        Ok(H::read(id.bytes(), ttl)?.map(|text| *data = text.into_raw()).is_some())
    })
}

unsafe extern "C" fn write<H: SaveHandler>(_: State, id: Text, data: Text, ttl: i64) -> c_int {
    // SAFETY: both strings are valid.
    let [id, data] = [id, data].map(|text| unsafe { Str::from_raw(text) }.to_owned());
    status(|| H::write(id.bytes(), data.bytes(), ttl))
}

unsafe extern "C" fn destroy<H: SaveHandler>(_: State, id: Text) -> c_int {
    // SAFETY: the id is valid.
    status(|| H::destroy(unsafe { Str::from_raw(id) }.to_owned().bytes()))
}

unsafe extern "C" fn validate_id<H: SaveHandler>(_: State, id: Text) -> c_int {
    // SAFETY: the id is valid.
    status(|| H::exists(unsafe { Str::from_raw(id) }.to_owned().bytes()))
}

/// Sessions expire by themselves.
unsafe extern "C" fn collect(_: State, _: i64, removed: *mut i64) -> i64 {
    // SAFETY: PHP passes its own variable.
    unsafe { *removed = 0 };
    0
}
