//! Which primary holds which keys, as Sentinel or Cluster tells it.

use super::address::{Layout, Node};
use super::hash_of;
use redis::{Cmd, Value, cmd, from_redis_value_ref};

const SLOTS: u16 = 16384;

pub struct Topology {
    /// Sorted.
    pub primaries: Vec<Node>,
    /// The last slot of each range, in order, with the place of its primary.
    ranges: Vec<(u16, usize)>,
    /// The hash of `primaries`.
    pub id: u64,
}

/// The part of a key between its first braces decides, if there is one.
pub fn slot_of(key: &[u8]) -> u16 {
    let tag = memchr::memchr(b'{', key).and_then(|open| {
        let rest = &key[open + 1..];
        Some(&rest[..memchr::memchr(b'}', rest).filter(|&len| len > 0)?])
    });
    crc16::State::<crc16::XMODEM>::calculate(tag.unwrap_or(key)) % SLOTS
}

/// A server that does not know its own address means the one by which it was reached.
pub fn node_at(host: &str, port: u16, speaker: &Node) -> Node {
    match (host, speaker) {
        ("" | "?", Node::Tcp(host, _)) => Node::Tcp(host.clone(), port),
        _ => Node::Tcp(host.into(), port),
    }
}

fn node_in(fields: &Value, speaker: &Node) -> Option<Node> {
    let [host, port, ..] = fields.as_sequence()? else { return None };
    let host: Option<String> = from_redis_value_ref(host).ok()?;
    Some(node_at(&host.unwrap_or_default(), from_redis_value_ref(port).ok()?, speaker))
}

impl Topology {
    pub fn single(primary: Node) -> Self {
        Self::of(vec![(SLOTS, primary)])
    }

    fn of(mut ranges: Vec<(u16, Node)>) -> Self {
        let mut primaries: Vec<_> = ranges.iter().map(|(_, node)| node.clone()).collect();
        primaries.sort();
        primaries.dedup();
        ranges.sort();
        let place = |node| primaries.partition_point(|other| *other < node);
        let ranges = ranges.into_iter().map(|(last, node)| (last, place(node))).collect();
        Self { id: hash_of(&primaries), primaries, ranges }
    }

    /// The command whose reply [`Self::from_reply`] reads.
    pub fn question(layout: &Layout) -> Cmd {
        match layout {
            Layout::Sentinel(name) => {
                cmd("SENTINEL").arg("GET-MASTER-ADDR-BY-NAME").arg(name).take()
            }
            _ => cmd("CLUSTER").arg("SLOTS").take(),
        }
    }

    pub fn from_reply(layout: &Layout, reply: &Value, speaker: &Node) -> Option<Self> {
        if let Layout::Sentinel(_) = layout {
            return node_in(reply, speaker).map(Self::single);
        }
        let range = |range: &Value| {
            let [_, last, primary, ..] = range.as_sequence()? else { return None };
            Some((from_redis_value_ref(last).ok()?, node_in(primary, speaker)?))
        };
        let ranges: Vec<_> = reply.as_sequence()?.iter().map(range).collect::<Option<_>>()?;
        (!ranges.is_empty()).then(|| Self::of(ranges))
    }

    /// For a slot that nobody serves, it is a primary that will say so.
    pub fn primary_for(&self, key: &[u8]) -> &Node {
        if let [only] = &self.primaries[..] {
            return only;
        }
        let slot = slot_of(key);
        let range = self.ranges.get(self.ranges.partition_point(|&(last, _)| last < slot));
        &self.primaries[range.map_or(0, |&(_, place)| place)]
    }
}
