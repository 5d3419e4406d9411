//! The `remote` setting, and the record of it in the store. No server is asked.

use crate::support::servers::{Port, host_settings};
use crate::support::{Child, MB, get, named, set, settings};
use crate::try_set;
use larder::{Address, ErrorKind, Settings, Store};

#[test]
fn an_address_is_shown_without_its_passwords() {
    for (text, shown) in [
        ("redis://Cache", "redis://cache:6379"),
        ("redis://:hunter2@cache:1/3", "redis://cache:1/3"),
        ("redis://hunter2@[::1]", "redis://[::1]:6379"),
        ("rediss://ann:hunter2@x/y@cache:1?ca=/ca.pem", "rediss://cache:1"),
        ("redis://:hunter2@/run/redis.sock", "redis:///run/redis.sock"),
        ("redis+cluster://b:2,a:1,b:2", "redis+cluster://a:1,b:2"),
        ("redis+sentinel://a/main/2?sentinel_password=hunter2", "redis+sentinel://a:26379/main/2"),
        ("memcached://:@a,b:1", "memcached://a:11211,b:1"),
    ] {
        assert_eq!(Address::shown(text), shown);
        let mut settings = Settings::default();
        settings.set("remote", text).unwrap();
        assert!(!format!("{settings:?}").contains("hunter2"));
    }
}

#[test]
fn a_bad_address_is_refused_without_being_repeated() {
    for (text, cause) in [
        ("hunter2", "must start with"),
        ("http://:hunter2@a", "must start with"),
        ("redis://ann:hunter2", "bad host or port"),
        ("redis://:hunter2@", "bad host or port"),
        ("redis://a:0", "bad host or port"),
        ("redis://a,b", "several servers"),
        ("redis://a/hunter2", "database"),
        ("redis://a?password=hunter2", "unknown option"),
        ("redis://a?ca=/ca.pem", "unknown option"),
        ("rediss://a?cert=/a.pem", "together"),
        ("redis+sentinel://:hunter2@a", "primary's name"),
        ("redis+sentinel://a/main?sentinel_password=x@hunter2/main", "%40"),
        ("redis+sentinel://a/main&sentinel_password=hunter2", "no `?`"),
        ("redis+cluster://a/1", "database"),
        ("memcached://:hunter2@a", "password"),
    ] {
        let error = Settings::default().set("remote", text).unwrap_err();
        let message = error.to_string();
        assert!(message.contains(cause) && !message.contains("hunter2"), "{text}: {message}");
        assert_eq!(
            (error.kind(), Address::shown(text)),
            (ErrorKind::Setting, "(not valid)".into())
        );
    }
}

#[test]
fn settings_that_do_not_go_together_are_refused() {
    let port = Port::hold();
    let good = host_settings(&format!("redis://127.0.0.1:{}", port.number), "shop");
    let nameless = Settings { store: None, ..good.clone() };
    let with_ttl = Settings { local_ttl: Some(good.timeout), ..good };
    for (bad, cause) in [(nameless, "`store` name"), (with_ttl, "`local_ttl`")] {
        assert!(Store::temporary(&bad).unwrap_err().to_string().contains(cause));
    }
    let huge = settings(MB).set("size", "18446744073709551615.5G");
    assert_eq!(huge.unwrap_err().kind(), ErrorKind::Setting);
}

#[test]
fn a_store_changes_its_remote_only_once_its_users_have_gone() {
    let ((plain, _directory), ports) = (named(4 * MB), [Port::hold(), Port::hold()]);
    let [first, second] = ports.each_ref().map(|port| Settings {
        remote: format!("redis://:hunter2@127.0.0.1:{}", port.number).parse().ok(),
        ..plain.clone()
    });
    let outcome = |settings: &Settings| try_set(&Store::open(settings).unwrap(), "k", "v");
    set(&Store::open(&plain).unwrap(), "k", "from before");
    let user = Store::open(&first).unwrap();
    // A user that came later has gone, and the first is still there.
    Child::spawn(|| drop(outcome(&first))).join();
    for other in [&plain, &second] {
        let error = outcome(other).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Denied);
        assert!(error.to_string().contains(&format!("is redis://127.0.0.1:{}", ports[0].number)));
    }
    let file = std::fs::read(user.path().unwrap()).unwrap();
    assert!(!file[..MB].windows(7).any(|bytes| bytes == b"hunter2"));
    drop(user);

    Child::spawn(|| {
        let user = Store::open(&second).unwrap();
        assert_eq!(try_set(&user, "k", "v").unwrap_err().kind(), ErrorKind::Unavailable);
        std::mem::forget(user);
    })
    .join();
    let operator = Store::open_existing(&plain).unwrap();
    assert_eq!(try_set(&operator, "k", "v").unwrap_err().kind(), ErrorKind::Denied);
    let local_again = Store::open(&plain).unwrap();
    assert!(!local_again.is_remote() && get(&local_again, "k").is_none());
}
