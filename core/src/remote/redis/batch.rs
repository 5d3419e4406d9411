//! Sending each command to its key's primary, in one round trip for each, and following redirections.

use super::{Redis, code_of, refusal};
use crate::Result;
use crate::remote::address::Node;
use crate::remote::breaker::unavailable;
use crate::remote::connection::Connection;
use crate::remote::socket::{share_of, time_left};
use crate::remote::topology::node_at;
use redis::{Cmd, Value, cmd};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// Between attempts at a slot that is moving.
const LONGEST_PAUSE: Duration = Duration::from_millis(16);

pub struct Request<'k> {
    /// A key of the command's, which decides where it goes.
    pub key: &'k [u8],
    pub command: Cmd,
}

/// A command that has yet to run.
struct Errand {
    place: usize,
    /// The node that is importing its slot, if the primary has said to ask there.
    importer: Option<Node>,
}

/// What goes to one node.
struct Parcel<'n> {
    node: &'n Node,
    errands: Vec<&'n Errand>,
    commands: Vec<&'n Cmd>,
}

/// The node that a `MOVED` or an `ASK` names.
pub(super) fn redirection(reply: &Value, code: &str, speaker: &Node) -> Option<Node> {
    let Value::ServerError(error) = reply else { return None };
    let (_, address) = error.details().filter(|_| error.code() == code)?.split_once(' ')?;
    let (host, port) = address.rsplit_once(':')?;
    Some(node_at(host, port.parse().ok()?, speaker))
}

pub(super) fn has_code(reply: &Value, code: &str) -> bool {
    matches!(reply, Value::ServerError(error) if code_of(error) == code)
}

impl Redis<'_> {
    /// Runs commands, in order on each node. A reply such as `WRONGTYPE` stays a value.
    pub fn batch(self, requests: &[Request]) -> Vec<Result<Value>> {
        let requests: Vec<_> = requests.iter().map(|each| (each.key, &each.command)).collect();
        let replies = self.remote.blocking(|| self.route(&requests));
        replies.unwrap_or_else(|error| vec![Err(error); requests.len()])
    }

    pub(super) fn route(self, requests: &[(&[u8], &Cmd)]) -> Result<Vec<Result<Value>>> {
        let deadline = self.remote.deadline()?;
        let mut topology = self.topology(deadline)?;
        let is_cluster = self.is_cluster();
        let mut outcomes = vec![Ok(Value::Nil); requests.len()];
        let mut errands: Vec<_> =
            (0..requests.len()).map(|place| Errand { place, importer: None }).collect();

        for round in 0.. {
            let asking = if round == 0 { Cmd::new() } else { cmd("ASKING") };
            let (mut again, mut hint, mut is_outdated) = (Vec::new(), None, false);
            let parcels = pack(requests, &errands, &asking, |key| topology.primary_for(key));
            let sent: Vec<_> = (parcels.iter().enumerate())
                .map(|(done, parcel)| self.post(parcel, parcels.len() - done, deadline))
                .collect();
            for (parcel, sent) in parcels.iter().zip(sent) {
                let (node, is_unsent) = (parcel.node, sent.is_err());
                let replies = sent.and_then(|sent| self.collect(parcel, sent));
                let mut replies = replies.inspect_err(|_| self.doubt(node)).map(Vec::into_iter);
                for &&Errand { place, .. } in &parcel.errands {
                    let reply = replies.as_mut().map(|all| all.next().unwrap_or_default());
                    let reply = reply.map_err(|error| error.clone());
                    let mut retry = |importer| again.push(Errand { place, importer });
                    outcomes[place] = match reply {
                        Ok(reply @ Value::ServerError(_)) => {
                            let detour = |code| redirection(&reply, code, node);
                            let (moved, importer) = (detour("MOVED"), detour("ASK"));
                            if is_cluster && (moved.is_some() || importer.is_some()) {
                                self.client.detours.fetch_add(1, Ordering::SeqCst);
                                (is_outdated, hint) =
                                    (is_outdated || moved.is_some(), moved.or(hint));
                                retry(importer);
                                outcomes[place] = Err(unavailable(node, "its slots keep moving"));
                                continue;
                            }
                            if has_code(&reply, "TRYAGAIN") {
                                retry(None);
                            } else if has_code(&reply, "READONLY") {
                                self.doubt(node);
                                is_outdated = true;
                                again.extend(
                                    (round == 0).then_some(Errand { place, importer: None }),
                                );
                            }
                            refusal(node, &reply).map_or(Ok(reply), Err)
                        }
                        Err(error)
                            if is_unsent && round == 0 && self.has_moved_on(node, deadline) =>
                        {
                            retry(None);
                            Err(error)
                        }
                        reply => reply,
                    };
                }
            }
            let pause = Duration::from_millis(round).min(LONGEST_PAUSE);
            if again.is_empty() || time_left(deadline) <= pause * 2 {
                break;
            }
            std::thread::sleep(pause);
            topology = match is_outdated {
                true => self.rediscover(hint.as_ref(), deadline).unwrap_or(topology),
                false => self.topology(deadline)?,
            };
            again.sort_by_key(|errand| errand.place);
            errands = again;
        }
        Ok(outcomes)
    }

    /// Whether a node that could not be reached has been replaced.
    fn has_moved_on(self, node: &Node, deadline: Instant) -> bool {
        !time_left(deadline).is_zero()
            && self.topology(deadline).is_ok_and(|now| !now.primaries.contains(node))
    }

    /// An error here means that nothing has been sent.
    fn post(self, parcel: &Parcel, left: usize, deadline: Instant) -> Result<Posted> {
        let greeting = self.client.greeting();
        let mut connection =
            self.connection(parcel.node, greeting, share_of(deadline, left.min(2)))?;
        let started = Instant::now();
        let outcome = connection.send(parcel.commands.iter().copied(), deadline);
        Ok((outcome.map(|()| connection), started))
    }

    fn collect(self, parcel: &Parcel, (connection, started): Posted) -> Result<Vec<Value>> {
        let replies = connection.and_then(|mut connection| {
            let mut receive = |errand: &&Errand| {
                if errand.importer.is_some() {
                    connection.receive()?;
                }
                connection.receive()
            };
            let replies =
                parcel.errands.iter().map(&mut receive).collect::<std::io::Result<_>>()?;
            self.client.pool.put(parcel.node, connection);
            Ok(replies)
        });
        self.remote.settle(parcel.node, started, replies)
    }
}

type Posted = (std::io::Result<Connection>, Instant);

fn pack<'n>(
    requests: &[(&[u8], &'n Cmd)],
    errands: &'n [Errand],
    asking: &'n Cmd,
    primary_for: impl Fn(&[u8]) -> &'n Node,
) -> Vec<Parcel<'n>> {
    let mut parcels: Vec<Parcel> = Vec::new();
    for errand in errands {
        let (key, command) = requests[errand.place];
        let node = errand.importer.as_ref().unwrap_or_else(|| primary_for(key));
        let place = parcels.iter().position(|parcel| parcel.node == node).unwrap_or_else(|| {
            parcels.push(Parcel { node, errands: Vec::new(), commands: Vec::new() });
            parcels.len() - 1
        });
        let parcel = &mut parcels[place];
        parcel
            .commands
            .extend(errand.importer.as_ref().map(|_| asking).into_iter().chain([command]));
        parcel.errands.push(errand);
    }
    parcels
}
