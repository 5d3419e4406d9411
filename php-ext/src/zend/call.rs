//! The arguments of a call from PHP, coerced as PHP's own functions coerce theirs.

use std::cell::UnsafeCell;

use super::{Array, Object, Result, Str, Thrown, Value, View, Zval, check_exception, sys};

/// The running function's frame. Arguments count from 0, and the required ones are known to be there.
#[repr(transparent)]
pub struct Call(UnsafeCell<sys::zend_execute_data>);

impl Call {
    /// The arguments follow the frame's header.
    const FIRST_ARGUMENT: usize = size_of::<sys::zend_execute_data>().div_ceil(size_of::<Zval>());

    /// Throws unless the number of arguments fits the signature.
    #[inline(always)]
    pub(super) fn check_count(&self) -> Result<()> {
        // SAFETY: a running frame has a function.
        unsafe {
            let signature = &(*(*self.0.get()).func).common;
            let variadic = || signature.fn_flags & sys::ZEND_ACC_VARIADIC != 0;
            if self.count() >= signature.required_num_args
                && (self.count() <= signature.num_args || variadic())
            {
                return Ok(());
            }
            sys::zend_wrong_parameters_count_error(signature.required_num_args, signature.num_args);
        }
        Err(Thrown)
    }

    /// The function's own name, as it was declared.
    #[inline(always)]
    pub fn name(&self) -> Str<'_> {
        // SAFETY: a running frame has a function, and one of ours has a name.
        unsafe { Str::from_raw((*(*self.0.get()).func).common.function_name) }
    }

    #[inline(always)]
    pub(super) fn this(&self) -> Option<Object<'_>> {
        // SAFETY: `This` is a zval, whose lowest type byte says whether it holds an object.
        let this = unsafe { &*(&raw const (*self.0.get()).This).cast::<Zval>() };
        if let View::Object(object) = this.view() { Some(object) } else { None }
    }

    #[inline(always)]
    pub fn optional(&self, index: u32) -> Option<&Zval> {
        // SAFETY: the frame holds `count` arguments.
        (index < self.count()).then(|| unsafe {
            &*self.0.get().cast::<Zval>().add(Self::FIRST_ARGUMENT + index as usize)
        })
    }

    #[inline(always)]
    pub fn any(&self, index: u32) -> &Zval {
        self.optional(index).expect("the signature requires this argument")
    }

    #[inline(always)]
    pub fn string(&self, index: u32) -> Result<Str<'_>> {
        let argument = self.any(index);
        loop {
            if let View::String(string) = argument.view() {
                return Ok(string);
            }
            // SAFETY: PHP replaces the argument with a string, or throws.
            thrown_unless(unsafe { sys::larder_coerce_string(argument, index + 1) })?;
        }
    }

    #[inline(always)]
    pub fn integer(&self, index: u32, default: i64) -> Result<i64> {
        let Some(argument) = self.optional(index) else { return Ok(default) };
        if let View::Integer(n) = argument.view() {
            return Ok(n);
        }
        let mut n = 0;
        // SAFETY: the argument is valid.
        thrown_unless(unsafe { sys::larder_parse_long(argument, index + 1, &mut n) }).map(|()| n)
    }

    pub fn optional_string(&self, index: u32) -> Result<Option<Str<'_>>> {
        self.optional(index).map(|_| self.string(index)).transpose()
    }

    pub fn float(&self, index: u32) -> Result<f64> {
        let mut number = 0.0;
        // SAFETY: the argument is valid.
        thrown_unless(unsafe { sys::larder_parse_double(self.any(index), index + 1, &mut number) })
            .map(|()| number)
    }

    /// A `bool` that defaults to false.
    pub fn flag(&self, index: u32) -> Result<bool> {
        let Some(argument) = self.optional(index) else { return Ok(false) };
        let mut flag = false;
        // SAFETY: the argument is valid.
        thrown_unless(unsafe { sys::larder_parse_bool(argument, index + 1, &mut flag) })
            .map(|()| flag)
    }

    /// An `int|float|null` that defaults to null.
    #[inline]
    pub fn number(&self, index: u32) -> Result<Option<f64>> {
        let Some(argument) = self.optional(index) else { return Ok(None) };
        loop {
            match argument.view() {
                View::Null => return Ok(None),
                View::Integer(n) => return Ok(Some(n as f64)),
                View::Float(number) => return Ok(Some(number)),
                // SAFETY: PHP replaces the argument with a number, or throws.
                _ => thrown_unless(unsafe {
                    sys::larder_coerce_number_or_null(argument, index + 1)
                })?,
            }
        }
    }

    pub fn array(&self, index: u32) -> Result<Option<Array<'_>>> {
        let Some(argument) = self.optional(index) else { return Ok(None) };
        // SAFETY: the argument is valid.
        thrown_unless(unsafe { sys::larder_expect_array(argument, index + 1) })?;
        Ok(if let View::Array(array) = argument.view() { Some(array) } else { None })
    }

    /// An `iterable`, for [`for_each`](super::for_each).
    pub fn iterable(&self, index: u32) -> Result<&Zval> {
        // SAFETY: the argument is valid.
        thrown_unless(unsafe { sys::larder_expect_iterable(self.any(index), index + 1) })
            .map(|()| self.any(index))
    }

    /// A `callable`, to be called with one argument or none.
    #[inline]
    pub fn callable(&self, index: u32) -> Result<impl Fn(Option<&Zval>) -> Result<Value>> {
        let callable = self.any(index);
        // SAFETY: the argument is valid.
        thrown_unless(unsafe { sys::larder_expect_callable(callable, index + 1) })?;
        Ok(move |argument: Option<&Zval>| {
            let result = Zval::default();
            // SAFETY: PHP copies the argument, and writes the result unless it throws.
            unsafe { sys::larder_call(callable, argument, &result) };
            let result = result.take().unwrap_or(Value::NULL);
            check_exception().map(|()| result)
        })
    }

    /// Reads an argument with `read`, unless it is null or left out.
    pub fn nullable<'c, T>(
        &'c self,
        index: u32,
        read: impl FnOnce(&'c Self, u32) -> Result<T>,
    ) -> Result<Option<T>> {
        self.optional(index)
            .filter(|argument| !matches!(argument.view(), View::Null))
            .map(|_| read(self, index))
            .transpose()
    }

    /// The indexes of the arguments, when the only parameter is variadic.
    pub fn variadic(&self) -> Result<std::ops::Range<u32>> {
        // SAFETY: the frame is running.
        thrown_unless(unsafe { sys::larder_expect_no_extra_names(self.0.get()) })
            .map(|()| 0..self.count())
    }

    /// Assigns to a by-reference argument, if it was passed. A typed property may refuse, and PHP then throws.
    #[inline(always)]
    pub fn report(&self, index: u32, success: bool) {
        let Some(argument) = self.optional(index) else { return };
        if let View::Reference(..) = argument.view() {
            // SAFETY: the argument is a reference.
            unsafe { sys::larder_assign_bool(argument, success) }
        }
    }

    #[inline(always)]
    fn count(&self) -> u32 {
        // SAFETY: a running frame keeps the number of its arguments here.
        unsafe { (*self.0.get()).This.u2.num_args }
    }
}

#[inline(always)]
fn thrown_unless(succeeded: bool) -> Result<()> {
    if succeeded { Ok(()) } else { Err(Thrown) }
}
