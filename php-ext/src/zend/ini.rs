//! php.ini settings.

use std::ffi::{CStr, c_int, c_void};

use super::module::Startup;
use super::signature::conjure;
use super::{Array, ArrayKey, OwnedStr, sys};

impl Startup {
    /// Declares a setting that php.ini or a pool's `php_admin_value` may set.
    pub fn setting(&self, name: &str, default: &'static CStr) {
        self.register(name, default, sys::PHP_INI_SYSTEM, None);
    }

    /// Declares a setting that scripts may change too. `changing` captures nothing, and runs before each change.
    pub fn script_setting<F: Fn() + Copy>(&self, name: &str, default: &'static CStr, _changing: F) {
        self.register(name, default, sys::PHP_INI_ALL, Some(on_modify::<F>));
    }

    fn register(
        &self,
        name: &str,
        default: &'static CStr,
        modifiable: u32,
        on_modify: Option<OnModify>,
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
        table[0].on_modify = on_modify;
        // SAFETY: the table is never freed, and the module is starting.
        unsafe { sys::zend_register_ini_entries(table.as_ptr(), self.module_number) };
    }
}

type OnModify = unsafe extern "C" fn(
    *mut sys::zend_ini_entry,
    *mut sys::zend_string,
    Unused,
    Unused,
    Unused,
    c_int,
) -> c_int;
type Unused = *mut c_void;

extern "C" fn on_modify<F: Fn() + Copy>(
    _: *mut sys::zend_ini_entry,
    _: *mut sys::zend_string,
    _: Unused,
    _: Unused,
    _: Unused,
    _: c_int,
) -> c_int {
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
