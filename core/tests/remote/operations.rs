//! What an operator does to one host's store.

use crate::support::servers::{Server, host, host_settings};
use crate::support::{MB, assert_clean, get, named, set};
use crate::wait_for_copy;
use larder::{ErrorKind, SaveOptions, Settings, Store};

#[test]
fn copies_stay_fresh_when_the_store_is_resized_or_destroyed() {
    let (server, (plain, _directory)) = (Server::redis(), named(4 * MB));
    let settings =
        Settings { directory: plain.directory.clone(), ..host_settings(&server.url(), "test") };
    let (writer, reader) = (host(&server.url(), "test"), Store::open(&settings).unwrap());
    let changes: [&dyn Fn(); 2] =
        [&|| Store::resize(&plain, 8 * MB as u64).unwrap(), &|| Store::destroy(&plain).unwrap()];
    for change in changes {
        set(&writer, "k", "before");
        wait_for_copy(&reader, "k", "before");
        change();
        assert_eq!(get(&reader, "k").unwrap(), b"before");
        wait_for_copy(&reader, "k", "before");
        set(&writer, "k", "after");
        wait_for_copy(&reader, "k", "after");
        assert_clean(&Store::open_existing(&plain).unwrap());
    }
}

#[test]
fn snapshots_are_refused_even_to_an_operator_who_names_no_remote() {
    let (server, (plain, _directory)) = (Server::redis(), named(4 * MB));
    let save = |store: Store| {
        let mut snapshot = Vec::new();
        store.save(&mut snapshot, SaveOptions::default()).map(|_| snapshot)
    };
    let snapshot = save(Store::open(&plain).unwrap()).unwrap();
    let settings = Settings { remote: server.url().parse().ok(), ..plain.clone() };
    let _user = Store::open(&settings).unwrap();
    for settings in [&settings, &plain] {
        let refusals = [
            save(Store::open_existing(settings).unwrap()).unwrap_err(),
            Store::load(settings, &mut &snapshot[..]).unwrap_err(),
        ];
        for refusal in refusals {
            assert_eq!(refusal.kind(), ErrorKind::Argument);
            assert!(refusal.to_string().contains(&server.url()), "{refusal}");
        }
    }
}
