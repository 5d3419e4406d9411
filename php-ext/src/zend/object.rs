//! Reading and making PHP objects, beneath their visibility rules and hooks as the serializer does.

use std::{marker::PhantomData, mem, ptr::NonNull};

use super::array_builder::raw;
use super::{Array, Class, Property, Result, Str, Thrown, Value, View, Zval, check_exception, sys};

/// A borrowed object.
#[derive(Clone, Copy)]
pub struct Object<'a>(NonNull<sys::zend_object>, PhantomData<&'a ()>);

impl<'a> Object<'a> {
    /// # Safety
    /// `object` must be valid for `'a`.
    #[inline(always)]
    pub(super) unsafe fn from_raw(object: *mut sys::zend_object) -> Self {
        // SAFETY: a valid object is not null.
        Object(unsafe { NonNull::new_unchecked(object) }, PhantomData)
    }

    #[inline(always)]
    pub(super) fn as_ptr(self) -> *mut sys::zend_object {
        self.0.as_ptr()
    }

    pub fn address(self) -> usize {
        self.0.addr().get()
    }

    /// The number that `spl_object_id` gives.
    #[inline]
    pub fn id(self) -> u32 {
        self.header().handle
    }

    #[inline]
    pub fn class(self) -> Class {
        // SAFETY: every object has a class.
        Class(unsafe { NonNull::new_unchecked(self.header().ce) })
    }

    /// Whether the properties are where they seem: no extension handles the object, and it is not lazy.
    #[inline]
    pub fn is_ordinary(self) -> bool {
        // `IS_OBJ_LAZY_UNINITIALIZED` and `IS_OBJ_LAZY_PROXY`.
        #[cfg(php84)]
        if self.header().extra_flags & (1 << 31 | 1 << 30) != 0 {
            return false;
        }
        self.header().handlers == &raw const sys::std_object_handlers
    }

    /// The table of all properties, which an object has only once something needed it.
    #[inline]
    pub fn property_table(self) -> Option<Array<'a>> {
        // SAFETY: the object owns its table.
        NonNull::new(self.header().properties)
            .map(|table| unsafe { Array::from_raw(table.as_ptr()) })
    }

    /// The declared properties, undefined where they are uninitialised or unset.
    #[inline]
    pub fn declared(self) -> impl Iterator<Item = (Property, &'a Zval)> + Clone {
        // SAFETY: the properties are those of this object's class.
        self.class().properties().map(move |property| (property, unsafe { self.place(property) }))
    }

    /// The name of an enum's case, which is its first property.
    pub fn case_name(self) -> Option<Str<'a>> {
        let (_, name) = self.declared().next().filter(|_| self.class().is_enum())?;
        if let View::String(name) = name.view() { Some(name) } else { None }
    }

    #[inline]
    pub fn to_value(self) -> Value {
        // SAFETY: the value owns the count that is added here.
        unsafe {
            (*self.as_ptr()).gc.refcount += 1;
            Value::from_raw(self.as_ptr(), sys::IS_OBJECT_EX)
        }
    }

    /// The seconds and microseconds since the Unix epoch, if this is a `DateTimeInterface`.
    pub fn instant(self) -> Result<Option<(i64, u32)>> {
        let (mut seconds, mut microseconds) = (0, 0);
        // SAFETY: the object is valid.
        let is_date =
            unsafe { sys::larder_instant(self.as_ptr(), &mut seconds, &mut microseconds) };
        check_exception().map(|()| is_date.then_some((seconds, microseconds)))
    }

    /// Calls `__wakeup`.
    pub fn wake(self) -> Result<()> {
        assert!(self.class().has_wakeup());
        // SAFETY: the object is valid, and has the method.
        unsafe { sys::larder_wake(self.as_ptr()) };
        check_exception()
    }

    /// # Safety
    /// `property` must come from this object's class.
    #[inline(always)]
    unsafe fn place(self, property: Property) -> &'a Zval {
        // SAFETY: the offset is that of a zval inside the object.
        unsafe { &*self.as_ptr().byte_add(property.offset as usize).cast() }
    }

    #[inline(always)]
    fn header(&self) -> &sys::zend_object {
        // SAFETY: the object is valid.
        unsafe { self.0.as_ref() }
    }
}

/// An object made without its constructor, whose properties are being restored.
pub struct NewObject(Value);

impl NewObject {
    #[inline]
    pub fn new(class: Class) -> Result<Self> {
        let result = Zval::default();
        // SAFETY: PHP writes an object, or throws.
        let made = unsafe { sys::object_init_ex(&result, class.as_ptr()) } == sys::SUCCESS;
        result.take().filter(|_| made).map(Self).ok_or(Thrown)
    }

    #[inline(always)]
    pub fn as_object(&self) -> Object<'_> {
        let View::Object(object) = self.0.view() else { unreachable!("made as an object") };
        object
    }

    /// Sets a property that the object's class gave, readonly or not. A value of the wrong type throws.
    #[inline(always)]
    pub fn set(&self, property: &Property, mut value: Value) -> Result<()> {
        if property.plain_types & value.type_bit() == 0 {
            value = checked(property, value)?;
        }
        // SAFETY: the caller took the property from this object's class.
        let place = unsafe { self.as_object().place(*property) };
        let default = place.take();
        place.init(value);
        drop(default);
        Ok(())
    }

    /// Adds a property that the class does not declare.
    #[inline]
    pub fn set_dynamic(&self, name: Str, value: Value) {
        // SAFETY: the object's own table takes over the value, and counts the name itself.
        unsafe {
            let table = sys::zend_std_get_properties(self.as_object().as_ptr());
            sys::zend_hash_update(table, name.as_ptr(), raw(&Zval::holding(value)));
        }
    }

    #[inline(always)]
    pub fn into_value(self) -> Value {
        self.0
    }
}

/// Checks a value as strict typing does, which turns an integer into a float where one is wanted.
fn checked(property: &Property, value: Value) -> Result<Value> {
    let zval = Zval::holding(value);
    // SAFETY: PHP leaves a valid value in the zval either way.
    let accepted = unsafe { sys::zend_verify_property_type(property.info.as_ptr(), &zval, true) };
    zval.take().filter(|_| accepted).ok_or(Thrown)
}

/// Keeps objects alive until they are released. It has no destructor, since it may outlive them after a fatal error.
#[derive(Default)]
pub struct ObjectList(Vec<Object<'static>>);

impl ObjectList {
    /// Returns the object's number.
    #[inline]
    pub fn push(&mut self, object: Object) -> usize {
        mem::forget(object.to_value());
        self.0.push(Object(object.0, PhantomData));
        self.0.len() - 1
    }

    #[inline]
    pub fn get(&self, number: usize) -> Option<Object<'_>> {
        self.0.get(number).copied()
    }

    /// Lets go of objects that are part of a finished value.
    #[inline]
    pub fn release(&mut self) {
        for object in self.0.drain(..) {
            // Any cycle has an object with a second owner. The collector must hear of those, since PHP drops a
            // temporary without telling it.
            // SAFETY: gives up the list's count.
            unsafe {
                match &mut (*object.as_ptr()).gc.refcount {
                    count @ 2 => *count = 1,
                    _ => sys::ext_php_rs_zend_object_release(object.as_ptr()),
                }
            }
        }
    }

    /// Lets go of half-made objects, whose destructors must never see them.
    pub fn abandon(&mut self) {
        for object in &self.0 {
            // SAFETY: the list keeps the object alive.
            unsafe { (*object.as_ptr()).gc.u.type_info |= sys::IS_OBJ_DESTRUCTOR_CALLED };
        }
        for object in self.0.drain(..) {
            // SAFETY: gives up the list's count.
            unsafe { sys::ext_php_rs_zend_object_release(object.as_ptr()) };
        }
    }
}
