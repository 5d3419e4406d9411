//! Raw declarations: ext-php-rs's bindings, what they leave out, and the C files in `shim/`.

use std::ffi::{c_char, c_int};

pub use ext_php_rs::ffi::*;

use super::Zval;

pub const HASH_FLAG_PACKED: u32 = 1 << 2;
pub const HASH_FLAG_STATIC_KEYS: u32 = 1 << 4;
pub const IS_OBJ_DESTRUCTOR_CALLED: u32 = 1 << 8;
pub const SUCCESS: c_int = 0;
pub const FAILURE: c_int = -1;

type InitString = unsafe extern "C" fn(*const c_char, usize, bool) -> *mut zend_string;

unsafe extern "C" {
    pub static zend_empty_string: *mut zend_string;
    pub static zend_one_char_string: [*mut zend_string; 256];
    pub static zend_string_init_existing_interned: InitString;
    pub static spl_ce_RuntimeException: *mut zend_class_entry;
    pub static mut module_registry: HashTable;

    pub fn zend_iterator_init(iterator: *mut zend_object_iterator);
    pub fn zend_create_internal_iterator_zval(result: *const Zval, object: *const Zval) -> c_int;
    pub fn rc_dtor_func(counted: *mut zend_refcounted_h);
    pub fn zval_try_get_string_func(value: *const Zval) -> *mut zend_string;
    pub fn zend_hash_func(text: *const c_char, len: usize) -> u64;
    pub fn zend_hash_real_init_packed(table: *mut HashTable);
    pub fn zend_hash_real_init_mixed(table: *mut HashTable);
    pub fn _zend_handle_numeric_str_ex(key: *const c_char, len: usize, index: *mut i64) -> bool;
    pub fn object_init_ex(result: *const Zval, class: *mut zend_class_entry) -> c_int;
    pub fn zend_verify_property_type(
        property: *const zend_property_info,
        value: *const Zval,
        strict: bool,
    ) -> bool;
    pub fn zend_register_internal_module(module: *mut zend_module_entry) -> *mut zend_module_entry;
    pub fn zend_startup_module_ex(module: *mut zend_module_entry) -> c_int;
    pub fn zend_unregister_ini_entries(module_number: c_int);
    pub fn zend_ini_string(name: *const c_char, len: usize, original: c_int) -> *const c_char;
    pub fn zend_ini_parse_bool(text: *mut zend_string) -> bool;
    pub fn php_ini_get_configuration_hash() -> *mut HashTable;
    pub fn display_ini_entries(module: *mut zend_module_entry);
    pub fn php_check_open_basedir_ex(path: *const c_char, warn: c_int) -> c_int;
    pub fn sapi_get_request_time() -> f64;
    #[cfg(php82)]
    pub fn php_get_module_initialized() -> bool;
    #[cfg(not(php82))]
    pub fn php_get_module_initialized() -> u8;

    pub fn larder_forget_stream_names();
    pub fn larder_is_preloading() -> bool;
    pub fn larder_memory_state() -> *const c_int;
    pub fn larder_foresee_allocation(size: usize);
    pub fn larder_allocate_smallest_entries() -> *mut u8;
    pub fn larder_allocate_table() -> *mut HashTable;
    pub fn larder_coerce_string(arg: *const Zval, number: u32) -> bool;
    pub fn larder_coerce_number_or_null(arg: *const Zval, number: u32) -> bool;
    pub fn larder_parse_long(arg: *const Zval, number: u32, result: *mut i64) -> bool;
    pub fn larder_parse_bool(arg: *const Zval, number: u32, result: *mut bool) -> bool;
    pub fn larder_expect_array(arg: *const Zval, number: u32) -> bool;
    pub fn larder_expect_callable(arg: *const Zval, number: u32) -> bool;
    pub fn larder_expect_iterable(arg: *const Zval, number: u32) -> bool;
    pub fn larder_expect_no_extra_names(frame: *mut zend_execute_data) -> bool;
    pub fn larder_parse_double(arg: *const Zval, number: u32, result: *mut f64) -> bool;
    pub fn larder_open_iterator(traversable: *const Zval) -> *mut zend_object_iterator;
    pub fn larder_advance_iterator(
        iterator: *mut zend_object_iterator,
        key: *const Zval,
        value: *const Zval,
    );
    pub fn larder_instant(
        object: *mut zend_object,
        seconds: *mut i64,
        microseconds: *mut u32,
    ) -> bool;
    pub fn larder_assign_bool(reference: *const Zval, value: bool);
    pub fn larder_call(callable: *const Zval, argument: Option<&Zval>, result: *const Zval);
    pub fn larder_handle_interrupts();
    pub fn larder_fiber_stack_size() -> usize;
    pub fn larder_set_ini(name: *mut zend_string, value: *mut zend_string);
    pub fn larder_replace_ini(
        name: *const u8,
        len: usize,
        original: bool,
        lasting: *mut zend_string,
    );
    pub fn larder_lasting_string(text: *const u8, len: usize) -> *mut zend_string;
    pub fn larder_serialize(value: *const Zval) -> *mut zend_string;
    pub fn larder_unserialize(text: *const u8, len: usize, result: *const Zval) -> bool;
    pub fn larder_load_class(name: *mut zend_string) -> *mut zend_class_entry;
    pub fn larder_class_is_plain(class: *mut zend_class_entry) -> bool;
    pub fn larder_wakeup_method(class: *mut zend_class_entry) -> *mut zend_function;
    pub fn larder_wake(object: *mut zend_object);
    pub fn larder_allows_dynamic_property(
        class: *mut zend_class_entry,
        name: *mut zend_string,
    ) -> bool;
    pub fn larder_enum_case(
        class: *mut zend_class_entry,
        name: *mut zend_string,
    ) -> *mut zend_object;
    pub fn larder_register_class(
        name: *const c_char,
        methods: *const zend_function_entry,
        parent: *mut zend_class_entry,
    ) -> *mut zend_class_entry;
    pub fn larder_compare_by_identity(left: *mut zval, right: *mut zval) -> c_int;
    pub fn larder_regex_match(pattern: *mut zend_string, subject: *const u8, len: usize) -> c_int;
}
