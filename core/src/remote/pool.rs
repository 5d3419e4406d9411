//! A process's idle connections.

use super::address::Node;
use super::socket::Socket;
use crate::os::fork::Unforked;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A connection that has been idle for longer is checked before it is used, since a command that
/// may have arrived is never sent again.
const TRUSTED_FOR: Duration = Duration::from_millis(1);

/// A value of this process's own that a forked child never finds locked.
#[derive(Default)]
pub struct Guarded<T>(Mutex<T>);

impl<T> Guarded<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// `work` must be brief, and drop no connection.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let _unforked = Unforked::enter();
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

pub trait Pooled {
    fn socket(&self) -> &Socket;
}

struct Idle<C> {
    node: Node,
    since: Instant,
    connection: C,
}

pub struct Pool<C>(Guarded<Vec<Idle<C>>>);

impl<C> Default for Pool<C> {
    fn default() -> Self {
        Self(Guarded::default())
    }
}

impl<C: Pooled> Pool<C> {
    pub fn take(&self, node: &Node) -> Option<C> {
        loop {
            let Idle { since, connection, .. } = self.0.with(|idle| {
                Some(idle.remove(idle.iter().rposition(|idle| idle.node == *node)?))
            })?;
            let socket = connection.socket();
            if !socket.is_inherited() && (since.elapsed() < TRUSTED_FOR || socket.is_quiet()) {
                return Some(connection);
            }
        }
    }

    pub fn put(&self, node: &Node, connection: C) {
        let idle = Idle { node: node.clone(), since: Instant::now(), connection };
        self.0.with(|all| all.push(idle));
    }

    pub fn close_where(&self, is_doomed: impl Fn(&Node) -> bool) {
        drop(
            self.0.with(|all| all.extract_if(.., |idle| is_doomed(&idle.node)).collect::<Vec<_>>()),
        );
    }
}
