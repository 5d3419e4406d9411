//! Replies as they travel, which client libraries would blur: they merge the two kinds of nil.

use crate::support::servers::Server;
use larder::structures::Reply;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resp {
    Nil,
    NilArray,
    Status(String),
    Error(String),
    Integer(i64),
    Bulk(Vec<u8>),
    Array(Vec<Resp>),
}

impl Resp {
    fn read(wire: &mut impl BufRead) -> Self {
        let mut line = Vec::new();
        wire.read_until(b'\n', &mut line).unwrap();
        let text = String::from_utf8_lossy(&line[1..line.len() - 2]).into_owned();
        match (line[0], text.parse::<i64>()) {
            (b'+', _) => Self::Status(text),
            (b'-', _) => Self::Error(text),
            (b':', Ok(number)) => Self::Integer(number),
            (b'$', Ok(-1)) => Self::Nil,
            (b'*', Ok(-1)) => Self::NilArray,
            (b'*', Ok(len)) => Self::Array((0..len).map(|_| Self::read(wire)).collect()),
            (b'$', Ok(len)) => {
                let mut bytes = vec![0; len as usize + 2];
                wire.read_exact(&mut bytes).unwrap();
                Self::Bulk(bytes.strip_suffix(b"\r\n").unwrap().to_vec())
            }
            _ => panic!("not RESP: {text}"),
        }
    }

    pub fn of(reply: &Reply) -> Self {
        let mut wire = Vec::new();
        reply.write_resp(&mut wire);
        let mut rest = &wire[..];
        let value = Self::read(&mut rest);
        assert!(rest.is_empty(), "something follows {value:?}");
        value
    }

    pub fn into_bytes(self) -> Vec<u8> {
        match self {
            Self::Bulk(bytes) => bytes,
            Self::Status(text) => text.into(),
            other => panic!("not a string: {other:?}"),
        }
    }

    /// An array's items, or else the value itself unless it is nil.
    pub fn into_items(self) -> Vec<Self> {
        match self {
            Self::Array(items) => items,
            Self::Nil => Vec::new(),
            other => vec![other],
        }
    }

    /// Sorts an array in groups of `width`.
    pub fn sorted(self, width: usize) -> Self {
        let Self::Array(items) = self else { return self };
        let mut groups = Vec::from_iter(items.chunks(width));
        groups.sort();
        Self::Array(groups.concat())
    }

    /// Redis writes scores with 17 digits until 7.2, and then with as few as Larder does.
    pub fn with_plain_floats(self) -> Self {
        match self {
            Self::Array(items) => {
                Self::Array(items.into_iter().map(Self::with_plain_floats).collect())
            }
            Self::Bulk(ref text) => match String::from_utf8_lossy(text).parse::<f64>() {
                Ok(number) => Self::Bulk((number + 0.0).to_string().into()),
                Err(_) => self,
            },
            other => other,
        }
    }
}

impl std::fmt::Debug for Resp {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Nil => write!(formatter, "nil"),
            Self::NilArray => write!(formatter, "*nil"),
            Self::Status(text) => write!(formatter, "+{text}"),
            Self::Error(text) => write!(formatter, "-{text}"),
            Self::Integer(number) => write!(formatter, "{number}"),
            Self::Bulk(bytes) => write!(formatter, "\"{:.40}\"", bytes.escape_ascii().to_string()),
            Self::Array(items) => {
                write!(formatter, "{}{:?}", items.len(), &items[..items.len().min(12)])
            }
        }
    }
}

/// A Redis server of its own, on a Unix socket.
pub struct Redis {
    socket: BufReader<UnixStream>,
    _server: (Server, tempfile::TempDir),
}

impl Redis {
    pub fn start() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("socket");
        let options = ["--unixsocket", path.to_str().unwrap(), "--databases", "1", "--hz", "500"];
        let (server, mut socket) = (Server::redis_with(&options), None);
        crate::support::wait_until("Redis listens", || {
            socket = UnixStream::connect(&path).ok();
            socket.is_some()
        });
        let socket = socket.unwrap();
        socket.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
        Self { socket: BufReader::new(socket), _server: (server, directory) }
    }

    pub fn call(&mut self, argv: &[&[u8]]) -> Resp {
        self.socket.get_mut().write_all(&redis::Cmd::new().arg(argv).get_packed_command()).unwrap();
        Resp::read(&mut self.socket)
    }
}
