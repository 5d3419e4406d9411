//! A setting whose value no script or listing may show. PHP holds a stand-in in its place.

use std::ffi::CStr;
use std::sync::{Mutex, PoisonError};

use super::{Str, ini, sys};

struct Secret {
    text: String,
    /// The address of a string of PHP's that is never freed.
    stand_in: usize,
}

/// One for each value that the setting has had.
static SECRETS: Mutex<Vec<Secret>> = Mutex::new(Vec::new());

impl Secret {
    fn is_at(&self, bytes: *const u8) -> bool {
        // SAFETY: the string is never freed.
        unsafe { Str::from_raw(self.stand_in as *mut _) }.bytes().as_ptr() == bytes
    }
}

/// Replaces the setting's present and original values by what `shown` makes of them.
pub fn conceal(name: &str, shown: fn(&str) -> String) {
    let mut secrets = SECRETS.lock().unwrap_or_else(PoisonError::into_inner);
    for original in [false, true] {
        // SAFETY: PHP returns null or a C string, which is copied before the setting changes.
        let text = unsafe {
            let text = sys::zend_ini_string(name.as_ptr().cast(), name.len(), original.into());
            if text.is_null() || *text == 0 || secrets.iter().any(|known| known.is_at(text.cast()))
            {
                continue;
            }
            CStr::from_ptr(text).to_string_lossy().into_owned()
        };
        let place = secrets.iter().position(|known| known.text == text).unwrap_or_else(|| {
            let shown = shown(&text);
            // SAFETY: PHP copies that many bytes.
            let stand_in = unsafe { sys::larder_lasting_string(shown.as_ptr(), shown.len()) };
            secrets.push(Secret { text, stand_in: stand_in as usize });
            secrets.len() - 1
        });
        let stand_in = secrets[place].stand_in as *mut _;
        // SAFETY: the setting is declared, since it had a value, and the string is never freed.
        unsafe { sys::larder_replace_ini(name.as_ptr(), name.len(), original, stand_in) };
    }
}

/// A setting's true value, whether or not it has been concealed.
pub fn text(name: &str) -> String {
    let secrets = SECRETS.lock().unwrap_or_else(PoisonError::into_inner);
    ini::with_text(name, |text| match secrets.iter().find(|known| known.is_at(text.as_ptr())) {
        Some(secret) => secret.text.clone(),
        None => String::from_utf8_lossy(text).into_owned(),
    })
}
