//! The `larder.*` settings. They are read on first use and after any change, so a pool or a virtual host may have its own.

use larder::{Error, ErrorKind, Result, Settings};

use crate::zend::{ini, ini_secret, module::Startup};
use crate::{apcu, image};

const PREFIX: &str = "larder.";

/// Whether to provide APCu's API. Like `larder.images`, it is a setting that the engine does not know.
pub const APCU: &str = "larder.apcu";

pub fn register(startup: &Startup) {
    startup.setting(APCU, c"1");
    startup.setting(image::SETTING, c"1");
    for name in Settings::NAMES {
        startup.setting(&format!("{PREFIX}{name}"), c"");
    }
}

/// Keeps a password in `larder.remote` from `phpinfo()`, `ini_get` and every other listing.
pub fn conceal_passwords() {
    ini_secret::conceal("larder.remote", larder::Address::shown);
}

pub fn from_ini() -> Result<Settings> {
    image::Mode::from_ini()?;
    let mut settings = Settings::default();
    let mut set = |ini_name: &str, name: &str, value: &str| {
        settings
            .set(name, value)
            .map_err(|error| Error::new(ErrorKind::Setting, format!("{ini_name}: {error}")))
    };
    if let Some(size) = apcu::shm_size() {
        set(apcu::SHM_SIZE, "size", &size)?;
    }
    // PHP ignores a name that nobody declared, so php.ini is searched for misspellings.
    let configured = ini::configured_names()
        .filter(|name| ![APCU, image::SETTING].map(str::as_bytes).contains(name));
    let configured = configured
        .filter_map(|name| name.strip_prefix(PREFIX.as_bytes()))
        .map(String::from_utf8_lossy);
    for name in configured.chain(Settings::NAMES.map(Into::into)) {
        let ini_name = format!("{PREFIX}{name}");
        let value = ini_secret::text(&ini_name);
        if !value.is_empty() || !Settings::NAMES.contains(&&*name) {
            set(&ini_name, &name, &value)?;
        }
    }
    Ok(settings)
}
