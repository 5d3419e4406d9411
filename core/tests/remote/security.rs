//! Passwords and TLS.

use crate::support::servers::{Server, host, host_settings};
use crate::support::{get, set};
use crate::{try_set, wait_for_copy};
use larder::{Begin, Buffer, ErrorKind, Owner, Store};
use std::path::Path;
use std::process::Command;

/// A mistake in the settings must not pass for a miss.
fn assert_denied(url: &str) {
    let store = host(url, "shop");
    let read = store.cache().get(b"k", &mut Buffer::new()).unwrap_err();
    for error in [read, try_set(&store, "k", "v").unwrap_err()] {
        assert_eq!(error.kind(), ErrorKind::Denied, "{error}");
        assert!(!format!("{error} {error:?} {store:?}").contains("hunter"));
    }
}

fn assert_works(url: &str) {
    let store = host(url, "shop");
    set(&store, "k", "v");
    wait_for_copy(&store, "k", "v");
    set(&store, "large", vec![7; 300_000]);
    assert_eq!(get(&store, "large").unwrap(), vec![7; 300_000]);
}

#[test]
fn a_password_is_sent_and_never_shown() {
    let users = "--requirepass hunter?2 --unixsocket redis.sock \
                 --user ann on >hunter3 ~shop:* resetchannels &shop:* +@all -@dangerous \
                 +client|tracking +cluster|slots";
    let server = Server::redis_with(&Vec::from_iter(users.split_whitespace()));
    let address = server.address();
    assert_works(&format!("redis://:hunter%3F2@{address}/2"));
    assert_works(&format!("redis://ann:hunter3@{address}"));
    assert_works(&format!(
        "redis://ann:hunter3@{}",
        server.directory().join("redis.sock").display()
    ));
    assert_denied(&format!("redis://{address}"));
    assert_denied(&format!("redis://:hunter4@{address}"));
    assert_denied(&format!("redis://ann:hunter3@{address}/99"));
}

/// Redis hangs up on a stranger's long command, in place of asking for the password.
#[test]
fn a_missing_password_is_named_whatever_the_commands_length() {
    let server = Server::redis_with(&["--requirepass", "hunter2"]);
    let store = host(&server.url(), "shop");
    let many = store.cache().get_many(&vec![b"k".to_vec(); 20]).unwrap_err();
    let long = [20_000, 8 << 20].map(|len| try_set(&store, "k", &"v".repeat(len)).unwrap_err());
    for error in long.into_iter().chain([many]) {
        assert_eq!(error.kind(), ErrorKind::Denied, "{error}");
    }
}

#[test]
fn a_memcached_that_wants_a_password_does_not_pass_for_an_empty_one() {
    assert_denied(&Server::memcached_with("-Y server.conf").url());
}

#[test]
fn a_user_that_may_not_subscribe_computes_on_one_connection() {
    let user = "--user ann on >hunter2 ~* resetchannels +@all";
    let server = Server::redis_with(&Vec::from_iter(user.split(' ')));
    let store = host(&format!("redis://ann:hunter2@{}", server.address()), "shop");
    for _ in 0..100 {
        let mut attempt = store.cache().attempt(b"k", Owner::unique());
        assert!(matches!(attempt.begin(&mut Buffer::new()).unwrap(), Begin::Yours(_)));
    }
    assert!(server.calls("auth") < 50);
}

fn make_certificate(directory: &Path, name: &str) -> String {
    let file = directory.join(format!("{name}.pem")).display().to_string();
    let options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
                   -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE";
    let mut openssl = Command::new("openssl");
    openssl.args(options.split_whitespace()).args([
        "-out",
        &file,
        "-keyout",
        &format!("{file}.key"),
    ]);
    assert!(openssl.output().unwrap().status.success());
    file
}

#[test]
fn tls_checks_the_servers_certificate_and_shows_the_clients() {
    let directory = tempfile::tempdir().unwrap();
    let [own, client] = ["server", "client"].map(|name| make_certificate(directory.path(), name));
    let options = format!(
        "--tls-port SPARE --tls-cert-file {own} --tls-key-file {own}.key --tls-ca-cert-file {client}"
    );
    let server = Server::redis_with(&Vec::from_iter(options.split(' ')));
    server.call(&["PING"]);
    let url = |host: &str, ca: &str| {
        format!("rediss://{host}:{}?ca={ca}&cert={client}&key={client}.key", server.spare_port())
    };
    assert_works(&url("localhost", &own));
    assert_denied(&url("localhost", &client));
    assert_denied(&url("127.0.0.1", &own));
    let missing =
        Store::temporary(&host_settings(&url("localhost", "/nowhere"), "shop")).unwrap_err();
    assert!(missing.to_string().contains("`ca`"));
}
