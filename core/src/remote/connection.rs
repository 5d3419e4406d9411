//! One connection to Redis. The socket is ours, for its deadline, its behaviour at a fork, and so
//! that one thread can wait on several.

use super::address::{Login, Node};
use super::inbox::{Inbox, garbled};
use super::outbox::Outbox;
use super::pool::Pooled;
use super::resp;
use super::socket::Socket;
use redis::{Cmd, Parser, Value, cmd};
use rustls::{ClientConfig, ClientConnection, StreamOwned};
use std::io::{self, Read};
use std::sync::Arc;
use std::time::Instant;

enum Stream {
    Plain(Socket),
    Tls(Box<StreamOwned<ClientConnection, Socket>>),
}

impl Read for Stream {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(socket) => socket.read(bytes),
            Self::Tls(tls) => tls.read(bytes),
        }
    }
}

pub struct Connection {
    inbox: Inbox<Stream>,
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
        let mut connection = Self { inbox: Inbox::new(stream), hearing: 0 };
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
        let mut outbox = Outbox::new();
        commands.into_iter().for_each(|command| resp::write(command, &mut outbox));
        let sent = match self.inbox.stream_mut() {
            Stream::Plain(socket) => outbox.send(socket),
            Stream::Tls(tls) => outbox.send(tls),
        };
        sent.map_err(|cause| match cause.kind() {
            io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => {
                let mut replies = std::iter::from_fn(|| resp::read(&mut self.inbox).ok());
                replies.find_map(|reply| reason_for_closing(&reply)).unwrap_or(cause)
            }
            _ => cause,
        })
    }

    /// The next reply, in RESP2.
    pub fn receive(&mut self) -> io::Result<Value> {
        let reply = resp::read(&mut self.inbox)?;
        reason_for_closing(&reply).map_or(Ok(reply), Err)
    }

    /// The next reply or push, in either protocol. After `TimedOut` it may be called again, and
    /// goes on where it stopped.
    pub fn hear(&mut self, parser: &mut Parser) -> io::Result<Value> {
        let heard = parser.parse_value(self.inbox.bytes());
        heard.map_err(
            |cause| if cause.is_timeout() { io::ErrorKind::TimedOut.into() } else { garbled() },
        )
    }

    pub fn ask(&mut self, command: &Cmd, deadline: Instant) -> io::Result<Value> {
        self.send([command], deadline)?;
        self.receive()
    }

    pub fn set_deadline(&mut self, deadline: Instant) {
        match self.inbox.stream_mut() {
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
        match self.inbox.stream() {
            Stream::Plain(socket) => socket,
            Stream::Tls(tls) => &tls.sock,
        }
    }
}
