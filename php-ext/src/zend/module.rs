//! Module entries, and the hooks by which PHP starts and ends modules and requests.

use std::ffi::{CStr, c_int};
use std::panic::{UnwindSafe, catch_unwind};
use std::ptr;

use ext_php_rs::builders::ModuleBuilder;
use ext_php_rs::zend::{ModuleAllocations, ModuleEntry, ModuleGlobal, ModuleGlobals};

use super::errors::c_text;
use super::signature::function_table;
use super::{Function, ImagePins, held, sys};

/// What PHP shows as an extension.
pub trait Module {
    const NAME: &str;
    const VERSION: &str;

    fn functions() -> Vec<Function> {
        Vec::new()
    }

    fn start(startup: &Startup);

    fn stop() {}

    /// The rows of its table in `phpinfo()`.
    fn describe() -> Vec<(&'static str, String)>;
}

/// What one PHP thread keeps between calls.
pub trait Globals: ModuleGlobal {
    fn storage() -> &'static ModuleGlobals<Self>;

    fn begin_request(&self);

    /// PHP code may still run afterwards.
    fn wind_down_request(&self);

    /// Must drop every value of PHP's, since the images go next.
    fn end_request(&self);

    fn image_pins(&self) -> &ImagePins;
}

/// Proof that a module is starting, which is when it declares things.
pub struct Startup {
    pub(super) module_number: c_int,
}

impl Startup {
    pub fn constant(&self, name: &CStr, value: i64) {
        let flags = (sys::CONST_CS | sys::CONST_PERSISTENT) as c_int;
        // SAFETY: the module is starting, and PHP copies the name.
        unsafe {
            sys::zend_register_long_constant(
                name.as_ptr(),
                name.count_bytes(),
                value,
                flags,
                self.module_number,
            )
        };
    }

    /// Starts a second module from the same library, unless one has its name. This must be the last declaration.
    ///
    /// PHP loads every extension before it starts any, so their order in php.ini makes no difference.
    pub fn add_module_if_absent<M: Module>(&self) {
        // SAFETY: the registry exists, and the entry is never freed. PHP's loop over the registry allows additions.
        unsafe {
            if sys::zend_hash_str_find(
                &raw mut sys::module_registry,
                M::NAME.as_ptr().cast(),
                M::NAME.len(),
            )
            .is_null()
            {
                let module = sys::zend_register_internal_module(entry::<M>(builder::<M>()));
                if !module.is_null() {
                    sys::zend_startup_module_ex(module);
                }
            }
        }
    }
}

/// Defines the function by which PHP enters the library, given its [`Module`] and its [`Globals`].
macro_rules! export {
    ($module:ty, $globals:ty) => {
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        extern "C" fn get_module() -> *mut ext_php_rs::zend::ModuleEntry {
            $crate::zend::module::main_entry::<$module, $globals>()
        }
    };
}
pub(crate) use export;

pub fn main_entry<M: Module, G: Globals>() -> *mut ModuleEntry {
    entry::<M>(
        builder::<M>()
            .globals(G::storage())
            .request_startup_function(begin_request::<G>)
            .request_shutdown_function(wind_down_request::<G>)
            .post_deactivate_function(end_request::<G>),
    )
}

fn builder<M: Module>() -> ModuleBuilder<'static> {
    ModuleBuilder::new(M::NAME, M::VERSION)
        .startup_function(start::<M>)
        .shutdown_function(stop::<M>)
        .info_function(describe::<M>)
}

fn entry<M: Module>(builder: ModuleBuilder) -> *mut ModuleEntry {
    let (mut entry, _, names): (ModuleEntry, _, ModuleAllocations) =
        builder.try_into().expect("the module's name is valid");
    entry.functions = function_table(M::functions());
    std::mem::forget(names);
    Box::into_raw(Box::new(entry))
}

fn contain(hook: impl FnOnce() + UnwindSafe) -> c_int {
    if catch_unwind(hook).is_ok() { sys::SUCCESS } else { sys::FAILURE }
}

extern "C" fn start<M: Module>(_: c_int, module_number: c_int) -> c_int {
    // A module loaded later, by `dl()` or a pool's own `extension`, may never be told that a request has ended.
    // SAFETY: both calls are allowed at any time, and the message has no placeholders.
    unsafe {
        if u8::from(sys::php_get_module_initialized()) != 0 {
            let message = c"Larder must be loaded when PHP starts: put extension=larder in php.ini";
            sys::php_error_docref(ptr::null(), sys::E_CORE_WARNING as c_int, message.as_ptr());
            return sys::FAILURE;
        }
    }
    contain(|| M::start(&Startup { module_number }))
}

extern "C" fn stop<M: Module>(_: c_int, module_number: c_int) -> c_int {
    // SAFETY: the module is stopping.
    unsafe { sys::zend_unregister_ini_entries(module_number) };
    contain(M::stop)
}

extern "C" fn describe<M: Module>(module: *mut ModuleEntry) {
    // SAFETY: PHP is printing this module's section, and each row has two C strings, which PHP escapes.
    contain(|| unsafe {
        let rows = super::Held::new(M::describe());
        sys::php_info_print_table_start();
        for (name, value) in rows.iter() {
            sys::php_info_print_table_row(2, c_text(name).as_ptr(), c_text(value).as_ptr());
        }
        sys::php_info_print_table_end();
    });
    // SAFETY: as above.
    unsafe { sys::display_ini_entries(module) };
}

extern "C" fn begin_request<G: Globals>(_: c_int, _: c_int) -> c_int {
    contain(|| G::storage().get().begin_request())
}

extern "C" fn wind_down_request<G: Globals>(_: c_int, _: c_int) -> c_int {
    contain(|| G::storage().get().wind_down_request())
}

/// Runs after all PHP code, since a session handler or a stream wrapper may still use the cache after `RSHUTDOWN`.
extern "C" fn end_request<G: Globals>() -> c_int {
    contain(|| {
        let globals = G::storage().get();
        globals.end_request();
        held::drop_all();
        globals.image_pins().release();
    })
}
