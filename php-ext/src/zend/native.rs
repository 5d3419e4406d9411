//! PHP classes whose objects carry a Rust value.

use std::sync::atomic::{AtomicPtr, Ordering};
use std::{cell::OnceCell, ffi::CStr, marker::PhantomData, ptr};

use super::{Call, Class, ClassCell, Function, NewObject, Object, Result, Type, Value, View, sys};

/// PHP wants its object last, since the declared properties follow it.
#[repr(C)]
struct Instance<T> {
    state: T,
    object: sys::zend_object,
}

/// A class whose objects, and those of its subclasses, each carry a `T`. They cannot be cloned or serialized.
pub struct NativeClass<T> {
    class: ClassCell,
    handlers: AtomicPtr<sys::zend_object_handlers>,
    state: PhantomData<fn() -> T>,
}

impl<T: Default> NativeClass<T> {
    const OBJECT_AT: usize = std::mem::offset_of!(Instance<T>, object);

    pub const fn new() -> Self {
        Self {
            class: ClassCell::new(),
            handlers: AtomicPtr::new(ptr::null_mut()),
            state: PhantomData,
        }
    }

    /// Takes over a class that was just registered. `this` must be a closure that returns the static itself.
    pub fn bind<F: Fn() -> &'static Self + Copy>(&self, class: Class, _this: F)
    where
        T: 'static,
    {
        const { assert!(align_of::<T>() <= 8, "PHP aligns objects to 8 bytes") };
        // SAFETY: the standard handlers are plain function pointers, and nothing else uses the class yet.
        unsafe {
            let mut handlers = Box::new(ptr::read(&raw const sys::std_object_handlers));
            handlers.offset = Self::OBJECT_AT as _;
            handlers.free_obj = Some(Self::free);
            handlers.clone_obj = None;
            handlers.compare = Some(sys::larder_compare_by_identity);
            self.handlers.store(Box::into_raw(handlers), Ordering::Release);
            (*class.as_ptr()).ce_flags |= sys::ZEND_ACC_NOT_SERIALIZABLE;
            (*class.as_ptr()).__bindgen_anon_2.create_object = Some(Self::create::<F>);
        }
        self.class.set(class);
    }

    /// The object's state, if it is of this class.
    #[inline(always)]
    pub fn state<'a>(&self, object: Object<'a>) -> Option<&'a T> {
        let object = object.as_ptr();
        // SAFETY: only `create` gives out these handlers, and it puts a `T` before the object.
        unsafe {
            ptr::eq((*object).handlers, self.handlers.load(Ordering::Relaxed))
                .then(|| &*object.byte_sub(Self::OBJECT_AT).cast())
        }
    }

    /// The state of `$this`, in a method of this class.
    #[inline(always)]
    pub fn this<'a>(&self, call: &'a Call) -> &'a T {
        call.this()
            .and_then(|object| self.state(object))
            .expect("PHP calls a method on an object of its class")
    }

    unsafe extern "C" fn create<F: Fn() -> &'static Self + Copy>(
        class: *mut sys::zend_class_entry,
    ) -> *mut sys::zend_object
    where
        T: 'static,
    {
        // SAFETY: the block has room for the state, the object and its properties, and each is initialised here.
        unsafe {
            let instance = sys::ext_php_rs_zend_object_alloc(size_of::<Instance<T>>(), class)
                .cast::<Instance<T>>();
            (&raw mut (*instance).state).write(T::default());
            let object = &raw mut (*instance).object;
            sys::zend_object_std_init(object, class);
            (*object).handlers =
                super::signature::conjure::<F>()().handlers.load(Ordering::Acquire);
            sys::object_properties_init(object, class);
            object
        }
    }

    unsafe extern "C" fn free(object: *mut sys::zend_object) {
        // SAFETY: PHP calls this once, for an object that `create` made, and then frees the block.
        unsafe {
            object.byte_sub(Self::OBJECT_AT).cast::<T>().drop_in_place();
            sys::zend_object_std_dtor(object);
        }
    }
}

/// A final class whose objects only Rust makes, each with a `T` that never changes.
pub struct SealedClass<T>(pub NativeClass<OnceCell<T>>);

impl<T: 'static> SealedClass<T> {
    pub const fn new() -> Self {
        Self(NativeClass::new())
    }

    /// `this` must be a closure that returns the static's field. Only at startup.
    pub fn register(
        &self,
        name: &CStr,
        mut methods: Vec<Function>,
        this: impl Fn() -> &'static NativeClass<OnceCell<T>> + Copy,
    ) -> Class {
        methods
            .insert(0, Function::new(c"__construct", |_| Ok(Value::NULL), Type::UNTYPED).private());
        let class = Class::register(name, None, methods);
        class.seal();
        self.0.bind(class, this);
        class
    }

    /// A new object. `make` runs once PHP has allocated it, so a fatal error cannot strand the state.
    pub fn instantiate(&self, make: impl FnOnce() -> Result<T>) -> Result<Value> {
        let object = NewObject::new(self.0.class.get())?;
        let state = make()?;
        self.0.state(object.as_object()).expect("made from this class").get_or_init(|| state);
        Ok(object.into_value())
    }

    pub fn state<'a>(&self, object: Object<'a>) -> Option<&'a T> {
        self.0.state(object)?.get()
    }

    pub fn state_of<'a>(&self, value: &'a Value) -> Option<&'a T> {
        if let View::Object(object) = value.view() { self.state(object) } else { None }
    }

    #[inline(always)]
    pub fn this<'a>(&self, call: &'a Call) -> &'a T {
        self.0.this(call).get().expect("only `instantiate` makes an object of this class")
    }
}
