//! Declares functions and methods to PHP. ext-php-rs's builders cannot express union types, which APCu's signatures have.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ops::BitOr, ptr};

use ext_php_rs::zend::FunctionEntry;

use super::{Call, Class, Held, Result, Thrown, Value, Zval, sys, throw};

/// A declared type. Unions are written with `|`.
#[derive(Clone, Copy)]
pub struct Type(u32, *const c_char);

impl Type {
    pub const UNTYPED: Type = Type::mask(0);
    /// Untyped, and passed by reference.
    pub const OUTPUT: Type = Type::mask(1 << sys::_ZEND_SEND_MODE_SHIFT);
    pub const NULL: Type = Type::mask(1 << sys::IS_NULL);
    pub const FALSE: Type = Type::mask(1 << sys::IS_FALSE);
    pub const BOOL: Type = Type::mask(sys::MAY_BE_BOOL);
    pub const INT: Type = Type::mask(1 << sys::IS_LONG);
    pub const FLOAT: Type = Type::mask(1 << sys::IS_DOUBLE);
    pub const STRING: Type = Type::mask(1 << sys::IS_STRING);
    pub const ARRAY: Type = Type::mask(1 << sys::IS_ARRAY);
    pub const CALLABLE: Type = Type::mask(1 << sys::IS_CALLABLE);
    pub const MIXED: Type = Type::mask(sys::MAY_BE_ANY);
    pub const VOID: Type = Type::mask(1 << sys::IS_VOID);
    #[cfg(php82)]
    pub const ITERABLE: Type = Type::mask(sys::_ZEND_TYPE_ITERABLE_BIT);
    #[cfg(not(php82))]
    pub const ITERABLE: Type = Type::mask(1 << sys::IS_ITERABLE);

    pub const fn class(name: &'static CStr) -> Type {
        #[cfg(php83)]
        return Type(sys::_ZEND_TYPE_LITERAL_NAME_BIT, name.as_ptr());
        #[cfg(not(php83))]
        return Type(sys::_ZEND_TYPE_NAME_BIT, name.as_ptr());
    }

    const fn mask(bits: u32) -> Type {
        Type(bits, ptr::null())
    }

    fn describe(
        self,
        name: *const c_char,
        default_value: *const c_char,
    ) -> sys::zend_internal_arg_info {
        let type_ = sys::zend_type { ptr: self.1.cast_mut().cast(), type_mask: self.0 };
        sys::zend_internal_arg_info { name, type_, default_value }
    }
}

impl BitOr for Type {
    type Output = Type;

    fn bitor(self, other: Type) -> Type {
        Type(self.0 | other.0, self.1)
    }
}

/// A function or a public method, with its signature.
pub struct Function {
    entry: FunctionEntry,
    returns: Type,
    required: usize,
    parameters: Vec<sys::zend_internal_arg_info>,
}

impl Function {
    /// `body` is a function, or a closure that captures nothing.
    pub fn new<F: Fn(&Call) -> Result<Value> + Copy>(
        name: &'static CStr,
        _body: F,
        returns: Type,
    ) -> Self {
        let entry = FunctionEntry {
            fname: name.as_ptr(),
            handler: Some(handler::<F>),
            ..FunctionEntry::end()
        };
        Function { entry, returns, required: 0, parameters: Vec::new() }
    }

    pub fn takes(mut self, name: &'static CStr, kind: Type) -> Self {
        self.required += 1;
        self.parameters.push(kind.describe(name.as_ptr(), ptr::null()));
        self
    }

    /// `default` is PHP code, which PHP evaluates when named arguments skip the parameter.
    pub fn optional(
        mut self,
        name: &'static CStr,
        kind: Type,
        default: impl Into<Option<&'static CStr>>,
    ) -> Self {
        self.parameters
            .push(kind.describe(name.as_ptr(), default.into().map_or(ptr::null(), CStr::as_ptr)));
        self
    }

    /// The last parameter, which takes any number of arguments.
    pub fn variadic(self, name: &'static CStr, kind: Type) -> Self {
        self.optional(name, kind | Type::mask(sys::_ZEND_IS_VARIADIC_BIT), None)
    }

    pub fn on_class(mut self) -> Self {
        self.entry.flags = sys::ZEND_ACC_PUBLIC | sys::ZEND_ACC_STATIC;
        self
    }

    pub fn private(mut self) -> Self {
        self.entry.flags = sys::ZEND_ACC_PRIVATE;
        self
    }
}

/// The table that PHP registers. PHP points into it for as long as it runs, so it is never freed.
pub(super) fn function_table(functions: Vec<Function>) -> *const FunctionEntry {
    let entries =
        functions.into_iter().map(|Function { entry, returns, required, mut parameters }| {
            let num_args = parameters.len() as u32;
            // The first description is of the result, and its name is the number of required arguments.
            parameters.insert(0, returns.describe(ptr::without_provenance(required), ptr::null()));
            FunctionEntry { arg_info: parameters.leak().as_ptr(), num_args, ..entry }
        });
    entries.chain([FunctionEntry::end()]).collect::<Vec<_>>().leak().as_ptr()
}

/// The one value of a function's type, so that a C callback with no context can call it.
#[inline(always)]
pub(super) fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "the closure must capture nothing") };
    // SAFETY: the type has no bytes, and whoever named it passed a value of it.
    unsafe { std::mem::zeroed() }
}

unsafe extern "C" fn handler<F: Fn(&Call) -> Result<Value> + Copy>(
    frame: *mut sys::zend_execute_data,
    result: *mut sys::zval,
) {
    // SAFETY: PHP passes the running frame, and a null zval for the result.
    let (call, result) = unsafe { (&*frame.cast::<Call>(), &*result.cast::<Zval>()) };
    if let Ok(value) = contained(
        #[inline(always)]
        || call.check_count().and_then(|()| conjure::<F>()(call)),
    ) {
        result.init(value);
    }
}

/// Turns a panic into an `Error`, so that it never reaches PHP's frames.
#[inline(always)]
pub(super) fn contained<R>(run: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| Err(throw_panic(panic)))
}

#[cold]
fn throw_panic(panic: Box<dyn std::any::Any + Send>) -> Thrown {
    let panic = Held::new(panic);
    let cause = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref::<&str>().copied());
    throw(
        Class::error(),
        format_args!("Larder has a bug; please report it: {}", cause.unwrap_or("unknown panic")),
    )
}
