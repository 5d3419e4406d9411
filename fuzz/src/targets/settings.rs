//! Settings, as `NAME=VALUE`. They are only parsed: nothing that they name is opened.

use crate::Target;
use larder::{ErrorKind, Settings};

pub struct SettingsText;

impl Target for SettingsText {
    fn seeds(&self) -> Vec<Vec<u8>> {
        super::texts([
            "store=shop-2.production",
            "size=256M",
            "size=1.5 GiB",
            "directory=/run/shop",
            "group=www-data",
            "release=v12",
            "remote=rediss://user:p%40ss@cache.example:6380/2",
            "remote=redis+cluster://a.example,[::1]:7000",
            "remote=memcached://a.example:11211,b.example",
            "local_ttl=5s",
            "timeout=1.5",
            "wait=1min 30s 250ms",
        ])
    }

    fn run(&mut self, input: &[u8]) -> bool {
        let (text, mut settings) = (String::from_utf8_lossy(input), Settings::default());
        let (name, value) = text.split_once('=').unwrap_or((&text, ""));
        let Err(error) = settings.set(name, value) else {
            assert!(!settings.store.is_some_and(|name| name.contains(['/', '\0'])));
            return true;
        };
        assert!(error.kind() == ErrorKind::Setting && settings == Settings::default(), "{error}");
        false
    }
}
