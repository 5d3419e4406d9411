//! A socket whose every wait ends at a deadline, and which signals do not disturb.

use super::address::Node;

use crate::os::unshared::{self, Unshared};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use socket2::{SockAddr, TcpKeepalive, Type};
use std::io::{self, IoSlice, Read, Write};
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// Keeps firewalls and load balancers from forgetting an idle connection.
const KEEPALIVE: Duration = Duration::from_secs(30);

pub struct Socket {
    inner: Unshared<socket2::Socket>,
    pub deadline: Instant,
    /// Whether the last call was a write, so that a reply cannot be there yet.
    has_asked: bool,
}

pub fn time_left(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}

/// The deadline for one of `tries` that share the time left.
pub fn share_of(deadline: Instant, tries: usize) -> Instant {
    Instant::now() + time_left(deadline) / tries.max(1) as u32
}

/// Waits until one of `sockets` is ready. It looks once even if the deadline has passed.
pub fn wait_for(sockets: &mut [PollFd], deadline: Instant) -> io::Result<()> {
    loop {
        let left = time_left(deadline);
        let limit = PollTimeout::try_from(left.as_micros().div_ceil(1000));
        match poll(sockets, limit.unwrap_or(PollTimeout::MAX)) {
            Ok(0) if time_left(deadline).is_zero() => return Err(io::ErrorKind::TimedOut.into()),
            Ok(0) | Err(Errno::EINTR) => {}
            outcome => return Ok(outcome.map(drop)?),
        }
    }
}

/// The system's resolver has no deadline, so a thread waits for it.
fn resolve(host: &str, port: u16, deadline: Instant) -> io::Result<Vec<SocketAddr>> {
    if let Ok(literal) = host.parse::<IpAddr>() {
        return Ok(vec![(literal, port).into()]);
    }
    let ((sender, answer), name) = (mpsc::channel(), (host.to_owned(), port));
    unshared::spawn("larder-resolver", move || drop(sender.send(name.to_socket_addrs())))?;
    Ok(answer.recv_timeout(time_left(deadline)).map_err(|_| io::ErrorKind::TimedOut)??.collect())
}

impl Socket {
    pub fn connect(node: &Node, deadline: Instant) -> io::Result<Self> {
        let addresses = match node {
            Node::Unix(path) => vec![SockAddr::unix(path)?],
            Node::Tcp(host, port) => {
                resolve(host, *port, deadline)?.into_iter().map(SockAddr::from).collect()
            }
        };
        let mut failure = io::ErrorKind::AddrNotAvailable.into();
        for (tried, address) in addresses.iter().enumerate() {
            match Self::connect_to(address, share_of(deadline, addresses.len() - tried)) {
                Ok(socket) => return Ok(Self { deadline, ..socket }),
                // A firewall says this of a service with no server ready, and it may pass.
                Err(cause) if cause.raw_os_error() == Some(libc::EPERM) => {
                    failure = io::Error::other(cause);
                }
                Err(cause) => failure = cause,
            }
        }
        Err(failure)
    }

    fn connect_to(address: &SockAddr, deadline: Instant) -> io::Result<Self> {
        let inner = Unshared::new(|| socket2::Socket::new(address.domain(), Type::STREAM, None))?;
        if !address.is_unix() {
            inner.socket.set_tcp_nodelay(true)?;
            inner.socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))?;
        }
        inner.socket.connect_timeout(address, time_left(deadline).max(Duration::from_millis(1)))?;
        inner.socket.set_nonblocking(true)?;
        Ok(Self { inner, deadline, has_asked: false })
    }

    pub fn is_inherited(&self) -> bool {
        self.inner.is_inherited()
    }

    /// With nothing asked, anything to read means that the server has hung up.
    pub fn is_quiet(&self) -> bool {
        wait_for(&mut [PollFd::new(self.as_fd(), PollFlags::POLLIN)], Instant::now()).is_err()
    }

    fn when_ready<T>(
        &self,
        readiness: PollFlags,
        mut waits: bool,
        mut call: impl FnMut(&socket2::Socket) -> io::Result<T>,
    ) -> io::Result<T> {
        loop {
            if std::mem::replace(&mut waits, true) {
                wait_for(&mut [PollFd::new(self.as_fd(), readiness)], self.deadline)?;
            }
            match call(&self.inner.socket) {
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
        }
    }
}

impl AsFd for Socket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.inner.socket.as_fd()
    }
}

impl Read for Socket {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let waits = std::mem::take(&mut self.has_asked);
        self.when_ready(PollFlags::POLLIN, waits, |mut socket| socket.read(bytes))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, slices: &[IoSlice]) -> io::Result<usize> {
        self.has_asked = true;
        self.when_ready(PollFlags::POLLOUT, false, |socket| {
            socket.send_vectored_with_flags(slices, libc::MSG_NOSIGNAL)
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
