//! PHP values: in place ([`Zval`]), owned ([`Value`]) and taken apart ([`View`]).

use std::{cell::Cell, mem::ManuallyDrop, num::NonZeroU32};

use super::{Array, Object, OwnedStr, Result, Str, Thrown, sys};

const REFCOUNTED: u32 = sys::IS_TYPE_REFCOUNTED << sys::Z_TYPE_FLAGS_SHIFT;

/// A place where PHP keeps a value: an argument, an element or a property.
#[repr(C)]
#[derive(Default)]
pub struct Zval {
    payload: Cell<u64>,
    type_info: Cell<u32>,
    /// Belongs to the container: a bucket's chain, a property's flags.
    pub(super) extra: Cell<u32>,
}

const _: () = assert!(size_of::<Zval>() == size_of::<sys::zval>());

/// What a value is.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Undefined,
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    String(Str<'a>),
    Array(Array<'a>),
    Object(Object<'a>),
    Resource,
    /// A reference, and whether anything else is bound to it.
    Reference(&'a Zval, bool),
    /// An entry of a property table that points at a declared property.
    Indirect(&'a Zval),
}

/// # Safety
/// The two parts must come from one valid zval, whose contents live for `'a`.
#[inline(always)]
unsafe fn view<'a>(payload: u64, type_info: u32) -> View<'a> {
    // SAFETY: the type says what the payload points at.
    unsafe {
        match type_info & 0xff {
            sys::IS_NULL => View::Null,
            sys::IS_FALSE => View::Bool(false),
            sys::IS_TRUE => View::Bool(true),
            sys::IS_LONG => View::Integer(payload as i64),
            sys::IS_DOUBLE => View::Float(f64::from_bits(payload)),
            sys::IS_STRING => View::String(Str::from_raw(payload as _)),
            sys::IS_ARRAY => View::Array(Array::from_raw(payload as _)),
            sys::IS_OBJECT => View::Object(Object::from_raw(payload as _)),
            sys::IS_RESOURCE => View::Resource,
            sys::IS_REFERENCE => {
                let reference = payload as *const sys::_zend_reference;
                View::Reference(
                    &*(&raw const (*reference).val).cast(),
                    (*reference).gc.refcount > 1,
                )
            }
            sys::IS_INDIRECT => View::Indirect(&*(payload as *const Zval)),
            _ => View::Undefined,
        }
    }
}

impl Zval {
    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        // SAFETY: a `&Zval` is only ever made for a valid zval.
        unsafe { view(self.payload.get(), self.type_info.get()) }
    }

    #[inline(always)]
    pub fn is_defined(&self) -> bool {
        self.type_info.get() != sys::IS_UNDEF
    }

    /// The view of null, a boolean, a number or a string. Comparisons find it faster than `view`'s table of jumps.
    #[inline(always)]
    pub fn scalar(&self) -> Option<View<'_>> {
        let (payload, type_info) = (self.payload.get(), self.type_info.get());
        if type_info == sys::IS_LONG {
            Some(View::Integer(payload as i64))
        } else if type_info & 0xff == sys::IS_STRING {
            // SAFETY: the type says what the payload points at.
            Some(View::String(unsafe { Str::from_raw(payload as _) }))
        } else if type_info & !1 == sys::IS_FALSE {
            Some(View::Bool(type_info == sys::IS_TRUE))
        } else if type_info == sys::IS_DOUBLE {
            Some(View::Float(f64::from_bits(payload)))
        } else {
            (type_info == sys::IS_NULL).then_some(View::Null)
        }
    }

    /// The bytes of a string.
    #[inline(always)]
    pub fn bytes(&self) -> Option<&[u8]> {
        if let View::String(string) = self.scalar()? { Some(string.bytes()) } else { None }
    }

    pub fn is_iterable(&self) -> bool {
        // SAFETY: the zval is valid.
        unsafe { sys::zend_is_iterable(super::array_builder::raw(self)) }
    }

    /// A copy of the value, behind its reference if it is one.
    #[inline]
    pub fn to_value(&self) -> Value {
        let mut place = self;
        while let View::Reference(target, _) | View::Indirect(target) = place.view() {
            place = target;
        }
        let value = ManuallyDrop::new(place.alias().unwrap_or(Value::NULL));
        Value::clone(&value)
    }

    /// Moves `value` in, without releasing what was here.
    #[inline(always)]
    pub(super) fn init(&self, value: Value) {
        let value = ManuallyDrop::new(value);
        self.payload.set(value.payload);
        self.type_info.set(value.type_info.get());
    }

    /// Moves the value out.
    #[inline(always)]
    pub(super) fn take(&self) -> Option<Value> {
        let value = self.alias();
        self.type_info.set(sys::IS_UNDEF);
        value
    }

    /// A zval on the stack, to hand `value` over to C.
    #[inline(always)]
    pub(super) fn holding(value: Value) -> Zval {
        let zval = Zval::default();
        zval.init(value);
        zval
    }

    /// The value, with no count of its own.
    #[inline(always)]
    fn alias(&self) -> Option<Value> {
        NonZeroU32::new(self.type_info.get())
            .map(|type_info| Value { payload: self.payload.get(), type_info })
    }
}

/// An owned value, which is never a reference. It fits in two registers, in an `Option` or a `Result` too.
pub struct Value {
    payload: u64,
    type_info: NonZeroU32,
}

impl Value {
    pub const NULL: Value = Value::scalar(0, sys::IS_NULL);
    pub const FALSE: Value = Value::scalar(0, sys::IS_FALSE);
    pub const TRUE: Value = Value::scalar(0, sys::IS_TRUE);

    #[inline(always)]
    pub fn empty_array() -> Value {
        // The shared empty array is immutable, so it is not counted.
        Value::scalar(&raw const sys::zend_empty_array as u64, sys::IS_ARRAY)
    }

    #[inline(always)]
    const fn scalar(payload: u64, type_info: u32) -> Value {
        Value { payload, type_info: NonZeroU32::new(type_info).unwrap() }
    }

    /// # Safety
    /// `pointer` must be of the type that `type_info` names. The value takes over one count of it.
    #[inline(always)]
    pub(super) unsafe fn from_raw<T>(pointer: *const T, type_info: u32) -> Value {
        Value::scalar(pointer as u64, type_info)
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        // SAFETY: the value owns its contents.
        unsafe { view(self.payload, self.type_info.get()) }
    }

    /// An item of a list.
    #[inline(always)]
    pub fn item(&self, index: usize) -> Option<&Zval> {
        if let View::Array(list) = self.view() { list.nth(index) } else { None }
    }

    /// The value's bit in a type mask.
    #[inline(always)]
    pub(super) fn type_bit(&self) -> u32 {
        1 << (self.type_info.get() & 0x1f)
    }

    /// Lends the value as a zval, which must not be changed.
    pub fn with_zval<R>(&self, borrow: impl FnOnce(&Zval) -> R) -> R {
        borrow(&Zval::holding(Value { ..*self }))
    }

    /// Converts as `(string)` does.
    pub fn to_str(&self) -> Result<OwnedStr> {
        // SAFETY: PHP returns a string that we then own, or null when it has thrown.
        self.with_zval(|zval| unsafe {
            let string = sys::zval_try_get_string_func(zval);
            if string.is_null() { Err(Thrown) } else { Ok(OwnedStr::from_raw(string)) }
        })
    }

    #[inline(always)]
    fn counted(&self) -> Option<*mut sys::zend_refcounted_h> {
        (self.type_info.get() & REFCOUNTED != 0).then_some(self.payload as _)
    }
}

impl Clone for Value {
    #[inline]
    fn clone(&self) -> Value {
        if let Some(counted) = self.counted() {
            // SAFETY: every counted payload starts with this header.
            unsafe { (*counted).refcount += 1 };
        }
        Value { ..*self }
    }
}

impl Drop for Value {
    #[inline(always)]
    fn drop(&mut self) {
        if self.counted().is_some() {
            release(self.payload, self.type_info);
        }
    }
}

#[inline(never)]
fn release(payload: u64, type_info: NonZeroU32) {
    let zval = Zval::holding(Value { payload, type_info });
    // SAFETY: gives up the count of the value that is being dropped.
    unsafe { sys::zval_ptr_dtor((&raw const zval).cast_mut().cast()) }
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(value: bool) -> Value {
        if value { Value::TRUE } else { Value::FALSE }
    }
}

impl From<i64> for Value {
    #[inline(always)]
    fn from(n: i64) -> Value {
        Value::scalar(n as u64, sys::IS_LONG)
    }
}

impl From<u64> for Value {
    fn from(n: u64) -> Value {
        i64::try_from(n).unwrap_or(i64::MAX).into()
    }
}

impl From<f64> for Value {
    #[inline(always)]
    fn from(value: f64) -> Value {
        Value::scalar(value.to_bits(), sys::IS_DOUBLE)
    }
}

impl From<&[u8]> for Value {
    #[inline(always)]
    fn from(bytes: &[u8]) -> Value {
        OwnedStr::new_value(bytes)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        text.as_bytes().into()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::NULL, T::into)
    }
}
