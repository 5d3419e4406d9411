//! `Larder\Exception` and its subclasses.

use std::ffi::CStr;

use larder::{Error, ErrorKind};

use crate::zend::{Class, ClassCell, Held, Thrown, throw};

const SUBCLASSES: [(&CStr, &[ErrorKind]); 11] = [
    (c"Larder\\SettingException", &[ErrorKind::Setting]),
    (c"Larder\\NotFoundException", &[ErrorKind::NotFound]),
    (c"Larder\\AccessException", &[ErrorKind::Denied, ErrorKind::Version]),
    (c"Larder\\TimeoutException", &[ErrorKind::Timeout]),
    (c"Larder\\UnavailableException", &[ErrorKind::Unavailable]),
    (c"Larder\\FullException", &[ErrorKind::Full]),
    (c"Larder\\CommandException", &[ErrorKind::Command]),
    (c"Larder\\CounterException", &[ErrorKind::NotAnInteger, ErrorKind::Overflow]),
    (c"Larder\\ValueException", &[ErrorKind::Value]),
    (c"Larder\\DamagedException", &[ErrorKind::Damaged]),
    (c"Larder\\SystemException", &[ErrorKind::System]),
];

static BASE: ClassCell = ClassCell::new();
static CLASSES: [ClassCell; SUBCLASSES.len()] = [const { ClassCell::new() }; SUBCLASSES.len()];

pub fn register() {
    BASE.set(Class::register(c"Larder\\Exception", Some(Class::runtime_exception()), Vec::new()));
    for ((name, _), class) in SUBCLASSES.iter().zip(&CLASSES) {
        class.set(Class::register(name, Some(BASE.get()), Vec::new()));
    }
}

/// With this, `?` throws an engine's error as its exception.
impl From<Error> for Thrown {
    #[cold]
    fn from(error: Error) -> Thrown {
        let class = match SUBCLASSES.iter().position(|(_, kinds)| kinds.contains(&error.kind())) {
            Some(index) => CLASSES[index].get(),
            None if error.kind() == ErrorKind::Argument => Class::value_error(),
            None => BASE.get(),
        };
        throw(class, &*Held::new(error))
    }
}
