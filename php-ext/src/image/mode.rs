//! The `larder.images` setting.

use larder::{Error, ErrorKind, Result};

use crate::zend::ini;

pub const SETTING: &str = "larder.images";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Off,
    On,
    /// For tests: images are read-only, and unmapped when the request ends.
    Strict,
}

impl Mode {
    pub fn from_ini() -> Result<Mode> {
        ini::with_text(SETTING, |text| {
            let is_one_of = |words: &[&str]| {
                words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
            };
            if is_one_of(&["1", "on", "yes", "true"]) {
                Ok(Mode::On)
            } else if is_one_of(&["", "0", "off", "no", "false"]) {
                Ok(Mode::Off)
            } else if is_one_of(&["strict"]) {
                Ok(Mode::Strict)
            } else {
                let text = text.escape_ascii();
                let message = format!("{SETTING}: `{text}` is not a mode; use on, off or strict");
                Err(Error::new(ErrorKind::Setting, message))
            }
        })
    }
}
