//! Larder's PHP extension: `Larder\Store`, and APCu's API over the default store.

#![deny(unsafe_code)]

mod apcu;
mod cache;
mod codec;
mod computation;
mod exceptions;
mod frames;
mod frameworks;
mod image;
mod lists;
mod request;
mod sessions;
mod settings;
mod store_class;
mod stores;
mod structures;
mod zend;

use zend::module::{Module, Startup};

struct Larder;

zend::module::export!(Larder, request::Request);

impl Module for Larder {
    const NAME: &str = "larder";
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    fn start(startup: &Startup) {
        settings::register(startup);
        exceptions::register();
        store_class::register();
        computation::register();
        lists::register();
        sessions::register(startup);
        structures::register();
        stores::prepare_private();
        if zend::ini::flag(settings::APCU) {
            startup.add_module_if_absent::<apcu::Apcu>();
        }
    }

    fn stop() {
        stores::close_private();
    }

    fn describe() -> Vec<(&'static str, String)> {
        let apcu = match (apcu::is_provided(), zend::ini::flag(settings::APCU)) {
            (true, _) => "provided by Larder",
            (false, true) => "not provided: APCu is loaded; disable it (Debian: phpdismod apcu)",
            (false, false) => "not provided: larder.apcu is off",
        };
        let mut rows = vec![
            ("Larder support", "enabled".into()),
            ("Version", Self::VERSION.into()),
            ("APCu API", apcu.into()),
        ];
        // This opens nothing: `php -i` as root must not create a store that the application cannot use.
        rows.push(match settings::from_ini() {
            Ok(larder::Settings { store: Some(name), directory, .. }) => {
                ("Default store", format!("{name}, in {}", directory.display()))
            }
            Ok(_) => ("Default store", "private to this process and its forks".into()),
            Err(error) => ("Error", error.to_string()),
        });
        rows
    }
}
