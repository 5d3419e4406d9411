//! One connection to Redis. The `redis` crate writes the commands and reads the replies; the socket
//! is ours, for its deadline, its behaviour at a fork, and so that one thread can wait on several.

use super::address::{Login, Node};
use super::pool::Pooled;
use super::socket::Socket;
use redis::{Cmd, Parser, Value, cmd};
use rustls::{ClientConfig, ClientConnection, StreamOwned};
use std::io::{self, BufReader, Read, Write};
use std::sync::Arc;
use std::time::Instant;

const READ_AHEAD: usize = 64 << 10;
/// Fresh memory for a large command costs more than sending it.
const KEPT_OUTBOX_LEN: usize = 1 << 20;

enum Stream {
    Plain(Socket),
    Tls(Box<StreamOwned<ClientConnection, Socket>>),
}

/// The parser's errors do not give the cause back, so it is kept here.
struct Source {
    stream: Stream,
    failure: Option<io::Error>,
}

impl Read for Source {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let outcome = match &mut self.stream {
            Stream::Plain(socket) => socket.read(bytes),
            Stream::Tls(tls) => tls.read(bytes),
        };
        outcome.map_err(|cause| self.failure.insert(cause).kind().into())
    }
}

pub struct Connection {
    source: BufReader<Source>,
    parser: Parser,
    outbox: Vec<u8>,
    /// The listener's hearing in which it was opened.
    pub hearing: u32,
}

/// What a new connection says first.
#[derive(Clone, Copy)]
pub struct Greeting<'a> {
    pub tls: Option<&'a Arc<ClientConfig>>,
    pub login: Option<&'a Login>,
    pub database: u32,
}

impl Connection {
    /// A refusal by the server is `PermissionDenied`.
    pub fn open(node: &Node, greeting: Greeting, deadline: Instant) -> io::Result<Self> {
        let socket = Socket::connect(node, deadline)?;
        let stream = match (greeting.tls, node) {
            (Some(config), Node::Tcp(host, _)) => {
                let name = host.clone().try_into().map_err(io::Error::other)?;
                let tls = ClientConnection::new(Arc::clone(config), name);
                Stream::Tls(Box::new(StreamOwned::new(tls.map_err(io::Error::other)?, socket)))
            }
            _ => Stream::Plain(socket),
        };
        let source = BufReader::with_capacity(READ_AHEAD, Source { stream, failure: None });
        let mut connection = Self { source, parser: Parser::new(), outbox: Vec::new(), hearing: 0 };
        if let Some(Login { user, password }) = greeting.login {
            connection.introduce("password", cmd("AUTH").arg(user).arg(password), deadline)?;
        }
        if greeting.database != 0 {
            connection.introduce("database", cmd("SELECT").arg(greeting.database), deadline)?;
        }
        Ok(connection)
    }

    /// The server's own words are left out, since they may quote the command.
    fn introduce(&mut self, what: &str, command: &Cmd, deadline: Instant) -> io::Result<()> {
        let Value::ServerError(refusal) = self.ask(command, deadline)? else { return Ok(()) };
        if refusal.details().is_some_and(|words| words.starts_with("max number of clients")) {
            return Err(io::Error::other("it has too many clients"));
        }
        if matches!(refusal.code(), "BUSY" | "LOADING") {
            return Err(io::Error::other("it is busy"));
        }
        let message = format!("it refused the {what} ({})", refusal.code());
        Err(io::Error::new(io::ErrorKind::PermissionDenied, message))
    }

    /// Sends commands together. Their replies are due by `deadline`.
    pub fn send<'c>(
        &mut self,
        commands: impl IntoIterator<Item = &'c Cmd>,
        deadline: Instant,
    ) -> io::Result<()> {
        self.set_deadline(deadline);
        self.outbox.clear();
        commands.into_iter().for_each(|command| command.write_packed_command(&mut self.outbox));
        let outcome = match &mut self.source.get_mut().stream {
            Stream::Plain(socket) => socket.write_all(&self.outbox),
            Stream::Tls(tls) => tls.write_all(&self.outbox).and_then(|()| tls.flush()),
        };
        if self.outbox.capacity() > KEPT_OUTBOX_LEN {
            self.outbox = Vec::new();
        }
        outcome.map_err(|cause| match cause.kind() {
            io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => {
                let mut replies = std::iter::from_fn(|| self.parse().ok());
                replies.find_map(|reply| reason_for_closing(&reply)).unwrap_or(cause)
            }
            _ => cause,
        })
    }

    /// After `TimedOut` it may be called again, and goes on where it stopped.
    pub fn receive(&mut self) -> io::Result<Value> {
        let reply = self.parse()?;
        reason_for_closing(&reply).map_or(Ok(reply), Err)
    }

    fn parse(&mut self) -> io::Result<Value> {
        self.parser.parse_value(&mut self.source).map_err(|cause| {
            self.source.get_mut().failure.take().unwrap_or_else(|| match cause.is_io_error() {
                true => io::Error::other("it closed the connection"),
                false => io::Error::other("its reply is not in Redis's protocol"),
            })
        })
    }

    pub fn ask(&mut self, command: &Cmd, deadline: Instant) -> io::Result<Value> {
        self.send([command], deadline)?;
        self.receive()
    }

    pub fn set_deadline(&mut self, deadline: Instant) {
        match &mut self.source.get_mut().stream {
            Stream::Plain(socket) => socket.deadline = deadline,
            Stream::Tls(tls) => tls.sock.deadline = deadline,
        }
    }
}

/// Redis hangs up in the middle of a command that is longer than it allows.
fn reason_for_closing(reply: &Value) -> Option<io::Error> {
    let Value::ServerError(error) = reply else { return None };
    match error.details()?.strip_prefix("Protocol error: ")? {
        "invalid bulk length" => Some(io::ErrorKind::FileTooLarge.into()),
        "unauthenticated bulk length" | "unauthenticated multibulk length" => {
            Some(io::Error::new(io::ErrorKind::PermissionDenied, "it wants a password"))
        }
        _ => None,
    }
}

impl Pooled for Connection {
    fn socket(&self) -> &Socket {
        match &self.source.get_ref().stream {
            Stream::Plain(socket) => socket,
            Stream::Tls(tls) => &tls.sock,
        }
    }
}
