//! PHP classes and their declared properties.

use std::ffi::CStr;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering};

use super::signature::function_table;
use super::{Function, Object, Str, sys};

/// A class. One that a script declared lasts until the request ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Class(pub(super) NonNull<sys::zend_class_entry>);

/// A declared property that has a place in each instance.
#[derive(Clone, Copy)]
pub struct Property {
    pub(super) info: NonNull<sys::zend_property_info>,
    pub(super) offset: u32,
    /// The types that the property takes as they are, with no check of a class.
    pub(super) plain_types: u32,
}

macro_rules! built_in {
    ($($name:ident = $global:ident),*) => {$(
        pub fn $name() -> Class {
            // SAFETY: PHP registers its own classes before it starts extensions.
            Class(NonNull::new(unsafe { sys::$global }).expect("PHP has this class"))
        }
    )*};
}

impl Class {
    built_in!(
        error = zend_ce_error,
        type_error = zend_ce_type_error,
        value_error = zend_ce_value_error,
        runtime_exception = spl_ce_RuntimeException,
        countable = zend_ce_countable,
        iterator = zend_ce_iterator,
        iterator_aggregate = zend_ce_aggregate
    );

    /// Declares a class. Only at startup.
    pub fn register(name: &CStr, parent: Option<Class>, methods: Vec<Function>) -> Class {
        let parent = parent.map_or(ptr::null_mut(), Class::as_ptr);
        // SAFETY: the table of methods is never freed, and PHP copies the name.
        let class =
            unsafe { sys::larder_register_class(name.as_ptr(), function_table(methods), parent) };
        Class(NonNull::new(class).expect("PHP returns the class"))
    }

    /// Only at startup.
    pub fn implement(self, interface: Class) {
        // SAFETY: both classes are valid.
        unsafe { sys::zend_do_implement_interface(self.as_ptr(), interface.as_ptr()) }
    }

    /// Makes the class final, with no dynamic properties. Only at startup.
    pub(super) fn seal(self) {
        // SAFETY: nothing else uses the class yet.
        unsafe {
            (*self.as_ptr()).ce_flags |= sys::ZEND_ACC_FINAL | sys::ZEND_ACC_NO_DYNAMIC_PROPERTIES
        }
    }

    /// Finds a class, which may run an autoloader.
    pub fn load(name: Str) -> Option<Class> {
        // SAFETY: the name is valid.
        NonNull::new(unsafe { sys::larder_load_class(name.as_ptr()) }).map(Class)
    }

    #[inline]
    pub fn name(self) -> Str<'static> {
        // SAFETY: the class owns its name.
        unsafe { Str::from_raw(self.entry().name) }
    }

    /// A number that differs between classes.
    #[inline]
    pub fn fingerprint(self) -> u64 {
        self.as_ptr() as u64
    }

    #[inline]
    pub fn is_enum(self) -> bool {
        self.entry().ce_flags & sys::ZEND_ACC_ENUM != 0
    }

    /// Whether an instance is no more than its properties, and `__wakeup` is its only serialization hook.
    #[inline]
    pub fn is_plain(self) -> bool {
        // SAFETY: the class is valid.
        unsafe { sys::larder_class_is_plain(self.as_ptr()) }
    }

    pub fn has_wakeup(self) -> bool {
        // SAFETY: the class is valid.
        !unsafe { sys::larder_wakeup_method(self.as_ptr()) }.is_null()
    }

    /// Whether `unserialize` would add this property to an instance without a word.
    pub fn allows_dynamic_property(self, name: Str) -> bool {
        // SAFETY: the class and the name are valid.
        unsafe { sys::larder_allows_dynamic_property(self.as_ptr(), name.as_ptr()) }
    }

    pub fn enum_case(self, name: Str) -> Option<Object<'static>> {
        // SAFETY: the class owns its cases.
        unsafe {
            NonNull::new(sys::larder_enum_case(self.as_ptr(), name.as_ptr()))
                .map(|case| Object::from_raw(case.as_ptr()))
        }
    }

    /// The declared properties, inherited private ones too, in the order of `serialize`.
    #[inline]
    pub fn properties(self) -> impl Iterator<Item = Property> + Clone {
        let (table, len) =
            (self.entry().properties_info_table, self.entry().default_properties_count as usize);
        // SAFETY: the table has an entry for each place. It is null for a place that a subclass has abandoned.
        (0..len)
            .filter_map(move |index| NonNull::new(unsafe { *table.add(index) }))
            .map(Property::new)
    }

    #[inline]
    pub(super) fn as_ptr(self) -> *mut sys::zend_class_entry {
        self.0.as_ptr()
    }

    #[inline]
    fn entry(&self) -> &sys::zend_class_entry {
        // SAFETY: the class is valid.
        unsafe { self.0.as_ref() }
    }
}

impl Property {
    #[inline]
    fn new(info: NonNull<sys::zend_property_info>) -> Property {
        // SAFETY: the class owns the description.
        let sys::zend_property_info { offset, type_, .. } = unsafe { info.as_ref() };
        let untyped = type_.ptr.is_null() && type_.type_mask == 0;
        Property {
            info,
            offset: *offset,
            plain_types: if untyped { u32::MAX } else { type_.type_mask },
        }
    }

    /// The name as `serialize` writes it, with the prefix of a private or protected property.
    #[inline]
    pub fn name(self) -> Str<'static> {
        // SAFETY: the class owns the description and its name.
        unsafe { Str::from_raw(self.info.as_ref().name) }
    }
}

/// Where a static keeps a class that is registered at startup. Apache starts PHP more than once in one process.
pub struct ClassCell(AtomicPtr<sys::zend_class_entry>);

impl ClassCell {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub fn set(&self, class: Class) {
        self.0.store(class.as_ptr(), Ordering::Release);
    }

    #[inline]
    pub fn get(&self) -> Class {
        Class(
            NonNull::new(self.0.load(Ordering::Acquire))
                .expect("the class was registered at startup"),
        )
    }
}
