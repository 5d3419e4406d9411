//! What goes over the wire, in pieces of every size, and from servers that misbehave.

use crate::support::servers::{Server, host};
use crate::try_set;
use larder::structures::{Reply, Value};
use larder::{Buffer, ErrorKind, WriteOptions};
use std::io::{Read, Write};
use std::net::TcpListener;

/// The address of a server that answers its first command with `reply`, byte by byte, and hangs up.
fn answering(scheme: &str, reply: &'static [u8]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        client.set_nodelay(true).unwrap();
        assert!(client.read(&mut [0; 4096]).unwrap() > 0);
        reply.chunks(1).for_each(|byte| _ = client.write(byte));
    });
    format!("{scheme}://{address}")
}

#[test]
fn values_of_every_size_travel_together() {
    for server in [Server::redis(), Server::memcached()] {
        let (store, mut random) = (host(&server.url(), "shop"), fastrand::Rng::with_seed(1));
        // More of them are long than one system call takes.
        let lens = (0..700).map(|place| if place % 7 == 0 { place } else { 4090 + place });
        let value =
            |len| std::iter::repeat_with(|| random.choice(*b"\r\n$x").unwrap()).take(len).collect();
        let values: Vec<Vec<u8>> = lens.chain([32_760, 32_768, 900_000]).map(value).collect();
        let keys: Vec<_> = (0..values.len()).map(|place| place.to_string().into_bytes()).collect();
        let entries = keys.iter().zip(&values);
        let entries = entries.map(|(key, value)| (&key[..], value.into(), WriteOptions::default()));
        store.cache().set_many(&Vec::from_iter(entries)).unwrap();
        let read = store.cache().get_many(&keys).unwrap().into_iter().flatten();
        assert!(read.map(|entry| entry.value).eq(values.iter().cloned()));

        let (longest, mut buffer) = (values.last().unwrap(), Buffer::new());
        let options =
            WriteOptions { version: Some(b"7"), tags: &["t".into()], ..Default::default() };
        store.cache().set(b"k", longest, options).unwrap();
        let entry = store.cache().entry(b"k", &mut buffer).unwrap().unwrap();
        assert!(entry.value == longest && entry.version == Some(b"7"));
    }
}

#[test]
fn a_reply_that_is_cut_or_garbled_is_a_failure_of_the_server() {
    let nested = "*1\r\n".repeat(100).leak().as_bytes();
    let replies: [&[u8]; 8] = [
        b"",
        b"+OK",
        b"+OK\n",
        b"$5\r\nab",
        b"$1\r\nabc\r\n",
        b"*4000000000\r\n:1\r\n",
        b"HTTP/1.1 503 Service Unavailable\r\n",
        nested,
    ];
    let meta: [&[u8]; 4] =
        [b"HD", b"VA\r\n", b"VA 5 c1\r\nab", b"ERROR Too many open connections\r\n"];
    let urls = replies.map(|reply| answering("redis", reply)).into_iter();
    for url in urls.chain(meta.map(|reply| answering("memcached", reply))) {
        let error = try_set(&host(&url, "shop"), "k", "v").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable, "{error}");
    }
}

#[test]
fn a_servers_cursor_may_take_all_its_bits() {
    let store = host(&answering("redis", b"*2\r\n$20\r\n18446744073709551615\r\n*0\r\n"), "shop");
    let mut reply = Reply::new();
    store.structures().call(&[&b"SCAN"[..], b"0"], &mut reply).unwrap();
    let Value::Array(mut parts) = reply.value() else { panic!("SCAN answers a pair") };
    assert!(matches!(parts.next(), Some(Value::Bulk(b"18446744073709551615"))));
}
