//! Finding the primaries, and finding them again after they have changed.

use super::{Redis, words};
use crate::Result;
use crate::remote::address::{Layout, Node};
use crate::remote::breaker::denied;
use crate::remote::socket::share_of;
use crate::remote::topology::Topology;
use redis::Value;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// How long an answer stands when nothing confirms it, or something speaks against it.
const TRUSTED_FOR: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Known {
    topology: Arc<Topology>,
    asked_at: Instant,
    is_doubted: bool,
}

impl Redis<'_> {
    pub(in crate::remote) fn known_topology(self) -> Option<u64> {
        self.client.known.with(|known| known.as_ref().map(|known| known.topology.id))
    }

    pub(super) fn topology(self, deadline: Instant) -> Result<Arc<Topology>> {
        let Some(known) = self.client.known.with(|known| known.clone()) else {
            return self.rediscover(None, deadline);
        };
        // A primary that Sentinel has deposed may go on accepting writes, and lose them.
        let is_suspect = match (&self.client.address.layout, self.remote.heard_topology()) {
            (Layout::Single, _) => false,
            (_, Some(heard)) => known.is_doubted || heard != known.topology.id,
            (Layout::Cluster, None) => known.is_doubted,
            (_, None) => true,
        };
        if !is_suspect || known.asked_at.elapsed() < TRUSTED_FOR {
            return Ok(known.topology);
        }
        Ok(self.rediscover(None, share_of(deadline, 2)).unwrap_or_else(|_| {
            let retried = Known { asked_at: Instant::now(), ..known.clone() };
            self.client.known.with(|known| *known = Some(retried));
            known.topology
        }))
    }

    /// Notes that `node` is not what it was taken for.
    pub(super) fn doubt(self, node: &Node) {
        self.client.known.with(|known| known.iter_mut().for_each(|known| known.is_doubted = true));
        self.client.pool.close_where(|idle| idle == node);
    }

    pub(super) fn rediscover(
        self,
        hint: Option<&Node>,
        deadline: Instant,
    ) -> Result<Arc<Topology>> {
        let (topology, informant) = self.discover(hint, deadline)?;
        let topology = Arc::new(topology);
        let known =
            Known { topology: Arc::clone(&topology), asked_at: Instant::now(), is_doubted: false };
        let earlier = self.client.known.with(|earlier| {
            if earlier.as_ref().is_some_and(|earlier| earlier.topology.id != topology.id) {
                self.client.detours.fetch_add(1, Ordering::SeqCst);
            }
            earlier.replace(known)
        });
        if earlier.is_some_and(|earlier| earlier.topology.id != topology.id) {
            let is_gone = |node: &Node| *node != informant && !topology.primaries.contains(node);
            self.client.pool.close_where(is_gone);
        }
        Ok(topology)
    }

    /// Asks `hint`, then every other server that may know. It also answers which one did.
    pub(in crate::remote) fn discover(
        self,
        hint: Option<&Node>,
        deadline: Instant,
    ) -> Result<(Topology, Node)> {
        let address = &self.client.address;
        let mut informants: Vec<_> = hint.into_iter().chain(&address.nodes).cloned().collect();
        let greeting = match address.layout {
            Layout::Sentinel(_) => self.client.sentinel_greeting(),
            Layout::Cluster => {
                let known = self.client.known.with(|known| known.clone());
                let primaries = known.iter().flat_map(|known| &known.topology.primaries);
                informants.extend(primaries.filter(|node| !address.nodes.contains(node)).cloned());
                self.client.greeting()
            }
            _ => return Ok((Topology::single(informants[0].clone()), informants.swap_remove(0))),
        };
        let question = Topology::question(&address.layout);
        let mut outcome = Err(denied(&informants[0], "it was not asked"));
        for (tried, node) in informants.iter().enumerate() {
            let share = share_of(deadline, (informants.len() - tried).min(3));
            outcome = self.ask(node, greeting, &question, share).and_then(|reply| {
                let topology = Topology::from_reply(&address.layout, &reply, node);
                Ok((topology.ok_or_else(|| denied(node, ignorance(&reply)))?, node.clone()))
            });
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }
}

fn ignorance(reply: &Value) -> String {
    match reply {
        Value::ServerError(error) => words(error),
        _ => "it knows no such primary".into(),
    }
}
