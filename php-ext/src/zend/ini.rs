//! php.ini settings.

use std::cell::RefCell;
use std::ffi::{CStr, c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::module::Startup;
use super::signature::conjure;
use super::{Array, ArrayKey, OwnedStr, sys};

/// How often one of our settings has been set or restored, on any thread.
static CHANGES: AtomicU64 = AtomicU64::new(0);

/// What one thread has worked out from our settings. It lasts from request to request, until any of them changes.
pub struct Derived<T>(RefCell<Option<(u64, T)>>);

impl<T> Default for Derived<T> {
    fn default() -> Self {
        Self(None.into())
    }
}

impl<T: Clone> Derived<T> {
    #[inline]
    pub fn get<E>(&self, derive: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let changes = CHANGES.load(Relaxed);
        if let Some((_, value)) = self.0.borrow().as_ref().filter(|(seen, _)| *seen == changes) {
            return Ok(value.clone());
        }
        derive().inspect(|value| *self.0.borrow_mut() = Some((changes, value.clone())))
    }

    pub fn forget(&self) {
        self.0.take();
    }
}

impl Startup {
    /// Declares a setting that php.ini or a pool's `php_admin_value` may set.
    pub fn setting(&self, name: &str, default: &'static CStr) {
        self.register(name, default, sys::PHP_INI_SYSTEM, || {});
    }

    /// Declares a setting that scripts may change too. `changing` captures nothing, and runs before each change.
    pub fn script_setting<F: Fn() + Copy>(&self, name: &str, default: &'static CStr, changing: F) {
        self.register(name, default, sys::PHP_INI_ALL, changing);
    }

    fn register<F: Fn() + Copy>(
        &self,
        name: &str,
        default: &'static CStr,
        modifiable: u32,
        _changing: F,
    ) {
        // PHP 8.5 keeps a pointer to the definition.
        // SAFETY: a definition of zeros is valid, and ends the table.
        let table =
            Box::leak(Box::new(unsafe { std::mem::zeroed::<[sys::zend_ini_entry_def; 2]>() }));
        table[0].name = format!("{name}\0").leak().as_ptr().cast();
        table[0].name_length = name.len() as u16;
        table[0].value = default.as_ptr();
        table[0].value_length = default.count_bytes() as u32;
        table[0].modifiable = modifiable as u8;
        table[0].on_modify = Some(on_modify::<F>);
        // SAFETY: the table is never freed, and the module is starting.
        unsafe { sys::zend_register_ini_entries(table.as_ptr(), self.module_number) };
    }
}

type Unused = *mut c_void;

extern "C" fn on_modify<F: Fn() + Copy>(
    _: *mut sys::zend_ini_entry,
    _: *mut sys::zend_string,
    _: Unused,
    _: Unused,
    _: Unused,
    _: c_int,
) -> c_int {
    CHANGES.fetch_add(1, Relaxed);
    conjure::<F>()();
    sys::SUCCESS
}

/// Lends a setting's present value, which is empty if nobody has declared it.
pub fn with_text<R>(name: &str, borrow: impl FnOnce(&[u8]) -> R) -> R {
    // SAFETY: PHP returns null or a C string, which lasts until the setting changes.
    unsafe {
        let text = sys::zend_ini_string(name.as_ptr().cast(), name.len(), 0);
        borrow(if text.is_null() { b"" } else { CStr::from_ptr(text).to_bytes() })
    }
}

/// Gives one of PHP's settings another value while `work` runs. After a fatal error, PHP itself restores it.
pub fn while_set<R>(name: &str, value: &str, work: impl FnOnce() -> R) -> R {
    let before = with_text(name, OwnedStr::new);
    let name = OwnedStr::new(name.as_bytes());
    // SAFETY: both strings are valid, and PHP takes its own reference to the value.
    let set = |value: OwnedStr| unsafe {
        sys::larder_set_ini(name.as_str().as_ptr(), value.as_str().as_ptr())
    };
    set(OwnedStr::new(value.as_bytes()));
    let result = work();
    set(before);
    result
}

pub fn text(name: &str) -> String {
    with_text(name, |text| String::from_utf8_lossy(text).into_owned())
}

pub fn flag(name: &str) -> bool {
    // SAFETY: the string is valid.
    with_text(name, |text| unsafe {
        sys::zend_ini_parse_bool(OwnedStr::new(text).as_str().as_ptr())
    })
}

/// Every name that php.ini or `-d` sets, declared or not.
pub fn configured_names() -> impl Iterator<Item = &'static [u8]> {
    // SAFETY: the table is filled before any extension starts, and does not change.
    let table = unsafe { Array::from_raw(sys::php_ini_get_configuration_hash()) };
    table.pairs().filter_map(|(key, _)| {
        if let ArrayKey::String(name) = key { Some(name.bytes()) } else { None }
    })
}
