//! The one thread on a host that hears the servers' invalidations, and vouches for the copies.
//!
//! It asks each primary a question several times a second. An answer comes after the invalidations
//! of every write made before the question, so once all have answered, the copies are proved fresh
//! as of the asking. Whenever it may have missed one, it advances the epoch.

use super::address::{Layout, Node};
use super::connection::{Connection, Greeting};
use super::pool::Pooled;
use super::socket::wait_for;
use super::topology::Topology;
use super::{Kind, Remote};
use crate::memory::{Board, ProcessId};
use crate::os::{clock, unshared};
use nix::poll::{PollFd, PollFlags};
use redis::{Cmd, PushKind, Value, cmd};
use std::collections::VecDeque;
use std::io;
use std::os::fd::AsFd;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

/// How long a proof lets copies be served.
pub const LEASE_MS: u64 = 800;
const BEAT: Duration = Duration::from_millis(200);
/// In a burst of writes, invalidations are left to gather for this long, and not woken for one by one.
const GATHERING: Duration = Duration::from_micros(400);
/// A server or a listener that is silent for this long is given up.
const SILENCE: Duration = Duration::from_secs(2);

impl Remote {
    /// Makes this process the listener, unless a living one has been seen lately.
    pub(super) fn stand_for_election(&self) {
        let Ok(member) = self.local.attachment.member() else { return };
        let (board, now_ms) = (&member.region.header().board, clock::now_ms());
        let incumbent = board.listener.get();
        let is_alive = process_of(incumbent).is_some_and(|id| member.region.is_alive(id));
        let silent_ms = now_ms.abs_diff(board.listener_seen_at_ms.get());
        if is_alive && u128::from(silent_ms) < SILENCE.as_millis() * 3 / 2 {
            return;
        }
        let term =
            u64::from(member.id.bits()) << 32 | u64::from((incumbent as u32).wrapping_add(1));
        board.listener_seen_at_ms.set(now_ms);
        if board.listener.replace_if(incumbent, term) {
            let office = Office { remote: self.this.clone(), term, seed: self.seed() };
            self.term.store(term, std::sync::atomic::Ordering::Relaxed);
            // Without a thread the office falls silent, and another process tries.
            let _ = unshared::spawn("larder-listener", move || office.serve());
        }
    }

    /// Ends the lease of a listener that has died, or that is this process's and about to go.
    pub(super) fn retire_listener(&self, own_term: Option<u64>) {
        let Some(member) = self.local.attachment.view().member_unchecked() else { return };
        let board = &member.region.header().board;
        let (term, holder) = (board.listener.get(), process_of(board.listener.get()));
        let is_over = |holder| match own_term {
            Some(own) => own == term && holder == member.id,
            None => !member.region.is_alive(holder),
        };
        if holder.is_some_and(is_over) && board.listener.replace_if(term, term as u32 as u64) {
            board.advance_epoch();
        }
    }
}

pub(super) fn process_of(term: u64) -> Option<ProcessId> {
    ProcessId::new((term >> 32) as u32)
}

/// One listener's time in office. It does not keep the store open.
struct Office {
    remote: Weak<Remote>,
    term: u64,
    /// Tells the region from its successors.
    seed: u64,
}

enum Question {
    Role,
    /// While a script keeps it busy, a server tells its role but holds its invalidations back.
    Readiness,
    Topology,
}

struct Watch {
    node: Node,
    connection: Connection,
    unanswered: VecDeque<Question>,
}

/// The connections of one epoch.
struct Post {
    layout: Layout,
    topology: u64,
    primaries: usize,
    /// The primaries, and then a sentinel if there is one.
    watches: Vec<Watch>,
    beats: usize,
}

fn lost() -> io::Error {
    io::ErrorKind::ConnectionAborted.into()
}

impl Office {
    fn holds(&self, remote: &Remote, board: &Board) -> bool {
        board.listener.get() == self.term && remote.is_recorded(board) && remote.seed() == self.seed
    }

    /// The remote, for as long as this listener is in office. It shows that it is not stopped.
    fn remote(&self) -> io::Result<Arc<Remote>> {
        let remote = self.remote.upgrade().ok_or_else(lost)?;
        let board = remote.board().ok().filter(|board| self.holds(&remote, board));
        board.ok_or_else(lost)?.listener_seen_at_ms.set(clock::now_ms());
        Ok(remote)
    }

    fn serve(self) {
        let mut pause = Duration::ZERO;
        while self.remote().is_ok() {
            let started = Instant::now();
            if let Ok(mut post) = self.take_post() {
                let _ = self.listen(&mut post);
                let _ = self.remote().map(|remote| remote.drop_copies());
            }
            let longer = (pause * 2).clamp(BEAT / 8, SILENCE / 2);
            pause = if started.elapsed() > SILENCE { Duration::ZERO } else { longer };
            std::thread::sleep(pause);
        }
    }

    fn take_post(&self) -> io::Result<Post> {
        let remote = self.remote()?;
        let redis = remote.as_redis().ok_or_else(lost)?;
        let (topology, informant) =
            redis.discover(None, Instant::now() + SILENCE).map_err(io::Error::other)?;
        let mut tracking = cmd("CLIENT").arg("TRACKING").arg("ON").arg("BCAST").take();
        for kind in Kind::ANNOUNCED {
            tracking.arg("PREFIX").arg(remote.key(kind, &[]));
        }
        let mut watches = Vec::new();
        for node in &topology.primaries {
            let mut watch = self.watch(node, redis.client.greeting())?;
            if !matches!(watch.arrange(&hello())?, Value::Map(_)) {
                return Err(lost());
            }
            // The server bounds what it queues for a subscriber, should this process be stopped.
            watch.arrange(cmd("SUBSCRIBE").arg(remote.key(Kind::Presence, b"listeners")))?;
            if watch.arrange(&tracking)? != Value::Okay {
                return Err(lost());
            }
            watches.push(watch);
        }
        let layout = redis.client.address.layout.clone();
        if let Layout::Sentinel(_) = layout {
            watches.push(self.watch(&informant, redis.client.sentinel_greeting())?);
        }
        self.remote()?.drop_copies();
        remote.board().map_err(io::Error::other)?.hearings.update(|count| count.wrapping_add(1));
        let primaries = topology.primaries.len();
        Ok(Post { layout, topology: topology.id, primaries, watches, beats: 0 })
    }

    fn watch(&self, node: &Node, greeting: Greeting) -> io::Result<Watch> {
        self.remote()?;
        let connection = Connection::open(node, greeting, Instant::now() + SILENCE)?;
        Ok(Watch { node: node.clone(), connection, unanswered: VecDeque::new() })
    }

    /// Returns only when something is wrong.
    fn listen(&self, post: &mut Post) -> io::Result<()> {
        loop {
            let (asked, asked_at_ms) = (Instant::now(), clock::now_ms());
            post.ask(asked + SILENCE)?;
            while post.watches.iter().any(|watch| !watch.unanswered.is_empty()) {
                if asked.elapsed() > SILENCE {
                    return Err(lost());
                }
                self.hear(post, Instant::now() + BEAT)?;
            }
            let remote = self.remote()?;
            let board = remote.board().map_err(io::Error::other)?;
            board.topology.set(post.topology);
            board.prove(asked_at_ms, || self.holds(&remote, board));
            drop(remote);
            while asked.elapsed() < BEAT {
                self.hear(post, asked + BEAT)?;
                std::thread::sleep(GATHERING);
            }
        }
    }

    /// Waits until something arrives or `deadline` passes, and deals with what there is.
    fn hear(&self, post: &mut Post, deadline: Instant) -> io::Result<()> {
        let mut sockets: Vec<_> = (post.watches.iter())
            .map(|watch| PollFd::new(watch.connection.socket().as_fd(), PollFlags::POLLIN))
            .collect();
        let is_timeout = wait_for(&mut sockets, deadline).is_err();
        let ready: Vec<_> = sockets.iter().map(|socket| socket.any() != Some(false)).collect();
        let (remote, now) = (self.remote()?, Instant::now());
        for (watch, is_ready) in post.watches.iter_mut().zip(ready) {
            watch.connection.set_deadline(now);
            // A flood from one server must not keep the others, or the next proof, waiting.
            let started = Instant::now();
            while (is_ready || is_timeout) && started.elapsed() < BEAT / 4 {
                match watch.connection.receive() {
                    Ok(Value::Push { kind: PushKind::Invalidate, data }) => {
                        invalidate(&remote, &data)
                    }
                    Ok(Value::Push { .. }) => {}
                    Ok(reply) => watch.check(&remote, &reply, &post.layout, post.topology)?,
                    Err(cause) if cause.kind() == io::ErrorKind::TimedOut => break,
                    Err(cause) => return Err(cause),
                }
            }
        }
        Ok(())
    }
}

/// Its answer tells the server's role, and needs no permission.
fn hello() -> Cmd {
    cmd("HELLO").arg(3).take()
}

/// No list of keys means that the server has been flushed.
fn invalidate(remote: &Remote, data: &[Value]) {
    let Some(Value::Array(keys)) = data.first() else { return remote.drop_copies() };
    remote.forget_keys(keys.iter().filter_map(|key| match key {
        Value::BulkString(key) => Some(&key[..]),
        _ => None,
    }));
}

impl Post {
    fn ask(&mut self, deadline: Instant) -> io::Result<()> {
        self.beats += 1;
        for (place, watch) in self.watches.iter_mut().enumerate() {
            // Two nodes of a cluster are asked in turn, as one that has been deposed may not know.
            let is_informant = match self.layout {
                Layout::Cluster => (place + self.beats) % self.primaries < 2,
                _ => place >= self.primaries,
            };
            let mut questions = Vec::new();
            if place < self.primaries {
                questions.extend([hello(), cmd("PING")]);
                watch.unanswered.extend([Question::Role, Question::Readiness]);
            }
            if is_informant {
                questions.push(Topology::question(&self.layout));
                watch.unanswered.push_back(Question::Topology);
            }
            watch.connection.send(&questions, deadline)?;
        }
        Ok(())
    }
}

impl Watch {
    /// Until tracking is on, nothing comes between a command and its reply.
    fn arrange(&mut self, command: &Cmd) -> io::Result<Value> {
        self.connection.ask(command, Instant::now() + SILENCE)
    }

    fn check(
        &mut self,
        remote: &Remote,
        reply: &Value,
        layout: &Layout,
        id: u64,
    ) -> io::Result<()> {
        let text = |text: &str| Value::BulkString(text.into());
        let is_unchanged = match (self.unanswered.pop_front(), reply) {
            (Some(Question::Role), Value::Map(facts)) => {
                facts.contains(&(text("role"), text("master")))
            }
            (Some(Question::Readiness), _) => {
                !matches!(reply, Value::ServerError(error) if error.code() == "BUSY")
            }
            (Some(Question::Topology), _) => {
                Topology::from_reply(layout, reply, &self.node).is_some_and(|now| now.id == id)
            }
            _ => false,
        };
        remote.breaker(&self.node).map_err(io::Error::other)?.close();
        if is_unchanged { Ok(()) } else { Err(lost()) }
    }
}
