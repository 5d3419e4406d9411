//! Both sides of `foreach`: walking any `iterable`, and being walked.

use std::cell::{RefCell, UnsafeCell};
use std::ffi::c_int;
use std::ptr;

use super::array_builder::raw;
use super::memory::allocate;
use super::signature::{conjure, contained};
use super::{
    ArrayKey, Call, Class, Object, Result, Thrown, Value, View, Zval, check_exception, sys, throw,
};

/// Passes each key and value of an array or a `Traversable` to `action`.
pub fn for_each(iterable: &Zval, mut action: impl FnMut(Value, Value) -> Result<()>) -> Result<()> {
    match iterable.view() {
        View::Array(array) => array.pairs().try_for_each(|(key, value)| {
            let key = match key {
                ArrayKey::Integer(n) => n.into(),
                ArrayKey::String(key) => key.to_owned().into(),
            };
            action(key, value.to_value()).and_then(|()| check_exception())
        }),
        View::Object(_) if iterable.is_iterable() => {
            // SAFETY: PHP returns a new iterator, which is an object, or throws.
            let iterator = unsafe { sys::larder_open_iterator(iterable).as_mut() }.ok_or(Thrown)?;
            // SAFETY: the value takes over the iterator's count.
            let _owner = unsafe { Value::from_raw(&raw const iterator.std, sys::IS_OBJECT_EX) };
            let iterator = ptr::from_mut(iterator);
            loop {
                let (key, value) = (Zval::default(), Zval::default());
                // SAFETY: the iterator is alive, and PHP writes copies into the two zvals.
                unsafe { sys::larder_advance_iterator(iterator, &key, &value) };
                let pair = key.take().zip(value.take());
                check_exception()?;
                let Some((key, value)) = pair else { return Ok(()) };
                action(key, value)?;
            }
        }
        _ => Err(throw(Class::type_error(), "an array or a Traversable is needed")),
    }
}

/// What `foreach` takes from one of our objects, many values at a time.
pub trait Batches {
    /// Starts again from the beginning.
    fn rewind(&mut self);

    /// A list of values that is not empty, and a list of their keys unless those are 0, 1, 2…
    fn next(&mut self) -> Result<Option<(Value, Option<Value>)>>;
}

#[repr(C)]
struct BatchIterator<B> {
    header: UnsafeCell<sys::zend_object_iterator>,
    /// Borrowed while PHP code runs, so that code which drives this very iterator gets an error.
    walk: RefCell<Walk<B>>,
}

struct Walk<B> {
    source: B,
    batch: Option<(Value, Option<Value>)>,
    index: usize,
    position: i64,
}

impl Class {
    /// Makes `foreach` walk the batches that `open` gives for an object. `open` captures nothing. Only at startup.
    pub fn iterate_with<B: Batches, F: Fn(Object) -> B + Copy>(self, _open: F) {
        self.implement(Class::iterator_aggregate());
        // SAFETY: nothing else uses the class yet.
        unsafe { (*self.as_ptr()).get_iterator = Some(BatchIterator::<B>::open::<F>) };
    }
}

impl Call {
    /// The body of `getIterator()`, for a class that was given [`Class::iterate_with`].
    pub fn iterator_of_this(&self) -> Result<Value> {
        let (this, result) =
            (self.this().expect("a method has an object").to_value(), Zval::default());
        // SAFETY: PHP writes an object that wraps the class's own iterator, or throws.
        this.with_zval(|this| unsafe { sys::zend_create_internal_iterator_zval(&result, this) });
        result.take().ok_or(Thrown)
    }
}

type Header = *mut sys::zend_object_iterator;

impl<B: Batches> BatchIterator<B> {
    const FUNCTIONS: &sys::zend_object_iterator_funcs = &sys::zend_object_iterator_funcs {
        dtor: Some(Self::free),
        valid: Some(Self::valid),
        get_current_data: Some(Self::value),
        get_current_key: Some(Self::key),
        move_forward: Some(Self::advance),
        rewind: Some(Self::rewind),
        invalidate_current: None,
        get_gc: None,
    };

    unsafe extern "C" fn open<F: Fn(Object) -> B + Copy>(
        _: *mut sys::zend_class_entry,
        object: *mut sys::zval,
        by_reference: c_int,
    ) -> Header {
        const { assert!(align_of::<Self>() <= 8, "PHP aligns allocations to 8 bytes") };
        let open = || {
            // SAFETY: PHP passes the object that is being walked.
            let (View::Object(object), 0) =
                (unsafe { &*object.cast::<Zval>() }.view(), by_reference)
            else {
                return Err(throw(
                    Class::error(),
                    "foreach cannot take these values by reference, since they are copies",
                ));
            };
            let iterator = allocate(size_of::<Self>()).cast::<Self>();
            // SAFETY: the block fits an iterator, whose every part is initialised here. PHP frees it after `free`.
            unsafe {
                let walk =
                    Walk { source: conjure::<F>()(object), batch: None, index: 0, position: 0 };
                let header =
                    sys::zend_object_iterator { funcs: Self::FUNCTIONS, ..std::mem::zeroed() };
                iterator.write(Self { header: header.into(), walk: walk.into() });
                sys::zend_iterator_init(iterator.cast());
            }
            Ok(iterator.cast())
        };
        contained(open).unwrap_or(ptr::null_mut())
    }

    /// # Safety
    /// `open` must have made the iterator.
    #[inline(always)]
    unsafe fn with<R>(
        iterator: Header,
        action: impl FnOnce(&mut Walk<B>) -> Result<R>,
    ) -> Result<R> {
        // SAFETY: the header is the first field.
        let walk = unsafe { &(*iterator.cast::<Self>()).walk };
        contained(|| {
            action(
                &mut *walk
                    .try_borrow_mut()
                    .map_err(|_| throw(Class::error(), "the iterator is already running"))?,
            )
        })
    }

    unsafe extern "C" fn free(iterator: Header) {
        // SAFETY: PHP calls this once, for an iterator that `open` made.
        unsafe { (&raw mut (*iterator.cast::<Self>()).walk).drop_in_place() }
    }

    unsafe extern "C" fn valid(iterator: Header) -> c_int {
        // SAFETY: PHP passes an iterator that has these functions.
        if unsafe { Self::value(iterator) }.is_null() { sys::FAILURE } else { sys::SUCCESS }
    }

    unsafe extern "C" fn value(iterator: Header) -> *mut sys::zval {
        // SAFETY: as in `valid`.
        unsafe { Self::with(iterator, |walk| walk.value().map(|value| value.map(raw))) }
            .ok()
            .flatten()
            .unwrap_or(ptr::null_mut())
    }

    unsafe extern "C" fn key(iterator: Header, result: *mut sys::zval) {
        // SAFETY: as in `valid`, and the result is an empty zval.
        unsafe {
            (*result.cast::<Zval>()).init(Self::with(iterator, Walk::key).unwrap_or(Value::NULL))
        }
    }

    unsafe extern "C" fn advance(iterator: Header) {
        // SAFETY: as in `valid`.
        let _thrown = unsafe { Self::with(iterator, Walk::advance) };
    }

    unsafe extern "C" fn rewind(iterator: Header) {
        // SAFETY: as in `valid`.
        let _thrown = unsafe { Self::with(iterator, Walk::rewind) };
    }
}

impl<B: Batches> Walk<B> {
    #[inline(always)]
    fn value(&mut self) -> Result<Option<&Zval>> {
        if self.in_batch().is_none() {
            // The old batch goes first, so that only one is in memory.
            (self.batch, self.index) = (None, 0);
            self.batch = self.source.next()?;
        }
        Ok(self.in_batch())
    }

    #[inline(always)]
    fn in_batch(&self) -> Option<&Zval> {
        self.batch.as_ref()?.0.item(self.index)
    }

    fn key(&mut self) -> Result<Value> {
        self.value()?;
        Ok(match &self.batch {
            Some((_, Some(keys))) => keys.item(self.index).map_or(Value::NULL, Zval::to_value),
            Some((_, None)) => self.position.into(),
            None => Value::NULL,
        })
    }

    fn advance(&mut self) -> Result<()> {
        self.value()?;
        self.index += 1;
        self.position += 1;
        Ok(())
    }

    fn rewind(&mut self) -> Result<()> {
        (self.batch, self.position) = (None, 0);
        self.source.rewind();
        Ok(())
    }
}
